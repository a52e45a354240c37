//! The scalar ALU's integer instructions. A flag goes to SCC.

use super::*;
use crate::isa::alu::FlagOutput;
use crate::isa::alu::integer::*;
use crate::isa::operation::{ExtraSource, RelativeIndex};

/// It leaves SCC alone. The scalar unit has no hazards that depend on the function.
fn plain(output: ValueType, sources: &[ValueType], function: IntegerFunction) -> AluOperation {
    int(output, sources, function).scalar().class(Class::Arithmetic)
}

/// SCC says whether the result is not zero.
fn tested(output: ValueType, sources: &[ValueType], function: IntegerFunction) -> AluOperation {
    plain(output, sources, function).flag(FlagOutput::NonZero)
}

/// SCC says whether the result does not fit, which for unsigned numbers is the carry.
fn checked(kind: ValueType, function: IntegerFunction) -> AluOperation {
    plain(kind, &[kind; 2], function).flag(FlagOutput::Overflow)
}

pub(super) fn fill(t: &mut Table) {
    arithmetic(t);
    counts_and_parts(t);
    for (bits, unsigned, signed) in [(32, U32, I32), (64, U64, I64)] {
        logic(t, bits, unsigned);
        of_both_widths(t, bits, unsigned, signed);
    }
}

#[rustfmt::skip]
fn arithmetic(t: &mut Table) {
    t.section("RDNA3 16.1");
    let add = |kind| checked(kind, |[a, b, _, carry], _| a + b + carry).class(Class::IntegerAdd);
    t.row("s_add_u32", ALL, add(U32)).alias("s_add_co_u32", GFX12);
    t.row("s_add_i32", ALL, add(I32)).alias("s_add_co_i32", GFX12);
    t.row("s_sub_u32", ALL, checked(U32, |[a, b, ..], _| a - b)).alias("s_sub_co_u32", GFX12);
    t.row("s_sub_i32", ALL, checked(I32, |[a, b, ..], _| a - b)).alias("s_sub_co_i32", GFX12);
    t.row("s_addc_u32", ALL, add(U32).extra(ExtraSource::Scc)).alias("s_add_co_ci_u32", GFX12);
    t.row("s_subb_u32", ALL,
        checked(U32, |[a, b, _, borrow], _| a - b - borrow).extra(ExtraSource::Scc))
        .alias("s_sub_co_ci_u32", GFX12);
    t.row("s_lshl1_add_u32", since(GFX9), checked(U32, |[a, b, ..], _| (a << 1) + b));
    t.row("s_lshl2_add_u32", since(GFX9), checked(U32, |[a, b, ..], _| (a << 2) + b));
    t.row("s_lshl3_add_u32", since(GFX9), checked(U32, |[a, b, ..], _| (a << 3) + b));
    t.row("s_lshl4_add_u32", since(GFX9), checked(U32, |[a, b, ..], _| (a << 4) + b));
    t.row("s_mul_i32",       ALL,         plain(I32, &[I32; 2], |[a, b, ..], _| a * b));
    t.row("s_mul_hi_u32",    since(GFX9), plain(U32, &[U32; 2], |[a, b, ..], _| (a * b) >> 32));
    t.row("s_mul_hi_i32",    since(GFX9), plain(I32, &[I32; 2], |[a, b, ..], _| (a * b) >> 32));
    t.row("s_absdiff_i32",   ALL,
        tested(I32, &[I32; 2], |[a, b, ..], _| i128::from((a - b) as i32).abs()));
    for kind in [I32, U32] {
        let min = plain(kind, &[kind; 2], |[a, b, ..], _| a.min(b));
        let max = plain(kind, &[kind; 2], |[a, b, ..], _| a.max(b));
        let [of_min, of_max] = ["min", "max"].map(|name| format!("s_{name}_{}", kind.suffix()));
        t.row(&of_min, ALL,          min.flag(FlagOutput::OfIntegers(|[a, b, ..]| a < b)));
        t.row(&of_max, until(GFX10), max.flag(FlagOutput::OfIntegers(|[a, b, ..]| a > b)));
        t.row(&of_max, since(GFX11), max.flag(FlagOutput::OfIntegers(|[a, b, ..]| a >= b)));
    }

    t.section("RDNA4 16.1");
    t.row("s_add_nc_u64", GFX12, plain(U64, &[U64; 2], |[a, b, ..], _| a + b));
    t.row("s_sub_nc_u64", GFX12, plain(U64, &[U64; 2], |[a, b, ..], _| a - b));
    t.row("s_mul_u64",    GFX12, plain(U64, &[U64; 2], |[a, b, ..], _| a.wrapping_mul(b)));

    t.section("RDNA3 16.2");
    let with_constant = |function| plain(I32, &[I16, I32], function).layout(Accumulating);
    t.row("s_movk_i32",  ALL, plain(I32, &[I16], |[k, ..], _| k).class(Class::Move));
    t.row("s_mulk_i32",  ALL, with_constant(|[k, old, ..], _| k * old));
    t.row("s_addk_i32",  ALL, with_constant(|[k, old, ..], _| k + old).flag(FlagOutput::Overflow))
        .alias("s_addk_co_i32", GFX12);
    t.row("s_cmovk_i32", ALL, with_constant(SELECT).extra(ExtraSource::Scc));
}

