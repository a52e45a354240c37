//! Files that run by their own RUN lines.

use crate::support::{MULTIPLY_ADD, Outcome, Project, files_below};

fn test_file(header: &str) -> String {
    let comments: String = header.lines().map(|line| format!("; {}\n", line.trim())).collect();
    comments.replace("LLC", "llc -mtriple=amdgcn") + MULTIPLY_ADD
}

fn run(header: &str, flags: &str) -> Outcome {
    Project::new().write("t.ll", test_file(header)).results(&format!("run t.ll {flags}"))
}

const TWO_CHIPS: &str =
    "RUN: LLC -mcpu=fiji -denormal-fp-math-f32=preserve-sign < %s | FileCheck %s
    RUN: LLC -mcpu=gfx900 -global-isel \\
    RUN:   < %s | FileCheck %s
    CHECK: v_fma_f32";

#[test]
fn every_line_gets_a_labelled_verdict_even_after_a_failure() {
    let outcome = run(TWO_CHIPS, "")
        .exits(1)
        .says("t.ll:4:10: error: CHECK: expected string not found")
        .says("closest: v_mad_f32");
    assert_eq!(outcome.statuses(), ["fail", "pass"]);
    assert_eq!(outcome.column("target"), ["gfx803", "gfx900"]);
    assert_eq!(outcome.column("denormal"), ["preserve-sign", "ieee"]);
    assert_eq!(outcome.column("isel"), ["sdag", "gisel"]);
    assert_eq!(outcome.results[1]["run_line"], 2);
}

#[test]
fn a_target_selects_its_lines_and_what_they_need() {
    assert_eq!(run(TWO_CHIPS, "--target gfx900").exits(0).statuses(), ["pass"]);
    let staged = "RUN: opt %s -o %t.bc
        RUN: LLC -mcpu=gfx803 %t.bc -o %t.s -no-such-flag
        RUN: LLC -mcpu=gfx900 %t.bc -o %t.s
        RUN: FileCheck %s < %t.s
        CHECK: v_fma_f32";
    assert_eq!(run(staged, "--target gfx900").exits(0).column("target"), ["gfx900", "gfx900"]);
}

#[test]
fn a_check_belongs_to_the_cell_whose_output_it_reads() {
    for start in ["true", "mkdir %t"] {
        let header = format!(
            "RUN: {start}
            RUN: opt %s -o %t.bc
            RUN: LLC -mcpu=gfx900 %t.bc -o %t.a
            RUN: LLC -mcpu=gfx1030 %t.bc -o %t.b
            RUN: grep v_nonesuch %t.a
            RUN: grep v_fma %t.b
            RUN: not diff %t.a %t.b"
        );
        assert_eq!(run(&header, "--target gfx900").statuses(), ["pass", "fail", "pass"]);
        assert_eq!(run(&header, "--target gfx1030").exits(0).column("target"), ["gfx1030"; 3]);
    }
}

#[test]
fn a_line_does_not_pass_on_what_an_unselected_one_failed_to_make() {
    run("RUN: LLC -no-such-flag < %s > %t\n RUN: not grep v_mad %t", "--run-line 2")
        .exits(1)
        .says("no-such-flag");
}

#[test]
fn a_skipped_line_holds_back_only_those_that_need_it() {
    let header = "RUN: opt %s -o %t.bc
        RUN: LLC -mcpu=gfx1250 %t.bc -o %t.a
        RUN: LLC -mcpu=gfx900 %t.bc -o - | grep v_nonesuch
        RUN: grep s_setpc %t.a";
    assert_eq!(run(header, "--llc llc-19").statuses(), ["pass", "skipped", "fail", "skipped"]);
    assert_eq!(
        run(header, "--llc llc-19 --target gfx900,gfx1250").statuses(),
        ["skipped", "fail", "skipped"]
    );
}

#[test]
fn crashes_mismatches_and_unusable_files_are_told_apart() {
    let header = "RUN: LLC -no-such-flag < %s | FileCheck %s --check-prefix=UNUSED
        RUN: LLC < %s | FileCheck %s
        RUN: LLC < %s | FileCheck %s --check-prefix=UNUSED
        RUN: no-such-program
        RUN: llvm-objdunp
        RUN: LLC -start-after=no-such-pass < %s
        CHECK: absent";
    let statuses = ["error", "fail", "error", "error", "error", "crash"];
    assert_eq!(run(header, "").exits(1).statuses(), statuses);
}

