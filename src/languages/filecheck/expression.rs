//! Numeric blocks: `[[#%fmt, NAME: == expression]]`, each part optional.

use num_bigint::BigInt;

use super::format::{NumericFormat, Specifier};
use super::syntax_error::PatternError;
use super::variables::{
    Unsubstitutable, VariableDeclarations, VariableValues, eat_name, is_pseudo,
};
use crate::support::text::{eat, eat_while, lossy, skip_blanks, split_once, trim_blanks_end};

/// Bounds the recursion of parsing, evaluating and dropping.
const MAX_OPERANDS: usize = 500;

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum NumericOperator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

pub(super) enum NumericExpression {
    Literal(BigInt),
    Variable(String, NumericFormat),
    Binary(NumericOperator, Box<[NumericExpression; 2]>),
}

impl NumericExpression {
    pub fn evaluate(&self, values: &VariableValues) -> Result<BigInt, Unsubstitutable> {
        let (operator, left, right) = match self {
            Self::Literal(value) => return Ok(value.clone()),
            Self::Variable(name, _) => {
                return values
                    .numbers
                    .get(name)
                    .cloned()
                    .ok_or_else(|| Unsubstitutable::Undefined(name.clone()));
            }
            Self::Binary(operator, operands) => {
                (operator, operands[0].evaluate(values)?, operands[1].evaluate(values)?)
            }
        };
        Ok(match operator {
            NumericOperator::Add => left + right,
            NumericOperator::Sub => left - right,
            NumericOperator::Mul => left * right,
            NumericOperator::Div => {
                left.checked_div(&right).ok_or(Unsubstitutable::DivisionByZero)?
            }
            NumericOperator::Min => left.min(right),
            NumericOperator::Max => left.max(right),
        })
    }

    fn implied_format(&self) -> Result<Option<NumericFormat>, PatternError> {
        match self {
            Self::Literal(_) => Ok(None),
            Self::Variable(_, format) => Ok(Some(*format)),
            Self::Binary(_, operands) => {
                match (operands[0].implied_format()?, operands[1].implied_format()?) {
                    (Some(left), Some(right)) if left != right => Err(PatternError::new(
                        "the variables have different formats; give the expression its own",
                    )),
                    (left, right) => Ok(left.or(right)),
                }
            }
        }
    }
}

pub(super) struct NumericBlock {
    pub format: NumericFormat,
    pub defines: Option<String>,
    /// `None` matches any number.
    pub expression: Option<NumericExpression>,
}

pub(super) struct NumericParser<'a> {
    rest: &'a [u8],
    declarations: &'a mut VariableDeclarations,
    line: Option<usize>,
    operands: usize,
}

impl<'a> NumericParser<'a> {
    pub fn new(
        text: &'a [u8],
        declarations: &'a mut VariableDeclarations,
        line: Option<usize>,
    ) -> Self {
        Self { rest: text, declarations, line, operands: 0 }
    }

    /// What follows the `#`.
    pub fn block(mut self) -> Result<NumericBlock, PatternError> {
        let mut specifier = Specifier::default();
        // A comma after a parenthesis separates arguments instead.
        if let Some((format, rest)) =
            split_once(self.rest, b',').filter(|(format, _)| !format.contains(&b'('))
        {
            specifier = Specifier::parse(format)?;
            self.rest = rest;
        }
        let definition = split_once(self.rest, b':').map(|(name, rest)| {
            self.rest = rest;
            name
        });
        let constrained = self.eat(b"==");
        let expression = if constrained || !self.at_end() { Some(self.sum(b"")?) } else { None };
        let format = match (specifier.explicit, &expression) {
            (Some(format), _) => format,
            (None, Some(expression)) => expression.implied_format()?.unwrap_or(specifier.fallback),
            (None, None) => specifier.fallback,
        };
        let defines = definition.map(|name| self.define(name, format)).transpose()?;
        Ok(NumericBlock { format, defines, expression })
    }

    /// The older `[[@LINE+1]]`, which allows one decimal offset and nothing else.
    pub fn line_offset(mut self) -> Result<NumericBlock, PatternError> {
        let name = eat_name(&mut self.rest).unwrap_or_default();
        let mut expression = self.variable(name)?;
        if !self.at_end() {
            let operator = self.additive_operator()?;
            expression = NumericExpression::Binary(
                operator,
                Box::new([expression, self.literal(Some(10))?]),
            );
        }
        if !self.at_end() {
            return Err(self.unexpected("the end of the expression"));
        }
        Ok(NumericBlock {
            format: NumericFormat::default(),
            defines: None,
            expression: Some(expression),
        })
    }

