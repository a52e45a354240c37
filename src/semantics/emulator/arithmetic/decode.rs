//! Turns an arithmetic instruction's operands and modifiers into effects.
//!
//! | Part of a register is named by | On                  | Section      |
//! |--------------------------------|---------------------|--------------|
//! | `src0_sel`, `dst_sel` (SDWA)   | gfx8 to gfx10       | Vega 13.3.7  |
//! | `op_sel`                       | gfx9 and later      | Vega 13.3.4  |
//! | `op_sel`, `op_sel_hi` (packed) | gfx9 and later      | RDNA3 7.5    |
//! | `.l`, `.h`                     | gfx11 and later     | RDNA3 7.4    |

use super::effect::{Effect, Origin, Rest, Source};
use super::{Arithmetic, Extra, Operation, Shape, Shuffle};
use crate::isa::float::Format;
use crate::languages::assembly::Encoding;
use crate::languages::assembly::operand::{Half, Operand, Value};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::alu::{Flag, Formula, Function, Type};
use crate::semantics::emulator::footprint::Role;
use crate::semantics::emulator::machine::Input;
use crate::semantics::emulator::operands::{List, Operands};
use crate::semantics::emulator::registers::{Field, Place};
use crate::support::bits::narrow::{mask, sign_extend};

type Effects = (Effect, Option<Effect>);

impl Arithmetic {
    pub fn decode(operation: &Operation, operands: &mut Operands) -> Result<Self, Unmodelled> {
        let Operation { shape, is_scalar, relative, .. } = *operation;
        let is_unpacked =
            matches!(shape, Shape::Plain | Shape::Accumulating | Shape::ComparingIntoExec);
        let has_sdwa = is_unpacked && !is_scalar && matches!(operands.chip.generation, 8..=10);
        let is_sdwa = has_sdwa && operands.take_encoding(Encoding::Sdwa);
        let is_dpp = !is_scalar && operands.take_encoding(Encoding::Dpp);
        let permuted = operation.permuted_source(operands.chip);
        let shuffle = is_dpp.then(|| Shuffle::decode(permuted, operands)).transpose()?;
        let has_op_sel = operands.chip.generation >= 9 && !is_scalar && !is_sdwa;
        let op_sel = if has_op_sel { operands.list("op_sel", 1)? } else { None };
        if relative.is_some() {
            operands.implicit(Place::M0, 32, Role::Read);
        }
        let formula = with_output_modifiers(operation, operands)?;
        let operation = Operation { formula, ..*operation };
        let mut reader =
            Reader { operation, operands, is_sdwa, op_sel: op_sel.unwrap_or_default() };
        let (first, second) = match shape {
            Shape::Plain | Shape::Accumulating | Shape::ComparingIntoExec => {
                (reader.plain()?, None)
            }
            Shape::FromHighHalf => {
                reader.op_sel.packed = 1;
                (reader.plain()?, None)
            }
            Shape::Packed | Shape::PackedAccumulating => reader.packed()?,
            Shape::Pair | Shape::PackedMove => reader.pair()?,
            Shape::Mix(lowest) => (reader.mix(lowest)?, None),
            Shape::Swap => reader.swap()?,
            Shape::SavingExec | Shape::WritingExec => reader.with_exec()?,
        };
        Ok(Self { first, second: second.map(Box::new), is_scalar, shuffle, relative })
    }
}

fn with_output_modifiers(
    operation: &Operation,
    operands: &mut Operands,
) -> Result<Formula, Unmodelled> {
    let mut formula = operation.formula;
    if !operands.has_modifiers() {
        return Ok(formula);
    }
    let is_float = formula.output.format().is_some()
        && !matches!(formula.function, Function::Integer(_) | Function::Simple(_));
    let saturates = operation.can_saturate && operands.chip.generation >= 8;
    formula.clamps = (is_float || saturates) && operands.has("clamp");
    if is_float && matches!(operation.shape, Shape::Plain | Shape::Accumulating) {
        formula.scale = match (operands.number("mul")?, operands.number("div")?) {
            (None | Some(1), None | Some(1)) => None,
            (Some(factor @ (2 | 4)), None) => Some(factor as f32),
            (None, Some(2)) => Some(0.5),
            _ => return Err(operands.unknown_form()),
        };
    }
    Ok(formula)
}

