//! What tells chips apart, and which chips have it.
//!
//! Where LLVM has a subtarget feature or a predicate for the same thing, the name follows LLVM's.

use super::sets::*;

/// Declares each feature together with its chips.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident: $chips:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
        pub(crate) enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            /// Those that have it by default.
            pub(super) fn chips(self) -> Chips {
                match self {
                    $(Self::$name => $chips,)*
                }
            }
        }
    };
}

features! {
    // Waves and registers.

    /// A wave has 32 lanes, unless it asks for 64.
    Wave32: since(GFX10),
    Wave64: ALL - GFX1250,
    /// Workgroups can be launched in clusters, which have a scope of their own.
    Clusters: GFX1250,
    /// A wave has up to four banks of 256 VGPRs. MODE says in which one each operand lies.
    VgprBanks: GFX1250,
    /// A kernel that has arguments preloaded starts with 256 bytes for older firmware.
    PreloadPrologue: ALL - GFX1250,
    /// Compute units come in pairs, whether a workgroup takes both or not.
    WorkgroupProcessors: since(GFX10) - GFX1250,
    /// The waves of a workgroup may run on several compute units, with a cache each. That is WGP
    /// mode, or `tgsplit`.
    SplitWorkgroups: since(GFX10) - GFX1250,
    /// Every wave has all SGPRs and VCC, whatever its kernel declares.
    FixedSgprAllocation: since(GFX10),
    /// AGPRs.
    Accumulators: GFX908.to(GFX950),
    /// VGPRs and AGPRs share one register file.
    UnifiedVgprFile: GFX90A | GFX94X,
    /// The halves of a VGPR have names, such as `v0.h`.
    True16: since(GFX11),
    /// A bit of MODE has M0 added to the numbers of VGPRs.
    VgprIndexMode: GFX8 | GFX9,
    /// Registers have error-correcting codes, so a 16-bit load writes its whole register. Code that
    /// does not say otherwise has to work with them, where the chip can have them.
    SramEcc: GFX906.to(GFX950) | GFX1250,
    /// Workgroup IDs are in `ttmp7` and `ttmp9`.
    ArchitectedSgprs: GFX12,
    /// A kernel finds all three work-item IDs in `v0`.
    PackedWorkItemIds: GFX90A.to(GFX950) | since(GFX11),

    // Encodings.

    /// LLVM can disassemble its code.
    Disassembler: since(GFX8),
    Sdwa: GFX8.to(GFX10),
    OpSel: since(GFX9),
    IntegerClamp: since(GFX8),
    /// The short encodings can have a literal of 64 bits.
    WideLiterals: GFX1250,
    /// An inline constant for a bf16 source is an f32, so its value is in the upper half.
    Bf16ConstantsAreF32: GFX1250,
    /// Packed f32 math takes the lower word of a scalar source for both its halves.
    PackedF32RepeatsScalars: GFX1250,
    /// VOPD: two vector instructions on one line, in a wave of 32.
    DualIssue: since(GFX11),
    /// Both halves of a dual instruction may read one register. RDNA4 7.8.
    DualIssueSharesSources: GFX1200,
    /// A comparison into EXEC also writes a destination.
    CmpxHasDestination: until(GFX9),
    /// A packed accumulating instruction takes an inline constant for both its halves.
    PackedFmacRepeatsConstant: since(GFX11),

    // Moving data between lanes.

    Dpp: since(GFX8),
    /// `dpp8`, and `fi`, which lets DPP read inactive lanes.
    Dpp8: since(GFX10),
    /// `wave_shl` and its kin, and `row_bcast`.
    DppAcrossRows: GFX8 | GFX9,
    /// `row_newbcast`.
    DppNewBroadcast: GFX90A | GFX94X,
    /// `row_share` and `row_xmask`.
    DppRowShare: since(GFX10),
    /// The sources of a reversed shift are swapped before DPP sees them.
    DppSeesShiftsSwapped: until(GFX10),
    /// Lanes can exchange words through the LDS hardware.
    DsPermute: since(GFX8),
    /// In such an exchange, each half of a wave of 64 keeps to itself.
    HalfWavePermute: GFX10 | GFX11,

    // Floats.

    F16Math: since(GFX8),
    PackedF16: since(GFX9),
    PackedF32: GFX90A | GFX94X | GFX1250,
    Med3F16: since(GFX9),
    MadF16: GFX8 | GFX9,
    MadF32: until(GFX90A) | GFX101X,
    FmacF32: since(GFX906),
    MadMix: GFX900,
    FmaMix: since(GFX904),
    /// Before gfx9 it depends on the chip and not on its instruction set, so `Chip` adds some.
    FullRateFmaF32: since(GFX9),
    ScalarFloats: since(GFX1150),
    Mfma: GFX908.to(GFX950),
    MfmaFp8: GFX94X,
    E5m3Conversions: GFX1250,
    Wmma: since(GFX11),
    WmmaFp8: GFX12,
    WmmaF32: GFX1250,
    /// A mixed-precision fma was measured to round to f16 directly.
    FmaMixRoundsOnce: GFX1030 | GFX1100,
    /// MODE has the bits IEEE and DX10_CLAMP. Without them, `clamp` always turns a NaN into zero,
    /// and an output modifier always applies.
    IeeeModeBits: until(GFX11),
    /// MODE has the bit FP16_OVFL.
    Fp16Overflow: since(GFX9),
    /// That bit holds for bf16 too.
    Bf16Overflow: GFX1250,
    Fp8Conversions: GFX94X | GFX12,
    /// Those with a scale, also of six and four bits.
    ScaledConversions: GFX950,
    /// What the conversions to fp8 and bf8 make of NaNs, infinities and random bits was measured.
    MeasuredFp8Conversions: GFX1200,
    /// What `v_rcp_f32` and its kin give was measured.
    MeasuredApproximations: GFX1100 | GFX1200,
    /// That `v_cvt_f32_f64` rounds by the mode of f32 was measured, on a chip of this generation.
    MeasuredNarrowing: GFX1030.to(GFX1200),
    /// How the float dot products sum was measured, on a chip of this generation.
    MeasuredDots: since(GFX11),
    /// They floor their terms to a grid, and do not subtract by the ones' complement.
    DotsFloor: GFX12,
    /// They flush denormal factors of either format.
    DotsFlushFactors: GFX90A,
    /// They take an inline constant for both factors, except in `v_dot2_f32_f16`. RDNA3 7.5.1.
    DotsRepeatConstants: since(GFX11),
    /// Minima and maxima are IEEE 754-2019's `minimumNumber` and `maximumNumber`.
    MinimumNumber: GFX12,
    /// Minima and maxima flush their sources as the mode says.
    MinMaxDenormalModes: since(GFX9),
    /// A sine or cosine takes an angle beyond 256 turns for zero.
    TrigReducedRange: until(GFX8),

    // Addressing.

    FlatAddressSpace: since(GFX7),
    /// FLAT_SCRATCH holds an address, and not an offset in units of 256 bytes.
    FlatScratchIsPointer: since(GFX9),
    /// Scratch needs no setup, and the stack pointer counts one lane's bytes.
    ArchitectedFlatScratch: GFX94X | since(GFX11),
    /// The registers of a scratch instruction may hold negative offsets.
    SignedScratchOffsets: GFX12,
    /// So may the VGPR that is added to the scalar base of a global access.
    SignedGlobalOffsets: GFX1250,
    /// A flat access can have a scalar base too.
    FlatScalarBase: GFX1250,
    /// `scale_offset` multiplies the offset in a register by the size of the access.
    ScaleOffset: GFX1250,
    /// A flat access tells the aperture from its whole address, and not from its registers alone.
    ApertureAfterOffset: GFX1250,
    /// A flat pointer to scratch memory names its wave and its lane.
    GloballyAddressableScratch: GFX1250,
    /// The register of an LDS instruction may be negative, if its own offset makes up for that.
    NegativeLdsBase: since(GFX7),
    /// Likewise for a buffer instruction that reaches the stack.
    NegativeStackBase: since(GFX9),
    /// M0 holds the size of LDS.
    LdsLimitInM0: until(GFX8),
    /// The immediate offset of a scalar load counts words.
    ScalarOffsetsInWords: until(GFX7),
    /// A buffer instruction can take a whole pointer.
    Addr64: until(GFX7),
    /// A buffer load takes the modifier `lds`.
    BufferLoadsToLds: until(GFX10),
    /// So do global and scratch loads.
    GlobalLoadsToLds: GFX900.to(GFX10) - GFX94X,
    /// A load into LDS can move 12 or 16 bytes, and M0 gives it an address of 18 bits.
    WideLoadsToLds: GFX950,

    // Buffer resources.

    /// A resource has 57 bits for its base and 45 for its size, and no format.
    WideResources: GFX1250,
    /// The number of records counts bytes, even in a structured buffer.
    RecordsCountBytes: GFX8,
    /// A buffer's range check counts the SGPR offset, and an access has to end within the buffer.
    ChecksWholeAccess: since(GFX908),
    /// The resource says which range check applies.
    RangeCheckModes: GFX10.to(GFX1200),
    /// A structured buffer's range check looks only at the first byte of an access.
    ChecksFirstByteOfRecord: GFX10,
    /// The resource has a bit RESOURCE_LEVEL, which must be set.
    ResourceLevel: GFX10,
    /// Swizzling takes two bits of the resource.
    SwizzleSizes: GFX11 | GFX1200,

    // Images, exports and messages.

    /// An image instruction names its dimension, and has other opcodes for gradients of 16 bits.
    ImageDimensionField: since(GFX10),
    /// An image store or atomic has to have the modifier `unorm`.
    ImageWritesAreUnnormalized: until(GFX11),
    /// Only the encoding with a sampler has the bit.
    LweNeedsSampler: GFX1200,
    /// Each component of 16 bits takes a whole register. `Chip` takes it from gfx810.
    UnpackedD16: GFX8,
    /// A ray's direction shares each register with its inverse, if they have 16 bits.
    PairedRayHalves: since(GFX11),
    /// The modifier `vm` of an export has a meaning.
    ExportValidMask: until(GFX10),
    /// `ds_ordered_count` says what kind of shader it is in.
    OrderedCountNamesStage: until(GFX10),
    /// `s_sendmsg_rtn`.
    MessagesWithReplies: since(GFX11),

    // Float atomics.

    /// One that reaches LDS by a flat address follows the mode, as an LDS instruction does.
    FlatLdsAtomicsFollowMode: until(GFX11),
    /// Outside LDS, a minimum, a maximum or a compare-and-swap flushes as the mode says.
    AtomicComparesFollowMode: ALL - GFX90A - GFX94X - GFX12,
    /// Outside LDS, an f32 add flushes its inputs.
    AtomicAddFlushesInputs: GFX908 | GFX90A,
    /// The manual says that it does, and LLVM that it does not.
    AtomicAddMayFlushInputs: GFX94X | GFX11,

    // Waits and hazards.

    /// Vector memory instructions that return nothing have a counter of their own.
    StoreCounter: since(GFX10),
    ExportCounter: ALL - GFX90A - GFX94X - GFX1250,
    /// Each kind of operation has its own counter and its own wait.
    ExtendedWaitCounts: GFX12,
    /// Among those are the counters of images.
    ImageCounters: GFX1200,
    /// A memory instruction can be issued again until its address is translated, which `xcnt`
    /// counts.
    ReplaysUntilTranslated: GFX1250,
    /// The waves of a workgroup share a cache, but reach it through two queues without an order.
    SplitRequestQueues: GFX1250,
    /// The invalidation of a cache counts as a load.
    CountedInvalidation: GFX94X | GFX12,
    /// A vector store reads its data some time later, and counts as an export until then.
    StoresReadDataLate: GFX6,
    /// A flat instruction keeps its place in both its counters, whichever memory it reaches.
    FlatCountsInOrder: since(GFX10),
    /// Vector loads write their registers in the order of their issue.
    VmemWritesVgprsInOrder: until(GFX11),
    /// A clause must not have instructions of two types.
    StrictClauses: since(GFX11),
    /// Loads, stores and atomics are three types.
    ClausesByAccessKind: GFX11 | GFX1200,
    /// A wave may reach a barrier while its memory operations are outstanding.
    BackOffBarrier: since(GFX90A),
    /// A 16-bit load writes the other half of its register back.
    D16Writes32BitVgpr: since(GFX11),

    // Hazards and errata, which `hazard` describes. A `Likely` one is in doubt on its chips.

    /// After a page fault, a clause of scalar loads is issued again. Code that does not say
    /// otherwise has to allow for that. `Chip` adds the chips before gfx9.
    Xnack: GFX9 | GFX101X,
    /// So is a clause of vector accesses.
    VmemReplays: GFX9,
    /// The code says that it runs with XNACK.
    XnackDemanded: NONE,
    ManualWaitStates: until(GFX9),
    SlowSetRegister: GFX8 | GFX9,
    SmemReadSgprHazard: GFX6,
    VmemReadSgprHazard: GFX8 | GFX9,
    DppHazards: GFX8 | GFX9,
    ReadM0Hazard: GFX9,
    WideStoreHazard: GFX7.to(GFX9),
    ReadVcczBug: until(GFX7),
    PartialVccWriteBug: until(GFX9),
    AccumulatorMoveHazards: GFX908,
    DotProductHazards: GFX90A | GFX94X,
    Cdna1MatrixHazards: GFX908,
    Cdna2MatrixHazards: GFX90A,
    Cdna3MatrixHazards: GFX942,
    Cdna4MatrixHazards: GFX950,
    WmmaHazards: since(GFX11),
    WmmaOverlapHazard: GFX11,
    Shift64HighRegBug: GFX90A,
    LikelyShift64HighRegBug: GFX94X,
    ForwardingHazards: GFX94X,
    SgprOffsetStoreHazard: GFX950,
    LikelySgprOffsetStoreHazard: GFX942,
    VmemToScalarWriteHazard: GFX101X,
    SmemToVectorWriteHazard: GFX101X,
    VcmpxExecWarHazard: GFX101X,
    LdsBranchVmemWarHazard: GFX101X,
    InstFwdPrefetchBug: GFX101X,
    VcmpxPermlaneHazard: GFX101X | since(GFX11),
    FpAtomicToDenormModeHazard: GFX10,
    ValuTransUseHazard: GFX1100,
    ValuPartialForwardingHazard: GFX11,
    ValuMaskWriteHazard: GFX11,
    MadIntraFwdBug: GFX1100,
    ValuReadSgprHazard: GFX1200,
    VgprReleaseHazard: until(GFX1200),
    CoexecutionHazards: GFX1250,
    SetBanksHazard: GFX1250,
    /// `s_setreg_imm32_b32` of MODE sets the VGPR banks, whichever field it names. Not on gfx1251.
    SetRegisterClobbersBanks: GFX1250,

    // Limits on addresses, which `address_limit` describes.

    SignedScalarOffsets: since(GFX9),
    UnsignedScalarOffsetSum: GFX9.to(GFX1200),
    AlignsEachScalarTerm: since(GFX11),
    LikelyAlignsEachScalarTerm: GFX9 | GFX10,
    AlignsEachScalarBufferTerm: GFX12,
    AlignedBuffersOnly: GFX6,
    AlignedLdsOnly: until(GFX8),
    AlignedScratchOnly: until(GFX8),
    NegativeScratchOffsetBug: GFX9,
    NegativeUnalignedScratchOffsetBug: GFX101X,
    FlatScratchSvsSwizzleBug: GFX11,
    FlatSegmentOffsetBug: GFX101X,
    /// Unless a workgroup keeps to one compute unit.
    LdsMisalignedBug: GFX101X,
}
