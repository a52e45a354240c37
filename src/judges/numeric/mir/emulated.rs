//! Compares selected MIR with selected MIR, by running both in the emulator.
//!
//! The emulator knows only concrete bits. So the input of the passes is run several times, with its
//! undefined values filled differently, and only what is the same in all those runs is compared.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::machine_input::MachineInputs;
use super::{PassCheck, PassOutput, nothing_to_compare};
use crate::isa::float::Format;
use crate::isa::opcode::{Opcode, Pseudo};
use crate::isa::operation::{ControlOperation, OperandLayout};
use crate::isa::{Class, FloatMode, Meaning};
use crate::judges::numeric::search::ENOUGH_USEFUL;
use crate::judges::numeric::trial::{defect_of, shown};
use crate::languages::ir::Convention;
use crate::languages::mir::{
    MachineFunction, MirInstruction, RegisterOperand, RegisterSpan, WordRange,
};
use crate::model::{
    Basis, Cause, Certainty, Coverage, Defect, NumericPass, Outcome, Reproduction, ShownInput,
    TraceStep, Witness, WitnessTrace, WrongBehaviour, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::semantics::dispatch::Dispatch;
use crate::semantics::emulator::{
    EntryPoint, Gpr, Image, MachineProgram, NoReference, Observed, Observer, RegisterArgument,
    STACK_POINTER, Start, Stop, Trace,
};
use crate::semantics::interpreter::Kind;
use crate::semantics::launch::{KERNARG_ADDRESS, Launch, WaveId};
use crate::semantics::memory::{Address, Memory, Space};
use crate::semantics::mir::selected::{self, LoweringOptions};
use crate::semantics::mir::{
    FrameLayout, OutputName, have_same_watchers, listing, mode_of, outputs, words_of,
};
use crate::support::bits::{mask, ones};

const FILLINGS: [u32; 4] = [0, u32::MAX, 0x5c3a_96e1, 0x0000_0103];
/// A wave's lanes are so many samples of a vector instruction, but only one of a scalar one.
const SAMPLES_PER_RUN: usize = 16;
/// How many instructions the input may run beyond its own number, and the output for each of those.
const STEP_LIMITS: [u64; 2] = [20_000, 32];

/// One word of an output in one lane, or one byte of memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ResultPlace {
    Word { output: usize, word: usize, lane: usize },
    Byte(Address),
}

type Results = BTreeMap<ResultPlace, u32>;

struct EmulatedSide {
    program: MachineProgram,
    outputs: Vec<Vec<Gpr>>,
    observer: Observer,
}

/// What both sides start from.
struct MachineCase {
    wave: WaveId,
    wave_size: u32,
    memory_seed: u64,
    names: Vec<RegisterSpan>,
    arguments: Vec<RegisterArgument>,
    mode: FloatMode,
}

/// The outputs and the freedom of the input of the passes.
struct MachineComparison<'c> {
    check: &'c PassCheck<'c>,
    after: &'c PassOutput<'c>,
    /// Each with its name and its shape.
    outputs: Vec<(&'c str, RegisterSpan)>,
    /// One for each filling.
    sources: Vec<EmulatedSide>,
    target: EmulatedSide,
    ignores_zero_signs: bool,
    /// It has matrix instructions, which read the inactive lanes too.
    needs_whole_wave: bool,
    /// Both sides have their stack objects in the same places, and no spills that could vanish.
    compares_stack: bool,
}

/// Why an input of the passes says nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Inconclusive {
    #[strum(to_string = "it leaves no value in a register or in memory")]
    Silent,
    #[strum(to_string = "all its results rest on undefined values")]
    Undefined,
    #[strum(to_string = "its branches or its addresses rest on undefined values")]
    Wild,
    #[strum(to_string = "it traps, faults or does not end")]
    Stopped,
}

enum CaseResult {
    /// With how many words and bytes were compared.
    Agreed(u64),
    Inconclusive(Inconclusive),
    Wrong(Box<WrongValue>),
}

