//! All that is known of one instruction on some chips.

use super::alu::ValueType;
use super::class::Class;
use super::counter::Counter;
use super::effect::EffectOperation;
use super::matrix::MatrixOperation;
use super::operation::{
    AddressMode, AluOperation, ControlOperation, CopyDirection, CrossLaneOperation, DotLayout,
    ExtraSource, MemoryAction, MemoryOperation, OperandLayout, RegisterPart,
};
use super::sets::Chips;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Arithmetic(AluOperation),
    Transfer(MemoryOperation),
    CrossLane(CrossLaneOperation),
    Matrix(MatrixOperation),
    Control(ControlOperation),
    Effect(EffectOperation),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(super) chips: Chips,
    /// With the types and the layout of its operands.
    pub meaning: Meaning,
    pub counter: Option<Counter>,
    /// Where it is defined.
    pub section: &'static str,
}

/// What an instruction reads and writes, as far as its row tells without its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Signature {
    /// The first so many operands are written, and the others read. Where a modifier decides
    /// whether there is a result, it is counted.
    pub results: usize,
    /// It reads its results too, be it only to keep a part of them.
    pub reads_results: bool,
    pub reads_scc: bool,
    pub writes_scc: bool,
}

impl Row {
    pub fn alu(&self) -> Option<&AluOperation> {
        if let Meaning::Arithmetic(operation) = &self.meaning { Some(operation) } else { None }
    }

    pub fn class(&self) -> Class {
        use CrossLaneOperation::{ReadFirstLane, ReadLane, WriteLane};
        match self.meaning {
            Meaning::Arithmetic(operation) => operation.class,
            Meaning::Transfer(operation) => match operation.action {
                MemoryAction::Store | MemoryAction::Copy(CopyDirection::OutOfLds) => Class::Store,
                MemoryAction::Load | MemoryAction::LoadIntoLds | MemoryAction::Copy(_) => {
                    Class::Load
                }
                MemoryAction::Atomic { .. } | MemoryAction::Count(_) => Class::Other,
            },
            Meaning::Matrix(_) => Class::MatrixProduct,
            Meaning::CrossLane(ReadFirstLane) => Class::Move,
            Meaning::CrossLane(ReadLane | WriteLane) => Class::IndexedMove,
            Meaning::CrossLane(_) | Meaning::Control(_) | Meaning::Effect(_) => Class::Other,
        }
    }

    pub fn signature(&self) -> Signature {
        use ControlOperation::{Call, GetPc, GetRegister, SwapPc};
        let writing =
            |results, reads_results| Signature { results, reads_results, ..Signature::default() };
        match self.meaning {
            Meaning::Arithmetic(operation) => alu_signature(&operation),
            Meaning::Transfer(MemoryOperation { family, action, element }) => match action {
                MemoryAction::Store | MemoryAction::LoadIntoLds | MemoryAction::Copy(_) => {
                    writing(0, false)
                }
                MemoryAction::Load => writing(1, element.part != RegisterPart::Whole),
                MemoryAction::Atomic { returns, .. } if family.is_local() => {
                    writing(returns.into(), false)
                }
                MemoryAction::Atomic { .. } => writing(1, family == AddressMode::Buffer),
                MemoryAction::Count(_) => writing(1, false),
            },
            Meaning::CrossLane(CrossLaneOperation::SwapBlocks(_)) => writing(2, true),
            Meaning::CrossLane(CrossLaneOperation::WriteLane) => writing(1, true),
            Meaning::CrossLane(_) | Meaning::Control(GetPc | SwapPc | Call | GetRegister) => {
                writing(1, false)
            }
            Meaning::Matrix(it) => writing(1, it.is_sparse || it.has_half_results()),
            Meaning::Control(ControlOperation::SignalBarrier { tells_first }) => {
                Signature { writes_scc: tells_first, ..Signature::default() }
            }
            Meaning::Control(_) => writing(0, false),
            Meaning::Effect(EffectOperation::AllocateVgprs) => {
                Signature { writes_scc: true, ..Signature::default() }
            }
            Meaning::Effect(it) => writing(it.results(), true),
        }
    }
}

fn alu_signature(operation: &AluOperation) -> Signature {
    use OperandLayout::*;
    let &AluOperation { formula, layout, extra, is_scalar, .. } = operation;
    let names_mask = operation.has_flag() && !is_scalar && layout != ComparingIntoExec;
    let values = if layout == Swap { 2 } else { usize::from(formula.output != ValueType::Flag) };
    Signature {
        results: values + usize::from(names_mask),
        reads_results: match layout {
            Accumulating | PackedAccumulating | Swap | Dot(DotLayout::Tied(_)) => true,
            Mix(_) => formula.output.bits() < 32,
            Elements(elements) => elements.result_bits(formula.output) < 32,
            _ => false,
        },
        reads_scc: extra == ExtraSource::Scc,
        writes_scc: is_scalar && operation.has_flag(),
    }
}

impl From<AluOperation> for Meaning {
    fn from(operation: AluOperation) -> Self {
        Self::Arithmetic(operation)
    }
}

impl From<MemoryOperation> for Meaning {
    fn from(operation: MemoryOperation) -> Self {
        Self::Transfer(operation)
    }
}

impl From<CrossLaneOperation> for Meaning {
    fn from(operation: CrossLaneOperation) -> Self {
        Self::CrossLane(operation)
    }
}

impl From<MatrixOperation> for Meaning {
    fn from(operation: MatrixOperation) -> Self {
        Self::Matrix(operation)
    }
}

impl From<EffectOperation> for Meaning {
    fn from(operation: EffectOperation) -> Self {
        Self::Effect(operation)
    }
}

impl From<ControlOperation> for Meaning {
    fn from(operation: ControlOperation) -> Self {
        Self::Control(operation)
    }
}
