//! One entry function and all that it can reach, decoded for one chip.

use std::sync::{Arc, OnceLock};

use super::decode::decode_line;
use super::decode::footprint::{Author, Footprint, undeclared_register, vector_count};
use super::decode::hazards::{ControlFlow, PossibleHazards, WaveSetting};
use super::decode::instruction::Decoded;
use super::load::Abi;
use super::load::descriptor::KernelDescriptor;
use super::load::image::{CodeLine, Image, LineContent, LoadedSymbol};
use super::load::link::Linker;
use super::state::registers::{PhysReg, VGPRS};
use super::units::control::Control;
use super::units::memory::MemoryInstruction;
use super::units::operands::Decoder;
use crate::isa::operation::MemoryAction;
use crate::isa::{Assumption, Chip, Feature};
use crate::semantics::Unmodelled;
use crate::semantics::cluster::Clusters;
use crate::semantics::memory::{Address, Memory};
use crate::support::text::join;

/// How a trace shows a mark, before the text of its snippet.
pub(super) const SNIPPET_PREFIX: &str = "asm ";

pub(crate) struct MachineProgram {
    pub(super) chip: Chip,
    pub(super) wave_size: u32,
    pub(super) negated: Option<Assumption>,
    pub(super) abi: Abi,
    /// The clusters in which its workgroups are launched, on a chip that has them.
    pub clusters: Clusters,
    /// The IR itself reads the driver's tables, whose contents are inputs then.
    pub reads_tables: bool,
    pub(super) descriptor: Option<KernelDescriptor>,
    pub(super) instructions: Vec<Decoded>,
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
    pub(super) loads_into_lds: bool,
    pub(super) invalidates_scalar_cache: bool,
    pub(super) compares_and_swaps: bool,
    /// The listing has the directives that llc writes.
    pub(super) is_compiled: bool,
    /// Sorted addresses, with their instructions' indices.
    pub(super) jump_targets: Vec<(u64, usize)>,
    /// The instructions whose addresses it takes.
    pub(super) address_taken: Vec<usize>,
    pub(super) has_ambiguous_marks: bool,
    /// Without an unknown caller, and with one. Only runs that are held to the rules need them.
    hazards: [OnceLock<PossibleHazards>; 2],
    externals: Vec<(u64, String)>,
    data: Vec<(u64, Vec<u8>)>,
    literals: Vec<u64>,
}

