//! IR that llc is not bound to compile rightly: it asks for what its chip or its calling convention
//! lacks, or breaks its own promise. Whatever code comes of it gets no verdict.

use super::call_graph::{callee, instructions, reachable};
use crate::isa::effect::WORKGROUP_BARRIER;
use crate::isa::{Chip, Feature, Mnemonic};
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{CastOp, Convention, Function, Instruction, Operation, Type, Value};
use crate::languages::source::Source;
use crate::semantics::Unmodelled;
use crate::support::text::static_regex;

pub(super) fn ensure_met(subject: &TestedFunction, chip: Chip) -> Result<(), Unmodelled> {
    let functions = reachable(subject.module, subject.function);
    let reason = missing_input(subject.function, &functions, chip)
        .or_else(|| functions.iter().find_map(|function| broken_promise(subject, function)))
        .or_else(|| functions[1..].iter().find_map(|function| removed_callee(subject, function)))
        .or_else(|| unsignalled_wait(&functions))
        .or_else(|| tail_call_of_whole_wave(subject.function));
    reason.map_or(Ok(()), |reason| Err(Unmodelled::Request(reason)))
}

/// The names of those that are called, without `llvm.amdgcn.`.
fn intrinsics<'f>(functions: &[&'f Function]) -> impl Iterator<Item = &'f str> {
    instructions(functions).filter_map(|it| callee(&it.operation)?.strip_prefix("llvm.amdgcn."))
}

/// AMDGPUUsage, "Initial Kernel Execution State": only a kernel is started with these.
fn missing_input(root: &Function, functions: &[&Function], chip: Chip) -> Option<String> {
    let convention = &root.convention;
    let is_compute =
        *convention == Convention::ComputeShader || convention.is_gfx() || convention.is_chain();
    let of_kernels =
        static_regex!(r"^(workitem\.id|dispatch|queue|implicitarg|kernarg\.segment)\.");
    let is_lacking = |name: &&str| match name.starts_with("workgroup.id.") {
        true => !(is_compute && chip.has(Feature::ArchitectedSgprs)),
        false => of_kernels.is_match(name),
    };
    let is_graphics = convention.is_shader() || convention.is_gfx();
    let name = intrinsics(functions).find(is_lacking).filter(|_| is_graphics)?;
    Some(format!("the IR calls `llvm.amdgcn.{name}`, which `{convention}` is not given"))
}

/// AMDGPUUsage, "LLVM IR Attributes": the behaviour is undefined then.
fn broken_promise(subject: &TestedFunction, function: &Function) -> Option<String> {
    if !function.attributes.gives_up_inputs() {
        return None;
    }
    let functions = reachable(subject.module, function);
    let exposes_stack = instructions(&functions).any(|it| {
        matches!(&it.operation, Operation::Cast(CastOp::AddrSpaceCast, from, _)
            if from.ty == Type::Pointer(5))
    });
    // A kernel always gets the IDs along x, and clang's kernels all say that they need none.
    let is_optional =
        |name: &&str| function.convention != Convention::Kernel || !name.ends_with(".x");
    let inputs = intrinsics(&functions).filter(is_optional).map(|name| name.replace('.', "-"));
    let needs = inputs.chain(exposes_stack.then(|| "flat-scratch-init".to_owned()));
    let mut promises = needs.map(|input| format!("amdgpu-no-{input}"));
    let broken = promises.find(|promise| function.attributes.has(promise))?;
    Some(format!("`{}` breaks its own promise `{broken}`", function.name))
}

/// llc removes a function that needs a feature which the chip lacks, and its calls with it.
fn removed_callee(subject: &TestedFunction, function: &Function) -> Option<String> {
    let is_absent =
        function.place.is_some() && subject.listing.function(function.symbol()).is_none();
    // One that names its chip too comes from clang, and may just have been inlined and dropped.
    (is_absent && function.may_be_incompatible() && !function.attributes.has("target-cpu"))
        .then(|| format!("it calls `{}`, which needs a feature that the chip lacks", function.name))
}

fn unsignalled_wait(functions: &[&Function]) -> Option<String> {
    let calls = |start: &str| intrinsics(functions).any(|name| name.starts_with(start));
    let waits = instructions(functions).any(|it| match &it.operation {
        Operation::Call(call) if callee(&it.operation) == Some("llvm.amdgcn.s.barrier.wait") => {
            call.arguments.iter().any(|it| it.0.value == Value::Int(WORKGROUP_BARRIER.into()))
        }
        _ => false,
    });
    (waits && !calls("s.barrier.signal"))
        .then(|| "the IR waits at a barrier that it never signals".to_owned())
}

/// llc puts the caller's EXEC back before a tail call, and no document says whether it may.
fn tail_call_of_whole_wave(function: &Function) -> Option<String> {
    let blocks = function.blocks.iter().flatten();
    let mut ends = blocks.filter_map(|block| block.instructions.last_chunk());
    let is_tail_call = |[call, end]: &[Instruction; 2]| match (&call.operation, &end.operation) {
        (Operation::Call(call), Operation::Ret(_)) => match &call.callee {
            Value::Global(name) => !name.starts_with("llvm."),
            other => !matches!(other, Value::Assembly(_)),
        },
        _ => false,
    };
    (function.convention == Convention::WholeWave && ends.any(is_tail_call))
        .then(|| "it is open in which lanes a whole-wave function's last call runs".to_owned())
}

/// Whether the IR itself asks for an instruction, by inline assembly or by an intrinsic of its
/// name. If the assembler refuses that, llc has only done as it was told.
pub(in crate::judges::numeric) fn asks_for(
    source: &Source,
    function: &str,
    instruction: &str,
) -> bool {
    let mnemonic = Mnemonic::of_line(instruction);
    // A pixel shader ends with one, even if it only kills lanes.
    if mnemonic.is_export() {
        return true;
    }
    let assembly = static_regex!(r#"\basm\s+(sideeffect|alignstack|inteldialect|unwind|")"#);
    let intrinsic = static_regex!(r"@llvm\.amdgcn\.[\w.]+");
    source.with_callees(function).into_iter().any(|index| {
        let text = &source.functions()[index].text;
        assembly.is_match(text)
            || intrinsic.find_iter(text).any(|it| mnemonic.is_namesake_of(it.as_str()))
    })
}
