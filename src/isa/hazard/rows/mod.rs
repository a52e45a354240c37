//! Every hazard that is checked.
//!
//! A source that is no manual's section is a function of LLVM's `GCNHazardRecognizer`, unless it
//! says otherwise. Where LLVM guards more than its own comments or a manual ask for, a row keeps to
//! those. Where Mesa's `README-ISA.md` knows another way to end a hazard, a row accepts both.

mod matrix;

use std::sync::LazyLock;

use super::Mitigation::{ClauseBreak, Wait, WaitStates, Workaround};
use super::{
    Binding, Hazard, HazardTraits as T, Link, Mitigation, OperandPattern, OperandRoles as R,
    RegisterFiles as F,
};
use crate::isa::feature::Feature::{self, *};

/// What an instruction can name as an SGPR and as a lane mask.
const SGPRS: F = F::SGPR.union(F::VCC);
const SCALARS: F = SGPRS.union(F::EXEC).union(F::M0);
const VECTORS: F = F::VGPR.union(F::AGPR);
/// The vector ALU has written all its results before one of these starts.
const DRAINS_VALU: T =
    T::VA_VDST.union(T::VMEM).union(T::CACHE).union(T::LDS).union(T::LDS_NOP).union(T::EXPORT);

pub(super) static HAZARDS: LazyLock<Vec<Hazard>> = LazyLock::new(|| {
    let mut t = HazardTable::default();
    gcn(&mut t);
    cdna(&mut t);
    matrix::fill(&mut t);
    replays(&mut t);
    gfx10(&mut t);
    gfx11(&mut t);
    gfx12(&mut t);
    gfx1250(&mut t);
    t.0
});

#[rustfmt::skip]
fn gcn(t: &mut HazardTable) {
    let valu_writes = |files| an(T::VALU).writes(files);
    let sets = || an(T::SET_REGISTER).writes(F::HARDWARE);
    t.apart(ManualWaitStates, "Vega 4.5", sets(), 2, an(T::GET_REGISTER).reads_it());
    t.apart(ManualWaitStates, "Vega 4.5", sets(), 1, an(T::SET_REGISTER).overwrites_it());
    t.apart(SlowSetRegister,  "Vega 4.5", sets(), 2, an(T::SET_REGISTER).overwrites_it());
    t.apart(ManualWaitStates, "Vega 4.5",
        valu_writes(SGPRS), 4, an(T::LANE_ACCESS).uses_it(R::LANE_SELECT));
    t.apart(ManualWaitStates, "Vega 4.5", valu_writes(F::VCC), 4, an(T::DIV_FMAS).reads_it());
    t.apart(VmemReadSgprHazard, "Vega 4.5", valu_writes(SGPRS), 5, an(T::VMEM).reads_it());
    t.apart(DppHazards, "Vega 4.5", valu_writes(VECTORS), 2, an(T::DPP).reads_it());
    t.apart(DppHazards, "Vega 4.5", valu_writes(F::EXEC), 5, an(T::DPP).uses_it(R::ENABLING));
    for reader in [T::RELATIVE_MOVE, T::PLACED_BY_M0] {
        t.apart(ReadM0Hazard, "Vega 4.5", an(T::SALU).writes(F::M0), 1, an(reader).reads_it());
    }

    let store = |traits| an(T::WIDE_STORE | traits).binds(R::STORED, VECTORS);
    let plain_store = || store(T::ANY).but_no(T::SGPR_OFFSET);
    let overwrite = || an(T::VALU).overwrites_it();
    t.apart(WideStoreHazard,   "Vega 4.5",  plain_store(), 1, overwrite());
    t.apart(ForwardingHazards, "CDNA3 4.5", plain_store(), 2, overwrite());
    let measured = "llvm-project's pull request 197267";
    t.apart(SgprOffsetStoreHazard, measured, store(T::SGPR_OFFSET), 1, overwrite());
    t.apart(LikelySgprOffsetStoreHazard, measured, store(T::SGPR_OFFSET), 1, overwrite())
        .assuming("a store with an SGPR offset reads its data late, as it does on gfx950");

    t.apart(SmemReadSgprHazard, "checkSMRDHazards", valu_writes(SGPRS), 4, an(T::SMEM).reads_it());
    t.apart(SmemReadSgprHazard, "checkSMRDHazards",
        an(T::SALU).writes(SGPRS), 4, an(T::SMEM).uses_it(R::RESOURCE))
        .assuming("a scalar load needs four wait states after its resource, which LLVM guesses");

    let branch = || an(T::BRANCH).reads_it().unless_overwritten();
    t.row(ReadVcczBug, "LLVM's hasReadVCCZBug",
        Workaround("although it was written during a scalar load, which can spoil vccz"),
        [an(T::SMEM), an(T::ANY).writes(F::VCC).unless(T::LGKM_DONE), branch()]);
    t.row(PartialVccWriteBug, "LLVM's partialVCCWritesUpdateVCCZ",
        Workaround("although a write to half of vcc leaves vccz as it was"),
        [an(T::WRITES_HALF_OF_VCC).writes(F::VCC), branch()]);
}

