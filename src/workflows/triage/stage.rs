//! The pass in which a failure first shows: from llc's dumps before each pass, and by bisection.

use serde::Serialize;

use super::{FailureMode, Probe, Problem};
use crate::judges::forms::{forms_of, multiply_adds};
use crate::languages::assembly::{Code, Language};
use crate::model::{Form, Item, Shape, Tally};
use crate::support::text::{lossy, static_regex};
use crate::tools::session::Session;

const MACHINE_CODE: &str = "# Machine code for function";

#[derive(Serialize)]
pub(crate) struct Stage {
    pub pass: String,
    pub found_by: Method,
    /// Such as `mul_add → mad`, if it was found by its forms.
    pub change: Option<String>,
    pub before: String,
    pub after: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// It is the last to start.
    Crash,
    /// It is the first to change the multiply-adds.
    Forms,
    /// The code is right if it and all later optional passes are left out.
    Bisection,
    /// The code is wrong without any optional pass, and this is the selector.
    Elimination,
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

/// `is_of_a_value` unless the code breaks one of the machine's rules, or gives no result.
pub(super) async fn locate(
    session: &Session,
    problem: &Problem,
    text: &str,
    is_of_a_value: bool,
) -> Result<Stage, String> {
    if matches!(problem.symptom, FailureMode::RunLine { .. }) {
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
    if matches!(problem.symptom, FailureMode::Crash(_)) {
        let last = dumps.last().ok_or("llc dies before its first pass")?;
        let before = static_regex!(r"(?m)^(LLVM ERROR|PLEASE submit|Stack dump)")
            .split(last.code)
            .next()
            .unwrap_or_default();
        return Ok(Stage {
            pass: last.pass.to_owned(),
            found_by: Method::Crash,
            change: None,
            before: before.trim().to_owned(),
            after: None,
        });
    }
    // A cause with a name of its own is about rounding or fusing.
    let is_of_forms = problem.fault.cause.is_some() && !problem.fault.suspects.is_empty();
    match by_forms(&dumps) {
        stage if !matches!(problem.symptom, FailureMode::WrongValue(_)) => return stage,
        Ok(stage) if is_of_forms && problem.opt_arguments.is_empty() => return Ok(stage),
        _ => {}
    }
    let (found_by, (pass, earlier_runs)) = match bisect(session, problem, text).await? {
        Some(found) => (Method::Bisection, found),
        None if !is_of_a_value || !problem.opt_arguments.is_empty() => {
            return Err("the code is wrong even without the passes that can be left out".to_owned());
        }
        None => {
            let mut passes = dumps.iter().map(|dump| dump.pass);
            let selector = passes.find(|it| {
                it.contains("(amdgpu-isel)")
                    || it.contains("(legalizer)")
                    || it.contains("Instruction Selection")
            });
            (Method::Elimination, (selector.ok_or("llc names no selector")?.to_owned(), 0))
        }
    };
    let mut runs = dumps.array_windows().filter(|[before, _]| before.pass.starts_with(&pass));
    Ok(match runs.nth(earlier_runs) {
        Some([before, after]) => Stage::between(before, after, found_by),
        None => Stage { pass, found_by, change: None, before: String::new(), after: None },
    })
}

impl Stage {
    fn between(before: &Dump, after: &Dump, found_by: Method) -> Self {
        let (pass, code) = (before.pass.to_owned(), before.code.to_owned());
        Self { pass, found_by, change: None, before: code, after: Some(after.code.to_owned()) }
    }
}

fn by_forms(dumps: &[Dump]) -> Result<Stage, String> {
    // Splitting a vector changes only how many there are.
    let kinds = |dump: &Dump| dump.forms().iter().map(|(item, _)| item).collect::<Vec<_>>();
    let [before, after] = dumps
        .array_windows()
        .find(|[before, after]| kinds(before) != kinds(after))
        .ok_or("no pass changes the multiply-add forms")?;
    let change = Some(format!("{} → {}", before.forms(), after.forms()));
    Ok(Stage { change, ..Stage::between(before, after, Method::Forms) })
}

/// The first optional pass with which the code is wrong, and how often that pass ran before.
/// `None` if it is wrong without any.
async fn bisect(
    session: &Session,
    problem: &Problem,
    text: &str,
) -> Result<Option<(String, usize)>, String> {
    let log = lossy(&problem.compile(session, text, &["-opt-bisect-limit=-1"]).await.stderr);
    let runs = static_regex!(r"(?m)^BISECT: running pass \([0-9]+\) (.*?) on ").captures_iter(&log);
    let passes: Vec<_> = runs.map(|run| run.extract::<1>().1[0]).collect();
    let is_bad = async |limit: usize| {
        problem.probe(session, text, &[&format!("-opt-bisect-limit={limit}")]).await == Probe::Bad
    };
    let (mut good, mut bad) = (0, passes.len());
    if is_bad(good).await {
        return Ok(None);
    } else if !is_bad(bad).await {
        return Err("the failure goes away when passes are counted".to_owned());
    }
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        (good, bad) = if is_bad(middle).await { (good, middle) } else { (middle, bad) };
    }
    let earlier_runs = passes[..good].iter().filter(|&&it| it == passes[good]).count();
    Ok(Some((passes[good].to_owned(), earlier_runs)))
}
