//! Tells sizes, strides and data apart by what they are used for.
//!
//! This is a backward dataflow analysis over a routine's registers. It follows no values through
//! calls, and through memory only the floats that are staged in LDS. It only guides the choice of
//! inputs, so a wrong guess is harmless.

use strum::VariantArray;

use crate::isa::float::Format;
use crate::isa::matrix::{MatrixElement, MatrixInput, MatrixProduct};
use crate::semantics::interpreter::floats::Regrouping;
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp};
use crate::semantics::interpreter::layout::{AddressSpace, Kind};
use crate::semantics::interpreter::program::{
    AddressForm, Edge, LoweredBlock, LoweredProgram, Op, Primitive, Routine, Terminator, ValueSlot,
    is_back_edge,
};
use crate::semantics::interpreter::survey::InputRole;
use crate::semantics::interpreter::value::StateValue;

/// An index that is masked to this is harmless, whatever it was before.
const SMALL_MASK: u128 = 0xffff;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Purposes: u8 {
        const ADDRESS = 1;
        const COMPARED = 1 << 1;
        const COUNT = 1 << 2;
        const F16 = 1 << 3;
        /// Or bf16, which code widens by a shift.
        const F32 = 1 << 4;
        const F64 = 1 << 5;
        const SMALL_FLOAT = 1 << 6;
        const SCALE = 1 << 7;
        const CONTROL = Self::COMPARED.bits() | Self::COUNT.bits();
        const FLOAT = Self::F16.bits() | Self::F32.bits() | Self::F64.bits()
            | Self::SMALL_FLOAT.bits() | Self::SCALE.bits();
    }
}

impl Purposes {
    fn of_float(format: Option<Format>) -> Self {
        match format {
            Some(Format::F16) => Self::F16,
            Some(Format::Bf16 | Format::F32) => Self::F32,
            Some(Format::F64) => Self::F64,
            None => Self::empty(),
        }
    }

    /// Of the operand at this position.
    fn of_matrix(product: &MatrixProduct, mut position: usize) -> Self {
        for &input in MatrixInput::VARIANTS {
            if let Some(later) = position.checked_sub(product.items(input)) {
                position = later;
                continue;
            }
            return match (input, product.element(input)) {
                (MatrixInput::ScaleOfA | MatrixInput::ScaleOfB, _) => Self::SCALE,
                (_, MatrixElement::Small(format)) if format.bits() == 8 => Self::SMALL_FLOAT,
                (_, element) => Self::of_float(element.format()),
            };
        }
        Self::empty()
    }

    fn role(self) -> Option<InputRole> {
        let is_bound = self.contains(Self::COMPARED | Self::ADDRESS);
        let by_priority = [
            (self.contains(Self::COUNT), InputRole::Count),
            (is_bound, InputRole::Bound),
            (self.contains(Self::ADDRESS), InputRole::Index),
            (self.contains(Self::F16), InputRole::FloatBits(Format::F16)),
            (self.contains(Self::F32), InputRole::FloatBits(Format::Bf16)),
            (self.contains(Self::F64), InputRole::FloatBits(Format::F64)),
            (self.contains(Self::SMALL_FLOAT), InputRole::SmallFloatBits),
            (self.contains(Self::SCALE), InputRole::Scales),
        ];
        by_priority.into_iter().find_map(|(holds, role)| holds.then_some(role))
    }
}

/// Gives roles to the integer parameters and loads that have none yet.
pub(super) fn assign_roles(program: &mut LoweredProgram) {
    for (number, routine) in program.routines.iter().enumerate() {
        let purposes = purposes_in(routine, &program.constants);
        for op in routine.blocks.iter().flat_map(LoweredBlock::ops) {
            if let (Primitive::Load(_) | Primitive::Answer { .. }, Kind::Int(_)) =
                (&op.primitive, op.kind)
                && let Some(role) = purposes[op.result as usize].role()
            {
                program.load_roles.entry(op.site).or_insert(role);
            }
        }
        let roles = program.parameter_roles.iter_mut().filter(|_| number == 0);
        for (role, kind, own) in itertools::izip!(roles, &routine.parameters, purposes) {
            if let (InputRole::Number, Kind::Int(16..)) = (*role, kind) {
                // In memory, what is only compared is mostly a key. As an argument it is a size.
                let compared = own.contains(Purposes::COMPARED).then_some(InputRole::Bound);
                *role = own.role().or(compared).unwrap_or(*role);
            }
        }
    }
}

