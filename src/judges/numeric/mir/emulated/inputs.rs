//! Inputs for selected MIR, which has no types: a value for each physical register that it names.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::languages::mir::{RegisterFile, RegisterSpan};
use crate::semantics::buffer::Resource;
use crate::semantics::emulator::{Gpr, RegisterArgument, STACK_POINTER};
use crate::semantics::mir::selected::RegisterRole;
use crate::semantics::mir::{Subtarget, words_of};

const STACK_POINTER_REGISTER: u32 = 32;
const FRAME_POINTER_REGISTER: u32 = 33;
/// The addresses of two lanes lie this far apart, so that they share no memory.
const LANE_STRIDE: u32 = 0x400;

/// Integers and floats of 32 and 16 bits at which instructions change their behaviour.
const CORNERS: [u32; 20] = [
    0,
    1,
    u32::MAX,
    31,
    32,
    0xff,
    0x8000,
    0xffff,
    0xff_ffff,
    0x7fff_ffff,
    0x8000_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x3f00_0000,
    0x0080_0000,
    0x7f7f_ffff,
    0x3c00_3c00,
    0xbc00_3800,
    0x7f80_0000,
    0x7fc0_7e00,
];

pub(super) struct MachineInputs {
    pub roles: BTreeMap<(RegisterFile, u32), RegisterRole>,
    pub subtarget: Subtarget,
    /// It has a stack below its own.
    pub is_called: bool,
    /// The input of the passes names it. Otherwise it is still the caller's.
    pub has_frame_pointer: bool,
    /// It copies vectors to scalar registers, which a pass may take to mean that lanes agree.
    pub has_equal_lanes: bool,
    /// It promises that there are no NaNs or infinities.
    pub has_finite_floats: bool,
}

impl MachineInputs {
    /// Each with the name of its register. A branch on all lanes at once may go one way only if
    /// they `agree`, in all but their addresses.
    pub fn draw(&self, agree: bool, rng: &mut Rng) -> Vec<(RegisterSpan, RegisterArgument)> {
        let stack_pointer = STACK_POINTER * self.subtarget.stack_unit();
        let new_resource = |rng: &mut Rng| {
            Resource::new(self.subtarget.chip, rng.u64(1..1 << 12) << 32, 0, u32::MAX, false)
        };
        let (style, mut resource) = (rng.u8(..4), new_resource(rng));
        let mut arguments = Vec::new();
        for (&(file, word), &role) in &self.roles {
            let span = RegisterSpan::new(file, 32 * word, 32);
            let Some(&[register]) = words_of(span).as_deref() else { continue };
            let differs = matches!(register, Gpr::Vgpr(_)) && !self.has_equal_lanes;
            let lanes = match (file, word, role) {
                (RegisterFile::Scalar, STACK_POINTER_REGISTER, _) if self.is_called => {
                    [stack_pointer; 64]
                }
                (RegisterFile::Scalar, FRAME_POINTER_REGISTER, _) if self.is_called => {
                    [if self.has_frame_pointer { stack_pointer } else { stack_pointer / 2 }; 64]
                }
                // It is a limit on local memory, or an index.
                (RegisterFile::M0, ..) => [if rng.bool() { u32::MAX } else { 0 }; 64],
                (RegisterFile::Scc, ..) => [rng.u32(..2); 64],
                (.., RegisterRole::Resource(word)) => {
                    if word == 0 {
                        resource = new_resource(rng);
                    }
                    [(resource.0 >> (32 * word)) as u32; 64]
                }
                (.., RegisterRole::Address) => {
                    let start = 16 * rng.u32(1..LANE_STRIDE / 32)
                        + if differs { 0 } else { LANE_STRIDE * rng.u32(..32) };
                    std::array::from_fn(|lane| {
                        start + if differs { LANE_STRIDE * lane as u32 } else { 0 }
                    })
                }
                _ if differs && !agree => std::array::from_fn(|_| self.number(style, rng)),
                _ => [self.number(style, rng); 64],
            };
            arguments.push((span, RegisterArgument { register, bits: u32::MAX, lanes }));
        }
        arguments
    }

    /// Each `style` prefers one kind of value, so that operands meet their like.
    fn number(&self, style: u8, rng: &mut Rng) -> u32 {
        let kind = if rng.u8(..3) == 0 { rng.u8(..4) } else { style };
        // As an f32, as two halves and as the upper word of an f64, it is of moderate size.
        let moderate = rng.u32(..) & 0x80ff_8fff | 0x3f00_3000;
        match kind {
            _ if self.has_finite_floats => moderate + (rng.u32(..2) << 24),
            0 => rng.u32(..),
            1 => rng.u32(..8),
            2 => moderate + (rng.u32(..2) << 24),
            _ => CORNERS[rng.usize(..CORNERS.len())],
        }
    }
}
