//! Runs the workgroups of a launch on all cores, with the result of running them one by one.
//!
//! This is optimistic concurrency control. The workgroups of a batch run side by side, each on the
//! device memory of the batch's start. They are then committed in order, and one that has read what
//! an earlier one of the batch has written runs again.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::describe::FaultDescriber;
use super::ledger::GridLedger;
use crate::model::{Cancellation, KernelFaults, LaunchFindings, ProgressMeter, WrongValue};
use crate::semantics::device::DeviceMemory;
use crate::semantics::footprint::WorkgroupFootprint;
use crate::semantics::interpreter::SanitizerFault;
use crate::semantics::launch::Launch;
use crate::semantics::memory::{LINE_BYTES, Memory, Space};
use crate::support::bits::ones;
use crate::support::text::counted;
use crate::support::threads::side_by_side;

/// The most workgroups that a thread gets in one batch.
const MAX_SHARE: u32 = 32;
/// After a batch in which most had to run again, this many run one by one.
const SERIAL_STRETCH: u32 = 256;

pub(crate) struct GridOptions<'a> {
    pub threads: usize,
    pub meter: Option<&'a dyn ProgressMeter>,
    pub cancellation: &'a Cancellation,
}

pub(crate) struct FinishedLaunch {
    pub findings: LaunchFindings,
    pub device: DeviceMemory,
    pub(super) ledger: GridLedger,
}

/// Whether the IR permits what the code did in one workgroup.
#[derive(Clone, Default)]
pub(super) enum Agreement {
    #[default]
    NotAsked,
    Agreed,
    Differs,
    Undecided(String),
}

/// The bytes of one line that have a bit in `written`.
pub(super) struct LineStore {
    start: u64,
    bytes: [u8; LINE_BYTES],
    written: u64,
}

/// The machine's stores to global memory. One that changes nothing counts only if it is `meant`,
/// since an atomic on a byte rewrites its neighbours.
pub(super) fn stores_of(
    memory: &Memory,
    device: &DeviceMemory,
    meant: impl Fn(u64) -> u64,
) -> Vec<LineStore> {
    let lines = memory.written().filter(|(start, _)| start.space() == Space::Global);
    let stores = lines.map(|(start, written)| {
        let (mut bytes, before) = ([0; LINE_BYTES], device.line(start.offset));
        memory.read(start, &mut bytes);
        let idle = ones(written & !meant(start.offset)).filter(|&byte| bytes[byte] == before[byte]);
        LineStore {
            start: start.offset,
            bytes,
            written: idle.fold(written, |rest, byte| rest ^ 1 << byte),
        }
    });
    stores.collect()
}

impl LineStore {
    pub fn extent(&self) -> (u64, u64) {
        (self.start, self.written)
    }
}

#[derive(Default)]
pub(super) struct WorkgroupResult {
    pub faults: Vec<SanitizerFault>,
    pub footprint: WorkgroupFootprint,
    /// The machine may have read more than the footprint has.
    pub has_unknown_reads: bool,
    pub stores: Vec<LineStore>,
    /// For each instruction of the code.
    pub executed: Vec<bool>,
    pub agreement: Agreement,
    /// What was not checked, as the start of a sentence, and why.
    pub omissions: Vec<(&'static str, String)>,
    /// Why the launch cannot go on.
    pub abort: Option<String>,
}

/// What one thread needs to run workgroups. It keeps no hold on device memory between them.
pub(super) trait WorkgroupRunner: Send {
    fn run(
        &mut self,
        single: Launch,
        device: &Arc<DeviceMemory>,
        compares: bool,
    ) -> WorkgroupResult;

