//! What a user fixes of a launch, with `--arg`, `--grid`, `--workgroup` and `--inputs`.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use num_bigint::BigUint;

use super::recording::{BadRecording, ensure_launchable};

/// The search draws whatever is not pinned.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pins {
    pub arguments: Vec<Pin>,
    /// How many workgroups there are along x, y and z.
    pub grid: Option<[u32; 3]>,
    pub workgroup: Option<[u32; 3]>,
}

impl Pins {
    pub fn is_empty(&self) -> bool {
        self.arguments.is_empty() && self.grid.is_none() && self.workgroup.is_none()
    }

    pub fn ensure_launchable(&self) -> Result<(), BadRecording> {
        ensure_launchable(self.grid.unwrap_or([1; 3]), self.workgroup.unwrap_or([1; 3]))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pin {
    /// A parameter's name, or its position from 0.
    pub name: String,
    pub value: Pinned,
    /// The whole `NAME=VALUE`.
    pub written: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Pinned {
    /// A number, the lanes of a vector, or the first elements of a buffer.
    Numbers(Vec<Literal>),
    /// The first bytes of a buffer.
    Bytes(Arc<[u8]>),
}

impl Pin {
    /// The one that its value was read from.
    pub fn file(&self) -> Option<&str> {
        self.written.split_once('=')?.1.strip_prefix('@')
    }

    pub fn is_for(&self, position: usize, parameter: &str) -> bool {
        names_parameter(&self.name, position, parameter)
    }
}

/// clang adds `.coerce` to the name of a HIP kernel's pointer.
pub(crate) fn names_parameter(written: &str, position: usize, parameter: &str) -> bool {
    let name = written.strip_prefix('%').unwrap_or(written);
    parameter == name
        || parameter.strip_suffix(".coerce") == Some(name)
        || written.parse() == Ok(position)
}

/// A number whose type is not known yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Bits(BigUint),
    /// Such as `7`, `-0.0` or `inf`.
    Decimal(String),
}

#[derive(Debug, thiserror::Error)]
#[error("expected a decimal such as 1.5, or a bit pattern in hex such as 0x3c00")]
pub(crate) struct BadLiteral;

impl Literal {
    /// For `--inputs`, which takes bare digits for hex.
    pub fn hex_first(text: &str) -> Result<Self, BadLiteral> {
        let digits = text.trim().trim_start_matches("0x");
        BigUint::parse_bytes(digits.as_bytes(), 16).map(Self::Bits).map_or_else(|| text.parse(), Ok)
    }
}

impl FromStr for Literal {
    type Err = BadLiteral;

    fn from_str(text: &str) -> Result<Self, BadLiteral> {
        let text = text.trim();
        let literal = match text.strip_prefix("0x") {
            Some(digits) => BigUint::parse_bytes(digits.as_bytes(), 16).map(Self::Bits),
            None => text.parse::<f64>().ok().map(|_| Self::Decimal(text.to_owned())),
        };
        literal.ok_or(BadLiteral)
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bits(bits) => write!(f, "{bits:#x}"),
            Self::Decimal(text) => f.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_are_hex_wherever_they_can_be() {
        let read = |text| Literal::hex_first(text).unwrap().to_string();
        assert_eq!(["10", "1e5", "0x3C00"].map(read), ["0x10", "0x1e5", "0x3c00"]);
        assert_eq!(["1.5", "-0.0", "inf", "-3"].map(read), ["1.5", "-0.0", "inf", "-3"]);
        assert!(Literal::hex_first("0xg").is_err());
        assert_eq!("10".parse::<Literal>().unwrap(), Literal::Decimal("10".to_owned()));
    }
}
