//! Instructions that steer a wave or set its modes. RDNA3 16.2, 16.3 and 16.5.

use super::operands::Operands;
use super::wait::{Wait, decode_alu_wait};
use crate::isa::alu::ValueType;
use crate::isa::effect::WORKGROUP_BARRIER;
use crate::isa::hazard::HazardTraits;
use crate::isa::memory_model::{CacheControl, CachePolicy};
use crate::isa::operation::{BranchCondition, ControlOperation};
use crate::isa::{Feature, ModeRegister};
use crate::languages::assembly::operand::{AsmValue, arguments};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::MachineFault;
use crate::semantics::emulator::state::machine::{Halt, InputOperand, Machine};
use crate::semantics::emulator::state::registers::{PhysReg, RegisterBits};
use crate::semantics::emulator::state::uses::UseKind;
use crate::semantics::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};
use crate::support::bits::narrow::mask;

/// AMDGPUUsage, "Trap Handler ABI": the wave goes on after it.
const DEBUG_TRAP: i64 = 3;

/// Where a wave goes on.
pub(crate) enum Flow {
    Next,
    /// To the instruction with this index.
    Branch(usize),
    /// To this address.
    Jump(u64),
    Barrier,
    End,
    /// It has made a call that does not return, which ends the whole launch.
    Abort,
}

pub(crate) enum Control {
    Nothing,
    /// For this many wait states.
    Idle(u8),
    /// Of this many instructions.
    Clause(u8),
    /// The message that gives a wave's VGPRs back before its stores are complete.
    FreeVgprs,
    Wait(Wait),
    /// Until these of its counters are zero.
    WaitForAlu(HazardTraits),
    Cache(CacheControl, CachePolicy),
    Branch {
        target: usize,
        condition: Option<(RegisterBits, bool)>,
    },
    /// Saves the next instruction's address, and then goes on.
    Link {
        saved: Option<RegisterBits>,
        to: Option<JumpTarget>,
    },
    End,
    Trap,
    Barrier,
    SignalBarrier {
        /// Where it says whether this wave is the first to do so.
        first: Option<RegisterBits>,
    },
    WaitForBarrier,
    /// Between fields of hardware registers and SGPRs.
    Copy(Vec<(InputOperand, RegisterBits)>),
}

#[derive(Clone, Copy)]
pub(crate) enum JumpTarget {
    Label(usize),
    Address(InputOperand),
    /// From the next instruction.
    Distance(InputOperand),
}

