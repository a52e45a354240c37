//! Calls that are compared and not run: to external functions, to `printf`, and to inline assembly.

use super::memory::{MemoryOperand, space_of};
use super::{Body, Lowered, ScalarRef, malformed};
use crate::languages::ir::{self, Attributes, Call, Flags, IntPredicate, Operand, Passing, Type};
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::{AddressSpace, Kind, parts};
use crate::semantics::interpreter::program::{
    AddressForm, DispatchValue, ExecOp, Primitive, Restriction,
};
use crate::semantics::interpreter::sites::{
    EffectOperand, EffectResult, EffectSite, OperandSource, PrintedMessage,
};
use crate::semantics::interpreter::survey::InputRole;
use crate::semantics::launch::DISPATCH_ADDRESS;

const WORD: Kind = Kind::Int(32);
const BUFFER: Kind = Kind::Pointer(AddressSpace::Global);

impl Body<'_, '_> {
    pub fn effect(&mut self, number: u32, call: &Call) -> Lowered<Vec<ScalarRef>> {
        let site = self.builder.program.effects[number as usize].clone();
        self.builder.program.outline.effects.push((self.line as u32, number));
        if let Some(message) = &site.printed {
            return self.print(number, &site, message);
        }
        let is_undefined = |it: &ir::Value| matches!(it, ir::Value::Undef | ir::Value::Poison);
        if site.callees.is_empty() && call.arguments.iter().all(|it| is_undefined(&it.0.value)) {
            self.builder.program.outline.constant_outputs.insert(self.line as u32);
        }
        let kinds: Vec<_> = parts(&call.result)?.iter().map(|part| part.kind).collect();
        let mut arguments = self.passed_scalars(&call.arguments)?;
        if !site.callees.is_empty() {
            let callee = self.callee_address(&call.callee)?;
            arguments.push((self.among_callees(callee, &site), Sign::Unsigned));
        }
        self.perform_effect(number, &site, arguments, &kinds)
    }

    /// `llvm.amdgcn.cs.chain` hands the wave to another function. With dynamic VGPRs it first asks
    /// for some, and takes the fallback's address and EXEC if it is refused.
    pub fn chain(&mut self, number: u32, call: &Call) -> Lowered<Vec<ScalarRef>> {
        let site = self.builder.program.effects[number as usize].clone();
        self.builder.program.outline.effects.push((self.line as u32, number));
        let ([callee, exec, _, _, _], rest) =
            call.arguments.split_first_chunk().ok_or_else(malformed)?;
        let (mut callee, mut exec) = (self.callee_address(&callee.0.value)?, self.single(&exec.0)?);
        if let [count, other_exec, other_callee] = rest {
            let (count, other_exec) = (self.single(&count.0)?, self.single(&other_exec.0)?);
            let other_callee = self.callee_address(&other_callee.0.value)?;
            let is_granted = self.allocate_vgprs(count);
            callee = self.select(is_granted, callee, other_callee);
            exec = self.select(is_granted, exec, other_exec);
        }
        let (mut arguments, callee) =
            (self.passed_scalars(&call.arguments[2..4])?, self.among_callees(callee, &site));
        arguments.extend([exec, self.uniform(callee)].map(|it| (it, Sign::Unsigned)));
        self.perform_effect(number, &site, arguments, &[])?;
        self.builder.survey().changes_exec = true;
        self.perform(Primitive::Exec(ExecOp::End), &[]);
        Ok(Vec::new())
    }

    /// A function that is named here is not run, so it does not become part of the program.
    fn callee_address(&mut self, callee: &ir::Value) -> Lowered<ScalarRef> {
        let ir::Value::Global(name) = callee else {
            return Ok(self.value(&Type::Pointer(0), callee)?[0]);
        };
        let function = self.builder.module.function(name).ok_or_else(malformed)?;
        let address =
            self.builder.setting.addresses.get(function.symbol()).ok_or_else(malformed)?;
        Ok(self.number((*address).into(), Kind::Pointer(AddressSpace::Flat)))
    }

    fn among_callees(&mut self, callee: ScalarRef, site: &EffectSite) -> ScalarRef {
        self.mark(callee, InputRole::Callee { first: site.callees[0] });
        let known = Primitive::Restrict(Restriction::Callee(site.callees.clone()));
        self.emit(known, &[callee.retyped(Kind::Int(64))], Kind::Int(64))
    }

    /// Each with the way in which it would be extended.
    fn passed_scalars(
        &mut self,
        arguments: &[(Operand, Attributes)],
    ) -> Lowered<Vec<(ScalarRef, Sign)>> {
        let mut all = Vec::new();
        for (operand, attributes) in arguments {
            let scalars = self.operand(operand)?;
            let mut scalars = self.restrict_by_attributes(scalars, attributes);
            if let (Some(ty), &[pointer]) = (attributes.passed(Passing::ByVal), &scalars[..]) {
                let copy = self.copy_for_callee(pointer, ty, attributes.align())?;
                scalars = self.load_from(&unaligned(copy)?, ty)?;
            }
            let sign = if attributes.has("signext") { Sign::Signed } else { Sign::Unsigned };
            all.extend(scalars.into_iter().map(|scalar| (scalar, sign)));
        }
        Ok(all)
    }

