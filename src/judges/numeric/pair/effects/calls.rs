//! Plans the calls of functions that lie outside the module, or that talk to the host.

use std::borrow::Cow;

use super::{EffectPlan, EffectScope, printf};
use crate::judges::numeric::interface::{MAX_GROUP_SIZE, OutgoingCall};
use crate::judges::numeric::pair::preserved::preserved;
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::assembly::operand::Bank;
use crate::languages::ir::{
    Call, Convention, Function, MemoryEffects, Module, Operation, Parameter, Passing, Type, Value,
};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{Effect, EffectId, EffectOrder, put_bits};
use crate::semantics::emulator::{Abi, BoundCallee, EffectBinding, Gpr};
use crate::semantics::interpreter::EffectSite;
use crate::support::text::static_regex;

/// They hand their arguments to the host, and touch no memory of the kernel's but to read a string.
/// Where a device library defines them, they wait for the host's reply, so they cannot be run.
fn talks_to_host(name: &str) -> bool {
    static_regex!(r"^__(ockl_(f?printf|hostcall)_\w+|printf_alloc|assert_?fail)$").is_match(name)
}

/// A made-up result would not do for these: they say how the launch is divided among work-items.
fn shapes_launch(name: &str) -> bool {
    static_regex!(r"^_Z\d+(get_(global|local|group)_id|(work_group_)?barrier)").is_match(name)
}

/// llc may put instructions in place of a call of these. LLVM's `hasOptimizedCodeGen`.
fn is_known_to_llc(name: &str) -> bool {
    static_regex!(
        r"(?x) ^( (__)? ( a?(sin|cos|tan)h? | atan2 | fabs | copysign | sqrt | f(min|max)(imum_num)?
                        | floor | ceil | trunc | round | (nearby|r)int | log2 | exp(2|10) | ldexp )
                  [fl]? (_finite)?
                | b?cmp | mem(cmp|chr|pcpy) | st[rp]cpy | strn?(cmp|len) )$"
    )
    .is_match(name)
}

pub(super) fn add_all(scope: &EffectScope, plan: &mut EffectPlan) {
    for &(function, call) in &scope.calls {
        let (Value::Global(name), false) = (&call.callee, call.is_chain()) else { continue };
        let Some(callee) = scope.subject.module.function(name).filter(|it| is_outside(scope, it))
        else {
            continue;
        };
        let site = match name.as_str() {
            "printf" if callee.blocks.is_err() => printing(scope, (function, call), plan),
            _ => site(scope, &as_called(scope, callee, call), call, plan),
        };
        plan.add(&[(function, call)], site);
    }
}

fn is_outside(scope: &EffectScope, callee: &Function) -> bool {
    let is_called = || address_of(scope, callee).is_some_and(|it| scope.code.mentions(it));
    match callee.place {
        None => !shapes_launch(&callee.name),
        // A pass is judged one function at a time.
        Some(_) => {
            (talks_to_host(&callee.name) || scope.subject.intermediate.is_some())
                && !callee.attributes.has("alwaysinline")
                && is_called()
        }
    }
}

/// The type in a declaration binds nobody. If all calls agree on another, llc goes by theirs.
fn as_called<'f>(scope: &EffectScope, callee: &'f Function, call: &Call) -> Cow<'f, Function> {
    let types = call.arguments.iter().map(|(argument, _)| &argument.ty);
    let has_its_type =
        callee.result == call.result && callee.parameters.iter().map(|it| &it.ty).eq(types);
    if has_its_type || callee.place.is_some() || callee.blocks.is_err() {
        return Cow::Borrowed(callee);
    }
    let called =
        Function { attributes: callee.attributes.clone(), ..call.declaration(&callee.name) };
    let is_unanimous = calls_of(scope, &callee.name).iter().all(|it| called.agrees_with(it));
    if is_unanimous { Cow::Owned(called) } else { Cow::Borrowed(callee) }
}

fn calls_of<'s>(scope: &EffectScope<'s>, name: &str) -> Vec<&'s Call> {
    let is_own = |call: &&Call| matches!(&call.callee, Value::Global(own) if own == name);
    scope.calls.iter().map(|&(_, call)| call).filter(is_own).collect()
}

pub(super) fn address_of(scope: &EffectScope, callee: &Function) -> Option<u64> {
    scope.subject.addresses.get(callee.symbol()).copied()
}

