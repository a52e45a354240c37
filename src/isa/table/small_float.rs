//! The conversions of fp8, bf8, fp6, bf6 and fp4, and those that round stochastically.

use super::*;
use crate::isa::alu::SmallConversion;
use crate::isa::alu::conversion::next_random;
use crate::isa::float::small::SmallFormat::{self, *};
use crate::isa::operation::ElementLayout;

/// What a conversion does not have.
const ABSENT: ValueType = ValueType::Flag;
const SEED: ValueType = U32;
const SCALE: ValueType = F32;
/// One of the bytes of a word, which some lane has.
const SELECTED_SCALE: ValueType = ValueType::Bits(32);

const fn elements(count: u8, operands: u8) -> ElementLayout {
    ElementLayout { count, operands, shares_randoms: false }
}

const SINGLE: ElementLayout = elements(1, 1);
const PAIR: ElementLayout = elements(2, 1);
const SPLIT_PAIR: ElementLayout = elements(2, 2);
const BLOCK: ElementLayout = elements(32, 1);
const SPLIT_BLOCK: ElementLayout = elements(32, 2);

const EIGHT_BITS: [(&str, SmallFormat); 2] = [("fp8", Fp8), ("bf8", Bf8)];

fn from(
    small: SmallFormat,
    to: ValueType,
    layout: ElementLayout,
    scale: ValueType,
) -> AluOperation {
    let function = AluFunction::Conversion(SmallConversion::From(small, 0));
    let sources = [ValueType::Bits(small.bits()), ABSENT, scale];
    AluOperation::new(to, &sources, function).layout(Elements(layout))
}

fn to(small: SmallFormat, sources: [ValueType; 3], layout: ElementLayout) -> AluOperation {
    let function = AluFunction::Conversion(SmallConversion::To(small, 0));
    AluOperation::new(ValueType::Bits(small.bits()), &sources, function).layout(Elements(layout))
}

fn stochastic(format: Format, layout: ElementLayout) -> AluOperation {
    let function = AluFunction::Conversion(SmallConversion::Stochastic(format));
    AluOperation::new(ValueType::Float(format), &[F32, SEED], function).layout(Elements(layout))
}

pub(super) fn fill(t: &mut Table) {
    let unscaled = Feature::Fp8Conversions.chips();
    for (name, small) in EIGHT_BITS {
        t.section("CDNA3 7.2");
        without_scale(t, name, small.fnuz(), GFX942);
        t.section("RDNA4 7.6");
        without_scale(t, name, small, unscaled - GFX942);
    }
    t.section("CDNA4 7.3");
    let chips = Feature::ScaledConversions.chips();
    for wide in [F32, F16, BF16] {
        with_scale(wide, |name, it| t.namesakes(&format!("cvt_scalef32_{name}"), chips, it));
    }
    for format in [Format::F16, Format::Bf16] {
        let name = format!("cvt_sr_{}_f32", ValueType::Float(format).suffix());
        t.namesakes(&name, chips, stochastic(format, SINGLE));
    }
    t.namesakes(
        "prng_b32",
        chips | GFX1250,
        int(U32, &[U32], |[a, ..], _| next_random(a as u32).into()),
    );
    t.section("CDNA5 7.6");
    cdna5(|name, it| t.namesakes(&format!("cvt_{name}"), GFX1250, it));
}

#[rustfmt::skip]
fn cdna5(mut row: impl FnMut(String, AluOperation)) {
    let sharing = |layout| ElementLayout { shares_randoms: true, ..layout };
    for (name, small) in EIGHT_BITS {
        row(format!("f16_{name}"),    from(small, F16, SINGLE, ABSENT));
        row(format!("pk_f16_{name}"), from(small, F16, PAIR, ABSENT));
        row(format!("pk_{name}_f16"), to(small, [F16, ABSENT, ABSENT], PAIR));
        row(format!("sr_{name}_f16"), to(small, [F16, SEED, ABSENT], SINGLE));
    }
    for format in [Format::F16, Format::Bf16] {
        let name = format!("sr_pk_{}_f32", ValueType::Float(format).suffix());
        row(name, stochastic(format, sharing(SPLIT_PAIR)));
    }
    let smalls = EIGHT_BITS.into_iter().chain([("fp4", Fp4), ("fp6", Fp6), ("bf6", Bf6)]);
    for ((name, small), kind) in itertools::iproduct!(smalls, [F32, F16, BF16]) {
        let (count, wide) = (if small.bits() == 6 { 16 } else { 8 }, kind.suffix());
        let all = sharing(elements(count, 1));
        row(format!("scale_pk{count}_{wide}_{name}"),       from(small, kind, all, SELECTED_SCALE));
        row(format!("scalef32_pk{count}_{name}_{wide}"),    to(small, [kind, ABSENT, SCALE], all));
        row(format!("scalef32_sr_pk{count}_{name}_{wide}"), to(small, [kind, SEED, SCALE], all));
    }
}

#[rustfmt::skip]
fn without_scale(t: &mut Table, name: &str, small: SmallFormat, chips: Chips) {
    let mut row = |name: String, operation| t.namesakes(&name, chips, operation);
    row(format!("cvt_f32_{name}"),    from(small, F32, SINGLE, ABSENT));
    row(format!("cvt_pk_f32_{name}"), from(small, F32, PAIR, ABSENT));
    row(format!("cvt_pk_{name}_f32"), to(small, [F32, ABSENT, ABSENT], SPLIT_PAIR));
    row(format!("cvt_sr_{name}_f32"), to(small, [F32, SEED, ABSENT], SINGLE));
}

#[rustfmt::skip]
fn with_scale(kind: ValueType, mut row: impl FnMut(String, AluOperation)) {
    let (wide, nearest, stochastic) = (kind.suffix(), [kind, ABSENT, SCALE], [kind, SEED, SCALE]);
    let pair = if kind == F32 { SPLIT_PAIR } else { PAIR };
    for (name, small) in EIGHT_BITS.into_iter().chain([("fp4", Fp4)]) {
        row(format!("pk_{wide}_{name}"), from(small, kind, PAIR, SCALE));
        row(format!("pk_{name}_{wide}"), to(small, nearest, pair));
    }
    row(format!("sr_pk_fp4_{wide}"), to(Fp4, stochastic, PAIR));
    for (name, small) in EIGHT_BITS {
        row(format!("sr_{name}_{wide}"), to(small, stochastic, SINGLE));
        if kind != BF16 {
            row(format!("{wide}_{name}"), from(small, kind, SINGLE, SCALE));
        }
    }
    let (packing, block) = if kind == F32 { ("2xpk16", SPLIT_BLOCK) } else { ("pk32", BLOCK) };
    for (name, small) in [("fp6", Fp6), ("bf6", Bf6)] {
        row(format!("pk32_{wide}_{name}"),      from(small, kind, BLOCK, SCALE));
        row(format!("{packing}_{name}_{wide}"), to(small, nearest, block));
        row(format!("sr_pk32_{name}_{wide}"),   to(small, stochastic, BLOCK));
    }
}
