//! Runs one workgroup, and reports the kernel's own faults where other runs are discarded.
//!
//! It wraps each operation. One that is undefined for some lanes is reported, and those lanes go on
//! with a result that is known to be meaningless, so that one mistake makes one report.
//!
//! | Finds                                                       | In            |
//! |-------------------------------------------------------------|---------------|
//! | Stray and misaligned accesses, and races in the workgroup   | [`accesses`]  |
//! | Values that nothing set, and poison, where they are used    | [`origins`]   |
//! | Variables that are used after their scope                   | [`scopes`]    |
//! | Barriers that some work-items miss                          | [`barriers`]  |
//! | What other workgroups could race with                       | [`footprint`] |

mod accesses;
mod barriers;
mod footprint;
mod origins;
mod scopes;

use barriers::Unfenced;
use footprint::DeviceSynchronisation;
use origins::Origins;
use rustc_hash::FxHashMap;
use scopes::EndedScopes;

use super::wave::IrWave;
use super::{Discarded, Executor, Interpreter, State};
use crate::semantics::interpreter::faults::{ExecutionPoint, SanitizerFault, ValueUse};
use crate::semantics::interpreter::program::{Op, Primitive, Restriction, ValueSlot};
use crate::semantics::interpreter::races::RaceLog;
use crate::semantics::interpreter::value::StateValue;
use crate::semantics::interpreter::{Discard, SanitizerIntrinsic};
use crate::support::bits::ones;

#[derive(Default)]
pub(super) struct Sanitizer {
    faults: Vec<SanitizerFault>,
    origins: Origins,
    /// By its site and the depth of the call, the pointer that an `alloca` gives to all work-items.
    frame_objects: FxHashMap<(u32, usize), StateValue>,
    ended: EndedScopes,
    unfenced: Unfenced,
    synchronisation: DeviceSynchronisation,
    /// From then on, races and unset values would only be its consequences.
    has_missed_barrier: bool,
    has_made_up_values: bool,
}

impl Sanitizer {
    fn report(&mut self, fault: SanitizerFault) {
        use SanitizerFault::{BarrierDivergence, Race, Uninitialised};
        let follows = self.has_missed_barrier
            && matches!(fault, Race { .. } | Uninitialised { .. } | BarrierDivergence { .. });
        if !follows && !self.faults.iter().any(|known| known.is_same_as(&fault)) {
            self.faults.push(fault);
        }
    }
}

impl State {
    pub(super) fn start_sanitizing(&mut self) {
        self.sanitizer = Sanitizer::default();
        self.heap.races.log = Some(RaceLog::default());
    }
}

impl Interpreter<'_> {
    /// Those that the last run has reported, also if it did not get to its end.
    pub fn faults(&self) -> &[SanitizerFault] {
        &self.state.sanitizer.faults
    }

    /// It went on with the result of an effect.
    pub fn has_made_up_values(&self) -> bool {
        self.state.sanitizer.has_made_up_values
    }

    /// Some accesses were ordered by atomics in a way that it could not follow.
    pub fn may_have_missed_races(&self) -> bool {
        self.state.heap.races.log.as_ref().is_some_and(|log| log.has_doubt)
    }
}

impl IrWave {
    /// Of the first of some lanes.
    fn point(&self, lanes: u64, line: u32) -> ExecutionPoint {
        let item = self.item(lanes.trailing_zeros() as usize);
        ExecutionPoint { work_item: item.work_item, line: item.line_of(line) }
    }
}

/// To pass on a value that nothing set is no use of it, and a bad pointer shows later. What a
/// library promises about floats is not the kernel's to keep.
fn is_waived(restriction: &Restriction, line: u32) -> bool {
    match restriction {
        Restriction::Defined | Restriction::Ranges(_) | Restriction::Aligned(_) => true,
        Restriction::NotIn(_) => line == 0,
        Restriction::NoSignedZero | Restriction::True | Restriction::Callee(_) => false,
    }
}

