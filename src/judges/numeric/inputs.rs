//! Draws arguments. Random bits almost never hit a tie, a cancellation or a denormal result,
//! so most draws are built for one of those.

use fastrand::Rng;

use super::ir::{Binary, Evaluator, Graph, Id, Op, Unary};
use crate::semantics::float::{Format, exponent, power_of_two};
use crate::semantics::scalar::{Scalar, mask};

const MAX_STEERED_DEPTH: u32 = 3;

pub(super) struct Inputs<'g> {
    graph: &'g Graph,
    lanes: Vec<Scalar>,
    /// All that occur in the function, since a result may be rounded to any of them.
    formats: Vec<Format>,
    constants: Vec<f64>,
    integer_constants: Vec<u64>,
    /// Each product that is added to something, with that addend.
    multiply_adds: Vec<([Id; 2], Id)>,
    /// The conversions that round.
    roundings: Vec<Rounding>,
    rng: Rng,
    pub arguments: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Rounding {
    operand: Id,
    from: Scalar,
    to: Format,
}

/// How the lanes of one draw are chosen.
#[derive(Clone, Copy)]
enum Plan {
    Special,
    RandomBits,
    /// Of like size, so that every bit of every operand matters.
    Ordinary,
    /// Products and sums land near this exponent.
    Near(i32),
    /// Few significant bits, so that products are exact ties.
    Short,
}

impl<'g> Inputs<'g> {
    pub fn new(graph: &'g Graph, lanes: Vec<Scalar>, seed: u64) -> Self {
        let mut formats: Vec<_> = graph.nodes.iter().filter_map(|node| node.ty.format()).collect();
        formats.sort_unstable();
        formats.dedup();
        let (mut constants, mut integer_constants, mut multiply_adds) =
            (Vec::new(), Vec::new(), Vec::new());
        let mut roundings = Vec::new();
        for node in &graph.nodes {
            match &node.op {
                &Op::Unary(Unary::Convert | Unary::FromInt { .. }, operand) => {
                    let from = graph.nodes[operand].ty;
                    let to =
                        node.ty.format().filter(|to| to.precision() + 2 < significant_bits(from));
                    roundings.extend(to.map(|to| Rounding { operand, from, to }));
                }
                Op::Constant(datum) if node.ty.format().is_some() => constants.push(datum.float()),
                Op::Constant(datum) => integer_constants.push(datum.0),
                Op::Sum(terms) if terms.len() == 2 => {
                    for (product, addend) in [(terms[0], terms[1]), (terms[1], terms[0])] {
                        let factors = product.factors.or_else(|| graph.factors(product.value?));
                        multiply_adds.extend(factors.zip(addend.value));
                    }
                }
                _ => {}
            }
        }
        Self {
            graph,
            arguments: vec![0; lanes.len()],
            lanes,
            formats,
            constants,
            integer_constants,
            multiply_adds,
            roundings,
            rng: Rng::with_seed(seed),
        }
    }

    /// Draws the next arguments. `evaluator` is for working out the products to aim at.
    pub fn draw(&mut self, evaluator: &mut Evaluator) {
        let format = self.any_format();
        let plan = match self.rng.u8(..16) {
            0..3 => Plan::Special,
            3 => Plan::RandomBits,
            4..8 => Plan::Ordinary,
            8..11 => Plan::Near(
                format.min_exponent() + 1 - self.rng.i32(0..=format.precision().min(12) as i32),
            ),
            11 => Plan::Near(format.max_exponent()),
            _ => Plan::Short,
        };
        for lane in 0..self.lanes.len() {
            self.arguments[lane] = self.lane(self.lanes[lane], plan);
        }
        let aims = matches!(plan, Plan::Ordinary | Plan::Short | Plan::Near(_)) && self.rng.bool();
        if aims && !self.multiply_adds.is_empty() {
            evaluator.run(&self.arguments);
            self.aim_addends(evaluator);
        } else if matches!(plan, Plan::Ordinary) {
            (0..self.roundings.len()).for_each(|index| self.aim_at_tie(self.roundings[index]));
        }
    }

    fn any_format(&mut self) -> Format {
        self.rng.choice(&self.formats).copied().unwrap_or(Format::F32)
    }

