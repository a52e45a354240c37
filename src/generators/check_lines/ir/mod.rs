//! Check lines for IR, as `update_test_checks.py` writes them.
//!
//! | Version | Brought |
//! |---|---|
//! | 2 | The result, the parameters and the attributes of a function |
//! | 3 | The `(` in the label |
//! | 4 | The metadata that the code refers to |
//! | 5 | Variables for blocks |
//! | 6 | The type in the name of a TBAA tag |
//! | 7 | Empty lines, and indented cases of `switch` |

mod function;
mod globals;
mod module;
mod reuse;
mod tbaa;
mod tokens;
mod variables;

use std::borrow::Cow;

use function::Recorder;
use globals::GlobalsSection;
pub(super) use module::{Define, functions, normalised_body};

use super::options::ScriptOptions;
use super::{Writer, defined_function, keep_all_but_checks, with_switches};
use crate::support::text::static_regex;

/// Stands around each list of globals.
pub(super) const SEPARATOR: &str = ";.";

#[derive(Clone, Copy)]
enum IrPosition<'l> {
    Outside,
    /// After `define`. The checks go below any comments here.
    FunctionStart(&'l str),
    Inside,
    /// In a function that was not chosen.
    Untouched,
}

pub(super) fn rewrite(lines: &[&str], options: &ScriptOptions, writer: &mut Writer) {
    let mut recorder = Recorder::new(lines, options, writer.runs);
    if options.includes_generated_functions {
        keep_all_but_checks(lines, writer);
        globals::write(GlobalsSection::Variables, &mut recorder, writer);
        writer.write_by_prefix(";", &mut |writer, block| recorder.write(block, writer));
    } else if let RewriteScope::SomeFunctions = write_in_place(lines, &mut recorder, writer) {
        return;
    }
    globals::write(GlobalsSection::AttributesAndMetadata, &mut recorder, writer);
}

/// The checks of globals depend on all functions, so they stay as they are unless all are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RewriteScope {
    WholeFile,
    SomeFunctions,
}

fn write_in_place(lines: &[&str], recorder: &mut Recorder, writer: &mut Writer) -> RewriteScope {
    let is_whole = lines.iter().filter_map(|line| defined_function(line)).all(writer.is_chosen);
    let (mut position, mut follows_dropped, mut awaits_variables) =
        (IrPosition::Outside, false, is_whole);
    for (line, is_enabled) in with_switches(lines) {
        if !is_enabled {
            writer.keep(line);
            continue;
        }
        if let IrPosition::FunctionStart(function) = position {
            if writer.keep_above_checks(line) {
                continue;
            }
            writer.blocks(function).into_iter().for_each(|block| recorder.write(block, writer));
            position = IrPosition::Inside;
        }
        let defined = defined_function(line);
        if defined.is_some() && std::mem::take(&mut awaits_variables) {
            globals::write(GlobalsSection::Variables, recorder, writer);
        }
        // Between functions, a check line without a variable or a global is hand-written.
        let is_of_global = follows_dropped || line.contains("[[") || line.contains('@');
        follows_dropped = match position {
            IrPosition::Inside => writer.is_generated(line) || line.trim() == SEPARATOR,
            IrPosition::Outside if is_whole => {
                line.trim() == SEPARATOR || (is_of_global && writer.own_prefix(line).is_some())
            }
            _ => false,
        };
        if !follows_dropped {
            writer.keep(&indented(line, recorder.options.version));
        }
        position = match (position, defined) {
            _ if line.trim() == "}" => IrPosition::Outside,
            (IrPosition::Inside, _) | (_, None) => position,
            (_, Some(function)) if (writer.is_chosen)(function) => {
                IrPosition::FunctionStart(function)
            }
            (_, Some(_)) => IrPosition::Untouched,
        };
    }
    if is_whole { RewriteScope::WholeFile } else { RewriteScope::SomeFunctions }
}

/// Any indentation becomes the one that LLVM prints.
fn indented(line: &str, version: u32) -> Cow<'_, str> {
    let code = line.trim_start();
    let is_case = || static_regex!(r"^i[0-9]+ [0-9]+, label %\S").is_match(code);
    match code.len() == line.len() {
        true => line.into(),
        false if code.starts_with("#dbg_") || (version >= 7 && is_case()) => {
            format!("    {code}").into()
        }
        false => format!("  {code}").into(),
    }
}
