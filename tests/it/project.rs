//! `gfxcheck.yaml`: defaults for flags, and local data beside the built-in.

use std::collections::BTreeSet;

use crate::support::{MULTIPLY_ADD, Project, files_below};

const EXTENDING: &str = "version: 1\nextend_built_in: true\n";
const NEW_CHIP: &str = "version: 1\nname: gfx1150\nmcpu: gfx1150\ntriple: amdgcn\ndefault: true
facts: [full_rate_fma_f32, fmac_f32, f16_math, packed_f16, fma_mix]\n";

fn with_new_chip() -> Project {
    let project = Project::new().sharing_cache();
    project.write("gfxcheck.yaml", EXTENDING).write("targets/gfx1150.yaml", NEW_CHIP);
    project
}

#[test]
fn keys_are_defaults_and_flags_win() {
    let project = Project::new();
    let settings = "version: 1\ntarget: [gfx803, gfx900]\nisel: sdag\nopt_level: 1\nsamples: 7\n";
    project.write("gfxcheck.yaml", settings).write("t.ll", MULTIPLY_ADD);
    let outcome = project.results("verify t.ll --denormal ieee").exits(0).says("compared 7 inputs");
    assert_eq!(outcome.column("target"), ["gfx803", "gfx900"]);
    let outcome = project.results("verify t.ll --denormal ieee --target gfx6 --samples 9");
    assert_eq!(outcome.says("compared 9 inputs").column("target"), ["gfx6"]);
    project.run("doctor").exits(0).says("target: gfx803, gfx900").says("extend_built_in: false");
}

#[test]
fn a_bad_key_or_value_is_an_error_with_its_line() {
    let project = Project::new();
    for (line, message) in [
        ("targt:\n  - gfx900", "unknown key `targt`; did you mean `target`?"),
        ("isel: fast", "`isel` cannot be `fast`: expected one of sdag, gisel"),
        ("jobs: [1, 2]", "`jobs` takes one value"),
        ("strict: yes please", "`strict` cannot be"),
        ("extend_built_in: 7", ""),
    ] {
        project.write("gfxcheck.yaml", format!("version: 1\n\n{line}\n"));
        project.run("run").exits(2).says(&format!("gfxcheck.yaml:3: error: {message}"));
    }
}

#[test]
fn one_file_adds_a_chip_and_its_goldens_leave_the_others_alone() {
    let project = with_new_chip();
    let outcome = project.results("run g-fmad").exits(0);
    assert_eq!(BTreeSet::from_iter(outcome.column("target")).len(), 7);
    project.run("bless g-fmad --target gfx1150").exits(0);
    project.run("run g-fmad --strict").exits(0).says("gfx1150");
    project.run("doctor").says("targets  built in and ./targets");
    let shipped = Project::initialised();
    let written = files_below(project.path("golden"));
    assert_eq!(written.len(), 3, "only the suite's own files are written");
    for path in written {
        let name = path.strip_prefix(project.path("")).unwrap().to_str().unwrap();
        let (before, after) = (shipped.read(name), project.read(name));
        let mut checks = before.lines().filter(|line| !line.starts_with(';'));
        assert!(checks.all(|line| after.contains(line)), "{name}");
    }
}

#[test]
fn local_deviations_add_to_those_of_a_built_in_suite() {
    let project = with_new_chip();
    let run = "run fpext-mix --function add --checks shape --target gfx1100,gfx1150 --isel gisel";
    project.run(run).exits(1).says("gfx1150");
    let ours = "version: 1\ndeviations:\n  - id: our-crash\n    reason: It crashes.\n    seen:
      - { llvm: 22, cases: add, where: f32_flushed and gfx1150, crash: cannot select }\n";
    project.write("suites/fpext-mix/known-deviations.yaml", ours);
    project.run(run).exits(0).says("our-crash").says("gisel-true16-mix-crash");
}

#[test]
fn without_the_key_local_targets_replace_the_built_in_ones() {
    let project = with_new_chip();
    project.write("gfxcheck.yaml", "version: 1\n");
    let outcome = project.results("run fpext-mix --function add --isel sdag").exits(0);
    assert_eq!(BTreeSet::from_iter(outcome.column("target")), ["gfx1150"].into());
}
