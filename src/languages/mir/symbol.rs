//! An operand that names a function or a variable, such as `target-flags(amdgpu-rel32-lo) @f + 4`.

use crate::support::text::static_regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MirSymbol<'t> {
    /// Without its sigil, but with any quotes.
    pub spelling: &'t str,
    pub offset: i64,
    pub relocation: MirRelocation,
    /// Zero or one, if it stands for only that word of its value.
    pub word: Option<u32>,
}

/// AMDGPUUsage, "Relocation Records".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MirRelocation {
    Absolute,
    /// The distance from the instruction to the symbol.
    Relative,
    /// The distance to its entry in the global offset table.
    ToTable,
}

impl<'t> MirSymbol<'t> {
    pub(super) fn parse(text: &'t str) -> Option<Self> {
        let found = static_regex!(
            r#"(?x) ^ (?: target-flags \( amdgpu- (abs|rel|gotprel) (?:32-(lo|hi)|64)? \) \x20 )?
                    @ ("[^"\\]*" | [-\w$.]+) (?: \x20 ([-+]) \x20 ([0-9]{1,18}) )? $"#
        )
        .captures(text)?;
        let group = |number| found.get(number).map(|it| it.as_str());
        let distance = group(5).map_or(Some(0), |it| it.parse::<i64>().ok())?;
        Some(Self {
            spelling: group(3)?,
            offset: if group(4) == Some("-") { -distance } else { distance },
            relocation: match group(1) {
                Some("rel") => MirRelocation::Relative,
                Some("gotprel") => MirRelocation::ToTable,
                _ => MirRelocation::Absolute,
            },
            word: group(2).map(|half| (half == "hi").into()),
        })
    }

    pub fn name(self) -> &'t str {
        self.spelling.trim_matches('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_has_a_relocation_and_an_offset() {
        let parts = |text| MirSymbol::parse(text).map(|it| (it.name(), it.offset, it.word));
        assert_eq!(parts("target-flags(amdgpu-rel32-hi) @a.b + 12"), Some(("a.b", 12, Some(1))));
        assert_eq!(parts(r#"@"a b" - 4"#), Some(("a b", -4, None)));
        assert_eq!(parts("target-flags(amdgpu-other) @a"), None);
    }
}
