//! Takes an instruction's operands in turn, and its modifiers by name.
//!
//! Whatever is left over at the end makes the instruction unmodelled, so nothing is ignored.

use crate::isa::alu::ValueType;
use crate::isa::float::Format;
use crate::isa::memory_model::CachePolicy;
use crate::isa::{Chip, Encoding, Feature};
use crate::languages::assembly::operand::{AsmOperand, AsmValue, Bank, Register};
use crate::languages::assembly::{AsmInstruction, expression};
use crate::semantics::Unmodelled;
use crate::semantics::address::SCRATCH_BASE;
use crate::semantics::emulator::load::link::Linker;
use crate::semantics::emulator::state::banks::{AssumedBanks, BankField};
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::{
    PhysReg, RegisterBits, SGPRS, TRAP_TEMPORARIES, VGPRS,
};
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};
use crate::support::bits::narrow::mask;

/// What the instructions of one program share while they are decoded.
pub(crate) struct Decoder<'i> {
    pub linker: Linker<'i>,
    pub chip: Chip,
    pub wave_size: u32,
    /// Of the current instruction.
    pub address: u64,
    pub literals: Vec<u64>,
    /// Those of the current instruction.
    pub uses: Vec<Use>,
    pub banks: AssumedBanks,
}

impl<'i> Decoder<'i> {
    pub fn new(linker: Linker<'i>, chip: Chip, wave_size: u32) -> Self {
        let (literals, uses, banks) = Default::default();
        Self { linker, chip, wave_size, address: 0, literals, uses, banks }
    }
}

/// A modifier such as `op_sel:[0,1,0]`.
#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    /// The first entry is in the lowest bits.
    pub packed: u32,
    pub length: u32,
}

impl List {
    pub fn bit(self, index: usize) -> bool {
        self.packed >> index & 1 == 1
    }
}

pub(crate) struct Operands<'a, 'i> {
    pub chip: Chip,
    pub wave_size: u32,
    written: &'a AsmInstruction<'a>,
    section: &'static str,
    decoder: &'a mut Decoder<'i>,
    rest: &'a [AsmOperand<'a>],
    /// One bit for each modifier.
    taken_modifiers: u64,
    /// How many operands come before its first source.
    results: usize,
    /// How many sources its encoding has before the first that it names.
    pub absent_sources: usize,
    encoding: Encoding,
}

impl<'a, 'i> Operands<'a, 'i> {
    pub fn new(
        written: &'a AsmInstruction<'a>,
        section: &'static str,
        decoder: &'a mut Decoder<'i>,
    ) -> Self {
        let (chip, wave_size, encoding) = (decoder.chip, decoder.wave_size, written.encoding);
        let rest = &written.operands[..];
        Self {
            chip,
            wave_size,
            written,
            section,
            decoder,
            rest,
            taken_modifiers: 0,
            results: 0,
            absent_sources: 0,
            encoding,
        }
    }

    pub fn finish(self) -> Result<(), Unmodelled> {
        let is_left = |index: usize| index >= 64 || self.taken_modifiers >> index & 1 == 0;
        let mut modifiers = self.written.modifiers.iter().enumerate();
        match modifiers.find(|&(index, _)| is_left(index)) {
            Some((_, (name, _))) => Err(self.unknown_modifier(name)),
            None => self.require(self.rest.is_empty() && self.encoding == Encoding::Plain),
        }
    }

    pub fn unknown_form(&self) -> Unmodelled {
        Unmodelled::new(format!("this form of `{}` ({})", self.written.mnemonic, self.section))
    }

    pub fn unknown_modifier(&self, name: &str) -> Unmodelled {
        Unmodelled::new(format!("the modifier `{name}` on `{}`", self.written.mnemonic))
    }

    pub fn unknown_operand(&self, text: &str) -> Unmodelled {
        Unmodelled::new(format!("the operand `{text}` of `{}`", self.written.mnemonic))
    }

    pub fn require(&self, holds: bool) -> Result<(), Unmodelled> {
        if holds { Ok(()) } else { Err(self.unknown_form()) }
    }

    pub fn take_encoding(&mut self, encoding: Encoding) -> bool {
        let matches = self.encoding == encoding;
        if matches {
            self.encoding = Encoding::Plain;
        }
        matches
    }

    /// For an instruction whose operands say only how long it takes, or which cache it cleans.
    pub fn take_all(&mut self) {
        (self.rest, self.taken_modifiers) = (&[], u64::MAX);
    }

