//! Says what was wrong with the launches that the search had to discard.
//!
//! Each becomes a launch that a user could type, with buffers of its own, and is sanitized. So the
//! command that is printed is known to show the fault.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::instrument::SanitizedKernel;
use super::signature::{ElementEvidence, MemberHome, ParameterMember, Takes};
use super::suspects::Suspects;
use super::{GridOptions, with_ir};
use crate::judges::numeric::input::{Input, InputCell};
use crate::judges::numeric::interface::DYNAMIC_LOCAL_BYTES;
use crate::judges::numeric::interface::pinned::kind_of;
use crate::judges::numeric::pair::Pair;
use crate::judges::numeric::trial::MAX_STEPS;
use crate::languages::source::Source;
use crate::model::{
    ArgumentValue, ArrayData, ArrayType, Cancellation, ElementType, KernelFault, KernelFaultKind,
    LaunchArgument, Literal, UserLaunch,
};
use crate::semantics::interpreter::{IrForm, Kind};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::sign_extend;
use crate::support::text::join;

const MAX_SUSPECTS: usize = 8;
const MAX_FAULTS: usize = 3;
/// Of each buffer, and of each work-item's run: in a drawn launch, and in one that is pinned.
const BUFFER_BYTES: [usize; 2] = [1 << 18, 1 << 24];
const STEP_LIMITS: [u32; 2] = [1 << 15, MAX_STEPS];
const LOCAL_BUFFER_BYTES: usize = 1 << 13;
/// The most elements that a command spells out.
const MAX_SPELLED: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SuspectedFault {
    pub fault: KernelFault,
    /// Unless its data is too long for a command.
    pub launch: Option<SpelledLaunch>,
    /// The user has pinned the launch, and the fault does not depend on what was drawn.
    pub is_certain: bool,
    /// How many that launch has in all. One with several is more likely of the wrong size.
    faults_in_launch: usize,
}

impl SuspectedFault {
    fn rank(&self) -> impl Ord + use<> {
        (!self.is_certain, self.launch.is_none(), self.faults_in_launch)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SpelledLaunch {
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub dynamic_lds: u64,
    /// As `--arg` takes them.
    pub arguments: Vec<String>,
}

/// What the buffers hold where the user has pinned nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BufferFill {
    /// The numbers from 1 to this, again and again.
    Cycle(u64),
    /// What the discarded launch had read, and zeros.
    Drawn,
    /// Each element is its index, so that no two indices in memory are equal.
    Counting,
}

/// `has_agreed` if some input got to its end.
pub(in crate::judges::numeric) fn diagnose(
    pair: &Pair,
    source: &Source,
    (suspects, has_agreed): (Suspects, bool),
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
    let (sound_size, mut found) = (suspects.sound_size(), Vec::<SuspectedFault>::new());
    for input in suspects.likeliest_first(&pair.shapes.usual_workgroups(survey)).take(MAX_SUSPECTS)
    {
        for suspected in examiner.examine(&input, has_agreed) {
            match found.iter_mut().find(|known| known.fault.is_same_as(&suspected.fault)) {
                Some(known) if suspected.rank() < known.rank() => *known = suspected,
                Some(_) => {}
                None => found.push(suspected),
            }
        }
        // The others are more ways in which a kernel fails that is launched in the wrong size.
        if let (Some(size), Some(first)) = (sound_size, found.first_mut()) {
            let hint = format!(
                "Workgroups of {} showed no fault, and it may be meant only for those.",
                join(size, "x")
            );
            first.fault.hint = Some(hint);
            found.truncate(1);
            break;
        }
    }
    found.sort_by_key(SuspectedFault::rank);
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
        // Two work-items that store the same value do not race, so one cycle can hide a race.
        let mut runs = [Cycle(7), Cycle(11), Drawn].into_iter().map(|fill| self.run(input, fill));
        let (faults, launch) = runs.find(|(faults, _)| !faults.is_empty()).unwrap_or_default();
        let fills = [Cycle(7), Drawn, Counting]
            .into_iter()
            .filter(|_| self.is_pinned && !faults.is_empty());
        let of_other_data = fills.map(|fill| self.run(input, fill).0).collect_vec();
        let faults_in_launch = faults.len();
        let suspected = faults.into_iter().filter_map(|fault| {
            // Most kernels have these for some drawn numbers.
            let is_of_numbers = matches!(fault.kind, Trap | Arithmetic | Misaligned);
            let is_certain = self.is_pinned
                && of_other_data.iter().all(|theirs| theirs.iter().any(|it| it.is_same_as(&fault)))
                && !(has_agreed && is_of_numbers);
            (is_certain || !is_of_numbers).then(|| SuspectedFault {
                fault,
                launch: launch.clone(),
                is_certain,
                faults_in_launch,
            })
        });
        suspected.collect()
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
            BufferFill::Cycle(last) => {
                (1..=last).flat_map(bytes_of).collect_vec().repeat(length.div_ceil(last as usize))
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
