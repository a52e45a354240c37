//! Tells whether two listings compute the same values in the same way, by value numbering.
//!
//! A value is named by the instruction that made it and the values which that read, so the
//! registers in between do not count. What a function finds on entry is named by its register.
//! Between two lines that nothing may cross, the order of instructions does not count either.

use std::collections::{BTreeMap, HashMap};

use super::effects::{Effects, Kind, Location};
use super::spelling::Line;
use crate::languages::assembly::operand::{Bank, Register};
use crate::support::text::static_regex;

/// `result_registers` is how many VGPRs the function may return values in, if that is known.
/// `keeps_halves` says that a 16-bit result leaves the other half of its register alone.
pub(super) fn is_same(
    listings: [&[Line]; 2],
    result_registers: Option<u16>,
    keeps_halves: bool,
) -> bool {
    let mut numbering = Numbering::default();
    let [before, after] = listings.map(|lines| {
        let (steps, ending) = steps_of(lines)?;
        let mut run = Run::new(&mut numbering, &steps, keeps_halves);
        steps.iter().for_each(|step| run.perform(step));
        Some(run.finish(ending, result_registers))
    });
    before.is_some() && before == after
}

struct Step {
    kind: Kind,
    /// The whole line, with its registers.
    key: String,
    issued: Vec<Effects>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Kernel,
    Return,
    /// As in a shader, whose registers the next part takes over.
    Open,
}

/// `None` if some line may do anything.
fn steps_of(lines: &[Line]) -> Option<(Vec<Step>, Ending)> {
    let last = lines.iter().rposition(|line| matches!(line, Line::Issue(_)))?;
    let ending = ending_at(&lines[last]);
    let inert = static_regex!(r":$|^\.(type|loc|file|p2align|cfi_\w+)\b");
    let steps = lines.iter().enumerate().map(|(index, line)| {
        let (kind, issued) = match line {
            // Such as a kernel's descriptor, which has to stay as it is.
            _ if index >= last && ending != Ending::Open => (Kind::Wait, Vec::new()),
            Line::Text(text) => inert.is_match(text).then_some((Kind::Wait, Vec::new()))?,
            Line::Issue(instructions) => {
                let issued: Vec<_> = instructions.iter().map(Effects::of).collect::<Option<_>>()?;
                let mut kinds = issued.iter().map(|effects| effects.kind);
                (kinds.find(|kind| *kind != Kind::Arithmetic).unwrap_or(Kind::Arithmetic), issued)
            }
        };
        Some(Step { kind, key: line.key(), issued })
    });
    Some((steps.collect::<Option<_>>()?, ending))
}

fn ending_at(line: &Line) -> Ending {
    const RETURN_ADDRESS: Register =
        Register { bank: Bank::Scalar, first: 30, count: 2, half: None };
    let Line::Issue(instructions) = line else { return Ending::Open };
    let address = instructions[0].operands.first().and_then(|operand| operand.register());
    match instructions[0].mnemonic.as_str() {
        "s_endpgm" => Ending::Kernel,
        "s_setpc_b64" if address == Some(RETURN_ADDRESS) => Ending::Return,
        _ => Ending::Open,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    OnEntry(Location),
    /// The number of an operation, and which of the locations that it writes.
    Result(usize, usize),
}

/// Gives the same number to the same operation on the same values, in both listings.
#[derive(Default)]
struct Numbering(HashMap<(String, Vec<Value>), usize>);

impl Numbering {
    fn of(&mut self, pattern: String, reads: Vec<Value>) -> usize {
        let next = self.0.len();
        *self.0.entry((pattern, reads)).or_insert(next)
    }
}

/// One thing that has to be equal in both listings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Line(String),
    /// The numbers of a line's operations, and the accesses whose registers it takes over.
    Performed(Vec<usize>, Vec<Option<Access>>),
    Holds(Location, Value),
}

/// The place of a memory instruction among the facts, and that of a location among its own.
type Access = (usize, usize);

