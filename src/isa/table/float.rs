//! The float instructions of both units.

use super::*;
use crate::isa::alu::BasicFloat::*;
use crate::isa::alu::float::*;
use crate::isa::alu::{BasicFloat, DenormalRule, FlagOutput, division};
use crate::isa::class::Fusion;
use crate::isa::float::{maximum, minimum, sum_to_odd};
use crate::isa::operation::{ExtraSource, VariantOf};

const CONVERT: FloatFunction = Convert.exact();
const FMA: FloatFunction = Fma.exact();
const FMA_TO_HALF: FloatFunction = |alu, f, [a, b, c, _]| alu.fma_to_half(f, a, b, c);
const MAD: FloatFunction = |alu, f, [a, b, c, _]| alu.mad(f, a * b, c);
const MIN: FloatFunction = |alu, _, [a, b, ..]| alu.min(a, b);
const MAX: FloatFunction = |alu, _, [a, b, ..]| alu.max(a, b);
const MIN3: FloatFunction = |alu, _, [a, b, c, _]| alu.min(alu.min(a, b), c);
const MAX3: FloatFunction = |alu, _, [a, b, c, _]| alu.max(alu.max(a, b), c);
const MINIMUM: FloatFunction = |_, _, [a, b, ..]| minimum(a, b);
const MAXIMUM: FloatFunction = |_, _, [a, b, ..]| maximum(a, b);
const MINIMUM3: FloatFunction = |_, _, [a, b, c, _]| minimum(minimum(a, b), c);
const MAXIMUM3: FloatFunction = |_, _, [a, b, c, _]| maximum(maximum(a, b), c);

const FUSED: Class = Class::MultiplyAdd(Fusion::Fused);
const UNFUSED: Class = Class::MultiplyAdd(Fusion::Unfused);

fn scalar_floats() -> Chips {
    Feature::ScalarFloats.chips()
}

/// The chips whose longer dual instructions take floats of this type.
fn with_three_sources(kind: ValueType) -> Chips {
    if kind == F16 { NONE } else { GFX1250 }
}

fn unary(kind: ValueType, function: FloatFunction) -> AluOperation {
    float(kind, &[kind], function)
}

fn binary(kind: ValueType, function: FloatFunction) -> AluOperation {
    float(kind, &[kind; 2], function)
}

fn ternary(kind: ValueType, function: FloatFunction) -> AluOperation {
    float(kind, &[kind; 3], function).keeping_half_on_gfx9()
}

fn basic(kind: ValueType, function: BasicFloat) -> AluOperation {
    let of = |sources: &[ValueType]| AluOperation::new(kind, sources, AluFunction::Basic(function));
    if function == Fma { of(&[kind; 3]).keeping_half_on_gfx9() } else { of(&[kind; 2]) }
}

/// A multiply-add that rounds twice.
fn unfused(kind: ValueType, function: FloatFunction) -> AluOperation {
    ternary(kind, function).denormals(DenormalRule::Flushed).class(UNFUSED)
}

/// Adds rows whose mnemonics end in one type, for the chips that have that type.
struct Typed<'t>(&'t mut Table, ValueType);

impl Typed<'_> {
    fn row(&mut self, start: &str, chips: Chips, operation: AluOperation) {
        let chips = if self.1 == F16 { chips & Feature::F16Math.chips() } else { chips };
        self.0.row(&format!("{start}_{}", self.1.suffix()), chips, operation);
    }
}

pub(super) fn fill(t: &mut Table) {
    for kind in [F16, F32, F64] {
        t.section("RDNA4 16.1, 16.3 and 16.12");
        basics(&mut Typed(t, kind), kind);
        extremes(&mut Typed(t, kind), kind);
        approximations(&mut Typed(t, kind), kind);
    }
    multiply_adds(t);
    packed(t);
    bfloats(t);
    conversions(t);
    packing_conversions(t);
    graphics(t);
}

