//! The MODE register of a wave, as the IR sets it.

use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::isa::ModeRegister;
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::program::Op;
use crate::support::bits::{mask, ones};

impl Executor<'_> {
    /// Whenever a wave starts to run, or has set its mode.
    pub(super) fn adopt_mode(&mut self, wave: &IrWave) {
        self.mode = wave.mode.unwrap_or_else(|| self.program.first_mode());
        self.rules = self.program.rules.in_mode(self.mode, self.program.chip);
    }

    /// The lanes share one mode. If some wait in another branch, their mode would depend on the
    /// order in which the compiler lays the branches out.
    pub(super) fn set_mode(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        (lowest, bits): (u32, u32),
        lanes: u64,
    ) -> Result<(), Discarded> {
        if !self.has_converged(wave) {
            return self.discard(wave, lanes, Discard::Divergence);
        }
        let field = (mask(bits) as u32) << lowest;
        for lane in ones(lanes) {
            let value = self.get(wave, op.operands[0], lane);
            match self.taint_control(wave.item(lane), value) {
                Ok(()) => {
                    let written = (value.bits as u32) << lowest & field;
                    wave.mode = Some(ModeRegister(self.mode.0 & !field | written));
                }
                Err(reason) => self.discard(wave, 1 << lane, reason)?,
            }
        }
        self.adopt_mode(wave);
        Ok(())
    }
}
