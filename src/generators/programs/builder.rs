//! One function as it grows, and where its operands come from.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Dialect, GeneratedFunction, constants};
use crate::languages::ir::{
    Attribute, Block, Convention, Flags, Function, Instruction, MemoryAccess, Operand, Operation,
    Parameter, Type, Value,
};

pub(super) const I1: Type = Type::Int(1);
pub(super) const I32: Type = Type::Int(32);
pub(super) const I64: Type = Type::Int(64);
/// Beyond this many, a value is used again if its type allows.
const USUAL_INPUTS: usize = 5;

/// Builds a value of the type, unless the idiom has none of that type.
type BuildIdiom = fn(&mut Builder, &Type) -> Option<Operand>;

/// A shape of IR that the back end looks for.
pub(super) struct Idiom {
    pub build: BuildIdiom,
    /// How often it is chosen, while nothing is known.
    pub weight: u32,
}

pub(super) const fn idiom(weight: u32, build: BuildIdiom) -> Idiom {
    Idiom { build, weight }
}

/// The types that an idiom may be asked for.
#[derive(Clone, Copy)]
pub(super) enum ResultTypes {
    Integers,
    Floats,
    Any,
}

impl ResultTypes {
    fn include(self, ty: &Type) -> bool {
        match self {
            Self::Integers => !ty.is_float(),
            Self::Floats => ty.is_float(),
            Self::Any => true,
        }
    }
}

/// An idiom, with the weight that it has in one program.
pub(super) struct WeightedIdiom {
    pub build: BuildIdiom,
    pub types: ResultTypes,
    pub weight: f64,
}

pub(super) struct Builder<'t> {
    pub rng: Rng,
    pub dialect: Dialect,
    choices: &'t [WeightedIdiom],
    pub is_kernel: bool,
    /// The share of the inputs that all lanes have in common, in percent.
    uniformity: u8,
    /// What most of its float operations carry.
    pub fast_math: Flags,
    parameters: Vec<Parameter>,
    /// The last one is being filled.
    pub blocks: Vec<Block>,
    /// The values that dominate this point.
    pub available: Vec<Operand>,
    /// How many more idioms may go into operands.
    nesting: u32,
    names: usize,
    idioms: BTreeSet<usize>,
}

impl<'t> Builder<'t> {
    pub fn new(mut rng: Rng, dialect: Dialect, choices: &'t [WeightedIdiom]) -> Self {
        let fast_math = match rng.u8(..10) {
            0..4 => Flags::empty(),
            4..6 => Flags::CONTRACT,
            _ => {
                Flags::from_bits_retain(rng.u16(..))
                    & (Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::CONTRACT)
            }
        };
        Self {
            is_kernel: dialect.has_pointers() && rng.u8(..6) == 0,
            uniformity: [0, 0, 0, 30, 100][rng.usize(..5)],
            nesting: [0, 0, 1, 1, 1, 2, 3][rng.usize(..7)],
            blocks: vec![Block { label: "entry".to_owned(), instructions: Vec::new() }],
            parameters: Vec::new(),
            available: Vec::new(),
            names: 0,
            idioms: BTreeSet::new(),
            fast_math,
            rng,
            dialect,
            choices,
        }
    }

    pub fn finish(mut self) -> GeneratedFunction {
        let ty = self.any_type();
        let mut results = vec![self.idiom(&ty)];
        // Many combines are right only if nothing else uses a value on the way.
        if self.chance(20) {
            results.extend(self.rng.choice(&self.available).filter(|it| it.ty != I1).cloned());
        }
        let returned = if self.is_kernel { self.store_all(results) } else { self.pack(results) };
        let result = returned.as_ref().map_or(Type::Void, |it| it.ty.clone());
        self.perform(Operation::Ret(returned));
        let mut function = Function::new("f", result, self.parameters, self.blocks);
        if self.is_kernel {
            function.convention = Convention::Kernel;
        }
        function.tidy();
        GeneratedFunction { function, idioms: self.idioms }
    }

    fn store_all(&mut self, results: Vec<Operand>) -> Option<Operand> {
        for result in results {
            let (buffer, is_shared) = (self.parameter(&Type::Pointer(1)), self.uniformity == 100);
            let is_alone = is_shared && !self.mentions_lanes();
            let place = if is_alone { buffer } else { self.own_element(buffer, &result.ty) };
            self.perform(Operation::Store(result, MemoryAccess::plain(place, None)));
        }
        None
    }

    fn mentions_lanes(&self) -> bool {
        let mut all = self.blocks.iter().flat_map(|block| &block.instructions);
        all.any(|it| it.operation.callee().is_some_and(|name| name.starts_with("llvm.amdgcn.")))
    }

