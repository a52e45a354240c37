//! The locations that an instruction reads and writes, and how far it may move.
//!
//! Both follow from its row. Of an instruction whose class is not known to be harmless, or whose
//! operands and modifiers are unusual, nothing is assumed.

use itertools::Itertools;

use super::spelling::key_of;
use crate::isa::alu::ValueType;
use crate::isa::operation::{
    AddressMode, AluOperation, ControlOperation, ExtraSource, MemoryAction, MemoryOperation,
    OperandLayout, RegisterPart,
};
use crate::isa::{Class, Encoding, Meaning, Row, Signature};
use crate::languages::assembly::AsmInstruction;
use crate::languages::assembly::operand::{AsmOperand, AsmValue, Bank, Half};

/// How much freedom an instruction leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mobility {
    /// It may change places with any other of this kind that it shares no value with.
    Arithmetic,
    /// Nothing moves across it. It uses its registers until some later wait.
    Memory,
    /// Nothing moves across it.
    Wait,
    /// The hardware needs a distance between it and others, so nothing in its function moves.
    Timed,
    /// It jumps or switches lanes off, so no register of its function is renamed.
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum StorageUnit {
    Half(Bank, u16, Half),
    Vcc(Half),
    Scc,
}

pub(super) struct Effects {
    pub kind: Mobility,
    pub reads: Vec<StorageUnit>,
    pub writes: Vec<StorageUnit>,
    /// The half beside a 16-bit result, which some chips keep and others clear.
    pub neighbour: Option<StorageUnit>,
    /// The instruction without the numbers of its registers.
    pub pattern: String,
}

/// How an instruction uses its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Usage {
    kind: Mobility,
    signature: Signature,
    /// One bit for each operand that is half a register.
    narrow_operands: u32,
}

impl Effects {
    /// `None` for an instruction that may do anything.
    pub fn of(instruction: &AsmInstruction) -> Option<Self> {
        if let Some(kind) = kind_without_data(instruction) {
            let (reads, writes, pattern) = (Vec::new(), Vec::new(), key_of(instruction));
            return Some(Self { kind, reads, writes, neighbour: None, pattern });
        }
        let usage = usage_of(instruction)?;
        let Signature { reads_scc, writes_scc, .. } = usage.signature;
        let mut effects = Self {
            kind: usage.kind,
            reads: Vec::from_iter(reads_scc.then_some(StorageUnit::Scc)),
            writes: Vec::from_iter(writes_scc.then_some(StorageUnit::Scc)),
            neighbour: None,
            pattern: format!("{} {:?}", instruction.mnemonic, instruction.modifiers),
        };
        for (index, operand) in instruction.operands.iter().enumerate() {
            effects.add(operand, index, usage)?;
        }
        Some(effects)
    }

    fn add(&mut self, operand: &AsmOperand, index: usize, usage: Usage) -> Option<()> {
        let is_result = index < usage.signature.results;
        let is_16_bit = usage.narrow_operands.checked_shr(index as u32)? & 1 == 1;
        let (mut anonymous, halves) = (*operand, [Half::Low, Half::High]);
        let locations = match &mut anonymous.value {
            AsmValue::Register(register) if is_16_bit && register.count == 1 => {
                let (bank, number) = (register.bank, std::mem::take(&mut register.first));
                let half = register.half.take().unwrap_or(Half::Low);
                if is_result && half == Half::Low {
                    self.neighbour = Some(StorageUnit::Half(bank, number, Half::High));
                }
                vec![StorageUnit::Half(bank, number, half)]
            }
            AsmValue::Register(register) if !is_result || register.half.is_none() => {
                let (bank, first) = (register.bank, std::mem::take(&mut register.first));
                let both = |number| halves.map(|half| StorageUnit::Half(bank, number, half));
                (first..first + register.count).flat_map(both).collect()
            }
            AsmValue::Name("vcc") => halves.map(StorageUnit::Vcc).into(),
            AsmValue::Name("vcc_lo") => vec![StorageUnit::Vcc(Half::Low)],
            AsmValue::Name("vcc_hi") => vec![StorageUnit::Vcc(Half::High)],
            AsmValue::Name("off" | "null") | AsmValue::Integer(_) | AsmValue::Float(_) => {
                Vec::new()
            }
            AsmValue::Name(_) | AsmValue::Register(_) => return None,
        };
        self.pattern.push_str(&format!(" {anonymous:?}"));
        if !is_result || usage.signature.reads_results {
            self.reads.extend(&locations);
        }
        if is_result {
            self.writes.extend(locations);
        }
        Some(())
    }
}

