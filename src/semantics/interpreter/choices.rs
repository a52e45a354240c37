//! Nondeterministic choice: where the IR permits a few results, and a run has to take one.
//!
//! A choice among n results is asked as up to n - 1 questions, "take this one?". By dynamic taint
//! tracking, each value carries the answers that it depends on, so a wrong result tells which ones
//! to revisit. As with phase saving in a SAT solver, a choice starts from what worked before.

use rustc_hash::{FxHashMap, FxHashSet};

/// Names one question, in any run that gets there in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChoiceId {
    work_item: u32,
    /// How many operations the work-item had run when it entered the block.
    tick: u32,
    site: u32,
    candidate: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Choice {
    pub id: ChoiceId,
    pub is_taken: bool,
}

/// A set of choices: a node of a graph that grows with the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Taint(u32);

impl Taint {
    pub const NONE: Self = Self(0);
    /// The order in which work-items reach an atomic, whose alternatives cannot be listed.
    pub(super) const ORDER: Self = Self(1);
    const FIRST_NODE: usize = 2;

    /// The sanitizer makes no choices. Its taints number the origins of undefined values.
    pub(super) fn numbered(number: usize) -> Self {
        Self((Self::FIRST_NODE + number) as u32)
    }

    pub(super) fn number(self) -> Option<usize> {
        (self.0 as usize).checked_sub(Self::FIRST_NODE)
    }
}

enum Node {
    Made(Choice),
    Both([Taint; 2]),
}

/// What a result depends on.
#[derive(Debug, Default)]
pub(crate) struct ChoiceDependencies {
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
    /// Chooses as earlier runs did, and tracks nothing. That is much quicker, and it is all that a
    /// run needs which agrees with the machine.
    pub is_optimistic: bool,
}

/// Where a run is.
#[derive(Clone, Copy)]
pub(super) struct ChoicePoint<'s> {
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
    control_taint: FxHashMap<u32, Taint>,
    /// For each site, the forms that agreed with the machine so far. A compiler decides once for
    /// all inputs whether it fuses, so later runs are mostly right at the first attempt.
    saved_phases: FxHashMap<u32, u32>,
    /// The sites of this run's choices, and the forms of what was taken.
    taken: Vec<(u32, u32)>,
    /// Some choice was made that no taint shows.
    pub has_guessed: bool,
    /// For the sanitizer: a union is just one of its two.
    pub keeps_one_taint: bool,
}

