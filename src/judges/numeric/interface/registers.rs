//! Functions that were lifted from MIR, and functions that the interpreter runs for the machine.

use itertools::Itertools;

use super::convention::CallLayout;
use super::passing::{Coding, Placement, Word, WordField, leaves};
use super::{Boundary, Interface, Lane};
use crate::judges::numeric::intermediate::RegisterConvention;
use crate::languages::ir::{Function, Type};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{Finish, Gpr};
use crate::semantics::interpreter::layout::{ScalarPart, parts};
use crate::semantics::memory::Memory;

impl CallLayout {
    /// It is started as a shader is, with nothing in its registers but its inputs.
    pub fn of_registers(
        function: &Function,
        registers: RegisterConvention,
    ) -> Result<Self, Unmodelled> {
        let inputs = function.parameters.iter().zip(registers.inputs);
        let inputs = inputs.map(|(parameter, words)| placements(&parameter.ty, words));
        let outputs = leaves(&function.result).into_iter().zip(registers.outputs);
        let outputs = outputs.map(|(ty, words)| placements(ty, words));
        Ok(Self::of_shader(
            inputs.flatten_ok().map_ok(Some).try_collect()?,
            outputs.flatten_ok().try_collect()?,
        ))
    }
}

/// The bits of a value lie side by side, from the lowest bit of the first word on.
fn placements(ty: &Type, words: &[Gpr]) -> Result<Vec<Placement>, Unmodelled> {
    let placement = |ScalarPart { kind, offset }| {
        let (first, shift) = ((offset / 32) as usize, (offset % 32) as u32);
        let field = |low: u32| {
            let word = Word::Register(*words.get(first + low as usize / 32)?);
            Some(WordField { word, shift, bits: (kind.bits() - low).min(32) })
        };
        let fields = (0..kind.bits()).step_by(32).map(field).collect::<Option<_>>()?;
        Some(Placement { kind, coding: Coding::Bits, fields })
    };
    let all = parts(ty)?.into_iter().map(placement).collect::<Option<_>>();
    all.ok_or_else(|| Unmodelled::new("a value that is larger than its register"))
}

impl Interface {
    /// What a lane finds in the place of a scalar of the parameters. `None` for a kernel.
    pub fn argument(
        &self,
        scalar: usize,
        lane: Lane,
        (state, memory): (&Finish, &Memory),
    ) -> Option<u128> {
        let Boundary::Call(convention) = &self.boundary else { return None };
        let Some(placement) = &convention.arguments[scalar] else {
            return Some(self.scalars[scalar].fixed.unwrap_or(0).into());
        };
        Some(placement.decode(|word| match word {
            Word::Register(register) => state.read(register, lane.number),
            Word::Memory(offset) => memory.number(lane.private(offset), 4) as u32,
        }))
    }

    /// The inverse of [`Self::result`].
    pub fn put_result(
        &self,
        part: usize,
        lane: Lane,
        bits: u128,
        (state, memory): (&mut Finish, &mut Memory),
    ) {
        let Boundary::Call(convention) = &self.boundary else { return };
        let Some(placement) = convention.results.get(part) else { return };
        let is_first = lane.number == lane.wave.exec.trailing_zeros() as usize;
        for (number, field) in placement.fields.iter().enumerate() {
            let merged = |old: u32| old & !field.place(u32::MAX) | placement.encoder(number)(bits);
            match field.word {
                Word::Register(Gpr::Sgpr(_)) if !is_first => {}
                Word::Register(register) => {
                    state.write(register, lane.number, merged(state.read(register, lane.number)));
                }
                Word::Memory(offset) => {
                    let word = merged(memory.number(lane.private(offset), 4) as u32);
                    memory.preset(lane.private(offset), &word.to_le_bytes());
                }
            }
        }
    }
}
