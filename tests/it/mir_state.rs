//! What a pass has to keep besides plain results: its promises, the lanes, and a caller's state.

use crate::mir::{cause_of_fault, test_of, with_faulty_passes};
use crate::support::Project;

const STACK: &str = "machineFunctionInfo:\n  scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3\n  \
                     stackPtrOffsetReg: $sgpr32\n";

#[test]
fn an_output_may_have_no_poison_where_its_input_has_a_value() {
    let body = "%a:_(s32) = COPY $vgpr0
                %b:_(s32) = COPY $vgpr1
                %most:_(s32) = G_CONSTANT i32 31
                %amount:_(s32) = G_AND %b, %most
                %shifted:_(s32) = G_SHL %a, %amount
                %sum:_(s32) = G_ADD %shifted, %b
                %r:_(s32) = G_FADD %sum, %a
                $vgpr0 = COPY %r";
    let test = test_of("-mcpu=gfx900 -run-pass=legalizer", "", body);
    for fault in ["s/G_ADD/nuw G_ADD/", "s/G_FADD/nnan G_FADD/", "s/G_AND %b, %most/COPY %b/"] {
        assert_eq!(cause_of_fault(&test, fault), "poison");
    }
    assert_eq!(cause_of_fault(&test, "s/G_ADD/nuw G_SUB/"), "wrong-value");
}

#[test]
fn a_word_that_is_read_twice_gets_values_for_both_uses() {
    let body = "%wide:_(s128) = COPY $vgpr0_vgpr1_vgpr2_vgpr3
                %amount:_(s32) = COPY $vgpr1
                %r:_(s128) = G_LSHR %wide, %amount
                $vgpr0_vgpr1_vgpr2_vgpr3 = COPY %r";
    let test = test_of("-mcpu=gfx900 -run-pass=legalizer", "", body);
    cause_of_fault(&test, "s/G_SUB %amount,/G_MUL %amount,/");
}

#[test]
fn an_integer_beside_floats_is_not_taken_for_a_nan() {
    let body = "%f:vgpr_32 = V_ADD_F32_e32 $vgpr0, $vgpr1, implicit $mode, implicit $exec
                %n:vgpr_32 = V_MOV_B32_e32 -1000, implicit $exec
                S_ENDPGM 0, implicit %f, implicit %n";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=machine-cse", "", body), "s/-1000/-1001/");
}

#[test]
fn a_pass_that_deletes_nothing_has_to_write_every_register() {
    let body = "$vgpr4_vgpr5 = COPY $sgpr0_sgpr1
                $vgpr6 = V_NOT_B32_e32 $vgpr4, implicit $exec
                S_ENDPGM 0, implicit $vgpr6";
    let test = test_of("-mcpu=gfx900 -run-pass=postrapseudos", "", body);
    for fault in ["/vgpr5 = V_MOV/d", "s/vgpr5 = V_MOV/vgpr4 = V_MOV/;s/e32 .sgpr1/e32 $sgpr0/"] {
        cause_of_fault(&test, fault);
    }
}

#[test]
fn a_function_hands_on_the_lanes_that_its_input_does() {
    let body = "$sgpr4_sgpr5 = V_CMP_LT_U32_e64 $vgpr0, $vgpr1, implicit $exec
                $vgpr0 = V_NOT_B32_e32 $vgpr2, implicit $exec
                $exec = S_AND_B64_term $exec, $sgpr4_sgpr5, implicit-def $scc
                SI_RETURN implicit $vgpr0";
    let test = test_of("-mcpu=gfx900 -run-pass=si-optimize-exec-masking", "", body);
    cause_of_fault(&test, "/S_AND_B64/d");
}

#[test]
fn a_prologue_has_to_save_the_inactive_lanes_that_it_uses() {
    let header = format!("{STACK}  wwmReservedRegs: ['$vgpr5']\n");
    let body = "$vgpr5 = IMPLICIT_DEF
                $sgpr7 = S_MOV_B32 5
                $vgpr5 = SI_SPILL_S32_TO_VGPR $sgpr7, 9, $vgpr5
                $sgpr6 = SI_RESTORE_S32_FROM_VGPR $vgpr5, 9
                SI_RETURN implicit $sgpr6";
    let test = test_of("-mcpu=gfx900 -run-pass=prologepilog", &header, body);
    cause_of_fault(&test, "/BUFFER_LOAD/d");
}

#[test]
fn the_frame_pointer_is_the_callers_until_a_prologue_sets_it() {
    let header = format!("stack:\n  - {{ id: 0, size: 4, alignment: 4 }}\n{STACK}");
    let body = "$vgpr0 = V_MOV_B32_e32 %stack.0, implicit $exec
                SI_RETURN implicit $vgpr0";
    let test = test_of("-mcpu=gfx900 -run-pass=prologepilog", &header, body);
    cause_of_fault(&test, "/V_LSHR/s/sgpr32/sgpr33/");
}

