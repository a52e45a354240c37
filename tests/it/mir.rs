//! Single passes, judged by executing their input and their output.

use crate::support::Project;

/// A test of one function, which gets `$vgpr0` to `$vgpr3` and `$sgpr0` to `$sgpr3`.
pub fn test_of(flags: &str, header: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!(
        "# RUN: llc -mtriple=amdgcn {flags} -o - %s | FileCheck %s\n---\nname: f\n\
         tracksRegLiveness: true\n{header}body: |\n  bb.0:\n    liveins: $vgpr0, $vgpr1, $vgpr2, \
         $vgpr3, $sgpr0, $sgpr1, $sgpr2, $sgpr3\n{body}...\n"
    )
}

/// `./llc`, whose passes go wrong as sed says. Without a pass, it prints what it was given.
pub fn with_faulty_passes<'p>(project: &'p Project, sed_script: &str) -> &'p Project {
    project.fake_llc(&format!(
        "case \"$*\" in *run-pass=none*) exec llc-22 \"$@\" ;; esac\n\
         llc-22 \"$@\" | sed -E '{sed_script}'"
    ))
}

/// Holds that the passes are right, and that they are found wrong with the edit. Gives the cause.
pub fn cause_of_fault(test: &str, sed_script: &str) -> String {
    let project = Project::new();
    project.write("t.mir", test);
    let right = project.results("verify --run-lines t.mir");
    assert_eq!(right.statuses(), ["pass"], "{}", right.text);
    let wrong =
        with_faulty_passes(&project, sed_script).results("verify --run-lines t.mir --llc ./llc");
    assert_eq!(wrong.statuses(), ["fail"], "{}", wrong.text);
    wrong.column("cause")[0].to_owned()
}

#[test]
fn g_fmad_is_held_to_its_values() {
    let project = Project::new();
    let run = "run g-fmad --checks numeric --target gfx900 --denormal ieee --llc ./llc";
    let right = with_faulty_passes(&project, "").results(run);
    assert_eq!(right.statuses(), ["pass"; 18]);
    let subtracting = with_faulty_passes(&project, "s/G_FADD/G_FSUB/").results(run);
    assert_eq!(subtracting.statuses(), ["fail"; 18]);
}

#[test]
fn a_legalizer_must_not_split_a_fused_multiply_add() {
    let body = "%a:_(s32) = COPY $vgpr0
                %b:_(s32) = COPY $vgpr1
                %c:_(s32) = COPY $vgpr2
                %r:_(s32) = G_FMA %a, %b, %c
                $vgpr0 = COPY %r";
    let split = r"s/^( *)%r:.*G_FMA.*/\1%p:_(s32) = G_FMUL %a, %b\n\1%r:_(s32) = G_FADD %p, %c/";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=legalizer", "", body), split);
}

#[test]
fn the_upper_bits_of_an_extension_are_garbage() {
    let body = "%a:_(s32) = COPY $vgpr0
                %b:_(s16) = G_TRUNC %a
                %sum:_(s16) = G_ADD %b, %b
                %r:_(s32) = G_ZEXT %sum
                $vgpr0 = COPY %r";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=legalizer", "", body), "s/G_ZEXT/G_ANYEXT/");
}

#[test]
fn selected_instructions_are_held_to_the_generic_ones() {
    let body = "%p:vgpr(p1) = COPY $vgpr0_vgpr1
                %a:vgpr(s32) = COPY $vgpr2
                %s:sgpr(s32) = COPY $sgpr0
                %b:vgpr(s32) = COPY %s
                %c:vcc(s1) = G_ICMP intpred(slt), %a, %b
                %v:vgpr(s32) = G_LOAD %p :: (load (s32), addrspace 1)
                %r:vgpr(s32) = G_SELECT %c, %v, %a
                S_ENDPGM 0, implicit %r, implicit %c";
    let header = "legalized: true\nregBankSelected: true\n";
    for chip in ["gfx803", "gfx1200"] {
        let test = test_of(&format!("-mcpu={chip} -run-pass=instruction-select"), header, body);
        cause_of_fault(&test, "s/V_CMP_LT_I32/V_CMP_LT_U32/");
    }
}

