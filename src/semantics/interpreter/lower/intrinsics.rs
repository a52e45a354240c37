//! The intrinsics of LangRef.

use super::calls::Intrinsic;
use super::instructions::elementwise;
use super::memory::space_of;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::float::Format;
use crate::languages::ir::{self, BinaryOp, Flags, FloatClasses};
use crate::semantics::interpreter::floats::{Extremum, MathFunction, SignChange};
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign};
use crate::semantics::interpreter::layout::{FAT_POINTER, Kind, parts};
use crate::semantics::interpreter::program::{Primitive, Restriction};

const WITHOUT_EFFECT: [&str; 16] = [
    "dbg.value",
    "dbg.declare",
    "dbg.label",
    "dbg.assign",
    "debugtrap",
    "stackrestore",
    "donothing",
    "sideeffect",
    "fake.use",
    "prefetch",
    "lifetime.end",
    "invariant.end",
    "experimental.noalias.scope.decl",
    "experimental.convergence.anchor",
    "experimental.convergence.entry",
    "experimental.convergence.loop",
];

/// Those that give their first argument.
const COPIES: [&str; 6] = [
    "expect",
    "expect.with.probability",
    "ssa.copy",
    "arithmetic.fence",
    "launder.invariant.group",
    "strip.invariant.group",
];

/// The `s` or `u` of a name such as `smax`, and the rest.
fn signed_name(name: &str) -> Option<(Sign, &str)> {
    let signed = name.strip_prefix('s').map(|rest| (Sign::Signed, rest));
    signed.or_else(|| Some((Sign::Unsigned, name.strip_prefix('u')?)))
}

fn arithmetic(name: &str) -> Option<OverflowingOp> {
    Some(match name {
        "add" => OverflowingOp::Add,
        "sub" => OverflowingOp::Sub,
        "mul" => OverflowingOp::Mul,
        "shl" => OverflowingOp::Shl,
        _ => return None,
    })
}

/// An operation on two integers, as reductions name it.
pub(super) fn integer_pair(name: &str) -> Option<IntOp> {
    Some(match (name, signed_name(name)) {
        ("and", _) => IntOp::And,
        ("or", _) => IntOp::Or,
        ("xor", _) => IntOp::Xor,
        (_, Some((sign, "min"))) => IntOp::Min(sign),
        (_, Some((sign, "max"))) => IntOp::Max(sign),
        _ => IntOp::Wrapping(arithmetic(name)?),
    })
}

/// With how many operands it takes.
fn integer_function(name: &str) -> Option<(IntOp, usize)> {
    Some(match (name, signed_name(name)) {
        ("abs", _) => (IntOp::Abs, 2),
        ("ctlz", _) => (IntOp::LeadingZeros, 2),
        ("cttz", _) => (IntOp::TrailingZeros, 2),
        ("ctpop", _) => (IntOp::Ones, 1),
        ("bitreverse", _) => (IntOp::ReverseBits, 1),
        ("bswap", _) => (IntOp::ReverseBytes, 1),
        ("fshl", _) => (IntOp::FunnelLeft, 3),
        ("fshr", _) => (IntOp::FunnelRight, 3),
        (_, Some((sign, "cmp"))) => (IntOp::ThreeWay(sign), 2),
        (_, Some((sign, rest))) => {
            (IntOp::Saturating(arithmetic(rest.strip_suffix(".sat")?)?, sign), 2)
        }
        _ => return None,
    })
}

fn whole(name: &str) -> Option<MathFunction> {
    Some(MathFunction::Whole(match name {
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "round" => f64::round,
        "roundeven" => f64::round_ties_even,
        "rint" | "nearbyint" => return Some(MathFunction::Rint),
        _ => return None,
    }))
}