#[test]
fn a_function_has_to_wait_on_entry_and_before_it_returns() {
    let body = "$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
                S_SETPC_B64_return undef $sgpr30_sgpr31";
    let test = test_of("-mcpu=gfx900 -run-pass=si-insert-waitcnts", "", body);
    assert_eq!(cause_of_fault(&test, "/S_WAITCNT 0/d"), "missing-wait-on-entry");
    assert_eq!(cause_of_fault(&test, "/S_WAITCNT [1-9]/d"), "missing-wait-on-return");
}

#[test]
fn an_interpolation_of_halves_has_to_round_toward_zero() {
    let body = "$m0 = S_MOV_B32 $sgpr0
                $vgpr1 = V_INTERP_P1LL_F16 0, $vgpr0, 3, 2, 0, 0, 0, implicit $mode, implicit $m0, \
                implicit $exec
                S_ENDPGM 0, implicit $vgpr1";
    let test = test_of("-mcpu=gfx900 -run-pass=si-mode-register", "", body);
    for fault in ["/S_SETREG/d", "/S_SETREG/s/ 3,/ 2,/"] {
        assert_eq!(cause_of_fault(&test, fault), "wrong-rounding-mode");
    }
}

#[test]
fn a_block_that_no_input_reaches_is_a_gap() {
    let body = "$vgpr1 = V_NOT_B32_e32 $vgpr0, implicit $exec
                S_CBRANCH_EXECNZ %bb.2, implicit $exec
                bb.1:
                $vgpr1 = V_MOV_B32_e32 5, implicit $exec
                bb.2:
                liveins: $vgpr1
                S_ENDPGM 0, implicit $vgpr1";
    let project = Project::new();
    project.write("t.mir", test_of("-mcpu=gfx900 -run-pass=machine-cp", "", body));
    let outcome = project.results("verify --run-lines t.mir").exits(0);
    assert_eq!(
        outcome.results[0]["gaps"][0]["message"],
        "no input reached %bb.1 of the pass's output"
    );
}

/// Holds that the function passes wherever llc stops, and fails there with the edit.
fn is_judged_at(stops: &[&str], function: &str, sed_script: &str) {
    let line = |flags| format!("; RUN: llc -mtriple=amdgcn-amd-amdhsa {flags} < %s\n");
    let project = Project::new();
    project.write("t.ll", stops.iter().map(line).collect::<String>() + function);
    let right = project.results("verify --run-lines t.ll");
    assert_eq!(right.statuses(), vec!["pass"; stops.len()], "{}", right.text);
    let wrong =
        with_faulty_passes(&project, sed_script).results("verify --run-lines t.ll --llc ./llc");
    assert_eq!(wrong.statuses(), vec!["fail"; stops.len()], "{}", wrong.text);
}

#[test]
fn an_expansion_may_compute_on_a_nan_or_on_either_zero() {
    let function = "define float @f(i8 %a, i8 %b, float %x) {
        %quotient = sdiv i8 %a, %b
        %root = call float @llvm.amdgcn.sqrt.f32(float %x)
        %product = fmul float %root, %x
        %inverse = call float @llvm.amdgcn.rcp.f32(float %product)
        %converted = sitofp i8 %quotient to float
        %is_nan = fcmp uno float %x, %x
        %r = select i1 %is_nan, float %inverse, float %converted
        ret float %r
    }";
    is_judged_at(&["-mcpu=gfx900 -stop-after=codegenprepare"], function, "s/fcmp uno/fcmp ord/");
}

#[test]
fn what_is_added_to_run_late_mir_breaks_no_rule() {
    let function = "define i16 @f(ptr addrspace(3) %p, ptr addrspace(1) %q, i16 %a) {
        %local = load i16, ptr addrspace(3) %p
        %global = load i16, ptr addrspace(1) %q
        %both = xor i16 %local, %global
        %r = mul i16 %both, 77
        ret i16 %r
    }";
    let stops =
        ["gfx1100", "gfx1200"].map(|it| format!("-mcpu={it} -stop-after=branch-relaxation"));
    is_judged_at(&stops.each_ref().map(String::as_str), function, r"s/ 77\b/ 78/");
}

#[test]
fn a_reduction_is_executed() {
    let body = "%v:_(<4 x s32>) = COPY $vgpr0_vgpr1_vgpr2_vgpr3
                %w:_(<2 x s32>) = COPY $sgpr0_sgpr1
                %start:_(s32) = COPY $sgpr2
                %least:_(s32) = G_VECREDUCE_UMIN %v
                %ordered:_(s32) = G_VECREDUCE_SEQ_FADD %start, %w
                %product:_(s32) = G_VECREDUCE_FMUL %w
                S_ENDPGM 0, implicit %least, implicit %ordered, implicit %product";
    let test = test_of("-mcpu=gfx900 -run-pass=dead-mi-elimination", "", body);
    for fault in ["s/_UMIN/_SMIN/", "s/SEQ_FADD/SEQ_FMUL/", "s/REDUCE_FMUL/REDUCE_FADD/"] {
        cause_of_fault(&test, fault);
    }
}

#[test]
fn a_swap_of_rows_is_executed() {
    let function = "define i32 @f(i32 %a, i32 %b) {
        %both = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %a, i32 %b, i1 false, i1 false)
        %r = extractvalue { i32, i32 } %both, 1
        ret i32 %r
    }";
    let stops = ["-mcpu=gfx950 -stop-after=finalize-isel", "-mcpu=gfx950 -stop-after=prologepilog"];
    is_judged_at(&stops, function, "s/PERMLANE16/PERMLANE32/");
}

