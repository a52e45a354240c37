//! Gives disassembled instructions their labels and symbols back.
//!
//! An address that cannot be traced to its symbol becomes a directive that nothing knows. So code
//! that reaches it gets no verdict, where it would otherwise get a false one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::data::label;
use super::elf::{Base, CodeObject, Relocation, Symbol};
use super::quoted;
use crate::support::text::static_regex;

const UNRESOLVED: &str = ".unresolved_address";
/// How many instructions after `s_getpc` the two halves of its offset may be added.
const REACH_OF_GETPC: usize = 6;
/// Where a kernel starts whose arguments were preloaded.
const PRELOAD_ENTRY: u64 = 256;
/// The last register that `.AMDGPU.config` has for each function.
const SPILLED_VGPRS: u32 = 8;

struct Line {
    address: u64,
    text: String,
    /// Its encoding. A literal is the second.
    words: Vec<u32>,
}

pub(super) fn functions(object: &CodeObject, disassembly: &str) -> String {
    let mut lines = parse(object, disassembly);
    let functions: Vec<_> = object.symbols.iter().filter(|symbol| symbol.is_function).collect();
    let mut configs = configs(object);
    if configs.len() != functions.len() {
        configs = vec![String::new(); functions.len()];
    }
    let mut text = String::new();
    for (number, (function, config)) in functions.into_iter().zip(configs).enumerate() {
        let name = quoted(function.name);
        let own = lines.extract_if(function.extent.clone(), |_, _| true).map(|(_, line)| line);
        let body = body(object, function, own.collect());
        let _ = write!(text, "{config}\t.text\n\t.p2align 8\n\t.type {name},@function\n{name}:\n");
        let _ = writeln!(text, "{body}.Lfunc_end{number}:");
    }
    text
}

fn parse(object: &CodeObject, disassembly: &str) -> BTreeMap<u64, Line> {
    let instruction = static_regex!(r"^\s+(\S.*?)\s*// ([0-9A-F]+):((?: [0-9A-F]{8})*)");
    let (mut shift, mut lines) = (0, BTreeMap::new());
    for line in disassembly.lines() {
        if let Some(name) = line.strip_prefix("Disassembly of section ") {
            let section = object.sections.iter().find(|it| Some(it.name) == name.strip_suffix(':'));
            shift = section.map_or(0, |section| section.shift);
        } else if let Some((_, [text, address, words])) =
            instruction.captures(line).map(|it| it.extract())
        {
            let address = u64::from_str_radix(address, 16).unwrap_or(0).wrapping_add(shift);
            let words =
                words.split(' ').filter_map(|it| u32::from_str_radix(it, 16).ok()).collect();
            // `lit` marks a literal whose value could have been an inline constant.
            let text = static_regex!(r"\blit\((\w+)\)").replace_all(text, "$1").into_owned();
            lines.insert(address, Line { address, text, words });
        }
    }
    lines
}

/// Without a descriptor, each function has pairs of a hardware register and its value.
fn configs(object: &CodeObject) -> Vec<String> {
    let section = object.sections.iter().find(|section| section.name == ".AMDGPU.config");
    let words = section.map_or(&[][..], |section| section.bytes).as_chunks().0;
    let words: Vec<_> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let groups = words.as_chunks().0.split_inclusive(|&[register, _]| register == SPILLED_VGPRS);
    let directives = |pairs: &[[u32; 2]]| {
        let values = pairs.as_flattened().iter().map(|word| format!("\t.long {word}\n"));
        format!("\t.section .AMDGPU.config\n{}", String::from_iter(values))
    };
    groups.map(directives).collect()
}

fn body(object: &CodeObject, function: &Symbol, mut lines: Vec<Line>) -> String {
    let mut targets = BTreeSet::new();
    for index in 0..lines.len() {
        let line = &mut lines[index];
        if let Some(target) = line.branch_target() {
            line.set_last_operand(&label(target));
            targets.insert(target);
        } else if line.text.starts_with("s_getpc_b64") {
            match relocate(object, &mut lines[index..]) {
                Some(target) => targets.extend(target),
                None => lines[index].text = UNRESOLVED.to_owned(),
            }
        } else if let Some(relocation) =
            line.relocation(object).filter(|_| !line.text.contains('@'))
        {
            match absolute(relocation) {
                Some(operand) => line.set_last_operand(&operand),
                None => line.text = UNRESOLVED.to_owned(),
            }
        }
    }
    let mut own = object.descriptors().filter(|(kernel, _)| *kernel == function.name);
    let entry = function.extent.start.saturating_add(PRELOAD_ENTRY);
    let entry = own.any(|(_, descriptor)| descriptor.preloads_arguments()).then_some(entry);
    let mut text = String::new();
    for Line { address, text: instruction, .. } in lines {
        text.extend((Some(address) == entry).then_some("\t.p2align 8\n"));
        text.extend(targets.contains(&address).then(|| format!("{}:\n", label(address))));
        if !(entry.is_some_and(|entry| address < entry) && instruction == "s_nop 0") {
            let _ = writeln!(text, "\t{instruction}");
        }
    }
    text
}

