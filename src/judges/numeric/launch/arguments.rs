//! Gives each parameter the user's value, and each buffer its place in memory.

use std::ops::Range;

use super::signature::{ElementEvidence, KernelParameter, MemberHome, ParameterMember, Takes};
use crate::isa::Chip;
use crate::isa::float::Format;
use crate::judges::numeric::interface::pinned::{is_float, kind_of, spread, typed};
use crate::model::{
    ArgumentValue, ArrayData, ArrayType, ElementType, LaunchArgument, Literal, MAX_BUFFER_BYTES,
    UserLaunch, names_parameter,
};
use crate::semantics::device::{DeviceBuffer, DeviceMemory};
use crate::semantics::emulator::MachineProgram;
use crate::semantics::interpreter::{Kind, Window, Windows};
use crate::semantics::launch::Launch;
use crate::support::text::{abridged, counted, suggestion};

/// Of each buffer in LDS. No type asks for more.
const LOCAL_ALIGNMENT: u64 = 128;
const MAX_BUFFERS: usize = 1024;
const MAX_BUFFER_GIB: u64 = MAX_BUFFER_BYTES >> 30;
const MAX_HOSTED_STEPS: u32 = 1 << 26;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadArgument {
    #[error("the kernel has no parameter `{name}`{hint}")]
    Unknown { name: String, hint: String },
    #[error("--arg is missing for {0}")]
    Missing(String),
    #[error("`{0}` is given twice")]
    Twice(String),
    #[error("`{name}` takes {takes}")]
    Misfit { name: String, takes: String },
    #[error("`{name}` is given {given} elements, but the kernel takes {expected} there")]
    Mistyped { name: String, given: ElementType, expected: ElementType },
    #[error("`{name}` is given f64 elements, but the kernel computes with no f64")]
    Doubles { name: String },
    #[error("`{name}` is given {bytes} bytes, which are no whole number of {element} elements")]
    Ragged { name: String, bytes: usize, element: ElementType },
    #[error("{number} is no {element}, as the elements of `{name}` are")]
    Element { name: String, number: Literal, element: ElementType },
    #[error("`{0}` passes the limit of {MAX_BUFFERS} buffers and {MAX_BUFFER_GIB} GiB in all")]
    TooLarge(String),
    #[error("the launch needs {needed} bytes of LDS, and the chip's limit is {available}")]
    Lds { needed: u64, available: u64 },
    #[error(
        "the kernel has an array in dynamic LDS, so --dynamic-lds has to give its size in bytes"
    )]
    NoDynamicLds,
}

/// A buffer in global memory, or an argument in LDS.
#[derive(Clone, Debug)]
pub(crate) struct HostBuffer {
    name: String,
    /// That of its parameter, and its position.
    parameter: (usize, String),
    /// Its place in a struct.
    member: Option<usize>,
    pub ty: ArrayType,
    pub(super) window: Window,
}

impl HostBuffer {
    pub fn name(&self) -> String {
        self.name.clone()
    }

    pub fn is_called(&self, written: &str) -> bool {
        selects(written, self.parameter.0, &self.parameter.1) == Some(self.member)
    }

    /// Its index among the buffers of device memory, unless it lies in LDS.
    pub fn device_index(&self) -> Option<usize> {
        if let Window::Global(index) = self.window { Some(index.into()) } else { None }
    }
}

/// Whether a user's name is for this parameter, and for which member, as in `options.2`.
fn selects(written: &str, position: usize, parameter: &str) -> Option<Option<usize>> {
    if names_parameter(written, position, parameter) {
        return Some(None);
    }
    let (whole, member) = written.rsplit_once('.')?;
    names_parameter(whole, position, parameter).then_some(Some(member.parse().ok()?))
}

/// What a launch starts from.
pub(super) struct BoundLaunch {
    pub launch: Launch,
    pub device: DeviceMemory,
    pub buffers: Vec<HostBuffer>,
    pub windows: Windows,
    /// The values of the interpreter's parameters, by their indices.
    pub scalars: Vec<(usize, u128)>,
    /// All that a workgroup has.
    pub lds_bytes: u64,
    /// How many operations one work-item may run.
    pub step_limit: u32,
}

