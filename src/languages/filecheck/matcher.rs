//! Decides whether an input satisfies a check file.

use std::ops::Range;

use super::check_file::{Check, Origin};
use super::directive::Kind;
use super::pattern::SearchError;
use super::regex::Case;
use super::variables::Values;
use super::{CheckFile, whitespace};
use crate::support::text::lossy;

type Matches<'c> = Vec<(&'c Check<'c>, Range<usize>)>;

/// The outcome of matching one input.
pub struct Verdict<'c> {
    pub(super) file: &'c CheckFile<'c>,
    /// With whitespace made canonical. All spans refer to this text.
    pub(super) input: Vec<u8>,
    /// `None` if nobody will look at them.
    pub(super) matches: Option<Matches<'c>>,
    pub(super) mismatches: Vec<Mismatch<'c>>,
}

impl Verdict<'_> {
    /// Whether every directive held.
    pub fn passed(&self) -> bool {
        self.mismatches.is_empty()
    }
}

pub(super) struct Mismatch<'c> {
    pub check: &'c Check<'c>,
    pub problem: Problem,
    /// The offending match if there is one, else the text that was searched.
    pub span: Range<usize>,
    /// What each of the pattern's variables and expressions stood for.
    pub substitutions: Vec<(&'c str, String)>,
}

pub(super) enum Problem {
    NotFound {
        earlier_matches: u32,
    },
    /// The match is this many lines after the previous one.
    WrongLine(usize),
    Excluded,
    Unsearchable(SearchError),
}

/// The mismatch is recorded, and the rest of the label's block is not tried.
struct Stop;

struct Matcher<'c> {
    verdict: Verdict<'c>,
    values: Values,
}

impl CheckFile<'_> {
    /// Matches the directives against `input`.
    pub fn check(&self, input: &[u8]) -> Verdict<'_> {
        self.check_owned(input.to_vec(), false)
    }

    /// Saves a copy of the input. Only a verbose dump has a use for the matches.
    pub(crate) fn check_owned(&self, input: Vec<u8>, keeps_matches: bool) -> Verdict<'_> {
        let input = whitespace::canonical_input(input, &self.options);
        let matches = keeps_matches.then(Vec::new);
        let verdict = Verdict { file: self, input, matches, mismatches: Vec::new() };
        let mut matcher = Matcher { verdict, values: self.defined.clone() };
        let _stopped = matcher.all_blocks();
        matcher.verdict
    }
}

