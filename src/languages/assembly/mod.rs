//! Parses the lines of an assembly function.

pub(crate) mod expression;
pub(crate) mod items;
mod listing;
pub(crate) mod metadata;
pub(crate) mod operand;
mod tidy;

pub(crate) use listing::{Code, Emitted, Language, Listing, split_functions, without_chip};
use operand::Operand;
pub(crate) use tidy::tidied;

use crate::support::text::{split_outside_brackets, static_regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// `_e32`, `_e64` or no suffix, which all mean the same.
    Plain,
    Sdwa,
    Dpp,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction<'t> {
    /// Without its encoding suffix, and with `v_dual_` shortened to `v_`.
    pub mnemonic: String,
    pub encoding: Encoding,
    /// The destination comes first.
    pub operands: Vec<Operand<'t>>,
    /// `clamp` has an empty value; `op_sel:[1,0]` has `[1,0]`.
    pub modifiers: Vec<(&'t str, &'t str)>,
    pub text: &'t str,
}

#[derive(Clone, Debug)]
pub(crate) enum Statement<'t> {
    Label(&'t str),
    Directive,
    /// One instruction, or a dual-issue pair, which reads all its sources before it writes.
    Issue(Vec<Instruction<'t>>),
}

/// Comments are left out.
pub(crate) fn statements(body: &str) -> impl Iterator<Item = Statement<'_>> {
    body.lines().filter_map(|line| {
        if let Some(label) = label(line) {
            return Some(Statement::Label(label));
        }
        let code = without_comment(line).trim();
        match code.split_whitespace().next()? {
            name if name.starts_with('.') => Some(Statement::Directive),
            _ => Some(Statement::Issue(code.split("::").map(Instruction::parse).collect())),
        }
    })
}

fn without_comment(line: &str) -> &str {
    let bytes = line.as_bytes();
    let starts_comment = |&at: &usize| bytes[at] == b';' || bytes.get(at + 1) == Some(&b'/');
    &line[..memchr::memchr2_iter(b';', b'/', bytes).find(starts_comment).unwrap_or(line.len())]
}

pub(crate) fn label(line: &str) -> Option<&str> {
    if line.trim_start().starts_with('"') {
        return Some(static_regex!(r#"^\s*("(?:[^"\\]|\\.)*"):"#).captures(line)?.get(1)?.as_str());
    }
    without_comment(line)
        .trim()
        .strip_suffix(':')
        .filter(|name| !name.contains(char::is_whitespace))
}

/// The name that a label spells, without quotes and escapes.
pub(super) fn symbol(label: &str) -> String {
    let Some(quoted) = label.strip_prefix('"').and_then(|label| label.strip_suffix('"')) else {
        return label.to_owned();
    };
    let unescape = |escape: &regex::Captures| {
        if &escape[1] == "n" { "\n".to_owned() } else { escape[1].to_owned() }
    };
    static_regex!(r#"\\([n"\\])"#).replace_all(quoted, unescape).into_owned()
}

/// A symbol, as the assembler takes it.
pub(crate) fn quoted(name: &str) -> String {
    match name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c)) {
        true => name.to_owned(),
        false => {
            format!("\"{}\"", name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
        }
    }
}

pub(crate) fn is_local_label(label: &str) -> bool {
    // LLVM 13 names blocks `BB0_1`.
    let is_old_block = || static_regex!(r"^BB[0-9]+_[0-9]+$").is_match(label);
    label.starts_with('.')
        || label.ends_with("$local")
        || (label.starts_with("BB") && is_old_block())
}

impl<'t> Instruction<'t> {
    fn parse(text: &'t str) -> Self {
        let text = text.trim();
        let (written, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (stem, encoding) = match written.rsplit_once('_') {
            Some((stem, "sdwa")) => (stem, Encoding::Sdwa),
            Some((stem, "dpp")) => (stem.trim_end_matches("_e64"), Encoding::Dpp),
            Some((stem, "e32" | "e64")) => (stem, Encoding::Plain),
            _ => (written, Encoding::Plain),
        };
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for field in split_outside_brackets(rest, |c| c == ',') {
            let mut words = split_outside_brackets(field, char::is_whitespace);
            operands.extend(words.next().map(Operand::parse));
            modifiers.extend(words.map(|word| word.split_once(':').unwrap_or((word, ""))));
        }
        // Some comparisons are printed without their suffix.
        let implied = modifiers.iter().find_map(|(name, _)| match *name {
            "row_mask" | "dpp8" => Some(Encoding::Dpp),
            "src0_sel" => Some(Encoding::Sdwa),
            _ => None,
        });
        let encoding = implied.filter(|_| stem == written).unwrap_or(encoding);
        Self { mnemonic: stem.replacen("v_dual_", "v_", 1), encoding, operands, modifiers, text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issued(line: &str) -> Vec<Instruction<'_>> {
        match statements(line).next() {
            Some(Statement::Issue(instructions)) => instructions,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn an_instruction_has_operands_and_then_modifiers() {
        let fma = &issued("\tv_fma_mix_f32 v0, -v0, v[2:3], 1.0 op_sel:[1,0] clamp ; why")[0];
        assert_eq!((fma.mnemonic.as_str(), fma.operands.len()), ("v_fma_mix_f32", 4));
        assert_eq!(fma.modifiers, [("op_sel", "[1,0]"), ("clamp", "")]);
    }

    #[test]
    fn encodings_are_no_part_of_the_mnemonic() {
        let pair = issued("v_dual_mul_f32 v0, v0, v1 :: v_dual_add_f32 v1, v0, v2");
        assert_eq!([&pair[0].mnemonic, &pair[1].mnemonic], ["v_mul_f32", "v_add_f32"]);
        let add = &issued("v_add_f32_e64_dpp v0, v0, v1 row_shl:1")[0];
        assert_eq!((add.mnemonic.as_str(), add.encoding), ("v_add_f32", Encoding::Dpp));
    }

    #[test]
    fn a_quoted_label_may_hold_anything() {
        assert_eq!(label(r#""a; \"b\"": ; comment"#).map(symbol).unwrap(), r#"a; "b""#);
        assert_eq!(label("s_load_dword s0, s[0:1], 0 offset:"), None);
    }
}
