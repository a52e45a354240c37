//! Does the emitted code compute a value that the IR permits?

use super::{Subject, mark_fixed, mark_known};
use crate::judges::numeric;
use crate::judges::numeric::{Verdict, verify};
use crate::languages::assembly::Code;
use crate::model::results::CheckResult;
use crate::model::suite::Symptom;

pub(super) fn judge(subject: &Subject, code: &Code, result: &mut CheckResult) {
    let unit = subject.unit;
    let Some(function) = &unit.file.source.functions[subject.index].ir else { return };
    let checked = numeric::Subject {
        function,
        assembly: &code.body,
        cell: &unit.cell,
        llvm_major: unit.context.session.llvm_major(),
    };
    let listed = subject.listed.iter().filter_map(|sighting| match &sighting.symptom {
        Symptom::ExplainedBy(faults) => Some((sighting, faults)),
        _ => None,
    });
    let search = &unit.context.search;
    let verdict = verify(&checked, search, &[]);
    result.record(&verdict);
    match (verdict, listed.clone().next()) {
        // A narrower search may miss what the default one finds.
        (Verdict::Pass(_), Some((sighting, _))) if search.covers_default() => {
            mark_fixed(result, sighting)
        }
        (Verdict::Fail(_), Some((sighting, _))) => {
            let faults: Vec<_> = listed.flat_map(|(_, faults)| faults).copied().collect();
            match verify(&checked, search, &faults) {
                Verdict::Pass(_) => mark_known(result, sighting),
                unexplained @ Verdict::Fail(_) => result.record(&unexplained),
                Verdict::Unverified(_) => {}
            }
        }
        _ => {}
    }
}