    /// All that follows the mnemonic, for an instruction with a syntax of its own.
    pub fn take_text(&mut self) -> &'a str {
        self.take_all();
        self.written.text.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim())
    }

    /// Only this part of the register that was taken last is used.
    pub fn narrow(&mut self, field: RegisterBits) {
        if let Some(last) = self.decoder.uses.last_mut().filter(|_| field.bits < 32) {
            *last = Use::of_field(field, last.role);
        }
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    pub fn peek(&self, ahead: usize) -> Option<AsmValue<'a>> {
        self.rest.get(ahead).map(|operand| operand.value)
    }

    /// How many registers the next operand names. One, if it is anything else.
    pub fn next_register_count(&self) -> u32 {
        if let Some(AsmValue::Register(it)) = self.peek(0) { it.count.into() } else { 1 }
    }

    pub fn take(&mut self) -> Result<AsmOperand<'a>, Unmodelled> {
        self.rest.split_off_first().copied().ok_or_else(|| self.unknown_form())
    }

    /// An operand without modifiers and halves.
    pub fn plain(&mut self) -> Result<AsmValue<'a>, Unmodelled> {
        let operand = self.take()?;
        let is_half = operand.register().is_some_and(|register| register.half.is_some());
        self.require(!(operand.neg || operand.abs || operand.sext || is_half))?;
        Ok(operand.value)
    }

    /// Takes the next operand if it is `off`.
    pub fn is_off(&mut self) -> bool {
        self.peek(0) == Some(AsmValue::Name("off")) && self.plain().is_ok()
    }

    pub fn vector(&mut self, words: u32, role: UseKind) -> Result<PhysReg, Unmodelled> {
        let value = self.plain()?;
        let place = self.place(value, words, role)?;
        self.require(place.is_vector()).map(|()| place)
    }

    pub fn scalar(&mut self, words: u32, role: UseKind) -> Result<PhysReg, Unmodelled> {
        let value = self.plain()?;
        let place = self.place(value, words, role)?;
        self.require(!place.is_vector()).map(|()| place)
    }

    /// A scalar register or a constant.
    pub fn uniform(&mut self, bits: u32) -> Result<InputOperand, Unmodelled> {
        let value = self.plain()?;
        let input = self.input(value, ValueType::Bits(bits))?;
        self.require(!input.is_vector()).map(|()| input)
    }

    pub fn immediate(&mut self) -> Result<i64, Unmodelled> {
        match self.plain()? {
            AsmValue::Integer(integer) => Ok(integer),
            AsmValue::Name(text) => {
                expression::constant(text).ok_or_else(|| self.unknown_operand(text))
            }
            _ => Err(self.unknown_form()),
        }
    }

    pub fn name(&mut self) -> Result<&'a str, Unmodelled> {
        if let AsmValue::Name(name) = self.plain()? { Ok(name) } else { Err(self.unknown_form()) }
    }

    /// The index of the instruction at a label.
    pub fn label(&mut self) -> Result<usize, Unmodelled> {
        let name = self.name()?;
        self.decoder.linker.label(name).ok_or_else(|| self.unknown_operand(name))
    }

    /// Notes a register that the instruction uses without naming it.
    pub fn implicit(&mut self, place: PhysReg, bits: u32, role: UseKind) -> RegisterBits {
        self.decoder.uses.push(Use::new(place, bits.div_ceil(32) as u16, role));
        place.low(bits)
    }

    pub fn place(
        &mut self,
        value: AsmValue,
        words: u32,
        role: UseKind,
    ) -> Result<PhysReg, Unmodelled> {
        let position = self.taken().saturating_sub(1);
        let is_vector = matches!(value, AsmValue::Register(it) if it.bank == Bank::Vector);
        // The second register of a swap is encoded as a source.
        if role == UseKind::Written && (position == 0 || !is_vector) {
            self.results = position + 1;
        }
        let found = match value {
            AsmValue::Name("null") if role == UseKind::Written => {
                Some((PhysReg::NULL, words as u16))
            }
            AsmValue::Name(name) => special_register(name),
            AsmValue::Register(register) => self.numbered_register(register, position),
            _ => None,
        };
        match found {
            Some((place, count)) if u32::from(count) == words => {
                Ok(self.implicit(place, 32 * words, role).place)
            }
            _ => Err(self.unknown_form()),
        }
    }

    fn taken(&self) -> usize {
        self.written.operands.len() - self.rest.len()
    }

    /// The next operand is only read, but is encoded where a result would be.
    pub fn encoded_as_result(&mut self) {
        self.results = self.taken() + 1;
    }

    fn numbered_register(&mut self, register: Register, position: usize) -> Option<(PhysReg, u16)> {
        let Register { bank, mut first, count, .. } = register;
        if bank == Bank::Vector && first < VGPRS && self.chip.has(Feature::VgprBanks) {
            let source = position.checked_sub(self.results).map(|it| it + self.absent_sources);
            first += self.decoder.banks.start(source.map_or(BankField::Result, BankField::Source));
        }
        let (place, limit) = match bank {
            Bank::Scalar => (PhysReg::Scalar(first), SGPRS),
            Bank::Vector => (PhysReg::Vector(first), self.chip.most_vgprs()),
            Bank::Accumulator if !self.chip.has(Feature::Accumulators) => return None,
            Bank::Accumulator => (PhysReg::Vector(VGPRS + first), VGPRS),
        };
        (first + count <= limit).then_some((place, count))
    }

    /// All the words of a source. A constant depends on the type that reads it.
    pub fn input(&mut self, value: AsmValue, kind: ValueType) -> Result<InputOperand, Unmodelled> {
        let words = kind.bits().div_ceil(32);
        let aperture = |upper: u32, lower: u32| u64::from(upper) << 32 | u64::from(lower);
        let constant = match value {
            AsmValue::Name("null") => 0,
            AsmValue::Name("src_shared_base") => aperture(LOCAL_APERTURE, 0),
            AsmValue::Name("src_shared_limit") => aperture(LOCAL_APERTURE, u32::MAX),
            AsmValue::Name("src_private_base") => aperture(PRIVATE_APERTURE, 0),
            AsmValue::Name("src_private_limit") => aperture(PRIVATE_APERTURE, u32::MAX),
            AsmValue::Name(name @ ("src_flat_scratch_base_lo" | "src_flat_scratch_base_hi"))
                if self.chip.has(Feature::GloballyAddressableScratch) =>
            {
                SCRATCH_BASE >> if name.ends_with("hi") && words == 1 { 32 } else { 0 }
            }
            AsmValue::Name("src_scc" | "scc") => {
                return Ok(InputOperand::Field(self.implicit(PhysReg::SCC, 1, UseKind::Read)));
            }
            AsmValue::Name(text) if special_register(text).is_none() => {
                // A disassembler writes `lit(1)` for a literal that could have been inline.
                let wrapped = ["lit64", "lit"].iter().find_map(|it| text.strip_prefix(it));
                let is_narrow = text.starts_with("lit(");
                let text = wrapped.filter(|it| it.starts_with('(')).unwrap_or(text);
                // The literal follows the instruction's first word.
                let value =
                    self.decoder.linker.evaluate(text, self.decoder.address.wrapping_add(4));
                let value = value.ok_or_else(|| self.unknown_operand(text))?;
                match self.takes_wide_literal(kind) && !is_narrow {
                    true => value,
                    false => extended_literal(value as u32, kind),
                }
            }
            AsmValue::Name(_) | AsmValue::Register(_) => {
                return Ok(InputOperand::Field(
                    self.place(value, words, UseKind::Read)?.low(32 * words),
                ));
            }
            // What fits a word is still the upper half of an f64, to the assembler.
            AsmValue::Integer(integer)
                if self.takes_wide_literal(kind)
                    && (kind.format().is_none() || integer >> 32 != 0) =>
            {
                self.mentioned(Some(integer.cast_unsigned()), kind)?
            }
            AsmValue::Float(float)
                if kind == ValueType::Float(Format::Bf16)
                    && self.chip.has(Feature::Bf16ConstantsAreF32) =>
            {
                self.mentioned(Some(Format::F32.encode(float)), kind)?
            }
            AsmValue::Integer(integer) => self.mentioned(integer_constant(integer, kind), kind)?,
            AsmValue::Float(float) => self.mentioned(Some(float_constant(float, kind)), kind)?,
        };
        Ok(InputOperand::Constant(constant & mask(32 * words)))
    }

    fn takes_wide_literal(&self, kind: ValueType) -> bool {
        kind.bits() == 64
            && self.chip.has(Feature::WideLiterals)
            && Encoding::is_short(self.written.text)
    }

    fn mentioned(&mut self, constant: Option<u64>, kind: ValueType) -> Result<u64, Unmodelled> {
        let constant = constant.ok_or_else(|| self.unknown_form())?;
        self.decoder.literals.push(constant & mask(kind.bits().next_multiple_of(32)));
        Ok(constant)
    }

    pub fn modifier(&mut self, name: &str) -> Option<&'a str> {
        let modifiers = &self.written.modifiers;
        let index = modifiers.iter().take(64).position(|(written, _)| *written == name)?;
        self.taken_modifiers |= 1 << index;
        Some(modifiers[index].1)
    }

    /// Takes the modifiers that say which caches take part. They change no value here.
    pub fn cache_policy(&mut self) -> CachePolicy {
        let names = ["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope", "nv"];
        let policy = |name| Some(CachePolicy::of_modifier(name, self.modifier(name)?));
        names.into_iter().filter_map(policy).collect()
    }

    pub fn has_modifiers(&self) -> bool {
        !self.written.modifiers.is_empty()
    }

    /// Whether it has a modifier, which is left to be taken.
    pub fn mentions(&self, name: &str) -> bool {
        self.written.modifiers.iter().any(|(written, _)| *written == name)
    }

    /// A modifier without a value.
    pub fn has(&mut self, name: &str) -> bool {
        self.written.modifiers.contains(&(name, "")) && self.modifier(name).is_some()
    }

    pub fn number(&mut self, name: &str) -> Result<Option<i64>, Unmodelled> {
        let Some(text) = self.modifier(name) else { return Ok(None) };
        expression::constant(text).map(Some).ok_or_else(|| self.unknown_modifier(name))
    }

    /// The lowest bit and the width that an SDWA modifier picks.
    pub fn sdwa_selection(&mut self, name: &str) -> Result<(u32, u32), Unmodelled> {
        Ok(match self.modifier(name) {
            None | Some("DWORD") => (0, 32),
            Some("WORD_0") => (0, 16),
            Some("WORD_1") => (16, 16),
            Some("BYTE_0") => (0, 8),
            Some("BYTE_1") => (8, 8),
            Some("BYTE_2") => (16, 8),
            Some("BYTE_3") => (24, 8),
            Some(_) => return Err(self.unknown_modifier(name)),
        })
    }

    /// Each entry has `width` bits.
    pub fn list(&mut self, name: &str, width: u32) -> Result<Option<List>, Unmodelled> {
        let Some(text) = self.modifier(name) else { return Ok(None) };
        let append = |List { packed, length }, entry: &str| {
            let entry: u32 = entry.trim().parse().ok().filter(|entry| entry >> width == 0)?;
            (length < 8)
                .then(|| List { packed: packed | entry << (width * length), length: length + 1 })
        };
        let list = text.trim_matches(['[', ']']).split(',').try_fold(List::default(), append);
        list.map(Some).ok_or_else(|| self.unknown_modifier(name))
    }
}