impl Line {
    /// The operand counts words from the next instruction.
    fn branch_target(&self) -> Option<u64> {
        let is_branch =
            static_regex!(r"^s_(c?branch(_\w+)? |call_b64 .*, )-?[0-9]+$").is_match(&self.text);
        let words = *self.words.first().filter(|_| is_branch)? as i16;
        Some(self.address.wrapping_add_signed(4 + 4 * i64::from(words)))
    }

    fn relocation<'f>(&self, object: &CodeObject<'f>) -> Option<Relocation<'f>> {
        let end = self.address.saturating_add(4 * self.words.len() as u64);
        object.relocations.range(self.address..end).next().map(|(_, &relocation)| relocation)
    }

    fn set_last_operand(&mut self, operand: &str) {
        self.text.truncate(self.text.rfind(' ').map_or(0, |space| space + 1));
        self.text += operand;
    }
}

/// `R_AMDGPU_ABS32_LO`, `_HI` and `R_AMDGPU_ABS32`.
fn absolute(Relocation { kind, base, addend }: Relocation) -> Option<String> {
    let Base::Symbol(name) = base else { return None };
    let specifier = match kind {
        1 | 6 if name.starts_with("SCRATCH_RSRC") => return Some(name.to_owned()),
        1 | 6 => "lo",
        2 => "hi",
        _ => return None,
    };
    Some(format!("{}@abs32@{specifier}{addend:+}", quoted(name)))
}

/// Rewrites the offset that is added to an `s_getpc`, which is the first of `lines`. Gives the
/// address that they come to, if that is known yet.
fn relocate(object: &CodeObject, lines: &mut [Line]) -> Option<Option<u64>> {
    let pair = static_regex!(r"s\[([0-9]+):([0-9]+)\]").captures(&lines[0].text)?.extract::<2>().1;
    let adding = |mnemonics: [&str; 2], register: &str| {
        let starts = mnemonics.map(|it| format!("{it} s{register}, s{register}, "));
        let adds = |line: &Line| {
            line.words.len() == 2 && starts.iter().any(|it| line.text.starts_with(it))
        };
        lines.iter().take(REACH_OF_GETPC).position(adds)
    };
    let low = adding(["s_add_u32", "s_add_co_u32"], pair[0])?;
    let high = adding(["s_addc_u32", "s_add_co_ci_u32"], pair[1])?;
    let counter = lines[0].address.wrapping_add(4);
    // A relocation counts from its literal, and the sum from the instruction after `s_getpc`.
    let lead = |line: &Line| line.address.wrapping_add(4).wrapping_sub(counter).cast_signed();
    let target =
        match lines[low].relocation(object) {
            Some(Relocation { base: Base::Symbol(_), .. }) => None,
            Some(Relocation { base: Base::Address(start), addend, .. }) => {
                Some(start.wrapping_add_signed(addend.wrapping_sub(lead(&lines[low]))))
            }
            None => Some(counter.wrapping_add(
                u64::from(lines[high].words[1]) << 32 | u64::from(lines[low].words[1]),
            )),
        };
    let is_in_table = |address| object.section_at(address).is_some_and(|it| it.name == ".got");
    let (specifier, (name, offset)) = match (lines[low].relocation(object), target) {
        (Some(Relocation { kind, base: Base::Symbol(name), addend }), _) => {
            let offset = addend.wrapping_sub(lead(&lines[low]));
            (specifier_of(kind)?, (quoted(name), offset))
        }
        (_, Some(entry)) if is_in_table(entry) => {
            ("gotpcrel32", object.pointee(*object.relocations.get(&entry)?).filter(|it| it.1 == 0)?)
        }
        (_, target) => ("rel32", object.name_for(target?)?),
    };
    for (index, half) in [(low, "lo"), (high, "hi")] {
        let addend = offset.wrapping_add(lead(&lines[index]));
        lines[index].set_last_operand(&format!("{name}@{specifier}@{half}{addend:+}"));
    }
    Some(target)
}

/// `R_AMDGPU_GOTPCREL32_LO` and `R_AMDGPU_REL32_LO`.
fn specifier_of(kind: u32) -> Option<&'static str> {
    match kind {
        8 => Some("gotpcrel32"),
        10 => Some("rel32"),
        _ => None,
    }
}
