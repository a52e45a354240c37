//! Where the elements of a matrix lie. CDNA4 7.1.4 and 7.5.1, RDNA3 7.9, and 7.12 of RDNA4 and
//! CDNA5.
//!
//! A lane's number starts with the row of A, or with the column of B, C or D. Every layout then
//! deals out the bits of the other coordinate: some continue the lane's number, and the rest number
//! the elements within the lane. So a layout is just a list of bits.

use smallvec::SmallVec;

use super::element::MatrixElement;
use super::operation::{MatrixFamily, MatrixOperation, MatrixShape};

/// A lane's registers are one array of elements, which starts at the lowest bit of the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MatrixSlot {
    pub lane: u8,
    pub item: u8,
}

/// The bits of a coordinate that go into the lane's number, from its lower end up.
struct LaneBits(SmallVec<[u8; 4]>);

impl LaneBits {
    fn of(bits: &[u8]) -> Self {
        Self(bits.into())
    }

    /// So many groups of lanes take turns, with a run of so many elements each.
    fn in_runs(run: u32, groups: u32) -> Self {
        Self((0..groups.ilog2()).map(|bit| (run.ilog2() + bit) as u8).collect())
    }

    /// The group of lanes, and the item.
    fn split(&self, coordinate: u32) -> (u32, u8) {
        let pack = |packed: u32, bit: u8| packed << 1 | coordinate >> bit & 1;
        let others = (0..8).rev().filter(|bit| !self.0.contains(bit));
        (self.0.iter().copied().rev().fold(0, pack), others.fold(0, pack) as u8)
    }
}

pub(super) struct MatrixLayout {
    shape: MatrixShape,
    /// So many rows of A lie side by side in the lanes. Any more follow in further registers.
    lines: u32,
    /// Of k, in A and in B. A sparse A counts only the elements that it has.
    factors: [LaneBits; 2],
    /// Of the row of C and D, which is counted on through all blocks.
    sums: LaneBits,
}

impl MatrixLayout {
    pub fn new(operation: &MatrixOperation, factors: [MatrixElement; 2], wave_size: u32) -> Self {
        let by_wave = |narrow, wide| LaneBits::of(if wave_size == 32 { narrow } else { wide });
        let (factors, sums) = match operation.family {
            MatrixFamily::Mfma => {
                let counts = [operation.depth() as u32, operation.shape.k.into()];
                let of = |side: usize| mfma_factor(operation.shape, factors[side], counts[side]);
                ([of(0), of(1)], mfma_sum(operation))
            }
            MatrixFamily::Rdna3Wmma => {
                ([&[]; 2].map(|it| LaneBits::of(it)), by_wave(&[0], &[0, 1]))
            }
            MatrixFamily::Rdna4Wmma => {
                let by_operand = rdna4_factors(operation, factors[0].bits());
                (by_operand.map(|[narrow, wide]| by_wave(narrow, wide)), by_wave(&[3], &[3, 2]))
            }
            MatrixFamily::Cdna5Wmma => {
                let of = |side: usize| LaneBits::of(&[cdna5_factor(operation, factors, side)]);
                ([of(0), of(1)], LaneBits::of(&[3]))
            }
        };
        let MatrixShape { size, blocks, .. } = operation.shape;
        let lines = if operation.family == MatrixFamily::Cdna5Wmma { size } else { size * blocks };
        Self { shape: operation.shape, lines: lines.into(), factors, sums }
    }

    /// `side` is 0 for a row of A and 1 for a column of B. Those count on through all blocks.
    pub fn factor(&self, side: usize, line: u32, k: u32) -> MatrixSlot {
        let (group, item) = self.factors[side].split(k);
        if self.shape.blocks > 1 && line >= self.lines {
            let first = self.factor(side, line - self.lines, k);
            return MatrixSlot { item: item + self.shape.k / 2, ..first };
        }
        MatrixSlot { lane: (line + self.lines * group) as u8, item }
    }

    /// The row counts on through all blocks, and the column does not.
    pub fn sum(&self, row: u32, column: u32) -> MatrixSlot {
        let (group, item) = self.sums.split(row);
        MatrixSlot { lane: (column + u32::from(self.shape.size) * group) as u8, item }
    }
}

/// A lane has consecutive elements. But eight registers are two rounds of four.
fn mfma_factor(shape: MatrixShape, element: MatrixElement, count: u32) -> LaneBits {
    let groups = 64 / (u32::from(shape.size) * u32::from(shape.blocks));
    let own = count / groups;
    LaneBits::in_runs(if own * element.bits() == 8 * 32 { own / 2 } else { own }, groups)
}

fn mfma_sum(operation: &MatrixOperation) -> LaneBits {
    match (operation.sum.bits(), operation.shape.size) {
        (64, 4) => LaneBits::of(&[2, 3, 0, 1]),
        (64, _) => LaneBits::of(&[0, 1]),
        (_, size) => LaneBits::in_runs(4, 64 / u32::from(size)),
    }
}

/// For A and B, in a wave of 32 and of 64. Where a wave of 64 has only one bit, half of it is idle.
#[rustfmt::skip]
fn rdna4_factors(operation: &MatrixOperation, bits: u32) -> [[&'static [u8]; 2]; 2] {
    match (operation.is_sparse, bits, operation.shape.k) {
        (false, 16, _) => [[&[2], &[2, 3]], [&[2], &[2, 3]]],
        (false, 8, _)  => [[&[3], &[3, 2]], [&[3], &[3, 2]]],
        (false, _, 16) => [[&[3], &[3]],    [&[3], &[3]]],
        (false, _, _)  => [[&[4], &[4, 3]], [&[4], &[4, 3]]],
        (true, 16, _)  => [[&[2], &[2, 3]], [&[3], &[3, 4]]],
        (true, 8, _)   => [[&[3], &[3, 2]], [&[4], &[4, 3]]],
        (true, _, 32)  => [[&[3], &[3]],    [&[4], &[4, 3]]],
        (true, _, _)   => [[&[4], &[4, 3]], [&[5], &[5, 4]]],
    }
}

/// The one bit that picks the half of the wave. A lane mostly has runs of 16 bytes.
fn cdna5_factor(operation: &MatrixOperation, factors: [MatrixElement; 2], side: usize) -> u8 {
    let is_sparse = operation.is_sparse;
    match (factors[side].bits(), operation.shape.k) {
        (32, _) => 1,
        (16, _) => 3 + u8::from(is_sparse && side == 1),
        (8, 64) => 3,
        (8, _) => 4 + u8::from(is_sparse && side == 1),
        _ => 5,
    }
}