#[rustfmt::skip]
fn basics(t: &mut Typed, kind: ValueType) {
    let narrow = if kind == F64 { NONE } else { ALL };
    let mut on_both_units = |name, chips, operation: AluOperation| {
        t.row(&format!("v_{name}"), chips, operation);
        t.row(&format!("s_{name}"), narrow & scalar_floats(), operation.scalar());
    };
    let rounding = narrow | since(GFX7);
    let whole = |function| unary(kind, function).class(Class::Arithmetic);
    on_both_units("add",   ALL,      basic(kind, Add).dual().dual_on(with_three_sources(kind)));
    on_both_units("sub",   narrow,   basic(kind, Sub).dual());
    on_both_units("mul",   ALL,      basic(kind, Mul).dual().dual_on(with_three_sources(kind)));
    on_both_units("floor", rounding, whole(|_, _, [a, ..]| a.floor()));
    on_both_units("ceil",  rounding, whole(|_, _, [a, ..]| a.ceil()));
    on_both_units("trunc", rounding, whole(|_, _, [a, ..]| a.trunc()));
    on_both_units("rndne", rounding, whole(|_, _, [a, ..]| a.round_ties_even()));

    let power = if kind == F16 { I16 } else { I32 };
    t.row("v_subrev", narrow, binary(kind, |alu, f, [a, b, ..]| alu.add(f, b, -a))
        .class(Class::FloatAdd).variant_of(VariantOf::Reversed("v_sub")).dual());
    t.row("v_fma",    ALL, basic(kind, Fma).dual_on(with_three_sources(kind)));
    t.row("v_fract",  ALL, unary(kind, |alu, f, [a, ..]| alu.fraction(f, a))
        .class(Class::Arithmetic).intrinsics(&["fract"]));
    t.row("v_ldexp",  ALL,
        float(kind, &[kind, power], |alu, f, [a, b, ..]| alu.ldexp(f, a, b as i32))
            .class(Class::Arithmetic).intrinsics(&["ldexp"]));
    t.row("v_frexp_mant", ALL, unary(kind, |_, _, [a, ..]| frexp(a).0).intrinsics(&["frexp.mant"]));
    t.row(&format!("v_frexp_exp_{}", power.suffix()), ALL,
        float(power, &[kind], |_, _, [a, ..]| frexp(a).1.into()).intrinsics(&["frexp.exp"]));

    let step = |function| selection(kind, 3, function).denormals(DenormalRule::ByMode);
    t.row("v_div_fixup", ALL,
        step(division::fix_up).keeping_half_on_gfx9().intrinsics(&["div.fixup"]));
    if kind == F16 {
        return t.row("v_div_fixup_legacy", GFX9, step(division::fix_up));
    }
    let scale =
        ternary(kind, division::scale).flag(FlagOutput::OfFloats(division::scales_quotient));
    let fmas = ternary(kind, division::fmas).extra(ExtraSource::Vcc).intrinsics(&["div.fmas"]);
    let broken = if kind == F64 { GFX6 } else { NONE };
    t.row("v_div_scale",  ALL - broken, scale);
    t.row("v_div_scale",  broken, scale.flag(FlagOutput::OfFloats(division::unusable_flag)));
    t.row("v_div_fmas",   ALL, fmas.denormals(DenormalRule::KeptInSources));
    t.row("v_trig_preop", ALL - narrow,
        float(kind, &[kind, U32], division::two_over_pi).intrinsics(&["trig.preop"]));
}

