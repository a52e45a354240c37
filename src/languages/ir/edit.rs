//! Changes a function's syntax tree, and keeps it well formed.

use std::collections::HashSet;

use super::{BinaryOp, Block, Flags, Function, Instruction, Operand, Operation, Value};

impl Operation {
    pub fn successors_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Br(target) => vec![target],
            Self::CondBr(_, targets) => targets.iter_mut().collect(),
            Self::Switch { default, cases, .. } => {
                std::iter::once(default).chain(cases.iter_mut().map(|(_, it)| it)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// All but a phi's, which have no type of their own, and a call's callee.
    pub fn typed_operands_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Self::Call(call) => call.arguments.iter_mut().map(|(argument, _)| argument).collect(),
            Self::FNeg(only)
            | Self::Freeze(only)
            | Self::Cast(_, only, _)
            | Self::ExtractValue(only, _)
            | Self::CondBr(only, _)
            | Self::Switch { value: only, .. } => vec![only],
            Self::Binary(_, pair)
            | Self::ICmp(_, pair)
            | Self::FCmp(_, pair)
            | Self::ExtractElement(pair)
            | Self::InsertValue(pair, _) => pair.iter_mut().collect(),
            Self::Select(all) | Self::InsertElement(all) | Self::ShuffleVector(all) => {
                all.iter_mut().collect()
            }
            Self::Alloca { count: optional, .. } | Self::Ret(optional) => {
                optional.iter_mut().collect()
            }
            Self::GetElementPtr { base, indices, .. } => {
                [base].into_iter().chain(indices).collect()
            }
            Self::Load(_, access) => vec![&mut access.pointer],
            Self::Store(value, access) | Self::AtomicRmw(_, value, access) => {
                vec![value, &mut access.pointer]
            }
            Self::CmpXchg { expected, new, access, .. } => vec![&mut access.pointer, expected, new],
            Self::Phi(..) | Self::Fence(_) | Self::Br(_) | Self::Unreachable => Vec::new(),
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::Phi(_, incoming) => incoming.iter_mut().map(|(value, _)| value).collect(),
            Self::Call(call) => {
                let arguments = call.arguments.iter_mut().map(|(argument, _)| &mut argument.value);
                arguments.chain([&mut call.callee]).collect()
            }
            other => other.typed_operands_mut().into_iter().map(|it| &mut it.value).collect(),
        }
    }

    /// Whether it does more than give a value, as far as its opcode tells.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::AtomicRmw(..) | Self::CmpXchg { .. } => true,
            Self::Load(_, access) => access.is_volatile || access.atomic.is_some(),
            Self::Call(_) if self.callee().is_none_or(|name| !name.starts_with("llvm.")) => true,
            _ => self.result_type() == super::Type::Void,
        }
    }
}

impl Function {
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.blocks.iter_mut().flatten()
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks_mut().flat_map(|block| &mut block.instructions)
    }

    pub fn replace_uses(&mut self, name: &str, replacement: &Value) {
        let operands = self.instructions_mut().flat_map(|it| it.operation.operands_mut());
        let uses = operands.filter(|value| matches!(value, Value::Local(own) if own == name));
        uses.for_each(|value| *value = replacement.clone());
    }

    /// Numbers have to count up without a gap, which no edit keeps. So `%7` becomes `%v7`.
    pub fn name_numbered_values(&mut self) {
        let parameters = self.parameters.iter().map(|it| it.name.clone());
        let labels = self.blocks.iter().flatten().map(|block| block.label.clone());
        let values = self.instructions().filter_map(|it| it.name.clone());
        let taken: HashSet<_> = parameters.chain(labels).chain(values).collect();
        let rename = |name: &mut String| {
            if name.parse::<u32>().is_ok() {
                while taken.contains(name) {
                    name.insert(0, 'v');
                }
            }
        };
        self.parameters.iter_mut().for_each(|parameter| rename(&mut parameter.name));
        self.blocks_mut().for_each(|block| rename(&mut block.label));
        for Instruction { name, operation, .. } in self.instructions_mut() {
            name.iter_mut().chain(operation.successors_mut()).for_each(rename);
            if let Operation::Phi(_, incoming) = operation {
                incoming.iter_mut().for_each(|(_, block)| rename(block));
            }
            for value in operation.operands_mut() {
                if let Value::Local(name) = value {
                    rename(name);
                }
            }
        }
    }

    /// Each `llvm.fmuladd` becomes a multiply and an add.
    pub fn split_multiply_adds(&mut self) {
        self.name_numbered_values();
        for block in self.blocks_mut() {
            for mut sum in std::mem::take(&mut block.instructions) {
                if let Some([a, b, c]) = fmuladd_operands(&mut sum.operation) {
                    let name = sum.name.as_ref().map(|name| format!("{name}.product"));
                    let product = Instruction::new(name, Operation::Binary(BinaryOp::FMul, [a, b]));
                    let Some(result) = product.result() else { continue };
                    sum.operation = Operation::Binary(BinaryOp::FAdd, [result, c]);
                    block.instructions.push(Instruction { flags: sum.flags, ..product });
                }
                block.instructions.push(sum);
            }
        }
    }

    /// Each `llvm.fmuladd`, and each add that may be contracted with a product, becomes `llvm.fma`.
    pub fn fuse_multiply_adds(&mut self) {
        let may_contract = |it: &Instruction| it.flags.contains(Flags::CONTRACT);
        let products: Vec<_> = self.instructions().filter(|it| may_contract(it)).cloned().collect();
        let factors = |operand: &Operand| match &products
            .iter()
            .find(|it| it.result().as_ref() == Some(operand))?
            .operation
        {
            Operation::Binary(BinaryOp::FMul, factors) => Some(factors.clone()),
            _ => None,
        };
        for sum in self.instructions_mut() {
            let operands = match &sum.operation {
                Operation::Binary(BinaryOp::FAdd, [x, y]) if may_contract(sum) => {
                    let with = |product, addend: &Operand| {
                        factors(product).map(|[a, b]| [a, b, addend.clone()])
                    };
                    with(x, y).or_else(|| with(y, x))
                }
                _ => fmuladd_operands(&mut sum.operation),
            };
            if let Some(operands) = operands {
                let ty = operands[0].ty.clone();
                let name = format!("llvm.fma.{}", ty.mangled());
                sum.operation = Operation::call(ty, name, operands.into());
            }
        }
    }
}

fn fmuladd_operands(operation: &mut Operation) -> Option<[Operand; 3]> {
    operation.callee().filter(|name| name.starts_with("llvm.fmuladd."))?;
    Vec::from_iter(operation.typed_operands_mut().into_iter().map(|it| it.clone())).try_into().ok()
}
