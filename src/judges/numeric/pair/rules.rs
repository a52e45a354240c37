//! Tells the machine's rules what the IR promises: its convention, its orderings and its memory.

use std::cell::{LazyCell, OnceCell};
use std::ops::Range;

use itertools::Itertools;

use super::Pair;
use super::call_graph::{callee, instructions, reachable};
use crate::isa::{Chip, Feature};
use crate::judges::numeric::input::Input;
use crate::judges::numeric::interface::RETURN_SLOT;
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{
    Atomic, AtomicOrdering, Attribute, Convention, Function, Instruction, Module, Operation,
    ScopeLevel, Value,
};
use crate::model::{Defect, WrongValue};
use crate::semantics::emulator::{
    self, Contract, Preserved, Reference, Release, ReleaseScope, STACK_POINTER, Synchronisation,
};
use crate::semantics::interpreter::{AddressSpace, Interpreter, Kind, Survey, layout};
use crate::semantics::launch::{DISPATCH_ADDRESS, IMAGE_ADDRESS};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::ones;

/// The dispatch, the kernel's arguments, the code and its constant pools.
const ALWAYS_READABLE: Range<u64> = DISPATCH_ADDRESS..IMAGE_ADDRESS + (1 << 32);
/// llc may raise a variable's alignment, and then widen a load as far as the widest goes.
const WIDEST_LOAD: u64 = 64;

pub(super) struct IrGuarantees {
    contract: Contract,
    /// A load may cover the aligned block of this size around a byte that the IR reads.
    /// `None` if it is not known how far the code may read.
    widening: Option<u64>,
}

impl IrGuarantees {
    pub fn new(
        subject: &TestedFunction,
        chip: Chip,
        code: &emulator::MachineProgram,
        survey: &Survey,
        result_sgprs: u128,
    ) -> Self {
        let functions = reachable(subject.module, subject.function);
        let operations = || instructions(&functions).map(|it| &it.operation);
        let calls = |part: &str| operations().filter_map(callee).any(|name| name.contains(part));
        let is_on_two_units = code.descriptor().and_then(|it| it.spans_compute_units);
        let contract = Contract {
            synchronisation: Synchronisation {
                // Since LLVM 22, the tables have the same waits for both modes.
                spans_compute_units: chip.has(Feature::WorkgroupProcessors)
                    && (subject.llvm_major >= 22 || is_on_two_units == Some(true)),
                ..synchronisation(&functions, subject.module)
            },
            preserved: Preserved {
                mode: !["llvm.set.", "llvm.reset.", ".setreg"].into_iter().any(calls),
                inactive_lanes: !calls("llvm.amdgcn.writelane"),
                ..preserved(subject)
            },
            result_sgprs,
            callers_frame: callers_frame(subject.function),
            has_dynamic_lds: survey.has_dynamic_local_memory,
            has_dynamic_stack: functions.iter().any(|it| has_dynamic_alloca(it)),
            has_calls: survey.has_calls,
        };
        // The hardware checks a buffer's range, so llc widens those loads as it likes.
        let has_buffers =
            calls(".buffer.") || survey.kinds.contains(&Kind::Pointer(AddressSpace::Resource));
        let parameters = || functions.iter().flat_map(|function| &function.parameters);
        let alignments = parameters().filter_map(|parameter| parameter.attributes.align());
        let inner = || functions[1..].iter().flat_map(|function| &function.parameters);
        let is_open = has_buffers
            || subject.annotations.vouches_for_pointers
            || inner().any(|parameter| dereferenceable(&parameter.attributes.0) > 0);
        let widening = alignments.fold(survey.alignment, u64::max).clamp(4, 4096);
        Self { contract, widening: (!is_open).then_some(widening) }
    }
}

/// Code that has lane masks of another width than the waves that its descriptor asks for.
pub(in crate::judges::numeric) fn wrong_wave_size(pair: &Pair) -> Option<WrongValue> {
    let (TestedFunction { image, symbol, .. }, chip) = (pair.subject, pair.setting.chip);
    let (declared, expected) = (pair.setting.wave_size, pair.subject.wave_size(chip));
    let other = (declared != expected)
        .then(|| emulator::MachineProgram::decode(image, symbol, chip, expected, None));
    let instruction = pair.code.misfit(&other?.ok()?)?;
    let description = format!(
        "declares waves of {declared} lanes, but `{instruction}` is for {expected} \
         (AMDGPUUsage, Kernel Descriptor)"
    );
    Some(WrongValue::of_any_input(Defect::UndeclaredWaveSize, description))
}

