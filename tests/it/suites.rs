//! The built-in suites over the matrix, with a sound llc and with broken ones.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Outcome, Project, repository};

const GFX900: &str = "--target gfx900 --denormal preserve-sign";

/// Gives what it printed.
fn assert_whole_matrix_passes(llc: &str) -> String {
    let outcome = Project::new().sharing_cache().results(&format!("run --llc {llc}")).exits(0);
    assert_eq!(["skipped", "unverified"].map(|status| outcome.count(status)), [0, 0]);
    let checks_by_suite: [(_, &[_]); 5] = [
        ("fma-combine", &["shape", "golden", "numeric"]),
        ("fpext-mix", &["shape", "golden", "numeric"]),
        ("g-fmad", &["shape", "golden", "numeric"]),
        ("fmuladd-shapes", &["shape", "numeric"]),
        ("spirv-control-flow", &["shape", "numeric"]),
    ];
    for (suite, checks) in checks_by_suite {
        for &check in checks {
            let passed = outcome
                .results
                .iter()
                .filter(|r| r["suite"] == suite && r["check"] == check && r["status"] == "pass");
            let pairs: BTreeSet<_> =
                passed.map(|r| (r["target"].as_str(), r["denormal"].as_str())).collect();
            assert_eq!(pairs.len(), 12, "{suite} {check}");
        }
    }
    let forms: BTreeSet<_> = outcome
        .results
        .iter()
        .flat_map(|r| r["forms"].as_array())
        .flatten()
        .flat_map(|form| form.as_str())
        .collect();
    assert_eq!(
        Vec::from_iter(forms),
        ["fma", "fma_mix", "fmac", "mac", "mad", "mad_mix", "mul_add", "pk_fma"]
    );
    outcome.text
}

#[test]
fn the_default_matrix_passes_on_llc_22() {
    let text = assert_whole_matrix_passes("llc-22");
    let (_toolchain, text) = text.split_once("\n\n").unwrap();
    insta::assert_snapshot!(text);
    let table =
        |suite| text.split("\n\n").find(|it| it.starts_with(&format!("{suite}: the"))).unwrap();
    let tables = ["fma-combine", "fpext-mix", "g-fmad"].map(table).join("\n\n");
    assert!(
        tables.lines().count() <= 150 && tables.lines().all(|line| line.chars().count() <= 100)
    );
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let shown = readme.split("```").find(|block| block.contains(": the instructions")).unwrap();
    assert!(shown.lines().skip(1).all(|line| text.contains(line)), "{shown}");
}

#[test]
fn the_default_matrix_passes_on_llc_19() {
    assert_whole_matrix_passes("llc-19");
}

#[test]
fn the_deviations_of_an_old_release_are_listed_too() {
    let outcome =
        Project::new().run("run --llc llc-14 --target gfx900,gfx90a --isel gisel").exits(0);
    outcome
        .says("gisel-lacks-mix")
        .says("gisel-lacks-packed-f32")
        .says("gisel-lane-mask-phi-crash");
}

#[test]
fn the_other_targets_and_the_third_mode_pass() {
    let project = Project::new();
    project
        .run("run fma-combine fpext-mix g-fmad --target verde,gfx906,gfx90a,gfx942,gfx1031,gfx1201")
        .exits(0)
        .says("no golden");
    project.run("run fma-combine fpext-mix g-fmad --denormal preserve-sign-all").exits(0);
}

#[test]
fn a_case_shows_its_form_in_each_cell() {
    let outcome = Project::new()
        .run("run fma-combine --function fmuladd_f32 --function split_f16 --checks shape --table")
        .exits(0);
    insta::assert_snapshot!(outcome.text.split_once('\n').unwrap().1);
}

#[test]
fn a_failure_shows_the_rule_the_instructions_and_a_command_that_repeats_it() {
    let project = Project::new();
    project.miscompiling_llc("s/v_fma_f32/v_mad_f32/");
    let outcome = project
        .results(
            "run fma-combine --function add_f32 --target gfx6,gfx803 --checks shape --llc ./llc",
        )
        .exits(1);
    let command =
        outcome.results.iter().find(|result| result["status"] == "fail").unwrap()["command"]
            .as_str()
            .unwrap();
    Outcome::of(Command::new("sh").args(["-c", command]).current_dir(project.path("")))
        .exits(1)
        .says("expected fma, found mad");
    let text = outcome
        .text
        .replace(crate::support::GFXCHECK, "gfxcheck")
        .replace(project.path("").to_str().unwrap(), "./");
    insta::assert_snapshot!(text.split_once('\n').unwrap().1);
}

