//! Instructions that steer a wave or set its modes. RDNA3 16.2, 16.3 and 16.5.

use super::Fault;
use super::alu::Type;
use super::footprint::Role;
use super::machine::{Halt, Input, Machine};
use super::mode::ModeRegister;
use super::operands::Operands;
use super::registers::{Field, Place};
use super::rules::{Queue, Wait};
use crate::languages::assembly::operand::{Value, arguments};
use crate::semantics::Unmodelled;
use crate::semantics::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};

/// The barrier of the whole workgroup, among gfx12's.
const WORKGROUP_BARRIER: i16 = -1;
/// AMDGPUUsage, "Trap Handler ABI": the wave goes on after it.
const DEBUG_TRAP: i64 = 3;

/// Where a wave goes on.
pub(super) enum Flow {
    Next,
    /// To the instruction with this index.
    Branch(usize),
    /// To this address.
    Jump(u64),
    Barrier,
    End,
}

/// What the memory model does to a vector cache.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cache {
    Invalidate,
    WriteBack,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    /// It changes only when things happen, or what a cache holds.
    Timing,
    Idle,
    /// `s_waitcnt`.
    WaitCombined,
    WaitFor(&'static [Queue]),
    WaitForAll,
    Cache(Cache),
    Branch,
    /// On whether SCC, VCC or EXEC is zero.
    BranchIf {
        place: Place,
        is_zero: bool,
    },
    GetPc,
    SetPc,
    SwapPc,
    Call,
    End,
    Trap,
    Message,
    Barrier,
    SignalBarrier,
    WaitForBarrier,
    GetRegister,
    SetRegister,
    /// Sets four bits of MODE, from this one on.
    SetMode(u32),
    IndexingOn,
    IndexingOff,
    SetIndex,
    SetIndexedOperands,
}

pub(super) enum Control {
    Nothing,
    /// For this many wait states.
    Idle(u8),
    Wait(Wait),
    Cache(Cache),
    Branch {
        target: usize,
        condition: Option<(Field, bool)>,
    },
    /// Saves the next instruction's address, and then goes on.
    Link {
        saved: Option<Field>,
        to: Option<Target>,
    },
    End,
    Trap,
    Barrier,
    SignalBarrier,
    WaitForBarrier,
    /// Between fields of hardware registers and SGPRs.
    Copy(Vec<(Input, Field)>),
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Label(usize),
    Address(Input),
}

impl Control {
    pub fn decode(operation: Operation, operands: &mut Operands) -> Result<Self, Unmodelled> {
        let saved = |operands: &mut Operands| Ok(Some(operands.scalar(2, Role::Written)?.low(64)));
        let address = |operands: &mut Operands| Ok(Some(Target::Address(operands.uniform(64)?)));
        Ok(match operation {
            Operation::Timing => {
                operands.take_all();
                Self::Nothing
            }
            Operation::Idle => Self::Idle(1 + (operands.immediate()? & 15) as u8),
            Operation::WaitCombined => Self::Wait(Wait::decode_combined(operands)?),
            Operation::WaitFor(queues) => Self::Wait(Wait::decode(queues, operands)?),
            Operation::WaitForAll => Self::Wait(Wait::IDLE),
            Operation::Cache(cache) => {
                operands.take_all();
                Self::Cache(cache)
            }
            Operation::Branch => Self::Branch { target: operands.label()?, condition: None },
            Operation::BranchIf { place, is_zero } => {
                let bits = if place == Place::SCC { 1 } else { operands.wave_size };
                let condition = Some((operands.implicit(place, bits, Role::Read), is_zero));
                Self::Branch { target: operands.label()?, condition }
            }
            Operation::GetPc => Self::Link { saved: saved(operands)?, to: None },
            Operation::SetPc => Self::Link { saved: None, to: address(operands)? },
            Operation::SwapPc => Self::Link { saved: saved(operands)?, to: address(operands)? },
            Operation::Call => {
                Self::Link { saved: saved(operands)?, to: Some(Target::Label(operands.label()?)) }
            }
            Operation::End => Self::End,
            Operation::Trap if operands.immediate()? == DEBUG_TRAP => Self::Nothing,
            Operation::Trap => Self::Trap,
            Operation::Message => match operands.name()? {
                "sendmsg(MSG_DEALLOC_VGPRS)" => Self::Nothing,
                message => return Err(operands.unknown_operand(message)),
            },
            Operation::Barrier => Self::Barrier,
            Operation::SignalBarrier => workgroup_barrier(operands, Self::SignalBarrier)?,
            Operation::WaitForBarrier => workgroup_barrier(operands, Self::WaitForBarrier)?,
            Operation::GetRegister => {
                let destination = operands.scalar(1, Role::Written)?.low(32);
                Self::Copy(vec![(hardware_register(operands)?, destination)])
            }
            Operation::SetRegister => match hardware_register(operands)? {
                Input::Field(field) => {
                    operands.implicit(field.place, 32, Role::Written);
                    Self::Copy(vec![(operands.uniform(32)?, field)])
                }
                Input::Constant(_) => return Err(operands.unknown_form()),
            },
            Operation::SetMode(lowest) => {
                operands.implicit(Place::MODE, 32, Role::Written);
                let value = Input::Constant(operands.immediate()?.cast_unsigned());
                Self::Copy(vec![(value, Place::MODE.field(lowest, 4))])
            }
            Operation::IndexingOn => {
                Self::Copy(vec![index(operands)?, indexed_operands(operands)?, indexing(true)])
            }
            Operation::IndexingOff => Self::Copy(vec![indexing(false)]),
            Operation::SetIndex => Self::Copy(vec![index(operands)?]),
            Operation::SetIndexedOperands => Self::Copy(vec![indexed_operands(operands)?]),
        })
    }

