//! The vector ALU's integer instructions.

use super::*;
use crate::isa::alu::BasicInteger::*;
use crate::isa::alu::integer::*;
use crate::isa::alu::{BasicInteger, FlagOutput};
use crate::isa::operation::{ExtraSource, RelativeIndex};

const MUL_HIGH: IntegerFunction = |[a, b, ..], _| (a * b) >> 32;
const MIN: IntegerFunction = |[a, b, ..], _| a.min(b);
const MAX: IntegerFunction = |[a, b, ..], _| a.max(b);
const MIN3: IntegerFunction = |[a, b, c, _], _| a.min(b).min(c);
const MAX3: IntegerFunction = |[a, b, c, _], _| a.max(b).max(c);

fn simple(output: ValueType, sources: &[ValueType], function: BasicInteger) -> AluOperation {
    AluOperation::new(output, sources, AluFunction::Simple(function))
}

fn binary(kind: ValueType, function: IntegerFunction) -> AluOperation {
    int(kind, &[kind; 2], function)
}

fn ternary(kind: ValueType, function: IntegerFunction) -> AluOperation {
    int(kind, &[kind; 3], function).keeping_half_on_gfx9()
}

pub(super) fn fill(t: &mut Table) {
    moves(t);
    sums(t);
    products(t);
    extremes(t);
    newer_extremes(t);
    shifts(t);
    logic(t);
    parts(t);
}

#[rustfmt::skip]
fn moves(t: &mut Table) {
    let copy = simple(U32, &[U32], Move);
    let swap = |kind| simple(kind, &[kind], Move).layout(Swap).class(Class::Other);
    // The sources are typed as floats, since they take `neg` and `abs`.
    let select = |output, kind| simple(output, &[kind; 2], Select).extra(ExtraSource::LaneMask);
    t.section("RDNA3 16.8");
    t.row("v_mov_b32",        ALL,          copy.dual());
    t.row("v_mov_b16",        since(GFX11), simple(U16, &[U16], Move));
    t.row("v_swap_b32",       since(GFX9),  swap(U32));
    t.row("v_swap_b16",       since(GFX11), swap(U16));
    t.row("v_movrels_b32",    ALL - GFX9,   copy.relative(RelativeIndex::Source));
    t.row("v_movreld_b32",    ALL - GFX9,   copy.relative(RelativeIndex::Destination));
    t.row("v_movrelsd_b32",   ALL - GFX9,   copy.relative(RelativeIndex::Both));
    t.row("v_movrelsd_2_b32", since(GFX10), copy.relative(RelativeIndex::Separately));
    t.row("v_cvt_i32_i16",    since(GFX11), simple(I32, &[I16], Move));
    t.row("v_cvt_u32_u16",    since(GFX11), simple(U32, &[U16], Move));

    t.section("RDNA3 16.12");
    t.row("v_cndmask_b32", ALL,          select(U32, F32).dual()).pseudo("v_cndmask_b64");
    t.row("v_cndmask_b16", since(GFX11), select(U16, F16));

    t.section("CDNA4 12.8 and 12.10");
    t.row("v_mov_b64",           GFX94X | GFX1250,  simple(U64, &[U64], Move));
    t.row("v_pk_mov_b32",        GFX90A | GFX94X,   copy.layout(PackedMove));
    t.row("v_accvgpr_mov_b32",   GFX90A | GFX94X,   copy);
    t.row("v_accvgpr_read_b32",  GFX908.to(GFX950), copy);
    t.row("v_accvgpr_write_b32", GFX908.to(GFX950), copy);
}