    fn lane(&mut self, ty: Scalar, plan: Plan) -> u64 {
        let bits = ty.bits();
        // A compare shows a wrong constant only at that constant, or next to it.
        let step = self.rng.i64(-1..=1);
        let near_constant = match ty {
            Scalar::Int(_) => self
                .rng
                .choice(&self.integer_constants)
                .map(|constant| constant.wrapping_add_signed(step)),
            Scalar::Float(format) => self
                .rng
                .choice(&self.constants)
                .map(|&constant| format.encode(constant + step as f64 * format.ulp(constant))),
        };
        if let Some(near_constant) = near_constant.filter(|_| self.rng.u8(..6) == 0) {
            return near_constant & mask(bits);
        }
        // An integer may hold floats that a bitcast reveals.
        let format = ty.format().unwrap_or_else(|| self.any_format());
        if ty.format().is_none() && (!bits.is_multiple_of(format.bits()) || self.rng.u8(..4) == 0) {
            let magnitude = self.rng.u64(..) >> self.rng.u32(64 - bits..64);
            return if self.rng.bool() { magnitude } else { magnitude.wrapping_neg() & mask(bits) };
        }
        (0..bits)
            .step_by(format.bits() as usize)
            .fold(0, |packed, shift| packed | self.float_bits(format, plan) << shift)
    }

    /// Code that rounds or tests a float with integer instructions may go wrong for only some NaNs.
    fn float_bits(&mut self, format: Format, plan: Plan) -> u64 {
        let value = self.float(format, plan);
        let sign_and_payload = if !value.is_nan() {
            0
        } else {
            let payload = [0, 1, u64::MAX, self.rng.u64(..)][self.rng.usize(..4)]
                & mask(format.precision() - 2);
            u64::from(value.is_sign_negative()) << (format.bits() - 1) | payload
        };
        format.encode(value) | sign_and_payload
    }

    fn float(&mut self, format: Format, plan: Plan) -> f64 {
        let precision = format.precision();
        let magnitude = match (plan, self.rng.u8(..8)) {
            (Plan::RandomBits, _) => format.decode(self.rng.u64(..)),
            (Plan::Special, 0..6) => self.special(format),
            (Plan::Special | Plan::Ordinary, _) | (Plan::Near(_), 0..2) => {
                self.significand(precision) * power_of_two(self.rng.i32(-3..3))
            }
            (Plan::Near(_), 2) => 0.0,
            (Plan::Near(target), part) => {
                self.significand(precision)
                    * power_of_two(if part < 6 { target } else { target / 2 } + self.rng.i32(-1..2))
            }
            (Plan::Short, _) => {
                let longest = self.any_format().precision().min(precision);
                let bits = self.rng.u32(longest / 2 - 1..=longest / 2 + 3);
                self.significand(bits) * power_of_two(self.rng.i32(-1..6))
            }
        };
        self.signed(magnitude)
    }

    fn signed(&mut self, magnitude: f64) -> f64 {
        if self.rng.bool() { magnitude } else { -magnitude }
    }

    /// In [1, 2), with at most this many significant bits.
    fn significand(&mut self, bits: u32) -> f64 {
        1.0 + (self.rng.u64(..) >> (65 - bits)) as f64 * power_of_two(1 - bits as i32)
    }

    fn special(&mut self, format: Format) -> f64 {
        let (smallest, smallest_normal) = (format.ulp(0.0), power_of_two(format.min_exponent()));
        match self.rng.u8(..14) {
            0..4 => 0.0,
            4 => f64::INFINITY,
            5 => f64::NAN,
            6 => smallest,
            7 => smallest_normal - smallest,
            8 => smallest_normal * self.rng.f64(),
            9 => smallest_normal,
            10 => format.largest(),
            11 => 1.0,
            _ => 1.0 + self.signed(format.ulp(1.0)),
        }
    }

    /// Chooses addends that bring out how their product was rounded.
    fn aim_addends(&mut self, evaluator: &Evaluator) {
        let value = |id| evaluator.permitted(id).values.first().map_or(1.0, |datum| datum.float());
        for index in 0..self.multiply_adds.len() {
            let ([a, b], addend) = self.multiply_adds[index];
            let (product, format) = (value(a) * value(b), self.any_format());
            let addend_format = self.graph.nodes[addend].ty.format().unwrap_or(format);
            let aimed = match self.rng.u8(..4) {
                // Cancels all but the product's rounding error.
                0 => format.round(product),
                // Moves the sum next to a tie.
                1 => format.round(product) + format.ulp(product) / 2.0 - product,
                // Breaks a tie, but is lost in a rounding to a wider format.
                _ => {
                    let tiny =
                        power_of_two(self.steer_to_tie([a, b], format) - self.rng.i32(25..60));
                    tiny.max(power_of_two(addend_format.min_exponent()))
                }
            };
            let aimed = self.signed(aimed);
            self.steer(addend, aimed);
        }
    }

