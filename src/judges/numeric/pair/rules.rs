//! Tells the machine's rules what the IR promises: its convention, its orderings and its memory.

use std::cell::OnceCell;
use std::ops::Range;

use super::Pair;
use super::call_graph::{callee, instructions, reachable};
use super::preserved::preserved;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::interface::{RETURN_SLOT, Shapes};
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{Attribute, Attributes, Function, Global, Operation, Value};
use crate::model::{Defect, WrongValue};
use crate::semantics::emulator::{
    self, Contract, PathCertainty, Preserved, Reference, STACK_POINTER,
};
use crate::semantics::history::{History, LineUse};
use crate::semantics::interpreter::{AddressSpace, Interpreter, Kind, Survey, layout};
use crate::semantics::launch::{DISPATCH_ADDRESS, IMAGE_ADDRESS, RUNTIME_ADDRESSES};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::ones;

/// The dispatch, the kernel's arguments, the code and its constant pools.
const ALWAYS_READABLE: Range<u64> = DISPATCH_ADDRESS..IMAGE_ADDRESS + (1 << 32);
/// llc may raise a variable's alignment, and then widen a load as far as the widest goes.
const WIDEST_LOAD: u64 = 64;

pub(super) struct IrGuarantees {
    contract: Contract,
    /// A load may cover the aligned block of this size around a byte that the IR reads.
    widening: u64,
}

impl IrGuarantees {
    pub fn new(
        subject: &TestedFunction,
        shapes: &Shapes,
        survey: &Survey,
        result_sgprs: u128,
    ) -> Self {
        let functions = reachable(subject.module, subject.function);
        let operations = || instructions(&functions).map(|it| &it.operation);
        let calls = |part: &str| operations().filter_map(callee).any(|name| name.contains(part));
        let inner = || functions[1..].iter().flat_map(|function| &function.parameters);
        let contract = Contract {
            knows_vgpr_release_hazard: subject.llvm_major >= 17,
            inherits_operations: false,
            has_buffers: calls(".buffer.")
                || survey.kinds.contains(&Kind::Pointer(AddressSpace::Resource)),
            vouches_for_pointers: subject.annotations.vouches_for_pointers
                || inner().any(|parameter| dereferenceable(&parameter.attributes.0) > 0),
            has_several_waves: shapes.allows_several_waves(),
            // Since LLVM 22, the tables have the same waits in CU mode as in WGP mode.
            chains_releases: subject.llvm_major >= 22 || survey.publishes,
            has_split_barriers: survey.has_split_barriers,
            has_odd_loads: survey.has_odd_loads,
            has_async_copies: survey.has_async_copies,
            preserved: Preserved {
                mode: !["llvm.set.", "llvm.reset.", ".setreg"].into_iter().any(calls),
                inactive_lanes: !calls("llvm.amdgcn.writelane"),
                ..preserved(subject)
            },
            result_sgprs,
            callers_frame: callers_frame(subject.function, survey),
            has_dynamic_lds: survey.has_dynamic_local_memory,
            has_dynamic_stack: functions.iter().any(|it| has_dynamic_alloca(it)),
            has_calls: survey.has_calls,
        };
        let parameters = || functions.iter().flat_map(|function| &function.parameters);
        let alignments = parameters().filter_map(|parameter| parameter.attributes.align());
        let widening = alignments.fold(survey.alignment, u64::max).clamp(4, 4096);
        Self { contract, widening }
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

/// All below the stack pointer, but for the pointers' windows and the slot for the result.
fn callers_frame(function: &Function, survey: &Survey) -> [Range<u64>; 2] {
    if function.convention.is_shader() {
        return [0..0, 0..0];
    }
    let end_of_result = layout::size(&function.result).saturating_add(RETURN_SLOT.into());
    [0..if survey.names_private_address { 0 } else { 256 }, end_of_result..STACK_POINTER.into()]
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
    path: OnceCell<PathCertainty>,
}

impl<'r> LastRun<'r> {
    pub fn new(pair: &'r Pair<'r>, interpreter: &'r Interpreter<'r>, input: &'r Input) -> Self {
        Self { pair, interpreter, input, path: OnceCell::new() }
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

    fn variable_at(&self, address: Address) -> Option<&Global> {
        let TestedFunction { module, addresses, .. } = self.pair.subject;
        let is_in_space = |global: &&Global| address.space() == Space::Global && !global.is_local();
        module.globals.iter().filter(is_in_space).find(|global| {
            let size = layout::size(&global.ty).checked_next_multiple_of(WIDEST_LOAD);
            let offset = addresses.get(&global.name).map(|it| address.offset.wrapping_sub(*it));
            offset.is_some_and(|offset| offset < size.unwrap_or(u64::MAX))
        })
    }

    /// The attributes of those that point into the buffer of a global address.
    fn arguments_around(&self, address: u64) -> impl Iterator<Item = &Attributes> {
        let (pair, window) = (self.pair, self.pair.windows.of(Address::global(address)));
        let own = pair.pointer_arguments(self.input).filter(move |it| Some(it.window) == window);
        own.map(|it| pair.attributes_of(it.scalar))
    }
}

impl Reference for LastRun<'_> {
    fn contract(&self) -> &Contract {
        &self.pair.rules.contract
    }

    fn may_reach(&self, address: Address) -> bool {
        let is_global = address.space() == Space::Global;
        let widening = self.pair.rules.widening;
        let block = address.at(address.offset & !(widening - 1));
        (is_global && ALWAYS_READABLE.contains(&address.offset))
            || self.interpreter.has_reached(address)
            || (0..widening).any(|byte| self.interpreter.has_reached(block.plus(byte)))
            || self.path() != PathCertainty::Fixed
            || self.variable_at(address).is_some()
            || self.is_in_dereferenceable_argument(address)
    }

    fn history(&self) -> &History {
        self.interpreter.history()
    }

    fn line_use(&self, start: Address) -> LineUse {
        self.interpreter.line_use(start)
    }

    fn has_undefined_repeats(&self) -> bool {
        self.interpreter.has_undefined_repeats()
    }

    fn path(&self) -> PathCertainty {
        *self.path.get_or_init(|| match self.interpreter.dependencies(None) {
            basis if !basis.choices.is_empty() => PathCertainty::DependsOnChoices,
            basis if basis.includes_order => PathCertainty::DependsOnOrder,
            _ => PathCertainty::Fixed,
        })
    }

    fn is_exclusive(&self, address: u64) -> bool {
        self.arguments_around(address).any(|attributes| attributes.has("noalias"))
    }

    fn is_unchanging(&self, address: u64) -> bool {
        let is_constant = |it: &Attributes| it.has("noalias") && it.has("readonly");
        RUNTIME_ADDRESSES.contains(&address)
            || self.arguments_around(address).any(is_constant)
            || self.variable_at(Address::global(address)).is_some_and(|it| it.is_constant)
    }
}
