//! The calling conventions: where arguments arrive and results leave.

use super::execute::{Field, Registers, Slot};
use crate::judges::numeric::Unmodelled;
use crate::judges::numeric::ir::{Extension, Parameter, Signature, Type};
use crate::languages::assembly::operand::Bank;
use crate::model::Selector;
use crate::semantics::float::Format;
use crate::semantics::scalar::{Scalar, mask, sign_extend};

/// v31 holds the work-item ids, so further arguments go on the stack.
const ARGUMENT_VGPRS: usize = 31;
const RESULT_VGPRS: usize = 32;
const END_OF_ARGUMENT_SGPRS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Passing {
    Bits,
    Extended(Extension),
    /// SelectionDAG widens 16-bit floats on chips without 16-bit math.
    AsF32(Format),
}

struct Lane {
    ty: Scalar,
    passing: Passing,
    /// Two for a 64-bit value, whose halves need not be neighbours.
    fields: Vec<Field>,
}

pub(in crate::judges::numeric) struct Abi {
    arguments: Vec<Lane>,
    results: Vec<Lane>,
    /// A shader runs on into its epilogue instead of returning.
    pub(super) is_shader: bool,
}

struct Layout {
    has_16_bit_math: bool,
    widens_halves: bool,
}

type Slots<'a> = &'a mut dyn Iterator<Item = Slot>;