#[rustfmt::skip]
fn cdna(t: &mut HazardTable) {
    let valu_writes = |files| an(T::VALU).writes(files);
    let mut forwarded = |first, states, second| {
        t.apart(ForwardingHazards, "CDNA3 4.5", first, states, second);
    };
    // LLVM also waits before a lane mask. The manual exempts a carry, and hipBLASLt's kernels for
    // gfx942 select by a mask right after its compare.
    forwarded(valu_writes(SGPRS | F::EXEC), 2, an(T::VALU).uses_it(R::NUMBER));
    forwarded(valu_writes(F::EXEC), 4, an(T::LANE_ACCESS).uses_it(R::ENABLING));
    forwarded(valu_writes(VECTORS), 1, an(T::LANE_ACCESS).reads_it());
    forwarded(an(T::SHIFTS_RESULT).writes(VECTORS), 1, an(T::VALU).uses_it(R::READ | R::MERGED));
    forwarded(an(T::TRANSCENDENTAL).writes(VECTORS), 1,
        an(T::VALU).but_no(T::TRANSCENDENTAL).reads_it());
    t.apart(ForwardingHazards, "CDNA4 4.5",
        valu_writes(F::EXEC), 4, an(T::PERMLANE).uses_it(R::ENABLING));
    t.apart(ForwardingHazards, "CDNA4 4.5", valu_writes(VECTORS), 2, an(T::PERMLANE).reads_it());

    let mut after_dot = |second| {
        t.apart(DotProductHazards, "CDNA3 7.5", an(T::DOT_PRODUCT).writes(VECTORS), 3, second);
    };
    after_dot(an(T::DOT_PRODUCT).uses_it(R::FIRST_SOURCE | R::SECOND_SOURCE).repeating(true));
    after_dot(an(T::ANY).but_no(T::MFMA).reads_it().repeating(false));
    after_dot(an(T::VALU).overwrites_it().repeating(false));

    let mut moved = |source, first, states, second| {
        t.apart(AccumulatorMoveHazards, source, first, states, second);
    };
    let (to_agpr, from_agpr) = (T::VALU | T::WRITES_AGPR, T::VALU | T::READS_AGPR);
    moved("CDNA1 7.2", valu_writes(F::VGPR), 2, an(to_agpr).reads_it());
    moved("CDNA1 7.2", valu_writes(F::EXEC), 4, an(to_agpr).uses_it(R::ENABLING));
    moved("CDNA1 7.2", valu_writes(F::AGPR), 3, an(from_agpr).reads_it());
    for unit in [T::VMEM, T::LDS] {
        moved("checkMAILdStHazards", an(from_agpr).writes(F::VGPR), 2, an(unit).reads_it());
    }

    let shift = || [an(T::WIDE_SHIFT).binds(R::FIRST_SOURCE, F::LAST_VGPR)];
    let mitigation = Workaround("as the amount of a 64-bit shift, but it is the wave's last VGPR");
    t.row(Shift64HighRegBug, "fixShift64HighRegBug", mitigation, shift());
    t.row(LikelyShift64HighRegBug, "llvm-project's pull request 183839", mitigation, shift())
        .assuming("a 64-bit shift misreads the wave's last VGPR, as it does on gfx90a");
}

/// After a page fault, all adjacent accesses of one unit are issued again.
#[rustfmt::skip]
fn replays(t: &mut HazardTable) {
    let units = [
        (Xnack,       "Vega 7.2.1",             T::SMEM, SGPRS),
        (VmemReplays, "checkSoftClauseHazards", T::VMEM, VECTORS),
    ];
    for (feature, source, unit, files) in units {
        let load = || an(unit | T::RETURNS);
        t.row(feature, source, ClauseBreak("in the clause that has read it"),
            [load().binds(R::READ, files), an(unit).overwrites_it().among(unit)]);
        t.row(feature, source, ClauseBreak("overwrites its own source within a clause"),
            [load(), an(unit | T::OVERWRITES_SOURCE).among(unit)]);
        t.row(feature, source, ClauseBreak("extends a clause that has overwritten its source"),
            [an(unit | T::OVERWRITES_SOURCE), an(unit).within(T::ANY, 1)]);
    }
}

