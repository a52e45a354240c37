//! A wave's registers, and how an instruction names parts of them.
//!
//! The special registers follow the SGPRs in one array, and the AGPRs follow the VGPRs in another.
//! A chip with banks of VGPRs has no AGPRs, and has its higher banks in their place.

use std::fmt;
use std::iter::zip;
use std::sync::LazyLock;

use multiversion::multiversion;

use crate::semantics::emulator::Gpr;
use crate::support::bits::narrow::mask;
use crate::support::bits::{adjacent, ones, span};

pub(crate) const SGPRS: u16 = 106;
pub(crate) const VGPRS: u16 = 256;
/// With all banks, or with the AGPRs.
pub(crate) const MOST_VECTORS: u16 = 1024;
pub(crate) const TRAP_TEMPORARIES: u16 = 16;
pub(crate) const SCALAR_WORDS: usize = 150;

/// One register, or the first of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PhysReg {
    Scalar(u16),
    Vector(u16),
}

impl PhysReg {
    pub const VCC: Self = Self::Scalar(106);
    pub const TTMP: Self = Self::Scalar(108);
    pub const M0: Self = Self::Scalar(124);
    pub const SCC: Self = Self::Scalar(125);
    pub const EXEC: Self = Self::Scalar(126);
    pub const FLAT_SCRATCH: Self = Self::Scalar(128);
    pub const MODE: Self = Self::Scalar(130);
    /// IB_STS2.
    pub const CLUSTER_STATUS: Self = Self::Scalar(131);
    /// Sixteen words that nothing reads.
    pub const NULL: Self = Self::Scalar(132);

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    #[inline]
    pub fn plus(self, words: u32) -> Self {
        match self {
            Self::Scalar(index) => Self::Scalar(index + words as u16),
            Self::Vector(index) => Self::Vector(index + words as u16),
        }
    }

    /// `bits` bits from bit `lowest` on, which may lie in a later register.
    pub fn field(self, lowest: u32, bits: u32) -> RegisterBits {
        RegisterBits { place: self.plus(lowest / 32), shift: (lowest % 32) as u8, bits: bits as u8 }
    }

    pub fn low(self, bits: u32) -> RegisterBits {
        self.field(0, bits)
    }
}

impl From<Gpr> for PhysReg {
    fn from(register: Gpr) -> Self {
        match register {
            Gpr::Vgpr(index) => Self::Vector(index),
            Gpr::Sgpr(index) => Self::Scalar(index),
        }
    }
}

/// Some bits of one register, or all 64 of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegisterBits {
    pub place: PhysReg,
    pub shift: u8,
    pub bits: u8,
}

impl RegisterBits {
    /// Each register, with the bits of it that belong to the field.
    pub fn words(self) -> impl Iterator<Item = (PhysReg, u32)> {
        let bits = mask(self.bits.into()) << self.shift;
        let words = [(self.place, bits as u32), (self.place.plus(1), (bits >> 32) as u32)];
        words.into_iter().filter(|&(_, bits)| bits != 0)
    }
}

impl fmt::Display for RegisterBits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name(VGPRS))
    }
}

impl RegisterBits {
    /// On a chip whose waves can have this many VGPRs.
    pub fn name(self, most_vgprs: u16) -> String {
        let is_pair = self.bits == 64;
        let numbered = |bank, index: u16| {
            if is_pair {
                format!("{bank}[{index}:{}]", index + 1)
            } else {
                format!("{bank}{index}")
            }
        };
        let halved = |name: &str, index: u16| match index % 2 {
            0 if is_pair => name.to_owned(),
            0 => format!("{name}_lo"),
            _ => format!("{name}_hi"),
        };
        let name = match self.place {
            PhysReg::Vector(index) if index < most_vgprs => numbered("v", index),
            PhysReg::Vector(index) => numbered("a", index - VGPRS),
            PhysReg::Scalar(index @ ..SGPRS) => numbered("s", index),
            PhysReg::Scalar(index @ (106 | 107)) => halved("vcc", index),
            PhysReg::Scalar(index @ 108..124) => numbered("ttmp", index - 108),
            PhysReg::Scalar(index @ (126 | 127)) => halved("exec", index),
            PhysReg::Scalar(index @ (128 | 129)) => halved("flat_scratch", index),
            PhysReg::M0 => "m0".to_owned(),
            PhysReg::SCC => return "scc".to_owned(),
            PhysReg::MODE => "mode".to_owned(),
            PhysReg::CLUSTER_STATUS => "ib_sts2".to_owned(),
            PhysReg::Scalar(_) => return "null".to_owned(),
        };
        match (self.shift, self.bits) {
            (_, 32 | 64) => name,
            (0, 16) => format!("{name}.l"),
            (16, 16) => format!("{name}.h"),
            (lowest, 1) => format!("{name}[{lowest}]"),
            (lowest, bits) => format!("{name}[{}:{lowest}]", lowest + bits - 1),
        }
    }
}

