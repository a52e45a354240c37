//! Computes, for given arguments, the set of values that each node may have.

use super::graph::{Binary, Graph, Id, Node, Op, Term, Unary};
use super::sums::MAX_TERMS;
use crate::model::suite::Fault;
use crate::semantics::float::Format;
use crate::semantics::scalar::{Datum, Mode, Scalar, mask, sign_extend};

/// A larger set is treated as if it held every value, so that input checks nothing.
const MAX_VALUES: usize = 64;

#[derive(Clone, Debug, Default)]
pub(in crate::judges::numeric) struct Permitted {
    pub values: Vec<Datum>,
    /// Poison, or bits of a NaN, whose sign and payload are not fixed.
    pub is_anything: bool,
}

impl Permitted {
    pub fn admits(&self, datum: Datum) -> bool {
        self.is_anything || self.values.contains(&datum)
    }

    fn clear(&mut self) {
        self.values.clear();
        self.is_anything = false;
    }

    /// `None` is anything.
    fn insert(&mut self, datum: Option<Datum>) {
        match datum {
            Some(datum) if self.values.contains(&datum) => {}
            Some(datum) if self.values.len() < MAX_VALUES => self.values.push(datum),
            _ => self.is_anything = true,
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.is_anything |= other.is_anything;
        other.values.iter().for_each(|&datum| self.insert(Some(datum)));
    }

    fn floats(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().map(|datum| datum.float())
    }
}

/// How floats are read and rounded, with the leniency that known faults add.
#[derive(Clone, Copy)]
struct Semantics {
    mode: Mode,
    skips_half_roundings: bool,
    rounds_halves_twice: bool,
    flushes_halves: bool,
    keeps_half_denormals: bool,
}

impl Semantics {
    /// Calls `visit` with what arithmetic may take the value for.
    fn read(self, format: Format, value: f64, mut visit: impl FnMut(f64)) {
        let flushed = format.flush(value);
        let must_flush = self.mode.flushing(format).inputs;
        visit(if must_flush { flushed } else { value });
        let is_lenient = match format {
            Format::F16 if must_flush => self.keeps_half_denormals,
            Format::F16 => self.flushes_halves,
            // bf16 is computed as f32, and no rule says which of the two modes it follows.
            Format::Bf16 => self.mode.f32.inputs != must_flush,
            Format::F32 | Format::F64 => false,
        };
        if is_lenient && flushed != value {
            visit(if must_flush { value } else { flushed });
        }
    }

    /// For operations that the IR does not oblige to flush, such as conversions and compares.
    fn read_loosely(self, format: Format, value: f64, mut visit: impl FnMut(f64)) {
        visit(value);
        if format.flush(value).abs() < value.abs() {
            self.read(format, value, visit);
        }
    }

    /// Adds the results of an operation that `compute` rounds to the format that it is given.
    fn write(self, format: Format, into: &mut Permitted, compute: impl Fn(Format) -> f64) {
        let may_flush = |format| {
            self.mode.flushing(format).outputs
                || (format == Format::F16 && self.flushes_halves)
                || (format == Format::Bf16 && self.mode.f32.outputs)
        };
        let mut add = |format: Format, result: f64| {
            into.insert(Some(Datum::of(result)));
            if may_flush(format) {
                into.insert(Some(Datum::of(format.flush(result))));
            }
        };
        add(format, compute(format));
        if format == Format::F16 && self.rounds_halves_twice {
            add(format, format.round(compute(Format::F32)));
        }
        if format == Format::F16 && self.skips_half_roundings {
            add(Format::F32, compute(Format::F32));
        }
    }
}

pub(in crate::judges::numeric) struct Evaluator<'g> {
    graph: &'g Graph,
    semantics: Semantics,
    sets: Vec<Permitted>,
    /// For a sum: the partial sums of each subset of its terms, and the factors of each term.
    partial_sums: Vec<Permitted>,
    factor_pairs: Vec<Vec<[f64; 2]>>,
}