fn shapes_with(sed_script: &str, selection: &str) -> Outcome {
    Project::new()
        .miscompiling_llc(sed_script)
        .run(&format!("run {selection} --checks shape --llc ./llc"))
}

#[test]
fn mad_for_fma_fails() {
    shapes_with("s/v_fma_/v_mad_/", &format!("fma-combine {GFX900}"))
        .exits(1)
        .says("expected fma, found mad");
}

#[test]
fn fma_mix_for_mad_mix_fails() {
    shapes_with("s/v_mad_mix/v_fma_mix/", &format!("fpext-mix {GFX900}"))
        .exits(1)
        .says("expected mad_mix, found fma_mix");
}

#[test]
fn a_deleted_instruction_fails() {
    for (instruction, found) in [
        ("v_mul_f16", "found add"),
        ("v_add_f32", "found mul"),
        ("v_cvt_f32_f16", "found mul + add"),
    ] {
        shapes_with(
            &format!("/{instruction}/d"),
            "fpext-mix --function add_strict --target gfx1030",
        )
        .exits(1)
        .says(found);
    }
    shapes_with("/v_mul_f64/d", "fma-combine --function chain_kept_f64 --target gfx6")
        .exits(1)
        .says("found fma + add");
}

#[test]
fn an_add_of_something_else_fails() {
    shapes_with(
        "s/(v_add_f32_e32 v0), v0/\\1, v9/",
        "fma-combine --function split_f32 --target gfx1030",
    )
    .exits(1)
    .says("found mul + add");
}

#[test]
fn a_dropped_or_added_mir_flag_fails() {
    shapes_with("s/nnan (nsz G_FADD)/\\1/", "g-fmad --target gfx1030").exits(1).says("found [nsz]");
    shapes_with("s/G_FMUL/contract G_FMUL/", "g-fmad --target gfx1030")
        .exits(1)
        .says("found [contract]");
}

#[test]
fn another_spelling_fails_only_the_golden_and_another_argument_is_not_cosmetic() {
    for (edit, label) in [("s/_e32//", "cosmetic"), ("s/v3\\b/v13/g", "instructions")] {
        let run =
            "run suites/fma-combine/f32.ll --target gfx1100 --checks shape,golden --llc ./llc";
        let outcome = Project::initialised().miscompiling_llc(edit).results(run).exits(1);
        for failure in outcome.results.iter().filter(|result| result["status"] == "fail") {
            assert_eq!([&failure["check"], &failure["change"]], ["golden", label]);
        }
    }
}

#[test]
fn a_golden_that_was_cut_short_fails_until_it_is_blessed() {
    let (project, golden) = (Project::initialised(), "golden/llvm-22/fma-combine/f32.ll.check");
    let text = project.read(golden);
    project.write(
        golden,
        text.split_inclusive('\n').filter(|line| !line.contains("-NEXT:")).collect::<String>(),
    );
    let selection = "--function fma_f32 --target gfx6";
    project.run(&format!("run {selection} --checks golden")).exits(1);
    project.run(&format!("bless {selection}")).exits(0);
    project.run(&format!("run {selection} --checks golden")).exits(0);
}

#[test]
fn a_golden_pins_whole_lines_and_the_end_of_the_function() {
    for sed_script in ["s/(v_fma_f32.*)/\\1 clamp/", "s/(s_setpc.*)/\\1\\n\\ts_nop 0/"] {
        Project::new()
            .miscompiling_llc(sed_script)
            .run("run --function fma_f32 --target gfx6 --checks golden --llc ./llc")
            .exits(1);
    }
}

#[test]
fn a_function_that_kills_llc_does_not_take_the_others_with_it() {
    let project = Project::new();
    project.fake_llc(
        "in=$(cat)\ncase \"$in\" in *@sub_f32\\(*) kill -SEGV $$ ;; esac\n\
        printf '%s\\n' \"$in\" | llc-22 \"$@\"",
    );
    let outcome = project
        .results(
            "run fma-combine --target gfx1030 --denormal ieee --isel sdag --checks \
             shape,golden --llc ./llc",
        )
        .exits(1);
    let failed: BTreeSet<_> = outcome
        .results
        .iter()
        .filter(|r| r["status"] != "pass")
        .map(|r| (r["function"].as_str(), r["status"].as_str()))
        .collect();
    assert_eq!(Vec::from_iter(failed), [(Some("sub_f32"), Some("crash"))]);
}

