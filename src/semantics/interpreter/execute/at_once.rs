//! The common case of an operation: its operands are plain, so all lanes go through one loop.
//!
//! Each method here gives the lanes that it has left to the general way.

use super::step::IssuedOp;
use super::vectorised::on_indices;
use super::{Executor, State};
use crate::semantics::interpreter::floats::{FastPath, Floats, class_of_bits};
use crate::semantics::interpreter::integer::{IntOp, Integer, OverflowingOp, Sign};
use crate::semantics::interpreter::program::{Primitive, Restriction};
use crate::semantics::interpreter::value::StateValue;
use crate::support::bits::{adjacent, ones, span};

impl Executor<'_> {
    #[inline(always)]
    pub(super) fn at_once(&mut self, issued: &mut IssuedOp, lanes: u64) -> u64 {
        let op = issued.op;
        match (&op.primitive, issued.operands) {
            (Primitive::Integer(integer), [_] | [_, _]) => on_integers(issued, integer, lanes),
            (Primitive::Gather(fields), [_]) => {
                on_bits(issued, lanes, |[bits, _]| Some(fields[0].place(bits)))
            }
            (Primitive::Gather(fields), [_, _]) => on_bits(issued, lanes, |[low, high]| {
                Some(fields[0].place(low) | fields[1].place(high))
            }),
            (&Primitive::IsClass(format, wanted), [_]) => on_bits(issued, lanes, |[bits, _]| {
                Some(wanted.contains(class_of_bits(bits, format)).into())
            }),
            (Primitive::Float(float), _)
                if let Some(fast_path) = FastPath::of(float, &self.rules) =>
            {
                self.on_floats(issued, fast_path, lanes)
            }
            (Primitive::Select, [condition, then, otherwise]) => {
                let decided = lanes & condition.exact();
                let unset = condition.equal_to(0, decided);
                issued.result.copy_from(then, decided & !unset);
                issued.result.copy_from(otherwise, unset);
                lanes & !decided
            }
            (Primitive::Freeze | Primitive::Restrict(Restriction::Defined), [operand]) => {
                issued.result.copy_from(operand, lanes & operand.plain());
                lanes & !operand.plain()
            }
            (&Primitive::Offset { index_width, scale, flags }, _) => {
                self.offset_at_once(issued, (index_width, scale, flags), lanes)
            }
            (&Primitive::Load(access), [_]) => self.load_at_once(issued, access, lanes),
            (&Primitive::Store(access, kind), [_, _]) => {
                self.store_at_once(issued, (access, kind), lanes)
            }
            _ => lanes,
        }
    }

    #[inline(never)]
    fn on_floats(&mut self, issued: &mut IssuedOp, fast_path: FastPath, lanes: u64) -> u64 {
        let (State { buffer, nondets, choices, .. }, op) = (&mut *self.state, issued.op);
        let (exact, strategy) = (issued.exact(lanes), self.request.strategy);
        if exact == 0 {
            return lanes;
        }
        let first = span(exact).start;
        let only_form = strategy
            .is_optimistic
            .then(|| choices.guess(op.site, fast_path.forms(), fast_path.likeliest_form()));
        fast_path.apply(
            buffer,
            issued.operands.iter().map(|it| &it.bits()[span(exact)]),
            only_form,
        );
        let usual = exact & !(buffer.unusual << first);
        issued.result.set_exact(usual, buffer.first_results(), first);
        issued.result.inherit_inputs(usual, issued.operands);
        for lane in ones(usual & buffer.ambiguous << first) {
            let at = issued.wave.item(lane).choice_point(op, strategy);
            let mut floats = Floats { rules: &self.rules, nondets, choices, at };
            let chosen = floats.choose_form(&fast_path, buffer.results(lane - first));
            let provenance = issued.result.provenance(lane);
            issued.result.set(lane, StateValue { provenance, ..chosen });
        }
        lanes & !usual
    }
}

#[inline(always)]
fn on_integers(issued: &mut IssuedOp, integer: &Integer, lanes: u64) -> u64 {
    if let Some(span) = adjacent(lanes).filter(|_| issued.exact(lanes) == lanes) {
        let ([a, b], results) = (issued.two_operands(), issued.result.bits_mut());
        if on_indices(integer, &a[span.clone()], &b[span.clone()], &mut results[span]) {
            issued.finish_numbers(lanes);
            return 0;
        }
    }
    on_any_integers(issued, *integer, lanes)
}

/// The commonest operations and widths get loops of their own, in which those are constants.
#[inline(never)]
fn on_any_integers(issued: &mut IssuedOp, integer: Integer, lanes: u64) -> u64 {
    macro_rules! with_constant {
        ($op:expr) => {
            match integer.width {
                32 => with_constant!($op, 32),
                width => with_constant!($op, width),
            }
        };
        ($op:expr, $width:expr) => {
            on_bits(issued, lanes, |[a, b]| {
                Integer { op: $op, width: $width, ..integer }.of_exact([a, b, 0])
            })
        };
    }
    use {IntOp::*, OverflowingOp::*};
    match integer.op {
        Wrapping(Add) => with_constant!(Wrapping(Add)),
        Wrapping(Mul) => with_constant!(Wrapping(Mul)),
        Wrapping(Shl) => with_constant!(Wrapping(Shl)),
        Shr(Sign::Unsigned) => with_constant!(Shr(Sign::Unsigned)),
        And => with_constant!(And),
        Or => with_constant!(Or),
        Compare(predicate) => with_constant!(Compare(predicate)),
        Resize(sign) => with_constant!(Resize(sign)),
        op => with_constant!(op, integer.width),
    }
}

/// `compute` gives `None` unless the result is exact too.
#[inline(never)]
fn on_bits(issued: &mut IssuedOp, lanes: u64, compute: impl Fn([u128; 2]) -> Option<u128>) -> u64 {
    let (mut done, [a, b]) = (issued.exact(lanes), issued.two_operands());
    let results = issued.result.bits_mut();
    for lane in ones(done) {
        match compute([a[lane].into(), b[lane].into()]).map(u64::try_from) {
            Some(Ok(bits)) => results[lane] = bits,
            _ => done ^= 1 << lane,
        }
    }
    issued.finish_numbers(done);
    lanes & !done
}

impl<'i> IssuedOp<'i> {
    /// A missing second one is zero.
    #[inline(always)]
    fn two_operands(&self) -> [&'i [u64]; 2] {
        [self.operands[0].bits(), self.operands.get(1).map_or(&[0; 64], |it| it.bits())]
    }

    /// For lanes whose bits have been written.
    #[inline(always)]
    fn finish_numbers(&mut self, lanes: u64) {
        self.result.mark_exact(lanes);
        if self.op.kind.space().is_none() {
            self.result.inherit_inputs(lanes, self.operands);
        }
    }
}
