//! Inputs on which the code is wrong, as bit patterns and in words.

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use super::ir::Signature;
use super::machine::Assumption;
use crate::semantics::scalar::{Scalar, mask};
use crate::support::text::{abridged, join};

const VALUES_NAMED: usize = 6;

/// A vector or a struct is one number, with its first lane in the lowest bits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub inputs: Vec<String>,
    pub got: String,
    pub allowed: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Counterexample {
    pub witness: Witness,
    pub message: String,
    /// Each instruction with what it wrote.
    pub trace: Vec<String>,
}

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
    pub fn describe(self, signature: &Signature) -> Counterexample {
        let mut remaining = &self.arguments[..];
        let inputs = signature.parameters.iter().map(|parameter| {
            let types = parameter.ty.lanes();
            (
                &parameter.name,
                Shown::new(&types, remaining.split_off(..types.len()).unwrap_or_default()),
            )
        });
        let inputs: Vec<_> = inputs.collect();
        let result_types = signature.result.ty.lanes();
        let got = Shown::new(&result_types, &self.got);
        let allowed: Vec<_> =
            self.allowed.iter().map(|lanes| Shown::new(&result_types, lanes)).collect();
        let mut message = format!(
            "computes a value that the IR does not permit\n   inputs: {}\n      got: {got}\npermitted: {}",
            join(inputs.iter().map(|(name, shown)| format!("{name} = {shown}")), ", "),
            abridged(&allowed, VALUES_NAMED),
        );
        for assumption in self.rests_on {
            message.push_str(&format!("\nthis rests on an assumed hardware fact: {assumption}"));
        }
        let witness = Witness {
            inputs: inputs.into_iter().map(|(_, shown)| shown.hex).collect(),
            got: got.hex,
            allowed: allowed.into_iter().map(|shown| shown.hex).collect(),
        };
        Counterexample { witness, message, trace: self.trace }
    }
}

struct Shown {
    hex: String,
    decimal: Vec<String>,
}

impl Shown {
    fn new(types: &[Scalar], lanes: &[u64]) -> Self {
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
        Self { hex: format!("0x{packed:0digits$x}"), decimal: decimal.collect() }
    }
}

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({})", self.hex, self.decimal.join(", "))
    }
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
