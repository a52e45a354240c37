//! Calls, symbols, images and the other effects in the output of passes.

use itertools::Itertools;

use crate::mir::{cause_of_fault, test_of, with_faulty_passes};
use crate::support::Project;

const TRANSLATED: &str = "-global-isel -stop-after=irtranslator";
const LEGALIZED: &str = "-global-isel -stop-after=legalizer";
const BANKED: &str = "-global-isel -stop-after=regbankselect";
const SELECTED: &str = "-stop-after=finalize-isel";
const FRAMED: &str = "-stop-after=prologepilog";

/// Holds that `@f` is right wherever llc stops, and that each edit is found wrong in all of them.
fn assert_faults_are_found(ir: &str, chips: &[&str], stops: &[&str], sed_scripts: &[&str]) {
    let line =
        |(chip, stop)| format!("; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu={chip} {stop} < %s\n");
    let (lines, project) =
        (chips.iter().cartesian_product(stops).map(line).join(""), Project::new());
    let is_for_compute = !ir.contains("amdgpu_ps") && !ir.contains("amdgpu_cs");
    project
        .write("t.ll", if is_for_compute { lines.replace("amdpal", "amdhsa") } else { lines } + ir);
    let (verify, count) = ("verify --run-lines t.ll --function f", chips.len() * stops.len());
    let right = project.results(verify);
    assert_eq!(right.statuses(), vec!["pass"; count], "{}", right.text);
    for script in sed_scripts {
        let wrong = with_faulty_passes(&project, script).results(&format!("{verify} --llc ./llc"));
        assert_eq!(wrong.statuses(), vec!["fail"; count], "{script}\n{}", wrong.text);
    }
}

#[test]
fn a_call_has_to_reach_its_callee_with_its_arguments() {
    let ir = "
        declare i32 @outside(i32, <32 x i32>)
        define i32 @inside(i32 %x) noinline {
          %y = mul i32 %x, %x
          ret i32 %y
        }
        define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %x) {
          %many = insertelement <32 x i32> zeroinitializer, i32 77, i32 31
          %a = call i32 @outside(i32 %x, <32 x i32> %many)
          %b = call i32 @inside(i32 %a)
          %sum = sub i32 %b, %x
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }";
    let faults = [r"s/ 77\b/ 78/", r"/GLOBAL_VALUE|amdgpu-gotprel32/s/@outside/@inside/g"];
    assert_faults_are_found(ir, &["gfx900"], &[TRANSLATED, BANKED, SELECTED, FRAMED], &faults);
}

#[test]
fn a_tail_call_returns_in_its_callers_place() {
    let ir = "
        declare i32 @outside(i32, i32)
        define i32 @f(i32 %x) {
          %y = tail call i32 @outside(i32 77, i32 %x)
          ret i32 %y
        }";
    assert_faults_are_found(ir, &["gfx1100"], &[TRANSLATED, SELECTED], &[r"s/ 77\b/ 78/"]);
}

#[test]
fn a_chain_call_has_to_set_the_lanes_that_go_on() {
    let ir = "
        declare amdgpu_cs_chain void @next(i32 inreg, i32)
        define amdgpu_cs_chain void @f(i32 inreg %s, i32 %v) {
          call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(
              ptr @next, i32 77, i32 inreg %s, i32 %v, i32 0)
          unreachable
        }";
    assert_faults_are_found(ir, &["gfx1100"], &[SELECTED], &[r"s/ 77\b/ 78/"]);
}

#[test]
fn a_result_that_is_too_large_for_the_registers_goes_through_memory() {
    let ir = "
        declare [40 x i32] @outside()
        define [40 x i32] @f() {
          %given = call [40 x i32] @outside()
          %all = insertvalue [40 x i32] %given, i32 77, 7
          ret [40 x i32] %all
        }";
    assert_faults_are_found(ir, &["gfx900"], &[TRANSLATED, SELECTED], &[r"s/ 77\b/ 78/"]);
}

#[test]
fn a_variable_is_found_by_its_address() {
    let ir = "
        @table = internal addrspace(4) constant [2 x i32] [i32 5, i32 9]
        @decoy = internal addrspace(4) constant [2 x i32] [i32 5, i32 8]
        @exported = external addrspace(1) global i32
        @imported = external addrspace(1) global i32
        define void @f(i1 %second) {
          %index = zext i1 %second to i32
          %place = getelementptr i32, ptr addrspace(4) @table, i32 %index
          %value = load i32, ptr addrspace(4) %place
          store i32 %value, ptr addrspace(1) @exported
          ret void
        }";
    let faults = ["/^body/,$s/@table/@decoy/g", "/^body/,$s/@exported/@imported/g"];
    assert_faults_are_found(ir, &["gfx900"], &[TRANSLATED, LEGALIZED, SELECTED], &faults);
}

/// Each word of the address takes the register of the one before it.
const OTHER_ARGUMENT: &str = r"s/COPY \$vgpr1$/COPY $vgpr0/";

#[test]
fn an_image_has_to_get_its_address() {
    let ir = "
        define amdgpu_ps <2 x half> @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, half %s,
                                       half %t, half %level) {
          %texel = call <2 x half> @llvm.amdgcn.image.sample.l.2d.v2f16.f16(i32 5, half %s, half %t,
              half %level, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 2)
          ret <2 x half> %texel
        }";
    let faults = [OTHER_ARGUMENT, "/IMAGE|image.sample/s/, 5, /, 6, /"];
    let chips = ["gfx900", "gfx1030", "gfx1200"];
    assert_faults_are_found(ir, &chips, &[TRANSLATED, LEGALIZED, SELECTED], &faults);
}

