//! The classes of instructions and of operands in which the hazards are stated.

use crate::isa::alu::{AluFunction, BasicInteger};
use crate::isa::class::Class;
use crate::isa::counter::Counter;
use crate::isa::effect::EffectOperation;
use crate::isa::matrix::{MatrixFamily, MatrixPipeline};
use crate::isa::mode::ModeRegister;
use crate::isa::operation::{
    AddressMode, AluOperation, ControlOperation, CrossLaneOperation, ExtraSource, MemoryAction,
    MemoryOperation,
};
use crate::isa::row::{Meaning, Row};

bitflags::bitflags! {
    /// The classes that an instruction belongs to.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct HazardTraits: u64 {
        const ANY = 1;

        // What its row says.

        /// Without branches, jumps and waits.
        const SALU = 1 << 1;
        const SET_REGISTER = 1 << 2;
        const GET_REGISTER = 1 << 3;
        const SET_DENORMAL_MODE = 1 << 4;
        /// `s_movrel`.
        const RELATIVE_MOVE = 1 << 5;
        const BRANCH = 1 << 6;
        /// To an address in registers.
        const JUMP = 1 << 7;
        const PREFETCH_MODE = 1 << 8;
        const VALU = 1 << 9;
        /// Any but `v_nop`, which is dropped before it reaches the ALU.
        const WORKING_VALU = 1 << 10;
        const TRANSCENDENTAL = 1 << 11;
        const DOT_PRODUCT = 1 << 12;
        const DIV_FMAS = 1 << 13;
        /// Of 64 bits.
        const WIDE_SHIFT = 1 << 14;
        /// Of integers, with a sum of 64 bits.
        const WIDE_MAD = 1 << 15;
        /// `v_readlane`, `v_readfirstlane` and `v_writelane`.
        const LANE_ACCESS = 1 << 16;
        const PERMLANE = 1 << 17;
        const SMEM = 1 << 18;
        /// A buffer, flat, global or scratch access.
        const VMEM = 1 << 19;
        /// Through a buffer resource, be it by the scalar unit.
        const BUFFER = 1 << 20;
        const FLAT = 1 << 21;
        const FLOAT_ATOMIC = 1 << 22;
        /// It invalidates a vector cache, or writes one back.
        const CACHE = 1 << 23;
        const LDS = 1 << 24;
        const LDS_NOP = 1 << 25;
        /// For any count of memory operations.
        const WAIT = 1 << 26;

        // What its operands and modifiers say.

        const DPP = 1 << 27;
        /// SDWA or `op_sel` moves its result within the register.
        const SHIFTS_RESULT = 1 << 28;
        /// It loads a register.
        const RETURNS = 1 << 29;
        /// It sends more than 64 bits to memory.
        const WIDE_STORE = 1 << 30;
        /// A buffer access with an offset in an SGPR.
        const SGPR_OFFSET = 1 << 31;
        /// M0 says where in LDS its lanes go.
        const PLACED_BY_M0 = 1 << 32;
        const OVERWRITES_SOURCE = 1 << 33;
        /// Its result overlaps one of its first two sources.
        const OVERWRITES_FACTOR = 1 << 34;
        const WRITES_AGPR = 1 << 35;
        const READS_AGPR = 1 << 36;
        const WRITES_HALF_OF_VCC = 1 << 37;
        const SALU_READS_SGPR = 1 << 38;
        const SALU_READS_VCC = 1 << 39;
        /// These two include VCC.
        const VALU_READS_SGPR = 1 << 40;
        const VALU_WRITES_SGPR = 1 << 41;

        // The counters that it waits to be zero.

        const LOADS_DONE = 1 << 42;
        const STORES_DONE = 1 << 43;
        /// Scalar loads and LDS accesses.
        const LGKM_DONE = 1 << 44;
        const VA_VDST = 1 << 45;
        const VA_SDST = 1 << 46;
        const VA_VCC = 1 << 47;
        const VM_VSRC = 1 << 48;
        const SA_SDST = 1 << 49;

        // Matrix instructions.

        /// Or SMFMAC. It has hazards of its own, so it does not count as `VALU`.
        const MFMA = 1 << 50;
        const XDL = 1 << 51;
        const SGEMM = 1 << 52;
        const DGEMM = 1 << 53;
        const TWO_PASSES = 1 << 54;
        const FOUR_PASSES = 1 << 55;
        const EIGHT_PASSES = 1 << 56;
        const SIXTEEN_PASSES = 1 << 57;
        /// Or SWMMAC.
        const WMMA = 1 << 58;
        /// Its result has more than four registers, of which some but not all hold its addend.
        const SHIFTS_ACCUMULATOR = 1 << 59;

        /// `s_set_vgpr_msb`.
        const SET_BANKS = 1 << 60;
        /// A WMMA whose result is narrower than its accumulator.
        const NARROWS_SUM = 1 << 61;
        const EXPORT = 1 << 62;
    }

    /// What an instruction does with a register.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct OperandRoles: u16 {
        const READ = 1;
        const WRITTEN = 1 << 1;
        /// EXEC, as that which enables its lanes.
        const ENABLING = 1 << 2;
        /// It writes a part, and keeps the rest.
        const MERGED = 1 << 3;

        // Each of these is also `READ`.

        /// The same in each lane, unless it is a vector register.
        const NUMBER = 1 << 4;
        /// One bit for each lane, as a condition or a carry.
        const MASK = 1 << 5;
        const FIRST_SOURCE = 1 << 6;
        const SECOND_SOURCE = 1 << 7;
        const LANE_SELECT = 1 << 8;
        const STORED = 1 << 9;
        const RESOURCE = 1 << 10;
        /// Of a matrix instruction: C, and any other source.
        const ACCUMULATOR = 1 << 11;
        const MATRIX_FACTOR = 1 << 12;
    }

    /// Where a register lies.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct RegisterFiles: u8 {
        const SGPR = 1;
        const VCC = 1 << 1;
        const EXEC = 1 << 2;
        const M0 = 1 << 3;
        /// What `s_setreg` reaches.
        const HARDWARE = 1 << 4;
        const VGPR = 1 << 5;
        const AGPR = 1 << 6;
        /// The VGPR with which the wave's allocation ends.
        const LAST_VGPR = 1 << 7;
    }
}