#[rustfmt::skip]
fn gfx10(t: &mut HazardTable) {
    let has_read = T::VALU | T::VM_VSRC;
    let accesses = [
        (an(T::VMEM | T::RETURNS),       T::LOADS_DONE),
        (an(T::VMEM).but_no(T::RETURNS), T::LOADS_DONE | T::STORES_DONE),
        (an(T::LDS),                     T::LGKM_DONE),
    ];
    for (access, is_done) in accesses {
        for writer in [T::SALU, T::SMEM] {
            t.row(VmemToScalarWriteHazard, "fixVMEMtoScalarWriteHazards",
                Wait("without a wait for vm_vsrc"),
                [access.clone().binds(R::READ | R::ENABLING, SCALARS),
                 an(writer).overwrites_it().unless(has_read | is_done)]);
        }
    }
    t.row(SmemToVectorWriteHazard, "fixSMEMtoVectorWriteHazards",
        Wait("without a wait for lgkmcnt or a SALU instruction"),
        [an(T::SMEM).binds(R::READ, SGPRS),
         an(T::VALU).overwrites_it().unless(T::SALU | T::JUMP | T::LGKM_DONE)]);
    t.row(VcmpxExecWarHazard, "fixVcmpxExecWARHazard", Wait("without a wait for sa_sdst"),
        [an(T::ANY).but_no(T::VALU).binds(R::READ | R::ENABLING, F::EXEC),
         an(T::VALU).overwrites_it().unless(T::VALU_WRITES_SGPR | T::SA_SDST)]);

    let (lds, vmem) = (|| an(T::LDS), || an(T::VMEM).but_no(T::FLAT | T::PLACED_BY_M0));
    let ends = T::LDS | T::VMEM | T::CACHE | T::STORES_DONE;
    for (first, last) in [(lds(), vmem()), (vmem(), lds())] {
        t.row(LdsBranchVmemWarHazard, "fixLdsBranchVmemWARHazard",
            Wait("changes between LDS and vector memory across a branch, without a wait for vscnt"),
            [first, an(T::BRANCH).unless(ends), last.unless(ends)]);
    }

    t.row(VcmpxPermlaneHazard, "fixVcmpxPermlaneHazards",
        Workaround("with no VALU instruction since the compare that wrote it"),
        [an(T::VALU).writes(F::EXEC),
         an(T::PERMLANE).uses_it(R::ENABLING).unless(T::WORKING_VALU)]);
    t.apart(FpAtomicToDenormModeHazard, "checkFPAtomicToDenormModeHazard",
        an(T::VMEM | T::FLOAT_ATOMIC), 3, an(T::SET_DENORMAL_MODE).unless(T::VALU | T::WAIT));
    t.row(InstFwdPrefetchBug, "LLVM's FeatureInstFwdPrefetchBug",
        Workaround("sets the mode of prefetching, which can hang this chip"),
        [an(T::PREFETCH_MODE)]);
}

#[rustfmt::skip]
fn gfx11(t: &mut HazardTable) {
    let drained = |link: Link| link.unless(DRAINS_VALU).unless_overwritten();
    t.row(ValuTransUseHazard, "fixVALUTransUseHazard", Wait("without a wait for va_vdst"),
        [an(T::TRANSCENDENTAL).writes(F::VGPR),
         drained(an(T::VALU).reads_it()).within(T::VALU, 6).within(T::TRANSCENDENTAL, 2)]);
    t.row(ValuPartialForwardingHazard, "fixVALUPartialForwardingHazard",
        Wait("and a result from before a change of exec, without a wait for va_vdst"),
        [an(T::VALU).writes(F::VGPR),
         drained(an(T::SALU).matching(R::WRITTEN, F::EXEC, Binding::Unrelated)).within(T::VALU, 3),
         drained(an(T::VALU).writes(F::VGPR)).within(T::VALU, 3).counting_on(),
         drained(an(T::VALU).reads_it()).within(T::VALU, 5)])
        .needs_wave64 = true;

    for (write, read, mitigation) in sgpr_writes(Binding::Same) {
        t.row(ValuMaskWriteHazard, "fixVALUMaskWriteHazard", mitigation,
            [an(T::VALU).binds(R::MASK, SGPRS),
             write.unless(T::VALU_READS_SGPR).unless_overwritten(),
             read])
            .needs_wave64 = true;
    }

    // LLVM keeps the addend apart too, but not a word of it that does not matter.
    t.row(MadIntraFwdBug, "LLVM's FeatureMADIntraFwdBug",
        Workaround("lets the result of a 64-bit multiply-add overlap a factor"),
        [an(T::WIDE_MAD | T::OVERWRITES_FACTOR)]);
}

#[rustfmt::skip]
fn gfx12(t: &mut HazardTable) {
    for (write, read, mitigation) in sgpr_writes(Binding::SamePair) {
        // LLVM can make the chip forget the reads, with four `ds_nop` or more.
        let write = Link { may_coincide: true, ..write.within(T::LDS_NOP, 4) };
        t.row(ValuReadSgprHazard, "RDNA4 5.7", mitigation,
            [an(T::VALU).binds(R::READ, SGPRS), write, read])
            .spans_calls = true;
    }
}

