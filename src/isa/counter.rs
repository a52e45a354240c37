//! The counters by which a wave waits for memory. RDNA3 5.6, and RDNA4 5.7.1.
//!
//! | Queue                 | gfx6 to gfx9 | gfx10, gfx11 | gfx12                  |
//! |-----------------------|--------------|--------------|------------------------|
//! | `Load`                | `vmcnt`      | `vmcnt`      | `loadcnt`              |
//! | `Store`               | in `Load`    | `vscnt`      | `storecnt`             |
//! | `Local`               | `lgkmcnt`    | `lgkmcnt`    | `dscnt`                |
//! | `Scalar`              | `lgkmcnt`    | `lgkmcnt`    | `kmcnt`                |
//! | `Export`              | `expcnt`     | `expcnt`     | `expcnt`               |
//! | `Sample`, `Hierarchy` | in `Load`    | in `Load`    | `samplecnt`, `bvhcnt`  |
//!
//! gfx1250 lacks the last two lines, and has `Async`, `Tensor` and `Translation`. CDNA5 5.7.1.

use strum::{EnumCount, VariantArray};

use super::chip::Chip;
use super::feature::Feature;
use super::sets::*;

/// What counts an instruction until it has completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    /// `lgkmcnt`, or gfx12's `kmcnt`.
    Scalar,
    /// `lgkmcnt`, or gfx12's `dscnt`.
    Local,
    /// `vmcnt`. What returns nothing counts in `vscnt` from gfx10 on.
    Vector,
    /// Both [`Self::Local`] and [`Self::Vector`].
    Flat,
    /// `asynccnt`.
    Async,
}

/// The operations of one kind that a wave has issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub(crate) enum Queue {
    Load,
    Store,
    Local,
    Scalar,
    Export,
    Sample,
    Hierarchy,
    /// Copies between memory and LDS, which only the program itself waits for.
    Async,
    Tensor,
    /// Memory instructions whose addresses are still to be translated.
    Translation,
}

impl Queue {
    /// Those that `s_waitcnt` names.
    pub const COMBINED: [Self; 3] = [Self::Load, Self::Export, Self::Local];

    pub fn counter_name(self, chip: Chip) -> &'static str {
        match (self, chip.has(Feature::ExtendedWaitCounts)) {
            (Self::Load, false) => "vmcnt",
            (Self::Load, true) => "loadcnt",
            (Self::Store, false) => "vscnt",
            (Self::Store, true) => "storecnt",
            (Self::Local | Self::Scalar, false) => "lgkmcnt",
            (Self::Local, true) => "dscnt",
            (Self::Scalar, true) => "kmcnt",
            (Self::Export, _) => "expcnt",
            (Self::Sample, _) => "samplecnt",
            (Self::Hierarchy, _) => "bvhcnt",
            (Self::Async, _) => "asynccnt",
            (Self::Tensor, _) => "tensorcnt",
            (Self::Translation, _) => "xcnt",
        }
    }

    /// A wave stalls rather than have more outstanding.
    pub fn capacity(self, chip: Chip) -> u64 {
        match self {
            Self::Export => 7,
            Self::Scalar => u64::MAX,
            Self::Load if chip.is_among(until(GFX8)) => 15,
            Self::Local if chip.is_among(until(GFX9)) => 15,
            _ => 63,
        }
    }

    /// Whether a called function has to reckon with operations of its caller in it.
    pub fn is_inherited(self, chip: Chip) -> bool {
        match self {
            Self::Load | Self::Local | Self::Scalar => true,
            Self::Store => chip.has(Feature::StoreCounter),
            Self::Export => chip.has(Feature::ExportCounter),
            Self::Sample | Self::Hierarchy => chip.has(Feature::ImageCounters),
            Self::Async | Self::Tensor | Self::Translation => false,
        }
    }

    /// The counts for [`Self::COMBINED`] in the number that `s_waitcnt` takes. Vega 12.5,
    /// RDNA2 12.5 and RDNA3 5.6.
    pub fn combined_counts(bits: i64, chip: Chip) -> [i64; 3] {
        let field = |lowest: u32, width: u32| bits >> lowest & ((1 << width) - 1);
        let wide_loads = field(14, 2) << 4 | field(0, 4);
        let older = [
            (until(GFX8), [field(0, 4), field(4, 3), field(8, 4)]),
            (GFX9, [wide_loads, field(4, 3), field(8, 4)]),
            (GFX10, [wide_loads, field(4, 3), field(8, 6)]),
        ];
        chip.pick(&older, [field(10, 6), field(0, 3), field(4, 6)])
    }
}