fn kind_without_data(instruction: &AsmInstruction) -> Option<Mobility> {
    use ControlOperation::*;
    match instruction.mnemonic.any_row()?.meaning {
        Meaning::Control(Idle | VectorIdle | WaitForAlu) => Some(Mobility::Timed),
        Meaning::Control(WaitCombined | WaitFor(_) | IssueHint | Clause | Barrier) => {
            Some(Mobility::Wait)
        }
        Meaning::Control(Branch | BranchIf { .. } | End | SetPc) => Some(Mobility::Control),
        Meaning::Arithmetic(operation) if operation.is_scalar => {
            let result = instruction.results_and_sources().0.first().map(|it| it.value);
            let names_exec = matches!(result, Some(AsmValue::Name("exec" | "exec_lo")));
            (names_exec || operation.layout == OperandLayout::SavingExec)
                .then_some(Mobility::Control)
        }
        _ => None,
    }
}

/// The chip is not known, so all rows that fit the operands have to agree.
fn usage_of(instruction: &AsmInstruction) -> Option<Usage> {
    let fits = |row: &&Row| row.alu().is_none_or(|it| names_all_it_uses(it, row, instruction));
    let mut usages =
        instruction.mnemonic.rows().iter().filter(fits).map(|row| match &row.meaning {
            _ if instruction.encoding != Encoding::Plain => None,
            Meaning::Arithmetic(operation) => of_alu(operation, row.signature(), instruction),
            Meaning::Transfer(operation) => of_memory(operation, row.signature(), instruction),
            Meaning::CrossLane(_)
            | Meaning::Matrix(_)
            | Meaning::Control(_)
            | Meaning::Effect(_) => None,
        });
    usages.all_equal_value().ok()?
}

/// With fewer operands, an instruction uses VCC without naming it.
fn names_all_it_uses(operation: &AluOperation, row: &Row, instruction: &AsmInstruction) -> bool {
    let mask = usize::from(operation.extra == ExtraSource::LaneMask);
    instruction.operands.len() == row.signature().results + operation.named_sources() + mask
}

fn has_only(instruction: &AsmInstruction, known: &[&str]) -> bool {
    instruction.modifiers.iter().all(|(name, _)| known.contains(name))
}

fn of_alu(
    operation: &AluOperation,
    signature: Signature,
    instruction: &AsmInstruction,
) -> Option<Usage> {
    use OperandLayout::*;
    let &AluOperation { formula, class, is_scalar, .. } = operation;
    let mut registers = instruction.operands.iter().filter_map(AsmOperand::register);
    let writes_lane_mask = operation.has_flag() && !is_scalar;
    let kind = match class {
        Class::Other | Class::IndexedMove | Class::DotProduct | Class::MatrixProduct => {
            return None;
        }
        // Copies from and to them have hazards.
        _ if registers.any(|register| register.bank == Bank::Accumulator) => return None,
        _ if class == Class::Transcendental || writes_lane_mask => Mobility::Timed,
        _ => Mobility::Arithmetic,
    };
    let narrow_operands = match operation.layout {
        // `op_sel` would pick the halves of a 16-bit operation.
        Plain | Accumulating if !has_only(instruction, &["clamp", "mul", "div"]) => return None,
        Plain | Accumulating if is_scalar => 0,
        Plain | Accumulating => {
            let results = [formula.output, ValueType::Flag].into_iter().take(signature.results);
            let types = results.chain(formula.inputs).zip(0..);
            types.map(|(kind, index)| u32::from(kind.bits() == 16) << index).sum()
        }
        // Their modifiers pick halves, so they count as using whole registers.
        Mix(_) => 0,
        Packed | PackedAccumulating | Pair if formula.output.bits() == 16 => 0,
        _ => return None,
    };
    Some(Usage { kind, signature, narrow_operands })
}

fn of_memory(
    &MemoryOperation { family, action, element }: &MemoryOperation,
    signature: Signature,
    instruction: &AsmInstruction,
) -> Option<Usage> {
    use AddressMode::{Buffer, Flat, Global, Local, Scalar, Scratch};
    let is_plain = match action {
        MemoryAction::Load => element.part == RegisterPart::Whole,
        // A wider one needs a distance from the next write to its registers.
        MemoryAction::Store => element.bytes <= 8 && element.part != RegisterPart::High,
        _ => false,
    };
    // `lds` and `tfe`, for example, change a load's result.
    let is_known = matches!(family, Scalar | Buffer | Flat | Global | Scratch | Local)
        && has_only(instruction, &["offset", "offen", "idxen", "addr64", "glc", "slc", "dlc"]);
    (is_plain && is_known).then_some(Usage {
        kind: Mobility::Memory,
        signature,
        narrow_operands: 0,
    })
}
