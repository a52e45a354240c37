//! Tells whether a failure in a user's file is one of the known deviations.

use std::sync::LazyLock;

use super::suite::load_all;
use crate::isa::generation;
use crate::model::suite::{CellKind, Deviations, FailureContext, Occurrence};
use crate::model::{Failure, Judgement, Note, Outcome, SimilarDeviation, Targets, WrongValue};
use crate::support::data;
use crate::support::folder::Folder;
use crate::support::text::join;

/// The project's own come first. Most runs have no failure, and never read them.
static KNOWN: LazyLock<Vec<Deviations>> = LazyLock::new(|| {
    let load = |suites, targets| load_all(&suites, &Targets::load(&targets)?);
    let built_in = load(data::SUITES.folder(), data::TARGETS.folder());
    // A folder named `suites` may hold anything, and only `run` has reason to complain of that.
    let own = Some(data::SUITES.or_project()).filter(Folder::is_on_disk);
    let own = own.and_then(|suites| load(suites, data::TARGETS.or_project()).ok());
    let suites = own.into_iter().flatten().chain(built_in.expect("the built-in data is valid"));
    suites.map(|suite| suite.deviations).collect()
});

/// Names the deviation of which each cause has the signs. The status stays as it is.
pub(super) fn recognised(mut result: Judgement, llvm_major: u32) -> Judgement {
    let Judgement { subject, outcome, notes, attachments, .. } = &mut result;
    match outcome {
        Outcome::Fail(Failure::WrongValue(wrong)) => {
            let generation = subject.cell.target.as_deref().and_then(generation_of);
            let cell_kind = CellKind { selector: subject.cell.selector, generation };
            // A test's check lines would show signs that its IR does not have.
            let is_code = |line: &&str| !line.trim_start().starts_with(';');
            let ir = attachments.source.as_ref().map(|it| join(it.lines().filter(is_code), "\n"));
            let recognise = |wrong: &mut WrongValue| {
                let texts = ir.as_deref().zip(attachments.assembly.as_deref());
                let context =
                    texts.map(|(ir, assembly)| FailureContext { wrong, ir, assembly, cell_kind });
                wrong.looks_like =
                    context.and_then(|context| similar_deviation_in(context, llvm_major));
            };
            recognise(wrong);
            wrong.others.iter_mut().for_each(recognise);
        }
        Outcome::Broken(tool_failure) => {
            notes.retain(|note| !matches!(note, Note::Resembles(_)));
            notes.extend(find(llvm_major, |it| it.describes(tool_failure)).map(Note::Resembles));
        }
        _ => {}
    }
    result
}

pub(super) fn similar_deviation_in(
    context: FailureContext,
    llvm_major: u32,
) -> Option<SimilarDeviation> {
    find(llvm_major, |occurrence| occurrence.has_signs_in(context))
}

/// Whether this version of LLVM is listed as having the deviation, and its signs allow the cell.
pub(super) fn extends_to(id: &str, llvm_major: u32, cell_kind: CellKind) -> bool {
    find(llvm_major, |occurrence| occurrence.extends_to(id, cell_kind)).is_some()
}

fn find(llvm_major: u32, test: impl Fn(&Occurrence) -> bool) -> Option<SimilarDeviation> {
    KNOWN.iter().find_map(|deviations| deviations.find(llvm_major, &test))
}

/// A cell has the name of a target, or else of a chip.
fn generation_of(name: &str) -> Option<u32> {
    static TARGETS: LazyLock<Option<Targets>> =
        LazyLock::new(|| Targets::load(&data::TARGETS.or_project()).ok());
    let target = TARGETS.iter().flat_map(Targets::all).find(|target| target.name == name);
    generation(target.map_or(name, |target| &target.mcpu))
}
