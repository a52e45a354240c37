//! Images, exports, interpolation, messages and clocks are compared, and so are a shader's lanes.

use regex::Regex;

use crate::support::{Outcome, Project, repository, tool_output};

const FROM_LDS: &str = "
define amdgpu_ps half @f(i32 inreg %m0, float %i, float %j) {
  %first = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 2, i32 %m0)
  %whole = call float @llvm.amdgcn.interp.p2(float %first, float %j, i32 1, i32 2, i32 %m0)
  %negated = fneg float %whole
  %start = call float @llvm.amdgcn.interp.p1.f16(float %negated, i32 0, i32 3, i1 true, i32 %m0)
  %half = call half @llvm.amdgcn.interp.p2.f16(float %start, float %j, i32 0, i32 3, i1 true, i32 %m0)
  ret half %half
}";

const IN_REGISTERS: &str = "
define amdgpu_ps float @f(i32 inreg %m0, float %i, float %j) {
  %p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %m0)
  %first = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
  %whole = call float @llvm.amdgcn.interp.inreg.p2(float %p, float %j, float %first)
  ret float %whole
}";

const HALVES: &str = "
define amdgpu_ps <2 x half> @f(<8 x i32> inreg %image, i16 %x, i16 %y, i16 %sample) {
  %texel = call <2 x half> @llvm.amdgcn.image.load.2dmsaa.v2f16.i16(i32 9, i16 %x, i16 %y, i16 %sample, <8 x i32> %image, i32 0, i32 0)
  ret <2 x half> %texel
}";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("tests/fixtures/shaders").join(name)).unwrap()
}

#[track_caller]
pub fn assert_passes_on(ir: &str, chips: &str) {
    let command = format!("verify f.ll --target {chips} --denormal ieee --samples 64");
    let outcome = Project::new().write("f.ll", ir).results(&command);
    let is_decided = |it: &serde_json::Value| it["status"] == "pass" && it["gaps"].is_null();
    assert!(outcome.results.iter().all(is_decided), "{}", outcome.exits(0).text);
}

/// Of llc's code for one function, with the first match of a pattern in it replaced.
pub fn mutant(
    ir: &str,
    (function, chip): (&str, &str),
    pattern: &str,
    replacement: &str,
) -> Outcome {
    let triple = ir.split_once("target triple = \"").and_then(|it| it.1.split('"').next());
    let triple = format!("-mtriple={}", triple.unwrap_or("amdgcn"));
    let flags = [triple.as_str(), &format!("-mcpu={chip}"), "-asm-verbose=0"];
    let (code, pattern) = (tool_output("llc-22", &flags, ir), Regex::new(pattern).unwrap());
    let (before, own) = code.split_at(code.find(&format!("\n{function}:")).unwrap());
    let body = &own[..own.find(".Lfunc_end").unwrap()];
    assert!(pattern.is_match(body), "no `{pattern}` in:{body}");
    let edited = format!("{before}{}", pattern.replace(own, replacement));
    let command = format!("verify f.ll --asm f.s --function {function} --target {chip}");
    Project::new().write("f.ll", ir).write("f.s", edited).results(&command)
}

/// Each row has a function, a chip, an edit, and the cause that it has to fail for.
#[track_caller]
pub fn assert_caught(ir: &str, rows: &[(&str, &str, &str, &str, &str)]) {
    for &(function, chip, pattern, replacement, cause) in rows {
        let outcome = mutant(ir, (function, chip), pattern, replacement);
        let causes = outcome.column("cause").concat();
        assert!(causes.starts_with(cause), "{function} `{pattern}`:\n{}", outcome.text);
    }
}

#[test]
fn a_shader_that_ends_its_wave_returns_nothing() {
    let ir = "define amdgpu_ps float @f(float %x) {\n  %y = fadd float %x, 1.0\n  ret float %y\n}";
    assert_caught(ir, &[("f", "gfx900", r"(v_add_f32.*\n)", "$1\ts_endpgm\n", "wrong-value")]);
}

#[test]
fn llcs_code_for_shaders_passes_on_each_generation() {
    for name in ["images.ll", "pixels.ll"] {
        assert_passes_on(&fixture(name), "gfx6,gfx803,gfx900,gfx1030,gfx1100,gfx1201");
    }
    assert_passes_on(FROM_LDS, "gfx803,gfx810,gfx900,gfx1030");
    assert_passes_on(IN_REGISTERS, "gfx1100,gfx1201");
    assert_passes_on(HALVES, "gfx900,gfx1030,gfx1201");
}

