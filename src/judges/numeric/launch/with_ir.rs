//! Runs one workgroup of a kernel whose IR is at hand.
//!
//! The sanitizer runs first, and then the machine. The sanitizer's run is a legal execution, so if
//! the machine has stored the same, the compiler is right. Only otherwise does the judge have to
//! search among the other executions.

use std::sync::Arc;

use super::arguments::{ArgumentBinder, BadArgument, BoundLaunch, HostBuffer};
use super::describe::{FaultDescriber, LineMeaning};
use super::grid::{Agreement, LineStore, WorkgroupResult, WorkgroupRunner, run_grid, stores_of};
use super::instrument::SanitizedKernel;
use super::{FinishedLaunch, GridOptions, ReadyLaunch};
use crate::isa::float::Format;
use crate::judges::numeric::input::{FixedInput, Input};
use crate::judges::numeric::pair::Pair;
use crate::judges::numeric::trial::{Finding, Trial, machine_steps};
use crate::judges::numeric::witness::{self, Mismatch};
use crate::model::{LaunchFindings, Reproduction, UserLaunch, WrongValue};
use crate::semantics::device::DeviceMemory;
use crate::semantics::emulator::{Observer, Start, Stop};
use crate::semantics::interpreter::{
    Discard, Interpreter, Kind, OutputPlace, Request, Strategy, Windows,
};
use crate::semantics::launch::Launch;
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::text::abridged;

const ENDLESS: &str = "a work-item did not end within the limit of 2^26 operations. \
    Its loop may be endless, or may wait for a wave or a workgroup that runs later";

pub(super) fn bind(
    pair: &Pair,
    sanitized: &SanitizedKernel,
    launch: &mut UserLaunch,
) -> Result<BoundLaunch, BadArgument> {
    let survey = &pair.program.survey;
    if survey.has_dynamic_local_memory && launch.dynamic_lds == 0 {
        return Err(BadArgument::NoDynamicLds);
    }
    let mut binder = ArgumentBinder::new(&pair.code, launch.dynamic_lds);
    binder.lacks_doubles = survey.kinds.iter().any(|kind| kind.format().is_some())
        && !survey.kinds.contains(&Kind::Float(Format::F64));
    binder.bind(&sanitized.parameters, launch, (pair.setting.chip, pair.setting.wave_size))
}

pub(super) struct LaunchWithIr<'a> {
    pub pair: Pair<'a>,
    pub sanitized: SanitizedKernel,
    pub bound: BoundLaunch,
    pub known: LaunchFindings,
}

impl ReadyLaunch for LaunchWithIr<'_> {
    fn buffers(&self) -> &[HostBuffer] {
        &self.bound.buffers
    }

    fn run(self: Box<Self>, options: &GridOptions) -> FinishedLaunch {
        run(&self.pair, &self.sanitized, self.bound, Some(self.known), options)
    }
}

/// With what is `known` of the code, the compiler is checked too. The pair has to be the launch's.
pub(super) fn run(
    pair: &Pair,
    sanitized: &SanitizedKernel,
    bound: BoundLaunch,
    known: Option<LaunchFindings>,
    options: &GridOptions,
) -> FinishedLaunch {
    let BoundLaunch { launch, device, buffers, windows, scalars, step_limit, .. } = bound;
    let mut values: Vec<_> =
        pair.interface.scalars.iter().map(|it| it.fixed.unwrap_or(0).into()).collect();
    scalars.into_iter().for_each(|(index, bits)| values[index] = bits);
    let runner = |_| IrRunner {
        pair,
        windows: &windows,
        missing_callees: &sanitized.missing_callees,
        prints: sanitized.program.effects.iter().any(|site| site.printed.is_some()),
        step_limit,
        arguments: Input::of_arguments(pair, values.iter().copied()),
        sanitizer: Interpreter::new(&sanitized.program),
        observer: Observer::default(),
        judge: known.is_some().then(|| {
            let usual = Trial::new(pair, &pair.program, &pair.code);
            Trial { step_limit, work_limit: u64::MAX, ..usual }
        }),
    };
    let mut runners: Vec<_> = (0..options.threads).map(runner).collect();
    let describer = FaultDescriber {
        kernel: &sanitized.name,
        launch,
        buffers: &buffers,
        windows: &windows,
        lines: LineMeaning::Source(sanitized.file.as_deref()),
        variable_at: &|address| sanitized.program.variable_at(address.offset),
    };
    run_grid(describer, device, known.unwrap_or_default(), &mut runners, options)
}

