//! The kernels' own faults in drawn launches, as the terminal and the summary list them.

use crate::model::{Judgement, KernelFault};
use crate::support::text::counted;

pub(super) const HEADING: &str = "Kernels at fault in some launches";
pub(super) const CAVEAT: &str =
    "These launches were drawn, and a host may never make them, so they fail nothing.";
const FAULTS_SHOWN: usize = 6;

/// Each once, however many cells have it. It is empty if there are none.
pub(super) fn listing(results: &[Judgement], is_verbose: bool) -> String {
    let mut faults = Vec::<(String, &KernelFault)>::new();
    // A failure shows its own.
    for result in results.iter().filter(|result| !result.status().is_failure()) {
        for fault in &result.attachments.faults {
            let subject = result.subject.to_string();
            if !faults.iter().any(|(own, known)| *own == subject && known.is_same_as(fault)) {
                faults.push((subject, fault));
            }
        }
    }
    let (shown, rest) =
        faults.split_at(if is_verbose { faults.len() } else { faults.len().min(FAULTS_SHOWN) });
    let lines = shown.iter().map(|(subject, fault)| {
        format!("  {subject}\n    {}\n", fault.to_string().replace('\n', "\n    "))
    });
    let more = (!rest.is_empty())
        .then(|| format!("  and {}, which --verbose shows\n", counted(rest.len(), "more fault")));
    lines.chain(more).collect()
}
