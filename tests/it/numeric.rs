//! `gfxcheck verify`, and the numeric check of suites.

use std::process::Command;

use crate::support::{MULTIPLY_ADD, ONE_CELL, Outcome, Project, shared};

/// Checks assembly that is written here, with ` / ` between its lines.
pub fn verify_assembly(ir: &str, assembly: &str, flags: &str) -> Outcome {
    let project = Project::new();
    project
        .write("t.ll", ir)
        .write("t.s", format!("f:\n{}\ns_setpc_b64 s[30:31]\n", assembly.replace(" / ", "\n")));
    project.results(&format!("verify t.ll --asm t.s {flags}"))
}

pub fn verdict(ir: &str, assembly: &str, flags: &str) -> String {
    verify_assembly(ir, assembly, flags).statuses().concat()
}

pub fn function(signature: &str, body: &str) -> String {
    format!("define {signature} {{\n{}\n}}\n", body.replace(" / ", "\n"))
}

const FMA: &str = "v_fma_f32 v0, v0, v1, v2";
const MAD: &str = "v_mad_f32 v0, v0, v1, v2";
const MUL_ADD: &str = "v_mul_f32 v0, v0, v1 / v_add_f32 v0, v0, v2";

#[test]
fn flags_and_mode_decide_which_forms_are_right() {
    let split = MULTIPLY_ADD.replace("contract ", "");
    let half_flagged = MULTIPLY_ADD.replace("fmul contract", "fmul");
    let flushing =
        split.replace(") {", ") \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\" {");
    let expectations = [
        (MULTIPLY_ADD, "ieee", ["pass", "fail", "pass"]),
        (MULTIPLY_ADD, "preserve-sign", ["pass", "pass", "pass"]),
        (&split, "ieee", ["fail", "fail", "pass"]),
        (&half_flagged, "preserve-sign", ["fail", "pass", "pass"]),
        (&flushing, "ieee", ["fail", "pass", "pass"]),
    ];
    for (ir, mode, expected) in expectations {
        assert_eq!(
            [FMA, MAD, MUL_ADD].map(|assembly| verdict(
                ir,
                assembly,
                &format!("--target gfx900 --denormal {mode}")
            )),
            expected,
            "{ir} {mode}"
        );
    }
}

#[test]
fn a_product_fused_with_the_sum_before_it_needs_contract_on_both() {
    let product = |sum_flags: &str| {
        function(
            "float @f(float %a, float %b)",
            &format!(
                "%s = fadd {sum_flags} float %a, 1.0 / %r = fmul contract ninf float %s, %b / \
                 ret float %r"
            ),
        )
    };
    let (fused, as_written) =
        ("v_fma_f32 v0, v0, v1, v1", "v_add_f32 v0, 1.0, v0 / v_mul_f32 v0, v0, v1");
    assert_eq!(verdict(&product("contract"), as_written, "--target gfx900"), "pass");
    assert_eq!(verdict(&product("contract"), fused, "--target gfx900"), "pass");
    assert_eq!(verdict(&product(""), fused, "--target gfx900"), "fail");
}

#[test]
fn what_llc_may_drop_does_not_stand_in_the_way_of_a_contraction() {
    let flags = "--target gfx900 --denormal ieee";
    let through = |step: &str| {
        let body = format!(
            "%p = fmul contract float %a, %b / %q = {step} / \
                %r = fadd contract float %q, %c / ret float %r"
        );
        verdict(&function("float @f(float %a, float %b, float %c)", &body), FMA, flags)
    };
    let steps = ["fsub nsz float %p, -0.0", "fmul float %p, 1.0", "fdiv float %p, 1.0"];
    assert_eq!(steps.map(through), ["pass"; 3]);
    // Adding +0 changes the sign of a zero, so it stays, and it rounds its operand.
    assert_eq!(["fsub float %p, -0.0", "fadd float 0.0, %p"].map(through), ["fail"; 2]);

    let there_and_back = |[narrowing, widening]: [&str; 2]| {
        let body = format!(
            "%h = fptrunc {narrowing} float %a to half / \
                %r = fpext {widening} half %h to float / ret float %r"
        );
        verdict(&function("float @f(float %a)", &body), "s_nop 0", flags)
    };
    let all = "nnan ninf contract";
    let pairs = [["contract", all], ["", all], ["contract", "contract"]];
    assert_eq!(pairs.map(there_and_back), ["pass", "fail", "fail"]);
}