/// The fields of `s_waitcnt_depctr` and `s_wait_alu`: name, bits and class. RDNA2 12.5.
const ALU_COUNTERS: [(&str, u16, HazardTraits); 7] = [
    ("depctr_va_vdst", 0xf000, HazardTraits::VA_VDST),
    ("depctr_va_sdst", 0x0e00, HazardTraits::VA_SDST),
    ("depctr_va_ssrc", 0x0100, HazardTraits::empty()),
    ("depctr_hold_cnt", 0x0080, HazardTraits::empty()),
    ("depctr_vm_vsrc", 0x001c, HazardTraits::VM_VSRC),
    ("depctr_va_vcc", 0x0002, HazardTraits::VA_VCC),
    ("depctr_sa_sdst", 0x0001, HazardTraits::SA_SDST),
];

impl HazardTraits {
    /// Those that do not depend on the operands.
    pub fn of_row(row: &Row) -> Self {
        use CrossLaneOperation::{ReadFirstLane, ReadLane, WriteLane};
        const VALU: HazardTraits = HazardTraits::VALU.union(HazardTraits::WORKING_VALU);
        Self::ANY
            | match &row.meaning {
                Meaning::Arithmetic(operation) => Self::of_arithmetic(operation),
                Meaning::Transfer(operation) => Self::of_transfer(operation),
                Meaning::CrossLane(_) if row.counter == Some(Counter::Local) => Self::LDS,
                Meaning::CrossLane(ReadFirstLane | ReadLane | WriteLane) => {
                    VALU | Self::LANE_ACCESS
                }
                Meaning::CrossLane(_) => VALU | Self::PERMLANE,
                Meaning::Matrix(operation) => {
                    let is_mfma = operation.family == MatrixFamily::Mfma;
                    let pipeline = operation.pipeline.map_or(Self::empty(), |it| match it {
                        MatrixPipeline::Xdl => Self::XDL,
                        MatrixPipeline::Sgemm => Self::SGEMM,
                        MatrixPipeline::Dgemm => Self::DGEMM,
                    });
                    let narrows = Self::NARROWS_SUM.when(operation.result != operation.sum);
                    pipeline | narrows | if is_mfma { Self::MFMA } else { VALU | Self::WMMA }
                }
                Meaning::Control(operation) => Self::of_control(*operation),
                Meaning::Effect(EffectOperation::Interpolate(_)) => VALU,
                Meaning::Effect(operation) => Self::of_effect(*operation),
            }
    }

    /// Of a wait for the ALU that is written as a number.
    pub fn of_alu_wait(bits: u16) -> Self {
        ALU_COUNTERS.iter().filter(|(_, field, _)| bits & field == 0).map(|it| it.2).collect()
    }

    /// Of a wait until the ALU's counter of this name is zero.
    pub fn of_alu_counter(name: &str) -> Option<Self> {
        ALU_COUNTERS.iter().find(|counter| counter.0 == name).map(|counter| counter.2)
    }

