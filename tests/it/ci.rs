//! Shards, reruns, and the reports that CI systems read.

use std::process::Command;

use serde_json::Value;

use crate::support::{GFXCHECK, MULTIPLY_ADD, Outcome, Project, repository, tool_output};

const WORKFLOW: &str = ".github/workflows/matrix.yml";
const SELECTION: &str = "run g-fmad fpext-mix t.ll --target gfx900,gfx1030";

fn sharded() -> Project {
    let project = Project::new();
    let lines = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s > %t\n\
        ; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s\n; RUN: grep v_fma %t\n";
    project.write("t.ll", format!("{lines}{MULTIPLY_ADD}"));
    for shard in 1..=3 {
        project.run(&format!("{SELECTION} --shard {shard}/3 --json {shard}.json")).exits(0);
    }
    project
}

#[test]
fn three_shards_merge_to_the_results_of_one_run() {
    let project = sharded();
    project.run(&format!("{SELECTION} --json whole.json")).exits(0);
    project.run("report 3.json 1.json 2.json --json merged.json").exits(0);
    assert!(project.read("merged.json") == project.read("whole.json"));
    let sizes = [1, 2, 3].map(|shard| {
        project.json(&format!("{shard}.json"))["shard"]["jobs"].as_array().unwrap().len()
    });
    assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 2, "{sizes:?}");
}

#[test]
fn shards_of_other_contents_are_refused() {
    let edits = [
        ("suites/g-fmad/suite.yaml", "version: 1", "version: 1 # edited"),
        ("t.ll", "true", "echo"),
    ];
    for (file, from, to) in edits {
        let project = Project::initialised();
        let run = "run g-fmad t.ll --target gfx6 --denormal ieee";
        project.write("t.ll", "; RUN: true\n").run(&format!("{run} --shard 1/2 --json 1.json"));
        project.edit(file, from, to).run(&format!("{run} --shard 2/2 --json 2.json"));
        project.run("report 1.json 2.json").exits(2).says("the flags or the files differ");
    }
}

#[test]
fn shards_that_do_not_add_up_are_refused() {
    let project = sharded();
    project.run("report 1.json 2.json").exits(2).says("shard 3/3 of this run is missing");
    project.run("report 1.json 2.json 3.json 2.json").exits(2).says("given twice");
    project.run(&format!("{SELECTION} --shard 3/3 --llc llc-19 --json other.json"));
    project.run("report 1.json 2.json other.json").exits(2).says("another toolchain");
    project.run(&format!("{SELECTION} --shard 3/3 --checks shape,run --json other.json"));
    project.run("report 1.json 2.json other.json").exits(2).says("no shard of the same run");
    project
        .edit("3.json", "\"schema\": 1,", "\"schema\": 1, \"incomplete\": true,")
        .run("report 1.json 2.json 3.json")
        .exits(2)
        .says("INCOMPLETE");
}

#[test]
fn skipped_work_is_judged_by_the_merge_as_strictly_as_the_shards_ran() {
    let project = Project::new();
    project.write("a.ll", "; RUN: true\n").write("b.ll", "; REQUIRES: nonesuch\n; RUN: true\n");
    for (flags, code) in [("", 0), ("--strict", 1)] {
        project
            .run(&format!("run a.ll b.ll --shard 1/2 --json 1.json {flags}"))
            .exits(code)
            .says("1 skipped");
        project.run(&format!("run a.ll b.ll --shard 2/2 --json 2.json {flags}")).exits(0);
        project.run("report 1.json 2.json").exits(code);
    }
    project.run("run b.ll --shard 1/1 --json 1.json").exits(0);
    project.run("report 1.json").exits(2);
}

#[test]
fn a_narrower_run_does_not_make_failed_forget() {
    let project = Project::new();
    project
        .write("t.ll", "; RUN: echo a > %t\n; RUN: grep a %t\n; RUN: grep ^right %t %s\nwrong\n");
    project.run("run t.ll").exits(1);
    project.run("run t.ll --run-line 2").exits(0);
    project.run("run t.ll --failed").exits(1);
    project.run("run t.ll --run-line 3").exits(1);
    project.edit("t.ll", "wrong", "right").run("run t.ll --failed").exits(0);
    project.run("run t.ll --failed").exits(2);
}