fn edges(block: &LoweredBlock) -> &[Edge] {
    if let Terminator::Branch { edges, .. } = &block.exit { edges } else { &[] }
}

/// For each register.
fn purposes_in(routine: &Routine, constants: &[StateValue]) -> Vec<Purposes> {
    let mut all = vec![Purposes::empty(); routine.registers as usize];
    let add = |all: &mut [Purposes], slot, more| {
        if let ValueSlot::Register(register) = slot {
            all[register as usize] |= more;
        }
    };
    loop_conditions(routine).for_each(|condition| add(&mut all, condition, Purposes::COUNT));
    let mut staged = Purposes::empty();
    loop {
        let before = (all.clone(), staged);
        for block in routine.blocks.iter().rev() {
            for &(phi, source) in edges(block).iter().flat_map(|edge| &edge.moves) {
                let of_phi = all[phi as usize];
                add(&mut all, source, of_phi);
            }
            for op in block.ops().rev() {
                let of_result = all[op.result as usize];
                let local = AddressForm::Pointer(AddressSpace::Local);
                match (&op.primitive, op.operands.last()) {
                    (Primitive::Load(access), _) if access.addressing == local => {
                        staged |= of_result & Purposes::FLOAT;
                    }
                    (Primitive::Store(access, _), Some(&value)) if access.addressing == local => {
                        add(&mut all, value, staged);
                    }
                    _ => {}
                }
                for (position, &operand) in op.operands.iter().enumerate() {
                    add(&mut all, operand, of_operand(op, position, of_result, constants));
                }
            }
        }
        if all == before.0 && staged == before.1 {
            return all;
        }
    }
}

/// The conditions of the branches that go round a loop, or that leave it.
fn loop_conditions(routine: &Routine) -> impl Iterator<Item = ValueSlot> {
    let numbered = routine.blocks.iter().enumerate();
    let back_edges = numbered.flat_map(|(index, block)| {
        edges(block).iter().filter(|edge| is_back_edge(edge.rank)).map(move |edge| (index, edge))
    });
    back_edges.flat_map(|(latch, back)| {
        routine.blocks[back.target..=latch].iter().filter_map(|block| match &block.exit {
            Terminator::Branch { value, edges, .. } => {
                edges.iter().any(|edge| edge.rank >= back.rank).then_some(*value)
            }
            _ => None,
        })
    })
}

fn of_operand(op: &Op, position: usize, result: Purposes, constants: &[StateValue]) -> Purposes {
    let is_small_mask = |slot: &ValueSlot| match *slot {
        ValueSlot::Constant(index) => constants[index as usize].bits <= SMALL_MASK,
        ValueSlot::Register(_) => false,
    };
    let compared = Purposes::COMPARED | result & Purposes::COUNT;
    match &op.primitive {
        Primitive::Integer(integer) => match integer.op {
            IntOp::Compare(_) => compared,
            IntOp::Min(_) | IntOp::Max(_) => compared | result & Purposes::ADDRESS,
            IntOp::Div(_) | IntOp::Rem(_) if position == 1 => Purposes::COUNT,
            IntOp::And if op.operands.iter().any(is_small_mask) => result - Purposes::ADDRESS,
            IntOp::And | IntOp::Or | IntOp::Shr(_) | IntOp::Resize(_) => result,
            IntOp::Wrapping(OverflowingOp::Shl) => result,
            _ => result - Purposes::FLOAT,
        },
        Primitive::ComparePointers(..) => compared,
        Primitive::Offset { .. } if position == 0 => result & Purposes::CONTROL,
        Primitive::Offset { .. } => result & Purposes::CONTROL | Purposes::ADDRESS,
        Primitive::Load(access) | Primitive::Store(access, _)
            if !matches!(access.addressing, AddressForm::Pointer(_))
                && (1..4).contains(&position) =>
        {
            Purposes::ADDRESS
        }
        Primitive::Float(float) => Purposes::of_float(float.operand(position).format()),
        Primitive::Matrix(product) => Purposes::of_matrix(product, position),
        Primitive::Regroup(Regrouping::Leaf(format))
        | Primitive::FloatCompare(_, format, _)
        | Primitive::IsClass(format, _) => Purposes::of_float(Some(*format)),
        Primitive::Select if position == 0 => result & Purposes::COUNT,
        Primitive::Select
        | Primitive::Pick
        | Primitive::Gather(_)
        | Primitive::Freeze
        | Primitive::Sign(_)
        | Primitive::Restrict(_)
        | Primitive::Across(_) => result,
        _ => Purposes::empty(),
    }
}