    /// Of a matrix instruction that takes so many.
    pub fn of_passes(passes: u8) -> Self {
        match passes {
            2 => Self::TWO_PASSES,
            4 => Self::FOUR_PASSES,
            8 => Self::EIGHT_PASSES,
            16 => Self::SIXTEEN_PASSES,
            _ => Self::empty(),
        }
    }

    /// These, if the condition holds.
    pub fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::empty() }
    }

    fn of_arithmetic(operation: &AluOperation) -> Self {
        use BasicInteger::{LeftReversed, Mad, RightReversed};
        let is_transcendental = operation.class == Class::Transcendental;
        // gfx12's approximations into SGPRs run once, but in the vector ALU.
        if operation.is_scalar && !is_transcendental {
            return Self::SALU | Self::RELATIVE_MOVE.when(operation.relative.is_some());
        }
        let wide = match operation.formula.function {
            AluFunction::Simple(LeftReversed | RightReversed) => Self::WIDE_SHIFT,
            AluFunction::Simple(Mad) => Self::WIDE_MAD,
            _ => Self::empty(),
        };
        Self::VALU
            | Self::WORKING_VALU
            | wide.when(operation.formula.output.bits() == 64)
            | Self::TRANSCENDENTAL.when(is_transcendental)
            | Self::DOT_PRODUCT.when(operation.class == Class::DotProduct)
            | Self::DIV_FMAS.when(operation.extra == ExtraSource::Vcc)
    }

    fn of_transfer(operation: &MemoryOperation) -> Self {
        use AddressMode::*;
        let unit = match operation.family {
            Scalar => Self::SMEM,
            ScalarBuffer => Self::SMEM | Self::BUFFER,
            Buffer | FormattedBuffer => Self::VMEM | Self::BUFFER,
            Flat => Self::VMEM | Self::FLAT,
            Global | Scratch => Self::VMEM,
            Local | LocalPair(_) | LocalByLane => Self::LDS,
        };
        let is_float =
            matches!(operation.action, MemoryAction::Atomic { update, .. } if update.is_float());
        unit | Self::FLOAT_ATOMIC.when(is_float)
    }

    fn of_effect(operation: EffectOperation) -> Self {
        use EffectOperation::*;
        match operation {
            Image(_) | IntersectRay(_) => Self::VMEM,
            Converting(_) => Self::VMEM | Self::BUFFER,
            Export => Self::EXPORT,
            ReadClock(_) => Self::SMEM,
            WaveSync { .. } | OrderedCount => Self::LDS,
            _ => Self::empty(),
        }
    }

    fn of_control(operation: ControlOperation) -> Self {
        use ControlOperation::*;
        match operation {
            GetPc | IndexingOn | SetIndex => Self::SALU,
            GetRegister => Self::SALU | Self::GET_REGISTER,
            SetRegister => Self::SALU | Self::SET_REGISTER,
            SetMode(lowest) => Self::SET_DENORMAL_MODE.when(lowest == ModeRegister::DENORMAL_BIT),
            SetBanks => Self::SET_BANKS,
            Branch | BranchIf { .. } => Self::BRANCH,
            SetPc | AddPc | SwapPc | Call => Self::JUMP,
            WaitCombined | WaitFor(_) => Self::WAIT,
            WaitForAll => Self::WAIT | Self::of_alu_wait(0),
            Cache(control) => Self::CACHE.when(control.is_vector()),
            Prefetch => Self::SMEM,
            VectorIdle => Self::VALU,
            LdsIdle => Self::LDS_NOP,
            SetPrefetchMode => Self::PREFETCH_MODE,
            _ => Self::empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::mnemonic::Mnemonic;

    #[test]
    fn the_unit_follows_from_the_row_and_not_from_the_name() {
        let traits = |name| HazardTraits::of_row(Mnemonic::of_line(name).any_row().unwrap());
        assert!(traits("v_s_rcp_f32").contains(HazardTraits::VALU | HazardTraits::TRANSCENDENTAL));
        assert_eq!(traits("ds_bpermute_b32"), HazardTraits::ANY | HazardTraits::LDS);
        assert_eq!(traits("v_nop"), HazardTraits::ANY | HazardTraits::VALU);
    }

    #[test]
    fn a_wait_for_the_alu_counts_only_the_fields_that_are_zero() {
        assert_eq!(
            HazardTraits::of_alu_wait(0xf1fe),
            HazardTraits::VA_SDST | HazardTraits::SA_SDST
        );
        assert_eq!(HazardTraits::of_alu_wait(0x1fff), HazardTraits::empty());
    }
}
