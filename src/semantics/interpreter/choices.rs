//! Choice points: where the IR permits a few results, and a run has to take one.
//!
//! A choice among n results is asked as up to n - 1 questions, "take this one?". Each value
//! remembers the answers that it depends on, so a wrong result tells which ones to revisit.

use rustc_hash::{FxHashMap, FxHashSet};

/// Names one question, in any run that gets there in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChoiceId {
    work_item: u32,
    /// How many operations the work-item had run.
    tick: u32,
    candidate: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Choice {
    pub id: ChoiceId,
    pub is_taken: bool,
}

/// A set of choices: a node of a graph that grows with the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Why(u32);

impl Why {
    pub const NONE: Self = Self(0);
    /// The order in which work-items reach an atomic, whose alternatives cannot be listed.
    pub(super) const ORDER: Self = Self(1);
    const FIRST_NODE: usize = 2;
}

enum Node {
    Made(Choice),
    Both([Why; 2]),
}

/// What a result depends on.
#[derive(Debug, Default)]
pub(crate) struct Basis {
    /// Every run that makes these choices gives the same result.
    pub choices: Vec<Choice>,
    pub includes_order: bool,
}

/// Whether the machine computed these bits, of this width, for that work-item.
pub(crate) type Guide<'g> = &'g dyn Fn(u32, u64, u32) -> bool;

/// How a run makes its choices.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strategy<'s> {
    /// Answers that are fixed.
    pub decided: Option<&'s FxHashMap<ChoiceId, bool>>,
    pub guide: Option<Guide<'s>>,
    /// Makes no choice, but goes on with something that covers all the candidates.
    pub encloses: bool,
}

/// Where a run is.
#[derive(Clone, Copy)]
pub(super) struct Moment<'s> {
    pub work_item: u32,
    pub tick: u32,
    /// Numbers the operation within the program.
    pub site: u32,
    pub strategy: Strategy<'s>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub bits: u64,
    /// A bit for each of the operation's forms, such as fused and split, that gives it.
    pub forms: u32,
}

#[derive(Default)]
pub(super) struct Choices {
    nodes: Vec<Node>,
    /// For each work-item, the choices on which its branches and addresses have depended.
    steering: FxHashMap<u32, Why>,
    /// For each site, the forms that agreed with the machine so far. A compiler decides once for
    /// all inputs whether it fuses, so later runs are mostly right at the first attempt.
    habits: FxHashMap<u32, u32>,
    /// The sites of this run's choices, and the forms of what was taken.
    taken: Vec<(u32, u32)>,
}

