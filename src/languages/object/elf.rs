//! The sections, symbols and relocations of a code object, each at an address of its own.
//!
//! The sections of an object that is not linked all start at zero, so they are spread out here.

use std::collections::BTreeMap;
use std::ops::Range;

use object::elf::{EM_AMDGPU, FileHeader64};
use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{
    LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable,
    RelocationFlags, RelocationTarget, SectionIndex, SectionKind, SymbolKind,
};

use super::BadObject;
use super::descriptor::DescriptorBytes;
use crate::languages::assembly::metadata::HsaMetadata;

/// The offset of `KERNEL_CODE_ENTRY_BYTE_OFFSET` in a descriptor.
const ENTRY_FIELD: u64 = 16;

type Elf<'f> = ElfFile<'f, FileHeader64<LittleEndian>>;

pub(crate) struct CodeObject<'f> {
    /// The triple and the chip.
    pub(super) target: &'f str,
    pub chip: &'f str,
    /// Of the code object format.
    pub(super) version: u32,
    pub(super) metadata: HsaMetadata,
    pub(super) sections: Vec<ElfSection<'f>>,
    /// Functions and variables, in the order of their addresses.
    pub(super) symbols: Vec<ElfSymbol<'f>>,
    /// By the address that each fills in.
    pub(super) relocations: BTreeMap<u64, Relocation<'f>>,
}

pub(super) struct ElfSection<'f> {
    pub name: &'f str,
    pub kind: SectionKind,
    pub extent: Range<u64>,
    /// Empty if they are all zero.
    pub bytes: &'f [u8],
    /// What makes an address here of one that llvm-objdump prints.
    pub shift: u64,
}

pub(super) struct ElfSymbol<'f> {
    pub name: &'f str,
    pub extent: Range<u64>,
    pub is_function: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Relocation<'f> {
    /// AMDGPUUsage, "Relocation Records".
    pub kind: u32,
    pub base: Base<'f>,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Base<'f> {
    Symbol(&'f str),
    Address(u64),
}

impl<'f> CodeObject<'f> {
    pub fn parse(file: &'f [u8]) -> Result<Self, BadObject> {
        let elf = Elf::parse(file)?;
        if elf.elf_header().e_machine(LittleEndian) != EM_AMDGPU {
            return Err(BadObject::OtherMachine);
        }
        let sections = elf.sections().map(|section| {
            let shift = shift(&elf, section.index());
            let extent = extent(section.address().wrapping_add(shift), section.size());
            Ok(ElfSection {
                name: section.name()?,
                kind: section.kind(),
                extent,
                bytes: section.data()?,
                shift,
            })
        });
        let sections: Vec<_> = sections.collect::<Result<_, BadObject>>()?;
        let mut notes = sections.iter().filter(|section| section.kind == SectionKind::Note);
        let (target, chip) = notes.find_map(|it| target_in(it.bytes)).ok_or(BadObject::Nameless)?;
        let version = u32::from(elf.elf_header().e_ident.abi_version) + 2;
        let (symbols, relocations) = (symbols(&elf), relocations(&elf));
        let metadata = metadata(&elf, file)?;
        Ok(Self { target, chip, version, metadata, sections, symbols, relocations })
    }

    pub(super) fn section_at(&self, address: u64) -> Option<&ElfSection<'f>> {
        let is_loaded =
            |section: &&ElfSection| section.kind == SectionKind::Text || section.is_data();
        self.sections.iter().filter(is_loaded).find(|section| section.extent.contains(&address))
    }

    pub(super) fn bytes_from(&self, address: u64) -> &'f [u8] {
        let rest = |it: &ElfSection<'f>| it.bytes.get((address - it.extent.start) as usize..);
        self.section_at(address).and_then(rest).unwrap_or_default()
    }

    /// How far from a kernel's first instruction its descriptor has it start.
    pub(super) fn entry_displacement(&self, kernel: &str) -> i32 {
        let start_of =
            |name: &str| Some(self.symbols.iter().find(|it| it.name == name)?.extent.start);
        let displacement = || {
            let descriptor = start_of(&format!("{kernel}.kd"))?;
            let field = descriptor.wrapping_add(ENTRY_FIELD);
            let entry = match self.relocations.get(&field) {
                // It counts from the field, and the hardware from the descriptor.
                Some(&Relocation { base, addend, .. }) => match base {
                    Base::Symbol(name) => start_of(name)?,
                    Base::Address(address) => address,
                }
                .wrapping_add_signed(addend)
                .wrapping_sub(ENTRY_FIELD),
                None => descriptor
                    .wrapping_add(u64::from_le_bytes(*self.bytes_from(field).first_chunk()?)),
            };
            i32::try_from(entry.wrapping_sub(start_of(kernel)?).cast_signed()).ok()
        };
        displacement().unwrap_or(i32::MAX)
    }

    /// Each with its kernel's name.
    pub(super) fn descriptors(&self) -> impl Iterator<Item = (&'f str, DescriptorBytes<'f>)> {
        self.symbols.iter().filter_map(|symbol| {
            let kernel = symbol.name.strip_suffix(".kd")?;
            Some((kernel, DescriptorBytes(self.bytes_from(symbol.extent.start).first_chunk()?)))
        })
    }
}

