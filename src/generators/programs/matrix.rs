//! The idioms of matrix products: chains of them, whose operands llc has to place and keep apart.

use super::builder::{Builder, I1, I32, I64, Idiom, idiom};
use super::constants::{float, integer};
use super::structure::{combined, total_bits};
use crate::isa::float::Format;
use crate::isa::matrix::{
    MatrixControls, MatrixFamily, MatrixInput, MatrixModifiers, MatrixOperation, MatrixProduct,
};
use crate::isa::matrix_intrinsics;
use crate::languages::ir::{CastOp, Flags, Operand, Operation, Type, Value};

pub(super) const IDIOMS: &[Idiom] = &[idiom(24, products)];

/// Each product may take the one before as its accumulator, or as a factor.
fn products(b: &mut Builder, ty: &Type) -> Option<Operand> {
    // Older versions spell the types in these intrinsics' names differently.
    if !matches!(ty, Type::Int(32) | Type::Float) || b.dialect.llvm_major < 19 {
        return None;
    }
    let all = matrix_intrinsics(b.dialect.chip);
    let (mut chosen, mut results) = (*b.rng.choice(&all)?, Vec::new());
    for _ in 0..b.pick(&[1, 1, 2, 2, 3]) {
        let result = b.product(chosen.0, chosen.1, results.last())?;
        results.push(result);
        let is_alike = |it: &&(_, MatrixOperation)| it.1.shape.size == chosen.1.shape.size;
        let alike = Vec::from_iter(all.iter().filter(is_alike).copied());
        chosen = if b.chance(60) { chosen } else { b.pick(&alike) };
    }
    let [x, y] = [results.last()?.clone(), b.pick(&results)].map(|it| b.part_of(it, ty));
    Some(combined(b, x, y))
}

