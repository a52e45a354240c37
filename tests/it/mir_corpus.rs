//! Measurements of the check on single passes: LLVM's MIR tests, and mutants of their outputs.

use std::collections::BTreeMap;
use std::process::Command;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::support::{Project, files_below, shared};

/// Each may take the other's place in an opcode or a predicate.
const SIBLINGS: [(&str, &str); 16] = [
    ("ADD", "SUB"),
    ("_AND", "_OR"),
    ("_XOR", "_OR"),
    ("MIN", "MAX"),
    ("G_SHL", "G_LSHR"),
    ("LSHL", "LSHR"),
    ("G_ASHR", "G_LSHR"),
    ("G_ZEXT ", "G_SEXT "),
    ("G_FMUL", "G_FADD"),
    ("G_FABS", "G_FNEG"),
    ("BFE_U", "BFE_I"),
    ("_LT_", "_GT_"),
    ("_EQ_U", "_GE_U"),
    ("UBYTE ", "SBYTE "),
    ("(eq)", "(ne)"),
    ("lt)", "ge)"),
];

/// The results of every `step`th of the tests.
fn results_of_every(step: usize) -> Vec<Value> {
    let files = files_below(shared("unfiltered")).into_iter().sorted();
    let tests = files.filter(|it| it.extension().is_some_and(|it| it == "mir")).step_by(step);
    let names = tests.map(|it| it.display().to_string()).join(" ");
    let outcome = Project::new().results(&format!("verify --run-lines {names}"));
    outcome.results.into_iter().filter(|it| it["function"].is_string()).collect()
}

fn step() -> usize {
    if std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some() { 1 } else { 16 }
}

fn text<'v>(result: &'v Value, field: &str) -> &'v str {
    result[field].as_str().unwrap_or_default()
}

#[test]
#[ignore = "needs ../shared/unfiltered"]
fn most_results_of_llvms_mir_tests_are_decided() {
    let results = results_of_every(step());
    let of_global_isel = |it: &&Value| text(it, "file").contains("/GlobalISel/");
    let (global_isel, others): (Vec<_>, Vec<_>) = results.iter().partition(of_global_isel);
    for (name, own, least) in [("GlobalISel", global_isel, 0.75), ("others", others, 0.4)] {
        let statuses = own.iter().counts_by(|it| text(it, "status"));
        let is_decided =
            |it: &&&Value| matches!(text(it, "status"), "pass" | "fail") && it["gaps"].is_null();
        let share = own.iter().filter(is_decided).count() as f64 / own.len() as f64;
        println!("{name}: {:.1}% of {} are decided; {statuses:?}", 100.0 * share, own.len());
        assert!(share >= least);
    }
    let failures = results.iter().filter(|it| it["status"] == "fail");
    let by_file = failures.counts_by(|it| text(it, "file").rsplit('/').next().unwrap());
    println!("failures: {:?}", BTreeMap::from_iter(by_file));
}

/// All changes of one instruction: of its opcode, of its first number, or of its last source.
fn mutations(line: &str) -> Vec<String> {
    let (code, memory) =
        line.split_at(line.find(", implicit").or(line.find(" :: ")).unwrap_or(line.len()));
    let start = Regex::new(r"\b[A-Z][A-Z0-9]*_\w+|COPY")
        .unwrap()
        .find(code)
        .map_or(code.len(), |it| it.start());
    let (results, operation) = code.split_at(start);
    let pairs = SIBLINGS.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let mut mutants = pairs.map(|(from, to)| operation.replacen(from, to, 1)).collect_vec();
    // A zero is mostly a modifier that is off, or a cache policy.
    let number =
        Regex::new(r"(?:,|[A-Za-z0-9]) (-?[1-9][0-9]*)(?:,|$)").unwrap().captures(operation);
    if let Some(found) =
        number.and_then(|it| it.get(1)).filter(|_| !operation.contains("CONSTANT float"))
    {
        let changed = found.as_str().parse::<i128>().unwrap() ^ 1;
        mutants.push(format!(
            "{}{changed}{}",
            &operation[..found.start()],
            &operation[found.end()..]
        ));
    }
    let register = Regex::new(r"%[0-9]+\b(\([^)]*\))?").unwrap();
    if let [first, .., last] = register.find_iter(operation).collect_vec()[..] {
        let has_one_type =
            operation.starts_with("G_") && !operation.contains("PTR") && memory.is_empty();
        let is_alike = has_one_type || operation.starts_with(['V', 'S']);
        let name = first.as_str().split('(').next().unwrap();
        mutants.extend(
            is_alike.then(|| {
                format!("{}{name}{}", &operation[..last.start()], &operation[last.end()..])
            }),
        );
    }
    mutants
        .into_iter()
        .filter(|it| it != operation)
        .map(|it| format!("{results}{it}{memory}"))
        .collect()
}

