//! Only code that does the same is called cosmetic, by every command that gives the label.

use regex::Regex;

use crate::support::{ONE_CELL, Project, repository, tool_output};

const SUBTRACT: &str = "\
define float @f(float %a, float %b, float %c) {
  %n = fneg float %a
  %m = call float @llvm.fma.f32(float %n, float %b, float %c)
  %r = fsub float %m, %b
  ret float %r
}
";

const KERNEL: &str = "\
define amdgpu_kernel void @k(ptr addrspace(1) %p, float %a) {
  %r = fadd float %a, %a
  store float %r, ptr addrspace(1) %p
  ret void
}
";

fn test_of(triple: &str, ir: &str) -> String {
    format!("; RUN: llc -mtriple={triple} -mcpu=gfx900 < %s | FileCheck %s\n{ir}")
}

#[test]
fn run_bless_and_diff_agree_on_what_is_cosmetic() {
    let through =
        |register| format!("s/fma_f32 v0/fma_f32 {register}/; s/(sub.* v0), v0/\\1, {register}/");
    for (edit, label) in [
        ("s/_e32/_e64/".to_owned(), "cosmetic"),
        (through("v9"), "cosmetic"),
        (through("v40"), "instructions"),
        ("/s_waitcnt/d".to_owned(), "instructions"),
        ("s/(v_sub.*) v0, v1/\\1 v1, v0/".to_owned(), "instructions"),
        ("s/-v0, v1, v2/v0, v1, -v2/".to_owned(), "instructions"),
    ] {
        let project = Project::new();
        project.write("t.ll", test_of("amdgcn", SUBTRACT)).run("bless t.ll").exits(0);
        project.write("f.ll", SUBTRACT).miscompiling_llc(&edit);
        let diff = format!("diff f.ll {ONE_CELL} --llc llc-22");
        for command in ["run t.ll", "diff t.ll --llc llc-22", &diff] {
            let outcome = project.results(&format!("{command} --llc ./llc"));
            assert!(outcome.column("change").iter().all(|it| *it == label), "{command}: {edit}");
        }
        let review = project.run("bless t.ll --check --llc ./llc").exits(1).text;
        assert_eq!(review.contains("1 cosmetic"), label == "cosmetic", "{edit}");
    }
}

#[test]
fn a_kernels_float_mode_is_not_cosmetic_wherever_the_triple_puts_it() {
    for (triple, edit) in [
        ("amdgcn-amd-amdhsa", "s/denorm_mode_32 3/denorm_mode_32 0/"),
        ("amdgcn-mesa-mesa3d", "s/float_mode = 240/float_mode = 192/"),
        ("amdgcn", "/47176/{n;s/[0-9]+/11272192/}"),
        ("amdgcn-amd-amdpal", "s/(PGM_RSRC1.*: ).*/\\10xac0000/"),
    ] {
        let project = Project::new();
        project.write("t.ll", test_of(triple, &format!("; CHECK: v_add\n{KERNEL}")));
        project.miscompiling_llc(&format!("{edit}; s/v_mov_b32_e32/v_mov_b32/"));
        let outcome = project.results("diff t.ll --llc llc-22 --llc ./llc");
        assert_eq!(outcome.column("change"), ["instructions"; 2], "{triple}");
    }
}

/// Each applies to one line. The last two are cosmetic now and then.
const MUTATIONS: [(&str, &str); 10] = [
    (r".*s_waitcnt.*", ""),
    (r"cnt\(0\)", "cnt(1)"),
    (r".*\tv_.*", ""),
    (r"(v_(?:sub|lsh)\w+ [^,]+), ([^,]+), (\S+)$", "$1, $3, $2"),
    (r", -(v[^,]+), (.*)(v[0-9]+)", ", $1, $2-$3"),
    (r"(v_\w+ )v[0-9]+\b", "${1}v41"),
    (r"\.l\b", ".h"),
    (r"(\tv_\w+ [^,]+, -?)v[0-9]+", "${1}v2"),
    (r"(v_\w+ )v[0-9]+\b", "${1}v3"),
    (r"(v_(?:fma|mad)\w+ [^,]+, [^,]+), ([^,]+), (\S+)", "$1, $3, $2"),
];

