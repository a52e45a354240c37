//! Runs one workgroup of a kernel of which there is only the code.
//!
//! Its accesses show stray addresses and races between waves, and the rules for waits and hazards
//! need no IR either.

use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::arguments::{ArgumentBinder, BoundLaunch, HostBuffer};
use super::describe::{FaultDescriber, LineMeaning};
use super::grid::{Agreement, WorkgroupResult, WorkgroupRunner, run_grid, stores_of};
use super::with_ir::reason_for;
use super::{FinishedLaunch, GridOptions, LaunchError, ReadyLaunch, signature};
use crate::isa::{Chip, FloatMode};
use crate::languages::assembly::Listing;
use crate::model::{
    Cause, Certainty, LaunchFindings, UserLaunch, Witness, WrongBehaviour, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::semantics::device::DeviceMemory;
use crate::semantics::dispatch::Dispatch;
use crate::semantics::emulator::{
    AccessWatcher, EntryPoint, Image, KernelInputs, MachineFault, MachineProgram, NoReference,
    Observer, Start, Stop, Violation, WatchedAccess,
};
use crate::semantics::footprint::{AccessSite, DeviceOrder, ReportedAccess, WorkgroupFootprint};
use crate::semantics::interpreter::{AccessEvent, ExecutionPoint, SanitizerFault};
use crate::semantics::launch::{DISPATCH_ADDRESS, IMAGE_ADDRESS, KERNARG_ADDRESS, Launch};
use crate::semantics::memory::{Address, Memory, Space, split};

/// The dispatch, the arguments, the code and its data.
const OWN_ADDRESSES: std::ops::Range<u64> = DISPATCH_ADDRESS..IMAGE_ADDRESS + (1 << 32);
const NOT_CHECKED: &str = "Without IR, the values were not held to anything, and unset values, \
    barriers, arithmetic, alignment and the bounds of single arrays were not checked.";

struct LaunchWithoutIr<'a> {
    kernel: &'a str,
    listing: &'a Listing,
    code: MachineProgram,
    bound: BoundLaunch,
    implicit_arguments: u64,
}

pub(crate) fn launch_code<'a>(
    listing: &'a Listing,
    kernel: &'a str,
    mcpu: &str,
    launch: &mut UserLaunch,
) -> Result<Box<dyn ReadyLaunch + 'a>, LaunchError> {
    let request = |message: String| LaunchError::from(Unmodelled::Request(message));
    let described = listing.kernels().find(|(name, _)| *name == kernel).map(|it| it.1);
    let described = described.ok_or_else(|| {
        request("the code has no metadata that lists the kernel's arguments".into())
    })?;
    if let Some(most) =
        described.most_work_items.filter(|&it| it < launch.workgroup.iter().product())
    {
        return Err(request(format!(
            "the code was compiled for workgroups of up to {most} work-items"
        )));
    }
    let chip = Chip::named(mcpu).ok_or_else(|| Unmodelled::new(format!("the chip `{mcpu}`")))?;
    let (chip, image) = (
        chip.configured(|it| listing.switch(it)),
        Image::load(&listing.text, &FxHashMap::default()),
    );
    let mut wave_size = chip.default_wave_size();
    let mut code = MachineProgram::decode(&image, kernel, chip, wave_size, None)?;
    if let Some(declared) =
        code.descriptor().and_then(|it| it.wave_size).filter(|&it| it != wave_size)
    {
        (wave_size, code) =
            (declared, MachineProgram::decode(&image, kernel, chip, declared, None)?);
    }
    let binder = ArgumentBinder::new(&code, launch.dynamic_lds);
    let bound = binder.bind(&signature::of_metadata(described), launch, (chip, wave_size))?;
    // Before code object version 5, the hidden arguments are offsets, for which zero is right.
    let hidden = described.arguments.iter().find(|it| it.kind == "hidden_block_count_x");
    let implicit_arguments = KERNARG_ADDRESS + hidden.map_or(1 << 19, |it| it.offset.min(1 << 19));
    Ok(Box::new(LaunchWithoutIr { kernel, listing, code, bound, implicit_arguments }))
}

