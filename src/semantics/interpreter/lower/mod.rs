//! Turns a function, and all that it can call, into a [`LoweredProgram`].
//!
//! This is scalarisation. Each SSA value becomes a list of [scalars](ScalarRef). What only moves
//! elements about, such as `shufflevector`, then costs nothing at run time.

mod allocation;
mod amdgcn;
mod atomics;
mod blocks;
mod body;
mod buffers;
mod calls;
mod casts;
mod clusters;
mod compared;
mod contraction;
mod conversions;
mod definition;
mod effects;
mod floats;
mod identities;
mod instructions;
mod intrinsics;
mod lanes;
mod matrix;
mod memory;
mod merges;
mod mode;
mod operands;
mod order;
mod ordering;
mod outline;
mod quads;
mod regrouping;
mod roles;
mod sums;
mod undefined;
mod usage;
mod variables;
mod wide;

use contraction::Unrounded;
use definition::FloatDefinition;
use indexmap::IndexMap;
use mode::ModeUses;
pub(crate) use operands::literal_bits;
use rustc_hash::FxHashMap;
pub(crate) use variables::{link_local_variables, made_up_local_address, variable_addresses};

use super::floats::{FloatRules, Leniency};
use super::host::HostSetting;
use super::layout::Kind;
use super::outline::Outline;
use super::program::{BlockStep, LoweredProgram, Op, Terminator, ValueSlot};
use super::sites::EffectSites;
use super::survey::Survey;
use super::value::{Nondet, StateValue};
use crate::isa::Chip;
use crate::isa::FloatMode;
use crate::languages::ir::{Flags, Function, MemoryHints, Module, Relaxation};
use crate::model::Denormal;
use crate::semantics::Unmodelled;
use crate::semantics::cluster::Clusters;

const MAX_OPERATIONS: usize = 1 << 18;

/// What the meaning of a function depends on, besides its module.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'s> {
    pub chip: Chip,
    pub wave_size: u32,
    pub clusters: Clusters,
    pub mode: FloatMode,
    pub llvm_major: u32,
    pub relaxation: Relaxation,
    pub leniency: Leniency,
    /// From [`variable_addresses`].
    pub addresses: &'s FxHashMap<String, u64>,
    pub implicit_arguments: u64,
    /// The code has some. Without any, it would only cost time and precision to allow for them.
    pub has_float_dots: bool,
    /// An intrinsic such as `llvm.amdgcn.rcp` gives what its instruction gives, and not bounds.
    pub approximates_as_chip: bool,
    pub host: Option<HostSetting>,
}

/// One element of an SSA value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ScalarRef {
    slot: ValueSlot,
    kind: Kind,
}

impl ScalarRef {
    /// The same bits as another type of that width.
    fn retyped(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}

type Lowered<T> = Result<T, Unmodelled>;

/// The results of an intrinsic, or `None` if the name is not among those that were looked at.
type IntrinsicResults = Lowered<Option<Vec<ScalarRef>>>;

/// What the routines of a program share while they are being lowered.
struct ProgramBuilder<'m> {
    module: &'m Module,
    setting: Setting<'m>,
    effects: &'m EffectSites,
    program: LoweredProgram,
    /// In the order of the program's routines. Those at the end are still to be lowered.
    functions: IndexMap<&'m str, &'m Function>,
    /// A pointer to each variable that is in use.
    variables: FxHashMap<&'m str, StateValue>,
    dynamic_lds: Option<StateValue>,
    constants: FxHashMap<(u128, Nondet), ValueSlot>,
    mode_uses: ModeUses,
}

/// The state of lowering one function.
struct Body<'u, 'm> {
    builder: &'u mut ProgramBuilder<'m>,
    function: &'m Function,
    names: FxHashMap<&'m str, Vec<ScalarRef>>,
    /// Of the current block.
    steps: Vec<BlockStep>,
    /// Of the instruction that is being lowered. For the parameters, that of the `define`.
    line: usize,
    /// Of that instruction.
    hints: Option<&'m MemoryHints>,
    /// For each register, the operation that writes it. Parameters, phis and calls have none.
    producers: Vec<Option<Op>>,
    /// The results of integer operations on constants, which llc folds.
    folded: FxHashMap<ValueSlot, u128>,
    /// How each float was computed, so that its users may be fused with that.
    definitions: FxHashMap<ScalarRef, FloatDefinition>,
    /// For each phi that may get a product, the registers that get its factors.
    merged_factors: FxHashMap<ScalarRef, [ScalarRef; 2]>,
    /// What each float was before it was rounded, where that is known.
    unrounded: FxHashMap<ScalarRef, Unrounded>,
    /// For each float that may be regrouped, the register that holds its expression.
    expressions: FxHashMap<ScalarRef, ScalarRef>,
    /// What the function's attributes add to every float operation.
    implied_flags: Flags,
}

