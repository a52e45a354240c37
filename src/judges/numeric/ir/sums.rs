//! Builds products and sums, with the fusing and regrouping that their flags permit.

use super::graph::{Binary, Flags, Graph, Id, Node, Op, Term, Unary};
use crate::semantics::scalar::Datum;

/// The ways to group a sum grow faster than exponentially with its terms.
pub(super) const MAX_TERMS: usize = 4;
/// How many conversions and sign changes are looked through.
const MAX_WRAPPERS: usize = 8;

impl Term {
    fn negated_if(self, negate: bool) -> Self {
        Self { is_negated: self.is_negated != negate, ..self }
    }
}

impl Graph {
    pub(super) fn multiply(&mut self, a: Id, b: Id, flags: Flags) -> Id {
        for (factor, other) in [(a, b), (b, a)] {
            if let Some(unit @ (1.0 | -1.0)) = self.constant(factor).map(Datum::float) {
                return self.identity(other, unit < 0.0, flags);
            }
        }
        let regroups = |id| self.regroupable(id).is_some();
        if flags.reassoc && (regroups(a) || regroups(b)) {
            self.open_ended = Some("reassoc");
        }
        if flags.contract && [a, b].into_iter().any(|factor| self.is_contractible_step(factor)) {
            self.open_ended = Some("contract");
        }
        self.push(Op::Binary(Binary::Mul, a, b), self.nodes[a].ty, flags)
    }

    /// Whether it is `x ± 1` with `contract`. LLVM fuses `(x + 1) * y` into `x*y + y`.
    fn is_contractible_step(&self, id: Id) -> bool {
        let node = &self.nodes[self.unwrapped(id).0];
        let is_unit = |term: &Term| {
            term.value
                .and_then(|value| self.constant(value))
                .is_some_and(|unit| unit.float().abs() == 1.0)
        };
        node.flags.contract && matches!(&node.op, Op::Sum(terms) if terms.iter().any(is_unit))
    }

    pub(super) fn add(&mut self, a: Id, b: Id, subtracts: bool, flags: Flags) -> Id {
        let is_zero = |id, zero: f64| self.constant(id) == Some(Datum::of(zero));
        if is_zero(a, -0.0) || (flags.nsz && is_zero(a, 0.0)) {
            return self.identity(b, subtracts, flags);
        }
        if is_zero(b, if subtracts { 0.0 } else { -0.0 })
            || (flags.nsz && (is_zero(b, 0.0) || is_zero(b, -0.0)))
        {
            return self.identity(a, false, flags);
        }
        let terms = vec![self.term(a, flags), self.term(b, flags).negated_if(subtracts)];
        self.sum(terms, a, flags)
    }

    /// `llvm.fma`, or with `may_split` `llvm.fmuladd`.
    pub(super) fn multiply_add(&mut self, [a, b, c]: [Id; 3], may_split: bool, flags: Flags) -> Id {
        let is_trivial = [a, b]
            .iter()
            .any(|&factor| self.constant(factor).is_some_and(|factor| factor.float().abs() == 1.0));
        // LLVM takes reassoc as leave to round the product of an fma.
        let rounded =
            (may_split || is_trivial || flags.reassoc).then(|| self.multiply(a, b, flags));
        if let Some(product) = rounded.filter(|_| is_trivial) {
            return self.add(product, c, false, flags);
        }
        let product = Term { is_negated: false, value: rounded, factors: Some([a, b]) };
        let addend = self.term(c, if rounded.is_some() { flags } else { Flags::default() });
        self.sum(vec![product, addend], a, flags)
    }

    fn identity(&mut self, operand: Id, negates: bool, flags: Flags) -> Id {
        let ty = self.nodes[operand].ty;
        let operand = if negates { self.unary(Unary::Neg, operand, ty) } else { operand };
        self.push(Op::Unary(Unary::Identity, operand), ty, flags)
    }

    /// What is below sign changes and widenings, and whether they negate it.
    fn unwrapped(&self, mut id: Id) -> (Id, bool) {
        let mut is_negated = false;
        for _ in 0..MAX_WRAPPERS {
            match self.nodes[id].op {
                Op::Unary(Unary::Neg, inner) => (id, is_negated) = (inner, !is_negated),
                Op::Unary(Unary::Identity, inner) => id = inner,
                Op::Unary(Unary::Convert, inner)
                    if self.nodes[inner].ty.bits() < self.nodes[id].ty.bits() =>
                {
                    id = inner
                }
                _ => break,
            }
        }
        (id, is_negated)
    }