#[test]
#[rustfmt::skip]
fn a_wrong_coordinate_channel_modifier_or_order_of_an_image_fails() {
    assert_caught(&fixture("images.ll"), &[
        ("sample",          "gfx1030", r"\[(v\d), (v\d)\]", "[$2, $1]", "wrong-value"),
        ("sample",          "gfx900",  "dmask:0x5", "dmask:0x6", "wrong-value"),
        ("sample",          "gfx1100", "IMG_2D", "IMG_1D_ARRAY", "wrong-value"),
        ("sample",          "gfx1201", "s_wait_samplecnt", "s_wait_loadcnt", "missing-wait"),
        ("one_channel",     "gfx803",  " da", "", "wrong-value"),
        ("one_channel",     "gfx900",  " unorm", "", "wrong-value"),
        ("gather",          "gfx900",  "dmask:0x2", "dmask:0x1", "wrong-value"),
        ("resident",        "gfx900",  r"(v_mov_b32_e32 v\d), 0\n", "$1, 2\n", "wrong-value"),
        ("store_then_load", "gfx900",  r"(\timage_store.*\n)(\timage_load.*\n)", "$2$1", "wrong-value"),
        ("store_then_load", "gfx900",  r"image_store.*", "", "missing-effect"),
        ("exchange",        "gfx900",  " glc", "", "wrong-value"),
        ("typed",           "gfx1030", "32_32_FLOAT", "32_32_UINT", "wrong-value"),
    ]);
    assert_caught(HALVES, &[("f", "gfx900", "dmask:0x9", "dmask:0x3", "wrong-value")]);
}

#[test]
#[rustfmt::skip]
fn a_wrong_export_message_or_clock_fails() {
    assert_caught(&fixture("pixels.ll"), &[
        ("exports", "gfx900",  " done", "", "missing-effect"),
        ("exports", "gfx1201", "mrt0 v0, v1", "mrt0 v1, v0", "wrong-value"),
        ("exports", "gfx900",  r"(exp mrt0.*)", "$1\nv_mov_b32 v0, 0", "missing-wait"),
        ("message", "gfx1030", r"s_cbranch_execz.*", "", "stray-effect"),
        ("message", "gfx1030", "m0, s0", "m0, s1", "wrong-value"),
        ("clocks",  "gfx900",  "s_memtime", "s_memrealtime", "missing-effect"),
        ("clocks",  "gfx900",  "LDS_ALLOC, 0, 8", "LDS_ALLOC, 1, 8", "missing-effect"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wrong_interpolation_fails() {
    assert_caught(FROM_LDS, &[
        ("f", "gfx900", r"attr2\.y", "attr2.z", "wrong-value"),
        ("f", "gfx900", " high", "", "wrong-value"),
        ("f", "gfx900", ", -v", ", v", "wrong-value"),
    ]);
    assert_caught(IN_REGISTERS, &[
        ("f", "gfx1100", "wait_exp:0", "wait_exp:1", "missing-wait"),
        ("f", "gfx1201", "m0, s0", "m0, 0", "wrong-value"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_wrong_lanes_fail() {
    let (whole_quads, exact) = (r"s_wqm_b64 exec, exec", r"s_and_b64 exec, exec, s\[\d+:\d+\]");
    let kills = "(?s)s_andn2_b64 exec, exec, vcc(.*?)s_andn2_b64 exec, exec, vcc";
    let before_store = format!(r"(?s){exact}(\n[^_]*image_sample.*image_store)");
    assert_caught(&fixture("images.ll"), &[("sample", "gfx900", whole_quads, "", "wrong-value")]);
    assert_caught(&fixture("pixels.ll"), &[
        ("kill",            "gfx900", "s_andn2_b64 exec, exec, vcc", "", "missing-effect"),
        ("kill_and_return", "gfx900", kills, "s_andn2_b64 s[0:1], exec, vcc$1", "callee-saved"),
        ("demote",          "gfx900", r"s_wqm_b64 (s\S+ s\S+)", "s_mov_b64 $1", "wrong-value"),
        ("demote",          "gfx900", &before_store, "$1", "stray-effect"),
        ("derivative",      "gfx900", whole_quads, "", "wrong-value"),
        ("all_lanes",       "gfx900", "exec, 0xff", "exec, 0x7f", "callee-saved"),
    ]);
}

#[test]
fn a_converting_access_beside_an_ordinary_one_leaves_a_gap() {
    let ir = "define amdgpu_vs float @f(<4 x i32> inreg %buffer, float %x) {\n\
        call void @llvm.amdgcn.raw.tbuffer.store.f32(float %x, <4 x i32> %buffer, i32 0, i32 0, i32 5, i32 0)\n\
        %y = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 0, i32 0, i32 0)\n\
        ret float %y\n}\n";
    let command = "verify f.ll --target gfx900 --denormal ieee --isel sdag";
    let outcome = Project::new().write("f.ll", ir).results(command);
    assert_eq!(outcome.results[0]["gaps"][0]["kind"], "effect-not-checked", "{}", outcome.text);
}
