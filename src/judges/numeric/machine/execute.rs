//! Decoded instructions, and running them on one lane's registers.

use super::table::{FloatFunction, IntegerFunction};
use crate::languages::assembly::operand::Bank;
use crate::semantics::float::Format;
use crate::semantics::scalar::{Predicate, mask, sign_extend};
use crate::support::text::join;

/// An index into the registers of all banks, the special ones and the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot(usize);

impl Slot {
    const BANK_SIZE: usize = 1024 + 2;
    const STACK_WORDS: usize = 1024;
    pub const VCC: Self = Self(3 * Self::BANK_SIZE);
    pub const SCC: Self = Self(Self::VCC.0 + 2);
    /// What is written here is lost.
    pub const NULL: Self = Self(Self::SCC.0 + 1);
    const STACK: usize = Self::NULL.0 + 2;
    const COUNT: usize = Self::STACK + Self::STACK_WORDS + 4;

    pub fn register(bank: Bank, index: usize) -> Self {
        Self(bank as usize * Self::BANK_SIZE + index)
    }

    pub fn stack(word: usize) -> Option<Self> {
        (word < Self::STACK_WORDS).then_some(Self(Self::STACK + word))
    }

    pub fn plus(self, words: usize) -> Self {
        Self(self.0 + words)
    }

    fn name(self) -> String {
        match (self.0 / Self::BANK_SIZE, self) {
            (bank @ 0..3, _) => format!("{}{}", ["v", "s", "a"][bank], self.0 % Self::BANK_SIZE),
            (_, Self::VCC) => "vcc".to_owned(),
            (_, Self::SCC) => "scc".to_owned(),
            (_, Self::NULL) => "null".to_owned(),
            _ => format!("stack+{}", 4 * self.0.saturating_sub(Self::STACK)),
        }
    }
}

/// Some bits of a register, or of a pair of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub slot: Slot,
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    pub fn low(slot: Slot, bits: u32) -> Self {
        Self { slot, shift: 0, bits }
    }

    pub fn slots(self) -> impl Iterator<Item = Slot> {
        (0..(self.shift + self.bits).div_ceil(32) as usize).map(move |word| self.slot.plus(word))
    }
}

pub(in crate::judges::numeric) struct Registers(Vec<u32>);

impl Registers {
    pub fn new() -> Self {
        Self(vec![0; Slot::COUNT])
    }

    fn pair(&self, slot: Slot) -> u64 {
        u64::from(self.0[slot.0 + 1]) << 32 | u64::from(self.0[slot.0])
    }

    pub(super) fn read(&self, field: Field) -> u64 {
        self.pair(field.slot) >> field.shift & mask(field.bits)
    }

    pub(super) fn write(&mut self, field: Field, value: u64) {
        let changed = mask(field.bits) << field.shift;
        let pair = self.pair(field.slot) & !changed | value << field.shift & changed;
        (self.0[field.slot.0], self.0[field.slot.0 + 1]) = (pair as u32, (pair >> 32) as u32);
    }
}

/// How bits are understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    Float { format: Format, flushes: bool },
    Signed(u32),
    Unsigned(u32),
}

impl Number {
    pub fn bits(self) -> u32 {
        match self {
            Self::Float { format, .. } => format.bits(),
            Self::Signed(bits) | Self::Unsigned(bits) => bits,
        }
    }

    fn float(self, bits: u64) -> f64 {
        match self {
            Self::Float { format, flushes: true } => format.flush(format.decode(bits)),
            Self::Float { format, .. } => format.decode(bits),
            _ => self.integer(bits) as f64,
        }
    }