    /// Holds one workgroup to the machine's rules too. The error is why it could not.
    fn examine(
        &mut self,
        single: Launch,
        device: &Arc<DeviceMemory>,
    ) -> Result<Option<WrongValue>, String>;
}

struct GridRun<'a> {
    describer: FaultDescriber<'a>,
    device: Arc<DeviceMemory>,
    ledger: GridLedger,
    faults: KernelFaults,
    findings: LaunchFindings,
    /// With the number of workgroups that each holds for.
    omissions: IndexMap<(&'static str, String), usize>,
    /// The instructions of the workgroups that were examined.
    examined: Vec<bool>,
    /// By line, the bytes that the batch has written so far.
    fresh: FxHashMap<u64, u64>,
}

/// There is one runner for each thread. `findings` has what was known before the launch.
pub(super) fn run_grid(
    describer: FaultDescriber,
    device: DeviceMemory,
    findings: LaunchFindings,
    runners: &mut [impl WorkgroupRunner],
    options: &GridOptions,
) -> FinishedLaunch {
    let (ledger, faults, omissions, examined, fresh) = Default::default();
    let device = Arc::new(device);
    let mut run =
        GridRun { describer, device, ledger, faults, findings, omissions, examined, fresh };
    let (total, threads) = (describer.launch.workgroups(), runners.len() as u32);
    let (mut share, mut serial_until) = (1, 0);
    while run.findings.workgroups_run < total && run.findings.abort.is_none() {
        let first = run.findings.workgroups_run;
        let size = if first < serial_until || threads == 1 { 1 } else { share * threads };
        let batch = first..total.min(first + size);
        let results = run.speculate(batch.clone(), runners, options);
        if options.cancellation.is_requested() {
            run.findings.abort = Some("it was interrupted".to_owned());
            break;
        }
        let repeated = run.commit_all(first, results, &mut runners[0]);
        share = if size == 1 { 4 } else { MAX_SHARE.min(2 * share) };
        if 2 * (repeated + 1) > size && size > 2 {
            serial_until = batch.end + SERIAL_STRETCH;
        }
    }
    run.finish()
}

impl GridRun<'_> {
    fn speculate(
        &self,
        batch: std::ops::Range<u32>,
        runners: &mut [impl WorkgroupRunner],
        options: &GridOptions,
    ) -> Vec<WorkgroupResult> {
        let (next, compares) = (AtomicU32::new(batch.start), self.findings.wrong_code.is_none());
        let (launch, device) = (self.describer.launch, &self.device);
        let share = |runner: &mut dyn WorkgroupRunner| {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let own =
                numbers.take_while(|&it| it < batch.end && !options.cancellation.is_requested());
            let results =
                own.map(|number| (number, runner.run(launch.only(number), device, compares)));
            results
                .inspect(|_| options.meter.iter().for_each(|it| it.advance(1)))
                .collect::<Vec<_>>()
        };
        let mut results = match batch.len() {
            1 => share(&mut runners[0]),
            _ => side_by_side(runners, |runner| share(runner)).into_iter().flatten().collect(),
        };
        results.sort_by_key(|&(number, _)| number);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Gives how many had to run again.
    fn commit_all(
        &mut self,
        first: u32,
        results: Vec<WorkgroupResult>,
        runner: &mut impl WorkgroupRunner,
    ) -> u32 {
        let mut repeated = 0;
        self.fresh.clear();
        for (number, mut result) in (first..).zip(results) {
            if self.is_stale(&result) {
                let compares = self.findings.wrong_code.is_none();
                result = runner.run(self.describer.launch.only(number), &self.device, compares);
                repeated += 1;
            }
            self.judge_code(number, &mut result, runner);
            self.commit(number, result);
            if self.findings.abort.is_some() {
                break;
            }
        }
        repeated
    }

    fn is_stale(&self, result: &WorkgroupResult) -> bool {
        let mut reads = result.footprint.runs.iter().filter(|(_, run)| run.site.kind.reads());
        !self.fresh.is_empty()
            && (result.has_unknown_reads
                || reads
                    .any(|(line, run)| self.fresh.get(line).is_some_and(|it| it & run.bytes != 0)))
    }

    /// The rules hardly depend on the data, so a workgroup is held to them only if it runs an
    /// instruction that none has before.
    fn judge_code(
        &mut self,
        number: u32,
        result: &mut WorkgroupResult,
        runner: &mut impl WorkgroupRunner,
    ) {
        self.examined.resize(self.examined.len().max(result.executed.len()), false);
        let is_new = result.executed.iter().zip(&self.examined).any(|(own, known)| *own && !known);
        let is_due = match result.agreement {
            _ if self.findings.wrong_code.is_some() || result.abort.is_some() => false,
            Agreement::Differs => true,
            _ => is_new && result.faults.is_empty(),
        };
        if is_due {
            self.examined.iter_mut().zip(&result.executed).for_each(|(known, own)| *known |= own);
            match runner.examine(self.describer.launch.only(number), &self.device) {
                Ok(wrong) => self.findings.wrong_code = wrong,
                Err(reason) => {
                    result.omissions.push(("The machine's rules were not checked", reason))
                }
            }
        }
        match std::mem::take(&mut result.agreement) {
            Agreement::Agreed => self.findings.workgroups_agreed += 1,
            Agreement::Undecided(reason) => {
                result.omissions.push(("The compiler was not checked", reason))
            }
            Agreement::NotAsked | Agreement::Differs => {}
        }
    }

    fn commit(&mut self, number: u32, result: WorkgroupResult) {
        let device = Arc::get_mut(&mut self.device).expect("no runner holds it");
        let mut changed = FxHashMap::default();
        for LineStore { start, bytes, written } in &result.stores {
            changed.insert(*start, device.store(*start, bytes, *written));
            *self.fresh.entry(*start).or_default() |= written;
        }
        for fault in &result.faults {
            self.faults.add(self.describer.of_workgroup(number, fault));
        }
        let changed = |line| changed.get(&line).copied().unwrap_or(0);
        for race in self.ledger.add(number, &result.footprint, changed) {
            self.faults.add(self.describer.of_grid(&race));
        }
        result.omissions.into_iter().for_each(|it| *self.omissions.entry(it).or_default() += 1);
        self.findings.workgroups_run += 1;
        self.findings.abort = result.abort;
    }

    fn finish(self) -> FinishedLaunch {
        let Self { mut findings, device, ledger, faults, omissions, .. } = self;
        findings.faults = faults.into_causes();
        findings.not_checked.extend(omissions.into_iter().map(|((what, reason), count)| {
            format!("{what} in {}: {reason}.", counted(count, "workgroup"))
        }));
        FinishedLaunch { findings, device: Arc::unwrap_or_clone(device), ledger }
    }
}
