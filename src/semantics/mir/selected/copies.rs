//! Copies between all kinds of register, and scalar instructions on values that differ by lane.

use itertools::Itertools;

use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated};
use crate::isa::Signature;
use crate::isa::opcode::{PseudoStep, TargetOpcode};
use crate::languages::mir::{RegisterFile, RegisterSpan};
use crate::semantics::Unmodelled;

impl Lowerer<'_, '_> {
    /// `SIInstrInfo::copyPhysReg`, and what `si-i1-copies` and `si-fix-sgpr-copies` do for the
    /// copies that it refuses. Of two sizes, the smaller counts.
    pub(super) fn copy(&mut self, to: Location, from: AsmTerm) -> Translated<()> {
        let source = from.location();
        if source == Some(to) {
            self.code.mention(to);
            return Ok(());
        } else if to.is_scc() {
            return self.copy_to_scc(from);
        } else if source.is_some_and(Location::is_scc) {
            return self.copy_from_scc(to);
        } else if self.is_truth(to) && !from.is_vector() {
            let mask = self.mask(from)?;
            return self.step(PseudoStep::SelectVector, [to.into(), 0.into(), 1.into(), mask]);
        } else if source.is_some_and(|it| self.is_truth(it)) && !to.is_vector() {
            return self.step(PseudoStep::VectorIsNot, [to.into(), 0.into(), from]);
        }
        let is_half = |it: Location| it.bits() == 16 && it.is_vector();
        let is_upper = |it: Location| !it.span.range.first_bit.is_multiple_of(32);
        // A virtual register of 16 bits has a word to itself, whose other half has to stay garbage.
        let has_halves = super::step_on(PseudoStep::MoveHalf, self.options.subtarget).is_ok();
        let shares_word = |it: Location| it.number.is_none() || self.code.size_of(it) > 16;
        if (is_half(to) && (has_halves || shares_word(to))) || source.is_some_and(is_upper) {
            return self.copy_half(to, from);
        } else if is_upper(to) {
            return Err(Unmodelled::new("a copy to the upper half of a scalar register"));
        }
        let step = match (to.is_vector(), from.is_vector()) {
            (true, _) => PseudoStep::MoveVector,
            (false, true) => PseudoStep::ReadFirstLane,
            (false, false) => PseudoStep::MoveScalar,
        };
        let mut words =
            (0..to.word_count().min(source.map_or(2, Location::word_count))).collect_vec();
        if source.is_some_and(|it| it.span.range.first_bit < to.span.range.first_bit) {
            words.reverse();
        }
        for index in words {
            let word = match from {
                AsmTerm::In(location) => location.word(index).into(),
                AsmTerm::Number(number) => i64::from((number >> (32 * index)) as i32).into(),
                _ if to.bits() == 64 && !to.is_vector() => return self.copy_pair(to, from),
                _ if to.bits() == 32 => from.clone(),
                _ => return Err(Unmodelled::new("a wide copy of a special register to VGPRs")),
            };
            self.step(step, [to.word(index).into(), word])?;
        }
        Ok(())
    }

    fn copy_pair(&mut self, to: Location, from: AsmTerm) -> Translated<()> {
        let subtarget = super::Subtarget { wave_size: 64, ..self.options.subtarget };
        self.code.push(
            &super::step_on(PseudoStep::MoveMask, subtarget)?,
            vec![to.into(), from],
            String::new(),
        );
        Ok(())
    }

    fn copy_half(&mut self, to: Location, from: AsmTerm) -> Translated<()> {
        let from = from.location().filter(|it| it.bits() > 32).map_or(from, |it| it.word(0).into());
        if to.is_vector() {
            let to = if to.bits() > 32 { to.word(0) } else { to };
            return self.step(PseudoStep::MoveHalf, [to.into(), from]);
        }
        let lower = self.code.register(RegisterFile::Vector, 32);
        self.step(PseudoStep::MoveHalf, [lower.into(), from])?;
        self.copy(to, lower.into())
    }

    fn copy_to_scc(&mut self, from: AsmTerm) -> Translated<()> {
        let source = from.location();
        let is_mask = source.is_some_and(|it| self.is_truth(it))
            || (!from.is_vector()
                && (self.options.copies_scc_as_mask || source.is_some_and(|it| it.bits() == 64)));
        self.spread_scc = None;
        if is_mask {
            let (mask, unused) = (self.mask(from)?, self.new_mask());
            let lanes =
                if self.options.copies_scc_as_mask { self.exec().into() } else { mask.clone() };
            return self.step(PseudoStep::And, [unused.into(), mask, lanes]);
        }
        let opcode = super::step_on(PseudoStep::ScalarIsNot, self.options.subtarget)?;
        self.scalar_instruction(&opcode, None, vec![from, 0.into()])
    }