    fn perform_effect(
        &mut self,
        number: u32,
        site: &EffectSite,
        arguments: Vec<(ScalarRef, Sign)>,
        results: &[Kind],
    ) -> Lowered<Vec<ScalarRef>> {
        let mut arguments = arguments.into_iter();
        let operands = site.operands.iter().map(|it| self.effect_operand(it, &mut arguments));
        let operands = operands.collect::<Lowered<Vec<_>>>()?;
        if arguments.next().is_some() || results.len() != site.results.len() {
            return Err(malformed());
        }
        let mut answers = None;
        if site.effect.is_some() {
            answers = Some(self.emit(Primitive::Effect(number), &operands, Kind::Int(128)));
        }
        site.barriers.iter().for_each(|&half| self.barrier(half));
        let mut computed = None;
        if let Some(code) = &site.code {
            self.builder.survey().is_cooperative |= code.crosses_lanes();
            computed = Some(self.emit(Primitive::Snippet(number), &operands, Kind::BOOL));
        }
        let result = |(result, &kind): (&EffectResult, &Kind)| match *result {
            EffectResult::Answer { byte, is_shared } => {
                let survey = self.builder.survey();
                survey.touches_memory = true;
                survey.is_cooperative |= is_shared;
                Some(self.emit(Primitive::Answer { byte, is_shared }, &[answers?], kind))
            }
            EffectResult::Kept(operand) => Some(operands.get(operand)?.retyped(kind)),
            EffectResult::Computed(lowest) => {
                Some(self.emit(Primitive::SnippetResult(lowest), &[computed?], kind))
            }
            EffectResult::Unknown => Some(self.undef(kind)),
        };
        site.results.iter().zip(results).map(result).collect::<Option<_>>().ok_or_else(malformed)
    }

    /// An implicit input does not count as a use of the launch's IDs, which would steer the search.
    fn effect_operand(
        &mut self,
        operand: &EffectOperand,
        arguments: &mut impl Iterator<Item = (ScalarRef, Sign)>,
    ) -> Lowered<ScalarRef> {
        let kind = operand.kind;
        let mut id = |value| self.emit(Primitive::Dispatch(value), &[], kind);
        Ok(match operand.source {
            OperandSource::Argument(_) | OperandSource::Input(_) | OperandSource::Callee => {
                let (mut scalar, sign) = arguments.next().ok_or_else(malformed)?;
                if kind.bits() > scalar.kind.bits() {
                    scalar = self.resize(scalar, sign, kind);
                }
                if operand.is_uniform { self.uniform(scalar) } else { scalar }
            }
            OperandSource::Implied | OperandSource::InQuad { .. } => return Err(malformed()),
            OperandSource::ItemId(axis) => id(DispatchValue::ItemId(axis)),
            OperandSource::GroupId(axis) => id(DispatchValue::GroupId(axis)),
            OperandSource::DispatchPointer => self.number(DISPATCH_ADDRESS.into(), kind),
            OperandSource::ImplicitArguments => {
                self.number(self.builder.setting.implicit_arguments.into(), kind)
            }
        })
    }

    /// The message is put together in private memory, and copied unless there is no room for it.
    fn print(
        &mut self,
        number: u32,
        site: &EffectSite,
        message: &PrintedMessage,
    ) -> Lowered<Vec<ScalarRef>> {
        let bytes = Type::Array(message.size, Type::Int(8).into());
        let draft = self.allocate(&bytes, None, None, AddressSpace::Private)?;
        for (offset, operand) in &message.contents {
            let (mut location, scalars) = (unaligned(draft)?, self.operand(operand)?);
            location.access.offset = *offset;
            self.store_to(&location, &operand.ty, &scalars)?;
        }
        let [size, zero, failure] =
            [message.size.into(), 0, u128::MAX].map(|bits| self.number(bits, WORD));
        let buffer = self.perform_effect(number, site, vec![(size, Sign::Unsigned)], &[BUFFER])?[0];
        self.claim_alignment(4);
        let pair = [buffer, self.number(0, BUFFER)];
        let is_full = self.compare(IntPredicate::Eq, Flags::empty(), pair);
        let size = self.select(is_full, zero, size);
        let spaces = [AddressSpace::Global, AddressSpace::Private];
        self.perform(Primitive::CopyBytes { spaces, may_overlap: false }, &[buffer, draft, size]);
        Ok(vec![self.select(is_full, failure, zero)])
    }
}

fn unaligned(pointer: ScalarRef) -> Lowered<MemoryOperand> {
    Ok(MemoryOperand::new(AddressForm::Pointer(space_of(pointer)?), vec![pointer], 1))
}
