//! The matrix intrinsics. Each means what its instruction does, on the IR's vectors.

use std::iter::repeat_n;
use std::sync::Arc;

use strum::VariantArray;

use super::calls::Intrinsic;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::matrix::{
    MatrixControls, MatrixElement, MatrixInput, MatrixModifiers, MatrixOperation, MatrixProduct,
};
use crate::isa::matrix_of_intrinsic;
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::layout::{Kind, parts};
use crate::semantics::interpreter::program::Primitive;

/// Where a call has its operands, by [`MatrixInput`], and what its constant arguments stand for.
struct MatrixArguments {
    places: [usize; 6],
    modifiers: MatrixModifiers,
}

impl Body<'_, '_> {
    /// `None` if the chip has none of that name.
    pub fn matrix_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let (setting, untied) = (self.builder.setting, name.strip_suffix(".tied"));
        let Some(operation) = matrix_of_intrinsic(untied.unwrap_or(name), setting.chip) else {
            return Ok(None);
        };
        let MatrixArguments { places, modifiers } = self.matrix_arguments(&operation, call)?;
        let product = MatrixProduct::new(operation, modifiers, setting.wave_size);
        let unknown_form = || Unmodelled::new(format!("this form of `llvm.amdgcn.{name}`"));
        let product = Arc::new(product.ok_or_else(unknown_form)?);
        let kinds: Vec<_> = parts(call.result)?.iter().map(|part| part.kind).collect();
        let result_bits: u32 = kinds.iter().map(|kind| kind.bits()).sum();
        if result_bits != 32 * product.result_registers() {
            return Err(unknown_form());
        }
        let mut inputs = Vec::new();
        for &input in MatrixInput::VARIANTS {
            inputs.push(self.matrix_items(&product, input, call, places[input as usize])?);
        }
        let survey = self.builder.survey();
        (survey.is_cooperative, survey.multiplies_matrices) = (true, true);
        self.perform(Primitive::Matrix(Arc::clone(&product)), &inputs.concat());
        let addends = inputs[MatrixInput::C as usize].iter().enumerate();
        let kind = kind_of(operation.result);
        let results: Vec<_> = addends
            .map(|(item, &addend)| {
                let is_other_half =
                    operation.has_half_results() && (item % 2 == 1) != modifiers.takes_upper_halves;
                match (is_other_half, untied) {
                    (true, Some(_)) => addend,
                    (true, None) => self.undef(addend.kind),
                    (false, _) => self.emit(Primitive::MatrixResult(item as u8), &[], kind),
                }
            })
            .collect();
        let results = self.reinterpret(&results, kinds)?.into_iter();
        Ok(Some(results.map(|it| self.restrict_by_flags(it, call.with.flags)).collect()))
    }

    /// A lane's elements of one input.
    fn matrix_items(
        &mut self,
        product: &MatrixProduct,
        input: MatrixInput,
        call: &Intrinsic,
        place: usize,
    ) -> Lowered<Vec<ScalarRef>> {
        let (count, element) = (product.items(input), product.element(input));
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut scalars = self.operand(call.arguments.get(place).ok_or_else(malformed)?)?;
        if input == MatrixInput::Indices {
            // Their type may be narrower than what the instruction reads.
            scalars.push(self.undef(Kind::Int(32)));
        }
        let items = self.reinterpret(&scalars, repeat_n(kind_of(element), count))?.into_iter();
        Ok(items.map(|item| self.restrict_by_flags(item, call.with.flags)).collect())
    }

    fn matrix_arguments(
        &mut self,
        operation: &MatrixOperation,
        call: &Intrinsic,
    ) -> Lowered<MatrixArguments> {
        let field = |place| Ok::<_, Unmodelled>(call.immediate(place)?.min(255) as u8);
        let flag = |place| Ok::<_, Unmodelled>(call.immediate(place)? & 1 == 1);
        let (mut places, mut modifiers) = ([0, 1, 2, 3, 6, 8], MatrixModifiers::default());
        match operation.controls {
            MatrixControls::Broadcast | MatrixControls::Negation => {
                (modifiers.cbsz, modifiers.abid) = (field(3)?, field(4)?);
                modifiers.blgp = field(5)?;
            }
            MatrixControls::IndexSet => (modifiers.cbsz, modifiers.abid) = (field(4)?, field(5)?),
            MatrixControls::Formats | MatrixControls::ScaledFormats => {
                (modifiers.cbsz, modifiers.blgp) = (field(3)?, field(4)?);
                // Two constant zeros are how LLVM spells the instruction without scales.
                let [.., of_a, _, of_b] = call.first::<9>()?;
                let scales = [self.single(of_a)?, self.single(of_b)?];
                let is_scaled = scales.iter().any(|&scale| self.folded_bits(scale) != Some(0));
                modifiers.scale_parts = is_scaled.then_some([field(5)? & 3, field(7)? & 3]);
            }
            MatrixControls::Named { scale_block, .. } => {
                return named_arguments(operation, scale_block.is_some(), field);
            }
            // Each factor follows its sign.
            MatrixControls::Packed if operation.sum.is_integer() => {
                places[..4].copy_from_slice(&[1, 3, 4, 5]);
                modifiers.neg_lo = u8::from(flag(0)?) | u8::from(flag(2)?) << 1;
                modifiers.clamps = flag(5 + usize::from(operation.is_sparse))?;
            }
            MatrixControls::Packed => {
                modifiers.takes_upper_halves = operation.has_half_results() && flag(3)?;
            }
        }
        Ok(MatrixArguments { places, modifiers })
    }
}

/// Those of gfx1250. Each operand follows the constants that modify it.
fn named_arguments(
    operation: &MatrixOperation,
    has_scales: bool,
    field: impl Fn(usize) -> Lowered<u8>,
) -> Lowered<MatrixArguments> {
    let (mut places, mut modifiers, mut taken) = ([0; 6], MatrixModifiers::default(), 0);
    let mut next = || {
        taken += 1;
        taken - 1
    };
    let has_signs = !matches!(operation.factors[0], MatrixElement::Small(_));
    let (is_integer, mut formats) = (operation.sum.is_integer(), [0; 2]);
    for side in 0..2 {
        if operation.has_formats() {
            formats[side] = field(next())?;
        } else if has_signs {
            modifiers.neg_lo |= (field(next())? & 1) << side;
        }
        places[side] = next();
    }
    [modifiers.cbsz, modifiers.blgp] = formats;
    if !is_integer {
        let of_addend = if operation.is_sparse { 0 } else { field(next())? };
        modifiers.neg_hi = modifiers.neg_lo | (of_addend & 2) << 1;
        modifiers.neg_lo |= (of_addend & 1) << 2;
    }
    places[MatrixInput::C as usize] = next();
    if operation.is_sparse {
        places[MatrixInput::Indices as usize] = next();
    }
    for side in (0..2).filter(|_| has_scales) {
        modifiers.scale_parts.get_or_insert_default()[side] = field(next())?;
        modifiers.scale_formats[side] = field(next())?;
        places[MatrixInput::ScaleOfA as usize + side] = next();
    }
    // The clamp follows two hints. Older IR lacks it.
    modifiers.clamps = is_integer && field(next() + 2).is_ok_and(|it| it & 1 == 1);
    Ok(MatrixArguments { places, modifiers })
}

fn kind_of(element: MatrixElement) -> Kind {
    element.format().map_or(Kind::Int(element.bits()), Kind::Float)
}