impl<'g> Evaluator<'g> {
    pub fn new(graph: &'g Graph, mode: Mode, faults: &[Fault]) -> Self {
        let semantics = Semantics {
            mode,
            skips_half_roundings: faults.contains(&Fault::HalfRoundingSkipped),
            rounds_halves_twice: faults.contains(&Fault::HalfRoundedTwice),
            flushes_halves: faults.contains(&Fault::HalfFlushed),
            keeps_half_denormals: faults.contains(&Fault::HalfNotFlushed),
        };
        let sets = |count| vec![Permitted::default(); count];
        Self {
            graph,
            semantics,
            sets: sets(graph.nodes.len()),
            partial_sums: sets(1 << MAX_TERMS),
            factor_pairs: vec![Vec::new(); MAX_TERMS],
        }
    }

    pub fn permitted(&self, id: Id) -> &Permitted {
        &self.sets[id]
    }

    /// `arguments` are the bits of each lane.
    pub fn run(&mut self, arguments: &[u64]) {
        for (id, node) in self.graph.nodes.iter().enumerate() {
            let mut set = std::mem::take(&mut self.sets[id]);
            set.clear();
            self.evaluate(node, arguments, &mut set);
            self.apply_flags(node, &mut set);
            self.sets[id] = set;
        }
        // Excused halves may still have f32's precision, which the caller never sees.
        for &id in self.graph.results.iter().filter(|_| self.semantics.skips_half_roundings) {
            let ty = self.graph.nodes[id].ty;
            self.sets[id].values.iter_mut().for_each(|datum| *datum = ty.decode(ty.encode(*datum)));
        }
    }

    fn format_of(&self, id: Id) -> Format {
        self.graph.nodes[id].ty.format().unwrap_or(Format::F64)
    }

    fn evaluate(&mut self, node: &Node, arguments: &[u64], into: &mut Permitted) {
        match node.op {
            Op::Argument(lane) => into.insert(Some(node.ty.decode(arguments[lane]))),
            Op::Constant(datum) => into.insert(Some(datum)),
            Op::Poison => into.insert(None),
            Op::Unary(op, operand) => {
                into.is_anything = self.is_poisonous(node, operand);
                self.sets[operand]
                    .values
                    .iter()
                    .for_each(|&datum| self.unary(op, (operand, datum), node.ty, into));
            }
            Op::Binary(op, a, b) => {
                into.is_anything = self.is_poisonous(node, a) || self.is_poisonous(node, b);
                for &x in &self.sets[a].values {
                    self.sets[b]
                        .values
                        .iter()
                        .for_each(|&y| self.binary(op, [(a, x), (b, y)], into));
                }
            }
            Op::Select { condition, then, otherwise } => {
                // With nnan or ninf, LLVM also takes the arm that is not chosen to be a number.
                let has_poison_flags = node.flags.nnan || node.flags.ninf;
                into.is_anything = self.sets[condition].is_anything
                    || (has_poison_flags
                        && [then, otherwise].iter().any(|&arm| self.is_poisonous(node, arm)));
                self.sets[condition].values.iter().for_each(|truth| {
                    into.absorb(&self.sets[if truth.0 == 0 { otherwise } else { then }])
                });
            }
            Op::Sum(ref terms) => self.sum(node, terms, into),
            Op::Either(a, b) => [a, b].into_iter().for_each(|id| into.absorb(&self.sets[id])),
        }
    }

    fn is_poisonous(&self, user: &Node, operand: Id) -> bool {
        self.sets[operand].is_anything
            || (self.graph.nodes[operand].ty.format().is_some()
                && is_ruled_out(user, &self.sets[operand]))
    }

    fn apply_flags(&self, node: &Node, set: &mut Permitted) {
        if node.ty.format().is_some() {
            set.is_anything |= is_ruled_out(node, set);
            if node.flags.nsz && set.floats().any(|value| value == 0.0) {
                [0.0, -0.0].into_iter().for_each(|zero| set.insert(Some(Datum::of(zero))));
            }
        }
    }

