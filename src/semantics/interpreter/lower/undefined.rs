//! Finds out whether the text of a function leaves it without any defined result.
//!
//! That is so if each path either does something that is undefined whatever the inputs are, or
//! gives only values that are made from `undef` or poison. Since this looks at scalars, it sees
//! through shuffles. It only explains a search that has found nothing, and decides no verdict.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::reachable;
use crate::semantics::effects::EffectOrder;
use crate::semantics::interpreter::layout::{AddressSpace, size};
use crate::semantics::interpreter::outline::{UndefinedDeed, UndefinedSource};
use crate::semantics::interpreter::program::{
    AddressForm, BlockStep, Edge, Initial, LoweredBlock, LoweredProgram, Op, Primitive,
    Restriction, Terminator, ValueSlot, is_back_edge,
};
use crate::semantics::interpreter::value::{Nondet, Provenance};
use crate::support::bits::sign_extend;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum KnownObject {
    Variable(u32),
    /// By the register that holds its address.
    Alloca(u32),
}

#[derive(Clone, Copy)]
struct KnownPointer {
    object: KnownObject,
    /// Of the object, and from its start, if they are constants.
    size: Option<i128>,
    offset: Option<i128>,
}

/// Of the first routine's registers.
struct StaticFacts<'p> {
    program: &'p LoweredProgram,
    pointers: FxHashMap<u32, KnownPointer>,
    /// Something other than a load uses their addresses.
    written: FxHashSet<KnownObject>,
    undefined: FxHashMap<u32, UndefinedSource>,
}

type LineAndDeed = (u32, UndefinedDeed);

fn edges(block: &LoweredBlock) -> &[Edge] {
    if let Terminator::Branch { edges, .. } = &block.exit { edges } else { &[] }
}

pub(super) fn first_deed(program: &LoweredProgram) -> Option<LineAndDeed> {
    let (blocks, mut facts) = (&program.routines[0].blocks, StaticFacts::of_pointers(program));
    facts.follow_undefined_values();
    let deeds: Vec<_> = blocks.iter().map(|block| facts.undefined_behaviour(block)).collect();
    let (mut successors, mut predecessors) = (Vec::new(), vec![Vec::new(); blocks.len()]);
    for (index, block) in blocks.iter().enumerate() {
        let targets = edges(block).iter().filter(|_| deeds[index].is_none()).map(|it| it.target);
        targets.clone().for_each(|target| predecessors[target].push(index));
        successors.push(targets.collect());
    }
    // A loop may go round for ever, which is defined.
    let may_last = |&index: &usize| {
        let ends = !matches!(blocks[index].exit, Terminator::Branch { .. });
        deeds[index].is_none()
            && (ends || edges(&blocks[index]).iter().any(|it| is_back_edge(it.rank)))
    };
    let is_entered = reachable(vec![0], &successors);
    let is_defined = reachable((0..blocks.len()).filter(may_last).collect(), &predecessors);
    let mut first = None;
    for (index, block) in blocks.iter().enumerate().filter(|&(index, _)| is_entered[index]) {
        let own = if is_defined[index] { facts.undefined_outputs(block)? } else { deeds[index] };
        let is_dead_end = matches!(own, Some((_, UndefinedDeed::Unreachable)));
        first = first.or(own.filter(|_| !(is_dead_end && is_defined[0])));
    }
    first
}

impl<'p> StaticFacts<'p> {
    fn of_pointers(program: &'p LoweredProgram) -> Self {
        let (pointers, written, undefined) = Default::default();
        let mut facts = Self { program, pointers, written, undefined };
        let blocks = &program.routines[0].blocks;
        for op in blocks.iter().flat_map(LoweredBlock::ops) {
            facts.pointers.extend(facts.pointer_from(op).map(|it| (op.result, it)));
            let only_reads = matches!(op.primitive, Primitive::Load(_) | Primitive::Offset { .. });
            op.operands.iter().filter(|_| !only_reads).for_each(|&it| facts.note_use(it));
        }
        blocks.iter().flat_map(edges).flat_map(|it| &it.moves).for_each(|it| facts.note_use(it.1));
        facts
    }