#[rustfmt::skip]
fn gfx1250(t: &mut HazardTable) {
    let beside = || an(T::VALU).but_no(T::TRANSCENDENTAL).unless(T::VALU);
    t.row(CoexecutionHazards, "CDNA5 5.7.2",
        Workaround("with no VALU instruction since the approximation that wrote it"),
        [an(T::TRANSCENDENTAL).writes(F::VGPR), beside().reads_it()]);
    t.row(CoexecutionHazards, "CDNA5 5.7.2",
        Workaround("with no VALU instruction since the approximation that reads it"),
        [an(T::TRANSCENDENTAL).binds(R::READ, F::VGPR), beside().overwrites_it()]);
    t.row(SetBanksHazard, "CDNA5 5.7.2", WaitStates,
        [an(T::SET_REGISTER), an(T::SET_BANKS).within(T::ANY, 1)]);
}

/// A write to an SGPR that the VALU has read, and a read that may miss it. The manual has the
/// waits. LLVM's `AMDGPUWaitSGPRHazards` has the instructions that wait by themselves.
#[rustfmt::skip]
fn sgpr_writes(binding: Binding) -> [(Link, Link, Mitigation); 3] {
    let write = |unit, files| an(unit).matching(R::WRITTEN, files, binding);
    let read = |link: Link, wait| {
        link.reads_it().unless(wait | T::SMEM | T::BUFFER).unless_overwritten()
    };
    [
        (write(T::VALU, F::VCC), read(an(T::VALU), T::VA_VCC | T::SALU_READS_VCC),
         Wait("without a wait for va_vcc")),
        (write(T::VALU, F::SGPR), read(an(T::VALU), T::VA_SDST | T::SALU_READS_SGPR),
         Wait("without a wait for va_sdst")),
        (write(T::SALU, SGPRS), read(an(T::ANY).but_no(T::SMEM | T::VMEM), T::SA_SDST),
         Wait("without a wait for sa_sdst")),
    ]
}

#[derive(Default)]
struct HazardTable(Vec<Hazard>);

impl HazardTable {
    fn row(
        &mut self,
        feature: Feature,
        source: &'static str,
        mitigation: Mitigation,
        links: impl Into<Vec<Link>>,
    ) -> &mut Hazard {
        self.0.push_mut(Hazard {
            feature,
            needs_wave64: false,
            links: links.into(),
            mitigation,
            spans_calls: false,
            source,
            assumption: None,
        })
    }

    /// Two instructions that need so many wait states between them.
    fn apart(
        &mut self,
        feature: Feature,
        source: &'static str,
        first: Link,
        states: u8,
        second: Link,
    ) -> &mut Hazard {
        let second = second.within(T::ANY, states).unless_overwritten();
        self.row(feature, source, WaitStates, [first, second])
    }
}

impl Hazard {
    fn assuming(&mut self, assumption: &'static str) {
        self.assumption = Some(assumption);
    }
}

fn an(is: T) -> Link {
    Link { is, ..Link::default() }
}

/// Which instruction it is. "It" is the register that an earlier link has bound.
impl Link {
    fn but_no(self, is_not: T) -> Self {
        Self { is_not, ..self }
    }

    fn matching(self, roles: R, files: F, binding: Binding) -> Self {
        Self { operand: Some(OperandPattern { roles, files, binding }), ..self }
    }

    fn binds(self, roles: R, files: F) -> Self {
        self.matching(roles, files, Binding::New)
    }

    fn writes(self, files: F) -> Self {
        self.binds(R::WRITTEN, files)
    }

    fn uses_it(self, roles: R) -> Self {
        self.matching(roles, F::all(), Binding::Same)
    }

    fn reads_it(self) -> Self {
        self.uses_it(R::READ)
    }

    fn overwrites_it(self) -> Self {
        self.uses_it(R::WRITTEN)
    }

    fn repeating(self, repeats_opcode: bool) -> Self {
        Self { repeats_opcode: Some(repeats_opcode), ..self }
    }

    fn continuing(self, continues_sum: bool) -> Self {
        Self { continues_sum: Some(continues_sum), ..self }
    }
}

/// What may lie before it.
impl Link {
    fn unless(mut self, traits: T) -> Self {
        self.window.closed_by |= traits;
        self
    }

    fn unless_overwritten(mut self) -> Self {
        self.window.ends_at_overwrite = true;
        self
    }

    fn among(mut self, traits: T) -> Self {
        self.window.only = traits;
        self
    }

    fn within(mut self, counted: T, limit: u8) -> Self {
        let free = usize::from(self.window.limits[0].is_some());
        self.window.limits[free] = Some((counted, limit));
        self
    }

    fn counting_on(mut self) -> Self {
        self.window.keeps_counts = true;
        self
    }
}
