//! From the operands of MIR to locations and numbers.

use rustc_hash::FxHashSet;

use super::code::{AsmTerm, Location};
use super::{Lowerer, LoweringOptions, Translated};
use crate::isa::opcode::{Pseudo, PseudoStep, TargetOpcode};
use crate::languages::mir::{
    MachineFunction, MirInstruction, MirOperand, RegisterFile, RegisterOperand, RegisterSpan,
    WordRange,
};
use crate::semantics::Unmodelled;
use crate::semantics::mir::unknown_form;

/// The virtual registers of scalar classes that hold a value for each lane.
///
/// Until `si-fix-sgpr-copies`, a vector register may be copied to one, and scalar instructions may
/// compute on that. These are kept in vector registers, and computed lane by lane.
pub(super) fn spread_scalars<'t>(
    function: &MachineFunction<'t>,
    options: LoweringOptions,
) -> FxHashSet<&'t str> {
    let span_of = |it: &RegisterOperand| function.span_of(it);
    let is_vector =
        |it: &RegisterOperand| span_of(it).is_some_and(|it| it.is_vector() && it.range.bits > 1);
    let is_scc = |it: &RegisterOperand| span_of(it).is_some_and(|it| it.file == RegisterFile::Scc);
    let passes_on = |it: &MirInstruction| match Pseudo::named(it.opcode) {
        Some(Pseudo::Copy) if options.copies_scc_as_mask && it.sources().any(is_scc) => false,
        Some(pseudo) => {
            use Pseudo::*;
            matches!(
                pseudo,
                Copy | Phi
                    | RegSequence
                    | InsertSubreg
                    | ExtractSubreg
                    | Sum { is_scalar: true, .. }
            )
        }
        None => TargetOpcode::named(it.opcode, options.subtarget.chip)
            .is_some_and(|it| it.row.alu().is_some_and(|it| it.is_scalar)),
    };
    let instructions: Vec<_> = function.instructions().map(|it| (it, passes_on(it))).collect();
    let mut spread = FxHashSet::default();
    loop {
        let (known, mut is_scc_spread) = (spread.len(), false);
        for &(instruction, passes_on) in &instructions {
            let is_spread = passes_on
                && instruction.registers().filter(|it| !it.is_written).any(|it| {
                    match it.is_implicit {
                        _ if is_scc(it) => is_scc_spread,
                        true => false,
                        false => is_vector(it) || spread.contains(it.name),
                    }
                });
            for written in instruction.registers().filter(|it| it.is_written) {
                if is_scc(written) {
                    is_scc_spread = is_spread;
                } else if is_spread
                    && written.is_virtual()
                    && span_of(written).is_some_and(|it| !it.is_vector())
                {
                    spread.insert(written.name);
                }
            }
        }
        if spread.len() == known {
            return spread;
        }
    }
}

