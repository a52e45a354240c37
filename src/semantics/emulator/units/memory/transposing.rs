//! A load whose values go to other lanes than those that read them.

use super::MemoryInstruction;
use crate::isa::alu::ValueType;
use crate::isa::operation::Transposition;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::state::machine::{Halt, Machine};
use crate::support::bits::{mask, ones};

impl MemoryInstruction {
    pub(super) fn load_transposed(
        &self,
        machine: &mut Machine,
        pattern: Transposition,
    ) -> Result<(), Halt> {
        let (exec, size, bits) = (machine.exec(), machine.wave.size, usize::from(pattern.bits));
        let Some(result) = self.result.filter(|_| exec != 0) else { return Ok(()) };
        if exec.count_ones() != size {
            return Err(Unmodelled::new("a transposing load with inactive lanes").into());
        }
        let mut read = [0_u128; 64];
        for lane in ones(exec) {
            let addressing = lane % pattern.addressing_lanes(size);
            let base = self.resolve(machine, Some(addressing))?;
            for word in 0..self.element.words() {
                let offset = self.offsets[0].unwrap_or(0) + i64::from(4 * word);
                let value = self.fetch(machine, &base, offset, Some(lane))?;
                read[lane] |= u128::from(value) << (32 * word);
            }
        }
        let mut columns = [0_u128; 64];
        for (lane, index) in itertools::iproduct!(ones(exec), 0..pattern.results(size)) {
            let (source, position) = pattern.source(lane, index, size);
            let value = read[source] >> (position * bits) & mask(pattern.bits.into());
            columns[lane] |= value << (index * bits);
        }
        for word in 0..(pattern.results(size) * bits / 32) as u32 {
            let words = columns.map(|column| (column >> (32 * word)) as u64);
            machine.write_lanes(result.plus(word).low(32), exec, &words, ValueType::Bits(32));
        }
        Ok(())
    }
}