pub(super) struct ArgumentBinder {
    device: DeviceMemory,
    buffers: Vec<(HostBuffer, Range<u64>)>,
    scalars: Vec<(usize, u128)>,
    lds_bytes: u64,
    /// It computes with floats, but with no f64. That is NumPy's default type.
    pub lacks_doubles: bool,
}

impl ArgumentBinder {
    pub fn new(code: &MachineProgram, dynamic_lds: u64) -> Self {
        let mut device = DeviceMemory::default();
        code.data().iter().for_each(|(address, bytes)| device.preset(*address, bytes));
        let own = code.descriptor().map_or(0, |it| u64::from(it.lds_bytes));
        // Dynamic LDS starts at the alignment of its array, for which 16 is usual.
        let lds_bytes = if dynamic_lds == 0 {
            own
        } else {
            own.next_multiple_of(16).saturating_add(dynamic_lds)
        };
        Self { device, buffers: Vec::new(), scalars: Vec::new(), lds_bytes, lacks_doubles: false }
    }

    /// It takes the launch's arguments, unless their names are wrong.
    pub fn bind(
        mut self,
        parameters: &[KernelParameter],
        launch: &mut UserLaunch,
        (chip, wave_size): (Chip, u32),
    ) -> Result<BoundLaunch, BadArgument> {
        let places = places_of(parameters, &launch.arguments)?;
        for ((position, member), argument) in places.into_iter().zip(launch.arguments.drain(..)) {
            self.bind_one((position, &parameters[position]), member, argument.value)?;
        }
        if self.lds_bytes > chip.lds_bytes() {
            return Err(BadArgument::Lds { needed: self.lds_bytes, available: chip.lds_bytes() });
        }
        let Self { device, buffers, scalars, lds_bytes, .. } = self;
        let windows =
            Windows::of_buffers(buffers.iter().map(|(it, own)| (it.window, own.clone())).collect());
        let (launch, buffers) = (
            Launch::whole(launch.grid, launch.workgroup, wave_size),
            buffers.into_iter().map(|it| it.0).collect(),
        );
        Ok(BoundLaunch {
            launch,
            device,
            buffers,
            windows,
            scalars,
            lds_bytes,
            step_limit: MAX_HOSTED_STEPS,
        })
    }

    fn bind_one(
        &mut self,
        (position, parameter): (usize, &KernelParameter),
        member: Option<usize>,
        value: ArgumentValue,
    ) -> Result<(), BadArgument> {
        let name = parameter.shown_name(member);
        let members = member.map_or(&parameter.members[..], |it| &parameter.members[it..=it]);
        let misfit = || BadArgument::Misfit { name: name.clone(), takes: description(members) };
        let place = |binder: &mut Self, ty, window, start: u64| {
            let buffer = HostBuffer {
                name: name.clone(),
                parameter: (position, parameter.name.clone()),
                member,
                ty,
                window,
            };
            let end = start.saturating_add(buffer.ty.bytes());
            binder.buffers.push((buffer, start..end));
            binder.set(members[0], start.into());
        };
        match (members.iter().map(|it| it.takes).collect::<Vec<_>>().as_slice(), value) {
            ([Takes::Buffer(_)], ArgumentValue::Null) => self.set(members[0], 0),
            (&[Takes::Buffer(expected)], value) => {
                let number = self.device.buffers.len() as u16;
                let (ty, contents) = self.buffer(&name, expected, value)?;
                place(self, ty, Window::Global(number), contents.address);
                self.device.buffers.push(contents);
            }
            ([Takes::LocalBuffer(_)], ArgumentValue::Fresh(ty, numbers)) if numbers.is_empty() => {
                let (start, window) = (
                    self.lds_bytes.min(1 << 32).next_multiple_of(LOCAL_ALIGNMENT),
                    Window::Local(self.buffers.len() as u16),
                );
                self.lds_bytes = start.saturating_add(ty.bytes());
                place(self, ty, window, start);
            }
            (takes, ArgumentValue::Numbers(numbers)) => {
                let kinds = takes
                    .iter()
                    .zip(numbers.iter().cycle())
                    .map(|(&takes, number)| kind_for(takes, number));
                let kinds: Vec<_> = kinds.collect::<Option<_>>().ok_or_else(misfit)?;
                let bits = spread(&numbers, &kinds).ok_or_else(misfit)?;
                members.iter().zip(bits).for_each(|(&member, bits)| self.set(member, bits));
            }
            (_, ArgumentValue::File(data)) => {
                let fits =
                    |&(_, size): &(u64, u64)| member.is_none() && size == data.bytes.len() as u64;
                self.device
                    .preset(parameter.extent.filter(fits).ok_or_else(misfit)?.0, &data.bytes);
            }
            _ => return Err(misfit()),
        }
        Ok(())
    }

