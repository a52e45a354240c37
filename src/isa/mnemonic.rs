//! How instructions are spelled, and the way from a spelling to its row.

use std::borrow::Cow;
use std::fmt;

use super::chip::Chip;
use super::class::Class;
use super::effect::EffectOperation;
use super::operation::{ControlOperation, VariantOf};
use super::row::{Meaning, Row};
use super::table::rows_of;
use crate::support::text::static_regex;

pub(super) const DUAL: &str = "v_dual_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// `_e32`, `_e64` or no suffix, which all mean the same.
    Plain,
    Sdwa,
    Dpp,
}

impl Encoding {
    /// Whether an instruction's text is that of a short encoding, which alone can have a literal
    /// of 64 bits. CDNA5 4.1.
    pub fn is_short(line: &str) -> bool {
        static_regex!(r"^\s*(s_\w+|\w+_e32|v_fma[am]k_f64)\s").is_match(line)
    }
}

/// Why an instruction cannot be executed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoRow {
    OnAnyChip,
    OnThisChip,
}

/// An instruction's name without its encoding. It is displayed as the name of its row, so half of
/// a dual instruction reads like the single one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mnemonic {
    name: String,
    is_dual: bool,
}

impl Mnemonic {
    /// Also gives the encoding, if a suffix names one.
    pub fn parse(word: &str) -> (Self, Option<Encoding>) {
        let (stem, encoding) = match word.rsplit_once('_') {
            Some((stem, "sdwa")) => (stem, Some(Encoding::Sdwa)),
            Some((stem, "dpp")) => (stem.trim_end_matches("_e64"), Some(Encoding::Dpp)),
            Some((stem, "e32" | "e64")) => (stem, Some(Encoding::Plain)),
            _ => (word, None),
        };
        let single = stem.strip_prefix(DUAL);
        let name = single.map_or_else(|| stem.to_owned(), |rest| format!("v_{rest}"));
        (Self { name, is_dual: single.is_some() }, encoding)
    }

    /// The one with which an instruction's text starts.
    pub fn of_line(text: &str) -> Self {
        Self::parse(text.split_whitespace().next().unwrap_or_default()).0
    }

    /// One for each meaning that it has on some chips.
    pub fn rows(&self) -> &'static [Row] {
        rows_of(&self.name)
    }

    pub fn row_on(&self, chip: Chip) -> Result<&'static Row, NoRow> {
        let rows = self.rows();
        let lack = if rows.is_empty() { NoRow::OnAnyChip } else { NoRow::OnThisChip };
        rows.iter().find(|row| chip.is_among(row.chips)).ok_or(lack)
    }

    /// For questions on which all its rows agree, such as its class.
    pub fn any_row(&self) -> Option<&'static Row> {
        self.rows().first()
    }

    pub fn class(&self) -> Class {
        self.any_row().map_or(Class::Other, Row::class)
    }

    pub fn control(&self) -> Option<ControlOperation> {
        if let Meaning::Control(operation) = self.any_row()?.meaning {
            Some(operation)
        } else {
            None
        }
    }

    /// How many of its first operands it writes on every chip. Without a row, that follows from
    /// AMD's way of naming: one, unless it is a store.
    pub fn results(&self) -> usize {
        let of_rows = self.rows().iter().map(|row| row.signature().results).min();
        of_rows.unwrap_or_else(|| usize::from(!self.name.contains("store")))
    }

    pub fn is_dual(&self) -> bool {
        self.is_dual
    }

    /// Whether it is written as half of a dual instruction, and may be one.
    pub fn is_valid_dual(&self, chip: Chip) -> bool {
        let operation = self.row_on(chip).ok().and_then(Row::alu);
        self.is_dual && operation.is_some_and(|it| it.can_dual_issue(chip))
    }

    /// The instruction that means the same with other operands, and how this one differs from it.
    pub fn variant_of(&self) -> Option<(Self, VariantOf)> {
        let operation = self.any_row()?.alu()?;
        let variant @ (VariantOf::Tied(other) | VariantOf::Reversed(other)) =
            operation.variant_of?;
        let name = format!("{other}_{}", operation.formula.output.suffix());
        Some((Self { name, is_dual: self.is_dual }, variant))
    }
}

/// Names for messages and causes. They depend on the spelling alone, so they need no row.
impl Mnemonic {
    /// As a listing has it, such as `v_dual_fmac_f32`.
    pub fn as_written(&self) -> String {
        if self.is_dual { self.name.replacen("v_", DUAL, 1) } else { self.name.clone() }
    }

    /// `v_cvt_pk` for `v_cvt_pk_u8_f32`.
    pub fn without_types(&self) -> String {
        static_regex!(r"(_([fiub]|bf)\d+)*$").replace(&self.as_written(), "").into_owned()
    }

