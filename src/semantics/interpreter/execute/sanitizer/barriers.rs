//! Barriers that some work-items of a workgroup miss, and those that order only some memory.

use itertools::equal;

use crate::semantics::interpreter::execute::Executor;
use crate::semantics::interpreter::execute::wave::{IrWave, StackEntry};
use crate::semantics::interpreter::faults::SanitizerFault;
use crate::semantics::interpreter::layout::AddressSpace;
use crate::semantics::interpreter::program::{AccessMode, AddressForm, BlockStep};
use crate::semantics::interpreter::{IrForm, SanitizerIntrinsic};

/// OpenCL's `barrier` orders only the memory that its flags name. Each array has global memory
/// first, and then local memory.
#[derive(Default)]
pub(super) struct Unfenced {
    by_next_barrier: [bool; 2],
    /// The start of the first phase that no barrier has ordered since.
    since: [Option<u32>; 2],
}

impl Unfenced {
    pub fn announce(&mut self, memory: SanitizerIntrinsic) {
        self.by_next_barrier[usize::from(matches!(memory, SanitizerIntrinsic::UnfencedLocal))] =
            true;
    }

    fn pass_barrier(&mut self, phase_start: u32) {
        for (since, is_left_out) in self.since.iter_mut().zip(&mut self.by_next_barrier) {
            *since = std::mem::take(is_left_out).then_some(since.unwrap_or(phase_start));
        }
    }

    pub fn since(&self, access: AccessMode) -> Option<u32> {
        match access.addressing {
            AddressForm::Pointer(AddressSpace::Global) => self.since[0],
            AddressForm::Pointer(AddressSpace::Local) => self.since[1],
            _ => None,
        }
    }
}

impl Executor<'_> {
    /// When each wave has ended or come to a barrier, and before those that wait go on.
    pub(in super::super) fn check_arrivals(&mut self, waiting: &[IrWave]) {
        let (order, sanitizer) = (&self.state.heap.races.order, &mut self.state.sanitizer);
        sanitizer.unfenced.pass_barrier(order.clock.phase_start);
        sanitizer.synchronisation.pass_barrier(order.clock.now + 1);
        let (launch, first) = (self.request.launch, &waiting[0]);
        // To the chip, all barriers are one. Compilers rely on that, but source must not.
        let tells_apart = self.program.sanitized() == Some(IrForm::AsWritten);
        let absence = launch.waves(first.id.workgroup).find_map(|id| {
            let (missing, elsewhere) = match waiting.iter().find(|wave| wave.id == id) {
                Some(wave) if tells_apart && !equal(wave.stack(), first.stack()) => {
                    (wave.active(), Some(self.barrier_line(wave)))
                }
                Some(wave) => (id.exec & !wave.active(), None),
                None => (id.exec, None),
            };
            let absent = || launch.work_item(id, missing.trailing_zeros() as usize);
            (missing != 0).then(|| (absent(), elsewhere))
        });
        if let Some((absent, elsewhere)) = absence {
            let arrived = first.point(first.active(), self.barrier_line(first));
            let sanitizer = &mut self.state.sanitizer;
            sanitizer.report(SanitizerFault::BarrierDivergence { arrived, absent, elsewhere });
            sanitizer.has_missed_barrier = true;
        }
    }

    /// A function without a branch only wraps the barrier, so its call stands for that.
    fn barrier_line(&self, wave: &IrWave) -> u32 {
        let mut line = None;
        for StackEntry { routine, block, step, call_line } in wave.stack() {
            let blocks = &self.program.routines[routine].blocks;
            let own = blocks[block].steps[..step].iter().rev().find_map(|step| match step {
                BlockStep::Op(op) => Some(op.line),
                _ => None,
            });
            let own = *line.get_or_insert(own.unwrap_or(blocks[block].exit_line));
            if routine == 0 || (own != 0 && blocks.len() > 1) {
                break;
            }
            line = Some(call_line);
        }
        line.unwrap_or_default()
    }
}