impl ElfSection<'_> {
    pub fn is_data(&self) -> bool {
        self.is_constant()
            || matches!(self.kind, SectionKind::Data | SectionKind::UninitializedData)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, SectionKind::ReadOnlyData | SectionKind::ReadOnlyString)
    }
}

fn shift(elf: &Elf, section: SectionIndex) -> u64 {
    if elf.kind() == ObjectKind::Relocatable { (section.0 as u64) << 32 } else { 0 }
}

fn extent(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}

/// Objects that were linked together have a note each.
fn metadata(elf: &Elf, file: &[u8]) -> Result<HsaMetadata, BadObject> {
    let mut all = HsaMetadata { kernels: Vec::new(), printf_formats: Vec::new() };
    for section in elf.elf_section_table().iter() {
        for note in section.notes(LittleEndian, file)?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" {
                let own = rmp_serde::from_slice::<HsaMetadata>(note.desc());
                let own = own.map_err(|_| BadObject::BadMetadata)?;
                all.kernels.extend(own.kernels);
                all.printf_formats.extend(own.printf_formats);
            }
        }
    }
    Ok(all)
}

/// In MessagePack, the byte after a string is never one that a chip's name has.
fn target_in(notes: &[u8]) -> Option<(&str, &str)> {
    let pattern =
        r"amdg(?:cn|pu[0-9.]*)-[a-z0-9-]*?(gfx[0-9a-f]+(?:(?:-[0-9]+)?-generic)?)(?::[a-z]+[+-])*";
    let (whole, [chip]) = regex::bytes::Regex::new(pattern).ok()?.captures(notes)?.extract();
    str::from_utf8(whole).ok().zip(str::from_utf8(chip).ok())
}

fn symbols<'f>(elf: &Elf<'f>) -> Vec<ElfSymbol<'f>> {
    let all = elf.symbols().chain(elf.dynamic_symbols()).filter_map(|symbol| {
        let start = symbol.address().wrapping_add(shift(elf, symbol.section_index()?));
        let is_function = symbol.kind() == SymbolKind::Text;
        let name =
            symbol.name().ok().filter(|_| is_function || symbol.kind() == SymbolKind::Data)?;
        Some(ElfSymbol { name, extent: extent(start, symbol.size()), is_function })
    });
    let mut symbols: Vec<_> = all.collect();
    symbols.sort_by_key(|symbol| (symbol.extent.start, symbol.name));
    symbols.dedup_by_key(|symbol| symbol.name);
    symbols
}

fn relocations<'f>(elf: &Elf<'f>) -> BTreeMap<u64, Relocation<'f>> {
    let is_linked = elf.kind() != ObjectKind::Relocatable;
    let table = if is_linked { elf.dynamic_symbol_table() } else { elf.symbol_table() };
    let read = |(place, relocation): (u64, object::Relocation)| {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return None };
        let base = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = table.as_ref()?.symbol_by_index(index).ok()?;
                match symbol.section_index().filter(|_| symbol.kind() == SymbolKind::Section) {
                    Some(section) => Base::Address(shift(elf, section)),
                    None => Base::Symbol(symbol.name().ok()?),
                }
            }
            _ => Base::Address(0),
        };
        Some((place, Relocation { kind: r_type.0, base, addend: relocation.addend() }))
    };
    if is_linked {
        return elf.dynamic_relocations().into_iter().flatten().filter_map(read).collect();
    }
    let all = elf.sections().flat_map(|section| {
        let shift = shift(elf, section.index());
        section.relocations().map(move |(place, it)| (place.wrapping_add(shift), it))
    });
    all.filter_map(read).collect()
}
