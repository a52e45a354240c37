//! What each instruction computes. Adding one is adding a row.
//!
//! A row is found by the mnemonic without its unit (`v_`, `s_`, `v_pk_`) and its type suffix, so
//! `add` serves `v_add_f16`, `v_pk_add_f32` and `s_add_f32`. Where the signedness or the unit
//! matters, a row names it: `bfe_i`, `s_bfe_i`.

use crate::semantics::float::{Format, max_number, maximum, min_number, minimum};

/// Gets the instruction's format. The result is rounded to that format afterwards.
pub(super) type FloatFunction = fn(Format, [f64; 3]) -> f64;

/// Gets the sources, sign-extended for an `_i` suffix, and their width. A carry is the result's next bit.
pub(super) type IntegerFunction = fn([i128; 3], u32) -> i128;

/// Where an instruction departs from `destination, sources...`, or from the usual flushing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trait {
    /// The destination is also the last source.
    Accumulates,
    /// Flushes denormals in every mode.
    AlwaysFlushes,
    /// Before gfx9, passes denormals through in every mode.
    Selects,
    /// Writes a carry, if it has an operand for one or is a scalar instruction.
    Carries,
    /// The last source is a carry or a condition: a lane mask, `vcc` if left out, or SCC.
    TakesCondition,
    /// As a scalar instruction, sets SCC if the result is not zero.
    TestsResult,
    /// As a scalar instruction, sets SCC in a way that is not modelled.
    SpoilsScc,
}

pub(super) struct Row<Function> {
    names: &'static [&'static str],
    pub sources: usize,
    pub traits: &'static [Trait],
    pub function: Function,
}

const fn float(
    names: &'static [&'static str],
    sources: usize,
    traits: &'static [Trait],
    function: FloatFunction,
) -> Row<FloatFunction> {
    Row { names, sources, traits, function }
}

const fn int(
    names: &'static [&'static str],
    sources: usize,
    traits: &'static [Trait],
    function: IntegerFunction,
) -> Row<IntegerFunction> {
    Row { names, sources, traits, function }
}

pub(super) fn find<Function>(
    rows: &'static [Row<Function>],
    name: &str,
) -> Option<&'static Row<Function>> {
    rows.iter().find(|row| row.names.contains(&name))
}

pub(super) const FMA: FloatFunction = |format, [a, b, c]| format.fma(a, b, c);
pub(super) const MAD_KEEPING_PRODUCT: FloatFunction =
    |format, [a, b, c]| format.add(format.mul(a, b), c);
const MAD: FloatFunction = |format, [a, b, c]| format.add(format.flush(format.mul(a, b)), c);

use Trait::*;

#[rustfmt::skip]
pub(super) static FLOAT_ROWS: &[Row<FloatFunction>] = &[
    float(&["add"],                         2, &[],                           |format, [a, b, _]| format.add(a, b)),
    float(&["sub"],                         2, &[],                           |format, [a, b, _]| format.add(a, -b)),
    float(&["subrev"],                      2, &[],                           |format, [a, b, _]| format.add(b, -a)),
    float(&["mul"],                         2, &[],                           |format, [a, b, _]| format.mul(a, b)),
    float(&["fma", "fmaak", "fmamk"],       3, &[],                           FMA),
    float(&["fmac"],                        3, &[Accumulates],                FMA),
    float(&["mad", "madak", "madmk"],       3, &[AlwaysFlushes],              MAD),
    float(&["mac"],                         3, &[AlwaysFlushes, Accumulates], MAD),
    float(&["min", "min_num"],              2, &[Selects],                    |_, [a, b, _]| min_number(a, b)),
    float(&["max", "max_num"],              2, &[Selects],                    |_, [a, b, _]| max_number(a, b)),
    float(&["min3", "min3_num"],            3, &[Selects],                    |_, [a, b, c]| min_number(min_number(a, b), c)),
    float(&["max3", "max3_num"],            3, &[Selects],                    |_, [a, b, c]| max_number(max_number(a, b), c)),
    float(&["minmax", "minmax_num"],        3, &[],                           |_, [a, b, c]| max_number(min_number(a, b), c)),
    float(&["maxmin", "maxmin_num"],        3, &[],                           |_, [a, b, c]| min_number(max_number(a, b), c)),
    float(&["med3", "med3_num"],            3, &[Selects],                    |_, sources| median(sources)),
    float(&["minimum"],                     2, &[],                           |_, [a, b, _]| minimum(a, b)),
    float(&["maximum"],                     2, &[],                           |_, [a, b, _]| maximum(a, b)),
    float(&["minimum3"],                    3, &[],                           |_, [a, b, c]| minimum(minimum(a, b), c)),
    float(&["maximum3"],                    3, &[],                           |_, [a, b, c]| maximum(maximum(a, b), c)),
    float(&["floor"],                       1, &[],                           |_, [a, ..]| a.floor()),
    float(&["ceil"],                        1, &[],                           |_, [a, ..]| a.ceil()),
    float(&["trunc"],                       1, &[],                           |_, [a, ..]| a.trunc()),
    float(&["rndne"],                       1, &[],                           |_, [a, ..]| a.round_ties_even()),
];

