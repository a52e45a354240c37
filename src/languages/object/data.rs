//! The variables and constants of a code object as directives, and the names for their addresses.
//!
//! A variable keeps its name, by which it gets the address that the IR has for it. Each section of
//! constants is there once more as a whole: some constants have no symbol, and a folded offset may
//! point outside its own.

use std::fmt::Write;
use std::ops::Range;

use itertools::Itertools;
use object::SectionKind;

use super::elf::{Base, CodeObject, Relocation};
use super::quoted;

/// `R_AMDGPU_ABS64` and `R_AMDGPU_RELATIVE64`.
const POINTER_RELOCATIONS: [u32; 2] = [3, 13];
const BYTES_ON_A_LINE: usize = 64;

pub(super) fn label(address: u64) -> String {
    format!(".LBB_{address:x}")
}

impl CodeObject<'_> {
    /// A symbol, and how far after it the address is.
    pub(super) fn name_for(&self, address: u64) -> Option<(String, i64)> {
        let section = self.section_at(address)?;
        let distance = |start: u64| address.wrapping_sub(start).cast_signed();
        let mut symbols =
            self.symbols.iter().filter(|it| section.extent.contains(&it.extent.start));
        match symbols.clone().find(|it| it.extent.start == address && !it.name.ends_with(".kd")) {
            Some(symbol) => Some((quoted(symbol.name), 0)),
            None if section.is_constant() => {
                Some((label(section.extent.start), distance(section.extent.start)))
            }
            None => {
                let around = symbols.find(|symbol| symbol.extent.contains(&address))?;
                Some(match section.kind {
                    SectionKind::Text => (label(address), 0),
                    _ => (quoted(around.name), distance(around.extent.start)),
                })
            }
        }
    }

    /// What a pointer in memory points to.
    pub(super) fn pointee(&self, relocation: Relocation) -> Option<(String, i64)> {
        match relocation.base {
            _ if !POINTER_RELOCATIONS.contains(&relocation.kind) => None,
            Base::Symbol(name) => Some((quoted(name), relocation.addend)),
            Base::Address(start) => self.name_for(start.wrapping_add_signed(relocation.addend)),
        }
    }
}

pub(super) fn objects(object: &CodeObject) -> String {
    let variables = object.symbols.iter().filter(|it| !it.is_function && !it.name.ends_with(".kd"));
    let variables = variables.map(|symbol| (quoted(symbol.name), &symbol.extent));
    let pools = object.sections.iter().filter(|section| section.is_constant());
    let pools = pools.map(|section| (label(section.extent.start), &section.extent));
    let mut text = "\t.data\n".to_owned();
    for (name, extent) in variables.chain(pools) {
        let _ = write!(text, "\t.p2align 8\n{name}:\n{}", contents(object, extent.clone()));
    }
    text
}

fn contents(object: &CodeObject, Range { mut start, end }: Range<u64>) -> String {
    let mut text = String::new();
    for (&place, &relocation) in object.relocations.range(start..end) {
        text += &bytes(object, start..place);
        text += &match object.pointee(relocation) {
            Some((name, offset)) => format!("\t.quad {name}{offset:+}\n"),
            None => "\t.unresolved_relocation\n".to_owned(),
        };
        start = place.saturating_add(8);
    }
    text + &bytes(object, start..end)
}

fn bytes(object: &CodeObject, extent: Range<u64>) -> String {
    let (size, stored) = (extent.end.saturating_sub(extent.start), object.bytes_from(extent.start));
    let Some(stored) = stored.get(..size as usize) else { return format!("\t.zero {size}\n") };
    let lines = stored.chunks(BYTES_ON_A_LINE);
    lines.map(|line| format!("\t.byte {}\n", line.iter().join(","))).collect()
}
