//! How a numeric variable is written: `%u`, `%d`, `%x` or `%X`, with `#` and a precision.

use num_bigint::{BigInt, Sign};

use super::syntax_error::PatternError;
use crate::support::text::{eat, eat_while, parse_ascii};

/// Far beyond any real integer, and small enough to pad to.
const MAX_PRECISION: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Notation {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NumericFormat {
    notation: Notation,
    /// The least number of digits.
    precision: usize,
    hex_prefix: bool,
}

/// A format as written, which may leave the notation to the expression's variables.
#[derive(Default)]
pub(super) struct Specifier {
    pub explicit: Option<NumericFormat>,
    pub fallback: NumericFormat,
}

impl Specifier {
    pub fn parse(text: &[u8]) -> Result<Self, PatternError> {
        let invalid =
            || PatternError::new("invalid format; expected something like %u, %d, %.8x or %#X");
        let mut rest = text.trim_ascii().strip_prefix(b"%").ok_or_else(invalid)?;
        let hex_prefix = eat(&mut rest, b"#");
        let mut precision = 0;
        if eat(&mut rest, b".") {
            let digits = eat_while(&mut rest, |byte| byte.is_ascii_digit());
            precision =
                parse_ascii(digits).filter(|&count| count <= MAX_PRECISION).ok_or_else(invalid)?;
        }
        let notation = match (rest, hex_prefix) {
            (b"", false) => None,
            (b"u", false) => Some(Notation::Unsigned),
            (b"d", false) => Some(Notation::Signed),
            (b"x", _) => Some(Notation::LowerHex),
            (b"X", _) => Some(Notation::UpperHex),
            _ => return Err(invalid()),
        };
        let fallback = NumericFormat { notation: Notation::Unsigned, precision, hex_prefix };
        Ok(Self {
            explicit: notation.map(|notation| NumericFormat { notation, ..fallback }),
            fallback,
        })
    }
}

impl NumericFormat {
    fn prefix(self) -> &'static str {
        if self.hex_prefix { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.notation {
            Notation::Unsigned => ("", ""),
            Notation::Signed => ("-?", ""),
            Notation::LowerHex => (self.prefix(), "a-f"),
            Notation::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// `None` for a negative value in an unsigned format.
    pub fn write(self, value: &BigInt) -> Option<String> {
        let sign = match (value.sign(), self.notation) {
            (Sign::Minus, Notation::Signed) => "-",
            (Sign::Minus, _) => return None,
            _ => "",
        };
        let digits = match self.notation {
            Notation::Unsigned | Notation::Signed => value.magnitude().to_string(),
            Notation::LowerHex => format!("{:x}", value.magnitude()),
            Notation::UpperHex => format!("{:X}", value.magnitude()),
        };
        let zeros = "0".repeat(self.precision.saturating_sub(digits.len()));
        Some(format!("{sign}{}{zeros}{digits}", self.prefix()))
    }

    /// The value of text that matched this format.
    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        let radix = match self.notation {
            Notation::Unsigned | Notation::Signed => 10,
            Notation::LowerHex | Notation::UpperHex => 16,
        };
        BigInt::parse_bytes(text.get(self.prefix().len()..)?, radix)
    }
}
