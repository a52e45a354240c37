//! The float mode in which a function runs.

use super::float::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatMode {
    pub f32: Flushing,
    pub others: Flushing,
    pub ieee_bit: bool,
    /// `clamp` turns a NaN into zero.
    pub clamps_nan: bool,
}

impl FloatMode {
    /// With denormals kept.
    pub const IEEE: Self =
        Self { f32: Flushing::NONE, others: Flushing::NONE, ieee_bit: true, clamps_nan: true };

    pub fn flushing(self, format: Format) -> Flushing {
        if format == Format::F32 { self.f32 } else { self.others }
    }
}

/// Which denormals of a type are flushed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flushing {
    pub inputs: bool,
    pub outputs: bool,
}

impl Flushing {
    pub const NONE: Self = Self { inputs: false, outputs: false };
    pub const BOTH: Self = Self { inputs: true, outputs: true };

    /// Reads `OUTPUTS,INPUTS`, or one word for both (LangRef, "denormal-fp-math").
    /// The error is the word that AMD GPUs have no setting for.
    pub fn parse(value: &str) -> Result<Self, &str> {
        let (outputs, inputs) = value.split_once(',').unwrap_or((value, value));
        let [inputs, outputs] = [inputs, outputs].map(|word| match word.trim() {
            "ieee" | "" => Ok(false),
            "preserve-sign" => Ok(true),
            other => Err(other),
        });
        Ok(Self { inputs: inputs?, outputs: outputs? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mode_of_outputs_comes_first() {
        let flushing = Flushing::parse("preserve-sign,ieee");
        assert_eq!(flushing, Ok(Flushing { inputs: false, outputs: true }));
        assert_eq!(Flushing::parse("ieee,positive-zero"), Err("positive-zero"));
    }
}
