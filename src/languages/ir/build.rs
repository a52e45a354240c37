//! Makes the pieces of a syntax tree that no text was parsed for.

use std::sync::Arc;

use super::{
    Attributes, Block, Call, Convention, Flags, Function, Instruction, MemoryAccess, Metadata,
    Module, Operand, Operation, Parameter, Type, Value,
};

impl Type {
    /// As the name of an intrinsic has it, such as `v2f16`.
    pub fn mangled(&self) -> String {
        match self {
            Self::Half => "f16".to_owned(),
            Self::BFloat => "bf16".to_owned(),
            Self::Float => "f32".to_owned(),
            Self::Double => "f64".to_owned(),
            Self::Pointer(space) => format!("p{space}"),
            Self::Vector(count, element) => format!("v{count}{}", element.mangled()),
            other => other.to_string(),
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.element(), Self::Half | Self::BFloat | Self::Float | Self::Double)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.element(), Self::Int(_))
    }
}

impl Operand {
    pub fn local(ty: Type, name: impl Into<String>) -> Self {
        Self { ty, value: Value::Local(name.into()) }
    }

    /// A vector has it in each lane. LLVM before 18 does not know `splat`.
    pub fn splat(ty: &Type, value: Value) -> Self {
        let value = match ty {
            Type::Vector(count, element) => {
                Value::Members(vec![Self { ty: Type::clone(element), value }; *count as usize])
            }
            _ => value,
        };
        Self { ty: ty.clone(), value }
    }
}

impl MemoryAccess {
    pub fn plain(pointer: Operand, align: Option<u64>) -> Self {
        Self { pointer, align, is_volatile: false, atomic: None }
    }
}

impl Operation {
    pub fn call(result: Type, callee: impl Into<String>, arguments: Vec<Operand>) -> Self {
        Self::Call(Call {
            convention: Convention::C,
            result,
            result_attributes: Attributes::default(),
            callee: Value::Global(callee.into()),
            arguments: arguments.into_iter().map(|it| (it, Attributes::default())).collect(),
            attributes: Attributes::default(),
        })
    }

    /// The function that it calls by name.
    pub fn callee(&self) -> Option<&str> {
        match self {
            Self::Call(Call { callee: Value::Global(name), .. }) => Some(name),
            _ => None,
        }
    }
}

impl Call {
    pub fn is_chain(&self) -> bool {
        matches!(&self.callee, Value::Global(name) if name.starts_with("llvm.amdgcn.cs.chain"))
    }

    /// A declaration of the function that it takes its callee to be.
    pub fn declaration(&self, name: &str) -> Function {
        let parameter = |(operand, attributes): &(Operand, Attributes)| Parameter {
            attributes: attributes.clone(),
            ..Parameter::new("", operand.ty.clone())
        };
        let parameters = self.arguments.iter().map(parameter).collect();
        Function {
            convention: self.convention.clone(),
            qualifiers: self.result_attributes.clone(),
            ..Function::new(name, self.result.clone(), parameters, Vec::new())
        }
    }
}

impl Instruction {
    pub fn new(name: Option<String>, operation: Operation) -> Self {
        Self {
            name,
            flags: Flags::empty(),
            operation,
            metadata: Metadata::NONE,
            hints: None,
            line: 0,
        }
    }

    /// The value that it defines.
    pub fn result(&self) -> Option<Operand> {
        Some(Operand::local(self.operation.result_type(), self.name.clone()?))
    }
}

impl Parameter {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, attributes: Attributes::default() }
    }

    pub fn operand(&self) -> Operand {
        Operand::local(self.ty.clone(), &self.name)
    }
}

impl Function {
    /// Without blocks it is a declaration.
    pub fn new(name: &str, result: Type, parameters: Vec<Parameter>, blocks: Vec<Block>) -> Self {
        Self {
            name: name.to_owned(),
            convention: Convention::C,
            qualifiers: Attributes::default(),
            result,
            parameters,
            attributes: Attributes::default(),
            metadata: Metadata::NONE,
            blocks: Ok(blocks),
            place: None,
        }
    }
}

impl Module {
    /// Declares those that are called, and no others. LLVM gives each its attributes itself.
    pub fn declare_intrinsics(&mut self) {
        self.functions.retain(|function| !function.name.starts_with("llvm."));
        let mut declarations: Vec<Arc<Function>> = Vec::new();
        for instruction in self.functions.iter().flat_map(|function| function.instructions()) {
            if let (Operation::Call(call), Some(name)) =
                (&instruction.operation, instruction.operation.callee())
                && name.starts_with("llvm.")
                && declarations.iter().all(|declared| declared.name != name)
            {
                let arguments = call.arguments.iter().enumerate();
                let parameters =
                    arguments.map(|(n, (it, _))| Parameter::new(n.to_string(), it.ty.clone()));
                declarations.push(
                    Function::new(name, call.result.clone(), parameters.collect(), Vec::new())
                        .into(),
                );
            }
        }
        self.functions.extend(declarations);
    }
}
