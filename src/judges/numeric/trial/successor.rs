//! Runs the output of a pass in the interpreter, and leaves its results where the machine would.
//!
//! One execution stands for that output. Where even that leaves a value open, a value is picked:
//! garbage for what is undefined, and the middle of an approximation's bounds.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{End, MAX_STEPS, Trial};
use crate::judges::numeric::input::{FixedInput, Input};
use crate::judges::numeric::interface::{Interface, Lane};
use crate::judges::numeric::pair::InterpretedCode;
use crate::semantics::Unmodelled;
use crate::semantics::effects::{EffectOrder, put_bits};
use crate::semantics::emulator::{EffectRecord, EffectRecords, MachineFault, Stop};
use crate::semantics::interpreter::{
    DiscardKind, InputRole, Interpreter, Kind, Output, OutputPlace, Permitted, Request, Strategy,
    TaggedBits, World,
};
use crate::semantics::memory::Address;
use crate::support::bits::{mask, ones};

/// What the machine would be started with.
struct MachineStart<'s> {
    interface: &'s Interface,
    state: &'s End,
    given: FixedInput<'s>,
}

impl World for MachineStart<'_> {
    fn argument(&self, scalar: usize, lanes: u64, by_lane: &mut [TaggedBits]) {
        let input = self.given.input;
        let Some(wave) = input.caller.filter(|_| !self.interface.is_kernel()) else {
            return self.given.argument(scalar, lanes, by_lane);
        };
        for number in ones(lanes) {
            let lane = Lane { wave, number, work_item: input.launch.work_item(wave, number) };
            let bits =
                self.interface.argument(scalar, lane, (&self.state.finish, &self.state.memory));
            by_lane[number] = TaggedBits { bits: bits.unwrap_or(0), input: None };
        }
    }

    fn content(&mut self, address: Address, kind: Kind, role: InputRole, by: u32) -> TaggedBits {
        self.given.content(address, kind, role, by)
    }
}

impl Trial<'_> {
    /// `end` is the state in which the machine's idle code has left all. Gives whether a
    /// difference would prove nothing, as where some value was known only by its bounds.
    pub(super) fn run_successor(
        &self,
        code: &InterpretedCode,
        input: &Input,
        end: &mut End,
    ) -> Result<bool, Stop> {
        let mut interpreter = Interpreter::new(&code.program);
        let request = Request {
            windows: &code.windows,
            // An expansion may take many operations for each of the source's.
            step_limit: self.step_limit.saturating_mul(64).min(16 * MAX_STEPS),
            work_limit: self.work_limit.saturating_mul(16),
            records_probes: false,
            records_bound_checks: false,
            records_values: false,
            garbage: Some(input.garbage),
            ..self.request(input, Strategy { is_optimistic: true, ..Strategy::default() })
        };
        let given = FixedInput { input, memory: &end.memory };
        let mut start = MachineStart { interface: &code.interface, state: end, given };
        match interpreter.run(&request, &mut start).map_err(|it| it.reason.kind()) {
            // A widened load may race and do no harm. A wrong store shows on other inputs too.
            Err(DiscardKind::Race) => return Ok(true),
            Err(reason) if !interpreter.has_aborted() => return Err(stop_for(reason)),
            _ => {}
        }
        let mut garbage = fastrand::Rng::with_seed(input.garbage);
        for output in interpreter.overwritten().iter().chain(interpreter.outputs()) {
            let bits = picked(output, garbage.u128(..));
            match (output.place, output.place.address(), input.caller) {
                (_, Some(address), _) => {
                    end.memory.write(address, &bits.to_le_bytes()[..output.kind.bytes()])
                }
                (OutputPlace::Result { part, lane }, _, Some(wave)) => {
                    let lane = Lane { wave, number: lane, work_item: output.work_item };
                    code.interface.put_result(part, lane, bits, (&mut end.finish, &mut end.memory));
                }
                _ => {}
            }
        }
        record_effects(&interpreter, &mut garbage, &mut end.finish.effects);
        Ok(interpreter.has_bounds())
    }
}

/// Puts the operands that the interpreter has listed together again, as the machine records them.
fn record_effects(
    interpreter: &Interpreter,
    garbage: &mut fastrand::Rng,
    into: &mut EffectRecords,
) {
    let (mut records, mut repeats) = (BTreeMap::new(), FxHashMap::<_, u32>::default());
    for output in interpreter.uncounted().iter().chain(interpreter.outputs()) {
        let OutputPlace::Effect { site, work_item, sequence, turn, operand } = output.place else {
            continue;
        };
        // An effect that takes no turn may come about several times in one.
        let repeat = repeats.entry((work_item, sequence, turn, site, operand)).or_default();
        let words: &mut Vec<_> =
            records.entry((work_item, sequence, turn, site, *repeat)).or_default();
        *repeat += 1;
        let operands = &interpreter.program().effects[site as usize].operands;
        if let Some(lowest) = operand.and_then(|index| operands[index as usize].recorded_at) {
            put_bits(words, lowest, output.kind.bits(), picked(output, garbage.u128(..)));
        }
    }
    for ((work_item, sequence, _, site, _), words) in records {
        let effect = interpreter.program().effects[site as usize].effect.as_ref();
        // Only some of the operands of derivatives are listed, so they make no record.
        if let Some(effect) = effect.filter(|it| it.order != EffectOrder::WhereKept) {
            let record =
                EffectRecord { id: effect.id, words: words.into(), instruction: 0, origin: None };
            into.add((work_item, sequence), effect.order, record);
        }
    }
}

fn picked(output: &Output, garbage: u128) -> u128 {
    match (output.permitted, &output.permitted.examples()[..]) {
        (Permitted::Between(bounds), _) => {
            let [low, high] = bounds.ends;
            bounds.format.encode(bounds.format.round(low.midpoint(high)).max(low).min(high)).into()
        }
        // Such bits come from a NaN, or lie beside an `i1`, and mostly agree if they are clear.
        (_, &[example, ..]) => example,
        (_, []) => garbage & mask(output.kind.bits()),
    }
}

fn stop_for(reason: DiscardKind) -> Stop {
    let fault = |what| Stop::Fault { instruction: reason.to_string(), what };
    match reason {
        DiscardKind::Unreachable => fault(MachineFault::Trap),
        DiscardKind::Division | DiscardKind::OutOfBounds => fault(MachineFault::UndefinedBehaviour),
        DiscardKind::StepLimit => Stop::StepLimit,
        DiscardKind::MemoryLimit => Stop::MemoryLimit,
        _ => Stop::Unmodelled(Unmodelled::Request(format!("the pass's output leads to {reason}"))),
    }
}