/// gfx12 adds `_num` to the names of those that prefer a number to a NaN.
#[rustfmt::skip]
fn extremes(t: &mut Typed, kind: ValueType) {
    let narrow = if kind == F64 { NONE } else { ALL };
    let of_three = if kind == F16 { Feature::Med3F16.chips() } else { narrow };
    let mut renamed = |start, chips, operation: AluOperation| {
        t.row(start, chips, operation);
        t.row(&format!("{start}_num"), chips & GFX12, operation);
    };
    let of_two = |function| selection(kind, 2, function).dual().dual_on(with_three_sources(kind));
    let (min, max) = (of_two(MIN).class(Class::Arithmetic), of_two(MAX).class(Class::FloatMaximum));
    let three =
        |function| selection(kind, 3, function).keeping_half_on_gfx9().class(Class::Arithmetic);
    renamed("v_min",  ALL,                        min);
    renamed("v_max",  ALL,                        max);
    renamed("s_min",  narrow & scalar_floats(), min.scalar());
    renamed("s_max",  narrow & scalar_floats(), max.scalar());
    renamed("v_min3", of_three, three(MIN3));
    renamed("v_max3", of_three, three(MAX3));
    renamed("v_med3", of_three,
        three(|alu, _, [a, b, c, _]| alu.median(a, b, c)).intrinsics(&["fmed3"]));
    let mixed = narrow & since(GFX11);
    renamed("v_minmax", mixed, three(|alu, _, [a, b, c, _]| alu.max(alu.min(a, b), c)));
    renamed("v_maxmin", mixed, three(|alu, _, [a, b, c, _]| alu.min(alu.max(a, b), c)));

    let two = |function| binary(kind, function).denormals(DenormalRule::OfSelection);
    let three = |function| ternary(kind, function).denormals(DenormalRule::OfSelection);
    let (newest, of_three) = (narrow & GFX12, if kind == F32 { GFX950 | GFX12 } else { GFX12 });
    t.row("v_minimum",  GFX12,             two(MINIMUM));
    t.row("v_maximum",  GFX12,             two(MAXIMUM));
    t.row("s_minimum",  newest,            two(MINIMUM).scalar());
    t.row("s_maximum",  newest,            two(MAXIMUM).scalar());
    t.row("v_minimum3", narrow & of_three, three(MINIMUM3));
    t.row("v_maximum3", narrow & of_three, three(MAXIMUM3));
    t.row("v_minimummaximum", newest, three(|_, _, [a, b, c, _]| maximum(minimum(a, b), c)));
    t.row("v_maximumminimum", newest, three(|_, _, [a, b, c, _]| minimum(maximum(a, b), c)));
}

#[rustfmt::skip]
fn approximations(t: &mut Typed, kind: ValueType) {
    let narrow = if kind == F64 { NONE } else { ALL };
    let denormals = if kind == F32 { DenormalRule::Flushed } else { DenormalRule::ByMode };
    let by_mode = |function| unary(kind, function).class(Class::Transcendental);
    let of = |function| by_mode(function).denormals(denormals);
    let reciprocal = of(|alu, f, [a, ..]| alu.reciprocal(f, a));
    let mut also_to_sgprs = |name, chips, operation: AluOperation| {
        t.row(&format!("v_{name}"), chips, operation);
        t.row(&format!("v_s_{name}"), narrow & GFX12, operation.scalar());
    };
    also_to_sgprs("rcp",  ALL,    reciprocal);
    also_to_sgprs("rsq",  ALL,    of(|alu, f, [a, ..]| alu.reciprocal_root(f, a)));
    also_to_sgprs("sqrt", ALL,    of(|alu, f, [a, ..]| alu.square_root(f, a)));
    also_to_sgprs("exp",  narrow, of(|alu, f, [a, ..]| alu.exp2(f, a)));
    also_to_sgprs("log",  narrow, of(|alu, f, [a, ..]| alu.log2(f, a)));
    t.row("v_sin", narrow, by_mode(|alu, f, [a, ..]| alu.sine(f, a)).intrinsics(&["sin"]));
    t.row("v_cos", narrow, by_mode(|alu, f, [a, ..]| alu.cosine(f, a)).intrinsics(&["cos"]));
    t.0.section("CDNA5 15.8");
    t.row("v_tanh", narrow & GFX1250,
        by_mode(|alu, f, [a, ..]| alu.tanh(f, a)).intrinsics(&["tanh"]));
    t.0.section("RDNA4 16.8");
    t.row("v_rcp_iflag", if kind == F32 { ALL } else { NONE }, reciprocal);
    if kind != F16 {
        t.0.section("VOP1Instructions.td");
        t.row("v_rsq_clamp", until(GFX7),
            of(|alu, f, [a, ..]| alu.reciprocal_root(f, a).clamp(-f.largest(), f.largest()))
                .intrinsics(&["rsq.clamp"]));
    }
}