fn has_dynamic_alloca(function: &Function) -> bool {
    function.blocks.iter().flatten().enumerate().any(|(number, block)| {
        block.instructions.iter().any(|instruction| match &instruction.operation {
            Operation::Alloca { count, .. } => {
                number > 0 || count.as_ref().is_some_and(|it| !matches!(it.value, Value::Int(_)))
            }
            _ => false,
        })
    })
}

/// LLVM's `AMDGPUCallingConv.td`, with the stack and frame pointers, and less the return address.
fn preserved(subject: &TestedFunction) -> Preserved {
    let function = subject.function;
    // llc saves nothing in a function whose callers it all knows, and tells them so.
    let is_local = ["internal", "private"].iter().any(|linkage| function.qualifiers.has(linkage));
    let is_gfx = function.convention == Convention::Gfx;
    let is_saved = |&index: &u32| match index {
        32 | 33 => true,
        _ if is_local => false,
        _ if is_gfx && subject.llvm_major >= 14 => matches!(index, 4..30 | 64..),
        ..32 => false,
        40..96 if subject.llvm_major >= 21 => index & 8 == 0,
        _ => true,
    };
    // A result takes at most one register for each of its bytes.
    let results = if is_gfx { layout::size(&function.result).min(136) as u16 } else { 0 };
    Preserved {
        sgprs: (0..106).filter(is_saved).map(|index| 1 << index).sum(),
        vectors_from: if is_local { u16::MAX } else { results },
        mode: true,
        inactive_lanes: true,
        exec: function.attributes.text("amdgpu-ps-wqm-outputs").is_none(),
    }
}

/// All below the stack pointer, but for the pointers' windows and the slot for the result.
fn callers_frame(function: &Function) -> [Range<u64>; 2] {
    if function.convention.is_shader() {
        return [0..0, 0..0];
    }
    let end_of_result = layout::size(&function.result).saturating_add(RETURN_SLOT.into());
    [0..256, end_of_result..STACK_POINTER.into()]
}

/// What an atomic orders, if other waves are in its scope and its ordering has this side.
fn ordered(atomic: &Atomic, has_side: fn(AtomicOrdering) -> bool) -> Option<Release> {
    let scope = match atomic.scope.level {
        ScopeLevel::System | ScopeLevel::Agent => ReleaseScope::Device,
        ScopeLevel::Workgroup => ReleaseScope::Workgroup,
        _ => return None,
    };
    let crosses_spaces = !atomic.scope.is_one_address_space;
    has_side(atomic.ordering).then_some(Release { scope, crosses_spaces, covers_loads: true })
}

/// What all of them guarantee.
fn weakest(releases: Vec<Option<Release>>) -> Option<Release> {
    let releases: Option<Vec<_>> = releases.into_iter().collect();
    releases?.into_iter().reduce(|a, b| Release {
        scope: a.scope.min(b.scope),
        crosses_spaces: a.crosses_spaces && b.crosses_spaces,
        covers_loads: a.covers_loads && b.covers_loads,
    })
}

/// A fence counts for the operation that follows it, with no other access between.
fn synchronisation(functions: &[&Function], module: &Module) -> Synchronisation {
    // With `!mmra`, a fence may order only one address space.
    let narrows_fences = LazyCell::new(|| {
        module.functions.iter().flat_map(|function| function.instructions()).any(|it| it.has_mmra)
    });
    let release = |atomic: &Atomic| ordered(atomic, AtomicOrdering::releases);
    let (mut updates, mut stores, mut barriers) = (Vec::new(), Vec::new(), Vec::new());
    let mut updates_acquire = true;
    for block in functions.iter().flat_map(|function| function.blocks.iter().flatten()) {
        let mut fence = None;
        for Instruction { operation, .. } in &block.instructions {
            match (operation, callee(operation).unwrap_or_default()) {
                (Operation::Fence(atomic), _) if !*narrows_fences => {
                    fence =
                        release(atomic).map(|it| Release { covers_loads: false, ..it }).or(fence);
                    continue;
                }
                (Operation::AtomicRmw(.., access) | Operation::CmpXchg { access, .. }, _) => {
                    let atomic = access.atomic.as_ref();
                    updates.push(atomic.and_then(release).or(fence));
                    let acquire = atomic.and_then(|it| ordered(it, AtomicOrdering::acquires));
                    updates_acquire &= acquire.is_some_and(|it| it.crosses_spaces);
                }
                (Operation::Store(_, access), _) => {
                    stores.extend(access.atomic.iter().map(|it| release(it).or(fence)));
                }
                (_, name) if name.starts_with("llvm.amdgcn.s.barrier") => {
                    barriers.extend((!name.ends_with(".wait")).then_some(fence));
                }
                (_, name) if name.contains("atomic") || name.starts_with("llvm.amdgcn.ds.f") => {
                    updates.push(None);
                    updates_acquire = false;
                }
                (Operation::Load(..) | Operation::Call(_), _) => {}
                _ => continue,
            }
            fence = None;
        }
    }
    // llc makes a store of an exchange whose result is unused.
    stores.extend(updates.iter().filter(|_| !stores.is_empty()).copied().collect_vec());
    Synchronisation {
        updates: weakest(updates),
        atomic_stores: weakest(stores),
        barriers: weakest(barriers),
        updates_acquire,
        spans_compute_units: false,
    }
}

