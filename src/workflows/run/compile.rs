//! Compiles a file in one cell, and gets a result for every function even if some kill llc.

use std::collections::HashMap;

use crate::languages::assembly::{Code, split_functions};
use crate::languages::source::Source;
use crate::model::Cell;
use crate::support::text::shell_line;
use crate::tools::{Exit, Invocation, Session, ToolFailure};

pub(crate) type Compiled = Result<Code, ToolFailure>;

pub(crate) struct Compilation<'a> {
    pub session: &'a Session,
    pub source: &'a Source,
    pub cell: &'a Cell,
    pub extra_arguments: &'a [String],
}

impl Compilation<'_> {
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = self.cell.llc_arguments();
        arguments.push("-asm-verbose=0".to_owned());
        arguments.extend(self.source.llc_arguments(self.session.llvm_major()).map(str::to_owned));
        arguments.extend_from_slice(self.extra_arguments);
        arguments
    }

    /// For people: the command, reading `file`.
    pub fn describe(&self, file: &str) -> String {
        let llc = self.session.toolchain.llc.to_string_lossy().into_owned();
        format!(
            "{} < {}",
            shell_line([llc].into_iter().chain(self.arguments())),
            shell_line([file])
        )
    }

    /// One result for each of the source's functions. llc starts once, unless it dies.
    pub async fn functions(&self) -> Vec<Compiled> {
        let all: Vec<_> = (0..self.source.functions.len()).collect();
        let failure = match self.batch(&all).await {
            Ok(compiled) => return compiled,
            Err(failure) => failure,
        };
        let is_a_functions_fault = is_divisible(&all, &failure)
            && (failure.function.is_some() || self.batch(&[]).await.is_ok());
        if is_a_functions_fault {
            self.isolate(all, failure).await
        } else {
            vec![Err(failure); all.len()]
        }
    }

    /// Splits a batch that failed until the culprits stand alone.
    async fn isolate(&self, batch: Vec<usize>, failure: ToolFailure) -> Vec<Compiled> {
        let named = batch.iter().position(|&index| {
            Some(&self.source.functions[index].name) == failure.function.as_ref()
        });
        let suspects = named.map_or(0..batch.len() / 2, |position| position..position + 1);
        let others: Vec<_> =
            batch[..suspects.start].iter().chain(&batch[suspects.end..]).copied().collect();
        let of_suspects = self.part(batch[suspects.clone()].to_vec()).await;
        let mut compiled = self.part(others).await;
        compiled.splice(suspects.start..suspects.start, of_suspects);
        // If no part fails alone, the failure must not be lost.
        if compiled.iter().all(Result::is_ok) { vec![Err(failure); batch.len()] } else { compiled }
    }

    async fn part(&self, batch: Vec<usize>) -> Vec<Compiled> {
        match self.batch(&batch).await {
            Ok(compiled) => compiled,
            Err(failure) if is_divisible(&batch, &failure) => {
                Box::pin(self.isolate(batch, failure)).await
            }
            Err(failure) => vec![Err(failure); batch.len()],
        }
    }

    async fn batch(&self, kept: &[usize]) -> Result<Vec<Compiled>, ToolFailure> {
        let invocation = Invocation::new(&self.session.toolchain.llc, self.arguments())
            .reading(self.source.text_for(self.cell, kept));
        let output = self.session.run(&invocation).await.into_text("llc")?;
        let mut emitted: HashMap<_, _> =
            split_functions(&output).into_iter().map(|code| (code.name.clone(), code)).collect();
        let compiled = kept.iter().map(|&index| {
            let name = &self.source.functions[index].name;
            match emitted.remove(name) {
                Some(code) if code.is_complete => Ok(code),
                Some(_) => Err(ToolFailure::bad_output(format!(
                    "llc's output stops in the middle of `{name}`"
                ))),
                None if output.trim().is_empty() => {
                    Err(ToolFailure::bad_output("llc succeeded, but printed nothing".to_owned()))
                }
                None => {
                    Err(ToolFailure::bad_output(format!("llc's output has no function `{name}`")))
                }
            }
        });
        Ok(compiled.collect())
    }
}

/// Searching for the cause of a hang or a flood would repeat it many times over.
fn is_divisible(batch: &[usize], failure: &ToolFailure) -> bool {
    batch.len() > 1 && matches!(failure.exit, Exit::Code(_) | Exit::Signal(_))
}