/// llc turns it into a call of `__printf_alloc`, and stores to the buffer which that gives.
fn printing(
    scope: &EffectScope,
    (function, call): (&Function, &Call),
    plan: &mut EffectPlan,
) -> Result<EffectSite, Unmodelled> {
    let message = printf::message(scope.subject, function, call)?;
    let (name, size) = ("__printf_alloc", Parameter::new("size", Type::Int(32)));
    let declared = Function::new(name, Type::Pointer(1), vec![size], Vec::new());
    let allocator = scope.subject.module.function(name).unwrap_or(&declared);
    let is_numbered = message.contents.iter().any(|&(offset, _)| offset == 0);
    let gap = (!is_numbered)
        .then(|| "no metadata lists this format, so its number is not compared".to_owned());
    Ok(EffectSite { printed: Some(message), gap, ..bound(scope, allocator, plan)? })
}

fn site(
    scope: &EffectScope,
    callee: &Function,
    call: &Call,
    plan: &mut EffectPlan,
) -> Result<EffectSite, Unmodelled> {
    let name = &callee.name;
    let is_returned = |parameter: &Parameter| parameter.attributes.has("returned");
    let is_replaced = is_known_to_llc(name)
        && !address_of(scope, callee).is_some_and(|it| scope.code.mentions(it));
    let refusal = match &callee.blocks {
        Err(unreadable) if callee.place.is_none() => format!("a call of {}", unreadable.what),
        _ if !callee.agrees_with(call) => "a call that does not match its callee".to_owned(),
        _ if is_replaced => format!("the library function `{name}`, which llc expands itself,"),
        _ if callee.place.is_none()
            && scope.subject.listing.function(callee.symbol()).is_some() =>
        {
            format!("a call of `{name}`, which only the code defines,")
        }
        _ if callee.parameters.iter().any(is_returned)
            || call.arguments.iter().any(|(_, attributes)| attributes.has("returned")) =>
        {
            "an external function with a `returned` argument".to_owned()
        }
        _ => return Ok(with_reach(scope, callee, call, bound(scope, callee, plan)?)),
    };
    Err(Unmodelled::new(refusal))
}

/// The made-up callee leaves memory alone, so a pass says nothing of what a real one would find.
pub(super) fn with_reach(
    scope: &EffectScope,
    callee: &Function,
    call: &Call,
    site: EffectSite,
) -> EffectSite {
    let effects = callee.attributes.memory_effects() & call.attributes.memory_effects();
    let effects = if talks_to_host(&callee.name) { MemoryEffects::empty() } else { effects };
    let mut arguments = call.arguments.iter().zip(&callee.parameters);
    let reached = arguments.position(|((argument, attributes), parameter)| {
        attributes.passed(Passing::ByVal).is_none()
            && ![attributes, &parameter.attributes].iter().any(|it| it.has("readnone"))
            && may_point_to_variable(&argument.ty)
            && !points_to_constant(scope.subject.module, &argument.value)
    });
    let gap = reached.filter(|_| effects.contains(MemoryEffects::REACHES_ARGUMENTS)).map(|index| {
        let (name, number) = (&callee.name, index + 1);
        format!("`{name}` may use the memory behind its argument {number}, which is not compared")
    });
    let reaches_variables = effects.contains(MemoryEffects::REACHES_VARIABLES);
    EffectSite { gap, reaches_variables, ..site }
}

fn may_point_to_variable(ty: &Type) -> bool {
    match ty {
        Type::Pointer(space) => ![4, 6].contains(space),
        Type::Vector(_, element) | Type::Array(_, element) => may_point_to_variable(element),
        Type::Struct { members, .. } => members.iter().any(may_point_to_variable),
        _ => false,
    }
}

fn points_to_constant(module: &Module, pointer: &Value) -> bool {
    match pointer {
        Value::Zero | Value::Undef | Value::Poison => true,
        Value::Global(name) => module.globals.iter().all(|it| it.name != *name || it.is_constant),
        Value::Expression(_, operation) => match &**operation {
            Operation::Cast(_, base, _) | Operation::GetElementPtr { base, .. } => {
                points_to_constant(module, &base.value)
            }
            _ => false,
        },
        _ => false,
    }
}

