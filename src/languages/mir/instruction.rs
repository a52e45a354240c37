//! One line of a machine function's body.

use super::register::{LowLevelType, RegisterOperand};
use super::symbol::MirSymbol;
use crate::support::text::{split_outside_brackets, static_regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MirOperand<'t> {
    Register(RegisterOperand<'t>),
    Immediate(i64),
    /// One of the IR's, with its type: `i64 8` or `float 1.0`.
    Constant(&'t str, &'t str),
    Block(u32),
    Stack {
        id: u32,
        is_fixed: bool,
    },
    /// The index of a sub-register.
    Index(&'t str),
    /// Such as `intpred(eq)` or `intrinsic(@llvm.amdgcn.rcp)`, with what its brackets hold.
    Applied(&'t str, &'t str),
    Symbol(MirSymbol<'t>),
    /// A mask of registers, or anything else.
    Other(&'t str),
}

impl<'t> MirOperand<'t> {
    fn parse(text: &'t str) -> Self {
        let numbered = |prefix| text.strip_prefix(prefix)?.split('.').next()?.parse().ok();
        if let Ok(number) = text.parse() {
            Self::Immediate(number)
        } else if let Some(number) = numbered("%bb.") {
            Self::Block(number)
        } else if let Some(id) = numbered("%stack.") {
            Self::Stack { id, is_fixed: false }
        } else if let Some(id) = numbered("%fixed-stack.") {
            Self::Stack { id, is_fixed: true }
        } else if let Some(index) = text.strip_prefix("%subreg.") {
            Self::Index(index)
        } else if let Some(symbol) = MirSymbol::parse(text) {
            Self::Symbol(symbol)
        } else if let Some(register) = RegisterOperand::parse(text) {
            Self::Register(register)
        } else if let Some(found) = static_regex!(r"^([a-z]+)\((.*)\)$").captures(text) {
            let [name, inner] = found.extract().1;
            Self::Applied(name, inner)
        } else if let Some(found) =
            static_regex!(r"^(i[0-9]+|half|bfloat|float|double) (\S+)$").captures(text)
        {
            let [ty, value] = found.extract().1;
            Self::Constant(ty, value)
        } else {
            Self::Other(text)
        }
    }

    pub fn register(&self) -> Option<&RegisterOperand<'t>> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }

    pub fn immediate(&self) -> Option<i64> {
        if let Self::Immediate(number) = *self { Some(number) } else { None }
    }
}

/// What an instruction says of the memory that it accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MirAccess<'t> {
    pub ty: LowLevelType,
    /// It is left out if it is the size.
    pub align: Option<u64>,
    pub is_volatile: bool,
    /// Its scope and its orderings as the IR spells them, or nothing.
    pub atomicity: &'t str,
}

#[derive(Clone, Debug)]
pub(crate) struct MirInstruction<'t> {
    pub results: Vec<RegisterOperand<'t>>,
    /// Such as `nnan` and `contract`.
    pub flags: Vec<&'t str>,
    pub opcode: &'t str,
    /// The explicit ones that follow the opcode.
    pub operands: Vec<MirOperand<'t>>,
    pub implicit: Vec<RegisterOperand<'t>>,
    pub text: &'t str,
}

impl<'t> MirInstruction<'t> {
    /// `None` for block headers, live-in lists and comments.
    pub fn parse(line: &'t str) -> Option<Self> {
        // Inline assembly may have a semicolon in its text.
        let after_quotes =
            if line.trim_start().starts_with("INLINEASM") { line.rfind('"') } else { None };
        let end = after_quotes.map_or(line.find(';'), |at| Some(at + line[at..].find(';')?));
        let text = line[..end.unwrap_or(line.len())].trim();
        let code = text.split(" :: ").next()?.trim_end_matches(['{', ' ']);
        let (results, rest) = code.split_once(" = ").unwrap_or(("", code));
        let opcode = opcode(rest)?;
        let (flags, written) = rest.split_once(opcode)?;
        let (mut operands, mut implicit) = (Vec::new(), Vec::new());
        for operand in split_outside_brackets(written, |c| c == ',').map(MirOperand::parse) {
            match operand {
                MirOperand::Register(register) if register.is_implicit => implicit.push(register),
                MirOperand::Other(note) if is_annotation(note) => {}
                _ => operands.push(operand),
            }
        }
        let results = split_outside_brackets(results, |c| c == ',')
            .map(|it| Some(RegisterOperand { is_written: true, ..RegisterOperand::parse(it)? }));
        let flags = flags.split_whitespace().collect();
        Some(Self {
            results: results.collect::<Option<_>>()?,
            flags,
            opcode,
            operands,
            implicit,
            text,
        })
    }

    /// The registers among the explicit operands.
    pub fn sources(&self) -> impl Iterator<Item = &RegisterOperand<'t>> {
        self.operands.iter().filter_map(MirOperand::register)
    }

    /// All that it names, in the order of its text.
    pub fn registers(&self) -> impl Iterator<Item = &RegisterOperand<'t>> {
        self.results.iter().chain(self.sources()).chain(&self.implicit)
    }

    pub fn immediates(&self) -> impl Iterator<Item = i64> {
        self.operands.iter().filter_map(MirOperand::immediate)
    }

    pub fn symbols(&self) -> impl Iterator<Item = MirSymbol<'t>> {
        self.operands.iter().filter_map(|operand| match *operand {
            MirOperand::Symbol(symbol) => Some(symbol),
            _ => None,
        })
    }

    pub fn targets(&self) -> impl Iterator<Item = u32> {
        self.operands.iter().filter_map(|operand| match *operand {
            MirOperand::Block(number) => Some(number),
            _ => None,
        })
    }

    /// Whether it is inline assembly of nothing but a comment, which only reads and writes.
    pub fn is_empty_assembly(&self) -> bool {
        static_regex!(r#"^INLINEASM &"(;[^"\\]*)?","#).is_match(self.text)
    }

    /// The first of its memory operands.
    pub fn access(&self) -> Option<MirAccess<'t>> {
        let first = split_outside_brackets(self.text.split_once(" :: ")?.1, |c| c == ',').next()?;
        let spelled = static_regex!(
            r#"(?:load|store) (?:store )?((?:syncscope\("[^"]*"\) )?(?:[a-z_]+ )*)\(([^()]+)\)"#
        );
        let [atomicity, ty] = spelled.captures(first)?.extract().1;
        let align = static_regex!(r", align ([0-9]+)").captures(first);
        Some(MirAccess {
            ty: LowLevelType::parse(ty)?,
            align: align.and_then(|found| found[1].parse().ok()),
            is_volatile: first.starts_with("(volatile "),
            atomicity: atomicity.trim_end(),
        })
    }
}

