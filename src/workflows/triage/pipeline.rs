//! llc's passes for one function, as its dumps show them, and the flags that stop it between two.

use itertools::Itertools;
use serde::Serialize;

use crate::support::text::static_regex;

const MACHINE_CODE: &str = "# Machine code for function";
/// The pass manager adds these for other passes, so llc cannot be told to stop at them.
const IMPLIED: [&str; 8] = [
    "DummyCGSCCPass",
    "loop-simplify",
    "lcssa",
    "lcssa-verification",
    "verify",
    "slotindexes",
    "livevars",
    "liveintervals",
];

/// The code that llc has printed before or after a pass.
pub(super) struct Dump<'t> {
    /// Such as `SI Fold Operands (si-fold-operands)`.
    pub pass: &'t str,
    pub code: &'t str,
}

impl Dump<'_> {
    pub fn is_machine_code(&self) -> bool {
        self.code.contains(MACHINE_CODE)
    }
}

/// Those in the log of `-print-before-all` or `-print-after-all`.
pub(super) fn dumps(log: &str) -> Vec<Dump<'_>> {
    let heading = static_regex!(r"(?m)^[#; ]*\*\*\* IR Dump (?:Before|After) (.*) \*\*\*:?\n");
    let headings = heading.captures_iter(log).collect_vec();
    let ends = headings.iter().skip(1).map(|it| it.get_match().start()).chain([log.len()]);
    let dumps = headings.iter().zip(ends).filter_map(|(heading, end)| {
        let code = log[heading.get_match().end()..end].trim();
        Some(Dump { pass: heading.get(1)?.as_str(), code })
    });
    // A pass that only analyses has no code to show.
    let mut dumps = dumps.filter(|dump| !dump.code.starts_with("Printing <null>")).collect_vec();
    // Before instruction selection the machine function is empty, and the code is still the IR.
    for index in 1..dumps.len() {
        if dumps[index].is_machine_code() && !dumps[index].code.contains("bb.") {
            dumps[index].code = dumps[index - 1].code;
        }
    }
    dumps
}

/// One of the times that a pass runs on a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct PassRun {
    /// As llc's flags name it.
    pub name: String,
    /// How often it has run before.
    pub instance: usize,
    /// With the name in brackets.
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    pub changes_code: bool,
    /// Its output is IR, and not MIR.
    #[serde(skip)]
    pub is_on_ir: bool,
}

impl PassRun {
    /// With a flag such as `stop-after`.
    pub fn flag(&self, flag: &str) -> String {
        format!("-{flag}={},{}", self.name, self.instance)
    }
}

/// From the dumps after each pass, of one function. A pass over loops has one for each loop.
pub(super) fn pass_runs(dumps: &[Dump]) -> Vec<PassRun> {
    // A machine function's first line has its properties, and slots may stand before the others.
    let marks = static_regex!(r"(?m)^(# Machine code.*|[0-9]+B|;.*)|#[0-9]+|\s+");
    let (mut runs, mut last_code) = (Vec::<PassRun>::new(), None);
    for own in dumps.chunk_by(|a, b| a.pass == b.pass) {
        let last @ &Dump { pass: title, code } = &own[own.len() - 1];
        let name = title.rsplit_once('(').and_then(|(_, name)| name.strip_suffix(')'));
        let Some(name) = name.filter(|name| !IMPLIED.contains(name)) else { continue };
        let code = Some(marks.replace_all(code, ""));
        let instance = runs.iter().filter(|run| run.name == name).count();
        let changes_code = code != last_code;
        runs.push(PassRun {
            name: name.to_owned(),
            instance,
            title: title.to_owned(),
            changes_code,
            is_on_ir: !last.is_machine_code(),
        });
        last_code = code;
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_counted_once_for_all_its_loops() {
        let dump = |(pass, code)| format!("*** IR Dump After {pass} ***\n{code}\n");
        let log = [
            ("A (a)", "x"),
            ("Loops (l)", "y"),
            ("Loops (l)", "z"),
            ("V (verify)", "w"),
            ("A (a)", "z"),
        ];
        let log = log.map(dump).concat();
        let runs = pass_runs(&dumps(&log)).into_iter().map(|it| (it.flag("f"), it.changes_code));
        let expected = [("-f=a,0", true), ("-f=l,0", true), ("-f=a,1", false)];
        assert_eq!(runs.collect_vec(), expected.map(|(flag, changes)| (flag.to_owned(), changes)));
    }
}
