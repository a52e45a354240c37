//! Operands: the names of values, and constants.

use super::instructions::Qualifiers;
use super::{Body, Lowered, ScalarRef, malformed};
use crate::isa::float::Format;
use crate::languages::ir::{self, Operand, Type};
use crate::semantics::interpreter::layout::{Kind, LIMB_BITS, is_wide, parts};
use crate::semantics::interpreter::value::StateValue;
use crate::support::bits::mask;

/// So that a table of constants does not drown the few that the code compares with.
const MAX_SURVEYED_CONSTANTS: usize = 256;

impl Body<'_, '_> {
    pub fn operand(&mut self, operand: &Operand) -> Lowered<Vec<ScalarRef>> {
        self.value(&operand.ty, &operand.value)
    }

    pub fn single(&mut self, operand: &Operand) -> Lowered<ScalarRef> {
        match self.operand(operand)?[..] {
            [scalar] => Ok(scalar),
            _ => Err(malformed()),
        }
    }

    /// One scalar for each part of the type.
    pub fn value(&mut self, ty: &Type, value: &ir::Value) -> Lowered<Vec<ScalarRef>> {
        let kinds: Vec<_> = parts(ty)?.iter().map(|part| part.kind).collect();
        let is_constant = matches!(value, ir::Value::Zero | ir::Value::Expression(..));
        self.builder.survey().names_private_address |= is_constant && *ty == Type::Pointer(5);
        let mut filled =
            |value| kinds.iter().map(|&kind| self.builder.constant(value, kind)).collect();
        let scalars: Vec<_> = match value {
            _ if kinds.is_empty() => Vec::new(),
            ir::Value::Zero => filled(StateValue::exact(0)),
            ir::Value::Undef => filled(StateValue::UNDEF),
            ir::Value::Poison => filled(StateValue::POISON),
            ir::Value::Local(name) => self.names.get(name.as_str()).cloned().unwrap_or_default(),
            ir::Value::Global(name) => {
                let pointer = self.builder.pointer_to(name)?;
                vec![self.builder.constant(pointer, kinds[0])]
            }
            ir::Value::Members(members) => {
                let members = members.iter().map(|member| self.operand(member));
                members.collect::<Lowered<Vec<_>>>()?.concat()
            }
            ir::Value::Splat(element) => {
                self.operand(element)?.into_iter().cycle().take(kinds.len()).collect()
            }
            ir::Value::Bytes(bytes) => {
                bytes.iter().map(|&byte| self.number(byte.into(), Kind::Int(8))).collect()
            }
            ir::Value::Expression(flags, operation) => {
                self.operation(operation, Qualifiers::flags(*flags))?
            }
            literal if is_wide(ty) => {
                let limbs = limbs_of(literal, kinds.len()).ok_or_else(malformed)?.into_iter();
                limbs.zip(&kinds).map(|(limb, &kind)| self.number(limb.into(), kind)).collect()
            }
            literal => vec![self.literal(literal, kinds[0])?],
        };
        if !scalars.iter().map(|scalar| scalar.kind.bits()).eq(kinds.iter().map(|k| k.bits())) {
            return Err(malformed());
        }
        Ok(scalars.into_iter().zip(kinds).map(|(scalar, kind)| scalar.retyped(kind)).collect())
    }

    fn literal(&mut self, literal: &ir::Value, kind: Kind) -> Lowered<ScalarRef> {
        let bits = literal_bits(literal, kind).ok_or_else(malformed)?;
        let surveyed = &mut self.builder.survey().constants;
        if surveyed.len() < MAX_SURVEYED_CONSTANTS && !surveyed.contains(&(kind, bits)) {
            surveyed.push((kind, bits));
        }
        Ok(self.number(bits, kind))
    }
}

pub(crate) fn literal_bits(literal: &ir::Value, kind: Kind) -> Option<u128> {
    let bits = match *literal {
        ir::Value::Int(integer) => integer.cast_unsigned(),
        ir::Value::FloatBits(bits) => bits.into(),
        ir::Value::Double(value) => narrowed(value, kind.format()?).into(),
        _ => return None,
    };
    Some(bits & mask(kind.bits()))
}

/// In two's complement, lowest first.
fn limbs_of(literal: &ir::Value, count: usize) -> Option<Vec<u64>> {
    let text = match literal {
        ir::Value::Int(number) => &number.to_string(),
        ir::Value::LongInt(text) => text,
        _ => return None,
    };
    // A negative number is built from negative digits.
    let (sign, digits) = text.strip_prefix('-').map_or((1, &text[..]), |digits| (-1, digits));
    let mut limbs = vec![0; count];
    for digit in digits.chars() {
        let mut carry = sign * i128::from(digit.to_digit(10)?);
        for limb in &mut limbs {
            carry += 10 * i128::from(*limb);
            (*limb, carry) = (carry as u64, carry >> LIMB_BITS);
        }
    }
    Some(limbs)
}

/// A NaN that is written as a double keeps its sign and the top of its payload.
fn narrowed(value: f64, format: Format) -> u64 {
    if !value.is_nan() {
        return format.encode(value);
    }
    let fraction = (value.to_bits() & mask(52) as u64) >> (53 - format.precision());
    format.encode(f64::INFINITY.copysign(value)) | fraction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_constant_is_cut_into_limbs() {
        let limbs = |text: &str| limbs_of(&ir::Value::LongInt(text.to_owned()), 3).unwrap();
        assert_eq!(limbs("340282366920938463463374607431768211455"), [u64::MAX, u64::MAX, 0]);
        assert_eq!(limbs("-340282366920938463463374607431768211456"), [0, 0, u64::MAX]);
    }
}