/// `v_add_u32` has a carry on gfx8 and none on gfx9. `v_add_i32` has one only on gfx6 and gfx7.
#[rustfmt::skip]
fn sums(t: &mut Table) {
    let sums = [("add", "addc", Add), ("sub", "subb", Sub), ("subrev", "subbrev", SubReversed)];
    for (name, name_with_carry, function) in sums {
        let sum = |kind| simple(kind, &[kind; 2], function).saturable();
        let plain = match function {
            Add => sum(U32).dual(),
            Sub => sum(U32).dual_on(GFX1250),
            _ => sum(U32),
        };
        let carrying = sum(U32).flag(FlagOutput::Carry);
        t.section("Vega 12.7, and RDNA3 16.12");
        t.row(&format!("v_{name}_u32"), GFX9, plain)
            .alias(&format!("v_{name}_nc_u32"), since(GFX10));
        t.row(&format!("v_{name}_co_u32"), since(GFX9), carrying)
            .alias(&format!("v_{name}_u32"), GFX8)
            .alias(&format!("v_{name}_i32"), until(GFX7));
        t.row(&format!("v_{name}_co_ci_u32"), since(GFX10), carrying.extra(ExtraSource::LaneMask))
            .alias(&format!("v_{name_with_carry}_co_u32"), GFX9)
            .alias(&format!("v_{name_with_carry}_u32"), until(GFX8));
        t.row(&format!("v_{name}_u16"), GFX8 | GFX9, sum(U16));
        if name == "subrev" {
            continue;
        }
        t.alias(&format!("v_{name}_nc_u16"), since(GFX10));
        for kind in [I16, I32] {
            t.row(&format!("v_{name}_{}", kind.suffix()), GFX9, sum(kind).keeping_half_on_gfx9())
                .alias(&format!("v_{name}_nc_{}", kind.suffix()), since(GFX10));
        }
        t.section("CDNA5 15.7");
        t.row(&format!("v_{name}_nc_u64"), GFX1250, sum(U64));
        t.section("RDNA3 16.10");
        t.row(&format!("v_pk_{name}_i16"), since(GFX9), sum(I16).layout(Packed));
        t.row(&format!("v_pk_{name}_u16"), since(GFX9), sum(U16).layout(Packed));
    }

    t.section("RDNA3 16.12");
    let of = |class, function| ternary(U32, function).class(class);
    t.row("v_add3_u32",     since(GFX9), of(Class::Arithmetic, |[a, b, c, _], _| a + b + c));
    t.row("v_xad_u32",      since(GFX9), of(Class::Arithmetic, |[a, b, c, _], _| (a ^ b) + c));
    t.row("v_lshl_add_u32", since(GFX9), simple(U32, &[U32; 3], LeftAdd).class(Class::Bitwise));
    t.row("v_add_lshl_u32", since(GFX9),
        of(Class::Arithmetic, |[a, b, c, _], n| (a + b) << count(c, n)));

    t.section("CDNA4 12.11");
    t.row("v_lshl_add_u64", GFX94X | GFX1250,
        simple(U64, &[U64, U32, U64], ShortLeftAdd).class(Class::Other));
}

