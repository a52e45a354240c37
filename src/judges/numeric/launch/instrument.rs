//! Prepares a kernel's IR for the sanitizer. It gets the lines of its source, and loses nothing
//! that a fault could show in.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::signature::{self, KernelParameter};
use crate::judges::numeric::pair::{Pair, reachable};
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::debug_info::LineTable;
use crate::languages::ir::{
    Atomic, AtomicOrdering, Attribute, Call, Flags, Function, Instruction, Module, Operand,
    Operation, SyncScope, Type, Value,
};
use crate::languages::source::Source;
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::{
    HostSetting, IrForm, LoweredProgram, SanitizerIntrinsic, variable_addresses,
};
use crate::support::demangle::source_name;
use crate::support::text::static_regex;

/// Keeps a variable that only the unoptimised module has apart from those of the code.
const UNOPTIMISED_ADDRESSES: u64 = 1 << 33;
/// OpenCL's `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`, each with what says that it lacks.
const FENCE_FLAGS: [(i128, SanitizerIntrinsic); 2] =
    [(1, SanitizerIntrinsic::UnfencedLocal), (2, SanitizerIntrinsic::UnfencedGlobal)];

pub(super) struct SanitizedKernel {
    pub name: String,
    pub program: LoweredProgram,
    pub parameters: Vec<KernelParameter>,
    /// The one that its lines are in. Without one, they are those of the IR.
    pub file: Option<String>,
    /// The functions that it may call, and that nothing defines.
    pub missing_callees: Vec<String>,
}

impl SanitizedKernel {
    pub fn new(
        pair: &Pair,
        source: &Source,
        form: IrForm,
        dynamic_lds: u64,
    ) -> Result<Self, Unmodelled> {
        let name = pair.subject.function.name.clone();
        let absent = || Unmodelled::new("a kernel that only the optimiser makes");
        let lines = source.line_table_of(source.function(&name).ok_or_else(absent)?);
        let module =
            instrumented(&source.module, &name, lines.as_ref(), form).ok_or_else(absent)?;
        let function = module.function(&name).ok_or_else(absent)?;
        let mut addresses = variable_addresses(&module);
        for (name, address) in &mut addresses {
            *address = pair
                .subject
                .addresses
                .get(name)
                .copied()
                .unwrap_or(*address + UNOPTIMISED_ADDRESSES);
        }
        let subject =
            TestedFunction { module: &module, function, addresses: &addresses, ..pair.subject };
        let calls = reachable(&module, function).into_iter().flat_map(Function::instructions);
        let missing = calls.filter_map(|it| missing_callee(&it.operation, &module)).unique();
        Ok(Self {
            missing_callees: missing.map(|name| format!("`{}`", source_name(name))).collect(),
            program: pair
                .lower_for_host(&subject, HostSetting { dynamic_lds, sanitized: Some(form) })?,
            parameters: signature::of_ir(pair, &module, function, form),
            file: lines.map(|table| table.file.to_string_lossy().into_owned()),
            name,
        })
    }
}

fn instrumented(
    module: &Module,
    kernel: &str,
    lines: Option<&LineTable>,
    form: IrForm,
) -> Option<Module> {
    let used = reachable(module, module.function(kernel)?);
    let is_fence =
        |name: &str| static_regex!(r"^_Z\d+(\w*mem|atomic_work_item)_fence").is_match(name);
    // A fence of the author's own may make up for a barrier's flags.
    let has_fences = used.iter().flat_map(|it| it.instructions()).any(|it| {
        it.operation.callee().is_some_and(is_fence)
            && lines.is_some_and(|table| table.line_of(it.line).is_some())
    });
    let instrument = |original: &Arc<Function>| {
        if used.iter().all(|it| it.name != original.name) {
            return original.clone();
        }
        let mut function = Function::clone(original);
        lines.iter().for_each(|table| take_source_lines(&mut function, table));
        function.attributes.0.retain(|attribute| !is_fast_math(attribute));
        function.instructions_mut().for_each(simplify);
        add_checks(&mut function, module, form, has_fences);
        if form == IrForm::AsWritten {
            function.promote_variables();
            function.instructions_mut().for_each(mark_end_of_scope);
        }
        forgive_first_guesses(&mut function);
        Arc::new(function)
    };
    let (functions, globals) =
        (module.functions.iter().map(instrument).collect(), module.globals.clone());
    Some(Module { functions, globals, triple: module.triple.clone(), ..Module::default() })
}

