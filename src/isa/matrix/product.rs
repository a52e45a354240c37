//! One matrix instruction, with its modifiers and its wave size: which elements meet in which
//! result, and what that result is.

use std::iter::zip;

use itertools::iproduct;

use super::element::MatrixElement;
use super::layout::{MatrixLayout, MatrixSlot};
use super::operation::{MatrixControls, MatrixFamily, MatrixOperation};
use super::summation::{AlignedTerm, Summation};
use crate::isa::alu::Alu;
use crate::isa::assumption::Assumption;
use crate::isa::float::Format;
use crate::isa::float::small::{SmallFormat, decode_scale};

/// So many consecutive elements of a row or a column share a scale in an MFMA.
const SCALE_BLOCK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub(crate) enum MatrixInput {
    A,
    B,
    C,
    /// For each element of a sparse A, two bits that say where it stands in its group of four.
    Indices,
    ScaleOfA,
    ScaleOfB,
}

/// They are named as in assembly. In the two lists, bits 0 to 2 stand for A, B and C.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MatrixModifiers {
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
    /// It negates the even factors, or C. For integers it says that they are signed.
    pub neg_lo: u8,
    /// It negates the odd factors, or takes the magnitude of C.
    pub neg_hi: u8,
    pub takes_upper_halves: bool,
    pub index_key: u8,
    pub clamps: bool,
    /// Which byte of each scale operand counts, if there are any. On gfx1250, which 16 lanes.
    pub scale_parts: Option<[u8; 2]>,
    /// E8M0, E5M3 or E4M3.
    pub scale_formats: [u8; 2],
}

/// An element of D, with the numbers of the row of A and the column of B that go into it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixResult {
    pub slot: MatrixSlot,
    pub row: u8,
    pub column: u8,
}

pub(crate) struct MatrixProduct {
    pub operation: MatrixOperation,
    pub modifiers: MatrixModifiers,
    factors: [MatrixElement; 2],
    /// The rows of A one after another, and likewise the columns of B.
    lines: [Vec<MatrixSlot>; 2],
    pub results: Vec<MatrixResult>,
    /// How many items of each input a lane has. Those of the indices reach to the set in use.
    items: [u8; 6],
}

impl MatrixProduct {
    /// `None` if the instruction has no such form.
    pub fn new(
        operation: MatrixOperation,
        mut modifiers: MatrixModifiers,
        wave_size: u32,
    ) -> Option<Self> {
        let MatrixModifiers { cbsz, abid, blgp, .. } = modifiers;
        let is_mfma = operation.family == MatrixFamily::Mfma;
        if cbsz > 7 || abid > 15 || blgp > 7 || (is_mfma && wave_size != 64) {
            return None;
        }
        let factors = factor_types(&operation, &modifiers)?;
        match operation.controls {
            MatrixControls::Named { .. } if !is_defined(&modifiers, factors) => return None,
            // One bit negates all f32 factors.
            MatrixControls::Named { .. } if factors[0].bits() == 32 => {
                modifiers.neg_hi = modifiers.neg_hi & 4 | modifiers.neg_lo & 3;
            }
            MatrixControls::Negation => (modifiers.neg_lo, modifiers.neg_hi) = (blgp, blgp & 3),
            MatrixControls::IndexSet if cbsz & 3 == 0 => modifiers.index_key = abid,
            _ if factors[0].is_integer() => modifiers.neg_lo = 0,
            _ => {}
        }
        let (lines, results) = Default::default();
        let mut product = Self { operation, modifiers, factors, lines, results, items: [0; 6] };
        product.lay_out(wave_size);
        Some(product)
    }

