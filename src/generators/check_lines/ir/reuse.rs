//! Lets variables keep their names when a function is blessed again, so that the diff is small.
//!
//! Old and new lines are aligned by their text without the names. Each aligned pair proposes a
//! renaming, the most popular set of proposals that fit together wins, and the lines between those
//! pairs are aligned again with what is known by then. Ties break as they do in the script.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::support::text::static_regex;

/// A line with holes, and the variables that fill them.
pub(super) struct LineTemplate<'a> {
    text: String,
    names: Vec<&'a str>,
}

impl<'a> LineTemplate<'a> {
    pub fn new(texts: &[&str], names: Vec<&'a str>) -> Self {
        Self { text: texts.join("\n").trim_matches([' ', '\t']).to_owned(), names }
    }

    fn of_pattern(pattern: &'a str) -> Self {
        let variable = static_regex!(r"\[\[([A-Z0-9_]+)(?::[^\]]+)?\]\]");
        let names = variable.captures_iter(pattern).map(|found| found.extract::<1>().1[0]);
        Self::new(&Vec::from_iter(variable.split(pattern)), names.collect())
    }
}

/// The index of an old line, and that of a new one.
type LinePair = (usize, usize);

/// Old names for new ones, each given once.
#[derive(Default)]
struct Renaming<'a> {
    old_of: HashMap<&'a str, &'a str>,
    taken: HashSet<&'a str>,
}

impl<'a> Renaming<'a> {
    fn admits(&self, new: &str, old: &str) -> bool {
        self.old_of.get(new).map_or(!self.taken.contains(old), |given| *given == old)
    }

    fn extend(&mut self, names: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (new, old) in names {
            self.old_of.insert(new, old);
            self.taken.insert(old);
        }
    }

    /// What makes two lines equal, if it fits in with this renaming.
    fn proposal(&self, old: &LineTemplate<'a>, new: &LineTemplate<'a>) -> Option<Self> {
        let mut proposal = Self::default();
        for (&new, &old) in new.names.iter().zip(&old.names) {
            (self.admits(new, old) && proposal.admits(new, old)).then_some(())?;
            proposal.extend([(new, old)]);
        }
        Some(proposal)
    }

