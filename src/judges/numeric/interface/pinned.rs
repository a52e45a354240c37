//! Gives the numbers that a user wrote the types of the parameters and loads that they are for.

use num_bigint::BigUint;

use super::ParameterScalar;
use super::runtime::Runtime;
use crate::isa::float::Format;
use crate::judges::numeric::subject::TestedFunction;
use crate::model::{ElementType, Literal, Pinned};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::{AddressSpace, Kind};
use crate::support::bits::mask;

/// What `--arg` says of one scalar of the parameters.
#[derive(Clone, Copy)]
pub(in crate::judges::numeric) enum PinnedValue<'a> {
    Number(u128),
    /// What the pointer leads to.
    Buffer(PinnedBuffer<'a>),
}

#[derive(Clone, Copy)]
pub(in crate::judges::numeric) struct PinnedBuffer<'a> {
    contents: &'a Pinned,
    /// The type of its elements in the source. The optimiser may load them as any other.
    declared: Option<Kind>,
}

/// One for each scalar.
pub(in crate::judges::numeric) fn resolve<'a>(
    subject: &TestedFunction<'a>,
    scalars: &[ParameterScalar],
) -> Result<Vec<Option<PinnedValue<'a>>>, Unmodelled> {
    let mut fixed = Vec::new();
    for own in scalars.chunk_by(|a, b| a.parameter == b.parameter) {
        let (position, mut pins) = (own[0].parameter, subject.pins.arguments.iter());
        let parameter = &subject.function.parameters[position];
        let Some(pin) = pins.rfind(|pin| pin.is_for(position, &parameter.name)) else {
            fixed.extend(own.iter().map(|_| None));
            continue;
        };
        let kinds: Vec<_> = own.iter().map(|scalar| scalar.kind).collect();
        let numbers = match (&kinds[..], &pin.value) {
            ([Kind::Pointer(AddressSpace::Flat | AddressSpace::Global | AddressSpace::Low)], _) => {
                let argument = Runtime::of(subject).argument(position);
                let declared = argument.and_then(|it| it.type_name.as_deref()?.strip_suffix('*'));
                let declared = declared.and_then(opencl_element).map(kind_of);
                fixed.push(Some(PinnedValue::Buffer(PinnedBuffer {
                    contents: &pin.value,
                    declared,
                })));
                continue;
            }
            ([Kind::Pointer(_)], _) | (_, Pinned::Bytes(_)) => None,
            (_, Pinned::Numbers(literals)) => spread(literals, &kinds),
        };
        let misfit =
            || Unmodelled::Request(format!("--arg {} does not suit {}", pin.written, parameter.ty));
        fixed.extend(
            numbers.ok_or_else(misfit)?.into_iter().map(|it| Some(PinnedValue::Number(it))),
        );
    }
    Ok(fixed)
}

/// From the name of an OpenCL type, such as `uchar` or `float4`.
pub(in crate::judges::numeric) fn opencl_element(name: &str) -> Option<ElementType> {
    use ElementType::*;
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "char" => I8,
        "uchar" => U8,
        "short" => I16,
        "ushort" => U16,
        "int" => I32,
        "uint" => U32,
        "long" => I64,
        "ulong" => U64,
        "half" => F16,
        "float" => F32,
        "double" => F64,
        _ => return None,
    })
}

pub(in crate::judges::numeric) fn kind_of(element: ElementType) -> Kind {
    element.format().map_or(Kind::Int(8 * element.bytes() as u32), Kind::Float)
}

/// The scalars of one parameter. Lone bits hold them all, and a lone decimal goes to each.
pub(in crate::judges::numeric) fn spread(
    literals: &[Literal],
    kinds: &[Kind],
) -> Option<Vec<u128>> {
    match literals {
        [Literal::Bits(packed)] => {
            let mut rest = packed.clone();
            let scalars = kinds.iter().map(|kind| {
                let bits = u128::try_from(&rest & BigUint::from(mask(kind.bits()))).ok();
                rest >>= kind.bits();
                bits
            });
            scalars.collect::<Option<_>>().filter(|_| rest == BigUint::ZERO)
        }
        [decimal] => kinds.iter().map(|&kind| typed(decimal, kind)).collect(),
        _ if literals.len() != kinds.len() => None,
        _ => literals.iter().zip(kinds).map(|(literal, &kind)| typed(literal, kind)).collect(),
    }
}

