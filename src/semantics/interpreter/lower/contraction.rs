//! Contraction: LangRef, "Fast-Math Flags", on `contract` and on the flags that permit rewrites.
//!
//! There is one rule. If an operation and the one that makes its operand both have `contract`, the
//! operand need not be rounded to its type in between. Nothing is regrouped.
//!
//! So each result keeps its [unrounded value](Unrounded), and what does not round hands that on:
//! a change of sign, a widening, an [identity](super::identities), a [merge](super::merges), and a
//! load of what has just been stored. An operation gets one more form for each operand that it may
//! read unrounded.
//!
//! The rule is applied only where that form can be evaluated:
//!
//! | The operand is | It is read by |
//! |---|---|
//! | A product, an approximation below f64 | A sum, a monotonic approximate function below f64 |
//! | Any result | An `fptrunc` |
//! | `x ± 1`, a square root, an `fptrunc` | A product, a reciprocal, the `fpext` that undoes it |
//!
//! Two multiply-adds of halves may also become one `v_dot2_f32_f16`, which sums in its own way.
//!
//! Elsewhere the interpreter is stricter than LangRef. That can fail right code, but it cannot
//! pass wrong code.

use super::definition::{FloatDefinition, Tree};
use super::{Body, ScalarRef, Setting};
use crate::isa::LaneFunction;
use crate::isa::alu::ValueType;
use crate::isa::float::Format;
use crate::isa::matrix::DotModifiers;
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::{
    Accuracy, Elementary, FloatForm, MathFunction, ResultKind,
};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{BlockStep, Primitive, ValueProbe, ValueSlot};

/// What a float was before it was rounded to its type: the exact product of two factors.
#[derive(Clone)]
pub(super) struct Unrounded {
    /// Each is a scalar under some signs. For an approximation, they are its value in a wider
    /// format, and one.
    pub factors: [Tree; 2],
    /// Of the operation that rounds it.
    pub flags: Flags,
    pub is_approximation: bool,
}

impl Unrounded {
    pub fn product(factors: [Tree; 2], flags: Flags) -> Self {
        Self { factors, flags, is_approximation: false }
    }

    /// Its factors, if an operation with these flags may read it.
    pub fn read_with(self, flags: Flags) -> Option<[Tree; 2]> {
        contracts(self.flags, flags).then_some(self.factors)
    }
}

/// A fused multiply-add whose factors were halves, and whose addend is an f32.
#[derive(Clone, Copy)]
struct HalfProduct {
    factors: [ScalarRef; 2],
    is_negated: bool,
    addend: ScalarRef,
}

/// The rule, for the flags of the operation that makes a value and of one that reads it.
pub(super) fn contracts(producer: Flags, user: Flags) -> bool {
    (producer & user).contains(Flags::CONTRACT)
}

/// A format with more than twice the precision, and a wider range.
fn wider(format: Format) -> Option<Format> {
    match format {
        Format::F16 => Some(Format::F32),
        Format::Bf16 | Format::F32 => Some(Format::F64),
        Format::F64 => None,
    }
}

impl Body<'_, '_> {
    /// Of a scalar under some signs.
    pub fn unrounded(&self, tree: &Tree) -> Option<Unrounded> {
        let (inner, change, count): (_, fn(Box<Tree>) -> Tree, _) = match tree {
            FloatForm::Operand(scalar) => return self.unrounded.get(scalar).cloned(),
            FloatForm::Neg(inner) => (inner, FloatForm::Neg, 1),
            FloatForm::Abs(inner) => (inner, FloatForm::Abs, 2),
            FloatForm::Apply(..) | FloatForm::In(..) => return None,
        };
        let mut unrounded = self.unrounded(inner)?;
        for factor in &mut unrounded.factors[..count] {
            *factor = change(factor.clone().into());
        }
        Some(unrounded)
    }

    /// Keeps the unrounded value of a product, or of an operation that may hand an operand on.
    pub fn keep_unrounded(&mut self, result: ScalarRef, definition: &FloatDefinition) {
        let handed_on = definition.forms.iter().find_map(|form| match form {
            FloatForm::Apply(MathFunction::Convert, kept)
                if kept[0].first_operand().kind.bits() <= result.kind.bits() =>
            {
                self.unrounded(&kept[0])
            }
            _ => None,
        });
        let own = match &definition.plain {
            FloatForm::Apply(function, arguments) => match (function, &arguments[..]) {
                (MathFunction::Mul, [a, b]) => Some([a.clone(), b.clone()]),
                (MathFunction::Add, [FloatForm::Operand(a), FloatForm::Operand(b)]) if a == b => {
                    let two = a.kind.format().map(|format| self.float_constant(2.0, format));
                    two.map(|two| [*a, two].map(FloatForm::Operand))
                }
                _ => None,
            }
            .map(|factors| Unrounded::product(factors, definition.flags)),
            signed => self.unrounded(signed),
        };
        self.unrounded.extend(handed_on.or(own).map(|unrounded| (result, unrounded)));
    }

