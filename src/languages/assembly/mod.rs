//! Parses the lines of an assembly function.

mod config;
pub(crate) mod expression;
pub(crate) mod items;
mod listing;
pub(crate) mod metadata;
pub(crate) mod operand;
mod tidy;

pub(crate) use listing::{Code, Emitted, Language, Listing, split_functions, without_chip};
use operand::{AsmOperand, Bank, Register};
pub(crate) use tidy::tidied;

use smallvec::SmallVec;

use crate::isa::operation::ControlOperation;
use crate::isa::{Encoding, Mnemonic};
use crate::support::text::{split_outside_brackets, static_regex};

/// AMDGPUUsage, "Non-Kernel Functions".
const RETURN_ADDRESS: Register = Register { bank: Bank::Scalar, first: 30, count: 2, half: None };

#[derive(Clone, Debug)]
pub(crate) struct AsmInstruction<'t> {
    pub mnemonic: Mnemonic,
    pub encoding: Encoding,
    /// The destination comes first.
    pub operands: Vec<AsmOperand<'t>>,
    /// `clamp` has an empty value; `op_sel:[1,0]` has `[1,0]`.
    pub modifiers: Vec<(&'t str, &'t str)>,
    pub text: &'t str,
}

#[derive(Clone, Debug)]
pub(crate) enum Statement<'t> {
    Label(&'t str),
    Directive,
    /// One instruction, or a dual-issue pair, which reads all its sources before it writes.
    Issue(Vec<AsmInstruction<'t>>),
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
            _ => Some(Statement::Issue(code.split("::").map(AsmInstruction::parse).collect())),
        }
    })
}

/// Those of all its instructions, which is quicker than parsing their operands too.
pub(crate) fn mnemonics(body: &str) -> impl DoubleEndedIterator<Item = Mnemonic> {
    let code = body.lines().map(|line| without_comment(line).trim());
    let instructions =
        code.filter(|it| !(it.is_empty() || it.starts_with('.') || it.ends_with(':')));
    instructions
        .flat_map(|line| line.split("::").map(Mnemonic::of_line).collect::<SmallVec<[_; 2]>>())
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

impl<'t> AsmInstruction<'t> {
    pub fn parse(text: &'t str) -> Self {
        let text = text.trim();
        let (written, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (mnemonic, encoding) = Mnemonic::parse(written);
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for field in split_outside_brackets(rest, |c| c == ',') {
            let mut words = split_outside_brackets(field, char::is_whitespace);
            operands.extend(words.next().map(AsmOperand::parse));
            modifiers.extend(words.map(|word| word.split_once(':').unwrap_or((word, ""))));
        }
        // Some comparisons are printed without their suffix, and people rarely write one.
        let implied = modifiers.iter().find_map(|(name, _)| match *name {
            "quad_perm" | "dpp8" => Some(Encoding::Dpp),
            _ if name.starts_with("row_") || name.starts_with("wave_") => Some(Encoding::Dpp),
            "dst_sel" | "src0_sel" | "src1_sel" => Some(Encoding::Sdwa),
            _ => None,
        });
        let encoding = encoding.or(implied).unwrap_or(Encoding::Plain);
        Self { mnemonic, encoding, operands, modifiers, text }
    }

    /// The operands that it writes, and those that it only reads.
    pub fn results_and_sources(&self) -> (&[AsmOperand<'t>], &[AsmOperand<'t>]) {
        self.operands.split_at(self.mnemonic.results().min(self.operands.len()))
    }

    /// Whether it jumps to the address that its caller has left for it.
    pub fn is_return(&self) -> bool {
        matches!(self.mnemonic.control(), Some(ControlOperation::SetPc))
            && self.operands.first().and_then(AsmOperand::register) == Some(RETURN_ADDRESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issued(line: &str) -> Vec<AsmInstruction<'_>> {
        match statements(line).next() {
            Some(Statement::Issue(instructions)) => instructions,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn an_instruction_has_operands_and_then_modifiers() {
        let fma = &issued("\tv_fma_mix_f32 v0, -v0, v[2:3], 1.0 op_sel:[1,0] clamp ; why")[0];
        assert_eq!((&*fma.mnemonic.to_string(), fma.operands.len()), ("v_fma_mix_f32", 4));
        assert_eq!(fma.modifiers, [("op_sel", "[1,0]"), ("clamp", "")]);
    }

    #[test]
    fn each_half_of_a_dual_instruction_has_its_mnemonic() {
        let body =
            ".L1:\nv_dual_mul_f32 v0, v0, v1 :: v_dual_add_f32 v1, v0, v2 ; a :: b\n.p2align";
        let names: Vec<_> = mnemonics(body).map(|it| it.to_string()).collect();
        assert_eq!(names, ["v_mul_f32", "v_add_f32"]);
    }

    #[test]
    fn a_modifier_tells_the_encoding_where_no_suffix_does() {
        assert_eq!(issued("v_cmp_eq_u32 vcc, v0, v1 src0_sel:WORD_1")[0].encoding, Encoding::Sdwa);
    }

    #[test]
    fn only_a_jump_to_the_return_address_returns() {
        let lines = ["s_setpc_b64 s[30:31]", "s_setpc_b64 s[4:5]", "s_getpc_b64 s[30:31]"];
        assert_eq!(lines.map(|line| issued(line)[0].is_return()), [true, false, false]);
    }

    #[test]
    fn a_quoted_label_may_hold_anything() {
        assert_eq!(label(r#""a; \"b\"": ; comment"#).map(symbol).unwrap(), r#"a; "b""#);
        assert_eq!(label("s_load_dword s0, s[0:1], 0 offset:"), None);
    }
}
