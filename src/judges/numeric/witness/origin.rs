//! Finds the operation at which a value first went wrong.
//!
//! This is a backward dynamic slice of the code from the wrong value, cut off at each value that
//! the IR computes too. The first step that remains had right operands, and gave something else.
//! If the IR has a wrong value by chance, a later step is named.

use rustc_hash::FxHashSet;

use crate::isa::Class;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::{Difference, Trial};
use crate::languages::ir::{Instruction, Operation, Value};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{Observed, Trace};
use crate::semantics::interpreter::Output;
use crate::support::bits::mask;

pub(super) struct Origin {
    /// A mnemonic without its types, or the opcode of an IR instruction.
    pub operation: String,
    pub description: String,
}

/// Of the first of these failures whose run is short enough to be traced. One that has not been
/// shrunk is best, since its values are seldom equal by chance.
pub(super) fn of(
    trial: &Trial,
    failures: [(&Input, &Difference); 2],
) -> Result<Option<Origin>, Unmodelled> {
    for (input, difference) in failures {
        let Difference::Value { output, .. } = difference else { continue };
        let mut trial = trial.with(trial.interpreter.program(), trial.code);
        trial.records_values = true;
        trial.run(&mut input.clone(), None)?;
        trial.observer.trace = Some(Trace::sliceable());
        let end = trial.emulate(input).ok();
        if let Some(mut trace) = trial.observer.trace.take().filter(Trace::is_whole) {
            let observed = trial.location_in(&mut trace, output, end.as_ref());
            return Ok(in_trace(&trial, &trace, output, &observed));
        }
    }
    Ok(None)
}

fn in_trace(
    trial: &Trial,
    trace: &Trace,
    output: &Output,
    observed: &[Observed],
) -> Option<Origin> {
    let computed = WordsOfIr::of(trial);
    let mut has_computed = false;
    let slice = trace.slice_of_data(observed, |step| {
        let is_right = step.values.first().is_some_and(|&(bits, _)| computed.has(bits));
        let is_wanted = !(is_right && has_computed);
        has_computed |= !step.is_move();
        is_wanted
    });
    // A comparison has no value by which to tell, and a select only passes one on.
    let computing = slice.steps.iter().filter(|step| !step.is_move());
    let step =
        computing.min_by_key(|it| (it.mnemonic.class() == Class::Select, it.values.is_empty()));
    match step {
        Some(step) => Some(Origin {
            operation: step.mnemonic.without_types(),
            description: step.text.clone(),
        }),
        None => folded_operation(trial, output).map(|instruction| Origin {
            operation: instruction.operation.stem(),
            description: format!("`{instruction}`, for which the code only moves a value"),
        }),
    }
}

/// The one whose result is stored or returned there, or else the store or the return itself.
fn folded_operation<'t>(trial: &Trial<'t>, output: &Output) -> Option<&'t Instruction> {
    let mut functions = trial.pair.subject.module.definitions().map(|(function, _)| function);
    functions.find_map(|function| {
        let last = function.instructions().find(|it| it.line == output.line as usize)?;
        let name = match &last.operation {
            Operation::Store(operand, _) | Operation::Ret(Some(operand)) => match &operand.value {
                Value::Local(name) => Some(name),
                _ => None,
            },
            _ => None,
        };
        let definition =
            function.instructions().find(|it| name.is_some() && it.name.as_ref() == name);
        definition.or(Some(last))
    })
}

/// The IR's values, in the ways in which a register can hold them.
struct WordsOfIr {
    words: FxHashSet<u64>,
    halves: FxHashSet<u64>,
}

impl WordsOfIr {
    fn of(trial: &Trial) -> Self {
        let (mut words, mut halves) = (FxHashSet::default(), FxHashSet::from_iter([0]));
        for &(bits, width) in trial.interpreter.values() {
            let signed = (bits << (128 - width)).cast_signed() >> (128 - width);
            for bits in [bits, signed.cast_unsigned()] {
                words.extend((0..width).step_by(32).map(|first| (bits >> first & mask(32)) as u64));
            }
            halves.extend((width == 16).then_some(bits as u64));
        }
        Self { words, halves }
    }

    fn has(&self, bits: u64) -> bool {
        let has_word = |word: u64| {
            self.words.contains(&word)
                || [word >> 16, word & 0xffff].iter().all(|it| self.halves.contains(it))
        };
        has_word(bits & 0xffff_ffff) && (bits >> 32 == 0 || has_word(bits >> 32))
    }
}
