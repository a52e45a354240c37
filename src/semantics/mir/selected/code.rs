//! Assembly with virtual registers, and the allocation that makes a listing of it.
//!
//! This is linear scan over intervals that are as long as they can be: from a register's first
//! mention to its last, and over every loop that it meets. So no reasoning about lanes is needed.

use std::fmt::Write;
use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::isa::opcode::TargetOpcode;
use crate::languages::mir::{RegisterFile, RegisterSpan, WordRange};
use crate::semantics::Unmodelled;

/// Some bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    /// Of a virtual register, whose own first bit is zero.
    pub number: Option<usize>,
    pub span: RegisterSpan,
}

impl From<RegisterSpan> for Location {
    fn from(span: RegisterSpan) -> Self {
        Self { number: None, span }
    }
}

impl Location {
    pub fn bits(self) -> u32 {
        self.span.range.bits
    }

    pub fn is_vector(self) -> bool {
        self.span.is_vector()
    }

    pub fn is_scc(self) -> bool {
        self.span.file == RegisterFile::Scc
    }

    /// `None` unless it has all those bits.
    pub fn part(self, WordRange { first_bit, bits }: WordRange) -> Option<Self> {
        let span = RegisterSpan::new(self.span.file, self.span.range.first_bit + first_bit, bits);
        (first_bit + bits <= self.bits().next_multiple_of(32)).then_some(Self { span, ..self })
    }

    pub fn word(self, index: u32) -> Self {
        let first_bit = self.span.range.first_bit / 32 * 32 + 32 * index;
        Self { span: RegisterSpan::new(self.span.file, first_bit, 32), ..self }
    }

    pub fn word_count(self) -> u32 {
        self.bits().div_ceil(32)
    }
}

/// An operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum AsmTerm {
    In(Location),
    Number(i64),
    /// Such as a label, or `off`.
    Word(String),
    /// Such as `neg(v0)`.
    Modified(&'static str, Box<AsmTerm>),
    /// The registers of an image's address.
    List(Vec<AsmTerm>),
}

impl From<Location> for AsmTerm {
    fn from(location: Location) -> Self {
        Self::In(location)
    }
}

impl From<i64> for AsmTerm {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for AsmTerm {
    fn from(word: &str) -> Self {
        Self::Word(word.to_owned())
    }
}

impl AsmTerm {
    pub fn location(&self) -> Option<Location> {
        match self {
            Self::In(location) => Some(*location),
            Self::Modified(_, inner) => inner.location(),
            Self::Number(_) | Self::Word(_) | Self::List(_) => None,
        }
    }

    pub fn is_vector(&self) -> bool {
        self.location().is_some_and(Location::is_vector)
    }
}

struct VirtualRegister {
    span: RegisterSpan,
    /// In the positions of the instructions of MIR. `None` until it is mentioned.
    interval: Option<RangeInclusive<usize>>,
    is_pinned: bool,
    /// Its first word, once it is allocated.
    first: u32,
}

enum VirtualLine {
    Label(String),
    /// The instructions before it and after it are the halves of a dual one.
    Pairing,
    Instruction {
        mnemonic: String,
        operands: Vec<AsmTerm>,
        modifiers: String,
    },
}

#[derive(Default)]
pub(super) struct VirtualCode {
    lines: Vec<VirtualLine>,
    registers: Vec<VirtualRegister>,
    physical: Vec<RegisterSpan>,
    /// Of the instruction of MIR that is being lowered.
    pub position: usize,
    /// The positions at which blocks start, with their labels.
    blocks: Vec<(usize, String)>,
    /// From the start of a block to a later branch to it.
    loops: Vec<RangeInclusive<usize>>,
}

impl VirtualCode {
    pub fn register(&mut self, file: RegisterFile, bits: u32) -> Location {
        let span = RegisterSpan::new(file, 0, bits);
        self.registers.push(VirtualRegister { span, interval: None, is_pinned: false, first: 0 });
        Location { number: Some(self.registers.len() - 1), span }
    }

    /// One that shares its place with no other.
    pub fn pinned(&mut self, file: RegisterFile, bits: u32) -> Location {
        let location = self.register(file, bits);
        self.registers.last_mut().into_iter().for_each(|it| it.is_pinned = true);
        self.mention(location);
        location
    }

    /// In bits, of the whole register if it is a virtual one.
    pub fn size_of(&self, location: Location) -> u32 {
        location.number.map_or(location.bits(), |number| self.registers[number].span.range.bits)
    }

    pub fn mention(&mut self, location: Location) {
        let Some(number) = location.number else { return self.physical.push(location.span) };
        let interval = &mut self.registers[number].interval;
        *interval = Some(interval.as_ref().map_or(self.position, |it| *it.start())..=self.position);
    }

    pub fn start_block(&mut self, label: &str) {
        self.position += 1;
        self.blocks.push((self.position, label.to_owned()));
        self.label(label);
    }

    pub fn label(&mut self, label: &str) {
        self.lines.push(VirtualLine::Label(label.to_owned()));
    }