/// An instruction without one gets that of the one before. In a library's function, all get zero.
fn take_source_lines(function: &mut Function, table: &LineTable) {
    let mut last = function.instructions().find_map(|it| table.line_of(it.line)).unwrap_or(0);
    for instruction in function.instructions_mut() {
        last = table.line_of(instruction.line).unwrap_or(last);
        instruction.line = last;
        // A library that is linked under fast math still compares with infinity.
        if last == 0 {
            instruction.flags -= Flags::NNAN | Flags::NINF;
        }
    }
    function.place.iter_mut().for_each(|place| place.first_line = 0);
}

/// A function's attributes would also cover the library code that is inlined into it.
fn is_fast_math(attribute: &Attribute) -> bool {
    let Attribute::Text { key, .. } = attribute else { return false };
    key.ends_with("-fp-math") && !key.starts_with("denormal")
}

/// One legal execution is enough, and what talks to the host cannot be run.
fn simplify(Instruction { name, flags, operation, .. }: &mut Instruction) {
    *flags -= Flags::REASSOC | Flags::NSZ;
    match operation.callee() {
        Some("__assert_fail" | "__assertfail" | "abort" | "_Z5abortv") => {
            *operation = Operation::call(Type::Void, "llvm.trap", Vec::new());
        }
        Some(callee) if callee.starts_with("__ockl_printf_") && name.is_some() => {
            *operation =
                Operation::Freeze(Operand { ty: operation.result_type(), value: Value::Zero });
        }
        _ => {}
    }
}

/// Only the source is held to its scopes, since the optimiser may load from a dead variable.
fn mark_end_of_scope(Instruction { operation, .. }: &mut Instruction) {
    let is_end = operation.callee().is_some_and(|name| name.starts_with("llvm.lifetime.end"));
    if let Operation::Call(call) = operation
        && let Some((variable, _)) = call.arguments.last().filter(|_| is_end)
    {
        *operation = SanitizerIntrinsic::EndOfScope.call(vec![variable.clone()]);
    }
}

/// A loop around a compare-and-swap usually starts from a plain load. That races, but a stale
/// value only costs one more round.
fn forgive_first_guesses(function: &mut Function) {
    let is_swap = |name: &str| {
        static_regex!(r"atomicCAS|atom(ic)?_cmpxchg|atomic_compare_exchange").is_match(name)
    };
    let swapped = function.instructions().filter_map(|it| match &it.operation {
        Operation::CmpXchg { access, .. } => Some(access.pointer.value.clone()),
        call => call.callee().filter(|name| is_swap(name)).map(|_| call.operands()[0].clone()),
    });
    let swapped = swapped.collect_vec();
    for instruction in function.instructions_mut() {
        if let Operation::Load(_, access) = &mut instruction.operation
            && swapped.contains(&access.pointer.value)
        {
            let (scope, ordering) = (SyncScope::default(), AtomicOrdering::Monotonic);
            access.atomic.get_or_insert(Atomic { scope, ordering, failure_ordering: None });
        }
    }
}

/// The callee, if nothing defines it. A judge makes up its results, which is of no use to a user.
fn missing_callee<'o>(operation: &'o Operation, module: &Module) -> Option<&'o str> {
    let is_harmless = static_regex!(r"^(llvm\.|printf$|__printf_alloc$|__ockl_f?printf_)");
    let is_declared = |name: &&str| module.function(name).is_some_and(|it| it.place.is_none());
    operation.callee().filter(|name| !is_harmless.is_match(name)).filter(is_declared)
}

/// Puts the sanitizer's intrinsics before accesses, barriers and calls.
fn add_checks(function: &mut Function, module: &Module, form: IrForm, has_fences: bool) {
    // Only clang's own spelling of an address shows the subscripts.
    let pointers = (form == IrForm::AsWritten).then(|| PointerDefinitions::new(function, module));
    let subscripts = |pointer: &Operand| {
        pointers.as_ref().map(|it| it.subscript_checks(pointer)).unwrap_or_default()
    };
    for block in function.blocks_mut() {
        for instruction in std::mem::take(&mut block.instructions) {
            let checks = match &instruction.operation {
                operation if missing_callee(operation, module).is_some() => {
                    vec![SanitizerIntrinsic::MissingCallee.call(Vec::new())]
                }
                operation @ Operation::Call(call) if is_copy(operation) => {
                    copy_checks(call, subscripts)
                }
                Operation::Load(_, access)
                | Operation::Store(_, access)
                | Operation::AtomicRmw(_, _, access) => subscripts(&access.pointer),
                operation if form == IrForm::AsWritten && !has_fences => missing_fences(operation),
                _ => Vec::new(),
            };
            let on_its_line =
                |check| Instruction { line: instruction.line, ..Instruction::new(None, check) };
            block.instructions.extend(checks.into_iter().map(on_its_line));
            block.instructions.push(instruction);
        }
    }
}