    /// llc replaces a load by the value that has just been stored there.
    pub fn keep_unrounded_through_memory(&mut self, loaded: ScalarRef) {
        let stored = loaded.kind.format().and_then(|_| self.just_stored(loaded));
        let unrounded = stored.and_then(|it| self.unrounded.get(&it).cloned());
        self.unrounded.extend(unrounded.map(|it| (loaded, it)));
    }

    /// In the same block, and with no other store in between than to other parts of that value.
    fn just_stored(&self, loaded: ScalarRef) -> Option<ScalarRef> {
        let load = self.producer(loaded.slot)?;
        let (Primitive::Load(read), &[pointer]) = (&load.primitive, &load.operands[..]) else {
            return None;
        };
        for step in self.steps.iter().rev() {
            let op = match step {
                BlockStep::Op(op) => op,
                BlockStep::Probe(..) => continue,
                _ => return None,
            };
            match (&op.primitive, &op.operands[..]) {
                (&Primitive::Store(written, kind), &[to, slot])
                    if kind == loaded.kind && self.is_same_pointer(to, pointer) =>
                {
                    if written.offset == read.offset {
                        return Some(ScalarRef { slot, kind });
                    }
                }
                (other, _) if other.is_pure() || matches!(other, Primitive::Load(_)) => {}
                _ => return None,
            }
        }
        None
    }

    fn is_same_pointer(&self, a: ValueSlot, b: ValueSlot) -> bool {
        let step = |slot| {
            let op = self.producer(slot)?;
            let Primitive::Offset { scale, index_width, .. } = op.primitive else { return None };
            Some((op.operands[0], scale, index_width, op.operands[1]))
        };
        a == b || step(a).is_some_and(|it| Some(it) == step(b))
    }

    /// An approximation is as near to the exact value before it is rounded as it has to be after.
    pub fn keep_unrounded_approximation(
        &mut self,
        result: ScalarRef,
        forms: Vec<Tree>,
        accuracy: Accuracy,
        flags: Flags,
    ) {
        if flags.contains(Flags::CONTRACT)
            && !self.unrounded.contains_key(&result)
            && let Some(format) = result.kind.format()
            && let Some(wide) = wider(format)
        {
            let ulps = accuracy.ulps * format.ulp(1.0) / wide.ulp(1.0);
            let value = self.emit_wider(forms, flags, wide, Accuracy { ulps, ..accuracy });
            let factors = [value, self.float_constant(1.0, format)].map(FloatForm::Operand);
            self.unrounded.insert(result, Unrounded { factors, flags, is_approximation: true });
        }
    }

    /// The IR does not have this format here, so no input should be drawn for its limits.
    fn emit_wider(
        &mut self,
        forms: Vec<Tree>,
        flags: Flags,
        wide: Format,
        accuracy: Accuracy,
    ) -> ScalarRef {
        let known_kinds = self.builder.survey().kinds.len();
        let value = self.emit_forms(forms, flags, ResultKind::Approximate(wide, accuracy));
        self.builder.survey().kinds.truncate(known_kinds);
        value
    }

    /// A sum that reads one of its terms unrounded is a fused multiply-add.
    pub fn fused_sums(&mut self, [a, b]: &[Tree; 2], format: Format, flags: Flags) -> Vec<Tree> {
        let mut forms = Vec::new();
        for [term, addend] in [[a, b], [b, a]] {
            let Some(unrounded) = self.unrounded(term) else { continue };
            let [x, y] = &unrounded.factors;
            let leaves = [x, y, addend].map(|tree| *tree.first_operand());
            let formats = leaves.map(|leaf| leaf.kind.format().unwrap_or(format));
            self.probe(ValueProbe::MultiplyAdd(formats), &leaves);
            if let Some([x, y]) = unrounded.read_with(flags) {
                forms.push(FloatForm::apply(MathFunction::Fma, [x, y, addend.clone()]));
            }
        }
        forms
    }

    /// The sums among these forms that add two products of halves, as the chip's dot product.
    pub fn dot_products(&mut self, forms: &[Tree], format: Format, flags: Flags) -> Vec<Tree> {
        let Setting { chip, mode, has_float_dots, .. } = self.builder.setting;
        let is_possible = has_float_dots && format == Format::F32;
        let function = is_possible
            .then(|| LaneFunction::of_intrinsic("fdot2", ValueType::Bits(32), chip, mode));
        let Some(function) = function.flatten() else { return Vec::new() };
        let mut found = Vec::new();
        for outer in forms.iter().filter_map(|form| self.product_of_halves(form)) {
            let sum = self.definitions.get(&outer.addend);
            let sum = sum.filter(|sum| contracts(sum.flags, flags));
            let inner = sum.into_iter().flat_map(|sum| &sum.forms);
            found.extend(inner.filter_map(|form| Some([outer, self.product_of_halves(form)?])));
        }
        let dot = |products: [HalfProduct; 2]| {
            let [a, b] = [0, 1].map(|n| products.map(|product| product.factors[n]));
            let [a, b] = [a, b].map(|halves| self.joined(&halves, Kind::Int(32)).ok());
            let negated = products.map(|product| product.is_negated.into());
            let modifiers = DotModifiers { negated, is_contraction: true, ..Default::default() };
            let primitive = Primitive::Instruction(function.with_immediate(modifiers.bits()));
            let sum = self.emit(primitive, &[a?, b?, products[1].addend], Kind::Float(format));
            Some(FloatForm::Operand(sum))
        };
        found.into_iter().filter_map(dot).collect()
    }

