//! What an instruction touches, whatever values it meets.

use super::instruction::Decoded;
use crate::isa::address_limit::{AddressLimit, AddressShape};
use crate::isa::{Chip, Counter, Meaning, Row};
use crate::semantics::emulator::load::descriptor::KernelDescriptor;
use crate::semantics::emulator::state::banks::AssumedBanks;
use crate::semantics::emulator::state::registers::{PhysReg, SGPRS, VGPRS};
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::support::text::counted;

#[derive(Default)]
pub(crate) struct Footprint {
    pub uses: Vec<Use>,
    /// A dual instruction has none.
    pub row: Option<&'static Row>,
    pub counter: Option<Counter>,
    pub address: Option<Box<LimitedAddress>>,
    /// How it goes beyond the registers that the kernel declares.
    pub undeclared: Option<Box<str>>,
    pub author: Author,
    /// Those in which its VGPRs were taken to lie.
    pub banks: AssumedBanks,
}

/// Who has written an instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Author {
    #[default]
    Compiler,
    /// As inline assembly.
    User,
    /// The listing has none there: it is a mark, or a part of what stands for a callee.
    Nobody,
}

/// An address, and the limits that some values of its registers would break.
pub(crate) struct LimitedAddress {
    pub shape: AddressShape,
    pub limits: Vec<&'static AddressLimit>,
}

impl Footprint {
    /// Whether its first result overlaps a source.
    pub fn overwrites_source(&self) -> bool {
        let with = |role| self.uses.iter().filter(move |it| it.role == role);
        let result = with(UseKind::Written).next();
        let whole = result.map(|&result| Use { bits: u32::MAX, ..result });
        whole.is_some_and(|it| with(UseKind::Read).any(|read| it.conflict_with(read).is_some()))
    }

    pub fn limited_address(&self, it: &Decoded, chip: Chip) -> Option<Box<LimitedAddress>> {
        let (Decoded::Transfer(transfer), Meaning::Transfer(operation)) = (it, &self.row?.meaning)
        else {
            return None;
        };
        let shape = transfer.address_shape(operation.family, self.overwrites_source());
        let limits: Vec<_> = AddressLimit::all_for(chip, shape).collect();
        (!limits.is_empty()).then(|| Box::new(LimitedAddress { shape, limits }))
    }
}

/// How many vector registers there must be for these instructions.
pub(crate) fn vector_count(footprints: &[Footprint]) -> u16 {
    let ends = footprints.iter().flat_map(|footprint| &footprint.uses).map(|it| match it.place {
        PhysReg::Vector(first) => first + it.words,
        PhysReg::Scalar(_) => 0,
    });
    ends.max().unwrap_or(0)
}

/// What a kernel does wrong by running an instruction that names these registers. An index out of
/// range is poison in the IR, and does no harm.
pub(crate) fn undeclared_register(
    uses: &[Use],
    KernelDescriptor { registers: declared, .. }: &KernelDescriptor,
    chip: Chip,
) -> Option<Box<str>> {
    uses.iter().find_map(|used| {
        let last = used.place.plus(u32::from(used.words) - 1);
        let (needed, declared, noun) = match last {
            PhysReg::Vector(index) if index < chip.most_vgprs() => (index, declared.vgprs, "VGPR"),
            PhysReg::Vector(index) => (index - VGPRS, declared.agprs, "AGPR"),
            PhysReg::Scalar(index @ ..SGPRS) => (index, declared.sgprs, "SGPR"),
            _ if used.place == PhysReg::VCC && !declared.has_vcc => {
                return Some("uses vcc, which its descriptor does not reserve".into());
            }
            PhysReg::Scalar(_) => return None,
        };
        (u32::from(needed) >= declared).then(|| {
            let (register, declared) =
                (last.low(32).name(chip.most_vgprs()), counted(declared as usize, noun));
            format!("uses {register}, but declares {declared}").into()
        })
    })
}
