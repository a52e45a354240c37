//! The axes of a cell that are left to llc unless somebody asks: level, wave size and features.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::isa::{Chip, Feature};
use crate::support::text::join;

const DEFAULT_LEVEL: u8 = 2;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub opt_level: Option<u8>,
    /// 32 or 64 lanes.
    pub wave: Option<u32>,
    /// As llc takes them: `+xnack,-sramecc`.
    pub mattr: Option<String>,
}

fn may_have(mcpu: &str, feature: Feature) -> bool {
    Chip::nearest(mcpu).is_none_or(|chip| chip.has(feature))
}

impl Tuning {
    pub fn level(&self) -> u8 {
        self.opt_level.unwrap_or(DEFAULT_LEVEL)
    }

    pub fn is_possible_on(&self, mcpu: &str) -> bool {
        self.wave.is_none_or(|lanes| {
            may_have(mcpu, if lanes == 32 { Feature::Wave32 } else { Feature::Wave64 })
        })
    }

    /// Whether llc does just what it would do unasked.
    pub fn is_default_on(&self, mcpu: &str) -> bool {
        let is_own_wave = self.wave != Some(64) || !may_have(mcpu, Feature::Wave32);
        self.level() == DEFAULT_LEVEL && is_own_wave && self.mattr.is_none()
    }

    /// llc puts these after a function's own, and of two the later one counts.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        let of_wave = self.wave.map(|lanes| match lanes {
            32 => "-wavefrontsize64,+wavefrontsize32",
            _ => "-wavefrontsize32,+wavefrontsize64",
        });
        self.mattr.as_deref().into_iter().chain(of_wave).flat_map(|list| list.split(','))
    }

    pub fn llc_arguments(&self) -> impl Iterator<Item = String> {
        let features = Some(join(self.features(), ",")).filter(|list| !list.is_empty());
        let level = self.opt_level.map(|level| format!("-O{level}"));
        level.into_iter().chain(features.map(|list| format!("-mattr={list}")))
    }

    /// Without the axes on which `all` agree with it.
    pub fn among<'a>(&self, all: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let varies = |differs: &dyn Fn(&Self) -> bool| all.clone().any(differs);
        Self {
            opt_level: self.opt_level.filter(|_| varies(&|it| it.opt_level != self.opt_level)),
            wave: self.wave.filter(|_| varies(&|it| it.wave != self.wave)),
            mattr: self.mattr.clone().filter(|_| varies(&|it| it.mattr != self.mattr)),
        }
    }
}

/// Such as `O0/wave64/+xnack`, or nothing.
impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.opt_level.map(|level| format!("O{level}")),
            self.wave.map(|lanes| format!("wave{lanes}")),
            self.mattr.clone(),
        ];
        f.write_str(&join(parts.into_iter().flatten(), "/"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_axes_that_vary_are_kept() {
        let all = [0, 2].map(|it| Tuning { opt_level: Some(it), wave: Some(64), mattr: None });
        assert_eq!(all[0].to_string(), "O0/wave64");
        assert_eq!(all[0].among(all.iter()).to_string(), "O0");
        assert!(all[1].is_default_on("gfx900") && !all[1].is_default_on("gfx1100"));
    }
}
