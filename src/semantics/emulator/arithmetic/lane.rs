//! One lane of one instruction, for the intrinsics that are defined as that instruction.

use super::{Operation, Shape};
use crate::isa::FloatMode;
use crate::isa::chip::Chip;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::alu::{Alu, Sheet};
use crate::semantics::emulator::mode::ModeRegister;
use crate::semantics::emulator::table;
use crate::support::bits::narrow::mask;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneFunction {
    operation: Operation,
    chip: Chip,
    mode: ModeRegister,
    immediate: u64,
}

pub(crate) fn lane_function(
    mnemonic: &str,
    chip: Chip,
    mode: FloatMode,
) -> Result<LaneFunction, Unmodelled> {
    match table::find(mnemonic, chip)?.operation {
        table::Operation::Arithmetic(operation)
            if matches!(operation.shape, Shape::Plain | Shape::Accumulating | Shape::Pair) =>
        {
            Ok(LaneFunction { operation, chip, mode: ModeRegister::new(mode, chip), immediate: 0 })
        }
        _ => Err(Unmodelled::new(format!("`{mnemonic}` as a function of one lane"))),
    }
}

impl LaneFunction {
    pub fn clamped(mut self) -> Self {
        self.operation.formula.clamps = true;
        self
    }

    /// The truth table of `v_bitop3`, or the signs of `v_dot4_i32_iu8`.
    pub fn with_immediate(self, immediate: u64) -> Self {
        Self { immediate, ..self }
    }

    /// The result, and the carry or other flag.
    pub fn call(&self, sources: [u64; 3], carry: bool) -> (u64, bool) {
        let formula = &self.operation.formula;
        let mut alu = Alu::new(self.chip, self.mode, None);
        let mut apply = |sources: [u64; 3]| {
            let mut sheet = Sheet::default();
            for (position, source) in sources.into_iter().enumerate() {
                *sheet.source_mut(position) = [source & mask(formula.inputs[position].bits())];
            }
            *sheet.source_mut(3) = [self.immediate | u64::from(carry)];
            let flags = formula.apply(&mut alu, 1, &mut sheet);
            (sheet.results[0], flags == 1)
        };
        if self.operation.shape != Shape::Pair {
            return apply(sources);
        }
        let [low, high] = [0, 1].map(|position| apply([sources[position], 0, 0]).0);
        (high << formula.output.bits() | low, false)
    }
}
