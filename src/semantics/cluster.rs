//! The clusters into which a launch groups its workgroups. CDNA5 2.3.
//!
//! A cluster changes only how a wave learns where it is. Workgroups still run one after another.

/// What a function allows, by the attribute [`Clusters::ATTRIBUTE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clusters {
    None,
    /// Of so many workgroups along each axis.
    Sized([u32; 3]),
    /// Its code has to work with them and without.
    Any,
}

/// Where any size will do. Neighbouring workgroups then differ in both their IDs.
const SOME_SIZE: [u32; 3] = [3, 2, 2];
/// AMDGPUUsage's way to say that there are clusters, but not of which size.
const VARIABLE_SIZE: [u32; 3] = [1024; 3];

impl Clusters {
    pub const ATTRIBUTE: &str = "amdgpu-cluster-dims";

    pub fn of_attribute(text: Option<&str>) -> Self {
        let numbers =
            text.into_iter().flat_map(|it| it.split(',')).map(|it| it.trim().parse().ok());
        match numbers.collect::<Option<Vec<u32>>>().as_deref() {
            Some([0, 0, 0]) => Self::None,
            Some(size) if size == VARIABLE_SIZE => Self::Sized(SOME_SIZE),
            Some(&[x @ 1..=16, y @ 1..=16, z @ 1..=16]) => Self::Sized([x, y, z]),
            _ => Self::Any,
        }
    }

    /// The size of a cluster, if there are any. `wants_some` decides where the function does not.
    pub fn size(self, wants_some: bool) -> Option<[u32; 3]> {
        match self {
            Self::None => None,
            Self::Sized(size) => Some(size),
            Self::Any => wants_some.then_some(SOME_SIZE),
        }
    }

    /// For a function that asks where it is in its cluster.
    pub fn settled(self) -> Self {
        self.size(true).map_or(Self::None, Self::Sized)
    }
}
