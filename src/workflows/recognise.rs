//! Tells whether a failure in a user's file is one of the known deviations.

use std::sync::{Arc, LazyLock};

use super::suite::load_all;
use crate::model::suite::{Deviation, Deviations, Scene};
use crate::model::{Failure, Judgement, Note, Outcome, Targets, generation};
use crate::support::data::{self, Folder};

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

/// Adds a note that names the deviation, if there is one. The status stays as it is.
pub(super) fn recognised(mut result: Judgement, llvm_major: u32) -> Judgement {
    result.notes.retain(|note| !matches!(note, Note::Resembles(_)));
    result.notes.extend(resembled(&result, llvm_major).map(Note::Resembles));
    result
}

/// A cell has the name of a target, or else of a chip.
fn generation_of(name: &str) -> Option<u32> {
    static TARGETS: LazyLock<Option<Targets>> =
        LazyLock::new(|| Targets::load(&data::TARGETS.or_project()).ok());
    let target = TARGETS.iter().flat_map(Targets::all).find(|target| target.name == name);
    generation(target.map_or(name, |target| &target.mcpu))
}

fn resembled(result: &Judgement, llvm_major: u32) -> Option<Arc<Deviation>> {
    let find = |test: &dyn Fn(&_) -> bool| KNOWN.iter().find_map(|it| it.find(llvm_major, test));
    match &result.outcome {
        Outcome::Fail(Failure::WrongValue(wrong)) => {
            let scene = Scene {
                wrong,
                ir: result.exhibits.source.as_deref()?,
                assembly: result.exhibits.assembly.as_deref()?,
                selector: result.subject.cell.selector,
                generation: result.subject.cell.target.as_deref().and_then(generation_of),
            };
            find(&|sighting| sighting.has_signs_in(scene))
        }
        Outcome::Broken(breakdown) => find(&|sighting| sighting.describes(breakdown)),
        _ => None,
    }
}
