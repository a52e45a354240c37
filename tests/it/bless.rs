//! `gfxcheck bless`, on goldens and on check lines inside files.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{
    GFXCHECK, MULTIPLY_ADD, Outcome, Project, files_below, repository, tool_output,
};

const F32: &str = "golden/llvm-22/fma-combine/f32.ll.check";
const BLESS_F32: &str = "bless suites/fma-combine/f32.ll --target gfx900";

const RUN_LINES: &str = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=GCN,GFX9 %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx803 < %s | FileCheck -check-prefixes=GCN,GFX8 %s
";
const NEGATE: &str =
    "define float @g(float %a) {\n  ; A comment.\n  %n = fneg float %a\n  ret float %n\n}\n";

fn blessed_file() -> Project {
    let project = Project::new();
    project
        .write("t.ll", format!("{RUN_LINES}\n{MULTIPLY_ADD}\n{NEGATE}"))
        .run("bless t.ll")
        .exits(0)
        .says("2 newly checked");
    project
}

#[test]
fn the_repositorys_goldens_are_current() {
    for llc in ["llc-22", "llc-19"] {
        Project::initialised().sharing_cache().run(&format!("bless --check --llc {llc}")).exits(0);
    }
}

#[test]
fn every_golden_passes_under_llvms_filecheck() {
    let goldens = files_below(repository("golden"));
    assert!(goldens.len() >= 22);
    let project = Project::new();
    for path in goldens {
        let parts: Vec<_> = path.iter().rev().map(|part| part.to_str().unwrap()).collect();
        let (file, suite, llc) =
            (parts[0].trim_end_matches(".check"), parts[1], parts[2].replace("llvm", "llc"));
        // Keep the output of each compile that gfxcheck makes, under the name of its cell.
        let keep = "case \"$*\" in *--version* | *=help*) exec LLC \"$@\" ;; esac
            cell=$(echo \"$*\" | sed -E 's/.*-mcpu=([a-z0-9]+).*/\\1/; s/tahiti/gfx6/')
            in=$(cat)
            case \"$* $in\" in
              *=preserve-sign* | *'fp32-input-denormals: false'*) cell=$cell,preserve-sign ;;
              *) cell=$cell,ieee ;;
            esac
            case \"$*\" in *-global-isel*) cell=$cell,gisel ;; *) cell=$cell,sdag ;; esac
            out=$(printf '%s\\n' \"$in\" | LLC \"$@\") || exit
            printf '%s\\n' \"$out\" | tee -a \"out/$cell\"";
        let _none_yet = std::fs::remove_dir_all(project.path("out"));
        project.write("out/.keep", "").script("llc", &keep.replace("LLC", &llc));
        let text = std::fs::read_to_string(&path).unwrap();
        let groups: Vec<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix("; group ")?.split_once(" = "))
            .collect();
        let cells: std::collections::BTreeSet<_> =
            groups.iter().flat_map(|(_, cells)| cells.split(' ')).collect();
        let targets: std::collections::BTreeSet<_> =
            cells.iter().filter_map(|cell| cell.split('/').next()).collect();
        project
            .run(&format!(
                "run {} --checks golden --llc ./llc --target {}",
                repository("suites").join(suite).join(file).display(),
                Vec::from_iter(targets).join(",")
            ))
            .exits(0);
        for cell in cells {
            let prefixes = groups
                .iter()
                .filter(|(_, cells)| cells.split(' ').any(|member| member == cell))
                .map(|(prefix, _)| *prefix);
            let prefixes = format!("--check-prefixes={}", prefixes.collect::<Vec<_>>().join(","));
            let output = project.read(&format!("out/{}", cell.replace('/', ",")));
            tool_output(
                "FileCheck-22",
                &[path.to_str().unwrap(), "--match-full-lines", &prefixes],
                &output,
            );
        }
    }
}

#[test]
fn a_new_chip_removes_no_check_line_of_another() {
    let project = Project::initialised();
    let check_lines = |text: String| -> Vec<String> {
        text.lines().filter(|line| !line.starts_with(';')).map(Into::into).collect()
    };
    let golden = "golden/llvm-22/g-fmad/s32.mir.check";
    let before = check_lines(project.read(golden));
    let bless = "bless suites/g-fmad/s32.mir --target gfx906,gfx942,gfx1201";
    project.run(bless).exits(0).says("newly checked");
    let mut after = check_lines(project.read(golden)).into_iter();
    assert!(before.iter().all(|line| after.any(|kept| kept == *line)));
    project.run(&format!("{bless} --check")).exits(0);
    let cells = "--target gfx900,gfx906,gfx942,gfx1201";
    project.run(&format!("run suites/g-fmad/s32.mir {cells} --checks golden --strict")).exits(0);
}

