//! The buffer intrinsics that convert their data, or that give a status with it.

use super::{RecordedScalar, WORD, loaded_type};
use crate::isa::effect::{BufferFormat, ConvertingAccess, FormatSource};
use crate::isa::operation::RegisterPart;
use crate::semantics::effects::{BufferForm, BufferPlace, EffectRequest};
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp};
use crate::semantics::interpreter::layout::{self, Kind, parts};
use crate::semantics::interpreter::lower::calls::Intrinsic;
use crate::semantics::interpreter::lower::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::semantics::interpreter::sites::EffectSite;
use crate::support::text::static_regex;

impl Body<'_, '_> {
    pub(super) fn converting_intrinsic(
        &mut self,
        name: &str,
        call: &Intrinsic,
    ) -> IntrinsicResults {
        let family =
            static_regex!(r"^(raw|struct)(?:\.ptr)?\.(t?)buffer\.(load|store)(\.format)?$");
        let Some(words) = family.captures(name) else { return Ok(None) };
        let is_store = &words[3] == "store";
        let (ty, reports_fault) =
            if is_store { (&call.first::<1>()?[0].ty, false) } else { loaded_type(call.result) };
        let (has_halves, bytes) = (layout::bits(ty.element()) == 16, layout::bits(ty) as u32 / 8);
        let source = match (&words[2], words.get(4)) {
            ("t", _) => FormatSource::Instruction,
            (_, Some(_)) if reports_fault || has_halves => FormatSource::Resource,
            (_, None) if reports_fault => FormatSource::Raw(bytes.min(4)),
            _ => return Ok(None),
        };
        let own_kinds: Vec<_> = parts(ty)?.iter().map(|part| part.kind).collect();
        let (kinds, part) = match source {
            FormatSource::Raw(piece) => {
                (vec![Kind::Int(8 * piece.max(1)); bytes.div_ceil(4) as usize], RegisterPart::Whole)
            }
            _ if own_kinds.iter().any(|kind| kind.bits() > 32) => return Ok(None),
            _ => (
                own_kinds.clone(),
                if has_halves { RegisterPart::Low } else { RegisterPart::Whole },
            ),
        };
        let mut format = None;
        if source == FormatSource::Instruction {
            format = Some(BufferFormat(call.immediate(call.arguments.len() - 2)? as u8 & 127));
        }
        let access = ConvertingAccess { is_store, source, components: kinds.len() as u32, part };
        let form = BufferForm { access, format, policy: self.cache_bits(call)?, reports_fault };
        let (loaded, status) = self.access_components(name, &form, &kinds, call)?;
        let loaded = if is_store { loaded } else { self.reinterpret(&loaded, own_kinds)? };
        Ok(Some(loaded.into_iter().chain(status).collect()))
    }

    /// Gives what a load gets, and its status.
    fn access_components(
        &mut self,
        name: &str,
        form: &BufferForm,
        kinds: &[Kind],
        call: &Intrinsic,
    ) -> Lowered<(Vec<ScalarRef>, Option<ScalarRef>)> {
        let (is_store, is_indexed) = (form.access.is_store, name.starts_with("struct"));
        let values = if is_store { self.recorded_scalars(call, 0)? } else { Vec::new() };
        let (first, offsets) =
            (usize::from(is_store), usize::from(is_store) + usize::from(is_indexed));
        let place = BufferPlace {
            resource: self.words(call, first)?,
            index: if is_indexed { self.element(call, first + 1)? } else { self.implied_zero() },
            scalar_offset: self.element(call, offsets + 2)?,
            is_indexed,
        };
        let start = self.element(call, offsets + 1)?;
        if place.resource.len() != 4 || start.scalar.kind != WORD {
            return Err(malformed());
        }
        let (mut loaded, mut status) = (Vec::new(), None);
        for (number, &kind) in kinds.iter().enumerate() {
            let of = form.component(number as u32, self.builder.setting.chip);
            let add = IntOp::Wrapping(OverflowingOp::Add);
            let scalar = self.with_number(add, start.scalar, of.offset.into());
            let (offset, value) = (RecordedScalar { scalar, ..start }, values.get(number).copied());
            let site = EffectSite {
                description: format!("component {number} of the `{name}`"),
                converts_buffer: true,
                ..EffectSite::default()
            };
            let answers =
                self.request_at(site, EffectRequest::buffer(&of, place.clone(), offset, value));
            if !is_store {
                loaded.push(self.answer(answers, of.byte, kind));
            }
            if form.reports_fault && number == 0 {
                status = Some(self.status(answers));
            }
        }
        Ok((loaded, status))
    }
}
