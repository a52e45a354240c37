//! Lists every grouping of a short sum with `reassoc`, which tells more than an error bound does.

use itertools::Itertools;

use super::definition::Tree;
use super::{Body, ScalarRef};
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::{FloatForm, MathFunction};

const LISTED_TERMS: usize = 3;

#[derive(Clone)]
struct Term {
    /// The ways to compute it on its own.
    rounded: Vec<Tree>,
    /// If it is a product that may be fused with an addition.
    factors: Option<[Tree; 2]>,
}

impl Term {
    fn negate(&mut self) {
        let first_factor = self.factors.iter_mut().map(|[first, _]| first);
        for tree in self.rounded.iter_mut().chain(first_factor) {
            *tree = tree.clone().negated_if(true);
        }
    }

    fn added_to(&self, sum: &Tree) -> Vec<Tree> {
        let apart = FloatForm::apply(MathFunction::Add, [self.rounded[0].clone(), sum.clone()]);
        let fused = self
            .factors
            .clone()
            .map(|[a, b]| FloatForm::apply(MathFunction::Fma, [a, b, sum.clone()]));
        fused.into_iter().chain([apart]).collect()
    }
}

impl Body<'_, '_> {
    /// `None` unless it is a short sum whose terms share no operand, so that none can be factored.
    pub fn groupings(&self, sum: &Tree, flags: Flags) -> Option<Vec<Tree>> {
        let mut terms = Vec::new();
        self.add_terms(sum, flags, &mut terms)?;
        let leaves = terms.iter().flat_map(|term| self.leaves(&term.rounded[0])).collect_vec();
        let is_plain = leaves.iter().all_unique()
            && !leaves.iter().any(|leaf| self.expressions.contains_key(leaf));
        let orders = terms.iter().permutations(terms.len()).flat_map(|order| {
            order[1..].iter().fold(order[0].rounded.clone(), |sums, term| {
                sums.iter().flat_map(|sum| term.added_to(sum)).collect()
            })
        });
        (terms.len() > 1 && is_plain).then(|| orders.collect())
    }

    /// The operands of a term, seen through the product or the quotient that it may be.
    fn leaves(&self, term: &Tree) -> Vec<ScalarRef> {
        let may_be_factored = self.expressions.contains_key(term.first_operand());
        let product = self.unrounded(term).filter(|it| may_be_factored || !it.is_approximation);
        let trees = product.map_or(vec![term.clone()], |product| product.factors.into());
        trees.iter().flat_map(FloatForm::operands).copied().collect()
    }

    fn add_terms(&self, tree: &Tree, flags: Flags, terms: &mut Vec<Term>) -> Option<()> {
        match tree {
            _ if terms.len() >= LISTED_TERMS => return None,
            FloatForm::Neg(inner) => {
                let start = terms.len();
                self.add_terms(inner, flags, terms)?;
                terms[start..].iter_mut().for_each(Term::negate);
            }
            FloatForm::Apply(MathFunction::Add | MathFunction::Convert, arguments) => {
                arguments.iter().try_for_each(|argument| self.add_terms(argument, flags, terms))?;
            }
            FloatForm::Apply(MathFunction::Fma, arguments) => {
                let rounded = vec![FloatForm::apply(MathFunction::Mul, &arguments[..2])];
                terms.push(Term { rounded, factors: Some([0, 1].map(|n| arguments[n].clone())) });
                self.add_terms(&arguments[2], flags, terms)?;
            }
            FloatForm::Operand(scalar) => match self.unrounded(tree) {
                None if self.expressions.contains_key(scalar) => {
                    self.add_terms(&self.definitions.get(scalar)?.plain, flags, terms)?;
                }
                unrounded => {
                    let factors = unrounded.and_then(|it| it.read_with(flags));
                    // A product of halves is exact in a wider sum.
                    let widened =
                        factors.clone().map(|factors| FloatForm::apply(MathFunction::Mul, factors));
                    terms.push(Term {
                        rounded: [tree.clone()].into_iter().chain(widened).collect(),
                        factors,
                    });
                }
            },
            _ => return None,
        }
        Some(())
    }
}