pub(super) fn compare(
    check: &PassCheck,
    before: &MachineFunction,
    after: &PassOutput,
) -> Result<Outcome, Unmodelled> {
    let sets_mode = |it: &MirInstruction| match Opcode::named(it.opcode) {
        Opcode::Target(row) => {
            matches!(row.meaning, Meaning::Control(ControlOperation::SetRegister))
        }
        Opcode::Generic(_) => false,
    };
    if check.config.passes.settles_mode() && before.instructions().any(sets_mode) {
        return Err(Unmodelled::new("a change of the mode before `si-mode-register`"));
    }
    let shaped = outputs(before, &after.function).into_iter();
    let shaped = shaped
        .filter_map(|(it, operand)| Some((it, operand.name, shape_of(before, &operand)?)))
        .collect_vec();
    let wanted = shaped.iter().map(|(it, _, span)| (it.clone(), span.range.bits)).collect_vec();
    let frame = FrameLayout::of(&after.function).with(&before.stack);
    let is_called = before.switch("isEntryFunction") != Some(true)
        && before.switch("isChainFunction") != Some(true);
    let of_target = LoweringOptions {
        frame_start: if is_called { STACK_POINTER } else { 0 },
        // The moves that stand for these two would bring hazards of their own.
        invents_results: after.rules.is_empty() && have_same_watchers(before, &after.function),
        filling: after.rules.is_empty().then_some(FILLINGS[2]),
        ..after.options(&frame, check.config)
    };
    let of_source = |filling| LoweringOptions {
        copies_scc_as_mask: check.config.passes.are_fresh_from_dag[0],
        is_output: false,
        keeps_waits: false,
        filling: Some(filling),
        ..of_target
    };
    let mut has_equal_lanes = false;
    let mut side = |function, options| {
        let (side, is_spread) = EmulatedSide::new(check, function, &wanted, options)?;
        has_equal_lanes |= is_spread;
        Ok::<_, Unmodelled>(side)
    };
    let has_flag = |flags: &[&str]| {
        before.instructions().any(|it| it.flags.iter().any(|it| flags.contains(it)))
    };
    let is_matrix = |opcode| match Opcode::named(opcode) {
        Opcode::Target(row) => row.class() == Class::MatrixProduct,
        Opcode::Generic(_) => false,
    };
    let is_spill = |opcode| matches!(Pseudo::named(opcode), Some(Pseudo::Spill { .. }));
    let ids = |function: &MachineFunction| {
        function.stack.iter().map(|it| (it.id, it.is_fixed, it.size)).collect_vec()
    };
    let mut comparison = MachineComparison {
        check,
        after,
        outputs: shaped.into_iter().map(|(_, name, span)| (name, span)).collect(),
        sources: FILLINGS.into_iter().map(|it| side(before, of_source(it))).try_collect()?,
        target: side(&after.function, of_target)?,
        ignores_zero_signs: has_flag(&["nsz"])
            || before.switch("noSignedZerosFPMath") == Some(true),
        needs_whole_wave: before.instructions().any(|it| is_matrix(it.opcode)),
        compares_stack: ids(before).iter().all(|it| ids(&after.function).contains(it))
            && !before.instructions().any(|it| is_spill(it.opcode)),
    };
    comparison.search(
        mode_of(before),
        &MachineInputs {
            roles: selected::register_roles([before, &after.function]),
            subtarget: after.subtarget,
            is_called,
            has_equal_lanes,
            has_finite_floats: has_flag(&["nnan", "ninf"]),
        },
    )
}

