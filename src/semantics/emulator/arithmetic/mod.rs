//! The scalar and the vector ALU: instructions that apply a formula to registers.
//!
//! An instruction is one or two [`Effect`]s, which both read before either writes. Packed math,
//! dual issue, swaps and `s_and_saveexec` have two.

mod decode;
mod effect;
mod lane;
mod shuffle;

use effect::{Effect, Origin, Rest};
pub(crate) use lane::{LaneFunction, lane_function};
use shuffle::Shuffle;

use super::alu::{Denormals, Flag, Formula, Function, Sheet, Simple, Type};
use super::footprint::{Role, Use};
use super::machine::{Halt, Input, Machine};
use super::registers::Place;
use crate::isa::chip::Chip;
use crate::isa::chip::sets::{GFX10, until};

/// How the operands feed the formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A destination, then that of a vector instruction's flag, then the sources.
    Plain,
    /// The destination is also the last source.
    Accumulating,
    /// Its source is the upper half of a register.
    FromHighHalf,
    /// Its flag goes to EXEC; before gfx10 also to a destination.
    ComparingIntoExec,
    /// The formula gives each half of the destination, from halves that `op_sel` picks.
    Packed,
    PackedAccumulating,
    /// Each of two sources gives one half of the destination.
    Pair,
    /// A pair of words, each picked by `op_sel`.
    PackedMove,
    /// `op_sel_hi` marks a source as f16. The result goes to this bit of the destination.
    Mix(u32),
    Swap,
    /// The second source is EXEC, which gets the result. The destination gets the old EXEC.
    SavingExec,
    /// As [`Self::SavingExec`], but the destination gets the result too.
    WritingExec,
}

/// What a formula's fourth source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extra {
    None,
    /// The lane's bit of the last operand. Dual issue leaves it out, and means VCC.
    LaneMask,
    Vcc,
    Scc,
    LaneNumber,
    /// The modifier `bitop3`.
    TruthTable,
    /// The modifier `neg_lo`.
    Signs,
}

/// Which registers M0 is added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relative {
    Source,
    Destination,
    Both,
    /// Bits 9:0 for the source, and 25:16 for the destination.
    Separately,
}

/// An arithmetic row of the table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    formula: Formula,
    sources: usize,
    shape: Shape,
    extra: Extra,
    relative: Option<Relative>,
    /// It runs once, whatever EXEC holds.
    is_scalar: bool,
    /// An integer instruction that takes `clamp`.
    can_saturate: bool,
    /// The first generation on which a 16-bit result leaves the other half of its register alone.
    keeps_half_since: u32,
}

impl Operation {
    pub fn new(output: Type, sources: &[Type], function: Function) -> Self {
        let mut inputs = [Type::Flag; 4];
        inputs[..sources.len()].copy_from_slice(sources);
        let formula = Formula {
            function,
            inputs,
            output,
            width: sources.iter().map(|kind| kind.bits()).fold(output.bits(), u32::max),
            flag: if output == Type::Flag { Flag::NonZero } else { Flag::None },
            denormals: match function {
                Function::Selection(_) => Denormals::OfSelection,
                _ => Denormals::ByMode,
            },
            clamps: false,
            scale: None,
        };
        Self {
            formula,
            sources: sources.len(),
            shape: Shape::Plain,
            extra: Extra::None,
            relative: None,
            is_scalar: false,
            can_saturate: false,
            keeps_half_since: 10,
        }
    }

    pub fn shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub fn extra(self, extra: Extra) -> Self {
        Self { extra, ..self }
    }

    pub fn flag(self, flag: Flag) -> Self {
        Self { formula: Formula { flag, ..self.formula }, ..self }
    }

    pub fn denormals(self, denormals: Denormals) -> Self {
        Self { formula: Formula { denormals, ..self.formula }, ..self }
    }

    pub fn relative(self, relative: Relative) -> Self {
        Self { relative: Some(relative), ..self }
    }

    pub fn scalar(self) -> Self {
        Self { is_scalar: true, keeps_half_since: u32::MAX, ..self }
    }

    pub fn saturable(self) -> Self {
        Self { can_saturate: true, ..self }
    }

    /// LLVM's `GCNSubtarget::zeroesHigh16BitsOfDest`.
    pub fn keeping_half_on_gfx9(self) -> Self {
        Self { keeps_half_since: 9, ..self }
    }

    /// The hardware swaps the sources of a reversed integer instruction before DPP sees them. The
    /// manuals do not say so; it was measured for llvm-project's pull request 216835.
    fn permuted_source(&self, chip: Chip) -> usize {
        usize::from(match self.formula.function {
            Function::Simple(Simple::SubReversed) => true,
            Function::Simple(Simple::LeftReversed | Simple::RightReversed) => {
                chip.is_among(until(GFX10))
            }
            _ => false,
        })
    }
}

/// One for each effect of a vector instruction.
pub(super) type Sheets = [Sheet<64>; 2];

pub(super) struct Arithmetic {
    first: Effect,
    second: Option<Box<Effect>>,
    is_scalar: bool,
    shuffle: Option<Shuffle>,
    relative: Option<Relative>,
}

