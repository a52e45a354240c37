//! A matrix product, for which all lanes of a wave pool their operands.

use std::iter::zip;
use std::mem::take;

use smallvec::SmallVec;
use strum::VariantArray;

use super::register::WaveRegister;
use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::isa::alu::Alu;
use crate::isa::matrix::{MatrixElement, MatrixInput, MatrixProduct, MatrixSlot, MatrixValue};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::choices::Taint;
use crate::semantics::interpreter::floats::ends_of;
use crate::semantics::interpreter::program::Op;
use crate::semantics::interpreter::value::{Interval, Nondet, NondetTables, StateValue};
use crate::support::bits::narrow::mask;

/// So many of its multiplications take about as long as one operation of one lane.
const PRODUCTS_PER_OPERATION: usize = 4;

impl Executor<'_> {
    /// Leaves the items of D for the operations that follow.
    pub(super) fn multiply_matrices(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        product: &MatrixProduct,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let (wave_size, chip) = (self.request.launch.wave_size, self.program.chip);
        if lanes != mask(wave_size) {
            return self.discard(wave, lanes, Discard::InactiveLanes);
        }
        let products = product.results.len() * product.operation.depth();
        self.state.operations += (products / PRODUCTS_PER_OPERATION) as u64;
        let operands: Vec<_> =
            op.operands.iter().map(|&slot| wave.register(self.constants, slot)).collect();
        let mut rest = &operands[..];
        let inputs: SmallVec<[_; 6]> = (MatrixInput::VARIANTS.iter())
            .map(|&input| rest.split_off(..product.items(input)).unwrap_or_default())
            .collect();
        let mut items = take(&mut self.state.matrix_results);
        items.resize_with(product.items(MatrixInput::C), WaveRegister::default);
        items.iter_mut().for_each(|item| item.reset(wave_size as usize));
        let mut alu = Alu::new(chip, self.mode, None);
        let mut set =
            |at: MatrixSlot, value| items[usize::from(at.item)].set(at.lane.into(), value);
        let register = |input, at: MatrixSlot| inputs[input as usize][usize::from(at.item)];
        if operands.iter().all(|operand| operand.exact() & lanes == lanes) {
            let read = |input, at: MatrixSlot| register(input, at).bits()[usize::from(at.lane)];
            for (result, bits) in zip(&product.results, product.multiply(&mut alu, read)) {
                set(result.slot, computed(bits, product.operation.result));
            }
        } else {
            let get = |input, at: MatrixSlot| register(input, at).get(at.lane.into());
            self.multiply_inexact(product, &mut alu, get, set);
        }
        self.state.matrix_results = items;
        Ok(())
    }

    /// A result depends on the choices of its whole row and column.
    fn multiply_inexact(
        &mut self,
        product: &MatrixProduct,
        alu: &mut Alu,
        get: impl Fn(MatrixInput, MatrixSlot) -> StateValue,
        mut set: impl FnMut(MatrixSlot, StateValue),
    ) {
        let (nondets, choices) = (&mut self.state.nondets, &mut self.state.choices);
        let read = |input, slot| known(get(input, slot), product.element(input), nondets);
        let values = product.enclose(alu, read);
        let [rows, columns] = [0, 1].map(|side| {
            let of_lines = product.sources(side).map(|line| {
                line.fold((Taint::NONE, false), |(taint, has_poison), (input, slot)| {
                    let value = get(input, slot);
                    (choices.union(taint, value.taint), has_poison || value.is_poison())
                })
            });
            of_lines.collect::<Vec<_>>()
        });
        let element = product.operation.result;
        for (result, value) in zip(&product.results, values) {
            let (row, column) =
                (rows[usize::from(result.row)], columns[usize::from(result.column)]);
            let addend = get(MatrixInput::C, result.slot);
            let value = match (value, element.format()) {
                (MatrixValue::Bits(bits), _) => computed(bits, element),
                (MatrixValue::Between(ends), Some(format)) => {
                    nondets.of_interval(Interval { format, ends })
                }
                _ if row.1 || column.1 || addend.is_poison() => StateValue::POISON,
                _ => StateValue::UNDEF,
            };
            let of_factors = choices.union(row.0, column.0);
            set(
                result.slot,
                StateValue { taint: choices.union(of_factors, addend.taint), ..value },
            );
        }
    }
}

/// As for any float operation, the IR leaves a NaN's sign and payload open.
#[inline]
fn computed(bits: u64, element: MatrixElement) -> StateValue {
    match element.format().filter(|format| format.decode(bits).is_nan()) {
        Some(format) => StateValue::nan(format, false),
        None => StateValue::exact(bits.into()),
    }
}

#[inline]
fn known(value: StateValue, element: MatrixElement, nondets: &NondetTables) -> MatrixValue {
    match (value.nondet, element.format()) {
        (Nondet::None, _) => MatrixValue::Bits(value.bits as u64),
        // Without the low bits of its payload, a signalling NaN may be an infinity.
        (Nondet::Nan { format, may_signal }, Some(own))
            if format == own && !(may_signal && element == MatrixElement::Xf32) =>
        {
            MatrixValue::Bits(value.bits as u64)
        }
        (_, Some(format)) => {
            ends_of(value, format, nondets).map_or(MatrixValue::Unknown, MatrixValue::Between)
        }
        (_, None) => MatrixValue::Unknown,
    }
}