/// How many bytes the attributes of a pointer parameter vouch for.
fn dereferenceable(attributes: &[Attribute]) -> u64 {
    let bytes = attributes.iter().map(|attribute| match attribute {
        Attribute::Applied { name, arguments } if name.starts_with("dereferenceable") => {
            arguments.trim_matches(['(', ')', ' ']).parse().unwrap_or(u64::MAX)
        }
        Attribute::Passed(_, ty) => layout::size(ty),
        _ => 0,
    });
    bytes.max().unwrap_or(0)
}

/// The interpreter's last run, as the rules ask about it.
pub(in crate::judges::numeric) struct LastRun<'r> {
    pair: &'r Pair<'r>,
    interpreter: &'r Interpreter<'r>,
    input: &'r Input,
    /// Another legal execution may reach other addresses.
    is_one_of_several: OnceCell<bool>,
}

impl<'r> LastRun<'r> {
    pub fn new(pair: &'r Pair<'r>, interpreter: &'r Interpreter<'r>, input: &'r Input) -> Self {
        Self { pair, interpreter, input, is_one_of_several: OnceCell::new() }
    }

    fn is_in_dereferenceable_argument(&self, address: Address) -> bool {
        self.pair.interface.scalars.iter().enumerate().any(|(index, scalar)| {
            let parameter = &self.pair.subject.function.parameters[scalar.parameter];
            let bytes = dereferenceable(&parameter.attributes.0);
            let lanes = self.input.caller.map_or(1, |wave| wave.exec);
            ones(lanes).any(|lane| {
                address.offset.wrapping_sub(self.input.argument(index, lane) as u64) < bytes
            })
        })
    }

    fn is_in_variable(&self, address: Address) -> bool {
        let TestedFunction { module, addresses, .. } = self.pair.subject;
        address.space() == Space::Global
            && module.globals.iter().any(|global| {
                let size = layout::size(&global.ty).checked_next_multiple_of(WIDEST_LOAD);
                let offset = addresses.get(&global.name).map(|it| address.offset.wrapping_sub(*it));
                offset.is_some_and(|offset| offset < size.unwrap_or(u64::MAX))
            })
    }
}

impl Reference for LastRun<'_> {
    fn contract(&self) -> &Contract {
        &self.pair.rules.contract
    }

    fn may_reach(&self, address: Address) -> bool {
        let is_global = address.space() == Space::Global;
        let widening = match self.pair.rules.widening {
            None if is_global => return true,
            widening => widening.unwrap_or(WIDEST_LOAD),
        };
        let block = address.at(address.offset & !(widening - 1));
        let has_choices = || {
            let basis = self.interpreter.dependencies(None);
            basis.includes_order || !basis.choices.is_empty()
        };
        (is_global && ALWAYS_READABLE.contains(&address.offset))
            || self.interpreter.has_reached(address)
            || (0..widening).any(|byte| self.interpreter.has_reached(block.plus(byte)))
            || *self.is_one_of_several.get_or_init(has_choices)
            || self.is_in_variable(address)
            || self.is_in_dereferenceable_argument(address)
    }

    fn starts_volatile_access(&self, address: Address) -> bool {
        self.interpreter.starts_volatile_access(address)
    }

    fn is_flag(&self, address: Address) -> bool {
        self.interpreter.has_written_only_atomically(address)
    }
}
