//! A row that loads, stores or updates memory.

use crate::isa::alu::AtomicUpdate;

/// How an instruction names its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressMode {
    Scalar,
    ScalarBuffer,
    Buffer,
    /// With the resource's format.
    FormattedBuffer,
    Flat,
    Global,
    Scratch,
    Local,
    /// Two addresses, whose offsets count this many elements.
    LocalPair(u32),
    /// M0, and four bytes for each lane.
    LocalByLane,
}

/// Which bits of its register an element of one or two bytes has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegisterPart {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryElement {
    pub bytes: u32,
    pub is_signed: bool,
    pub part: RegisterPart,
    pub transposition: Option<Transposition>,
}

/// What a transposing load does with the values that the lanes have read. CDNA4 11.4 and RDNA4
/// 11.6 say what it is for, and AMD's emulator rocjitsu has the pattern.
///
/// The values of a group of lanes, one lane's after another, are the rows of a matrix that has a
/// column for each lane. Each lane gets its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transposition {
    /// Of one value.
    pub bits: u8,
    /// How many values a lane reads.
    pub values: u8,
    pub group: u8,
    /// In a wave of 64, the upper lanes read nothing new, and take the lower half of the rows.
    pub splits_columns: bool,
    /// Unless this is zero, two neighbouring groups take turns, with so many lanes each.
    pub run: u8,
}

impl Transposition {
    fn is_split(self, wave_size: u32) -> bool {
        self.splits_columns && wave_size == 64
    }

    /// A lane reads at the address of the one whose number is its own modulo this.
    pub fn addressing_lanes(self, wave_size: u32) -> usize {
        (wave_size >> u32::from(self.is_split(wave_size))) as usize
    }

    /// How many values a lane gets.
    pub fn results(self, wave_size: u32) -> usize {
        usize::from(self.values) >> u32::from(self.is_split(wave_size))
    }

    /// The lane that has read a lane's result of this index, and the value's index there.
    #[inline]
    pub fn source(self, lane: usize, index: usize, wave_size: u32) -> (usize, usize) {
        let (group, values) = (usize::from(self.group), usize::from(self.values));
        let row = index + lane / self.addressing_lanes(wave_size) * self.results(wave_size);
        let position = row * group + lane % group;
        let source = lane - lane % group + position / values;
        (self.interleaved(source), position % values)
    }

    fn interleaved(self, lane: usize) -> usize {
        let (group, run) = (usize::from(self.group), usize::from(self.run));
        if run == 0 {
            return lane;
        }
        let (pair, is_second, within) = (lane / (2 * group), lane / group % 2, lane % group);
        pair * 2 * group + (within / run * 2 + is_second) * run + within % run
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryAction {
    Load,
    /// Each lane's element goes to its own slot, from M0 on.
    LoadIntoLds,
    /// Between memory and the LDS address in a register. Only `asynccnt` tells when it is done.
    Copy(CopyDirection),
    Store,
    /// Outside LDS, a modifier says whether it returns the old value.
    Atomic {
        update: AtomicUpdate,
        returns: bool,
    },
    /// Adds this much for each active lane to one word, and gives all lanes the old value.
    Count(i8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CopyDirection {
    IntoLds,
    OutOfLds,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryOperation {
    pub family: AddressMode,
    pub action: MemoryAction,
    pub element: MemoryElement,
}

impl AddressMode {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Local | Self::LocalPair(_) | Self::LocalByLane)
    }
}

impl MemoryElement {
    pub fn words(self) -> u32 {
        self.bytes.div_ceil(4)
    }

    /// How many bytes move at a time. Each piece is checked against the range by itself.
    pub fn piece(self) -> u32 {
        self.bytes.min(4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lane_gets_a_column() {
        let sources = |it: Transposition, lane, size| {
            Vec::from_iter((0..it.results(size)).map(|index| it.source(lane, index, size)))
        };
        let local = Transposition { bits: 16, values: 4, group: 16, splits_columns: false, run: 0 };
        assert_eq!(sources(local, 22, 64), [(17, 2), (21, 2), (25, 2), (29, 2)]);
        let global = Transposition { bits: 16, values: 8, group: 8, splits_columns: true, run: 0 };
        assert_eq!(sources(global, 9, 32), Vec::from_iter((8..16).map(|lane| (lane, 1))));
        assert_eq!(sources(global, 41, 64), Vec::from_iter((44..48).map(|lane| (lane, 1))));
        let in_runs = Transposition { bits: 8, splits_columns: false, run: 4, ..global };
        assert_eq!(sources(in_runs, 25, 32), [20, 21, 22, 23, 28, 29, 30, 31].map(|it| (it, 1)));
    }
}
