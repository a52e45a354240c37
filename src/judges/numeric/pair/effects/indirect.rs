//! Plans the calls whose callee is an operand: those through a pointer that comes from outside, and
//! chain calls.
//!
//! Each signature gets a few made-up functions, whose addresses the inputs then hold. Which of them
//! a work-item has called is compared like an argument.

use itertools::Itertools;

use super::calls::{address_of, unbound, with_reach};
use super::{EffectPlan, EffectScope};
use crate::languages::ir::{Attribute, Call, Convention, Function, Module, Operation, Value};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{EffectOrder, first_made_up_callee, made_up_callees};
use crate::semantics::emulator::{BoundCallee, EffectBinding, EffectWord, Gpr};
use crate::semantics::interpreter::{EffectOperand, EffectSite, Kind, OperandSource};

/// Where `llvm.amdgcn.cs.chain` has its callee and the fallback's.
const CHAINED_CALLEES: [usize; 2] = [0, 7];

pub(super) fn add_all(scope: &EffectScope, plan: &mut EffectPlan) {
    let is_indirect = |call: &Call| matches!(call.callee, Value::Local(_));
    let leaves_module = scope.calls.iter().any(|it| is_indirect(it.1))
        && !takes_an_address(scope.subject.module, scope.subject.function);
    let mut signatures: Vec<(Function, Vec<_>)> = Vec::new();
    for &(function, call) in &scope.calls {
        let passed = match call.is_chain() {
            true => as_ordinary_call(call),
            false if is_indirect(call) && leaves_module => call.clone(),
            false => continue,
        };
        match signatures.iter_mut().find(|(callee, _)| callee.agrees_with(&passed)) {
            Some((_, places)) => places.push((function, call)),
            None => {
                let name = format!("pointer.{}", signatures.len());
                signatures.push((passed.declaration(&name), vec![(function, call)]));
            }
        }
    }
    for (number, (callee, places)) in signatures.iter().enumerate() {
        let calls = places.iter().map(|&(_, call)| call).collect_vec();
        for &place in places {
            let site = site(scope, (number, callee), &calls, plan).map(|site| match place.1 {
                call if call.is_chain() => site,
                call => with_reach(scope, callee, call, site),
            });
            plan.add(&[place], site);
        }
    }
}

/// Whether a function, one that it calls or a variable names a function other than to call it. A
/// pointer may then lead to that one, which has to be run.
fn takes_an_address(module: &Module, root: &Function) -> bool {
    fn names_function(module: &Module, value: &Value) -> bool {
        match value {
            Value::Global(name) => module.function(module.aliasee(name)).is_some(),
            Value::Members(all) => all.iter().any(|it| names_function(module, &it.value)),
            Value::Splat(element) => names_function(module, &element.value),
            Value::Expression(_, it) => it.operands().iter().any(|it| names_function(module, it)),
            _ => false,
        }
    }
    let mut values = module.globals.iter().filter_map(|it| it.initializer.as_ref()).collect_vec();
    let (mut functions, mut next) = (vec![root], 0);
    while let Some(&function) = functions.get(next) {
        for operation in function.instructions().map(|it| &it.operation) {
            let (Operation::Call(call), Some(name)) = (operation, operation.callee()) else {
                values.extend(operation.operands());
                continue;
            };
            values.extend(call.arguments.iter().map(|(argument, _)| &argument.value));
            let callee = module.function(module.aliasee(name));
            functions.extend(callee.filter(|it| functions.iter().all(|own| own.name != it.name)));
        }
        next += 1;
    }
    values.iter().any(|value| names_function(module, value))
}

/// With only the two arguments that the callee gets: those in SGPRs, and those in VGPRs.
fn as_ordinary_call(chain: &Call) -> Call {
    let mut arguments = chain.arguments.iter().skip(2).take(2).cloned().collect_vec();
    if let Some((_, attributes)) = arguments.first_mut() {
        attributes.0.push(Attribute::Word("inreg".into()));
    }
    Call { convention: Convention::Chain, arguments, ..chain.clone() }
}

fn site(
    scope: &EffectScope,
    (number, callee): (usize, &Function),
    calls: &[&Call],
    plan: &mut EffectPlan,
) -> Result<EffectSite, Unmodelled> {
    let ((mut site, mut binding), is_chained) =
        (unbound(scope, callee, calls)?, calls[0].is_chain());
    let mut addresses = made_up_callees(first_made_up_callee(number)).to_vec();
    site.description = "the call through a pointer".to_owned();
    if is_chained {
        site.description = "the chain call".to_owned();
        for operand in &mut site.operands {
            if let OperandSource::Argument(position) = &mut operand.source {
                *position += 2;
            }
        }
        let exec = Gpr::exec(scope.wave_size).map(EffectWord::Register).collect_vec();
        add_operand((&mut site, &mut binding), OperandSource::Argument(2), &exec);
        addresses.extend(calls.iter().flat_map(|call| named_callees(scope, call)).unique());
    }
    add_operand((&mut site, &mut binding), OperandSource::Callee, &[EffectWord::Constant(0); 2]);
    for &address in &addresses {
        let (mut binding, name) = (binding.clone(), callee.name.clone());
        let halves = [address, address >> 32].map(|it| EffectWord::Constant(it as u32));
        binding.operands.splice(binding.operands.len() - 2.., halves);
        match plan.bindings.callees.iter().find(|known| known.address == address) {
            None => plan.bindings.callees.push(BoundCallee { name, address, binding, is_chained }),
            Some(known) if known.binding == binding => {}
            Some(_) => return Err(Unmodelled::new("calls of one function with different types")),
        }
    }
    Ok(EffectSite { callees: addresses.into(), ..site })
}

fn named_callees(scope: &EffectScope, chain: &Call) -> Vec<u64> {
    let named = CHAINED_CALLEES.iter().filter_map(|&at| match &chain.arguments.get(at)?.0.value {
        Value::Global(name) => address_of(scope, scope.subject.module.function(name)?),
        _ => None,
    });
    named.collect()
}

fn add_operand(
    (site, binding): (&mut EffectSite, &mut EffectBinding),
    source: OperandSource,
    words: &[EffectWord],
) {
    let (first, kind) = (binding.operands.len(), Kind::Int(32 * words.len() as u32));
    let (recorded_at, is_uniform) = (Some(32 * first as u32), source != OperandSource::Callee);
    site.operands.push(EffectOperand { source, kind, recorded_at, given_at: None, is_uniform });
    binding.operands.extend(words);
    // The results of a pure effect depend on these words too.
    if binding.effect.order == EffectOrder::Pure {
        binding.effect.masks.resize(first, 0);
        binding.effect.masks.resize(binding.operands.len(), u32::MAX);
        site.effect = Some(binding.effect.clone());
    }
}
