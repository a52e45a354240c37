//! A mistake in the kernel itself, which no compiler can be blamed for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::support::text::join;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum KernelFaultKind {
    Race,
    OutOfBounds,
    Uninitialised,
    BarrierDivergence,
    Misaligned,
    Arithmetic,
    Trap,
}

/// docs/launch.md explains each field.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KernelFault {
    pub kind: KernelFaultKind,
    pub file: Option<String>,
    /// Those of its first two events.
    pub line: Option<usize>,
    pub other_line: Option<usize>,
    pub message: String,
    pub variable: Option<String>,
    /// Counted in elements through the whole variable.
    pub index: Option<i64>,
    /// The first is the one to mend.
    pub events: Vec<FaultEvent>,
    /// Of a race within one wave: its size, on which the kernel relies.
    pub wave_size: Option<u32>,
    pub hint: Option<String>,
    /// If the search has met it: the `launch` that shows it.
    pub command: Option<String>,
}

/// What one work-item does.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FaultEvent {
    /// Such as "a read".
    pub what: String,
    pub work_item: [u32; 3],
    pub workgroup: [u32; 3],
    pub line: Option<usize>,
    /// That of the line, or the machine instruction.
    pub text: Option<String>,
}

impl KernelFault {
    pub fn new(kind: KernelFaultKind, message: String, events: Vec<FaultEvent>) -> Self {
        let [line, other_line] = [0, 1].map(|n| events.get(n).and_then(|event| event.line));
        let (file, variable, index, wave_size, hint, command) = Default::default();
        Self {
            kind,
            file,
            line,
            other_line,
            message,
            variable,
            index,
            events,
            wave_size,
            hint,
            command,
        }
    }

    /// One missing barrier makes several pairs of lines race on one variable.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_shared = |own: &FaultEvent, others: &FaultEvent| {
            own.line == others.line && (own.line.is_some() || own.text == others.text)
        };
        // The other events of the other kinds are only consequences.
        let are_peers = matches!(self.kind, KernelFaultKind::Race | KernelFaultKind::OutOfBounds);
        let count = if are_peers { usize::MAX } else { 1 };
        let mut events = self.events.iter().take(count);
        (self.kind, &self.variable) == (other.kind, &other.variable)
            && events.any(|own| other.events.iter().take(count).any(|it| is_shared(own, it)))
    }

    /// An array that is too short is one mistake, on however many lines it is accessed.
    fn passes_the_same_end(&self, other: &Self) -> bool {
        self.kind == KernelFaultKind::OutOfBounds
            && self.index.is_some()
            && (self.kind, &self.variable, self.index) == (other.kind, &other.variable, other.index)
    }

    /// Such as `sum.cl:14`.
    pub fn place(&self) -> Option<String> {
        Some(format!("{}:{}", self.file.as_ref()?, self.line?))
    }

    pub fn headline(&self) -> String {
        let place = self.place().map(|place| format!(" at {place}")).unwrap_or_default();
        format!("{}{place}: {}", self.kind, self.message)
    }
}

impl fmt::Display for KernelFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.headline())?;
        for FaultEvent { what, work_item, workgroup, line, text } in &self.events {
            let [work_item, workgroup] = [work_item, workgroup].map(|id| join(id, ", "));
            write!(f, "\n  {what} by work-item ({work_item}) of workgroup ({workgroup})")?;
            let line = line.map(|line| line.to_string()).unwrap_or_default();
            text.iter().try_for_each(|text| write!(f, "\n  {line:>5} | {text}"))?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\n  {hint}"))?;
        self.command.iter().try_for_each(|command| write!(f, "\n  $ {command}"))
    }
}

/// Each once, in the order in which they were met.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelFaults(Vec<KernelFault>);

impl KernelFaults {
    pub fn add(&mut self, fault: KernelFault) {
        if let Some(known) = self.0.iter_mut().find(|known| known.is_same_as(&fault)) {
            // A race between waves is one on every chip.
            if known.wave_size.is_some() && fault.wave_size.is_none() {
                *known = fault;
            }
        } else if let Some(known) = self.0.iter_mut().find(|it| it.passes_the_same_end(&fault)) {
            known.events.extend(fault.events);
            known.other_line = known.events.get(1).and_then(|event| event.line);
        } else {
            self.0.push(fault);
        }
    }

    /// A read that wins a race finds nothing set, which is no second mistake.
    pub fn into_causes(self) -> Vec<KernelFault> {
        let follows = |fault: &KernelFault| {
            let mut races = self.0.iter().filter(|it| it.kind == KernelFaultKind::Race);
            fault.kind == KernelFaultKind::Uninitialised
                && races.any(|race| {
                    race.variable == fault.variable
                        && [race.line, race.other_line].contains(&fault.line)
                })
        };
        self.0.iter().filter(|fault| !follows(fault)).cloned().collect()
    }
}
