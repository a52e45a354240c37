//! Comparison-guided mutation: changes an input so that its next run hits what this one came near.
//!
//! This follows libFuzzer's tracing of comparisons and Redqueen's input-to-state replacement,
//! without a solver. The interpreter says which values met at a compare, a multiply-add, a rounding
//! or a division, and names an input that each was computed from. How it was computed is only
//! guessed: as a copy, a field, a multiple or a sum. A wrong guess costs one input.

use itertools::Itertools;

use super::floats::{signed, tying_quotient};
use super::generator::InputGenerator;
use crate::isa::float::{Format, exponent, power_of_two};
use crate::judges::numeric::input::Input;
use crate::semantics::emulator::Comparison;
use crate::semantics::interpreter::{Event, Kind, TaggedBits, ValueProbe};
use crate::support::bits::mask;

pub(in crate::judges::numeric) struct Mutator<'a, 's> {
    pub input: &'a mut Input,
    pub generator: &'a mut InputGenerator<'s>,
}

impl Mutator<'_, '_> {
    /// Each work-item aims at one of its events, or at all of its multiply-adds.
    pub fn aim_at_events(&mut self, events: &[Event]) {
        let mut events = self.mostly_of_own_inputs(events);
        events.sort_by_key(|event| event.work_item);
        for own in events.chunk_by(|a, b| a.work_item == b.work_item) {
            let chosen = &own[self.generator.rng.usize(..own.len())];
            let is_multiply_add = |event: &Event| matches!(event.probe, ValueProbe::MultiplyAdd(_));
            if is_multiply_add(chosen) && self.generator.rng.bool() {
                own.iter().filter(|event| is_multiply_add(event)).for_each(|event| self.at(event));
            } else {
                self.at(chosen);
            }
        }
    }

    /// To move a value that the work-items share, such as a size, spoils the aims of all others.
    /// So that is left alone most of the time, if they have values of their own.
    fn mostly_of_own_inputs(&mut self, events: &[Event]) -> Vec<Event> {
        let is_shared = |given: &TaggedBits| {
            self.cell_of(*given).is_some_and(|index| self.input.cells[index].work_item.is_none())
        };
        if !events.iter().flat_map(|event| &event.operands).any(is_shared) {
            return events.to_vec();
        }
        let of_own_inputs = |event: &Event| {
            let operands = event
                .operands
                .map(|it| if is_shared(&it) { TaggedBits { input: None, ..it } } else { it });
            operands.iter().any(|it| it.input.is_some()).then_some(Event { operands, ..*event })
        };
        let own: Vec<_> = events.iter().filter_map(of_own_inputs).collect();
        if own.is_empty() || self.generator.rng.u8(..3) == 0 { events.to_vec() } else { own }
    }

    /// The machine does not say where its operands came from, so any input of the lane may do.
    pub fn aim_at_comparisons(&mut self, comparisons: impl Iterator<Item = Comparison>) {
        let (all, mut cells) = (comparisons.sorted_by_key(|it| it.work_item), Vec::new());
        for own in all.as_slice().chunk_by(|a, b| a.work_item == b.work_item) {
            let work_item = own[0].work_item;
            let mut operands = own[self.generator.rng.usize(..own.len())].operands.map(u128::from);
            self.generator.rng.shuffle(&mut operands);
            let is_own = |index: &usize| {
                let cell = &self.input.cells[*index];
                cell.work_item.is_none_or(|owner| owner == work_item) && cell.is_number()
            };
            cells.clear();
            cells.extend((0..self.input.cells.len()).filter(is_own));
            let holds = |operand: u128| {
                cells.iter().find(|&&index| self.input.cells[index].bits == operand)
            };
            if holds(operands[1]).is_some() {
                operands.reverse();
            }
            let cell = holds(operands[0]).or_else(|| self.generator.rng.choice(&cells));
            let given = TaggedBits { bits: operands[0], input: cell.map(|&index| index as u32) };
            self.steer_integer(
                given,
                if operands[0] | operands[1] > mask(32) { 64 } else { 32 },
                operands[1],
            );
        }
    }

    fn at(&mut self, event: &Event) {
        let [a, b, c] = event.operands;
        match event.probe {
            ValueProbe::Compare(kind) => self.at_equality(kind, a, b),
            ValueProbe::MultiplyAdd(formats) => self.at_product_rounding(formats, [a, b, c]),
            ValueProbe::Rounding { from, to } => self.at_tie(a, from, to),
            ValueProbe::Division { width } => self.at_whole_quotient(a, b, width),
            ValueProbe::FloatDivision(format) => {
                let [dividend, divisor] = tying_quotient(&mut self.generator.rng, format);
                self.steer_float(b, format, divisor);
                self.steer_float(a, format, dividend);
            }
        }
    }

    fn at_equality(&mut self, kind: Kind, a: TaggedBits, b: TaggedBits) {
        let swaps = a.input.is_none() || (b.input.is_some() && self.generator.rng.bool());
        let (moved, other) = if swaps { (b, a) } else { (a, b) };
        let target =
            other.bits.wrapping_add_signed([-1, 0, 0, 0, 1][self.generator.rng.usize(..5)]);
        match kind.format() {
            Some(format) if !format.decode(target as u64).is_nan() => {
                let value = format.decode(target as u64);
                let value =
                    if value == 0.0 { signed(&mut self.generator.rng, value) } else { value };
                self.steer_float(moved, format, value);
            }
            _ => self.steer_integer(moved, kind.bits(), target),
        }
    }