/// The literal of an `ak` or `mk` form stands where it is used.
#[rustfmt::skip]
fn multiply_adds(t: &mut Table) {
    let fmac = |kind| basic(kind, Fma).layout(Accumulating);
    let vector_fmac = |kind| fmac(kind).variant_of(VariantOf::Tied("v_fma"));
    t.section("RDNA3 16.7");
    t.row("v_fmac_f16",  since(GFX10), vector_fmac(F16));
    t.row("v_fmac_f32",  Feature::FmacF32.chips(), vector_fmac(F32).dual());
    t.row("v_fmaak_f16", since(GFX10),  basic(F16, Fma)).alias("v_fmamk_f16", since(GFX10));
    t.row("v_fmaak_f32", since(GFX942), basic(F32, Fma).dual()).alias("v_fmamk_f32", since(GFX942));
    t.section("CDNA4 12.7");
    t.row("v_fmac_f64",  GFX90A | GFX94X | GFX1250, vector_fmac(F64));
    t.section("CDNA5 15.7");
    t.row("v_fmaak_f64", GFX1250, basic(F64, Fma)).alias("v_fmamk_f64", GFX1250);
    t.section("RDNA4 16.1");
    t.row("s_fmac_f16",  scalar_floats(), fmac(F16).scalar());
    t.row("s_fmac_f32",  scalar_floats(), fmac(F32).scalar());
    t.row("s_fmaak_f32", scalar_floats(), basic(F32, Fma).scalar())
        .alias("s_fmamk_f32", scalar_floats());

    t.section("Vega 12.7 and 12.12");
    for (kind, chips) in [(F16, Feature::MadF16.chips()), (F32, Feature::MadF32.chips())] {
        let (mad, mut t) = (unfused(kind, MAD), Typed(t, kind));
        t.row("v_mad",   chips, mad.intrinsics(&["fmad.ftz"]));
        t.row("v_madak", chips, mad);
        t.row("v_madmk", chips, mad);
        t.row("v_mac",   chips,
            mad.layout(Accumulating).variant_of(VariantOf::Tied("v_mad")));
    }
    t.row("v_mad_legacy_f16", GFX9,
        float(F16, &[F16; 3], MAD).denormals(DenormalRule::Flushed).class(UNFUSED));
    t.row("v_fma_legacy_f16", GFX9, float(F16, &[F16; 3], FMA).class(FUSED));

    let mad = |output, lowest| {
        let in_f32: FloatFunction = |alu, _, [a, b, c, _]| alu.mad(Format::F32, a * b, c);
        mix(output, in_f32, lowest).denormals(DenormalRule::OfMadMix).class(UNFUSED)
    };
    let [unfused, fused] = [Feature::MadMix, Feature::FmaMix].map(Feature::chips);
    t.section("Vega 12.10");
    t.row("v_mad_mix_f32",   unfused, mad(F32, 0));
    t.row("v_mad_mixlo_f16", unfused, mad(F16, 0));
    t.row("v_mad_mixhi_f16", unfused, mad(F16, 16));
    t.section("RDNA3 16.10");
    t.row("v_fma_mix_f32",   fused, fma_mix(F32, FMA, 0));
    t.row("v_fma_mixlo_f16", fused, fma_mix(F16, FMA_TO_HALF, 0)).pseudo("v_fma_mix_f16");
    t.row("v_fma_mixhi_f16", fused, fma_mix(F16, FMA_TO_HALF, 16));
}

fn mix(output: ValueType, function: FloatFunction, lowest: u32) -> AluOperation {
    float(output, &[F32; 3], function).layout(Mix(lowest))
}

fn fma_mix(output: ValueType, function: FloatFunction, lowest: u32) -> AluOperation {
    mix(output, function, lowest).denormals(DenormalRule::OfFmaMix).class(FUSED)
}

