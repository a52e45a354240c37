//! Generic opcodes on integers, and AMDGPU's own among them.

use super::values::{LiftedType, LiftedValue, Scalar};
use super::{GenericInstruction, LiftedResults, Lifter, Translated};

const PROMISES: [&str; 4] = ["nuw", "nsw", "exact", "disjoint"];

fn extension(name: &str) -> &'static str {
    if name.starts_with('s') { "sext" } else { "zext" }
}

impl Lifter<'_, '_> {
    pub(super) fn integer_arithmetic(
        &mut self,
        name: &str,
        it: &GenericInstruction,
    ) -> LiftedResults {
        let (Some(&to), Some(a)) = (it.results.first(), it.sources.first()) else {
            return Ok(None);
        };
        let second = || it.take::<2>().map(|[_, second]| second);
        let value = match name {
            "add" | "sub" | "mul" | "and" | "or" | "xor" | "udiv" | "sdiv" | "urem" | "srem" => {
                let [a, b] = [a, second()?].map(|it| self.ir.cast(it, to.as_int()));
                self.ir.binary(&format!("{name} {}", self.flags(it.mir, &PROMISES)), &a, &b)
            }
            "sdivrem" | "udivrem" => {
                let both = [&name[..4], &format!("{}rem", &name[..1])];
                let b = second()?;
                return Ok(Some(both.map(|operation| self.ir.binary(operation, a, b)).to_vec()));
            }
            "shl" | "lshr" | "ashr" => {
                self.shift(&format!("{name} {}", self.flags(it.mir, &PROMISES)), a, second()?)
            }
            "smin" | "smax" | "umin" | "umax" | "scmp" | "ucmp" => {
                self.ir.call(name, to, &[a, second()?])
            }
            "uaddsat" | "saddsat" | "usubsat" | "ssubsat" => {
                self.ir.call(&format!("{}.sat", &name[..4]), to, &[a, second()?])
            }
            "ushlsat" | "sshlsat" => {
                let amount = self.shift_amount(second()?, to);
                self.ir.call(&format!("{}.sat", &name[..4]), to, &[a, &amount])
            }
            "fshl" | "fshr" => self.funnel(name, it.take::<3>()?.each_ref()),
            "rotl" | "rotr" => self.funnel(&name.replace("rot", "fsh"), [a, a, second()?]),
            "umulh" | "smulh" => {
                let wide = to.of(Scalar::Int(2 * to.width()));
                let [a, b] = [a, second()?].map(|it| self.ir.convert(extension(name), it, wide));
                let product = self.ir.binary("mul", &a, &b);
                let upper = self.ir.with_number("lshr", &product, to.width().into());
                self.ir.convert("trunc", &upper, to)
            }
            "icmp" => {
                let comparison =
                    format!("icmp {} {}", self.flags(it.mir, &["samesign"]), it.applied()?);
                let holds = self.ir.compare(&comparison, a, second()?);
                self.ir.resize("zext", &holds, to)
            }
            "bswap" | "bitreverse" => self.ir.call(name, to, &[a]),
            "abs" => self.ir.call(name, to, &[a, &LiftedType::int(1).constant("false")]),
            "ctpop" => {
                let count = self.ir.call(name, a.ty, &[a]);
                self.ir.resize("zext", &count, to)
            }
            "ctlz" | "cttz" => self.count_zeros(name, a, to, None),
            "ctlz_zero_undef" | "cttz_zero_undef" | "ctlz_zero_poison" | "cttz_zero_poison" => {
                let any = self.ir.undefined(to);
                self.count_zeros(&name[..4], a, to, Some(any))
            }
            "amdgpu_ffbh_u32" => self.count_zeros("ctlz", a, to, Some(to.constant(-1))),
            "amdgpu_ffbl_b32" => self.count_zeros("cttz", a, to, Some(to.constant(-1))),
            "sext_inreg" | "assert_zext" | "assert_sext" => {
                let (promise, extension) = match name {
                    "sext_inreg" => ("", "sext"),
                    "assert_sext" => ("nsw", "sext"),
                    _ => ("nuw", "zext"),
                };
                let cut = &format!("trunc {}", self.ir.promising(promise));
                let narrow = self.ir.convert(
                    cut,
                    a,
                    to.of(Scalar::Int(it.immediate(0)?.clamp(1, to.width()))),
                );
                self.ir.convert(extension, &narrow, to)
            }
            "ubfx" | "sbfx" => self.bit_field(name, it)?,
            "amdgpu_smed3" | "amdgpu_umed3" => {
                let [a, b, c] = it.take()?;
                let [min, max] = ["min", "max"].map(|it| format!("{}{it}", &name[7..8]));
                let (least, most) =
                    (self.ir.call(&min, to, &[a, b]), self.ir.call(&max, to, &[a, b]));
                let below = self.ir.call(&min, to, &[&most, c]);
                self.ir.call(&max, to, &[&least, &below])
            }
            "amdgpu_cvt_pk_i16_i32" => self.ir.call("amdgcn.cvt.pk.i16", to, &[a, second()?]),
            "amdgpu_s_mul_u64_u32" | "amdgpu_s_mul_i64_i32" => {
                let [a, b] = self.lower_words(name, [a, second()?], to);
                self.ir.binary("mul", &a, &b)
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![value]))
    }

