//! How a chip adds a few products to an accumulator. A matrix instruction repeats this along k.
//!
//! No manual says how these sums round. The rules are the published models of Xie et al.,
//! "Bit-Accurate Modeling of GPU Matrix Multiply-Accumulate Units" (MMA-Sim), and of AMD's
//! emulator rocjitsu, which were fitted to results that their authors captured on hardware.
//!
//! A *grid* is the exponent of the last bit that an adder keeps. Every product of narrow floats
//! is exact in an `f64`, and so is every sum of a few terms on one grid.

use std::iter::zip;

use smallvec::SmallVec;

use crate::isa::float::{Format, exponent, power_of_two, sum_to_odd};

/// Stands for the exponent of zero. It is below that of every product.
const NO_EXPONENT: i32 = -400;
/// How far below the largest exponent of some products their grid lies.
const PRODUCT_BITS: i32 = 24;
/// Likewise for the accumulator, on RDNA.
const RDNA_ADDEND_BITS: i32 = 26;

/// A factor or a product. Adders align by the exponent before normalisation, so a product's is the
/// sum of its factors', and a denormal has that of the least normal number.
#[derive(Clone, Copy, Debug)]
pub(super) struct AlignedTerm {
    pub value: f64,
    exponent: i32,
}

impl AlignedTerm {
    #[inline]
    pub fn new(value: f64, min_exponent: i32) -> Self {
        let own = exponent(value).max(min_exponent);
        Self { value, exponent: if value == 0.0 { 2 * NO_EXPONENT } else { own } }
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        Self { value: self.value * other.value, exponent: self.exponent + other.exponent }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::isa) enum Summation {
    /// Of integers. The result wraps in the end, unless it is clamped after each step.
    Integer,
    /// A chain of fused multiply-adds.
    Fused,
    /// The exact sum is rounded once.
    Exact,
    /// gfx90a: a tree of f32 additions, which flush denormals.
    Pairwise,
    /// gfx942: the products are truncated to one grid.
    Cdna3,
    /// gfx942, for 8-bit floats: the even products are summed apart from the odd ones.
    Cdna3Interleaved,
    /// gfx11: as `v_dot2`, which subtracts by adding the ones' complement.
    Rdna3,
    /// gfx12: so many products share a grid, and are floored to it.
    Rdna4(u8),
}

impl Summation {
    /// What a denormal factor counts as, if not as itself.
    pub(super) fn flushed(self, value: f64, format: Format) -> f64 {
        match self {
            Self::Pairwise if format.is_denormal(value) => 0.0,
            Self::Rdna3 if format == Format::Bf16 => format.flush(value),
            _ => value,
        }
    }

