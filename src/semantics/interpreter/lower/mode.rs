//! What reads and writes the MODE register, and the constrained intrinsics, which follow it.
//!
//! LangRef, "Floating-Point Environment": any other float operation assumes the default mode, and
//! llc folds and moves it freely. So a function that changes the mode has a meaning only if all its
//! float operations are constrained. FP16_OVFL is the exception, which `FloatRules` allows for.

use std::ops::Range;

use super::calls::Intrinsic;
use super::floats::{applied, format_of};
use super::{Body, IntrinsicResults, Lowered, ProgramBuilder, ScalarRef, malformed};
use crate::isa::float::{Format, RoundingMode};
use crate::isa::{Feature, ModeRegister};
use crate::languages::ir::{self, BinaryOp, CastOp, Flags, IntPredicate, Operand, Operation, Type};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::floats::MathFunction;
use crate::semantics::interpreter::integer::{IntOp, Sign};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{
    LoweredBlock, Op, Primitive, Restriction, ValueProbe,
};
use crate::support::bits::mask;

const WORD: Kind = Kind::Int(32);
/// The number of MODE among the hardware registers.
const MODE: u64 = 1;
/// The bits of MODE that enable traps on float exceptions.
const EXCEPTIONS: u32 = 0x7f << 12;
/// For each value of MODE's two rounding fields, what `llvm.get.rounding` gives. C's `FLT_ROUNDS`
/// has numbers for those that are alike, and LLVM's `AMDGPUFltRounds` for the others.
const FLT_ROUNDS: [u128; 16] = [1, 11, 14, 17, 8, 2, 15, 18, 9, 12, 3, 19, 10, 13, 16, 0];

#[derive(Default)]
pub(super) struct ModeUses {
    /// The sites of the operations that belong to constrained intrinsics.
    constrained: Vec<Range<u32>>,
    /// One of those claims this mode, which is not the default.
    claimed: Option<String>,
}

fn direction(name: &str) -> Lowered<RoundingMode> {
    Ok(match name {
        "round.tonearest" => RoundingMode::NearestEven,
        "round.upward" => RoundingMode::Up,
        "round.downward" => RoundingMode::Down,
        "round.towardzero" => RoundingMode::TowardZero,
        _ => return Err(Unmodelled::new(format!("the rounding mode `{name}`"))),
    })
}

fn texts<'c>(call: &Intrinsic<'c>) -> impl Iterator<Item = &'c str> {
    call.arguments.clone().into_iter().filter_map(|argument| match &argument.value {
        ir::Value::Metadata(text) => Some(text.as_str()),
        _ => None,
    })
}

/// The lowest bit and the width of the field that `s_getreg` or `s_setreg` names. RDNA3 16.2.
fn field_of_mode(call: &Intrinsic) -> Lowered<(u32, u32)> {
    let name = call.immediate(0)?;
    if name & 63 != MODE {
        return Err(Unmodelled::new(format!("the hardware register {}", name & 63)));
    }
    let (lowest, bits) = (name as u32 >> 6 & 31, (name as u32 >> 11 & 31) + 1);
    Ok((lowest, bits.min(32 - lowest)))
}

impl ProgramBuilder<'_> {
    /// Once all routines are lowered.
    pub fn settle_mode(&mut self) -> Lowered<()> {
        let (program, uses) = (&mut self.program, &self.mode_uses);
        let written = program.survey.written_mode;
        program.rules.may_saturate_halves = ModeRegister(written).saturates(program.chip);
        if let Some(mode) = uses.claimed.as_ref().filter(|_| written & ModeRegister::ROUNDING == 0)
        {
            return Err(Unmodelled::new(format!("a caller that has set the mode `{mode}`")));
        }
        let assumes_default = |op: &Op| {
            let bits = match op.primitive {
                Primitive::Float(_) | Primitive::Regroup(_) => ModeRegister::FLOAT_MODE,
                Primitive::FromInt(..) => ModeRegister::ROUNDING,
                Primitive::FloatCompare(..) => ModeRegister::FLOAT_MODE & !ModeRegister::ROUNDING,
                _ => 0,
            };
            written & bits != 0 && !uses.constrained.iter().any(|sites| sites.contains(&op.site))
        };
        let blocks = program.routines.iter().flat_map(|routine| &routine.blocks);
        if written != 0 && blocks.flat_map(LoweredBlock::ops).any(assumes_default) {
            let what = "a float operation that is not constrained, where the IR changes the mode";
            return Err(Unmodelled::new(what));
        }
        Ok(())
    }
}

