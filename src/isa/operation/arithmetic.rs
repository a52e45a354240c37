//! A row of the scalar or the vector ALU: a formula, and how the operands feed it.

use crate::isa::alu::SmallConversion;
use crate::isa::alu::{
    AluFunction, BasicFloat, BasicInteger, DenormalRule, FlagOutput, Formula, ValueType,
};
use crate::isa::chip::Chip;
use crate::isa::class::{Class, Fusion};
use crate::isa::feature::Feature;
use crate::isa::float::Format;
use crate::isa::float::small::SmallFormat;
use crate::isa::sets::*;

/// How the operands feed the formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandLayout {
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
    /// The formula converts each of several elements.
    Elements(ElementLayout),
    /// Two words of factors, and an addend.
    Dot(DotLayout),
    /// A pair of words, each picked by `op_sel`.
    PackedMove,
    /// `op_sel_hi` marks a source as 16 bits wide. The result goes to this bit of the destination.
    Mix(u32),
    Swap,
    /// The second source is EXEC, which gets the result. The destination gets the old EXEC.
    SavingExec,
    /// As [`Self::SavingExec`], but the destination gets the result too.
    WritingExec,
}

/// The operands of a conversion: its result, its values, and then a seed and a scale if the formula
/// has those. Modifiers place values and results that are narrower than a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ElementLayout {
    pub count: u8,
    /// How many operands hold the values. Two of them take turns.
    pub operands: u8,
    /// Two elements share a random number, and take a half each.
    pub shares_randoms: bool,
}

impl ElementLayout {
    /// Where an element's random bits come from, as the formula's fourth source.
    pub fn random_of(self, element: u32) -> u64 {
        u64::from(if self.shares_randoms { element / 2 * 4 + 1 + element % 2 } else { element * 4 })
    }

    /// The operand that holds an element, and its index there.
    pub fn source_of(self, element: u32) -> (usize, u32) {
        let operands = u32::from(self.operands);
        ((element % operands) as usize, element / operands)
    }

    /// How many bits one operand has of values of this type.
    pub fn source_bits(self, kind: ValueType) -> u32 {
        kind.bits() * u32::from(self.count / self.operands)
    }

    pub fn result_bits(self, kind: ValueType) -> u32 {
        kind.bits() * u32::from(self.count)
    }
}

/// The operands of a float dot product. The format is that of the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DotLayout {
    /// It has the modifiers of packed math.
    Halves(Format),
    /// It has those of packed math for its addend.
    Bytes,
    /// The destination is the addend.
    Tied(Format),
    /// The addend and the result are halves of registers.
    Narrow(Format),
}

/// What a formula's fourth source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExtraSource {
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
pub(crate) enum RelativeIndex {
    Source,
    Destination,
    Both,
    /// Bits 9:0 for the source, and 25:16 for the destination.
    Separately,
}

/// An instruction that means the same as another one with its operands arranged differently. The
/// other is named without its type.
#[derive(Clone, Copy, Debug)]
pub(crate) enum VariantOf {
    /// It takes its destination for the other's last source.
    Tied(&'static str),
    /// It takes the other's two sources in reverse.
    Reversed(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AluOperation {
    pub formula: Formula,
    /// How many sources the formula has, without the extra one.
    pub sources: usize,
    pub layout: OperandLayout,
    pub extra: ExtraSource,
    pub relative: Option<RelativeIndex>,
    /// It runs once, whatever EXEC holds.
    pub is_scalar: bool,
    /// An integer instruction that takes `clamp`.
    pub can_saturate: bool,
    pub class: Class,
    pub(in crate::isa) variant_of: Option<VariantOf>,
    /// The intrinsics that are defined as this instruction, without `llvm.amdgcn.`.
    pub(in crate::isa) intrinsics: &'static [&'static str],
    /// What a source of mixed precision is, if it has 16 bits.
    pub half_format: Format,
    /// Where it may be half of a dual instruction.
    dual_on: Chips,
    /// Where a 16-bit result leaves the other half of its register alone.
    keeps_half_on: Chips,
}

/// What the table writes.
impl AluOperation {
    /// The same conversion with E5M3 for fp8, if `clamp` makes it that. CDNA5 7.6.3.
    pub fn with_scale_format(mut self, chip: Chip) -> Option<Self> {
        let Formula { function, inputs: [from, _, scale, _], output, .. } = &mut self.formula;
        let single = ValueType::Float(Format::F32);
        let is_one = matches!(self.layout, OperandLayout::Elements(it) if it.count == 1);
        let has_form = *from == single || (*output == single && is_one);
        let AluFunction::Conversion(
            SmallConversion::From(format @ SmallFormat::Fp8, _)
            | SmallConversion::To(format @ SmallFormat::Fp8, _),
        ) = function
        else {
            return None;
        };
        *format = SmallFormat::E5m3;
        (has_form && *scale == ValueType::Flag && chip.has(Feature::E5m3Conversions))
            .then_some(self)
    }

    pub(in crate::isa) fn new(
        output: ValueType,
        sources: &[ValueType],
        function: AluFunction,
    ) -> Self {
        let mut inputs = [ValueType::Flag; 4];
        inputs[..sources.len()].copy_from_slice(sources);
        let formula = Formula {
            function,
            inputs,
            output,
            width: sources.iter().map(|kind| kind.bits()).fold(output.bits(), u32::max),
            flag: if output == ValueType::Flag { FlagOutput::NonZero } else { FlagOutput::None },
            denormals: match function {
                AluFunction::Selection(_) => DenormalRule::OfSelection,
                _ => DenormalRule::ByMode,
            },
            clamps: false,
            rectifies: false,
            scale: None,
        };
        Self {
            formula,
            sources: sources.len(),
            layout: OperandLayout::Plain,
            extra: ExtraSource::None,
            relative: None,
            is_scalar: false,
            can_saturate: false,
            class: class_of(function, output, inputs[0]),
            variant_of: None,
            intrinsics: &[],
            half_format: Format::F16,
            dual_on: NONE,
            keeps_half_on: since(GFX10),
        }
    }

    pub(in crate::isa) fn layout(self, layout: OperandLayout) -> Self {
        Self { layout, ..self }
    }

    pub(in crate::isa) fn extra(self, extra: ExtraSource) -> Self {
        Self { extra, ..self }
    }

    pub(in crate::isa) fn flag(self, flag: FlagOutput) -> Self {
        Self { formula: Formula { flag, ..self.formula }, ..self }
    }

    pub(in crate::isa) fn denormals(self, denormals: DenormalRule) -> Self {
        Self { formula: Formula { denormals, ..self.formula }, ..self }
    }

    pub(in crate::isa) fn relative(self, relative: RelativeIndex) -> Self {
        Self { relative: Some(relative), class: Class::IndexedMove, ..self }
    }

    pub(in crate::isa) fn scalar(self) -> Self {
        Self { is_scalar: true, keeps_half_on: NONE, ..self }
    }

    pub(in crate::isa) fn saturable(self) -> Self {
        Self { can_saturate: true, ..self }
    }

    /// LLVM's `GCNSubtarget::zeroesHigh16BitsOfDest`.
    pub(in crate::isa) fn keeping_half_on_gfx9(self) -> Self {
        Self { keeps_half_on: since(GFX9), ..self }
    }

    pub(in crate::isa) fn class(self, class: Class) -> Self {
        Self { class, ..self }
    }

    pub(in crate::isa) fn variant_of(self, other: VariantOf) -> Self {
        Self { variant_of: Some(other), ..self }
    }

    pub(in crate::isa) fn intrinsics(self, intrinsics: &'static [&'static str]) -> Self {
        Self { intrinsics, ..self }
    }

    /// Its plain 32-bit vector form may be half of a dual instruction. RDNA3 16.11.
    pub(in crate::isa) fn dual(self) -> Self {
        self.dual_on(if self.formula.width == 32 { ALL } else { NONE })
    }

    /// Or on these chips, whatever its width. CDNA5 7.8.1.
    pub(in crate::isa) fn dual_on(self, chips: Chips) -> Self {
        Self { dual_on: self.dual_on | chips, ..self }
    }

    pub(in crate::isa) fn mixing(self, half_format: Format) -> Self {
        Self { half_format, ..self }
    }

    /// `clamp` turns a negative result into zero.
    pub(in crate::isa) fn rectifiable(self) -> Self {
        Self { formula: Formula { rectifies: true, ..self.formula }, ..self.saturable() }
    }
}

impl AluOperation {
    pub fn can_dual_issue(&self, chip: Chip) -> bool {
        chip.is_among(self.dual_on) && !self.is_scalar
    }