/// The code has one address for all calls of a function, so they all get the same treatment.
fn bound(
    scope: &EffectScope,
    callee: &Function,
    plan: &mut EffectPlan,
) -> Result<EffectSite, Unmodelled> {
    let (site, binding) = unbound(scope, callee, &calls_of(scope, &callee.name))?;
    let address = address_of(scope, callee).ok_or_else(|| Unmodelled::new("malformed IR"))?;
    if plan.bindings.callees.iter().all(|known| known.address != address) {
        let name = callee.name.clone();
        plan.bindings.callees.push(BoundCallee { name, address, binding, is_chained: false });
    }
    Ok(site)
}

/// What each side has to know of these calls, wherever their callee lies.
pub(super) fn unbound(
    scope: &EffectScope,
    callee: &Function,
    calls: &[&Call],
) -> Result<(EffectSite, EffectBinding), Unmodelled> {
    let (name, subject) = (&callee.name, TestedFunction { function: callee, ..*scope.subject });
    let attributes: Vec<_> =
        calls.iter().map(|it| &it.attributes).chain([&callee.attributes]).collect();
    let chip = scope.subject.chip()?;
    let mut outgoing = OutgoingCall::new(&subject, chip)?;
    if callee.place.is_none() && passes_implicit_inputs(scope, callee) {
        let all =
            || scope.functions.iter().map(|it| &it.attributes).chain(attributes.iter().copied());
        outgoing.add_implicit_inputs(chip, |name| all().any(|it| it.has(name)));
    }
    let of_calls = &attributes[..attributes.len() - 1];
    let ends_run = (name.starts_with("__assert") && talks_to_host(name))
        || callee.attributes.has("noreturn")
        || (!of_calls.is_empty() && of_calls.iter().all(|it| it.has("noreturn")));
    let is_pure = !ends_run
        && attributes.iter().any(|it| !it.memory_effects().contains(MemoryEffects::WRITES));
    let mut masks = Vec::new();
    for operand in outgoing.operands.iter().filter(|_| is_pure) {
        let bits = operand.kind.bits();
        put_bits(&mut masks, operand.recorded_at.unwrap_or(0), bits, u128::MAX >> (128 - bits));
    }
    let order = if is_pure { EffectOrder::Pure } else { EffectOrder::InTurn };
    let effect = Effect { masks, ends_run, ..Effect::new(EffectId::named(name), order) };
    let binding = EffectBinding {
        effect: effect.clone(),
        operands: outgoing.operand_words,
        results: outgoing.result_words,
        // llc knows which registers a function of its own module really changes.
        clobbers: if callee.place.is_none() { caller_saved(&subject) } else { Vec::new() },
        stack_bytes: Some(outgoing.stack_bytes),
    };
    let site = EffectSite {
        description: format!("the call of `{name}`"),
        effect: Some(effect),
        operands: outgoing.operands,
        results: outgoing.results,
        ..EffectSite::default()
    };
    Ok((site, binding))
}

/// Before LLVM 15, llc guessed which of them an external function needs. And it takes the IDs to
/// fit the required size of a workgroup, even if no launch can have that.
fn passes_implicit_inputs(scope: &EffectScope, callee: &Function) -> bool {
    use Convention::{C, Cold, Fast, Kernel};
    let mut all = scope.functions.iter().chain([&callee]);
    let required = scope.subject.function.metadata.integers("reqd_work_group_size");
    scope.subject.llvm_major >= 15
        && required.into_iter().fold(1, i128::saturating_mul) <= MAX_GROUP_SIZE.into()
        && scope.subject.image.abi == Abi::Hsa
        && all.all(|function| matches!(function.convention, C | Fast | Cold | Kernel))
}

/// But for the return address. Of the vector registers, the emulator knows the callee-saved ones.
fn caller_saved(callee: &TestedFunction) -> Vec<Gpr> {
    let kept = preserved(callee).sgprs | 0b11 << 30;
    let numbered = |bank| (0..).map_while(move |index| Gpr::numbered(bank, index));
    let sgprs = numbered(Bank::Scalar).enumerate().filter(|(index, _)| kept >> index & 1 == 0);
    let special = ["vcc", "scc", "m0"].into_iter().flat_map(Gpr::named).flatten();
    let vectors = numbered(Bank::Vector).chain(numbered(Bank::Accumulator));
    let borrowed = callee.intermediate.unwrap_or_default().borrowed;
    let all = sgprs.map(|(_, register)| register).chain(special).chain(vectors);
    all.filter(|it| !borrowed.contains(it)).collect()
}