#[test]
fn a_file_does_not_pass_while_a_missing_tool_holds_lines_back() {
    let project = Project::new();
    // LLVM 14 came before llvm-remarkutil.
    project.write("t.ll", test_file("RUN: LLC < %s\n RUN: llvm-remarkutil --version"));
    assert_eq!(
        project.results("run t.ll --llc llc-14").says("1 file: 1 skipped").statuses(),
        ["pass", "skipped"]
    );
}

#[test]
fn llc_goes_by_its_plain_name() {
    run(
        "RUN: not llc -no-such-flag 2>&1 | FileCheck %s\n CHECK: {{^}}llc: Unknown command line",
        "",
    )
    .exits(0);
}

#[test]
fn the_shell_behaves_as_lits() {
    let lines = [
        ("false | true", "fail"),
        ("false || true", "pass"),
        ("false && true", "fail"),
        ("false; true", "pass"),
        ("not false", "pass"),
        ("not true", "fail"),
        ("not not true", "pass"),
        ("not no-such-program || true", "error"),
        ("not sh -c 'kill -ABRT $$'", "crash"),
        ("not --crash sh -c 'kill -ABRT $$'", "pass"),
        ("not --crash false", "fail"),
        ("env A=b sh -c 'test $A = b'", "pass"),
        ("export B=c && env -u B sh -c 'test -z \"$B\"' && sh -c 'test $B = c'", "pass"),
        ("sh -c 'echo a; echo b >&2; echo c' 2>&1 | tr -d '\\n' | grep -x abc", "pass"),
        ("sh -c 'echo a; echo b >&2' 2>&1 > /dev/null | count 1", "pass"),
        ("echo a > %t && echo b >> %t && count 2 < %t", "pass"),
        ("mkdir %t.d && cd %t.d && echo a > f.x && cat %t.d/*.x | count 1", "pass"),
        ("cmp %s %S/t.ll && test %%s = '%%'s && test %basename_t = t.ll", "pass"),
        ("cat < %t.absent", "error"),
    ];
    let header: String = lines.iter().map(|(command, _)| format!("RUN: {command}\n")).collect();
    assert_eq!(run(&header, "").statuses(), lines.map(|(_, status)| status));
}

#[test]
fn keywords_decide_whether_a_test_applies() {
    assert_eq!(
        run("REQUIRES: amdgpu-registered-target && !asserts\nRUN: true", "").exits(0).statuses(),
        ["pass"]
    );
    assert_eq!(run("REQUIRES: asserts\nRUN: false", "").exits(2).statuses(), ["skipped"]);
    assert_eq!(
        run("UNSUPPORTED: zlib, target={{.*}}\nRUN: false", "").exits(2).statuses(),
        ["skipped"]
    );
    assert_eq!(run("XFAIL: *\nRUN: true\nRUN: false", "").exits(0).statuses(), ["pass", "known"]);
    assert_eq!(run("XFAIL: *\nRUN: true", "").exits(1).statuses(), ["fixed"]);
    assert_eq!(run("XFAIL: asserts\nRUN: false", "").exits(1).statuses(), ["fail"]);
}

#[test]
fn asserts_comes_from_llcs_version() {
    let project = Project::new();
    project.script("llc", "llc-22 \"$@\" | sed 's/Optimized build/& with assertions/'");
    project
        .write("t.ll", "; REQUIRES: asserts\n; RUN: true\n")
        .run("run t.ll --llc ./llc")
        .exits(0);
}

#[test]
fn generic_code_for_an_unknown_chip_never_passes() {
    let header = "RUN: LLC -mcpu=gfx1100 < %s | FileCheck %s
        RUN: LLC -mcpu=gfx1100 < %s | FileCheck %s --check-prefix=NEW
        RUN: LLC -mcpu=gfx1100 < %s 2>&1 | FileCheck %s --check-prefix=WARNING
        CHECK: s_setpc
        NEW: s_delay_alu
        WARNING: not a recognized processor";
    assert_eq!(
        run(header, "--llc llc-14").exits(1).says("does not know gfx1100").statuses(),
        ["skipped", "fail", "pass"]
    );
    assert_eq!(run(header, "--llc llc-14 --target gfx1100").exits(2).count("skipped"), 3);
}

#[test]
fn a_line_alone_sees_the_file_that_it_would_see_in_a_full_run() {
    let header = "RUN: LLC -mcpu=gfx900 < %s > %t
        RUN: sed -i s/v_fma/v_mad/ %t
        RUN: FileCheck %s < %t
        RUN: LLC -mcpu=gfx900 < %s > %t
        RUN: FileCheck %s < %t
        CHECK: v_fma_f32";
    assert_eq!(run(header, "").statuses(), ["pass", "pass", "fail", "pass", "pass"]);
    assert_eq!(run(header, "--run-line 3").statuses(), ["fail"]);
    assert_eq!(run(header, "--run-line 5").statuses(), ["pass"]);
}