    /// `v_cvt` for `v_cvt_pk_u8_f32`. `None` unless it is named as a scalar or vector instruction.
    pub fn stem(&self) -> Option<&str> {
        Some(static_regex!(r"^[sv]_[a-z]+[0-9]?").find(&self.name)?.as_str())
    }

    /// `add_f32` for both `v_add_f32` and `s_add_f32`.
    pub fn without_unit(&self) -> String {
        let written = self.as_written();
        written.split_once('_').map_or(&*written, |(_, rest)| rest).to_owned()
    }

    /// Whether it is `other` apart from the unit and the types. `other` is without its unit.
    pub fn abbreviates(&self, other: &str) -> bool {
        other.starts_with(&self.without_unit())
    }

    /// Whether an intrinsic, such as `llvm.amdgcn.ds.swizzle`, is named after it.
    pub fn is_namesake_of(&self, intrinsic: &str) -> bool {
        let written = self.as_written();
        let words = written.split('_').filter(|word| !["s", "v"].contains(word));
        intrinsic.contains(&format!(".{}", words.take(2).collect::<Vec<_>>().join(".")))
    }

    pub fn is_export(&self) -> bool {
        matches!(
            self.any_row().map(|row| row.meaning),
            Some(Meaning::Effect(EffectOperation::Export))
        )
    }
}

/// An instruction that a person has written, in the spelling that means what its name says.
///
/// gfx11 has replaced the signed dot products by forms whose modifiers give each source's sign.
/// The assembler still takes the old names there.
pub(crate) fn as_its_name_says(line: &str, chip: Chip) -> Cow<'_, str> {
    let signed = static_regex!(r"^\s*(v_dot[48]_i32_i)([48])(?:_e64)?(\s[^;]*)");
    match Mnemonic::of_line(line).row_on(chip) {
        Err(NoRow::OnThisChip) => signed.replace(line, "${1}u${2}${3} neg_lo:[1,1,0] "),
        _ => line.into(),
    }
}

/// Whether a word is spelled as an instruction or as an opcode of MIR. It need not have a row.
pub(crate) fn is_instruction(word: &str) -> bool {
    static_regex!(
        r"(?x) ^ ( exp(ort)? | [A-Z][A-Z0-9]* _ \w+
                 | ([sv]|ds|t?buffer|flat|global|scratch|image|lds|tensor|cluster) _ [a-z0-9_]+ ) $"
    )
    .is_match(word)
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_and_dual_issue_lead_to_the_same_row() {
        for (word, encoding) in [
            ("v_add_f32", None),
            ("v_dual_add_f32", None),
            ("v_add_f32_e32", Some(Encoding::Plain)),
            ("v_add_f32_e64_dpp", Some(Encoding::Dpp)),
        ] {
            let (mnemonic, found) = Mnemonic::parse(word);
            assert_eq!((&*mnemonic.to_string(), found), ("v_add_f32", encoding));
            assert_eq!(mnemonic.class(), Class::FloatAdd);
        }
    }

    #[test]
    fn only_some_instructions_can_be_dual() {
        let is_valid_on =
            |word, mcpu| Mnemonic::of_line(word).is_valid_dual(Chip::named(mcpu).unwrap());
        assert!(
            is_valid_on("v_dual_fma_f64", "gfx1250") && !is_valid_on("v_dual_fma_f64", "gfx1201")
        );
        assert!(!is_valid_on("v_dual_and_b32", "gfx1250"));
        let is_valid = |word| is_valid_on(word, "gfx1100");
        assert!(is_valid("v_dual_mul_f32") && is_valid("v_dual_add_nc_u32"));
        assert!(
            !is_valid("v_mul_f32") && !is_valid("v_dual_mul_f16") && !is_valid("v_dual_or_b32")
        );
    }

    #[test]
    fn short_names_leave_out_the_types_or_the_unit() {
        let mnemonic = Mnemonic::of_line("v_cvt_pk_u8_f32_e64 v0, v1, 0, v2");
        assert_eq!((&*mnemonic.without_types(), mnemonic.stem()), ("v_cvt_pk", Some("v_cvt")));
        assert!(Mnemonic::of_line("s_cvt_pk").abbreviates(&mnemonic.without_unit()));
        assert_eq!(Mnemonic::of_line("v_dual_add_f32").without_types(), "v_dual_add");
    }

    #[test]
    fn a_store_has_no_result_even_without_a_row() {
        let lines = ["v_add_co_u32", "v_cmpx_eq_u32", "ds_write_b32", "image_store", "image_load"];
        assert_eq!(lines.map(|line| Mnemonic::of_line(line).results()), [2, 0, 0, 0, 1]);
    }
}
