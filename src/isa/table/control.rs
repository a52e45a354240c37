//! The instructions that steer a wave, wait, or move words between its lanes.

use super::*;
use crate::isa::counter::Queue;
use crate::isa::memory_model::{CacheControl, CacheLevel};
use crate::isa::mode::ModeRegister;
use crate::isa::operation::GroupMove;
use crate::isa::operation::{BranchCondition, ControlOperation, CrossLaneOperation};

pub(super) fn fill(t: &mut Table) {
    steering(t);
    waits(t);
    caches(t);
    timing(t);
    across_lanes(t);
}

#[rustfmt::skip]
fn steering(t: &mut Table) {
    use BranchCondition::*;
    use ControlOperation::*;

    t.section("RDNA3 16.5");
    t.row("s_branch",         ALL, Branch);
    t.row("s_cbranch_scc0",   ALL, BranchIf { on: Scc, is_zero: true });
    t.row("s_cbranch_scc1",   ALL, BranchIf { on: Scc, is_zero: false });
    t.row("s_cbranch_vccz",   ALL, BranchIf { on: Vcc, is_zero: true });
    t.row("s_cbranch_vccnz",  ALL, BranchIf { on: Vcc, is_zero: false });
    t.row("s_cbranch_execz",  ALL, BranchIf { on: Exec, is_zero: true });
    t.row("s_cbranch_execnz", ALL, BranchIf { on: Exec, is_zero: false });
    t.row("s_endpgm",         ALL,          End);
    t.row("s_trap",           ALL,          Trap);
    t.row("s_sendmsg",        ALL,          Message);
    t.row("s_barrier",        until(GFX11), Barrier);
    t.row("s_round_mode",     since(GFX10), SetMode(0));
    t.row("s_denorm_mode",    since(GFX10), SetMode(ModeRegister::DENORMAL_BIT));

    t.section("RDNA3 16.3");
    t.row("s_getpc_b64",  ALL, GetPc).alias("s_get_pc_i64", GFX1250);
    t.row("s_setpc_b64",  ALL, SetPc).alias("s_set_pc_i64", GFX1250);
    t.row("s_swappc_b64", ALL, SwapPc).alias("s_swap_pc_i64", GFX1250);
    t.section("SOPInstructions.td");
    t.row("s_add_pc_i64", GFX1250, AddPc);
    t.section("CDNA5 3.3.2.3");
    t.row("s_set_vgpr_msb", GFX1250, SetBanks);

    t.section("RDNA3 16.2");
    t.row("s_call_b64",         since(GFX9), Call).alias("s_call_i64", GFX1250);
    t.row("s_getreg_b32",       ALL,         GetRegister);
    t.row("s_setreg_b32",       ALL,         SetRegister);
    t.row("s_setreg_imm32_b32", ALL,         SetRegister);

    t.section("RDNA4 5.6");
    t.row("s_barrier_signal", GFX12, SignalBarrier { tells_first: false });
    t.row("s_barrier_signal_isfirst", GFX12, SignalBarrier { tells_first: true });
    t.row("s_barrier_wait",   GFX12, WaitForBarrier);

    t.section("Vega 6.6");
    t.row("s_set_gpr_idx_on",   GFX8 | GFX9, IndexingOn);
    t.row("s_set_gpr_idx_off",  GFX8 | GFX9, IndexingOff);
    t.row("s_set_gpr_idx_idx",  GFX8 | GFX9, SetIndex);
    t.row("s_set_gpr_idx_mode", GFX8 | GFX9, SetIndexedOperands);
}

