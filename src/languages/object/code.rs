//! Gives disassembled instructions their labels and symbols back.
//!
//! An address that cannot be traced to its symbol becomes a directive that nothing knows. So code
//! that reaches it gets no verdict, where it would otherwise get a false one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::data::label;
use super::elf::{Base, CodeObject, ElfSymbol, Relocation};
use super::quoted;
use crate::isa::alu::ValueType;
use crate::isa::operation::ControlOperation;
use crate::isa::{Class, Mnemonic, Row};
use crate::support::text::static_regex;

const UNRESOLVED: &str = ".unresolved_address";
/// How many instructions after `s_getpc` the two halves of its offset may be added.
const REACH_OF_GETPC: usize = 6;
/// Where a kernel starts whose arguments were preloaded.
const PRELOAD_ENTRY: u64 = 256;
/// The last register that `.AMDGPU.config` has for each function.
const SPILLED_VGPRS: u32 = 8;

struct DisassembledLine {
    address: u64,
    text: String,
    control: Option<ControlOperation>,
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

fn parse(object: &CodeObject, disassembly: &str) -> BTreeMap<u64, DisassembledLine> {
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
            let control = Mnemonic::of_line(&text).control();
            lines.insert(address, DisassembledLine { address, text, control, words });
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

fn body(object: &CodeObject, function: &ElfSymbol, mut lines: Vec<DisassembledLine>) -> String {
    let mut targets = BTreeSet::new();
    for index in 0..lines.len() {
        let line = &mut lines[index];
        if let Some(target) = line.branch_target() {
            line.set_last_operand(&label(target));
            targets.insert(target);
        } else if matches!(line.control, Some(ControlOperation::GetPc)) {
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
    for line in lines {
        let (address, instruction) = (line.address, &line.text);
        text.extend((Some(address) == entry).then_some("\t.p2align 8\n"));
        text.extend(targets.contains(&address).then(|| format!("{}:\n", label(address))));
        if !(entry.is_some_and(|entry| address < entry) && line.is_padding()) {
            let _ = writeln!(text, "\t{instruction}");
        }
    }
    text
}

impl DisassembledLine {
    /// The operand counts words from the next instruction.
    fn branch_target(&self) -> Option<u64> {
        use ControlOperation::{Branch, BranchIf, Call};
        let is_branch = matches!(self.control, Some(Branch | BranchIf { .. } | Call))
            && self.last_number().is_some();
        let words = *self.words.first().filter(|_| is_branch)? as i16;
        Some(self.address.wrapping_add_signed(4 + 4 * i64::from(words)))
    }

    fn is_padding(&self) -> bool {
        matches!(self.control, Some(ControlOperation::Idle)) && self.last_number() == Some(0)
    }

    fn last_number(&self) -> Option<i64> {
        self.text.rsplit(' ').next()?.parse().ok()
    }

    /// Whether it adds a literal to this SGPR, with or without the carry.
    fn adds_to(&self, sgpr: &str, with_carry: bool) -> bool {
        let is_sum = |row: &Row| {
            row.class() == Class::IntegerAdd
                && row.signature().reads_scc == with_carry
                && row.alu().is_some_and(|it| it.formula.output == ValueType::Bits(32))
        };
        let operands = self.text.split_once(' ').map_or("", |(_, operands)| operands);
        self.words.len() == 2
            && operands.starts_with(&format!("s{sgpr}, s{sgpr}, "))
            && Mnemonic::of_line(&self.text).any_row().is_some_and(is_sum)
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
fn relocate(object: &CodeObject, lines: &mut [DisassembledLine]) -> Option<Option<u64>> {
    let pair = static_regex!(r"s\[([0-9]+):([0-9]+)\]").captures(&lines[0].text)?.extract::<2>().1;
    let adding = |sgpr, with_carry| {
        lines.iter().take(REACH_OF_GETPC).position(|line| line.adds_to(sgpr, with_carry))
    };
    let (low, high) = (adding(pair[0], false)?, adding(pair[1], true)?);
    let counter = lines[0].address.wrapping_add(4);
    // A relocation counts from its literal, and the sum from the instruction after `s_getpc`.
    let lead =
        |line: &DisassembledLine| line.address.wrapping_add(4).wrapping_sub(counter).cast_signed();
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