/// That is how clang assigns a struct, which HIP's `float4` is.
fn is_copy(operation: &Operation) -> bool {
    let moves_bytes = static_regex!(r"^llvm\.mem(cpy|move|set)\.");
    operation.callee().is_some_and(|name| moves_bytes.is_match(name))
}

/// A copy writes through its first operand, and may read through its second.
fn copy_checks(copy: &Call, subscripts: impl Fn(&Operand) -> Vec<Operation>) -> Vec<Operation> {
    let mut checks = Vec::new();
    for ((pointer, attributes), writes) in copy.arguments.iter().zip([true, false]) {
        checks.extend(subscripts(pointer));
        checks.extend(attributes.align().map(|bytes| {
            let operands = vec![pointer.clone(), constant(bytes), constant(writes.into())];
            SanitizerIntrinsic::Alignment.call(operands)
        }));
    }
    checks
}

fn constant(number: u64) -> Operand {
    Operand { ty: Type::Int(64), value: Value::Int(number.into()) }
}

fn missing_fences(operation: &Operation) -> Vec<Operation> {
    let is_barrier = |name| static_regex!(r"^_Z(7|18work_group_)barrierj").is_match(name);
    let first = operation.operands().first().copied();
    let Some(Value::Int(flags)) = first.filter(|_| operation.callee().is_some_and(is_barrier))
    else {
        return Vec::new();
    };
    let missing = FENCE_FLAGS.into_iter().filter(|(flag, _)| flags & flag == 0);
    missing.map(|(_, it)| it.call(Vec::new())).collect()
}

struct PointerDefinitions<'m> {
    module: &'m Module,
    by_name: FxHashMap<String, Operation>,
}

impl<'m> PointerDefinitions<'m> {
    fn new(function: &Function, module: &'m Module) -> Self {
        let is_pointer = |it: &&Instruction| matches!(it.operation.result_type(), Type::Pointer(_));
        let pointers = function.instructions().filter(is_pointer);
        let named = pointers.filter_map(|it| Some((it.name.clone()?, it.operation.clone())));
        Self { module, by_name: named.collect() }
    }

    fn of<'v>(&'v self, value: &'v Value) -> Option<&'v Operation> {
        match value {
            Value::Local(name) => self.by_name.get(name),
            Value::Expression(_, operation) => Some(operation),
            _ => None,
        }
    }

    /// The first subscript of such an array needs no check, since the object's bounds are its own.
    fn is_whole_array(&self, pointer: &Value) -> bool {
        match (pointer, self.of(pointer)) {
            (Value::Global(name), _) => self
                .module
                .globals
                .iter()
                .any(|it| it.name == *name && matches!(it.ty, Type::Array(..))),
            (_, Some(Operation::Alloca { ty, .. })) => matches!(ty, Type::Array(..)),
            (_, Some(Operation::Cast(_, from, _))) => self.is_whole_array(&from.value),
            _ => false,
        }
    }

    /// clang spells each subscript of an array as a `getelementptr` whose first index is zero.
    fn subscript_checks(&self, accessed: &Operand) -> Vec<Operation> {
        let (mut checks, mut pointer) = (Vec::new(), &accessed.value);
        while let Some(Operation::GetElementPtr { ty, base, indices }) = self.of(pointer)
            && let [Operand { value: Value::Int(0), .. }, index] = &indices[..]
        {
            // An array of one element at the end of a struct may stand for more.
            if let &Type::Array(length @ 2.., _) = ty
                && !self.is_whole_array(&base.value)
            {
                let operands = vec![accessed.clone(), index.clone(), constant(length)];
                checks.push(SanitizerIntrinsic::Subscript.call(operands));
            }
            pointer = &base.value;
        }
        checks
    }
}