#[test]
fn a_computed_constant_is_an_identity_as_a_written_one_is() {
    let times = |bits: u32| {
        let body = format!(
            "%i = or i32 {bits}, -2147483648 / %c = bitcast i32 %i to float / \
                %r = fmul float %c, %a / ret float %r"
        );
        let (ir, code) = (function("float @f(float %a)", &body), "v_xor_b32 v0, 0x80000000, v0");
        verdict(&ir, code, "--target gfx900 --denormal preserve-sign")
    };
    assert_eq!([1.0_f32, 2.0].map(f32::to_bits).map(times), ["pass", "fail"]);
}

#[test]
fn a_bf16_that_is_only_rounded_up_to_a_normal_one_may_be_flushed() {
    let project = Project::new();
    let halving = "%r = fmul bfloat %a, 0.5 / ret bfloat %r";
    project.write("t.ll", function("bfloat @f(bfloat %a)", halving));
    let verify = "verify t.ll --target gfx900 --denormal preserve-sign --isel sdag";
    assert_eq!(project.results(verify).exits(0).column("basis"), ["exhaustive"]);
}

#[test]
fn the_default_search_finds_conversions_that_round_twice_or_lose_a_nan() {
    let through_f32 = "v_cvt_f32_f64 v0, v[0:1] / v_cvt_f16_f32 v0, v0";
    let to_bf16 = "v_bfe_u32 v1, v0, 16, 1 / v_add_u32 v0, v1, v0 / v_add_u32 v0, 0x7fff, v0 / \
                   v_lshrrev_b32 v0, 16, v0";
    let faults = [
        (
            "half @f(double %a)",
            "%r = fptrunc double %a to half / ret half %r",
            through_f32.to_owned(),
        ),
        (
            "half @f(double %a, double %b, double %c)",
            "%p = fmul double %a, %b / %s = fadd double %c, %p / \
             %r = fptrunc double %s to half / ret half %r",
            format!(
                "v_mul_f64 v[0:1], v[0:1], v[2:3] / v_add_f64 v[0:1], v[0:1], v[4:5] / \
                 {through_f32}"
            ),
        ),
        (
            "bfloat @f(i32 %a)",
            "%r = sitofp i32 %a to bfloat / ret bfloat %r",
            format!("v_cvt_f32_i32 v0, v0 / {to_bf16}"),
        ),
        (
            "bfloat @f(float %a)",
            "%r = fptrunc float %a to bfloat / ret bfloat %r",
            to_bf16.to_owned(),
        ),
    ];
    for (signature, body, assembly) in faults {
        for seed in 0..3 {
            let flags = format!("--target gfx900 --seed {seed}");
            assert_eq!(
                verdict(&function(signature, body), &assembly, &flags),
                "fail",
                "{signature} {flags}"
            );
        }
    }
}

#[test]
fn conversions_in_software_pass() {
    let functions = [
        function("half @f(double %a)", "%r = fptrunc double %a to half / ret half %r"),
        function("bfloat @g(float %a)", "%r = fptrunc float %a to bfloat / ret bfloat %r"),
    ];
    Project::new()
        .write("t.ll", functions.concat())
        .run("verify t.ll --target gfx900,gfx1030 --isel sdag --denormal ieee --strict")
        .exits(0);
}