impl Control {
    pub fn decode(
        operation: ControlOperation,
        operands: &mut Operands,
    ) -> Result<Self, Unmodelled> {
        let saved =
            |operands: &mut Operands| Ok(Some(operands.scalar(2, UseKind::Written)?.low(64)));
        let address =
            |operands: &mut Operands| Ok(Some(JumpTarget::Address(operands.uniform(64)?)));
        Ok(match operation {
            ControlOperation::Timing
            | ControlOperation::Prefetch
            | ControlOperation::IssueHint
            | ControlOperation::SetPrefetchMode
            | ControlOperation::VectorIdle
            | ControlOperation::LdsIdle => {
                operands.take_all();
                Self::Nothing
            }
            ControlOperation::Clause => Self::Clause(1 + (operands.immediate()? & 63) as u8),
            ControlOperation::Idle => Self::Idle(1 + (operands.immediate()? & 15) as u8),
            ControlOperation::WaitForAlu => Self::WaitForAlu(decode_alu_wait(operands)?),
            ControlOperation::WaitCombined => Self::Wait(Wait::decode_combined(operands)?),
            ControlOperation::WaitFor(queues) => Self::Wait(Wait::decode(queues, operands)?),
            ControlOperation::WaitForAll => Self::Wait(Wait::IDLE),
            ControlOperation::Cache(cache) => {
                // Without an operand before them, its modifiers look like operands.
                let words = operands.take_text().split_whitespace();
                let modifiers = words.map(|word| word.split_once(':').unwrap_or((word, "")));
                Self::Cache(
                    cache,
                    modifiers.map(|(name, it)| CachePolicy::of_modifier(name, it)).collect(),
                )
            }
            ControlOperation::Branch => Self::Branch { target: operands.label()?, condition: None },
            ControlOperation::BranchIf { on, is_zero } => {
                let (place, bits) = match on {
                    BranchCondition::Scc => (PhysReg::SCC, 1),
                    BranchCondition::Vcc => (PhysReg::VCC, operands.wave_size),
                    BranchCondition::Exec => (PhysReg::EXEC, operands.wave_size),
                };
                let condition = Some((operands.implicit(place, bits, UseKind::Read), is_zero));
                Self::Branch { target: operands.label()?, condition }
            }
            ControlOperation::GetPc => Self::Link { saved: saved(operands)?, to: None },
            ControlOperation::SetPc => Self::Link { saved: None, to: address(operands)? },
            ControlOperation::AddPc => {
                let distance = operands.plain()?;
                let distance = operands.input(distance, ValueType::Signed(64))?;
                Self::Link { saved: None, to: Some(JumpTarget::Distance(distance)) }
            }
            ControlOperation::SwapPc => {
                Self::Link { saved: saved(operands)?, to: address(operands)? }
            }
            ControlOperation::Call => Self::Link {
                saved: saved(operands)?,
                to: Some(JumpTarget::Label(operands.label()?)),
            },
            ControlOperation::End => Self::End,
            ControlOperation::Trap if operands.immediate()? == DEBUG_TRAP => Self::Nothing,
            ControlOperation::Trap => Self::Trap,
            ControlOperation::Message => match operands.name()? {
                "sendmsg(MSG_DEALLOC_VGPRS)" => Self::FreeVgprs,
                message => return Err(operands.unknown_operand(message)),
            },
            ControlOperation::Barrier => Self::Barrier,
            ControlOperation::SignalBarrier { tells_first } => {
                let first =
                    tells_first.then(|| operands.implicit(PhysReg::SCC, 1, UseKind::Written));
                workgroup_barrier(operands, Self::SignalBarrier { first })?
            }
            ControlOperation::WaitForBarrier => workgroup_barrier(operands, Self::WaitForBarrier)?,
            ControlOperation::GetRegister => {
                let destination = operands.scalar(1, UseKind::Written)?.low(32);
                Self::Copy(vec![(hardware_register(operands)?, destination)])
            }
            ControlOperation::SetRegister => match hardware_register(operands)? {
                InputOperand::Field(field) => {
                    operands.implicit(field.place, 32, UseKind::Written);
                    let value = operands.uniform(32)?;
                    let sets_banks = field.place == PhysReg::MODE
                        && matches!(value, InputOperand::Constant(_))
                        && operands.chip.has(Feature::SetRegisterClobbersBanks);
                    let banks =
                        sets_banks.then(|| (value.part(ModeRegister::BANKS_BIT, 8), banks()));
                    Self::Copy([(value, field)].into_iter().chain(banks).collect())
                }
                InputOperand::Constant(_) => return Err(operands.unknown_form()),
            },
            ControlOperation::SetMode(lowest) => {
                operands.implicit(PhysReg::MODE, 32, UseKind::Written);
                let value = InputOperand::Constant(operands.immediate()?.cast_unsigned());
                Self::Copy(vec![(value, PhysReg::MODE.field(lowest, 4))])
            }
            ControlOperation::SetBanks => {
                // The result's field comes last here, and first in MODE.
                let fields = (operands.immediate()? as u8).rotate_left(2);
                Self::Copy(vec![(InputOperand::Constant(fields.into()), banks())])
            }
            ControlOperation::IndexingOn => {
                Self::Copy(vec![index(operands)?, indexed_operands(operands)?, indexing(true)])
            }
            ControlOperation::IndexingOff => Self::Copy(vec![indexing(false)]),
            ControlOperation::SetIndex => Self::Copy(vec![index(operands)?]),
            ControlOperation::SetIndexedOperands => Self::Copy(vec![indexed_operands(operands)?]),
        })
    }

    /// The VGPR banks with which the next line is reached, if this one is reached with those.
    pub fn banks_of_next_line(&self, banks: u8) -> u8 {
        match self {
            Self::Branch { condition: None, .. } | Self::Link { saved: None, .. } | Self::End => 0,
            Self::Copy(copies) => {
                let mut mode = u64::from(banks) << ModeRegister::BANKS_BIT;
                for &(from, to) in copies.iter().filter(|it| it.1.place == PhysReg::MODE) {
                    if let InputOperand::Constant(value) = from {
                        let changed = mask(to.bits.into()) << to.shift;
                        mode = mode & !changed | value << to.shift & changed;
                    }
                }
                (mode >> ModeRegister::BANKS_BIT) as u8
            }
            _ => banks,
        }
    }