fn is_annotation(text: &str) -> bool {
    let starts = ["debug-location ", "debug-instr-number ", "pcsections ", "mmra "];
    starts.iter().any(|start| text.starts_with(start))
}

/// The first word after the lower-case flags, if it looks like an opcode.
pub(crate) fn opcode(after_results: &str) -> Option<&str> {
    let word = after_results
        .split(' ')
        .find(|word| !word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))?;
    let is_opcode = word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_opcode.then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_has_results_flags_and_operands() {
        let line = "undef %3.sub1:vreg_64, dead $vcc = nnan nsz V_OP killed %1(<2 x s16>), -4, \
                    %stack.2.a, intpred(eq), implicit $exec :: (volatile load (s16), align 1)";
        let instruction = MirInstruction::parse(line).unwrap();
        let names: Vec<_> = instruction.registers().map(|it| (it.name, it.is_written)).collect();
        assert_eq!(names, [("%3", true), ("$vcc", true), ("%1", false), ("$exec", false)]);
        assert_eq!((instruction.opcode, &instruction.flags[..]), ("V_OP", &["nnan", "nsz"][..]));
        assert_eq!(instruction.results[0].part, Some("sub1"));
        let stack = MirOperand::Stack { id: 2, is_fixed: false };
        let others = [MirOperand::Immediate(-4), stack, MirOperand::Applied("intpred", "eq")];
        assert_eq!(instruction.operands[1..], others);
        let access = instruction.access().unwrap();
        assert_eq!((access.ty.bits, access.align, access.is_volatile), (16, Some(1), true));
        assert!(MirInstruction::parse("  liveins: $vgpr0").is_none());
    }
}
