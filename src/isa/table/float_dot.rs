//! The dot products of floats.

use super::*;
use crate::isa::alu::DenormalRule;
use crate::isa::float::small::SmallFormat;
use crate::isa::matrix::{MatrixElement, float_dot};
use crate::isa::operation::DotLayout;

const HALF: MatrixElement = MatrixElement::Float(Format::F16);
const BRAIN: MatrixElement = MatrixElement::Float(Format::Bf16);
const FP8: MatrixElement = MatrixElement::Small(SmallFormat::Fp8);
const BF8: MatrixElement = MatrixElement::Small(SmallFormat::Bf8);

const OF_HALVES: FloatFunction = |alu, f, s| float_dot(alu, [HALF; 2], f, s);
const OF_BRAINS: FloatFunction = |alu, f, s| float_dot(alu, [BRAIN; 2], f, s);

fn dot(sum: ValueType, layout: DotLayout, function: FloatFunction) -> AluOperation {
    AluOperation::new(sum, &[U32, U32, sum], AluFunction::Selection(function))
        .layout(Dot(layout))
        .denormals(DenormalRule::Kept)
        .class(Class::DotProduct)
}

#[rustfmt::skip]
pub(super) fn fill(t: &mut Table) {
    use DotLayout::{Bytes, Halves, Narrow, Tied};
    let (half, brain) = (Format::F16, Format::Bf16);
    t.section("CDNA4 12.7 and 12.10");
    t.row("v_dot2_f32_f16", GFX906.to(GFX950) | GFX1011.to(GFX1200),
        dot(F32, Halves(half), OF_HALVES).intrinsics(&["fdot2"]));
    t.row("v_dot2_f32_bf16", GFX950 | GFX11 | GFX1200,
        dot(F32, Halves(brain), OF_BRAINS).intrinsics(&["fdot2.f32.bf16", "fdot2c.f32.bf16"]));
    t.row("v_dot2c_f32_f16", GFX908.to(GFX950) | GFX1011 | GFX1030,
        dot(F32, Tied(half), OF_HALVES));
    t.row("v_dot2c_f32_bf16", GFX950, dot(F32, Tied(brain), OF_BRAINS));

    t.section("RDNA3 16.7, 16.11 and 16.12");
    t.row("v_dot2acc_f32_f16",  GFX11 | GFX1200, dot(F32, Tied(half), OF_HALVES).dual());
    t.row("v_dot2acc_f32_bf16", GFX11 | GFX1200, dot(F32, Tied(brain), OF_BRAINS).dual());
    t.row("v_dot2_f16_f16", GFX11 | GFX1200,
        dot(F16, Narrow(half), OF_HALVES).intrinsics(&["fdot2.f16.f16"]));
    t.row("v_dot2_bf16_bf16", GFX11 | GFX1200,
        dot(BF16, Narrow(brain), OF_BRAINS).intrinsics(&["fdot2.bf16.bf16"]));

    t.section("RDNA4 16.10");
    let mut of_bytes = |name, function| t.namesakes(name, GFX1200, dot(F32, Bytes, function));
    of_bytes("dot4_f32_fp8_fp8", |alu, f, s| float_dot(alu, [FP8, FP8], f, s));
    of_bytes("dot4_f32_fp8_bf8", |alu, f, s| float_dot(alu, [FP8, BF8], f, s));
    of_bytes("dot4_f32_bf8_fp8", |alu, f, s| float_dot(alu, [BF8, FP8], f, s));
    of_bytes("dot4_f32_bf8_bf8", |alu, f, s| float_dot(alu, [BF8, BF8], f, s));
}