impl<'c> Matcher<'c> {
    /// Each label is found first, and bounds the text that the checks before it may use.
    fn all_blocks(&mut self) -> Result<(), Stop> {
        let file = self.verdict.file;
        let input_end = self.verdict.input.len();
        let ends_with_label =
            |checks: &'c [Check<'c>]| checks.last().filter(|check| check.kind == Kind::Label);
        let needs_empty_tail = file.checks.is_empty() || ends_with_label(&file.checks).is_some();
        let blocks = file.checks.split_inclusive(|check| check.kind == Kind::Label);
        let mut start = 0;
        for (index, block) in blocks.chain(needs_empty_tail.then_some(&[][..])).enumerate() {
            let label = ends_with_label(block);
            let end = match label {
                Some(label) => self.require(label, start..input_end, 0)?.end,
                None => input_end,
            };
            if index > 0 && file.options.enable_var_scope {
                self.values.forget_locals();
            }
            let _stopped = self.block(block, start..end);
            start = end;
        }
        Ok(())
    }

    fn block(&mut self, checks: &'c [Check<'c>], mut region: Range<usize>) -> Result<(), Stop> {
        let file = self.verdict.file;
        let mut nots: Vec<_> = file.implicit_nots.iter().collect();
        for group in checks.chunk_by(|a, b| a.kind == Kind::Dag && b.kind == Kind::Dag) {
            let matched = match group[0].kind {
                Kind::Not => {
                    nots.push(&group[0]);
                    continue;
                }
                Kind::Dag => self.dag_group(group, region.clone())?,
                _ => self.ordered(&group[0], region.clone())?,
            };
            self.exclude(&nots, region.start..matched.start)?;
            nots.clear();
            match group[0].kind {
                Kind::Label => return Ok(()),
                Kind::Dag => {}
                _ => nots.extend(&file.implicit_nots),
            }
            region.start = matched.end;
        }
        self.exclude(&nots, region)
    }

    fn ordered(
        &mut self,
        check: &'c Check<'c>,
        region: Range<usize>,
    ) -> Result<Range<usize>, Stop> {
        let mut matched = self.require(check, region.clone(), 0)?;
        let lines_apart = match check.kind {
            Kind::Next | Kind::Empty => Some(1),
            Kind::Same => Some(0),
            _ => None,
        };
        if let Some(expected) = lines_apart {
            let actual = count_line_breaks(&self.verdict.input[region.start..matched.start]);
            if actual != expected {
                return Err(self.fail(check, Problem::WrongLine(actual), matched));
            }
        }
        self.note(check, matched.clone());
        if let Kind::Plain(count) = check.kind {
            for earlier_matches in 1..count {
                let next = self.require(check, matched.end..region.end, earlier_matches)?;
                matched.end = next.end;
                if !next.is_empty() {
                    self.note(check, next);
                }
            }
        }
        Ok(matched)
    }

    /// Returns the span from the group's first match to its last.
    fn dag_group(
        &mut self,
        group: &'c [Check<'c>],
        region: Range<usize>,
    ) -> Result<Range<usize>, Stop> {
        let may_overlap = self.verdict.file.options.allow_deprecated_dag_overlap;
        // Disjoint and in input order, unless matches may overlap.
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in group {
            let (mut from, mut slot) = (region.start, 0);
            let matched = loop {
                let candidate = self.require(check, from..region.end, 0)?;
                slot += taken[slot..]
                    .iter()
                    .take_while(|earlier| earlier.end <= candidate.start)
                    .count();
                match taken.get(slot) {
                    Some(earlier) if !may_overlap && earlier.start < candidate.end => {
                        from = earlier.end;
                        slot += 1;
                    }
                    _ => break candidate,
                }
            };
            taken.insert(slot, matched.clone());
            self.note(check, matched);
        }
        let whole = taken.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        Ok(whole.unwrap_or(region.start..region.start))
    }

    fn note(&mut self, check: &'c Check<'c>, matched: Range<usize>) {
        if let Some(matches) = &mut self.verdict.matches {
            matches.push((check, matched));
        }
    }

    fn exclude(&mut self, nots: &[&'c Check<'c>], region: Range<usize>) -> Result<(), Stop> {
        let mut outcome = Ok(());
        for check in nots {
            match self.search(check, region.clone()) {
                Ok(None) => {}
                Ok(Some(found)) => outcome = Err(self.fail(check, Problem::Excluded, found)),
                Err(stop) => outcome = Err(stop),
            }
        }
        outcome
    }

    fn require(
        &mut self,
        check: &'c Check<'c>,
        region: Range<usize>,
        earlier_matches: u32,
    ) -> Result<Range<usize>, Stop> {
        self.search(check, region.clone())?
            .ok_or_else(|| self.fail(check, Problem::NotFound { earlier_matches }, region))
    }

    fn search(
        &mut self,
        check: &'c Check<'c>,
        region: Range<usize>,
    ) -> Result<Option<Range<usize>>, Stop> {
        if let (Origin::File { line, .. }, [_, ..]) = (&check.origin, check.pattern.holes()) {
            self.values.numbers.insert("@LINE".to_owned(), (*line).into());
        }
        let case =
            if self.verdict.file.options.ignore_case { Case::Insensitive } else { Case::Sensitive };
        match check.pattern.find(&self.verdict.input[region.clone()], case, &mut self.values) {
            Ok(found) => Ok(found.map(|span| region.start + span.start..region.start + span.end)),
            Err(error) => Err(self.fail(check, Problem::Unsearchable(error), region)),
        }
    }

    fn fail(&mut self, check: &'c Check<'c>, problem: Problem, span: Range<usize>) -> Stop {
        let holes = check.pattern.holes().iter();
        let substitutions = holes.filter_map(|hole| {
            Some((hole.written.as_str(), lossy(&hole.value(&self.values).ok()?)))
        });
        self.verdict.mismatches.push(Mismatch {
            check,
            problem,
            span,
            substitutions: substitutions.collect(),
        });
        Stop
    }
}

/// A lone CR is a break too, and a CR next to an LF is the same break.
fn count_line_breaks(mut text: &[u8]) -> usize {
    let mut breaks = 0;
    while let Some(index) = text.iter().position(|byte| matches!(byte, b'\n' | b'\r')) {
        let is_pair = matches!(text[index..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[index + 1 + usize::from(is_pair)..];
        breaks += 1;
    }
    breaks
}