fn shape_of(function: &MachineFunction, operand: &RegisterOperand) -> Option<RegisterSpan> {
    // What an instruction of 16 bits leaves in the rest of its register is not part of its result.
    let definition = function
        .instructions()
        .filter(|it| it.results.first().is_some_and(|it| it.name == operand.name))
        .last();
    let is_narrow = definition.is_some_and(|it| match Opcode::named(it.opcode) {
        Opcode::Target(row) => row.alu().is_some_and(|it| {
            it.formula.output.bits() == 16
                && matches!(it.layout, OperandLayout::Plain | OperandLayout::Accumulating)
        }),
        Opcode::Generic(_) => false,
    });
    let most = if is_narrow { 16 } else { u32::MAX };
    if let Some(RegisterSpan { file, range }) = RegisterSpan::of_physical(operand.name) {
        return Some(RegisterSpan::new(file, range.first_bit, range.bits.min(most)));
    }
    // A truth value changes its form from one pass to the next.
    let whole =
        RegisterSpan::of_class(function.class_of(operand.name)?).filter(|it| it.range.bits > 1)?;
    let bits = operand.part.map_or(Some(whole.range), WordRange::of_index)?.bits;
    Some(RegisterSpan::new(whole.file, 0, bits.min(most)))
}

impl EmulatedSide {
    /// Also gives whether it has scalar registers with a value for each lane.
    fn new(
        check: &PassCheck,
        function: &MachineFunction,
        outputs: &[(OutputName, u32)],
        options: LoweringOptions,
    ) -> Result<(Self, bool), Unmodelled> {
        let (lowered, subtarget) =
            (selected::lower(function, outputs, options)?, options.subtarget);
        let text =
            listing(function, (&Convention::default(), "amdgcn--"), subtarget, &lowered.code)?;
        let image = Image::load(&text, &Default::default());
        let program =
            MachineProgram::decode(&image, check.name, subtarget.chip, subtarget.wave_size, None)?;
        let side = Self { program, outputs: lowered.outputs, observer: Observer::default() };
        Ok((side, lowered.has_spread_scalars))
    }

    /// `garbage` decides what the registers hold that are no inputs.
    fn run(
        &mut self,
        case: &MachineCase,
        garbage: u64,
        step_limit: u64,
        checks_rules: bool,
    ) -> Result<Results, Stop> {
        let wave_size = case.wave_size;
        let (launch, mut memory) =
            (Launch::whole([1; 3], [wave_size, 1, 1], wave_size), Memory::default());
        memory.reset(case.memory_seed, Dispatch { launch, implicit_arguments: KERNARG_ADDRESS });
        let reference = NoReference::default();
        let start = Start {
            launch,
            seed: garbage,
            step_limit,
            mode: case.mode,
            entry: EntryPoint::Shader {
                wave: case.wave,
                is_compute: true,
                needs_epilogue: false,
                extra_lanes: Default::default(),
            },
            arguments: &case.arguments,
            reference: if checks_rules { Some(&reference) } else { None },
            expected_turns: None,
        };
        let finish = self.program.run(&start, &mut memory, &mut self.observer)?;
        let mut results = Results::new();
        for (output, words) in self.outputs.iter().enumerate() {
            for (word, &register) in words.iter().enumerate() {
                let lanes = ones(case.wave.exec).take(if matches!(register, Gpr::Sgpr(_)) {
                    1
                } else {
                    64
                });
                results.extend(lanes.map(|lane| {
                    (ResultPlace::Word { output, word, lane }, finish.read(register, lane))
                }));
            }
        }
        for (start, written) in memory.written() {
            let bytes = ones(written).map(|byte| start.plus(byte as u64));
            results.extend(bytes.map(|it| (ResultPlace::Byte(it), memory.number(it, 1) as u32)));
        }
        Ok(results)
    }
}

