//! One entry function and all that it can reach, decoded for one chip.

use std::mem::take;
use std::sync::Arc;

use super::Assumption;
use super::arithmetic::Arithmetic;
use super::control::Control;
use super::cross_lane::CrossLane;
use super::descriptor::{Abi, Descriptor};
use super::footprint::{self, Counter, Footprint};
use super::image::{Content, Image, Line, Symbol};
use super::link::Linker;
use super::operands::{Decoder, Operands};
use super::rules::{Spacing, undeclared_register};
use super::table::{self, Operation};
use super::transfer::Transfer;
use crate::isa::chip::{Chip, Feature};
use crate::languages::assembly::{self, Statement};
use crate::semantics::Unmodelled;
use crate::semantics::memory::{Address, Memory};
use crate::support::text::join;

pub(super) enum Instruction {
    Arithmetic(Arithmetic),
    Transfer(Transfer),
    CrossLane(CrossLane),
    Control(Control),
    /// It counts only when it is reached.
    Unmodelled(Unmodelled),
    /// What follows a function's last instruction.
    End,
}

pub(crate) struct Program {
    pub(super) chip: Chip,
    pub(super) wave_size: u32,
    pub(super) doubted: Option<Assumption>,
    pub(super) abi: Abi,
    pub(super) descriptor: Option<Descriptor>,
    pub(super) instructions: Vec<Instruction>,
    /// One for each instruction.
    pub(super) texts: Arc<[Box<str>]>,
    /// One for each instruction.
    pub(super) addresses: Vec<u64>,
    /// One for each instruction.
    pub(super) footprints: Vec<Footprint>,
    /// For each instruction, where it starts in the listing.
    pub offsets: Vec<usize>,
    pub(super) entry: usize,
    /// How many vector registers a wave needs.
    pub(super) vector_count: u16,
    /// The stack pointer counts the bytes of one lane, not of the wave.
    pub(super) has_flat_stack: bool,
    /// The listing has the directives that llc writes.
    pub(super) is_compiled: bool,
    /// Sorted addresses, with their instructions' indices.
    jump_targets: Vec<(u64, usize)>,
    externals: Vec<(u64, String)>,
    data: Vec<(u64, Vec<u8>)>,
    literals: Vec<u64>,
}

impl Program {
    pub fn decode(
        image: &Image,
        symbol: &str,
        chip: Chip,
        wave_size: u32,
        doubted: Option<Assumption>,
    ) -> Result<Self, Unmodelled> {
        if wave_size != 64 && (wave_size != 32 || chip.generation < 10) {
            return Err(Unmodelled::new(format!("a wave of {wave_size} lanes on this chip")));
        }
        let mut decoder = Decoder::new(Linker::new(image), chip, wave_size);
        // llc puts `.L` before a private function's name.
        let entry =
            decoder.linker.label(symbol).or_else(|| decoder.linker.label(&format!(".L{symbol}")));
        let entry =
            entry.ok_or_else(|| Unmodelled::new(format!("a listing without `{symbol}`")))?;
        let (mut instructions, mut lines, mut decoded) = (Vec::new(), Vec::new(), 0);
        let mut footprints = Vec::new();
        while let Some((&function, _)) = decoder.linker.functions.get_index(decoded) {
            for line in &image.functions[function].lines {
                let (instruction, counter) = decode_line(line, &mut decoder)
                    .unwrap_or_else(|unmodelled| (Instruction::Unmodelled(unmodelled), None));
                instructions.push(instruction);
                let (uses, spacing) = (take(&mut decoder.uses), take(&mut decoder.spacing));
                footprints.push(Footprint { uses, counter, spacing, undeclared: None });
                lines.push(line);
            }
            decoder.linker.load_objects()?;
            decoded += 1;
        }
        let descriptor = match image.symbols.get(symbol) {
            Some(&Symbol::Code { function, .. }) => {
                Descriptor::read(image, &image.functions[function].declarations, chip, wave_size)?
            }
            _ => None,
        };
        for footprint in &mut footprints {
            footprint.undeclared =
                descriptor.as_ref().and_then(|it| undeclared_register(&footprint.uses, it));
        }
        let Decoder { linker, mut literals, .. } = decoder;
        let addresses: Vec<_> = lines.iter().map(|line| line.address).collect();
        let mut jump_targets = linker.entries;
        jump_targets.extend(addresses.iter().copied().zip(0..));
        jump_targets.sort_unstable();
        literals.sort_unstable();
        literals.dedup();
        let uses_flat_scratch = instructions.iter().any(
            |instruction| matches!(instruction, Instruction::Transfer(it) if it.is_flat_scratch()),
        );
        Ok(Self {
            chip,
            wave_size,
            doubted,
            abi: image.abi,
            descriptor,
            instructions,
            texts: lines.iter().map(|line| text(line)).collect(),
            addresses,
            offsets: lines.iter().map(|line| line.offset).collect(),
            entry,
            vector_count: footprint::vector_count(&footprints),
            footprints,
            has_flat_stack: uses_flat_scratch || chip.has(Feature::ArchitectedFlatScratch),
            is_compiled: image.is_compiled,
            jump_targets,
            externals: linker.externals,
            data: linker.data,
            literals,
        })
    }

