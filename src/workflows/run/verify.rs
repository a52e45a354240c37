//! Plans `gfxcheck verify`: the numeric check on any IR file, which needs no expectations.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Context;
use super::compile::{Compilation, Compiled};
use super::schedule::Job;
use crate::judges::forms::forms_of;
use crate::judges::numeric;
use crate::judges::numeric::verify;
use crate::languages::assembly::{Code, split_functions};
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::model::Cell;
use crate::model::results::{Check, CheckResult, Status};
use crate::support::data::TextFile;
use crate::support::error::{Error, FileError};
use crate::support::files::read_text;
use crate::tools::{Exit, ToolFailure};

/// An IR file, and the assembly to check if that does not come from llc.
struct Verification {
    context: Arc<Context>,
    path: PathBuf,
    source: Source,
    assembly: Option<TextFile>,
}

impl Verification {
    fn open(
        context: &Arc<Context>,
        path: &Path,
        assembly: Option<TextFile>,
    ) -> Result<Self, FileError> {
        if SourceKind::of_file(&path.to_string_lossy()) == Some(SourceKind::Mir) {
            return Err(FileError::new(path, "the numeric check needs LLVM IR, not MIR"));
        }
        let text = read_text(path)?;
        let hazard = crate::languages::lit::saving_hazard(text.as_bytes())
            .map(|hazard| format!("; {hazard}"))
            .unwrap_or_default();
        let source = Source::new(SourceKind::Ir, text);
        if source.functions.is_empty() {
            return Err(FileError::at(path, 1, format!("this file defines no function{hazard}")));
        }
        Ok(Self { context: context.clone(), path: path.to_owned(), source, assembly })
    }

    fn compilation<'a>(&'a self, cell: &'a Cell) -> Compilation<'a> {
        Compilation {
            session: &self.context.session,
            source: &self.source,
            cell,
            extra_arguments: &[],
        }
    }

    async fn in_cell(&self, cell: &Cell) -> Vec<CheckResult> {
        let lack = self.context.session.toolchain.lack_of_chip(&cell.target.mcpu);
        let compiled = match &self.assembly {
            Some(file) => Some(self.given_functions(file)),
            None if lack.is_none() => Some(self.compilation(cell).functions().await),
            None => None,
        };
        let selected = self
            .source
            .functions
            .iter()
            .enumerate()
            .filter(|(_, function)| self.context.selection.has_function(&function.name));
        let results = selected.map(|(index, function)| {
            let file = self.path.to_string_lossy().into_owned();
            let (name, line) = (Some(function.name.clone()), Some(function.line));
            let mut result = CheckResult {
                file,
                function: name,
                line,
                check: Check::Numeric,
                message: lack.clone(),
                ..CheckResult::default()
            }
            .in_cell(cell);
            if let Some(compiled) = &compiled {
                self.judge(function, cell, &compiled[index], &mut result);
            }
            result
        });
        results.collect()
    }

    fn given_functions(&self, file: &TextFile) -> Vec<Compiled> {
        let mut given: HashMap<_, _> =
            split_functions(&file.text).into_iter().map(|code| (code.name.clone(), code)).collect();
        let absent = |name: &str| {
            ToolFailure::bad_output(format!("{} has no function `{name}`", file.path.display()))
        };
        self.source
            .functions
            .iter()
            .map(|function| given.remove(&function.name).ok_or_else(|| absent(&function.name)))
            .collect()
    }

    fn judge(
        &self,
        function: &SourceFunction,
        cell: &Cell,
        compiled: &Compiled,
        result: &mut CheckResult,
    ) {
        let Some(ir) = &function.ir else { return };
        result.source = Some(self.context.keep(self.source.text_of(function)));
        match compiled {
            Ok(code @ Code { body, .. }) => {
                let subject = numeric::Subject {
                    function: ir,
                    assembly: body,
                    cell,
                    llvm_major: self.context.session.llvm_major(),
                };
                result.record(&verify(&subject, &self.context.search, &[]));
                result.show_forms(&forms_of(code));
                result.assembly = Some(self.context.keep(body));
            }
            Err(failure) if failure.exit == Exit::SUCCESS && ir.may_be_absent() => {
                result.conclude(Status::Unverified, &failure.message)
            }
            Err(failure) if self.assembly.is_some() => result
                .conclude(Status::Error, format!("{}; --function selects others", failure.message)),
            Err(failure) => result.conclude(failure.status(), &failure.message),
        }
        if let Some(attribute) = function.cell_override.filter(|_| result.status.is_failure()) {
            result.message.get_or_insert_default().push_str(&format!(
                "\nthe function's own {attribute} attribute overrides the cell"
            ));
        }
        if result.status != Status::Unverified {
            self.add_commands(result, &function.name, cell);
        }
    }

    fn add_commands(&self, result: &mut CheckResult, function: &str, cell: &Cell) {
        let mut arguments = vec![
            "verify".to_owned(),
            result.file.clone(),
            "--function".to_owned(),
            function.to_owned(),
        ];
        arguments.extend(cell.selecting_arguments());
        match &self.assembly {
            Some(file) => {
                arguments.extend(["--asm".to_owned(), file.path.to_string_lossy().into_owned()])
            }
            None => result.ran = Some(self.compilation(cell).describe(&result.file)),
        }
        let inputs = result
            .witness
            .iter()
            .map(|witness| witness.inputs.join(","))
            .filter(|inputs| !inputs.is_empty());
        arguments.extend(inputs.flat_map(|inputs| ["--inputs".to_owned(), inputs]));
        result.command = Some(self.context.command(&arguments));
    }
}

pub(crate) fn plan_files(
    context: &Arc<Context>,
    paths: &[PathBuf],
    assembly: Option<&TextFile>,
) -> Result<Vec<Job<Vec<CheckResult>>>, Error> {
    let cells = context.selection.cells(&context.targets, |name| context.is_chip(name))?;
    let files: Vec<_> = paths
        .iter()
        .map(|path| Verification::open(context, path, assembly.cloned()))
        .collect::<Result<_, _>>()?;
    let functions =
        files.iter().flat_map(|file| &file.source.functions).map(|function| function.name.as_str());
    context.selection.ensure_functions_among(&functions.collect::<Vec<_>>())?;
    let mut jobs = Vec::new();
    for file in files.into_iter().map(Arc::new) {
        for cell in cells.iter().filter(|_| {
            file.source
                .functions
                .iter()
                .any(|function| context.selection.has_function(&function.name))
        }) {
            let (file, cell) = (file.clone(), cell.clone());
            jobs.push(Job::new(
                format!("{} {cell}", file.path.display()),
                file.source.text.len() as u64,
                async move { file.in_cell(&cell).await },
            ));
        }
    }
    Ok(jobs)
}
