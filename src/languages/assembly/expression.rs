//! Evaluates the assembler's expressions, such as `table@rel32@lo+4` or `max(4, f.num_vgpr)`.

use crate::isa::{Chip, Feature, occupancy};

/// How deeply parentheses and signs may nest.
const MAX_DEPTH: usize = 64;

/// Gets a symbol's name and what follows its `@`, which may be nothing.
pub(crate) type Symbols<'s> = dyn FnMut(&str, &str) -> Option<i64> + 's;

/// `None` if it is malformed, or if a symbol has no value. Without a chip, a count of SGPRs is that
/// of the numbered ones.
pub(crate) fn evaluate(text: &str, chip: Option<Chip>, symbols: &mut Symbols) -> Option<i64> {
    let mut parser = Parser { rest: text, chip, symbols, depth: 0 };
    parser.binary(0).filter(|_| parser.rest.trim().is_empty())
}

/// An expression without symbols.
pub(crate) fn constant(text: &str) -> Option<i64> {
    evaluate(text, None, &mut |_, _| None)
}

type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

/// With the GNU assembler's precedences, in which `&` binds tighter than `+`, and its -1 for a
/// true comparison. Longer spellings come first.
const OPERATORS: [Operator; 18] = [
    ("<<", 5, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 5, |a, b| a.cast_unsigned().checked_shr(b.try_into().ok()?).map(u64::cast_signed)),
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 1, |a, b| Some((a != 0 && b != 0).into())),
    ("==", 2, |a, b| Some(-i64::from(a == b))),
    ("!=", 2, |a, b| Some(-i64::from(a != b))),
    ("<=", 2, |a, b| Some(-i64::from(a <= b))),
    (">=", 2, |a, b| Some(-i64::from(a >= b))),
    ("<", 2, |a, b| Some(-i64::from(a < b))),
    (">", 2, |a, b| Some(-i64::from(a > b))),
    ("+", 3, |a, b| Some(a.wrapping_add(b))),
    ("-", 3, |a, b| Some(a.wrapping_sub(b))),
    ("|", 4, |a, b| Some(a | b)),
    ("&", 4, |a, b| Some(a & b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("*", 5, |a, b| Some(a.wrapping_mul(b))),
    ("/", 5, i64::checked_div),
    ("%", 5, i64::checked_rem),
];

struct Parser<'t, 's> {
    rest: &'t str,
    chip: Option<Chip>,
    symbols: &'t mut Symbols<'s>,
    depth: usize,
}

impl<'t> Parser<'t, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self, also: char) -> &'t str {
        let is_part = |c: char| c.is_alphanumeric() || "_.$".contains(c) || c == also;
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len()));
        word
    }

    /// Takes the operators that bind tighter than `precedence`.
    fn binary(&mut self, precedence: u8) -> Option<i64> {
        let mut value = self.nested()?;
        loop {
            let rest = self.rest.trim_start();
            match OPERATORS.iter().find(|(spelling, ..)| rest.starts_with(spelling)) {
                Some(&(spelling, tightness, apply)) if tightness > precedence => {
                    self.eat(spelling);
                    value = apply(value, self.binary(tightness)?)?;
                }
                _ => return Some(value),
            }
        }
    }

    fn nested(&mut self) -> Option<i64> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH { None } else { self.unary() };
        self.depth -= 1;
        value
    }

    fn unary(&mut self) -> Option<i64> {
        if self.eat("-") {
            self.nested().map(i64::wrapping_neg)
        } else if self.eat("~") {
            self.nested().map(|value| !value)
        } else if self.eat("!") {
            self.nested().map(|value| (value == 0).into())
        } else if self.eat("(") {
            self.binary(0).filter(|_| self.eat(")"))
        } else if self.eat("\"") {
            let name;
            (name, self.rest) = self.rest.split_once('"')?;
            self.symbol(name)
        } else {
            match self.word('_') {
                "" => None,
                // A variable of the IR may have a number for its name.
                word if self.rest.starts_with('@') => self.symbol(word),
                word if word.starts_with(|c: char| c.is_ascii_digit()) => number(word),
                word if self.eat("(") => self.call(word),
                word => self.symbol(word),
            }
        }
    }

    fn symbol(&mut self, name: &str) -> Option<i64> {
        let specifier = if self.eat("@") { self.word('@') } else { "" };
        (self.symbols)(name, specifier)
    }

    /// LLVM's `AMDGPUMCExpr`.
    fn call(&mut self, function: &str) -> Option<i64> {
        let mut arguments = vec![self.binary(0)?];
        while self.eat(",") {
            arguments.push(self.binary(0)?);
        }
        self.eat(")").then_some(())?;
        match (function, &arguments[..]) {
            ("max", _) => arguments.into_iter().max(),
            ("or", _) => arguments.into_iter().reduce(|a, b| a | b),
            ("alignto", &[value, unit]) => {
                let aligned = value.cast_unsigned().checked_next_multiple_of(unit.cast_unsigned());
                aligned.map(u64::cast_signed)
            }
            ("totalnumvgprs", &[agprs, vgprs]) => {
                match agprs > 0 && self.chip.is_none_or(|it| it.has(Feature::UnifiedVgprFile)) {
                    true => (vgprs.checked_add(3)? & !3).checked_add(agprs),
                    false => Some(vgprs.max(agprs)),
                }
            }
            ("extrasgprs", &[vcc, flat_scratch, xnack]) => {
                let uses = [vcc, flat_scratch, xnack].map(|it| it != 0);
                Some(self.chip.map_or(0, |chip| occupancy::extra_sgprs(chip, uses)))
            }
            ("occupancy", &[most, granule, file, _, so_far, sgprs, vgprs]) => {
                let by_sgprs = occupancy::by_sgprs(self.chip?, sgprs).unwrap_or(most);
                let allocated =
                    vgprs.max(1).checked_add(granule - 1)?.checked_div(granule)? * granule;
                Some(file.checked_div(allocated)?.max(1).min(by_sgprs).min(most).min(so_far))
            }
            _ => None,
        }
    }
}

fn number(word: &str) -> Option<i64> {
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ if word.starts_with('0') => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(u64::cast_signed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_the_assembler() {
        assert_eq!(constant("1+2&2"), Some(3));
        assert_eq!(constant("((alignto(max(5, 1), 4)/4)-1)<<6|0x3"), Some(67));
        assert_eq!(constant("(-8)>>32"), Some(0xffff_ffff));
    }

    #[test]
    fn symbols_come_with_their_specifier() {
        let mut symbols =
            |name: &str, specifier: &str| ((name, specifier) == ("a b", "rel32@lo")).then_some(100);
        assert_eq!(evaluate("\"a b\"@rel32@lo+4", None, &mut symbols), Some(104));
        assert_eq!(evaluate("other+4", None, &mut symbols), None);
    }

    #[test]
    fn nonsense_has_no_value() {
        for text in ["", "1/0", "1<<64", "(1", "1 2", "max()", &"(".repeat(100_000)] {
            assert_eq!(constant(text), None);
        }
    }
}
