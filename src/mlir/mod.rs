//! MLIR on its way to llc: resolving `fmuladd`, generating modules, and lowering.

mod generate;
mod generic;
mod ir_text;
mod materialize;
mod multiply_add;
mod tools;

pub(crate) use generate::generate;
pub(crate) use materialize::Choice;
pub(crate) use multiply_add::{MultiplyAdd, departure, multiply_adds};
pub(crate) use tools::{LoweringError, Tools};

use crate::text::static_regex;

/// The functions that a module in the usual syntax mentions, for when no tool is there to parse it.
pub(crate) fn function_names(text: &str) -> Vec<&str> {
    let definitions =
        static_regex!(r"(?m)^\s*(?:llvm|func|spirv)\.func (?:\w+ )*@([\w.$]+)").captures_iter(text);
    definitions.filter_map(|definition| Some(definition.get(1)?.as_str())).collect()
}
