//! A machine function as llc prints it: its settings, its stack objects and its blocks.
//!
//! MIR that a person has written may leave much unsaid. `llc -run-pass=none` spells that out.

use rustc_hash::FxHashMap;

use super::Document;
use super::instruction::MirInstruction;
use super::register::{LowLevelType, RegisterOperand, RegisterSpan, WordRange};
use crate::support::text::static_regex;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the line `{0}` of MIR")]
pub(crate) struct UnreadableMir(String);

#[derive(Debug)]
pub(crate) struct MachineBlock<'t> {
    pub number: u32,
    /// `None` if they go without saying.
    pub successors: Option<Vec<u32>>,
    /// A bundle's members follow its header.
    pub instructions: Vec<MirInstruction<'t>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StackObject {
    pub id: u32,
    /// The caller has put it there.
    pub is_fixed: bool,
    /// Unless it is fixed, it means nothing until the frame is laid out.
    pub offset: i64,
    /// Its place among the local objects, if that is settled earlier.
    pub local_offset: Option<i64>,
    pub size: u32,
    pub alignment: u32,
}

#[derive(Debug)]
pub(crate) struct MachineFunction<'t> {
    pub name: String,
    /// The YAML before its body.
    header: &'t str,
    pub stack: Vec<StackObject>,
    pub blocks: Vec<MachineBlock<'t>>,
    /// For each virtual register, what its mentions say of its class and type.
    declarations: FxHashMap<String, (Option<&'t str>, Option<LowLevelType>)>,
}

impl<'t> MachineFunction<'t> {
    /// `document` is one of those of `text`.
    pub fn parse(text: &'t str, document: &Document) -> Result<Self, UnreadableMir> {
        let header = &text[document.span.start..document.body.start.max(document.span.start)];
        let blocks = blocks(&text[document.body.clone()])?;
        let mut declarations = FxHashMap::<_, (Option<_>, Option<_>)>::default();
        let instructions = blocks.iter().flat_map(|block| &block.instructions);
        for register in instructions.flat_map(|it| it.registers()).filter(|it| it.is_virtual()) {
            let (class, ty) = declarations.entry(register.name.to_owned()).or_default();
            (*class, *ty) = (class.or(register.class), ty.or(register.ty));
        }
        for entry in section(header, "registers").split("- {") {
            let known = field(entry, "id").and_then(|id| declarations.get_mut(&format!("%{id}")));
            known.into_iter().for_each(|(class, _)| *class = class.or(field(entry, "class")));
        }
        let stack = [("fixedStack", true), ("stack", false)]
            .into_iter()
            .flat_map(|(key, is_fixed)| stack_objects(section(header, key), is_fixed));
        Ok(Self {
            name: document.name.clone(),
            header,
            stack: stack.collect(),
            blocks,
            declarations,
        })
    }

    /// The value of a key at any depth of the YAML, without quotes.
    pub fn setting(&self, key: &str) -> Option<&'t str> {
        let mut lines = self.header.lines();
        let value =
            lines.find_map(|line| line.trim_start().strip_prefix(key)?.strip_prefix(':'))?;
        Some(value.trim().trim_matches('\''))
    }

    pub fn switch(&self, key: &str) -> Option<bool> {
        self.setting(key).map(|value| value == "true")
    }

    /// The physical registers whose inactive lanes it uses, as passes have recorded them.
    pub fn whole_wave_registers(&self) -> impl Iterator<Item = RegisterSpan> {
        let list = static_regex!(r"wwmReservedRegs:(\s+- \S+)+").find(self.header);
        list.into_iter()
            .flat_map(|it| it.as_str().split('\''))
            .filter_map(RegisterSpan::of_physical)
    }

    /// The register in which it is given an input such as `dispatchPtr`, and the mask of its bits.
    pub fn argument(&self, key: &str) -> Option<(&'t str, Option<u32>)> {
        let entry = self.setting(key)?;
        Some((field(entry, "reg")?, field(entry, "mask").and_then(|mask| mask.parse().ok())))
    }

    pub fn instructions(&self) -> impl Iterator<Item = &MirInstruction<'t>> + Clone {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn class_of(&self, register: &str) -> Option<&'t str> {
        self.declarations.get(register)?.0
    }

    /// A physical register, or the part of its class that a virtual one names.
    pub fn span_of(&self, register: &RegisterOperand) -> Option<RegisterSpan> {
        let of_class = || RegisterSpan::of_class(self.class_of(register.name)?);
        let whole = RegisterSpan::of_physical(register.name).or_else(of_class)?;
        let range = register.part.map_or(Some(whole.range), WordRange::of_index)?;
        Some(RegisterSpan { range, ..whole })
    }

    pub fn type_of(&self, register: &str) -> Option<LowLevelType> {
        self.declarations.get(register)?.1
    }

    pub fn registers(&self) -> impl Iterator<Item = &RegisterOperand<'t>> {
        self.instructions().flat_map(MirInstruction::registers)
    }
}

fn blocks(body: &str) -> Result<Vec<MachineBlock<'_>>, UnreadableMir> {
    let mut blocks: Vec<MachineBlock> = Vec::new();
    for line in body.lines().map(str::trim) {
        let unreadable = || UnreadableMir(line.to_owned());
        if let Some(header) = static_regex!(r"^bb\.([0-9]+)").captures(line) {
            let number = header[1].parse().map_err(|_| unreadable())?;
            blocks.push(MachineBlock { number, successors: None, instructions: Vec::new() });
        } else if !(matches!(line, "" | "}")
            || line.starts_with(';')
            || line.starts_with("liveins:"))
        {
            let block = blocks.last_mut().ok_or_else(unreadable)?;
            if let Some(list) = line.strip_prefix("successors:") {
                let numbers = static_regex!(r"%bb\.([0-9]+)").captures_iter(list);
                block.successors = numbers.map(|found| found[1].parse().ok()).collect();
            } else {
                block.instructions.push(MirInstruction::parse(line).ok_or_else(unreadable)?);
            }
        }
    }
    Ok(blocks)
}

/// The indented lines below a key at the top.
fn section<'t>(header: &'t str, key: &str) -> &'t str {
    let rest = header.split_once(&format!("\n{key}:")).map_or("", |(_, rest)| rest);
    static_regex!(r"\n\S").split(rest).next().unwrap_or_default()
}

/// In a mapping such as `{ id: 0, size: 4 }`.
fn field<'t>(mapping: &'t str, key: &str) -> Option<&'t str> {
    let mut entries = mapping.split(['{', ',', '}']).filter_map(|entry| entry.split_once(':'));
    entries.find(|(own, _)| own.trim() == key).map(|(_, value)| value.trim().trim_matches('\''))
}

fn stack_objects(list: &str, is_fixed: bool) -> impl Iterator<Item = StackObject> {
    list.split("- {").filter_map(move |entry| {
        let signed = |key| field(entry, key)?.parse::<i32>().ok().map(i64::from);
        let unsigned = |key| field(entry, key)?.parse::<u32>().ok();
        Some(StackObject {
            id: unsigned("id")?,
            is_fixed,
            offset: signed("offset").unwrap_or(0),
            local_offset: signed("local-offset"),
            size: unsigned("size").unwrap_or(0),
            alignment: unsigned("alignment").unwrap_or(1).max(1),
        })
    })
}