    fn copy_from_scc(&mut self, to: Location) -> Translated<()> {
        let is_mask = self.is_truth(to)
            || (self.options.copies_scc_as_mask
                && !to.is_vector()
                && to.bits() == self.exec().bits());
        let value =
            if is_mask { self.new_mask() } else { self.code.register(RegisterFile::Scalar, 32) };
        match (self.spread_scc, is_mask) {
            (Some(lanes), true) => {
                self.step(PseudoStep::VectorIsNot, [value.into(), 0.into(), lanes.into()])?
            }
            (None, true) => {
                self.step(PseudoStep::SelectMask, [value.into(), (-1).into(), 0.into()])?
            }
            (Some(lanes), false) => return self.copy(to, lanes.into()),
            (None, false) => {
                self.step(PseudoStep::SelectScalar, [value.into(), 1.into(), 0.into()])?;
                if to.bits() == 64 {
                    self.copy(to.word(1), 0.into())?;
                }
            }
        }
        self.copy(to, value.into())
    }

    /// Once, or once for each lane if that is what its operands have.
    pub(super) fn scalar_instruction(
        &mut self,
        opcode: &TargetOpcode,
        result: Option<Location>,
        sources: Vec<AsmTerm>,
    ) -> Translated<()> {
        let signature = opcode.row.signature();
        let is_spread = result.is_some_and(Location::is_vector)
            || sources.iter().any(AsmTerm::is_vector)
            || (signature.reads_scc && self.spread_scc.is_some());
        if is_spread {
            return self.lane_by_lane(opcode, signature, result, &sources);
        }
        self.spread_scc.take_if(|_| signature.writes_scc);
        let operands = result.map(AsmTerm::In).into_iter().chain(sources).collect();
        self.code.push(opcode, operands, String::new());
        Ok(())
    }

    /// SCC is left as the first active lane has it, for the sake of branches.
    fn lane_by_lane(
        &mut self,
        opcode: &TargetOpcode,
        signature: Signature,
        result: Option<Location>,
        sources: &[AsmTerm],
    ) -> Translated<()> {
        use PseudoStep::*;
        use RegisterFile::{Scalar, Vector};
        let [lane, old_scc, new_scc] = [(); 3].map(|()| self.code.register(Scalar, 32));
        let (flags, label) =
            (self.code.register(Vector, 32), format!(".Llanes{}", self.code.line_count()));
        let own = result.map(|it| [Scalar, Vector].map(|file| self.code.register(file, it.bits())));
        self.step(SelectScalar, [old_scc.into(), 1.into(), 0.into()])?;
        self.step(MoveScalar, [lane.into(), 0.into()])?;
        self.code.label(&label);
        let mut operands = Vec::from_iter(own.map(|[scalar, _]| AsmTerm::In(scalar)));
        for source in sources {
            operands.push(match source.location().filter(|it| it.is_vector()) {
                Some(lanes) => {
                    let scalar = self.code.register(Scalar, lanes.bits());
                    self.read_lane(scalar, lanes, lane).map(|()| scalar.into())?
                }
                None => source.clone(),
            });
        }
        if let Some((old, [scalar, _])) = result.zip(own).filter(|_| signature.reads_results) {
            self.read_lane(scalar, old, lane)?;
        }
        self.read_lane(new_scc, self.spread_scc.unwrap_or(old_scc), lane)?;
        self.step(ScalarIsNot, [new_scc.into(), 0.into()])?;
        self.code.push(opcode, operands, String::new());
        self.step(SelectScalar, [new_scc.into(), 1.into(), 0.into()])?;
        for [scalar, lanes] in own.into_iter().chain([[new_scc, flags]]) {
            for index in 0..scalar.word_count() {
                self.step(
                    WriteLane,
                    [lanes.word(index).into(), scalar.word(index).into(), lane.into()],
                )?;
            }
        }
        let increment = Sum { is_scalar: true, subtracts: false, is_upper: false };
        self.step(increment, [lane.into(), lane.into(), 1.into()])?;
        self.step(ScalarIsNot, [lane.into(), i64::from(self.options.subtarget.wave_size).into()])?;
        self.step(BranchIfScc, [label.as_str().into()])?;
        self.step(ReadFirstLane, [new_scc.into(), flags.into()])?;
        self.step(ScalarIsNot, [new_scc.into(), 0.into()])?;
        if signature.writes_scc {
            self.spread_scc = Some(flags);
        }
        result.zip(own).map_or(Ok(()), |(to, [_, lanes])| self.copy(to, lanes.into()))
    }

    fn read_lane(&mut self, to: Location, from: Location, lane: Location) -> Translated<()> {
        if !from.is_vector() {
            return self.copy(to, from.into());
        }
        (0..to.word_count()).try_for_each(|index| {
            self.step(
                PseudoStep::ReadLane,
                [to.word(index).into(), from.word(index).into(), lane.into()],
            )
        })
    }

    pub(super) fn in_whole_wave(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Translated<()>,
    ) -> Translated<()> {
        let (saved, exec) = (self.new_mask(), self.exec());
        self.copy(saved, exec.into())?;
        self.copy(exec, (-1).into())?;
        lower(self)?;
        self.copy(exec, saved.into())
    }

    pub(super) fn keeping_scc(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Translated<()>,
    ) -> Translated<()> {
        let saved = self.code.register(RegisterFile::Scalar, 32);
        self.step(PseudoStep::SelectScalar, [saved.into(), 1.into(), 0.into()])?;
        lower(self)?;
        self.step(PseudoStep::ScalarIsNot, [saved.into(), 0.into()])
    }

    pub(super) fn vcc(&self) -> Location {
        RegisterSpan::new(RegisterFile::Vcc, 0, self.options.subtarget.wave_size).into()
    }
}