    fn most_popular(
        &self,
        pairs: Vec<LinePair>,
        [old, new]: [&[LineTemplate<'a>]; 2],
    ) -> Option<(Self, Vec<LinePair>)> {
        let mut parties: Vec<(Self, Vec<LinePair>)> = Vec::new();
        for pair in pairs {
            let Some(proposal) = self.proposal(&old[pair.0], &new[pair.1]) else { continue };
            let fitting = parties.iter_mut().filter(|(party, _)| {
                proposal.old_of.iter().all(|(new, old)| party.admits(new, old))
            });
            match fitting.rev().max_by_key(|(_, members)| members.len()) {
                Some((party, members)) => {
                    party.extend(proposal.old_of);
                    members.push(pair);
                }
                None => parties.push((proposal, vec![pair])),
            }
        }
        parties.into_iter().rev().max_by_key(|(_, members)| members.len())
    }
}

/// The name to write for each variable of the `new` lines. The `fixed` ones keep theirs.
pub(super) fn reused_names<'a>(
    old_patterns: &[&'a str],
    new: &[LineTemplate<'a>],
    fixed: impl Iterator<Item = &'a str>,
) -> HashMap<&'a str, String> {
    if old_patterns.is_empty() {
        return HashMap::new();
    }
    let old: Vec<_> =
        old_patterns.iter().map(|pattern| LineTemplate::of_pattern(pattern)).collect();
    let mut renaming = Renaming::default();
    renaming.extend(fixed.map(|name| (name, name)));
    let mut gaps = vec![(0..old.len(), 0..new.len())];
    while let Some((old_gap, new_gap)) = gaps.pop() {
        let old_keys = keys(&old, &old_gap, &|name| renaming.taken.get(name).copied());
        let new_keys = keys(new, &new_gap, &|name| renaming.old_of.get(name).copied());
        let pairs = longest_chain(candidates(old_keys, new_keys));
        let Some((winner, pairs)) = renaming.most_popular(pairs, [&old, new]) else { continue };
        renaming.extend(winner.old_of);
        let mut end = (old_gap.end, new_gap.end);
        for pair in pairs.into_iter().rev() {
            gaps.push((pair.0 + 1..end.0, pair.1 + 1..end.1));
            end = pair;
        }
        gaps.push((old_gap.start..end.0, new_gap.start..end.1));
    }
    settle(renaming, new)
}

/// A variable that got no old name keeps its own, or takes the next number if that is gone.
fn settle<'a>(renaming: Renaming<'a>, new: &[LineTemplate<'a>]) -> HashMap<&'a str, String> {
    let Renaming { old_of, taken } = renaming;
    let names = new.iter().flat_map(|line| line.names.iter().copied()).unique();
    let (displaced, own): (Vec<_>, Vec<_>) =
        names.filter(|name| !old_of.contains_key(name)).partition(|name| taken.contains(name));
    let mut taken: HashSet<String> = taken.into_iter().chain(own).map(Into::into).collect();
    let mut final_names: HashMap<_, _> =
        old_of.into_iter().map(|(new, old)| (new, old.to_owned())).collect();
    for name in displaced {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let first: u64 = name[stem.len()..].parse::<u32>().map_or(1, Into::into);
        let mut numbered = (first..).map(|number| format!("{stem}{number}"));
        final_names.extend(numbered.find(|it| taken.insert(it.clone())).map(|free| (name, free)));
    }
    final_names
}

/// A line's text, and those of its names that are settled.
type AlignmentKey<'k> = (&'k str, Vec<Option<&'k str>>);

fn keys<'k>(
    lines: &'k [LineTemplate],
    range: &Range<usize>,
    settled: &dyn Fn(&str) -> Option<&'k str>,
) -> Vec<(usize, AlignmentKey<'k>)> {
    let key =
        |line: &'k LineTemplate| (&*line.text, line.names.iter().map(|it| settled(it)).collect());
    range.clone().map(|index| (index, key(&lines[index]))).collect()
}

/// Pairs of equal lines. The commonest lines are left out, so that there are not too many.
fn candidates<'k>(
    old: Vec<(usize, AlignmentKey<'k>)>,
    new: Vec<(usize, AlignmentKey<'k>)>,
) -> Vec<LinePair> {
    let most = 2 * (old.len() + new.len());
    let mut places = IndexMap::<_, [Vec<usize>; 2]>::new();
    for (side, lines) in [old, new].into_iter().enumerate() {
        lines.into_iter().for_each(|(index, key)| places.entry(key).or_default()[side].push(index));
    }
    let mut pairs = Vec::new();
    for [old, new] in places.into_values().sorted_by_key(|[old, new]| old.len() * new.len()) {
        if pairs.len() + old.len() * new.len() > most {
            break;
        }
        pairs.extend(old.into_iter().cartesian_product(new));
    }
    pairs
}

/// The most pairs that do not cross: a longest increasing subsequence, by patience sorting.
fn longest_chain(mut pairs: Vec<LinePair>) -> Vec<LinePair> {
    pairs.sort_by_key(|&(old, new)| (old, std::cmp::Reverse(new)));
    let (mut pile_tops, mut predecessors) = (Vec::<usize>::new(), Vec::new());
    for (index, &(_, new)) in pairs.iter().enumerate() {
        let pile = pile_tops.partition_point(|&top| pairs[top].1 < new);
        predecessors.push(pile_tops[..pile].last().copied());
        match pile_tops.get_mut(pile) {
            Some(top) => *top = index,
            None => pile_tops.push(index),
        }
    }
    let backwards = std::iter::successors(pile_tops.pop(), |&index| predecessors[index]);
    Vec::from_iter(backwards).into_iter().rev().map(|index| pairs[index]).collect()
}
