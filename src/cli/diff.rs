//! `gfxcheck diff`.

use std::path::PathBuf;
use std::sync::Arc;

use super::Exit;
use super::common::{Execution, Names};
use super::output::Files;
use crate::judges::numeric::Search;
use crate::model::results::{Check, Report};
use crate::reports::{comparison, print};
use crate::support::error::Error;
use crate::workflows::run::discover::discover;
use crate::workflows::run::lowering::{MlirOptions, lower};
use crate::workflows::run::{Context, Selection, plan_for_any_files};
use crate::workflows::triage::compare::compare;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Give it twice: the older llc, then the newer
    #[arg(long, value_name = "PATH", required = true)]
    llc: Vec<PathBuf>,
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    selection: Selection,
    /// The checks to compare [default: shape,numeric,run]
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    checks: Vec<Check>,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    mlir: MlirOptions,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    files: Files,
}

pub(super) async fn run(arguments: Arguments) -> Result<Exit, Error> {
    let [old_llc, new_llc] = &arguments.llc[..] else {
        return Err(Error::Request("diff compares two toolchains; give --llc twice".to_owned()));
    };
    arguments.files.prepare()?;
    let (old, mut new) =
        (arguments.results_of(old_llc).await?, arguments.results_of(new_llc).await?);
    let compared = compare(&old, &mut new);
    new.baseline = Some(old.toolchain.clone());
    arguments.files.write(&new, false)?;
    print(&comparison::render(&compared, &old, &new))?;
    Ok(match (compared.worse.is_empty() && compared.forms.is_empty(), compared.compared) {
        (false, _) => Exit::CheckFailed,
        (true, 0) => Exit::Unusable,
        (true, _) => Exit::AsExpected,
    })
}

impl Arguments {
    async fn results_of(&self, llc: &std::path::Path) -> Result<Report, Error> {
        // Goldens belong to one version. The two outputs are compared directly instead.
        let checks = if self.checks.is_empty() {
            vec![Check::Shape, Check::Numeric, Check::Run]
        } else {
            self.checks.clone()
        };
        let context = self
            .execution
            .context(Some(llc), Selection { checks, ..self.selection.clone() }, self.search.clone())
            .await?;
        let context = Arc::new(Context { keeps_output_of_run_lines: true, ..context });
        let mut inputs = discover(&self.names.names, &context.targets)?;
        lower(&context, &mut inputs, &self.mlir).await?;
        Ok(self.execution.report(&context, plan_for_any_files(&context, inputs)?).await)
    }
}
