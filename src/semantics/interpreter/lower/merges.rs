//! Products that reach their sum through a phi or a `select`.
//!
//! Once llc knows which way the merge goes, it may fuse the two. So the factors are merged beside
//! the value. Whatever else arrives counts as itself times one, which fusing does not change.

use rustc_hash::FxHashSet;

use super::floats::{Product, applied, format_of};
use super::{Body, Lowered, Scalar};
use crate::languages::ir::{BinaryOp, Flags, Instruction, Operation};
use crate::semantics::interpreter::floats::{Form, Function};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::Action;

impl<'m> Body<'_, 'm> {
    /// The names of the multiplies that have `contract`.
    pub fn contractible_products(&self) -> FxHashSet<&'m str> {
        let is_one = |it: &&Instruction| {
            matches!(it.operation, Operation::Binary(BinaryOp::FMul, _))
                && (it.flags | self.implied_flags).contains(Flags::CONTRACT)
        };
        self.function.instructions().filter(is_one).filter_map(|it| it.name.as_deref()).collect()
    }

    /// Gives a phi two more registers, which each edge has to fill with [`Self::as_factors`].
    pub fn merge_factors(&mut self, phi: Scalar) {
        let factors = [(); 2].map(|()| self.register(phi.kind));
        self.merged_factors.insert(phi, factors);
        self.remember(vec![applied(Function::Mul, &factors)], Flags::CONTRACT, phi);
    }

    pub fn as_factors(&mut self, value: Scalar) -> Lowered<[Scalar; 2]> {
        let one = self.float_constant(1.0, format_of(value)?);
        Ok(self.contractible_factors(value).unwrap_or([value, one]))
    }

    fn contractible_factors(&mut self, value: Scalar) -> Option<[Scalar; 2]> {
        match self.product(&Form::Operand(value))? {
            Product { factors: [Form::Operand(a), Form::Operand(b)], flags }
                if flags.contains(Flags::CONTRACT) && [a.kind, b.kind] == [value.kind; 2] =>
            {
                Some([a, b])
            }
            _ => None,
        }
    }

    /// It does not look into an arm that is itself a `select`, since such a chain can be long.
    pub fn selected_product(&mut self, value: Scalar) -> Option<Product> {
        let select = self.producer(value.slot).filter(|op| matches!(op.action, Action::Select))?;
        let condition = Scalar { slot: select.operands[0], kind: Kind::BOOL };
        let arms = [1, 2].map(|arm| Scalar { slot: select.operands[arm], ..value });
        let products = arms.map(|arm| {
            self.recipes.contains_key(&arm).then(|| self.contractible_factors(arm)).flatten()
        });
        products.iter().flatten().next()?;
        let one = self.float_constant(1.0, value.kind.format()?);
        let [then, otherwise] = [0, 1].map(|arm| products[arm].unwrap_or([arms[arm], one]));
        let factors = [0, 1].map(|n| Form::Operand(self.select(condition, then[n], otherwise[n])));
        Some(Product { factors, flags: Flags::CONTRACT })
    }
}