    /// The factors of the product below any sign changes and widenings, whatever its flags.
    pub(in crate::judges::numeric) fn factors(&self, id: Id) -> Option<[Id; 2]> {
        if let Op::Binary(Binary::Mul, a, b) = self.nodes[self.unwrapped(id).0].op {
            Some([a, b])
        } else {
            None
        }
    }

    fn term(&mut self, id: Id, user: Flags) -> Term {
        let factors = if user.contract { self.fusible_factors(id, MAX_WRAPPERS) } else { None };
        Term { is_negated: false, value: Some(id), factors }
    }

    /// Two values whose exact product may stand for `id`.
    fn fusible_factors(&mut self, id: Id, depth: usize) -> Option<[Id; 2]> {
        let (inner, is_negated) = self.unwrapped(id);
        let node = self.nodes[inner].clone();
        let [a, b] = match node.op {
            Op::Binary(Binary::Mul, a, b) if node.flags.contract => [a, b],
            Op::Unary(Unary::Abs, product) => self
                .fusible_factors(product, depth.checked_sub(1)?)?
                .map(|factor| self.unary(Unary::Abs, factor, self.nodes[factor].ty)),
            // x + x is 2 * x.
            Op::Sum(ref terms) if node.flags.contract => match terms[..] {
                [Term { value: Some(x), .. }, Term { value: Some(y), is_negated: false, .. }]
                    if x == y =>
                {
                    [x, self.push(Op::Constant(Datum::of(2.0)), node.ty, Flags::default())]
                }
                _ => return None,
            },
            _ => return None,
        };
        Some([if is_negated { self.unary(Unary::Neg, a, self.nodes[a].ty) } else { a }, b])
    }

    /// The sum or product that `id` stands for, and whether it is negated.
    fn regroupable(&self, id: Id) -> Option<(Id, bool)> {
        let (inner, is_negated) = self.unwrapped(id);
        let inner =
            if let Op::Either(_, regrouped) = self.nodes[inner].op { regrouped } else { inner };
        // LLVM often asks only the outer operation for the flag.
        matches!(self.nodes[inner].op, Op::Sum(_) | Op::Binary(Binary::Mul | Binary::Div, ..))
            .then_some((inner, is_negated))
    }

    fn sum(&mut self, terms: Vec<Term>, typed_like: Id, flags: Flags) -> Id {
        let ty = self.nodes[typed_like].ty;
        let as_written = self.push(Op::Sum(terms.clone()), ty, flags);
        if !flags.reassoc {
            return as_written;
        }
        let mut flattened = Vec::new();
        let mut mixes_types = false;
        for term in terms {
            match term
                .value
                .and_then(|value| self.regroupable(value))
                .map(|(inner, is_negated)| (&self.nodes[inner], is_negated))
            {
                Some((inner @ Node { op: Op::Sum(inner_terms), .. }, is_negated)) => {
                    mixes_types |= inner.ty != ty;
                    flattened.extend(
                        inner_terms
                            .iter()
                            .map(|inner| inner.negated_if(is_negated != term.is_negated)),
                    );
                }
                _ => flattened.push(term),
            }
        }
        if flattened.len() > MAX_TERMS - usize::from(mixes_types) || !self.are_unrelated(&flattened)
        {
            self.open_ended = Some("reassoc");
        }
        if !(3..=MAX_TERMS).contains(&flattened.len()) {
            return as_written;
        }
        let regrouped = self.push(Op::Sum(flattened), ty, flags);
        self.push(Op::Either(as_written, regrouped), ty, flags)
    }

    /// Terms that share a value could be factored or cancelled, and constants could be folded.
    fn are_unrelated(&self, terms: &[Term]) -> bool {
        let mut leaves = Vec::new();
        for term in terms {
            match term.factors.or_else(|| self.factors(term.value?)) {
                Some(factors) => leaves.extend(factors),
                None => leaves.extend(term.value),
            }
        }
        let leaves: Vec<_> = leaves.into_iter().map(|leaf| self.unwrapped(leaf).0).collect();
        let is_plain =
            |&leaf: &Id| self.constant(leaf).is_none() && self.regroupable(leaf).is_none();
        leaves
            .iter()
            .enumerate()
            .all(|(index, leaf)| is_plain(leaf) && !leaves[..index].contains(leaf))
    }
}
