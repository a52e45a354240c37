//! Finds the leftmost, longest match of a regex without back-references.
//!
//! This is a depth-first simulation of the NFA with a bit for each visited state, as in RE2's
//! BitState. No fork is taken twice at one offset, so a search is linear in the text. Captures are
//! assigned afterwards, by POSIX's rule.

use std::ops::Range;

use super::RegexMatch;
use super::nfa::{Nfa, NfaState};

pub(super) fn find(nfa: &Nfa, text: &[u8]) -> Option<RegexMatch> {
    let mut simulation =
        Simulation { nfa, text, taken: Vec::new(), origin: 0, furthest: 0, pending: Vec::new() };
    let mut from = 0;
    while let Some(starts) = nfa.next_starts(text, from) {
        from = starts.end() + 1;
        for start in starts {
            // Forks that led nowhere from an earlier start lead nowhere from this one either.
            if start > simulation.furthest {
                simulation.forget(start);
            }
            let mut longest = None;
            simulation.walk(0..nfa.steps.len(), start, |end| longest = longest.max(Some(end)));
            if let Some(end) = longest {
                let groups = simulation.assign_captures(start..end);
                return Some(RegexMatch { span: start..end, groups });
            }
        }
    }
    None
}

struct Simulation<'a> {
    nfa: &'a Nfa,
    text: &'a [u8],
    /// One bit for each fork at each offset from `origin` on.
    taken: Vec<u64>,
    origin: usize,
    furthest: usize,
    pending: Vec<(usize, usize)>,
}

impl Simulation<'_> {
    fn forget(&mut self, origin: usize) {
        self.taken.clear();
        self.origin = origin;
        self.furthest = origin;
    }

    fn take_fork(&mut self, id: usize, at: usize) -> bool {
        self.furthest = self.furthest.max(at);
        let index = (at - self.origin) * self.nfa.forks + id;
        let (word, bit) = (index / 64, 1 << (index % 64));
        if word >= self.taken.len() {
            self.taken.resize(word + 1, 0);
        }
        let is_new = self.taken[word] & bit == 0;
        self.taken[word] |= bit;
        is_new
    }

    /// Reports each offset at which `steps` can end when they begin at `start`.
    fn walk(&mut self, steps: Range<usize>, start: usize, mut on_end: impl FnMut(usize)) {
        self.pending.push((steps.start, start));
        while let Some((mut index, mut at)) = self.pending.pop() {
            loop {
                if index == steps.end {
                    on_end(at);
                    break;
                }
                index = match &self.nfa.steps[index] {
                    NfaState::Jump(target) => *target,
                    NfaState::Fork { first, second, id } => {
                        if !self.take_fork(*id, at) {
                            break;
                        }
                        self.pending.push((*second, at));
                        *first
                    }
                    step => match self.nfa.advance(step, self.text, at) {
                        Some(next) => {
                            at = next;
                            index + 1
                        }
                        None => break,
                    },
                };
            }
        }
    }

    /// POSIX's rule for captures: from the left, each part takes as much as the rest can spare.
    fn assign_captures(&mut self, span: Range<usize>) -> Vec<Range<usize>> {
        let nfa = self.nfa;
        let mut groups = vec![0..0; nfa.groups + 1];
        let last_close =
            nfa.parts.iter().rposition(|&part| matches!(nfa.steps[part], NfaState::Close(_)));
        let mut at = span.start;
        for position in 0..last_close.map_or(0, |last| last + 1) {
            let first = nfa.parts[position];
            match nfa.steps[first] {
                NfaState::Open(group) => groups[group].start = at,
                NfaState::Close(group) => groups[group].end = at,
                _ => at = self.longest_share(first..nfa.parts[position + 1], at..span.end),
            }
        }
        groups
    }

    fn longest_share(&mut self, part: Range<usize>, span: Range<usize>) -> usize {
        let mut ends = Vec::new();
        self.forget(span.start);
        self.walk(part.clone(), span.start, |end| ends.push(end));
        ends.retain(|&end| end <= span.end);
        if let [only] = ends[..] {
            return only;
        }
        ends.sort_unstable();
        let rest = part.end..self.nfa.steps.len();
        let rest_fits = |&share: &usize| {
            let mut fits = false;
            self.walk(rest.clone(), share, |end| fits |= end == span.end);
            fits
        };
        ends.into_iter().rev().find(rest_fits).unwrap_or(span.start)
    }
}