impl Choices {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.steering.clear();
        self.taken.clear();
    }

    /// Takes this run's choices as the habit.
    pub fn learn(&mut self) {
        for (site, forms) in self.taken.drain(..) {
            let habit = self.habits.entry(site).or_insert(forms);
            *habit = if *habit & forms == 0 { forms } else { *habit & forms };
        }
    }

    #[inline(never)]
    fn push(&mut self, node: Node) -> Why {
        self.nodes.push(node);
        Why((Why::FIRST_NODE + self.nodes.len() - 1) as u32)
    }

    #[inline(always)]
    pub fn union(&mut self, a: Why, b: Why) -> Why {
        match (a, b) {
            (Why::NONE, only) | (only, Why::NONE) => only,
            _ if a == b => a,
            _ => self.push(Node::Both([a, b])),
        }
    }

    #[inline(always)]
    pub fn steer(&mut self, work_item: u32, why: Why) {
        if why != Why::NONE {
            self.add_steering(work_item, why);
        }
    }

    fn add_steering(&mut self, work_item: u32, why: Why) {
        let before = self.steering.get(&work_item).copied().unwrap_or_default();
        let after = self.union(before, why);
        self.steering.insert(work_item, after);
    }

    /// The index of the candidate to go on with. They differ, and are `width` bits wide.
    pub fn choose(&mut self, at: Moment, candidates: &[Candidate], width: u32) -> (usize, Why) {
        let favourite = self.favourite(at, candidates, width);
        let (mut index, mut why) = (0, Why::NONE);
        while index + 1 < candidates.len() {
            let id = ChoiceId { work_item: at.work_item, tick: at.tick, candidate: index as u8 };
            let decided = at.strategy.decided.and_then(|decided| decided.get(&id).copied());
            let is_taken = decided.unwrap_or(index >= favourite);
            let made = self.push(Node::Made(Choice { id, is_taken }));
            why = self.union(why, made);
            if is_taken {
                break;
            }
            index += 1;
        }
        self.taken.push((at.site, candidates[index].forms));
        (index, why)
    }

    fn favourite(&self, at: Moment, candidates: &[Candidate], width: u32) -> usize {
        let habit = self.habits.get(&at.site).copied().unwrap_or(u32::MAX);
        let guide = at.strategy.guide.filter(|_| width >= 16);
        let merit = |candidate: &Candidate| {
            // The compiler may have moved a negation. A zero turns up everywhere, so says little.
            let magnitude = candidate.bits & !(1 << (width - 1));
            let signs = [magnitude, magnitude | 1 << (width - 1)];
            let is_seen = guide
                .is_some_and(|guide| signs.iter().any(|&bits| guide(at.work_item, bits, width)));
            (is_seen && magnitude != 0, candidate.forms & habit != 0)
        };
        (0..candidates.len()).rev().max_by_key(|&index| merit(&candidates[index])).unwrap_or(0)
    }

    /// With the steering of one work-item, or of all.
    pub fn basis(&self, why: Why, steered: Option<u32>) -> Basis {
        let mut pending = vec![why];
        match steered {
            Some(work_item) => pending.extend(self.steering.get(&work_item)),
            None => pending.extend(self.steering.values()),
        }
        let (mut basis, mut seen) = (Basis::default(), FxHashSet::default());
        while let Some(why) = pending.pop() {
            basis.includes_order |= why == Why::ORDER;
            let index = (why.0 as usize).checked_sub(Why::FIRST_NODE).filter(|_| seen.insert(why));
            match index.and_then(|index| self.nodes.get(index)) {
                Some(Node::Made(choice)) => basis.choices.push(*choice),
                Some(Node::Both(both)) => pending.extend(both),
                None => {}
            }
        }
        basis.choices.sort_unstable();
        basis
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FUSED_OR_SPLIT: [Candidate; 2] =
        [Candidate { bits: 0x3c01, forms: 1 }, Candidate { bits: 0x3c02, forms: 2 }];

    fn moment(tick: u32, strategy: Strategy) -> Moment {
        Moment { work_item: 0, tick, site: 7, strategy }
    }

    #[test]
    fn a_choice_follows_the_machine_and_then_becomes_a_habit() {
        let mut choices = Choices::default();
        let guided = Strategy { guide: Some(&|_, bits, _| bits == 0xbc02), ..Strategy::default() };
        assert_eq!(choices.choose(moment(0, Strategy::default()), &FUSED_OR_SPLIT, 16).0, 0);
        choices.clear();
        assert_eq!(choices.choose(moment(0, guided), &FUSED_OR_SPLIT, 16).0, 1);
        choices.learn();
        assert_eq!(choices.choose(moment(9, Strategy::default()), &FUSED_OR_SPLIT, 16).0, 1);
    }

    #[test]
    fn a_result_depends_on_its_own_choices_and_on_those_that_steered_its_work_item() {
        let mut choices = Choices::default();
        let [own, branch, _unrelated] = [0, 1, 2]
            .map(|tick| choices.choose(moment(tick, Strategy::default()), &FUSED_OR_SPLIT, 16).1);
        choices.steer(0, branch);
        let count = |steered| choices.basis(own, steered).choices.len();
        assert_eq!([Some(0), Some(1), None].map(count), [2, 1, 2]);
    }
}