#[rustfmt::skip]
fn products(t: &mut Table) {
    let mad = |kind| simple(kind, &[kind; 3], Mad).keeping_half_on_gfx9().saturable();
    t.section("RDNA3 16.12");
    t.row("v_mul_lo_u16",     since(GFX8), simple(U16, &[U16; 2], Mul));
    t.row("v_mul_lo_u32",     ALL, simple(U32, &[U32; 2], Mul))
        .alias("v_mul_lo_i32", until(GFX101X));
    t.row("v_mul_hi_u32",     ALL, binary(U32, MUL_HIGH).class(Class::Arithmetic));
    t.row("v_mul_hi_i32",     ALL, binary(I32, MUL_HIGH).class(Class::Arithmetic));
    t.row("v_mul_u32_u24",    ALL, simple(U32, &[U24; 2], Mul).saturable()
        .intrinsics(&["mul.u24"]));
    t.row("v_mul_i32_i24",    ALL, simple(I32, &[I24; 2], Mul).saturable()
        .intrinsics(&["mul.i24"]));
    t.row("v_mul_hi_u32_u24", ALL, int(U32, &[U24; 2], MUL_HIGH).intrinsics(&["mulhi.u24"]));
    t.row("v_mul_hi_i32_i24", ALL, int(I32, &[I24; 2], MUL_HIGH).intrinsics(&["mulhi.i24"]));
    t.row("v_mad_u32_u24",    ALL, simple(U32, &[U24, U24, U32], Mad).saturable());
    t.row("v_mad_i32_i24",    ALL, simple(I32, &[I24, I24, I32], Mad).saturable());
    t.row("v_mad_u16",        since(GFX8), mad(U16));
    t.row("v_mad_i16",        since(GFX8), mad(I16));
    t.row("v_mad_u32_u16",    since(GFX9), simple(U32, &[U16, U16, U32], Mad).saturable());
    t.row("v_mad_i32_i16",    since(GFX9), simple(I32, &[I16, I16, I32], Mad).saturable());
    // On some chips, the result of these must not overlap a source.
    let wide = |narrow, wide| simple(wide, &[narrow, narrow, wide], Mad)
        .flag(FlagOutput::Carry).saturable().class(Class::Other);
    t.row("v_mad_u64_u32", since(GFX7), wide(U32, U64)).alias("v_mad_co_u64_u32", GFX12);
    t.row("v_mad_i64_i32", since(GFX7), wide(I32, I64)).alias("v_mad_co_i64_i32", GFX12);

    t.section("CDNA5 15.7 and 15.14");
    let without_carry = |narrow, wide| simple(wide, &[narrow, narrow, wide], Mad).saturable();
    t.row("v_mad_u32",        GFX1250, simple(U32, &[U32; 3], Mad));
    t.row("v_mad_nc_u64_u32", GFX1250, without_carry(U32, U64));
    t.row("v_mad_nc_i64_i32", GFX1250, without_carry(I32, I64));
    t.row("v_mul_u64",        GFX1250,
        binary(U64, |[a, b, ..], _| a.wrapping_mul(b)).class(Class::Arithmetic));

    t.section("Vega 12.12");
    t.row("v_mad_legacy_u16", GFX9, simple(U16, &[U16; 3], Mad).saturable());
    t.row("v_mad_legacy_i16", GFX9, simple(I16, &[I16; 3], Mad).saturable());

    t.section("RDNA3 16.10");
    t.row("v_pk_mul_lo_u16", since(GFX9), simple(U16, &[U16; 2], Mul).layout(Packed));
    t.row("v_pk_mad_u16",    since(GFX9), mad(U16).layout(Packed));
    t.row("v_pk_mad_i16",    since(GFX9), mad(I16).layout(Packed));

    let dots = GFX906.to(GFX950) | since(GFX1011);
    let of = |addend, function| int(addend, &[U32, U32, addend], function)
        .saturable().class(Class::DotProduct);
    t.row("v_dot4_u32_u8",  dots,         of(U32, |s, _| dot(s, 8, 0)).intrinsics(&["udot4"]));
    t.row("v_dot8_u32_u4",  dots,         of(U32, |s, _| dot(s, 4, 0)).intrinsics(&["udot8"]));
    t.row("v_dot4_i32_iu8", since(GFX11), of(I32, |s, _| dot(s, 8, s[3]))
        .extra(ExtraSource::Signs).intrinsics(&["sdot4", "sudot4"]));
    t.row("v_dot8_i32_iu4", since(GFX11), of(I32, |s, _| dot(s, 4, s[3]))
        .extra(ExtraSource::Signs).intrinsics(&["sdot8", "sudot8"]));

    t.section("CDNA4 12.7 and 12.10");
    let older = dots & until(GFX10);
    let [by_16, by_8, by_4] =
        [of(I32, |s, _| dot(s, 16, 3)), of(I32, |s, _| dot(s, 8, 3)), of(I32, |s, _| dot(s, 4, 3))];
    t.row("v_dot2_u32_u16",  older, of(U32, |s, _| dot(s, 16, 0)).intrinsics(&["udot2"]));
    t.row("v_dot2_i32_i16",  older, by_16.intrinsics(&["sdot2"]));
    t.row("v_dot4_i32_i8",   older, by_8.intrinsics(&["sdot4"]));
    t.row("v_dot8_i32_i4",   older, by_4.intrinsics(&["sdot8"]));
    t.row("v_dot2c_i32_i16", GFX908.to(GFX950), by_16.layout(Accumulating));
    t.row("v_dot4c_i32_i8",  older - GFX906,    by_8.layout(Accumulating));
    t.row("v_dot8c_i32_i4",  GFX908.to(GFX950), by_4.layout(Accumulating));
}

#[rustfmt::skip]
fn extremes(t: &mut Table) {
    t.section("RDNA3 16.10 and 16.12");
    for kind in [I16, U16, I32, U32] {
        let is_half = kind.bits() == 16;
        let [of_two, of_three] = if is_half { [since(GFX8), since(GFX9)] } else { [ALL; 2] };
        let mut row = |start, chips, operation: AluOperation| {
            t.row(&format!("{start}_{}", kind.suffix()), chips, operation.class(Class::Arithmetic));
        };
        let dual = if kind == I32 { GFX1250 } else { NONE };
        row("v_min",  of_two,   binary(kind, MIN).dual_on(dual));
        row("v_max",  of_two,   binary(kind, MAX).dual_on(dual));
        row("v_min3", of_three, ternary(kind, MIN3));
        row("v_max3", of_three, ternary(kind, MAX3));
        row("v_med3", of_three, ternary(kind, |[a, b, c, _], _| c.clamp(a.min(b), a.max(b))));
        if is_half {
            row("v_pk_min", since(GFX9), binary(kind, MIN).layout(Packed));
            row("v_pk_max", since(GFX9), binary(kind, MAX).layout(Packed));
        } else {
            row("v_minmax", since(GFX11), ternary(kind, |[a, b, c, _], _| a.min(b).max(c)));
            row("v_maxmin", since(GFX11), ternary(kind, |[a, b, c, _], _| a.max(b).min(c)));
        }
    }
}

