//! Compiles a file in one cell, and gets a result for every function even if some kill llc.

use std::path::Path;
use std::sync::Arc;

use super::process::Invocation;
use super::session::Session;
use crate::languages::arguments::{ToolArguments, ToolFlag};
use crate::languages::assembly::{Emitted, Listing};
use crate::languages::source::{Source, SourceKind};
use crate::languages::spelling;
use crate::model::{BadOutput, Cell, Exit, Skip, ToolFailure};
use crate::support::shell;

pub(crate) type Compiled = Result<Emitted, ToolFailure>;

pub(crate) struct Compilation<'a> {
    pub session: &'a Session,
    pub source: &'a Source,
    pub cell: &'a Cell,
    pub extra_arguments: &'a [String],
}

impl Compilation<'_> {
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = self.cell.llc_arguments(self.session.toolchain.spelling());
        // For PAL, only llc's comments say with which registers each kernel is started.
        let needs_comments =
            self.session.wants_resources || self.cell.target.triple.contains("amdpal");
        arguments.extend((!needs_comments).then(|| "-asm-verbose=0".to_owned()));
        arguments.extend(self.source.llc_arguments(self.session.llvm_major()).map(str::to_owned));
        arguments.extend_from_slice(self.extra_arguments);
        arguments.extend_from_slice(&self.session.toolchain.llc_arguments);
        arguments
    }

    /// For people.
    pub fn command(&self) -> String {
        format!("{} {}", shell::word(&self.session.toolchain.llc), shell::line(self.arguments()))
    }

    /// The command, reading `file`.
    pub fn describe(&self, file: &Path) -> String {
        format!("{} < {}", self.command(), shell::word(file))
    }

    /// One result for each of the source's functions. llc starts once, unless it dies.
    /// The error is that this llc lacks the chip.
    pub async fn functions(&self) -> Result<Vec<Compiled>, Skip> {
        if let Some(lack) = self.session.toolchain.lack_for(self.cell) {
            return Err(lack);
        }
        let all: Vec<_> = (0..self.source.functions().len()).collect();
        let tool_failure = match self.batch(&all).await {
            Ok(compiled) => return Ok(compiled),
            Err(tool_failure) => tool_failure,
        };
        let is_a_functions_fault = is_divisible(&all, &tool_failure)
            && (tool_failure.blamed_function().is_some() || self.batch(&[]).await.is_ok());
        if is_a_functions_fault {
            Ok(self.isolate(all, tool_failure).await)
        } else {
            Ok(vec![Err(tool_failure); all.len()])
        }
    }

    /// For MIR, the [input of the passes](input_of_passes) for the functions that were `compiled`.
    pub async fn input_of_passes(&self, compiled: &[Compiled]) -> Option<Source> {
        if self.source.kind != SourceKind::Mir {
            return None;
        }
        let kept: Vec<_> = (0..compiled.len()).filter(|&index| compiled[index].is_ok()).collect();
        Some(
            input_of_passes(
                self.session,
                &self.arguments(),
                self.source.text_for(self.cell, &kept),
            )
            .await,
        )
    }

    /// Bisects a batch that failed until the culprits stand alone.
    async fn isolate(&self, batch: Vec<usize>, tool_failure: ToolFailure) -> Vec<Compiled> {
        let is_blamed =
            |&index: &usize| Some(self.name_of(index)) == tool_failure.blamed_function();
        let blamed = batch.iter().position(is_blamed);
        // llc got through those before a blamed one, so they need not wait for further culprits.
        let (start, end) = blamed.map_or((0, batch.len() / 2), |position| (position, position + 1));
        let mut compiled = Vec::new();
        for part in [&batch[..start], &batch[start..end], &batch[end..]] {
            if !part.is_empty() {
                compiled.extend(self.part(part.to_vec()).await);
            }
        }
        debug_assert_eq!(compiled.len(), batch.len(), "each function has one result");
        // If no part fails alone, the failure must not be lost, unless the batch was only too long.
        if compiled.iter().all(Result::is_ok) && !tool_failure.is_runaway() {
            vec![Err(tool_failure); batch.len()]
        } else {
            compiled
        }
    }

    async fn part(&self, batch: Vec<usize>) -> Vec<Compiled> {
        match self.batch(&batch).await {
            Ok(compiled) => compiled,
            Err(tool_failure) if is_divisible(&batch, &tool_failure) => {
                Box::pin(self.isolate(batch, tool_failure)).await
            }
            Err(tool_failure) => vec![Err(tool_failure); batch.len()],
        }
    }

    /// Starts llc once, on the functions with these indices.
    async fn batch(&self, kept: &[usize]) -> Result<Vec<Compiled>, ToolFailure> {
        let (toolchain, arguments) = (&self.session.toolchain, self.arguments());
        let text = self.source.text_for(self.cell, kept);
        let text = spelling::for_llc(text, toolchain.spelling(), &arguments);
        let invocation = Invocation::new(&toolchain.llc, arguments).reading(text);
        let listing =
            Arc::new(Listing::parse(self.session.run(&invocation).await.into_text("llc")?));
        let compiled = kept.iter().map(|&index| {
            let name = self.name_of(index);
            match listing.emitted(name) {
                Some(emitted) if emitted.code().is_complete => Ok(emitted),
                Some(_) => Err(BadOutput::StopsIn(name.to_owned()).into()),
                None if listing.text.trim().is_empty() => Err(BadOutput::Empty.into()),
                None => Err(BadOutput::Lacks(name.to_owned()).into()),
            }
        });
        Ok(compiled.collect())
    }

    fn name_of(&self, index: usize) -> &str {
        &self.source.functions()[index].name
    }
}

/// MIR as llc prints it without any pass, which spells out all that its author has left unsaid. It
/// is empty if llc fails.
pub(crate) async fn input_of_passes(
    session: &Session,
    arguments: &[String],
    mir: String,
) -> Source {
    let text = spelling::for_llc(mir, session.toolchain.spelling(), arguments);
    let picks_passes =
        |word: &&str| ToolArguments::parse([*word]).flags().any(ToolFlag::picks_passes);
    let others = arguments.iter().map(String::as_str).filter(|it| !picks_passes(it));
    let invocation = Invocation::new(&session.toolchain.llc, others.chain(["-run-pass=none"]));
    let printed = session.run(&invocation.reading(text)).await.into_text("llc");
    Source::new(SourceKind::Mir, printed.unwrap_or_default())
}

/// Searching for the cause of a hang or a flood would repeat it many times over.
fn is_divisible(batch: &[usize], tool_failure: &ToolFailure) -> bool {
    let exit = tool_failure.diagnosis().map(|diagnosis| &diagnosis.exit);
    batch.len() > 1 && matches!(exit, Some(Exit::Code(_) | Exit::Signal(_)))
}
