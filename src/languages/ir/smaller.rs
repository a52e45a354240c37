//! The functions that are one step smaller than a given one, for a reduction to try.
//!
//! No step writes `undef`, `poison` or a null pointer. What is cut away becomes a parameter, so
//! the search for a witness can bring the old value back.

use std::collections::HashMap;

use super::{
    Block, Flags, Function, Instruction, Metadata, Operand, Operation, Parameter, Type, Value,
};

/// How far back from a value its arithmetic is taken along into a function of its own.
const DEPTHS: [usize; 3] = [3, 7, 200];

impl Function {
    /// How a reduction orders functions.
    pub fn size(&self) -> (usize, usize) {
        (self.instructions().count(), self.to_string().len())
    }

    /// In no order. Its values must have names, not numbers.
    pub fn smaller(&self) -> Vec<Self> {
        let mut all = Vec::from_iter(self.without_effects());
        all.extend(self.with_fixed_branches());
        for instruction in self.instructions() {
            all.extend(self.without_value(instruction));
            all.extend(DEPTHS.iter().filter_map(|&depth| self.isolating(instruction, depth)));
        }
        all.extend(self.plainer());
        all.iter_mut().for_each(Self::tidy);
        all
    }

    fn edited(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy);
        copy
    }

    /// Without each store or call, and without all but each.
    fn without_effects(&self) -> impl Iterator<Item = Self> {
        let is_droppable = |it: &Instruction| {
            it.operation.has_effect()
                && !it.operation.is_terminator()
                && it.name.as_ref().is_none_or(|name| !self.uses(name))
        };
        let effects = self.instructions().enumerate().filter(|(_, it)| is_droppable(it));
        let effects: Vec<_> = effects.map(|(index, _)| index).collect();
        itertools::iproduct!(effects.clone(), [true, false]).map(move |(chosen, is_kept)| {
            self.edited(|function| {
                let mut indices = 0..;
                let mut stays = |_: &_| {
                    indices
                        .next()
                        .is_none_or(|it| !effects.contains(&it) || (it == chosen) == is_kept)
                };
                function.blocks_mut().for_each(|block| block.instructions.retain(&mut stays));
            })
        })
    }

    fn with_fixed_branches(&self) -> impl Iterator<Item = Self> {
        let blocks = self.blocks.iter().flatten().enumerate();
        blocks.filter(|(_, block)| block.successors().len() > 1).flat_map(move |(index, block)| {
            block.successors().into_iter().map(move |target| {
                self.edited(|function| {
                    let last =
                        function.blocks_mut().nth(index).and_then(|it| it.instructions.last_mut());
                    last.into_iter().for_each(|it| it.operation = Operation::Br(target.clone()));
                })
            })
        })
    }

    /// With a parameter in the value's place, or one of the value's own operands.
    fn without_value(&self, instruction: &Instruction) -> Vec<Self> {
        let (Some(name), ty) = (&instruction.name, instruction.operation.result_type()) else {
            return Vec::new();
        };
        let remove = |function: &mut Self| {
            function
                .blocks_mut()
                .for_each(|it| it.instructions.retain(|it| it.name != instruction.name));
        };
        let as_parameter = can_be_passed(&ty).then(|| {
            self.edited(|function| {
                remove(function);
                function.parameters.push(Parameter::new(name, ty.clone()));
            })
        });
        let mut operation = instruction.operation.clone();
        let operands = operation.typed_operands_mut().into_iter();
        let alike = operands.filter(|it| it.ty == ty && matches!(it.value, Value::Local(_)));
        let bypassed = alike.map(|operand| {
            self.edited(|function| {
                remove(function);
                function.replace_uses(name, &operand.value);
            })
        });
        bypassed.chain(as_parameter).collect()
    }

    /// A plain function that returns this value, and takes whatever came from memory or a phi.
    fn isolating(&self, result: &Instruction, depth: usize) -> Option<Self> {
        let is_arithmetic = |it: &Instruction| {
            use Operation::{Alloca, GetElementPtr, Load, Phi};
            !it.operation.has_effect()
                && !matches!(
                    it.operation,
                    Phi(..) | Load(..) | Alloca { .. } | GetElementPtr { .. }
                )
                && !it.operation.operands().iter().all(|it| matches!(it, Value::Global(_)))
        };
        let returned =
            result.result().filter(|it| is_arithmetic(result) && can_be_passed(&it.ty))?;
        let by_name: HashMap<_, _> =
            self.instructions().filter_map(|it| Some((it.name.as_deref()?, it))).collect();
        let mut slice = BackwardSlice {
            by_name,
            is_arithmetic: &is_arithmetic,
            parameters: Vec::new(),
            instructions: Vec::new(),
        };
        slice.add(&returned, depth);
        let BackwardSlice { parameters, mut instructions, .. } = slice;
        let ty = returned.ty.clone();
        instructions.push(Instruction::new(None, Operation::Ret(Some(returned))));
        let label = self.blocks.iter().flatten().next()?.label.clone();
        let mut function =
            Self::new(&self.name, ty, parameters, vec![Block { label, instructions }]);
        function.attributes.0.extend(self.target_attributes().cloned());
        Some(function)
    }

    /// With fewer attributes, flags or attachments.
    fn plainer(&self) -> Vec<Self> {
        let mut all = vec![
            self.edited(|it| (it.attributes, it.metadata, it.qualifiers) = Default::default()),
            self.edited(|it| it.parameters.iter_mut().for_each(|it| it.attributes.0.clear())),
        ];
        for index in 0..self.attributes.0.len() {
            all.push(self.edited(|it| drop(it.attributes.0.remove(index))));
        }
        for index in 0..self.parameters.len() {
            all.push(self.edited(|it| it.parameters[index].attributes.0.clear()));
        }
        for (index, instruction) in self.instructions().enumerate() {
            let with = |edit: &dyn Fn(&mut Instruction)| {
                self.edited(|it| it.instructions_mut().nth(index).into_iter().for_each(edit))
            };
            let flags =
                (0..u16::BITS).map(|bit| Flags::from_bits_retain(1 << bit)).chain([Flags::all()]);
            let present = flags.filter(|&flag| instruction.flags.intersects(flag));
            all.extend(present.map(|flag| with(&|it| it.flags.remove(flag))));
            if instruction.metadata != Metadata::NONE {
                all.push(with(&|it| it.metadata = Metadata::NONE));
            }
        }
        all
    }
}

