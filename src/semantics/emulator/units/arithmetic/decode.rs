//! Turns an arithmetic instruction's operands and modifiers into computations.
//!
//! | Part of a register is named by | On                  | Section      |
//! |--------------------------------|---------------------|--------------|
//! | `src0_sel`, `dst_sel` (SDWA)   | gfx8 to gfx10       | Vega 13.3.7  |
//! | `op_sel`                       | gfx9 and later      | Vega 13.3.4  |
//! | `op_sel`, `op_sel_hi` (packed) | gfx9 and later      | RDNA3 7.5    |
//! | `.l`, `.h`                     | gfx11 and later     | RDNA3 7.4    |

use super::AluInstruction;
use super::computation::{AluSource, Computation, SourceValue, UnusedBits};
use super::dpp::DppModifiers;
use super::elements;
use crate::isa::alu::{AluFunction, Formula, ValueType};
use crate::isa::float::Format;
use crate::isa::matrix::DotModifiers;
use crate::isa::operation::{AluOperation, DotLayout, ExtraSource, OperandLayout};
use crate::isa::{Encoding, Feature};
use crate::languages::assembly::operand::{AsmOperand, AsmValue, Half};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::{PhysReg, RegisterBits};
use crate::semantics::emulator::state::uses::UseKind;
use crate::semantics::emulator::units::operands::{List, Operands};
use crate::support::bits::narrow::{mask, sign_extend};

type Computations = (Computation, Option<Computation>);

impl AluInstruction {
    pub fn decode(operation: &AluOperation, operands: &mut Operands) -> Result<Self, Unmodelled> {
        let AluOperation { layout, is_scalar, relative, .. } = *operation;
        let is_unpacked = matches!(
            layout,
            OperandLayout::Plain | OperandLayout::Accumulating | OperandLayout::ComparingIntoExec
        );
        let is_conversion = matches!(layout, OperandLayout::Elements(_));
        let has_sdwa =
            (is_unpacked || is_conversion) && !is_scalar && operands.chip.has(Feature::Sdwa);
        let is_sdwa = has_sdwa && operands.take_encoding(Encoding::Sdwa);
        let is_dpp = !is_scalar && operands.take_encoding(Encoding::Dpp);
        let permuted = operation.permuted_source(operands.chip);
        let shuffle = is_dpp.then(|| DppModifiers::decode(permuted, operands)).transpose()?;
        let has_op_sel = operands.chip.has(Feature::OpSel) && !is_scalar && !is_sdwa;
        let op_sel = if has_op_sel { operands.list("op_sel", 1)? } else { None };
        if relative.is_some() {
            operands.implicit(PhysReg::M0, 32, UseKind::Read);
        }
        let of_scales = operation.with_scale_format(operands.chip);
        let mut operation = of_scales.filter(|_| operands.has("clamp")).unwrap_or(*operation);
        operation.formula = with_output_modifiers(&operation, operands)?;
        let mut decoder =
            AluDecoder { operation, operands, is_sdwa, op_sel: op_sel.unwrap_or_default() };
        let (first, second) = match layout {
            OperandLayout::Plain
            | OperandLayout::Accumulating
            | OperandLayout::ComparingIntoExec => (decoder.plain()?, None),
            OperandLayout::FromHighHalf => {
                decoder.op_sel.packed = 1;
                (decoder.plain()?, None)
            }
            OperandLayout::Packed | OperandLayout::PackedAccumulating => decoder.packed()?,
            OperandLayout::Pair | OperandLayout::PackedMove => decoder.pair()?,
            OperandLayout::Mix(lowest) => (decoder.mix(lowest)?, None),
            OperandLayout::Elements(elements) => {
                let AluDecoder { operation, operands, op_sel, .. } = decoder;
                let selection = elements::scale_selection(&operation, operands)?;
                let (first, others) =
                    elements::decode(&operation, elements, (is_sdwa, op_sel), operands)?;
                operands.require(selection.is_none() || !is_dpp)?;
                let shuffle = selection.map(DppModifiers::of_scales).or(shuffle);
                let conversion = Self { first, others, is_scalar, shuffle, relative };
                // It takes several passes. LLVM's pull request 188809 keeps the two apart.
                if elements.count >= 8 && conversion.overwrites_source() {
                    return Err(Unmodelled::new("a conversion of many elements onto its source"));
                }
                return Ok(conversion);
            }
            OperandLayout::Dot(layout) => (decoder.dot(layout)?, None),
            OperandLayout::Swap => decoder.swap()?,
            OperandLayout::SavingExec | OperandLayout::WritingExec => decoder.with_exec()?,
        };
        Ok(Self { first, others: second.into_iter().collect(), is_scalar, shuffle, relative })
    }
}