#[test]
fn a_crash_that_no_single_function_causes_is_not_lost() {
    let project = Project::new();
    project.fake_llc(
        "in=$(cat)\ncase \"$in\" in *@fma_f32\\(*@chain_kept_f32\\(*) exit 1 \
        ;; esac\nprintf '%s\\n' \"$in\" | llc-22 \"$@\"",
    );
    project
        .run("run --function fma_f32 --target gfx1030 --denormal ieee --isel sdag --llc ./llc")
        .exits(1)
        .says("CRASH");
}

#[test]
fn llc_starts_once_for_each_file_and_cell() {
    let project = Project::new();
    project
        .fake_llc("echo >> starts\nexec llc-22 \"$@\"")
        .run("run fma-combine --target gfx900 --llc ./llc")
        .exits(0);
    assert_eq!(project.read("starts").lines().count(), 5 * 4);
}

#[test]
fn a_known_deviation_covers_only_what_it_lists() {
    let selection = "run --function split_f16 --target gfx6 --denormal preserve-sign --isel \
        sdag --checks shape";
    let project = Project::new();
    assert_eq!(project.results(selection).exits(0).statuses(), ["known"]);
    project.run(&format!("{selection} --strict")).exits(1);
    project.miscompiling_llc("s/v_ma[cd]_f32/v_fma_f32/");
    assert_eq!(project.results(&format!("{selection} --llc ./llc")).exits(1).statuses(), ["fail"]);
    project.miscompiling_llc("s/v_ma[cd]_f32.*/v_mul_f32 v0, v0, v1\\nv_add_f32 v0, v0, v2/");
    assert_eq!(project.results(&format!("{selection} --llc ./llc")).exits(1).statuses(), ["fixed"]);
}

#[test]
fn results_do_not_depend_on_scheduling() {
    let project = Project::new();
    let with_jobs = |jobs| {
        project.results(&format!("run g-fmad --target gfx6,gfx900 -j{jobs}")).exits(0).results
    };
    assert_eq!(with_jobs(1), with_jobs(6));
}

#[test]
fn a_new_chip_is_a_new_file() {
    let project = Project::initialised();
    project.write(
        "targets/gfx1150.yaml",
        project.read("targets/gfx1100.yaml").replace("gfx1100", "gfx1150"),
    );
    project.run("run g-fmad --target gfx1150 --checks shape --strict").exits(0);
    project
        .edit("targets/gfx1150.yaml", "facts: [", "facts: [mad_f32, ")
        .run("run g-fmad --target gfx1150")
        .exits(1);
}

#[test]
fn init_keeps_what_is_there() {
    let project = Project::initialised();
    project.write("targets/gfx6.yaml", "mine").run("init").exits(0).says("kept 16");
    assert_eq!(project.read("targets/gfx6.yaml"), "mine");
}

#[test]
fn each_reproducer_shows_its_bug_and_verify_names_it() {
    let project = Project::initialised();
    let listed = project.read("suites/miscompiles/known-deviations.yaml");
    let ids = listed.lines().filter_map(|line| line.strip_prefix("  - id: "));
    let mut unseen: BTreeSet<_> = ids.collect();
    let everywhere = "22 --opt-level 0,2 --denormal ieee,preserve-sign,preserve-sign-all";
    for llc in [everywhere, "19", "16", "13"] {
        let outcome =
            project.results(&format!("run miscompiles --target all --llc llc-{llc}")).exits(0);
        unseen.retain(|id| !outcome.column("deviation").contains(id));
    }
    assert_eq!(unseen, [].into());
    let file = "suites/miscompiles/found-by-hunt.ll --function ctlz_select_counts_32_bits";
    let outcome = project.results(&format!("verify {file} {GFX900} --isel sdag")).exits(1);
    assert_eq!(outcome.column("deviation"), ["ctlz-select-counts-32-bits"]);
    let spoilt = "run miscompiles --function ctlz_select_counts_32_bits --llc ./llc";
    project.miscompiling_llc("s/v_ffbh_u32/v_not_b32/").run(spoilt).exits(1);
}