#[test]
fn a_wrong_shape_is_refused_unless_forced() {
    let project = Project::initialised();
    let before = project.read(F32);
    project
        .miscompiling_llc("s/v_fma_/v_mad_/")
        .run(&format!("{BLESS_F32} --llc ./llc"))
        .exits(1)
        .says("refused")
        .says("--force");
    assert_eq!(project.read(F32), before);
    project
        .run(&format!("{BLESS_F32} --llc ./llc --force"))
        .exits(0)
        .says("forms changed: fma → mad")
        .says("gfx900/ieee/sdag");
    assert_ne!(project.read(F32), before);
    project.run(BLESS_F32).exits(0);
    assert_eq!(project.read(F32), before, "the other cells are kept");
}

#[test]
fn nothing_is_written_after_a_failed_compile_even_by_force() {
    let project = Project::initialised();
    let before = project.read(F32);
    project.fake_llc("case \"$*\" in *-global-isel*) exit 1 ;; esac\nllc-22 \"$@\" | sed s/_e32//");
    project.run(&format!("{BLESS_F32} --llc ./llc --force")).exits(1).says("a compile failed");
    assert_eq!(project.read(F32), before);
}

#[test]
fn goldens_of_cases_that_are_gone_are_removed() {
    let project = Project::initialised();
    std::fs::remove_file(project.path("suites/g-fmad/s64.mir")).unwrap();
    let manifest: String = project
        .read("suites/g-fmad/suite.yaml")
        .split_inclusive('\n')
        .filter(|line| !line.contains("s64"))
        .collect();
    project.write("suites/g-fmad/suite.yaml", manifest.replace("fmad_v3s32", "renamed")).edit(
        "suites/g-fmad/s32.mir",
        "fmad_v3s32",
        "renamed",
    );
    project.run("bless g-fmad --target gfx6 --check").exits(1).says("s64.mir.check: stale");
    project.run("bless g-fmad --target gfx6").exits(0).says("1 no longer checked");
    assert!(!project.path("golden/llvm-22/g-fmad/s64.mir.check").exists());
    assert!(!project.read("golden/llvm-22/g-fmad/s32.mir.check").contains("fmad_v3s32"));
    project.run("bless g-fmad --target gfx6 --check").exits(0);
}

#[test]
fn a_first_golden_folder_keeps_the_built_in_goldens() {
    let project = Project::new();
    project.run("bless g-fmad --target gfx942").exits(0);
    project.run("run g-fmad --target gfx900,gfx942 --checks golden --strict").exits(0);
    project.run("run g-fmad --target gfx900 --checks golden --strict --llc llc-19").exits(0);
}

#[test]
fn a_new_file_gets_checks_that_pass_and_stay() {
    let project = blessed_file();
    insta::assert_snapshot!(project.read("t.ll"));
    project.run("run t.ll --strict").exits(0);
    project.run("bless t.ll --check").exits(0).says("1 up to date");
}

#[test]
fn a_new_mir_file_gets_named_registers() {
    let project = Project::new();
    let mir = "# RUN: llc -mtriple=amdgcn -mcpu=gfx1030 -run-pass=legalizer %s -o - | FileCheck %s
---
name: f
body: |
  bb.0:
    liveins: $vgpr0
    %0:_(s32) = COPY $vgpr0
    %1:_(s32) = nnan G_FMAD %0, %0, %0
    %2:_(s32) = G_FMUL %1, %1
    $vgpr0 = COPY %2
...
";
    project.write("t.mir", mir).run("bless t.mir").exits(0);
    insta::assert_snapshot!(project.read("t.mir"));
    project.run("run t.mir").exits(0);
    project
        .miscompiling_llc("s/G_FADD/G_FMAXNUM/")
        .run("bless t.mir --llc ./llc")
        .exits(1)
        .says("mul_add → none")
        .says("refused: its code is wrong");
}

#[test]
fn the_review_names_changed_forms_and_run_gives_the_same_label() {
    let project = blessed_file();
    let before = project.read("t.ll");
    let split = r"s/v_fma_f32 v0, v0, v1,/v_mul_f32 v0, v0, v1\n\tv_add_f32 v0, v0,/";
    project.miscompiling_llc(&format!(r"{split}; s/v_xor_b32_e32/s_nop 0\n\t&/"));
    assert_eq!(
        project.results("run t.ll --llc ./llc").exits(1).column("change"),
        ["forms", "instructions"]
    );
    insta::assert_snapshot!(project.run("bless t.ll --check --llc ./llc").exits(1).text);
    assert_eq!(project.read("t.ll"), before);
    project
        .miscompiling_llc("s/_e32//")
        .run("bless t.ll --llc ./llc")
        .exits(0)
        .says("2 functions: 2 cosmetic");
}

