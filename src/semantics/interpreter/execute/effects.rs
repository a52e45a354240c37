//! Lists the operands of effects among the outputs, and runs the instructions of inline assembly.

use smallvec::SmallVec;

use super::wave::IrWave;
use super::{Discarded, Executor, Output, OutputPlace, State};
use crate::semantics::effects::{Audience, EffectOrder, LaneWords, SequenceKey, bits_at, put_bits};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::Taint;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::Op;
use crate::semantics::interpreter::sites::{EffectOperand, OperandSource};
use crate::semantics::interpreter::value::{KnownBits, StateValue};
use crate::support::bits::ones;

/// Of one run.
const MAX_RECORDED_OPERANDS: usize = 1 << 20;

/// The operands of one lane, side by side in words.
struct PackedOperands {
    words: Vec<u32>,
    is_exact: bool,
    taint: Taint,
}

impl Executor<'_> {
    /// Its result has the address of the lane's answers in its lower half, and that of the wave's
    /// in the upper.
    #[inline(never)]
    pub(super) fn perform_effect(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        number: u32,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let site = &*self.program.effects[number as usize];
        let Some(effect) = &site.effect else { return Ok(()) };
        self.state.operations += op.operands.len() as u64 * u64::from(lanes.count_ones());
        let mut shared = None;
        for lane in ones(lanes) {
            let work_item = wave.item(lane).work_item;
            let is_pure = effect.order == EffectOrder::Pure;
            let hashed =
                &site.operands[..if is_pure { site.operands.len() } else { effect.key_words() }];
            let packed = self.packed(wave, op, hashed, lane, |it| it.recorded_at);
            let sequence = effect.sequence_of(&packed.words);
            let turn = self.state.turns.of(work_item, sequence).len() as u32;
            match effect.order {
                EffectOrder::Pure => {}
                EffectOrder::WhereKept if !packed.is_exact => {}
                EffectOrder::WhereKept => self.list_quad(wave, op, (number, sequence), lane),
                _ if !packed.is_exact => self.discard(wave, 1 << lane, Discard::UndefinedUse)?,
                EffectOrder::InTurn | EffectOrder::AnyTime => {
                    self.state.choices.taint_control(work_item, packed.taint);
                    self.list_operands(wave, op, (number, sequence, turn), lane);
                }
            }
            if effect.order == EffectOrder::InTurn {
                self.state.turns.add(work_item, sequence, number);
            }
            let shared = *shared.get_or_insert(effect.shared_answers(wave.item(0).work_item, turn));
            let own = effect.answers(work_item, turn, &packed.words);
            let addresses = StateValue::exact(u128::from(shared) << 64 | u128::from(own));
            let value = if packed.is_exact { addresses } else { StateValue::UNDEF };
            wave.set(op.result, lane, StateValue { taint: packed.taint, ..value });
        }
        if let (Some(shared), Audience::Wave) = (shared, effect.audience) {
            let addresses = StateValue::exact(u128::from(shared) << 64);
            ones(wave.active() & wave.helpers)
                .for_each(|lane| wave.set(op.result, lane, addresses));
        }
        if self.state.outputs.len() + self.state.uncounted.len() > MAX_RECORDED_OPERANDS {
            return self.discard(wave, lanes, Discard::MemoryLimit);
        }
        if effect.ends_run && lanes != 0 {
            // Lanes that are elsewhere may be ahead in the code, or behind.
            self.state.has_aborted = lanes == wave.id.exec && self.discarded.is_none();
            return self.discard(wave, lanes, Discard::Unreachable);
        }
        Ok(())
    }

    /// That an effect happens at all counts as evidence only if it has no arguments to compare.
    fn list_operands(
        &mut self,
        wave: &IrWave,
        op: &Op,
        (site, sequence, turn): (u32, SequenceKey, u32),
        lane: usize,
    ) {
        let (work_item, own) = (wave.item(lane).work_item, &self.program.effects[site as usize]);
        let values: SmallVec<[_; 8]> =
            op.operands.iter().map(|&slot| self.get(wave, slot, lane)).collect();
        let State { outputs, uncounted, nondets, .. } = &mut *self.state;
        let place = |operand| OutputPlace::Effect { site, work_item, sequence, turn, operand };
        let is_argument = |it: &EffectOperand| it.source.is_written_out();
        let recorded = (0..).zip(&own.operands).filter(|(_, it)| it.recorded_at.is_some());
        let has_arguments = recorded.clone().any(|(_, it)| is_argument(it));
        let id = StateValue::exact(own.effect.as_ref().map_or(0, |it| it.id.0).into());
        let list = if has_arguments { &mut *uncounted } else { &mut *outputs };
        Output::list(list, (place(None), Kind::Int(32)), &id, (work_item, op.line), nondets);
        for (index, operand) in recorded {
            let list = if is_argument(operand) { &mut *outputs } else { &mut *uncounted };
            let (place, value) = ((place(Some(index)), operand.kind), &values[index as usize]);
            Output::list(list, place, value, (work_item, op.line), nondets);
        }
    }

    /// The operands that a lane takes from the active lanes of its quad.
    fn list_quad(
        &mut self,
        wave: &IrWave,
        op: &Op,
        (site, sequence): (u32, SequenceKey),
        lane: usize,
    ) {
        let (work_item, own) = (wave.item(lane).work_item, &self.program.effects[site as usize]);
        for (index, operand) in (0..).zip(&own.operands) {
            let OperandSource::InQuad { flipped, .. } = operand.source else { continue };
            let other = lane ^ usize::from(flipped);
            let agrees =
                |&slot| self.get(wave, slot, lane).bits == self.get(wave, slot, other).bits;
            if operand.recorded_at.is_some()
                && wave.active() >> other & 1 == 1
                && op.operands[..own.descriptor_words].iter().all(agrees)
            {
                let value = self.get(wave, op.operands[index as usize], other);
                let place = OutputPlace::Effect {
                    site,
                    work_item,
                    sequence,
                    turn: 0,
                    operand: Some(index),
                };
                let State { uncounted, nondets, .. } = &mut *self.state;
                Output::list(
                    uncounted,
                    (place, operand.kind),
                    &value,
                    (work_item, op.line),
                    nondets,
                );
            }
        }
    }

    fn packed(
        &mut self,
        wave: &IrWave,
        op: &Op,
        operands: &[EffectOperand],
        lane: usize,
        position: fn(&EffectOperand) -> Option<u32>,
    ) -> PackedOperands {
        let mut packed = PackedOperands { words: Vec::new(), is_exact: true, taint: Taint::NONE };
        for (operand, &slot) in operands.iter().zip(&op.operands) {
            if let Some(lowest) = position(operand) {
                let value = self.get(wave, slot, lane);
                put_bits(&mut packed.words, lowest, operand.kind.bits(), value.bits);
                packed.is_exact &= value.is_exact();
                packed.taint = self.state.choices.union(packed.taint, value.taint);
            }
        }
        packed
    }

    /// Its result is exact in the lanes whose outputs are known. Those wait in the run's state for
    /// the operations that follow.
    #[inline(never)]
    pub(super) fn run_snippet(&mut self, wave: &mut IrWave, op: &Op, number: u32, lanes: u64) {
        let site = &*self.program.effects[number as usize];
        let Some(code) = &site.code else { return };
        let (mut inputs, mut known) = (Vec::<LaneWords>::new(), [StateValue::UNDEF; 64]);
        let mut of_all = StateValue::exact(0);
        for lane in ones(lanes) {
            let packed = self.packed(wave, op, &site.operands, lane, |it| it.given_at);
            inputs.resize(packed.words.len(), [0; 64]);
            inputs.iter_mut().zip(packed.words).for_each(|(input, word)| input[lane] = word);
            let own = if packed.is_exact { StateValue::exact(0) } else { StateValue::UNDEF };
            known[lane] = StateValue { taint: packed.taint, ..own };
            if code.crosses_lanes() {
                let taint = self.state.choices.union(of_all.taint, packed.taint);
                of_all = StateValue { taint, ..if packed.is_exact { of_all } else { own } };
            }
        }
        for lane in ones(lanes) {
            wave.set(op.result, lane, if code.crosses_lanes() { of_all } else { known[lane] });
        }
        if lanes != 0 {
            self.state.snippet_outputs = code.run(lanes, &inputs);
        }
    }

    pub(super) fn snippet_result(&mut self, lowest: u32, kind: Kind, lane: usize) -> StateValue {
        let words = self.state.snippet_outputs.iter().skip(lowest as usize / 32).take(5);
        let (bits, unknown): (SmallVec<[_; 5]>, SmallVec<[_; 5]>) =
            words.map(|word| (word.bits[lane], word.unknown[lane])).unzip();
        let [bits, unknown] = [bits, unknown].map(|it| bits_at(&it, lowest % 32, kind.bits()));
        self.state.nondets.of_known(KnownBits::new(bits, unknown), kind.bits())
    }
}