impl Body<'_, '_> {
    /// The target's are named without `amdgcn.`.
    pub fn mode_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        Ok(Some(match name {
            "s.getreg" => vec![self.get_mode(field_of_mode(call)?)],
            "s.setreg" => {
                let value = self.single(call.first::<2>()?[1])?;
                self.set_mode(field_of_mode(call)?, value).map(|()| Vec::new())?
            }
            "get.fpmode" => {
                let has_saturation = self.builder.setting.chip.has(Feature::Fp16Overflow);
                let ModeRegister(bits) = ModeRegister(ModeRegister::FLOAT_MODE | EXCEPTIONS)
                    .with_saturation(has_saturation);
                let mode = self.get_mode((0, 32));
                vec![self.with_number(IntOp::And, mode, bits.into())]
            }
            "get.rounding" => {
                let fields = self.get_mode((0, 4));
                vec![self.look_up(fields, FLT_ROUNDS.map(Some))]
            }
            "set.rounding" => {
                let number = self.single(call.first::<1>()?[0])?;
                let fields_of = |it| Some(FLT_ROUNDS.iter().position(|&own| own == it)? as u128);
                self.prefer_below(number, 20);
                let fields = self.look_up(number, (0..20).map(fields_of));
                self.set_mode((0, 4), fields).map(|()| Vec::new())?
            }
            "fptrunc.round" => {
                let direction = direction(texts(call).next().ok_or_else(malformed)?)?;
                let to = Kind::of(call.result.element())?.format().ok_or_else(malformed)?;
                self.map(call.first()?, |body, [from]| {
                    format_of(from)?;
                    body.probe(ValueProbe::Rounding { from: from.kind, to }, &[from]);
                    let form = applied(MathFunction::Narrow(direction), &[from]);
                    Ok(body.rounded(vec![form], to, call.with))
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// Poison where the table has no entry.
    fn look_up(
        &mut self,
        index: ScalarRef,
        table: impl IntoIterator<Item = Option<u128>>,
    ) -> ScalarRef {
        let entries = table.into_iter().map(|entry| match entry {
            Some(number) => self.number(number, WORD),
            None => self.poison(WORD),
        });
        let operands: Vec<_> = [index].into_iter().chain(entries).collect();
        self.emit(Primitive::Pick, &operands, WORD)
    }

    fn get_mode(&mut self, (lowest, bits): (u32, u32)) -> ScalarRef {
        let mode = self.emit(Primitive::GetMode, &[], WORD);
        let shifted = self.with_number(IntOp::Shr(Sign::Unsigned), mode, lowest.into());
        self.with_number(IntOp::And, shifted, mask(bits))
    }

    fn set_mode(&mut self, (lowest, bits): (u32, u32), value: ScalarRef) -> Lowered<()> {
        let field = (mask(bits) as u32) << lowest;
        // The other bits are all zero when a wave starts, and may stay so.
        let raised = self.bits_of(value).map_or(field, |it| (it as u32) << lowest & field);
        if raised & !(ModeRegister::FLOAT_MODE | ModeRegister::SATURATION) != 0 {
            return Err(Unmodelled::new("a bit of MODE that is not one of the float mode's"));
        }
        self.builder.survey().written_mode |= field;
        let value = self.uniform(value);
        self.perform(Primitive::SetMode { lowest, bits }, &[value]);
        Ok(())
    }

    /// LangRef, "Constrained Floating-Point Intrinsics". Exceptions are not modelled.
    pub fn constrained(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let first = self.builder.site();
        let pair = || call.first::<2>().map(|pair| pair.map(Operand::clone));
        let operation = match (name.parse::<BinaryOp>(), name.parse::<CastOp>(), name) {
            (Ok(op), ..) => Some(Operation::Binary(op, pair()?)),
            (_, Ok(op), _) if name != "trunc" => {
                Some(Operation::Cast(op, call.first::<1>()?[0].clone(), Type::clone(call.result)))
            }
            (.., "fcmp" | "fcmps") => {
                let predicate = texts(call).next().and_then(|text| text.parse().ok());
                Some(Operation::FCmp(predicate.ok_or_else(malformed)?, pair()?))
            }
            _ => None,
        };
        let results = match operation {
            Some(operation) => Some(self.operation(&operation, call.with)?),
            None => self.float_intrinsic(name, call)?,
        };
        let sites = first..self.builder.site();
        self.builder.mode_uses.constrained.push(sites);
        let claimed = texts(call).find(|it| it.starts_with("round.") && *it != "round.dynamic");
        if let (Some(claimed), Some([result, ..])) = (claimed, results.as_deref()) {
            self.claim_direction(claimed, result.kind.format().unwrap_or(Format::F64))?;
        }
        Ok(results)
    }

    /// A rounding mode sets nothing. If the real one is another, the behaviour is undefined.
    fn claim_direction(&mut self, name: &str, format: Format) -> Lowered<()> {
        let claimed = direction(name)?;
        if claimed != RoundingMode::NearestEven {
            self.builder.mode_uses.claimed = Some(name.to_owned());
        }
        let actual = self.get_mode((ModeRegister::rounding_bit(format), 2));
        let pair = [actual, self.number(claimed as u128, WORD)];
        let holds =
            self.flagged(IntOp::Compare(IntPredicate::Eq), Flags::empty(), &pair, Kind::BOOL);
        self.perform(Primitive::Restrict(Restriction::True), &[holds]);
        Ok(())
    }
}
