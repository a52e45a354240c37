//! MLIR as text: resolving `fmuladd`, and preparing modules for llc.

pub(crate) mod fragment;
pub(crate) mod generic;
pub(crate) mod ir_text;
pub(crate) mod materialize;

pub(crate) use materialize::FmuladdChoice;

use crate::support::text::static_regex;

/// The functions that a module in the usual syntax mentions, for when no tool is there to parse it.
pub(crate) fn function_names(text: &str) -> Vec<&str> {
    let definitions =
        static_regex!(r"(?m)^\s*(?:llvm|func|spirv)\.func (?:\w+ )*@([\w.$]+)").captures_iter(text);
    definitions.filter_map(|definition| Some(definition.get(1)?.as_str())).collect()
}
