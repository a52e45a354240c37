//! Float operations that a constant operand makes an identity, or makes a simpler operation.
//!
//! LangRef, "llvm.canonicalize": `x * 1.0` and its kin may be dropped, although they could flush
//! or quiet `x`. That needs no flag.

use super::definition::{FloatDefinition, Tree};
use super::{Body, ScalarRef};
use crate::isa::float::Format;
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::{FloatForm, MathFunction};

impl Body<'_, '_> {
    /// With a factor of ±1, or two that multiply to zero, a multiply-add is an add. It may then
    /// be contracted or dropped as any other add may.
    pub fn as_a_sum(&mut self, of: [ScalarRef; 3], format: Format, flags: Flags) -> Vec<Tree> {
        let [a, b, addend] = of.map(FloatForm::Operand);
        let term = match [&a, &b].map(|factor| self.constant_value(factor)) {
            [Some(x), Some(y)] if x == 0.0 || y == 0.0 => {
                FloatForm::Operand(self.float_constant(x * y, format))
            }
            [Some(unit), _] if unit.abs() == 1.0 => b.negated_if(unit < 0.0),
            [_, Some(unit)] if unit.abs() == 1.0 => a.negated_if(unit < 0.0),
            _ => return Vec::new(),
        };
        let pair = [term, addend];
        let mut forms = self.fused_sums(&pair, format, flags);
        forms.extend(self.folded(MathFunction::Add, &pair, flags));
        forms
    }

    /// What is left of `x * 1.0`, `x + -0.0` or `|x| + 0.0` once the operation is dropped.
    pub fn folded(&self, function: MathFunction, [a, b]: &[Tree; 2], flags: Flags) -> Option<Tree> {
        [[a, b], [b, a]].into_iter().find_map(|[kept, constant]| {
            let constant = self.constant_value(constant)?;
            let is_neutral = match function {
                MathFunction::Add => {
                    let definition = self.definitions.get(kept.first_operand());
                    let is_magnitude = matches!(
                        (kept, definition),
                        (
                            FloatForm::Operand(_),
                            Some(FloatDefinition { plain: FloatForm::Abs(_), .. })
                        )
                    );
                    constant == 0.0
                        && (constant.is_sign_negative()
                            || is_magnitude
                            || flags.contains(Flags::NSZ))
                }
                _ => constant.abs() == 1.0,
            };
            let kept = kept.clone().negated_if(constant == -1.0);
            is_neutral.then(|| FloatForm::apply(MathFunction::Convert, [kept]))
        })
    }
}
