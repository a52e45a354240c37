//! The pass in which a failure first shows, from llc's dumps before each pass.

use serde::Serialize;

use super::{Problem, Symptom};
use crate::judges::forms::{forms_of, multiply_adds};
use crate::languages::assembly::{Code, Language};
use crate::model::{Form, Item, Shape, Tally};
use crate::support::text::{lossy, static_regex};
use crate::tools::session::Session;

const MACHINE_CODE: &str = "# Machine code for function";

#[derive(Serialize)]
pub(crate) struct Stage {
    pub pass: String,
    /// Such as `mul_add → mad`. `None` for a crash, which also has no `after`.
    pub change: Option<String>,
    pub before: String,
    pub after: Option<String>,
}

struct Dump<'t> {
    pass: &'t str,
    code: &'t str,
}

impl Dump<'_> {
    fn forms(&self) -> Tally {
        if self.code.contains(MACHINE_CODE) {
            let without_slots = static_regex!(r"(?m)^[0-9]+B\t").replace_all(self.code, "");
            return forms_of(&Code::new(Language::Mir, "", &without_slots)).tally().forms_only();
        }
        let form = |shape| if shape == Shape::Fused { Form::Fma } else { Form::MulAdd };
        multiply_adds(self.code.lines())
            .iter()
            .map(|found| (Item::Form(form(found.shape)), found.lanes))
            .collect()
    }
}

pub(super) async fn locate(
    session: &Session,
    problem: &Problem,
    text: &str,
) -> Result<Stage, String> {
    if matches!(problem.symptom, Symptom::RunLine { .. }) {
        return Err("a mismatch of check lines belongs to no single pass".to_owned());
    }
    let log = lossy(&problem.compile(session, text, &["-print-before-all"]).await.stderr);
    let headings: Vec<_> = static_regex!(r"(?m)^[#; ]*\*\*\* IR Dump Before (.*) \*\*\*:?\n")
        .captures_iter(&log)
        .collect();
    let ends =
        headings.iter().skip(1).map(|heading| heading.get_match().start()).chain([log.len()]);
    let dumps = headings.iter().zip(ends).filter_map(|(heading, end)| {
        Some(Dump {
            pass: heading.get(1)?.as_str(),
            code: log[heading.get_match().end()..end].trim(),
        })
    });
    // A pass that only analyses has no code to show.
    let mut dumps: Vec<_> =
        dumps.filter(|dump| !dump.code.starts_with("Printing <null>")).collect();
    // Before instruction selection the machine function is empty, and the code is still the IR.
    for index in 1..dumps.len() {
        if dumps[index].code.contains(MACHINE_CODE) && !dumps[index].code.contains("bb.") {
            dumps[index].code = dumps[index - 1].code;
        }
    }
    if matches!(problem.symptom, Symptom::Crash(_)) {
        let last = dumps.last().ok_or("llc dies before its first pass")?;
        let before = static_regex!(r"(?m)^(LLVM ERROR|PLEASE submit|Stack dump)")
            .split(last.code)
            .next()
            .unwrap_or_default();
        return Ok(Stage {
            pass: last.pass.to_owned(),
            change: None,
            before: before.trim().to_owned(),
            after: None,
        });
    }
    // Splitting a vector changes only how many there are.
    let kinds = |dump: &Dump| dump.forms().iter().map(|(item, _)| item).collect::<Vec<_>>();
    let [before, after] = dumps
        .array_windows()
        .find(|[before, after]| kinds(before) != kinds(after))
        .ok_or("no pass changes the multiply-add forms")?;
    let change = Some(format!("{} → {}", before.forms(), after.forms()));
    Ok(Stage {
        pass: before.pass.to_owned(),
        change,
        before: before.code.to_owned(),
        after: Some(after.code.to_owned()),
    })
}