#[test]
fn a_minimum_that_picks_one_of_two_denormals_that_read_the_same_is_only_disputed() {
    let minimum = function(
        "float @f(float %a, float %b)",
        "%r = call float @llvm.minimumnum.f32(float %a, float %b) / ret float %r",
    );
    let project = Project::new();
    project.write("t.ll", minimum).write("t.s", "f:\nv_mov_b32 v0, v1\ns_setpc_b64 s[30:31]\n");
    let cases = [("preserve-sign", "c,12"), ("preserve-sign", "8000000c,12"), ("ieee", "c,12")];
    let certainties = cases.map(|(mode, inputs)| {
        let flags = format!("--target gfx900 --denormal {mode} --inputs {inputs}");
        project.results(&format!("verify t.ll --asm t.s {flags}")).column("certainty").concat()
    });
    assert_eq!(certainties, ["disputed", "certain", "certain"]);
}

#[test]
fn a_register_of_the_wrong_width_is_not_guessed_at() {
    let double = MULTIPLY_ADD.replace("float", "double");
    let verdicts = [
        "v[0:1], v[0:1], v[2:3], v[4:5]",
        "v0, v[0:1], v[2:3], v[4:5]",
        "v[0:1], v[0:1], v[2:3], v[4:7]",
    ]
    .map(|operands| verdict(&double, &format!("v_fma_f64 {operands}"), "--target gfx900"));
    assert_eq!(verdicts, ["pass", "fail", "fail"]);
}

#[test]
fn only_reassoc_permits_regrouping() {
    let sum = |flags: &str| {
        function(
            "float @f(float %a, float %b, float %c)",
            &format!(
                "%s = fadd {flags} float %a, %b / %r = fadd {flags} float %s, %c / ret float %r"
            ),
        )
    };
    let regrouped = "v_add_f32 v1, v1, v2 / v_add_f32 v0, v0, v1";
    assert_eq!(verdict(&sum("contract"), regrouped, "--target gfx900"), "fail");
    assert_eq!(verdict(&sum("reassoc"), regrouped, "--target gfx900"), "pass");
    assert_eq!(verdict(&sum("reassoc"), "v_add_f32 v0, v0, v1", "--target gfx900"), "fail");
    let cancelling =
        sum("reassoc").replace("fadd reassoc float %s, %c", "fsub reassoc float %s, %b");
    assert_eq!(verdict(&cancelling, "", "--target gfx900"), "pass");
}

#[test]
fn poison_and_nsz_excuse_only_what_they_cover() {
    let add_zero = |flags: &str| {
        function("float @f(float %a)", &format!("%r = fadd {flags} float %a, 0.0 / ret float %r"))
    };
    assert_eq!(
        ["", "nsz", "nnan"].map(|flags| verdict(&add_zero(flags), "", "--target gfx900")),
        ["fail", "pass", "fail"]
    );
    let minus_itself = |flags: &str| {
        function("float @f(float %a)", &format!("%r = fsub {flags} float %a, %a / ret float %r"))
    };
    assert_eq!(
        ["", "nnan"].map(|flags| verdict(
            &minus_itself(flags),
            "v_mov_b32 v0, 0",
            "--target gfx900"
        )),
        ["fail", "pass"]
    );
    assert_eq!(
        verdict(&function("float @f()", "ret float poison"), "", "--target gfx900"),
        "unverified"
    );
}

#[test]
fn the_functions_own_constants_are_tried() {
    let choose = |compare: &str, ty: &str| {
        function(
            &format!("i32 @f({ty} %a)"),
            &format!("%is = {compare} / %r = zext i1 %is to i32 / ret i32 %r"),
        )
    };
    let cases = [
        (choose("icmp ult i32 %a, 1000", "i32"), "v_cmp_gt_u32 vcc, ?, v0", ["0x3e8", "0x3e9"]),
        (
            choose("fcmp oeq float %a, 1234.5", "float"),
            "v_cmp_eq_f32 vcc, ?, v0",
            ["0x449a5000", "0x449a5001"],
        ),
    ];
    for (ir, compare, constants) in cases {
        let assembly =
            |constant| format!("{} / v_cndmask_b32 v0, 0, 1, vcc", compare.replace('?', constant));
        assert_eq!(
            constants.map(|constant| verdict(&ir, &assembly(constant), "--target gfx900")),
            ["pass", "fail"]
        );
    }
}

