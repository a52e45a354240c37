//! Gives symbols their values, and gathers the functions and data that a program can reach.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::image::{DataPiece, Image, LoadedSymbol};
use crate::isa::Chip;
use crate::languages::assembly::expression;
use crate::semantics::Unmodelled;
use crate::semantics::buffer::Resource;
use crate::semantics::launch::IMAGE_ADDRESS;
use crate::semantics::memory::MAX_BYTES;

/// Where scratch memory lies. Adding a wave's offset to it carries into the upper word.
pub(crate) const SCRATCH_ADDRESS: u64 = 0x7e_fff0_0000;
const GOT_ADDRESS: u64 = IMAGE_ADDRESS + 0x8000_0000;
/// How many symbols may be defined one through another.
const MAX_DEPTH: usize = 32;

pub(crate) struct Linker<'i> {
    image: &'i Image,
    /// With one, counts of registers come out as llc's remarks give them.
    pub chip: Option<Chip>,
    /// The functions reached so far, each with the index of its first instruction in the program.
    pub functions: IndexMap<usize, usize, FxBuildHasher>,
    instruction_count: usize,
    objects: IndexSet<usize, FxBuildHasher>,
    /// The addresses in the global offset table.
    got: IndexSet<u64, FxBuildHasher>,
    /// The addresses of code symbols, with their instructions' indices.
    pub entries: Vec<(u64, usize)>,
    /// The addresses of the symbols that the listing lacks, with their names.
    pub externals: Vec<(u64, String)>,
    /// `None` also while it is being worked out, which ends a cycle.
    values: FxHashMap<&'i str, Option<u64>>,
    depth: usize,
    /// What memory holds at the start.
    pub data: Vec<(u64, Vec<u8>)>,
    data_size: u64,
    loaded_objects: usize,
}

impl<'i> Linker<'i> {
    pub fn new(image: &'i Image) -> Self {
        Self {
            image,
            chip: None,
            functions: IndexMap::default(),
            instruction_count: 0,
            objects: IndexSet::default(),
            got: IndexSet::default(),
            entries: Vec::new(),
            externals: Vec::new(),
            values: FxHashMap::default(),
            depth: 0,
            data: Vec::new(),
            data_size: 0,
            loaded_objects: 0,
        }
    }

    /// The index in the program of the instruction at a label.
    pub fn label(&mut self, name: &str) -> Option<usize> {
        let &LoadedSymbol::Code { function, line, .. } = self.image.symbols.get(name)? else {
            return None;
        };
        let first = *self.functions.entry(function).or_insert_with(|| {
            let first = self.instruction_count;
            self.instruction_count += self.image.functions[function].lines.len();
            first
        });
        Some(first + line)
    }

    /// The value of an expression that is itself stored at `place`. AMDGPUUsage, "Relocation
    /// Records".
    pub fn evaluate(&mut self, text: &str, place: u64) -> Option<u64> {
        let mut relocation = String::new();
        let value = expression::evaluate(text, self.chip, &mut |name, specifier| {
            relocation.push_str(specifier);
            let value = self.symbol(name)?;
            let is_indirect = specifier.starts_with("gotpcrel");
            Some(if is_indirect { self.got_entry(value) } else { value }.cast_signed())
        });
        let value = value?.cast_unsigned();
        let relative = value.wrapping_sub(place);
        match relocation.as_str() {
            "" | "abs64" => Some(value),
            "abs32@lo" => Some(value & 0xffff_ffff),
            "abs32@hi" => Some(value >> 32),
            "rel64" | "gotpcrel" => Some(relative),
            "rel32@lo" | "gotpcrel32@lo" => Some(relative & 0xffff_ffff),
            "rel32@hi" | "gotpcrel32@hi" => Some(relative >> 32),
            _ => None,
        }
    }

    fn got_entry(&mut self, address: u64) -> u64 {
        let (index, is_new) = self.got.insert_full(address);
        let entry = GOT_ADDRESS + 8 * index as u64;
        self.data.extend(is_new.then(|| (entry, address.to_le_bytes().to_vec())));
        entry
    }

    fn symbol(&mut self, name: &str) -> Option<u64> {
        let Some((name, symbol)) = self.image.symbols.get_key_value(name) else {
            // The driver fills these in: the words that hold the base, whatever the wave size.
            let word =
                ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"].iter().position(|&n| n == name);
            return Some(
                ((Resource::scratch(SCRATCH_ADDRESS, 64).0 >> (32 * word?)) as u32).into(),
            );
        };
        if let Some(&known) = self.values.get(name.as_str()) {
            return known;
        }
        self.values.insert(name, None);
        let value = match *symbol {
            LoadedSymbol::Code { address, .. } => {
                let index = self.label(name)?;
                self.entries.push((address, index));
                address
            }
            LoadedSymbol::Data { address, object } => {
                self.objects.insert(object);
                address
            }
            LoadedSymbol::External { address } => {
                self.externals.push((address, name.clone()));
                address
            }
            LoadedSymbol::Expression(ref text) => {
                self.depth += 1;
                let value = if self.depth > MAX_DEPTH { None } else { self.evaluate(text, 0) };
                self.depth -= 1;
                value?
            }
        };
        self.values.insert(name, Some(value));
        Some(value)
    }

    /// Works out the bytes of the objects reached so far, which may reach further functions.
    pub fn load_objects(&mut self) -> Result<(), Unmodelled> {
        while let Some(&object) = self.objects.get_index(self.loaded_objects) {
            self.loaded_objects += 1;
            for (address, piece) in &self.image.objects[object] {
                let bytes = self.bytes(piece, *address)?;
                match self.data.last_mut() {
                    Some((start, run)) if start.wrapping_add(run.len() as u64) == *address => {
                        run.extend(bytes);
                    }
                    _ => self.data.push((*address, bytes)),
                }
            }
        }
        Ok(())
    }

    fn bytes(&mut self, piece: &DataPiece, address: u64) -> Result<Vec<u8>, Unmodelled> {
        const MAX_DATA: u64 = MAX_BYTES as u64 / 2;
        self.data_size = self.data_size.saturating_add(piece.size());
        if self.data_size > MAX_DATA {
            return Err(Unmodelled::new(format!("more than {} MiB of variables", MAX_DATA >> 20)));
        }
        match piece {
            DataPiece::Repeated { bytes, count } => Ok(bytes.repeat(*count as usize)),
            DataPiece::Expression { size, text } => match self.evaluate(text, address) {
                Some(value) => Ok(value.to_le_bytes()[..*size].to_vec()),
                None => Err(Unmodelled::new(format!("the datum `{}`", text.trim()))),
            },
            DataPiece::Unknown(name) => Err(Unmodelled::new(format!("the directive `{name}`"))),
        }
    }
}
