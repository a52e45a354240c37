//! `gfxcheck verify`.

use std::path::PathBuf;
use std::sync::Arc;

use num_bigint::BigUint;

use super::batch::Batch;
use super::common::{Execution, Llc};
use super::output::Output;
use super::{Exit, Interrupt};
use crate::judges::numeric::Search;
use crate::model::{Denormal, Selector};
use crate::support::data::TextFile;
use crate::support::error::Error;
use crate::support::files::read_text;
use crate::support::text::static_regex;
use crate::workflows::run::Selection;
use crate::workflows::run::discover::Inputs;
use crate::workflows::run::verify::plan_files;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check this assembly instead of llc's. The cell defaults to ieee and sdag
    #[arg(long, value_name = "FILE.s")]
    asm: Option<PathBuf>,
    /// Try only these arguments: one bit pattern in hex for each, as in a witness
    #[arg(long, value_name = "BITS", value_delimiter = ',', value_parser = parse_bits)]
    inputs: Option<Vec<BigUint>>,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    output: Output,
}

fn parse_bits(text: &str) -> Result<BigUint, &'static str> {
    BigUint::parse_bytes(text.trim().trim_start_matches("0x").as_bytes(), 16)
        .ok_or("expected a bit pattern in hex, such as 0x3c00")
}

pub(super) async fn run(arguments: Arguments, interrupt: &Interrupt) -> Result<Exit, Error> {
    let Arguments { files, asm, inputs, search, mut selection, llc, execution, batch, output } =
        arguments;
    output.prepare()?;
    let assembly =
        asm.map(|path| read_text(&path).map(|text| TextFile { path, text })).transpose()?;
    if let Some(assembly) = &assembly {
        narrow_to_one_cell(&mut selection, assembly)?;
    }
    let context =
        match execution.context(llc.path(), selection, Search { replay: inputs, ..search }).await {
            Ok(context) => Arc::new(context),
            Err(error) => return batch.skip_if_unusable(error),
        };
    let jobs = plan_files(&context, &files, assembly.as_ref())?;
    let test_files = files.into_iter().chain(assembly.map(|assembly| assembly.path)).collect();
    batch
        .run(
            &context,
            &Inputs { test_files, ..Inputs::default() },
            jobs,
            &execution,
            &output,
            interrupt,
        )
        .await
}

/// Given assembly was made for one cell, and would raise false alarms in the others.
fn narrow_to_one_cell(selection: &mut Selection, assembly: &TextFile) -> Result<(), Error> {
    if selection.targets.is_empty() {
        let stated = static_regex!(r#"\.(?:amdgcn_target|amd_amdgpu_isa) "[^"]*-(gfx[0-9a-f]+)"#)
            .captures(&assembly.text);
        let stated = stated.ok_or_else(|| {
            Error::Request(format!(
                "{} does not name its chip; give --target",
                assembly.path.display()
            ))
        })?;
        selection.targets.push(stated[1].to_owned());
    }
    if selection.denormals.is_empty() {
        selection.denormals.push(Denormal::Ieee);
    }
    if selection.selectors.is_empty() {
        selection.selectors.push(Selector::Sdag);
    }
    Ok(())
}