impl MachineComparison<'_> {
    fn search(&mut self, mode: FloatMode, inputs: &MachineInputs) -> Result<Outcome, Unmodelled> {
        let (search, wave_size) = (self.check.search, self.after.subtarget.wave_size);
        let (mut rng, runs) = (
            fastrand::Rng::with_seed(search.seed),
            search.samples.div_ceil(SAMPLES_PER_RUN).max(ENOUGH_USEFUL),
        );
        let (mut useful, mut compared, mut reasons) = (0, 0, Vec::new());
        for run in 0..runs {
            if self.check.cancellation.is_requested() {
                return Err(Unmodelled::Request("the search was cancelled".to_owned()));
            } else if useful == 0 && reasons.len() >= 3 * ENOUGH_USEFUL {
                break;
            }
            let exec = if run % 4 == 3 && !self.needs_whole_wave {
                rng.u64(..) | 1 << rng.u32(..32)
            } else {
                u64::MAX
            } & mask(wave_size) as u64;
            let (names, arguments) = inputs.draw(&mut rng).into_iter().unzip();
            let wave = WaveId { workgroup: 0, index: 0, exec };
            match self.try_case(&MachineCase {
                wave,
                wave_size,
                memory_seed: rng.u64(..),
                names,
                arguments,
                mode,
            })? {
                CaseResult::Agreed(count) => (useful, compared) = (useful + 1, compared + count),
                CaseResult::Inconclusive(reason) => reasons.push(reason),
                CaseResult::Wrong(wrong) => return Ok(Outcome::wrong(*wrong)),
            }
        }
        if useful < ENOUGH_USEFUL {
            let reason = reasons.into_iter().max().map(|it| Unmodelled::Request(it.to_string()));
            return Err(reason.unwrap_or_else(nothing_to_compare));
        }
        let EmulatedSide { program, observer, .. } = &self.target;
        Ok(Outcome::NumericPass(Box::new(NumericPass {
            samples: useful + reasons.len(),
            basis: Some(Basis::Sampled),
            coverage: Some(Coverage {
                instructions_executed: observer.executed_count(),
                instructions_present: program.instruction_count(),
                inputs_useful: useful,
                inputs_discarded: reasons.len(),
                outputs_compared: Some(compared),
                outputs_unconstrained: None,
            }),
            gaps: Vec::new(),
            assumptions: observer.assumptions.iter().map(|it| it.to_string()).collect(),
            has_results: compared > 0,
            values: None,
        })))
    }

    fn try_case(&mut self, case: &MachineCase) -> Result<CaseResult, Unmodelled> {
        let step_limit = STEP_LIMITS[0] + self.sources[0].program.instruction_count() as u64;
        let (mut runs, checks_rules) = (Vec::new(), !self.after.rules.is_empty());
        for (source, garbage) in self.sources.iter_mut().zip(0..) {
            match source.run(case, case.memory_seed ^ garbage, step_limit, false) {
                Ok(results) => runs.push(results),
                Err(Stop::Unmodelled(unmodelled)) if garbage == 0 => return Err(unmodelled),
                // The output has to keep the rules all the same, if it does come to its end.
                Err(_) if checks_rules => break,
                Err(_) => return Ok(CaseResult::Inconclusive(Inconclusive::Stopped)),
            }
        }
        let have_ended = runs.len() == self.sources.len();
        let is_settled = have_ended && runs.iter().all(|run| run.keys().eq(runs[0].keys()));
        let step_limit = step_limit * if have_ended { STEP_LIMITS[1] } else { 1 };
        let got = match self.target.run(case, case.memory_seed, step_limit, checks_rules) {
            Ok(got) => got,
            Err(Stop::Unmodelled(unmodelled)) => return Err(unmodelled),
            Err(_) if !have_ended => return Ok(CaseResult::Inconclusive(Inconclusive::Stopped)),
            Err(_) if !is_settled => return Ok(CaseResult::Inconclusive(Inconclusive::Wild)),
            Err(stop) => {
                let conduct = match &stop {
                    Stop::Fault { what, .. } => what.to_string(),
                    _ => "does not end, though the input of the pass does".to_owned(),
                };
                return Ok(self.wrong(
                    case,
                    WrongBehaviour::Other(conduct),
                    Cause::Defect(defect_of(&stop)),
                    None,
                ));
            }
        };
        if let Some(broken) = self
            .target
            .observer
            .violations
            .iter()
            .find(|it| self.after.rules.contains(&it.kind.rule))
        {
            let (conduct, cause) =
                (WrongBehaviour::Other(broken.to_string()), Cause::Rule(broken.kind.rule));
            return Ok(self.wrong(case, conduct, cause, None));
        }
        let compared = match is_settled.then(|| self.differences(case, &runs, &got)) {
            Some(Err(wrong)) => return Ok(wrong),
            Some(Ok(compared)) => compared,
            None => 0,
        };
        Ok(match (compared, checks_rules) {
            (1.., _) | (_, true) => CaseResult::Agreed(compared),
            _ if !is_settled => CaseResult::Inconclusive(Inconclusive::Wild),
            _ if runs[0].keys().any(|&place| self.is_compared(place)) => {
                CaseResult::Inconclusive(Inconclusive::Undefined)
            }
            _ => CaseResult::Inconclusive(Inconclusive::Silent),
        })
    }

    fn is_compared(&self, place: ResultPlace) -> bool {
        self.compares_stack || !is_private(place)
    }

    /// Gives how many places were compared, or the first that differs.
    fn differences(
        &mut self,
        case: &MachineCase,
        runs: &[Results],
        got: &Results,
    ) -> Result<u64, CaseResult> {
        let mut compared = 0;
        for (&place, &expected) in
            runs[0].iter().filter(|(place, _)| self.is_compared(**place)).collect_vec()
        {
            let changed = runs.iter().fold(0, |all, run| all | run[&place] ^ expected);
            let halves = [0xffff, 0xffff_0000].into_iter().filter(|half| changed & half == 0);
            let known = halves.sum::<u32>() & self.meaningful_bits(place, case);
            compared += u64::from(known != 0);
            let Some(&own) = got.get(&place) else {
                let cause = Cause::Defect(Defect::MissingStore);
                return Err(self.wrong(
                    case,
                    WrongBehaviour::MissingStore,
                    cause,
                    Some((place, None)),
                ));
            };
            if (own ^ expected) & known != 0 && !self.are_alike_floats(place, [&runs[0], got]) {
                let evidence = Some((place, Some([own, expected])));
                return Err(self.wrong(
                    case,
                    WrongBehaviour::Value,
                    Cause::Unexplained(None),
                    evidence,
                ));
            }
        }
        // A pass may spill registers to the stack.
        match got.keys().find(|place| !runs[0].contains_key(place) && !is_private(**place)) {
            Some(&place) => {
                let cause = Cause::Defect(Defect::StrayStore);
                Err(self.wrong(case, WrongBehaviour::StrayStore, cause, Some((place, None))))
            }
            None => Ok(compared),
        }
    }

    fn meaningful_bits(&self, place: ResultPlace, case: &MachineCase) -> u32 {
        let ResultPlace::Word { output, word, .. } = place else { return 0xff };
        let reserved =
            self.after.function.setting("vgprForAGPRCopy").and_then(RegisterSpan::of_physical);
        if reserved.and_then(words_of).is_some_and(|it| it == [self.target.outputs[output][word]]) {
            return 0;
        }
        let (span, wave_size) = (self.outputs[output].1, self.after.subtarget.wave_size);
        match span.range.bits {
            // It may be a lane mask, whose bits for inactive lanes are undefined.
            bits if bits == wave_size && !span.is_vector() => {
                (case.wave.exec >> (32 * word)) as u32
            }
            bits @ ..32 => (mask(bits) as u32) << (span.range.first_bit % 32),
            _ => u32::MAX,
        }
    }

    /// Swapping two operands may change which NaN comes out, and `nsz` which zero.
    fn are_alike_floats(&self, place: ResultPlace, sides: [&Results; 2]) -> bool {
        let is_alike = |format: Format| {
            let values = sides.map(|results| floats_around(results, place, format));
            let [Some(a), Some(b)] = values else { return false };
            a.into_iter().zip(b).all(|(a, b)| {
                let [x, y] = [a, b].map(|it| format.decode(it));
                a == b
                    || (x.is_nan() && y.is_nan())
                    || (self.ignores_zero_signs && x == 0.0 && y == 0.0)
            })
        };
        [Format::F32, Format::F16, Format::F64].into_iter().any(is_alike)
    }

    /// The evidence is a place, with what the output and the input of the passes have there.
    fn wrong(
        &mut self,
        case: &MachineCase,
        behaviour: WrongBehaviour,
        cause: Cause,
        evidence: Option<(ResultPlace, Option<[u32; 2]>)>,
    ) -> CaseResult {
        let word = |bits: u32| shown(&[(Kind::Int(32), bits.into())]);
        let first = case.wave.exec.trailing_zeros() as usize;
        let (lane, place, observed) = match evidence.map(|(place, _)| place) {
            Some(ResultPlace::Word { output, word, lane }) => {
                let observed = Observed::Register {
                    work_item: lane as u32,
                    register: self.target.outputs[output][word],
                };
                (lane, Some(format!("word {word} of {}", self.outputs[output].0)), Some(observed))
            }
            Some(ResultPlace::Byte(address)) => {
                (first, Some(format!("[{address}]")), Some(Observed::Byte(address)))
            }
            None => (first, None, None),
        };
        let inputs = case
            .names
            .iter()
            .zip(&case.arguments)
            .map(|(name, it)| (name.to_string(), word(it.lanes[lane])));
        let launch = Some(format!("lane {lane}, with exec {:#x}", case.wave.exec));
        let values = evidence.and_then(|(_, values)| values);
        let witness = Witness {
            shown_input: ShownInput {
                inputs: inputs.take(32).collect(),
                launch,
                ..ShownInput::default()
            },
            place,
            got: values.map(|[got, _]| word(got)).unwrap_or_default(),
            allowed: Vec::from_iter(values.map(|[_, expected]| word(expected))),
            reproduction: Reproduction::Search,
            ..Witness::default()
        };
        self.target.observer.trace = Some(Trace::sliceable());
        let _same_as_before = self.target.run(case, case.memory_seed, STEP_LIMITS[0], false);
        let slice =
            self.target.observer.trace.take().unwrap_or_default().slice(observed.as_slice());
        let assumptions =
            self.target.observer.assumptions.iter().map(|it| it.to_string()).collect_vec();
        CaseResult::Wrong(Box::new(WrongValue {
            trace: WitnessTrace::new(slice.steps.iter().map(TraceStep::from)),
            certainty: Some(if assumptions.is_empty() {
                Certainty::Certain
            } else {
                Certainty::Assumed
            }),
            fingerprint: Some(WrongValue::fingerprint_of(
                &cause.to_string(),
                slice.steps.iter().map(|it| it.text.as_str()),
            )),
            assumptions,
            ..WrongValue::new(behaviour, witness, Some(cause))
        }))
    }
}

fn is_private(place: ResultPlace) -> bool {
    matches!(place, ResultPlace::Byte(address) if matches!(address.space(), Space::Private { .. }))
}

/// The bits of the floats of this format that a place would be part of.
fn floats_around(results: &Results, place: ResultPlace, format: Format) -> Option<Vec<u64>> {
    let at = |place| results.get(&place).map(|&bits| u64::from(bits));
    match (place, format.bits()) {
        (ResultPlace::Byte(address), bits) => {
            let start = address.at(address.offset & !u64::from(bits / 8 - 1));
            let mut bytes =
                (0..bits / 8).rev().map(|byte| at(ResultPlace::Byte(start.plus(byte.into()))));
            bytes.try_fold(0, |upper, byte| Some(upper << 8 | byte?)).map(|it| vec![it])
        }
        (ResultPlace::Word { output, word, lane }, 64) => {
            let [low, high] =
                [word & !1, word | 1].map(|word| at(ResultPlace::Word { output, word, lane }));
            Some(vec![high? << 32 | low?])
        }
        (_, 16) => at(place).map(|word| vec![word & 0xffff, word >> 16]),
        _ => at(place).map(|word| vec![word]),
    }
}
