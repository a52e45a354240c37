//! Matrix instructions: llc's code for each kind passes, and fails once it is edited.

use std::fs;

use serde_json::Value;

use crate::hazards::Snippets;
use crate::machine_rules::Compiled;
use crate::numeric::function;
use crate::support::{Outcome, Project, shared};

/// With one of these in its IR, a function is called by whole waves only.
const MFMA: &str = "<4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float 0.0, float 0.0, \
                    <4 x float> zeroinitializer, i32 0, i32 0, i32 0)";
const WMMA: &str = "<8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(\
                    <16 x half> undef, <16 x half> undef, <8 x float> undef)";

/// A function that returns an intrinsic's result. Each named argument is a parameter.
pub fn product(result: &str, intrinsic: &str, arguments: &str) -> String {
    let parameters: Vec<_> = arguments.split(", ").filter(|it| it.contains('%')).collect();
    function(
        &format!("{result} @f({})", parameters.join(", ")),
        &format!("%d = call {result} @llvm.amdgcn.{intrinsic}({arguments}) / ret {result} %d"),
    )
}

#[track_caller]
pub fn assert_shows(code: &Compiled, edits: &[(&str, &str)]) {
    for (pattern, replacement) in edits {
        let (outcome, context) = code.edited(pattern, replacement);
        assert!(outcome.text.contains("computes a value that the IR does not permit"), "{context}");
    }
}

#[test]
fn an_mfma_has_to_get_the_operands_and_the_modifiers_of_its_intrinsic() {
    let arguments = "<4 x half> %a, <4 x half> %b, <4 x float> %c, i32 2, i32 1, i32 5";
    let ir = product("<4 x float>", "mfma.f32.4x4x4f16", arguments);
    for chip in ["gfx908", "gfx90a", "gfx942", "gfx950"] {
        let edits = [
            (r"v\[0:1\], v\[2:3\]", "v[2:3], v[0:1]"),
            (r"\S+ cbsz", "0 cbsz"),
            ("abid:1", "abid:2"),
            ("blgp:5", "blgp:6"),
        ];
        assert_shows(&Compiled::new(&ir, chip), &edits);
    }
}

#[test]
fn the_fields_of_an_mfma_also_stand_for_signs_formats_and_indices() {
    let doubles = "double %a, double %b, <4 x double> %c, i32 0, i32 0, i32 6";
    let scaled = "<6 x i32> %a, <8 x i32> %b, <4 x float> %c, i32 2, i32 1, \
                  i32 3, i32 %s, i32 0, i32 %t";
    let sparse = "<2 x i32> %a, <4 x i32> %b, <4 x i32> %c, i32 %i, i32 0, i32 1";
    let undefined = "float %a, float %b, <4 x float> %c, i32 1, i32 2, i32 3";
    for (ir, edits) in [
        (
            product("<4 x double>", "mfma.f64.16x16x4f64", doubles),
            [("neg:.0,1,1.", "neg:[0,1,0]"), ("neg:.0,1,1.", "neg:[1,1,1]")],
        ),
        (
            product("<4 x float>", "mfma.scale.f32.16x16x128.f8f6f4.v6i32.v8i32", scaled),
            [("cbsz:2", "cbsz:3"), ("op_sel_hi:.1", "op_sel_hi:[0")],
        ),
        (
            product("<4 x i32>", "smfmac.i32.16x16x64.i8", sparse),
            [(" abid:1", ""), ("abid:1", "cbsz:1 abid:1")],
        ),
        (
            product("<4 x float>", "mfma.f32.16x16x4f32", undefined),
            [("abid:2", "abid:1"), ("cbsz:1 abid:2", "")],
        ),
    ] {
        assert_shows(&Compiled::new(&ir, "gfx950"), &edits);
    }
}

#[test]
fn a_wmma_has_to_get_its_halves_and_signs() {
    let tied = "<16 x half> %a, <16 x half> %b, <16 x half> %c, i1 true";
    let tied = product("<16 x half>", "wmma.f16.16x16x16.f16.tied.v16f16.v16f16", tied);
    assert_shows(&Compiled::new(&tied, "gfx1100"), &[(" op_sel:.0,0,1.", "")]);
    let bytes = "i1 true, <2 x i32> %a, i1 false, <4 x i32> %b, <8 x i32> %c, i16 %i, i1 true";
    let bytes = product("<8 x i32>", "swmmac.i32.16x16x32.iu8.v8i32.v2i32.v4i32.i16", bytes);
    let edits =
        [("neg_lo:.1,0", "neg_lo:[1,1"), (" clamp", ""), (" neg_lo", " index_key:1 neg_lo")];
    assert_shows(&Compiled::new(&bytes, "gfx1201"), &edits);
}