struct IrRunner<'a> {
    pair: &'a Pair<'a>,
    windows: &'a Windows,
    missing_callees: &'a [String],
    /// What `printf` returns is made up too, which does no harm.
    prints: bool,
    step_limit: u32,
    arguments: Input,
    sanitizer: Interpreter<'a>,
    observer: Observer,
    judge: Option<Trial<'a>>,
}

impl IrRunner<'_> {
    fn input(&self, single: Launch, device: &Arc<DeviceMemory>) -> Input {
        let mut input = self.arguments.clone();
        (input.launch, input.device) = (single, Some(device.clone()));
        input
    }

    fn sanitize(&mut self, input: &Input, memory: &Memory) -> Result<(), Discard> {
        let request = Request {
            launch: input.launch,
            caller: None,
            windows: self.windows,
            strategy: Strategy { is_optimistic: true, ..Strategy::default() },
            step_limit: self.step_limit,
            work_limit: u64::MAX,
            records_probes: false,
            records_bound_checks: false,
            records_values: false,
            has_aliases: false,
            garbage: None,
        };
        self.sanitizer.run(&request, &mut FixedInput { input, memory }).map_err(|it| it.reason)
    }

    fn emulate(&mut self, input: &Input, memory: &mut Memory, step_limit: u64) -> Result<(), Stop> {
        let start = Start {
            launch: input.launch,
            seed: input.garbage,
            step_limit,
            mode: self.pair.setting.mode,
            entry: self.pair.interface.entry_state(input, memory).entry,
            arguments: &[],
            reference: None,
            expected_turns: None,
        };
        self.pair.code.run(&start, memory, &mut self.observer).map(drop)
    }

    fn written_by_ir(&self, line: u64) -> u64 {
        self.sanitizer.line_use(Address::global(line)).written
    }

    /// Effects, such as those of `printf`, are left to the judge.
    fn has_stored_the_same(&self, memory: &Memory, stores: &[LineStore]) -> bool {
        let mut outputs = self.sanitizer.outputs().iter();
        self.pair.program.effects.iter().all(|site| site.effect.is_none())
            && stores
                .iter()
                .map(LineStore::extent)
                .all(|(line, bytes)| bytes & !self.written_by_ir(line) == 0)
            && outputs.all(|output| match output.place {
                OutputPlace::Memory(address) if address.space() == Space::Global => {
                    output.permitted.admits(memory.number(address, output.kind.bytes()))
                }
                _ => true,
            })
    }

    /// The error is why the judge cannot tell.
    fn judged<T>(
        &mut self,
        mut input: Input,
        checks_rules: bool,
        of_mismatch: impl FnOnce(&mut Trial, Input, Finding) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let Some(trial) = &mut self.judge else { return Ok(None) };
        trial.checks_rules = checks_rules;
        let judged = match trial.run(&mut input, None) {
            Ok(Finding::Agreed) => Ok(None),
            Ok(wrong @ Finding::Wrong(_)) => of_mismatch(trial, input, wrong).map(Some),
            Ok(Finding::Discarded(reason)) => Err(format!("the optimised IR leads to {reason}")),
            Ok(Finding::Undecided) => Err(
                "the code differs from the legal executions that were tried, and there are more"
                    .to_owned(),
            ),
            Err(unmodelled) => Err(unmodelled.to_string()),
        };
        trial.initial.lay_over(None);
        judged
    }
}

