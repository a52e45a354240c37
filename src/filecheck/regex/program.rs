//! A regex as a graph of steps, and the places in a text where a match could start.

use std::ops::RangeInclusive;

use memchr::{memchr, memmem, memrchr};

use super::bracket::ByteSet;
use super::syntax::{Anchor, Node, Syntax};
use super::{Case, RegexError};

const MAX_STEPS: usize = 100_000;

pub(super) enum Step {
    Literal(Vec<u8>),
    Set(ByteSet),
    Anchor(Anchor),
    BackReference(usize),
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

pub(super) struct Program {
    /// Reaching the index past the last step is a match.
    pub steps: Vec<Step>,
    /// The step that begins each top-level part. Parentheses do not hide the parts inside them.
    pub parts: Vec<usize>,
    pub groups: usize,
    pub forks: usize,
    case: Case,
}

impl Program {
    pub fn compile(syntax: &Syntax, case: Case) -> Result<Self, RegexError> {
        let mut program =
            Self { steps: Vec::new(), parts: Vec::new(), groups: syntax.groups, forks: 0, case };
        program.sequence(&syntax.nodes)?;
        Ok(program)
    }

    pub fn has_back_references(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::BackReference(_)))
    }

    /// Where the text continues after a step that needs no memory of the path taken.
    pub fn advance(&self, step: &Step, text: &[u8], at: usize) -> Option<usize> {
        match step {
            Step::Literal(literal) => {
                let actual = text.get(at..at + literal.len())?;
                let equal = match self.case {
                    Case::Sensitive => actual == literal,
                    Case::Insensitive => actual.eq_ignore_ascii_case(literal),
                };
                equal.then_some(at + literal.len())
            }
            Step::Set(set) => set.contains(*text.get(at)?).then_some(at + 1),
            Step::Anchor(anchor) => anchor.holds(text, at).then_some(at),
            _ => Some(at),
        }
    }

    /// The first run of offsets, from `from` on, at which a match could start.
    pub fn next_starts(&self, text: &[u8], from: usize) -> Option<RangeInclusive<usize>> {
        let rest = text.get(from..)?;
        let Some((index, literal)) = self.required_literal() else {
            return Some(from..=text.len());
        };
        let found = from + memmem::find(rest, literal)?;
        let lead_in = &self.steps[..index];
        let first = if !lead_in.iter().any(Step::consumes_text) {
            found
        } else if lead_in.iter().any(Step::may_cross_lines) {
            from
        } else {
            memrchr(b'\n', &text[from..found]).map_or(from, |newline| from + newline + 1)
        };
        Some(first..=found)
    }

    /// The longest literal that every match contains.
    fn required_literal(&self) -> Option<(usize, &[u8])> {
        if self.case == Case::Insensitive {
            return None;
        }
        let literals = self.parts.iter().filter_map(|&index| match &self.steps[index] {
            Step::Literal(literal) => Some((index, literal.as_slice())),
            _ => None,
        });
        literals.rev().max_by_key(|(_, literal)| literal.len())
    }

    fn sequence(&mut self, nodes: &[Node]) -> Result<(), RegexError> {
        nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &Node) -> Result<(), RegexError> {
        let step = match node {
            Node::Literal(literal) => Step::Literal(literal.clone()),
            Node::Set(set) => Step::Set(*set),
            Node::Anchor(anchor) => Step::Anchor(*anchor),
            Node::BackReference(group) => Step::BackReference(*group),
            Node::Group(number, body) => {
                self.step_as_part(Step::Open(*number))?;
                self.sequence(body)?;
                Step::Close(*number)
            }
            Node::Alternatives(branches) => return self.part(|this| this.alternatives(branches)),
            Node::Repeat { node, min, max } => return self.repeat(node, *min, *max),
        };
        self.step_as_part(step)
    }

    fn step_as_part(&mut self, step: Step) -> Result<(), RegexError> {
        self.part(|this| this.push(step).map(drop))
    }

    /// Makes one part of all that `emit` adds.
    fn part(&mut self, emit: impl FnOnce(&mut Self) -> Result<(), RegexError>) -> Result<(), RegexError> {
        self.parts.push(self.steps.len());
        let parts = self.parts.len();
        emit(self)?;
        self.parts.truncate(parts);
        Ok(())
    }

    fn push(&mut self, step: Step) -> Result<usize, RegexError> {
        if self.steps.len() == MAX_STEPS {
            return Err(RegexError::TooLarge);
        }
        self.steps.push(step);
        Ok(self.steps.len() - 1)
    }

    fn placeholder(&mut self) -> Result<usize, RegexError> {
        self.push(Step::Jump(0))
    }

    /// Turns the placeholder at `index` into a choice between `first` and what is emitted next.
    fn fork(&mut self, index: usize, first: usize) {
        self.steps[index] = Step::Fork { first, second: self.steps.len(), id: self.forks };
        self.forks += 1;
    }

    fn alternatives(&mut self, branches: &[Vec<Node>]) -> Result<(), RegexError> {
        let Some((last, others)) = branches.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for branch in others {
            let choice = self.placeholder()?;
            self.sequence(branch)?;
            exits.push(self.placeholder()?);
            self.fork(choice, choice + 1);
        }
        self.sequence(last)?;
        for exit in exits {
            self.steps[exit] = Step::Jump(self.steps.len());
        }
        Ok(())
    }

    fn optional(&mut self, emit: impl FnOnce(&mut Self) -> Result<(), RegexError>) -> Result<(), RegexError> {
        self.part(|this| {
            let choice = this.placeholder()?;
            emit(this)?;
            this.fork(choice, choice + 1);
            Ok(())
        })
    }

    /// Unrolls counts in LLVM's order, which decides what each capture gets.
    fn repeat(&mut self, node: &Node, min: u32, max: Option<u32>) -> Result<(), RegexError> {
        if min == 0 {
            return self.optional(|this| this.repeat(node, 1, max));
        }
        for _ in 1..min {
            self.node(node)?;
        }
        let Some(max) = max else {
            return self.part(|this| {
                // A part that begins with a literal is taken to be that literal alone.
                let start = this.push(Step::Jump(this.steps.len() + 1))?;
                this.node(node)?;
                let choice = this.placeholder()?;
                this.fork(choice, start + 1);
                Ok(())
            });
        };
        for _ in min..max {
            self.optional(|this| this.node(node))?;
        }
        self.node(node)
    }
}

impl Step {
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