    pub fn keeps_other_half(&self, chip: Chip) -> bool {
        chip.is_among(self.keeps_half_on)
    }

    /// The hardware swaps the sources of a reversed integer instruction before DPP sees them. The
    /// manuals do not say so; it was measured for llvm-project's pull request 216835.
    pub fn permuted_source(&self, chip: Chip) -> usize {
        use BasicInteger::{LeftReversed, RightReversed, SubReversed};
        usize::from(match self.formula.function {
            AluFunction::Simple(SubReversed) => true,
            AluFunction::Simple(LeftReversed | RightReversed) => {
                chip.has(Feature::DppSeesShiftsSwapped)
            }
            _ => false,
        })
    }

    pub fn has_flag(&self) -> bool {
        !matches!(self.formula.flag, FlagOutput::None)
    }

    /// How many of its sources it names as operands.
    pub fn named_sources(&self) -> usize {
        use OperandLayout::*;
        match self.layout {
            Plain | FromHighHalf | ComparingIntoExec | Packed | Mix(_) | Swap => self.sources,
            Accumulating | PackedAccumulating | SavingExec | WritingExec => self.sources - 1,
            Pair | PackedMove | Dot(DotLayout::Tied(_)) => 2,
            Dot(_) => 3,
            Elements(elements) => {
                let others = self.formula.inputs[1..].iter().filter(|&&it| it != ValueType::Flag);
                usize::from(elements.operands) + others.count()
            }
        }
    }
}

/// A basic function says what kind of instruction it makes.
fn class_of(function: AluFunction, output: ValueType, source: ValueType) -> Class {
    use BasicInteger::*;
    match function {
        AluFunction::Comparison(_) => Class::Comparison,
        AluFunction::Basic(BasicFloat::Add | BasicFloat::Sub) => Class::FloatAdd,
        AluFunction::Basic(BasicFloat::Mul) => Class::FloatMultiply,
        AluFunction::Basic(BasicFloat::Fma) => Class::MultiplyAdd(Fusion::Fused),
        AluFunction::Basic(BasicFloat::Convert) => match output.format().and(source.format()) {
            Some(_) => Class::FloatResize,
            None => Class::Arithmetic,
        },
        AluFunction::Simple(Move) if output == source => Class::Move,
        AluFunction::Simple(Select) => Class::Select,
        AluFunction::Simple(Add) => Class::IntegerAdd,
        AluFunction::Simple(And | Or | LeftReversed) => Class::Pack,
        AluFunction::Simple(RightReversed) if matches!(output, ValueType::Bits(_)) => Class::Pack,
        AluFunction::Simple(Xor) => Class::Bitwise,
        AluFunction::Simple(_) => Class::Arithmetic,
        AluFunction::Integer(_)
        | AluFunction::Float(_)
        | AluFunction::Selection(_)
        | AluFunction::Conversion(_) => Class::Other,
    }
}