    fn lay_out(&mut self, wave_size: u32) {
        let (operation, modifiers) = (self.operation, self.modifiers);
        let layout = MatrixLayout::new(&operation, self.factors, wave_size);
        let (size, blocks) = (u32::from(operation.shape.size), u32::from(operation.shape.blocks));
        // On gfx11 every 16 lanes have a copy of A and B, from which they compute their own rows.
        let copies = if operation.family == MatrixFamily::Rdna3Wmma { wave_size / size } else { 1 };
        let broadcasts = operation.controls == MatrixControls::Broadcast;
        for (row, k) in iproduct!(0..size * blocks, 0..self.length(0) as u32) {
            let slot = layout.factor(0, row + size * (row % copies), k);
            let lane = if broadcasts { self.broadcast(slot.lane) } else { slot.lane };
            self.lines[0].push(MatrixSlot { lane, ..slot });
        }
        let columns =
            if operation.family == MatrixFamily::Cdna5Wmma { size } else { size * blocks };
        for (column, k) in iproduct!(0..columns * copies, 0..self.length(1) as u32) {
            let slot = layout.factor(1, column, k);
            let lane = if broadcasts { permuted(slot.lane, modifiers.blgp) } else { slot.lane };
            self.lines[1].push(MatrixSlot { lane, ..slot });
        }
        let spacing = 1 + u8::from(operation.has_half_results());
        for (row, column) in iproduct!(0..size * blocks, 0..size) {
            let mut slot = layout.sum(row, column);
            slot.item = spacing * slot.item + u8::from(modifiers.takes_upper_halves);
            let column = (column + size * (row / size)) % columns + size * (row % copies);
            self.results.push(MatrixResult { slot, row: row as u8, column: column as u8 });
        }
        let [a, b] = [0, 1].map(|side| self.lines[side].iter().fold(0, |n, it| n.max(it.item + 1)));
        let c = spacing * (self.results.len() as u32 / wave_size) as u8;
        let sets = 1 + modifiers.index_key % (16 / a).max(1);
        let scales = [0, 1].map(|side| {
            self.scale_slot(side, 0, self.length(side) - 1).map_or(0, |(_, last)| last.item + 1)
        });
        self.items = [a, b, c, u8::from(operation.is_sparse) * sets * a, scales[0], scales[1]];
    }

    /// The lane from which an element of A comes. Where the manual leaves the fields undefined, a
    /// made-up rotation stands for whatever they do, so the IR and the code must agree on them.
    fn broadcast(&self, lane: u8) -> u8 {
        let (MatrixModifiers { cbsz, abid, .. }, shape) = (self.modifiers, self.operation.shape);
        if 1 << cbsz > shape.blocks || abid >> cbsz != 0 {
            return (lane + 1 + (8 * abid + cbsz) % 63) % 64;
        }
        let block = lane / shape.size % shape.blocks;
        lane - shape.size * (block % (1 << cbsz)) + shape.size * abid
    }

    /// Of a row of A, or of a column of B.
    pub(super) fn length(&self, side: usize) -> usize {
        [self.operation.depth(), self.operation.shape.k.into()][side]
    }

    pub fn element(&self, input: MatrixInput) -> MatrixElement {
        match input {
            MatrixInput::A | MatrixInput::B => self.factors[input as usize],
            MatrixInput::C => self.operation.sum,
            MatrixInput::Indices => MatrixElement::Unsigned(2),
            MatrixInput::ScaleOfA | MatrixInput::ScaleOfB => MatrixElement::Unsigned(8),
        }
    }

    /// How many elements of an input a lane has. D has as many as C.
    pub fn items(&self, input: MatrixInput) -> usize {
        self.items[input as usize].into()
    }

    pub fn registers(&self, input: MatrixInput) -> u32 {
        (self.items(input) as u32 * self.element(input).bits()).div_ceil(32)
    }

    pub fn result_registers(&self) -> u32 {
        self.items(MatrixInput::C) as u32 * self.operation.result.bits() / 32
    }

    /// In units of four cycles. Where modifiers give the formats, 8-bit ones take twice as long.
    pub fn passes(&self) -> u8 {
        let has_formats = self.operation.has_formats();
        self.operation.passes
            << u8::from(has_formats && self.factors.iter().any(|it| it.bits() == 8))
    }

    /// For each row of A, or for each column of B, all that is read for it.
    pub fn sources(
        &self,
        side: usize,
    ) -> impl Iterator<Item = impl Iterator<Item = (MatrixInput, MatrixSlot)>> {
        self.lines[side].chunks(self.length(side)).enumerate().map(move |(line, slots)| {
            slots.iter().enumerate().flat_map(move |(k, &slot)| {
                let index = self.index_slot(slot).filter(|_| side == 0);
                let own = ([MatrixInput::A, MatrixInput::B][side], slot);
                [Some(own), index, self.scale_slot(side, line, k)].into_iter().flatten()
            })
        })
    }

    fn index_slot(&self, of: MatrixSlot) -> Option<(MatrixInput, MatrixSlot)> {
        let first = self.items(MatrixInput::Indices).checked_sub(self.items(MatrixInput::A))?;
        Some((MatrixInput::Indices, MatrixSlot { item: first as u8 + of.item, ..of }))
    }

