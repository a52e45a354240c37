//! What the inputs on which both sides agreed have covered, and the gaps that they leave.

use std::collections::BTreeMap;

use itertools::izip;

use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::Pair;
use crate::model::{Gap, GapKind};
use crate::semantics::emulator::{Observer, Unchecked};
use crate::semantics::history::LocalAtomics;
use crate::semantics::interpreter::{DiscardKind, Interpreter, Outline, Permitted, Visit};

/// The most that the outputs of one line have shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum OutputEvidence {
    Dropped,
    Unconstrained,
    /// It may have swallowed all other terms of a sum.
    OnlyNan,
    Compared,
}

/// Why a kind of launch gave no useful input.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Discarded(DiscardKind),
    NothingCompared,
    Budget,
}

#[derive(Default)]
pub(super) struct Covered {
    /// For each block.
    visits: Vec<Visit>,
    /// By line.
    outputs: BTreeMap<u32, OutputEvidence>,
    pub outputs_compared: u64,
    pub outputs_unconstrained: u64,
    pub has_partial_wave: bool,
    /// Of the runs that had barriers to lose.
    local_atomics: LocalAtomics,
    pub no_partial_wave: Option<Obstacle>,
    pub no_full_workgroup: Option<Obstacle>,
    pub no_high_ids: Option<Obstacle>,
}

