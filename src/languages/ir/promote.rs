//! Turns local variables into SSA values, as LLVM's mem2reg does, but folds and deletes nothing.
//!
//! A variable that some path reads before it is set stays in memory, where that read can be seen.
//! Phis are placed by an optimistic dataflow analysis, in the blocks where the variable is live.

use rustc_hash::FxHashMap;

use super::{Block, CastOp, Function, Instruction, MemoryAccess, Operation, Type, Value};

/// What an instruction does with the variable of this number.
#[derive(Clone, Copy, PartialEq)]
enum VariableUse {
    Load(usize),
    Store(usize),
    /// Its lifetime starts or ends.
    Reset(usize),
    /// The `alloca`, or a cast of it.
    Name(usize),
}

impl VariableUse {
    fn variable(self) -> usize {
        let (Self::Load(it) | Self::Store(it) | Self::Reset(it) | Self::Name(it)) = self;
        it
    }
}

/// Where a variable's value comes from, by the index of a block.
#[derive(Clone, Copy, PartialEq)]
enum Reaching {
    LastStore(usize),
    Phi(usize),
}

struct StackVariable {
    name: String,
    ty: Type,
    /// The blocks that load it before they set it.
    readers: Vec<usize>,
    /// By block, the last value that is stored there, or `None` after a reset.
    last_values: FxHashMap<usize, Option<Value>>,
    stays_in_memory: bool,
}

#[derive(Default)]
struct Promotion {
    variables: Vec<StackVariable>,
    by_pointer: FxHashMap<String, usize>,
}

impl Function {
    pub fn promote_variables(&mut self) {
        let Ok(blocks) = &mut self.blocks else { return };
        let mut promotion = Promotion::default();
        blocks.iter().take(1).flat_map(|it| &it.instructions).for_each(|it| promotion.declare(it));
        if promotion.variables.is_empty() {
            return;
        }
        for (index, block) in blocks.iter().enumerate() {
            block.instructions.iter().for_each(|instruction| promotion.survey(index, instruction));
        }
        let predecessors = predecessors(blocks);
        let mut at_starts = FxHashMap::default();
        for (number, variable) in promotion.variables.iter_mut().enumerate() {
            match variable.reaching(&predecessors) {
                Some(all) => {
                    for (&block, &own) in &all {
                        at_starts.insert((block, number), variable.value(Some(own)));
                        let phi = (own == Reaching::Phi(block))
                            .then(|| variable.phi(block, &all, blocks, &predecessors[block]));
                        blocks[block].instructions.splice(..0, phi);
                    }
                }
                None => variable.stays_in_memory = true,
            }
        }
        let loaded = promotion.remove_accesses(blocks, at_starts);
        for operand in self.instructions_mut().flat_map(|it| it.operation.operands_mut()) {
            // In a block that cannot be reached, loads may lead to each other without end.
            for _ in 0..loaded.len() {
                let Value::Local(name) = &*operand else { break };
                let Some(value) = loaded.get(name) else { break };
                *operand = value.clone();
            }
        }
    }
}

fn predecessors(blocks: &[Block]) -> Vec<Vec<usize>> {
    let labels: FxHashMap<_, _> = blocks.iter().map(|block| &block.label).zip(0..).collect();
    let mut all = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        let targets =
            block.instructions.last().into_iter().flat_map(|it| it.operation.successors());
        targets.filter_map(|label| labels.get(label)).for_each(|&to: &usize| all[to].push(index));
    }
    all
}

impl Promotion {
    fn variable(&self, pointer: &Value) -> Option<usize> {
        if let Value::Local(name) = pointer { self.by_pointer.get(name).copied() } else { None }
    }

    /// For each instruction of the first block.
    fn declare(&mut self, Instruction { name, operation, .. }: &Instruction) {
        let Some(name) = name else { return };
        let number = match operation {
            Operation::Alloca { ty: Type::Array(..) | Type::Struct { .. }, .. } => None,
            Operation::Alloca { ty, count: None, .. } => {
                let (name, ty, readers, last_values) =
                    (name.clone(), ty.clone(), Vec::new(), FxHashMap::default());
                self.variables.push(StackVariable {
                    name,
                    ty,
                    readers,
                    last_values,
                    stays_in_memory: false,
                });
                Some(self.variables.len() - 1)
            }
            Operation::Cast(CastOp::AddrSpaceCast, pointer, _) => self.variable(&pointer.value),
            _ => None,
        };
        self.by_pointer.extend(number.map(|number| (name.clone(), number)));
    }

    fn use_by(&self, Instruction { name, operation, .. }: &Instruction) -> Option<VariableUse> {
        let accessed = |access: &MemoryAccess, ty: &Type| {
            let number = self.variable(&access.pointer.value)?;
            (!access.is_volatile && access.atomic.is_none() && self.variables[number].ty == *ty)
                .then_some(number)
        };
        match operation {
            Operation::Load(ty, access) => accessed(access, ty).map(VariableUse::Load),
            Operation::Store(value, access) => accessed(access, &value.ty).map(VariableUse::Store),
            Operation::Call(call) if operation.callee()?.starts_with("llvm.lifetime.") => {
                self.variable(&call.arguments.last()?.0.value).map(VariableUse::Reset)
            }
            _ => self.by_pointer.get(name.as_ref()?).copied().map(VariableUse::Name),
        }
    }