#[test]
fn derivatives_are_demanded_once_whole_quads_run() {
    let ir = "
        define amdgpu_ps float @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s,
                                  float %t) {
          %sum = fadd float %s, %t
          %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %sum,
              <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
          ret float %texel
        }";
    assert_faults_are_found(ir, &["gfx900"], &[LEGALIZED, SELECTED], &[OTHER_ARGUMENT]);
    assert_faults_are_found(ir, &["gfx900"], &["-stop-after=si-wqm", FRAMED], &["/S_WQM/d"]);
}

#[test]
fn a_status_has_to_start_as_zero_once_selection_is_finalized() {
    let ir = "
        define amdgpu_ps float @f(<4 x i32> inreg %buffer, i32 %index) {
          %both = call { float, i32 } @llvm.amdgcn.struct.buffer.load.format.sl_f32i32s(
              <4 x i32> %buffer, i32 %index, i32 0, i32 0, i32 0)
          %status = extractvalue { float, i32 } %both, 1
          %result = bitcast i32 %status to float
          ret float %result
        }";
    let early = [LEGALIZED, "-global-isel -stop-after=instruction-select"];
    assert_faults_are_found(ir, &["gfx900"], &early, &[r"s/COPY \$sgpr1$/COPY $sgpr0/"]);
    let untied = r"s/, implicit %[0-9]+\(tied-def 0\)//";
    assert_faults_are_found(ir, &["gfx900"], &[SELECTED], &[untied]);
}

#[test]
fn a_loop_over_the_resources_of_the_lanes_has_to_compare_all_of_each() {
    let ir = "
        define amdgpu_ps void @f(<4 x i32> %buffer, i32 %offset, <3 x half> %data) {
          call void @llvm.amdgcn.raw.tbuffer.store.v3f16(<3 x half> %data, <4 x i32> %buffer,
              i32 %offset, i32 0, i32 75, i32 0)
          ret void
        }";
    let faults = ["s/, 75,/, 74,/", "s/= G_AND /= G_OR /; s/= S_AND_B64 /= S_OR_B64 /"];
    assert_faults_are_found(ir, &["gfx803", "gfx900"], &[BANKED, SELECTED], &faults);
}

#[test]
fn what_is_interpolated_has_to_be_exported() {
    let ir = "
        define amdgpu_ps void @f(i32 inreg %parameters, float %i, float %j) {
          %first = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 7, i32 %parameters)
          %both = call float @llvm.amdgcn.interp.p2(float %first, float %j, i32 1, i32 7,
              i32 %parameters)
          call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %parameters)
          call void @llvm.amdgcn.exp.f32(i32 0, i32 9, float %both, float poison, float poison,
              float %j, i1 true, i1 true)
          ret void
        }";
    let faults = [OTHER_ARGUMENT, "/^body/,$s/, 7,/, 6,/", "/^body/,${/SENDMSG|sendmsg/d}"];
    assert_faults_are_found(ir, &["gfx1030"], &[LEGALIZED, SELECTED], &faults);
}

#[test]
fn a_value_for_the_whole_wave_is_a_copy_where_no_lane_reads_another() {
    let ir = "
        define amdgpu_ps float @f(float %a, float %b) {
          %sum = fadd float %a, %b
          %all = call float @llvm.amdgcn.strict.wwm.f32(float %sum)
          ret float %all
        }";
    assert_faults_are_found(ir, &["gfx900"], &[SELECTED], &[OTHER_ARGUMENT]);
}

#[test]
fn fences_prefetches_and_clocks_have_generic_opcodes() {
    let ir = "
        define i32 @f(ptr %p, i32 %count) {
          %slots = alloca i32, i32 %count, addrspace(5)
          call void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)
          fence acq_rel
          %time = call i64 @llvm.readcyclecounter()
          %low = trunc i64 %time to i32
          %result = add i32 %low, 77
          ret i32 %result
        }";
    assert_faults_are_found(ir, &["gfx900"], &[TRANSLATED], &[r"s/ 77\b/ 78/"]);
}

#[test]
fn written_mir_has_to_keep_its_effects() {
    let test = |body| test_of("-mcpu=gfx900 -run-pass=machine-cp", "", body);
    let export = test(
        "EXP_DONE 0, $vgpr0, $vgpr1, $vgpr2, $vgpr3, -1, 0, 15, implicit $exec
         S_ENDPGM 0",
    );
    assert_eq!(cause_of_fault(&export, "/EXP_DONE/d"), "missing-effect");
    cause_of_fault(&export, r"/EXP_DONE/s/vgpr3/vgpr2/");
    let chain = "SI_CS_CHAIN_TC_W64 $sgpr2_sgpr3, 0, 0, 77, amdgpu_allvgprs, implicit $vgpr0";
    cause_of_fault(&test(chain), "s/ 77,/ 76,/");
    let call = test(
        "$vgpr40 = V_NOT_B32_e32 $vgpr1, implicit $exec
         $sgpr30_sgpr31 = SI_CALL $sgpr2_sgpr3, 0, csr_amdgpu, implicit $vgpr0
         S_ENDPGM 0, implicit $vgpr40",
    );
    cause_of_fault(&call, r"s/^( *)\$vgpr40 = .*/&\n\1$vgpr0 = COPY $vgpr40/");
}
