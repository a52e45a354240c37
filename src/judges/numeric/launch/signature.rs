//! What a kernel's parameters take, by its IR or else by the metadata of its code.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::isa::float::Format;
use crate::judges::numeric::interface::Runtime;
use crate::judges::numeric::interface::pinned::{kind_of, opencl_element};
use crate::judges::numeric::pair::Pair;
use crate::languages::assembly::metadata::{Argument, Kernel};
use crate::languages::ir::{Function, Module, Operation, Passing, Type, Value};
use crate::model::ElementType;
use crate::semantics::interpreter::layout::{parts, size};
use crate::semantics::interpreter::{AddressSpace, IrForm, Kind};
use crate::semantics::launch::KERNARG_ADDRESS;

/// How many calls deep a pointer is followed.
const MAX_DEPTH: u32 = 4;

pub(super) struct KernelParameter {
    pub name: String,
    /// Its scalars. A struct has several.
    pub members: Vec<ParameterMember>,
    /// Where a struct lies among the kernel's arguments, with its size.
    pub extent: Option<(u64, u64)>,
    pub is_used: bool,
}

impl KernelParameter {
    /// As `--arg` takes it.
    pub fn shown_name(&self, member: Option<usize>) -> String {
        let name = self.name.strip_suffix(".coerce").unwrap_or(&self.name);
        member.map_or(name.to_owned(), |member| format!("{name}.{member}"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct ParameterMember {
    pub takes: Takes,
    pub home: MemberHome,
}

#[derive(Clone, Copy)]
pub(super) enum Takes {
    Number(Kind),
    /// An integer or a float of this many bytes.
    AnyNumber(u32),
    Buffer(ElementEvidence),
    LocalBuffer(ElementEvidence),
}

/// What is known of the type of a buffer's elements.
#[derive(Clone, Copy)]
pub(super) enum ElementEvidence {
    None,
    /// The optimised IR accesses it as such integers, as it may any other type.
    Likely(ElementType),
    Certain(ElementType),
}

impl ElementEvidence {
    fn declared(element: Option<ElementType>) -> Self {
        element.map_or(Self::None, Self::Certain)
    }

    pub fn or(self, usual: ElementType) -> ElementType {
        if let Self::Likely(element) | Self::Certain(element) = self { element } else { usual }
    }
}

#[derive(Clone, Copy)]
pub(super) enum MemberHome {
    /// The scalar of the interpreter's parameters with this index.
    Scalar(usize),
    Memory(u64),
}

fn takes(kind: Kind, element: ElementEvidence) -> Takes {
    match kind {
        Kind::Pointer(AddressSpace::Global | AddressSpace::Flat) => Takes::Buffer(element),
        Kind::Pointer(AddressSpace::Local) => Takes::LocalBuffer(element),
        _ => Takes::Number(kind),
    }
}

fn declared_element(argument: &Argument) -> Option<ElementType> {
    opencl_element(argument.type_name.as_deref()?.trim_end_matches('*'))
}

/// `kernel` is the pair's own, in the module that is sanitized.
pub(super) fn of_ir(
    pair: &Pair,
    module: &Module,
    kernel: &Function,
    form: IrForm,
) -> Vec<KernelParameter> {
    let (runtime, scalars) = (Runtime::of(&pair.subject), &pair.interface.scalars);
    let parameters = kernel.parameters.iter().enumerate().map(|(position, parameter)| {
        let declared = runtime.argument(position).and_then(declared_element);
        let element = match declared.or_else(|| accessed_element(module, kernel, &parameter.name)) {
            Some(it)
                if declared.is_none() && it.format().is_none() && form == IrForm::Optimised =>
            {
                ElementEvidence::Likely(it)
            }
            element => ElementEvidence::declared(element),
        };
        let own = scalars.iter().enumerate().filter(|(_, it)| it.parameter == position);
        let by_reference =
            parameter.attributes.passed(Passing::ByRef).zip(own.clone().find_map(|it| it.1.fixed));
        let members = match by_reference {
            Some((ty, start)) => {
                let member = |kind, offset| ParameterMember {
                    takes: takes(kind, ElementEvidence::None),
                    home: MemberHome::Memory(start + offset),
                };
                parts(ty)
                    .unwrap_or_default()
                    .iter()
                    .map(|it| member(it.kind, it.offset / 8))
                    .collect()
            }
            None => own
                .map(|(index, it)| ParameterMember {
                    takes: takes(it.kind, element),
                    home: MemberHome::Scalar(index),
                })
                .collect(),
        };
        let extent = by_reference.map(|(ty, start)| (start, size(ty)));
        KernelParameter {
            name: copy_of(kernel, &parameter.name).unwrap_or(&parameter.name).clone(),
            members,
            extent,
            is_used: kernel.uses(&parameter.name),
        }
    });
    parameters.collect()
}

/// clang gives a struct's name to the kernel's own copy of it, and numbers the parameter.
fn copy_of<'f>(kernel: &'f Function, parameter: &str) -> Option<&'f String> {
    let mut copies = kernel
        .instructions()
        .map(|it| &it.operation)
        .filter(|it| it.callee().is_some_and(|name| name.starts_with("llvm.memcpy.")));
    let copy = copies.find_map(|it| match it.operands()[..] {
        [Value::Local(to), Value::Local(from), ..] if from == parameter => Some(to),
        _ => None,
    });
    copy.filter(|name| parameter.parse::<u32>().is_ok() && name.parse::<u32>().is_err())
}

pub(super) fn of_metadata(kernel: &Kernel) -> Vec<KernelParameter> {
    let parameters = kernel.explicit_arguments().enumerate().map(|(position, argument)| {
        let (start, element) =
            (KERNARG_ADDRESS.wrapping_add(argument.offset), declared_element(argument));
        let (takes, each) = match (argument.kind.as_str(), element, argument.size) {
            ("global_buffer", ..) => (Takes::Buffer(ElementEvidence::declared(element)), 8),
            ("dynamic_shared_pointer", ..) => {
                (Takes::LocalBuffer(ElementEvidence::declared(element)), 4)
            }
            (_, Some(element), _) => (Takes::Number(kind_of(element)), element.bytes()),
            (_, None, size @ (1 | 2 | 8)) => (Takes::AnyNumber(size as u32), size as usize),
            _ => (Takes::AnyNumber(4), 4),
        };
        let member = |offset| ParameterMember {
            takes,
            home: MemberHome::Memory(start.wrapping_add(offset)),
        };
        KernelParameter {
            name: argument.name.clone().unwrap_or(position.to_string()),
            members: (0..argument.size.min(1 << 16)).step_by(each).map(member).collect(),
            extent: (argument.kind == "by_value").then_some((start, argument.size)),
            is_used: true,
        }
    });
    parameters.collect()
}

/// The one type in which a kernel reads and writes what a pointer leads to.
fn accessed_element(module: &Module, kernel: &Function, pointer: &str) -> Option<ElementType> {
    let mut types = Vec::new();
    add_accessed_types(module, kernel, pointer, MAX_DEPTH, &mut types);
    let element =
        match types.iter().map(|ty| Kind::of(ty.element()).ok()).all_equal_value().ok()?? {
            Kind::Float(Format::F16) => ElementType::F16,
            Kind::Float(Format::Bf16) => ElementType::Bf16,
            Kind::Float(Format::F32) => ElementType::F32,
            Kind::Float(Format::F64) => ElementType::F64,
            Kind::Int(8) => ElementType::I8,
            Kind::Int(16) => ElementType::I16,
            Kind::Int(32) => ElementType::I32,
            Kind::Int(64) => ElementType::I64,
            _ => return None,
        };
    Some(element)
}

fn add_accessed_types(
    module: &Module,
    function: &Function,
    pointer: &str,
    depth: u32,
    types: &mut Vec<Type>,
) {
    let mut derived = FxHashSet::from_iter([pointer]);
    for instruction in function.instructions() {
        let is_derived =
            |value: &Value| matches!(value, Value::Local(name) if derived.contains(name.as_str()));
        let operation = &instruction.operation;
        let Some(position) = operation.operands().into_iter().position(is_derived) else {
            continue;
        };
        match (operation, operation.callee()) {
            (Operation::Load(ty, _), _) => types.push(ty.clone()),
            (Operation::Store(value, _) | Operation::AtomicRmw(_, value, _), _)
                if position == 1 =>
            {
                types.push(value.ty.clone());
            }
            // The fields of a struct need not be all that it holds.
            (Operation::GetElementPtr { ty: ty @ Type::Struct { .. }, .. }, _) => {
                types.push(ty.clone())
            }
            (Operation::Call(call), Some(name)) if name.contains(".buffer.load.") => {
                types.push(call.result.clone())
            }
            (Operation::Call(call), Some(name)) if name.contains(".buffer.store.") => {
                types.extend(call.arguments.first().map(|(value, _)| value.ty.clone()));
            }
            (_, Some(name))
                if let Some(callee) = module.function(name).filter(|it| it.place.is_some()) =>
            {
                if let Some(parameter) = callee.parameters.get(position).filter(|_| depth > 0) {
                    add_accessed_types(module, callee, &parameter.name, depth - 1, types);
                }
            }
            _ if matches!(operation.result_type(), Type::Pointer(_)) => {
                derived.extend(instruction.name.as_deref())
            }
            _ => {}
        }
    }
}
