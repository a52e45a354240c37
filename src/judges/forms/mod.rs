//! Recognises the multiply-adds in assembly, MIR and IR.

mod dataflow;
mod ir;
mod operation;

pub(crate) use ir::{MultiplyAdd, departure, multiply_adds};

use crate::languages::assembly::{Code, Language};
use crate::model::Forms;

pub(crate) fn forms_of(code: &Code) -> Forms {
    dataflow::find_forms(&match code.language {
        Language::Assembly if !operation::may_multiply_or_add(&code.body) => Vec::new(),
        Language::Assembly => operation::of_assembly(&code.body),
        Language::Mir => operation::of_mir(&code.body),
    })
}