#[test]
fn an_approximate_factor_leaves_a_narrow_bound() {
    let ir = function(
        "<4 x float> @f(float %x, float %b, <4 x float> %c)",
        "%a = call float @llvm.amdgcn.exp2.f32(float %x) / \
         %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %b, \
         <4 x float> %c, i32 0, i32 0, i32 0) / ret <4 x float> %d",
    );
    assert_shows(&Compiled::new(&ir, "gfx942"), &[(r"(v_mfma.*)", "$1 blgp:3")]);
}

#[test]
fn rounding_to_bf16_by_integers_keeps_a_weight_near_one_known() {
    let ir = function(
        "i16 @f(float %x)",
        "%small = fmul float %x, 0x3C00000000000000 / \
         %weight = call float @llvm.amdgcn.exp2.f32(float %small) / \
         %bits = bitcast float %weight to i32 / %sum = add i32 %bits, 32768 / \
         %upper = lshr i32 %sum, 16 / %r = trunc i32 %upper to i16 / ret i16 %r",
    );
    let code = Compiled::new(&ir, "gfx942");
    let (outcome, context) = code.edited("^", "");
    let coverage = &outcome.results[0]["coverage"];
    let [compared, open] =
        ["outputs_compared", "outputs_unconstrained"].map(|it| coverage[it].as_u64().unwrap());
    assert!(compared > 8 * open, "{coverage} {context}");
    assert_shows(&code, &[("0x8000", "0xffff8000")]);
}

#[test]
fn llc_folds_a_negation_that_gfx1201_was_seen_to_ignore() {
    let ir = function(
        "<8 x float> @f(<2 x i32> %a, <2 x i32> %b, <8 x float> %c)",
        "%n = fneg <8 x float> %c / %d = call <8 x float> \
         @llvm.amdgcn.wmma.f32.16x16x16.fp8.fp8.v8f32.v2i32(<2 x i32> %a, <2 x i32> %b, \
         <8 x float> %n) / ret <8 x float> %d",
    );
    let cell = "--target gfx1201 --denormal ieee --isel sdag";
    let outcome = Project::new().write("t.ll", ir).results(&format!("verify t.ll {cell}"));
    assert_eq!(outcome.column("certainty"), ["assumed"], "{}", outcome.text);
}

#[test]
fn each_use_of_an_mfma_needs_its_wait_states() {
    const SMALL: &str = "v_mfma_f32_4x4x4f16 a[0:3], v[2:3], v[2:3], a[0:3]";
    const MEDIUM: &str = "v_mfma_f32_16x16x16f16 a[0:3], v[2:3], v[2:3], a[4:7]";
    const OVERLAPPING: &str = "v_mfma_f32_16x16x16f16 a[8:11], v[2:3], v[2:3], a[2:5]";
    const SINGLE: &str = "v_mfma_f32_16x16x4f32 a[0:3], v2, v2, a[0:3]";
    const DOUBLE: &str = "v_mfma_f64_16x16x4f64 a[0:7], v[2:3], v[2:3], a[0:7]";
    const READ: &str = "v_accvgpr_read_b32 v4, a3";
    let narrow = "v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[4:7], v[4:7], 0 cbsz:4 blgp:4";
    let wide = "v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[4:7], v[4:11], 0 cbsz:4";
    let sparse = "v_smfmac_f32_16x16x32_f16 v[8:11], v[2:3], v[4:7], v12";
    for (chip, cases) in [
        ("gfx908", &[(MEDIUM, READ, 10), ("v_accvgpr_write_b32 a5, 0", MEDIUM, 1)][..]),
        ("gfx90a", &[(MEDIUM, OVERLAPPING, 8), (MEDIUM, "v_accvgpr_write_b32 a4, 0", 7)]),
        ("gfx942", &[(SMALL, SMALL, 2), (SINGLE, READ, 10), ("v_mov_b32 v12, 0", sparse, 2)]),
        ("gfx950", &[(narrow, READ, 8), (wide, READ, 12), (DOUBLE, READ, 19)]),
    ] {
        let code = Snippets::with_call(chip, MFMA);
        for (first, second, states) in cases {
            let short = format!("{first} / {}? / {second}", "s_nop 0 / ".repeat(states - 1));
            code.need(&short, "s_nop 0", "missing-wait-states");
        }
        code.pass(&format!("{SINGLE} / {SINGLE}"));
    }
}

