//! Says what was wrong with the launches that the search had to discard.
//!
//! Each becomes a launch that a user could type, with buffers of its own, and is sanitized. So the
//! command that is printed is known to show the fault.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::instrument::SanitizedKernel;
use super::signature::{ElementEvidence, MemberHome, ParameterMember, Takes};
use super::{GridOptions, with_ir};
use crate::judges::numeric::input::{Input, InputCell};
use crate::judges::numeric::interface::DYNAMIC_LOCAL_BYTES;
use crate::judges::numeric::interface::pinned::kind_of;
use crate::judges::numeric::pair::Pair;
use crate::judges::numeric::trial::{Finding, MAX_STEPS, Trial};
use crate::languages::source::Source;
use crate::model::{
    ArgumentValue, ArrayData, ArrayType, Cancellation, ElementType, KernelFault, KernelFaultKind,
    LaunchArgument, Literal, UserLaunch,
};
use crate::semantics::interpreter::{DiscardKind, IrForm, Kind};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::sign_extend;

const MAX_SUSPECTS: usize = 6;
const MAX_FAULTS: usize = 3;
/// Of each buffer, and of each work-item's run: in a drawn launch, and in one that is pinned.
const BUFFER_BYTES: [usize; 2] = [1 << 18, 1 << 24];
const STEP_LIMITS: [u32; 2] = [1 << 15, MAX_STEPS];
const LOCAL_BUFFER_BYTES: usize = 1 << 13;
/// The most elements that a command spells out.
const MAX_SPELLED: usize = 4096;
const ORDINARY_NUMBERS: std::ops::RangeInclusive<u64> = 1..=7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SuspectedFault {
    pub fault: KernelFault,
    /// Unless its data is too long for a command.
    pub launch: Option<SpelledLaunch>,
    /// The user has pinned the launch, and the fault does not depend on what was drawn.
    pub is_certain: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SpelledLaunch {
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub dynamic_lds: u64,
    /// As `--arg` takes them.
    pub arguments: Vec<String>,
}

/// For each symptom and size of workgroup, the launch that a host would most likely make.
#[derive(Default)]
pub(in crate::judges::numeric) struct Suspects(Vec<(DiscardKind, Input)>);

impl Suspects {
    /// After the trial has run it.
    pub fn consider(&mut self, trial: &Trial, input: &Input, finding: &Finding) {
        use DiscardKind::*;
        let is_pinned = !trial.pair.subject.pins.is_empty();
        let symptom = match *finding {
            _ if input.caller.is_some() || !input.launch.is_whole() => return,
            // Work-items that cannot tell themselves apart were never meant to run together.
            Finding::Discarded(Race) if !(is_pinned || trial.pair.program.survey.reads_ids()) => {
                return;
            }
            Finding::Discarded(kind @ (Race | Divergence | OutOfBounds)) => kind,
            Finding::Discarded(kind @ (Division | Misaligned | Unreachable | UndefinedUse))
                if is_pinned =>
            {
                kind
            }
            _ if trial.interpreter.has_read_unset() => UndefinedUse,
            _ if trial.interpreter.has_missed_barrier() => Divergence,
            _ => return,
        };
        self.add(symptom, input);
    }

    fn add(&mut self, symptom: DiscardKind, input: &Input) {
        let is_alike = |it: &&mut (_, Input)| {
            (it.0, it.1.launch.group_size) == (symptom, input.launch.group_size)
        };
        match self.0.iter_mut().find(is_alike) {
            Some((_, known)) if oddness(input) < oddness(known) => known.clone_from(input),
            Some(_) => {}
            None => self.0.push((symptom, input.clone())),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.iter().for_each(|(symptom, input)| self.add(*symptom, input));
    }
}

/// How many of its integer arguments are no likely size.
fn oddness(input: &Input) -> usize {
    let arguments = input.cells.iter().take_while(|cell| cell.address.is_none());
    arguments
        .filter(|it| matches!(it.kind, Kind::Int(16..)) && !(2..=4096).contains(&it.bits))
        .count()
}

/// What the buffers hold where the user has pinned nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BufferFill {
    Ordinary,
    /// What the discarded launch had read, and zeros.
    Drawn,
    /// Each element is its index, so that no two indices in memory are equal.
    Counting,
}

/// `has_agreed` if some input got to its end.
pub(in crate::judges::numeric) fn diagnose(
    pair: &Pair,
    source: &Source,
    (Suspects(mut suspects), has_agreed): (Suspects, bool),
    cancellation: &Cancellation,
) -> Vec<SuspectedFault> {
    let survey = &pair.program.survey;
    let dynamic_lds = if survey.has_dynamic_local_memory { DYNAMIC_LOCAL_BYTES } else { 0 };
    let sanitized = (!suspects.is_empty())
        .then(|| SanitizedKernel::new(pair, source, IrForm::Optimised, dynamic_lds));
    let Some(Ok(sanitized)) = sanitized else { return Vec::new() };
    let mut scalars = pair.interface.scalars.iter().zip(&pair.pinned);
    let is_pinned = pair.shapes.is_fixed()
        && scalars.all(|(scalar, pin)| pin.is_some() || !matches!(scalar.kind, Kind::Int(_)));
    let examiner = SuspectExaminer { pair, sanitized, dynamic_lds, is_pinned, cancellation };
    let usual = pair.shapes.usual_workgroups(survey);
    suspects.sort_by_key(|(symptom, input)| {
        let rank = usual.iter().position(|&size| size == input.launch.group_size);
        (rank.unwrap_or(usual.len()), oddness(input), *symptom)
    });
    let mut found = Vec::<SuspectedFault>::new();
    for (_, input) in suspects.iter().take(MAX_SUSPECTS) {
        for suspected in examiner.examine(input, has_agreed) {
            if !found.iter().any(|known| known.fault.is_same_as(&suspected.fault)) {
                found.push(suspected);
            }
        }
    }
    found.sort_by_key(|it| !it.is_certain);
    found.truncate(MAX_FAULTS);
    found
}

struct SuspectExaminer<'a> {
    pair: &'a Pair<'a>,
    sanitized: SanitizedKernel,
    dynamic_lds: u64,
    is_pinned: bool,
    cancellation: &'a Cancellation,
}

