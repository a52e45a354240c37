//! Tells whether a failure in a user's file is one of the built-in known deviations.

use std::sync::{Arc, LazyLock};

use super::suite::load_all;
use crate::model::suite::{Deviation, Deviations, Scene};
use crate::model::{Failure, Judgement, Note, Outcome, Targets};
use crate::support::data;

/// Most runs have no failure, and never read them.
static BUILT_IN: LazyLock<Vec<Deviations>> = LazyLock::new(|| {
    let suites = Targets::load(&data::TARGETS.folder())
        .and_then(|targets| load_all(&data::SUITES.folder(), &targets))
        .expect("the built-in data is valid");
    suites.into_iter().map(|suite| suite.deviations).collect()
});

/// Adds a note that names the deviation, if there is one. The status stays as it is.
pub(super) fn recognised(mut result: Judgement, llvm_major: u32) -> Judgement {
    result.notes.retain(|note| !matches!(note, Note::Resembles(_)));
    result.notes.extend(resembled(&result, llvm_major).map(Note::Resembles));
    result
}

fn resembled(result: &Judgement, llvm_major: u32) -> Option<Arc<Deviation>> {
    let find = |test: &dyn Fn(&_) -> bool| BUILT_IN.iter().find_map(|it| it.find(llvm_major, test));
    match &result.outcome {
        Outcome::Fail(Failure::WrongValue(wrong)) => {
            let scene = Scene {
                wrong,
                ir: result.exhibits.source.as_deref()?,
                assembly: result.exhibits.assembly.as_deref()?,
                selector: result.subject.cell.selector,
            };
            find(&|sighting| sighting.has_signs_in(scene))
        }
        Outcome::Broken(breakdown) => find(&|sighting| sighting.describes(breakdown)),
        _ => None,
    }
}