impl ReadyLaunch for LaunchWithoutIr<'_> {
    fn buffers(&self) -> &[HostBuffer] {
        &self.bound.buffers
    }

    fn run(mut self: Box<Self>, options: &GridOptions) -> FinishedLaunch {
        let (device, BoundLaunch { launch, buffers, windows, .. }) =
            (take(&mut self.bound.device), &self.bound);
        let (kernel, lines) =
            (self.kernel, LineMeaning::Instruction(&self.code, &self.listing.text));
        let describer = FaultDescriber {
            kernel,
            launch: *launch,
            buffers,
            windows,
            lines,
            variable_at: &|_| None,
        };
        let runner = |_| CodeRunner { launch: &self, describer, observer: Observer::default() };
        let mut runners: Vec<_> = (0..options.threads).map(runner).collect();
        let known =
            LaunchFindings { not_checked: vec![NOT_CHECKED.to_owned()], ..Default::default() };
        run_grid(describer, device, known, &mut runners, options)
    }
}

struct CodeRunner<'a> {
    launch: &'a LaunchWithoutIr<'a>,
    describer: FaultDescriber<'a>,
    observer: Observer,
}

impl CodeRunner<'_> {
    fn broken_rule(&self) -> Option<&Violation> {
        self.observer.violations.iter().find(|it| it.kind.rule.needs_no_ir())
    }
}

impl WorkgroupRunner for CodeRunner<'_> {
    fn run(&mut self, single: Launch, device: &Arc<DeviceMemory>, _: bool) -> WorkgroupResult {
        let (LaunchWithoutIr { code, bound, implicit_arguments, .. }, mut memory) =
            (self.launch, Memory::default());
        memory.reset(0, Dispatch { launch: single, implicit_arguments: *implicit_arguments });
        memory.lay_over(Some(device.clone()));
        let inputs = KernelInputs { dispatch: true, queue: true, kernarg: true, dispatch_id: true };
        let start = Start {
            launch: single,
            seed: 0,
            step_limit: u64::from(bound.step_limit) * single.waves(0).count() as u64,
            mode: FloatMode::IEEE,
            entry: EntryPoint::Kernel { inputs, only: None },
            arguments: &[],
            reference: Some(&NoReference::default()),
            expected_turns: None,
        };
        let (lines, footprint, faults, phase, has_acquired) = Default::default();
        let mut watcher = AccessChecker {
            bound,
            describer: self.describer,
            lines,
            footprint,
            faults,
            phase,
            has_acquired,
        };
        let ending = code.run_watched(&start, &mut memory, &mut self.observer, Some(&mut watcher));
        let reason = "the code has atomics, which may order them".to_owned();
        WorkgroupResult {
            omissions: Vec::from_iter(
                watcher.has_acquired.then_some(("Some races were not looked for", reason)),
            ),
            faults: watcher.faults,
            footprint: watcher.footprint,
            stores: stores_of(&memory, device, |_| u64::MAX),
            agreement: if self.broken_rule().is_some() {
                Agreement::Differs
            } else {
                Agreement::NotAsked
            },
            abort: ending.err().map(|stop| match stop {
                Stop::Fault { what: MachineFault::Trap, .. } => "a trap ends it".to_owned(),
                stop => reason_for(stop),
            }),
            ..WorkgroupResult::default()
        }
    }

    fn examine(
        &mut self,
        single: Launch,
        device: &Arc<DeviceMemory>,
    ) -> Result<Option<WrongValue>, String> {
        self.run(single, device, true);
        Ok(self.broken_rule().map(|violation| {
            let (behaviour, cause) =
                (WrongBehaviour::Other(violation.to_string()), Cause::Rule(violation.kind.rule));
            WrongValue {
                assumptions: Vec::from_iter(violation.assumption.map(str::to_owned)),
                certainty: Some(
                    violation.assumption.map_or(Certainty::Certain, |_| Certainty::Assumed),
                ),
                ..WrongValue::new(behaviour, Witness::default(), Some(cause))
            }
        }))
    }
}

/// A mask for the bytes of a line that were read, and one for those that were written.
type ByteUses = [u64; 2];

/// Within a phase, each wave runs up to its barrier before the next one starts.
#[derive(Default)]
struct WatchedLine {
    phase: u32,
    wave: u32,
    by_earlier_waves: ByteUses,
    by_this_wave: ByteUses,
    /// Of this phase, each that was the first to read or to write some byte, with its bytes.
    accesses: Vec<(u64, AccessEvent)>,
    in_footprint: ByteUses,
}

struct AccessChecker<'a> {
    bound: &'a BoundLaunch,
    describer: FaultDescriber<'a>,
    lines: FxHashMap<Address, WatchedLine>,
    footprint: WorkgroupFootprint,
    faults: Vec<SanitizerFault>,
    phase: u32,
    /// From then on, any two accesses may be ordered.
    has_acquired: bool,
}

fn event_of(access: &WatchedAccess) -> AccessEvent {
    AccessEvent { kind: access.kind, work_item: access.work_item, line: access.instruction as u32 }
}