impl SuspectExaminer<'_> {
    fn examine(&self, input: &Input, has_agreed: bool) -> Vec<SuspectedFault> {
        use {BufferFill::*, KernelFaultKind::*};
        let mut runs = [Ordinary, Drawn, Counting].into_iter().map(|fill| self.run(input, fill));
        let mut shown = runs.next().unwrap_or_default();
        let mut others = Vec::from_iter(runs.by_ref().take(if self.is_pinned { 2 } else { 0 }));
        if shown.0.is_empty() {
            let drawn = if self.is_pinned { Some(others.remove(0)) } else { runs.next() };
            others.push(std::mem::replace(&mut shown, drawn.unwrap_or_default()));
        }
        let (faults, launch) = shown;
        let suspected = faults.into_iter().map(|fault| SuspectedFault {
            is_certain: self.is_pinned
                && others.iter().all(|(theirs, _)| theirs.iter().any(|it| it.is_same_as(&fault)))
                && !(has_agreed && matches!(fault.kind, Trap | Arithmetic | Misaligned)),
            launch: launch.clone(),
            fault,
        });
        suspected
            .filter(|it| it.is_certain || !matches!(it.fault.kind, Trap | Arithmetic | Misaligned))
            .collect()
    }

    /// It gives no fault if the launch leaves its buffers, whose sizes are only a guess.
    fn run(&self, input: &Input, fill: BufferFill) -> (Vec<KernelFault>, Option<SpelledLaunch>) {
        let (grid, workgroup, dynamic_lds) =
            (input.launch.groups, input.launch.group_size, self.dynamic_lds);
        let arguments = self.arguments(input, fill);
        let mut launch = UserLaunch { grid, workgroup, dynamic_lds, arguments: arguments.clone() };
        let Ok(mut bound) = with_ir::bind(self.pair, &self.sanitized, &mut launch) else {
            return Default::default();
        };
        bound.step_limit = STEP_LIMITS[usize::from(self.is_pinned)];
        let (buffers, windows) = (bound.buffers.clone(), bound.windows.clone());
        let options = GridOptions { threads: 1, meter: None, cancellation: self.cancellation };
        let finished = with_ir::run(self.pair, &self.sanitized, bound, None, &options);
        let has_strayed = finished.findings.faults.iter().any(|fault| {
            fault.kind == KernelFaultKind::OutOfBounds
                && fault
                    .variable
                    .as_ref()
                    .is_none_or(|name| buffers.iter().any(|it| it.name() == *name))
        });
        if has_strayed || finished.findings.faults.is_empty() {
            return Default::default();
        }
        let spelled = arguments.into_iter().map(|LaunchArgument { name, value }| {
            let extent =
                buffers.iter().find(|it| it.is_called(&name)).map(|it| windows.extent(it.window));
            let end =
                extent.and_then(|it| Some(finished.ledger.end_within(it.clone())? - it.start));
            Some(
                LaunchArgument { name, value: spelled(value, end.unwrap_or(0) as usize)? }
                    .to_string(),
            )
        });
        let launch = spelled.collect::<Option<_>>().map(|arguments| SpelledLaunch {
            grid,
            workgroup,
            dynamic_lds,
            arguments,
        });
        (finished.findings.faults, launch)
    }

    fn arguments(&self, input: &Input, fill: BufferFill) -> Vec<LaunchArgument> {
        let mut arguments = Vec::new();
        for parameter in self.sanitized.parameters.iter().filter(|it| it.is_used) {
            for (index, &ParameterMember { takes, home }) in parameter.members.iter().enumerate() {
                let bits = match home {
                    MemberHome::Scalar(scalar) => input.argument(scalar, 0),
                    MemberHome::Memory(address) => {
                        let is_there =
                            |cell: &&InputCell| cell.address == Some(Address::global(address));
                        input.cells.iter().find(is_there).map_or(0, |cell| cell.bits)
                    }
                };
                let value = match takes {
                    Takes::Buffer(element) => {
                        ArgumentValue::File(self.contents(input, bits as u64, element, fill))
                    }
                    Takes::LocalBuffer(element) => {
                        let element = element.or(ElementType::U8);
                        ArgumentValue::Fresh(
                            ArrayType::of_length(element, LOCAL_BUFFER_BYTES / element.bytes()),
                            Vec::new(),
                        )
                    }
                    Takes::Number(kind) => ArgumentValue::Numbers(vec![literal(bits, kind)]),
                    Takes::AnyNumber(_) => ArgumentValue::Numbers(vec![Literal::Bits(bits.into())]),
                };
                let name = parameter.shown_name((parameter.members.len() > 1).then_some(index));
                arguments.push(LaunchArgument { name, value });
            }
        }
        arguments
    }

    /// `pointer` is where the search had the buffer.
    fn contents(
        &self,
        input: &Input,
        pointer: u64,
        element: ElementEvidence,
        fill: BufferFill,
    ) -> ArrayData {
        let (element, size) =
            (element.or(ElementType::I32), BUFFER_BYTES[usize::from(self.is_pinned)]);
        let (each, length) = (element.bytes(), size / element.bytes());
        let bytes_of = |number: u64| {
            let bits = element
                .format()
                .map_or(number, |format| format.encode(format.round(number as f64)));
            bits.to_le_bytes().into_iter().take(each)
        };
        let mut bytes = match fill {
            BufferFill::Ordinary => {
                ORDINARY_NUMBERS.flat_map(bytes_of).collect_vec().repeat(length / 7 + 1)
            }
            BufferFill::Drawn => vec![0; size],
            BufferFill::Counting => (0..length as u64).flat_map(bytes_of).collect(),
        };
        bytes.truncate(size);
        for cell in input.cells.iter().filter(|cell| cell.is_pinned || fill == BufferFill::Drawn) {
            let address = cell.address.filter(|it| it.space() == Space::Global);
            let start =
                address.and_then(|it| usize::try_from(it.offset.checked_sub(pointer)?).ok());
            if let Some(own) =
                start.and_then(|start| bytes.get_mut(start..)?.get_mut(..cell.kind.bytes()))
            {
                own.copy_from_slice(&cell.bits.to_le_bytes()[..cell.kind.bytes()]);
            }
        }
        ArrayData { ty: Some(ArrayType::of_length(element, length)), bytes }
    }
}

