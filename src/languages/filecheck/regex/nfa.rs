//! Thompson's construction of an NFA from a regex, and the places where a match could start.
//!
//! The states are laid out as a program of forks and jumps. Back-references are states too, which
//! no true NFA has, and only the backtracking search follows those.

use std::ops::RangeInclusive;

use memchr::{memchr, memrchr};

use super::bracket::ByteSet;
use super::syntax::{Anchor, RegexNode, Syntax};
use super::{CaseSensitivity, RegexError, anchors, find_literal};

const MAX_STEPS: usize = 100_000;

pub(super) enum NfaState {
    Literal(Vec<u8>),
    Set(ByteSet),
    Anchor(Anchor),
    BackReference(usize),
    /// The text since `Open(0)` has to equal this group's.
    Repeated(usize),
    Open(usize),
    Close(usize),
    /// Tries `first`, then `second`. `id` numbers the forks from zero.
    Fork {
        first: usize,
        second: usize,
        id: usize,
    },
    Jump(usize),
}

pub(super) struct Nfa {
    /// Reaching the index past the last step is a match.
    pub steps: Vec<NfaState>,
    /// The step that begins each top-level part. Parentheses do not hide the parts inside them.
    pub parts: Vec<usize>,
    pub groups: usize,
    pub forks: usize,
    pub anchor_limits: Option<anchors::Limits>,
    case: CaseSensitivity,
}

impl Nfa {
    pub fn compile(syntax: &Syntax, case: CaseSensitivity) -> Result<Self, RegexError> {
        let (steps, parts) = Default::default();
        let mut nfa =
            Self { steps, parts, groups: syntax.groups, forks: 0, anchor_limits: None, case };
        nfa.sequence(&syntax.nodes, syntax)?;
        debug_assert!(nfa.steps.iter().all(|step| match *step {
            NfaState::Jump(target) => target <= nfa.steps.len(),
            NfaState::Fork { first, second, id } =>
                first.max(second) <= nfa.steps.len() && id < nfa.forks,
            _ => true,
        }));
        let copies = nfa.steps.iter().filter(|step| matches!(step, NfaState::Anchor(_))).count();
        nfa.anchor_limits = anchors::limits(syntax, copies);
        Ok(nfa)
    }

    /// Whether what may follow depends on the path taken, and not just on the place.
    pub fn needs_backtracking(&self) -> bool {
        self.anchor_limits.is_some()
            || self.steps.iter().any(|step| step.referenced_group().is_some())
    }

    /// Where the text continues after a step that needs no memory of the path taken.
    pub fn advance(&self, step: &NfaState, text: &[u8], at: usize) -> Option<usize> {
        match step {
            NfaState::Literal(literal) => {
                let actual = text.get(at..at + literal.len())?;
                let equal = match self.case {
                    CaseSensitivity::Sensitive => actual == literal,
                    CaseSensitivity::Insensitive => actual.eq_ignore_ascii_case(literal),
                };
                equal.then_some(at + literal.len())
            }
            NfaState::Set(set) => set.contains(*text.get(at)?).then_some(at + 1),
            NfaState::Anchor(anchor) => anchor.holds(text, at).then_some(at),
            _ => Some(at),
        }
    }

    /// The first run of offsets, from `from` on, at which a match could start.
    pub fn next_starts(&self, text: &[u8], from: usize) -> Option<RangeInclusive<usize>> {
        let rest = text.get(from..)?;
        let Some((index, literal)) = self.required_literal() else {
            return Some(from..=text.len());
        };
        let found = from + find_literal(rest, literal)?;
        let lead_in = &self.steps[..index];
        let first = if !lead_in.iter().any(NfaState::consumes_text) {
            found
        } else if lead_in.iter().any(NfaState::may_cross_lines) {
            from
        } else {
            memrchr(b'\n', &text[from..found]).map_or(from, |newline| from + newline + 1)
        };
        Some(first..=found)
    }

    /// The longest literal that every match contains.
    fn required_literal(&self) -> Option<(usize, &[u8])> {
        if self.case == CaseSensitivity::Insensitive {
            return None;
        }
        let literals = self.parts.iter().filter_map(|&index| match &self.steps[index] {
            NfaState::Literal(literal) => Some((index, literal.as_slice())),
            _ => None,
        });
        literals.rev().max_by_key(|(_, literal)| literal.len())
    }

    fn sequence(&mut self, nodes: &[RegexNode], syntax: &Syntax) -> Result<(), RegexError> {
        nodes.iter().try_for_each(|node| self.node(node, syntax))
    }

