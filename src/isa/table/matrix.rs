//! The matrix instructions: MFMA and SMFMAC up to gfx950, and WMMA and SWMMAC from gfx11 on.
//!
//! An instruction and its intrinsic are named after the shape and the types, so the rows are
//! spelled out from lists of those.

use itertools::iproduct;

use super::*;
use crate::isa::assumption::Assumption;
use crate::isa::float::small::SmallFormat::{Bf8, Fp4, Fp8};
use crate::isa::matrix::MatrixElement::{self, Float, Signed, Small, Unsigned, Xf32};
use crate::isa::matrix::{
    MatrixControls, MatrixFamily, MatrixOperation, MatrixPipeline, MatrixShape, Summation,
};

const HALF: MatrixElement = Float(Format::F16);
const BFLOAT: MatrixElement = Float(Format::Bf16);
const SINGLE: MatrixElement = Float(Format::F32);
const DOUBLE: MatrixElement = Float(Format::F64);
const BYTE: MatrixElement = Signed(8);
const WORD: MatrixElement = Signed(32);

type FactorTypes = [MatrixElement; 2];

pub(super) fn fill(t: &mut Table) {
    t.section("CDNA4 7.1");
    for chip in [GFX908, GFX90A, GFX942, GFX950] {
        first_mfma(t, chip);
    }
    for chip in [GFX942, GFX950] {
        t.section("CDNA4 7.1");
        later_mfma(t, chip);
        t.section("CDNA4 7.5");
        smfmac(t, chip);
    }
    t.section("CDNA4 7.2");
    any_format_mfma(t);
    t.section("RDNA3 7.9");
    wmma(t, GFX11);
    t.section("RDNA4 7.12");
    wmma(t, GFX1200);
    t.section("CDNA5 7.12");
    cdna5_wmma(t);
    any_format_wmma(t);
}

/// Those of gfx908 and gfx90a. gfx942 has renamed them, and takes the old names too.
fn first_mfma(t: &mut Table, chip: Chips) {
    // Each with the k of its shapes that have several blocks, and the end of its old name.
    let types = [
        (SINGLE, 1, "", GFX908.to(GFX950)),
        (HALF, 4, "", GFX908.to(GFX950)),
        (BYTE, 4, "", GFX908.to(GFX950)),
        (BFLOAT, 2, "", GFX908 | GFX90A),
        (BFLOAT, 4, "_1k", GFX90A.to(GFX950)),
    ];
    let shapes = [(32, 2), (16, 4), (4, 16), (32, 1), (16, 1)];
    for ((factor, k, ending, chips), (size, blocks)) in iproduct!(types, shapes) {
        let is_dropped = factor == BYTE && blocks == 1 && chip.overlaps(GFX94X);
        if chips.overlaps(chip) && !is_dropped {
            let shape = MatrixShape { size, k: k * (64 / (size * blocks)), blocks };
            renamed(t, chip, mfma(chip, shape, [factor; 2], false), ending);
        }
    }
    for (size, blocks) in [(16, 1), (4, 4)].into_iter().filter(|_| chip != GFX908) {
        renamed(t, chip, mfma(chip, MatrixShape { size, k: 4, blocks }, [DOUBLE; 2], false), "");
    }
}

fn renamed(t: &mut Table, chip: Chips, operation: MatrixOperation, ending: &str) {
    let old = old_name(&operation) + ending;
    t.matrix(&old, chip, operation).alias(&name(&operation), chip & GFX94X);
    if !ending.is_empty() {
        t.alias(&old_name(&operation), chip & GFX94X);
    }
}

fn later_mfma(t: &mut Table, chip: Chips) {
    // Each with the k of its shape of 32 by 32.
    let mut types = vec![([BYTE; 2], 16)];
    types.extend(eight_bit_pairs(chip).map(|pair| (pair, 16)));
    match chip {
        GFX942 => types.push(([Xf32; 2], 4)),
        _ => types.extend([([HALF; 2], 16), ([BFLOAT; 2], 16), ([BYTE; 2], 32)]),
    }
    for ((factors, k), size) in iproduct!(types, [32, 16]) {
        let operation = mfma(chip, one_block(size, k), factors, false);
        t.matrix(&name(&operation), chip, operation);
    }
}

fn smfmac(t: &mut Table, chip: Chips) {
    let types = [HALF, BFLOAT, BYTE].map(|it| [it; 2]).into_iter().chain(eight_bit_pairs(chip));
    let widths: &[u32] = if chip == GFX950 { &[256, 512] } else { &[256] };
    for (factors, width, size) in iproduct!(types, widths, [32, 16]) {
        let k = (width / factors[0].bits()) as u8;
        let operation = mfma(chip, one_block(size, k), factors, true);
        t.matrix(&name(&operation), chip, operation);
    }
}

fn any_format_mfma(t: &mut Table) {
    for size in [32, 16] {
        let plain = mfma(GFX950, one_block(size, 64), [Small(Fp8); 2], false);
        let ending = format!("f32_{size}x{size}x{}_f8f6f4", plain.shape.k);
        let with = |controls| MatrixOperation { controls, ..plain };
        t.row(&format!("v_mfma_{ending}"), GFX950, with(MatrixControls::Formats));
        t.matrix(&format!("v_mfma_scale_{ending}"), GFX950, with(MatrixControls::ScaledFormats));
    }
}