    fn scale_slot(&self, side: usize, line: usize, k: usize) -> Option<(MatrixInput, MatrixSlot)> {
        let (part, shape) = (usize::from(self.modifiers.scale_parts?[side]), self.operation.shape);
        let (group, item) = match self.operation.controls {
            // 32 rows take all lanes.
            MatrixControls::Named { scale_block, .. } => (
                if side == 0 && shape.blocks > 1 { 0 } else { part },
                k / usize::from(scale_block?),
            ),
            _ => (k / SCALE_BLOCK, part),
        };
        let (lane, item) = ((line + usize::from(shape.size) * group) as u8, item as u8);
        Some(([MatrixInput::ScaleOfA, MatrixInput::ScaleOfB][side], MatrixSlot { lane, item }))
    }

    fn scale(&self, side: usize, bits: u8) -> f64 {
        match self.modifiers.scale_formats[side] {
            0 => decode_scale(bits),
            1 => SmallFormat::E5m3.decode(bits),
            _ => SmallFormat::Fp8.decode(bits).abs(),
        }
    }

    /// The rows of A and the columns of B. `convert` gets each element's operand and slot, and the
    /// number that its scale and its modifiers multiply it by.
    pub(super) fn gather<T: Copy>(
        &self,
        read: impl Fn(MatrixInput, MatrixSlot) -> u64,
        convert: impl Fn(MatrixInput, MatrixSlot, f64) -> T,
    ) -> MatrixFactors<T> {
        // In a sparse product, the modifiers of B go by the place of the product too.
        let MatrixModifiers { neg_lo, neg_hi, .. } = self.modifiers;
        let sign = |list: u8| if (list ^ list >> 1) & 1 == 1 { -1.0 } else { 1.0 };
        let signs = [[sign(neg_lo), sign(neg_hi)], [1.0; 2]];
        let lengths = [self.length(0), self.length(1)];
        let lines = [MatrixInput::A, MatrixInput::B].map(|input| {
            let side = input as usize;
            let mut all = Vec::with_capacity(self.lines[side].len());
            for (line, slots) in self.lines[side].chunks(lengths[side]).enumerate() {
                for (k, &slot) in slots.iter().enumerate() {
                    let scale = self.scale_slot(side, line, k);
                    let scale = scale.map_or(1.0, |(of, at)| self.scale(side, read(of, at) as u8));
                    all.push(convert(input, slot, scale * signs[side][k % 2]));
                }
            }
            all
        });
        let indices = self.lines[0].iter().map_while(|&slot| self.index_slot(slot));
        let indices = indices.map(|(input, slot)| read(input, slot) as usize & 3).collect();
        MatrixFactors { lines, lengths, indices, picked: Vec::new() }
    }

    /// The bits of each of the [results](Self::results). `read` may leave other bits above those of
    /// an element.
    pub fn multiply(
        &self,
        alu: &mut Alu,
        read: impl Fn(MatrixInput, MatrixSlot) -> u64,
    ) -> Vec<u64> {
        let MatrixOperation { family, sum, result: output, step, doubt, .. } = self.operation;
        let summation = match doubt {
            Some((assumption, otherwise)) if !alu.assumes(assumption) => otherwise,
            _ => self.operation.summation,
        };
        // Only an MFMA's f32 factors follow the mode. CDNA4 7.4.
        let flushes = family == MatrixFamily::Mfma
            && summation == Summation::Fused
            && alu.mode.flushing(Format::F32).inputs;
        let mut factors = self.gather(&read, |input, slot, multiplier| {
            let element = self.element(input);
            let value = match (element.decode(read(input, slot)), element) {
                (value, MatrixElement::Float(Format::F32)) if flushes => Format::F32.flush(value),
                (value, MatrixElement::Float(format)) => summation.flushed(value, format),
                (value, _) => value,
            };
            AlignedTerm::new(value * multiplier, element.min_exponent())
        });
        let (modify, format) = (self.addend_modifier(alu), sum.format().unwrap_or(Format::F64));
        let limits = self.limits(alu);
        let compute = |result: &MatrixResult| {
            let mut total = modify(sum.decode(read(MatrixInput::C, result.slot)));
            let [row, column] = factors.of(result);
            for (a, b) in zip(row.chunks(step.into()), column.chunks(step.into())) {
                let before = total;
                total = summation.add(a, b, before, format);
                if let Some([least, most]) = limits
                    && before.is_finite()
                    && a.iter().chain(b).all(|factor| factor.value.is_finite())
                {
                    total = total.clamp(least, most);
                }
            }
            output.encode(output.format().map_or(total, |it| it.round(total)))
        };
        self.results.iter().map(compute).collect()
    }