#[test]
fn a_tail_call_finds_the_stack_however_many_registers_are_taken() {
    let sums = (0..40).map(|n| format!("%s{} = mul i32 %s{n}, %s{n}\n", n + 1)).collect::<String>();
    let function = format!(
        "declare hidden fastcc void @g([33 x i32])
        define fastcc void @f(i32 inreg %s0, [40 x i32] %room) {{
        {sums}%last = insertvalue [33 x i32] zeroinitializer, i32 %s40, 32
        %all = insertvalue [33 x i32] %last, i32 77, 31
        tail call fastcc void @g([33 x i32] %all)
        ret void
        }}"
    );
    is_judged_at(&["-mcpu=gfx900 -stop-after=finalize-isel"], &function, r"s/ 77\b/ 78/");
}

#[test]
fn an_offset_in_lds_has_no_sign() {
    let function = "define i32 @f(ptr addrspace(3) %p) {
        %far = getelementptr i32, ptr addrspace(3) %p, i32 16000
        %old = atomicrmw nand ptr addrspace(3) %far, i32 77 monotonic
        ret i32 %old
    }";
    is_judged_at(&["-mcpu=gfx900 -stop-after=finalize-isel"], function, r"s/ -78\b/ -79/");
}

#[test]
fn a_constant_pointer_of_32_bits_has_no_sign() {
    let body = "%p:_(p6) = COPY $sgpr0
                %v:_(s32) = G_LOAD %p :: (load (s32), addrspace 6)
                $vgpr0 = COPY %v";
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=legalizer", "", body), "s/G_ZEXT/G_SEXT/");
}

#[test]
fn a_stack_pointer_that_is_not_chosen_yet_leads_to_the_stack() {
    let header = "stack:\n  - { id: 0, type: spill-slot, size: 4, alignment: 4 }\n";
    let body = "SI_SPILL_S32_SAVE killed $sgpr1, %stack.0, implicit $exec, implicit $sp_reg \
                :: (store (s32) into %stack.0, addrspace 5)
                $sgpr2 = SI_SPILL_S32_RESTORE %stack.0, implicit $exec, implicit $sp_reg \
                :: (load (s32) from %stack.0, addrspace 5)
                S_ENDPGM 0, implicit $sgpr2";
    let test = test_of("-mcpu=gfx900 -run-pass=prologepilog", header, body);
    cause_of_fault(&test, "/FROM_VGPR/s/, 0/, 1/");
}

#[test]
fn a_hazard_of_a_copy_gets_no_verdict() {
    let body = "$vgpr1 = COPY $vgpr2
                $vgpr3 = V_MOV_B32_dpp $vgpr3, $vgpr1, 273, 15, 15, 0, implicit $exec
                S_ENDPGM 0, implicit $vgpr3";
    let project = Project::new();
    project.write("t.mir", test_of("-mcpu=gfx900 -run-pass=post-RA-hazard-rec", "", body));
    let outcome = with_faulty_passes(&project, "/S_NOP/d")
        .results("verify --run-lines t.mir --llc ./llc")
        .says("a hazard beside a copy");
    assert_eq!(outcome.statuses(), ["unverified"]);
}

#[test]
fn a_stack_that_grows_above_the_frame_gets_no_verdict_from_prologepilog() {
    let header = format!("stack:\n  - {{ id: 0, size: 4, alignment: 4 }}\n{STACK}");
    let body = "$sgpr4 = COPY $sgpr32
                $sgpr32 = S_ADD_I32 $sgpr4, 1024, implicit-def dead $scc
                SI_RETURN implicit $sgpr4";
    let project = Project::new();
    project.write("t.mir", test_of("-mcpu=gfx900 -run-pass=prologepilog", &header, body));
    let outcome = project.results("verify --run-lines t.mir").says("the stack above a frame");
    assert_eq!(outcome.statuses(), ["unverified"]);
}

#[test]
fn a_word_that_is_cut_into_bytes_gets_values_for_each() {
    let body = "%a:_(s32) = COPY $vgpr0
                %b:_(s32) = COPY $vgpr1
                %values:_(<4 x s8>) = G_BITCAST %a
                %amounts:_(<4 x s8>) = G_BITCAST %b
                %shifted:_(<4 x s8>) = G_SHL %values, %amounts
                %r:_(s32) = G_BITCAST %shifted
                $vgpr0 = COPY %r";
    // Only a top byte from five to seven shows this, and only if no other byte is above seven.
    let clamped = [
        "%most:_(s32) = G_CONSTANT i32 84017153",
        "%least:_(s32) = G_UMIN %b, %most",
        "%amounts:_(<4 x s8>) = G_BITCAST %least",
    ];
    let fault = format!(r"s/^( *)%amounts:.*/\1{}/", clamped.join(r"\n\1"));
    cause_of_fault(&test_of("-mcpu=gfx900 -run-pass=machine-cse", "", body), &fault);
}