impl LoweredProgram {
    pub fn lower(
        module: &Module,
        entry: &Function,
        setting: Setting,
        effects: &EffectSites,
    ) -> Lowered<Self> {
        let program = Self {
            routines: Vec::new(),
            constants: Vec::new(),
            variables: Vec::new(),
            accesses: Vec::new(),
            rules: FloatRules::new(setting.mode, setting.leniency),
            effects: effects.sites.clone(),
            chip: setting.chip,
            parameter_roles: Vec::new(),
            load_roles: FxHashMap::default(),
            survey: Survey::default(),
            outline: Outline::default(),
            host: setting.host,
            declarations: FxHashMap::default(),
        };
        let mut builder = ProgramBuilder {
            module,
            setting,
            effects,
            program,
            functions: IndexMap::from([(entry.name.as_str(), entry)]),
            variables: FxHashMap::default(),
            dynamic_lds: None,
            constants: FxHashMap::default(),
            mode_uses: ModeUses::default(),
        };
        while let Some((_, &function)) = builder.functions.get_index(builder.program.routines.len())
        {
            ensure_same_mode(entry, function)?;
            let routine = Body::lower(&mut builder, function)?;
            let returns =
                routine.blocks.iter().any(|block| matches!(block.exit, Terminator::Return(_)));
            if returns && !builder.program.routines.is_empty() {
                builder.survey().callees.push(function.symbol().to_owned());
            }
            builder.program.routines.push(routine);
        }
        builder.settle_mode()?;
        compared::settle(&mut builder.program);
        quads::settle(&mut builder.program, entry);
        builder.program.outline.undefined = undefined::first_deed(&builder.program);
        if builder.program.survey.reads_ids() {
            usage::assign_roles(&mut builder.program);
        }
        builder.program.routines.iter_mut().for_each(allocation::allocate);
        Ok(builder.program)
    }
}

/// A call does not switch the hardware's mode, and LangRef does not say what a callee then gets.
fn ensure_same_mode(entry: &Function, callee: &Function) -> Lowered<()> {
    let differs = |name| {
        let own = callee.attributes.text(name);
        own != entry.attributes.text(name) && !own.is_some_and(|own| own.starts_with("dynamic"))
    };
    if Denormal::ATTRIBUTES.into_iter().any(differs) {
        return Err(Unmodelled::new("a call to a function with another denormal mode"));
    }
    Ok(())
}

impl<'m> ProgramBuilder<'m> {
    fn constant(&mut self, value: StateValue, kind: Kind) -> ScalarRef {
        let constants = &mut self.program.constants;
        let mut add = || {
            constants.push(value);
            ValueSlot::Constant(constants.len() as u32 - 1)
        };
        // A pointer has an origin besides its bits, so it is not shared with a number.
        let slot = match value == StateValue::with_nondet(value.bits, value.nondet) {
            true => *self.constants.entry((value.bits, value.nondet)).or_insert_with(add),
            false => add(),
        };
        ScalarRef { slot, kind }
    }

    fn survey(&mut self) -> &mut Survey {
        &mut self.program.survey
    }

    /// A new number for an operation.
    fn site(&mut self) -> u32 {
        self.survey().operations += 1;
        self.program.survey.operations as u32
    }

    fn ensure_within_limit(&self) -> Lowered<()> {
        if self.program.survey.operations > MAX_OPERATIONS {
            return Err(Unmodelled::new(format!("code of more than {MAX_OPERATIONS} operations")));
        }
        Ok(())
    }
}

/// Only `--asm` lets such IR through, since llc would refuse it.
fn malformed() -> Unmodelled {
    Unmodelled::new("malformed IR")
}