fn can_be_passed(ty: &Type) -> bool {
    ty.is_float() || ty.is_integer() || *ty == Type::Pointer(1)
}

/// The instructions that a value is computed by, each after its operands.
struct BackwardSlice<'f> {
    by_name: HashMap<&'f str, &'f Instruction>,
    is_arithmetic: &'f dyn Fn(&Instruction) -> bool,
    parameters: Vec<Parameter>,
    instructions: Vec<Instruction>,
}

impl BackwardSlice<'_> {
    fn add(&mut self, operand: &Operand, depth: usize) {
        let Value::Local(name) = &operand.value else { return };
        if self.parameters.iter().any(|it| it.name == *name)
            || self.instructions.iter().any(|it| it.name.as_ref() == Some(name))
        {
            return;
        }
        let is_taken = |it: &&&Instruction| {
            (self.is_arithmetic)(it) && (depth > 0 || !can_be_passed(&operand.ty))
        };
        match self.by_name.get(name.as_str()).filter(is_taken) {
            Some(&definition) => {
                for operand in definition.operation.clone().typed_operands_mut() {
                    self.add(operand, depth.saturating_sub(1));
                }
                self.instructions.push(definition.clone());
            }
            None => self.parameters.push(Parameter::new(name, operand.ty.clone())),
        }
    }
}