    fn unary(&self, op: Unary, (operand, datum): (Id, Datum), ty: Scalar, into: &mut Permitted) {
        let (semantics, from, value) =
            (self.semantics, self.graph.nodes[operand].ty, datum.float());
        let (source, format) = (self.format_of(operand), ty.format().unwrap_or(Format::F64));
        match op {
            Unary::Neg => into.insert(Some(Datum::of(-value))),
            Unary::Abs => into.insert(Some(Datum::of(value.abs()))),
            Unary::Convert | Unary::Identity => semantics.read_loosely(source, value, |value| {
                semantics.write(format, into, |to| to.round(value))
            }),
            Unary::Canonicalize => {
                semantics.read(source, value, |value| semantics.write(format, into, |_| value))
            }
            Unary::ToIntegral(round) => {
                semantics.read(source, value, |value| into.insert(Some(Datum::of(round(value)))))
            }
            Unary::ToInt { signed } => {
                let bound = 1_i128 << (ty.bits() - u32::from(signed));
                let fits = value.is_finite()
                    && (if signed { -bound } else { 0 }..bound).contains(&(value as i128));
                into.insert(fits.then(|| ty.decode(value as i128 as u64)));
            }
            Unary::FromInt { signed } => {
                let integer =
                    if signed { sign_extend(datum.0, from.bits()).into() } else { datum.0.into() };
                semantics.write(format, into, |to| to.round_integer(integer));
            }
            Unary::SignExtend => {
                into.insert(Some(ty.decode(sign_extend(datum.0, from.bits()).cast_unsigned())))
            }
            Unary::Bits(offset) => {
                into.insert(bits_of(from, datum).map(|bits| ty.decode(bits >> offset)))
            }
        }
    }

    fn binary(&self, op: Binary, [(a, x), (b, y)]: [(Id, Datum); 2], into: &mut Permitted) {
        let (semantics, format, bits) =
            (self.semantics, self.format_of(a), self.graph.nodes[a].ty.bits());
        let read_both = |visit: &mut dyn FnMut(f64, f64)| {
            semantics
                .read(format, x.float(), |x| semantics.read(format, y.float(), |y| visit(x, y)))
        };
        let read_both_loosely = |visit: &mut dyn FnMut(f64, f64)| {
            semantics.read_loosely(format, x.float(), |x| {
                semantics.read_loosely(format, y.float(), |y| visit(x, y))
            });
        };
        match op {
            Binary::Mul => read_both(&mut |x, y| semantics.write(format, into, |to| to.mul(x, y))),
            // f64 has more than twice the bits of the others, so rounding a quotient twice does no harm.
            Binary::Div => {
                read_both(&mut |x, y| semantics.write(format, into, |to| to.round(x / y)))
            }
            Binary::CopySign => {
                into.insert(Some(Datum::of(x.float().copysign(y.float()))));
                if y.float().is_nan() {
                    into.insert(Some(Datum::of(-x.float().abs())));
                }
            }
            Binary::MinMax { choose, orders_zeros } => read_both_loosely(&mut |first, second| {
                semantics.write(format, into, |_| choose(first, second));
                // Of two operands that read the same, either may be picked, and need not be flushed.
                if first == second && (!orders_zeros || first.to_bits() == second.to_bits()) {
                    [Datum::of(first), Datum::of(second), x, y]
                        .into_iter()
                        .for_each(|picked| into.insert(Some(picked)));
                }
            }),
            Binary::CompareFloats(predicate) => read_both_loosely(&mut |x, y| {
                into.insert(Some(Datum(predicate.holds(x.partial_cmp(&y)).into())))
            }),
            Binary::CompareInts { predicate, signed } => {
                let order = if signed {
                    sign_extend(x.0, bits).cmp(&sign_extend(y.0, bits))
                } else {
                    x.0.cmp(&y.0)
                };
                into.insert(Some(Datum(predicate.holds(Some(order)).into())));
            }
            Binary::Integer(compute) => {
                into.insert(compute(x.0, y.0, bits).map(|result| Datum(result & mask(bits))))
            }
            Binary::Concatenate => {
                let halves =
                    bits_of(self.graph.nodes[a].ty, x).zip(bits_of(self.graph.nodes[b].ty, y));
                into.insert(halves.map(|(low, high)| Datum(high << bits | low)));
            }
        }
    }