#[test]
fn modifiers_that_a_pass_folds_are_executed() {
    let clamped = "%a:vgpr_32 = COPY $vgpr0
        %b:vgpr_32 = nofpexcept V_ADD_F32_e64 0, %a, 1, $vgpr1, 0, 0, implicit $mode, implicit $exec
        %c:vgpr_32 = nofpexcept V_MAX_F32_e64 0, %b, 0, %b, 1, 0, implicit $mode, implicit $exec
        S_ENDPGM 0, implicit %c";
    let shifted = "%a:vgpr_32 = COPY $vgpr0
        %b:vgpr_32 = COPY $vgpr1
        %h:vgpr_32 = V_LSHRREV_B32_e64 16, %a, implicit $exec
        %c:vgpr_32 = V_XOR_B32_e32 %h, %b, implicit $exec
        S_ENDPGM 0, implicit %c";
    let permuted = "%a:vgpr_32 = COPY $vgpr0
        %b:vgpr_32 = COPY $vgpr1
        %z:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
        %m:vgpr_32 = V_MOV_B32_dpp %z, %a, 273, 15, 15, 0, implicit $exec
        %c:vgpr_32 = V_ADD_U32_e32 %m, %b, implicit $exec
        S_ENDPGM 0, implicit %c";
    for (pass, body, fault) in [
        ("si-fold-operands", clamped, "/V_ADD_F32/s/1, 0, implicit/0, 0, implicit/"),
        ("si-peephole-sdwa", shifted, "/_sdwa/s/5, 6, implicit/4, 6, implicit/"),
        ("gcn-dpp-combine", permuted, "/V_ADD_U32_dpp/s/273/274/"),
    ] {
        cause_of_fault(&test_of(&format!("-mcpu=gfx900 -run-pass={pass}"), "", body), fault);
    }
}

#[test]
fn a_spill_comes_back_from_the_frame_that_is_laid_out() {
    let header = "stack:\n  - { id: 0, type: spill-slot, size: 8, alignment: 4 }\n\
                  machineFunctionInfo:\n  scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3\n  \
                  stackPtrOffsetReg: $sgpr32\n";
    let body = "SI_SPILL_V64_SAVE killed $vgpr0_vgpr1, %stack.0, $sgpr32, 0, implicit $exec \
                :: (store (s64) into %stack.0, align 4, addrspace 5)
                $vgpr2_vgpr3 = SI_SPILL_V64_RESTORE %stack.0, $sgpr32, 0, implicit $exec \
                :: (load (s64) from %stack.0, align 4, addrspace 5)
                SI_RETURN implicit $vgpr2_vgpr3";
    let test = test_of("-mcpu=gfx900 -run-pass=prologepilog", header, body);
    cause_of_fault(&test, "/LOAD/s/sgpr32, 4,/sgpr32, 0,/");
}

#[test]
fn a_condition_in_a_scalar_register_is_all_of_that_register() {
    let body = "%word:_(s32) = COPY $sgpr0
                %lowest:_(s1) = G_TRUNC %word
                %a:_(s32) = COPY $sgpr1
                %r:_(s32) = G_SELECT %lowest, %a, %word
                $sgpr0 = COPY %r";
    let test = test_of("-mcpu=gfx900 -run-pass=regbankselect", "legalized: true\n", body);
    cause_of_fault(&test, "s/G_ZEXT/G_ANYEXT/");
}

#[test]
fn an_integer_is_not_taken_for_a_nan() {
    let test =
        test_of("-mcpu=gfx900 -run-pass=si-shrink-instructions", "", "$sgpr0 = S_MOV_B32 -1000");
    cause_of_fault(&test, "s/-1000/-1001/");
}