const SELECT: IntegerFunction = |[a, b, _, scc], _| if scc == 1 { a } else { b };

#[rustfmt::skip]
fn counts_and_parts(t: &mut Table) {
    t.section("RDNA3 16.1");
    let pack = |function| plain(U32, &[U32; 2], function).class(Class::Pack);
    t.row("s_pack_ll_b32_b16", since(GFX9),  pack(|[a, b, ..], _| b << 16 | a & 0xffff));
    t.row("s_pack_lh_b32_b16", since(GFX9),  pack(|[a, b, ..], _| b & !0xffff | a & 0xffff));
    t.row("s_pack_hl_b32_b16", since(GFX11), pack(|[a, b, ..], _| b << 16 | a >> 16));
    t.row("s_pack_hh_b32_b16", since(GFX9),  pack(|[a, b, ..], _| b & !0xffff | a >> 16));

    t.section("RDNA3 16.3");
    t.row("s_abs_i32",      ALL, tested(I32, &[I32], |[a, ..], _| a.abs()));
    t.row("s_sext_i32_i8",  ALL, plain(I32, &[U32], |[a, ..], _| (a as i8).into()));
    t.row("s_sext_i32_i16", ALL, plain(I32, &[U32], |[a, ..], _| (a as i16).into()));
    t.row("s_flbit_i32",     ALL, plain(I32, &[I32], leading_signs))
        .alias("s_cls_i32", since(GFX11));
    t.row("s_flbit_i32_i64", ALL, plain(I32, &[I64], leading_signs))
        .alias("s_cls_i32_i64", since(GFX11));
    t.row("s_bitreplicate_b64_b32", since(GFX9),
        plain(U64, &[U32], each_bit_twice).intrinsics(&["s.bitreplicate"]));
    t.row("s_movrelsd_2_b32", since(GFX10),
        plain(U32, &[U32], |[a, ..], _| a).relative(RelativeIndex::Separately));
}

/// Each with its name from gfx11 on, where that is another, and its class.
const LOGIC: [(&str, Option<&str>, Class, IntegerFunction); 8] = [
    ("and", None, Class::Pack, |[a, b, ..], _| a & b),
    ("or", None, Class::Pack, |[a, b, ..], _| a | b),
    ("xor", None, Class::Bitwise, |[a, b, ..], _| a ^ b),
    ("nand", None, Class::Arithmetic, |[a, b, ..], _| !(a & b)),
    ("nor", None, Class::Arithmetic, |[a, b, ..], _| !(a | b)),
    ("xnor", None, Class::Arithmetic, |[a, b, ..], _| !(a ^ b)),
    ("andn2", Some("and_not1"), Class::Arithmetic, |[a, b, ..], _| a & !b),
    ("orn2", Some("or_not1"), Class::Arithmetic, |[a, b, ..], _| a | !b),
];

#[rustfmt::skip]
fn logic(t: &mut Table, bits: u32, kind: ValueType) {
    let mut row = |section, name, newer: Option<&str>, ending, chips, operation| {
        t.section(section);
        t.row(&format!("s_{name}{ending}_b{bits}"), chips, operation);
        if let Some(newer) = newer {
            t.alias(&format!("s_{newer}{ending}_b{bits}"), since(GFX11));
        }
    };
    let has_wave = if bits == 32 { Feature::Wave32.chips() } else { ALL };
    let saving = |function| tested(kind, &[kind; 2], function)
        .layout(SavingExec).class(Class::Other);
    for (name, newer, class, function) in LOGIC {
        let to_register = tested(kind, &[kind; 2], function).class(class);
        row("RDNA3 16.1", name, newer, "",          ALL,      to_register);
        row("RDNA3 16.3", name, newer, "_saveexec", has_wave, saving(function));
    }
    let mut newer_row = |name, newer, ending, operation| {
        row("RDNA3 16.3", name, Some(newer), ending, has_wave & since(GFX9), operation);
    };
    let writing = |function| saving(function).layout(WritingExec);
    newer_row("andn1", "and_not0", "_saveexec", saving(|[a, exec, ..], _| !a & exec));
    newer_row("orn1",  "or_not0",  "_saveexec", saving(|[a, exec, ..], _| !a | exec));
    newer_row("andn1", "and_not0", "_wrexec",   writing(|[a, exec, ..], _| !a & exec));
    newer_row("andn2", "and_not1", "_wrexec",   writing(|[a, exec, ..], _| a & !exec));
}

