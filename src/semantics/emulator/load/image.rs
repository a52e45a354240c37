//! A listing as it lies in memory: the address of every instruction, datum and symbol.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Abi, Declarations};
use crate::languages::assembly::items::{Datum, ListingItem, Section, items};
use crate::semantics::launch::{IMAGE_ADDRESS, TABLE_ADDRESSES};

/// Code starts some way in, so that a relocation can be negative.
const CODE_ADDRESS: u64 = IMAGE_ADDRESS + 0x4000_0000;
const DATA_ADDRESS: u64 = TABLE_ADDRESSES.end;

pub(crate) enum LineContent {
    Instruction(Box<str>),
    /// One that emits something else, or whose effect is not known.
    Directive(Box<str>),
    /// The mark before inline assembly, with the text of that.
    Snippet(Box<str>),
    /// What follows a function's last instruction.
    End,
}

pub(crate) struct CodeLine {
    pub address: u64,
    pub content: LineContent,
    /// Where the last instruction up to here starts in the listing.
    pub offset: usize,
    pub is_in_snippet: bool,
}

#[derive(Default)]
pub(crate) struct LoadedFunction {
    /// The last is [`LineContent::End`].
    pub lines: Vec<CodeLine>,
    pub declarations: Declarations,
}

pub(crate) enum DataPiece {
    Expression { size: usize, text: Box<str> },
    Repeated { bytes: Vec<u8>, count: u64 },
    Unknown(Box<str>),
}

/// A variable or a constant pool: its pieces, with their addresses.
pub(crate) type DataObject = Vec<(u64, DataPiece)>;

pub(crate) enum LoadedSymbol {
    Code { address: u64, function: usize, line: usize },
    Data { address: u64, object: usize },
    Expression(Box<str>),
    External { address: u64 },
}

#[derive(Default)]
pub(crate) struct Image {
    pub functions: Vec<LoadedFunction>,
    pub objects: Vec<DataObject>,
    pub symbols: FxHashMap<String, LoadedSymbol>,
    pub abi: Abi,
    /// It names its target, or sets the hardware's registers.
    pub is_compiled: bool,
    /// It shows where inline assembly starts and ends.
    pub has_marks: bool,
}

impl Image {
    /// The symbols in `variables` get those addresses, be they data, functions or external.
    pub fn load(listing: &str, variables: &FxHashMap<String, u64>) -> Self {
        let externals = variables
            .iter()
            .map(|(name, &address)| (name.clone(), LoadedSymbol::External { address }));
        let mut loader = Loader {
            image: Self { symbols: externals.collect(), ..Self::default() },
            variables,
            section: Section::Code,
            declared_functions: FxHashSet::default(),
            declared_objects: FxHashSet::default(),
            config: Vec::new(),
            is_in_function: false,
            is_in_snippet: false,
            code_address: CODE_ADDRESS,
            free_address: DATA_ADDRESS,
            datum_address: None,
            offset: 0,
        };
        for item in items(listing) {
            if let ListingItem::Instruction(text) = item {
                loader.offset = text.as_ptr().addr() - listing.as_ptr().addr();
            }
            loader.add(item);
        }
        loader.end_function();
        loader.image
    }

    /// Replaces each instruction of inline assembly for which there is another spelling.
    pub fn respell(&mut self, spellings: &BTreeMap<String, String>) {
        let lines = self.functions.iter_mut().flat_map(|function| &mut function.lines);
        for line in lines.filter(|line| line.is_in_snippet) {
            if let LineContent::Instruction(text) = &mut line.content
                && let Some(encoded) = spellings.get(&**text)
            {
                *text = encoded.as_str().into();
            }
        }
    }
}

struct Loader<'v> {
    image: Image,
    variables: &'v FxHashMap<String, u64>,
    section: Section,
    declared_functions: FxHashSet<String>,
    declared_objects: FxHashSet<String>,
    /// For the next function.
    config: Vec<Box<str>>,
    is_in_function: bool,
    is_in_snippet: bool,
    code_address: u64,
    /// Where the next object goes, unless it is among the variables.
    free_address: u64,
    /// Where the next datum goes, while an object is open.
    datum_address: Option<u64>,
    /// Of the last instruction, in the listing.
    offset: usize,
}