    fn survey(&mut self, block: usize, instruction: &Instruction) {
        let own = self.use_by(instruction);
        let escaping = match (own, &instruction.operation) {
            (Some(_), Operation::Store(value, _)) => vec![&value.value],
            (Some(_), _) => Vec::new(),
            (None, operation) => operation.operands(),
        };
        for pointer in escaping {
            if let Some(number) = self.variable(pointer) {
                self.variables[number].stays_in_memory = true;
            }
        }
        let Some(own) = own else { return };
        let variable = &mut self.variables[own.variable()];
        match (own, &instruction.operation) {
            (VariableUse::Load(_), _) => match variable.last_values.get(&block) {
                None => variable.readers.push(block),
                Some(value) => variable.stays_in_memory |= value.is_none(),
            },
            (_, Operation::Store(value, _)) => {
                variable.last_values.insert(block, Some(value.value.clone()));
            }
            _ => drop(variable.last_values.insert(block, None)),
        }
    }

    /// Gives the value of each load that it has removed. `values` has those at the blocks' starts.
    fn remove_accesses(
        &self,
        blocks: &mut [Block],
        mut values: FxHashMap<(usize, usize), Value>,
    ) -> FxHashMap<String, Value> {
        let mut loaded = FxHashMap::default();
        for (index, block) in blocks.iter_mut().enumerate() {
            block.instructions.retain(|instruction| {
                let is_promoted = |it: &VariableUse| !self.variables[it.variable()].stays_in_memory;
                let own = self.use_by(instruction).filter(is_promoted);
                match (own, &instruction.operation, &instruction.name) {
                    (Some(VariableUse::Load(number)), _, Some(name)) => {
                        let value = values.get(&(index, number)).cloned();
                        loaded.insert(name.clone(), value.unwrap_or(Value::Poison));
                    }
                    (Some(VariableUse::Store(number)), Operation::Store(value, _), _) => {
                        values.insert((index, number), value.value.clone());
                    }
                    _ => {}
                }
                own.is_none()
            });
        }
        loaded
    }
}

impl StackVariable {
    /// At the start of each block in which it is live. `None` if it has to stay in memory.
    fn reaching(&self, predecessors: &[Vec<usize>]) -> Option<FxHashMap<usize, Reaching>> {
        let (mut is_live, mut pending) = (vec![false; predecessors.len()], self.readers.clone());
        while let Some(block) = pending.pop().filter(|_| !self.stays_in_memory) {
            if !std::mem::replace(&mut is_live[block], true) {
                for &earlier in &predecessors[block] {
                    match self.last_values.get(&earlier) {
                        None => pending.push(earlier),
                        Some(value) => drop(value.as_ref()?),
                    }
                }
            }
        }
        let (mut all, mut has_changed) = (FxHashMap::default(), true);
        while std::mem::take(&mut has_changed) {
            for block in (0..is_live.len()).filter(|&block| is_live[block]) {
                let mut incoming =
                    predecessors[block].iter().filter_map(|&it| self.at_end(it, &all));
                let Some(first) = incoming.next() else { continue };
                let is_merge = all.get(&block) == Some(&Reaching::Phi(block))
                    || incoming.any(|it| it != first);
                let own = if is_merge { Reaching::Phi(block) } else { first };
                has_changed |= all.insert(block, own) != Some(own);
            }
        }
        (!self.stays_in_memory).then_some(all)
    }

    fn at_end(&self, block: usize, at_starts: &FxHashMap<usize, Reaching>) -> Option<Reaching> {
        match self.last_values.contains_key(&block) {
            true => Some(Reaching::LastStore(block)),
            false => at_starts.get(&block).copied(),
        }
    }

    /// Nothing reaches a block that cannot be reached.
    fn value(&self, reaching: Option<Reaching>) -> Value {
        match reaching {
            Some(Reaching::Phi(block)) => Value::Local(self.phi_name(block)),
            Some(Reaching::LastStore(block)) if let Some(stored) = &self.last_values[&block] => {
                stored.clone()
            }
            _ => Value::Poison,
        }
    }

    /// No name of clang's has a space.
    fn phi_name(&self, block: usize) -> String {
        format!("{} {block}", self.name)
    }

    fn phi(
        &self,
        block: usize,
        at_starts: &FxHashMap<usize, Reaching>,
        blocks: &[Block],
        predecessors: &[usize],
    ) -> Instruction {
        let incoming =
            |&from: &usize| (self.value(self.at_end(from, at_starts)), blocks[from].label.clone());
        let phi = Operation::Phi(self.ty.clone(), predecessors.iter().map(incoming).collect());
        Instruction::new(Some(self.phi_name(block)), phi)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::source::{Source, SourceKind};

    #[test]
    fn only_a_variable_that_is_always_set_and_does_not_escape_leaves_memory() {
        let text = "define i32 @f(i1 %c) {\nentry:\n  %sum = alloca i32\n  %maybe = alloca i32\n  \
            %passed = alloca i32\n  store i32 1, ptr %sum\n  call void @g(ptr %passed)\n  \
            br label %loop\nloop:\n  %old = load i32, ptr %sum\n  %m = load i32, ptr %maybe\n  \
            %new = add i32 %old, %m\n  store i32 %new, ptr %sum\n  store i32 %new, ptr %maybe\n  \
            br i1 %c, label %loop, label %end\nend:\n  %r = load i32, ptr %sum\n  ret i32 %r\n}\n";
        let source = Source::new(SourceKind::Ir, text.to_owned());
        let mut function = source.module.function("f").unwrap().clone();
        function.promote_variables();
        let names: Vec<_> = function.instructions().filter_map(|it| it.name.as_deref()).collect();
        assert_eq!(names, ["maybe", "passed", "sum 1", "m", "new"]);
        let operands = |n: usize| function.instructions().nth(n).unwrap().operation.operands();
        let local = |name: &str| Value::Local(name.to_owned());
        assert_eq!(operands(4), [&Value::Int(1), &local("new")]);
        assert_eq!([operands(6)[0], operands(9)[0]], [&local("sum 1"), &local("new")]);
    }
}