/// With its number of words.
fn special_register(name: &str) -> Option<(PhysReg, u16)> {
    if let Some(numbers) = name.strip_prefix("ttmp") {
        let numbers = numbers.trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
        let is_valid = first <= last && last < TRAP_TEMPORARIES;
        return is_valid.then(|| (PhysReg::TTMP.plus(first.into()), last - first + 1));
    }
    let (pair, word, count) = match name.rsplit_once('_') {
        Some((pair, "lo")) => (pair, 0, 1),
        Some((pair, "hi")) => (pair, 1, 1),
        _ => (name, 0, 2),
    };
    let place = match pair {
        "vcc" => PhysReg::VCC,
        "exec" => PhysReg::EXEC,
        "flat_scratch" => PhysReg::FLAT_SCRATCH,
        _ => return (name == "m0").then_some((PhysReg::M0, 1)),
    };
    Some((place.plus(word), count))
}

/// An inline constant is sign-extended. Any other is encoded in 32 bits, if it can be.
fn integer_constant(integer: i64, kind: ValueType) -> Option<u64> {
    let bits = integer.cast_unsigned();
    match integer {
        -16..=64 => Some(bits),
        -0x8000_0000..=0xffff_ffff => Some(extended_literal(integer as u32, kind)),
        _ => (kind == ValueType::Float(Format::F64) && bits as u32 == 0).then_some(bits),
    }
}

/// RDNA3 7.2.2.
fn extended_literal(literal: u32, kind: ValueType) -> u64 {
    match kind {
        ValueType::Float(Format::F64) => u64::from(literal) << 32,
        ValueType::Signed(64) => i64::from(literal.cast_signed()).cast_unsigned(),
        _ => literal.into(),
    }
}

/// A 16-bit integer instruction gets an f32, as LLVM's `getInlineEncodingV216` records.
fn float_constant(float: f64, kind: ValueType) -> u64 {
    match kind {
        ValueType::Float(Format::Bf16) => Format::F32.encode(float) >> 16,
        ValueType::Float(format) => format.encode(float),
        _ if kind.bits() == 64 => float.to_bits(),
        _ => Format::F32.encode(float),
    }
}
