//! Variables: what is known of them while parsing, and their values while matching.

use std::collections::{HashMap, HashSet};

use num_bigint::BigInt;

use super::format::NumericFormat;
use super::syntax_error::PatternError;
use crate::support::text::lossy;

/// Reads a name, with its `$` (global) or `@` (pseudo variable).
pub(super) fn eat_name(rest: &mut &[u8]) -> Option<String> {
    let sigil = usize::from(matches!(rest, [b'$' | b'@', ..]));
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let length = rest[sigil..].iter().take_while(is_name_byte).count();
    if length == 0 || rest[sigil].is_ascii_digit() {
        return None;
    }
    rest.split_off(..sigil + length).map(lossy)
}

pub(super) fn is_pseudo(name: &str) -> bool {
    name.starts_with('@')
}

struct NumericDeclaration {
    format: NumericFormat,
    /// Of the first definition; `None` on the command line, or when first seen in a use.
    line: Option<usize>,
}

/// String and numeric variables share one namespace, and a numeric one keeps its format.
#[derive(Default)]
pub(super) struct VariableDeclarations {
    strings: HashSet<String>,
    numbers: HashMap<String, NumericDeclaration>,
}

impl VariableDeclarations {
    pub fn declare_string(&mut self, name: &str) -> Result<(), PatternError> {
        if self.numbers.contains_key(name) {
            return Err(PatternError::new(format!("'{name}' is already a numeric variable")));
        }
        self.strings.insert(name.to_owned());
        Ok(())
    }

    pub fn declare_number(
        &mut self,
        name: &str,
        format: NumericFormat,
        line: Option<usize>,
    ) -> Result<(), PatternError> {
        if self.strings.contains(name) {
            return Err(PatternError::new(format!("'{name}' is already a string variable")));
        }
        let declared =
            self.numbers.entry(name.to_owned()).or_insert(NumericDeclaration { format, line });
        if declared.format != format {
            return Err(PatternError::new(format!(
                "'{name}' was defined with another format before"
            )));
        }
        Ok(())
    }

    pub fn use_number(
        &mut self,
        name: &str,
        line: Option<usize>,
    ) -> Result<NumericFormat, PatternError> {
        let undeclared = NumericDeclaration { format: NumericFormat::default(), line: None };
        let declared = self.numbers.entry(name.to_owned()).or_insert(undeclared);
        if line.is_some() && declared.line == line {
            return Err(PatternError::new(format!(
                "numeric variable '{name}' is used in the directive that defines it"
            )));
        }
        Ok(declared.format)
    }
}

#[derive(Clone, Default)]
pub(super) struct VariableValues {
    pub strings: HashMap<String, Vec<u8>>,
    pub numbers: HashMap<String, BigInt>,
}

impl VariableValues {
    pub fn forget_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }
}

/// Why a variable or an expression has no text to match.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Unsubstitutable {
    #[error("undefined variable: {0}")]
    Undefined(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("the value is negative, but its format is unsigned")]
    Negative,
}