impl Body<'_, '_> {
    /// `None` if there is none of that name.
    pub fn generic_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        if let Some(plain) = name.strip_prefix("experimental.constrained.") {
            return self.constrained(plain, call);
        }
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            return self.reduce(operation, call);
        }
        if let Some(field) = name.strip_prefix("r600.read.") {
            return self.legacy_header(field, call);
        }
        let families = [
            Self::integer_intrinsic,
            Self::float_intrinsic,
            Self::mode_intrinsic,
            Self::masked_access,
            Self::other_intrinsic,
        ];
        for family in families {
            if let Some(results) = family(self, name, call)? {
                return Ok(Some(results));
            }
        }
        Ok(None)
    }

    /// Lowers a function of the first `count` arguments for each element.
    pub fn map_arguments(
        &mut self,
        call: &Intrinsic,
        count: usize,
        mut lower: impl FnMut(&mut Self, &[ScalarRef]) -> Lowered<ScalarRef>,
    ) -> Lowered<Vec<ScalarRef>> {
        let arguments = call.arguments.get(..count).ok_or_else(malformed)?;
        let operands = arguments.iter().map(|argument| self.operand(argument));
        let operands = operands.collect::<Lowered<Vec<_>>>()?;
        elementwise(&operands).map(|row| lower(self, &row)).collect()
    }

    fn integer_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let none = Flags::empty();
        if let Some((op, count)) = integer_function(name) {
            let to = Kind::of(call.result.element())?;
            return self
                .map_arguments(call, count, |body, row| Ok(body.flagged(op, none, row, to)))
                .map(Some);
        }
        if let Some(op @ (IntOp::Min(_) | IntOp::Max(_))) = integer_pair(name) {
            return self.map(call.first()?, |body, pair| Ok(body.binary(op, none, pair))).map(Some);
        }
        let checked = name.strip_suffix(".with.overflow").and_then(signed_name);
        let Some((sign, Some(op))) = checked.map(|(sign, rest)| (sign, arithmetic(rest))) else {
            return Ok(None);
        };
        let values =
            self.map_arguments(call, 2, |body, row| Ok(body.integer(IntOp::Wrapping(op), row)))?;
        let overflows = self.map_arguments(call, 2, |body, row| {
            Ok(body.flagged(IntOp::Overflows(op, sign), none, row, Kind::BOOL))
        })?;
        Ok(Some([values, overflows].concat()))
    }

    /// With how many operands it takes.
    fn float_function(&self, name: &str) -> Option<(MathFunction, usize)> {
        let number = Extremum::Num { orders_zeros: self.builder.setting.llvm_major >= 22 };
        Some(match name {
            "minnum" => (MathFunction::Min(number), 2),
            "maxnum" => (MathFunction::Max(number), 2),
            "minimum" => (MathFunction::Min(Extremum::Propagating), 2),
            "maximum" => (MathFunction::Max(Extremum::Propagating), 2),
            "minimumnum" => (MathFunction::Min(Extremum::Number), 2),
            "maximumnum" => (MathFunction::Max(Extremum::Number), 2),
            "ldexp" => (MathFunction::Ldexp, 2),
            "sqrt" => (MathFunction::Sqrt, 1),
            "canonicalize" => (MathFunction::Canonicalize, 1),
            "pow" | "powi" => (MathFunction::Elementary(name.parse().ok()?), 2),
            _ => (whole(name).or_else(|| name.parse().ok().map(MathFunction::Elementary))?, 1),
        })
    }

    pub fn float_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let (with, flags) = (call.with, call.with.flags);
        let mut to_integers = |whole, sign, saturates| {
            let to = Kind::of(call.result.element())?;
            self.map(call.first()?, |body, [a]| {
                body.float_to_integer(whole, a, sign, to, saturates)
            })
        };
        let results = match name {
            "lrint" | "llrint" => to_integers(MathFunction::Rint, Sign::Signed, false),
            "lround" | "llround" => {
                to_integers(MathFunction::Whole(f64::round), Sign::Signed, false)
            }
            "fptosi.sat" => to_integers(MathFunction::Whole(f64::trunc), Sign::Signed, true),
            "fptoui.sat" => to_integers(MathFunction::Whole(f64::trunc), Sign::Unsigned, true),
            "fabs" => self.map_arguments(call, 1, |body, row| {
                body.change_sign(SignChange::Clear, row, flags)
            }),
            "copysign" => self
                .map_arguments(call, 2, |body, row| body.change_sign(SignChange::Copy, row, flags)),
            "fma" | "fmuladd" => {
                self.map(call.first()?, |body, all| body.multiply_add(all, name != "fma", with))
            }
            "frexp" => self.frexp(call),
            "sincos" => {
                let [sines, cosines] = ["sin", "cos"].map(|it| self.float_intrinsic(it, call));
                return Ok(sines?.zip(cosines?).map(|both| <[_; 2]>::from(both).concat()));
            }
            "is.fpclass" => {
                let classes = FloatClasses::from_bits_truncate(call.immediate(1)? as u16);
                self.map(call.first()?, |body, [a]| {
                    let format = a.kind.format().ok_or_else(malformed)?;
                    Ok(body.emit(Primitive::IsClass(format, classes), &[a], Kind::BOOL))
                })
            }
            "convert.to.fp16" | "convert.from.fp16" => self.map(call.first()?, |body, [a]| {
                let (half, to) = (Kind::Float(Format::F16), Kind::of(call.result)?);
                match a.kind {
                    Kind::Int(16) => body.convert_float(a.retyped(half), to, with),
                    _ => body.convert_float(a, half, with),
                }
            }),
            _ => match self.float_function(name) {
                Some((function, count)) => {
                    self.map_arguments(call, count, |body, row| body.function(function, row, with))
                }
                None => return Ok(None),
            },
        };
        results.map(Some)
    }

    /// The exponent of an infinity or a NaN is unspecified, which is not quite poison.
    fn frexp(&mut self, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let to = Kind::of(call.result.member(1).ok_or_else(malformed)?.element())?;
        let fractions = self.map_arguments(call, 1, |body, row| {
            body.function(MathFunction::Fraction, row, call.with)
        })?;
        let exponents = self.map(call.first()?, |body, [a]| {
            let exponent =
                body.float_to_integer(MathFunction::Exponent, a, Sign::Signed, to, false)?;
            Ok(body.emit(Primitive::Freeze, &[exponent], to))
        })?;
        Ok([fractions, exponents].concat())
    }

    fn other_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        match name {
            _ if WITHOUT_EFFECT.contains(&name) => {}
            _ if COPIES.contains(&name) => return self.operand(call.first::<1>()?[0]).map(Some),
            "invariant.start" | "stacksave" => {
                return self.value(call.result, &ir::Value::Undef).map(Some);
            }
            "read_register" | "read_volatile_register" => return self.read_exec(call),
            "ptrmask" => return self.mask_pointers(call).map(Some),
            "vector.insert" => {
                let [whole, part] = call.first()?;
                let (mut whole, part) = (self.operand(whole)?, self.operand(part)?);
                let place = whole.get_mut(call.immediate(2)? as usize..);
                let place = place.and_then(|rest| rest.get_mut(..part.len()));
                place.ok_or_else(malformed)?.copy_from_slice(&part);
                return Ok(Some(whole));
            }
            "vector.extract" => {
                let (whole, count) =
                    (self.operand(call.first::<1>()?[0])?, parts(call.result)?.len());
                let part =
                    whole.get(call.immediate(1)? as usize..).and_then(|rest| rest.get(..count));
                return Ok(Some(part.ok_or_else(malformed)?.to_vec()));
            }
            "lifetime.start" => {
                let pointer = self.single(call.arguments.last().ok_or_else(malformed)?)?;
                self.perform(Primitive::StartLifetime, &[pointer]);
            }
            "assume" | "trap" | "ubsantrap" => {
                let holds = match name {
                    "assume" => self.single(call.first::<1>()?[0])?,
                    _ => self.number(0, Kind::BOOL),
                };
                self.perform(Primitive::Restrict(Restriction::True), &[holds]);
            }
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.move_bytes(name, call)?
            }
            _ => return Ok(None),
        }
        Ok(Some(Vec::new()))
    }

    fn move_bytes(&mut self, name: &str, call: &Intrinsic) -> Lowered<()> {
        let operands = call.first::<3>()?.map(|operand| self.single(operand));
        let [Ok(to), Ok(from), Ok(size)] = operands else {
            return self.move_through_buffer(name, call);
        };
        // The code may rely on the alignment that the call claims for its pointers.
        let [to, from] = [(to, 0), (from, 1)]
            .map(|(it, index)| self.restrict_by_attributes(vec![it], call.attributes[index])[0]);
        self.prefer_below(size, 600);
        let survey = self.builder.survey();
        (survey.touches_memory, survey.moves_blocks) = (true, true);
        let primitive = match name.starts_with("memset") {
            true => Primitive::SetBytes(space_of(to)?),
            false => Primitive::CopyBytes {
                spaces: [space_of(to)?, space_of(from)?],
                may_overlap: name.starts_with("memmove"),
            },
        };
        self.builder.survey().makes_promises |= self.hints.is_some();
        self.perform(primitive, &[to, from, size]);
        Ok(())
    }

    fn mask_pointers(&mut self, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let [pointer, mask] = call.first()?;
        if let (&FAT_POINTER, &[resource, offset]) = (&pointer.ty, &self.operand(pointer)?[..]) {
            let mask = self.single(mask)?;
            return Ok(vec![resource, self.integer(IntOp::And, &[offset, mask])]);
        }
        self.map([pointer, mask], |body, pair| Ok(body.mask_pointer(pair)))
    }

    /// LangRef, "llvm.ptrmask": a `getelementptr` by the difference. The bits beyond the mask stay.
    fn mask_pointer(&mut self, [pointer, mask]: [ScalarRef; 2]) -> ScalarRef {
        if mask.kind.bits() < pointer.kind.bits() {
            let cleared = self.with_number(IntOp::Xor, mask, u128::MAX);
            let cleared = self.resize(cleared, Sign::Unsigned, pointer.kind);
            let kept = self.with_number(IntOp::Xor, cleared, u128::MAX);
            return self.integer(IntOp::And, &[pointer, kept]);
        }
        let address = self.cast_pointer(pointer, mask.kind);
        let masked = self.integer(IntOp::And, &[address, mask]);
        let difference = self.integer(IntOp::Wrapping(OverflowingOp::Sub), &[masked, address]);
        self.offset(pointer, difference, 1, Flags::empty())
    }

    /// Without `reassoc`, a sum or a product of floats goes in order, from its start value.
    fn reduce(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let extremum = |name: &str| match name {
            "min" | "max" => self.float_function(&format!("{name}num")),
            _ => self.float_function(name),
        };
        let float = name.strip_prefix('f').and_then(extremum);
        let ordered = name.parse().ok().filter(|op| matches!(op, BinaryOp::FAdd | BinaryOp::FMul));
        let operands = call.arguments.iter().map(|argument| self.operand(argument));
        let mut all = operands.collect::<Lowered<Vec<_>>>()?.concat().into_iter();
        let mut result = all.next().ok_or_else(malformed)?;
        for next in all {
            result = match (integer_pair(name), ordered, float) {
                (Some(op), ..) => self.integer(op, &[result, next]),
                (_, Some(op), _) => self.float_binary(op, [result, next], call.with)?,
                (.., Some((function, 2))) => self.function(function, &[result, next], call.with)?,
                _ => return Ok(None),
            };
        }
        Ok(Some(vec![result]))
    }
}