impl MachineProgram {
    pub fn decode(
        image: &Image,
        symbol: &str,
        chip: Chip,
        wave_size: u32,
        negated: Option<Assumption>,
    ) -> Result<Self, Unmodelled> {
        if !matches!(wave_size, 32 | 64)
            || !chip.has(if wave_size == 32 { Feature::Wave32 } else { Feature::Wave64 })
        {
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
                let (instruction, footprint) = decode_line(line, &mut decoder);
                instructions.push(instruction);
                footprints.push(footprint);
                lines.push(line);
            }
            decoder.linker.load_objects()?;
            decoded += 1;
        }
        let descriptor = match image.symbols.get(symbol) {
            Some(&LoadedSymbol::Code { function, .. }) => KernelDescriptor::read(
                image,
                &image.functions[function].declarations,
                chip,
                wave_size,
            )?,
            _ => None,
        };
        let is_split = descriptor.and_then(|it| it.spans_compute_units);
        let chip = is_split.map_or(chip, |is_split| chip.with_split_workgroups(is_split));
        for (footprint, instruction) in footprints.iter_mut().zip(&instructions) {
            footprint.address = footprint.limited_address(instruction, chip);
            footprint.undeclared =
                descriptor.as_ref().and_then(|it| undeclared_register(&footprint.uses, it, chip));
        }
        let Decoder { linker, mut literals, .. } = decoder;
        let addresses: Vec<_> = lines.iter().map(|line| line.address).collect();
        let address_taken = linker.entries.iter().map(|&(_, index)| index).collect();
        let mut jump_targets = linker.entries;
        jump_targets.extend(addresses.iter().copied().zip(0..));
        jump_targets.sort_unstable();
        literals.sort_unstable();
        literals.dedup();
        let has = |holds: fn(&MemoryInstruction) -> bool| {
            instructions.iter().any(|it| matches!(it, Decoded::Transfer(it) if holds(it)))
        };
        let invalidates_scalars = |it: &Decoded| match it {
            Decoded::Control(Control::Cache(control, _)) => !control.is_vector(),
            _ => false,
        };
        let uses_flat_scratch = has(MemoryInstruction::is_flat_scratch);
        Ok(Self {
            chip,
            wave_size,
            negated,
            abi: image.abi,
            clusters: Clusters::Any,
            reads_tables: false,
            descriptor,
            invalidates_scalar_cache: instructions.iter().any(invalidates_scalars),
            loads_into_lds: has(|it| it.action() == MemoryAction::LoadIntoLds),
            compares_and_swaps: has(MemoryInstruction::compares_and_swaps),
            instructions,
            texts: lines.iter().map(|line| text(line)).collect(),
            addresses,
            offsets: lines.iter().map(|line| line.offset).collect(),
            entry,
            vector_count: vector_count(&footprints),
            footprints,
            has_flat_stack: uses_flat_scratch || chip.has(Feature::ArchitectedFlatScratch),
            is_compiled: image.is_compiled,
            jump_targets,
            address_taken,
            has_ambiguous_marks: false,
            hazards: Default::default(),
            externals: linker.externals,
            data: linker.data,
            literals,
        })
    }

    pub fn descriptor(&self) -> Option<&KernelDescriptor> {
        self.descriptor.as_ref()
    }

    /// Sets the variables, constant pools and GOT entries that the program refers to.
    pub fn preset(&self, memory: &mut Memory) {
        for (address, bytes) in &self.data {
            memory.preset(Address::global(*address), bytes);
        }
    }

    /// For a listing that does not define its variables.
    pub fn add_data(&mut self, data: Vec<(u64, Vec<u8>)>) {
        self.data.extend(data);
    }

    /// What it presets, each with its address.
    pub fn data(&self) -> &[(u64, Vec<u8>)] {
        &self.data
    }

    pub fn has_float_dots(&self) -> bool {
        let is_dot = |it: &Decoded| matches!(it, Decoded::Arithmetic(it) if it.has_float_dot());
        self.instructions.iter().any(is_dot)
    }

    pub fn instruction_count(&self) -> usize {
        self.footprints.iter().filter(|it| it.author != Author::Nobody).count()
    }

    /// The first instruction that only `other`, which has another wave size, could decode.
    pub fn misfit(&self, other: &Self) -> Option<String> {
        let is_known = |it: &Decoded| !matches!(it, Decoded::Unmodelled(_));
        let mut pairs = self.instructions.iter().zip(&other.instructions);
        let index = pairs.position(|(own, others)| !is_known(own) && is_known(others))?;
        Some(join(self.texts[index].split_whitespace(), " "))
    }

    /// The constants that its instructions mention.
    pub fn literals(&self) -> &[u64] {
        &self.literals
    }

    pub(super) fn possible_hazards(&self, has_unknown_caller: bool) -> &PossibleHazards {
        self.hazards[usize::from(has_unknown_caller)].get_or_init(|| {
            let Self { chip, wave_size, entry, .. } = *self;
            let (instructions, address_taken) = (&self.instructions, &self.address_taken);
            let code = ControlFlow { instructions, entry, address_taken };
            let setting = WaveSetting { chip, wave_size, last_vgpr: self.last_vgpr() };
            PossibleHazards::find(&code, &self.footprints, setting, has_unknown_caller)
        })
    }

    /// The VGPR with which the wave's allocation ends, unless AGPRs follow. A called function has
    /// to reckon with a kernel that needs no more registers than it does itself.
    fn last_vgpr(&self) -> Option<PhysReg> {
        let declared = self.descriptor.map(|it| it.registers).filter(|it| it.vgprs <= VGPRS.into());
        let count = declared.map_or(self.vector_count.into(), |it| it.vgprs);
        let allocated = count.next_multiple_of(self.chip.vgpr_granule(self.wave_size));
        let has_agprs = self.vector_count > VGPRS;
        Some(PhysReg::Vector(allocated.checked_sub(1).filter(|_| !has_agprs)? as u16))
    }

    pub(super) fn name_of(&self, place: PhysReg) -> String {
        place.low(32).name(self.chip.most_vgprs())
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
        let skipped = if self.chip.has(Feature::PreloadPrologue) { 256 } else { 0 };
        self.instruction_at(self.addresses[self.entry].wrapping_add(skipped)).unwrap_or(self.entry)
    }
}

fn text(line: &CodeLine) -> Box<str> {
    match &line.content {
        LineContent::Instruction(text) | LineContent::Directive(text) => text.clone(),
        LineContent::Snippet(text) => format!("{SNIPPET_PREFIX}{text}").into(),
        LineContent::End => "the end of the function".into(),
    }
}
