//! The opcodes of MIR that are no instructions, and the instructions that they are expanded to.

use super::target::TargetOpcode;
use crate::isa::chip::Chip;

/// LLVM's `TargetOpcodes.def` and `SIInstructions.td`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pseudo {
    /// Of a register or an immediate, of any width.
    Copy,
    /// Of all lanes, be they active or not.
    WholeWaveCopy,
    /// Its operand is to be computed in more lanes than are active.
    StrictCopy,
    ImplicitDef,
    Phi,
    RegSequence,
    InsertSubreg,
    ExtractSubreg,
    /// It only informs passes, or debuggers.
    Remark,
    /// It ends the function, and its operands are the results.
    Exit,
    /// Its operands are the callee's address and its symbol, and then what it is passed.
    Call,
    TailCall,
    /// A tail call that sets EXEC to its fourth operand, and whose callee never returns.
    ChainCall,
    /// It marks where a call's arguments start or cease to be on the stack.
    CallFrame,
    /// From the program counter.
    SymbolAddress,
    /// The five that stand for divergent control flow. See `SILowerControlFlow.cpp`.
    If,
    Else,
    IfBreak,
    Loop,
    EndIf,
    InitM0,
    Spill {
        is_whole_wave: bool,
    },
    Reload {
        is_whole_wave: bool,
    },
    SpillToLane,
    ReloadFromLane,
    EnterWholeWave,
    ExitWholeWave,
    /// Of 64 bits, by the scalar unit or not.
    Sum {
        is_scalar: bool,
        subtracts: bool,
    },
    /// Of one word by the scalar unit, whose carries are lane masks that are the same in all lanes.
    CarryingSum {
        subtracts: bool,
    },
    /// Of a vector in consecutive registers, by an index that is M0 unless it is an operand.
    WriteElement,
    ReadElement,
    /// Of 64 bits, by a lane mask.
    Select,
}

impl Pseudo {
    /// Whether an exit takes the address to return to as its first operand.
    pub fn jumps(opcode: &str) -> bool {
        opcode.starts_with("S_SETPC_B64")
    }

    pub fn ends_wave(opcode: &str) -> bool {
        opcode == "S_ENDPGM"
    }

    /// Whether it is an exit after which a caller or an epilogue goes on.
    pub fn returns(opcode: &str) -> bool {
        matches!(opcode, "SI_RETURN" | "SI_RETURN_TO_EPILOG" | "S_SETPC_B64_return")
    }

    pub fn named(opcode: &str) -> Option<Self> {
        let sum = |is_scalar, subtracts| Self::Sum { is_scalar, subtracts };
        Some(match opcode {
            "COPY" | "PRED_COPY" | "WQM" | "SOFT_WQM" | "ARITH_FENCE" => Self::Copy,
            "S_MOV_B64_IMM_PSEUDO" | "V_MOV_B64_PSEUDO" => Self::Copy,
            "AV_MOV_B32_IMM_PSEUDO" | "AV_MOV_B64_IMM_PSEUDO" => Self::Copy,
            "S_INVERSE_BALLOT_U32" | "S_INVERSE_BALLOT_U64" => Self::Copy,
            "WWM_COPY" => Self::WholeWaveCopy,
            "STRICT_WWM" | "STRICT_WQM" => Self::StrictCopy,
            "IMPLICIT_DEF" | "INIT_UNDEF" => Self::ImplicitDef,
            "PHI" => Self::Phi,
            "REG_SEQUENCE" => Self::RegSequence,
            "INSERT_SUBREG" => Self::InsertSubreg,
            "EXTRACT_SUBREG" => Self::ExtractSubreg,
            "KILL" | "BUNDLE" | "FAKE_USE" | "CFI_INSTRUCTION" | "ATOMIC_FENCE" => Self::Remark,
            "LIFETIME_START" | "LIFETIME_END" | "SI_MASKED_UNREACHABLE" => Self::Remark,
            "WAVE_BARRIER" | "SCHED_BARRIER" | "SCHED_GROUP_BARRIER" | "IGLP_OPT" => Self::Remark,
            _ if opcode.starts_with("DBG_") || opcode.starts_with("CONVERGENCECTRL_") => {
                Self::Remark
            }
            _ if Self::ends_wave(opcode) || Self::returns(opcode) || Self::jumps(opcode) => {
                Self::Exit
            }
            _ if opcode.contains("_INDIRECT_REG_WRITE_") => Self::WriteElement,
            _ if opcode.contains("_INDIRECT_REG_READ_") => Self::ReadElement,
            "SI_CALL" | "SI_CALL_ISEL" | "G_SI_CALL" => Self::Call,
            "SI_TCRETURN" | "SI_TCRETURN_GFX" => Self::TailCall,
            "SI_CS_CHAIN_TC_W32" | "SI_CS_CHAIN_TC_W64" => Self::ChainCall,
            "ADJCALLSTACKUP" | "ADJCALLSTACKDOWN" => Self::CallFrame,
            "SI_PC_ADD_REL_OFFSET" | "SI_PC_ADD_REL_OFFSET64" => Self::SymbolAddress,
            "SI_IF" => Self::If,
            "SI_ELSE" => Self::Else,
            "SI_IF_BREAK" => Self::IfBreak,
            "SI_LOOP" => Self::Loop,
            "SI_END_CF" => Self::EndIf,
            "SI_INIT_M0" => Self::InitM0,
            "SI_SPILL_S32_TO_VGPR" => Self::SpillToLane,
            "SI_RESTORE_S32_FROM_VGPR" => Self::ReloadFromLane,
            "ENTER_STRICT_WWM" => Self::EnterWholeWave,
            "EXIT_STRICT_WWM" => Self::ExitWholeWave,
            "S_ADD_U64_PSEUDO" => sum(true, false),
            "S_SUB_U64_PSEUDO" => sum(true, true),
            "V_ADD_U64_PSEUDO" => sum(false, false),
            "V_SUB_U64_PSEUDO" => sum(false, true),
            "S_UADDO_PSEUDO" | "S_ADD_CO_PSEUDO" => Self::CarryingSum { subtracts: false },
            "S_USUBO_PSEUDO" | "S_SUB_CO_PSEUDO" => Self::CarryingSum { subtracts: true },
            "V_CNDMASK_B64_PSEUDO" => Self::Select,
            _ => {
                let (class, verb) = opcode.strip_prefix("SI_SPILL_")?.rsplit_once('_')?;
                let is_whole_wave = class.starts_with("WWM_");
                match verb {
                    "SAVE" => Self::Spill { is_whole_wave },
                    "RESTORE" => Self::Reload { is_whole_wave },
                    _ => return None,
                }
            }
        })
    }
}