#[rustfmt::skip]
fn newer_extremes(t: &mut Table) {
    t.section("CDNA5 15.10 and 15.14");
    let mut row = |start: &str, kind: ValueType, operation: AluOperation| {
        let name = format!("{start}_{}", kind.suffix());
        t.namesakes(&name, GFX1250, operation.class(Class::Arithmetic));
    };
    for kind in [I64, U64] {
        row("min", kind, binary(kind, MIN));
        row("max", kind, binary(kind, MAX));
    }
    let of = |kind, function| ternary(kind, function).rectifiable();
    for kind in [I16, U16] {
        row("pk_min3", kind, of(kind, MIN3).layout(Packed));
        row("pk_max3", kind, of(kind, MAX3).layout(Packed));
    }
    // The sum saturates, with `clamp` or without.
    let signed: [IntegerFunction; 2] = [
        |[a, b, c, _], n| ValueType::Signed(n).saturate(a + b).min(c),
        |[a, b, c, _], n| ValueType::Signed(n).saturate(a + b).max(c),
    ];
    let unsigned: [IntegerFunction; 2] = [
        |[a, b, c, _], n| ValueType::Bits(n).saturate(a + b).min(c),
        |[a, b, c, _], n| ValueType::Bits(n).saturate(a + b).max(c),
    ];
    for (half, word, [min, max]) in [(I16, I32, signed), (U16, U32, unsigned)] {
        row("add_min",    word, of(word, min));
        row("add_max",    word, of(word, max));
        row("pk_add_min", half, of(half, min).layout(Packed));
        row("pk_add_max", half, of(half, max).layout(Packed));
    }
}

#[rustfmt::skip]
fn shifts(t: &mut Table) {
    t.section("RDNA3 16.12");
    t.row("v_lshlrev_b16", since(GFX8), simple(U16, &[U16, U16], LeftReversed));
    t.row("v_lshrrev_b16", since(GFX8), simple(U16, &[U16, U16], RightReversed));
    t.row("v_ashrrev_i16", since(GFX8), simple(I16, &[U16, I16], RightReversed));
    t.row("v_lshlrev_b32", ALL,         simple(U32, &[U32, U32], LeftReversed).dual());
    t.row("v_lshrrev_b32", ALL,         simple(U32, &[U32, U32], RightReversed).dual_on(GFX1250));
    t.row("v_ashrrev_i32", ALL,         simple(I32, &[U32, I32], RightReversed).dual_on(GFX1250));
    t.row("v_lshlrev_b64", since(GFX8), simple(U64, &[U32, U64], LeftReversed));
    t.row("v_lshrrev_b64", since(GFX8), simple(U64, &[U32, U64], RightReversed));
    t.row("v_ashrrev_i64", since(GFX8), simple(I64, &[U32, I64], RightReversed));
    t.row("v_lshl_or_b32", since(GFX9),
        ternary(U32, |[a, b, c, _], n| a << count(b, n) | c).class(Class::Pack));
    let align = |function| int(U32, &[U32, U32, U16], function);
    t.row("v_alignbit_b32",  ALL, align(|[a, b, c, _], n| (a << 32 | b) >> count(c, n))
        .class(Class::Bitwise));
    t.row("v_alignbyte_b32", ALL, align(|[a, b, c, _], _| (a << 32 | b) >> (8 * (c & 3)))
        .intrinsics(&["alignbyte"]));

    t.section("RDNA3 16.10");
    let packed = |kind, function| simple(kind, &[U16, kind], function).layout(Packed);
    t.row("v_pk_lshlrev_b16", since(GFX9), packed(U16, LeftReversed));
    t.row("v_pk_lshrrev_b16", since(GFX9), packed(U16, RightReversed));
    t.row("v_pk_ashrrev_i16", since(GFX9), packed(I16, RightReversed));

    t.section("VOP2Instructions.td and VOP3Instructions.td");
    for (bits, u, i) in [(32, U32, I32), (64, U64, I64)] {
        let mut row = |start, kind, class, function| {
            let shift = int(kind, &[kind, U32], function).class(class);
            t.row(&format!("{start}{bits}"), until(GFX7), shift);
        };
        row("v_lshl_b", u, Class::Pack,       |[a, b, ..], n| a << count(b, n));
        row("v_lshr_b", u, Class::Pack,       |[a, b, ..], n| a >> count(b, n));
        row("v_ashr_i", i, Class::Arithmetic, |[a, b, ..], n| a >> count(b, n));
    }
}