impl Arithmetic {
    /// Dual issue.
    pub fn beside(self, other: Self) -> Option<Self> {
        let is_simple = |it: &Self| it.second.is_none() && it.shuffle.is_none();
        let can_pair = is_simple(&self) && is_simple(&other);
        can_pair.then(|| Self { second: Some(Box::new(other.first)), ..self })
    }

    pub fn is_scalar(&self) -> bool {
        self.is_scalar
    }

    pub fn is_shuffled(&self) -> bool {
        self.shuffle.is_some()
    }

    pub fn is_relative(&self) -> bool {
        self.relative.is_some()
    }

    /// Its one result does not start at the register's first bit.
    pub fn shifts_result(&self) -> bool {
        self.second.is_none() && self.first.destination.is_some_and(|(field, _)| field.shift != 0)
    }

    fn effects(&self) -> impl Iterator<Item = &Effect> {
        std::iter::once(&self.first).chain(self.second.as_deref())
    }

    /// The registers that it reads as numbers, and not as lane masks.
    pub fn operands(&self) -> impl Iterator<Item = Use> {
        self.effects().flat_map(uses_of).filter(|it| it.role == Role::Read)
    }

    /// Replaces the vector registers that it names, from `first` on, by the parts that it uses.
    pub fn narrow(&self, uses: &mut Vec<Use>, first: usize) {
        uses.extract_if(first.., |it| it.place.is_vector()).for_each(drop);
        uses.extend(self.effects().flat_map(uses_of).filter(|it| it.place.is_vector()));
    }

    /// What it uses in place of the `named` registers, if M0 moves them.
    #[inline]
    pub fn indexed_uses(&self, named: &[Use], machine: &mut Machine) -> Option<Vec<Use>> {
        let offsets = self.register_offsets(machine)?;
        let mut uses: Vec<_> = named.iter().filter(|it| !it.place.is_vector()).copied().collect();
        for effect in self.effects() {
            uses.extend(uses_of(&effect.indexed(offsets, machine)));
        }
        Some(uses)
    }

    #[inline]
    pub fn execute(&self, machine: &mut Machine, sheets: &mut Sheets) -> Result<(), Halt> {
        let second = self.second.as_deref();
        match self.register_offsets(machine) {
            None => self.run(&self.first, second, machine, sheets),
            Some(offsets) => {
                let first = self.first.indexed(offsets, machine);
                let second = second.map(|effect| effect.indexed(offsets, machine));
                self.run(&first, second.as_ref(), machine, sheets)
            }
        }
    }

    /// For the three sources and the destination. RDNA3 7.4, and Vega 6.6.
    #[inline(always)]
    fn register_offsets(&self, machine: &mut Machine) -> Option<[u32; 4]> {
        let is_indexed = !self.is_scalar && machine.alu.mode.indexes_vgprs(machine.alu.chip);
        if !is_indexed && self.relative.is_none() {
            return None;
        }
        let m0 = machine.read_scalar(Place::M0.low(32)) as u32;
        Some(match self.relative {
            Some(Relative::Source) => [m0, 0, 0, 0],
            Some(Relative::Destination) => [0, 0, 0, m0],
            Some(Relative::Both) => [m0, 0, 0, m0],
            Some(Relative::Separately) => [m0 & 0x3ff, 0, 0, m0 >> 16 & 0x3ff],
            None => [12, 13, 14, 15].map(|enabled| (m0 >> enabled & 1) * (m0 & 0xff)),
        })
    }

    #[inline(always)]
    fn run(
        &self,
        first: &Effect,
        second: Option<&Effect>,
        machine: &mut Machine,
        sheets: &mut Sheets,
    ) -> Result<(), Halt> {
        match self.is_scalar {
            true => self.run_on::<1>(first, second, machine, &mut Default::default()),
            false => self.run_on(first, second, machine, sheets),
        }
    }

    fn run_on<const LANES: usize>(
        &self,
        first: &Effect,
        second: Option<&Effect>,
        machine: &mut Machine,
        [sheet, other_sheet]: &mut [Sheet<LANES>; 2],
    ) -> Result<(), Halt> {
        let shuffle = self.shuffle.as_ref().filter(|_| LANES > 1);
        let exec = if LANES == 1 { 1 } else { machine.exec() };
        let active = shuffle.map_or(exec, |shuffle| shuffle.writing_lanes(machine));
        let flags = first.compute(machine, active, shuffle, sheet)?;
        let Some(second) = second else {
            first.write(machine, active, &mut sheet.results, flags);
            return Ok(());
        };
        let other_flags = second.compute(machine, active, shuffle, other_sheet)?;
        for (effect, sheet, flags) in [(first, sheet, flags), (second, other_sheet, other_flags)] {
            effect.write(machine, active, &mut sheet.results, flags);
        }
        Ok(())
    }
}

fn uses_of(effect: &Effect) -> impl Iterator<Item = Use> {
    let sources = effect.sources.iter().flatten().filter_map(|source| match source.origin {
        Origin::Input(Input::Field(field)) => Some(Use::of_field(field, Role::Read)),
        _ => None,
    });
    sources.chain(effect.destination.map(|(field, rest)| {
        Use::of_field(if rest == Rest::Kept { field } else { field.place.low(32) }, Role::Written)
    }))
}
