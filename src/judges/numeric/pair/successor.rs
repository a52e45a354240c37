//! Prepares the output of a pass to be run by the interpreter, in the machine's place.

use std::sync::Arc;

use super::effects::EffectPlan;
use crate::judges::numeric::interface::Interface;
use crate::judges::numeric::intermediate::{Intermediate, Successor};
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{Function, Operation, Value};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{BoundCallee, MachineProgram, STACK_POINTER};
use crate::semantics::interpreter::{
    EffectOperand, EffectResult, EffectSite, EffectSites, Kind, LoweredProgram, OperandSource,
    Setting, Windows, variable_addresses,
};

pub(in crate::judges::numeric) struct InterpretedCode {
    pub program: LoweredProgram,
    pub interface: Interface,
    pub windows: Windows,
}

/// What has been prepared of the function that a pass was given.
pub(super) struct SourceSide<'s> {
    pub code: &'s MachineProgram,
    pub setting: Setting<'s>,
    pub program: &'s LoweredProgram,
    pub interface: &'s Interface,
    pub windows: &'s Windows,
    pub effects: &'s EffectPlan,
}

impl InterpretedCode {
    pub(super) fn new(
        Successor { module, function, registers, is_lifted }: Successor,
        subject: &TestedFunction,
        source: &SourceSide,
    ) -> Result<Self, Unmodelled> {
        let SourceSide { code, setting, .. } = *source;
        function.blocks.as_ref().map_err(|unreadable| Unmodelled::new(&unreadable.what))?;
        let intermediate = Some(Intermediate { registers, ..Intermediate::default() });
        let own = TestedFunction { module, function, intermediate, ..*subject };
        let interface = Interface::new(&own, code, setting.wave_size)?;
        if interface.is_kernel()
            && !is_lifted
            && function.parameters.len() != subject.function.parameters.len()
        {
            return Err(Unmodelled::new("a pass that changes a kernel's parameters"));
        }
        let mut windows = source.windows.clone();
        if is_lifted {
            (windows.local.start, windows.shares) = (0, 1);
            // The slot for such a result lies between the windows and the stack.
            if source.interface.returns_in_memory() {
                windows.private.end = STACK_POINTER.into();
            }
        }
        let mut sites = match is_lifted {
            true => sites_of_words(function, &source.effects.bindings.callees),
            false => EffectPlan::new(&own, code, setting.wave_size, setting.mode).sites,
        };
        // The idle code has no marks at which the source's inline assembly could be compared.
        sites.calls.retain(|(_, call, _)| !matches!(call.callee, Value::Assembly(_)));
        // A pass may add variables and functions.
        let mut addresses = variable_addresses(module);
        addresses.extend(setting.addresses.clone());
        let setting = Setting { addresses: &addresses, approximates_as_chip: true, ..setting };
        let mut program = LoweredProgram::lower(module, function, setting, &sites)?;
        // The answers to a load have to depend on the same stores on both sides.
        let effects =
            program.effects.iter_mut().filter_map(Arc::get_mut).flat_map(|it| &mut it.effect);
        effects.for_each(|it| source.program.survey.effect_usage.relax(it));
        Ok(Self { program, interface, windows })
    }
}

/// A lifted call has one `i32` for each word of its callee's operands and results.
fn sites_of_words(function: &Function, callees: &[BoundCallee]) -> EffectSites {
    let site = |BoundCallee { name, binding, .. }: &BoundCallee| {
        let operand = |index: usize| EffectOperand {
            source: OperandSource::Argument(index + 1),
            kind: Kind::Int(32),
            recorded_at: Some(32 * index as u32),
            given_at: None,
            is_uniform: false,
        };
        let results = binding.results.iter();
        Arc::new(EffectSite {
            description: format!("the call of `{name}`"),
            effect: Some(binding.effect.clone()),
            operands: (0..binding.operands.len()).map(operand).collect(),
            results: results
                .map(|it| EffectResult::Answer { byte: it.byte, is_shared: false })
                .collect(),
            ..EffectSite::default()
        })
    };
    let calls = function.instructions().filter_map(|it| {
        let Operation::Call(call) = &it.operation else { return None };
        let number = callees.iter().position(|own| Some(&*own.name) == it.operation.callee())?;
        Some((function.name.clone(), call.clone(), Ok(number as u32)))
    });
    EffectSites { sites: callees.iter().map(site).collect(), calls: calls.collect() }
}