#[test]
fn unused_registers_and_halves_hold_garbage() {
    let widen = function(
        "i32 @f(half %a)",
        "%n = fadd half %a, %a / %b = bitcast half %n to i16 / %r = zext i16 %b to i32 / \
         ret i32 %r",
    );
    let add = "v_add_f16 v0, v0, v0";
    assert_eq!(
        ["gfx900", "gfx1030"].map(|chip| verdict(&widen, add, &format!("--target {chip}"))),
        ["pass", "fail"]
    );
    assert_eq!(
        verdict(&function("float @f()", "ret float 0.0"), "v_mov_b32 v0, v7", "--target gfx900"),
        "fail"
    );
}

#[test]
fn what_is_not_modelled_is_named_and_neither_passes_nor_fails() {
    let cases = [
        (MULTIPLY_ADD.to_owned(), "s_rfe_b64 s[0:1]", "the instruction `s_rfe_b64`"),
        (MULTIPLY_ADD.to_owned(), "ds_read_b32 v0, v0 gds", "`gds`"),
        (MULTIPLY_ADD.to_owned(), ".long 0x7e000280 / v_fma_f32 v0, v0, v1, v2", "among the code"),
        (
            function("void @f()", "call void asm \"s_endpgm\", \"\"() / ret void"),
            "",
            "`s_endpgm` in inline assembly",
        ),
        (
            function("void @f()", "call void @llvm.amdgcn.s.sethalt(i32 1) / ret void"),
            "",
            "`llvm.amdgcn.s.sethalt`",
        ),
        (
            MULTIPLY_ADD.replace(") {", ") \"denormal-fp-math\"=\"positive-zero\" {"),
            FMA,
            "the denormal mode `positive-zero`",
        ),
    ];
    for (ir, assembly, name) in cases {
        assert_eq!(
            verify_assembly(&ir, assembly, "--target gfx900").exits(2).says(name).statuses(),
            ["unverified"]
        );
    }
}

#[test]
fn a_failure_shows_a_witness_that_replays() {
    let project = Project::new();
    project.write(
        "t.ll",
        function(
            "half @f(float %x, float %y)",
            "%p = fmul float %x, %y / %h = fptrunc float %p to half / ret half %h",
        ),
    );
    let cell = "verify t.ll --target gfx1030 --denormal ieee --isel sdag";
    let outcome = project.results(cell).exits(1);
    assert_eq!(project.results(cell).results, outcome.results, "the search is repeatable");
    Outcome::of(
        Command::new("sh").args(["-c", outcome.column("command")[0]]).current_dir(project.path("")),
    )
    .exits(1);
    let replayed = project.results(&format!("{cell} --inputs c0400000,0")).exits(1);
    assert_eq!(
        replayed.results[0]["witness"],
        serde_json::json!({"inputs": ["0xc0400000", "0x00000000"],
                           "got": "0x0000", "allowed": ["0x8000"]})
    );
    replayed.says("%x = 0xc0400000 (-3.0)").says("v_fma_mixlo_f16 v0, v0, v1, 0");
    project.run(&format!("{cell} --inputs 40400000,0")).exits(0).says("compared 1 input:");
    project
        .run(&format!("{cell} --llc llc-16 --samples 2000 --seed 7"))
        .exits(0)
        .says("compared 2000 inputs");
}

