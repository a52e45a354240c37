//! Register allocation: values that never live at the same time share a register.
//!
//! This is a linear scan within each block. A value that another block reads keeps a register to
//! itself. An unrolled tile has thousands of temporaries, which then stay in the host's caches.

use crate::semantics::interpreter::program::{BlockStep, Routine, Terminator, ValueSlot};

/// Where a register is written or read: a block, and a step in it.
type Position = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
enum Lifetime {
    /// That of the routine.
    Whole,
    /// From one operation up to this use in the same block.
    Until(Position),
}

pub(super) fn allocate(routine: &mut Routine) {
    let lifetimes = lifetimes(routine);
    // These keep their order, so the parameters come first and a call's results stay together.
    let (mut numbers, mut count) = (Vec::new(), 0);
    for lifetime in &lifetimes {
        numbers.push(count);
        count += u32::from(*lifetime == Lifetime::Whole);
    }
    let (mut free, mut ended) = (Vec::new(), Vec::new());
    for_each_mention(routine, |position, register, is_result| {
        // An operation's result never shares a register with one of its operands.
        free.extend(ended.extract_if(.., |&mut (at, _)| at != position).map(|(_, it)| it));
        let (number, lifetime) = (&mut numbers[*register as usize], lifetimes[*register as usize]);
        if is_result && lifetime != Lifetime::Whole {
            *number = free.pop().unwrap_or(count);
            count = count.max(*number + 1);
        }
        if lifetime == Lifetime::Until(position) && !ended.contains(&(position, *number)) {
            ended.push((position, *number));
        }
        *register = *number;
    });
    for step in routine.blocks.iter_mut().flat_map(|block| &mut block.steps) {
        if let BlockStep::Call { results, .. } = step {
            let start = numbers.get(results.start as usize).copied().unwrap_or(count);
            *results = start..start + results.len() as u32;
        }
    }
    routine.registers = count;
}

fn lifetimes(routine: &mut Routine) -> Vec<Lifetime> {
    let mut lifetimes = vec![Lifetime::Whole; routine.registers as usize];
    // A definition comes before its uses, since the blocks are in reverse postorder.
    for_each_mention(routine, |position, register, is_result| {
        let lifetime = &mut lifetimes[*register as usize];
        *lifetime = match *lifetime {
            Lifetime::Whole if is_result => Lifetime::Until(position),
            Lifetime::Until((block, _)) if block == position.0 => Lifetime::Until(position),
            _ => Lifetime::Whole,
        };
    });
    lifetimes
}

/// In the order of the steps. The flag marks the result of an operation that is a step by itself.
/// The results of calls are left out.
fn for_each_mention(routine: &mut Routine, mut visit: impl FnMut(Position, &mut u32, bool)) {
    for (number, block) in routine.blocks.iter_mut().enumerate() {
        for (index, step) in block.steps.iter_mut().enumerate() {
            let mut mention = |register: &mut u32| visit((number, index), register, false);
            match step {
                BlockStep::Op(op) => {
                    registers(&mut op.operands).for_each(mention);
                    visit((number, index), &mut op.result, true);
                }
                BlockStep::Serial(ops) | BlockStep::WholeWave(ops) => {
                    for op in ops {
                        registers(&mut op.operands).chain([&mut op.result]).for_each(&mut mention);
                    }
                }
                BlockStep::Call { callee, arguments, .. } => {
                    registers(arguments.iter_mut().chain([callee])).for_each(mention);
                }
                BlockStep::Probe(_, slots) => registers(slots).for_each(mention),
                BlockStep::Barrier => {}
            }
        }
        let mention = |register: &mut u32| visit((number, usize::MAX), register, false);
        match &mut block.exit {
            Terminator::Return(slots) => registers(slots).for_each(mention),
            Terminator::Branch { value, edges, .. } => {
                let moves = edges.iter_mut().flat_map(|edge| &mut edge.moves);
                let moved = moves.flat_map(|(phi, source)| registers([source]).chain([phi]));
                registers([value]).chain(moved).for_each(mention);
            }
            Terminator::Unreachable => {}
        }
    }
}

fn registers<'s>(
    slots: impl IntoIterator<Item = &'s mut ValueSlot>,
) -> impl Iterator<Item = &'s mut u32> {
    slots.into_iter().filter_map(|slot| match slot {
        ValueSlot::Register(register) => Some(register),
        ValueSlot::Constant(_) => None,
    })
}