    pub fn execute(&self, machine: &mut Machine, next_address: u64) -> Result<Flow, Halt> {
        match *self {
            Self::Nothing
            | Self::Idle(_)
            | Self::Clause(_)
            | Self::FreeVgprs
            | Self::Wait(_)
            | Self::WaitForAlu(_)
            | Self::Cache(..) => {}
            Self::Branch { target, condition } => {
                let registers = &machine.wave.registers;
                if condition
                    .is_none_or(|(field, is_zero)| (registers.read(field, 0) == 0) == is_zero)
                {
                    return Ok(Flow::Branch(target));
                }
            }
            Self::Link { saved, to } => {
                let flow = match to {
                    None => Flow::Next,
                    Some(JumpTarget::Label(target)) => Flow::Branch(target),
                    Some(JumpTarget::Address(input)) => Flow::Jump(machine.uniform(input)),
                    Some(JumpTarget::Distance(input)) => {
                        Flow::Jump(next_address.wrapping_add(machine.uniform(input)))
                    }
                };
                if let Some(field) = saved {
                    machine.write(field, None, next_address, ValueType::Bits(64));
                }
                return Ok(flow);
            }
            Self::End => return Ok(Flow::End),
            Self::Trap => return Err(MachineFault::Trap.into()),
            Self::Barrier => return Ok(Flow::Barrier),
            Self::SignalBarrier { first } => {
                machine.wave.has_signalled_barrier = true;
                if let Some(field) = first {
                    let is_first = machine.wave.id.index == 0;
                    machine.write(field, None, is_first.into(), ValueType::Bits(1));
                }
            }
            Self::WaitForBarrier => {
                let has_signalled = std::mem::take(&mut machine.wave.has_signalled_barrier);
                return if has_signalled {
                    Ok(Flow::Barrier)
                } else {
                    Err(MachineFault::UnsignalledBarrier.into())
                };
            }
            Self::Copy(ref copies) => {
                for &(from, to) in copies {
                    let value = machine.uniform(from);
                    machine.write(to, None, value, ValueType::Bits(to.bits.into()));
                }
                machine.adopt_mode();
            }
        }
        Ok(Flow::Next)
    }
}

fn workgroup_barrier(operands: &mut Operands, control: Control) -> Result<Control, Unmodelled> {
    match operands.immediate() {
        Ok(barrier) if barrier as i16 == WORKGROUP_BARRIER => Ok(control),
        _ => Err(Unmodelled::new("a named barrier")),
    }
}

/// `hwreg(NAME)`, or `hwreg(NAME, lowest, bits)`.
fn hardware_register(operands: &mut Operands) -> Result<InputOperand, Unmodelled> {
    let text = operands.name()?;
    let parts: Vec<_> = arguments(text, "hwreg").into_iter().flatten().collect();
    let (name, lowest, bits) = match parts[..] {
        [name] => (name, Some(0), Some(32)),
        [name, lowest, bits] => (name, lowest.parse::<u8>().ok(), bits.parse::<u8>().ok()),
        _ => return Err(operands.unknown_operand(text)),
    };
    let whole = match name {
        "HW_REG_MODE" | "HW_REG_WAVE_MODE" => InputOperand::Field(PhysReg::MODE.low(32)),
        "HW_REG_FLAT_SCR_LO" => InputOperand::Field(PhysReg::FLAT_SCRATCH.low(32)),
        "HW_REG_FLAT_SCR_HI" => InputOperand::Field(PhysReg::FLAT_SCRATCH.plus(1).low(32)),
        // Of its fields, only those of clusters are known.
        "HW_REG_IB_STS2" if matches!((lowest, bits), (Some(6 | 21), Some(4))) => {
            InputOperand::Field(PhysReg::CLUSTER_STATUS.low(32))
        }
        "HW_REG_SH_MEM_BASES" => {
            InputOperand::Constant((LOCAL_APERTURE | PRIVATE_APERTURE >> 16).into())
        }
        _ => return Err(Unmodelled::new(format!("the hardware register `{name}`"))),
    };
    match (lowest, bits) {
        (Some(lowest @ ..32), Some(bits @ 1..)) => {
            Ok(whole.part(lowest.into(), bits.min(32 - lowest).into()))
        }
        _ => Err(operands.unknown_operand(text)),
    }
}

fn banks() -> RegisterBits {
    PhysReg::MODE.field(ModeRegister::BANKS_BIT, 8)
}

fn indexing(is_on: bool) -> (InputOperand, RegisterBits) {
    (InputOperand::Constant(is_on.into()), PhysReg::MODE.field(ModeRegister::INDEXING_BIT, 1))
}

fn index(operands: &mut Operands) -> Result<(InputOperand, RegisterBits), Unmodelled> {
    Ok((operands.uniform(32)?, operands.implicit(PhysReg::M0, 8, UseKind::Written)))
}

/// `gpr_idx(SRC0,DST)`. Vega 6.6.
fn indexed_operands(operands: &mut Operands) -> Result<(InputOperand, RegisterBits), Unmodelled> {
    let bit = |name| Some(1 << ["SRC0", "SRC1", "SRC2", "DST"].iter().position(|&it| it == name)?);
    let bits = match operands.plain()? {
        AsmValue::Integer(bits) => Some(bits.cast_unsigned()),
        AsmValue::Name(text) => arguments(text, "gpr_idx").and_then(|names| names.map(bit).sum()),
        _ => None,
    };
    operands.implicit(PhysReg::M0, 32, UseKind::Written);
    Ok((
        InputOperand::Constant(bits.ok_or_else(|| operands.unknown_form())?),
        PhysReg::M0.field(12, 4),
    ))
}