    /// Puts a conversion's operand on a tie, or off it by so little that a rounding on the way loses that.
    fn aim_at_tie(&mut self, Rounding { operand, from, to }: Rounding) {
        let (precision, available) = (to.precision(), significant_bits(from));
        let tie = self.rng.u64(1 << precision..1 << (precision + 1)) | 1;
        let Some(format) = from.format() else {
            let shift = self.rng.u32(1..available - precision);
            let integer = (tie << shift).wrapping_add_signed(self.rng.i64(-1..=1));
            if let Op::Argument(lane) = self.graph.nodes[operand].op {
                self.arguments[lane] = if self.rng.u8(..4) == 0 {
                    integer.wrapping_neg() & mask(from.bits())
                } else {
                    integer
                };
            }
            return;
        };
        let tie = tie as f64 * power_of_two(self.rng.i32(-3..3) - precision as i32);
        let value = tie + f64::from(self.rng.i8(-1..=1)) * format.ulp(tie);
        let value = self.signed(value);
        self.steer_result(operand, value, MAX_STEERED_DEPTH);
    }

    /// Passes the value through products and sums, by making their other operands one and zero.
    fn steer_result(&mut self, id: Id, value: f64, depth: u32) {
        let graph = self.graph;
        let operands: Vec<_> = match &graph.nodes[id].op {
            Op::Binary(Binary::Mul, a, b) => vec![(*b, 1.0), (*a, value)],
            Op::Sum(terms) => {
                let shares = terms.iter().zip(std::iter::once(value).chain(std::iter::repeat(0.0)));
                let operands = shares.flat_map(|(term, share)| match term.factors {
                    Some([a, b]) => vec![(b, 1.0), (a, share)],
                    None => Vec::from_iter(term.value.map(|operand| (operand, share))),
                });
                operands.collect()
            }
            _ => return self.steer(id, value),
        };
        if let Some(depth) = depth.checked_sub(1) {
            operands
                .into_iter()
                .for_each(|(operand, share)| self.steer_result(operand, share, depth));
        }
    }

    /// Makes the product an odd number of one bit more than `format` has, and returns its exponent.
    fn steer_to_tie(&mut self, [a, b]: [Id; 2], format: Format) -> i32 {
        let precision = format.precision();
        let first_bits = self.rng.u32(3..precision - 1);
        let first = self.rng.u64(1 << (first_bits - 1)..1 << first_bits) | 1;
        let second =
            self.rng.u64((1_u64 << precision).div_ceil(first)..(1 << (precision + 1)) / first) | 1;
        let mut exponents = 0;
        for (factor, odd) in [(a, first as f64), (b, second as f64)] {
            let scale = self.rng.i32(4..8);
            let value = self.signed(odd * power_of_two(scale - exponent(odd)));
            self.steer(factor, value);
            exponents += scale;
        }
        exponents
    }

    /// Gives a node this magnitude, if it comes straight from an argument.
    fn steer(&mut self, mut id: Id, value: f64) {
        let (mut ty, mut offset) = (self.graph.nodes[id].ty, 0);
        loop {
            match self.graph.nodes[id].op {
                Op::Unary(Unary::Neg | Unary::Abs | Unary::Identity | Unary::Convert, inner) => {
                    (id, ty) = (inner, self.graph.nodes[inner].ty)
                }
                Op::Unary(Unary::Bits(shift), inner) => (id, offset) = (inner, offset + shift),
                Op::Argument(lane) if offset + ty.bits() <= self.lanes[lane].bits() => {
                    let bits = ty.format().map_or(0, |format| format.encode(value));
                    self.arguments[lane] =
                        self.arguments[lane] & !(mask(ty.bits()) << offset) | bits << offset;
                    return;
                }
                _ => return,
            }
        }
    }
}

/// An integer's top bit is left alone, since it may be a sign.
fn significant_bits(ty: Scalar) -> u32 {
    ty.format().map_or(ty.bits() - 1, Format::precision)
}
