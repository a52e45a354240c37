//! Every file of a folder is checked or named, and so is every file of settings.

use std::os::unix::fs::symlink;

use crate::support::{INCREMENT, MASKED_PRODUCT, ONE_CELL, Project};

#[test]
fn linked_folders_and_capital_extensions_are_read() {
    let project = Project::new();
    project.write("k/WRONG.LL", MASKED_PRODUCT).write("elsewhere/a.ll", MASKED_PRODUCT);
    symlink("../elsewhere", project.path("k/linked")).unwrap();
    symlink(".", project.path("k/itself")).unwrap();
    let outcome = project.results(&format!("verify k {ONE_CELL}")).exits(1);
    assert_eq!(outcome.column("file"), ["k/WRONG.LL", "k/linked/a.ll"]);
}

#[test]
fn what_gives_no_function_is_named_by_each_command() {
    let project = Project::new();
    project.write("k/a.ll", INCREMENT).write("k/empty.ll", "").write("k/b.mir", "---\n");
    project.write("k/.old/c.ll", INCREMENT);
    let outcome = project.results(&format!("verify k {ONE_CELL}")).exits(0);
    assert_eq!(outcome.statuses(), ["pass", "skipped", "skipped"]);
    project.run(&format!("verify k {ONE_CELL} --strict")).exits(1);
    let hunt = format!("hunt k {ONE_CELL} --programs 1 --out out");
    for outcome in [outcome, project.run("explain k --target gfx803,gfx900"), project.run(&hunt)] {
        outcome.says("k/empty.ll").says("k/b.mir").says("k/.old");
    }
}

#[test]
fn a_cell_with_unverified_results_is_no_plain_pass() {
    let project = Project::new();
    let unmodelled = INCREMENT.replace("i32", "i512").replace("@f", "@g");
    project.write("a.ll", [INCREMENT, &unmodelled].concat());
    project.run("verify a.ll --target gfx900").exits(0).says("pass?").says("Unverified (?)");
}

#[test]
fn a_configuration_that_leaves_its_folder_without_tests_is_named() {
    let project = Project::new();
    let unread = "config.suffixes = []\nif config.root.has_gpu():\n    config.suffixes = ['.ll']\n";
    project.write("t/a.ll", "; RUN: true\n").write("t/sub/b.ll", "; RUN: false\n");
    project
        .write("t/sub/lit.local.cfg", unread)
        .run("run t --strict")
        .exits(1)
        .says("lit.local.cfg");
}

#[test]
fn yml_is_read_like_yaml_but_not_beside_it() {
    let project = Project::initialised();
    project.write("gfxcheck.yml", "version: 1\ntarget: gfx906\n").write("a.ll", INCREMENT);
    assert_eq!(project.results("verify a.ll").column("target"), ["gfx906"; 4]);
    for name in ["suite", "known-deviations"] {
        let path = |extension| project.path(&format!("suites/miscompiles/{name}.{extension}"));
        std::fs::rename(path("yaml"), path("yml")).unwrap();
    }
    let case = format!("run suites/miscompiles --function mad24_loses_masks {ONE_CELL}");
    assert_eq!(project.results(&case).statuses(), ["known"]);
    project.write("gfxcheck.yaml", "version: 1\n").run("verify a.ll").exits(2).says("keep one");
}

#[test]
fn explain_checks_its_arguments_over_a_folder_and_takes_a_functions_own_chip() {
    let project = Project::new();
    let own = INCREMENT.replace(") {", r#") "target-cpu"="gfx1151" {"#);
    project.write("k/a.ll", own).run("explain k --isel sdag,gisel --arg b=1").exits(2).says("`b`");
    project.run("explain k --isel sdag,gisel").exits(0).says("gfx1151/sdag against gfx1151/gisel");
}
