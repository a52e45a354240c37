//! Reads a list of constraints, such as `=&v,s,0,~{vcc}`.

use crate::languages::assembly::operand::{AsmOperand, Bank, Register};

/// LangRef, "Supported Constraint Code List", under AMDGPU.
const IMMEDIATE_CODES: [&str; 9] = ["i", "n", "I", "J", "A", "B", "C", "DA", "DB"];

/// What a constraint names in braces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PhysicalRegisters {
    Numbered(Register),
    /// Such as `vcc` or `m0`, and also `memory`.
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OperandConstraint {
    /// Any registers of this bank. `VA` counts as the vector bank, though llc may pick AGPRs.
    Class(Bank),
    Physical(PhysicalRegisters),
    /// The registers of the output with this index.
    Tied(usize),
    Immediate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OutputConstraint {
    pub constraint: OperandConstraint,
    /// It may be written before all inputs are read.
    pub is_early_clobber: bool,
}

/// The template numbers the outputs first, and then the inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AsmConstraints {
    pub outputs: Vec<OutputConstraint>,
    pub inputs: Vec<OperandConstraint>,
    pub clobbers: Vec<PhysicalRegisters>,
}

impl AsmConstraints {
    /// The error is the first constraint that is not understood.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let mut all = Self::default();
        for written in text.split(',').filter(|written| !written.trim().is_empty()) {
            all.add(written).ok_or(written)?;
        }
        Ok(all)
    }

    fn add(&mut self, written: &str) -> Option<()> {
        if let Some(clobber) = written.strip_prefix('~') {
            // llc ignores what is no register, and so whatever is misspelt.
            self.clobbers.extend(physical(clobber));
        } else if let Some(output) = written.strip_prefix('=') {
            let code = output.strip_prefix('&');
            let constraint = operand(code.unwrap_or(output))?;
            let is_register =
                matches!(constraint, OperandConstraint::Class(_) | OperandConstraint::Physical(_));
            (is_register && self.inputs.is_empty()).then_some(())?;
            self.outputs.push(OutputConstraint { constraint, is_early_clobber: code.is_some() });
        } else {
            let constraint = operand(written.trim_start_matches('%'))?;
            if let OperandConstraint::Tied(output) = constraint {
                (output < self.outputs.len() && self.input_tied_to(output).is_none())
                    .then_some(())?;
            }
            self.inputs.push(constraint);
        }
        Some(())
    }

    pub fn input_tied_to(&self, output: usize) -> Option<usize> {
        self.inputs.iter().position(|input| *input == OperandConstraint::Tied(output))
    }
}

fn physical(code: &str) -> Option<PhysicalRegisters> {
    let name = code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase();
    Some(match AsmOperand::parse(&name).register() {
        Some(register) => PhysicalRegisters::Numbered(register),
        None => PhysicalRegisters::Named(name),
    })
}

fn operand(code: &str) -> Option<OperandConstraint> {
    Some(match code.trim_start_matches('^') {
        "v" | "VA" => OperandConstraint::Class(Bank::Vector),
        "s" | "r" => OperandConstraint::Class(Bank::Scalar),
        "a" => OperandConstraint::Class(Bank::Accumulator),
        code if IMMEDIATE_CODES.contains(&code) => OperandConstraint::Immediate,
        code if code.starts_with('{') => OperandConstraint::Physical(physical(code)?),
        code => OperandConstraint::Tied(code.parse().ok()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_inputs_and_clobbers_are_told_apart() {
        let all = AsmConstraints::parse("=&v,={s[4:5]},1,n,^VA,~{VCC},~{v3}").unwrap();
        let early: Vec<_> = all.outputs.iter().map(|it| it.is_early_clobber).collect();
        assert_eq!((early, all.inputs.len()), (vec![true, false], 3));
        assert_eq!([0, 1].map(|output| all.input_tied_to(output)), [None, Some(0)]);
        assert_eq!(all.clobbers[0], PhysicalRegisters::Named("vcc".to_owned()));
    }

    #[test]
    fn the_constraint_that_is_not_understood_is_named() {
        for (text, wrong) in [("=v,*m", "*m"), ("=v,1", "1"), ("=i", "=i"), ("v,=v", "=v")] {
            assert_eq!(AsmConstraints::parse(text), Err(wrong));
        }
    }
}