#[test]
fn a_register_that_is_overwritten_keeps_its_earlier_values_alive() {
    let generic = "%a:_(s32) = COPY $vgpr1
                   %b:_(s32) = G_ADD %a, %a
                   $vgpr0 = COPY %b
                   $vgpr0 = COPY %a";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=legalizer", "", generic), "s/G_ADD/G_SUB/");
    let selected = "%a:vgpr_32 = COPY $vgpr1
                    %b:vgpr_32 = V_ADD_U32_e32 %a, %a, implicit $exec
                    $vgpr0 = COPY %b
                    $vgpr0 = COPY %a";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=machine-cse", "", selected), "s/V_ADD/V_SUB/");
    let partly = "$vgpr4_vgpr5 = V_LSHLREV_B64_e64 7, $vgpr0_vgpr1, implicit $exec
                  $vgpr5 = V_MOV_B32_e32 0, implicit $exec";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=machine-cp", "", partly), "s/e64 7,/e64 6,/");
}

#[test]
fn the_halves_of_a_dual_instruction_read_before_either_writes() {
    let body = "$vgpr0 = V_FMAC_F32_e32 $vgpr1, $vgpr2, $vgpr0, implicit $mode, implicit $exec
                $vgpr1 = V_MOV_B32_e32 $vgpr3, implicit $exec
                S_ENDPGM 0, implicit $vgpr0, implicit $vgpr1";
    let test = test_of("-mcpu=gfx1100 -run-pass=gcn-create-vopd", "", body);
    cause_of_fault(&test, r"/V_DUAL/s/vgpr3/vgpr0/");
}

#[test]
fn a_prologue_has_to_save_what_the_caller_may_rely_on() {
    let header = "machineFunctionInfo:\n  scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3\n  \
                  stackPtrOffsetReg: $sgpr32\n";
    let body = "$vgpr40 = V_NOT_B32_e32 $vgpr1, implicit $exec
                $vgpr0 = V_ADD_U32_e32 $vgpr40, $vgpr0, implicit $exec
                SI_RETURN implicit $vgpr0";
    let test = test_of("-mcpu=gfx900 -run-pass=prologepilog", header, body);
    for fault in ["/LOAD/s/sgpr32, 0,/sgpr32, 4,/", "/BUFFER_/d"] {
        cause_of_fault(&test, fault);
    }
}

#[test]
fn a_resource_that_is_put_together_leads_to_memory() {
    let body = "%r:sgpr_128 = REG_SEQUENCE $sgpr2_sgpr3, %subreg.sub0_sub1, $sgpr0, %subreg.sub2, \
                $sgpr1, %subreg.sub3
                %v:vgpr_32 = BUFFER_LOAD_DWORD_OFFSET %r, 0, 8, 0, 0, implicit $exec
                S_ENDPGM 0, implicit %v";
    cause_of_fault(
        &test_of("-mcpu=gfx1030 -run-pass=machine-cse", "", body),
        "s/0, 8, 0/0, 12, 0/",
    );
}

#[test]
fn an_atomic_gives_its_value_only_if_its_policy_asks_for_it() {
    let body = "%p:vgpr(p1) = COPY $vgpr0_vgpr1
                %a:vgpr(s32) = COPY $vgpr2
                %old:vgpr(s32) = G_ATOMICRMW_XOR %p, %a :: (load store monotonic (s32), addrspace 1)
                $vgpr0 = COPY %old";
    let header = "legalized: true\nregBankSelected: true\n";
    let test = test_of("-mcpu=gfx900 -run-pass=instruction-select", header, body);
    cause_of_fault(&test, "/_RTN/s/0, 1, implicit/0, 0, implicit/");
}

#[test]
fn an_index_counts_from_its_sub_register() {
    let body = "%v:sgpr(<4 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3
                %one:sgpr(s32) = G_CONSTANT i32 1
                %given:sgpr(s32) = COPY $sgpr0
                %bit:sgpr(s32) = G_AND %given, %one
                %index:sgpr(s32) = G_ADD %bit, %one
                %w:sgpr(<4 x s32>) = G_INSERT_VECTOR_ELT %v, %index, %index
                S_ENDPGM 0, implicit %w";
    let header = "legalized: true\nregBankSelected: true\n";
    let test = test_of("-mcpu=gfx1030 -run-pass=instruction-select", header, body);
    cause_of_fault(&test, "/INDIRECT/s/, 11,/, 21,/");
}