    fn note_use(&mut self, slot: ValueSlot) {
        self.written.extend(self.pointer(slot).map(|it| it.object));
    }

    fn constant(&self, slot: ValueSlot) -> Option<u128> {
        let ValueSlot::Constant(index) = slot else { return None };
        Some(self.program.constants[index as usize]).filter(|it| it.is_exact()).map(|it| it.bits)
    }

    fn pointer(&self, slot: ValueSlot) -> Option<KnownPointer> {
        let constant = match slot {
            ValueSlot::Register(register) => return self.pointers.get(&register).copied(),
            ValueSlot::Constant(index) => self.program.constants[index as usize],
        };
        let Provenance::Object(number) = constant.provenance else { return None };
        let size = size(&self.program.variables[number as usize].declared.ty);
        let (object, size) = (KnownObject::Variable(number), (size > 0).then_some(size.into()));
        Some(KnownPointer { object, size, offset: Some(0) })
    }

    fn pointer_from(&self, op: &Op) -> Option<KnownPointer> {
        match op.primitive {
            Primitive::Allocate { element_size, .. } => {
                let count = self.constant(op.operands[0]).and_then(|it| i128::try_from(it).ok());
                let size = count.and_then(|it| it.checked_mul(element_size.into()));
                Some(KnownPointer { object: KnownObject::Alloca(op.result), size, offset: Some(0) })
            }
            Primitive::Offset { index_width, scale, .. } => {
                let (base, index) = (self.pointer(op.operands[0])?, self.constant(op.operands[1]));
                let by =
                    index.and_then(|it| sign_extend(it, index_width).checked_mul(scale.into()));
                let offset = base.offset.zip(by).and_then(|(start, by)| start.checked_add(by));
                Some(KnownPointer { offset, ..base })
            }
            _ => None,
        }
    }

    fn source(&self, slot: ValueSlot) -> Option<UndefinedSource> {
        match slot {
            ValueSlot::Register(register) => self.undefined.get(&register).copied(),
            ValueSlot::Constant(index) => match self.program.constants[index as usize].nondet {
                Nondet::Poison => Some(UndefinedSource::Poison),
                Nondet::Undef => Some(UndefinedSource::Undef),
                _ => None,
            },
        }
    }

    /// The blocks come after their dominators, so one pass will do. It gives up on a loop's phis.
    fn follow_undefined_values(&mut self) {
        let blocks = &self.program.routines[0].blocks;
        let mut incoming = vec![Vec::new(); blocks.len()];
        blocks.iter().flat_map(edges).for_each(|edge| incoming[edge.target].push(&edge.moves));
        for (block, incoming) in blocks.iter().zip(incoming) {
            for &(phi, _) in incoming.first().copied().into_iter().flatten() {
                let of_edge = |moves: &&Vec<(u32, ValueSlot)>| {
                    self.source(moves.iter().find(|it| it.0 == phi)?.1)
                };
                let sources: Option<Vec<_>> = incoming.iter().map(of_edge).collect();
                self.undefined.extend(sources.map(|all| (phi, all[0])));
            }
            for op in block.ops() {
                self.undefined.extend(self.source_of_result(op).map(|it| (op.result, it)));
            }
        }
    }

