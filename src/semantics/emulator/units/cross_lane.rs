//! Instructions that move words between lanes. RDNA3 16.12 and 16.15, and CDNA4 12.8.

use super::operands::Operands;
use crate::isa::Feature;
use crate::isa::alu::ValueType;
use crate::isa::operation::{CrossLaneOperation, GroupMove};
use crate::languages::assembly::expression;
use crate::languages::assembly::operand::arguments;
use crate::semantics::Unmodelled;
use crate::semantics::dpp::swizzle_source;
use crate::semantics::emulator::state::machine::{InputOperand, Machine};
use crate::semantics::emulator::state::registers::RegisterBits;
use crate::semantics::emulator::state::uses::UseKind;
use crate::support::bits::ones;

const WORD: ValueType = ValueType::Bits(32);

pub(crate) enum CrossLane {
    /// Without a lane, the first active one.
    Read {
        to: RegisterBits,
        from: RegisterBits,
        lane: Option<InputOperand>,
    },
    Write {
        to: RegisterBits,
        from: InputOperand,
        lane: InputOperand,
    },
    Gather {
        to: RegisterBits,
        from: RegisterBits,
        pattern: LanePattern,
        inactive: Inactive,
    },
    Scatter {
        to: RegisterBits,
        from: RegisterBits,
        address: ByAddress,
    },
    SwapBlocks {
        upper: RegisterBits,
        lower: RegisterBits,
        lanes: usize,
        inactive: Inactive,
    },
}

/// Which lane a lane reads.
#[derive(Clone, Copy)]
pub(crate) enum LanePattern {
    /// Four bits for each lane of a row.
    Row {
        selects: [InputOperand; 2],
        crosses: bool,
    },
    VariableRow {
        select: RegisterBits,
        crosses: bool,
    },
    /// With the amount and the width of a group.
    InGroups(GroupMove, [InputOperand; 2]),
    OtherHalf,
    Swizzle(u16),
    Address(ByAddress),
}

/// A lane's number times four.
#[derive(Clone, Copy)]
pub(crate) struct ByAddress {
    address: RegisterBits,
    offset: u64,
}

/// What a lane gets from one that is inactive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inactive {
    Value,
    Zero,
    Nothing,
}

impl CrossLane {
    pub fn decode(
        operation: CrossLaneOperation,
        operands: &mut Operands,
    ) -> Result<Self, Unmodelled> {
        let to = match operation {
            CrossLaneOperation::ReadFirstLane | CrossLaneOperation::ReadLane => {
                operands.scalar(1, UseKind::Written)?
            }
            _ => operands.vector(1, UseKind::Written)?,
        };
        let to = to.low(32);
        Ok(match operation {
            CrossLaneOperation::ReadFirstLane => {
                Self::Read { to, from: word(operands)?, lane: None }
            }
            CrossLaneOperation::ReadLane => {
                Self::Read { to, from: word(operands)?, lane: Some(operands.uniform(32)?) }
            }
            CrossLaneOperation::WriteLane => {
                Self::Write { to, from: operands.uniform(32)?, lane: operands.uniform(32)? }
            }
            CrossLaneOperation::PermuteRow { crosses, is_variable } => {
                let from = word(operands)?;
                let pattern = match is_variable {
                    true => LanePattern::VariableRow { select: word(operands)?, crosses },
                    false => {
                        let selects = [operands.uniform(32)?, operands.uniform(32)?];
                        LanePattern::Row { selects, crosses }
                    }
                };
                // `op_sel` holds DPP's `fi` and `bound_ctrl`.
                let inactive = match operands.list("op_sel", 1)?.unwrap_or_default().packed {
                    0 => Inactive::Nothing,
                    2 => Inactive::Zero,
                    1 | 3 => Inactive::Value,
                    _ => return Err(operands.unknown_modifier("op_sel")),
                };
                Self::Gather { to, from, pattern, inactive }
            }
            CrossLaneOperation::InGroups(direction) => {
                let from = word(operands)?;
                let pattern = LanePattern::InGroups(
                    direction,
                    [operands.uniform(32)?, operands.uniform(32)?],
                );
                Self::Gather { to, from, pattern, inactive: Inactive::Value }
            }
            CrossLaneOperation::SwapHalves => {
                let (pattern, inactive) = (LanePattern::OtherHalf, Inactive::Value);
                Self::Gather { to, from: word(operands)?, pattern, inactive }
            }
            CrossLaneOperation::SwapBlocks(lanes) => {
                let lower = word(operands)?;
                operands.implicit(to.place, 32, UseKind::Read);
                operands.implicit(lower.place, 32, UseKind::Written);
                let inactive = match (operands.number("fi")?, operands.number("bound_ctrl")?) {
                    (Some(1), _) => Inactive::Value,
                    (_, Some(_)) => Inactive::Zero,
                    _ => Inactive::Nothing,
                };
                Self::SwapBlocks { upper: to, lower, lanes, inactive }
            }
            CrossLaneOperation::Swizzle => {
                let text = operands.modifier("offset").unwrap_or("0");
                let pattern = swizzle_pattern(text).filter(|&it| swizzle_source(it, 0).is_some());
                let pattern =
                    LanePattern::Swizzle(pattern.ok_or_else(|| operands.unknown_operand(text))?);
                Self::Gather { to, from: word(operands)?, pattern, inactive: Inactive::Zero }
            }
            CrossLaneOperation::Pull { fetches_inactive } => {
                let pattern = LanePattern::Address(ByAddress::decode(operands)?);
                let inactive = if fetches_inactive { Inactive::Value } else { Inactive::Zero };
                Self::Gather { to, from: word(operands)?, pattern, inactive }
            }
            CrossLaneOperation::Push => {
                Self::Scatter { to, address: ByAddress::decode(operands)?, from: word(operands)? }
            }
        })
    }

