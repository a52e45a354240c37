//! Runs both sides on drawn inputs, and finds the first place in which they differ.

use itertools::Itertools;

use super::inputs::MachineInputs;
use super::outputs::{ComparedOutput, OutputDemand};
use super::side::{EmulatedSide, MachineCase, ResultPlace, Results, RunDemands};
use crate::isa::FloatMode;
use crate::isa::float::Format;
use crate::judges::numeric::mir::{PassCheck, PassOutput, nothing_to_compare};
use crate::judges::numeric::search::ENOUGH_USEFUL;
use crate::judges::numeric::trial::defect_of;
use crate::languages::mir::RegisterSpan;
use crate::model::{
    Basis, Cause, Coverage, Defect, Gap, GapKind, MachineRule, NumericPass, Outcome,
    WrongBehaviour, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Stop;
use crate::semantics::launch::WaveId;
use crate::semantics::memory::Space;
use crate::semantics::mir::{OutputName, words_of};
use crate::support::bits::{mask, ones};

/// What the undefined values of the input of the passes are filled with, one run for each.
pub(super) const FILLINGS: [u32; 4] = [0, u32::MAX, 0x5c3a_96e1, 0x0000_0103];
/// A few may give one result by chance, such as a zero from each conversion to an integer.
const CONFIRMING_FILLINGS: usize = 32;
/// A wave's lanes are so many samples of a vector instruction, but only one of a scalar one.
const SAMPLES_PER_RUN: usize = 16;
/// How many instructions the input may run beyond its own number, and the output for each of those.
pub(super) const STEP_LIMITS: [u64; 2] = [20_000, 32];
/// In place of the first of those, where the input is held to the machine's rules.
const WATCHED_STEPS: u64 = 1_000;

/// The outputs and the freedom of the input of the passes.
pub(super) struct MachineComparison<'c> {
    pub check: &'c PassCheck<'c>,
    pub after: &'c PassOutput<'c>,
    pub outputs: Vec<ComparedOutput>,
    /// One for each filling.
    pub sources: Vec<EmulatedSide>,
    pub new_source: &'c dyn Fn(u32) -> Result<EmulatedSide, Unmodelled>,
    pub target: EmulatedSide,
    /// If the input lacks no wait, the output may lack none.
    pub inherits_waits: bool,
    pub is_called: bool,
    /// Otherwise the bits of a NaN in memory are only a number.
    pub stores_floats: bool,
    pub ignores_zero_signs: bool,
    /// It has matrix instructions, which read the inactive lanes too.
    pub needs_whole_wave: bool,
    /// Both sides have their stack objects in the same places, and no spills that could vanish.
    pub compares_stack: bool,
}

/// Why an input of the passes says nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(super) enum Inconclusive {
    #[strum(to_string = "it leaves no value in a register or in memory")]
    Silent,
    #[strum(to_string = "all its results rest on undefined values")]
    Undefined,
    #[strum(to_string = "its branches or its addresses rest on undefined values")]
    Wild,
    #[strum(to_string = "it traps, faults or does not end")]
    Stopped,
}

pub(super) enum CaseResult {
    /// With how many words and bytes were compared.
    Agreed(u64),
    Inconclusive(Inconclusive),
    Wrong(Box<WrongValue>),
}