impl WorkgroupRunner for IrRunner<'_> {
    fn run(
        &mut self,
        single: Launch,
        device: &Arc<DeviceMemory>,
        compares: bool,
    ) -> WorkgroupResult {
        let (input, mut memory) = (self.input(single, device), Memory::default());
        self.pair.interface.describe_launch(&input, &mut memory);
        let sanitized = self.sanitize(&input, &memory);
        let (faults, footprint) = (self.sanitizer.faults().to_vec(), self.sanitizer.footprint());
        let mut result =
            WorkgroupResult { faults, footprint, has_unknown_reads: true, ..Default::default() };
        if self.sanitizer.may_have_missed_races() {
            let reason =
                "atomics order several readers before a writer, and only some were followed";
            result.omissions.push(("Some races were not looked for", reason.to_owned()));
        }
        if self.sanitizer.has_made_up_values() && !self.prints {
            let reason = "the results of a clock, an image or opaque assembly are made up";
            result.omissions.push(("Some values are not the chip's", reason.to_owned()));
        }
        let step_limit = match sanitized {
            Ok(()) => machine_steps(&self.sanitizer),
            Err(Discard::Unreachable) => {
                return WorkgroupResult { abort: Some("a trap ends it".into()), ..result };
            }
            Err(Discard::StepLimit) => {
                return WorkgroupResult { abort: Some(ENDLESS.into()), ..result };
            }
            Err(Discard::UnknownCallee) if !self.missing_callees.is_empty() => {
                let names = abridged(self.missing_callees, 4);
                let reason = format!("it calls a function that nothing defines ({names})");
                return WorkgroupResult { abort: Some(reason), ..result };
            }
            Err(ref reason) => {
                let reason = format!("the IR leads to {}", reason.kind());
                result.omissions.push(("The search for faults stopped early", reason));
                u64::from(self.step_limit) * single.waves(0).count() as u64
            }
        };
        let ending = self.emulate(&input, &mut memory, step_limit);
        result.executed = self.observer.take_executed();
        let is_clean = sanitized.is_ok() && result.faults.is_empty();
        let meant = |line| if is_clean { self.written_by_ir(line) } else { u64::MAX };
        result.stores = stores_of(&memory, device, meant);
        result.agreement = match &ending {
            _ if !result.faults.is_empty() => Agreement::NotAsked,
            Ok(()) if is_clean && self.has_stored_the_same(&memory, &result.stores) => {
                Agreement::Agreed
            }
            _ if !compares => Agreement::NotAsked,
            _ => match self.judged(input, false, |_, _, _| Ok(())) {
                Ok(None) if is_clean => Agreement::Agreed,
                Ok(None) => Agreement::NotAsked,
                Ok(Some(())) => Agreement::Differs,
                Err(reason) => Agreement::Undecided(reason),
            },
        };
        result.has_unknown_reads = !matches!(result.agreement, Agreement::Agreed);
        let is_explained = !result.faults.is_empty()
            || matches!(result.agreement, Agreement::Differs)
            || !compares;
        result.abort = match ending {
            Err(Stop::Fault { .. } | Stop::StepLimit) if is_explained => None,
            ending => ending.err().map(reason_for),
        };
        result
    }

    fn examine(
        &mut self,
        single: Launch,
        device: &Arc<DeviceMemory>,
    ) -> Result<Option<WrongValue>, String> {
        self.judged(self.input(single, device), true, |trial, input, finding| {
            let Finding::Wrong(difference) = finding else { unreachable!("it is a mismatch") };
            let described = Mismatch::new(trial, input, difference)
                .and_then(|it| witness::describe(trial, it, false));
            let (mut wrong, _) = described.map_err(|unmodelled| unmodelled.to_string())?;
            wrong.witness.reproduction = Reproduction::Search;
            Ok(wrong)
        })
    }
}

pub(super) fn reason_for(stop: Stop) -> String {
    match stop {
        Stop::Unmodelled(unmodelled) => unmodelled.to_string(),
        Stop::StepLimit => ENDLESS.to_owned(),
        Stop::MemoryLimit => "one workgroup writes more than the limit of 512 MiB".to_owned(),
        Stop::Fault { instruction, what } => format!("the code {what} at `{instruction}`"),
    }
}
