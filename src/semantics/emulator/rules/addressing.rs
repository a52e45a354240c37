//! Holds an access to the limits that the chip sets on the parts of its address.

use super::{Checked, Executed, MachineRule};
use crate::isa::address_limit::{AddressFault, AddressLimit};
use crate::semantics::emulator::decode::footprint::LimitedAddress;
use crate::semantics::emulator::state::machine::WaveState;
use crate::semantics::emulator::units::memory::MemoryInstruction;
use crate::support::bits::ones;

/// This looks before the instruction runs, as its result may overwrite its address.
pub(super) fn broken_limit(
    transfer: &MemoryInstruction,
    LimitedAddress { shape, limits }: &LimitedAddress,
    wave: &WaveState,
) -> Option<&'static AddressLimit> {
    let exec = wave.registers.exec(wave.size);
    let lanes = match (shape.has_vector, transfer.is_vector_memory()) {
        (true, _) => exec,
        (false, true) => exec & exec.wrapping_neg(),
        (false, false) => 1,
    };
    ones(lanes).find_map(|lane| {
        let terms = transfer.address_terms(&wave.registers, lane);
        limits.iter().copied().find(|limit| (limit.is_broken)(shape, &terms))
    })
}

pub(super) fn broken(step: &Executed, limit: &AddressLimit) -> Checked {
    let rule = match limit.fault {
        AddressFault::Offset => MachineRule::IllegalOffset,
        AddressFault::Alignment => MachineRule::MisalignedAccess,
        AddressFault::Replay => MachineRule::UnsafeReplay,
    };
    let checked = step.breaks(rule, None, limit.conduct.to_owned());
    checked.map_err(|violation| Box::new(violation.cited(limit.source, limit.assumption)))
}