impl Abi {
    pub fn new(
        signature: &Signature,
        mcpu: &str,
        generation: u32,
        selector: Selector,
        llvm_major: u32,
    ) -> Result<Self, Unmodelled> {
        let layout = Layout {
            has_16_bit_math: generation >= 8,
            widens_halves: generation < 8 && selector == Selector::Sdag,
        };
        let bank = |bank, indices: Vec<usize>| {
            indices.into_iter().map(move |index| Slot::register(bank, index))
        };
        let has_flat_scratch = generation >= 11
            || mcpu.starts_with("gfx94")
            || mcpu.starts_with("gfx95")
            || mcpu.starts_with("gfx9-4");
        let inreg_sgprs = inreg_sgprs(signature, has_flat_scratch, llvm_major)?;
        let vgprs = if signature.is_shader() { 136 } else { ARGUMENT_VGPRS };
        let mut vector =
            bank(Bank::Vector, (0..vgprs).collect()).chain((0..).map_while(Slot::stack));
        let mut scalar = inreg_sgprs.map(|indices| bank(Bank::Scalar, indices));
        let mut arguments = Vec::new();
        for parameter in &signature.parameters {
            if signature.convention.as_deref() == Some("amdgpu_ps")
                && !parameter.is_inreg
                && !parameter.is_used
            {
                return Err(Unmodelled::new("a pixel shader with an unused argument"));
            }
            let slots: Slots = match &mut scalar {
                Some(scalar) if parameter.is_inreg => scalar,
                _ => &mut vector,
            };
            layout.place(parameter, &parameter.ty, slots, &mut arguments)?;
        }
        let mut results = Vec::new();
        let (mut vector, mut scalar) = (
            bank(Bank::Vector, (0..RESULT_VGPRS).collect()),
            bank(Bank::Scalar, (0..RESULT_VGPRS).collect()),
        );
        for member in members(&signature.result.ty) {
            let is_integer = member.lanes().iter().all(|lane| lane.format().is_none());
            let slots: Slots =
                if signature.is_shader() && is_integer { &mut scalar } else { &mut vector };
            layout.place(&signature.result, member, slots, &mut results)?;
        }
        let abi = Self { arguments, results, is_shader: signature.is_shader() };
        let widens = abi
            .arguments
            .iter()
            .chain(&abi.results)
            .any(|lane| matches!(lane.passing, Passing::AsF32(_)));
        if widens && llvm_major > 22 {
            return Err(Unmodelled::new(
                "how LLVM after 22 passes 16-bit floats on chips without 16-bit math",
            ));
        }
        Ok(abi)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = Field> {
        self.arguments.iter().chain(&self.results).flat_map(|lane| lane.fields.iter().copied())
    }

    pub fn pass(&self, arguments: &[u64], registers: &mut Registers) {
        for (lane, &bits) in self.arguments.iter().zip(arguments) {
            let passed = match lane.passing {
                Passing::Bits | Passing::Extended(Extension::Zero) => bits,
                Passing::Extended(Extension::Sign) => {
                    sign_extend(bits, lane.ty.bits()).cast_unsigned()
                }
                Passing::AsF32(format) => widen(format, bits),
            };
            lane.fields
                .iter()
                .zip([passed, passed >> 32])
                .for_each(|(field, word)| registers.write(*field, word));
        }
    }

    /// The bits of a result lane. A result that was to be extended but is not keeps its stray upper bits.
    pub fn result(&self, lane: usize, registers: &Registers) -> u64 {
        let Lane { ty, passing, fields } = &self.results[lane];
        let raw = fields.iter().rev().fold(0, |high, field| high << 32 | registers.read(*field));
        match passing {
            Passing::Extended(Extension::Sign) => {
                raw ^ sign_extend(raw, ty.bits()).cast_unsigned() & mask(32) & !mask(ty.bits())
            }
            Passing::AsF32(Format::Bf16) => raw >> 16,
            Passing::AsF32(format) => format.encode(Format::F32.decode(raw)),
            Passing::Bits | Passing::Extended(Extension::Zero) => raw,
        }
    }
}

/// Keeps the sign and payload of a NaN, since a bitcast may look at them.
fn widen(format: Format, bits: u64) -> u64 {
    match format.decode(bits) {
        _ if format == Format::Bf16 => bits << 16,
        nan if nan.is_nan() => (bits & 0x8000) << 16 | 0x7f80_0000 | (bits & 0x3ff) << 13,
        value => Format::F32.encode(value),
    }
}

/// The SGPRs that the convention's own inputs leave free. `None` if `inreg` is ignored.
fn inreg_sgprs(
    signature: &Signature,
    has_flat_scratch: bool,
    llvm_major: u32,
) -> Result<Option<Vec<usize>>, Unmodelled> {
    let has_inreg = signature.parameters.iter().any(|parameter| parameter.is_inreg);
    let first_free = if has_flat_scratch { 0 } else { 4 };
    let reserved: &[std::ops::Range<usize>] = match (signature.convention.as_deref(), llvm_major) {
        (Some("amdgpu_ps" | "amdgpu_vs" | "amdgpu_cs"), _) => {
            return Ok(Some((0..END_OF_ARGUMENT_SGPRS).collect()));
        }
        (Some("amdgpu_gfx"), _) => return Ok(Some((4..END_OF_ARGUMENT_SGPRS).collect())),
        (Some(other), _) => {
            return Err(Unmodelled::new(format!("the calling convention `{other}`")));
        }
        (None, ..=17) => return Ok(None),
        (None, _)
            if has_inreg
                && (signature.has_attribute_starting("amdgpu-no-")
                    || signature.attribute("target-features").is_some()) =>
        {
            return Err(Unmodelled::new("`inreg` together with attributes that move it"));
        }
        (None, 18) => &[],
        (None, 19) => &[4..6, 8..16],
        (None, _) => &[4..6, 6..16],
    };
    Ok(Some(
        (first_free..END_OF_ARGUMENT_SGPRS)
            .filter(|index| !reserved.iter().any(|range| range.contains(index)))
            .collect(),
    ))
}

fn members(ty: &Type) -> Vec<&Type> {
    if let Type::Aggregate(types) = ty {
        types.iter().flat_map(members).collect()
    } else {
        vec![ty]
    }
}

impl Layout {
    fn place(
        &self,
        parameter: &Parameter,
        ty: &Type,
        slots: Slots,
        lanes: &mut Vec<Lane>,
    ) -> Result<(), Unmodelled> {
        let mut next = || {
            slots.next().ok_or_else(|| Unmodelled::new("passing more values than fit in registers"))
        };
        for member in members(ty) {
            let mut half_used = None;
            for lane in member.lanes() {
                let is_packed = matches!(member, Type::Vector(2.., _))
                    && lane.bits() == 16
                    && self.has_16_bit_math;
                let passing = match (lane, parameter.extension) {
                    (Scalar::Float(format @ (Format::F16 | Format::Bf16)), _)
                        if self.widens_halves =>
                    {
                        Passing::AsF32(format)
                    }
                    (Scalar::Int(..32), Some(extension)) if !is_packed => {
                        Passing::Extended(extension)
                    }
                    _ => Passing::Bits,
                };
                let fields = match (half_used.take(), passing, lane.bits()) {
                    (Some(slot), ..) => vec![Field { slot, shift: 16, bits: 16 }],
                    (_, Passing::Bits, bits @ ..=32) => vec![Field::low(next()?, bits)],
                    (_, Passing::Bits, bits) => {
                        vec![Field::low(next()?, 32), Field::low(next()?, bits - 32)]
                    }
                    _ => vec![Field::low(next()?, 32)],
                };
                half_used = (is_packed && fields[0].shift == 0).then_some(fields[0].slot);
                lanes.push(Lane { ty: lane, passing, fields });
            }
        }
        Ok(())
    }
}