    pub fn execute(&self, machine: &mut Machine, next_address: u64) -> Result<Flow, Halt> {
        match *self {
            Self::Nothing | Self::Idle(_) | Self::Wait(_) | Self::Cache(_) => {}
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
                    Some(Target::Label(target)) => Flow::Branch(target),
                    Some(Target::Address(input)) => Flow::Jump(machine.uniform(input)),
                };
                if let Some(field) = saved {
                    machine.write(field, None, next_address, Type::Bits(64));
                }
                return Ok(flow);
            }
            Self::End => return Ok(Flow::End),
            Self::Trap => return Err(Fault::Trap.into()),
            Self::Barrier => return Ok(Flow::Barrier),
            Self::SignalBarrier => machine.wave.has_signalled_barrier = true,
            Self::WaitForBarrier => {
                let has_signalled = std::mem::take(&mut machine.wave.has_signalled_barrier);
                return if has_signalled {
                    Ok(Flow::Barrier)
                } else {
                    Err(Fault::UnsignalledBarrier.into())
                };
            }
            Self::Copy(ref copies) => {
                for &(from, to) in copies {
                    let value = machine.uniform(from);
                    machine.write(to, None, value, Type::Bits(to.bits.into()));
                }
                machine.adopt_mode()?;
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
fn hardware_register(operands: &mut Operands) -> Result<Input, Unmodelled> {
    let text = operands.name()?;
    let parts: Vec<_> = arguments(text, "hwreg").into_iter().flatten().collect();
    let (name, lowest, bits) = match parts[..] {
        [name] => (name, Some(0), Some(32)),
        [name, lowest, bits] => (name, lowest.parse::<u8>().ok(), bits.parse::<u8>().ok()),
        _ => return Err(operands.unknown_operand(text)),
    };
    let whole = match name {
        "HW_REG_MODE" | "HW_REG_WAVE_MODE" => Input::Field(Place::MODE.low(32)),
        "HW_REG_FLAT_SCR_LO" => Input::Field(Place::FLAT_SCRATCH.low(32)),
        "HW_REG_FLAT_SCR_HI" => Input::Field(Place::FLAT_SCRATCH.plus(1).low(32)),
        "HW_REG_SH_MEM_BASES" => Input::Constant((LOCAL_APERTURE | PRIVATE_APERTURE >> 16).into()),
        _ => return Err(Unmodelled::new(format!("the hardware register `{name}`"))),
    };
    match (lowest, bits) {
        (Some(lowest @ ..32), Some(bits @ 1..)) => {
            Ok(whole.part(lowest.into(), bits.min(32 - lowest).into()))
        }
        _ => Err(operands.unknown_operand(text)),
    }
}

fn indexing(is_on: bool) -> (Input, Field) {
    (Input::Constant(is_on.into()), Place::MODE.field(ModeRegister::INDEXING_BIT, 1))
}

fn index(operands: &mut Operands) -> Result<(Input, Field), Unmodelled> {
    Ok((operands.uniform(32)?, operands.implicit(Place::M0, 8, Role::Written)))
}

/// `gpr_idx(SRC0,DST)`. Vega 6.6.
fn indexed_operands(operands: &mut Operands) -> Result<(Input, Field), Unmodelled> {
    let bit = |name| Some(1 << ["SRC0", "SRC1", "SRC2", "DST"].iter().position(|&it| it == name)?);
    let bits = match operands.plain()? {
        Value::Integer(bits) => Some(bits.cast_unsigned()),
        Value::Name(text) => arguments(text, "gpr_idx").and_then(|names| names.map(bit).sum()),
        _ => None,
    };
    operands.implicit(Place::M0, 32, Role::Written);
    Ok((Input::Constant(bits.ok_or_else(|| operands.unknown_form())?), Place::M0.field(12, 4)))
}