#[rustfmt::skip]
fn waits(t: &mut Table) {
    use ControlOperation::*;
    use Queue::*;

    t.section("RDNA3 16.5");
    t.row("s_nop",       ALL,          Idle);
    t.row("s_waitcnt",   ALL - GFX1250, WaitCombined);
    t.row("s_wait_idle", since(GFX10), WaitForAll);
    t.row("s_clause",    since(GFX10), Clause);
    t.row("s_delay_alu", since(GFX11), IssueHint);
    t.row("s_waitcnt_depctr", since(GFX10), WaitForAlu);
    t.section("RDNA2 12.5");
    t.row("s_inst_prefetch", GFX10 | GFX11, SetPrefetchMode);
    t.section("RDNA3 16.8");
    t.row("v_nop", ALL, VectorIdle);
    t.section("RDNA3 16.15");
    t.row("ds_nop", since(GFX7), LdsIdle);

    t.section("RDNA3 16.2");
    t.row("s_waitcnt_vmcnt",   GFX10 | GFX11, WaitFor(&[Load]));
    t.row("s_waitcnt_vscnt",   GFX10 | GFX11, WaitFor(&[Store]));
    t.row("s_waitcnt_lgkmcnt", GFX10 | GFX11, WaitFor(&[Local]));
    t.row("s_waitcnt_expcnt",  GFX10 | GFX11, WaitFor(&[Export]));

    t.section("RDNA4 16.5");
    t.row("s_wait_alu",            GFX12, WaitForAlu);
    t.row("s_wait_loadcnt",        GFX12, WaitFor(&[Load]));
    t.row("s_wait_storecnt",       GFX12, WaitFor(&[Store]));
    t.row("s_wait_dscnt",          GFX12, WaitFor(&[Local]));
    t.row("s_wait_kmcnt",          GFX12, WaitFor(&[Scalar]));
    t.row("s_wait_expcnt",       GFX1200, WaitFor(&[Export]));
    t.row("s_wait_samplecnt",    GFX1200, WaitFor(&[Sample]));
    t.row("s_wait_bvhcnt",       GFX1200, WaitFor(&[Hierarchy]));
    t.row("s_wait_loadcnt_dscnt",  GFX12, WaitFor(&[Load, Local]));
    t.row("s_wait_storecnt_dscnt", GFX12, WaitFor(&[Store, Local]));

    t.section("CDNA5 15.5");
    t.row("s_wait_asynccnt",  GFX1250, WaitFor(&[Async]));
    t.row("s_wait_tensorcnt", GFX1250, WaitFor(&[Tensor]));
    t.row("s_wait_xcnt",      GFX1250, WaitFor(&[Translation]));
}

#[rustfmt::skip]
fn caches(t: &mut Table) {
    use CacheLevel::*;
    use CacheControl::*;
    let mut row = |section, mnemonic, chips, control| {
        t.section(section);
        t.row(mnemonic, chips, ControlOperation::Cache(control));
    };
    row("RDNA3 16.6",  "s_dcache_inv",       ALL,             Invalidate(Scalar));
    row("Vega 12.6",   "s_dcache_inv_vol",   GFX7.to(GFX9),   Invalidate(Scalar));
    row("Vega 12.14",  "buffer_wbinvl1",     until(GFX90A),   Invalidate(L1));
    row("Vega 12.14",  "buffer_wbinvl1_vol", GFX7.to(GFX90A), Invalidate(L1));
    row("CDNA2 12.13", "buffer_invl2",       GFX90A,          Invalidate(L2));
    row("CDNA2 12.13", "buffer_wbl2",        GFX90A,          WriteBack(L2));
    row("CDNA4 12.13", "buffer_inv",         GFX94X,          Invalidate(ByPolicy));
    row("CDNA4 12.13", "buffer_wbl2",        GFX94X,          WriteBack(ByPolicy));
    row("RDNA3 16.16", "buffer_gl0_inv",     GFX10 | GFX11,   Invalidate(L0));
    row("RDNA3 16.16", "buffer_gl1_inv",     GFX10 | GFX11,   Invalidate(L1));
    row("RDNA4 16.20", "global_inv",         GFX12,           Invalidate(ByPolicy));
    row("RDNA4 16.20", "global_wb",          GFX12,           WriteBack(ByPolicy));
    row("RDNA4 16.20", "global_wbinv",       GFX12,           WriteBackAndInvalidate);

    t.section("RDNA4 16.6");
    for mnemonic in ["s_prefetch_inst", "s_prefetch_inst_pc_rel", "s_prefetch_data",
                     "s_prefetch_data_pc_rel", "s_buffer_prefetch_data"] {
        t.row(mnemonic, GFX12, ControlOperation::Prefetch);
    }
}