impl Covered {
    /// Adds the interpreter's last run.
    pub fn add(&mut self, interpreter: &Interpreter, input: &Input) {
        self.add_visits(interpreter.visits());
        let (launch, survey) = (input.launch, &interpreter.program().survey);
        self.has_partial_wave |=
            input.caller.is_some() || !launch.items_per_group().is_multiple_of(launch.wave_size);
        if survey.has_barriers {
            self.local_atomics |= interpreter.history().local_atomics;
        }
        let may_sum = survey.has_loops || survey.is_cooperative;
        for of_line in interpreter.outputs().chunk_by(|a, b| a.line == b.line) {
            let evidence = of_line.iter().map(|output| match output.permitted {
                Permitted::Nan { .. } if may_sum => OutputEvidence::OnlyNan,
                // Then the IR itself leaves the other bits open, as it does beside a stored `i1`.
                Permitted::Bits { .. } if !interpreter.has_bounds() => OutputEvidence::Compared,
                permitted if permitted.is_narrow(output.kind.bits()) => OutputEvidence::Compared,
                _ => OutputEvidence::Unconstrained,
            });
            let compared = evidence.clone().filter(|&it| it == OutputEvidence::Compared).count();
            self.outputs_compared += compared as u64;
            self.outputs_unconstrained += (of_line.len() - compared) as u64;
            let best = if compared > 0 { Some(OutputEvidence::Compared) } else { evidence.max() };
            best.into_iter().for_each(|best| self.add_evidence(of_line[0].line, best));
        }
        for &line in interpreter.dropped_stores() {
            self.add_evidence(line, OutputEvidence::Dropped);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.add_visits(&other.visits);
        other.outputs.into_iter().for_each(|(line, evidence)| self.add_evidence(line, evidence));
        self.outputs_compared += other.outputs_compared;
        self.outputs_unconstrained += other.outputs_unconstrained;
        self.has_partial_wave |= other.has_partial_wave;
        self.local_atomics |= other.local_atomics;
    }

    fn add_visits(&mut self, visits: &[Visit]) {
        self.visits.resize(self.visits.len().max(visits.len()), Visit::Never);
        izip!(&mut self.visits, visits).for_each(|(own, &other)| *own = other.max(*own));
    }

    fn add_evidence(&mut self, line: u32, evidence: OutputEvidence) {
        self.outputs.entry(line).and_modify(|own| *own = evidence.max(*own)).or_insert(evidence);
    }

    fn visit(&self, block: usize) -> Visit {
        self.visits.get(block).copied().unwrap_or_default()
    }

    /// It grows whenever a run reaches something new.
    pub fn progress(&self) -> usize {
        let outputs = self.outputs.values().map(|&evidence| evidence as usize);
        self.visits.iter().map(|&visit| visit as usize).chain(outputs).sum()
    }

    pub fn has_entered_all(&self, outline: &Outline) -> bool {
        let mut blocks = outline.blocks.iter().enumerate();
        blocks.all(|(number, block)| self.visit(number) >= block.wanted.min(Visit::Entered))
    }

    /// Whether more inputs have no gap left to close in the code.
    pub fn is_complete(&self, outline: &Outline) -> bool {
        outline.blocks.iter().enumerate().all(|(number, block)| self.visit(number) >= block.wanted)
            && self.output_gaps(outline).next().is_none()
    }

    pub fn gaps(&self, pair: &Pair, observer: &Observer) -> Vec<Gap> {
        let outline = &pair.program.outline;
        let mut gaps = self.launch_gaps(pair);
        gaps.extend(self.block_gaps(outline).chain(self.output_gaps(outline)));
        gaps.extend(self.rule_gaps(pair, observer).into_iter().chain(effect_gaps(pair)));
        gaps.sort_by_key(|gap| gap.line);
        gaps
    }

    /// A block that can be reached only through one that never ran goes without saying.
    fn block_gaps(&self, outline: &Outline) -> impl Iterator<Item = Gap> {
        let mut is_next = vec![false; outline.blocks.len()];
        for (block, _) in izip!(&outline.blocks, &self.visits).filter(|it| *it.1 != Visit::Never) {
            block.successors.iter().for_each(|&next| is_next[next] = true);
        }
        outline.blocks.iter().enumerate().filter_map(move |(number, block)| {
            let label = &block.label;
            let (kind, message) = match self.visit(number) {
                visit if visit >= block.wanted => return None,
                Visit::Never if !is_next[number] => return None,
                Visit::Never => (GapKind::BlockNotReached, format!("the block %{label} never ran")),
                _ => (GapKind::LoopNotRepeated, format!("the loop at %{label} never ran twice")),
            };
            Some(Gap { kind, line: block.line as usize, message })
        })
    }

    fn output_gaps(&self, outline: &Outline) -> impl Iterator<Item = Gap> {
        self.outputs.iter().filter_map(|(line, evidence)| {
            let message = match evidence {
                OutputEvidence::Compared => return None,
                OutputEvidence::Dropped => "this store always lay outside its buffer",
                _ if outline.constant_outputs.contains(line) => return None,
                OutputEvidence::Unconstrained => "the IR always permitted nearly any value here",
                OutputEvidence::OnlyNan => "the only value that was compared here is a NaN",
            };
            let (kind, line) = (GapKind::OutputNotCompared, *line as usize);
            Some(Gap { kind, line, message: message.to_owned() })
        })
    }

    fn rule_gaps(&self, pair: &Pair, observer: &Observer) -> Vec<Gap> {
        let gap = |line, message: &str| Gap {
            kind: GapKind::RuleNotChecked,
            line,
            message: message.to_owned(),
        };
        let unchecked = observer.checked_lines.iter().filter(|&(_, is_checked)| !is_checked);
        let message =
            "no instructions could be matched with this, to hold them to the memory model";
        let mut gaps: Vec<_> = unchecked.map(|(&line, _)| gap(line as usize, message)).collect();
        let whole = [
            (
                observer.unchecked.contains(Unchecked::RACES),
                "a launch had too many atomics for its races to be checked",
            ),
            (
                observer.unchecked.contains(Unchecked::STRAY_LOAD),
                "the code loads what the IR does not, and an attribute may or may not allow that",
            ),
            (
                observer.unchecked.contains(Unchecked::VGPR_RELEASE),
                "the code frees its VGPRs without the wait state that LLVM 17 added for a hazard",
            ),
            (
                observer.unchecked.contains(Unchecked::SNIPPET),
                "an instruction of its inline assembly lacks a wait, which llc does not add there",
            ),
            (
                !pair.code.disguised(self.local_atomics).is_empty(),
                "its atomics on LDS look like plain accesses, so some races are not checked",
            ),
            (
                pair.has_aliasing_pointers() && pair.has_unchecked_promises(),
                "its pointers never overlapped, since a callee or a memcpy may forbid that",
            ),
        ];
        gaps.extend(whole.into_iter().filter(|it| it.0).map(|it| gap(first_line(pair), it.1)));
        gaps
    }

    fn launch_gaps(&self, pair: &Pair) -> Vec<Gap> {
        let line = first_line(pair);
        let kinds = [
            (self.no_full_workgroup, GapKind::NoFullWorkgroup, "of full workgroups"),
            (self.no_partial_wave, GapKind::NoPartialWave, "with a partial wave"),
            (self.no_high_ids, GapKind::NoHighIds, "with high workgroup IDs"),
        ];
        let gap = |(obstacle, kind, launch): (Option<Obstacle>, _, _)| {
            let message = match obstacle? {
                Obstacle::Discarded(reason) => format!("each launch {launch} led to {reason}"),
                Obstacle::NothingCompared => {
                    format!("no launch {launch} stored anything to compare")
                }
                Obstacle::Budget => format!("a launch {launch} takes more --samples"),
            };
            Some(Gap { kind, line, message })
        };
        kinds.into_iter().filter_map(gap).collect()
    }
}

fn effect_gaps(pair: &Pair) -> impl Iterator<Item = Gap> {
    let program = &pair.program;
    program.outline.effects.iter().filter_map(|&(line, site)| {
        let site = &program.effects[site as usize];
        let message = site.gap.clone().or_else(|| {
            let call = &site.description;
            if site.converts_buffer && program.may_share_a_buffer_with(site) {
                return Some(format!(
                    "{call} is not ordered with the ordinary accesses to buffers"
                ));
            }
            if site.copies_tensor && program.has_accesses() {
                return Some(format!("{call} is not ordered with the ordinary accesses"));
            }
            (site.reaches_variables && program.survey.shares_variables)
                .then(|| format!("{call} may use the module's variables, which is not compared"))
        })?;
        Some(Gap { kind: GapKind::EffectNotChecked, line: line as usize, message })
    })
}

fn first_line(pair: &Pair) -> usize {
    pair.subject.function.place.as_ref().map_or(0, |place| place.first_line)
}