    fn pack(&mut self, mut results: Vec<Operand>) -> Option<Operand> {
        if results.len() == 1 {
            return results.pop();
        }
        let ty = Type::of_members(Vec::from_iter(results.iter().map(|it| it.ty.clone())));
        let members = results.into_iter().zip(0..);
        Some(members.fold(Operand { ty, value: Value::Zero }, |whole, (member, index)| {
            self.emit(Operation::InsertValue([whole, member], vec![index]), Flags::empty())
        }))
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn fresh_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn emit(&mut self, operation: Operation, flags: Flags) -> Operand {
        let name = self.fresh_name("v");
        let result = Operand::local(operation.result_type(), &name);
        self.push(Instruction { flags, ..Instruction::new(Some(name), operation) });
        if result.ty.is_float() || result.ty.is_integer() {
            self.available.push(result.clone());
        }
        result
    }

    /// An operation without a result.
    pub fn perform(&mut self, operation: Operation) {
        self.push(Instruction::new(None, operation));
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.blocks.last_mut().into_iter().for_each(|it| it.instructions.push(instruction.clone()));
    }

    pub fn parameter(&mut self, ty: &Type) -> Operand {
        let parameter = Parameter::new(self.fresh_name("a"), ty.clone());
        self.parameters.push(parameter.clone());
        parameter.operand()
    }

    /// A value from outside: a parameter or, in a kernel, this work-item's element of a buffer.
    pub fn input(&mut self, ty: &Type) -> Operand {
        let is_uniform = self.chance(self.uniformity);
        if self.is_kernel && !is_uniform {
            let buffer = self.parameter(&Type::Pointer(1));
            let place = self.own_element(buffer, ty);
            return self.emit(
                Operation::Load(ty.clone(), MemoryAccess::plain(place, None)),
                Flags::empty(),
            );
        }
        let input = self.parameter(ty);
        // Older versions have no SGPRs for a function's arguments.
        let is_in_sgpr = is_uniform
            && !self.is_kernel
            && self.dialect.llvm_major >= 18
            && self.parameters.len() <= USUAL_INPUTS;
        if let Some(parameter) = self.parameters.last_mut().filter(|_| is_in_sgpr) {
            parameter.attributes.0.push(Attribute::Word("inreg".to_owned()));
        }
        self.available.push(input.clone());
        input
    }

    /// No constant: an input, a value that exists already, or the result of another idiom.
    pub fn variable(&mut self, ty: &Type) -> Operand {
        if self.nesting > 0 && self.chance(40) {
            self.nesting -= 1;
            return self.idiom(ty);
        }
        let reuses = self.chance(if self.parameters.len() < USUAL_INPUTS { 12 } else { 75 });
        let alike = self.available.iter().filter(|it| reuses && it.ty == *ty);
        self.rng.choice(Vec::from_iter(alike)).cloned().unwrap_or_else(|| self.input(ty))
    }

    pub fn constant(&mut self, ty: &Type) -> Operand {
        constants::any(&mut self.rng, ty)
    }

    pub fn value(&mut self, ty: &Type) -> Operand {
        if self.chance(22) { self.constant(ty) } else { self.variable(ty) }
    }

    pub fn idiom(&mut self, ty: &Type) -> Operand {
        let choices = self.choices;
        let weights = choices.iter().map(|it| if it.types.include(ty) { it.weight } else { 0.0 });
        let weights: Vec<_> = weights.collect();
        for _ in 0..8 {
            let mut rest = self.rng.f64() * weights.iter().sum::<f64>();
            let chosen = choices.iter().zip(&weights).enumerate().find(|(_, (_, weight))| {
                rest -= *weight;
                rest < 0.0
            });
            if let Some((index, (idiom, _))) = chosen
                && let Some(result) = (idiom.build)(self, ty)
            {
                self.idioms.insert(index);
                return result;
            }
        }
        self.input(ty)
    }

    pub fn any_type(&mut self) -> Type {
        let element = if self.chance(55) { self.integer_element() } else { self.float_element() };
        let is_narrow = constants::bits_of(&element) <= 16;
        let is_usual = matches!(
            element,
            Type::Int(8 | 16 | 32 | 64) | Type::Half | Type::Float | Type::Double
        );
        match is_usual && self.chance(if is_narrow { 45 } else { 10 }) {
            true => Type::vector(self.pick(&[2, 2, 2, 2, 2, 4, 4, 3]), element),
            false => element,
        }
    }

    pub fn integer_element(&mut self) -> Type {
        Type::Int(match self.chance(6) {
            true => self.pick(&[4, 7, 12, 24, 33, 48, 128]),
            false => self.pick(&[8, 16, 16, 32, 32, 32, 32, 32, 64, 64, 64]),
        })
    }

    pub fn float_element(&mut self) -> Type {
        let has_bf16 = self.dialect.llvm_major >= 19 && !self.dialect.is_global_isel;
        match has_bf16 && self.chance(4) {
            true => Type::BFloat,
            false => self.pick(&[
                Type::Half,
                Type::Half,
                Type::Float,
                Type::Float,
                Type::Float,
                Type::Double,
            ]),
        }
    }
}

impl Dialect {
    /// The printer writes opaque pointers, which older versions have only as an experiment.
    pub fn has_pointers(self) -> bool {
        self.llvm_major >= 15
    }
}
