//! How a wave's SGPRs limit the number of waves that a SIMD holds. The figures are llc's.

use super::chip::Chip;
use super::feature::Feature;
use super::sets::*;

/// Those that lie beyond the numbered ones: VCC, the mask for XNACK, and FLAT_SCRATCH.
pub(crate) fn extra_sgprs(chip: Chip, [uses_vcc, uses_flat_scratch, uses_xnack]: [bool; 3]) -> i64 {
    let uses_flat_scratch = uses_flat_scratch || chip.has(Feature::ArchitectedFlatScratch);
    let ends = chip.pick(&[(until(GFX7), [2, 4, 0]), (until(GFX9), [2, 6, 4])], [2, 0, 0]);
    let used = ends.into_iter().zip([uses_vcc, uses_flat_scratch, uses_xnack]);
    used.filter_map(|(end, is_used)| is_used.then_some(end)).max().unwrap_or(0)
}

/// `None` where they set no limit.
pub(crate) fn by_sgprs(chip: Chip, sgprs: i64) -> Option<i64> {
    let steps: [(_, &[i64]); 2] =
        [(until(GFX7), &[48, 56, 64, 72, 80]), (until(GFX9), &[80, 88, 100])];
    let steps = chip.pick(&steps, &[]);
    (!steps.is_empty()).then(|| 10 - steps.iter().filter(|&&step| sgprs > step).count() as i64)
}
