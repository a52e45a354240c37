//! Calls: to the module's functions, and to intrinsics by name.

use super::instructions::Qualifiers;
use super::variables::unknown_alias;
use super::{Body, Lowered, ScalarRef, malformed};
use crate::languages::ir::{self, Call, Operand, Passing, Type};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::program::{BlockStep, Primitive};
use crate::support::text::static_regex;

/// A call to an intrinsic.
pub(super) struct Intrinsic<'c> {
    pub arguments: Vec<&'c Operand>,
    /// Those of each argument.
    pub attributes: Vec<&'c ir::Attributes>,
    pub result: &'c Type,
    pub with: Qualifiers<'c>,
}

impl<'c> Intrinsic<'c> {
    /// The first arguments.
    pub fn first<const N: usize>(&self) -> Lowered<[&'c Operand; N]> {
        self.arguments.first_chunk().copied().ok_or_else(malformed)
    }

    /// An argument that LLVM requires to be a constant.
    pub fn immediate(&self, index: usize) -> Lowered<u64> {
        match self.arguments.get(index).map(|argument| &argument.value) {
            Some(&ir::Value::Int(number)) => Ok(number as u64),
            _ => Err(malformed()),
        }
    }
}

/// The name without its last part, if that spells a type, as in `fma.v2f16`.
fn without_last_type(name: &str) -> Option<&str> {
    let mangled =
        static_regex!(r"^((v\d+)?([if]\d+(i32)?|bf16|p\d+\w*|half|float|double)|v\d+|sl?_\w+)$");
    name.rsplit_once('.').filter(|(_, last)| mangled.is_match(last)).map(|(rest, _)| rest)
}

impl Body<'_, '_> {
    pub fn call(&mut self, call: &Call, with: Qualifiers) -> Lowered<Vec<ScalarRef>> {
        let results = match &call.callee {
            _ if call.is_chain() => match self.builder.effects.of(&self.function.name, call) {
                Some(site) => self.chain(site?, call)?,
                None => return Err(Unmodelled::new("a chain call here")),
            },
            ir::Value::Global(name) if name.starts_with("llvm.") => {
                self.note_invariance(name, call);
                let (arguments, attributes) =
                    call.arguments.iter().map(|it| (&it.0, &it.1)).unzip();
                self.intrinsic(
                    name,
                    &Intrinsic { arguments, attributes, result: &call.result, with },
                )?
            }
            _ => {
                let results = match self.builder.effects.of(&self.function.name, call) {
                    Some(site) => self.effect(site?, call)?,
                    None => self.call_function(call)?,
                };
                results
                    .into_iter()
                    .map(|result| self.restrict_by_flags(result, with.flags))
                    .collect()
            }
        };
        let results = self.restrict_by_attributes(results, &call.result_attributes);
        Ok(self.restrict_by_metadata(results, with.metadata))
    }

    fn intrinsic(&mut self, full_name: &str, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let mut name = &full_name["llvm.".len()..];
        if let Some(time) = self.counter_intrinsic(name) {
            return Ok(vec![time]);
        }
        if self.builder.program.sanitized().is_some()
            && let Ok(own) = full_name.parse()
        {
            let operands = call.arguments.iter().map(|argument| self.single(argument));
            let operands = operands.collect::<Lowered<Vec<_>>>()?;
            self.perform(Primitive::Sanitize(own), &operands);
            return Ok(Vec::new());
        }
        loop {
            let results = match name.strip_prefix("amdgcn.") {
                Some(own) if let Some(results) = self.compared_intrinsic(own, call)? => {
                    Some(results)
                }
                Some(own) if let Some(results) = self.exec_intrinsic(own, call)? => Some(results),
                Some(own) => self.amdgcn_intrinsic(own, call)?,
                None => self.generic_intrinsic(name, call)?,
            };
            match (results, without_last_type(name)) {
                (Some(results), _) => return Ok(results),
                (None, Some(shorter)) => name = shorter,
                (None, None) => {
                    return Err(Unmodelled::new(format!("the intrinsic `llvm.{name}`")));
                }
            }
        }
    }

    fn call_function(&mut self, call: &Call) -> Lowered<Vec<ScalarRef>> {
        match &call.callee {
            ir::Value::Global(name) => self.ensure_callable(name, call)?,
            ir::Value::Assembly(_) => return Err(Unmodelled::new("inline assembly")),
            _ => {}
        }
        let callee = self.value(&Type::Pointer(0), &call.callee)?[0].slot;
        let mut arguments = Vec::new();
        for (operand, attributes) in &call.arguments {
            let scalars = self.operand(operand)?;
            for mut scalar in self.restrict_by_attributes(scalars, attributes) {
                if let Some(ty) = attributes.passed(Passing::ByVal) {
                    scalar = self.copy_for_callee(scalar, ty, attributes.align())?;
                }
                if attributes.has("inreg") {
                    scalar = self.uniform(scalar);
                }
                arguments.push(scalar.slot);
            }
        }
        self.builder.survey().has_calls = true;
        let first = self.producers.len() as u32;
        let results = self.registers(&call.result)?;
        self.steps.push(BlockStep::Call {
            callee,
            arguments,
            results: first..self.producers.len() as u32,
            line: self.line as u32,
        });
        Ok(results)
    }

    fn ensure_callable(&self, name: &str, call: &Call) -> Lowered<()> {
        let module = self.builder.module;
        let callee = module.function(module.aliasee(name)).ok_or_else(unknown_alias)?;
        if callee.place.is_none() {
            return Err(Unmodelled::new("a call to a function outside the module"));
        }
        if callee.agrees_with(call) {
            Ok(())
        } else {
            Err(Unmodelled::new("a call that does not match its callee"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_type_is_taken_off_a_name() {
        let names = ["fma.v2f16", "memcpy.p1i8", "amdgcn.rsq.clamp", "amdgcn.ds.permute"];
        assert_eq!(names.map(without_last_type), [Some("fma"), Some("memcpy"), None, None]);
    }
}
