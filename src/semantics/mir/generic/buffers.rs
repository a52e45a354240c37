//! AMDGPU's generic opcodes for buffers, each of which stands for a raw or a structured intrinsic.
//!
//! Their registers are any data, the resource, the index and two offsets. Their immediates are a
//! third offset, any format, the cache policy, and whether the index counts.

use itertools::Itertools;

use super::floats::is_float_update;
use super::values::{LiftedType, LiftedValue};
use super::{GenericInstruction, LiftedResults, Lifter, WORD};

/// An opcode's name, taken apart.
struct BufferOpcode<'n> {
    is_typed: bool,
    /// `load`, `store` or `atomic`.
    verb: &'n str,
    /// Such as `ubyte`, `format` or `cond_sub_u32`.
    detail: &'n str,
    has_halves: bool,
    has_status: bool,
}

impl<'n> BufferOpcode<'n> {
    fn named(name: &'n str) -> Option<Self> {
        let (family, rest) = name.strip_prefix("amdgpu_")?.split_once('_')?;
        let plain = rest.trim_end_matches("_tfe").trim_end_matches("_d16");
        let (verb, detail) = plain.split_once('_').unwrap_or((plain, ""));
        ["buffer", "tbuffer"].contains(&family).then_some(Self {
            is_typed: family == "tbuffer",
            verb,
            detail,
            has_halves: rest.ends_with("_d16"),
            has_status: rest.ends_with("_tfe"),
        })
    }

    /// Without `llvm.`.
    fn intrinsic(&self, has_index: bool) -> String {
        let (family, verb) = (if has_index { "struct" } else { "raw" }, self.verb);
        match (self.is_typed, verb, self.detail) {
            (true, ..) => format!("amdgcn.{family}.tbuffer.{verb}"),
            (_, "atomic", detail) | (_, _, detail @ "format") => {
                format!("amdgcn.{family}.buffer.{verb}.{}", detail.replace('_', "."))
            }
            _ => format!("amdgcn.{family}.buffer.{verb}"),
        }
    }
}

/// The type in memory of an access whose opcode ends in this word, if that is less than a word.
fn narrow_type(ending: &str) -> Option<LiftedType> {
    match ending {
        "ubyte" | "sbyte" | "byte" => Some(LiftedType::int(8)),
        "ushort" | "sshort" | "short" => Some(LiftedType::int(16)),
        _ => None,
    }
}

fn extension(ending: &str) -> &'static str {
    if matches!(ending, "sbyte" | "sshort") { "sext" } else { "zext" }
}

impl Lifter<'_, '_> {
    pub(super) fn buffer_access(&mut self, name: &str, it: &GenericInstruction) -> LiftedResults {
        if let Some(ending) = name.strip_prefix("amdgpu_s_buffer_load") {
            let ([resource, offset], to) = (it.take()?, it.result(0)?);
            let (ending, policy) =
                (ending.trim_start_matches('_'), WORD.constant(it.immediate(0)?));
            let ty = narrow_type(ending).unwrap_or(to);
            let loaded = self.ir.call("amdgcn.s.buffer.load", ty, &[resource, offset, &policy]);
            return Ok(Some(vec![self.ir.resize(extension(ending), &loaded, to)]));
        }
        let Some(opcode) = BufferOpcode::named(name) else { return Ok(None) };
        self.buffer_call(&opcode, it).ok_or_else(|| it.malformed()).map(Some)
    }

    fn buffer_call(
        &mut self,
        opcode: &BufferOpcode,
        it: &GenericInstruction,
    ) -> Option<Vec<LiftedValue>> {
        let (data, [resource, index, offset, scalar_offset]) = it.sources.split_last_chunk()?;
        let [constant, ref settings @ .., has_index] = it.mir.immediates().collect_vec()[..] else {
            return None;
        };
        let (name, narrow) = (opcode.intrinsic(has_index != 0), narrow_type(opcode.detail));
        let packing = self.component_packing(opcode.has_halves);
        let is_float = opcode.verb == "atomic" && is_float_update(opcode.detail);
        let typed = |ty: LiftedType| if is_float { ty.as_float() } else { narrow.unwrap_or(ty) };
        // Three halves are padded to four, so only the access tells how many there are.
        let halves = it.mir.access().map(|access| LiftedType::from(access.ty).bits() / 16);
        let mut arguments = Vec::new();
        for value in data {
            arguments.push(match opcode.has_halves {
                true => self.unpacked(value, packing, halves?)?,
                false => self.ir.cast(value, typed(value.ty)),
            });
        }
        let offset = self.ir.with_number("add", offset, constant.into());
        let index = Some(index).filter(|_| has_index != 0);
        arguments
            .extend([resource].into_iter().chain(index).chain([&offset, scalar_offset]).cloned());
        arguments.extend(settings.iter().map(|it| WORD.constant(it)));
        let Some(&to) = it.results.first() else {
            self.ir.call_without_result(&name, &arguments);
            return Some(Vec::new());
        };
        let (call, borrowed) = ((&*name, &arguments[..]), arguments.iter().collect_vec());
        Some(vec![match (opcode.has_status, narrow) {
            _ if opcode.has_halves => self.load_components(call, (packing, halves?), false, to)?,
            (true, None) => {
                let count = packing.count_in(to.bits()).checked_sub(1).filter(|&it| it > 0)?;
                self.load_components(call, (packing, count), true, to)?
            }
            (true, Some(narrow)) => {
                let mut both = self.call_for_struct(&name, &[narrow, WORD], &borrowed);
                both[0] = self.ir.resize(extension(opcode.detail), &both[0], WORD);
                self.ir.join(&both, to)
            }
            (false, _) => {
                let loaded = self.ir.call(&name, typed(to), &borrowed);
                self.ir.resize(extension(opcode.detail), &loaded, to)
            }
        }])
    }
}