    /// Where a sum saturates, if it does. FP16_OVFL applies to an MFMA's f32 too. CDNA4 7.1.2.
    fn limits(&self, alu: &Alu) -> Option<[f64; 2]> {
        let Some(format) = self.operation.sum.format() else {
            return self.modifiers.clamps.then_some([i32::MIN, i32::MAX].map(f64::from));
        };
        let is_mfma = self.operation.family == MatrixFamily::Mfma;
        let saturated = if is_mfma { Format::F32 } else { Format::F16 };
        (format == saturated && alu.mode.saturates(alu.chip))
            .then(|| [-format.largest(), format.largest()])
    }

    pub(super) fn addend_modifier(&self, alu: &mut Alu) -> impl Fn(f64) -> f64 + use<> {
        let lists = [self.modifiers.neg_lo, self.modifiers.neg_hi];
        let is_ignored = lists != [0; 2]
            && self.operation.family == MatrixFamily::Rdna4Wmma
            && matches!(self.factors[0], MatrixElement::Small(_))
            && alu.assumes(Assumption::Fp8WmmaIgnoresNegation);
        let [negates, takes_magnitude] = lists.map(|list| list & 4 != 0 && !is_ignored);
        move |value| {
            let value = if takes_magnitude { value.abs() } else { value };
            if negates { -value } else { value }
        }
    }
}

/// The elements of A and B, or something about each.
pub(super) struct MatrixFactors<T> {
    lines: [Vec<T>; 2],
    lengths: [usize; 2],
    /// One for each element of A, if that is sparse.
    indices: Vec<usize>,
    picked: Vec<T>,
}

impl<T: Copy> MatrixFactors<T> {
    /// Those of A that go into a result, and those of B by which they are multiplied.
    #[inline]
    pub fn of(&mut self, result: &MatrixResult) -> [&[T]; 2] {
        let [row, column] = [(0, result.row), (1, result.column)].map(|(side, line)| {
            self.lengths[side] * usize::from(line)..self.lengths[side] * usize::from(line + 1)
        });
        let column = &self.lines[1][column];
        let Some(indices) = self.indices.get(row.clone()) else {
            return [&self.lines[0][row], column];
        };
        self.picked.clear();
        self.picked.extend(indices.iter().enumerate().map(|(k, index)| column[k / 2 * 4 + index]));
        [&self.lines[0][row], &self.picked]
    }
}

/// On gfx1250, the indices fill their registers. Only 4-bit factors may have scales that are no
/// powers of two, and two such scales have one format. CDNA5 7.12.6.
fn is_defined(modifiers: &MatrixModifiers, factors: [MatrixElement; 2]) -> bool {
    let &MatrixModifiers { index_key, scale_parts, scale_formats: [a, b], .. } = modifiers;
    let has_formats = match factors.map(|it| it.bits() == 4) {
        [true, true] => a == b,
        [true, false] => b == 0,
        [false, true] => a == 0,
        [false, false] => a | b == 0,
    };
    has_formats && a.max(b) < 3 && index_key == 0 && scale_parts.iter().flatten().all(|&it| it < 2)
}

/// `None` for modifiers that the manual forbids on these types.
fn factor_types(
    operation: &MatrixOperation,
    modifiers: &MatrixModifiers,
) -> Option<[MatrixElement; 2]> {
    use SmallFormat::{Bf6, Bf8, Fp4, Fp6, Fp8};
    let &MatrixModifiers { neg_lo, neg_hi, cbsz, blgp, .. } = modifiers;
    let format = |field: u8| [Fp8, Bf8, Fp6, Bf6, Fp4].get(usize::from(field)).copied();
    match operation.factors[0] {
        _ if operation.has_formats() => {
            Some([format(cbsz)?, format(blgp)?].map(MatrixElement::Small))
        }
        MatrixElement::Unsigned(bits) => {
            let types = [MatrixElement::Unsigned(bits), MatrixElement::Signed(bits)];
            let of = |side: u8| types[usize::from(neg_lo >> side & 1)];
            (neg_lo < 4 && neg_hi == 0).then(|| [of(0), of(1)])
        }
        MatrixElement::Small(_) if (neg_lo | neg_hi) & 3 != 0 => None,
        _ => Some(operation.factors),
    }
}

/// The lane from which an element of B comes. CDNA4, table 29.
fn permuted(lane: u8, blgp: u8) -> u8 {
    match blgp {
        0 => lane,
        1 | 2 => lane % 32 + 32 * (blgp - 1),
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (blgp - 4),
    }
}