#[rustfmt::skip]
fn of_both_widths(t: &mut Table, bits: u32, u: ValueType, i: ValueType) {
    let sized = |start: &str| format!("{start}{bits}");

    t.section("RDNA3 16.1");
    let shift = |function| tested(u, &[u, U32], function).class(Class::Pack);
    let field = |kind, function| tested(kind, &[kind, U32], function).class(Class::Bitwise);
    t.row(&sized("s_cselect_b"), ALL,
        plain(u, &[u; 2], SELECT).extra(ExtraSource::Scc).class(Class::Select));
    t.row(&sized("s_lshl_b"), ALL, shift(|[a, b, ..], n| a << count(b, n)));
    t.row(&sized("s_lshr_b"), ALL, shift(|[a, b, ..], n| a >> count(b, n)));
    t.row(&sized("s_ashr_i"), ALL, tested(i, &[i, U32], |[a, b, ..], n| a >> count(b, n)));
    t.row(&sized("s_bfm_b"),  ALL,
        plain(u, &[U32; 2], |[a, b, ..], n| low_ones(count(a, n)) << count(b, n)));
    t.row(&sized("s_bfe_u"),  ALL,
        field(u, |[a, b, ..], n| unsigned_field(a, count(b, n), packed_width(b))));
    t.row(&sized("s_bfe_i"),  ALL,
        field(i, |[a, b, ..], n| signed_field(a, count(b, n), packed_width(b))));

    t.section("RDNA3 16.3");
    let copy = plain(u, &[u], |[a, ..], _| a).class(Class::Move);
    let updating =
        |source, function| plain(u, &[source, u], function).layout(Accumulating);
    t.row(&sized("s_mov_b"),      ALL, copy);
    t.row(&sized("s_movrels_b"),  ALL, copy.relative(RelativeIndex::Source));
    t.row(&sized("s_movreld_b"),  ALL, copy.relative(RelativeIndex::Destination));
    t.row(&sized("s_cmov_b"),     ALL, updating(u, SELECT).extra(ExtraSource::Scc));
    t.row(&sized("s_bitset0_b"),  ALL, updating(U32, |[a, old, ..], n| old & !(1 << count(a, n))));
    t.row(&sized("s_bitset1_b"),  ALL, updating(U32, |[a, old, ..], n| old | 1 << count(a, n)));
    t.row(&sized("s_not_b"),      ALL, tested(u, &[u], |[a, ..], _| !a));
    t.row(&sized("s_wqm_b"),      ALL,
        tested(u, &[u], |[a, ..], _| any_in_quads(a, 4)).intrinsics(&["s.wqm"]));
    t.row(&sized("s_quadmask_b"), ALL,
        tested(u, &[u], |[a, ..], _| any_in_quads(a, 1)).intrinsics(&["s.quadmask"]));
    t.row(&sized("s_brev_b"),     ALL, plain(u, &[u], reversed));
    t.row(&sized("s_bcnt0_i32_b"), ALL,
        tested(I32, &[u], |[a, ..], n| (n - a.count_ones()).into()));
    t.row(&sized("s_bcnt1_i32_b"), ALL, tested(I32, &[u], |[a, ..], _| a.count_ones().into()));
    t.row(&sized("s_ff1_i32_b"),   ALL, plain(I32, &[u], |[a, ..], _| trailing_zeros(a)))
        .alias(&sized("s_ctz_i32_b"), since(GFX11));
    t.row(&sized("s_flbit_i32_b"), ALL, plain(I32, &[u], |[a, ..], n| leading_zeros(a, n)))
        .alias(&sized("s_clz_i32_u"), since(GFX11));

    t.section("Vega 12.3");
    t.row(&sized("s_ff0_i32_b"), until(GFX10),
        plain(I32, &[u], |[a, ..], n| trailing_zeros(a ^ low_ones(n))));

    t.section("RDNA3 16.4");
    let test = |function| plain(ValueType::Flag, &[u, U32], function);
    t.row(&sized("s_bitcmp0_b"), ALL, test(|[a, b, ..], n| !a >> count(b, n)));
    t.row(&sized("s_bitcmp1_b"), ALL, test(|[a, b, ..], n| a >> count(b, n)));
}