/// The instructions that change EXEC in a loop which takes the lanes of one value at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaterfallStep {
    /// To the lanes that have this round's value.
    Narrow,
    /// To those that are still to come.
    Retire,
    Repeat,
    /// To those that came to the loop.
    Restore,
}

impl WaterfallStep {
    pub fn named(opcode: &str) -> Option<Self> {
        Some(match opcode {
            "S_AND_SAVEEXEC_B32" | "S_AND_SAVEEXEC_B64" => Self::Narrow,
            "S_XOR_B32_term" | "S_XOR_B64_term" => Self::Retire,
            "SI_WATERFALL_LOOP" | "S_CBRANCH_EXECNZ" => Self::Repeat,
            "S_MOV_B32_term" | "S_MOV_B64_term" => Self::Restore,
            _ => return None,
        })
    }
}

/// An instruction that every chip has, and that pseudos are expanded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PseudoStep {
    MoveVector,
    /// Only chips with 16-bit registers have it.
    MoveHalf,
    MoveScalar,
    ReadFirstLane,
    ReadLane,
    WriteLane,
    SelectVector,
    SelectScalar,
    VectorIsNot,
    ScalarIsNot,
    /// One word of a sum or a difference. The upper one takes the carry.
    Sum {
        is_scalar: bool,
        subtracts: bool,
        is_upper: bool,
    },
    /// Of one word, in a flat stack or through a resource.
    Spill {
        is_flat: bool,
    },
    Reload {
        is_flat: bool,
    },
    /// These six work on lane masks.
    MoveMask,
    SelectMask,
    And,
    AndNot,
    Or,
    Xor,
    Branch,
    BranchIfScc,
    BranchIfNoLanes,
    BranchIfLanes,
    GetPc,
    Call,
    Return,
    Trap,
    End,
}

impl PseudoStep {
    /// `None` if the chip lacks it after all.
    pub fn on(self, chip: Chip, wave_size: u32) -> Option<TargetOpcode> {
        let of_masks = |stem| TargetOpcode::named(&format!("{stem}_B{wave_size}"), chip);
        let opcode = match self {
            Self::MoveVector => "V_MOV_B32",
            Self::MoveHalf => "V_MOV_B16",
            Self::MoveScalar => "S_MOV_B32",
            Self::ReadFirstLane => "V_READFIRSTLANE_B32",
            Self::ReadLane => "V_READLANE_B32",
            Self::WriteLane => "V_WRITELANE_B32",
            Self::SelectVector => "V_CNDMASK_B32",
            Self::SelectScalar => "S_CSELECT_B32",
            Self::VectorIsNot => "V_CMP_NE_U32",
            Self::ScalarIsNot => "S_CMP_LG_U32",
            Self::Sum { is_scalar, subtracts, is_upper } => [
                [["V_ADD_CO_U32", "V_ADDC_U32"], ["V_SUB_CO_U32", "V_SUBB_U32"]],
                [["S_ADD_U32", "S_ADDC_U32"], ["S_SUB_U32", "S_SUBB_U32"]],
            ][usize::from(is_scalar)][usize::from(subtracts)][usize::from(is_upper)],
            Self::Spill { is_flat: true } => "SCRATCH_STORE_DWORD",
            Self::Spill { is_flat: false } => "BUFFER_STORE_DWORD",
            Self::Reload { is_flat: true } => "SCRATCH_LOAD_DWORD",
            Self::Reload { is_flat: false } => "BUFFER_LOAD_DWORD",
            Self::MoveMask => return of_masks("S_MOV"),
            Self::SelectMask => return of_masks("S_CSELECT"),
            Self::And => return of_masks("S_AND"),
            Self::AndNot => return of_masks("S_ANDN2"),
            Self::Or => return of_masks("S_OR"),
            Self::Xor => return of_masks("S_XOR"),
            Self::Branch => "S_BRANCH",
            Self::BranchIfScc => "S_CBRANCH_SCC1",
            Self::BranchIfNoLanes => "S_CBRANCH_EXECZ",
            Self::BranchIfLanes => "S_CBRANCH_EXECNZ",
            Self::GetPc => "S_GETPC_B64",
            Self::Call => "S_SWAPPC_B64",
            Self::Return => "S_SETPC_B64",
            Self::Trap => "S_TRAP",
            Self::End => "S_ENDPGM",
        };
        TargetOpcode::named(opcode, chip)
    }
}