    fn define(&mut self, mut text: &[u8], format: NumericFormat) -> Result<String, PatternError> {
        skip_blanks(&mut text);
        let name = eat_name(&mut text)
            .filter(|name| !is_pseudo(name) && trim_blanks_end(text).is_empty())
            .ok_or_else(|| PatternError::new("invalid name in numeric variable definition"))?;
        self.declarations.declare_number(&name, format, self.line)?;
        Ok(name)
    }

    fn eat(&mut self, token: &[u8]) -> bool {
        skip_blanks(&mut self.rest);
        eat(&mut self.rest, token)
    }

    fn expect(&mut self, token: &str) -> Result<(), PatternError> {
        if self.eat(token.as_bytes()) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("'{token}'")))
        }
    }

    fn at_end(&mut self) -> bool {
        skip_blanks(&mut self.rest);
        self.rest.is_empty()
    }

    fn unexpected(&self, expected: &str) -> PatternError {
        match self.rest {
            [] => {
                PatternError::new(format!("expected {expected} before the end of the expression"))
            }
            rest => PatternError::new(format!("expected {expected}, found '{}'", lossy(rest))),
        }
    }

    fn sum(&mut self, terminators: &[u8]) -> Result<NumericExpression, PatternError> {
        let mut sum = self.operand()?;
        while !self.at_end() && !terminators.contains(&self.rest[0]) {
            let operator = self.additive_operator()?;
            sum = NumericExpression::Binary(operator, Box::new([sum, self.operand()?]));
        }
        Ok(sum)
    }

    fn additive_operator(&mut self) -> Result<NumericOperator, PatternError> {
        if self.eat(b"+") {
            Ok(NumericOperator::Add)
        } else if self.eat(b"-") {
            Ok(NumericOperator::Sub)
        } else {
            Err(self.unexpected("'+' or '-'"))
        }
    }

    fn operand(&mut self) -> Result<NumericExpression, PatternError> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            return Err(PatternError::new(format!(
                "an expression may have at most {MAX_OPERANDS} operands"
            )));
        }
        if self.eat(b"(") {
            let inner = self.sum(b")")?;
            return self.expect(")").map(|()| inner);
        }
        match eat_name(&mut self.rest) {
            Some(name) if self.eat(b"(") => self.call(&name),
            Some(name) => self.variable(name),
            None => self.literal(None),
        }
    }

    fn call(&mut self, name: &str) -> Result<NumericExpression, PatternError> {
        let operator = name
            .parse()
            .map_err(|_| PatternError::new(format!("call to undefined function '{name}'")))?;
        let first = self.sum(b",)")?;
        self.expect(",")?;
        let second = self.sum(b",)")?;
        self.expect(")")?;
        Ok(NumericExpression::Binary(operator, Box::new([first, second])))
    }

    fn variable(&mut self, name: String) -> Result<NumericExpression, PatternError> {
        if is_pseudo(&name) && name != "@LINE" {
            return Err(PatternError::new(format!("unknown pseudo variable '{name}'")));
        }
        let format = self.declarations.use_number(&name, self.line)?;
        Ok(NumericExpression::Variable(name, format))
    }

    fn literal(&mut self, radix: Option<u32>) -> Result<NumericExpression, PatternError> {
        let negative = self.eat(b"-");
        let radix = radix.unwrap_or_else(|| self.radix_prefix());
        let digits = eat_while(&mut self.rest, |byte| char::from(byte).is_digit(radix));
        let value = BigInt::parse_bytes(digits, radix)
            .ok_or_else(|| self.unexpected("a number or a variable"))?;
        Ok(NumericExpression::Literal(if negative { -value } else { value }))
    }

    fn radix_prefix(&mut self) -> u32 {
        let (radix, length) = match self.rest {
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (8, 2),
            [b'0', b'0'..=b'9', ..] => (8, 1),
            _ => (10, 0),
        };
        self.rest = &self.rest[length..];
        radix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Option<String> {
        let block = NumericParser::new(text.as_bytes(), &mut VariableDeclarations::default(), None)
            .block()
            .ok()?;
        block.format.write(&block.expression?.evaluate(&VariableValues::default()).ok()?)
    }

    #[test]
    fn expressions_are_evaluated_and_written_in_their_format() {
        assert_eq!(value("10 - 3 - mul(2, (1 + 0b1))").unwrap(), "3");
        assert_eq!(value("%#.4X, max(0x1f, 017)").unwrap(), "0x001F");
        assert_eq!(value("%d, div(-7, 2)").unwrap(), "-3");
    }

    #[test]
    fn some_have_no_value() {
        for text in ["1 - 2", "div(1, 0)", "UNDEFINED", "1 +", "pow(1, 2)"] {
            assert_eq!(value(text), None, "{text}");
        }
    }
}