#[rustfmt::skip]
pub(super) static INTEGER_ROWS: &[Row<IntegerFunction>] = &[
    int(&["mov", "readfirstlane", "accvgpr_read", "accvgpr_write", "accvgpr_mov"], 1, &[], |[a, ..], _| a),
    int(&["movk"],                          1, &[],                        |[a, ..], _| (a as i16).into()),
    int(&["cndmask"],                       3, &[TakesCondition],          |[a, b, set], _| if set == 0 { a } else { b }),
    int(&["cselect"],                       3, &[TakesCondition],          |[a, b, set], _| if set == 0 { b } else { a }),
    int(&["not"],                           1, &[TestsResult],             |[a, ..], _| !a),
    int(&["and"],                           2, &[TestsResult],             |[a, b, _], _| a & b),
    int(&["or"],                            2, &[TestsResult],             |[a, b, _], _| a | b),
    int(&["xor"],                           2, &[TestsResult],             |[a, b, _], _| a ^ b),
    int(&["xnor"],                          2, &[TestsResult],             |[a, b, _], _| !(a ^ b)),
    int(&["andn2", "and_not1"],             2, &[TestsResult],             |[a, b, _], _| a & !b),
    int(&["orn2", "or_not1"],               2, &[TestsResult],             |[a, b, _], _| a | !b),
    int(&["or3"],                           3, &[],                        |[a, b, c], _| a | b | c),
    int(&["xor3"],                          3, &[],                        |[a, b, c], _| a ^ b ^ c),
    int(&["and_or"],                        3, &[],                        |[a, b, c], _| a & b | c),
    int(&["bfi"],                           3, &[],                        |[a, b, c], _| a & b | !a & c),
    int(&["bfrev", "brev"],                 1, &[],                        |[a, ..], bits| ((a as u64).reverse_bits() >> (64 - bits)).into()),
    int(&["lshl"],                          2, &[TestsResult],             |[a, b, _], bits| a << count(b, bits)),
    int(&["lshr", "ashr"],                  2, &[TestsResult],             |[a, b, _], bits| a >> count(b, bits)),
    int(&["lshlrev"],                       2, &[],                        |[a, b, _], bits| b << count(a, bits)),
    int(&["lshrrev", "ashrrev"],            2, &[],                        |[a, b, _], bits| b >> count(a, bits)),
    int(&["lshl_or"],                       3, &[],                        |[a, b, c], bits| a << count(b, bits) | c),
    int(&["lshl_add"],                      3, &[],                        |[a, b, c], bits| (a << count(b, bits)) + c),
    int(&["alignbit"],                      3, &[],                        |[a, b, c], bits| (a << 32 | b) >> count(c, bits)),
    int(&["bfe_u"],                         3, &[],                        |[a, b, c], bits| a >> count(b, bits) & ((1 << count(c, bits)) - 1)),
    int(&["bfe_i"],                         3, &[],                        |[a, b, c], bits| signed_field(a >> count(b, bits), count(c, bits))),
    int(&["s_bfe_u"],                       2, &[TestsResult],             |[a, b, _], bits| a >> count(b, bits) & ((1 << field_width(b)) - 1)),
    int(&["s_bfe_i"],                       2, &[TestsResult],             |[a, b, _], bits| signed_field(a >> count(b, bits), field_width(b))),
    int(&["perm"],                          3, &[],                        |[a, b, c], _| permute(a << 32 | b, c)),
    int(&["pack_ll"],                       2, &[],                        |[a, b, _], _| b << 16 | a & 0xffff),
    int(&["pack_lh"],                       2, &[],                        |[a, b, _], _| b & !0xffff | a & 0xffff),
    int(&["pack_hl"],                       2, &[],                        |[a, b, _], _| b << 16 | a >> 16),
    int(&["pack_hh"],                       2, &[],                        |[a, b, _], _| b & !0xffff | a >> 16),
    int(&["add", "add_nc", "add_co"],       2, &[Carries],                 |[a, b, _], _| a + b),
    int(&["sub", "sub_nc", "sub_co"],       2, &[Carries],                 |[a, b, _], _| a - b),
    int(&["subrev", "subrev_nc", "subrev_co"], 2, &[Carries],              |[a, b, _], _| b - a),
    int(&["addc", "addc_co", "add_co_ci"],  3, &[Carries, TakesCondition], |[a, b, carry], _| a + b + carry),
    int(&["subb", "subb_co", "sub_co_ci"],  3, &[Carries, TakesCondition], |[a, b, borrow], _| a - b - borrow),
    int(&["add3"],                          3, &[],                        |[a, b, c], _| a + b + c),
    int(&["mul_lo", "s_mul_i"],             2, &[],                        |[a, b, _], _| a.wrapping_mul(b)),
    int(&["min"],                           2, &[SpoilsScc],               |[a, b, _], _| a.min(b)),
    int(&["max"],                           2, &[SpoilsScc],               |[a, b, _], _| a.max(b)),
    int(&["min3"],                          3, &[],                        |[a, b, c], _| a.min(b).min(c)),
    int(&["max3"],                          3, &[],                        |[a, b, c], _| a.max(b).max(c)),
    int(&["med3"],                          3, &[],                        |[a, b, c], _| a.min(b).max(a.max(b).min(c))),
    int(&["minmax"],                        3, &[],                        |[a, b, c], _| a.min(b).max(c)),
    int(&["maxmin"],                        3, &[],                        |[a, b, c], _| a.max(b).min(c)),
];

/// With a NaN among them, the smallest.
fn median([a, b, c]: [f64; 3]) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return min_number(min_number(a, b), c);
    }
    max_number(min_number(a, b), min_number(max_number(a, b), c))
}

/// Shifts use only the low bits of their count.
fn count(source: i128, bits: u32) -> u32 {
    source as u32 % bits
}

/// A scalar field extract packs its width above its offset.
fn field_width(source: i128) -> u32 {
    ((source >> 16) as u32 & 0x7f).min(64)
}

fn signed_field(value: i128, width: u32) -> i128 {
    if width == 0 { 0 } else { value << (128 - width) >> (128 - width) }
}

/// Each byte of `selectors` picks a byte of `pair`, the sign of one of its halfwords, or a constant.
fn permute(pair: i128, selectors: i128) -> i128 {
    let bytes = (selectors as u32).to_le_bytes().map(|selector| match selector {
        0..8 => (pair >> (8 * selector)) as u8,
        8..12 if pair >> (16 * (selector - 8) + 15) & 1 == 0 => 0,
        12 => 0,
        _ => 0xff,
    });
    u32::from_le_bytes(bytes).into()
}
