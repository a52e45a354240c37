//! How the world outside starts a function: as a kernel, or by a call.

mod convention;
mod kernarg;
mod outgoing;
mod passing;
pub(super) mod pinned;
mod registers;
mod runtime;
mod shapes;

use std::ops::Range;

use convention::CallLayout;
pub(super) use convention::RETURN_SLOT;
use kernarg::Kernarg;
pub(super) use outgoing::OutgoingCall;
pub(super) use runtime::Runtime;
pub(super) use shapes::{MAX_GROUP_SIZE, Shapes};

use super::input::Input;
use super::subject::TestedFunction;
use crate::isa::Chip;
use crate::isa::float::Format;
use crate::languages::ir::{self, Passing};
use crate::model::WrongValue;
use crate::semantics::Unmodelled;
use crate::semantics::dispatch::Dispatch;
use crate::semantics::emulator::{
    self, EntryPoint, Finish, Observed, RegisterArgument, STACK_POINTER,
};
use crate::semantics::interpreter::AddressSpace::{Flat, Local, Private};
use crate::semantics::interpreter::layout::{align, parts};
use crate::semantics::interpreter::{Kind, LoweredProgram, Survey, Windows};
use crate::semantics::launch::{ExtraLanes, KERNARG_ADDRESS, WaveId};
use crate::semantics::memory::{Address, Memory, Space};

/// Where a function's implicit arguments lie, among those of the kernel that called it.
const CALLERS_IMPLICIT_ARGUMENTS: u64 = KERNARG_ADDRESS + 64;
/// What the dispatch adds to a kernel's local memory, if that has an array without a length.
pub(super) const DYNAMIC_LOCAL_BYTES: u64 = 1 << 14;

/// One scalar of the parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct ParameterScalar {
    pub kind: Kind,
    /// The index of its parameter.
    pub parameter: usize,
    /// All lanes get the same value.
    pub is_uniform: bool,
    /// The value that the ABI gives it: the address of a `byval` or `byref` argument.
    pub fixed: Option<u64>,
    /// It travels as an f32, which would quiet a signalling NaN on the way.
    pub is_widened: bool,
}

enum Boundary {
    Kernel(Kernarg),
    Call(CallLayout),
}

pub(super) struct Interface {
    pub chip: Chip,
    pub wave_size: u32,
    pub scalars: Vec<ParameterScalar>,
    /// The global addresses whose contents the launch fixes.
    pub fixed: Vec<Range<u64>>,
    /// They get arguments too.
    pub extra_lanes: ExtraLanes,
    /// What a function finds in SGPRs besides its arguments and what every function gets.
    pub further_inputs: Vec<(u16, u32)>,
    boundary: Boundary,
}

/// What the machine is started with, besides its memory.
pub(super) struct EntryState {
    pub entry: EntryPoint,
    pub registers: Vec<RegisterArgument>,
}

impl Interface {
    pub fn new(
        subject: &TestedFunction,
        code: &emulator::MachineProgram,
        wave_size: u32,
    ) -> Result<Self, Unmodelled> {
        let (function, chip) = (subject.function, subject.chip()?);
        let is_kernel = function.convention == ir::Convention::Kernel;
        let mut scalars = parameter_scalars(function)?;
        let boundary = match is_kernel {
            true => Boundary::Kernel(Kernarg::new(subject, code, &mut scalars)?),
            false if let Some(registers) = subject.intermediate.and_then(|it| it.registers) => {
                Boundary::Call(CallLayout::of_registers(function, registers)?)
            }
            false => Boundary::Call(CallLayout::new(subject, chip, &mut scalars)?),
        };
        let fixed = match &boundary {
            Boundary::Kernel(kernarg) => kernarg.extents(&scalars),
            Boundary::Call(_) => Vec::new(),
        };
        let (extra_lanes, further_inputs) = (ExtraLanes::None, chain_inputs(function, wave_size));
        let mut interface =
            Self { chip, wave_size, scalars, fixed, extra_lanes, further_inputs, boundary };
        interface.fixed.extend(Dispatch::extents(interface.implicit_arguments()));
        Ok(interface)
    }

    pub fn returns_in_memory(&self) -> bool {
        matches!(&self.boundary, Boundary::Call(convention) if convention.returns_in_memory)
    }