impl Builder<'_> {
    fn product(
        &mut self,
        name: &str,
        operation: MatrixOperation,
        earlier: Option<&Operand>,
    ) -> Option<Operand> {
        let modifiers = self.matrix_modifiers(&operation);
        let product = MatrixProduct::new(operation, modifiers, self.dialect.wave_size)?;
        let [a, b, c] = [(MatrixInput::A, 12), (MatrixInput::B, 12), (MatrixInput::C, 75)].map(
            |(input, percent)| {
                let earlier = earlier.filter(|_| self.chance(percent));
                self.matrix_operand(&type_of(&product, input), earlier)
            },
        );
        let b = if a.ty == b.ty && self.chance(10) { a.clone() } else { b };
        let narrows = operation.result != operation.sum;
        let sum = if narrows { c.ty.with_element(Type::BFloat) } else { c.ty.clone() };
        let mut overloads = Vec::new();
        let [cbsz, abid, blgp] =
            [modifiers.cbsz, modifiers.abid, modifiers.blgp].map(|it| integer(&I32, it.into()));
        let mut name = format!("amdgcn.{name}");
        let arguments = match operation.controls {
            MatrixControls::Broadcast | MatrixControls::Negation => vec![a, b, c, cbsz, abid, blgp],
            MatrixControls::IndexSet => vec![a, b, c, self.value(&I32), cbsz, abid],
            MatrixControls::Formats | MatrixControls::ScaledFormats => {
                overloads = vec![a.ty.clone(), b.ty.clone()];
                let scales = [self.scale(), self.scale()];
                [a, b, c, cbsz, blgp].into_iter().chain(scales.into_iter().flatten()).collect()
            }
            MatrixControls::Named { scale_block, .. } => {
                overloads = vec![sum.clone(), a.ty.clone()];
                if operation.is_sparse || operation.has_formats() || operation.shape.blocks > 1 {
                    overloads.push(b.ty.clone());
                }
                overloads.extend(narrows.then(|| c.ty.clone()));
                let mut arguments = self.modified_operands(&operation, [a, b, c], [cbsz, blgp]);
                if operation.is_sparse {
                    let indices = Type::Int(2 * product.items(MatrixInput::A) as u32);
                    arguments.push(self.input(&indices));
                    overloads.push(indices);
                }
                for block in scale_block.into_iter().cycle().take(2) {
                    let [row, format] = [self.rng.i128(0..2), 0].map(|it| integer(&I32, it));
                    arguments.extend([
                        row,
                        format,
                        self.input(&Type::Int(1024 / u32::from(block))),
                    ]);
                }
                let has_no_hints = operation.has_formats() || operation.shape.blocks > 1;
                let hints = if has_no_hints && scale_block.is_none() { 0 } else { 2 };
                arguments.extend(vec![integer(&I1, 0); hints]);
                let clamp = integer(&I1, self.rng.i128(0..2));
                arguments.extend(operation.sum.is_integer().then_some(clamp));
                arguments
            }
            MatrixControls::Packed => {
                overloads = vec![sum.clone(), a.ty.clone()];
                let mut arguments = vec![a, b, c];
                if operation.is_sparse {
                    let indices = self.sparse_indices(2 * product.items(MatrixInput::A) as u32);
                    overloads.extend([arguments[1].ty.clone(), indices.ty.clone()]);
                    arguments.push(indices);
                }
                if operation.sum.is_integer() {
                    for place in [0, 2, arguments.len() + 2] {
                        arguments.insert(place, integer(&I1, self.rng.i128(0..2)));
                    }
                } else if operation.sum.bits() == 16 && !operation.is_sparse {
                    arguments.push(integer(&I1, modifiers.takes_upper_halves.into()));
                    name +=
                        if operation.has_half_results() && self.chance(50) { ".tied" } else { "" };
                }
                arguments
            }
        };
        name.extend(overloads.iter().map(|ty| format!(".{}", ty.mangled())));
        Some(self.emit(Operation::call(sum, format!("llvm.{name}"), arguments), Flags::empty()))
    }

    /// A, B and C as gfx1250 takes them, each after its format or its sign if it has one.
    fn modified_operands(
        &mut self,
        operation: &MatrixOperation,
        [a, b, c]: [Operand; 3],
        formats: [Operand; 2],
    ) -> Vec<Operand> {
        let mut arguments = Vec::new();
        for (factor, format) in [a, b].into_iter().zip(formats) {
            if operation.has_formats() {
                arguments.push(format);
            } else if operation.sum.is_integer() || factor.ty.is_float() {
                arguments.push(integer(&I1, self.rng.i128(0..2)));
            }
            arguments.push(factor);
        }
        if !operation.is_sparse && !operation.sum.is_integer() {
            arguments.push(integer(&Type::Int(16), self.rng.i128(0..4)));
        }
        arguments.push(c);
        arguments
    }

    /// Only such as the manuals define.
    fn matrix_modifiers(&mut self, operation: &MatrixOperation) -> MatrixModifiers {
        let takes_upper_halves = operation.has_half_results() && self.chance(50);
        let rng = &mut self.rng;
        let (cbsz, abid, blgp) = match operation.controls {
            MatrixControls::Broadcast
                if operation.shape.blocks > 1 && operation.sum.bits() == 32 =>
            {
                let cbsz = rng.u8(..=operation.shape.blocks.ilog2() as u8);
                (cbsz, rng.u8(..1 << cbsz), rng.u8(..8))
            }
            MatrixControls::Negation => (0, 0, rng.u8(..8)),
            MatrixControls::IndexSet => (rng.u8(..4) / 3, rng.u8(..4), 0),
            _ if operation.has_formats() => (rng.u8(..5), 0, rng.u8(..5)),
            _ => (0, 0, 0),
        };
        MatrixModifiers { cbsz, abid, blgp, takes_upper_halves, ..MatrixModifiers::default() }
    }

    /// With what could become an inline constant, or a modifier.
    fn matrix_operand(&mut self, ty: &Type, earlier: Option<&Operand>) -> Operand {
        let operand = match earlier.filter(|it| total_bits(&it.ty) >= total_bits(ty)) {
            Some(earlier) => self.part_of(earlier.clone(), ty),
            None if !self.chance(15) => self.input(ty),
            None if self.chance(40) => self.constant(ty),
            None if ty.is_float() => float(ty, self.pick(&[0.0, 0.0, 1.0, -4.0, 0.5])),
            None => integer(ty, self.pick(&[0, 0, 1, -1, 64, 0x3f80])),
        };
        if ty.is_float() { self.sometimes_modified(operand) } else { operand }
    }

    /// Some consecutive bits of a value that has at least as many.
    fn part_of(&mut self, whole: Operand, ty: &Type) -> Operand {
        if whole.ty == *ty {
            return whole;
        }
        let [words, wanted] = [&whole.ty, ty].map(|it| u64::from(total_bits(it) / 32));
        let (all, first) = (Type::vector(words, I32), self.rng.u64(..=words - wanted));
        let all = self.cast(CastOp::BitCast, whole, &all);
        let part = if wanted == 1 {
            self.element(all, integer(&I32, first.into()))
        } else {
            let picked = (first..first + wanted).map(|it| integer(&I32, it.into())).collect();
            let picked = Operand { ty: Type::vector(wanted, I32), value: Value::Members(picked) };
            self.emit(Operation::ShuffleVector([all.clone(), all, picked]), Flags::empty())
        };
        self.cast(CastOp::BitCast, part, ty)
    }

    /// The number of a byte, and the word that has it.
    fn scale(&mut self) -> [Operand; 2] {
        let constant = integer(&I32, self.pick(&[0, 0, 0x7f7f_7f7f, 0x7e81_7f80, 0x3f80_0000, 64]));
        let word = if self.chance(40) { constant } else { self.input(&I32) };
        [integer(&I32, self.rng.i128(0..4)), word]
    }

    /// llc turns a part of a word into an `index_key`.
    fn sparse_indices(&mut self, bits: u32) -> Operand {
        let (ty, sets) = (Type::Int(bits), 32 / bits);
        if sets == 1 || self.chance(40) {
            return self.value(&ty);
        }
        let (word, set) = (self.input(&I32), integer(&I32, self.rng.u32(..sets).into()));
        let all = self.cast(CastOp::BitCast, word, &Type::vector(sets.into(), ty));
        self.element(all, set)
    }
}

/// As `IntrinsicsAMDGPU.td` has it.
fn type_of(product: &MatrixProduct, input: MatrixInput) -> Type {
    let (operation, items) = (product.operation, product.items(input) as u64);
    let is_mfma = operation.family == MatrixFamily::Mfma;
    let (count, element) = match (product.element(input).format(), product.registers(input)) {
        (Some(Format::Bf16), _) if is_mfma && product.items(MatrixInput::A) == 8 => {
            (items, Type::BFloat)
        }
        (Some(Format::Bf16), _) if operation.family == MatrixFamily::Cdna5Wmma => {
            (items, Type::BFloat)
        }
        (Some(Format::Bf16), _) => (items, Type::Int(16)),
        (Some(Format::F16), _) => (items, Type::Half),
        (Some(Format::F32), _) => (items, Type::Float),
        (Some(Format::F64), _) => (items, Type::Double),
        (None, 2) if is_mfma && !operation.is_sparse => (1, I64),
        (None, words) => (words.into(), I32),
    };
    if count == 1 { element } else { Type::vector(count, element) }
}