#[test]
fn one_function_can_be_blessed_alone() {
    let project = blessed_file();
    let expected = project.read("t.ll").replace("v_xor_b32_e32", "v_xor_b32");
    project.miscompiling_llc("s/_e32//").run("bless t.ll --function g --llc ./llc").exits(0);
    assert_eq!(project.read("t.ll"), expected);
    project.run("bless t.ll --function h").exits(2);
}

#[test]
fn a_conflict_names_the_functions_and_a_prefix_to_add() {
    let project = Project::new();
    let run_lines = RUN_LINES.replace(",GFX8", "");
    project
        .write("t.ll", format!("{run_lines}{MULTIPLY_ADD}{NEGATE}"))
        .run("bless t.ll")
        .exits(0)
        .says("unchecked there: f. Add a prefix such as GFX803");
}

#[test]
fn files_that_are_not_ours_are_left_alone() {
    let note = "; NOTE: Assertions have been autogenerated by utils";
    let headers = [
        ("; GCN: v_fma\n".to_owned(), 0, "hand-written"),
        (format!("{note}/update_mc_test_checks.py\n"), 0, "come from utils/update_mc_test_checks"),
        (
            format!("{note}/update_llc_test_checks.py UTC_ARGS: --x86_scrub_rip\n"),
            2,
            "t.ll:1: error: UTC_ARGS option `--x86_scrub_rip",
        ),
        (
            "; RUN: llc -mtriple=amdgcn -mcpu=gfx9999 < %s | FileCheck %s\n".to_owned(),
            1,
            "does not know gfx9999",
        ),
    ];
    for (header, code, reason) in headers {
        let (project, text) = (Project::new(), format!("{header}{RUN_LINES}{MULTIPLY_ADD}"));
        project.write("t.ll", &text).run("bless t.ll").exits(code).says(reason);
        assert_eq!(project.read("t.ll"), text);
    }
}

#[test]
fn filters_and_disabled_regions_are_honoured() {
    let project = blessed_file();
    project.edit("t.ll", "--version 6", "--filter \"v_\" --version 6").edit(
        "t.ll",
        "define float @g",
        "; UTC_ARGS: --disable\ndefine float @g",
    );
    project.run("bless t.ll").exits(0);
    let text = project.read("t.ll");
    assert!(
        text.contains(
            "; GFX8-LABEL: f:\n; GFX8:         v_mul_f32_e32 v0, v0, v1\n; GFX8:    v_add_f32_e32"
        ),
        "{text}"
    );
    assert!(text.contains("; GCN-NEXT:    s_setpc_b64"), "{text}");
    project.run("run t.ll").exits(0);
}