/// For a name whose register a later pass picks, the usual one.
pub(super) fn stand_in(name: &str) -> Option<RegisterSpan> {
    let number = [("$sp_reg", 32), ("$fp_reg", 33)].into_iter().find(|it| it.0 == name)?.1;
    Some(RegisterSpan::new(RegisterFile::Scalar, 32 * number, 32))
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn exec(&self) -> Location {
        RegisterSpan::new(RegisterFile::Exec, 0, self.options.subtarget.wave_size).into()
    }

    pub(super) fn new_mask(&mut self) -> Location {
        self.code.register(RegisterFile::Scalar, self.options.subtarget.wave_size)
    }

    pub(super) fn is_truth(&self, location: Location) -> bool {
        location.number.is_some_and(|number| self.truths.contains(&number))
    }

    /// A new one for the values of a virtual register.
    pub(super) fn new_location(&mut self, name: &str) -> Translated<Location> {
        let class = self.function.class_of(name).unwrap_or_default();
        let span = RegisterSpan::of_class(class)
            .ok_or_else(|| Unmodelled::new(format!("the register class `{class}`")))?;
        let file = if self.spread.contains(name) { RegisterFile::Vector } else { span.file };
        Ok(match (span.range.bits, span.is_vector()) {
            (1, false) => self.new_mask(),
            (1, true) => {
                let location = self.code.register(file, 32);
                self.truths.extend(location.number);
                location
            }
            (bits, _) => self.code.register(file, bits),
        })
    }

    pub(super) fn location(&mut self, register: &RegisterOperand<'t>) -> Translated<Location> {
        let unknown = || Unmodelled::new(format!("the register `{}`", register.name));
        let whole = match (register.name, self.locations.get(register.name)) {
            (_, Some(&known)) => known,
            (name, None) if register.is_virtual() => {
                let location = self.new_location(name)?;
                *self.locations.entry(name).or_insert(location)
            }
            ("$private_rsrc_reg", _) => self.scratch_resource.ok_or_else(unknown)?,
            (name, _) => {
                RegisterSpan::of_physical(name).or(stand_in(name)).ok_or_else(unknown)?.into()
            }
        };
        match register.part {
            Some(index) => {
                WordRange::of_index(index).and_then(|it| whole.part(it)).ok_or_else(unknown)
            }
            None => Ok(whole),
        }
    }

    /// The one of this number among its explicit results.
    pub(super) fn result(
        &mut self,
        mir: &MirInstruction<'t>,
        index: usize,
    ) -> Translated<Location> {
        let register = mir.results.get(index).ok_or_else(|| unknown_form(mir))?;
        match register.name {
            "$sgpr_null" | "$sgpr_null64" => Ok(self.new_mask()),
            _ => self.location(register),
        }
    }

    pub(super) fn read(&mut self, register: &RegisterOperand<'t>) -> Translated<AsmTerm> {
        if matches!(register.name, "$sgpr_null" | "$sgpr_null64") {
            return Ok(0.into());
        } else if register.name == "$noreg" {
            let nothing = self.code.register(RegisterFile::Scalar, 32);
            return self.fill(nothing).map(|()| nothing.into());
        } else if let Some(name) = register.name.strip_prefix("$src_") {
            return Ok(AsmTerm::Word(format!("src_{}", name.trim_end_matches("_lo"))));
        }
        let location = self.location(register)?;
        if !register.is_undef || self.options.filling.is_none() || location.is_scc() {
            return Ok(location.into());
        }
        let file = if location.is_vector() { RegisterFile::Vector } else { RegisterFile::Scalar };
        let filled = self.code.register(file, location.bits());
        self.fill(filled).map(|()| filled.into())
    }

    pub(super) fn term(&mut self, operand: &MirOperand<'t>) -> Translated<AsmTerm> {
        match *operand {
            MirOperand::Register(register) => self.read(&register),
            MirOperand::Immediate(number) => Ok(number.into()),
            MirOperand::Stack { id, is_fixed } => {
                let offset = self.options.frame.offset(id, is_fixed);
                let offset = offset.ok_or_else(|| Unmodelled::new("an undeclared stack object"))?;
                Ok((i64::from(self.options.frame_start) + offset).into())
            }
            MirOperand::Block(number) => Ok(AsmTerm::Word(super::control::label(number))),
            MirOperand::Symbol(symbol) => self.symbol(symbol),
            // The driver fills these in.
            MirOperand::Other(symbol) if symbol.starts_with("&SCRATCH_RSRC_") => {
                Ok(symbol[1..].into())
            }
            _ => Err(Unmodelled::new("an operand of MIR that is no register, number or symbol")),
        }
    }

    /// The explicit one at this position.
    pub(super) fn operand(
        &mut self,
        mir: &MirInstruction<'t>,
        position: usize,
    ) -> Translated<AsmTerm> {
        self.term(mir.operands.get(position).ok_or_else(|| unknown_form(mir))?)
    }

    /// The same value in a register of this file, of at least so many bits.
    pub(super) fn in_file(
        &mut self,
        file: RegisterFile,
        term: AsmTerm,
        bits: u32,
    ) -> Translated<Location> {
        let is_vector = file == RegisterFile::Vector;
        match term {
            AsmTerm::In(own)
                if own.is_vector() == is_vector && own.span.range.first_bit % 32 == 0 =>
            {
                Ok(own)
            }
            _ => {
                let copy = self
                    .code
                    .register(file, term.location().map_or(bits, |it| it.bits().max(bits)));
                self.copy(copy, term).map(|()| copy)
            }
        }
    }

    /// For an operand that has one value for all lanes.
    pub(super) fn uniform(&mut self, term: AsmTerm) -> Translated<AsmTerm> {
        match term.is_vector() {
            true => self.in_file(RegisterFile::Scalar, term, 32).map(AsmTerm::In),
            false => Ok(term),
        }
    }

    /// For an operand that has a bit for each lane.
    pub(super) fn mask(&mut self, term: AsmTerm) -> Translated<AsmTerm> {
        let bits = self.options.subtarget.wave_size;
        self.in_file(RegisterFile::Scalar, term, bits).map(AsmTerm::In)
    }

    /// Gives a result the value of the implicit operand that is tied to it, if there is one.
    pub(super) fn copy_implicitly_tied(
        &mut self,
        result: Location,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        let tied = mir.implicit.iter().find(|it| it.is_tied && !it.is_written);
        tied.map_or(Ok(()), |old| self.read(old).and_then(|old| self.copy(result, old)))
    }

    /// The hardware writes a load's status only after a fault, and then none of its data.
    pub(super) fn prepare_for_status(
        &mut self,
        result: Location,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        if self.options.clears_status && result.number.is_some() {
            (0..result.word_count())
                .try_for_each(|index| self.copy(result.word(index), 0.into()))?;
        }
        self.copy_implicitly_tied(result, mir)
    }

    /// Makes its value undefined.
    pub(super) fn fill(&mut self, location: Location) -> Translated<()> {
        let Some(filling) = self.options.filling.filter(|_| !location.is_scc()) else {
            return Ok(());
        };
        let step =
            if location.is_vector() { PseudoStep::MoveVector } else { PseudoStep::MoveScalar };
        if location.bits() < 32 && location.number.is_none() {
            return self.copy(location, i64::from(filling).into());
        }
        for index in 0..location.word_count() {
            // Two undefined values must not cancel each other.
            let word = filling.rotate_left(self.code.line_count() as u32 * 7);
            self.step(step, [location.word(index).into(), i64::from(word).into()])?;
        }
        Ok(())
    }

    pub(super) fn fill_unwritten_parts(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        for result in mir.results.iter().filter(|it| it.is_undef && it.part.is_some()) {
            if mir.sources().all(|it| it.name != result.name) {
                let whole = self.location(&RegisterOperand { part: None, ..*result })?;
                self.fill(whole)?;
            }
        }
        Ok(())
    }
}
