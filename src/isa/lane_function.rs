//! One lane of one instruction, for the intrinsics that are defined as that instruction.

use super::alu::{Alu, AluFunction, Formula, LaneBuffer, ValueType};
use super::chip::Chip;
use super::effect::EffectOperation;
use super::float::Format;
use super::float_mode::FloatMode;
use super::mnemonic::Mnemonic;
use super::mode::ModeRegister;
use super::operation::{AluOperation, ElementLayout, ExtraSource, OperandLayout, Transposition};
use super::row::{Meaning, Row};
use super::table::rows_of_intrinsic;
use crate::support::bits::narrow::mask;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneFunction {
    formula: Formula,
    layout: OperandLayout,
    chip: Chip,
    mode: ModeRegister,
    immediate: u64,
}

impl LaneFunction {
    /// How many operands an intrinsic gives to its instruction, if it is defined as one. It is
    /// named without `llvm.amdgcn.` and its types.
    pub fn operand_count(intrinsic: &str) -> Option<usize> {
        let operation = rows_of_intrinsic(intrinsic).first()?.alu()?;
        Some(operation.named_sources() + usize::from(operation.extra == ExtraSource::Vcc))
    }

    pub fn exists(intrinsic: &str, chip: Chip) -> bool {
        rows_of_intrinsic(intrinsic).iter().any(|row| chip.is_among(row.chips))
    }

    /// `None` if the chip has no such instruction for a first operand of this type.
    pub fn of_intrinsic(
        intrinsic: &str,
        first: ValueType,
        chip: Chip,
        mode: FloatMode,
    ) -> Option<Self> {
        let (bits, is_bf16) = (first.bits(), |it: ValueType| it.format() == Some(Format::Bf16));
        let rows = rows_of_intrinsic(intrinsic).iter().filter(|row| chip.is_among(row.chips));
        let operation = rows.filter_map(Row::alu).find(|it| match it.formula.inputs[0].bits() {
            16 if it.layout == OperandLayout::Packed => bits == 32,
            16 => bits == 16 && is_bf16(first) == is_bf16(it.formula.inputs[0]),
            own => bits == own.next_multiple_of(32),
        })?;
        let AluOperation { formula, layout, .. } = *operation;
        Some(Self { formula, layout, chip, mode: ModeRegister::new(mode, chip), immediate: 0 })
    }

    /// The instruction of an intrinsic such as `rcp` or `exp2`, which LLVM defines only to an ulp.
    pub fn of_approximation(
        intrinsic: &str,
        format: Format,
        chip: Chip,
        mode: FloatMode,
    ) -> Option<Self> {
        let name =
            format!("v_{}_{}", intrinsic.trim_end_matches('2'), ValueType::Float(format).suffix());
        let &AluOperation { formula, layout, .. } =
            Mnemonic::of_line(&name).row_on(chip).ok()?.alu()?;
        Some(Self { formula, layout, chip, mode: ModeRegister::new(mode, chip), immediate: 0 })
    }

    /// If the intrinsic converts several elements: what it does to each, and where they are.
    pub fn of_conversion(
        intrinsic: &str,
        chip: Chip,
        mode: FloatMode,
    ) -> Option<(Self, ElementLayout)> {
        let of_scales = intrinsic.strip_suffix(".e5m3");
        let mut rows = rows_of_intrinsic(of_scales.unwrap_or(intrinsic)).iter();
        let plain = *rows.find(|row| chip.is_among(row.chips))?.alu()?;
        let operation = if of_scales.is_some() { plain.with_scale_format(chip)? } else { plain };
        let AluOperation { formula, layout: OperandLayout::Elements(layout), .. } = operation
        else {
            return None;
        };
        let mode = ModeRegister::new(mode, chip);
        Some((Self { formula, layout: OperandLayout::Plain, chip, mode, immediate: 0 }, layout))
    }

    /// Those of its sources, and that of its result.
    pub fn types(&self) -> ([ValueType; 4], ValueType) {
        (self.formula.inputs, self.formula.output)
    }

    /// Its result never falls as a positive first source rises, and likewise for a negative one.
    pub fn is_monotonic(&self) -> bool {
        matches!(self.formula.function, AluFunction::Conversion(_))
    }

    pub fn in_mode(self, mode: ModeRegister) -> Self {
        Self { mode, ..self }
    }

    pub fn clamped(mut self) -> Self {
        self.formula.clamps = true;
        self
    }

    /// The formula's fourth source, such as the truth table of `v_bitop3`.
    pub fn with_immediate(self, immediate: u64) -> Self {
        Self { immediate, ..self }
    }

    pub fn call(&self, sources: [u64; 3], carry: bool) -> u64 {
        let formula = &self.formula;
        let mut alu = Alu::new(self.chip, self.mode, None);
        let mut apply = |sources: [u64; 3]| {
            let mut buffer = LaneBuffer::default();
            for (position, source) in sources.into_iter().enumerate() {
                *buffer.source_mut(position) = [source & mask(formula.inputs[position].bits())];
            }
            *buffer.source_mut(3) = [self.immediate | u64::from(carry)];
            formula.apply(&mut alu, 1, &mut buffer);
            buffer.results[0]
        };
        let [low, high] = match self.layout {
            OperandLayout::Pair => [0, 1].map(|position| apply([sources[position], 0, 0])),
            OperandLayout::Packed => [0, 16].map(|lowest| apply(sources.map(|it| it >> lowest))),
            _ => return apply(sources),
        };
        high << formula.output.bits() | low
    }
}

impl EffectOperation {
    /// If the intrinsic is defined as an instruction of this chip's that is compared.
    pub fn of_intrinsic(intrinsic: &str, chip: Chip) -> Option<Self> {
        let row = rows_of_intrinsic(intrinsic).iter().find(|row| chip.is_among(row.chips))?;
        if let Meaning::Effect(operation) = row.meaning { Some(operation) } else { None }
    }
}

impl Transposition {
    /// If the intrinsic is a transposing load of this chip's.
    pub fn of_intrinsic(intrinsic: &str, chip: Chip) -> Option<Self> {
        let row = rows_of_intrinsic(intrinsic).iter().find(|row| chip.is_among(row.chips))?;
        if let Meaning::Transfer(load) = row.meaning { load.element.transposition } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(mcpu: &str, intrinsic: &str, bits: u32) -> Option<LaneFunction> {
        LaneFunction::of_intrinsic(
            intrinsic,
            ValueType::Bits(bits),
            Chip::named(mcpu).unwrap(),
            FloatMode::IEEE,
        )
    }

    #[test]
    fn an_intrinsic_computes_what_its_instruction_does() {
        let call = |intrinsic, sources| on("gfx1100", intrinsic, 32).unwrap().call(sources, false);
        assert_eq!(call("cvt.pk.u16", [0x1_0000, 2, 0]), 0x2_ffff);
        assert_eq!(call("mul.u24", [0x100_0003, 5, 0]), 15);
    }

    #[test]
    fn the_chip_and_the_width_choose_the_instruction() {
        assert!(on("gfx900", "fmed3", 16).is_some() && on("gfx803", "fmed3", 16).is_none());
        assert_eq!(on("gfx900", "s.wqm", 64).unwrap().call([1 << 40, 0, 0], false), 0xf << 40);
        let counts = ["sffbh", "cvt.pkrtz", "div.fmas", "rcp"].map(LaneFunction::operand_count);
        assert_eq!(counts, [Some(1), Some(2), Some(4), None]);
    }
}