#[test]
fn a_store_that_reaches_into_the_next_lanes_data_is_wrong() {
    let body = "%p:_(p1) = COPY $vgpr0_vgpr1
                %v:_(s64) = COPY $vgpr2_vgpr3
                G_STORE %v, %p :: (store (s64), align 2, addrspace 1)";
    let test = test_of("-mcpu=tahiti -run-pass=legalizer", "", body);
    cause_of_fault(&test, "s/G_CONSTANT i64 4$/G_CONSTANT i64 5/");
}

#[test]
fn a_later_pass_has_to_keep_the_waits_that_its_input_has() {
    let body = "$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
                S_WAITCNT 3952
                $vgpr0 = V_NOT_B32_e32 $vgpr2, implicit $exec
                S_ENDPGM 0, implicit $vgpr0";
    let test = test_of("-mcpu=gfx900 -run-pass=si-pre-emit-peephole", "", body);
    assert_eq!(cause_of_fault(&test, "s/3952/3953/"), "missing-wait");
}

#[test]
fn an_address_may_not_change_before_it_is_translated() {
    let body = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0, implicit $exec
                $vgpr0 = V_MOV_B32_e32 7, implicit $exec
                S_ENDPGM 0, implicit $vgpr0";
    let test = test_of("-mcpu=gfx1250 -run-pass=si-insert-waitcnts", "", body);
    assert_eq!(cause_of_fault(&test, "/S_WAIT_XCNT/d"), "unsafe-replay");
}

#[test]
fn waits_and_wait_states_are_demanded_of_the_passes_that_insert_them() {
    let body = "$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
                $sgpr0 = V_READFIRSTLANE_B32 $vgpr2, implicit $exec
                $sgpr1 = V_READLANE_B32 $vgpr3, $sgpr0
                S_ENDPGM 0, implicit $sgpr1";
    let test = |pass| test_of(&format!("-mcpu=gfx900 -run-pass={pass}"), "", body);
    assert_eq!(cause_of_fault(&test("si-insert-waitcnts"), "/S_WAITCNT [1-9]/d"), "missing-wait");
    assert_eq!(cause_of_fault(&test("post-RA-hazard-rec"), "/S_NOP/d"), "missing-wait-states");
}

#[test]
fn what_rests_on_undefined_values_gets_no_verdict() {
    let project = Project::new();
    for (last, reason) in [
        ("S_ENDPGM 0, implicit %c", "all its results rest on undefined values"),
        ("DS_WRITE_B32_gfx9 %c, $vgpr0, 0, 0, implicit $exec", "its addresses rest on undefined"),
    ] {
        let body = format!(
            "%u:vgpr_32 = IMPLICIT_DEF\n\
             %c:vgpr_32 = V_ADD_U32_e32 $vgpr0, %u, implicit $exec\n{last}"
        );
        project.write("t.mir", test_of("-mcpu=gfx900 -run-pass=si-fold-operands", "", &body));
        let outcome = project.results("verify --run-lines t.mir");
        assert_eq!(outcome.statuses(), ["unverified"]);
        assert!(outcome.column("message")[0].contains(reason), "{}", outcome.text);
    }
}

/// Lanes leave its loop one by one, and it has a variable on its stack.
const DIVERGENT: &str = "
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %step) {
entry:
  %slot = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %rounds = and i32 %id, 7
  store volatile i32 %step, ptr addrspace(5) %slot
  %skips = icmp eq i32 %rounds, 0
  br i1 %skips, label %done, label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %id, %entry ], [ %mixed, %loop ]
  %held = load volatile i32, ptr addrspace(5) %slot
  %tripled = mul i32 %sum, 3
  %mixed = xor i32 %tripled, %held
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ 77, %entry ], [ %mixed, %loop ]
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}
";

