//! What makes an access or a fence atomic: LangRef, "Atomic Memory Ordering Constraints".

use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum AtomicOrdering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl AtomicOrdering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// The work-items with which an operation synchronises: AMDGPUUsage, "Memory Scopes".
#[derive(Clone, Debug, Default, PartialEq, Eq, EnumString, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ScopeLevel {
    #[default]
    #[strum(serialize = "")]
    System,
    Agent,
    Cluster,
    Workgroup,
    Wavefront,
    SingleThread,
    /// A scope that AMDGPUUsage does not list, by its name.
    #[strum(default)]
    Other(String),
}

/// The argument of `syncscope`. The default is what an instruction without one has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SyncScope {
    pub level: ScopeLevel,
    /// `one-as`: it orders only the address space that the operation accesses.
    pub is_one_address_space: bool,
}

impl SyncScope {
    pub fn named(name: &str) -> Self {
        let level = match name {
            "one-as" => Some(""),
            _ => name.strip_suffix("-one-as").filter(|level| !level.is_empty()),
        };
        Self { level: level.unwrap_or(name).into(), is_one_address_space: level.is_some() }
    }

    pub(super) fn name(&self) -> String {
        match (&self.level, self.is_one_address_space) {
            (level, false) => level.to_string(),
            (ScopeLevel::System, true) => "one-as".to_owned(),
            (level, true) => format!("{level}-one-as"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Atomic {
    pub scope: SyncScope,
    /// For a `cmpxchg`, the ordering of a success.
    pub ordering: AtomicOrdering,
    /// Only a `cmpxchg` has one.
    pub failure_ordering: Option<AtomicOrdering>,
}

impl Atomic {
    /// One that orders all address spaces.
    pub fn new(level: ScopeLevel, ordering: AtomicOrdering) -> Self {
        let scope = SyncScope { level, is_one_address_space: false };
        Self { scope, ordering, failure_ordering: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_is_read_as_a_level_and_keeps_its_name() {
        let other = |name: &str| ScopeLevel::Other(name.to_owned());
        for (name, level, is_one_address_space) in [
            ("", ScopeLevel::System, false),
            ("one-as", ScopeLevel::System, true),
            ("agent", ScopeLevel::Agent, false),
            ("singlethread-one-as", ScopeLevel::SingleThread, true),
            ("device-one-as", other("device"), true),
            ("-one-as", other("-one-as"), false),
        ] {
            let scope = SyncScope::named(name);
            assert_eq!(scope, SyncScope { level, is_one_address_space });
            assert_eq!(scope.name(), name);
        }
    }
}
