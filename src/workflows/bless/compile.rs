//! The RUN lines of a lit file whose output is recorded.

use std::cell::LazyCell;

use crate::generators::check_lines::{
    CheckGenerator, ToolOutput, UpdateScript, recorded_functions,
};
use crate::languages::filecheck::{self, directive};
use crate::languages::lit::{Command, ProgramCall, RunLine, Script};
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::model::{BadOutput, Denormal, Outcome, PartialCell, Selector};
use crate::workflows::{Selection, WorkflowContext};

pub(super) const NO_COMPILE: &str = "no RUN line pipes the recorded tool into FileCheck";

/// A RUN line of the form `... | llc ... | FileCheck %s`, or the same with opt.
pub(super) struct Compile {
    pub line: RunLine,
    pub cell: PartialCell,
    /// The pipeline without FileCheck.
    pub commands: Vec<Command>,
    pub filecheck: filecheck::Options,
}

impl Compile {
    pub fn of(line: &RunLine, context: &WorkflowContext) -> Option<Self> {
        let [(_, pipeline)] = &line.commands.0[..] else { return None };
        let (filecheck, commands) = pipeline.split_last()?;
        ProgramCall::of(commands.last()?).nots.is_empty().then_some(())?;
        Some(Self {
            line: line.clone(),
            cell: context.targets.named(line.cell().unwrap_or_default()),
            commands: commands.to_vec(),
            filecheck: ProgramCall::of(filecheck).filecheck_on_source()?.options,
        })
    }

    /// The command whose output FileCheck reads.
    pub fn tool(&self) -> ProgramCall<'_> {
        ProgramCall::of(&self.commands[self.commands.len() - 1])
    }

    pub fn prefixes(&self) -> Vec<&str> {
        self.filecheck.effective_check_prefixes()
    }

    /// The script that is made for what it prints.
    fn script(&self) -> Option<UpdateScript> {
        let (program, arguments) = (self.tool().program, self.tool().llvm_arguments());
        match program {
            "llc" if arguments.prints_mir() => Some(UpdateScript::Mir),
            "llc" => Some(UpdateScript::Llc),
            "opt" if arguments.has_any(&["S"]) && !arguments.has_any(&["disable-output"]) => {
                Some(UpdateScript::Ir)
            }
            _ => None,
        }
    }

    /// The index of the one that records it. Of two for llc, that is the one for what it prints.
    pub fn generator_among(&self, generators: &[CheckGenerator]) -> Option<usize> {
        let indices =
            (0..generators.len()).filter(|&it| generators[it].records(self.tool().program));
        indices.min_by_key(|&it| Some(generators[it].script) != self.script())
    }

    /// Output that lacks a function would delete its check lines, or leave it without any.
    pub fn ensure_whole(
        &self,
        output: ToolOutput,
        source: &Source,
        selection: &Selection,
    ) -> Result<ToolOutput, Outcome> {
        let is_absent = |function: &&SourceFunction| {
            selection.has_function(&function.name) && !output.has_function(&function.name)
        };
        let recorded = LazyCell::new(|| recorded_functions(&source.text, &self.prefixes()));
        // opt may remove any function.
        let is_only_llc = self.commands.len() == 1 && self.tool().program == "llc";
        let is_due = |function: &SourceFunction| {
            is_only_llc
                && !function.is_numbered()
                && !function.ir.as_ref().is_some_and(|ir| ir.may_be_absent())
        };
        let mut absent = source.functions().iter().filter(is_absent);
        match absent.find(|function| is_due(function) || recorded.contains_key(&function.name)) {
            Some(lost) => Err(Outcome::Broken(BadOutput::Lacks(lost.name.clone()).into())),
            None => Ok(output),
        }
    }
}

/// For a file without a NOTE line. The error says why it should not get one.
pub(super) fn first_generator(
    text: &str,
    script: &Script,
    compiles: &[Compile],
    kind: SourceKind,
) -> Result<CheckGenerator, &'static str> {
    if text.lines().next().is_some_and(|line| line.contains("NOTE: Do not autogenerate")) {
        return Err("it asks not to be generated");
    }
    let calls = script.run_lines.iter().flat_map(RunLine::calls);
    let options: Vec<_> =
        calls.filter_map(|call| Some(call.filecheck_on_source()?.options)).collect();
    let prefixes: Vec<_> =
        options.iter().flat_map(|options| options.effective_check_prefixes()).collect();
    let forbids_something = options.iter().any(|options| !options.implicit_check_not.is_empty());
    let has_directive =
        directive::scan(text.as_bytes(), &prefixes, &["COM", "RUN"]).next().is_some();
    if forbids_something || has_directive {
        return Err("its checks are hand-written");
    }
    let scripts = compiles.iter().filter_map(Compile::script);
    let script = scripts.min_by_key(|script| *script == UpdateScript::Ir).ok_or(NO_COMPILE)?;
    Ok(CheckGenerator::fresh(script, if kind == SourceKind::Mir { '#' } else { ';' }))
}

/// A name that tells the line's cell, and is not `taken`.
pub(super) fn unused_prefix(line: &RunLine, taken: &[String]) -> String {
    let cell = line.cell().unwrap_or_default();
    let chip = cell.target.as_deref().unwrap_or("check").to_uppercase();
    let selector = if cell.selector == Some(Selector::Gisel) { "-GISEL" } else { "" };
    let mode = if cell.denormal.is_some_and(Denormal::flushes_f32) { "-FLUSH" } else { "" };
    let descriptive = format!("{chip}{selector}{mode}");
    if taken.contains(&descriptive) {
        format!("{descriptive}-RUN{}", line.number)
    } else {
        descriptive
    }
}