    /// Builds the partial sums of ever larger subsets of the terms, from every way to split them in two.
    fn sum(&mut self, node: &Node, terms: &[Term], into: &mut Permitted) {
        let mut operands = terms
            .iter()
            .flat_map(|term| term.value.into_iter().chain(term.factors.into_iter().flatten()));
        if operands.any(|operand| self.is_poisonous(node, operand)) {
            return into.insert(None);
        }
        let (semantics, format) = (self.semantics, node.ty.format().unwrap_or(Format::F64));
        for (index, term) in terms.iter().enumerate() {
            self.prepare_term(index, term, format);
        }
        let all = (1_usize << terms.len()) - 1;
        for subset in (1..=all).filter(|subset| subset.count_ones() > 1) {
            let (smaller, rest) = self.partial_sums.split_at_mut(subset);
            let sums = &mut rest[0];
            sums.clear();
            for left in (1..subset).filter(|left| left & subset == *left) {
                let right = &smaller[subset ^ left];
                let pairs = if left.is_power_of_two() {
                    &self.factor_pairs[left.ilog2() as usize][..]
                } else {
                    &[]
                };
                sums.is_anything |= right.is_anything;
                for addend in right.floats() {
                    semantics.read(format, addend, |addend| {
                        pairs.iter().for_each(|&[a, b]| {
                            semantics.write(format, sums, |to| to.fma(a, b, addend))
                        });
                        for value in smaller[left].floats().filter(|_| left < subset ^ left) {
                            semantics.read(format, value, |value| {
                                semantics.write(format, sums, |to| to.add(value, addend))
                            });
                        }
                    });
                }
            }
            sums.is_anything |= is_ruled_out(node, sums);
        }
        into.absorb(&self.partial_sums[all]);
    }

    fn prepare_term(&mut self, index: usize, term: &Term, format: Format) {
        let sign = if term.is_negated { -1.0 } else { 1.0 };
        let mut pairs = std::mem::take(&mut self.factor_pairs[index]);
        pairs.clear();
        if let Some([a, b]) = term.factors {
            for (x, y) in
                self.sets[a].floats().flat_map(|x| self.sets[b].floats().map(move |y| (x, y)))
            {
                self.semantics.read(self.format_of(a), x, |x| {
                    self.semantics.read(self.format_of(b), y, |y| pairs.push([sign * x, y]))
                });
            }
        }
        let mut alone = std::mem::take(&mut self.partial_sums[1 << index]);
        alone.clear();
        if let Some(value) = term.value {
            // A term that was regrouped into a wider sum is still read in its own type first.
            for datum in self.sets[value].floats() {
                self.semantics.read(self.format_of(value), datum, |read| {
                    alone.insert(Some(Datum::of(sign * read)))
                });
            }
        }
        // A widened product that may fuse may also be computed in the wide type.
        if term.value.is_some() && term.factors.is_some_and(|[a, _]| self.format_of(a) != format) {
            pairs.iter().for_each(|&[a, b]| alone.insert(Some(Datum::of(format.mul(a, b)))));
        }
        (self.factor_pairs[index], self.partial_sums[1 << index]) = (pairs, alone);
    }
}

/// Whether the set holds a value that the node's `nnan` or `ninf` makes poison.
fn is_ruled_out(node: &Node, set: &Permitted) -> bool {
    (node.flags.nnan && set.floats().any(f64::is_nan))
        || (node.flags.ninf && set.floats().any(f64::is_infinite))
}

fn bits_of(ty: Scalar, datum: Datum) -> Option<u64> {
    (ty.format().is_none() || !datum.float().is_nan()).then(|| ty.encode(datum))
}