#[rustfmt::skip]
fn packed(t: &mut Table) {
    let mut row = |section, name, chips, operation: AluOperation| {
        t.section(section);
        t.row(name, chips, operation.layout(Packed));
    };
    let picking = |operation: AluOperation| operation.denormals(DenormalRule::OfSelection);
    let [halves, singles] = [Feature::PackedF16, Feature::PackedF32].map(Feature::chips);
    let min = selection(F16, 2, MIN).class(Class::Arithmetic);
    let max = selection(F16, 2, MAX).class(Class::FloatMaximum);
    row("RDNA3 16.10", "v_pk_add_f16",      halves,  basic(F16, Add));
    row("RDNA3 16.10", "v_pk_mul_f16",      halves,  basic(F16, Mul));
    row("RDNA3 16.10", "v_pk_fma_f16",      halves,  basic(F16, Fma));
    row("RDNA3 16.10", "v_pk_min_f16",      halves,  min);
    row("RDNA3 16.10", "v_pk_max_f16",      halves,  max);
    row("RDNA4 16.10", "v_pk_min_num_f16",  GFX12,   min);
    row("RDNA4 16.10", "v_pk_max_num_f16",  GFX12,   max);
    row("RDNA4 16.10", "v_pk_minimum_f16",  GFX12,   picking(binary(F16, MINIMUM)));
    row("RDNA4 16.10", "v_pk_maximum_f16",  GFX12,   picking(binary(F16, MAXIMUM)));
    row("CDNA4 12.10", "v_pk_minimum3_f16", SINCE_CDNA4, picking(ternary(F16, MINIMUM3)));
    row("CDNA4 12.10", "v_pk_maximum3_f16", SINCE_CDNA4, picking(ternary(F16, MAXIMUM3)));
    row("CDNA5 15.10", "v_pk_min3_num_f16", GFX1250, selection(F16, 3, MIN3));
    row("CDNA5 15.10", "v_pk_max3_num_f16", GFX1250, selection(F16, 3, MAX3));
    row("CDNA4 12.10", "v_pk_add_f32",      singles, basic(F32, Add));
    row("CDNA4 12.10", "v_pk_mul_f32",      singles, basic(F32, Mul));
    row("CDNA4 12.10", "v_pk_fma_f32",      singles, basic(F32, Fma));
    t.section("RDNA3 16.7");
    t.row("v_pk_fmac_f16", since(GFX908), basic(F16, Fma).layout(PackedAccumulating));
}

#[rustfmt::skip]
fn bfloats(t: &mut Table) {
    t.section("CDNA5 7.7 and 15.10");
    let mut packed = |name: &str, class, operation: AluOperation| {
        let operation = operation.class(class).denormals(DenormalRule::Kept).layout(Packed);
        t.row(&format!("v_pk_{name}_bf16"), GFX1250, operation);
    };
    packed("add", Class::FloatAdd,
        binary(BF16, |alu, f, [a, b, ..]| alu.to_nearest(f, sum_to_odd(a, b))));
    packed("mul", Class::FloatMultiply,
        binary(BF16, |alu, f, [a, b, ..]| alu.to_nearest(f, a * b)));
    packed("fma", FUSED,
        ternary(BF16, |alu, f, [a, b, c, _]| alu.to_nearest(f, sum_to_odd(a * b, c))));
    packed("min_num", Class::Arithmetic,   selection(BF16, 2, MIN));
    packed("max_num", Class::FloatMaximum, selection(BF16, 2, MAX));

    let mix = |output, function, lowest| fma_mix(output, function, lowest).mixing(Format::Bf16);
    t.row("v_fma_mix_f32_bf16", GFX1250, mix(F32, FMA, 0));
    t.row("v_fma_mixlo_bf16",   GFX1250, mix(BF16, FMA_TO_HALF, 0)).pseudo("v_fma_mix_bf16");
    t.row("v_fma_mixhi_bf16",   GFX1250, mix(BF16, FMA_TO_HALF, 16));

    t.section("CDNA5 15.8");
    let mut approximated = |name: &str, intrinsics, function| {
        let operation = unary(BF16, function).class(Class::Transcendental).intrinsics(intrinsics);
        t.row(&format!("v_{name}_bf16"), GFX1250, operation);
    };
    approximated("rcp",  &[],       |alu, f, [a, ..]| alu.reciprocal(f, a));
    approximated("rsq",  &[],       |alu, f, [a, ..]| alu.reciprocal_root(f, a));
    approximated("sqrt", &[],       |alu, f, [a, ..]| alu.square_root(f, a));
    approximated("exp",  &[],       |alu, f, [a, ..]| alu.exp2(f, a));
    approximated("log",  &[],       |alu, f, [a, ..]| alu.log2(f, a));
    approximated("sin",  &["sin"],  |alu, f, [a, ..]| alu.sine(f, a));
    approximated("cos",  &["cos"],  |alu, f, [a, ..]| alu.cosine(f, a));
    approximated("tanh", &["tanh"], |alu, f, [a, ..]| alu.tanh(f, a));
}

