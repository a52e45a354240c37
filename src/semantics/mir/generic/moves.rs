//! The opcodes that only make, copy, cut and join values.

use itertools::Itertools;

use super::values::{LiftedType, LiftedValue, Scalar, piece_size};
use super::{GenericInstruction, LiftedResults, Lifter, Translated};
use crate::isa::opcode::{Pseudo, TargetOpcode};
use crate::isa::operation::{ControlOperation, CrossLaneOperation};
use crate::isa::{Class, Meaning};
use crate::languages::mir::{
    MirOperand, MirRelocation, RegisterFile, RegisterOperand, RegisterSpan, WordRange,
};

const TRUTH: LiftedType = LiftedType::int(1);

impl Lifter<'_, '_> {
    pub(super) fn movement(&mut self, name: &str, it: &GenericInstruction) -> LiftedResults {
        let Some(&to) = it.results.first() else { return Ok(None) };
        let first = || it.take::<1>().map(|[first]| first);
        let value = match name {
            "implicit_def" | "poison" => self.ir.undefined(to),
            "constant" | "fconstant" => self.constant(it)?,
            "freeze" => self.ir.value(to, format_args!("freeze {}", first()?)),
            "bitcast" | "assert_align" | "constant_fold_barrier" => self.ir.cast(first()?, to),
            "anyext" => self.ir.any_extend(first()?, to),
            "zext" | "sext" | "trunc" => {
                let known = if name == "trunc" { &["nuw", "nsw"][..] } else { &["nneg"] };
                let source = self.ir.cast(first()?, first()?.ty.as_int());
                self.ir.convert(
                    &format!("{name} {}", self.flags(it.mir, known)),
                    &source,
                    to.as_int(),
                )
            }
            "ptrtoint" | "inttoptr" => self.ir.convert(name, first()?, to),
            "addrspace_cast" => self.ir.convert("addrspacecast", first()?, to),
            "select" => self.selection(it)?,
            "merge_values" | "build_vector" | "concat_vectors" => {
                let unit = piece_size([first()?.ty.bits()], first()?.ty);
                let pieces = it.sources.iter().flat_map(|it| self.ir.split(it, unit)).collect_vec();
                self.ir.join(&pieces, to)
            }
            "build_vector_trunc" => {
                let pieces =
                    it.sources.iter().map(|it| self.ir.cast(it, to.element())).collect_vec();
                self.ir.join(&pieces, to)
            }
            "unmerge_values" => {
                let unit = piece_size([first()?.ty.bits()], to);
                let pieces = self.ir.split(first()?, unit);
                let chunks = pieces.chunks((to.bits() / unit) as usize);
                return Ok(Some(chunks.map(|own| self.ir.join(own, to)).collect()));
            }
            "extract" => {
                self.ir.extract(first()?, it.immediate(0)?, to).ok_or_else(|| it.malformed())?
            }
            "insert" => {
                let [into, part] = it.take()?;
                self.ir.insert(into, it.immediate(0)?, part).ok_or_else(|| it.malformed())?
            }
            "extract_vector_elt" => {
                let [vector, index] = it.take()?;
                let index = self.lane_index(index, vector.ty);
                self.ir.value(vector.ty.element(), format_args!("extractelement {vector}, {index}"))
            }
            "insert_vector_elt" => {
                let [vector, element, index] = it.take()?;
                let (element, index) =
                    (self.ir.cast(element, to.element()), self.lane_index(index, to));
                self.ir.value(to, format_args!("insertelement {vector}, {element}, {index}"))
            }
            "shuffle_vector" => self.shuffle(it)?,
            "amdgpu_readanylane" => self.ir.call("amdgcn.readfirstlane", to, &[first()?]),
            "amdgpu_copy_vcc_scc" => self.ir.cast(first()?, TRUTH),
            "amdgpu_copy_scc_vcc" => {
                let mask = self.ballot(first()?);
                let any = self.ir.compare("icmp ne", &mask, &mask.ty.constant(0));
                self.ir.resize("zext", &any, to)
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![value]))
    }

    fn constant(&mut self, it: &GenericInstruction) -> Translated<LiftedValue> {
        let to = it.result(0)?;
        Ok(match it.mir.operands[..] {
            [MirOperand::Constant(ty, text)] if ty.starts_with('i') => to.as_int().constant(text),
            [MirOperand::Constant(ty, text)] => {
                self.ir.value(to, format_args!("bitcast {ty} {text} to {to}"))
            }
            [MirOperand::Symbol(symbol)] if symbol.relocation == MirRelocation::Absolute => {
                self.symbol(symbol, to)
            }
            [MirOperand::Immediate(number)] => to.as_int().constant(number),
            _ => return Err(it.malformed()),
        })
    }

    fn selection(&mut self, it: &GenericInstruction) -> Translated<LiftedValue> {
        let [condition, a, b] = it.take()?;
        let (condition, flags) = (self.truth(condition), self.fast_math(it.mir));
        if flags.is_empty() || !matches!(a.ty.scalar, Scalar::Int(16 | 32 | 64)) {
            return Ok(self.ir.select(&condition, a, b));
        }
        let [a, b] = [a, b].map(|it| self.ir.cast(it, it.ty.as_float()));
        Ok(self.ir.value(a.ty, format_args!("select {flags} {condition}, {a}, {b}")))
    }