impl Loader<'_> {
    fn add(&mut self, item: ListingItem) {
        let is_code = self.section == Section::Code && self.datum_address.is_none();
        match item {
            ListingItem::Section(section) => (self.section, self.datum_address) = (section, None),
            ListingItem::Type { name, is_function: true } => {
                self.declared_functions.insert(name);
            }
            ListingItem::Type { name, .. } => drop(self.declared_objects.insert(name)),
            ListingItem::Label(name) => self.label(name),
            ListingItem::Assignment { name, expression } => {
                self.image.symbols.insert(name, LoadedSymbol::Expression(expression.into()));
            }
            ListingItem::Common { name, size } => {
                self.datum_address = None;
                self.start_object(name);
                self.datum(Datum::Repeated { count: size, size: 1, value: 0 });
                self.datum_address = None;
            }
            ListingItem::Align(bytes) if is_code => {
                self.code_address = aligned(self.code_address, bytes)
            }
            ListingItem::Align(bytes) => self.free_address = aligned(self.free_address, bytes),
            // Only a relocation needs true sizes, of the scalar instructions from `s_getpc` to it.
            ListingItem::Instruction(text) => {
                self.line(
                    LineContent::Instruction(text.into()),
                    if text.contains('@') { 8 } else { 4 },
                );
            }
            ListingItem::SnippetStart(text) => {
                self.line(LineContent::Snippet(text.into()), 4);
                (self.is_in_snippet, self.image.has_marks) = (true, true);
            }
            ListingItem::SnippetEnd => self.is_in_snippet = false,
            ListingItem::Datum(Datum::Numbers { expressions, .. })
                if self.section == Section::Config =>
            {
                self.image.is_compiled = true;
                self.config.extend(expressions.into_iter().map(Box::from));
            }
            ListingItem::Datum(datum) if is_code => {
                let size = pieces(datum).iter().map(DataPiece::size).fold(0, u64::wrapping_add);
                self.line(LineContent::Directive("data".into()), size);
            }
            ListingItem::Datum(datum) => self.datum(datum),
            ListingItem::Unknown(name) if is_code => {
                self.line(LineContent::Directive(name.into()), 4)
            }
            ListingItem::Unknown(name) => self.piece(DataPiece::Unknown(name.into())),
            ListingItem::Target(target) => {
                (self.image.abi, self.image.is_compiled) = (Abi::of_target(target), true);
            }
            ListingItem::HsaKernel { name, settings } => {
                if let Some(&LoadedSymbol::Code { function, .. }) = self.image.symbols.get(&name) {
                    self.image.functions[function].declarations.hsa = owned(settings);
                }
            }
            ListingItem::KernelCode(settings) => {
                if let Some(function) = self.image.functions.last_mut() {
                    function.declarations.kernel_code = owned(settings);
                }
            }
            ListingItem::Remark(name, value) => {
                if let Some(function) = self.image.functions.last_mut() {
                    function.declarations.remarks.push((name.into(), value.into()));
                }
            }
        }
    }

    /// The address that was chosen for a symbol. llc puts `.L` before a private one's name.
    fn chosen_address(&self, name: &str) -> Option<u64> {
        self.variables.get(name).or_else(|| self.variables.get(name.strip_prefix(".L")?)).copied()
    }

    fn label(&mut self, name: String) {
        let is_alias = name.ends_with("$local");
        match self.section {
            Section::Data => self.start_object(name),
            Section::Code if self.declared_objects.contains(&name) => self.start_object(name),
            Section::Code if is_alias && self.datum_address.is_some() => self.start_object(name),
            Section::Code => {
                if !self.is_in_function || (self.declared_functions.contains(&name) && !is_alias) {
                    self.start_function();
                }
                let function = self.image.functions.len() - 1;
                let line = self.image.functions[function].lines.len();
                let chosen = self.chosen_address(name.trim_end_matches("$local"));
                let address = chosen.unwrap_or(self.code_address);
                if name.starts_with(".Lfunc_end") {
                    self.end_function();
                }
                self.image.symbols.insert(name, LoadedSymbol::Code { address, function, line });
            }
            _ => {}
        }
    }

    fn start_function(&mut self) {
        self.end_function();
        let config = std::mem::take(&mut self.config);
        let declarations = Declarations { config, ..Declarations::default() };
        self.image.functions.push(LoadedFunction { lines: Vec::new(), declarations });
        (self.is_in_function, self.datum_address) = (true, None);
    }

    fn end_function(&mut self) {
        // The size keeps the next function's alignment, which was applied before its label.
        self.line(LineContent::End, 256);
        (self.is_in_function, self.is_in_snippet) = (false, false);
    }

    fn line(&mut self, content: LineContent, size: u64) {
        if let Some(function) = self.image.functions.last_mut().filter(|_| self.is_in_function) {
            function.lines.push(CodeLine {
                address: self.code_address,
                content,
                offset: self.offset,
                is_in_snippet: self.is_in_snippet,
            });
            self.code_address = self.code_address.wrapping_add(size);
        }
    }

    fn start_object(&mut self, name: String) {
        let address = match self.datum_address {
            Some(address) if name.ends_with("$local") => address,
            _ => {
                self.image.objects.push(DataObject::new());
                self.chosen_address(&name).unwrap_or(self.free_address)
            }
        };
        self.datum_address = Some(address);
        let object = self.image.objects.len() - 1;
        self.image.symbols.insert(name, LoadedSymbol::Data { address, object });
    }

    fn datum(&mut self, datum: Datum) {
        pieces(datum).into_iter().for_each(|piece| self.piece(piece));
    }

    fn piece(&mut self, piece: DataPiece) {
        if let (Some(address), Some(object)) = (self.datum_address, self.image.objects.last_mut()) {
            let end = address.wrapping_add(piece.size());
            if address == self.free_address {
                self.free_address = end;
            }
            self.datum_address = Some(end);
            object.push((address, piece));
        }
    }
}

impl DataPiece {
    pub fn size(&self) -> u64 {
        match self {
            Self::Expression { size, .. } => *size as u64,
            Self::Repeated { bytes, count } => count.saturating_mul(bytes.len() as u64),
            Self::Unknown(_) => 0,
        }
    }
}

fn pieces(datum: Datum) -> Vec<DataPiece> {
    match datum {
        Datum::Numbers { size, expressions } => expressions
            .iter()
            .map(|&text| DataPiece::Expression { size, text: text.into() })
            .collect(),
        Datum::Bytes(bytes) => vec![DataPiece::Repeated { bytes, count: 1 }],
        Datum::Repeated { count, size, value } => {
            vec![DataPiece::Repeated { bytes: value.to_le_bytes()[..size].to_vec(), count }]
        }
    }
}

fn aligned(address: u64, bytes: u64) -> u64 {
    address.checked_next_multiple_of(bytes).unwrap_or(0)
}

fn owned(settings: Vec<(&str, &str)>) -> Vec<(Box<str>, Box<str>)> {
    settings.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
