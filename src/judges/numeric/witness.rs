//! Inputs on which the code is wrong, as bit patterns and in words.

use num_bigint::BigUint;

use super::ir::Signature;
use super::machine::Assumption;
use crate::model::{Bits, Witness, WrongValue};
use crate::semantics::scalar::{Scalar, mask};

/// One run that went wrong, lane by lane.
pub(super) struct Mismatch {
    pub arguments: Vec<u64>,
    pub got: Vec<u64>,
    /// Whole results, which differ from each other in the first lane that is wrong.
    pub allowed: Vec<Vec<u64>>,
    pub trace: Vec<String>,
    /// Without any one of these, the result would be permitted.
    pub rests_on: Vec<Assumption>,
}

impl Mismatch {
    pub fn describe(self, signature: &Signature) -> WrongValue {
        let mut remaining = &self.arguments[..];
        let inputs = signature.parameters.iter().map(|parameter| {
            let types = parameter.ty.lanes();
            (
                parameter.name.clone(),
                shown(&types, remaining.split_off(..types.len()).unwrap_or_default()),
            )
        });
        let inputs = inputs.collect();
        let result_types = signature.result.ty.lanes();
        let got = shown(&result_types, &self.got);
        let allowed = self.allowed.iter().map(|lanes| shown(&result_types, lanes)).collect();
        WrongValue {
            witness: Witness { inputs, got, allowed },
            trace: self.trace,
            assumptions: self.rests_on.iter().map(ToString::to_string).collect(),
        }
    }
}

fn shown(types: &[Scalar], lanes: &[u64]) -> Bits {
    let packed = types
        .iter()
        .zip(lanes)
        .rev()
        .fold(BigUint::ZERO, |high, (ty, &bits)| high << ty.bits() | BigUint::from(bits));
    let digits = types.iter().map(|ty| ty.bits()).sum::<u32>().div_ceil(4) as usize;
    let decimal = types
        .iter()
        .zip(lanes)
        .map(|(ty, &bits)| ty.format().map_or(bits.to_string(), |format| format.decimal(bits)));
    Bits { hex: format!("0x{packed:0digits$x}"), decimal: decimal.collect() }
}

/// The lanes of a witness's inputs, if they suit the parameters.
pub(super) fn unpack(inputs: &[BigUint], signature: &Signature) -> Option<Vec<u64>> {
    let mut lanes = Vec::new();
    for (packed, parameter) in inputs.iter().zip(&signature.parameters) {
        let mut rest = packed.clone();
        for ty in parameter.ty.lanes() {
            lanes.push(rest.iter_u64_digits().next().unwrap_or(0) & mask(ty.bits()));
            rest >>= ty.bits();
        }
        if rest != BigUint::ZERO {
            return None;
        }
    }
    (inputs.len() == signature.parameters.len()).then_some(lanes)
}
