//! A whole launch, written down: what `--replay` takes, and what a witness's `replay` holds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The second adds `skipped`. A launch without that is still written in the first.
const VERSIONS: [u32; 2] = [1, 2];
const MAX_GROUP_SIZE: u64 = 1024;
const MAX_WORK_ITEMS: u64 = 1 << 16;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recording {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    pub workgroups: [u32; 3],
    /// Along each axis, so many of the first workgroups do not run.
    pub skipped: Option<[u32; 3]>,
    pub workgroup: [u32; 3],
    /// For a function, the wave that calls it.
    pub caller: Option<Caller>,
    /// Decides the garbage in registers and memory that nothing defines.
    pub garbage: Hex,
    /// For each scalar of the parameters: one value, or one for each of the caller's lanes.
    pub arguments: Vec<Vec<Hex>>,
    /// What the IR reads and is not listed here is zero.
    pub memory: Vec<(Region, Hex, Hex)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Caller {
    pub workgroup: u32,
    pub wave: u32,
    pub lanes: Hex,
}

/// The memory that an address is in, with the number of the workgroup or work-item that owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Region {
    Global,
    Local(u32),
    Private(u32),
}

/// A string, since JSON's numbers are not good for more than 53 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Hex(pub u128);

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:x}", self.0)
    }
}

impl FromStr for Hex {
    type Err = std::num::ParseIntError;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(digits, 16).map(Self)
    }
}

fn known_version<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    match u32::deserialize(from)? {
        known if VERSIONS.contains(&known) => Ok(known),
        other => Err(serde::de::Error::custom(format!("version {other} is unknown"))),
    }
}

impl Recording {
    /// With no arguments and no memory yet.
    pub fn new(workgroups: [u32; 3], workgroup: [u32; 3], garbage: u64) -> Self {
        let (garbage, arguments, memory) = (Hex(garbage.into()), Vec::new(), Vec::new());
        let (version, skipped, caller) = (VERSIONS[0], None, None);
        Self { version, workgroups, skipped, workgroup, caller, garbage, arguments, memory }
    }

    pub fn skipping(self, skipped: [u32; 3]) -> Self {
        match skipped {
            [0, 0, 0] => self,
            _ => Self { version: VERSIONS[1], skipped: Some(skipped), ..self },
        }
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadRecording {
    #[error("expected a witness's `replay`: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("a launch has 1 to {MAX_WORK_ITEMS} work-items, and {MAX_GROUP_SIZE} in a workgroup")]
    Size,
}

impl FromStr for Recording {
    type Err = BadRecording;

    fn from_str(text: &str) -> Result<Self, BadRecording> {
        let recording: Self = serde_json::from_str(text)?;
        let (groups, skipped) = (recording.workgroups, recording.skipped.unwrap_or_default());
        let running = [0, 1, 2].map(|axis| groups[axis].saturating_sub(skipped[axis]));
        if (0..3).any(|axis| groups[axis].checked_mul(recording.workgroup[axis]).is_none()) {
            return Err(BadRecording::Size);
        }
        ensure_launchable(running, recording.workgroup).map(|()| recording)
    }
}

pub(super) fn ensure_launchable(groups: [u32; 3], size: [u32; 3]) -> Result<(), BadRecording> {
    let product = |sizes: [u32; 3]| sizes.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    let (groups, size) = (product(groups), product(size));
    let fits =
        size <= MAX_GROUP_SIZE && (1..=MAX_WORK_ITEMS).contains(&groups.saturating_mul(size));
    if fits { Ok(()) } else { Err(BadRecording::Size) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_is_read_back_unless_it_is_too_large_or_too_new() {
        let mut recording = Recording::new([2, 1, 1], [70, 1, 1], u64::MAX);
        recording.memory.push((Region::Local(1), Hex(64), Hex(u128::MAX)));
        let text = recording.to_string();
        assert_eq!(text.parse::<Recording>().unwrap(), recording);
        for (old, new) in [("[70,", "[7000,"), ("[70,", "[0,"), ("\"version\":1", "\"version\":3")]
        {
            assert!(text.replace(old, new).parse::<Recording>().is_err(), "{new}");
        }
    }

    #[test]
    fn only_the_workgroups_that_run_count_towards_the_limit() {
        let read = |groups, skipped| {
            let recording =
                Recording::new([groups, 1, 1], [256, 1, 1], 0).skipping([skipped, 0, 0]);
            recording.to_string().parse::<Recording>().map(|it| it.version).ok()
        };
        assert_eq!([read(3, 0), read(1 << 22, (1 << 22) - 3)], [Some(1), Some(2)]);
        assert_eq!([read(1 << 22, 3), read(3, 3), read(1 << 24, (1 << 24) - 3)], [None; 3]);
    }
}
