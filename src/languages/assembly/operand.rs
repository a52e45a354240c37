//! The operands of an assembly instruction.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bank {
    Vector,
    Scalar,
    Accumulator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Half {
    Low,
    High,
}

/// `v3`, `s[4:5]` or `v0.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register {
    pub bank: Bank,
    pub first: u16,
    pub count: u16,
    pub half: Option<Half>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AsmValue<'t> {
    Register(Register),
    Integer(i64),
    /// An inline constant written with a decimal point.
    Float(f64),
    /// `vcc`, `off`, a label, or anything else.
    Name(&'t str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AsmOperand<'t> {
    pub value: AsmValue<'t>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

impl<'t> AsmOperand<'t> {
    pub fn parse(mut text: &'t str) -> Self {
        let is_number =
            text.starts_with('-') && text[1..].starts_with(|c: char| c.is_ascii_digit());
        let neg = unwrap(&mut text, "neg(", ")") || (!is_number && unwrap(&mut text, "-", ""));
        let abs = unwrap(&mut text, "|", "|") || unwrap(&mut text, "abs(", ")");
        let sext = unwrap(&mut text, "sext(", ")");
        let value = register(text)
            .map(AsmValue::Register)
            .or_else(|| number(text))
            .unwrap_or(AsmValue::Name(text));
        Self { value, neg, abs, sext }
    }

    pub fn register(&self) -> Option<Register> {
        match self.value {
            AsmValue::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// The arguments of an operand such as `hwreg(HW_REG_MODE, 0, 4)`, if it calls this `function`.
pub(crate) fn arguments<'t>(
    text: &'t str,
    function: &str,
) -> Option<impl Iterator<Item = &'t str>> {
    let inner = text.strip_prefix(function)?.strip_prefix('(')?.strip_suffix(')')?;
    Some(inner.split(',').map(str::trim).filter(|argument| !argument.is_empty()))
}

fn unwrap(text: &mut &str, open: &str, close: &str) -> bool {
    text.strip_prefix(open)
        .and_then(|inner| inner.strip_suffix(close))
        .map(|inner| *text = inner)
        .is_some()
}

fn register(text: &str) -> Option<Register> {
    let (bank, rest) = match text.split_at_checked(1)? {
        ("v", rest) => (Bank::Vector, rest),
        ("s", rest) => (Bank::Scalar, rest),
        ("a", rest) => (Bank::Accumulator, rest),
        _ => return None,
    };
    let (mut numbers, half) = match rest.split_once('.') {
        None => (rest, None),
        Some((numbers, "l")) => (numbers, Some(Half::Low)),
        Some((numbers, "h")) => (numbers, Some(Half::High)),
        Some(_) => return None,
    };
    unwrap(&mut numbers, "[", "]");
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (u16, u16) =
        (first.parse().ok()?, last.parse().ok().filter(|&last| last < 1024)?);
    Some(Register { bank, first, count: last.checked_sub(first)? + 1, half })
}

fn number(text: &str) -> Option<AsmValue<'_>> {
    if let Some(hex) = text.strip_prefix("0x") {
        return u64::from_str_radix(hex, 16).ok().map(|bits| AsmValue::Integer(bits.cast_signed()));
    }
    if text.contains('.') {
        text.parse().ok().map(AsmValue::Float)
    } else {
        text.parse().ok().map(AsmValue::Integer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_may_be_ranges_or_halves() {
        let pair = Register { bank: Bank::Scalar, first: 4, count: 2, half: None };
        assert_eq!(AsmOperand::parse("s[4:5]").register(), Some(pair));
        assert_eq!(AsmOperand::parse("v0.h").register().unwrap().half, Some(Half::High));
        for name in ["vcc", "v[5:4]", "v2000"] {
            assert_eq!(AsmOperand::parse(name).value, AsmValue::Name(name));
        }
    }

    #[test]
    fn a_minus_is_a_modifier_unless_it_starts_a_number() {
        let AsmOperand { neg, abs, .. } = AsmOperand::parse("-|v1|");
        assert!(neg && abs);
        let AsmOperand { neg, value, .. } = AsmOperand::parse("-4.0");
        assert_eq!((neg, value), (false, AsmValue::Float(-4.0)));
    }
}
