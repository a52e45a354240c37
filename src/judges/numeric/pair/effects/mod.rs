//! Finds a function's effects in the IR and in the code, and tells each side where they are.

mod calls;
mod indirect;
mod operands;
mod printf;
mod snippets;

use std::sync::Arc;

use super::call_graph::reachable;
use crate::isa::FloatMode;
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{Call, Function, Operation};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{EffectBindings, MachineProgram};
use crate::semantics::interpreter::{EffectSite, EffectSites};

#[derive(Default)]
pub(super) struct EffectPlan {
    pub sites: EffectSites,
    pub bindings: EffectBindings,
}

/// What the plan is made from.
struct EffectScope<'s> {
    subject: &'s TestedFunction<'s>,
    code: &'s MachineProgram,
    wave_size: u32,
    mode: FloatMode,
    /// The subject's function, and all that it can reach.
    functions: Vec<&'s Function>,
    /// Their calls of anything but an intrinsic, and their chain calls.
    calls: Vec<PlacedCall<'s>>,
}

/// With the function in which it stands.
type PlacedCall<'s> = (&'s Function, &'s Call);

impl EffectPlan {
    pub fn new(
        subject: &TestedFunction,
        code: &MachineProgram,
        wave_size: u32,
        mode: FloatMode,
    ) -> Self {
        let functions = reachable(subject.module, subject.function);
        let calls = functions.iter().flat_map(|&function| {
            function.instructions().filter_map(move |it| match &it.operation {
                Operation::Call(call) if call.is_chain() => Some((function, call)),
                _ if it.operation.callee().is_some_and(|name| name.starts_with("llvm.")) => None,
                Operation::Call(call) => Some((function, call)),
                _ => None,
            })
        });
        let (calls, mut plan) = (calls.collect(), Self::default());
        let scope = EffectScope { subject, code, wave_size, mode, functions, calls };
        calls::add_all(&scope, &mut plan);
        indirect::add_all(&scope, &mut plan);
        snippets::add_all(&scope, &mut plan);
        plan
    }

    /// Gives the site's number. A call that is refused counts only if the IR can get there.
    fn add(&mut self, places: &[PlacedCall], site: Result<EffectSite, Unmodelled>) -> Option<u32> {
        let EffectSites { sites, calls } = &mut self.sites;
        let number = site.map(|site| {
            sites.push(Arc::new(site));
            sites.len() as u32 - 1
        });
        calls.extend(
            places.iter().map(|&(it, call)| (it.name.clone(), call.clone(), number.clone())),
        );
        number.ok()
    }
}