#[test]
fn random_lines_that_share_files_get_the_verdicts_of_running_in_order() {
    const LINES: usize = 8;
    let commands = [
        "echo x > A",
        "echo y > A",
        "echo x >> A",
        "cat A > B",
        "cat < A | sort -o B",
        "sed -i s/x/y/ A",
        "grep x A && echo y > B",
        "grep y A || echo x > B",
        "grep x A",
        "not grep y A",
        "cmp A B",
    ];
    let (mut random, project) = (fastrand::Rng::with_seed(8), Project::new());
    for file in 0..40 {
        let mut line = |_| {
            let [a, b] =
                [(); 2].map(|()| random.choice(["%t", "%t.a", "%t.a.b", "%t.c", "%T/d"]).unwrap());
            format!("; RUN: {}\n", random.choice(commands).unwrap().replace('A', a).replace('B', b))
        };
        let lines: String = (0..LINES).map(&mut line).collect();
        project.write(&format!("grouped/{file}.ll"), &lines);
        // `cd` keeps a whole file in order.
        project.write(&format!("ordered/{file}.ll"), lines.replacen("RUN:", "RUN: cd . ;", 1));
    }
    let ordered = project.results("run ordered");
    assert!(ordered.count("pass") > 100 && ordered.count("fail") > 50, "{:?}", ordered.statuses());
    assert_eq!(project.results("run grouped").statuses(), ordered.statuses());
    for index in 0..LINES {
        let in_order: Vec<_> = ordered.statuses().into_iter().skip(index).step_by(LINES).collect();
        let alone = project.results(&format!("run grouped --run-line {}", index + 1));
        for (result, status) in alone.results.iter().zip(in_order) {
            let blames_earlier =
                result["message"].as_str().is_some_and(|text| text.contains("whose file it reads"));
            assert_eq!(
                if blames_earlier { "pass" } else { result["status"].as_str().unwrap() },
                status,
                "{result}"
            );
        }
    }
}

#[test]
fn independent_lines_run_at_the_same_time() {
    // Each compile waits for the other to have started.
    let project = Project::new();
    let folder = project.path("").display().to_string();
    project.fake_llc(&format!(
        "cd {folder}; touch \"$1\"; until [ -e one ] && [ -e two ]; do sleep 0.05; done"
    ));
    project
        .write("t.ll", "; RUN: llc one > %t\n; RUN: cat %t\n; RUN: llc two > %t\n; RUN: cat %t\n")
        .run("run t.ll -j2 --timeout 60 --llc ./llc")
        .exits(0);
}

#[test]
fn how_a_file_was_saved_makes_no_difference() {
    let clean = test_file(TWO_CHIPS);
    let project = Project::new();
    for (name, text) in [
        ("crlf.ll", clean.replace('\n', "\r\n")),
        ("cut.ll", clean.trim_end().to_owned()),
        ("größe d'a*/a b.ll", clean.clone()),
    ] {
        assert_eq!(
            project.write(name, text).results(&format!("run \"{name}\"")).statuses(),
            ["fail", "pass"],
            "{name}"
        );
    }
}

#[test]
fn what_llc_cannot_read_is_named() {
    let project = Project::new();
    let clean = test_file(TWO_CHIPS);
    let files = [
        (format!("\u{feff}{clean}"), "byte-order mark"),
        (clean.replace(' ', "\u{a0}"), "no-break spaces"),
        (clean.replace(' ', "\u{a0} "), "no-break spaces"),
        (MULTIPLY_ADD.to_owned(), "no RUN line"),
    ];
    for (text, cause) in files {
        let outcome = project.write("t.ll", text).results("run t.ll").exits(1).says(cause);
        assert_eq!(outcome.count("error"), outcome.results.len());
    }
}

#[test]
fn a_folder_is_searched_as_lit_does_and_left_as_it_was() {
    let project = Project::new();
    project
        .write("d/a.ll", "; RUN: echo a > %t && echo b > relative\n")
        .write("d/sub/b.mir", "# RUN: true\n");
    project.write("d/Inputs/c.ll", "").write("d/README.txt", "").write("d/lit.local.cfg", "");
    std::os::unix::fs::symlink("..", project.path("d/sub/loop")).unwrap();
    let before = files_below(project.path("d"));
    assert_eq!(project.results("run d").exits(0).column("file"), ["d/a.ll", "d/sub/b.mir"]);
    assert_eq!(files_below(project.path("d")), before);
}