/// Whether its result is a physical register or is read, or it has none.
fn is_live(line: &str, body: &str) -> bool {
    let result = Regex::new(r"^\s*(%\w+)").unwrap().captures(line);
    result
        .is_none_or(|it| Regex::new(&format!(r"{}\b", &it[1])).unwrap().find_iter(body).count() > 1)
}

/// The status of a passing result if one instruction of its output is changed, and that change.
/// `None` if there is no such mutant that llc's verifier takes.
fn judge_mutant(result: &Value, rng: &mut fastrand::Rng) -> Option<(String, String)> {
    let (ran, function) = (text(result, "ran"), text(result, "function"));
    let printed = Command::new("sh").args(["-c", ran]).output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    let name = Regex::new(&format!(r"(?m)^name: +{}$", regex::escape(function))).unwrap();
    let start = name.find(&printed)?.start();
    let start = start + printed[start..].find("\nbody:")?;
    let body = &printed[start..start + printed[start..].find("\n...")?];
    let lines = body.lines().filter(|line| is_live(line, body) && !line.contains("S_ENDPGM"));
    let candidates = lines.flat_map(|line| mutations(line).into_iter().map(move |it| (line, it)));
    let (line, mutant) = rng.choice(candidates.collect_vec())?;
    let offset = line.as_ptr().addr() - printed.as_ptr().addr();
    let project = Project::new();
    project.write(
        "mutant.mir",
        [&printed[..offset], &mutant, &printed[offset + line.len()..]].concat(),
    );
    let flags = ran.split_once(' ')?.1.rsplit_once(" < ")?.0;
    let parsing = flags
        .split(' ')
        .filter(|it| !["pass", "-start", "-stop"].iter().any(|part| it.contains(part)))
        .join(" ");
    let parses =
        format!("llc-22 {parsing} -run-pass=none < {}", project.path("mutant.mir").display());
    Some(())
        .filter(|()| Command::new("sh").args(["-c", &parses]).output().unwrap().status.success())?;
    let test = std::fs::read_to_string(text(result, "file")).unwrap().replace("RUN:", "");
    project.write("t.mir", format!("# RUN: llc {flags} < %s\n{test}"));
    project.fake_llc(
        "case \"$*\" in *run-pass=none*) exec llc-22 \"$@\" ;; esac\n\
         cat >/dev/null; cat mutant.mir",
    );
    let judged =
        project.results(&format!("verify --run-lines t.mir --function {function} --llc ./llc"));
    Some((
        judged.statuses()[0].to_owned(),
        format!("{function}: {} => {}", line.trim(), mutant.trim()),
    ))
}

#[test]
#[ignore = "needs ../shared/unfiltered"]
fn most_mutants_of_the_output_of_a_pass_are_caught() {
    let number = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (wanted, mut rng) =
        (number("GFXCHECK_MUTANTS", 20), fastrand::Rng::with_seed(number("GFXCHECK_SEED", 1)));
    let mut passes = results_of_every(step());
    passes.retain(|it| it["status"] == "pass" && it["coverage"]["outputs_compared"] != 0);
    rng.shuffle(&mut passes);
    let judged = passes
        .iter()
        .filter_map(|it| judge_mutant(it, &mut rng))
        .take(wanted as usize)
        .collect_vec();
    for (status, change) in judged.iter().filter(|(status, _)| status != "fail") {
        println!("{status}: {change}");
    }
    let statuses = judged.iter().counts_by(|(status, _)| status.as_str());
    println!("{} mutants: {statuses:?}", judged.len());
    assert!(4 * statuses["fail"] >= 3 * judged.len());
}