/// Correct code that uses what llc puts around a multiply-add.
const SURROUNDINGS: &str = r#"
define float @on_the_stack(<16 x float> %a, <15 x float> %b, half %h, double %d) {
  %x = extractelement <15 x float> %b, i32 14
  %y = fpext half %h to float
  %z = fptrunc double %d to float
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}
define float @in_sgprs(float inreg %a, <4 x float> inreg %b, float %c) {
  %x = extractelement <4 x float> %b, i32 3
  %r = call float @llvm.fma.f32(float %a, float %x, float %c)
  ret float %r
}
define amdgpu_ps float @doubled(float %a, float %b) "no-signed-zeros-fp-math"="true" {
  %s = fadd float %a, %b
  %r = fmul nsz float %s, 2.0
  ret float %r
}
define float @clamped(float %a, float %b) {
  %abs = call float @llvm.fabs.f32(float %a)
  %s = fsub float %b, %abs
  %low = call float @llvm.maxnum.f32(float %s, float 0.0)
  %r = call float @llvm.minnum.f32(float %low, float 1.0)
  ret float %r
}
define { double, i1 } @chosen(double %a, double %b, i32 %n) {
  %less = fcmp ult double %a, %b
  %scaled = call double @llvm.fma.f64(double %a, double 1.0e+10, double 0.5)
  %count = sitofp i32 %n to double
  %signed = call double @llvm.copysign.f64(double %count, double %b)
  %r = select i1 %less, double %scaled, double %signed
  %one = insertvalue { double, i1 } poison, double %r, 0
  %both = insertvalue { double, i1 } %one, i1 %less, 1
  ret { double, i1 } %both
}
define <3 x half> @shuffled(<3 x half> %a, i32 %bits) {
  %b = bitcast i32 %bits to <2 x half>
  %wide = shufflevector <2 x half> %b, <2 x half> <half 3.0, half poison>,
                        <3 x i32> <i32 1, i32 2, i32 0>
  %negated = fneg <3 x half> %wide
  %r = fmul <3 x half> %a, %negated
  ret <3 x half> %r
}
define signext i16 @masked(i16 %a, i64 %b) {
  %shifted = ashr i64 %b, 37
  %low = trunc i64 %shifted to i16
  %r = add i16 %a, %low
  ret i16 %r
}
declare float @llvm.fma.f32(float, float, float)
declare double @llvm.fma.f64(double, double, double)
declare float @llvm.fabs.f32(float)
declare float @llvm.minnum.f32(float, float)
declare float @llvm.maxnum.f32(float, float)
declare double @llvm.copysign.f64(double, double)
"#;

#[test]
fn correct_code_passes_on_every_generation() {
    let project = Project::new();
    project.write("t.ll", SURROUNDINGS);
    for result in project.results("verify t.ll --target all,hawaii --llc llc-19").results {
        // llc 19 really lacks gfx12's waits for SGPRs. Anything else would be a further cause.
        if result["target"] == "gfx1201" && result["status"] == "fail" {
            let mut failures =
                result["other_causes"].as_array().into_iter().flatten().chain([&result]);
            assert!(failures.all(|it| it["deviation"] == "sgpr-write-is-not-awaited"), "{result}");
            continue;
        }
        let is_unknown = result["target"] == "gfx950" || result["target"] == "gfx1250";
        assert_eq!(result["status"], if is_unknown { "skipped" } else { "pass" }, "{result}");
    }
    // With 16-bit registers, GlobalISel 22 really takes the low half of `%b` for its high half.
    for result in project.results("verify t.ll --target all,hawaii").results {
        let is_miscompiled = result["function"] == "shuffled"
            && result["target"].as_str().is_some_and(|chip| chip.starts_with("gfx11"))
            && result["isel"] == "gisel";
        assert_eq!(result["status"], if is_miscompiled { "fail" } else { "pass" }, "{result}");
    }
}

