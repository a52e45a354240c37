//! The passes with gaps, as the terminal and the summary list them.

use indexmap::IndexMap;

use super::failures::cells_of;
use crate::model::{Gap, Judgement};
use crate::support::text::counted;

pub(super) const HEADING: &str = "Passed, with gaps";
const FUNCTIONS_NAMED: usize = 20;
const GAPS_NAMED: usize = 4;
const CELLS_NAMED: usize = 3;

/// Each function with its cells, and its gaps indented below. It is empty if there are none.
pub(super) fn listing(results: &[Judgement], is_verbose: bool) -> String {
    let mut groups = IndexMap::<(String, &[Gap]), Vec<_>>::new();
    for result in results.iter().filter(|result| !result.gaps().is_empty()) {
        groups.entry((result.subject.to_string(), result.gaps())).or_default().push(result);
    }
    let most = |usual| if is_verbose { usize::MAX } else { usual };
    let mut lines = Vec::new();
    for ((subject, gaps), group) in groups.iter().take(most(FUNCTIONS_NAMED)) {
        lines.push(format!("  {subject} in {}\n", cells_of(group, CELLS_NAMED)));
        lines.extend(gaps.iter().take(most(GAPS_NAMED)).map(|gap| format!("    {gap}\n")));
        lines.extend(rest(gaps.len(), most(GAPS_NAMED), "more gap").map(|it| format!("  {it}")));
    }
    lines.extend(rest(groups.len(), most(FUNCTIONS_NAMED), "more result"));
    lines.concat()
}

fn rest(count: usize, shown: usize, noun: &str) -> Option<String> {
    (count > shown)
        .then(|| format!("  and {}, which --verbose shows\n", counted(count - shown, noun)))
}