#[rustfmt::skip]
fn conversions(t: &mut Table) {
    let pairs = [
        (F32, I32, ALL), (F32, U32, ALL), (F32, F16, ALL), (F64, F32, ALL), (F64, I32, ALL),
        (F64, U32, ALL), (F16, I16, since(GFX8)), (F16, U16, since(GFX8)),
    ];
    t.section("RDNA4 16.3 and 16.8");
    for (first, second, chips) in pairs {
        for (to, from) in [(first, second), (second, first)] {
            let name = format!("cvt_{}_{}", to.suffix(), from.suffix());
            let conversion = AluOperation::new(to, &[from], AluFunction::Basic(Convert));
            t.row(&format!("v_{name}"), chips, conversion);
            if first == F32 {
                t.row(&format!("s_{name}"), scalar_floats(), conversion.scalar());
            }
        }
    }
    t.row("s_cvt_hi_f32_f16", scalar_floats(),
        float(F32, &[F16], CONVERT).layout(FromHighHalf).scalar());

    t.section("RDNA3 16.8");
    let of_word = |function| float(F32, &[U32], function);
    t.row("v_cvt_f32_ubyte0", ALL, of_word(|_, _, [a, ..]| (a as u32 & 0xff).into()));
    t.row("v_cvt_f32_ubyte1", ALL, of_word(|_, _, [a, ..]| (a as u32 >> 8 & 0xff).into()));
    t.row("v_cvt_f32_ubyte2", ALL, of_word(|_, _, [a, ..]| (a as u32 >> 16 & 0xff).into()));
    t.row("v_cvt_f32_ubyte3", ALL, of_word(|_, _, [a, ..]| (a as u32 >> 24).into()));
    t.row("v_cvt_off_f32_i4", ALL, float(F32, &[ValueType::Signed(4)], |_, _, [a, ..]| a / 16.0)
        .intrinsics(&["cvt.off.f32.i4"]));
    t.row("v_cvt_flr_i32_f32", ALL, float(I32, &[F32], |_, _, [a, ..]| a.floor()))
        .alias("v_cvt_floor_i32_f32", since(GFX11));
    t.row("v_cvt_rpi_i32_f32", ALL, float(I32, &[F32], |_, _, [a, ..]| (a + 0.5).floor()))
        .alias("v_cvt_nearest_i32_f32", since(GFX11));
    t.row("v_cvt_norm_i16_f16", since(GFX9), float(I16, &[F16], |_, _, [a, ..]| signed_norm(a)));
    t.row("v_cvt_norm_u16_f16", since(GFX9), float(U16, &[F16], |_, _, [a, ..]| unsigned_norm(a)));

    t.section("CDNA4 12.8");
    t.row("v_cvt_f32_bf16", SINCE_CDNA4,
        int(F32, &[BF16], |[a, ..], _| a << 16).class(Class::FloatResize));
}