/// Waves copy their garbage from here, which is much faster than drawing it.
static GARBAGE: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(0);
    let words = GARBAGE_STARTS + SCALAR_WORDS + 64 * usize::from(MOST_VECTORS);
    std::iter::repeat_with(|| rng.u32(..)).take(words).collect()
});
const GARBAGE_STARTS: usize = 4093;

#[derive(Clone)]
pub(crate) struct Registers {
    scalars: Box<[u32; SCALAR_WORDS]>,
    /// Only as many as the program names.
    vectors: Vec<[u32; 64]>,
    /// What each of the others would hold.
    unnamed: &'static [[u32; 64]],
}

impl Registers {
    pub fn garbage(seed: u64, vectors: u16) -> Self {
        let start = fastrand::Rng::with_seed(seed).usize(..GARBAGE_STARTS);
        let (scalars, rest) = GARBAGE[start..].split_first_chunk().expect("there is enough");
        let unnamed = rest.as_chunks().0;
        Self { scalars: Box::new(*scalars), vectors: unnamed[..vectors.into()].to_vec(), unnamed }
    }

    pub fn vector_count(&self) -> u16 {
        self.vectors.len() as u16
    }

    #[inline]
    fn vector_or_garbage(&self, index: u16) -> &[u32; 64] {
        self.vectors.get(usize::from(index)).unwrap_or_else(|| &self.unnamed[usize::from(index)])
    }

    #[inline(always)]
    pub fn word_or_garbage(&self, place: PhysReg, lane: usize) -> u32 {
        match place {
            PhysReg::Vector(index) => self.vector_or_garbage(index)[lane],
            PhysReg::Scalar(_) => self.word(place, lane),
        }
    }

    /// The SGPRs that differ.
    pub fn sgprs_unlike(&self, other: &Self) -> impl Iterator<Item = u16> {
        let pairs = zip(&self.scalars[..SGPRS.into()], &other.scalars[..]);
        zip(0.., pairs).filter(|(_, (own, other))| own != other).map(|(index, _)| index)
    }

    /// The mask of the lanes in which a vector register differs.
    pub fn lanes_unlike(&self, other: &Self, index: u16) -> u64 {
        unlike(self.vector_or_garbage(index), other.vector_or_garbage(index))
    }

    /// As [`Self::word_mut`], for a register that the program may not name.
    pub fn named_word_mut(&mut self, place: PhysReg, lane: usize) -> &mut u32 {
        if let PhysReg::Vector(index) = place {
            let more = self.unnamed.get(self.vectors.len()..=index.into());
            self.vectors.extend_from_slice(more.unwrap_or_default());
        }
        self.word_mut(place, lane)
    }

    /// Where a field lies `offset` registers further on, if there are that many.
    pub fn indexed(
        &mut self,
        field: RegisterBits,
        offset: u32,
        most_vgprs: u16,
    ) -> Option<PhysReg> {
        let (first, limit) = match field.place {
            _ if offset == 0 => return Some(field.place),
            PhysReg::Scalar(first) => (first, SGPRS),
            PhysReg::Vector(first) => (first, (first + 1).next_multiple_of(most_vgprs)),
        };
        let end = first as usize + offset as usize + field.bits.div_ceil(32) as usize;
        if end > limit.into() {
            return None;
        }
        if field.place.is_vector() && end > self.vectors.len() {
            self.vectors.extend_from_slice(&self.unnamed[self.vectors.len()..end]);
        }
        Some(field.place.plus(offset))
    }

    /// The values of inactive lanes may change too.
    #[inline(always)]
    pub fn read_lanes(&self, field: RegisterBits, active: u64, values: &mut [u64]) {
        let lanes = span(active);
        match (field.place, &mut values[lanes.clone()]) {
            (_, [only]) => *only = self.read(field, lanes.start),
            (PhysReg::Scalar(_), values) => values.fill(self.read(field, 0)),
            (PhysReg::Vector(index), values) => {
                extract(&self.vectors[index.into()..], field, lanes.start, values);
            }
        }
    }

    #[inline(always)]
    pub fn write_lanes(&mut self, field: RegisterBits, active: u64, values: &[u64]) {
        match field.place {
            PhysReg::Vector(index) if !active.is_power_of_two() => {
                deposit(&mut self.vectors[index.into()..], field, active, values);
            }
            _ => ones(active).for_each(|lane| self.write(field, lane, values[lane])),
        }
    }

    #[inline(always)]
    pub fn exec(&self, wave_size: u32) -> u64 {
        self.read(PhysReg::EXEC.low(64), 0) & mask(wave_size)
    }

