//! Prepares a witness for a real GPU: a kernel that HIP can launch, and a program that does so.

use std::sync::Arc;

use super::{FailureMode, Problem};
use crate::languages::hip::Launcher;
use crate::languages::ir::{
    Block, Convention, Function, Instruction, MemoryAccess, Module, Operation, Parameter, Type,
};
use crate::model::{Cell, Pin, Pinned, Pins, Search, Target, Witness};
use crate::tools::process::Invocation;
use crate::tools::session::Session;

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const WRAPPER: &str = "witness";

pub(crate) struct GpuWitness {
    /// The reduced code for HSA. A function has a kernel around it.
    pub ir: String,
    pub program: String,
    /// The version of the clang that compiled the program, or why none did.
    pub compiled_by: Result<String, String>,
}

/// The error is why there is none.
pub(super) async fn prepare(
    session: &Session,
    problem: &Problem,
    reduced: &str,
    witness: &Witness,
) -> Result<GpuWitness, &'static str> {
    let mut module = Module::parse(reduced);
    let function = problem.function.as_deref().and_then(|name| module.function(name)).cloned();
    let (FailureMode::WrongValue(cell), Some(function)) = (&problem.symptom, function) else {
        return Err("the failure is no wrong value");
    };
    let (mut kernel, mut search) = (function.name.clone(), problem.search.clone());
    if function.convention.is_shader() {
        return Err("HIP cannot launch a shader");
    } else if function.convention != Convention::Kernel {
        module.functions.push(Arc::new(kernel_around(&function)));
        (kernel, search) =
            (WRAPPER.to_owned(), Search { pins: pins_of(witness), seed: 1, ..Search::default() });
    }
    module.triple = Some(TRIPLE.to_owned());
    let target = Arc::new(Target { triple: TRIPLE.to_owned(), ..Target::clone(&cell.target) });
    let mut llc_arguments = problem.llc_arguments.clone();
    llc_arguments.retain(|it| !it.starts_with("-mtriple="));
    llc_arguments.insert(0, format!("-mtriple={TRIPLE}"));
    let (symptom, function) =
        (FailureMode::WrongValue(Cell { target, ..cell.clone() }), Some(kernel.clone()));
    let launchable = Problem { symptom, function, llc_arguments, search, ..problem.clone() };
    let ir = module.to_string();
    let outcome =
        launchable.judge_values(session, &ir, &launchable.output(session, &ir).await).await;
    let wrong = outcome.as_ref().and_then(|it| it.wrong_value());
    let witness = &wrong.ok_or("the failure does not show in a kernel for HSA")?.witness;
    let host_launch = witness
        .host_launch
        .as_ref()
        .ok_or("it takes more than buffers and a wrong value to show this")?;
    let (opt_arguments, llc_arguments) = (&launchable.opt_arguments, &launchable.llc_arguments);
    let program = Launcher { kernel: &kernel, opt_arguments, llc_arguments, host_launch, witness }
        .to_string();
    Ok(GpuWitness { ir, compiled_by: compile(session, &program).await, program })
}

/// It passes its own arguments on, and stores the result through one more.
fn kernel_around(function: &Function) -> Function {
    let parameters = function.parameters.iter().enumerate();
    let mut parameters: Vec<_> =
        parameters.map(|(n, it)| Parameter::new(format!("a{n}"), it.ty.clone())).collect();
    let arguments = parameters.iter().map(Parameter::operand).collect();
    let mut operation = Operation::call(function.result.clone(), &function.name, arguments);
    if let Operation::Call(call) = &mut operation {
        call.convention = function.convention.clone();
        for ((_, attributes), parameter) in call.arguments.iter_mut().zip(&function.parameters) {
            *attributes = parameter.attributes.clone();
        }
    }
    let call =
        Instruction::new((function.result != Type::Void).then(|| "got".to_owned()), operation);
    let out = Parameter::new("result", Type::Pointer(1));
    let store =
        call.result().map(|got| Operation::Store(got, MemoryAccess::plain(out.operand(), None)));
    parameters.push(out);
    let rest = store.into_iter().chain([Operation::Ret(None)]).map(|it| Instruction::new(None, it));
    let entry =
        Block { label: "entry".to_owned(), instructions: [call].into_iter().chain(rest).collect() };
    let mut kernel = Function::new(WRAPPER, Type::Void, parameters, vec![entry]);
    kernel.convention = Convention::Kernel;
    // The kernel sets the mode in which its callee runs.
    kernel.attributes.0.extend(function.target_attributes().cloned());
    kernel
}

/// The witness's numbers. Pointers are left to the search, and so is what they point to.
fn pins_of(witness: &Witness) -> Pins {
    let numbers =
        witness.shown_input.inputs.iter().enumerate().filter(|(_, it)| !it.1.decimal.is_empty());
    let arguments = numbers.filter_map(|(position, (_, value))| {
        let value = Pinned::Numbers(vec![value.hex.parse().ok()?]);
        Some(Pin { name: position.to_string(), value, written: String::new() })
    });
    Pins { arguments: arguments.collect(), ..Pins::default() }
}

async fn compile(session: &Session, program: &str) -> Result<String, String> {
    let clang = session.toolchain.require("clang").map_err(|missing| missing.to_string())?;
    let arguments = "-x hip --cuda-host-only -nogpuinc -nogpulib -S -o - -".split(' ');
    let output = session.run(&Invocation::new(&clang, arguments).reading(program)).await;
    output
        .into_text("clang")
        .map(|_| session.toolchain.version.to_string())
        .map_err(|it| it.to_string())
}