#[rustfmt::skip]
fn packing_conversions(t: &mut Table) {
    let pair = |to, from, function| float(to, &[from], function).layout(Pair);
    let toward_zero = pair(F16, F32, |_, f, [a, ..]| f.round_toward_zero(a));
    t.section("RDNA3 16.12");
    t.row("v_pack_b32_f16",      since(GFX9),  pair(F16, F16, CONVERT).class(Class::Pack));
    t.row("v_cvt_pk_i16_f32",    since(GFX11), pair(I16, F32, CONVERT));
    t.row("v_cvt_pk_u16_f32",    since(GFX11), pair(U16, F32, CONVERT));
    t.row("v_cvt_pk_u8_f32",     ALL,
        float(U32, &[F32, U32, U32], insert_byte).intrinsics(&["cvt.pk.u8.f32"]));
    t.row("v_cvt_pkrtz_f16_f32", ALL, toward_zero.intrinsics(&["cvt.pkrtz"]))
        .alias("v_cvt_pk_rtz_f16_f32", since(GFX11));
    for (from, chips) in [(F16, since(GFX9)), (F32, ALL)] {
        let mut row = |to: ValueType, function, intrinsics| {
            let types = format!("{}_{}", to.suffix(), from.suffix());
            let operation = pair(to, from, function).intrinsics(intrinsics);
            t.row(&format!("v_cvt_pknorm_{types}"), chips, operation)
                .alias(&format!("v_cvt_pk_norm_{types}"), since(GFX11));
        };
        row(I16, |_, _, [a, ..]| signed_norm(a),   &["cvt.pknorm.i16"]);
        row(U16, |_, _, [a, ..]| unsigned_norm(a), &["cvt.pknorm.u16"]);
    }
    t.section("RDNA4 16.1");
    t.row("s_cvt_pk_rtz_f16_f32", scalar_floats(), toward_zero.scalar());
    t.section("CDNA4 12.11");
    let to_nearest: FloatFunction = |alu, f, [a, ..]| alu.to_nearest(f, a);
    let nearest = |to| pair(to, F32, to_nearest).class(Class::FloatResize);
    t.row("v_cvt_pk_f16_f32",  SINCE_CDNA4, nearest(F16));
    t.row("v_cvt_pk_bf16_f32", SINCE_CDNA4, nearest(BF16));
}

#[rustfmt::skip]
fn graphics(t: &mut Table) {
    t.section("RDNA3 16.12");
    t.row("v_cubeid_f32", ALL, ternary(F32, |_, _, xyz| cube(xyz)[0]).intrinsics(&["cubeid"]));
    t.row("v_cubesc_f32", ALL, ternary(F32, |_, _, xyz| cube(xyz)[1]).intrinsics(&["cubesc"]));
    t.row("v_cubetc_f32", ALL, ternary(F32, |_, _, xyz| cube(xyz)[2]).intrinsics(&["cubetc"]));
    t.row("v_cubema_f32", ALL, ternary(F32, |_, _, xyz| cube(xyz)[3]).intrinsics(&["cubema"]));

    let mul = binary(F32, |_, _, [a, b, ..]| legacy_product(a, b)).class(Class::FloatMultiply);
    let fma = ternary(F32, |alu, f, [a, b, c, _]| alu.add(f, legacy_product(a, b), c)).class(FUSED);
    t.row("v_mul_legacy_f32", ALL, mul.intrinsics(&["fmul.legacy"]).dual())
        .alias("v_mul_dx9_zero_f32", since(GFX11));
    t.row("v_fma_legacy_f32", since(GFX1030), fma.intrinsics(&["fma.legacy"]))
        .alias("v_fma_dx9_zero_f32", since(GFX11));
    t.row("v_fmac_legacy_f32", GFX1030 | GFX11, fma.layout(Accumulating))
        .alias("v_fmac_dx9_zero_f32", GFX11);

    t.section("RDNA1 12.7 and 12.12");
    let mad = unfused(F32, |alu, f, [a, b, c, _]| alu.mad(f, legacy_product(a, b), c));
    t.row("v_mad_legacy_f32", Feature::MadF32.chips(),               mad);
    t.row("v_mac_legacy_f32", until(GFX7) | GFX101X, mad.layout(Accumulating));

    t.section("AMDGPUInstrInfo.td");
    let legacy = |function| selection(F32, 2, function);
    t.row("v_min_legacy_f32", until(GFX7), legacy(|_, _, [a, b, ..]| if a < b { a } else { b }));
    t.row("v_max_legacy_f32", until(GFX7), legacy(|_, _, [a, b, ..]| if a >= b { a } else { b }));
}