    fn lane_index(&mut self, index: &LiftedValue, vector: LiftedType) -> LiftedValue {
        if self.ir.makes_poison() {
            return index.clone();
        }
        let wide = self.ir.resize("zext", index, LiftedType::int(64));
        self.ir.with_number("urem", &wide, vector.lanes.unwrap_or(1).into())
    }

    fn shuffle(&mut self, it: &GenericInstruction) -> Translated<LiftedValue> {
        let to = it.result(0)?;
        let all = it.sources.iter().flat_map(|it| self.ir.split(it, it.ty.width())).collect_vec();
        let lane = |index: &str| match index.trim().parse::<usize>() {
            Ok(index) => all.get(index).cloned().ok_or_else(|| it.malformed()),
            Err(_) => Ok(self.ir.undefined(to.element())),
        };
        let lanes: Vec<_> = it.applied()?.split(',').map(lane).try_collect()?;
        Ok(self.ir.join(&lanes, to))
    }

    pub(super) fn pseudo(&mut self, pseudo: Pseudo, it: &GenericInstruction) -> LiftedResults {
        let ranges = it.mir.operands.iter().filter_map(|operand| match operand {
            MirOperand::Index(index) => WordRange::of_index(index),
            _ => None,
        });
        let value = match pseudo {
            Pseudo::Copy => self.copy(it)?,
            Pseudo::SymbolAddress => self.symbol_address(it)?,
            Pseudo::ImplicitDef => self.ir.undefined(it.result(0)?),
            Pseudo::RegSequence => {
                let mut all = self.ir.undefined(it.result(0)?);
                for (source, range) in it.sources.iter().zip(ranges) {
                    let part = self.ir.cast(source, LiftedType::int(range.bits));
                    all = self
                        .ir
                        .insert(&all, range.first_bit, &part)
                        .ok_or_else(|| it.malformed())?;
                }
                all
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![value]))
    }

    /// The few instructions of the target's that passes put among generic ones to move a value.
    pub(super) fn selected(&mut self, it: &GenericInstruction) -> LiftedResults {
        let Some(opcode) = TargetOpcode::named(it.mir.opcode, self.subtarget.chip) else {
            return Ok(None);
        };
        Ok(Some(match (opcode.row.meaning, &it.mir.operands[..]) {
            (Meaning::Control(ControlOperation::Idle), _) => Vec::new(),
            (Meaning::CrossLane(CrossLaneOperation::ReadFirstLane), _) => {
                let [source] = it.take()?;
                vec![self.ir.call("amdgcn.readfirstlane", source.ty, &[source])]
            }
            (_, [_]) if opcode.row.class() == Class::Move && opcode.moves_whole_words() => {
                vec![self.copy(it)?]
            }
            _ => return Ok(None),
        }))
    }

    fn copy(&mut self, it: &GenericInstruction) -> Translated<LiftedValue> {
        let ([to], [MirOperand::Register(from)]) = (&it.mir.results[..], &it.mir.operands[..])
        else {
            return self.constant(it);
        };
        let ([value], ty) = (it.take()?, it.result(0)?);
        Ok(if self.is_lane_mask(from) && self.is_whole_mask(to) {
            self.mask_of(value)
        } else if self.is_whole_mask(from) && self.is_lane_mask(to) {
            let mask = self.ir.cast(value, LiftedType::int(value.ty.bits()));
            self.ir.call("amdgcn.inverse.ballot", TRUTH, &[&mask])
        } else if RegisterSpan::of_physical(from.name)
            .is_some_and(|it| it.file == RegisterFile::Scc)
        {
            self.ir.resize("zext", value, ty.as_int())
        } else {
            value.clone()
        })
    }

    /// Whether it holds a truth value for each lane, as a bit of a mask.
    pub(super) fn is_lane_mask(&self, register: &RegisterOperand) -> bool {
        let is_in_word = match self.function.class_of(register.name) {
            Some("sgpr" | "vgpr") => true,
            class => class
                .and_then(RegisterSpan::of_class)
                .is_some_and(|it| it.is_vector() && it.range.bits > 1),
        };
        register.is_virtual() && self.type_of(register) == Ok(TRUTH) && !is_in_word
    }

    /// Whether it is a scalar register with a bit for each lane, and no type.
    fn is_whole_mask(&self, register: &RegisterOperand) -> bool {
        let of_class = || RegisterSpan::of_class(self.function.class_of(register.name)?);
        let span = RegisterSpan::of_physical(register.name).or_else(of_class);
        self.function.type_of(register.name).is_none()
            && span.is_some_and(|it| !it.is_vector() && it.range.bits == self.subtarget.wave_size)
    }

    pub(super) fn ballot(&mut self, truth: &LiftedValue) -> LiftedValue {
        self.ir.call("amdgcn.ballot", LiftedType::int(self.subtarget.wave_size), &[truth])
    }

    /// The bits of the inactive lanes are undefined.
    pub(super) fn mask_of(&mut self, truth: &LiftedValue) -> LiftedValue {
        let (own, active) = (self.ballot(truth), self.ballot(&TRUTH.constant("true")));
        let (inactive, garbage) =
            (self.ir.with_number("xor", &active, -1), self.ir.undefined(own.ty));
        let others = self.ir.binary("and", &inactive, &garbage);
        self.ir.binary("or", &own, &others)
    }
}