    /// One step. `format` is the accumulator's, unless that is an integer.
    #[inline]
    pub(super) fn add(self, a: &[AlignedTerm], b: &[AlignedTerm], c: f64, format: Format) -> f64 {
        let products = zip(a, b).map(|(a, b)| a.times(b));
        let plain = || products.clone().fold(c, |sum, product| sum + product.value);
        match self {
            Self::Integer => plain(),
            Self::Fused => zip(a, b).fold(c, |sum, (a, b)| format.fma(a.value, b.value, sum)),
            Self::Pairwise => {
                let c = self.flushed(c, format);
                format.flush(format.add(c, pairwise(a, b)))
            }
            Self::Cdna3 | Self::Cdna3Interleaved => cdna3(products, c, self != Self::Cdna3),
            _ if !plain().is_finite() => plain(),
            Self::Exact => format.round(exact_to_odd(products.map(|it| it.value), c)),
            Self::Rdna3 => rdna3(products, c, format),
            Self::Rdna4(group) => rdna4([a, b], group.into(), c, format),
        }
    }
}

/// How many units of the grid, rounded towards zero.
#[inline(always)]
fn truncated(value: f64, grid: i32) -> i64 {
    (value * power_of_two(-grid)) as i64
}

/// The multiple of the grid's unit that is not above the value.
#[inline(always)]
fn floored(value: f64, grid: i32) -> f64 {
    let toward_zero = truncated(value, grid) as f64 * power_of_two(grid);
    if toward_zero > value { toward_zero - power_of_two(grid) } else { toward_zero }
}

#[inline(always)]
fn top_exponent(products: impl Iterator<Item = AlignedTerm>) -> i32 {
    products.fold(NO_EXPONENT, |top, product| top.max(product.exponent))
}

fn pairwise(a: &[AlignedTerm], b: &[AlignedTerm]) -> f64 {
    let (half, format) = (a.len() / 2, Format::F32);
    format.flush(match half {
        0 => format.mul(a[0].value, b[0].value),
        _ => format.add(pairwise(&a[..half], &b[..half]), pairwise(&a[half..], &b[half..])),
    })
}

/// The sum, rounded to odd. It is kept as parts that do not overlap, as in Shewchuk's "Adaptive
/// Precision Floating-Point Arithmetic". Mostly the one part `sum` is enough.
fn exact_to_odd(terms: impl Iterator<Item = f64> + Clone, first: f64) -> f64 {
    let two_sum = |a: f64, b: f64| {
        let (sum, b_kept) = (a + b, a + b - a);
        (sum, (a - (sum - b_kept)) + (b - b_kept))
    };
    let (sum, is_exact) = terms.clone().fold((first, true), |(sum, is_exact), term| {
        let (sum, error) = two_sum(sum, term);
        (sum, is_exact & (error == 0.0))
    });
    if is_exact {
        return sum;
    }
    let mut parts = SmallVec::<[f64; 16]>::from_slice(&[first]);
    for mut carried in terms {
        parts.retain(|part| {
            (carried, *part) = two_sum(carried, *part);
            *part != 0.0
        });
        parts.push(carried);
    }
    let mut sum = 0.0;
    for &part in parts.iter().rev() {
        // The smaller parts cannot change the sign of the first error.
        match two_sum(sum, part) {
            (exact, 0.0) => sum = exact,
            _ => return sum_to_odd(sum, part),
        }
    }
    sum
}

fn cdna3(products: impl Iterator<Item = AlignedTerm> + Clone, c: f64, is_interleaved: bool) -> f64 {
    let overflowed = |it: f64| if it.abs() >= power_of_two(128) { it * f64::INFINITY } else { it };
    let plain = products.clone().fold(c, |sum, product| sum + overflowed(product.value));
    if !plain.is_finite() {
        return plain;
    }
    fn aligned(products: impl Iterator<Item = AlignedTerm> + Clone) -> (f64, i32) {
        let top = top_exponent(products.clone());
        let units: i64 = products.map(|it| truncated(it.value, top - PRODUCT_BITS)).sum();
        (units as f64 * power_of_two(top - PRODUCT_BITS), top)
    }
    let (sum, top) = if is_interleaved {
        let (even, odd) =
            (aligned(products.clone().step_by(2)), aligned(products.skip(1).step_by(2)));
        let top = even.1.max(odd.1);
        (floored(even.0, top - PRODUCT_BITS) + floored(odd.0, top - PRODUCT_BITS), top)
    } else {
        aligned(products)
    };
    let normal_exponent = |value| exponent(value).max(Format::F32.min_exponent());
    let top = top.max(normal_exponent(c));
    let c = if is_interleaved && normal_exponent(c) < top - 25 { 0.0 } else { c };
    let total = floored(sum, top - 32) + floored(c, top - PRODUCT_BITS);
    Format::F32.round(floored(total, normal_exponent(total) - 31))
}

/// A bf16 accumulator is the upper half of an f32 one.
fn narrowed(single: f64, format: Format) -> f64 {
    let single = Format::F32.round(single);
    if format == Format::Bf16 { format.round_toward_zero(single) } else { single }
}

fn rdna3(products: impl Iterator<Item = AlignedTerm> + Clone, c: f64, format: Format) -> f64 {
    let (c, top) = (Format::F32.flush(c), top_exponent(products.clone()));
    if c == 0.0 && top == NO_EXPONENT {
        return 0.0;
    }
    let least = if format == Format::F16 { format.min_exponent() } else { NO_EXPONENT };
    let grid = (top - PRODUCT_BITS).max(exponent(c).max(least) - RDNA_ADDEND_BITS);
    let beside_c = |value: f64| {
        let magnitude = truncated(value.abs(), grid);
        if value.is_sign_negative() == c.is_sign_negative() { magnitude } else { !magnitude }
    };
    let units = products.fold(beside_c(c), |units, product| units + beside_c(product.value));
    let units = if c.is_sign_negative() { -units } else { units };
    if format == Format::F16 {
        return format.round(units as f64 * power_of_two(grid));
    }
    // It rounds to 24 bits before it looks at the exponent.
    let rounded = f64::from(units as f32) * power_of_two(grid);
    if Format::F32.is_denormal(rounded) { 0.0 } else { narrowed(rounded, format) }
}

fn rdna4([a, b]: [&[AlignedTerm]; 2], group: usize, c: f64, format: Format) -> f64 {
    let least = format.min_exponent();
    let top = top_exponent(zip(a, b).map(|(a, b)| a.times(b)));
    let grid = (top - PRODUCT_BITS).max(exponent(c).max(least) - RDNA_ADDEND_BITS);
    let is_lost = grid > least && truncated(c, grid) == 0;
    let mut total = if is_lost { 0.0 } else { floored(c, grid) };
    for (a, b) in zip(a.chunks(group), b.chunks(group)) {
        let products = zip(a, b).map(|(a, b)| a.times(b));
        let own_grid = top_exponent(products.clone()) - PRODUCT_BITS;
        total += floored(products.map(|it| floored(it.value, own_grid)).sum(), grid);
    }
    match format {
        Format::F16 => format.round(total),
        // An underflow gives +0.
        _ => narrowed(Format::F32.round(total) + 0.0, format),
    }
}
