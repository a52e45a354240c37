//! Works out a routine's part of the [outline](crate::semantics::interpreter::Outline).
//!
//! A block counts if it lies on a path from the entry to a return, and the path follows each branch
//! on a constant. That is more than the inputs can reach, so no reachable block is left out.

use super::{Body, ScalarRef};
use crate::languages::ir::{self, Operation};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::outline::{BlockOutline, Visit};
use crate::semantics::interpreter::program::{
    ExecOp, LoweredBlock, Primitive, Terminator, ValueSlot,
};

impl Body<'_, '_> {
    /// `sources` are the blocks from which those of the routine were lowered.
    pub(super) fn outline<'b>(
        &mut self,
        blocks: &[LoweredBlock],
        sources: impl Iterator<Item = &'b ir::Block>,
    ) {
        let exits: Vec<_> = blocks.iter().map(|block| self.real_exit(block)).collect();
        let successors: Vec<_> = exits.iter().map(|exit| self.targets(exit)).collect();
        let wanted = wanted_visits(&exits, &successors);
        let outline = &mut self.builder.program.outline;
        for (source, successors, wanted) in itertools::izip!(sources, successors, wanted) {
            let constant = source.instructions.iter().filter(is_constant_output);
            outline.constant_outputs.extend(constant.map(|it| it.line as u32));
            outline.blocks.push(BlockOutline {
                label: source.label.clone(),
                line: source.instructions.first().map_or(0, |first| first.line as u32),
                successors: successors.into_iter().map(|it| blocks[it].number).collect(),
                wanted,
            });
        }
    }

    /// No lane gets past a kill of all, nor past a call that does not return, whatever follows.
    fn real_exit<'b>(&self, block: &'b LoweredBlock) -> &'b Terminator {
        let effects = &self.builder.program.effects;
        let ends_run = block.ops().any(|op| match op.primitive {
            Primitive::Effect(site) => effects[site as usize].effect.iter().any(|it| it.ends_run),
            _ => false,
        });
        let ends_lanes = block.ops().any(|op| match op.primitive {
            Primitive::Exec(ExecOp::Kill) => self.constant_at(op.operands[0]) == Some(0),
            Primitive::Exec(change) => change == ExecOp::End,
            _ => false,
        });
        static ENDED: Terminator = Terminator::Return(Vec::new());
        match (ends_run, ends_lanes) {
            (true, _) => &Terminator::Unreachable,
            (false, true) => &ENDED,
            (false, false) => &block.exit,
        }
    }

    fn constant_at(&self, slot: ValueSlot) -> Option<u128> {
        self.folded_bits(ScalarRef { slot, kind: Kind::BOOL })
    }

    /// A branch on `undef` or on poison is undefined, and so leads nowhere.
    fn targets(&self, exit: &Terminator) -> Vec<usize> {
        let Terminator::Branch { value, cases, edges } = exit else { return Vec::new() };
        let constant = match *value {
            ValueSlot::Constant(index) => match self.builder.program.constants[index as usize] {
                constant if constant.is_exact() => Some(constant.bits),
                _ => return Vec::new(),
            },
            ValueSlot::Register(_) => self.folded.get(value).copied(),
        };
        match constant.map(|bits| cases.iter().position(|&case| case == bits)) {
            Some(case) => vec![edges[case.unwrap_or(cases.len())].target],
            None => edges.iter().map(|edge| edge.target).collect(),
        }
    }
}

fn is_constant_output(instruction: &&ir::Instruction) -> bool {
    match &instruction.operation {
        Operation::Store(output, _) | Operation::Ret(Some(output)) => {
            !matches!(output.value, ir::Value::Local(_))
        }
        _ => false,
    }
}

fn wanted_visits(exits: &[&Terminator], successors: &[Vec<usize>]) -> Vec<Visit> {
    let mut predecessors = vec![Vec::new(); exits.len()];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    let returns = (0..exits.len()).filter(|&it| matches!(exits[it], Terminator::Return(_)));
    let (is_entered, can_return) =
        (reachable(vec![0], successors), reachable(returns.collect(), &predecessors));
    let wanted = |index: usize| {
        let mut latches = predecessors[index].iter().filter(|&&it| it >= index && is_entered[it]);
        match latches.clone().next() {
            _ if !(is_entered[index] && can_return[index]) => Visit::Never,
            None => Visit::Entered,
            // The loop tests at its top, so the first time round may only lead out of it.
            Some(_) if latches.all(|&latch| successors[latch].len() == 1) => Visit::RepeatedTwice,
            Some(_) => Visit::Repeated,
        }
    };
    (0..exits.len()).map(wanted).collect()
}

pub(super) fn reachable(mut pending: Vec<usize>, neighbours: &[Vec<usize>]) -> Vec<bool> {
    let mut is_reached = vec![false; neighbours.len()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block], true) {
            pending.extend(&neighbours[block]);
        }
    }
    is_reached
}