/// `k` is that of the shape of 32 by 32, which reads as many registers.
fn one_block(size: u8, k: u8) -> MatrixShape {
    MatrixShape { size, k: k * (32 / size), blocks: 1 }
}

fn eight_bit_pairs(chip: Chips) -> [FactorTypes; 4] {
    let [fp8, bf8] = [Fp8, Bf8].map(|it| Small(if chip == GFX942 { it.fnuz() } else { it }));
    [[fp8, fp8], [fp8, bf8], [bf8, fp8], [bf8, bf8]]
}

fn mfma(chip: Chips, shape: MatrixShape, factors: FactorTypes, is_sparse: bool) -> MatrixOperation {
    let is_recent = chip.overlaps(GFX94X);
    let (sum, pipeline) = match factors[0] {
        DOUBLE => (DOUBLE, MatrixPipeline::Dgemm),
        SINGLE if is_recent => (SINGLE, MatrixPipeline::Sgemm),
        BYTE => (WORD, MatrixPipeline::Xdl),
        _ => (SINGLE, MatrixPipeline::Xdl),
    };
    // CDNA4, tables 28 and 33, and AMD's matrix instruction calculator for the older chips.
    let passes = match pipeline {
        MatrixPipeline::Dgemm => (if shape.size == 4 { 4 } else { 8 }) << u8::from(chip == GFX950),
        MatrixPipeline::Xdl if is_recent && shape.blocks == 1 => shape.size / 4,
        _ => shape.size / 2,
    };
    let controls = match pipeline {
        _ if is_sparse => MatrixControls::IndexSet,
        MatrixPipeline::Dgemm if is_recent => MatrixControls::Negation,
        _ => MatrixControls::Broadcast,
    };
    // So many factors fill one register of each lane that has a part of the row.
    let per_register = (shape.k / (64 / (shape.size * shape.blocks))).min(4);
    let flushes = (Assumption::Cdna2MatricesFlush, Summation::Exact);
    let is_exact = (Assumption::UnmeasuredMatricesAreExact, Summation::Cdna3);
    let (summation, step, doubt) = match (factors[0], chip) {
        (BYTE, _) => (Summation::Integer, shape.k, None),
        (SINGLE | DOUBLE, _) => (Summation::Fused, 1, None),
        (_, GFX908) => (Summation::Exact, per_register, None),
        (_, GFX90A) => (Summation::Pairwise, per_register, Some(flushes)),
        _ if is_sparse || chip == GFX950 => (Summation::Exact, shape.k, Some(is_exact)),
        (Small(_), _) => (Summation::Cdna3Interleaved, 16, None),
        (Xf32, _) => (Summation::Cdna3, 4, None),
        _ => (Summation::Cdna3, 8, None),
    };
    let (family, pipeline) = (MatrixFamily::Mfma, Some(pipeline));
    MatrixOperation {
        family,
        shape,
        factors,
        sum,
        result: sum,
        is_sparse,
        controls,
        pipeline,
        passes,
        summation,
        step,
        doubt,
    }
}

fn wmma(t: &mut Table, chips: Chips) {
    // Each with its k, if it is dense.
    let mut types = vec![
        ([HALF; 2], SINGLE, 16),
        ([BFLOAT; 2], SINGLE, 16),
        ([HALF; 2], HALF, 16),
        ([BFLOAT; 2], BFLOAT, 16),
        ([Unsigned(8); 2], WORD, 16),
        ([Unsigned(4); 2], WORD, 16),
    ];
    let is_rdna4 = chips == GFX1200;
    if is_rdna4 {
        types.push(([Unsigned(4); 2], WORD, 32));
        types.extend(eight_bit_pairs(chips).map(|pair| (pair, SINGLE, 16)));
    }
    let sparsities: &[bool] = if is_rdna4 { &[false, true] } else { &[false] };
    for ((factors, sum, k), &is_sparse) in iproduct!(types, sparsities) {
        let (summation, step) = match (factors[0], is_rdna4) {
            (Unsigned(bits), false) => (Summation::Integer, 16 / bits as u8),
            (Unsigned(_), true) => (Summation::Integer, k / 2),
            (_, false) => (Summation::Rdna3, 2),
            (Small(_), true) => (Summation::Rdna4(4), 8),
            (_, true) => (Summation::Rdna4(2), 4),
        };
        let operation = MatrixOperation {
            family: if is_rdna4 { MatrixFamily::Rdna4Wmma } else { MatrixFamily::Rdna3Wmma },
            shape: MatrixShape { size: 16, k: k << u8::from(is_sparse), blocks: 1 },
            factors,
            sum,
            result: sum,
            is_sparse,
            controls: MatrixControls::Packed,
            pipeline: None,
            passes: 0,
            summation,
            step,
            doubt: None,
        };
        t.matrix(&name(&operation), chips, operation);
    }
}