    pub fn is_kernel(&self) -> bool {
        matches!(self.boundary, Boundary::Kernel(_))
    }

    /// Those that no input is needed to show.
    pub fn faults(&self) -> &[WrongValue] {
        if let Boundary::Kernel(kernarg) = &self.boundary { &kernarg.faults } else { &[] }
    }

    pub fn implicit_arguments(&self) -> u64 {
        match &self.boundary {
            Boundary::Kernel(kernarg) => kernarg.implicit_arguments,
            Boundary::Call(_) => CALLERS_IMPLICIT_ARGUMENTS,
        }
    }

    /// The local and private memory that the compiler has not taken.
    pub fn windows(&self, code: &emulator::MachineProgram, program: &LoweredProgram) -> Windows {
        let survey = &program.survey;
        let descriptor = code.descriptor().filter(|_| self.is_kernel());
        let dynamic = if survey.has_dynamic_local_memory { DYNAMIC_LOCAL_BYTES + 256 } else { 0 };
        let taken = descriptor.map_or(0, |it| u64::from(it.lds_bytes)) + dynamic;
        let frame = descriptor.map_or(0, |it| u64::from(it.scratch_bytes));
        let is_unbounded = descriptor.is_some_and(|it| it.has_dynamic_stack == Some(true));
        let takes_private = self.scalars.iter().any(|it| it.kind.space() == Some(Private));
        let (private, stack_arguments) = match &self.boundary {
            Boundary::Call(convention) if !convention.is_shader => {
                let stack = u64::from(STACK_POINTER);
                (256..convention::RETURN_SLOT.into(), stack..stack + convention.stack_bytes)
            }
            // A stack without a bound may grow into any window.
            _ if survey.has_calls && !takes_private && is_unbounded => (0..0, 0..0),
            _ => ((frame + 0xc000).next_multiple_of(256)..0x1_f000, 0..0),
        };
        let count = |space| self.scalars.iter().filter(|it| it.kind.space() == Some(space)).count();
        let mut variables: Vec<_> = program.placed_variables().map(|it| it.1).collect();
        let local = widest_gap(taken..self.chip.lds_bytes(), &variables);
        // Only a kernel has local memory that the compiler may use for other things.
        variables.extend((!self.is_kernel() && !variables.is_empty()).then_some(0..local.start));
        Windows {
            local,
            variables,
            absolute: if survey.names_private_address {
                self.below_frames(code, survey)
            } else {
                0..0
            },
            keeps_null_stores: survey.effect_usage.has_null_stores,
            private,
            stack_arguments,
            shares: (count(Local).max(count(Private)) + count(Flat)).clamp(1, 16) as u16,
            buffers: None,
        }
    }

    /// The private addresses from zero up, as far as they are sure to hold no frame.
    fn below_frames(&self, code: &emulator::MachineProgram, survey: &Survey) -> Range<u64> {
        let has_no_stack = code.descriptor().is_some_and(|it| {
            it.scratch_bytes == 0 && it.has_dynamic_stack != Some(true) && !survey.has_calls
        });
        match &self.boundary {
            Boundary::Call(convention) if !convention.is_shader => 0..256,
            _ => 0..if has_no_stack { 0xc000 } else { 0 },
        }
    }

    /// Leaves nothing in memory but what the runtime tells a launch.
    pub fn describe_launch(&self, input: &Input, memory: &mut Memory) {
        let (launch, implicit_arguments) = (input.launch, self.implicit_arguments());
        memory.reset(input.garbage, Dispatch { launch, implicit_arguments });
        memory.lay_over(input.device.clone());
        if let Boundary::Kernel(kernarg) = &self.boundary {
            kernarg.write(&self.scalars, input, memory);
        }
    }