#[rustfmt::skip]
fn logic(t: &mut Table) {
    t.section("RDNA3 16.12");
    for (bits, kind, chips) in [(16, U16, since(GFX11)), (32, U32, ALL)] {
        let not = int(kind, &[kind], |[a, ..], _| !a).class(Class::Arithmetic);
        let dual = if bits == 32 { ALL - GFX1250 } else { NONE };
        t.row(&format!("v_not_b{bits}"), chips, not);
        t.row(&format!("v_and_b{bits}"), chips, simple(kind, &[kind; 2], And).dual_on(dual));
        t.row(&format!("v_or_b{bits}"),  chips, simple(kind, &[kind; 2], Or));
        t.row(&format!("v_xor_b{bits}"), chips, simple(kind, &[kind; 2], Xor));
    }
    let of = |class, function| ternary(U32, function).class(class);
    t.row("v_xnor_b32",   since(GFX906), binary(U32, |[a, b, ..], _| !(a ^ b)));
    t.row("v_or3_b32",    since(GFX9),   of(Class::Arithmetic, |[a, b, c, _], _| a | b | c));
    t.row("v_xor3_b32",   since(GFX10),  of(Class::Arithmetic, |[a, b, c, _], _| a ^ b ^ c));
    t.row("v_and_or_b32", since(GFX9),   of(Class::Pack, |[a, b, c, _], _| a & b | c));
    t.row("v_bfi_b32",    ALL,           of(Class::Bitwise, |[a, b, c, _], _| a & b | !a & c));
    t.row("v_bfrev_b32",  ALL, int(U32, &[U32], reversed).class(Class::Arithmetic));
    t.row("v_ffbh_u32",   ALL, int(I32, &[U32], |[a, ..], n| leading_zeros(a, n)))
        .alias("v_clz_i32_u32", since(GFX11));
    t.row("v_ffbl_b32",   ALL, int(I32, &[U32], |[a, ..], _| trailing_zeros(a)))
        .alias("v_ctz_i32_b32", since(GFX11));
    t.row("v_ffbh_i32",   ALL, int(I32, &[I32], leading_signs).intrinsics(&["sffbh"]))
        .alias("v_cls_i32", since(GFX11));
    t.row("v_bcnt_u32_b32", ALL, binary(U32, |[a, b, ..], _| i128::from(a.count_ones()) + b));
    let by_lane = |function| binary(U32, function).extra(ExtraSource::LaneNumber);
    t.row("v_mbcnt_lo_u32_b32", ALL, by_lane(|[a, b, _, lane], _| ones_below(a, lane) + b));
    t.row("v_mbcnt_hi_u32_b32", ALL, by_lane(|[a, b, _, lane], _| ones_below(a << 32, lane) + b));
    t.section("CDNA5 15.14");
    t.row("v_permlane_idx_gen_b32", GFX1250,
        by_lane(|[a, b, _, lane], _| (a & 63 & (b - 1) | lane & -b) << 2));
    t.namesakes("perm_pk16_b4_u4", GFX1250, int(U64, &[U32, U32, U64], |it, _| look_up(it)));

    t.section("CDNA4 12.8 and 12.11");
    let by_table =
        |kind| ternary(kind, by_truth_table).extra(ExtraSource::TruthTable).intrinsics(&["bitop3"]);
    t.row("v_bitop3_b16", SINCE_CDNA4, by_table(U16));
    t.row("v_bitop3_b32", SINCE_CDNA4, by_table(U32));
    // It is only ever half of a dual instruction, and its third source is zero.
    t.section("CDNA5 15.13");
    t.row("v_bitop2_b32", GFX1250,
        binary(U32, by_truth_table).extra(ExtraSource::TruthTable).dual());
}