fn with_output_modifiers(
    operation: &AluOperation,
    operands: &mut Operands,
) -> Result<Formula, Unmodelled> {
    let mut formula = operation.formula;
    if !operands.has_modifiers() {
        return Ok(formula);
    }
    let is_float = formula.output.format().is_some()
        && !matches!(
            formula.function,
            AluFunction::Integer(_) | AluFunction::Simple(_) | AluFunction::Conversion(_)
        );
    let saturates = operation.can_saturate && operands.chip.has(Feature::IntegerClamp);
    formula.clamps = (is_float || saturates) && operands.has("clamp");
    if is_float && matches!(operation.layout, OperandLayout::Plain | OperandLayout::Accumulating) {
        formula.scale = match (operands.number("mul")?, operands.number("div")?) {
            (None | Some(1), None | Some(1)) => None,
            (Some(factor @ (2 | 4)), None) => Some(factor as f32),
            (None, Some(2)) => Some(0.5),
            _ => return Err(operands.unknown_form()),
        };
    }
    Ok(formula)
}

struct AluDecoder<'o, 'a, 'i> {
    operation: AluOperation,
    operands: &'o mut Operands<'a, 'i>,
    is_sdwa: bool,
    op_sel: List,
}

impl AluDecoder<'_, '_, '_> {
    fn computation(
        &self,
        sources: [Option<AluSource>; 4],
        destination: RegisterBits,
    ) -> Computation {
        let destination = Some((destination, UnusedBits::Kept));
        let formula = self.operation.formula;
        Computation { formula, sources, destination, flags: [None; 2], takes_dpp: true }
    }

    fn plain(&mut self) -> Result<Computation, Unmodelled> {
        let AluOperation { formula, layout, sources: count, .. } = self.operation;
        let has_result = formula.output != ValueType::Flag;
        let destination = has_result.then(|| self.destination()).transpose()?;
        let flags = self.flags()?;
        let mut sources = [None; 4];
        for (position, source) in sources.iter_mut().enumerate().take(count) {
            *source = Some(match destination {
                Some((field, _))
                    if layout == OperandLayout::Accumulating && position + 1 == count =>
                {
                    self.accumulator(field)
                }
                _ => self.source(position, formula.inputs[position])?,
            });
        }
        sources[3] = self.extra()?.map(AluSource::from);
        Ok(Computation { formula, sources, destination, flags, takes_dpp: true })
    }

    fn accumulator(&mut self, field: RegisterBits) -> AluSource {
        self.operands.implicit(field.place, field.bits.into(), UseKind::Read);
        InputOperand::Field(field).into()
    }

    /// The register of a result with this many bits, and the half that it names.
    fn result_register(&mut self, bits: u32) -> Result<(PhysReg, Option<Half>), Unmodelled> {
        let operand = self.operands.take()?;
        let place = self.operands.place(operand.value, bits.div_ceil(32), UseKind::Written)?;
        let half = self.half(operand, bits)?;
        let is_plain = !(operand.neg || operand.abs || operand.sext);
        self.operands.require(is_plain && place.is_vector() != self.operation.is_scalar)?;
        Ok((place, half))
    }

    fn half(&self, operand: AsmOperand, bits: u32) -> Result<Option<Half>, Unmodelled> {
        let half = operand.register().and_then(|register| register.half);
        let has_halves = bits <= 16 && self.operands.chip.has(Feature::True16);
        self.operands.require(half.is_none() || has_halves).map(|()| half)
    }

    /// The lowest bit of an operand of this width. `op_sel` repeats what `.h` says.
    fn lowest_bit(
        &self,
        half: Option<Half>,
        is_selected: bool,
        bits: u32,
    ) -> Result<u32, Unmodelled> {
        match half.map_or(is_selected, |half| half == Half::High) {
            true if bits > 16 => Err(self.operands.unknown_modifier("op_sel")),
            is_high => Ok(16 * u32::from(is_high)),
        }
    }

    fn destination(&mut self) -> Result<(RegisterBits, UnusedBits), Unmodelled> {
        let AluOperation { formula, .. } = self.operation;
        let bits = formula.output.bits();
        let (place, half) = self.result_register(bits)?;
        if self.is_sdwa {
            let (lowest, width) = self.operands.sdwa_selection("dst_sel")?;
            let rest = match self.operands.modifier("dst_unused") {
                Some("UNUSED_PAD") => UnusedBits::Zeroed,
                Some("UNUSED_SEXT") => UnusedBits::SignExtended,
                Some("UNUSED_PRESERVE") | None => UnusedBits::Kept,
                Some(_) => return Err(self.operands.unknown_modifier("dst_unused")),
            };
            self.operands.require(bits <= 32)?;
            return Ok((
                place.field(lowest, width),
                if width == 32 { UnusedBits::Kept } else { rest },
            ));
        }
        // The destination's entry is the last, after those of the sources.
        let entry =
            self.operation.named_sources().max(self.op_sel.length.saturating_sub(1) as usize);
        let lowest = self.lowest_bit(half, self.op_sel.bit(entry), bits)?;
        let keeps =
            bits >= 32 || lowest != 0 || self.operation.keeps_other_half(self.operands.chip);
        Ok((place.field(lowest, bits), if keeps { UnusedBits::Kept } else { UnusedBits::Zeroed }))
    }

    fn flags(&mut self) -> Result<[Option<PhysReg>; 2], Unmodelled> {
        let (size, operands) = (self.operands.wave_size, &mut *self.operands);
        if !self.operation.has_flag() {
            return Ok([None; 2]);
        } else if self.operation.is_scalar {
            return Ok([Some(operands.implicit(PhysReg::SCC, 1, UseKind::Written).place), None]);
        }
        let sets_exec = self.operation.layout == OperandLayout::ComparingIntoExec;
        let names_mask = !sets_exec || operands.chip.has(Feature::CmpxHasDestination);
        let named = names_mask.then(|| operands.scalar(size / 32, UseKind::Written)).transpose()?;
        Ok([
            named,
            sets_exec.then(|| operands.implicit(PhysReg::EXEC, size, UseKind::Written).place),
        ])
    }

    fn source(&mut self, position: usize, kind: ValueType) -> Result<AluSource, Unmodelled> {
        let operand = self.operands.take()?;
        let whole = self.operands.input(operand.value, kind)?;
        let half = self.half(operand, kind.bits())?;
        let (lowest, width) = match ["src0_sel", "src1_sel"].get(position) {
            Some(name) if self.is_sdwa && kind.bits() <= 32 => {
                self.operands.sdwa_selection(name)?
            }
            _ => (self.lowest_bit(half, self.op_sel.bit(position), kind.bits())?, 64),
        };
        // Generations disagree on what a float constant means to a 16-bit integer instruction.
        let is_unsettled = matches!(
            (kind, operand.value),
            (ValueType::Bits(16) | ValueType::Signed(16), AsmValue::Float(_))
        );
        let is_reachable = !(self.operation.is_scalar && whole.is_vector());
        self.operands.require(is_reachable && !is_unsettled && (self.is_sdwa || !operand.sext))?;
        let width = width.min(kind.bits());
        let input = match whole.part(lowest, width) {
            InputOperand::Constant(bits) if operand.sext => {
                InputOperand::Constant(sign_extend(bits, width).cast_unsigned() & mask(kind.bits()))
            }
            input => input,
        };
        Ok(AluSource { sext: operand.sext, abs: operand.abs, neg: operand.neg, ..input.into() })
    }

    fn extra(&mut self) -> Result<Option<SourceValue>, Unmodelled> {
        let (operands, constant) =
            (&mut *self.operands, |bits| SourceValue::Input(InputOperand::Constant(bits)));
        let size = operands.wave_size;
        Ok(Some(match self.operation.extra {
            ExtraSource::None => return Ok(None),
            ExtraSource::LaneMask if operands.remaining() > 0 => match operands.uniform(size)? {
                InputOperand::Field(field) => SourceValue::LaneMask(field.place),
                InputOperand::Constant(bits) if bits == 0 || bits == mask(size) => {
                    constant(bits & 1)
                }
                InputOperand::Constant(_) => return Err(operands.unknown_form()),
            },
            ExtraSource::LaneMask | ExtraSource::Vcc => {
                SourceValue::LaneMask(operands.implicit(PhysReg::VCC, size, UseKind::Read).place)
            }
            ExtraSource::Scc => SourceValue::Input(InputOperand::Field(operands.implicit(
                PhysReg::SCC,
                1,
                UseKind::Read,
            ))),
            ExtraSource::LaneNumber => SourceValue::LaneNumber,
            ExtraSource::TruthTable => {
                constant(operands.number("bitop3")?.unwrap_or(0) as u64 & 0xff)
            }
            ExtraSource::Signs => {
                let signs = operands.list("neg_lo", 1)?.unwrap_or_default().packed;
                operands.require(signs < 4)?;
                constant(signs.into())
            }
        }))
    }

    /// A source with two parts of this type. A constant fills only the lower.
    fn packed_source(&mut self, kind: ValueType) -> Result<InputOperand, Unmodelled> {
        match self.operands.plain()? {
            value @ (AsmValue::Integer(_) | AsmValue::Float(_)) => self.operands.input(value, kind),
            value => self.operands.input(value, ValueType::Bits(2 * kind.bits())),
        }
    }

    fn is_inline_next(&self) -> bool {
        matches!(self.operands.peek(0), Some(AsmValue::Float(_) | AsmValue::Integer(-16..=64)))
    }

    fn packed(&mut self) -> Result<Computations, Unmodelled> {
        let AluOperation { formula, layout, sources: count, .. } = self.operation;
        let bits = formula.output.bits();
        let (place, _) = self.result_register(2 * bits)?;
        let all = List { packed: 7, length: 3 };
        let selects = [self.op_sel, self.operands.list("op_sel_hi", 1)?.unwrap_or(all)];
        let negations = [self.operands.list("neg_lo", 1)?, self.operands.list("neg_hi", 1)?];
        let mut halves =
            [0, bits].map(|lowest| self.computation([None; 4], place.field(lowest, bits)));
        let accumulates = layout == OperandLayout::PackedAccumulating;
        for position in 0..count {
            // `v_pk_fmac_f16` has no `op_sel`. From gfx11 on, it repeats an inline constant.
            let repeats = accumulates
                && self.is_inline_next()
                && self.operands.chip.has(Feature::PackedFmacRepeatsConstant);
            let whole = match position + 1 == count && accumulates {
                true => InputOperand::Field(self.operands.implicit(place, 2 * bits, UseKind::Read)),
                false => self.packed_source(formula.inputs[position])?,
            };
            let is_f32_scalar = bits == 32 && !whole.is_vector();
            let repeats = repeats
                || (is_f32_scalar && self.operands.chip.has(Feature::PackedF32RepeatsScalars));
            for ((half, select), negation) in halves.iter_mut().zip(selects).zip(negations) {
                let lowest = if select.bit(position) && !repeats { bits } else { 0 };
                let neg = negation.is_some_and(|negation| negation.bit(position));
                half.sources[position] = Some(AluSource { neg, ..whole.part(lowest, bits).into() });
            }
        }
        Ok((halves[0], Some(halves[1])))
    }

    fn pair(&mut self) -> Result<Computations, Unmodelled> {
        let AluOperation { formula, layout, .. } = self.operation;
        let (kind, bits) = (formula.inputs[0], formula.output.bits());
        let (place, _) = self.result_register(2 * bits)?;
        self.operands.require(self.op_sel.packed < 4)?;
        if layout == OperandLayout::PackedMove {
            // llc sets it or not, to no effect.
            self.operands.list("op_sel_hi", 1)?;
        }
        let mut half = |position: usize| {
            let source = match layout {
                OperandLayout::PackedMove => {
                    let lowest = if self.op_sel.bit(position) { bits } else { 0 };
                    self.packed_source(kind)?.part(lowest, bits).into()
                }
                _ => self.source(position, kind)?,
            };
            let field = place.field(bits * position as u32, bits);
            let computation = self.computation([Some(source), None, None, None], field);
            Ok(Computation { takes_dpp: position == 0, ..computation })
        };
        Ok((half(0)?, Some(half(1)?)))
    }

    fn mix(&mut self, lowest: u32) -> Result<Computation, Unmodelled> {
        let bits = self.operation.formula.output.bits();
        let (place, _) = self.result_register(bits.max(32))?;
        let halves = self.operands.list("op_sel_hi", 1)?.unwrap_or_default();
        // It means nothing for an f32.
        self.op_sel.packed &= halves.packed;
        let mut computation = self.computation([None; 4], place.field(lowest, bits));
        for position in 0..3 {
            let kind = ValueType::Float(if halves.bit(position) {
                self.operation.half_format
            } else {
                Format::F32
            });
            computation.formula.inputs[position] = kind;
            computation.sources[position] = Some(self.source(position, kind)?);
        }
        Ok(computation)
    }

    fn dot(&mut self, layout: DotLayout) -> Result<Computation, Unmodelled> {
        let mut modifiers = DotModifiers::default();
        if matches!(layout, DotLayout::Halves(_) | DotLayout::Bytes) {
            let mut list = |name| Ok(self.operands.list(name, 1)?.map(|it| it.packed as u8));
            modifiers.negated = [list("neg_lo")?, list("neg_hi")?].map(Option::unwrap_or_default);
            let upper = list("op_sel_hi")?.unwrap_or(3);
            modifiers.crossed = [std::mem::take(&mut self.op_sel).packed as u8, !upper & 3];
        }
        let DotModifiers { crossed, negated, .. } = modifiers;
        let of_factors = (negated[0] | negated[1]) & 3 != 0 || crossed != [0; 2];
        let (is_bytes, is_tied) =
            (layout == DotLayout::Bytes, matches!(layout, DotLayout::Tied(_)));
        self.operands.require(
            crossed[0] < 4 && !(of_factors && is_bytes) && !(is_tied && self.op_sel.packed != 0),
        )?;
        let (destination, _) = self.destination()?;
        let kind = match layout {
            DotLayout::Halves(format) | DotLayout::Tied(format) | DotLayout::Narrow(format) => {
                ValueType::Float(format)
            }
            DotLayout::Bytes => ValueType::Bits(32),
        };
        let repeats = self.operands.chip.has(Feature::DotsRepeatConstants)
            && !matches!(layout, DotLayout::Halves(Format::F16) | DotLayout::Bytes);
        let mut sources = [None; 4];
        for (position, source) in sources[..2].iter_mut().enumerate() {
            let is_zero = self.operands.peek(0) == Some(AsmValue::Integer(0));
            let is_inline = self.is_inline_next() && !is_zero;
            self.operands.require(!(is_inline && is_bytes))?;
            modifiers.repeated |= u8::from(is_inline && repeats) << position;
            let value = self.operands.plain()?;
            let kind = if is_inline { kind } else { ValueType::Bits(32) };
            *source = Some(self.operands.input(value, kind)?.into());
        }
        sources[2] = Some(match is_tied {
            true => self.accumulator(destination),
            false => self.source(2, self.operation.formula.output)?,
        });
        sources[3] = Some(InputOperand::Constant(modifiers.bits()).into());
        Ok(self.computation(sources, destination))
    }

    fn swap(&mut self) -> Result<Computations, Unmodelled> {
        let [(a, _), (b, _)] = [self.destination()?, self.destination()?];
        let [from_a, from_b] =
            [a, b].map(|field| [Some(self.accumulator(field)), None, None, None]);
        Ok((self.computation(from_b, a), Some(self.computation(from_a, b))))
    }

    fn with_exec(&mut self) -> Result<Computations, Unmodelled> {
        let kind = self.operation.formula.output;
        let (destination, _) = self.destination()?;
        let exec = self.operands.implicit(PhysReg::EXEC, kind.bits(), UseKind::Written);
        let sources = [Some(self.source(0, kind)?), Some(self.accumulator(exec)), None, None];
        let mut saved = self.computation(sources, destination);
        if self.operation.layout == OperandLayout::SavingExec {
            saved.formula.function = AluFunction::Integer(|[_, exec, ..], _| exec);
        }
        Ok((saved, Some(Computation { flags: self.flags()?, ..self.computation(sources, exec) })))
    }
}
