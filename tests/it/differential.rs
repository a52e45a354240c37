//! Seeded comparison with LLVM's FileCheck. `GFXCHECK_DIFFERENTIAL_CASES` makes it longer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use fastrand::Rng;
use gfxcheck::filecheck::{CheckFile, Options};

use crate::support::{Project, repository, tool_output};

const DEFAULT_CASES: u64 = 2000;

struct Case {
    checks: String,
    input: String,
    flags: Vec<&'static str>,
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn random_regex(rng: &mut Rng, depth: u32) -> String {
    let atoms = [
        "a",
        "b",
        "a",
        "b",
        "ab",
        "1",
        " ",
        ".",
        "[ab]",
        "[^a]",
        "[0-9]",
        "[[:space:]]",
        "[]a-]",
        "\\d",
        "\\.",
        "^",
        "$",
        "([[:<:]]a)",
        "([[:<:]])",
    ];
    let pieces = (0..rng.usize(1..4)).map(|_| {
        let atom = match rng.u8(..8) {
            0 if depth > 0 => format!("({})", random_regex(rng, depth - 1)),
            1 if depth > 0 => {
                format!("({}|{})", random_regex(rng, depth - 1), random_regex(rng, depth - 1))
            }
            _ => pick(rng, &atoms).to_owned(),
        };
        let repeats = !atom.ends_with(['^', '$']);
        atom + if repeats { pick(rng, &["", "", "", "*", "+", "?", "{1,2} ", "{2}b"]) } else { "" }
    });
    let sequence: String = pieces.collect();
    if depth > 0 && rng.u8(..8) == 0 {
        format!("{sequence}|{}", random_regex(rng, 0))
    } else {
        sequence
    }
}

fn random_piece(rng: &mut Rng) -> String {
    let name = pick(rng, &["X", "X", "Y", "$G"]);
    match rng.u8(..40) {
        0..12 => pick(rng, &["a", "b", "ab", " ", "1", "A", "  ", "\t", "2"]).to_owned(),
        12..20 => format!("{{{{{}}}}}", random_regex(rng, 2)),
        20..28 => format!("[[{name}:{}]]", random_regex(rng, 1)),
        28..33 => format!("[[{name}]]"),
        33..39 => {
            let blocks = [
                "#N:",
                "#N",
                "#N+1",
                "#%x,H:",
                "#H - 1",
                "#%d,min(N,2)-3",
                "#M:N+1",
                "#%.2u,N",
                "#",
                "@LINE-1",
                "#div(4,N)",
                "#mul(N,H)",
                "#==01",
            ];
            format!("[[{}]]", pick(rng, &blocks))
        }
        _ => pick(
            rng,
            &[
                "[[",
                "]]",
                "{{",
                "[[[",
                "{{a**}}",
                "[[X Y]]",
                "[[#N+]]",
                "[[@FOO]]",
                "[[X:a]b]]",
                "{{}}",
            ],
        )
        .to_owned(),
    }
}

fn random_directive(rng: &mut Rng) -> &'static str {
    let common = [
        "CHECK",
        "CHECK",
        "CHECK",
        "CHECK-NEXT",
        "CHECK-SAME",
        "CHECK-NOT",
        "CHECK-DAG",
        "CHECK-DAG",
        "CHECK-DAG",
        "CHECK-COUNT-2",
    ];
    let rare = [
        "CHECK-LABEL",
        "CHECK-LABEL",
        "CHECK{LITERAL}",
        "COM: CHECK",
        "XCHECK",
        "CHECK_NOT",
        "CHECK-DAG-NOT",
        "CHECK-COUNT-0",
        "B",
        "B-NOT",
    ];
    if rng.u8(..8) == 0 { pick(rng, &rare) } else { pick(rng, &common) }
}

/// Random directives over a small alphabet, so that many of them match.
fn generated_case(rng: &mut Rng) -> Case {
    let mut checks = String::from(pick(rng, &["", "CHECK: [[X:[ab]+]]\n", "CHECK: [[#N:]]\n"]));
    for _ in 0..rng.usize(1..4) {
        let pattern: String = (0..rng.usize(1..4)).map(|_| random_piece(rng)).collect();
        let line = if rng.u8(..20) == 0 {
            "CHECK-EMPTY:".to_owned()
        } else {
            format!("; {}: {pattern}", random_directive(rng))
        };
        checks.extend([&line, pick(rng, &["\n", "\n", "\n", "\r\n"])]);
    }
    let alphabet = [
        "a", "a", "a", "b", "b", "ab", " ", " ", "1", "2", "\n", "\n", "A", "d", "\t", "\r\n",
        "-1", ".",
    ];
    let input = (0..rng.usize(1..80)).map(|_| pick(rng, &alphabet)).collect();
    Case { checks, input, flags: random_flags(rng) }
}