    fn source_of_result(&self, op: &Op) -> Option<UndefinedSource> {
        let mut sources = op.operands.iter().map(|&operand| self.source(operand));
        match op.primitive {
            Primitive::Load(_) if !self.program.survey.has_calls => {
                let object = self.pointer(op.operands[0])?.object;
                let starts_unset = match object {
                    KnownObject::Variable(number) => {
                        matches!(self.program.variables[number as usize].initial, Initial::Undef)
                    }
                    KnownObject::Alloca(_) => true,
                };
                (starts_unset && !self.written.contains(&object)).then_some(UndefinedSource::Unset)
            }
            // `undef` spoils only its own bits.
            Primitive::Gather(_) => {
                let is_poison = |it: &UndefinedSource| matches!(it, UndefinedSource::Poison);
                let poison = sources.clone().flatten().find(is_poison);
                poison.or_else(|| sources.reduce(Option::and).flatten())
            }
            Primitive::Select | Primitive::Pick => sources.next().flatten(),
            Primitive::Freeze | Primitive::Across(_) => None,
            _ => sources.flatten().next().filter(|_| op.primitive.is_pure()),
        }
    }

    /// It has a call, an effect that shows, a trap, or a change of the lanes.
    fn may_not_go_on(&self, block: &LoweredBlock) -> bool {
        let is_pure = |site: u32| {
            let effect = &self.program.effects[site as usize].effect;
            effect.as_ref().is_some_and(|it| it.order == EffectOrder::Pure)
        };
        block.steps.iter().any(|step| matches!(step, BlockStep::Call { .. }))
            || block.ops().any(|op| match op.primitive {
                Primitive::Effect(site) => !is_pure(site),
                Primitive::Exec(_) | Primitive::Restrict(Restriction::True) => true,
                _ => false,
            })
    }

    /// What makes each run undefined that enters the block.
    fn undefined_behaviour(&self, block: &LoweredBlock) -> Option<LineAndDeed> {
        let of_ops = block.ops().find_map(|op| Some((op.line, self.undefined_access(op)?)));
        let of_exit = match block.exit {
            Terminator::Branch { value, .. } => self.source(value).map(UndefinedDeed::Branch),
            Terminator::Unreachable if !self.may_not_go_on(block) => {
                Some(UndefinedDeed::Unreachable)
            }
            _ => None,
        };
        of_ops.or(of_exit.map(|deed| (block.exit_line, deed)))
    }

    fn undefined_access(&self, op: &Op) -> Option<UndefinedDeed> {
        let (access, kind) = match op.primitive {
            Primitive::Load(access) => (access, op.kind),
            Primitive::Store(access, stored) => (access, stored),
            _ => return None,
        };
        let (AddressForm::Pointer(space), pointer) = (access.addressing, op.operands[0]) else {
            return None;
        };
        let is_null = space == AddressSpace::Flat && self.constant(pointer) == Some(0);
        if let Some(source) = self.source(pointer).or(is_null.then_some(UndefinedSource::Null)) {
            return Some(UndefinedDeed::Access(source));
        }
        let KnownPointer { size, offset, .. } = self.pointer(pointer)?;
        let start = offset?.checked_add(access.offset.into())?;
        (start < 0 || start > size? - kind.bytes() as i128).then_some(UndefinedDeed::OutOfBounds)
    }

    /// The first of them, if it has any. The outer `None` means that some output may be defined.
    fn undefined_outputs(&self, block: &LoweredBlock) -> Option<Option<LineAndDeed>> {
        let mut first = None;
        if self.may_not_go_on(block) {
            return None;
        }
        for op in block.ops() {
            let is_on_stack = || {
                self.pointer(op.operands[0])
                    .is_some_and(|it| matches!(it.object, KnownObject::Alloca(_)))
            };
            match op.primitive {
                Primitive::Store(..) | Primitive::CopyBytes { .. } | Primitive::SetBytes(_)
                    if is_on_stack() => {}
                Primitive::Store(..) => {
                    let source = self.source(*op.operands.last()?)?;
                    first = first.or(Some((op.line, UndefinedDeed::Store(source))));
                }
                Primitive::CopyBytes { .. } | Primitive::SetBytes(_) => return None,
                _ => {}
            }
        }
        if let Terminator::Return(results) = &block.exit {
            for &result in results {
                first =
                    first.or(Some((block.exit_line, UndefinedDeed::Return(self.source(result)?))));
            }
        }
        Some(first)
    }
}