    /// Those whose second result is a carry or an overflow.
    pub(super) fn carrying_arithmetic(
        &mut self,
        name: &str,
        it: &GenericInstruction,
    ) -> LiftedResults {
        let (value, overflows) = match name {
            "uaddo" | "saddo" | "usubo" | "ssubo" | "umulo" | "smulo" => {
                self.with_overflow(&name[..4], it.take::<2>()?.each_ref())
            }
            "uadde" | "sadde" | "usube" | "ssube" => {
                let [a, b, carry] = it.take()?;
                let carry = self.truth(carry);
                let carry = self.ir.resize("zext", &carry, a.ty);
                let (partial, first) = self.with_overflow(&name[..4], [a, b]);
                let (value, second) = self.with_overflow(&name[..4], [&partial, &carry]);
                // A signed result that overflows twice is back in range.
                (value, self.ir.binary("xor", &first, &second))
            }
            "amdgpu_mad_u64_u32" | "amdgpu_mad_i64_i32" => {
                let [a, b, addend] = it.take()?;
                if addend.ty.bits() != 64 {
                    return Err(it.malformed());
                }
                let wide = LiftedType::int(128);
                let [a, b] = self.lower_words(name, [a, b], wide);
                let addend = self.ir.convert(
                    if name.ends_with("i32") { "sext" } else { "zext" },
                    addend,
                    wide,
                );
                let product = self.ir.binary("mul", &a, &b);
                let sum = self.ir.binary("add", &product, &addend);
                let upper = self.ir.with_number("lshr", &sum, 64);
                (self.ir.cast(&sum, it.result(0)?), self.ir.cast(&upper, LiftedType::int(1)))
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![value, self.ir.resize("zext", &overflows, it.result(1)?)]))
    }

    /// Extended as the last part of the opcode's name says.
    fn lower_words(
        &mut self,
        name: &str,
        values: [&LiftedValue; 2],
        to: LiftedType,
    ) -> [LiftedValue; 2] {
        values.map(|value| {
            let word = self.ir.cast(value, LiftedType::int(32));
            self.ir.convert(if name.ends_with("i32") { "sext" } else { "zext" }, &word, to)
        })
    }

    fn with_overflow(
        &mut self,
        operation: &str,
        sources: [&LiftedValue; 2],
    ) -> (LiftedValue, LiftedValue) {
        let members = [sources[0].ty, sources[0].ty.of(Scalar::Int(1))];
        let mut both =
            self.call_for_struct(&format!("{operation}.with.overflow"), &members, &sources);
        (both.remove(0), both.remove(0))
    }

    /// In the type of what is shifted.
    fn shift_amount(&mut self, amount: &LiftedValue, to: LiftedType) -> LiftedValue {
        if !self.ir.makes_poison() {
            self.modulo_width(amount, to)
        } else if amount.ty.width() > to.width() {
            self.ir.convert("trunc nuw", amount, to)
        } else {
            self.ir.resize("zext", amount, to)
        }
    }

    fn modulo_width(&mut self, amount: &LiftedValue, to: LiftedType) -> LiftedValue {
        let wide =
            self.ir.resize("zext", amount, amount.ty.of(Scalar::Int(amount.ty.width().max(32))));
        let reduced = self.ir.with_number("urem", &wide, to.width().into());
        self.ir.resize("zext", &reduced, to)
    }

    fn shift(&mut self, operation: &str, value: &LiftedValue, amount: &LiftedValue) -> LiftedValue {
        let amount = self.shift_amount(amount, value.ty);
        self.ir.binary(operation, value, &amount)
    }

    fn funnel(&mut self, name: &str, [a, b, amount]: [&LiftedValue; 3]) -> LiftedValue {
        let amount =
            if amount.ty == a.ty { amount.clone() } else { self.modulo_width(amount, a.ty) };
        self.ir.call(name, a.ty, &[a, b, &amount])
    }

    fn count_zeros(
        &mut self,
        name: &str,
        value: &LiftedValue,
        to: LiftedType,
        of_zero: Option<LiftedValue>,
    ) -> LiftedValue {
        let count = self.ir.call(name, value.ty, &[value, &LiftedType::int(1).constant("false")]);
        let count = self.ir.resize("zext", &count, to);
        let Some(of_zero) = of_zero else { return count };
        let is_zero = self.ir.is_zero(value);
        self.ir.select(&is_zero, &of_zero, &count)
    }

    /// It is defined if the field lies within the value.
    fn bit_field(&mut self, name: &str, it: &GenericInstruction) -> Translated<LiftedValue> {
        let [value, lowest, bits] = it.take()?;
        let subtract = format!("sub {}", self.ir.promising("nuw"));
        let unused = self.ir.binary(&subtract, &bits.ty.constant(value.ty.width()), bits);
        let above = self.ir.binary(&subtract, &unused, lowest);
        let at_top = self.shift("shl", value, &above);
        let field = self.shift(if name == "sbfx" { "ashr" } else { "lshr" }, &at_top, &unused);
        if self.ir.makes_poison() {
            return Ok(field);
        }
        let is_empty = self.ir.is_zero(bits);
        Ok(self.ir.select(&is_empty, &value.ty.constant(0), &field))
    }
}
