//! The common case of a float operation, in which none of its freedoms makes a difference.

use super::form::Form;
use super::function::Function;
use super::rules::Rules;
use super::{FloatOp, Outcome};
use crate::languages::ir::Flags;
use crate::model::Flushing;
use crate::semantics::float::Format;
use crate::semantics::scalar::Mode;

/// Computes on single numbers instead of sets of them.
#[derive(Clone, Copy)]
pub(in crate::semantics::interpreter) struct Shortcut<'o> {
    op: &'o FloatOp,
    format: Format,
    mode: Mode,
    /// No flag says anything about zeros and infinities.
    takes_extremes: bool,
}

impl<'o> Shortcut<'o> {
    pub fn of(op: &'o FloatOp, rules: &Rules) -> Option<Self> {
        let Outcome::Rounded(format) = op.outcome else { return None };
        let takes_extremes = !op.flags.intersects(Flags::NSZ | Flags::NINF);
        rules.leniency.is_empty().then_some(Self { op, format, mode: rules.mode, takes_extremes })
    }

    /// Of exact operands. `None` unless all forms agree, and every number on the way is plain.
    #[inline]
    pub fn apply(&self, operands: &impl Fn(usize) -> u64) -> Option<u64> {
        let evaluate = |form| self.evaluate(form, operands, self.format).map(f64::to_bits);
        let (first, others) = self.op.forms.split_first()?;
        let result = evaluate(first)?;
        let is_agreed = others.iter().all(|form| evaluate(form) == Some(result));
        let result = f64::from_bits(result);
        let fits = matches!(first, Form::Apply(Function::Add | Function::Mul | Function::Fma, _))
            || (self.format.round(result) == result && self.is_plain(result, self.format));
        (is_agreed && fits).then(|| self.format.encode(result))
    }

    #[inline(always)]
    fn is_plain(&self, value: f64, format: Format) -> bool {
        let keeps = |format| self.mode.flushing(format) == Flushing::NONE;
        match format.is_denormal(value) {
            // bf16 may follow either mode.
            true => keeps(format) && (format != Format::Bf16 || keeps(Format::F32)),
            false => value.is_normal() || (self.takes_extremes && !value.is_nan()),
        }
    }

    /// Most are operands, for which a call would cost more than the work.
    #[inline(always)]
    fn evaluate(
        &self,
        form: &Form<usize>,
        operands: &impl Fn(usize) -> u64,
        format: Format,
    ) -> Option<f64> {
        let &Form::Operand(index) = form else { return self.compute(form, operands, format) };
        let (bits, format) = (operands(index), self.op.operands[index].format()?);
        format
            .decode_normal(bits)
            .or_else(|| Some(format.decode(bits)).filter(|&value| self.is_plain(value, format)))
    }

    fn compute(
        &self,
        form: &Form<usize>,
        operands: &impl Fn(usize) -> u64,
        format: Format,
    ) -> Option<f64> {
        match form {
            Form::Operand(_) => self.evaluate(form, operands, format),
            Form::Neg(inner) => Some(-self.evaluate(inner, operands, format)?),
            Form::Abs(inner) => Some(self.evaluate(inner, operands, format)?.abs()),
            Form::In(format, inner) => self.evaluate(inner, operands, *format),
            Form::Apply(function, forms) => {
                let mut arguments = [0.0; 3];
                for (argument, form) in arguments.iter_mut().zip(forms) {
                    *argument = self.evaluate(form, operands, format)?;
                }
                let result = function.compute(format, arguments);
                let picks_a_zero =
                    matches!(function, Function::Min(_) | Function::Max(_)) && result == 0.0;
                (self.is_plain(result, format) && !picks_a_zero).then_some(result)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::super::{Extremum, Floats, Leniency};
    use super::*;
    use crate::semantics::interpreter::choices::{Moment, Strategy};
    use crate::semantics::interpreter::layout::Kind;
    use crate::semantics::interpreter::value::Value;

    const FORMATS: [Format; 4] = [Format::Bf16, Format::F16, Format::F32, Format::F64];

    fn any_form(rng: &mut Rng, depth: u32) -> Form<usize> {
        use Function::*;
        let number = Extremum::Num { orders_zeros: false };
        let functions = [(Add, 2), (Mul, 2), (Fma, 3), (Div, 2), (Sqrt, 1), (Convert, 1)];
        let functions = [&functions[..], &[(Min(number), 2), (Whole(f64::floor), 1)]].concat();
        let (function, count) = functions[rng.usize(..functions.len())];
        match rng.u32(..3 * depth + 1) {
            0 => Form::Operand(rng.usize(..3)).negated_if(rng.bool()),
            _ => Form::Apply(function, (0..count).map(|_| any_form(rng, depth - 1)).collect()),
        }
    }

    fn any_number(rng: &mut Rng, format: Format) -> u64 {
        let small = format.ulp(0.0) * f64::from(rng.u8(1..));
        let value = [0.0, small, 1.0, format.largest(), f64::INFINITY][rng.usize(..5)];
        let special = format.encode(if rng.bool() { value } else { -value });
        if rng.bool() { special } else { rng.u64(..) >> (64 - format.bits()) }
    }

    #[test]
    fn it_gives_what_the_long_way_does() {
        let (mut rng, mut taken) = (Rng::with_seed(0), 0);
        for _ in 0..100_000 {
            let format = FORMATS[rng.usize(..4)];
            let mut flushing = || Flushing { inputs: rng.u8(..4) == 0, outputs: rng.u8(..4) == 0 };
            let mode =
                Mode { f32: flushing(), others: flushing(), ieee_bit: true, clamps_nan: true };
            let rules = Rules { mode, leniency: Leniency::empty() };
            let op = FloatOp {
                operands: vec![Kind::Float(format); 3],
                forms: (0..rng.u8(1..3)).map(|_| any_form(&mut rng, 2)).collect(),
                flags: [Flags::empty(), Flags::NSZ, Flags::NINF, Flags::NNAN][rng.usize(..4)],
                outcome: Outcome::Rounded(format),
            };
            let bits = [(); 3].map(|()| any_number(&mut rng, format));
            let Some(quick) = Shortcut::of(&op, &rules).unwrap().apply(&|n| bits[n]) else {
                continue;
            };
            let at = Moment { work_item: 0, tick: 0, site: 0, strategy: Strategy::default() };
            let (doubts, choices) = (&mut Default::default(), &mut Default::default());
            let operands = bits.map(|bits| Value::exact(bits.into()));
            let slow = Floats { rules: &rules, doubts, choices, at }.with_freedoms(&op, &operands);
            // The long way also reads the operands that no form names, which a real one lacks.
            if (0..3).all(|n| op.forms.iter().any(|form| form.operands().contains(&&n))) {
                assert_eq!(slow, Value::exact(quick.into()), "{op:?} {mode:?} {bits:x?}");
                taken += 1;
            }
        }
        assert!(taken > 4000, "{taken}");
    }
}