struct Reader<'o, 'a, 'i> {
    operation: Operation,
    operands: &'o mut Operands<'a, 'i>,
    is_sdwa: bool,
    op_sel: List,
}

impl Reader<'_, '_, '_> {
    fn effect(&self, sources: [Option<Source>; 4], destination: Field) -> Effect {
        let destination = Some((destination, Rest::Kept));
        Effect { formula: self.operation.formula, sources, destination, flags: [None; 2] }
    }

    fn plain(&mut self) -> Result<Effect, Unmodelled> {
        let Operation { formula, shape, sources: count, .. } = self.operation;
        let has_result = formula.output != Type::Flag;
        let destination = has_result.then(|| self.destination()).transpose()?;
        let flags = self.flags()?;
        let mut sources = [None; 4];
        for (position, source) in sources.iter_mut().enumerate().take(count) {
            *source = Some(match destination {
                Some((field, _)) if shape == Shape::Accumulating && position + 1 == count => {
                    self.accumulator(field)
                }
                _ => self.source(position, formula.inputs[position])?,
            });
        }
        sources[3] = self.extra()?.map(Source::from);
        Ok(Effect { formula, sources, destination, flags })
    }

    fn accumulator(&mut self, field: Field) -> Source {
        self.operands.implicit(field.place, field.bits.into(), Role::Read);
        Input::Field(field).into()
    }

    /// The register of a result with this many bits, and the half that it names.
    fn result_register(&mut self, bits: u32) -> Result<(Place, Option<Half>), Unmodelled> {
        let operand = self.operands.take()?;
        let place = self.operands.place(operand.value, bits.div_ceil(32), Role::Written)?;
        let half = self.half(operand, bits)?;
        let is_plain = !(operand.neg || operand.abs || operand.sext);
        self.operands.require(is_plain && place.is_vector() != self.operation.is_scalar)?;
        Ok((place, half))
    }

    fn half(&self, operand: Operand, bits: u32) -> Result<Option<Half>, Unmodelled> {
        let half = operand.register().and_then(|register| register.half);
        let has_halves = bits <= 16 && self.operands.chip.generation >= 11;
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

    fn destination(&mut self) -> Result<(Field, Rest), Unmodelled> {
        let Operation { formula, keeps_half_since, sources, shape, .. } = self.operation;
        let bits = formula.output.bits();
        let (place, half) = self.result_register(bits)?;
        if self.is_sdwa {
            let (lowest, width) = self.selection("dst_sel")?;
            let rest = match self.operands.modifier("dst_unused") {
                Some("UNUSED_PAD") => Rest::Zeroed,
                Some("UNUSED_SEXT") => Rest::SignExtended,
                Some("UNUSED_PRESERVE") | None => Rest::Kept,
                Some(_) => return Err(self.operands.unknown_modifier("dst_unused")),
            };
            self.operands.require(bits <= 32)?;
            return Ok((place.field(lowest, width), if width == 32 { Rest::Kept } else { rest }));
        }
        // The destination's entry is the last, after those of the sources.
        let written_sources = sources - usize::from(shape == Shape::Accumulating);
        let entry = written_sources.max(self.op_sel.length.saturating_sub(1) as usize);
        let lowest = self.lowest_bit(half, self.op_sel.bit(entry), bits)?;
        let keeps = bits >= 32 || lowest != 0 || self.operands.chip.generation >= keeps_half_since;
        Ok((place.field(lowest, bits), if keeps { Rest::Kept } else { Rest::Zeroed }))
    }

    /// The lowest bit and the width that an SDWA modifier picks.
    fn selection(&mut self, name: &str) -> Result<(u32, u32), Unmodelled> {
        Ok(match self.operands.modifier(name) {
            None | Some("DWORD") => (0, 32),
            Some("WORD_0") => (0, 16),
            Some("WORD_1") => (16, 16),
            Some("BYTE_0") => (0, 8),
            Some("BYTE_1") => (8, 8),
            Some("BYTE_2") => (16, 8),
            Some("BYTE_3") => (24, 8),
            Some(_) => return Err(self.operands.unknown_modifier(name)),
        })
    }

    fn flags(&mut self) -> Result<[Option<Place>; 2], Unmodelled> {
        let (size, operands) = (self.operands.wave_size, &mut *self.operands);
        if matches!(self.operation.formula.flag, Flag::None) {
            return Ok([None; 2]);
        } else if self.operation.is_scalar {
            return Ok([Some(operands.implicit(Place::SCC, 1, Role::Written).place), None]);
        }
        let sets_exec = self.operation.shape == Shape::ComparingIntoExec;
        let names_mask = !sets_exec || operands.chip.generation < 10;
        let named = names_mask.then(|| operands.scalar(size / 32, Role::Written)).transpose()?;
        Ok([named, sets_exec.then(|| operands.implicit(Place::EXEC, size, Role::Written).place)])
    }

    fn source(&mut self, position: usize, kind: Type) -> Result<Source, Unmodelled> {
        let operand = self.operands.take()?;
        let whole = self.operands.input(operand.value, kind)?;
        let half = self.half(operand, kind.bits())?;
        let (lowest, width) = match ["src0_sel", "src1_sel"].get(position) {
            Some(name) if self.is_sdwa && kind.bits() <= 32 => self.selection(name)?,
            _ => (self.lowest_bit(half, self.op_sel.bit(position), kind.bits())?, 64),
        };
        // Generations disagree on what a float constant means to a 16-bit integer instruction.
        let is_unsettled =
            matches!((kind, operand.value), (Type::Bits(16) | Type::Signed(16), Value::Float(_)));
        let is_reachable = !(self.operation.is_scalar && whole.is_vector());
        self.operands.require(is_reachable && !is_unsettled && (self.is_sdwa || !operand.sext))?;
        let width = width.min(kind.bits());
        let input = match whole.part(lowest, width) {
            Input::Constant(bits) if operand.sext => {
                Input::Constant(sign_extend(bits, width).cast_unsigned() & mask(kind.bits()))
            }
            input => input,
        };
        Ok(Source { sext: operand.sext, abs: operand.abs, neg: operand.neg, ..input.into() })
    }

    fn extra(&mut self) -> Result<Option<Origin>, Unmodelled> {
        let (operands, constant) =
            (&mut *self.operands, |bits| Origin::Input(Input::Constant(bits)));
        let size = operands.wave_size;
        Ok(Some(match self.operation.extra {
            Extra::None => return Ok(None),
            Extra::LaneMask if operands.remaining() > 0 => match operands.uniform(size)? {
                Input::Field(field) => Origin::LaneMask(field.place),
                Input::Constant(bits) if bits == 0 || bits == mask(size) => constant(bits & 1),
                Input::Constant(_) => return Err(operands.unknown_form()),
            },
            Extra::LaneMask | Extra::Vcc => {
                Origin::LaneMask(operands.implicit(Place::VCC, size, Role::Read).place)
            }
            Extra::Scc => Origin::Input(Input::Field(operands.implicit(Place::SCC, 1, Role::Read))),
            Extra::LaneNumber => Origin::LaneNumber,
            Extra::TruthTable => constant(operands.number("bitop3")?.unwrap_or(0) as u64 & 0xff),
            Extra::Signs => {
                let signs = operands.list("neg_lo", 1)?.unwrap_or_default().packed;
                operands.require(signs < 4)?;
                constant(signs.into())
            }
        }))
    }

    /// A source with two parts of this type. A constant fills only the lower.
    fn packed_source(&mut self, kind: Type) -> Result<Input, Unmodelled> {
        match self.operands.plain()? {
            value @ (Value::Integer(_) | Value::Float(_)) => self.operands.input(value, kind),
            value => self.operands.input(value, Type::Bits(2 * kind.bits())),
        }
    }

    fn packed(&mut self) -> Result<Effects, Unmodelled> {
        let Operation { formula, shape, sources: count, .. } = self.operation;
        let bits = formula.output.bits();
        let (place, _) = self.result_register(2 * bits)?;
        let all = List { packed: 7, length: 3 };
        let selects = [self.op_sel, self.operands.list("op_sel_hi", 1)?.unwrap_or(all)];
        let negations = [self.operands.list("neg_lo", 1)?, self.operands.list("neg_hi", 1)?];
        let mut halves = [0, bits].map(|lowest| self.effect([None; 4], place.field(lowest, bits)));
        let accumulates = shape == Shape::PackedAccumulating;
        for position in 0..count {
            // `v_pk_fmac_f16` has no `op_sel`. From gfx11 on, it repeats an inline constant.
            let is_inline =
                matches!(self.operands.peek(0), Some(Value::Float(_) | Value::Integer(-16..=64)));
            let repeats = accumulates && is_inline && self.operands.chip.generation >= 11;
            let whole = match position + 1 == count && accumulates {
                true => Input::Field(self.operands.implicit(place, 2 * bits, Role::Read)),
                false => self.packed_source(formula.inputs[position])?,
            };
            for ((half, select), negation) in halves.iter_mut().zip(selects).zip(negations) {
                let lowest = if select.bit(position) && !repeats { bits } else { 0 };
                let neg = negation.is_some_and(|negation| negation.bit(position));
                half.sources[position] = Some(Source { neg, ..whole.part(lowest, bits).into() });
            }
        }
        Ok((halves[0], Some(halves[1])))
    }

    fn pair(&mut self) -> Result<Effects, Unmodelled> {
        let Operation { formula, shape, .. } = self.operation;
        let (kind, bits) = (formula.inputs[0], formula.output.bits());
        let (place, _) = self.result_register(2 * bits)?;
        self.operands.require(self.op_sel.packed < 4)?;
        if shape == Shape::PackedMove {
            // llc sets it or not, to no effect.
            self.operands.list("op_sel_hi", 1)?;
        }
        let mut half = |position: usize| {
            let source = match shape {
                Shape::PackedMove => {
                    let lowest = if self.op_sel.bit(position) { bits } else { 0 };
                    self.packed_source(kind)?.part(lowest, bits).into()
                }
                _ => self.source(position, kind)?,
            };
            let field = place.field(bits * position as u32, bits);
            Ok(self.effect([Some(source), None, None, None], field))
        };
        Ok((half(0)?, Some(half(1)?)))
    }

    fn mix(&mut self, lowest: u32) -> Result<Effect, Unmodelled> {
        let bits = self.operation.formula.output.bits();
        let (place, _) = self.result_register(bits.max(32))?;
        let halves = self.operands.list("op_sel_hi", 1)?.unwrap_or_default();
        // It means nothing for an f32.
        self.op_sel.packed &= halves.packed;
        let mut effect = self.effect([None; 4], place.field(lowest, bits));
        for position in 0..3 {
            let kind = Type::Float(if halves.bit(position) { Format::F16 } else { Format::F32 });
            effect.formula.inputs[position] = kind;
            effect.sources[position] = Some(self.source(position, kind)?);
        }
        Ok(effect)
    }

    fn swap(&mut self) -> Result<Effects, Unmodelled> {
        let [(a, _), (b, _)] = [self.destination()?, self.destination()?];
        let [from_a, from_b] =
            [a, b].map(|field| [Some(self.accumulator(field)), None, None, None]);
        Ok((self.effect(from_b, a), Some(self.effect(from_a, b))))
    }

    fn with_exec(&mut self) -> Result<Effects, Unmodelled> {
        let kind = self.operation.formula.output;
        let (destination, _) = self.destination()?;
        let exec = self.operands.implicit(Place::EXEC, kind.bits(), Role::Written);
        let sources = [Some(self.source(0, kind)?), Some(self.accumulator(exec)), None, None];
        let mut saved = self.effect(sources, destination);
        if self.operation.shape == Shape::SavingExec {
            saved.formula.function = Function::Integer(|[_, exec, ..], _| exec);
        }
        Ok((saved, Some(Effect { flags: self.flags()?, ..self.effect(sources, exec) })))
    }
}
