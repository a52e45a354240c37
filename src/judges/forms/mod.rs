//! Recognises the multiply-adds in assembly, MIR and IR.

mod dataflow;
mod ir;
mod operation;

pub(crate) use ir::{MultiplyAdd, departure, multiply_adds};

use crate::languages::assembly::{Code, Language};
use crate::model::Forms;
use crate::support::text::static_regex;

pub(crate) fn forms_of(code: &Code) -> Forms {
    dataflow::find_forms(&match code.language {
        // Most code has no float arithmetic, which is quicker seen than parsed.
        Language::Assembly
            if !static_regex!(r"(?-u)_(fma|ma[cd]|mul|add|sub)\w*f(16|32|64)")
                .is_match(&code.body) =>
        {
            Vec::new()
        }
        Language::Assembly => operation::of_assembly(&code.body),
        Language::Mir => operation::of_mir(&code.body),
    })
}