impl AccessChecker<'_> {
    fn report(&mut self, fault: SanitizerFault) {
        if !self.faults.iter().any(|known| known.is_same_as(&fault)) {
            self.faults.push(fault);
        }
    }

    fn is_in_bounds(
        &self,
        &WatchedAccess { address, size, kind, is_continued, .. }: &WatchedAccess,
    ) -> bool {
        // The compiler may widen a load, so only its start has to be inside.
        let last = address.plus(if kind.writes() { u64::from(size) - 1 } else { 0 });
        match address.space() {
            _ if is_continued && !kind.writes() => true,
            Space::Global if OWN_ADDRESSES.contains(&address.offset) => true,
            Space::Global => [address, last].iter().all(|&it| self.bound.windows.of(it).is_some()),
            Space::Local { .. } => last.offset < self.bound.lds_bytes,
            Space::Private { .. } => true,
        }
    }
}

impl AccessWatcher for AccessChecker<'_> {
    fn access(&mut self, access: WatchedAccess) {
        let (WatchedAccess { address, kind, work_item, .. }, later) = (access, event_of(&access));
        if !self.is_in_bounds(&access) {
            let pointee = self.describer.pointee(address);
            return self.report(SanitizerFault::OutOfBounds { pointee, access: later });
        }
        if let Space::Private { .. } = address.space() {
            return;
        }
        self.has_acquired |= access.may_acquire;
        let ((start, within), wave) = (split(address), work_item / self.bound.launch.wave_size);
        let (bytes, role) = (u64::MAX >> (64 - access.size) << within, usize::from(kind.writes()));
        let line = self.lines.entry(start).or_default();
        if address.space() == Space::Global && bytes & !line.in_footprint[role] != 0 {
            line.in_footprint[role] |= bytes;
            let mut order = DeviceOrder::RELEASED;
            order.set(DeviceOrder::ATOMIC, kind.is_atomic());
            order.set(DeviceOrder::ACQUIRED, self.has_acquired);
            self.footprint.add(
                address.offset,
                access.size,
                AccessSite { kind, order, origin: later.line },
                work_item,
            );
            if kind.is_atomic() && self.footprint.synchronising_words.is_empty() {
                // Nothing says which atomics belong together, so all count as being on one word.
                self.footprint.synchronising_words.push(0);
            }
        }
        if let Some(earlier) =
            line.add((self.phase, wave), bytes, &access).filter(|_| !self.has_acquired)
        {
            self.report(SanitizerFault::Race {
                pointee: self.describer.pointee(address),
                earlier,
                later,
            });
        }
    }

    fn pass_barrier(&mut self) {
        self.phase += 1;
    }

    fn fault(&mut self, fault: MachineFault, instruction: usize, work_item: u32) {
        if fault == MachineFault::Trap {
            self.report(SanitizerFault::Trap(ExecutionPoint {
                work_item,
                line: instruction as u32,
            }));
        }
    }
}

impl WatchedLine {
    /// Gives an access of another wave with which it races.
    fn add(
        &mut self,
        (phase, wave): (u32, u32),
        bytes: u64,
        access: &WatchedAccess,
    ) -> Option<AccessEvent> {
        if phase != self.phase {
            self.accesses.clear();
            (self.by_earlier_waves, self.by_this_wave) = Default::default();
        } else if wave != self.wave {
            let own = take(&mut self.by_this_wave);
            self.by_earlier_waves = [0, 1].map(|role| self.by_earlier_waves[role] | own[role]);
        }
        (self.phase, self.wave) = (phase, wave);
        let (kind, [read, written]) = (access.kind, self.by_earlier_waves);
        // Two waves may store the same value.
        let overwrites = kind != ReportedAccess::Write || access.changes;
        let conflicts = |earlier: ReportedAccess| {
            !(earlier.is_atomic() && kind.is_atomic())
                && if earlier.writes() { overwrites } else { kind.writes() }
        };
        let suspect = written | if kind.writes() { read } else { 0 };
        let mut rivals = self.accesses.iter().take_while(|_| suspect & bytes != 0);
        let rival = rivals.find(|&&(own, it)| {
            own & bytes & self.by_earlier_waves[usize::from(it.kind.writes())] != 0
                && conflicts(it.kind)
        });
        let (rival, role) = (rival.map(|it| it.1), usize::from(kind.writes()));
        let new = bytes & !(self.by_earlier_waves[role] | self.by_this_wave[role]);
        self.accesses.extend((new != 0).then(|| (new, event_of(access))));
        self.by_this_wave[role] |= bytes;
        rival
    }
}