    #[inline(always)]
    fn word(&self, place: PhysReg, lane: usize) -> u32 {
        match place {
            PhysReg::Scalar(index) => self.scalars[usize::from(index)],
            PhysReg::Vector(index) => self.vectors[usize::from(index)][lane],
        }
    }

    #[inline(always)]
    pub fn word_mut(&mut self, place: PhysReg, lane: usize) -> &mut u32 {
        match place {
            PhysReg::Scalar(index) => &mut self.scalars[usize::from(index)],
            PhysReg::Vector(index) => &mut self.vectors[usize::from(index)][lane],
        }
    }

    #[inline(always)]
    pub fn read(&self, field: RegisterBits, lane: usize) -> u64 {
        let low = u64::from(self.word(field.place, lane));
        match field.bits {
            64 => u64::from(self.word(field.place.plus(1), lane)) << 32 | low,
            bits => low >> field.shift & mask(bits.into()),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, field: RegisterBits, lane: usize, value: u64) {
        if field.bits == 64 {
            *self.word_mut(field.place.plus(1), lane) = (value >> 32) as u32;
        }
        let changed = (mask(field.bits.into()) << field.shift) as u32;
        let word = self.word_mut(field.place, lane);
        *word = *word & !changed | (value as u32) << field.shift & changed;
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn unlike(own: &[u32; 64], other: &[u32; 64]) -> u64 {
    (0..64).fold(0, |lanes, lane| lanes | u64::from(own[lane] != other[lane]) << lane)
}

/// A field that starts in the first of `vectors`, from one lane on.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn extract(vectors: &[[u32; 64]], field: RegisterBits, first_lane: usize, values: &mut [u64]) {
    let (lower, kept) = (&vectors[0][first_lane..], mask(field.bits.into()) as u32);
    if field.bits == 64 {
        for (value, (&low, &high)) in zip(values, zip(lower, &vectors[1][first_lane..])) {
            *value = u64::from(high) << 32 | u64::from(low);
        }
    } else {
        for (value, &word) in zip(values, lower) {
            *value = u64::from(word >> field.shift & kept);
        }
    }
}

/// The inverse, for the active lanes. It has no branch for the others, so it is vectorised.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn deposit(vectors: &mut [[u32; 64]], field: RegisterBits, active: u64, values: &[u64]) {
    let (lanes, bits) = (span(active), mask(field.bits.into()) << field.shift);
    for (vector, lowest) in zip(&mut vectors[..field.bits.div_ceil(32).into()], [0, 32]) {
        let (words, values) = (&mut vector[lanes.clone()], &values[lanes.clone()]);
        if field.bits >= 32 && adjacent(active).is_some() {
            for (word, &value) in zip(words, values) {
                *word = (value >> lowest) as u32;
            }
            continue;
        }
        for (lane, (word, &value)) in zip(lanes.clone(), zip(words, values)) {
            let changed = (bits >> lowest & (active >> lane & 1).wrapping_neg()) as u32;
            *word = *word & !changed | (value << field.shift >> lowest) as u32 & changed;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_written_without_its_neighbours() {
        let mut registers = Registers::garbage(1, 2);
        registers.write(PhysReg::Vector(0).low(64), 3, 0x1111_2222_3333_4444);
        registers.write(PhysReg::Vector(0).field(48, 16), 3, 0xf_abcd);
        assert_eq!(registers.read(PhysReg::Vector(0).low(64), 3), 0xabcd_2222_3333_4444);
    }

    #[test]
    fn many_lanes_are_read_and_written_as_each_would_be() {
        let (mut rng, first) = (fastrand::Rng::with_seed(1), PhysReg::Vector(0));
        let fields = [first.low(64), first.low(32), first.field(16, 16), first.field(40, 8)];
        for field in fields.into_iter().cycle().take(400) {
            let active = rng.u64(..) >> rng.u32(..64) << rng.u32(..64);
            let (values, mut read) = ([(); 64].map(|()| rng.u64(..)), [0; 64]);
            let [mut at_once, mut one_by_one] = [1, 1].map(|seed| Registers::garbage(seed, 3));
            at_once.write_lanes(field, active, &values);
            ones(active).for_each(|lane| one_by_one.write(field, lane, values[lane]));
            assert_eq!(at_once.vectors, one_by_one.vectors, "{field} in {active:x}");
            at_once.read_lanes(field, active, &mut read);
            assert!(ones(active).all(|lane| read[lane] == one_by_one.read(field, lane)));
        }
    }

    #[test]
    fn fields_are_named_as_in_assembly() {
        let fields = [
            PhysReg::Vector(3).field(16, 16),
            PhysReg::Scalar(4).low(64),
            PhysReg::VCC.field(33, 1),
            PhysReg::Vector(VGPRS).low(32),
        ];
        assert_eq!(fields.map(|field| field.to_string()), ["v3.h", "s[4:5]", "vcc_hi[1]", "a0"]);
    }
}