    pub fn execute(&self, machine: &mut Machine) {
        let (exec, size) = (machine.exec(), machine.wave.size as usize);
        let mut words = [0; 64];
        match *self {
            Self::Read { to, from, lane } => {
                let first = ones(exec).next().unwrap_or(0);
                let lane = lane.map_or(first, |lane| machine.uniform(lane) as usize % size);
                let value = machine.read_across(from, lane, None);
                machine.write(to, None, value, WORD);
            }
            Self::Write { to, from, lane } => {
                let (value, lane) = (machine.uniform(from), machine.uniform(lane) as usize % size);
                machine.write(to, Some(lane), value, WORD);
            }
            // It does nothing in a wave of 32.
            Self::Gather { pattern: LanePattern::OtherHalf, .. } if size == 32 => {}
            Self::Gather { to, from, pattern, inactive } => {
                let mut written = exec;
                for lane in ones(exec) {
                    let source = pattern.source_lane(machine, lane);
                    if exec >> source & 1 == 1 || inactive == Inactive::Value {
                        words[lane] = machine.read_across(from, source, Some(lane));
                    } else if inactive == Inactive::Nothing {
                        written &= !(1 << lane);
                    }
                }
                machine.write_lanes(to, written, &words, WORD);
            }
            Self::Scatter { to, from, address } => {
                for lane in ones(exec) {
                    let target = address.lane(machine, lane);
                    words[target] = machine.read_across(from, lane, Some(target));
                }
                machine.write_lanes(to, exec, &words, WORD);
            }
            Self::SwapBlocks { upper, lower, lanes, inactive } => {
                // A lane of an upper block gets a word in `upper`, and any other one in `lower`.
                let register = |lane: usize| if lane & lanes == 0 { lower } else { upper };
                let mut written = exec;
                for lane in ones(exec) {
                    let source = lane ^ lanes;
                    if exec >> source & 1 == 1 || inactive == Inactive::Value {
                        words[lane] = machine.read_across(register(source), source, Some(lane));
                    } else if inactive == Inactive::Nothing {
                        written &= !(1 << lane);
                    }
                }
                for lane in ones(written) {
                    machine.write(register(lane), Some(lane), words[lane], WORD);
                }
            }
        }
    }
}

fn word(operands: &mut Operands) -> Result<RegisterBits, Unmodelled> {
    Ok(operands.vector(1, UseKind::Read)?.low(32))
}

impl LanePattern {
    fn source_lane(self, machine: &mut Machine, lane: usize) -> usize {
        let in_row =
            |select: u64, crosses| (lane & !15 ^ usize::from(crosses) << 4) + select as usize % 16;
        match self {
            Self::Row { selects, crosses } => {
                in_row(machine.uniform(selects[lane / 8 % 2]) >> (4 * (lane % 8)), crosses)
            }
            Self::VariableRow { select, crosses } => in_row(machine.read(select, lane), crosses),
            Self::InGroups(direction, operands) => {
                let [amount, width] = operands.map(|it| machine.uniform(it));
                direction.source(lane as u64, amount, width) as usize
            }
            Self::OtherHalf => lane ^ 32,
            Self::Swizzle(pattern) => swizzle_source(pattern, lane).unwrap_or(lane),
            Self::Address(address) => address.lane(machine, lane),
        }
    }
}

impl ByAddress {
    fn decode(operands: &mut Operands) -> Result<Self, Unmodelled> {
        let offset = operands.number("offset")?.unwrap_or(0) as u16;
        Ok(Self { address: word(operands)?, offset: offset.into() })
    }

    fn lane(self, machine: &mut Machine, lane: usize) -> usize {
        let is_split = machine.alu.chip.has(Feature::HalfWavePermute);
        let reach = if is_split { 32 } else { machine.wave.size as usize };
        lane - lane % reach + (machine.read(self.address, lane) + self.offset) as usize / 4 % reach
    }
}

/// The offset that a `swizzle` macro stands for. LLVM's "Syntax of AMDGPU Instruction Modifiers".
fn swizzle_pattern(text: &str) -> Option<u16> {
    let Some(parts) = arguments(text, "swizzle") else {
        return expression::constant(text)?.try_into().ok();
    };
    let masks = |and: u16, or: u16, xor: u16| Some(xor << 10 | or << 5 | and);
    let number = |text: &str, most: u16| text.parse().ok().filter(|&number| number <= most);
    let group = |text| number(text, 32).filter(|size: &u16| size.is_power_of_two());
    match parts.collect::<Vec<_>>()[..] {
        ["QUAD_PERM", ref selects @ ..] if selects.len() == 4 => {
            let selects = selects.iter().try_rfold(0, |all, it| Some(all << 2 | number(it, 3)?));
            Some(0x8000 | selects?)
        }
        ["SWAP", size] => masks(31, 0, group(size).filter(|&size| size < 32)?),
        ["REVERSE", size] => masks(31, 0, group(size)? - 1),
        ["BROADCAST", size, lane] => masks(32 - group(size)?, number(lane, 31)?, 0),
        ["BITMASK_PERM", letters] => {
            let letters = letters.trim_matches('"');
            let bits =
                |set: &str| letters.chars().fold(0, |all, c| all << 1 | u16::from(set.contains(c)));
            let is_valid = letters.len() == 5 && bits("01pi") == 31;
            is_valid.then(|| masks(bits("pi"), bits("1"), bits("i")))?
        }
        _ => None,
    }
}