impl Executor<'_> {
    pub(super) fn sanitize(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        match op.primitive {
            _ if lanes == 0 => return Ok(()),
            Primitive::Sanitize(SanitizerIntrinsic::Subscript) => {
                self.check_subscript(wave, op, lanes);
                return Ok(());
            }
            Primitive::Sanitize(SanitizerIntrinsic::Alignment) => {
                self.check_alignment(wave, op, lanes);
                return Ok(());
            }
            Primitive::Sanitize(SanitizerIntrinsic::MissingCallee) => {
                return Err(Discarded { reason: Discard::UnknownCallee, lanes });
            }
            Primitive::Sanitize(SanitizerIntrinsic::EndOfScope) => self.mark_scope(wave, op, lanes),
            Primitive::StartLifetime => {
                self.mark_scope(wave, op, lanes);
                self.issue(wave, op, lanes)?;
            }
            Primitive::Sanitize(space) => self.state.sanitizer.unfenced.announce(space),
            Primitive::Restrict(ref restriction) if is_waived(restriction, op.line) => {
                wave.assign(op.result, self.constants, op.operands[0], lanes);
                return Ok(());
            }
            Primitive::Allocate { .. } if let ValueSlot::Constant(_) = op.operands[0] => {
                return self.allocate_in_frame(wave, op, lanes);
            }
            Primitive::Load(mode) | Primitive::Store(mode, _) => {
                self.check_scopes(wave, op, lanes);
                self.sanitize_access(wave, op, mode, lanes)?;
            }
            Primitive::CopyBytes { .. } | Primitive::SetBytes(_) => {
                self.check_scopes(wave, op, lanes);
                self.issue_and_recover(wave, op, lanes)?;
            }
            Primitive::Fence(order) => {
                self.issue(wave, op, lanes)?;
                self.note_fence(wave, order, lanes);
            }
            _ => {
                self.state.sanitizer.has_made_up_values |=
                    matches!(op.primitive, Primitive::Answer { .. });
                self.issue_and_recover(wave, op, lanes)?;
            }
        }
        let unsettled =
            lanes & !wave.register(self.constants, ValueSlot::Register(op.result)).plain();
        if unsettled != 0 && op.primitive.has_result() {
            self.settle(wave, op, unsettled);
        }
        Ok(())
    }

    fn issue_and_recover(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let issued = self.issue(wave, op, lanes);
        self.report_races();
        issued.or_else(|discarded| self.recover(wave, op, discarded))
    }

    /// From an operation that was undefined in some lanes. Only a limit or a trap ends the run.
    #[cold]
    fn recover(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        discarded: Discarded,
    ) -> Result<(), Discarded> {
        let (lanes, lane) = (discarded.lanes, discarded.lanes.trailing_zeros() as usize);
        match &discarded.reason {
            Discard::Unreachable => return Err(self.trap(wave, lanes, op.line)),
            Discard::Misaligned => return self.realign(wave, op, lanes),
            Discard::OutOfBounds(stray) => self.report_stray_access(wave, op, lane, stray),
            Discard::Race(race) => self.report_race(race),
            Discard::Division => self.report_division(wave, op, lane),
            Discard::UndefinedUse => {
                let is_condition = matches!(op.primitive, Primitive::Restrict(_));
                let used = if is_condition { ValueUse::Branch } else { ValueUse::Address };
                self.report_undefined_operand(wave, op, lane, used);
            }
            _ => return Err(discarded),
        }
        ones(lanes).for_each(|lane| wave.set(op.result, lane, Origins::meaningless()));
        Ok(())
    }

    /// It ends the launch on the chip too.
    pub(super) fn trap(&mut self, wave: &IrWave, lanes: u64, line: u32) -> Discarded {
        self.state.sanitizer.report(SanitizerFault::Trap(wave.point(lanes, line)));
        Discarded { reason: Discard::Unreachable, lanes }
    }

    /// Each call gets the same addresses, as on a stack, so a loop of calls takes no more room.
    fn allocate_in_frame(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let (key, first) = ((op.site, wave.call_depth()), lanes.trailing_zeros() as usize);
        if !self.state.sanitizer.frame_objects.contains_key(&key) {
            self.issue(wave, op, 1 << first)?;
            let pointer = self.get(wave, ValueSlot::Register(op.result), first);
            self.state.sanitizer.frame_objects.insert(key, pointer);
        }
        let pointer = self.state.sanitizer.frame_objects[&key];
        for lane in ones(lanes) {
            self.start_lifetime(pointer, wave.item(lane));
            wave.set(op.result, lane, pointer);
        }
        Ok(())
    }
}