    fn node(&mut self, node: &RegexNode, syntax: &Syntax) -> Result<(), RegexError> {
        let step = match node {
            RegexNode::Literal(literal) => NfaState::Literal(literal.clone()),
            RegexNode::Set(set) => NfaState::Set(*set),
            RegexNode::Anchor(anchor) => NfaState::Anchor(*anchor),
            RegexNode::BackReference(group) => match anchors::anchored_group(syntax, *group) {
                Some(body) => {
                    self.step_as_part(NfaState::Open(0))?;
                    self.sequence(body, syntax)?;
                    NfaState::Repeated(*group)
                }
                None => NfaState::BackReference(*group),
            },
            RegexNode::Group(number, body) => {
                self.step_as_part(NfaState::Open(*number))?;
                self.sequence(body, syntax)?;
                NfaState::Close(*number)
            }
            RegexNode::Alternatives(branches) => {
                return self.part(|this| this.alternatives(branches, syntax));
            }
            RegexNode::Repeat { node, min, max } => return self.repeat(node, *min, *max, syntax),
        };
        self.step_as_part(step)
    }

    fn step_as_part(&mut self, step: NfaState) -> Result<(), RegexError> {
        self.part(|this| this.push(step).map(drop))
    }

    /// Makes one part of all that `emit` adds.
    fn part(
        &mut self,
        emit: impl FnOnce(&mut Self) -> Result<(), RegexError>,
    ) -> Result<(), RegexError> {
        self.parts.push(self.steps.len());
        let parts = self.parts.len();
        emit(self)?;
        self.parts.truncate(parts);
        Ok(())
    }

    fn push(&mut self, step: NfaState) -> Result<usize, RegexError> {
        if self.steps.len() == MAX_STEPS {
            return Err(RegexError::TooLarge);
        }
        self.steps.push(step);
        Ok(self.steps.len() - 1)
    }

    fn placeholder(&mut self) -> Result<usize, RegexError> {
        self.push(NfaState::Jump(0))
    }

    /// Turns the placeholder at `index` into a choice between `first` and what is emitted next.
    fn fork(&mut self, index: usize, first: usize) {
        self.steps[index] = NfaState::Fork { first, second: self.steps.len(), id: self.forks };
        self.forks += 1;
    }

    fn alternatives(
        &mut self,
        branches: &[Vec<RegexNode>],
        syntax: &Syntax,
    ) -> Result<(), RegexError> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in others {
            let choice = self.placeholder()?;
            self.sequence(branch, syntax)?;
            exits.push(self.placeholder()?);
            self.fork(choice, choice + 1);
        }
        self.sequence(last, syntax)?;
        for exit in exits {
            self.steps[exit] = NfaState::Jump(self.steps.len());
        }
        Ok(())
    }

    fn optional(
        &mut self,
        emit: impl FnOnce(&mut Self) -> Result<(), RegexError>,
    ) -> Result<(), RegexError> {
        self.part(|this| {
            let choice = this.placeholder()?;
            emit(this)?;
            this.fork(choice, choice + 1);
            Ok(())
        })
    }

    /// Unrolls counts in LLVM's order, which decides what each capture gets.
    fn repeat(
        &mut self,
        node: &RegexNode,
        min: u32,
        max: Option<u32>,
        syntax: &Syntax,
    ) -> Result<(), RegexError> {
        if min == 0 {
            return self.optional(|this| this.repeat(node, 1, max, syntax));
        }
        for _ in 1..min {
            self.node(node, syntax)?;
        }
        let Some(max) = max else {
            return self.part(|this| {
                // A part that begins with a literal is taken to be that literal alone.
                let start = this.push(NfaState::Jump(this.steps.len() + 1))?;
                this.node(node, syntax)?;
                let choice = this.placeholder()?;
                this.fork(choice, start + 1);
                Ok(())
            });
        };
        for _ in min..max {
            self.optional(|this| this.node(node, syntax))?;
        }
        self.node(node, syntax)
    }
}

impl NfaState {
    pub fn referenced_group(&self) -> Option<usize> {
        if let Self::BackReference(group) | Self::Repeated(group) = self {
            Some(*group)
        } else {
            None
        }
    }

    fn consumes_text(&self) -> bool {
        matches!(self, Self::Literal(_) | Self::Set(_) | Self::BackReference(_))
    }

    fn may_cross_lines(&self) -> bool {
        match self {
            Self::Literal(literal) => memchr(b'\n', literal).is_some(),
            Self::Set(set) => set.contains(b'\n'),
            _ => false,
        }
    }
}