#[test]
fn failed_reruns_only_what_failed_and_fail_fast_stops() {
    let project = Project::new();
    project.write("t.ll", "; RUN: true\n; RUN: grep ^right %s\n; RUN: true\nwrong\n");
    assert_eq!(
        project.results("run t.ll --fail-fast -j1").exits(1).says("INCOMPLETE").statuses(),
        ["pass", "fail"]
    );
    project.write("t.ll", format!("; RUN: true\n{}", project.read("t.ll")));
    assert_eq!(
        project.results("run t.ll --failed").exits(1).statuses(),
        ["pass", "pass", "fail", "pass"]
    );
    let mended = project.edit("t.ll", "wrong", "right").results("run t.ll --failed").exits(0);
    assert_eq!((mended.results.len(), &mended.results[0]["run_line"]), (1, &3.into()));
    project.run("run t.ll --failed").exits(2).says("nothing of this selection failed");
}

#[test]
fn names_and_output_stay_text_in_xml_markdown_and_annotations() {
    let project = Project::new();
    project.write(
        "<a>&[b],.ll",
        "; RUN: true\n; RUN: sh -c 'printf \"\\033[1m\\001]]> \\140\\140\\140 100%%%%\" \
         >&2; exit 1'\n",
    );
    let outcome =
        project.run("run '<a>&[b],.ll' --junit out.xml --markdown out.md --github").exits(1);
    assert!(
        !outcome.says("::error file=<a>&[b]%2C.ll,line=2,").says("100%25").text.contains('\u{1b}')
    );
    let xml = project.read("out.xml");
    assert!(
        xml.contains("tests=\"2\"")
            && xml.contains("failures=\"1\"")
            && xml.contains("&lt;a&gt;&amp;[b]"),
        "{xml}"
    );
    assert!(!xml.contains(['\u{1}', '\u{1b}']));
    let markdown = project.read("out.md");
    assert!(
        markdown.contains("&lt;a&gt;&amp;\\[b\\]") && markdown.contains("````text\n"),
        "{markdown}"
    );
}

#[test]
fn completions_name_the_commands() {
    Project::new().run("completions bash").exits(0).says("materialize");
}

fn workflow() -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(repository(WORKFLOW)).unwrap()).unwrap()
}

/// The texts that the steps of a job have at this JSON pointer.
fn of_steps<'a>(job: &'a Value, pointer: &str) -> Vec<&'a str> {
    let steps = job["steps"].as_array().unwrap();
    steps.iter().filter_map(|step| step.pointer(pointer)?.as_str()).collect()
}

#[test]
fn the_workflow_builds_once_and_hands_the_program_on() {
    let jobs = &workflow()["jobs"];
    let builds = |job: &Value| of_steps(job, "/run").iter().any(|run| run.contains("cargo "));
    let build = &jobs["build"];
    assert!(builds(build) && of_steps(build, "/with/name") == ["gfxcheck"]);
    for job in [&jobs["shard"], &jobs["merge"]] {
        assert!(!builds(job) && job["needs"].to_string().contains("\"build\""), "{job}");
        assert_eq!(job["container"], build["container"]);
        assert!(of_steps(job, "/with/name").contains(&"gfxcheck"), "{job}");
        assert!(of_steps(job, "/run").iter().any(|run| run.starts_with("install -m 755 gfxcheck")));
    }
}

#[test]
fn the_workflow_is_valid_and_its_commands_work() {
    tool_output("actionlint", &[repository(WORKFLOW).to_str().unwrap()], "");
    let (workflow, project) = (workflow(), Project::new());
    let run_job = |job: &str, shard: &Value| {
        let commands = of_steps(&workflow["jobs"][job], "/run").into_iter();
        let [command] =
            commands.filter(|command| command.starts_with("gfxcheck ")).collect::<Vec<_>>()[..]
        else {
            panic!("{job}")
        };
        let mut bash = Command::new("bash");
        bash.args(["-c", &command.replacen("gfxcheck", "\"$0\"", 1), GFXCHECK])
            .current_dir(project.path(""));
        bash.env("LLVM", "22")
            .env("SHARD", shard.to_string())
            .env("GITHUB_STEP_SUMMARY", "summary.md");
        Outcome::of(bash.env("GFXCHECK_CACHE_DIR", ".gfxcheck-cache")).exits(0);
    };
    for shard in workflow["jobs"]["shard"]["strategy"]["matrix"]["shard"].as_array().unwrap() {
        run_job("shard", shard);
    }
    run_job("merge", &Value::Null);
    assert!(
        project.read("summary.md").contains(": OK\n")
            && project.read("junit.xml").contains("failures=\"0\"")
    );
}