/// Checks written from llc's output, against it with a line deleted, swapped, doubled or edited.
fn mutated_case(rng: &mut Rng, output: &[&str]) -> Case {
    let start = rng.usize(..output.len() - 30);
    let mut lines: Vec<Cow<str>> =
        output[start..start + 30].iter().map(|&line| line.into()).collect();
    let mut checks = String::new();
    let mut style = "CHECK";
    for line in &lines {
        if rng.u8(..6) == 0 || line.ends_with(':') {
            style = pick(rng, &["CHECK", "CHECK-NEXT", "CHECK-NEXT", "CHECK-DAG"]);
        }
        let pattern = match rng.u8(..6) {
            0 => line.replacen("v0", "[[R:v[0-9]+]]", 1).replace(" v0", " [[R]]"),
            1 => line.replace("f32", "{{f(16|32|64)(_e32)?}}").replace("}}_e32", "}}"),
            2 => line.replace("v1", "v[[#]]"),
            _ => line.to_string(),
        };
        let directive = if line.contains(": ") && !line.starts_with(['\t', ';']) {
            "CHECK-LABEL"
        } else {
            style
        };
        checks.push_str(&match (line.trim(), checks.is_empty()) {
            ("", _) => "CHECK-NOT: v_mad\n".to_owned(),
            (_, true) => format!("CHECK: {pattern}\n"),
            _ => format!("{directive}: {pattern}\n"),
        });
    }
    let (here, there) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    match rng.u8(..5) {
        0 => drop(lines.remove(here)),
        1 => lines.swap(here, there),
        2 => lines.insert(here, lines[here].clone()),
        3 => {
            lines[here] = lines[here]
                .replacen(pick(rng, &["v0", "f32", " ", "e"]), pick(rng, &["v7", "", "F32"]), 1)
                .into()
        }
        _ => {}
    }
    Case { checks, input: lines.join("\n"), flags: random_flags(rng) }
}

fn random_flags(rng: &mut Rng) -> Vec<&'static str> {
    let flags = [
        "-strict-whitespace",
        "-match-full-lines",
        "-ignore-case",
        "-enable-var-scope",
        "-allow-deprecated-dag-overlap",
        "-allow-unused-prefixes",
        "-check-prefixes=CHECK,B",
        "-implicit-check-not=d{{a|1}}",
        "-DY=a",
        "-D#N=1",
    ];
    flags.into_iter().filter(|_| rng.u8(..9) == 0).collect()
}

/// 0, 1 or 2, as FileCheck's exit code, but for its one syntax error that exits with 1.
fn our_exit_code(case: &Case) -> i32 {
    let has = |flag| case.flags.contains(&flag);
    let values = |name| case.flags.iter().filter_map(move |flag| flag.strip_prefix(name));
    let mut options = Options::default();
    options.strict_whitespace = has("-strict-whitespace");
    options.match_full_lines = has("-match-full-lines");
    options.ignore_case = has("-ignore-case");
    options.enable_var_scope = has("-enable-var-scope");
    options.allow_deprecated_dag_overlap = has("-allow-deprecated-dag-overlap");
    options.allow_unused_prefixes = has("-allow-unused-prefixes");
    options.check_prefixes =
        values("-check-prefixes=").flat_map(|list| list.split(',')).map(Into::into).collect();
    options.implicit_check_not = values("-implicit-check-not=").map(Into::into).collect();
    options.definitions = values("-D").map(Into::into).collect();
    match CheckFile::parse(case.checks.as_bytes(), &options) {
        Ok(checks) => i32::from(!checks.check(case.input.as_bytes()).passed()),
        Err(error) if error.to_string().contains("has no '['") => 1,
        Err(_) => 2,
    }
}

#[test]
fn verdicts_equal_llvms() {
    let count = std::env::var("GFXCHECK_DIFFERENTIAL_CASES")
        .map_or(DEFAULT_CASES, |count| count.parse().unwrap());
    let source = std::fs::read_to_string(repository("suites/fpext-mix/widen-contract.ll")).unwrap();
    let output = tool_output("llc-22", &["-mtriple=amdgcn", "-mcpu=gfx900"], &source);
    let output: Vec<_> = output
        .lines()
        .filter(|line| !line.starts_with("; ") && !line.starts_with("\t.set"))
        .collect();
    let project = Project::new();
    let (mut codes, mut disagreements) = (BTreeMap::<_, u64>::new(), Vec::new());
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let case =
            if seed % 4 == 0 { mutated_case(&mut rng, &output) } else { generated_case(&mut rng) };
        project.write("checks", &case.checks).write("input", &case.input);
        let mut llvm = Command::new("FileCheck-22");
        llvm.args(["checks", "-input-file=input", "-dump-input=never"])
            .args(&case.flags)
            .current_dir(project.path(""));
        let theirs =
            llvm.env_remove("FILECHECK_OPTS").stderr(Stdio::null()).status().unwrap().code();
        *codes.entry(theirs).or_default() += 1;
        let ours = our_exit_code(&case);
        if theirs.is_some_and(|theirs| theirs != ours) {
            disagreements.push(format!(
                "seed {seed}: {ours} for {theirs:?} with {:?}\n{}input: {:?}\n",
                case.flags, case.checks, case.input
            ));
        }
    }
    println!("FileCheck's exit codes: {codes:?}");
    assert!(
        disagreements.is_empty(),
        "{} disagreements:\n{}",
        disagreements.len(),
        disagreements.join("\n")
    );
    assert!(
        (0..3).all(|code| codes[&Some(code)] > count / 20),
        "the cases are one-sided: {codes:?}"
    );
}