fn cdna5_wmma(t: &mut Table) {
    // Each with its k, if it is dense.
    let mut types = vec![([Unsigned(8); 2], WORD, 64)];
    for factor in [HALF, BFLOAT] {
        types.extend([SINGLE, factor].map(|sum| ([factor; 2], sum, 32)));
    }
    for (pair, sum) in iproduct!(eight_bit_pairs(GFX1250), [SINGLE, HALF]) {
        types.push((pair, sum, 64));
        let long = cdna5(pair, sum, 128, false);
        t.matrix(&name(&long), GFX1250, long);
    }
    for ((factors, sum, k), is_sparse) in iproduct!(types, [false, true]) {
        let operation = cdna5(factors, sum, k << u8::from(is_sparse), is_sparse);
        t.matrix(&name(&operation), GFX1250, operation);
    }
    let single = cdna5([SINGLE; 2], SINGLE, 4, false);
    t.matrix(&name(&single), GFX1250, single);
    let narrowing = MatrixOperation { result: BFLOAT, ..cdna5([BFLOAT; 2], SINGLE, 32, false) };
    t.matrix("v_wmma_bf16f32_16x16x32_bf16", GFX1250, narrowing);
    // Its result takes the place of its addend, and LLVM gives both the type f32.
    t.matrix("v_swmmac_bf16f32_16x16x64_bf16", GFX1250, cdna5([BFLOAT; 2], SINGLE, 64, true));
}

fn any_format_wmma(t: &mut Table) {
    let scales = [("", None), ("_scale", Some(32)), ("_scale16", Some(16))];
    let shapes = [("16x16x128_f8f6f4", 1), ("32x16x128_f4", 2)];
    for ((scale, scale_block), (ending, blocks)) in iproduct!(scales, shapes) {
        let mut operation = cdna5([Small(Fp4); 2], SINGLE, 128, false);
        operation.controls = MatrixControls::Named { has_formats: blocks == 1, scale_block };
        operation.shape.blocks = blocks;
        t.matrix(&format!("v_wmma{scale}_f32_{ending}"), GFX1250, operation);
    }
}

fn cdna5(factors: FactorTypes, sum: MatrixElement, k: u8, is_sparse: bool) -> MatrixOperation {
    let is_exact = (Assumption::UnmeasuredMatricesAreExact, Summation::Rdna4(4));
    let (summation, step, doubt) = match factors[0] {
        Unsigned(_) => (Summation::Integer, k, None),
        SINGLE => (Summation::Fused, 1, None),
        _ => (Summation::Exact, k, Some(is_exact)),
    };
    MatrixOperation {
        family: MatrixFamily::Cdna5Wmma,
        shape: MatrixShape { size: 16, k, blocks: 1 },
        factors,
        sum,
        result: sum,
        is_sparse,
        controls: MatrixControls::Named { has_formats: false, scale_block: None },
        pipeline: (factors[0] != SINGLE).then_some(MatrixPipeline::Xdl),
        passes: (if is_sparse { 2 } else { 4 }) << u8::from(sum == WORD),
        summation,
        step,
        doubt,
    }
}

impl Table {
    /// A row after which an intrinsic is named.
    fn matrix(&mut self, mnemonic: &str, chips: Chips, operation: MatrixOperation) -> &mut Self {
        let intrinsic = mnemonic.trim_start_matches("v_").replace('_', ".");
        self.matrices.entry(intrinsic).or_default().push((chips, operation));
        self.row(mnemonic, chips, operation)
    }
}

/// Such as `v_mfma_f32_32x32x4_2b_f16`.
fn name(operation: &MatrixOperation) -> String {
    let blocks = match operation.shape.blocks {
        1 => String::new(),
        blocks => format!("_{blocks}b"),
    };
    let factors = match operation.factors {
        [a @ Small(_), b] => format!("{}_{}", type_name(a), type_name(b)),
        [both, _] => type_name(both),
    };
    format!("{}{blocks}_{factors}", name_up_to_shape(operation))
}

/// Such as `v_mfma_f32_32x32x4f16`.
fn old_name(operation: &MatrixOperation) -> String {
    name_up_to_shape(operation) + &type_name(operation.factors[0])
}

fn name_up_to_shape(operation: &MatrixOperation) -> String {
    let stem = match (operation.family, operation.is_sparse) {
        (MatrixFamily::Mfma, false) => "mfma",
        (MatrixFamily::Mfma, true) => "smfmac",
        (_, false) => "wmma",
        (_, true) => "swmmac",
    };
    let MatrixShape { size, k, .. } = operation.shape;
    format!("v_{stem}_{}_{size}x{size}x{k}", type_name(operation.sum))
}

fn type_name(element: MatrixElement) -> String {
    match element {
        Float(format) => ValueType::Float(format).suffix(),
        Xf32 => "xf32".to_owned(),
        Small(format) => if format.precision() == 4 { "fp8" } else { "bf8" }.to_owned(),
        Signed(bits) => format!("i{bits}"),
        Unsigned(bits) => format!("iu{bits}"),
    }
}
