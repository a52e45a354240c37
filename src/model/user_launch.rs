//! One launch of a kernel on a user's own data: what is asked for, and what comes of it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;
use strum::VariantArray;

use super::{ArrayData, ArrayType, ElementType, KernelFault, Literal, WrongValue};
use crate::support::text::{join, static_regex, suggestion};

pub(crate) const MAX_BUFFER_BYTES: u64 = 4 << 30;
const MAX_WORK_ITEMS: u64 = 1 << 30;
const MAX_WORKGROUPS: u64 = 1 << 24;
const MAX_WORKGROUP_SIZE: u64 = 1024;
/// From gfx12 on, the IDs along y and z share one register.
const MAX_GROUPS_IN_Y_AND_Z: u32 = 0xffff;

/// The value of a kernel's parameter. `File` is a path, until that has been read.
#[derive(Clone, Debug)]
pub(crate) enum ArgumentValue<File = ArrayData> {
    /// A number, the lanes of a vector, the members of a struct, or all elements of a buffer.
    Numbers(Vec<Literal>),
    File(File),
    /// A buffer in which these numbers repeat. Without any, nothing has set it.
    Fresh(ArrayType, Vec<Literal>),
    Null,
}

#[derive(Clone, Debug)]
pub(crate) struct LaunchArgument<File = ArrayData> {
    /// A parameter's name, or its position from 0.
    pub name: String,
    pub value: ArgumentValue<File>,
}

impl LaunchArgument<PathBuf> {
    pub fn file(&self) -> Option<&PathBuf> {
        if let ArgumentValue::File(path) = &self.value { Some(path) } else { None }
    }

    pub fn read<E>(
        self,
        read: impl FnOnce(&Path) -> Result<ArrayData, E>,
    ) -> Result<LaunchArgument, E> {
        let value = match self.value {
            ArgumentValue::File(path) => ArgumentValue::File(read(&path)?),
            ArgumentValue::Numbers(numbers) => ArgumentValue::Numbers(numbers),
            ArgumentValue::Fresh(ty, numbers) => ArgumentValue::Fresh(ty, numbers),
            ArgumentValue::Null => ArgumentValue::Null,
        };
        Ok(LaunchArgument { name: self.name, value })
    }
}

impl FromStr for LaunchArgument<PathBuf> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        let numbers = |list: &str| {
            let numbers = list.split(',').map(str::parse::<Literal>);
            numbers.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())
        };
        let value = if let Some(path) = value.strip_prefix('@') {
            ArgumentValue::File(path.into())
        } else if let Some(found) = static_regex!(r"^(\w+)\[([^\]]*)\](?:=(.*))?$").captures(value)
        {
            let known = ElementType::VARIANTS.iter().map(ToString::to_string);
            let unknown =
                |_| format!("there is no type `{}`{}", &found[1], suggestion(&found[1], known));
            let shape = found[2].split(',').map(|length| length.trim().parse());
            let shape = shape
                .collect::<Result<_, _>>()
                .map_err(|_| "expected a length, as in f32[1024]")?;
            let ty = ArrayType { element: found[1].parse().map_err(unknown)?, shape };
            ArgumentValue::Fresh(
                ty,
                found.get(3).map_or(Ok(Vec::new()), |it| numbers(it.as_str()))?,
            )
        } else if value == "null" {
            ArgumentValue::Null
        } else {
            let advice = |error| format!("{error}, or a buffer such as @FILE or f32[1024]");
            ArgumentValue::Numbers(numbers(value).map_err(advice)?)
        };
        Ok(Self { name: name.to_owned(), value })
    }
}