/// One line edited, two neighbours exchanged, or one register renamed throughout.
fn mutants_of(body: &str, mutations: &[(Regex, &str)]) -> Vec<String> {
    let lines: Vec<_> = body.lines().collect();
    let mut mutants = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let with =
            |new: &[&str]| [&lines[..index], new, &lines[index + new.len()..]].concat().join("\n");
        mutants.extend(mutations.iter().map(|(from, to)| with(&[&from.replace(line, *to)])));
        mutants.extend(lines.get(index + 1).map(|next| with(&[next, line])));
    }
    mutants
        .extend(["v0", "v1", "v2", "v3"].map(|register| lines.join("\n").replace(register, "v9")));
    mutants.retain(|mutant| mutant != body.trim_end());
    mutants
}

#[test]
fn no_mutant_that_changes_a_value_or_drops_a_wait_is_cosmetic() {
    let mutations = MUTATIONS.map(|(from, to)| (Regex::new(from).unwrap(), to));
    let functions = Regex::new(r"(?ms)^(\w+):\n(.*?)^\.Lfunc_end").unwrap();
    let (mut wrong, mut waits, mut cosmetic, mut total) = (0, 0, 0, 0);
    let files = ["fma-combine/f32.ll", "fma-combine/vectors.ll", "fpext-mix/widen-strict.ll"];
    for (file, chip) in files.iter().flat_map(|file| [(file, "gfx803"), (file, "gfx1100")]) {
        let ir = std::fs::read_to_string(repository("suites").join(file)).unwrap();
        let flags = ["-mtriple=amdgcn", &format!("-mcpu={chip}"), "-asm-verbose=0"];
        let (mut module, mut listings, mut pairs) =
            (String::new(), [""; 2].map(String::from), vec![]);
        for found in functions.captures_iter(&tool_output("llc-22", &flags, &ir)) {
            let (_, [function, body]) = found.extract();
            let name = ir.find(&format!("@{function}(")).unwrap();
            let end = name + ir[name..].find("\n}").unwrap() + 3;
            let definition = &ir[ir[..name].rfind("define").unwrap()..end];
            for mutant in mutants_of(body, &mutations) {
                let name = format!("m{}", pairs.len());
                module += &definition.replace(&format!("@{function}("), &format!("@{name}("));
                for (listing, code) in listings.iter_mut().zip([body.trim_end(), &mutant]) {
                    *listing +=
                        &format!("\t.type\t{name},@function\n{name}:\n{code}\n.Lfunc_end0:\n");
                }
                pairs.push((body.to_owned(), mutant));
            }
        }
        let project = Project::new();
        project.write("t.ll", module).write("old.s", &listings[0]).write("new.s", &listings[1]);
        std::fs::rename(project.fake_llc("cat old.s").path("llc"), project.path("old")).unwrap();
        let cell = format!("--target {chip} --denormal ieee --isel sdag --samples 128");
        let diff = format!("diff t.ll --llc ./old --llc ./llc {cell}");
        let results = project.fake_llc("cat new.s").results(&diff).results;
        assert_eq!(results.len(), pairs.len());
        for (result, (body, mutant)) in results.iter().zip(&pairs) {
            let is_wrong = result["previous"] == "pass" && result["status"] == "fail";
            let drops_wait = mutant.matches("cnt(0)").count() < body.matches("cnt(0)").count();
            let is_cosmetic = result["change"] == "cosmetic";
            assert!(!(is_cosmetic && (is_wrong || drops_wait)), "{body}\nbecame\n{mutant}");
            wrong += usize::from(is_wrong);
            waits += usize::from(drops_wait);
            cosmetic += usize::from(is_cosmetic);
        }
        total += pairs.len();
    }
    println!(
        "{total} mutants: {wrong} give a wrong value, {waits} drop a wait, {cosmetic} cosmetic"
    );
    assert!(wrong > 500 && waits > 100 && cosmetic > 20);
}
