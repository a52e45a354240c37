//! What a function's code costs, and how that differs between two compilers.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// From the one that costs most to the one that costs least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ResourceKind {
    /// Waves for each SIMD. It is the only one of which more is better.
    #[strum(to_string = "occupancy")]
    Occupancy,
    /// Registers of both kinds.
    #[strum(to_string = "spills")]
    Spills,
    /// Bytes for each work-item.
    #[strum(to_string = "scratch")]
    Scratch,
    #[strum(to_string = "VGPRs")]
    Vgprs,
    #[strum(to_string = "AGPRs")]
    Agprs,
    #[strum(to_string = "SGPRs")]
    Sgprs,
    /// Bytes for each workgroup.
    #[strum(to_string = "LDS")]
    Lds,
    /// Bytes.
    #[strum(to_string = "code size")]
    CodeSize,
}

impl ResourceKind {
    /// By how much it got worse. It is negative for a gain.
    pub fn loss(self, [old, new]: [u64; 2]) -> i128 {
        let growth = i128::from(new) - i128::from(old);
        if self == Self::Occupancy { -growth } else { growth }
    }
}

/// Those that llc states.
pub(crate) type Resources = BTreeMap<ResourceKind, u64>;

/// Old and new, of those that both compilers state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ResourceChange(pub BTreeMap<ResourceKind, [u64; 2]>);

impl ResourceChange {
    pub fn between(old: &Resources, new: &Resources) -> Self {
        Self(old.iter().filter_map(|(&kind, &was)| Some((kind, [was, *new.get(&kind)?]))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_changed(&self) -> bool {
        self.0.values().any(|[old, new]| old != new)
    }

    /// A loss of a costlier kind is the larger regression. Gains come last, the greatest first.
    pub fn worst_first(&self, other: &Self) -> Ordering {
        let key = |change: &Self| {
            let losses = || change.0.iter().map(|(&kind, &values)| (kind, kind.loss(values)));
            let first = losses().find(|&(_, it)| it > 0).or(losses().find(|&(_, it)| it < 0));
            first.map(|(kind, loss)| (loss < 0, kind, -loss.abs()))
        };
        key(self).cmp(&key(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ResourceKind::{CodeSize, Occupancy, Vgprs};

    #[test]
    fn lost_occupancy_comes_before_more_registers_and_gains_come_last() {
        let in_order = [
            vec![(Occupancy, [10, 8]), (Vgprs, [24, 25])],
            vec![(Vgprs, [4, 12]), (CodeSize, [80, 40])],
            vec![(Vgprs, [4, 5])],
            vec![(Vgprs, [5, 4]), (CodeSize, [40, 800])],
            vec![(Occupancy, [8, 10])],
        ];
        let in_order = in_order.map(|it| ResourceChange(it.into_iter().collect()));
        assert!(in_order.is_sorted_by(|a, b| a.worst_first(b).is_lt()));
    }
}
