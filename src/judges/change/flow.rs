//! Tells whether two listings compute the same values in the same way, by value numbering.
//!
//! A value is named by the instruction that made it and the values which that read, so the
//! registers in between do not count. What a function finds on entry is named by its register.
//! Between two lines that nothing may cross, the order of instructions does not count either.

use std::collections::{BTreeMap, HashMap};

use super::effects::{Effects, Mobility, StorageUnit};
use super::spelling::CanonicalLine;
use crate::isa::operation::ControlOperation;
use crate::languages::assembly::operand::Bank;
use crate::support::text::static_regex;

/// `result_registers` is how many VGPRs the function may return values in, if that is known.
/// `keeps_halves` says that a 16-bit result leaves the other half of its register alone.
pub(super) fn is_same(
    listings: [&[CanonicalLine]; 2],
    result_registers: Option<u16>,
    keeps_halves: bool,
) -> bool {
    let mut numbering = ValueNumbering::default();
    let [before, after] = listings.map(|lines| {
        let (steps, ending) = steps_of(lines)?;
        let mut run = SymbolicRun::new(&mut numbering, &steps, keeps_halves);
        steps.iter().for_each(|step| run.perform(step));
        Some(run.finish(ending, result_registers))
    });
    before.is_some() && before == after
}

struct NumberedLine {
    kind: Mobility,
    /// The whole line, with its registers.
    key: String,
    issued: Vec<Effects>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FunctionExit {
    Kernel,
    Return,
    /// As in a shader, whose registers the next part takes over.
    Open,
}

/// `None` if some line may do anything.
fn steps_of(lines: &[CanonicalLine]) -> Option<(Vec<NumberedLine>, FunctionExit)> {
    let last = lines.iter().rposition(|line| matches!(line, CanonicalLine::Issue(_)))?;
    let ending = ending_at(&lines[last]);
    let inert = static_regex!(r":$|^\.(type|loc|file|p2align|cfi_\w+)\b");
    let steps = lines.iter().enumerate().map(|(index, line)| {
        let (kind, issued) = match line {
            // Such as a kernel's descriptor, which has to stay as it is.
            _ if index >= last && ending != FunctionExit::Open => (Mobility::Wait, Vec::new()),
            CanonicalLine::Text(text) => {
                inert.is_match(text).then_some((Mobility::Wait, Vec::new()))?
            }
            CanonicalLine::Issue(instructions) => {
                let issued: Vec<_> = instructions.iter().map(Effects::of).collect::<Option<_>>()?;
                let mut kinds = issued.iter().map(|effects| effects.kind);
                (
                    kinds
                        .find(|kind| *kind != Mobility::Arithmetic)
                        .unwrap_or(Mobility::Arithmetic),
                    issued,
                )
            }
        };
        Some(NumberedLine { kind, key: line.key(), issued })
    });
    Some((steps.collect::<Option<_>>()?, ending))
}

fn ending_at(line: &CanonicalLine) -> FunctionExit {
    let CanonicalLine::Issue(instructions) = line else { return FunctionExit::Open };
    match instructions[0].mnemonic.control() {
        Some(ControlOperation::End) => FunctionExit::Kernel,
        _ if instructions[0].is_return() => FunctionExit::Return,
        _ => FunctionExit::Open,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum ValueNumber {
    OnEntry(StorageUnit),
    /// The number of an operation, and which of the locations that it writes.
    Result(usize, usize),
}

/// Gives the same number to the same operation on the same values, in both listings.
#[derive(Default)]
struct ValueNumbering(HashMap<(String, Vec<ValueNumber>), usize>);

impl ValueNumbering {
    fn of(&mut self, pattern: String, reads: Vec<ValueNumber>) -> usize {
        let next = self.0.len();
        *self.0.entry((pattern, reads)).or_insert(next)
    }
}

/// One thing that has to be equal in both listings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Observation {
    Line(String),
    /// The numbers of a line's operations, and the accesses whose registers it takes over.
    Performed(Vec<usize>, Vec<Option<AccessPosition>>),
    Holds(StorageUnit, ValueNumber),
}

/// The place of a memory instruction among the facts, and that of a location among its own.
type AccessPosition = (usize, usize);

struct SymbolicRun<'n> {
    numbering: &'n mut ValueNumbering,
    may_rename: bool,
    may_reorder: bool,
    keeps_halves: bool,
    values: BTreeMap<StorageUnit, ValueNumber>,
    /// The last memory instruction that used each location, and that may not have finished.
    accesses: HashMap<StorageUnit, AccessPosition>,
    facts: Vec<Observation>,
    /// Where the facts start whose order does not count.
    movable_from: usize,
}

impl<'n> SymbolicRun<'n> {
    fn new(numbering: &'n mut ValueNumbering, steps: &[NumberedLine], keeps_halves: bool) -> Self {
        let lacks = |kind| steps.iter().all(|step| step.kind != kind);
        Self {
            numbering,
            may_rename: lacks(Mobility::Control),
            may_reorder: lacks(Mobility::Timed),
            keeps_halves,
            values: BTreeMap::new(),
            accesses: HashMap::new(),
            facts: Vec::new(),
            movable_from: 0,
        }
    }

