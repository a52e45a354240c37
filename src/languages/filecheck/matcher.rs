//! Decides whether an input satisfies a check file.

use std::ops::Range;

use super::check_file::{CheckDirective, DirectiveOrigin};
use super::directive::DirectiveKind;
use super::pattern::SearchError;
use super::regex::CaseSensitivity;
use super::variables::VariableValues;
use super::{CheckFile, whitespace};
use crate::support::text::lossy;

type Matches<'c> = Vec<(&'c CheckDirective<'c>, Range<usize>)>;

/// The outcome of matching one input.
pub struct Verdict<'c> {
    pub(super) file: &'c CheckFile<'c>,
    /// With whitespace made canonical. All spans refer to this text.
    pub(super) input: Vec<u8>,
    /// `None` if nobody will look at them.
    pub(super) matches: Option<Matches<'c>>,
    pub(super) mismatches: Vec<CheckMismatch<'c>>,
}

impl Verdict<'_> {
    /// Whether every directive held.
    pub fn passed(&self) -> bool {
        self.mismatches.is_empty()
    }
}

pub(super) struct CheckMismatch<'c> {
    pub check: &'c CheckDirective<'c>,
    pub problem: MismatchReason,
    /// The offending match if there is one, else the text that was searched.
    pub span: Range<usize>,
    /// What each of the pattern's variables and expressions stood for.
    pub substitutions: Vec<(&'c str, String)>,
}

pub(super) enum MismatchReason {
    NotFound {
        earlier_matches: u32,
    },
    /// The match is this many lines after the previous one.
    WrongLine(usize),
    Excluded,
    Unsearchable(SearchError),
}

/// The mismatch is recorded, and the rest of the label's block is not tried.
struct BlockFailed;

struct Matcher<'c> {
    verdict: Verdict<'c>,
    values: VariableValues,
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
    fn all_blocks(&mut self) -> Result<(), BlockFailed> {
        let file = self.verdict.file;
        let input_end = self.verdict.input.len();
        let ends_with_label = |checks: &'c [CheckDirective<'c>]| {
            checks.last().filter(|check| check.kind == DirectiveKind::Label)
        };
        let needs_empty_tail = file.checks.is_empty() || ends_with_label(&file.checks).is_some();
        let blocks = file.checks.split_inclusive(|check| check.kind == DirectiveKind::Label);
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

    fn block(
        &mut self,
        checks: &'c [CheckDirective<'c>],
        mut region: Range<usize>,
    ) -> Result<(), BlockFailed> {
        let file = self.verdict.file;
        let mut nots: Vec<_> = file.implicit_nots.iter().collect();
        for group in
            checks.chunk_by(|a, b| a.kind == DirectiveKind::Dag && b.kind == DirectiveKind::Dag)
        {
            let matched = match group[0].kind {
                DirectiveKind::Not => {
                    nots.push(&group[0]);
                    continue;
                }
                DirectiveKind::Dag => self.dag_group(group, region.clone())?,
                _ => self.ordered(&group[0], region.clone())?,
            };
            self.exclude(&nots, region.start..matched.start)?;
            nots.clear();
            match group[0].kind {
                DirectiveKind::Label => return Ok(()),
                DirectiveKind::Dag => {}
                _ => nots.extend(&file.implicit_nots),
            }
            region.start = matched.end;
        }
        self.exclude(&nots, region)
    }

    fn ordered(
        &mut self,
        check: &'c CheckDirective<'c>,
        region: Range<usize>,
    ) -> Result<Range<usize>, BlockFailed> {
        let mut matched = self.require(check, region.clone(), 0)?;
        let lines_apart = match check.kind {
            DirectiveKind::Next | DirectiveKind::Empty => Some(1),
            DirectiveKind::Same => Some(0),
            _ => None,
        };
        if let Some(expected) = lines_apart {
            let actual = count_line_breaks(&self.verdict.input[region.start..matched.start]);
            if actual != expected {
                return Err(self.fail(check, MismatchReason::WrongLine(actual), matched));
            }
        }
        self.note(check, matched.clone());
        if let DirectiveKind::Plain(count) = check.kind {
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
        group: &'c [CheckDirective<'c>],
        region: Range<usize>,
    ) -> Result<Range<usize>, BlockFailed> {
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

    fn note(&mut self, check: &'c CheckDirective<'c>, matched: Range<usize>) {
        if let Some(matches) = &mut self.verdict.matches {
            matches.push((check, matched));
        }
    }

    fn exclude(
        &mut self,
        nots: &[&'c CheckDirective<'c>],
        region: Range<usize>,
    ) -> Result<(), BlockFailed> {
        let mut outcome = Ok(());
        for check in nots {
            match self.search(check, region.clone()) {
                Ok(None) => {}
                Ok(Some(found)) => outcome = Err(self.fail(check, MismatchReason::Excluded, found)),
                Err(stop) => outcome = Err(stop),
            }
        }
        outcome
    }

    fn require(
        &mut self,
        check: &'c CheckDirective<'c>,
        region: Range<usize>,
        earlier_matches: u32,
    ) -> Result<Range<usize>, BlockFailed> {
        self.search(check, region.clone())?
            .ok_or_else(|| self.fail(check, MismatchReason::NotFound { earlier_matches }, region))
    }

    fn search(
        &mut self,
        check: &'c CheckDirective<'c>,
        region: Range<usize>,
    ) -> Result<Option<Range<usize>>, BlockFailed> {
        if let (DirectiveOrigin::File { line, .. }, [_, ..]) =
            (&check.origin, check.pattern.holes())
        {
            self.values.numbers.insert("@LINE".to_owned(), (*line).into());
        }
        let case = if self.verdict.file.options.ignore_case {
            CaseSensitivity::Insensitive
        } else {
            CaseSensitivity::Sensitive
        };
        match check.pattern.find(&self.verdict.input[region.clone()], case, &mut self.values) {
            Ok(found) => Ok(found.map(|span| region.start + span.start..region.start + span.end)),
            Err(error) => Err(self.fail(check, MismatchReason::Unsearchable(error), region)),
        }
    }

    fn fail(
        &mut self,
        check: &'c CheckDirective<'c>,
        problem: MismatchReason,
        span: Range<usize>,
    ) -> BlockFailed {
        let holes = check.pattern.holes().iter();
        let substitutions = holes.filter_map(|hole| {
            Some((hole.written.as_str(), lossy(&hole.value(&self.values).ok()?)))
        });
        self.verdict.mismatches.push(CheckMismatch {
            check,
            problem,
            span,
            substitutions: substitutions.collect(),
        });
        BlockFailed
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
