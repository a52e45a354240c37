//! Memoised backtracking: finds the leftmost, longest match of a regex with back-references or
//! limited anchors.
//!
//! Among equally long matches the greediest path wins, as in LLVM. Paths that meet at a fork with
//! the same referenced captures are followed once.

use std::collections::HashSet;
use std::ops::Range;

use super::anchors::Limits;
use super::nfa::{Nfa, NfaState};
use super::syntax::Anchor;
use super::{RegexMatch, TooComplex};

/// Forks remembered at once. Real check lines need hundreds.
const MAX_STATES: usize = 500_000;

const AFTER_WORD_ANCHOR: usize = usize::MAX;

#[derive(Clone)]
struct NfaThread {
    index: usize,
    at: usize,
    /// Passed at this very place.
    anchors: usize,
    groups: Vec<Option<Range<usize>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct VisitedState {
    index: usize,
    at: usize,
    anchors: usize,
    referenced: Vec<Option<Range<usize>>>,
}

pub(super) fn find(nfa: &Nfa, text: &[u8]) -> Result<Option<RegexMatch>, TooComplex> {
    let start_of_copy =
        nfa.steps.iter().any(|step| matches!(step, NfaState::Repeated(_))).then_some(0);
    let referenced = nfa.steps.iter().filter_map(NfaState::referenced_group).chain(start_of_copy);
    let search = Backtracker { nfa, text, referenced: referenced.collect() };
    let mut from = 0;
    while let Some(starts) = nfa.next_starts(text, from) {
        from = starts.end() + 1;
        for start in starts {
            if let Some(path) = search.longest_from(start)? {
                let groups = path.groups.into_iter().map(Option::unwrap_or_default).collect();
                return Ok(Some(RegexMatch { span: start..path.at, groups }));
            }
        }
    }
    Ok(None)
}

struct Backtracker<'a> {
    nfa: &'a Nfa,
    text: &'a [u8],
    referenced: Vec<usize>,
}

impl Backtracker<'_> {
    fn longest_from(&self, start: usize) -> Result<Option<NfaThread>, TooComplex> {
        let mut seen = HashSet::new();
        let mut longest: Option<NfaThread> = None;
        let mut pending = vec![NfaThread {
            index: 0,
            at: start,
            anchors: 0,
            groups: vec![None; self.nfa.groups + 1],
        }];
        while let Some(mut path) = pending.pop() {
            match self.nfa.steps.get(path.index) {
                None if longest.as_ref().is_none_or(|best| path.at > best.at) => {
                    longest = Some(path)
                }
                None => {}
                Some(NfaState::Fork { first, second, .. }) => {
                    if seen.len() == MAX_STATES {
                        return Err(TooComplex);
                    }
                    if seen.insert(self.state(&path)) {
                        pending.push(NfaThread { index: *second, ..path.clone() });
                        pending.push(NfaThread { index: *first, ..path });
                    }
                }
                Some(NfaState::Jump(target)) => pending.push(NfaThread { index: *target, ..path }),
                Some(step) => {
                    if let Some(at) = self.advance(step, &mut path) {
                        let anchors = if at == path.at { path.anchors } else { 0 };
                        pending.push(NfaThread { index: path.index + 1, at, anchors, ..path });
                    }
                }
            }
        }
        Ok(longest)
    }

    fn state(&self, path: &NfaThread) -> VisitedState {
        let referenced = self.referenced.iter().map(|&group| path.groups[group].clone());
        VisitedState {
            index: path.index,
            at: path.at,
            anchors: path.anchors,
            referenced: referenced.collect(),
        }
    }

    fn advance(&self, step: &NfaState, path: &mut NfaThread) -> Option<usize> {
        match step {
            NfaState::Open(group) => path.groups[*group] = Some(path.at..path.at),
            NfaState::Close(group) => path.groups[*group].as_mut()?.end = path.at,
            // LLVM compares these byte for byte, even when it ignores case elsewhere.
            NfaState::BackReference(group) => {
                let captured = &self.text[path.groups[*group].clone()?];
                return self.text[path.at..]
                    .starts_with(captured)
                    .then_some(path.at + captured.len());
            }
            NfaState::Repeated(group) => {
                let (copy, captured) =
                    (path.groups[0].clone()?.start..path.at, path.groups[*group].clone()?);
                return (self.text[copy] == self.text[captured]).then_some(path.at);
            }
            NfaState::Anchor(anchor) if let Some(limits) = self.nfa.anchor_limits => {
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
        self.nfa.advance(step, self.text, path.at)
    }
}