#[test]
fn an_accumulator_is_forwarded_only_to_the_same_instruction() {
    let [first, second] = [
        "v_mfma_f32_16x16x32_f16 v[4:7], v[8:11], v[8:11], v[4:7]",
        "v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[8:9], v[4:7]",
    ];
    let code = Snippets::with_call("gfx950", MFMA);
    let outcome = code.need(&format!("{first} / ? / {second}"), "s_nop 4", "missing-wait-states");
    assert_eq!(outcome.column("certainty"), ["assumed"]);
}

#[test]
fn a_wmma_keeps_its_factors_away_from_results() {
    let wmma = |result, factor| format!("v_wmma_i32_16x16x16_iu4 {result}, {factor}, {factor}, 0");
    let (first, code) = (wmma("v[8:15]", "v[2:3]"), Snippets::with_call("gfx1100", WMMA));
    let chain = format!("{first} / ? / {}", wmma("v[16:23]", "v[8:9]"));
    code.need(&chain, "v_nop", "hardware-erratum");
    code.fail(&wmma("v[8:15]", "v[14:15]"), "hardware-erratum");
}

#[test]
fn the_suite_follows_one_case_through_its_variants() {
    let project = Project::initialised();
    let cells = "--target gfx900,gfx90a,gfx942,gfx1030,gfx1201 --denormal ieee --isel sdag";
    let outcome = project.results(&format!("run matrix {cells} --checks shape,numeric")).exits(0);
    assert_eq!(outcome.count("pass"), 30);
    outcome.says("v_fma_mix_f32").says("v_mfma_f32_16x16x16f16").says("v_wmma_f32_16x16x16_f16");
    let manifest = "suites/matrix/suite.yaml";
    project.edit(manifest, "plain-f32.ll: not mfma", "plain-f32.ll: not mfma_fp8");
    project.run("run matrix").exits(2).says("duplicate case `product_f32`");
    project.edit(manifest, "plain-f32.ll", "plain.ll");
    project.run("run matrix").exits(2).says("this suite has no source file `plain.ll`");
}

/// A GEMM or attention kernel on one chip.
pub struct DeployedKernel {
    pub name: String,
    row: Value,
}

impl DeployedKernel {
    pub fn all() -> Vec<Self> {
        let index = fs::read(shared("deployed/index.json")).unwrap();
        let rows = serde_json::from_slice::<Vec<Value>>(&index).unwrap().into_iter();
        let named = |row: Value| Self { name: format!("{} {}", row["name"], row["target"]), row };
        rows.filter(|row| row["matrix"] == true).map(named).collect()
    }

    fn file(&self, field: &str) -> Option<String> {
        Some(shared(&format!("deployed/{}", self.row[field].as_str()?)))
    }

    fn command(&self) -> String {
        let file = self.file("ir").or_else(|| self.file("source")).unwrap();
        let (kernel, chip) = (&self.row["kernel"], &self.row["target"]);
        format!("verify {file} --function {kernel} --target {chip} --denormal ieee --isel sdag")
    }

    /// Triton's own, or else that of llc 22.
    pub fn listing(&self) -> String {
        if let Some(file) = self.file("asm") {
            return fs::read_to_string(file).unwrap();
        }
        let project = Project::new();
        project.fake_llc("llc-22 \"$@\" | tee -a t.s").run(&(self.command() + " --llc ./llc"));
        project.read("t.s")
    }

    pub fn judged(&self, listing: &str) -> Outcome {
        Project::new().write("t.s", listing).results(&(self.command() + " --asm t.s"))
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_deployed_matrix_kernels_pass_unless_llc_misses_a_path() {
    let kernels = DeployedKernel::all();
    assert_eq!(kernels.len(), 20);
    for kernel in kernels {
        let outcome = kernel.judged(&kernel.listing());
        // llc counts the wait states along only one of two paths to the next instruction.
        if kernel.row["target"] == "gfx90a" {
            outcome.says("overwrites v0 after 8 wait states instead of 11");
        } else {
            assert_eq!(outcome.statuses(), ["pass"], "{}: {}", kernel.name, outcome.text);
        }
    }
}