    pub fn descriptor(&self) -> Option<&Descriptor> {
        self.descriptor.as_ref()
    }

    /// Sets the variables, constant pools and GOT entries that the program refers to.
    pub fn preset(&self, memory: &mut Memory) {
        for (address, bytes) in &self.data {
            memory.preset(Address::global(*address), bytes);
        }
    }

    pub fn instruction_count(&self) -> usize {
        self.instructions.iter().filter(|it| !matches!(it, Instruction::End)).count()
    }

    /// The first instruction that only `other`, which has another wave size, could decode.
    pub fn misfit(&self, other: &Self) -> Option<String> {
        let is_known = |it: &Instruction| !matches!(it, Instruction::Unmodelled(_));
        let mut pairs = self.instructions.iter().zip(&other.instructions);
        let index = pairs.position(|(own, others)| !is_known(own) && is_known(others))?;
        Some(join(self.texts[index].split_whitespace(), " "))
    }

    /// The constants that its instructions mention.
    pub fn literals(&self) -> &[u64] {
        &self.literals
    }

    pub(super) fn instruction_at(&self, address: u64) -> Option<usize> {
        let found = self.jump_targets.binary_search_by_key(&address, |&(address, _)| address);
        Some(self.jump_targets[found.ok()?].1)
    }

    pub(super) fn external_at(&self, address: u64) -> Option<&str> {
        self.externals.iter().find(|(at, _)| *at == address).map(|(_, name)| name.as_str())
    }

    /// Firmware that preloads arguments skips 256 bytes of code that is there for older firmware.
    pub(super) fn entry_after_preloading(&self) -> usize {
        self.instruction_at(self.addresses[self.entry].wrapping_add(256)).unwrap_or(self.entry)
    }
}

fn text(line: &Line) -> Box<str> {
    match &line.content {
        Content::Instruction(text) | Content::Directive(text) => text.clone(),
        Content::End => "the end of the function".into(),
    }
}

type Decoded = (Instruction, Option<Counter>);

fn decode_line(line: &Line, decoder: &mut Decoder) -> Result<Decoded, Unmodelled> {
    let text = match &line.content {
        Content::Instruction(text) => text,
        Content::Directive(name) => {
            return Err(Unmodelled::new(format!("`{name}` among the code")));
        }
        Content::End => return Ok((Instruction::End, None)),
    };
    decoder.address = line.address;
    let issued = match assembly::statements(text).next() {
        Some(Statement::Issue(issued)) => issued,
        _ => Vec::new(),
    };
    let is_dual = |instruction: &assembly::Instruction| instruction.text.starts_with("v_dual_");
    let can_pair =
        |it: &assembly::Instruction| is_dual(it) && table::DUAL_ISSUE.contains(&&*it.mnemonic);
    let has_dual_issue = decoder.chip.generation >= 11 && decoder.wave_size == 32;
    match &issued[..] {
        [single] if !is_dual(single) => decode_instruction(single, decoder),
        [x, y] if has_dual_issue && can_pair(x) && can_pair(y) => {
            match (decode_instruction(x, decoder)?.0, decode_instruction(y, decoder)?.0) {
                (Instruction::Arithmetic(x), Instruction::Arithmetic(y)) => x.beside(y),
                _ => None,
            }
            .map(|pair| (Instruction::Arithmetic(pair), None))
            .ok_or_else(|| Unmodelled::new(format!("`{}` beside `{}`", x.mnemonic, y.mnemonic)))
        }
        _ => {
            let names = issued.iter().flat_map(|it| it.text.split_whitespace().next());
            Err(Unmodelled::new(format!("the dual issue of `{}`", join(names, "` and `"))))
        }
    }
}

fn decode_instruction(
    written: &assembly::Instruction,
    decoder: &mut Decoder,
) -> Result<Decoded, Unmodelled> {
    let row = table::find(&written.mnemonic, decoder.chip)?;
    let earlier_uses = decoder.uses.len();
    let mut operands = Operands::new(written, row.section, decoder);
    let instruction = match &row.operation {
        Operation::Arithmetic(it) => {
            Instruction::Arithmetic(Arithmetic::decode(it, &mut operands)?)
        }
        Operation::Transfer(it) => Instruction::Transfer(Transfer::decode(it, &mut operands)?),
        Operation::CrossLane(it) => Instruction::CrossLane(CrossLane::decode(*it, &mut operands)?),
        Operation::Control(it) => Instruction::Control(Control::decode(*it, &mut operands)?),
    };
    operands.finish()?;
    if let Instruction::Arithmetic(arithmetic) = &instruction {
        arithmetic.narrow(&mut decoder.uses, earlier_uses);
    }
    decoder.spacing = Spacing::new(&written.mnemonic, &instruction, &decoder.uses, decoder.chip);
    Ok((instruction, row.counter))
}
