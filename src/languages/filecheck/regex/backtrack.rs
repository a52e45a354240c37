//! Finds the leftmost, longest match of a regex with back-references or limited anchors.
//!
//! Among equally long matches the greediest path wins, as in LLVM. Paths that meet at a fork
//! with the same referenced captures are followed once.

use std::collections::HashSet;
use std::ops::Range;

use super::anchors::Limits;
use super::program::{Program, Step};
use super::syntax::Anchor;
use super::{Match, TooComplex};

/// Forks remembered at once. Real check lines need hundreds.
const MAX_STATES: usize = 500_000;

const AFTER_WORD_ANCHOR: usize = usize::MAX;

#[derive(Clone)]
struct Path {
    index: usize,
    at: usize,
    /// Passed at this very place.
    anchors: usize,
    groups: Vec<Option<Range<usize>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct State {
    index: usize,
    at: usize,
    anchors: usize,
    referenced: Vec<Option<Range<usize>>>,
}

pub(super) fn find(program: &Program, text: &[u8]) -> Result<Option<Match>, TooComplex> {
    let start_of_copy =
        program.steps.iter().any(|step| matches!(step, Step::Repeated(_))).then_some(0);
    let referenced = program.steps.iter().filter_map(Step::referenced_group).chain(start_of_copy);
    let search = Search { program, text, referenced: referenced.collect() };
    let mut from = 0;
    while let Some(starts) = program.next_starts(text, from) {
        from = starts.end() + 1;
        for start in starts {
            if let Some(path) = search.longest_from(start)? {
                let groups = path.groups.into_iter().map(Option::unwrap_or_default).collect();
                return Ok(Some(Match { span: start..path.at, groups }));
            }
        }
    }
    Ok(None)
}

struct Search<'a> {
    program: &'a Program,
    text: &'a [u8],
    referenced: Vec<usize>,
}

impl Search<'_> {
    fn longest_from(&self, start: usize) -> Result<Option<Path>, TooComplex> {
        let mut seen = HashSet::new();
        let mut longest: Option<Path> = None;
        let mut pending = vec![Path {
            index: 0,
            at: start,
            anchors: 0,
            groups: vec![None; self.program.groups + 1],
        }];
        while let Some(mut path) = pending.pop() {
            match self.program.steps.get(path.index) {
                None if longest.as_ref().is_none_or(|best| path.at > best.at) => {
                    longest = Some(path)
                }
                None => {}
                Some(Step::Fork { first, second, .. }) => {
                    if seen.len() == MAX_STATES {
                        return Err(TooComplex);
                    }
                    if seen.insert(self.state(&path)) {
                        pending.push(Path { index: *second, ..path.clone() });
                        pending.push(Path { index: *first, ..path });
                    }
                }
                Some(Step::Jump(target)) => pending.push(Path { index: *target, ..path }),
                Some(step) => {
                    if let Some(at) = self.advance(step, &mut path) {
                        let anchors = if at == path.at { path.anchors } else { 0 };
                        pending.push(Path { index: path.index + 1, at, anchors, ..path });
                    }
                }
            }
        }
        Ok(longest)
    }

    fn state(&self, path: &Path) -> State {
        let referenced = self.referenced.iter().map(|&group| path.groups[group].clone());
        State {
            index: path.index,
            at: path.at,
            anchors: path.anchors,
            referenced: referenced.collect(),
        }
    }

    fn advance(&self, step: &Step, path: &mut Path) -> Option<usize> {
        match step {
            Step::Open(group) => path.groups[*group] = Some(path.at..path.at),
            Step::Close(group) => path.groups[*group].as_mut()?.end = path.at,
            // LLVM compares these byte for byte, even when it ignores case elsewhere.
            Step::BackReference(group) => {
                let captured = &self.text[path.groups[*group].clone()?];
                return self.text[path.at..]
                    .starts_with(captured)
                    .then_some(path.at + captured.len());
            }
            Step::Repeated(group) => {
                let (copy, captured) =
                    (path.groups[0].clone()?.start..path.at, path.groups[*group].clone()?);
                return (self.text[copy] == self.text[captured]).then_some(path.at);
            }
            Step::Anchor(anchor) if let Some(limits) = self.program.anchor_limits => {
                let allowed = |anchor: Anchor, written| {
                    if anchor.holds(self.text, path.at) { written } else { 0 }
                };
                let most = match limits {
                    Limits::Small([starts, ends]) => {
                        allowed(Anchor::LineStart, starts) + allowed(Anchor::LineEnd, ends)
                    }
                    Limits::Large => 1,
                };
                path.anchors = match (anchor, limits) {
                    (Anchor::WordStart | Anchor::WordEnd, Limits::Large) => AFTER_WORD_ANCHOR,
                    (Anchor::WordStart | Anchor::WordEnd, _) => {
                        (path.anchors != AFTER_WORD_ANCHOR).then_some(AFTER_WORD_ANCHOR)?
                    }
                    (_, Limits::Large) => (path.anchors < most).then_some(0)?,
                    _ => (path.anchors < most).then(|| path.anchors + 1)?,
                };
            }
            _ => {}
        }
        self.program.advance(step, self.text, path.at)
    }
}