    fn set(&mut self, member: ParameterMember, bits: u128) {
        match member.home {
            MemberHome::Scalar(index) => self.scalars.push((index, bits)),
            // What is beyond its width is zero, and that sets nothing.
            MemberHome::Memory(address) => self.device.preset(address, &bits.to_le_bytes()),
        }
    }

    fn buffer(
        &self,
        name: &str,
        expected: ElementEvidence,
        value: ArgumentValue,
    ) -> Result<(ArrayType, DeviceBuffer), BadArgument> {
        let name = name.to_owned();
        let ty = match &value {
            ArgumentValue::Fresh(ty, _) | ArgumentValue::File(ArrayData { ty: Some(ty), .. }) => {
                ty.clone()
            }
            ArgumentValue::File(ArrayData { bytes, .. }) => {
                let element = expected.or(ElementType::U8);
                if !bytes.len().is_multiple_of(element.bytes()) {
                    return Err(BadArgument::Ragged { name, bytes: bytes.len(), element });
                }
                ArrayType::of_length(element, bytes.len() / element.bytes())
            }
            ArgumentValue::Numbers(numbers) => {
                let element = match expected {
                    ElementEvidence::Certain(element) => element,
                    _ if numbers.iter().any(is_float) => ElementType::F32,
                    _ => expected.or(ElementType::I32),
                };
                ArrayType::of_length(element, numbers.len())
            }
            ArgumentValue::Null => unreachable!("it is no buffer"),
        };
        match (ty.element, expected) {
            (ElementType::F64, ElementEvidence::None | ElementEvidence::Likely(_))
                if self.lacks_doubles =>
            {
                return Err(BadArgument::Doubles { name });
            }
            (given, ElementEvidence::Certain(expected)) if !suits(given, expected) => {
                return Err(BadArgument::Mistyped { name, given, expected });
            }
            _ => {}
        }
        let (earlier, size) = (&self.device.buffers, ty.bytes());
        let taken: u64 = earlier.iter().map(|it| it.bytes().len() as u64).sum();
        if size > MAX_BUFFER_BYTES - taken || earlier.len() >= MAX_BUFFERS {
            return Err(BadArgument::TooLarge(name));
        }
        let (address, element) = (Windows::buffer_address(earlier.len() as u16), ty.element);
        let contents = match value {
            ArgumentValue::File(data) => DeviceBuffer::of_bytes(address, data.bytes),
            ArgumentValue::Numbers(numbers) | ArgumentValue::Fresh(_, numbers)
                if !numbers.is_empty() =>
            {
                let mut pattern = Vec::new();
                for number in numbers {
                    let bits = typed(&number, kind_of(element));
                    let bits = bits.ok_or_else(|| BadArgument::Element {
                        name: name.clone(),
                        number,
                        element,
                    })?;
                    pattern.extend(&bits.to_le_bytes()[..element.bytes()]);
                }
                let mut bytes = pattern.repeat((size as usize).div_ceil(pattern.len()));
                bytes.truncate(size as usize);
                DeviceBuffer::of_bytes(address, bytes)
            }
            _ => DeviceBuffer::unset(address, size as usize),
        };
        Ok((ty, contents))
    }
}

