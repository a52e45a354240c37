//! The pass in which a failure first shows, and an optional one that only has to run for that.

use serde::Serialize;

use super::blame::{Blame, blame, code_in};
use super::pass_test::{self, PassTest};
use super::pipeline::{Dump, PassRun, dumps};
use super::{FailureMode, Probe, Problem};
use crate::judges::forms::{forms_of, multiply_adds};
use crate::languages::assembly::{Code, Language};
use crate::model::{Form, Item, Shape, Tally, WrongValue};
use crate::support::text::{lossy, static_regex};
use crate::tools::session::Session;

#[derive(Serialize)]
pub(crate) struct Stage {
    /// As llc's dumps name it. Of a range, the last.
    pub pass: String,
    pub found_by: Method,
    /// Such as `mul_add → mad`, if it was found by its forms.
    pub change: Option<String>,
    pub before: String,
    pub after: Option<String>,
    /// If the witness was run: the one at fault, or all of a range that change the code.
    pub suspects: Vec<PassRun>,
    /// Why the range is no narrower.
    pub obstacle: Option<String>,
    /// Another pass, without which and the later optional ones the code is right.
    pub needs: Option<String>,
    #[serde(skip)]
    pub test: Option<PassTest>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// It is the last to start.
    Crash,
    /// It is the first to change the multiply-adds.
    Forms,
    /// The code is right if it and all later optional passes are left out.
    Bisection,
    /// On the witness, its input is right and its output is wrong.
    Witness,
    /// The same for several passes, between which the code cannot be executed.
    Range,
}

impl Dump<'_> {
    fn forms(&self) -> Tally {
        if self.is_machine_code() {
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

/// `wrong` is the failure of `text`, if that is one of the numeric check.
pub(super) async fn locate(
    session: &Session,
    problem: &Problem,
    text: &str,
    wrong: Option<&WrongValue>,
) -> Result<Stage, String> {
    if matches!(problem.symptom, FailureMode::RunLine { .. }) {
        return Err("a mismatch of check lines belongs to no single pass".to_owned());
    } else if let Some(wrong) = wrong.filter(|_| problem.is_of_llcs_pipeline()) {
        return by_witness(session, problem, text, wrong).await;
    }
    let log = lossy(&problem.compile(session, text, &["-print-before-all"]).await.stderr);
    let dumps = dumps(&log);
    match problem.symptom {
        FailureMode::Crash(_) => {
            let last = dumps.last().ok_or("llc dies before its first pass")?;
            let endings = static_regex!(r"(?m)^(LLVM ERROR|PLEASE submit|Stack dump)");
            let before = endings.split(last.code).next().unwrap_or_default().trim().to_owned();
            Ok(Stage { before, ..Stage::new(last.pass, Method::Crash) })
        }
        FailureMode::WrongValue(_) if problem.is_mir => {
            let [before, ..] = &dumps[..] else { return Err("llc names no pass".to_owned()) };
            match dumps.len() {
                1 => {
                    let after =
                        problem.code_in(&problem.output(session, text).await).map(|it| it.body);
                    Ok(Stage {
                        before: before.code.to_owned(),
                        after,
                        ..Stage::new(before.pass, Method::Witness)
                    })
                }
                _ => Err("several passes run on this MIR; give llc one at a time".to_owned()),
            }
        }
        FailureMode::WrongValue(_) => {
            let found = bisect(session, problem, text).await?;
            let (pass, earlier_runs) =
                found.ok_or("the code is wrong even without the passes that can be left out")?;
            let mut runs =
                dumps.array_windows().filter(|[before, _]| before.pass.starts_with(&pass));
            Ok(match runs.nth(earlier_runs) {
                Some([before, after]) => Stage::between(before, after, Method::Bisection),
                None => Stage::new(&pass, Method::Bisection),
            })
        }
        _ => by_forms(&dumps),
    }
}

async fn by_witness(
    session: &Session,
    problem: &Problem,
    text: &str,
    wrong: &WrongValue,
) -> Result<Stage, String> {
    let stage = match blame(session, problem, text, wrong).await? {
        Blame::Pass { run, input, output } => {
            let [before, after] = [&input, &output]
                .map(|it| code_in(it, problem.function.as_deref().unwrap_or_default()));
            let test = pass_test::of(session, problem, &run, [&input, &output]).await;
            let stage = Stage::new(&run.title, Method::Witness);
            Stage { before, after: Some(after), test, suspects: vec![run], ..stage }
        }
        Blame::Range { runs, reason } => {
            let stage = Stage::new(&runs.last().ok_or(&reason)?.title, Method::Range);
            Stage { suspects: runs, obstacle: Some(reason), ..stage }
        }
    };
    let needed = bisect(session, problem, text).await.ok().flatten().map(|(pass, _)| pass);
    let is_other =
        |pass: &String| stage.found_by == Method::Range || !stage.pass.starts_with(pass.as_str());
    Ok(Stage { needs: needed.filter(is_other), ..stage })
}

impl Stage {
    fn new(pass: &str, found_by: Method) -> Self {
        let (change, before, after, suspects, obstacle, needs, test) = Default::default();
        Self {
            pass: pass.to_owned(),
            found_by,
            change,
            before,
            after,
            suspects,
            obstacle,
            needs,
            test,
        }
    }

    fn between(before: &Dump, after: &Dump, found_by: Method) -> Self {
        let stage = Self::new(before.pass, found_by);
        Self { before: before.code.to_owned(), after: Some(after.code.to_owned()), ..stage }
    }

    /// The one pass that is at fault, by the name in its brackets if it has one.
    pub fn culprit(&self) -> Option<&str> {
        let name = self.pass.rsplit_once('(').and_then(|(_, name)| name.strip_suffix(')'));
        (self.found_by != Method::Range).then(|| name.unwrap_or(&self.pass))
    }

    /// Whether its output is in another language than its input.
    pub fn is_selector(&self) -> bool {
        matches!(self.culprit(), Some("amdgpu-isel" | "irtranslator" | "instruction-select"))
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