/// An integer may be signed or unsigned.
pub(in crate::judges::numeric) fn typed(literal: &Literal, kind: Kind) -> Option<u128> {
    let all = mask(kind.bits());
    match (literal, kind) {
        (Literal::Bits(bits), _) => u128::try_from(bits).ok().filter(|&bits| bits <= all),
        // By way of f64 it would be rounded twice.
        (Literal::Decimal(text), Kind::Float(Format::F32)) => {
            Some(text.parse::<f32>().ok()?.to_bits().into())
        }
        (Literal::Decimal(text), Kind::Float(format)) => {
            Some(format.encode(text.parse().ok()?).into())
        }
        (Literal::Decimal(text), _) => {
            let whole = text.strip_suffix(".0").unwrap_or(text);
            match whole.strip_prefix('-') {
                Some(digits) => {
                    let magnitude = digits.parse::<u128>().ok().filter(|&it| it <= all / 2 + 1)?;
                    Some(magnitude.wrapping_neg() & all)
                }
                None => whole.parse().ok().filter(|&bits| bits <= all),
            }
        }
    }
}

impl PinnedBuffer<'_> {
    /// What a load finds this far into it. `None` beyond what the user gave.
    pub(in crate::judges::numeric) fn load(
        self,
        offset: u64,
        kind: Kind,
    ) -> Option<Result<u128, Unmodelled>> {
        let start = usize::try_from(offset).ok()?;
        let positions = start..start.checked_add(kind.bytes())?;
        let literals = match self.contents {
            Pinned::Bytes(bytes) => {
                let own = bytes.get(positions)?.iter();
                return Some(Ok(own.rfold(0, |high, &byte| high << 8 | u128::from(byte))));
            }
            Pinned::Numbers(literals) => literals,
        };
        let has_floats = literals.iter().any(is_float);
        let element = match (self.declared, kind) {
            (Some(declared), _) => declared,
            (None, Kind::Int(32)) if has_floats => Kind::Float(Format::F32),
            (None, Kind::Int(bits)) if has_floats => {
                return Some(Err(Unmodelled::Request(format!(
                    "--arg gives floats where the IR loads an i{bits}, which does not tell their \
                     type; give bits in hex, or a file"
                ))));
            }
            (None, _) => kind,
        };
        let size = element.bytes();
        literals.get(start / size)?;
        // A wide load may reach past the last number.
        let byte = |position: usize| {
            let Some(literal) = literals.get(position / size) else { return Ok(0) };
            let misfit = || format!("--arg gives {literal} where the IR loads another type");
            let bits = typed(literal, element).ok_or_else(|| Unmodelled::Request(misfit()))?;
            Ok(bits >> (8 * (position % size)) & 0xff)
        };
        Some(positions.rev().try_fold(0, |high, position| byte(position).map(|it| high << 8 | it)))
    }
}

/// Such as `3.0`, `1e3` or `inf`, and unlike `3`.
pub(in crate::judges::numeric) fn is_float(literal: &Literal) -> bool {
    matches!(literal, Literal::Decimal(text) if text.parse::<i128>().is_err())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_takes_the_type_of_its_place_or_is_refused() {
        let (half, byte) = (Kind::Float(Format::F16), Kind::Int(8));
        for (text, kind, bits) in [
            ("1.5", half, Some(0x3e00)),
            ("-0.0", Kind::Float(Format::F32), Some(1 << 31)),
            ("-inf", half, Some(0xfc00)),
            ("-128", byte, Some(0x80)),
            ("255", byte, Some(0xff)),
            ("-129", byte, None),
            ("256", byte, None),
            ("1.5", byte, None),
        ] {
            assert_eq!(typed(&text.parse().unwrap(), kind), bits, "{text}");
        }
    }
}
