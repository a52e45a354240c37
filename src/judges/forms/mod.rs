//! Recognises the multiply-adds in assembly and MIR.

mod dataflow;
mod operation;

pub(crate) use operation::FAST_MATH_FLAGS;

use crate::languages::assembly::{Code, Language};
use crate::model::Forms;

pub(crate) fn forms_of(code: &Code) -> Forms {
    dataflow::find_forms(&match code.language {
        Language::Assembly => operation::of_assembly(&code.body),
        Language::Mir => operation::of_mir(&code.body),
    })
}