#[test]
fn a_new_fault_in_a_case_with_a_known_one_still_fails() {
    let selection = "run fpext-mix --function sub_strict --target gfx900 \
                     --denormal preserve-sign --isel sdag --checks shape,numeric";
    let project = Project::new();
    assert_eq!(project.results(selection).exits(0).statuses(), ["pass", "known"]);
    project.miscompiling_llc("s/-v2/v2/");
    assert_eq!(
        project.results(&format!("{selection} --llc ./llc")).exits(1).statuses(),
        ["pass", "fail"]
    );
    project
        .run("bless fpext-mix --function sub_strict --target gfx900 --llc ./llc")
        .exits(1)
        .says("does not permit");
}

#[test]
#[ignore = "needs ../shared"]
fn known_miscompiles_are_found_and_their_controls_pass() {
    let verify = |file: &str, flags: &str| {
        Project::new().results(&format!(
            "verify {} --isel sdag {flags}",
            shared(&format!("miscompiles/{file}.ll"))
        ))
    };
    let rows = [
        (
            "narrowed-product-loses-zero-sign",
            "--target gfx1030 --denormal ieee",
            "c0400000,0",
            ["0x0000", "0x8000"],
            Some("--target gfx1030 --llc llc-16"),
        ),
        (
            "half-fma-rounds-twice",
            "--target gfx6 --denormal ieee",
            "3e00,3c01,8001",
            ["0x3e02", "0x3e01"],
            Some("--target gfx803"),
        ),
        (
            "widened-product-skips-rounding",
            "--function add --target gfx900 --denormal preserve-sign",
            "3c01,3c01,bf800000",
            ["0x3b001000", "0x3b000000"],
            Some("--target gfx900 --denormal ieee"),
        ),
        (
            "mad-mix-flushes-half",
            "--function result --target gfx900 --denormal preserve-sign",
            "37800000,3f800000,0",
            ["0x0000", "0x0100"],
            None,
        ),
    ];
    for (file, cell, inputs, [got, right], control) in rows {
        for flags in ["--llc llc-19", "--seed 0", "--seed 1", "--seed 2", "--seed 3"] {
            let outcome = verify(file, &format!("{cell} {flags}")).exits(1);
            assert_eq!(
                outcome.column("certainty") == ["assumed"],
                control.is_none(),
                "{}",
                outcome.text
            );
        }
        let witness = &verify(file, &format!("{cell} --inputs {inputs}")).results[0]["witness"];
        assert_eq!((&witness["got"], &witness["allowed"]), (&got.into(), &vec![right].into()));
        control.map(|control| verify(file, &format!("{control} --strict")).exits(0));
    }
    // Its high half is right, but on gfx1030 the low one is rounded once where twice is due.
    let cleared = verify("ok-high-half-cleared", "--target gfx900,gfx1030 --denormal ieee");
    assert_eq!(cleared.statuses(), ["pass", "fail"]);
    assert_eq!(cleared.column("cause")[1], "float-rounding-skipped");
    for file in ["ok-packed-constants", "ok-widened-product", "ok-widened-subtraction"] {
        verify(file, "--target gfx900,gfx1030 --denormal ieee --strict").exits(0);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn most_of_llvms_own_multiply_add_tests_are_decided() {
    let files =
        ["mad-mix.ll", "fpext-free.ll", "GlobalISel/fma.ll", "GlobalISel/combine-fma-add-mul.ll"];
    let files = files.map(|file| shared(&format!("upstream/AMDGPU/fma/{file}")));
    let outcome = Project::new().results(&format!("verify {}", files.join(" ")));
    assert!((outcome.count("pass") + outcome.count("fail")) * 100 >= outcome.results.len() * 90);
}

/// llc 19 passes the same SGPRs as llc 18 does at `-O0`.
#[test]
fn an_unoptimised_kernel_of_llc_18_gets_all_its_inputs() {
    let project = Project::new();
    let kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {
      store i32 1, ptr addrspace(1) %p
      ret void
    }";
    let as_18 = "[ \"$1\" = --version ] || exec llc-19 \"$@\"
        llc-19 --version | sed 's/version 19/version 18/'";
    project.write("k.ll", kernel).script("llc", as_18);
    let verify = format!("verify k.ll --llc ./llc --opt-level 0 {ONE_CELL}");
    project.run(&verify).exits(0).says("llc 18").says("1 pass");
}

#[test]
fn a_product_may_be_fused_through_an_operation_only_where_a_select_makes_it_an_identity() {
    let project = Project::new();
    project.write("t.s", "f:\nv_fma_f32 v0, v0, v1, -v2\ns_setpc_b64 s[30:31]\n");
    for (product, arms, operation, exit) in [
        ("fmul contract", "1.0, float 4.0", "fmul float %product, %k", 0),
        ("fmul contract", "1.0, float -1.0", "fmul contract float %k, %product", 0),
        ("fmul contract", "1.0, float 4.0", "fdiv float %product, %k", 0),
        ("fmul contract", "0.0, float 4.0", "fsub float %product, %k", 0),
        ("fmul", "1.0, float 4.0", "fmul float %product, %k", 1),
        ("fmul contract", "4.0, float 1.0", "fmul float %product, %k", 1),
        ("fmul contract", "1.0, float 4.0", "fdiv float %k, %product", 1),
    ] {
        let function = format!(
            "define float @f(float %a, float %b, float %c) {{
              %always = fcmp ueq float %a, %a
              %k = select i1 %always, float {arms}
              %product = {product} float %a, %b
              %passed = {operation}
              %r = fsub contract float %passed, %c
              ret float %r
            }}"
        );
        project
            .write("t.ll", function)
            .run(&format!("verify t.ll --asm t.s {ONE_CELL}"))
            .exits(exit);
    }
}