/// As `--arg` takes it, unless it was read from a file.
impl fmt::Display for LaunchArgument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}=", self.name)?;
        match &self.value {
            ArgumentValue::Numbers(numbers) => f.write_str(&join(numbers, ",")),
            ArgumentValue::File(_) => f.write_str("@FILE"),
            ArgumentValue::Fresh(ty, numbers) if numbers.is_empty() => write!(f, "{ty}"),
            ArgumentValue::Fresh(ty, numbers) => write!(f, "{ty}={}", join(numbers, ",")),
            ArgumentValue::Null => f.write_str("null"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct UserLaunch {
    /// How many workgroups there are along x, y and z.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    /// In bytes.
    pub dynamic_lds: u64,
    pub arguments: Vec<LaunchArgument>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LaunchTooLarge {
    #[error("--grid and --workgroup need sizes of at least 1")]
    Empty,
    #[error("--workgroup asks for {0} work-items, and the limit is {MAX_WORKGROUP_SIZE}")]
    Workgroup(u64),
    #[error("--grid asks for {0} workgroups, and the limit is {MAX_WORKGROUPS}")]
    Grid(u64),
    #[error("--grid is limited to {MAX_GROUPS_IN_Y_AND_Z} workgroups along y and along z")]
    Axis,
    #[error("--grid and --workgroup ask for {0} work-items, and the limit is {MAX_WORK_ITEMS}")]
    WorkItems(u64),
}

pub(crate) fn ensure_within_limits(
    grid: [u32; 3],
    workgroup: [u32; 3],
) -> Result<(), LaunchTooLarge> {
    let product = |sizes: [u32; 3]| sizes.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    match (product(grid), product(workgroup)) {
        (0, _) | (_, 0) => Err(LaunchTooLarge::Empty),
        (_, size) if size > MAX_WORKGROUP_SIZE => Err(LaunchTooLarge::Workgroup(size)),
        (groups, _) if groups > MAX_WORKGROUPS => Err(LaunchTooLarge::Grid(groups)),
        _ if grid[1].max(grid[2]) > MAX_GROUPS_IN_Y_AND_Z => Err(LaunchTooLarge::Axis),
        (groups, size) if groups * size > MAX_WORK_ITEMS => {
            Err(LaunchTooLarge::WorkItems(groups * size))
        }
        _ => Ok(()),
    }
}

/// What a launch has shown.
#[derive(Debug, Default)]
pub(crate) struct LaunchFindings {
    pub faults: Vec<KernelFault>,
    /// The first thing that the code does and the IR does not permit.
    pub wrong_code: Option<WrongValue>,
    pub workgroups_run: u32,
    /// Those whose results are known to be permitted.
    pub workgroups_agreed: u32,
    /// Why the launch did not get to its end.
    pub abort: Option<String>,
    /// Whole sentences.
    pub not_checked: Vec<String>,
}

/// To a ticket that says "wrong results on this chip".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LaunchAnswer {
    KernelFault,
    WrongCode,
    Permitted,
    Unverified,
}

impl LaunchFindings {
    pub fn answer(&self) -> LaunchAnswer {
        match self {
            Self { faults, .. } if !faults.is_empty() => LaunchAnswer::KernelFault,
            Self { wrong_code: Some(_), .. } => LaunchAnswer::WrongCode,
            Self { abort: None, .. } if self.workgroups_agreed == self.workgroups_run => {
                LaunchAnswer::Permitted
            }
            _ => LaunchAnswer::Unverified,
        }
    }
}

/// An element is close if it lies within `absolute + relative * |reference|`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Closeness {
    #[serde(rename = "rtol")]
    pub relative: f64,
    #[serde(rename = "atol")]
    pub absolute: f64,
}

/// A buffer against its reference.
#[derive(Debug, Serialize)]
pub(crate) struct ReferenceComparison {
    pub buffer: String,
    pub elements: usize,
    /// Those that are not close.
    pub mismatches: usize,
    #[serde(flatten)]
    pub closeness: Closeness,
    /// The farthest from being close comes first. Equal elements are left out.
    pub worst: Vec<ElementDifference>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub(crate) struct ElementDifference {
    pub index: Vec<u64>,
    /// `None` if nothing has set it.
    pub got: Option<String>,
    pub expected: String,
    /// In the buffer's format. Integers and NaNs have no such distance.
    pub ulps: Option<u64>,
}