#[test]
fn writing_keeps_line_endings_permissions_and_links() {
    let project = blessed_file();
    let expected = project.read("t.ll").replace('\n', "\r\n");
    project.write("t.ll", expected.replace("v_fma", "v_old"));
    std::fs::set_permissions(project.path("t.ll"), std::fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("t.ll", project.path("link.ll")).unwrap();
    project.run("bless link.ll").exits(0);
    assert_eq!(project.read("t.ll"), expected);
    assert_eq!(project.path("t.ll").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(project.path("link.ll").is_symlink());
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    let project = blessed_file();
    let before = project.edit("t.ll", "v_fma", "v_old").read("t.ll");
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" bless t.ll --llc llc-22";
    let mut command = Command::new("sh");
    command
        .args(["-c", limited, GFXCHECK])
        .current_dir(project.path(""))
        .env("GFXCHECK_CACHE_DIR", project.path(".cache"));
    Outcome::of(&mut command).exits(2).says("t.ll: error: cannot write");
    assert_eq!(project.read("t.ll"), before);
    assert!(
        files_below(project.path(""))
            .iter()
            .all(|file| !file.to_str().unwrap().contains("/.gfxcheck"))
    );
}

#[test]
fn output_that_lacks_a_function_is_refused() {
    let project = blessed_file();
    let blessed = project.read("t.ll");
    project.miscompiling_llc("/^g:/,/^.Lfunc_end/d");
    let fresh = format!("{RUN_LINES}\n{MULTIPLY_ADD}\n{NEGATE}");
    for text in [&blessed, &blessed.replace("define float @g", "define linkonce float @g"), &fresh]
    {
        for flags in ["", "--check"] {
            let outcome =
                project.write("t.ll", text).run(&format!("bless t.ll --llc ./llc {flags}"));
            outcome.exits(1).says("has no function `g`");
            assert_eq!(project.read("t.ll"), *text);
        }
    }
}

#[test]
fn nothing_is_written_if_llc_is_replaced_during_the_run() {
    let ways = [
        "llc=\"$(dirname \"$0\")/llc\"; cp \"$llc\" \"$llc.new\"; mv \"$llc.new\" \"$llc\"",
        "echo llc-19 > \"$(dirname \"$0\")/version\"",
    ];
    for (way, bless) in ways.iter().flat_map(|way| [(way, "bless t.ll"), (way, BLESS_F32)]) {
        let project = blessed_file();
        project.run("init").exits(0);
        project.write("version", "llc-22").script(
            "llc",
            &format!(
                "real=$(cat \"$(dirname \"$0\")/version\")
                case \"$*\" in *--version* | *=help*) exec $real \"$@\" ;; esac
                $real \"$@\" | sed s/_e32//; {way}"
            ),
        );
        let before = [project.read("t.ll"), project.read(F32)];
        project.run(&format!("{bless} -j1 --force --llc ./llc")).exits(2).says("was replaced");
        assert!([project.read("t.ll"), project.read(F32)] == before);
    }
}

#[test]
fn check_passes_no_file_that_it_cannot_regenerate() {
    let project = blessed_file();
    let blessed = project.read("t.ll");
    for text in [
        blessed.replace("update_llc_test_checks", "update_mc_test_checks"),
        blessed.replacen("; RUN", "; REQUIRES: nonesuch\n; RUN", 1),
        blessed.replace("| FileCheck", "> %t && cat %t | FileCheck"),
    ] {
        let outcome = project.write("u.ll", text).run("bless . --check");
        outcome.exits(2).says("u.ll: error: cannot regenerate");
    }
    project.write("u.ll", format!("{RUN_LINES}; GCN: v_\n{MULTIPLY_ADD}"));
    project.run("bless . --check").exits(0);
    project.run("bless t.ll u.ll --check").exits(2).says("hand-written");
}

#[test]
fn check_passes_no_golden_with_cells_that_llc_cannot_compile() {
    let project = Project::initialised();
    project.script("llc", "llc-22 \"$@\" 2>&1 | grep -v '^  gfx1100 '");
    let check = "bless g-fmad --check --llc ./llc --target gfx900";
    project.run(check).exits(0);
    project.run(&format!("{check},gfx1100")).exits(2).says("does not know gfx1100");
}

/// With the empty comments that end each block. All have to go, since names in them are reused.
fn without_check_lines(text: &str) -> String {
    let line = regex::Regex::new(r"(?m)^ *[;#] *([A-Z][A-Z0-9-]*):.*\n(?:[;#]\n)*").unwrap();
    let kept = |found: &regex::Captures| match &found[1] {
        "RUN" | "NOTE" => found[0].to_owned(),
        _ => String::new(),
    };
    line.replace_all(text, kept).into_owned()
}

/// LLVM 22's own scripts wrote the check lines of these files.
#[test]
fn the_lines_of_each_script_come_back_byte_for_byte_and_pass() {
    let project = Project::new();
    for path in files_below(repository("tests/fixtures/update-scripts")) {
        let (name, original) =
            (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        project.write(name, without_check_lines(&original));
        project.run(&format!("bless {name}")).exits(0);
        assert_eq!(project.read(name), original);
    }
    project.run("run . --strict").exits(0);
}

#[test]
fn inline_assembly_that_looks_like_a_pattern_is_blessed_into_checks_that_pass() {
    let function =
        "define void @f() {\n  call void asm \"; [[x]] [[#z]]\", \"\"()\n  ret void\n}\n";
    let project = Project::new();
    project.write("t.ll", format!("{RUN_LINES}{function}")).run("bless t.ll").exits(0);
    project.run("run t.ll").exits(0);
    project.edit("t.ll", "\"; [[x]]", "\"; [[w]]").run("run t.ll").exits(1);
}

#[test]
fn a_file_that_is_headed_by_two_scripts_gets_the_checks_of_both() {
    let note = "; NOTE: Assertions have been autogenerated by utils";
    let head = format!(
        "{note}/update_test_checks.py UTC_ARGS: --version 5\n\
         {note}/update_llc_test_checks.py UTC_ARGS: --filter v_ --version 5\n\
         ; RUN: opt -S < %s | FileCheck --check-prefixes=IR,IR2 %s\n\
         ; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck --check-prefixes=GCN,GCN2 %s\n"
    );
    let project = Project::new();
    project.write("t.ll", [&head, crate::support::INCREMENT].concat()).run("bless t.ll").exits(0);
    let text = project.read("t.ll");
    assert!(text.starts_with(&head) && text.contains("; IR-NEXT:") && text.contains("v_add_u32"));
    project.run("run t.ll").exits(0);
    project.run("bless t.ll --check").exits(0);
}