    pub fn push(&mut self, opcode: &TargetOpcode, operands: Vec<AsmTerm>, modifiers: String) {
        let terms = operands.iter().flat_map(|term| match term {
            AsmTerm::List(members) => &members[..],
            single => std::slice::from_ref(single),
        });
        terms.filter_map(AsmTerm::location).for_each(|it| self.mention(it));
        if let [AsmTerm::Word(target)] = &operands[..]
            && let Some(&(start, _)) = self.blocks.iter().find(|(_, label)| label == target)
        {
            self.loops.push(start..=self.position);
        }
        self.lines.push(VirtualLine::Instruction {
            mnemonic: opcode.spelled(),
            operands,
            modifiers,
        });
    }

    pub fn pair_last_two(&mut self) {
        self.lines.insert(self.lines.len().saturating_sub(1), VirtualLine::Pairing);
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    fn live_range(&self, register: &VirtualRegister) -> Option<RangeInclusive<usize>> {
        let (mut start, mut end) = register.interval.clone()?.into_inner();
        if register.is_pinned {
            return Some(0..=usize::MAX);
        }
        if self.blocks.iter().any(|&(first, _)| start < first && first <= end) {
            while let Some(met) = self.loops.iter().find(|it| {
                *it.start() <= end && start <= *it.end() && (*it.start() < start || end < *it.end())
            }) {
                (start, end) = (start.min(*met.start()), end.max(*met.end()));
            }
        }
        Some(start..=end)
    }

    /// It goes round each file, so that an unwritten register seldom holds a stale value.
    pub fn allocate(&mut self, first_sgpr: usize) -> Result<(), Unmodelled> {
        for (file, size, mut next) in
            [(RegisterFile::Scalar, 106, first_sgpr), (RegisterFile::Vector, 256, 0)]
        {
            let mut busy_until = vec![None; size];
            for (_, word) in
                self.physical.iter().filter(|it| it.file == file).flat_map(|it| it.words())
            {
                busy_until[word as usize] = Some(usize::MAX);
            }
            let own = self.registers.iter().enumerate().filter(|(_, it)| it.span.file == file);
            let ranges = own.filter_map(|(number, it)| Some((number, self.live_range(it)?)));
            for (number, range) in ranges.sorted_by_key(|(_, range)| *range.start()).collect_vec() {
                let words = self.registers[number].span.words().count();
                let is_free = |&first: &usize| {
                    let places = busy_until.get(first..first + words);
                    places.is_some_and(|it| it.iter().all(|until| *until < Some(*range.start())))
                };
                let first = (next..size).chain(0..next).find(is_free).ok_or_else(|| {
                    Unmodelled::new("MIR with more live values than the chip has registers")
                })?;
                busy_until[first..first + words].fill(Some(*range.end()));
                (self.registers[number].first, next) = (first as u32, first + words);
            }
        }
        Ok(())
    }

    /// After the allocation.
    pub fn physical(&self, Location { number, span }: Location) -> RegisterSpan {
        let first = number.map_or(0, |number| self.registers[number].first);
        RegisterSpan::new(span.file, 32 * first + span.range.first_bit, span.range.bits)
    }

    /// Where its virtual registers have been put.
    pub fn allocated(&self) -> impl Iterator<Item = RegisterSpan> {
        let used = self.registers.iter().filter(|it| it.interval.is_some());
        used.map(|it| RegisterSpan::new(it.span.file, 32 * it.first, it.span.range.bits))
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for line in &self.lines {
            let _ = match line {
                VirtualLine::Label(label) => writeln!(text, "{label}:"),
                VirtualLine::Pairing => {
                    text.pop();
                    write!(text, " ::")
                }
                VirtualLine::Instruction { mnemonic, operands, modifiers } => {
                    let operands = operands.iter().map(|it| self.spelled(it)).join(", ");
                    writeln!(text, " {mnemonic} {operands}{modifiers}")
                }
            };
        }
        text
    }

    fn spelled(&self, term: &AsmTerm) -> String {
        match term {
            AsmTerm::In(location) => spelled(self.physical(*location)),
            AsmTerm::Number(number) => number.to_string(),
            AsmTerm::Word(word) => word.clone(),
            AsmTerm::Modified(modifier, inner) => format!("{modifier}({})", self.spelled(inner)),
            AsmTerm::List(members) => {
                format!("[{}]", members.iter().map(|it| self.spelled(it)).join(", "))
            }
        }
    }
}

fn spelled(span: RegisterSpan) -> String {
    let (first, last) = (span.range.words().start, span.range.words().end - 1);
    let half = if span.range.first_bit % 32 == 16 { ".h" } else { "" };
    let numbered = |prefix| match first == last {
        true => format!("{prefix}{first}{half}"),
        false => format!("{prefix}[{first}:{last}]"),
    };
    let halved = |name| {
        format!("{name}{}", [["_lo", ""], ["", "_hi"]][first as usize % 2][last as usize % 2])
    };
    match span.file {
        RegisterFile::Vector => numbered("v"),
        RegisterFile::Accumulator => numbered("a"),
        RegisterFile::Scalar => numbered("s"),
        RegisterFile::Trap => numbered("ttmp"),
        RegisterFile::Vcc => halved("vcc"),
        RegisterFile::Exec => halved("exec"),
        RegisterFile::FlatScratch => halved("flat_scratch"),
        RegisterFile::M0 => "m0".to_owned(),
        RegisterFile::Scc => "scc".to_owned(),
    }
}
