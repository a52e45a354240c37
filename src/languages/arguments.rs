//! The command line of an LLVM tool, whose flags take one dash or two.

use itertools::Itertools;

use crate::model::triple::chip_in;
use crate::model::{Cell, Denormal, PartialCell, Selector, Target, Tuning};

pub(crate) struct ToolArguments<'a> {
    /// The value of each `-o`.
    pub outputs: Vec<&'a str>,
    pub others: Vec<&'a str>,
}

/// `-name` or `-name=value`.
#[derive(Clone, Copy)]
pub(crate) struct ToolFlag<'a> {
    /// Without its dashes.
    pub name: &'a str,
    pub attached: Option<&'a str>,
    following: Option<&'a str>,
}

impl<'a> ToolFlag<'a> {
    fn parse(word: &'a str, following: Option<&'a str>) -> Option<Self> {
        let text = word.strip_prefix('-')?.trim_start_matches('-');
        let (name, attached) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        Some(Self { name, attached, following })
    }

    /// Whether it picks the passes that llc runs.
    pub fn picks_passes(self) -> bool {
        let names =
            ["run-pass", "passes", "start-before", "start-after", "stop-before", "stop-after"];
        names.contains(&self.name)
    }

    /// As one word. A number that follows it can only be its value, and so can the name of a pass.
    pub fn spelled(self) -> String {
        let is_value = |word: &&str| self.picks_passes() || word.parse::<u64>().is_ok();
        let value = self.attached.or(self.following.filter(is_value));
        value.map_or(format!("-{}", self.name), |value| format!("-{}={value}", self.name))
    }

    /// For a flag that takes a value, which may also be the next word.
    pub fn value(self) -> Option<&'a str> {
        self.attached.or(self.following)
    }
}

impl<'a> ToolArguments<'a> {
    pub fn parse(words: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut outputs, mut others) = (Vec::new(), Vec::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match ToolFlag::parse(word, None) {
                Some(ToolFlag { name: "o", attached, .. }) => {
                    outputs.push(attached.or_else(|| words.next()).unwrap_or_default());
                }
                _ => others.push(word),
            }
        }
        Self { outputs, others }
    }

    /// All but `-o`.
    pub fn flags(&self) -> impl DoubleEndedIterator<Item = ToolFlag<'a>> {
        let words = self.others.iter().enumerate();
        words.filter_map(|(index, word)| ToolFlag::parse(word, self.others.get(index + 1).copied()))
    }

    /// For arguments that are kept as strings.
    pub fn of(words: &'a [String]) -> Self {
        Self::parse(words.iter().map(String::as_str))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        self.flags().any(|flag| names.contains(&flag.name))
    }

    /// As in LLVM, the last one counts.
    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.flags().rfind(|flag| flag.name == name)?.value()
    }

    /// Of a flag that is on or off, if it is given.
    pub fn switch(&self, name: &str) -> Option<bool> {
        let flag = self.flags().rfind(|flag| flag.name == name)?;
        Some(!matches!(flag.attached, Some("0" | "false")))
    }

    /// Whether llc emits nothing at all.
    pub fn emits_nothing(&self) -> bool {
        self.value("filetype") == Some("null")
    }

    /// Whether llc prints MIR in place of assembly.
    pub fn prints_mir(&self) -> bool {
        self.has_any(&["run-pass", "passes", "stop-after", "stop-before"])
    }

    /// Those that llc is told to run in place of its pipeline.
    pub fn listed_passes(&self) -> Vec<&'a str> {
        let lists = self.flags().filter(|flag| matches!(flag.name, "run-pass" | "passes"));
        lists.filter_map(ToolFlag::value).flat_map(|list| list.split(',')).collect()
    }

    /// The cell that llc compiles for. Its target is the value of `-mcpu`, or the triple's chip.
    pub fn cell(&self) -> PartialCell {
        PartialCell {
            target: self.value("mcpu").map(str::to_owned).or_else(|| chip_in(self.triple()?)),
            denormal: Denormal::from_attributes(Denormal::ATTRIBUTES.map(|name| self.value(name))),
            selector: self.selector(),
            ..PartialCell::default()
        }
    }

    /// The level and the features that llc compiles with.
    pub fn tuning(&self) -> Tuning {
        let levels = self.flags().filter_map(|flag| match flag.name {
            "O" => flag.value(),
            name => name.strip_prefix('O'),
        });
        let lists = self.flags().filter(|flag| flag.name == "mattr").filter_map(|it| it.value());
        let features = lists.flat_map(|list| list.split(',')).filter(|feature| !feature.is_empty());
        let mut signed = features
            .map(|it| if it.starts_with(['+', '-']) { it.to_owned() } else { format!("+{it}") });
        Tuning {
            opt_level: levels.filter_map(|level| level.parse().ok()).next_back(),
            wave: None,
            mattr: Some(signed.join(",")).filter(|list| !list.is_empty()),
        }
    }

    /// The chip, the selector and the features that llc really compiles for, if these arguments
    /// follow those of the cell.
    pub fn overriding(&self, cell: &Cell) -> Cell {
        let with_chip =
            |mcpu: &str| Target { mcpu: mcpu.to_owned(), ..Target::clone(&cell.target) };
        let own = self.tuning();
        let features = cell.tuning.features().chain(own.features()).join(",");
        Cell {
            target: self.value("mcpu").map_or(cell.target.clone(), |it| with_chip(it).into()),
            selector: self.switch("global-isel").map_or(cell.selector, selector_if),
            tuning: Tuning {
                opt_level: own.opt_level.or(cell.tuning.opt_level),
                wave: None,
                mattr: Some(features).filter(|list| !list.is_empty()),
            },
            ..*cell
        }
    }

    pub fn triple(&self) -> Option<&'a str> {
        self.value("mtriple").or_else(|| self.value("triple"))
    }

    /// `None` if llc runs only some passes, which need not include any selector.
    fn selector(&self) -> Option<Selector> {
        let runs_some_passes = self.has_any(&["run-pass", "passes", "start-after", "start-before"]);
        self.switch("global-isel").or((!runs_some_passes).then_some(false)).map(selector_if)
    }
}

fn selector_if(is_global: bool) -> Selector {
    if is_global { Selector::Gisel } else { Selector::Sdag }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> ToolArguments<'_> {
        ToolArguments::parse(line.split(' '))
    }

    #[test]
    fn outputs_are_told_from_other_arguments() {
        let arguments = parse("-o a.s --o=b.s -O0 in.ll");
        assert_eq!(arguments.outputs, ["a.s", "b.s"]);
        assert_eq!(arguments.others, ["-O0", "in.ll"]);
    }

    #[test]
    fn the_last_value_counts_however_it_is_spelled() {
        assert_eq!(parse("-mcpu=tahiti --mcpu gfx900 -mcpus=x").value("mcpu"), Some("gfx900"));
        assert_eq!(parse("-mcpu").value("mcpu"), None);
    }

    #[test]
    fn flags_state_a_cell_or_part_of_one() {
        for (line, cell) in [
            ("-mcpu=gfx900", "gfx900/ieee/sdag"),
            ("-mtriple=amdgpu9.0a-amd-amdhsa", "gfx90a/ieee/sdag"),
            ("-global-isel -denormal-fp-math-f32=preserve-sign", "preserve-sign/gisel"),
            ("-global-isel -global-isel=0 -global-isel-abort=2", "ieee/sdag"),
            ("-mcpu=fiji -run-pass=legalizer -denormal-fp-math=dynamic", "fiji"),
        ] {
            assert_eq!(parse(line).cell().to_string(), cell);
        }
    }
}