/// For each argument, the position of its parameter and the member that it is for.
fn places_of(
    parameters: &[KernelParameter],
    arguments: &[LaunchArgument],
) -> Result<Vec<(usize, Option<usize>)>, BadArgument> {
    let mut places: Vec<(usize, Option<usize>)> = Vec::new();
    for LaunchArgument { name, .. } in arguments {
        let place = parameters.iter().enumerate().find_map(|(position, parameter)| {
            let member = selects(name, position, &parameter.name)?;
            member.is_none_or(|it| it < parameter.members.len()).then_some((position, member))
        });
        let (position, member) = place.ok_or_else(|| {
            let hint = suggestion(name, parameters.iter().map(|it| it.shown_name(None)));
            BadArgument::Unknown { name: name.clone(), hint }
        })?;
        if places.iter().any(|it| it.0 == position && it.1.zip(member).is_none_or(|(a, b)| a == b))
        {
            return Err(BadArgument::Twice(name.clone()));
        }
        places.push((position, member));
    }
    let mut missing = Vec::new();
    for (position, parameter) in parameters.iter().enumerate().filter(|(_, it)| it.is_used) {
        let mut lacks = |member, takes: &[ParameterMember]| {
            missing.push(format!("`{}` ({})", parameter.shown_name(member), description(takes)));
        };
        if places.iter().all(|place| place.0 != position) {
            lacks(None, &parameter.members);
        } else if !places.contains(&(position, None)) {
            let members = parameter.members.iter().enumerate();
            let unset = members.filter(|&(index, _)| !places.contains(&(position, Some(index))));
            unset.for_each(|(index, &member)| lacks(Some(index), &[member]));
        }
    }
    if missing.is_empty() { Ok(places) } else { Err(BadArgument::Missing(abridged(&missing, 16))) }
}

/// A pointer to bytes takes anything. C's types for floats of 16 bits are often integers, and
/// NumPy has no bf16.
fn suits(given: ElementType, expected: ElementType) -> bool {
    let agrees = match (given.format(), expected.format()) {
        (Some(given), Some(expected)) => given == expected,
        (Some(format), None) => format.bits() == 16,
        (None, Some(format)) => format == Format::Bf16,
        (None, None) => true,
    };
    expected.bytes() == 1 || (agrees && given.bytes() == expected.bytes())
}

fn kind_for(takes: Takes, number: &Literal) -> Option<Kind> {
    match takes {
        Takes::Number(kind) => Some(kind),
        Takes::AnyNumber(bytes) if is_float(number) => {
            let mut formats = [Format::F16, Format::F32, Format::F64].into_iter();
            formats.find(|format| format.bits() == 8 * bytes).map(Kind::Float)
        }
        Takes::AnyNumber(bytes) => Some(Kind::Int(8 * bytes)),
        Takes::Buffer(_) | Takes::LocalBuffer(_) => None,
    }
}

/// What a user has to give.
fn description(members: &[ParameterMember]) -> String {
    let example = |element: ElementEvidence| element.or(ElementType::F32);
    let [ParameterMember { takes, .. }] = *members else {
        return format!(
            "{}, as a list or one by one as NAME.0, NAME.1 and so on",
            counted(members.len(), "member")
        );
    };
    match takes {
        Takes::Number(Kind::Float(format)) => format!("a float of {} bits", format.bits()),
        Takes::Number(kind) => format!("an integer of {} bits", kind.bits()),
        Takes::AnyNumber(bytes) => format!("a number of {} bits", 8 * bytes),
        Takes::Buffer(element) => format!("a buffer, such as @FILE or {}[1024]", example(element)),
        Takes::LocalBuffer(element) => {
            format!("the size of an array in LDS, such as {}[256]", example(element))
        }
    }
}