fn literal(bits: u128, kind: Kind) -> Literal {
    match kind {
        Kind::Int(width @ 2..) => Literal::Decimal(sign_extend(bits, width).to_string()),
        Kind::Float(format)
            if format.decode(bits as u64).fract() == 0.0
                && format.decode(bits as u64).abs() < 1e6 =>
        {
            Literal::Decimal(format.decode(bits as u64).to_string())
        }
        _ => Literal::Bits(bits.into()),
    }
}

/// A buffer up to the end of what was accessed, as the shortest list that repeats in it.
fn spelled(value: ArgumentValue, end: usize) -> Option<ArgumentValue> {
    let ArgumentValue::File(ArrayData { ty: Some(ArrayType { element, .. }), bytes }) = value
    else {
        return Some(value);
    };
    let elements =
        element.elements(&bytes).take(end.div_ceil(element.bytes()).max(1)).collect_vec();
    let repeats =
        |&period: &usize| elements.iter().zip(elements.iter().skip(period)).all(|(a, b)| a == b);
    let period = (1..=MAX_SPELLED).find(repeats)?;
    let numbers = elements.iter().take(period).map(|&bits| literal(bits.into(), kind_of(element)));
    Some(ArgumentValue::Fresh(ArrayType::of_length(element, elements.len()), numbers.collect()))
}