#[test]
fn the_power_of_exp2_may_stay_unrounded_only_with_contract_on_both() {
    let project = Project::new();
    let function = "define float @f(float %a, float %b) {
      %power = fmul contract float %a, %b
      %r = call contract float @llvm.exp2.f32(float %power)
      ret float %r
    }
    declare float @llvm.exp2.f32(float)";
    project.write(
        "t.s",
        "f:
        v_fma_f32 v0, v0, v1, 0x42800000
        v_exp_f32 v0, v0
        v_ldexp_f32 v0, v0, 0xffffffc0
        s_setpc_b64 s[30:31]",
    );
    // The product is -128.98, so the result is a denormal.
    let verify = "verify t.ll --asm t.s --inputs 0x44073a39,0xbe742c89 --target gfx1030";
    project.write("t.ll", function).run(verify).exits(0);
    for operation in ["fmul", "call"] {
        project.write("t.ll", function.replace(&format!("{operation} contract"), operation));
        project.run(verify).exits(1).says("does not permit");
    }
}

#[test]
fn an_exact_product_leaves_an_approximate_function_no_freedom() {
    let ir = "define float @f(float %a, float %b) {
      %power = fmul contract float %a, %b
      %r = call contract float @llvm.exp2.f32(float %power)
      ret float %r
    }
    declare float @llvm.exp2.f32(float)";
    // 10 * 10 is exact, so the result has to be within an ulp of 2^100.
    let giving = |bits: u32| {
        verdict(ir, &format!("v_mov_b32 v0, {bits}"), "--target gfx900 --inputs 10.0,10.0")
    };
    assert_eq!([0x7180_0001, 0x7180_0004].map(giving), ["pass", "fail"]);
}