    pub fn entry_state(&self, input: &Input, memory: &mut Memory) -> EntryState {
        match (&self.boundary, input.caller) {
            (Boundary::Call(convention), Some(wave)) => EntryState {
                entry: match convention.is_shader {
                    true => EntryPoint::Shader {
                        wave,
                        is_compute: convention.is_compute_shader,
                        needs_epilogue: convention.needs_epilogue,
                        extra_lanes: self.extra_lanes,
                    },
                    false => {
                        EntryPoint::Function { wave, implicit_arguments: self.implicit_arguments() }
                    }
                },
                registers: convention.pass(
                    input,
                    (wave, self.extra_lanes.of(wave, self.wave_size)),
                    &self.further_inputs,
                    memory,
                ),
            },
            (Boundary::Kernel(kernarg), only) => EntryState {
                entry: EntryPoint::Kernel { inputs: kernarg.inputs, only },
                registers: Vec::new(),
            },
            (Boundary::Call(_), None) => unreachable!("a function's input has a caller"),
        }
    }

    /// One scalar of what a function returned to a lane. `None` if that lane gets none of its own.
    #[inline(always)]
    pub fn result(&self, part: usize, lane: Lane, end: (&Finish, &Memory)) -> Option<u128> {
        let Boundary::Call(convention) = &self.boundary else { return None };
        convention.result(part, lane, end)
    }

    /// The bit of a result that the ABI sets if it is a NaN, or zero.
    #[inline]
    pub fn forced_quiet_bit(&self, part: usize, result: u128) -> u128 {
        let Boundary::Call(convention) = &self.boundary else { return 0 };
        let is_nan =
            |&format: &Format| format.decode((result & !format.quiet_bit()) as u64).is_nan();
        convention.widened_result(part).filter(is_nan).map_or(0, Format::quiet_bit)
    }

    /// One bit for each SGPR that holds a result.
    pub fn result_sgprs(&self) -> u128 {
        if let Boundary::Call(convention) = &self.boundary { convention.result_sgprs() } else { 0 }
    }

    /// Where a scalar of the result is when the function returns.
    pub fn result_location(&self, part: usize, work_item: u32) -> Vec<Observed> {
        let Boundary::Call(convention) = &self.boundary else { return Vec::new() };
        convention.result_location(part, work_item)
    }
}

/// One lane of a function's caller.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub wave: WaveId,
    pub number: usize,
    pub work_item: u32,
}

impl Lane {
    fn private(self, offset: u32) -> Address {
        let space = Space::Private { work_item: self.work_item };
        Address::new(space, offset.into())
    }
}

/// Before all the variables that lie within `all`, or after them.
fn widest_gap(all: Range<u64>, variables: &[Range<u64>]) -> Range<u64> {
    let within = || variables.iter().filter(|it| it.start < all.end && it.end > all.start);
    let before = all.start..within().map(|it| it.start).fold(all.end, u64::min);
    let after = within().map(|it| it.end).fold(all.start, u64::max)..all.end;
    let length = |it: &Range<u64>| it.end.saturating_sub(it.start);
    let widest = if length(&before) > length(&after) { before } else { after };
    widest.start.next_multiple_of(256)..widest.end
}

/// A chain function finds the descriptor of scratch memory in `s[48:51]`, and an empty stack.
fn chain_inputs(function: &ir::Function, wave_size: u32) -> Vec<(u16, u32)> {
    let resource = emulator::scratch_resource(wave_size);
    let words = (0..4).map(|word| (48 + word, (resource >> (32 * word)) as u32));
    words.chain([(32, 0)]).filter(|_| function.convention.is_chain()).collect()
}

fn parameter_scalars(function: &ir::Function) -> Result<Vec<ParameterScalar>, Unmodelled> {
    let is_kernel = function.convention == ir::Convention::Kernel;
    let mut scalars = Vec::new();
    for (index, parameter) in function.parameters.iter().enumerate() {
        scalars.extend(parts(&parameter.ty)?.iter().map(|part| ParameterScalar {
            kind: part.kind,
            parameter: index,
            is_uniform: is_kernel || parameter.attributes.has("inreg"),
            fixed: None,
            is_widened: false,
        }));
    }
    Ok(scalars)
}

/// The type that a `byval` or `byref` parameter stands for, and its alignment.
fn in_memory(parameter: &ir::Parameter, passing: Passing) -> Option<(&ir::Type, u64)> {
    let ty = parameter.attributes.passed(passing)?;
    let natural = align(ty);
    Some((ty, parameter.attributes.align().unwrap_or(natural).clamp(1, 1 << 16)))
}