#[test]
fn a_kernel_is_judged_wherever_llc_stops() {
    let stops = [
        "-stop-after=si-annotate-control-flow",
        "-global-isel -stop-after=irtranslator",
        "-global-isel -stop-after=regbankselect",
        "-stop-after=amdgpu-isel",
        "-stop-after=si-lower-control-flow",
        "-stop-after=prologepilog",
    ];
    let line = |stop| format!("; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 {stop} < %s\n");
    let project = Project::new();
    project.write("t.ll", stops.map(line).concat() + DIVERGENT);
    let right = project.results("verify --run-lines t.ll");
    assert_eq!(right.statuses(), ["pass"; 6], "{}", right.text);
    let wrong = with_faulty_passes(&project, r"s/ 77\b/ 78/")
        .results("verify --run-lines t.ll --llc ./llc");
    assert_eq!(wrong.statuses(), ["fail"; 6], "{}", wrong.text);
}

#[test]
fn a_wmma_is_executed_with_its_modifiers() {
    let project = Project::new();
    let module = "; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 -stop-after=finalize-isel < %s
define amdgpu_kernel void @f(ptr addrspace(1) %p, <8 x half> %a, <8 x half> %b, <8 x float> %c) {
  %minus = fneg <8 x half> %a
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %minus, <8 x half> %b, <8 x float> %c)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <8 x float>, ptr addrspace(1) %p, i32 %id
  store <8 x float> %d, ptr addrspace(1) %own
  ret void
}";
    let outcome = project.write("a.ll", module).results("verify --run-lines a.ll").exits(0);
    assert_eq!(outcome.statuses(), ["pass"], "{}", outcome.text);
    with_faulty_passes(&project, "s/twoaddr 11,/twoaddr 8,/");
    project.run("verify --run-lines a.ll --llc ./llc").exits(1);
}

#[test]
fn a_scalar_sum_takes_its_carry_from_a_lane_mask() {
    let body = "%0:sreg_32 = COPY $sgpr0
        %1:sreg_32 = COPY $sgpr1
        %2:sreg_32, %3:sreg_64_xexec = S_UADDO_PSEUDO %0, %1, implicit-def dead $scc
        %4:sreg_32, %5:sreg_64_xexec = S_SUB_CO_PSEUDO %0, %1, %3, implicit-def dead $scc
        S_ENDPGM 0, implicit %2, implicit %4";
    cause_of_fault(
        &test_of("-mcpu=gfx900 -run-pass=finalize-isel", "", body),
        "s/S_SUBB_U32/S_SUB_U32/",
    );
}

#[test]
fn a_pixel_shader_has_its_inputs_before_it_is_selected() {
    let project = Project::new();
    let shader = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=codegenprepare < %s\n\
        define amdgpu_ps float @f(float %a, float %unused, float %b) {\n\
        %r = fsub float %a, %b\n  ret float %r\n}\n";
    let outcome = project.write("a.ll", shader).results("verify --run-lines a.ll").exits(0);
    assert_eq!(outcome.statuses(), ["pass"]);
    with_faulty_passes(&project, "s/fsub/fadd/")
        .run("verify --run-lines a.ll --llc ./llc")
        .exits(1);
}

#[test]
fn a_suite_gives_each_mir_file_its_own_pass() {
    let project = Project::initialised();
    let run = "run suites/miscompiles --function frame_address_splits_clamped_sum --target gfx1030";
    let outcome = project.results(run).exits(0);
    assert_eq!(outcome.column("deviation"), ["frame-address-splits-clamped-sum"]);
    let manifest = "version: 1\nvalues_only: true\npasses:\n  reported.ll: legalizer\n";
    project.write("suites/miscompiles/suite.yaml", manifest);
    project.run(run).exits(2).says("this suite has no MIR file `reported.ll`");
}
