//! Which lines of a function are recorded.

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FilterEffect {
    /// Once there is such a filter, a line has to match one.
    Keep,
    Drop,
    /// The lines after it are dropped.
    End,
}

/// The first one that matches a line decides.
#[derive(Clone, Debug, Default)]
pub(super) struct Filters(Vec<(Regex, FilterEffect)>);

impl Filters {
    pub fn add(&mut self, regex: &str, effect: FilterEffect) -> Option<()> {
        Regex::new(regex).ok().map(|regex| self.0.push((regex, effect)))
    }

    /// Lines that are recorded through a filter need not follow each other.
    pub fn next_suffix(&self) -> &'static str {
        if self.0.is_empty() { "-NEXT" } else { "" }
    }

    pub fn apply<'l>(&self, function: &str, mut lines: Vec<&'l str>) -> Vec<&'l str> {
        let effects_on = |line: &'l str| {
            self.0.iter().filter(|(regex, _)| regex.is_match(line)).map(|(_, effect)| *effect)
        };
        let last = lines.iter().position(|line| effects_on(line).any(|it| it == FilterEffect::End));
        lines.truncate(last.map_or(usize::MAX, |last| last + 1));
        let keeps_by_default = self.0.iter().all(|(_, effect)| *effect != FilterEffect::Keep);
        lines.retain(|line| {
            let effect = effects_on(line).find(|effect| *effect != FilterEffect::End);
            effect.map_or(keeps_by_default, |effect| effect == FilterEffect::Keep)
        });
        // The scripts record only the last line of a function named like llvm-stress's.
        let skipped =
            if function.starts_with("stress") { lines.len().saturating_sub(1) } else { 0 };
        lines.split_off(skipped)
    }
}