    fn product_of_halves(&self, form: &Tree) -> Option<HalfProduct> {
        let FloatForm::Apply(MathFunction::Fma, operands) = form else { return None };
        let [a, b, FloatForm::Operand(addend)] = &operands[..] else { return None };
        let [(a, negates_a), (b, negates_b)] = [self.half_factor(a)?, self.half_factor(b)?];
        let is_negated = negates_a != negates_b;
        (addend.kind == Kind::Float(Format::F32)).then_some(HalfProduct {
            factors: [a, b],
            is_negated,
            addend: *addend,
        })
    }

    /// The half that it is, and whether that has been negated.
    fn half_factor(&self, tree: &Tree) -> Option<(ScalarRef, bool)> {
        let is_half = |tree: &Tree| tree.first_operand().kind == Kind::Float(Format::F16);
        match tree {
            FloatForm::Operand(half) if is_half(tree) => Some((*half, false)),
            FloatForm::Operand(wide) if wide.kind == Kind::Float(Format::F32) => {
                self.half_factor(&self.definitions.get(wide)?.plain)
            }
            FloatForm::Neg(inner) => self.half_factor(inner).map(|(half, is)| (half, !is)),
            FloatForm::Apply(MathFunction::Convert, from) if is_half(&from[0]) => {
                self.half_factor(&from[0])
            }
            _ => None,
        }
    }

    /// An approximate function is several steps, and the first may read the operand unrounded and
    /// round in its own way. So the operand may be anything as near to its unrounded value as the
    /// rounded one is.
    pub fn fused_function(
        &mut self,
        which: MathFunction,
        of: ScalarRef,
        flags: Flags,
    ) -> Option<Tree> {
        let format = of.kind.format().filter(|_| which.is_monotonic())?;
        let (wide, unrounded) = (wider(format)?, self.unrounded(&FloatForm::Operand(of))?);
        let exact = FloatForm::apply(MathFunction::Mul, unrounded.read_with(flags)?);
        let accuracy = Accuracy { as_good_as: Some(format), ..Accuracy::default() };
        let range = self.emit_wider(vec![exact], Flags::empty(), wide, accuracy);
        Some(FloatForm::apply(which, [FloatForm::Operand(range)]))
    }

    /// `(x ± 1) * y` rounds once if it is computed as `fma(x, y, ±y)`.
    pub fn fused_products(&self, [a, b]: &[Tree; 2], flags: Flags) -> Vec<Tree> {
        let fused = |[sum, y]: [&Tree; 2]| {
            let definition = self.definitions.get(sum.first_operand())?;
            let FloatForm::Apply(MathFunction::Add, terms) = &definition.plain else {
                return None;
            };
            let is_unit =
                |n: &usize| self.constant_value(&terms[*n]).is_some_and(|c| c.abs() == 1.0);
            let unit = (0..2).find(is_unit).filter(|_| contracts(definition.flags, flags))?;
            let addend = y.clone().negated_if(self.constant_value(&terms[unit])? < 0.0);
            Some(FloatForm::apply(MathFunction::Fma, [terms[1 - unit].clone(), y.clone(), addend]))
        };
        [[a, b], [b, a]].into_iter().filter_map(fused).collect()
    }

    /// With `contract` on both, `±1 / sqrt(x)` may round once.
    pub fn reciprocal_root(
        &self,
        dividend: ScalarRef,
        divisor: ScalarRef,
        flags: Flags,
    ) -> Option<Tree> {
        let unit = self.constant_value(&FloatForm::Operand(dividend)).filter(|c| c.abs() == 1.0)?;
        let root = self.definitions.get(&divisor).filter(|root| contracts(root.flags, flags))?;
        let FloatForm::Apply(MathFunction::Sqrt, radicand) = &root.plain else { return None };
        let rsq = FloatForm::apply(MathFunction::Elementary(Elementary::Rsq), radicand.clone());
        Some(rsq.negated_if(unit < 0.0))
    }

    /// An `fpext` that reads an `fptrunc` unrounded undoes it. That is granted only if it rules out
    /// that the `fptrunc` overflowed.
    pub fn before_narrowing(&self, narrow: ScalarRef, wide: Kind, flags: Flags) -> Option<Tree> {
        let FloatDefinition {
            plain: FloatForm::Apply(MathFunction::Convert, from),
            flags: own,
            ..
        } = self.definitions.get(&narrow)?
        else {
            return None;
        };
        let is_dropped = from[0].first_operand().kind == wide
            && wide.bits() > narrow.kind.bits()
            && contracts(*own, flags)
            && flags.contains(Flags::NNAN | Flags::NINF);
        is_dropped.then(|| FloatForm::apply(MathFunction::Convert, from.clone()))
    }
}
