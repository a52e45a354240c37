//! What AMDGPUUsage's tables of code sequences, in "Memory Model", ask of each chip's caches.

use std::fmt;

use itertools::Itertools;

use super::chip::Chip;
use super::feature::Feature;
use super::sets::*;

/// The waves to which an operation has to be visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum MemoryScope {
    Wavefront,
    Workgroup,
    Cluster,
    Agent,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum AccessKind {
    Load,
    Store,
    /// An atomic read-modify-write.
    Update,
}

bitflags::bitflags! {
    /// The modifiers that say which caches an instruction passes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct CachePolicy: u8 {
        const GLC = 1;
        const DLC = 1 << 1;
        const SC0 = 1 << 2;
        const SC1 = 1 << 3;
        const SCOPE_SE = 1 << 4;
        const SCOPE_DEV = 1 << 5;
        const SCOPE_SYS = 1 << 6;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CacheLevel {
    Scalar,
    L0,
    L1,
    L2,
    /// Those that the instruction's policy reaches.
    ByPolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CacheControl {
    Invalidate(CacheLevel),
    WriteBack(CacheLevel),
    WriteBackAndInvalidate,
}

/// One instruction of a sequence, with its mnemonic.
pub(crate) type CacheStep = (CacheControl, &'static str);

/// For workgroup, agent and system scope, and then for a volatile access.
type Policies = [CachePolicy; 4];

#[rustfmt::skip]
fn policies(chip: Chip, kind: AccessKind) -> Policies {
    use CachePolicy as P;
    const NO: P = P::empty();
    let (sc, lc) = (P::SC0 | P::SC1, P::GLC | P::DLC);
    let scoped = (GFX12, [P::SCOPE_SE, P::SCOPE_DEV, P::SCOPE_SYS, P::SCOPE_SYS]);
    let rows: &[_] = match kind {
        AccessKind::Load => &[
            (until(GFX90A), [P::GLC, P::GLC, P::GLC, P::GLC]),
            (GFX94X,        [P::SC0, P::SC1, sc,     sc]),
            (GFX10,         [P::GLC, lc,     lc,     lc]),
            (GFX11,         [P::GLC, P::GLC, P::GLC, lc]),
            scoped,
        ],
        AccessKind::Store => &[
            (GFX94X,        [P::SC0, P::SC1, sc,     sc]),
            (GFX11,         [NO,     NO,     NO,     P::DLC]),
            scoped,
        ],
        AccessKind::Update => &[
            (GFX94X,        [NO,     NO,     P::SC1, NO]),
            scoped,
        ],
    };
    chip.pick(rows, [NO; 4])
}

impl CachePolicy {
    /// `scope:SCOPE_DEV` is the name `scope` with a value.
    pub fn of_modifier(name: &str, value: &str) -> Self {
        let flag = if name == "scope" { value.to_owned() } else { name.to_ascii_uppercase() };
        Self::from_name(&flag).unwrap_or_default()
    }

    /// The inverse, with a space before each modifier.
    pub fn modifiers(self) -> String {
        let spelled = |(name, _): (&str, _)| match name.starts_with("SCOPE") {
            true => format!(" scope:{name}"),
            false => format!(" {}", name.to_ascii_lowercase()),
        };
        self.iter_names().map(spelled).collect()
    }

    /// From the last argument of a buffer intrinsic. An update uses the lowest bit otherwise.
    pub fn of_immediate(chip: Chip, kind: AccessKind, bits: u64) -> Self {
        let bits = if kind == AccessKind::Update { bits & !1 } else { bits };
        let when = |bit: u32, flag: Self| if bits >> bit & 1 == 1 { flag } else { Self::empty() };
        let scopes = [Self::empty(), Self::SCOPE_SE, Self::SCOPE_DEV, Self::SCOPE_SYS];
        let rows = [
            (GFX94X, when(0, Self::SC0) | when(4, Self::SC1)),
            (GFX10 | GFX11, when(0, Self::GLC) | when(2, Self::DLC)),
            (GFX12, scopes[bits as usize >> 3 & 3]),
        ];
        chip.pick(&rows, when(0, Self::GLC))
    }

    pub fn of_volatile(chip: Chip, kind: AccessKind) -> Self {
        policies(chip, kind)[3]
    }

    pub fn of_atomic(chip: Chip, kind: AccessKind, scope: MemoryScope) -> Self {
        // These chips take the scope as it is, and work out themselves which caches it spans.
        let is_needed = chip.has_caches_within(scope) || chip.is_among(GFX94X);
        let column = match scope {
            MemoryScope::Wavefront => return Self::empty(),
            // A cluster keeps to one shader engine, as a split workgroup does.
            MemoryScope::Workgroup | MemoryScope::Cluster => 0,
            MemoryScope::Agent => 1,
            MemoryScope::System => 2,
        };
        if is_needed { policies(chip, kind)[column] } else { Self::empty() }
    }

    /// Whether it is the policy of this scope, or of a wider one.
    pub fn reaches(self, chip: Chip, kind: AccessKind, scope: MemoryScope) -> bool {
        let has = |scope| self.contains(Self::of_atomic(chip, kind, scope));
        has(scope)
            || [MemoryScope::Agent, MemoryScope::System].into_iter().any(|it| it > scope && has(it))
    }
}

impl fmt::Display for CachePolicy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spelled = |(name, _): (&str, _)| match name.starts_with("SCOPE") {
            true => format!("scope:{name}"),
            false => name.to_ascii_lowercase(),
        };
        self.iter_names().map(spelled).format(" ").fmt(f)
    }
}

impl CacheControl {
    pub fn is_vector(self) -> bool {
        self != Self::Invalidate(CacheLevel::Scalar)
    }

    /// Whether an instruction with this policy does all that `wanted` has to do for a scope.
    pub fn serves(self, policy: CachePolicy, wanted: Self, chip: Chip, scope: MemoryScope) -> bool {
        let (Self::Invalidate(cache) | Self::WriteBack(cache)) = wanted else { return false };
        (self == wanted || self == Self::WriteBackAndInvalidate)
            && (cache != CacheLevel::ByPolicy || policy.reaches(chip, AccessKind::Load, scope))
    }
}

impl Chip {
    /// Whether two waves of a scope may have different vector caches.
    pub fn has_caches_within(self, scope: MemoryScope) -> bool {
        scope > MemoryScope::Workgroup
            || (scope == MemoryScope::Workgroup && self.has(Feature::SplitWorkgroups))
    }

    /// Whether two waves of a scope may see a third one's outstanding accesses in another order.
    pub fn reorders_within(self, scope: MemoryScope) -> bool {
        self.has_caches_within(scope)
            || (scope == MemoryScope::Workgroup && self.has(Feature::SplitRequestQueues))
    }

    /// What an acquire takes, in order. An inner cache comes last, lest an outer one refill it.
    #[rustfmt::skip]
    pub fn invalidations(self, scope: MemoryScope) -> &'static [CacheStep] {
        use {CacheControl::Invalidate, CacheLevel::*, MemoryScope::*};
        const VECTOR: CacheStep = (Invalidate(L1), "buffer_wbinvl1");
        const GL0: CacheStep = (Invalidate(L0), "buffer_gl0_inv");
        let rows: [(_, _, &'static [CacheStep]); _] = [
            (GFX90A,        System,    &[(Invalidate(L2), "buffer_invl2"), VECTOR]),
            (until(GFX90A), Workgroup, &[VECTOR]),
            (GFX94X,        Workgroup, &[(Invalidate(ByPolicy), "buffer_inv")]),
            (GFX10 | GFX11, Agent,     &[(Invalidate(L1), "buffer_gl1_inv"), GL0]),
            (GFX10 | GFX11, Workgroup, &[GL0]),
            (GFX12,         Workgroup, &[(Invalidate(ByPolicy), "global_inv")]),
        ];
        let row = rows.into_iter().find(|row| self.is_among(row.0) && scope >= row.1);
        row.filter(|_| self.has_caches_within(scope)).map_or(&[], |row| row.2)
    }

    /// What a release takes, if the caches within its scope do not all write through.
    #[rustfmt::skip]
    pub fn write_back(self, scope: MemoryScope) -> Option<CacheStep> {
        use {CacheControl::WriteBack, CacheLevel::*, MemoryScope::*};
        let rows = [
            (GFX90A, System, (WriteBack(L2), "buffer_wbl2")),
            (GFX94X, Agent,  (WriteBack(ByPolicy), "buffer_wbl2")),
            (GFX1250, Agent, (WriteBack(ByPolicy), "global_wb")),
            (GFX12,  System, (WriteBack(ByPolicy), "global_wb")),
        ];
        rows.into_iter().find(|row| self.is_among(row.0) && scope >= row.1).map(|row| row.2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wider_scope_serves_a_narrower_one_although_its_bits_differ() {
        let chip = Chip::named("gfx942").unwrap();
        let reaches = |scope| CachePolicy::SC1.reaches(chip, AccessKind::Load, scope);
        assert_eq!(
            [MemoryScope::Workgroup, MemoryScope::Agent, MemoryScope::System].map(reaches),
            [true, true, false]
        );
    }

    #[test]
    fn a_workgroup_on_one_compute_unit_needs_no_bits_and_no_invalidation() {
        let split = Chip::named("gfx1201").unwrap();
        let needs = |chip: Chip| {
            let policy = CachePolicy::of_atomic(chip, AccessKind::Store, MemoryScope::Workgroup);
            (policy.to_string(), chip.invalidations(MemoryScope::Workgroup).len())
        };
        assert_eq!(needs(split), ("scope:SCOPE_SE".to_owned(), 1));
        assert_eq!(needs(split.with_split_workgroups(false)), (String::new(), 0));
    }
}
