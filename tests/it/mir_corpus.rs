//! Measurements of the check on single passes: LLVM's MIR tests, and mutants of their outputs.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::corpus::{explanations, failures_of};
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

/// Those of all the tests, or of a sample of them.
static RESULTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let step = if std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some() { 1 } else { 16 };
    let files = files_below(shared("unfiltered")).into_iter().sorted();
    let tests = files.filter(|it| it.extension().is_some_and(|it| it == "mir")).step_by(step);
    let names = tests.map(|it| it.display().to_string()).join(" ");
    let outcome = Project::new().results(&format!("verify --run-lines {names}"));
    outcome.results.into_iter().filter(|it| it["function"].is_string()).collect()
});

fn text<'v>(result: &'v Value, field: &str) -> &'v str {
    result[field].as_str().unwrap_or_default()
}

#[test]
#[ignore = "needs ../shared/unfiltered"]
fn most_results_of_llvms_mir_tests_are_decided_and_every_failure_is_explained() {
    let results = &*RESULTS;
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
    let (explained, folder) = (explanations("mir"), shared("unfiltered") + "/");
    let failures = results.iter().flat_map(|result| failures_of(result, &folder)).collect_vec();
    println!("{} failures", failures.len());
    let unnamed = failures.into_iter().filter(|(_, failure)| failure["deviation"].is_null());
    let unexplained = unnamed.map(|(key, _)| key).filter(|key| !explained.contains_key(key));
    assert_eq!(BTreeSet::from_iter(unexplained), [].into());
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
        let changed = match found.as_str().parse::<i128>().unwrap() {
            // The number is the index of a sub-register, whose neighbours are only halves.
            3 if operation.contains("_INDIRECT_REG_") => 11,
            4 if operation.contains("_INDIRECT_REG_") => 24,
            _ if operation.contains("_INDIRECT_REG_") => 3,
            number => number ^ 1,
        };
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
        let [name, replaced] = [first, last].map(|it| it.as_str().split('(').next().unwrap());
        let is_alike = name != replaced && (has_one_type || operation.starts_with(['V', 'S']));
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

/// Whether the two lines and llc's flags show that a mutant does the same, whatever stands around
/// it. docs/measurements.md has these rules in words.
fn is_plainly_equivalent(line: &str, mutant: &str, flags: &str) -> bool {
    let has = |pattern: &str| Regex::new(pattern).unwrap().is_match(line);
    let [own, other] = [line, mutant].map(|it| it.split([' ', ',']).filter(|it| !it.is_empty()));
    let mut words = own.zip(other).enumerate();
    let (position, (old, new)) = words.find(|(_, (old, new))| old != new).unwrap();
    let numbers = old.parse::<i64>().ok().zip(new.parse::<i64>().ok());
    let operands = line.split(" = ").last().unwrap().split(", implicit").next().unwrap();
    let sources = Regex::new(r"(?:(\d+), )?(?:killed )?([%$][\w.]+)").unwrap();
    let sources = sources
        .captures_iter(operands)
        .map(|it| (it.get(1).map(|it| it.as_str()), it[2].to_owned()))
        .collect_vec();
    let is_last =
        line.split(", implicit").next().unwrap().split_whitespace().count() == position + 1;
    let has_hazards_mended = Regex::new("(?i)hazard|-stop-").unwrap().is_match(flags);
    match numbers {
        _ if has(r" [SV]_\w+ .*\$noreg") => true,
        Some((old, new)) if has(r"\bS_NOP ") => new > old || !has_hazards_mended,
        Some((-1, _)) if has(r"\$m0 = S_MOV_B32 ") => flags.contains("instruction-select"),
        Some((old, new)) if has(r"\bS_(WAIT\w*CNT\w*|CLAUSE) ") => new < old,
        Some(_) if has(r"\bS_SLEEP ") => true,
        Some((old, new)) if has(r"\bG_ASSERT_") => new > old,
        Some(_) => is_last && has(r"\bV_CMP_\w+_F\d+\w*_e64 "),
        None if has(r"\bV_CMP_(TRU|F)_") => old.starts_with('%'),
        None if has(r"\bdisjoint \w+_OR") => new.contains("XOR"),
        None => {
            has(r"_(MIN|MAX|AND|OR)[_ ]")
                && !mutant.contains("XOR")
                && sources.len() == 2
                && sources[0] == sources[1]
        }
    }
}

/// Whether its result is a physical register or is read, or it has none.
fn is_live(line: &str, body: &str) -> bool {
    let result = Regex::new(r"^\s*(%\w+)").unwrap().captures(line);
    result
        .is_none_or(|it| Regex::new(&format!(r"{}\b", &it[1])).unwrap().find_iter(body).count() > 1)
}

struct JudgedMutant {
    status: String,
    change: String,
    is_plainly_equivalent: bool,
}

/// Changes one instruction in the output of a passing result. `None` if there is no such mutant
/// that llc's verifier takes.
fn judge_mutant(result: &Value, rng: &mut fastrand::Rng) -> Option<JudgedMutant> {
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
    Some(JudgedMutant {
        status: judged.statuses()[0].to_owned(),
        change: format!("{function}: {} => {} ({ran})", line.trim(), mutant.trim()),
        is_plainly_equivalent: is_plainly_equivalent(line, &mutant, flags),
    })
}

/// Prints how many of them fail, and gives that share.
fn caught<'m>(what: &str, mutants: impl Iterator<Item = &'m JudgedMutant>) -> f64 {
    let statuses = mutants.counts_by(|it| it.status.as_str());
    let (all, failing) = (statuses.values().sum::<usize>(), statuses.get("fail").unwrap_or(&0));
    println!("{failing} of {all} {what} are caught: {statuses:?}");
    *failing as f64 / all as f64
}

#[test]
#[ignore = "needs ../shared/unfiltered"]
fn most_mutants_of_the_output_of_a_pass_are_caught() {
    let number = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (wanted, mut rng) =
        (number("GFXCHECK_MUTANTS", 20), fastrand::Rng::with_seed(number("GFXCHECK_SEED", 1)));
    let mut passes = RESULTS.clone();
    passes.retain(|it| it["status"] == "pass" && it["coverage"]["outputs_compared"] != 0);
    rng.shuffle(&mut passes);
    let (mut judged, mut counted) = (Vec::new(), 0);
    for mutant in passes.iter().filter_map(|it| judge_mutant(it, &mut rng)) {
        let JudgedMutant { status, change, is_plainly_equivalent } = &mutant;
        // A rule that calls a caught mutant equivalent is false.
        assert!(!is_plainly_equivalent || status != "fail", "{change}");
        if status != "fail" {
            println!("{}: {change}", if *is_plainly_equivalent { "equivalent" } else { status });
        }
        counted += u64::from(!is_plainly_equivalent);
        judged.push(mutant);
        if counted == wanted {
            break;
        }
    }
    caught("mutants of every kind", judged.iter().take(wanted as usize));
    let share = caught("others", judged.iter().filter(|it| !it.is_plainly_equivalent));
    // A tenth of them change nothing, and a sample may be some way short of the whole's share.
    assert!(share >= if wanted >= 500 { 0.87 } else { 0.75 });
}