    fn value(&self, location: StorageUnit) -> ValueNumber {
        self.values.get(&location).copied().unwrap_or(ValueNumber::OnEntry(location))
    }

    fn perform(&mut self, step: &NumberedLine) {
        let is_movable = self.may_reorder && step.kind == Mobility::Arithmetic;
        if !is_movable {
            self.end_stretch();
        }
        if !self.may_rename || step.issued.is_empty() {
            self.facts.push(Observation::Line(step.key.clone()));
        }
        let numbers = self.compute(&step.issued);
        let taken_over = self.take_over_registers(step);
        self.facts.push(Observation::Performed(numbers, taken_over));
        if !is_movable {
            self.end_stretch();
        }
    }

    /// A dual-issue pair reads all its sources before it writes.
    fn compute(&mut self, issued: &[Effects]) -> Vec<usize> {
        let (mut numbers, mut written) = (Vec::new(), Vec::new());
        for Effects { kind, reads, writes, neighbour, pattern } in issued {
            // Two loads from one address may give two values.
            let place = if *kind == Mobility::Memory { self.facts.len() } else { 0 };
            let values = reads.iter().map(|&location| self.value(location)).collect();
            let number = self.numbering.of(format!("{place} {pattern}"), values);
            written.extend(
                writes.iter().zip(0..).map(|(&at, nth)| (at, ValueNumber::Result(number, nth))),
            );
            if let Some(half) = neighbour.filter(|_| !self.keeps_halves) {
                let leftover =
                    self.numbering.of(format!("beside {pattern}"), vec![self.value(half)]);
                written.push((half, ValueNumber::Result(leftover, 0)));
            }
            numbers.push(number);
        }
        self.values.extend(written);
        numbers
    }

    /// A load or a store may still be at work when its register is used again. So the register that
    /// is reused in one listing has to be the same access's in the other.
    fn take_over_registers(&mut self, step: &NumberedLine) -> Vec<Option<AccessPosition>> {
        let (is_access, place) = (step.kind == Mobility::Memory, self.facts.len());
        let used = step.issued.iter().flat_map(|effects| {
            effects.writes.iter().chain(effects.reads.iter().filter(|_| is_access))
        });
        let earlier = used.enumerate().map(|(nth, &location)| match is_access {
            true => self.accesses.insert(location, (place, nth)),
            false => self.accesses.get(&location).copied(),
        });
        earlier.collect()
    }

    fn end_stretch(&mut self) {
        self.facts[self.movable_from..].sort_unstable();
        if !self.may_rename {
            // Control may come here from elsewhere, so each stretch has to agree by itself.
            let values = std::mem::take(&mut self.values);
            self.facts.extend(values.into_iter().map(|(at, value)| Observation::Holds(at, value)));
        }
        self.movable_from = self.facts.len();
    }

    fn finish(mut self, ending: FunctionExit, result_registers: Option<u16>) -> Vec<Observation> {
        self.end_stretch();
        let is_seen = |location: &StorageUnit| match (ending, result_registers) {
            (FunctionExit::Kernel, _) => false,
            (FunctionExit::Return, Some(results)) => !is_scratch(*location, results),
            _ => true,
        };
        let left = self.values.into_iter().filter(|(location, _)| is_seen(location));
        self.facts.extend(left.map(|(location, value)| Observation::Holds(location, value)));
        self.facts
    }
}

/// What no caller looks at, in the C convention (AMDGPUUsage, "Non-Kernel Functions").
/// Some higher registers are free too, but which has changed from release to release.
fn is_scratch(location: StorageUnit, result_registers: u16) -> bool {
    match location {
        StorageUnit::Half(Bank::Vector, number, _) => (result_registers..32).contains(&number),
        StorageUnit::Half(Bank::Scalar, number, _) => (4..30).contains(&number),
        StorageUnit::Half(Bank::Accumulator, ..) => false,
        StorageUnit::Vcc(_) | StorageUnit::Scc => true,
    }
}