    fn integer(self, bits: u64) -> i128 {
        if let Self::Signed(width) = self { sign_extend(bits, width).into() } else { bits.into() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Field(Field),
    Constant(u64),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub origin: Origin,
    pub number: Number,
    /// A field narrower than the number is sign-extended rather than zero-extended.
    pub sext: bool,
    pub abs: bool,
    pub neg: bool,
}

impl Source {
    pub fn plain(origin: Origin, number: Number) -> Self {
        Self { origin, number, sext: false, abs: false, neg: false }
    }

    fn bits(&self, registers: &Registers) -> u64 {
        let raw = match self.origin {
            Origin::Field(field) if self.sext => {
                sign_extend(registers.read(field), field.bits).cast_unsigned()
            }
            Origin::Field(field) => registers.read(field),
            Origin::Constant(bits) => bits,
        };
        let sign = 1 << (self.number.bits() - 1);
        (raw & mask(self.number.bits()) & !if self.abs { sign } else { 0 })
            ^ if self.neg { sign } else { 0 }
    }
}

/// What becomes of the rest of a register that is written in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rest {
    Kept,
    Zeroed,
    SignExtended,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Destination {
    pub field: Field,
    pub rest: Rest,
    pub number: Number,
    /// The output modifier's factor.
    pub scale: Option<f64>,
    /// To [0, 1]. The value is what a NaN becomes.
    pub clamp: Option<f64>,
}

impl Destination {
    pub fn plain(field: Field, number: Number) -> Self {
        Self { field, rest: Rest::Kept, number, scale: None, clamp: None }
    }

    fn encode(&self, value: f64) -> u64 {
        let (format, flushes) = match self.number {
            Number::Float { format, flushes } => (format, flushes),
            // Conversions to integers saturate, and turn a NaN into zero.
            Number::Signed(bits) => {
                return (value as i128).clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1) as u64;
            }
            Number::Unsigned(bits) => return (value as u64).min(mask(bits)),
        };
        let finish =
            |value| if flushes { format.flush(format.round(value)) } else { format.round(value) };
        let value = self.scale.map_or(finish(value), |scale| finish(finish(value) * scale) + 0.0);
        format.encode(match self.clamp {
            Some(for_nan) if value.is_nan() => for_nan,
            Some(_) => value.clamp(0.0, 1.0) + 0.0,
            None => value,
        })
    }

    fn write(&self, registers: &mut Registers, value: u64) {
        let Field { slot, shift, bits } = self.field;
        match self.rest {
            Rest::Zeroed if bits < 32 => {
                registers.write(Field::low(slot, 32), (value & mask(bits)) << shift)
            }
            Rest::SignExtended if bits < 32 => registers
                .write(Field::low(slot, 32), sign_extend(value, bits).cast_unsigned() << shift),
            _ => registers.write(self.field, value),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Compute {
    /// In this format, whose denormal results are flushed or not. The destination may be narrower.
    Float {
        function: FloatFunction,
        format: Format,
        flushes: bool,
    },
    Integer(IntegerFunction),
    /// The bit above the function's result.
    Carry(IntegerFunction),
    IsNonZero(IntegerFunction),
    Compare(Predicate),
}

/// One result of an instruction. A packed instruction is two of these.
#[derive(Clone)]
pub(super) struct Effect {
    pub compute: Compute,
    /// At least one, and at most three.
    pub sources: Vec<Source>,
    pub destination: Destination,
}

impl Effect {
    fn result(&self, registers: &Registers) -> u64 {
        let (mut floats, mut integers) = ([0.0; 3], [0; 3]);
        let reads_floats = matches!(self.compute, Compute::Float { .. } | Compute::Compare(_));
        for (index, source) in self.sources.iter().enumerate() {
            let bits = source.bits(registers);
            integers[index] = source.number.integer(bits);
            if reads_floats {
                floats[index] = source.number.float(bits);
            }
        }
        let (first, width) = (self.sources[0].number, self.sources[0].number.bits());
        match self.compute {
            Compute::Float { function, format, flushes } => {
                let result = format.round(function(format, floats));
                self.destination.encode(if flushes { format.flush(result) } else { result })
            }
            Compute::Integer(function) => function(integers, width) as u64,
            Compute::Carry(function) => {
                (function(integers.map(|source| source & i128::from(mask(width))), width) >> width
                    & 1) as u64
            }
            Compute::IsNonZero(function) => {
                (function(integers, width) as u64 & mask(width) != 0).into()
            }
            Compute::Compare(predicate) if matches!(first, Number::Float { .. }) => {
                predicate.holds(floats[0].partial_cmp(&floats[1])).into()
            }
            Compute::Compare(predicate) => {
                predicate.holds(Some(integers[0].cmp(&integers[1]))).into()
            }
        }
    }
}

/// One line of assembly. All its effects read before any writes.
pub(super) struct Line {
    pub text: String,
    pub effects: Vec<Effect>,
}

pub(in crate::judges::numeric) struct Program {
    lines: Vec<Line>,
    /// Every register that the program or its caller touches.
    used: Vec<Slot>,
}

impl Program {
    pub(super) fn new(lines: Vec<Line>, of_caller: impl Iterator<Item = Field>) -> Self {
        let fields = lines.iter().flat_map(|line| &line.effects).flat_map(|effect| {
            let read = effect.sources.iter().filter_map(|source| {
                if let Origin::Field(field) = source.origin { Some(field) } else { None }
            });
            read.chain([effect.destination.field])
        });
        let mut used: Vec<_> = fields.chain(of_caller).flat_map(Field::slots).collect();
        used.sort_unstable();
        used.dedup();
        Self { lines, used }
    }

    pub fn fill_with_garbage(&self, registers: &mut Registers, rng: &mut fastrand::Rng) {
        self.used.iter().for_each(|slot| registers.0[slot.0] = rng.u32(..));
    }

    /// `trace` gets each line with what it wrote.
    pub fn run(&self, registers: &mut Registers, mut trace: Option<&mut Vec<String>>) {
        let mut results = Vec::with_capacity(4);
        for line in &self.lines {
            results.extend(line.effects.iter().map(|effect| effect.result(registers)));
            for (effect, result) in line.effects.iter().zip(results.drain(..)) {
                effect.destination.write(registers, result);
            }
            if let Some(trace) = &mut trace {
                let written =
                    line.effects.iter().map(|effect| describe(&effect.destination, registers));
                trace.push(format!("{:<52} ; {}", line.text, join(written, ", ")));
            }
        }
    }
}

fn describe(destination: &Destination, registers: &Registers) -> String {
    let Destination { field, number, .. } = *destination;
    let (bits, digits) = (registers.read(field), field.bits.div_ceil(4) as usize);
    let part = match (field.bits, field.shift) {
        (16, 0) => ".l",
        (16, 16) => ".h",
        _ => "",
    };
    let decimal = if let Number::Float { format, .. } = number {
        format!(" ({})", format.decimal(bits))
    } else {
        String::new()
    };
    format!("{}{part} = 0x{bits:0digits$x}{decimal}", field.slot.name())
}
