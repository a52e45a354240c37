//! The metadata that relaxes what an instruction orders, or promises what it does not alias.
//!
//! They are not printed. Without them a program only has more defined executions.

/// The type that may alias any other, as clang names it.
pub(super) const ANY_TYPE: &str = "omnipotent char";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct MemoryHints {
    /// The prefix and the suffix of each tag of `!mmra`.
    pub(super) relaxations: Vec<[String; 2]>,
    /// `!invariant.load` or `!amdgpu.noclobber`: nothing writes what it reads.
    pub is_invariant: bool,
    /// The node of `!tbaa`, unless its type may alias any other.
    pub(super) access_tag: Option<String>,
    /// The nodes that `!alias.scope` lists, and those of `!noalias`.
    pub(super) scopes: Vec<String>,
    pub(super) excluded_scopes: Vec<String>,
}

impl MemoryHints {
    pub const NONE: Self = Self {
        relaxations: Vec::new(),
        is_invariant: false,
        access_tag: None,
        scopes: Vec::new(),
        excluded_scopes: Vec::new(),
    };

    /// Of a fence, for `global` or `local`. AMDGPUUsage, "Fence and Address Spaces". Before
    /// LLVM 21, the tag was `amdgpu-as`.
    pub fn orders(&self, space: &str) -> bool {
        let is_about_spaces = |[prefix, suffix]: &&[String; 2]| {
            ["amdgpu-synchronize-as", "amdgpu-as"].contains(&prefix.as_str())
                && ["global", "local"].contains(&suffix.as_str())
        };
        let mut tags = self.relaxations.iter().filter(is_about_spaces).peekable();
        tags.peek().is_none() || tags.any(|[_, suffix]| suffix == space)
    }

    /// `amdgcn-av:none` orders accesses, but leaves the caches alone.
    pub fn leaves_caches(&self) -> bool {
        self.relaxations.iter().any(|[prefix, suffix]| prefix == "amdgcn-av" && suffix == "none")
    }

    pub fn makes_promises(&self) -> bool {
        self.is_invariant || self.access_tag.is_some() || !self.excluded_scopes.is_empty()
    }

    /// Whether an access may share a byte with a write. In doubt it may not, so tags that differ
    /// count as types that do.
    pub fn may_alias(&self, write: &Self) -> bool {
        let excludes =
            |a: &Self, b: &Self| b.scopes.iter().any(|it| a.excluded_scopes.contains(it));
        let tags = self.access_tag.as_ref().zip(write.access_tag.as_ref());
        !self.is_invariant
            && tags.is_none_or(|(own, other)| own == other)
            && !excludes(self, write)
            && !excludes(write, self)
    }
}