#[rustfmt::skip]
fn timing(t: &mut Table) {
    let mut rows = |section, chips, mnemonics: &[&str]| {
        t.section(section);
        for mnemonic in mnemonics {
            t.row(mnemonic, chips, ControlOperation::Timing);
        }
    };
    rows("RDNA3 16.5", ALL, &["s_sleep", "s_setprio", "s_icache_inv"]);
    rows("RDNA3 16.5", ALL, &["s_incperflevel", "s_decperflevel", "s_ttracedata"]);
    rows("RDNA3 16.5", since(GFX8), &["s_wakeup"]);
    rows("RDNA3 16.5", since(GFX10), &["s_ttracedata_imm"]);
    rows("RDNA3 16.5", GFX11 | GFX1200, &["s_wait_event"]);
    rows("RDNA3 16.5", GFX11, &["s_set_inst_prefetch_distance"]);
    rows("RDNA4 16.3", GFX12, &["s_sleep_var"]);
    rows("CDNA5 15.5", GFX1250, &["s_monitor_sleep", "s_setprio_inc_wg"]);

    // Caches.
    rows("CDNA5 10.5", GFX1250, &["flat_prefetch_b8", "global_prefetch_b8"]);
    rows("RDNA3 16.6", GFX10 | GFX11, &["s_gl1_inv"]);
    rows("Vega 12.6", GFX8.to(GFX101X), &["s_dcache_wb"]);
    rows("Vega 12.6", GFX8 | GFX9, &["s_dcache_wb_vol"]);
    rows("BUFInstructions.td", GFX6, &["buffer_wbinvl1_sc"]);
}

#[rustfmt::skip]
fn across_lanes(t: &mut Table) {
    use CrossLaneOperation::*;

    t.section("RDNA3 16.12");
    t.row("v_readfirstlane_b32", ALL,          ReadFirstLane);
    t.row("v_readlane_b32",      ALL,          ReadLane);
    t.row("v_writelane_b32",     ALL,          WriteLane);
    t.row("v_permlane16_b32",    since(GFX10), PermuteRow { crosses: false, is_variable: false });
    t.row("v_permlanex16_b32",   since(GFX10), PermuteRow { crosses: true, is_variable: false });
    t.section("RDNA3 16.8");
    t.row("v_permlane64_b32",    since(GFX11), SwapHalves);

    t.section("RDNA4 16.12");
    t.row("v_permlane16_var_b32",  GFX12, PermuteRow { crosses: false, is_variable: true });
    t.row("v_permlanex16_var_b32", GFX12, PermuteRow { crosses: true, is_variable: true });

    t.section("CDNA4 12.8");
    t.row("v_permlane16_swap_b32", GFX950 | GFX1250, SwapBlocks(16));
    t.row("v_permlane32_swap_b32", GFX950, SwapBlocks(32));
    t.section("CDNA5 15.14");
    t.row("v_permlane_bcast_b32", GFX1250, InGroups(GroupMove::Broadcast));
    t.row("v_permlane_up_b32",    GFX1250, InGroups(GroupMove::Up));
    t.row("v_permlane_down_b32",  GFX1250, InGroups(GroupMove::Down));
    t.row("v_permlane_xor_b32",   GFX1250, InGroups(GroupMove::Xor));

    t.counted_section("RDNA4 16.15", Counter::Local);
    let permutes = Feature::DsPermute.chips();
    t.row("ds_swizzle_b32",     ALL,      Swizzle);
    t.row("ds_permute_b32",     permutes, Push);
    t.row("ds_bpermute_b32",    permutes, Pull { fetches_inactive: false });
    t.row("ds_bpermute_fi_b32", GFX12,    Pull { fetches_inactive: true });
}