#[rustfmt::skip]
fn parts(t: &mut Table) {
    t.section("RDNA3 16.12");
    t.row("v_bfe_u32", ALL,
        ternary(U32, |[a, b, c, _], n| unsigned_field(a, count(b, n), count(c, n)))
            .class(Class::Bitwise).intrinsics(&["ubfe"]));
    t.row("v_bfe_i32", ALL,
        ternary(I32, |[a, b, c, _], n| signed_field(a, count(b, n), count(c, n)))
            .class(Class::Bitwise).intrinsics(&["sbfe"]));
    t.row("v_bfm_b32",  ALL, binary(U32, |[a, b, ..], n| low_ones(count(a, n)) << count(b, n)));
    t.row("v_perm_b32", since(GFX8),
        ternary(U32, permute).class(Class::Pack).intrinsics(&["perm"]));
    t.row("v_lerp_u8",  ALL, ternary(U32, byte_averages).intrinsics(&["lerp"]));

    let pair = |output, input, function| int(output, &[input], function).layout(Pair);
    t.row("v_cvt_pk_u16_u32", ALL, pair(U16, U32, |[a, ..], _| U16.saturate(a))
        .intrinsics(&["cvt.pk.u16"]));
    t.row("v_cvt_pk_i16_i32", ALL, pair(I16, I32, |[a, ..], _| I16.saturate(a))
        .intrinsics(&["cvt.pk.i16"]));
    let to_bytes: IntegerFunction = |[a, ..], _| saturated_bytes([(a as i16).into(), a >> 16], 0);
    t.row("v_sat_pk_u8_i16", GFX9 | GFX10, int(U32, &[I32], to_bytes));
    t.row("v_sat_pk_u8_i16", since(GFX11), int(U16, &[I32], to_bytes));

    let sum = |intrinsics, function| ternary(U32, function).saturable().intrinsics(intrinsics);
    t.row("v_sad_u8",    ALL, sum(&["sad.u8"], |[a, b, c, _], _| differences(a, b, 8) + c));
    t.row("v_sad_hi_u8", ALL,
        sum(&["sad.hi.u8"], |[a, b, c, _], _| (differences(a, b, 8) << 16) + c));
    t.row("v_sad_u16",   ALL, sum(&["sad.u16"], |[a, b, c, _], _| differences(a, b, 16) + c));
    t.row("v_sad_u32",   ALL, sum(&[], |[a, b, c, _], _| differences(a, b, 32) + c));
    t.row("v_msad_u8",   ALL, sum(&["msad.u8"], |[a, b, c, _], _| masked_differences(a, b) + c));
    let quad = |intrinsics, function| int(U64, &[U64, U32, U64], function).intrinsics(intrinsics);
    t.row("v_qsad_pk_u16_u8",  since(GFX7),
        quad(&["qsad.pk.u16.u8"], |s, _| sliding(s, |a, b| differences(a, b, 8))));
    t.row("v_mqsad_pk_u16_u8", ALL,
        quad(&["mqsad.pk.u16.u8"], |s, _| sliding(s, masked_differences)));

    t.section("CDNA5 15.8");
    let to_nibbles = |function| int(U16, &[U32], function);
    t.namesakes("sat_pk4_i4_i8", GFX1250, to_nibbles(|[a, ..], _| saturated_nibbles(a, true)));
    t.namesakes("sat_pk4_u4_u8", GFX1250, to_nibbles(|[a, ..], _| saturated_nibbles(a, false)));

    t.section("CDNA4 12.11");
    let narrowing = |function| int(U16, &[I32, I32, U32], function).keeping_half_on_gfx9();
    t.row("v_ashr_pk_i8_i32", SINCE_CDNA4,
        narrowing(|[a, b, c, _], n| saturated_bytes([a, b].map(|it| it >> count(c, n)), -128)))
        .intrinsic("ashr.pk.i8.i32", SINCE_CDNA4);
    t.row("v_ashr_pk_u8_i32", SINCE_CDNA4,
        narrowing(|[a, b, c, _], n| saturated_bytes([a, b].map(|it| it >> count(c, n)), 0)))
        .intrinsic("ashr.pk.u8.i32", SINCE_CDNA4);
}

/// Sixteen indices of four bits, into a table of as many entries.
fn look_up([high, low, indices, _]: [i128; 4]) -> i128 {
    let entry = |place: i32| (high << 32 | low) >> (4 * (indices >> place & 15)) & 15;
    (0..64).step_by(4).map(|place| entry(place) << place).sum()
}
