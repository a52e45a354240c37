//! Finds the operation at which two sides diverge, and the freedom that let them.
//!
//! This is a backward dynamic slice of each side from the value that differs, cut off at values
//! that the other side has too. What remains is that side's own path, and both paths begin where
//! the sides diverge.

use std::collections::HashSet;

use crate::isa::{Class, Fusion};
use crate::judges::numeric::input::InputCell;
use crate::judges::numeric::trial::Trial;
use crate::languages::debug_info::{SourceLine, line_at};
use crate::languages::ir::Flags;
use crate::model::Freedom;
use crate::semantics::emulator::SliceStep;
use crate::semantics::interpreter::Output;

const STEPS_SHOWN: usize = 5;
/// Of each way, only so many are searched for a common line.
const STEPS_LOCATED: usize = 64;

/// One place as each side's IR describes it, with what each machine left there.
pub(super) type OutputPair = [(Output, u128); 2];

pub(super) struct DivergencePoint {
    pub line: Option<SourceLine>,
    pub instructions: [Vec<String>; 2],
    pub freedom: Freedom,
}

/// Each trial has the trace of its last run.
pub(super) fn find_divergence(
    trials: &[Trial; 2],
    differing: OutputPair,
    own_inputs: &[InputCell],
) -> DivergencePoint {
    let slice = |side: usize, is_wanted: &mut dyn FnMut(&SliceStep) -> bool| {
        let (trial, (output, _)) = (&trials[side], &differing[side]);
        let trace = trial.observer.trace.as_ref();
        trace
            .map(|it| it.slice_of_data(&trial.location(output), is_wanted).steps)
            .unwrap_or_default()
    };
    let whole = [0, 1].map(|side| slice(side, &mut |_| true));
    let mut paths = [0, 1].map(|side| {
        let others: HashSet<_> =
            whole[1 - side].iter().flat_map(|it| &it.values).map(|it| it.0).collect();
        let mut has_computed = false;
        let mut path = slice(side, &mut |step| {
            let is_shared = step.values.first().is_some_and(|(bits, _)| others.contains(bits));
            let is_wanted = !(is_shared && has_computed);
            has_computed |= !step.is_move();
            is_wanted
        });
        if path.iter().any(|step| !step.is_move()) {
            path.retain(|step| !step.is_move());
        }
        path
    });
    let lines = [0, 1].map(|side| {
        let (pair, steps) = (trials[side].pair, paths[side].iter().take(STEPS_LOCATED));
        let line = |step: &SliceStep| {
            line_at(&pair.subject.listing.text, pair.code.offsets[step.instruction])
        };
        Vec::from_iter(steps.map(line))
    });
    // Where a multiply and an add are fused, the two sides meet at the add's line.
    let is_common = |line: &&Option<SourceLine>| line.is_some() && lines[1].contains(line);
    let line = lines[0].iter().find(is_common).or(lines.iter().flatten().find(|it| it.is_some()));
    let line = line.cloned().flatten();
    for (path, lines) in paths.iter_mut().zip(&lines) {
        let first = lines.iter().position(|own| *own == line).unwrap_or(0);
        path.truncate(first + lines[first..].iter().take_while(|own| **own == line).count().max(1));
    }
    DivergencePoint {
        line,
        freedom: freedom(trials, differing, &paths, has_denormal(own_inputs, &whole)),
        instructions: paths.map(|path| {
            let more = path
                .len()
                .checked_sub(STEPS_SHOWN + 1)
                .map(|more| format!("and {} more", more + 1));
            path.iter().take(STEPS_SHOWN).map(ToString::to_string).chain(more).collect()
        }),
    }
}

fn has_denormal(inputs: &[InputCell], steps: &[Vec<SliceStep>; 2]) -> bool {
    let given = inputs.iter().map(|cell| (cell.bits as u64, cell.kind.format()));
    let mut values = given.chain(steps.iter().flatten().flat_map(|step| step.values.clone()));
    values.any(|(bits, format)| format.is_some_and(|it| it.is_denormal(it.decode(bits))))
}

/// `ways` are the steps at the divergence.
fn freedom(
    trials: &[Trial; 2],
    differing: OutputPair,
    paths: &[Vec<SliceStep>; 2],
    has_denormal: bool,
) -> Freedom {
    let pairs = trials.each_ref().map(|trial| trial.pair);
    let count = |classes: &[Class]| {
        let is_of = |step: &&SliceStep| classes.contains(&step.mnemonic.class());
        paths.each_ref().map(|path| path.iter().filter(is_of).count())
    };
    let fused = count(&[Class::MultiplyAdd(Fusion::Fused)]);
    let unfused = count(&[Class::MultiplyAdd(Fusion::Unfused), Class::FloatMultiply]);
    let approximate = count(&[Class::Transcendental]);
    let is_zero = |&(output, got): &(Output, u128)| {
        output.kind.format().is_some_and(|format| format.decode(got as u64) == 0.0)
    };
    let may_regroup =
        pairs[0].subject.function.instructions().any(|it| it.flags.contains(Flags::REASSOC));
    let [first, second] = pairs.map(|pair| pair.setting);
    let modes_differ = (first.mode.f32, first.mode.others) != (second.mode.f32, second.mode.others);
    let flushes = [first, second].iter().any(|it| it.mode.f32.inputs || it.mode.others.inputs);
    let contracts = fused[0] != fused[1] && unfused != [0, 0];
    if has_denormal && (modes_differ || (flushes && !contracts)) {
        Freedom::Flushing
    } else if approximate != [0, 0] {
        Freedom::Approximation
    } else if contracts {
        Freedom::Contraction
    } else if differing.iter().all(is_zero) {
        Freedom::ZeroSign
    } else if may_regroup {
        Freedom::Regrouping
    } else if first.wave_size != second.wave_size && pairs[0].program.survey.is_cooperative {
        Freedom::WaveSize
    } else {
        Freedom::Unnamed
    }
}
