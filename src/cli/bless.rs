//! `gfxcheck bless`.

use std::sync::Arc;

use super::Exit;
use super::common::{Execution, Llc, Names};
use crate::judges::numeric::Search;
use crate::languages::lit::Features;
use crate::reports::review::ReviewOptions;
use crate::reports::{print, review};
use crate::support::error::Error;
use crate::workflows::bless::test_files::TestFile;
use crate::workflows::bless::{Action, Proposal, goldens};
use crate::workflows::run::discover::{Inputs, discover};
use crate::workflows::run::goldens::GoldenStore;
use crate::workflows::run::{Context, Selection, suites};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    names: Names,
    /// Write nothing, and exit 1 if anything is stale
    #[arg(long)]
    check: bool,
    /// Record a suite's cases even if their shape or numeric check fails
    #[arg(long)]
    force: bool,
    /// Show every diff, the cosmetic ones too
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    llc: Llc,
    #[command(flatten)]
    execution: Execution,
}

pub(super) async fn run(arguments: Arguments) -> Result<Exit, Error> {
    let context = Arc::new(
        arguments
            .execution
            .context(arguments.llc.path(), arguments.selection.clone(), Search::default())
            .await?,
    );
    let inputs = discover(&arguments.names.names, &context.targets)?;
    if !inputs.test_files.is_empty() && context.selection.narrows_cells() {
        let reason = "a file's check lines depend on all its RUN lines, so --target, --denormal and --isel apply only to suites";
        return Err(Error::Request(reason.to_owned()));
    }
    let mut proposals = arguments.bless_goldens(&context, &inputs).await?;
    proposals.extend(arguments.bless_test_files(&context, &inputs).await?);
    if proposals.is_empty() {
        return Err(context.selection.nothing_matches(&inputs));
    }
    proposals.sort_by(|a, b| a.path.cmp(&b.path));
    print(&review::render(
        &proposals,
        ReviewOptions { is_dry_run: arguments.check, shows_every_diff: arguments.verbose },
    ))?;
    let any = |test: fn(&Action) -> bool| proposals.iter().any(|proposal| test(&proposal.action));
    let checked_nothing =
        arguments.check && !any(|action| !matches!(action, Action::LeaveAlone(_)));
    Ok(if checked_nothing || any(|action| matches!(action, Action::Unusable(_))) {
        Exit::Unusable
    } else if any(|action| matches!(action, Action::Refuse(_)))
        || (arguments.check && proposals.iter().any(Proposal::is_stale))
    {
        Exit::CheckFailed
    } else {
        Exit::AsExpected
    })
}

impl Arguments {
    async fn bless_goldens(
        &self,
        context: &Arc<Context>,
        inputs: &Inputs,
    ) -> Result<Vec<Proposal>, Error> {
        let store = GoldenStore::open(context.session.llvm_major());
        let groups = suites::units(context, &inputs.suites)?
            .into_iter()
            .map(|units| units.into_iter().map(goldens::job).collect());
        let mut proposals = goldens::orphans(&store, &inputs.suites, self.names.names.is_empty())?;
        self.execution
            .execute_groups(groups.collect(), |_, cells| {
                proposals.push(goldens::propose(cells, &store, self.force))
            })
            .await;
        if store.is_built_in() && !self.check && proposals.iter().any(Proposal::is_stale) {
            goldens::write_out_built_in()?;
        }
        Ok(proposals.into_iter().map(|proposal| self.carry_out(proposal)).collect())
    }

    async fn bless_test_files(
        &self,
        context: &Arc<Context>,
        inputs: &Inputs,
    ) -> Result<Vec<Proposal>, Error> {
        let features = Features::of(&context.session.toolchain);
        let (mut files, mut proposals) = (Vec::new(), Vec::new());
        for path in &inputs.test_files {
            match TestFile::open(context, path, &features) {
                Ok(file) => files.push(Arc::new(file)),
                Err(action) => proposals.push(Proposal::new(path, action)),
            }
        }
        if !context.selection.functions.is_empty() && !files.is_empty() {
            context.selection.ensure_functions_among(
                &files
                    .iter()
                    .flat_map(|file| &file.functions)
                    .map(String::as_str)
                    .collect::<Vec<_>>(),
            )?;
            files.retain(|file| {
                file.functions.iter().any(|function| context.selection.has_function(function))
            });
        }
        let groups = files.iter().map(TestFile::jobs).collect();
        self.execution
            .execute_groups(groups, |index, outputs| {
                proposals.push(self.carry_out(files[index].propose(outputs)))
            })
            .await;
        Ok(proposals)
    }

    fn carry_out(&self, mut proposal: Proposal) -> Proposal {
        if let Some(Err(error)) = (!self.check).then(|| proposal.apply()) {
            proposal.action = Action::Unusable(error);
        }
        if let Action::Write(text) = &mut proposal.action {
            // The review needs only the changes, and a checkout's tests add up to hundreds of MB.
            *text = String::new();
        }
        proposal
    }
}
