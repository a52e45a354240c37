//! Removes what an edit has left without a purpose: blocks, instructions, parameters, functions.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Block, Function, Module, Operation, Value};

impl Block {
    pub fn successors(&self) -> Vec<&String> {
        self.instructions.last().map(|last| last.operation.successors()).unwrap_or_default()
    }
}

impl Function {
    pub fn tidy(&mut self) {
        self.drop_unreachable_blocks();
        while self.merge_a_block() {}
        self.drop_dead_instructions();
        let mut parameters = std::mem::take(&mut self.parameters);
        parameters.retain(|parameter| self.uses(&parameter.name));
        self.parameters = parameters;
    }

    /// A phi keeps one entry for each edge that still leads to it.
    fn drop_unreachable_blocks(&mut self) {
        let Ok(blocks) = &mut self.blocks else { return };
        let mut reached = Vec::from_iter(blocks.first().map(|entry| entry.label.clone()));
        let (mut edges, mut next) = (Vec::new(), 0);
        while let Some(block) = blocks.iter().find(|it| Some(&it.label) == reached.get(next)) {
            for target in block.successors() {
                edges.push((block.label.clone(), target.clone()));
                if !reached.contains(target) {
                    reached.push(target.clone());
                }
            }
            next += 1;
        }
        blocks.retain(|block| reached.contains(&block.label));
        for Block { label, instructions } in blocks {
            for instruction in instructions {
                let Operation::Phi(_, incoming) = &mut instruction.operation else { break };
                let sources = edges.iter().filter(|(_, target)| target == label);
                let entry =
                    |(source, _): &(_, _)| incoming.iter().find(|it| it.1 == *source).cloned();
                *incoming = sources.filter_map(entry).collect();
            }
        }
    }

    /// Joins one block to the only one that leads to it, and says whether there was one.
    fn merge_a_block(&mut self) -> bool {
        let Ok(blocks) = &mut self.blocks else { return false };
        let edges_to =
            |label| blocks.iter().flat_map(Block::successors).filter(|it| *it == label).count();
        let pair = blocks.iter().enumerate().find_map(|(first, block)| {
            let [only] = block.successors()[..] else { return None };
            let second = blocks.iter().position(|it| it.label == *only && edges_to(only) == 1)?;
            (first != second).then_some((first, second))
        });
        let Some((first, second)) = pair else { return false };
        let (label, Block { label: old_label, mut instructions }) =
            (blocks[first].label.clone(), blocks[second].clone());
        let phis: Vec<_> =
            instructions.extract_if(.., |it| matches!(it.operation, Operation::Phi(..))).collect();
        blocks[first].instructions.pop();
        blocks[first].instructions.extend(instructions);
        blocks.remove(second);
        for phi in phis {
            if let (Some(name), Some(&only)) = (&phi.name, phi.operation.operands().first()) {
                self.replace_uses(name, only);
            }
        }
        for instruction in self.instructions_mut() {
            if let Operation::Phi(_, incoming) = &mut instruction.operation {
                let renamed = incoming.iter_mut().filter(|(_, source)| *source == old_label);
                renamed.for_each(|(_, source)| source.clone_from(&label));
            }
        }
        true
    }

    fn drop_dead_instructions(&mut self) {
        let by_name: HashMap<_, _> =
            self.instructions().filter_map(|it| Some((it.name.as_ref()?, it))).collect();
        let mut pending: Vec<_> =
            self.instructions().filter(|it| it.operation.has_effect()).collect();
        let mut live = HashSet::new();
        while let Some(instruction) = pending.pop() {
            for operand in instruction.operation.operands() {
                if let Value::Local(name) = operand
                    && live.insert(name.clone())
                {
                    pending.extend(by_name.get(name));
                }
            }
        }
        for block in self.blocks_mut() {
            block.instructions.retain(|it| {
                it.operation.has_effect()
                    || it.name.as_ref().is_some_and(|name| live.contains(name))
            });
        }
    }
}

impl Module {
    /// These functions, with whatever of this module they name, directly or not.
    pub fn around(&self, functions: impl IntoIterator<Item = Function>) -> Self {
        let functions = functions.into_iter().map(Arc::new).collect();
        let mut module = Self { triple: self.triple.clone(), functions, ..Self::default() };
        let mut unread = module.to_string();
        while !unread.is_empty() {
            let text = std::mem::take(&mut unread);
            for global in self.globals.iter().filter(|it| mentions(&text, &it.name)) {
                if module.globals.iter().all(|own| own.name != global.name) {
                    unread.push_str(&global.to_string());
                    module.globals.push(global.clone());
                }
            }
            for function in self.functions.iter().filter(|it| mentions(&text, &it.name)) {
                if module.function(&function.name).is_none() {
                    unread.push_str(&function.to_string());
                    module.functions.push(function.clone());
                }
            }
        }
        module.declare_intrinsics();
        module
    }
}

fn mentions(text: &str, name: &str) -> bool {
    let written = format!("@{}", super::print::name(name));
    let goes_on =
        |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "-$._".contains(c));
    text.match_indices(&written).any(|(start, _)| !goes_on(&text[start + written.len()..]))
}
