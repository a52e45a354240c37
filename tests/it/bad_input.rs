//! Mistakes in configuration name their file and line, and exit 2.

use crate::support::{MULTIPLY_ADD, Project};

const MANIFEST: &str = "\
version: 1
cases:
  - functions: [f]
    shape: either
    expect:
      - mad where mad_f32 and f32_flushed
      - fma
";

const DEVIATIONS: &str = "\
version: 1
deviations:
  - id: example
    reason: None.
    seen:
      - llvm: 13
        cases: f
        where: gfx6
        finds: mad
";

const RUN: &str = "run --target gfx900 --checks shape";

fn project() -> Project {
    let project = Project::new();
    project
        .write("suites/s/suite.yaml", MANIFEST)
        .write("suites/s/known-deviations.yaml", DEVIATIONS)
        .write("suites/s/a.ll", MULTIPLY_ADD);
    project
}

#[test]
fn mistakes_in_a_suite_name_their_line() {
    let second_case = "      - fma\n  - { functions: [f], shape: fused, expect: fma }";
    let mistakes = [
        (
            "suite.yaml",
            "shape: either",
            "shape: either: x",
            ":4: error: mapping values are not allowed",
        ),
        ("suite.yaml", "shape: either", "shap: either", ":4: error: unknown field `shap`"),
        (
            "suite.yaml",
            "shape: either",
            "shape: fused",
            ":6: error: the shape is fused, which mad is not",
        ),
        (
            "suite.yaml",
            "version: 1",
            "version: 2\nnew: key",
            ":1: error: format version 2 is unknown",
        ),
        (
            "suite.yaml",
            "mad_f32",
            "mad_f23",
            ":6: error: `mad_f23` is no known fact, condition or target; did you mean `mad_f32`?",
        ),
        ("suite.yaml", "mad_f32", "gfx900", ":6: error: `gfx900` is no known"),
        ("suite.yaml", "- fma", "- fam", ":7: error: `fam` is no form"),
        ("suite.yaml", "- fma", "- fma where f16_math", ":7: error: a rule has to end"),
        ("suite.yaml", "      - fma", second_case, ":8: error: duplicate case `f`"),
        ("suite.yaml", "[f]", "[f,\n      g]", ":4: error: no file of this suite defines `g`"),
        (
            "suite.yaml",
            "cases:",
            "rules:\n  r: fma\n  r: mad\ncases:",
            ":4: error: duplicate mapping key `r`",
        ),
        ("a.ll", "}\n", "}\ndefine void @g() {\n  ret void\n}\n", ":6: error: `g` has no rule"),
        ("a.ll", ") {", ") \"target-cpu\"=\"gfx803\" {", ":1: error: `f` sets target-cpu"),
        ("known-deviations.yaml", "gfx6", "gfx7", ":8: error: `gfx7` is no known"),
        ("known-deviations.yaml", "cases: f", "cases: g", ":7: error: no case matches `g`"),
        ("known-deviations.yaml", "llvm: 13", "llvm: 19-13", ":6: error: expected versions"),
        ("known-deviations.yaml", "finds: mad", "crash: ''", ":6: error: say what goes wrong"),
    ];
    project().run(RUN).exits(0);
    for (file, from, to, message) in mistakes {
        let path = format!("suites/s/{file}");
        project().edit(&path, from, to).run(RUN).exits(2).says(&format!("{path}{message}"));
    }
}

#[test]
fn mistakes_in_targets_and_goldens_name_their_line() {
    let golden = "golden/llvm-22/g-fmad/s32.mir.check";
    let mistakes = [
        ("targets/gfx6.yaml", "mad_f32", "madf32", "targets/gfx6.yaml:8: error:"),
        (
            "targets/verde.yaml",
            "gfx601",
            "gfx900",
            "targets/verde.yaml:4: error: `gfx900` already names",
        ),
        (
            "targets/gfx900.yaml",
            "triple: amdgcn",
            "triple: x86_64",
            "gfx900.yaml:5: error: expected a triple",
        ),
        (golden, "format 1", "format 7", "s32.mir.check:1: error: format version 7"),
        (golden, "; Written", "Written", "s32.mir.check:2: error:"),
    ];
    for (file, from, to, message) in mistakes {
        Project::initialised().edit(file, from, to).run("run g-fmad").exits(2).says(message);
    }
}

#[test]
fn a_file_below_a_suite_is_not_passed_over() {
    project()
        .write("suites/s/more/b.ll", MULTIPLY_ADD)
        .run(RUN)
        .exits(2)
        .says("suites/s/more/b.ll: error:");
}

#[test]
fn two_reports_cannot_share_a_file() {
    project().run(&format!("{RUN} --json out --html ./out")).exits(2).says("two reports");
}

#[test]
fn a_selection_that_matches_nothing_is_an_error() {
    let project = Project::new();
    project.write("empty/notes.md", "");
    let selections = [
        ("--target gfx9000", "did you mean `gfx900`?"),
        ("fma-combin", "did you mean `fma-combine`?"),
        ("--function add_f32 --function add_f33", "no function `add_f33`"),
        ("g-fmad --isel sdag", "matches nothing"),
        ("g-fmad --checks run", "matches nothing"),
        ("empty", "found no test file"),
    ];
    for (selection, message) in selections {
        project.run(&format!("run {selection}")).exits(2).says(message);
    }
}

#[test]
fn suites_saved_by_other_editors_give_the_same_results() {
    let clean = project().results(RUN).exits(0).results;
    let project = project();
    for file in ["suites/s/suite.yaml", "suites/s/known-deviations.yaml", "suites/s/a.ll"] {
        project.write(
            file,
            format!("\u{feff}{}", project.read(file).trim_end().replace('\n', "\r\n")),
        );
    }
    assert_eq!(project.results(RUN).exits(0).results, clean);
}