struct Run<'n> {
    numbering: &'n mut Numbering,
    may_rename: bool,
    may_reorder: bool,
    keeps_halves: bool,
    values: BTreeMap<Location, Value>,
    /// The last memory instruction that used each location, and that may not have finished.
    accesses: HashMap<Location, Access>,
    facts: Vec<Fact>,
    /// Where the facts start whose order does not count.
    movable_from: usize,
}

impl<'n> Run<'n> {
    fn new(numbering: &'n mut Numbering, steps: &[Step], keeps_halves: bool) -> Self {
        let lacks = |kind| steps.iter().all(|step| step.kind != kind);
        Self {
            numbering,
            may_rename: lacks(Kind::Control),
            may_reorder: lacks(Kind::Timed),
            keeps_halves,
            values: BTreeMap::new(),
            accesses: HashMap::new(),
            facts: Vec::new(),
            movable_from: 0,
        }
    }

    fn value(&self, location: Location) -> Value {
        self.values.get(&location).copied().unwrap_or(Value::OnEntry(location))
    }

    fn perform(&mut self, step: &Step) {
        let is_movable = self.may_reorder && step.kind == Kind::Arithmetic;
        if !is_movable {
            self.end_stretch();
        }
        if !self.may_rename || step.issued.is_empty() {
            self.facts.push(Fact::Line(step.key.clone()));
        }
        let numbers = self.compute(&step.issued);
        let taken_over = self.take_over_registers(step);
        self.facts.push(Fact::Performed(numbers, taken_over));
        if !is_movable {
            self.end_stretch();
        }
    }

    /// A dual-issue pair reads all its sources before it writes.
    fn compute(&mut self, issued: &[Effects]) -> Vec<usize> {
        let (mut numbers, mut written) = (Vec::new(), Vec::new());
        for Effects { kind, reads, writes, neighbour, pattern } in issued {
            // Two loads from one address may give two values.
            let place = if *kind == Kind::Memory { self.facts.len() } else { 0 };
            let values = reads.iter().map(|&location| self.value(location)).collect();
            let number = self.numbering.of(format!("{place} {pattern}"), values);
            written
                .extend(writes.iter().zip(0..).map(|(&at, nth)| (at, Value::Result(number, nth))));
            if let Some(half) = neighbour.filter(|_| !self.keeps_halves) {
                let leftover =
                    self.numbering.of(format!("beside {pattern}"), vec![self.value(half)]);
                written.push((half, Value::Result(leftover, 0)));
            }
            numbers.push(number);
        }
        self.values.extend(written);
        numbers
    }

    /// A load or a store may still be at work when its register is used again. So the register that
    /// is reused in one listing has to be the same access's in the other.
    fn take_over_registers(&mut self, step: &Step) -> Vec<Option<Access>> {
        let (is_access, place) = (step.kind == Kind::Memory, self.facts.len());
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
            self.facts.extend(values.into_iter().map(|(at, value)| Fact::Holds(at, value)));
        }
        self.movable_from = self.facts.len();
    }

    fn finish(mut self, ending: Ending, result_registers: Option<u16>) -> Vec<Fact> {
        self.end_stretch();
        let is_seen = |location: &Location| match (ending, result_registers) {
            (Ending::Kernel, _) => false,
            (Ending::Return, Some(results)) => !is_scratch(*location, results),
            _ => true,
        };
        let left = self.values.into_iter().filter(|(location, _)| is_seen(location));
        self.facts.extend(left.map(|(location, value)| Fact::Holds(location, value)));
        self.facts
    }
}

/// What no caller looks at, in the C convention (AMDGPUUsage, "Non-Kernel Functions").
/// Some higher registers are free too, but which has changed from release to release.
fn is_scratch(location: Location, result_registers: u16) -> bool {
    match location {
        Location::Half(Bank::Vector, number, _) => (result_registers..32).contains(&number),
        Location::Half(Bank::Scalar, number, _) => (4..30).contains(&number),
        Location::Half(Bank::Accumulator, ..) => false,
        Location::Vcc(_) | Location::Scc => true,
    }
}