impl Choices {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.control_taint.clear();
        self.taken.clear();
        self.has_guessed = false;
    }

    pub fn len(&self) -> usize {
        self.nodes.len() + self.taken.len()
    }

    pub fn adopt_phases(&mut self, other: &Self) {
        self.saved_phases.clone_from(&other.saved_phases);
    }

    /// The form that an optimistic run takes at a site, in all lanes.
    #[inline]
    pub fn guess(&mut self, site: u32, forms: usize, likeliest: usize) -> usize {
        if forms == 1 {
            return 0;
        }
        self.has_guessed = true;
        match self.saved_phases.get(&site) {
            Some(saved) if saved.unbounded_shr(likeliest as u32) & 1 == 0 => {
                saved.trailing_zeros() as usize % forms
            }
            _ => likeliest,
        }
    }

    /// Has later runs try this run's choices first.
    pub fn save_phases(&mut self) {
        for (site, forms) in self.taken.drain(..) {
            let saved = self.saved_phases.entry(site).or_insert(forms);
            *saved = if *saved & forms == 0 { forms } else { *saved & forms };
        }
    }

    #[inline(never)]
    fn push(&mut self, node: Node) -> Taint {
        self.nodes.push(node);
        Taint::numbered(self.nodes.len() - 1)
    }

    #[inline(always)]
    pub fn union(&mut self, a: Taint, b: Taint) -> Taint {
        match (a, b) {
            (Taint::NONE, only) | (only, Taint::NONE) => only,
            _ if a == b || self.keeps_one_taint => Taint(a.0.max(b.0)),
            _ => self.push(Node::Both([a, b])),
        }
    }

    #[inline(always)]
    pub fn taint_control(&mut self, work_item: u32, taint: Taint) {
        if taint != Taint::NONE {
            self.add_control_taint(work_item, taint);
        }
    }

    fn add_control_taint(&mut self, work_item: u32, taint: Taint) {
        let before = self.control_taint.get(&work_item).copied().unwrap_or_default();
        let after = self.union(before, taint);
        self.control_taint.insert(work_item, after);
    }

    /// The index of the candidate to go on with. They differ, and are `width` bits wide.
    pub fn choose(
        &mut self,
        at: ChoicePoint,
        candidates: &[Candidate],
        width: u32,
    ) -> (usize, Taint) {
        debug_assert!((2..=256).contains(&candidates.len()), "a byte numbers the candidates");
        let preferred = self.preferred(at, candidates, width);
        if at.strategy.is_optimistic {
            self.has_guessed = true;
            return (preferred, Taint::NONE);
        }
        let (mut index, mut taint) = (0, Taint::NONE);
        while index + 1 < candidates.len() {
            let ChoicePoint { work_item, tick, site, .. } = at;
            let id = ChoiceId { work_item, tick, site, candidate: index as u8 };
            let decided = at.strategy.decided.and_then(|decided| decided.get(&id).copied());
            let is_taken = decided.unwrap_or(index >= preferred);
            let made = self.push(Node::Made(Choice { id, is_taken }));
            taint = self.union(taint, made);
            if is_taken {
                break;
            }
            index += 1;
        }
        self.taken.push((at.site, candidates[index].forms));
        (index, taint)
    }

    fn preferred(&self, at: ChoicePoint, candidates: &[Candidate], width: u32) -> usize {
        let saved = self.saved_phases.get(&at.site).copied().unwrap_or(u32::MAX);
        let guide = at.strategy.guide.filter(|_| width >= 16);
        let score = |candidate: &Candidate| {
            // The compiler may have moved a negation. A zero turns up everywhere, so it only wins
            // over a value that the machine has not computed.
            let magnitude = candidate.bits & !(1 << (width - 1));
            let signs = [magnitude, magnitude | 1 << (width - 1)];
            let is_seen = guide
                .is_some_and(|guide| signs.iter().any(|&bits| guide(at.work_item, bits, width)));
            (is_seen && magnitude != 0, candidate.forms & saved != 0, is_seen)
        };
        (0..candidates.len()).rev().max_by_key(|&index| score(&candidates[index])).unwrap_or(0)
    }

    /// With the control dependences of one work-item, or of all.
    pub fn dependencies(&self, taint: Taint, controlled: Option<u32>) -> ChoiceDependencies {
        let mut pending = vec![taint];
        match controlled {
            Some(work_item) => pending.extend(self.control_taint.get(&work_item)),
            None => pending.extend(self.control_taint.values()),
        }
        let (mut dependencies, mut seen) = (ChoiceDependencies::default(), FxHashSet::default());
        while let Some(taint) = pending.pop() {
            dependencies.includes_order |= taint == Taint::ORDER;
            let index = taint.number().filter(|_| seen.insert(taint));
            match index.and_then(|index| self.nodes.get(index)) {
                Some(Node::Made(choice)) => dependencies.choices.push(*choice),
                Some(Node::Both(both)) => pending.extend(both),
                None => {}
            }
        }
        dependencies.choices.sort_unstable();
        dependencies
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FUSED_OR_SPLIT: [Candidate; 2] =
        [Candidate { bits: 0x3c01, forms: 1 }, Candidate { bits: 0x3c02, forms: 2 }];

    fn choice_point(tick: u32, strategy: Strategy) -> ChoicePoint {
        ChoicePoint { work_item: 0, tick, site: 7, strategy }
    }

    #[test]
    fn a_choice_follows_the_machine_and_is_then_saved() {
        let mut choices = Choices::default();
        let guided = Strategy { guide: Some(&|_, bits, _| bits == 0xbc02), ..Strategy::default() };
        assert_eq!(choices.choose(choice_point(0, Strategy::default()), &FUSED_OR_SPLIT, 16).0, 0);
        choices.clear();
        assert_eq!(choices.choose(choice_point(0, guided), &FUSED_OR_SPLIT, 16).0, 1);
        choices.save_phases();
        assert_eq!(choices.choose(choice_point(9, Strategy::default()), &FUSED_OR_SPLIT, 16).0, 1);
    }

    #[test]
    fn a_result_depends_on_its_own_choices_and_on_those_that_control_its_work_item() {
        let mut choices = Choices::default();
        let [own, branch, _unrelated] = [0, 1, 2].map(|tick| {
            choices.choose(choice_point(tick, Strategy::default()), &FUSED_OR_SPLIT, 16).1
        });
        choices.taint_control(0, branch);
        let count = |controlled| choices.dependencies(own, controlled).choices.len();
        assert_eq!([Some(0), Some(1), None].map(count), [2, 1, 2]);
    }
}
