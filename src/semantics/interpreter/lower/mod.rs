//! Turns a function, and all that it can call, into a [`Program`].
//!
//! Each SSA value becomes a list of [scalars](Scalar). What only moves elements about, such as
//! `shufflevector`, then costs nothing at run time.

mod amdgcn;
mod atomics;
mod body;
mod buffers;
mod calls;
mod casts;
mod contraction;
mod definition;
mod floats;
mod identities;
mod instructions;
mod intrinsics;
mod lanes;
mod memory;
mod merges;
mod operands;
mod order;
mod regrouping;
mod roles;
mod sums;
mod variables;

use contraction::Unrounded;
use definition::Recipe;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
pub(crate) use variables::variable_addresses;

use super::floats::{Leniency, Rules};
use super::layout::Kind;
use super::program::{Exit, Op, Program, Slot, Step, Survey};
use super::value::{Doubt, Value};
use crate::isa::FloatMode;
use crate::isa::chip::Chip;
use crate::languages::ir::{Flags, Function, Module};
use crate::model::Denormal;
use crate::semantics::Unmodelled;

const MAX_OPERATIONS: usize = 1 << 18;

/// What the meaning of a function depends on, besides its module.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'s> {
    pub chip: Chip,
    pub wave_size: u32,
    pub mode: FloatMode,
    pub llvm_major: u32,
    pub leniency: Leniency,
    /// From [`variable_addresses`].
    pub addresses: &'s FxHashMap<String, u64>,
    pub implicit_arguments: u64,
}

/// One element of an SSA value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Scalar {
    slot: Slot,
    kind: Kind,
}

impl Scalar {
    /// The same bits as another type of that width.
    fn retyped(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}

type Lowered<T> = Result<T, Unmodelled>;

/// The results of an intrinsic, or `None` if the name is not among those that were looked at.
type IntrinsicResults = Lowered<Option<Vec<Scalar>>>;

/// What the routines of a program share while they are being lowered.
struct Unit<'m> {
    module: &'m Module,
    setting: Setting<'m>,
    program: Program,
    /// In the order of the program's routines. Those at the end are still to be lowered.
    functions: IndexMap<&'m str, &'m Function>,
    /// A pointer to each variable that is in use.
    variables: FxHashMap<&'m str, Value>,
    constants: FxHashMap<(u128, Doubt), Slot>,
}

/// The state of lowering one function.
struct Body<'u, 'm> {
    unit: &'u mut Unit<'m>,
    function: &'m Function,
    names: FxHashMap<&'m str, Vec<Scalar>>,
    /// Of the current block.
    steps: Vec<Step>,
    /// Of the instruction that is being lowered. For the parameters, that of the `define`.
    line: usize,
    /// For each register, the operation that writes it. Parameters, phis and calls have none.
    producers: Vec<Option<Op>>,
    /// The results of integer operations on constants, which llc folds.
    folded: FxHashMap<Slot, u128>,
    /// How each float was computed, so that its users may be fused with that.
    recipes: FxHashMap<Scalar, Recipe>,
    /// For each phi that may get a product, the registers that get its factors.
    merged_factors: FxHashMap<Scalar, [Scalar; 2]>,
    /// What each float was before it was rounded, where that is known.
    unrounded: FxHashMap<Scalar, Unrounded>,
    /// For each float that may be regrouped, the register that holds its expression.
    expressions: FxHashMap<Scalar, Scalar>,
    /// What the function's attributes add to every float operation.
    implied_flags: Flags,
}

impl Program {
    pub fn lower(module: &Module, entry: &Function, setting: Setting) -> Lowered<Self> {
        let program = Self {
            routines: Vec::new(),
            constants: Vec::new(),
            variables: Vec::new(),
            rules: Rules { mode: setting.mode, leniency: setting.leniency },
            chip: setting.chip,
            parameter_roles: Vec::new(),
            load_roles: FxHashMap::default(),
            survey: Survey::default(),
        };
        let mut unit = Unit {
            module,
            setting,
            program,
            functions: IndexMap::from([(entry.name.as_str(), entry)]),
            variables: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        while let Some((_, &function)) = unit.functions.get_index(unit.program.routines.len()) {
            ensure_same_mode(entry, function)?;
            let routine = Body::lower(&mut unit, function)?;
            let returns = routine.blocks.iter().any(|block| matches!(block.exit, Exit::Return(_)));
            if returns && !unit.program.routines.is_empty() {
                unit.survey().callees.push(function.symbol().to_owned());
            }
            unit.program.routines.push(routine);
        }
        Ok(unit.program)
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

impl<'m> Unit<'m> {
    fn constant(&mut self, value: Value, kind: Kind) -> Scalar {
        let constants = &mut self.program.constants;
        let mut add = || {
            constants.push(value);
            Slot::Constant(constants.len() as u32 - 1)
        };
        // A pointer has an origin besides its bits, so it is not shared with a number.
        let slot = match value == Value::doubted(value.bits, value.doubt) {
            true => *self.constants.entry((value.bits, value.doubt)).or_insert_with(add),
            false => add(),
        };
        Scalar { slot, kind }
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