    /// Chooses an addend that brings out how its product was rounded.
    fn at_product_rounding(&mut self, formats: [Format; 3], operands: [TaggedBits; 3]) {
        let factor = |n: usize| formats[n].decode(operands[n].bits as u64);
        let (product, format) = (factor(0) * factor(1), self.generator.any_format());
        let addend = match self.generator.rng.u8(..4) {
            // Cancels all but the product's rounding error.
            0 => format.round(product),
            // Moves the sum next to a tie.
            1 => format.round(product) + format.ulp(product) / 2.0 - product,
            // Breaks a tie, but is lost in a rounding to a wider format.
            _ => {
                let power = self.make_product_a_tie(formats, operands, format)
                    - self.generator.rng.i32(25..60);
                // It may have been widened from an input that would flush so small a number.
                let own =
                    self.cell_of(operands[2]).and_then(|it| self.input.cells[it].kind.format());
                power_of_two(power.max(own.unwrap_or(formats[2]).min_exponent()))
            }
        };
        let addend = signed(&mut self.generator.rng, addend);
        self.steer_float(operands[2], formats[2], addend);
    }

    /// Makes the product an odd number of one bit more than `format` has, and gives its exponent.
    fn make_product_a_tie(
        &mut self,
        formats: [Format; 3],
        operands: [TaggedBits; 3],
        format: Format,
    ) -> i32 {
        let (rng, precision) = (&mut self.generator.rng, format.precision());
        let first_bits = rng.u32(3..precision - 1);
        let first = rng.u64(1 << (first_bits - 1)..1 << first_bits) | 1;
        let second =
            rng.u64((1_u64 << precision).div_ceil(first)..(1 << (precision + 1)) / first) | 1;
        let mut exponents = 0;
        for (n, odd) in [first as f64, second as f64].into_iter().enumerate() {
            let scale = self.generator.rng.i32(4..8);
            let value = signed(&mut self.generator.rng, odd * power_of_two(scale - exponent(odd)));
            self.steer_float(operands[n], formats[n], value);
            exponents += scale;
        }
        exponents
    }

    /// Puts a conversion's operand on a tie, or off it by so little that a rounding on the way
    /// loses that.
    fn at_tie(&mut self, operand: TaggedBits, from: Kind, to: Format) {
        let (rng, precision) = (&mut self.generator.rng, to.precision());
        let (tie, step) = (rng.u128(1 << precision..1 << (precision + 1)) | 1, rng.i8(-1..=1));
        if let Some(format) = from.format() {
            let tie = tie as f64 * power_of_two(rng.i32(-3..3) - precision as i32);
            let value = signed(rng, tie + f64::from(step) * format.ulp(tie));
            self.steer_float(operand, format, value);
        } else if from.bits() > precision + 2 {
            let shift = rng.u32(1..from.bits() - precision);
            let integer = (tie << shift).wrapping_add_signed(step.into());
            let integer = if rng.u8(..4) == 0 { integer.wrapping_neg() } else { integer };
            self.steer_integer(operand, from.bits(), integer);
        }
    }

    /// An estimate of a quotient errs most where that is large and almost whole.
    fn at_whole_quotient(&mut self, dividend: TaggedBits, divisor: TaggedBits, width: u32) {
        let rng = &mut self.generator.rng;
        let used = 128 - dividend.bits.leading_zeros();
        let reach = [width, width - 1, 24, 23, used, used][rng.usize(..6)].clamp(1, width);
        let divisor_bits = [2, 4, 8, reach][rng.usize(..4)].min(reach);
        let by = match divisor.input {
            Some(_) => rng.u128(1..=mask(divisor_bits)),
            None => divisor.bits.max(1),
        };
        let top = mask(reach) - (rng.u128(..) & mask(rng.u32(..reach)));
        let near = (top - top % by).wrapping_sub([1, 1, 0][rng.usize(..3)]);
        self.steer_integer(divisor, width, by);
        self.steer_integer(dividend, width, near);
    }

    fn cell_of(&self, given: TaggedBits) -> Option<usize> {
        let index = given.input? as usize;
        self.input.cells.get(index).filter(|cell| cell.is_number()).map(|_| index)
    }

    /// Replaces the field of the cell that holds these bits, if there is one.
    fn replace_field(&mut self, index: usize, given: TaggedBits, width: u32, new: u128) -> bool {
        let cell = &mut self.input.cells[index];
        let mut shifts = (0..cell.kind.bits()).step_by(8);
        let shift = shifts.find(|shift| cell.bits >> shift & mask(width) == given.bits);
        if let Some(shift) = shift {
            cell.set(cell.bits & !(mask(width) << shift) | (new & mask(width)) << shift);
        }
        shift.is_some()
    }

    fn steer_integer(&mut self, given: TaggedBits, width: u32, target: u128) {
        let Some(index) = self.cell_of(given) else { return };
        if !self.replace_field(index, given, width, target) {
            let (cell, distance) = (&mut self.input.cells[index], target.wrapping_sub(given.bits));
            cell.set(match self.generator.rng.u8(..6) {
                0..3 => cell.bits.wrapping_add(distance),
                3 => cell.bits.wrapping_sub(distance),
                4 => cell.bits ^ target ^ given.bits,
                _ => target,
            });
        }
    }

    fn steer_float(&mut self, given: TaggedBits, format: Format, target: f64) {
        let Some(index) = self.cell_of(given) else { return };
        let cell = &mut self.input.cells[index];
        let Some(own) = cell.kind.format() else {
            self.replace_field(index, given, format.bits(), format.encode(target).into());
            return;
        };
        let (held, seen) = (own.decode(cell.bits as u64), format.decode(given.bits as u64));
        let value = match self.generator.rng.bool() {
            _ if held == seen || !(held / seen).is_normal() => target,
            _ if held == -seen => -target,
            true => held * (target / seen),
            false => held + (target - seen),
        };
        cell.set(own.encode(value).into());
    }
}