impl MachineComparison<'_> {
    pub fn search(
        &mut self,
        mode: FloatMode,
        inputs: &MachineInputs,
    ) -> Result<Outcome, Unmodelled> {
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
            let (names, arguments) = inputs.draw(run % 4 == 2, &mut rng).into_iter().unzip();
            let wave = WaveId { workgroup: 0, index: 0, exec };
            let case =
                MachineCase { wave, wave_size, memory_seed: rng.u64(..), names, arguments, mode };
            let mut result = self.try_case(&case)?;
            if matches!(result, CaseResult::Wrong(_)) && self.sources.len() == FILLINGS.len() {
                for _ in 0..CONFIRMING_FILLINGS {
                    self.sources.push((self.new_source)(rng.u32(..))?);
                }
                result = self.try_case(&case)?;
            }
            match result {
                CaseResult::Agreed(count) => (useful, compared) = (useful + 1, compared + count),
                CaseResult::Inconclusive(reason) => reasons.push(reason),
                CaseResult::Wrong(wrong) => return Ok(Outcome::wrong(*wrong)),
            }
        }
        if useful < ENOUGH_USEFUL {
            let reason = reasons.into_iter().max().map(|it| Unmodelled::Request(it.to_string()));
            return Err(reason.unwrap_or_else(nothing_to_compare));
        }
        let instructions_executed = self.target.observer.executed_count();
        let gaps = self.target.unreached_blocks().into_iter().map(unreached).collect();
        let EmulatedSide { program, observer, .. } = &self.target;
        Ok(Outcome::NumericPass(Box::new(NumericPass {
            samples: useful + reasons.len(),
            basis: Some(Basis::Sampled),
            coverage: Some(Coverage {
                instructions_executed,
                instructions_present: program.instruction_count(),
                inputs_useful: useful,
                inputs_discarded: reasons.len(),
                outputs_compared: Some(compared),
                outputs_unconstrained: None,
            }),
            gaps,
            assumptions: observer.assumptions.iter().map(|it| it.to_string()).collect(),
            has_results: compared > 0,
            values: None,
        })))
    }

    fn try_case(&mut self, case: &MachineCase) -> Result<CaseResult, Unmodelled> {
        let step_limit = STEP_LIMITS[0] + self.sources[0].program.instruction_count() as u64;
        let (mut runs, checks_rules) = (Vec::new(), !self.after.rules.is_empty());
        for (source, garbage) in self.sources.iter_mut().zip(0..) {
            match source.run(case, case.memory_seed ^ garbage, step_limit, RunDemands::default()) {
                Ok(results) => runs.push(with_preserved(results, &self.outputs, case)),
                Err(Stop::Unmodelled(unmodelled)) if garbage == 0 => return Err(unmodelled),
                // The output has to keep the rules all the same, if it does come to its end.
                Err(_) if checks_rules => break,
                Err(_) => return Ok(CaseResult::Inconclusive(Inconclusive::Stopped)),
            }
        }
        let have_ended = runs.len() == self.sources.len();
        let is_settled = have_ended && runs.iter().all(|run| run.keys().eq(runs[0].keys()));
        let step_limit = step_limit * if have_ended { STEP_LIMITS[1] } else { 1 };
        let mut rules = self.after.rules.clone();
        rules.extend(
            (is_settled && self.source_keeps_waits(case)).then_some(MachineRule::MissingWait),
        );
        let is_inactive = |it: &ComparedOutput| it.demand == OutputDemand::KeptWhereInactive;
        let demands = RunDemands {
            checks_rules: !rules.is_empty(),
            inherits_operations: self.is_called && rules.contains(&MachineRule::MissingWaitOnEntry),
            inactive_outputs: &self.outputs.iter().positions(is_inactive).collect_vec(),
        };
        let got = match self.target.run(case, case.memory_seed, step_limit, demands) {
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
        if let Some(broken) = self.target.violation(&rules) {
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
            _ if runs[0].keys().any(|&it| self.is_compared(it) && self.is_evidence(it)) => {
                CaseResult::Inconclusive(Inconclusive::Undefined)
            }
            _ => CaseResult::Inconclusive(Inconclusive::Silent),
        })
    }

    /// A run that never waits takes the rules long, so this one is short, and a failure is final.
    fn source_keeps_waits(&mut self, case: &MachineCase) -> bool {
        let source = &mut self.sources[0];
        let step_limit = WATCHED_STEPS + source.program.instruction_count() as u64;
        let demands = RunDemands { checks_rules: true, ..RunDemands::default() };
        self.inherits_waits = self.inherits_waits
            && source.run(case, case.memory_seed, step_limit, demands).is_ok()
            && source.violation(&[MachineRule::MissingWait]).is_none();
        self.inherits_waits
    }

    fn is_compared(&self, place: ResultPlace) -> bool {
        self.compares_stack || !is_private(place)
    }

    /// Most functions leave EXEC and the inactive lanes alone, so these do not make a pass.
    fn is_evidence(&self, place: ResultPlace) -> bool {
        let ResultPlace::Word { output, .. } = place else { return true };
        let ComparedOutput { key, demand, .. } = &self.outputs[output];
        *key != OutputName::Lanes && *demand != OutputDemand::KeptWhereInactive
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
            compared += u64::from(known != 0 && self.is_evidence(place));
            let Some(&own) = got.get(&place) else {
                let (behaviour, defect) = match place {
                    ResultPlace::Effect { .. } => (other("lacks an effect"), Defect::MissingEffect),
                    _ => (WrongBehaviour::MissingStore, Defect::MissingStore),
                };
                return Err(self.wrong(
                    case,
                    behaviour,
                    Cause::Defect(defect),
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
        // A pass may spill registers to the stack, and the lanes of a register are no stores.
        let is_stray = |&&place: &&ResultPlace| {
            let is_register = matches!(place, ResultPlace::Word { .. });
            !runs[0].contains_key(&place) && !is_register && !is_private(place)
        };
        match got.keys().find(is_stray) {
            Some(&place) => {
                let (behaviour, defect) = match place {
                    ResultPlace::Effect { .. } => (other("adds an effect"), Defect::StrayEffect),
                    _ => (WrongBehaviour::StrayStore, Defect::StrayStore),
                };
                Err(self.wrong(case, behaviour, Cause::Defect(defect), Some((place, None))))
            }
            None => Ok(compared),
        }
    }

    fn meaningful_bits(&self, place: ResultPlace, case: &MachineCase) -> u32 {
        let ResultPlace::Word { output, word, .. } = place else { return u32::MAX };
        let reserved =
            self.after.function.setting("vgprForAGPRCopy").and_then(RegisterSpan::of_physical);
        if reserved.and_then(words_of).is_some_and(|it| it == [self.target.outputs[output][word]]) {
            return 0;
        }
        let ComparedOutput { key, shape: span, demand, .. } = &self.outputs[output];
        match span.range.bits {
            _ if *key == OutputName::Lanes || *demand != OutputDemand::Computed => u32::MAX,
            // It may be a lane mask, whose bits for inactive lanes are undefined.
            bits if bits == case.wave_size && !span.is_vector() => {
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
        let may_be_float = match place {
            ResultPlace::Word { output, .. } => self.outputs[output].may_be_float,
            _ => self.stores_floats,
        };
        may_be_float && [Format::F32, Format::F16, Format::F64].into_iter().any(is_alike)
    }
}

/// Its line is the function's, which is filled in later.
fn unreached(block: u32) -> Gap {
    let message = format!("no input reached %bb.{block} of the pass's output");
    Gap { kind: GapKind::BlockNotReached, line: 0, message }
}

fn other(conduct: &str) -> WrongBehaviour {
    WrongBehaviour::Other(conduct.to_owned())
}

/// With the values that the preserved registers had at the start.
fn with_preserved(mut results: Results, outputs: &[ComparedOutput], case: &MachineCase) -> Results {
    for (output, ComparedOutput { shape, demand, .. }) in outputs.iter().enumerate() {
        let lanes = match demand {
            OutputDemand::Computed => continue,
            OutputDemand::KeptWhereActive => case.wave.exec,
            OutputDemand::KeptWhereInactive => case.inactive_lanes(),
        };
        let Some(index) = case.names.iter().position(|it| it == shape) else { continue };
        results
            .retain(|it, _| !matches!(*it, ResultPlace::Word { output: own, .. } if own == output));
        for lane in ones(lanes).take(if shape.is_vector() { 64 } else { 1 }) {
            let place = ResultPlace::Word { output, word: 0, lane };
            results.insert(place, case.arguments[index].lanes[lane]);
        }
    }
    results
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