#[test]
fn an_approximation_may_reach_a_sum_unrounded_only_with_contract() {
    let project = Project::new();
    for (operation, code, inputs) in [
        (
            "call contract half @llvm.log.f16(half %a)",
            "v_log_f16 v0, v0\nv_fma_f16 v0, v0, 0x398c, -v1",
            "0x3d00,0x3880,0x0000",
        ),
        // 2^16.25 overflows only if it is rounded.
        (
            "call contract half @llvm.exp2.f16(half %a)",
            "v_mov_b32 v0, 0x7983",
            "0x4c10,0x7800,0x0000",
        ),
        // Only the rounded quotient overflows.
        (
            "fdiv afn contract half %a, %c",
            "v_rcp_f16 v2, v2\nv_fma_f16 v0, v0, v2, -v1",
            "0x7663,0x7b53,0x3552",
        ),
    ] {
        let function = format!(
            "define half @f(half %a, half %b, half %c) {{
              %near = {operation}
              %r = fsub contract half %near, %b
              ret half %r
            }}
            declare half @llvm.log.f16(half)
            declare half @llvm.exp2.f16(half)"
        );
        project.write("t.s", format!("f:\n{code}\ns_setpc_b64 s[30:31]\n"));
        let verify = format!("verify t.ll --asm t.s --inputs {inputs} --target gfx1030");
        project.write("t.ll", &function).run(&verify).exits(0);
        project.write("t.ll", function.replacen("contract ", "", 1));
        project.run(&verify).exits(1).says("does not permit");
    }
}

#[test]
fn a_product_may_be_fused_through_a_merge_only_with_contract() {
    let project = Project::new();
    let merges = "define float @phi(float %a, float %b, float %c) {
    entry:
      %always = fcmp ueq float %a, %a
      br i1 %always, label %then, label %end
    then:
      %product = fmul contract float %a, %b
      br label %end
    end:
      %merged = phi float [ %c, %entry ], [ %product, %then ]
      %r = fsub contract float %merged, %c
      ret float %r
    }
    define float @select(float %a, float %b, float %c) {
      %always = fcmp ueq float %a, %a
      %product = fmul contract float %a, %b
      %merged = select i1 %always, float %product, float %c
      %r = fsub contract float %merged, %c
      ret float %r
    }
    define float @element(float %a, float %b, float %c) {
      %always = fcmp ueq float %a, %a
      %index = zext i1 %always to i32
      %product = fmul contract float %a, %b
      %pair = insertelement <2 x float> zeroinitializer, float %product, i32 %index
      %merged = extractelement <2 x float> %pair, i32 %index
      %r = fsub contract float %merged, %c
      ret float %r
    }
    define float @chain(float %a, float %b, float %c) {
    entry:
      %always = fcmp ueq float %a, %a
      %product = fmul contract float %a, %b
      %negated = fneg float %product
      %inner = select i1 %always, float %negated, float %c
      %outer = select nsz i1 %always, float %inner, float %a
      br i1 %always, label %then, label %end
    then:
      %restored = fneg float %outer
      br label %end
    end:
      %merged = phi float [ %c, %entry ], [ %restored, %then ]
      %r = fsub contract float %merged, %c
      ret float %r
    }";
    let fused = |name| format!("{name}:\nv_fma_f32 v0, v0, v1, -v2\ns_setpc_b64 s[30:31]\n");
    project.write("t.s", ["phi", "select", "element", "chain"].map(fused).concat());
    let verify = format!("verify t.ll --asm t.s {ONE_CELL}");
    project.write("t.ll", merges).run(&verify).exits(0).says("4 pass");
    project.write("t.ll", merges.replace("fmul contract", "fmul"));
    project.run(&verify).exits(1).says("4 fail");
}

#[test]
fn a_moved_denormal_is_blamed_on_the_mode_only_if_it_would_be_right_without() {
    let project = Project::new();
    let product = "define float @f(float %a, float %b) {\n%r = fmul float %a, %b\nret float %r\n}";
    project.write("t.ll", product).write("t.s", "f:\nv_mov_b32 v0, v1\ns_setpc_b64 s[30:31]\n");
    let verify = "verify t.ll --asm t.s --target gfx900 --isel sdag --denormal preserve-sign";
    for (factor, cause) in [("0.0", "wrong-value-from-fmul"), ("1.0", "denormal-passed-on")] {
        let outcome = project.results(&format!("{verify} --inputs {factor},0x1"));
        assert_eq!(outcome.column("cause"), [cause]);
    }
}
