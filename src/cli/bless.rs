//! The flags and the exit code of `gfxcheck bless`.

use super::CommandExit;
use super::flags::{Execution, LlcFlags, NameArguments, SelectionFlags};
use crate::reports::print;
use crate::reports::review::{self, ReviewOptions};
use crate::workflows::bless::{BlessOptions, FileAction, Proposal, bless};
use crate::workflows::interrupt::Interrupt;
use crate::workflows::{CheckRequest, Error};

#[derive(clap::Args)]
pub(super) struct BlessArguments {
    #[command(flatten)]
    names: NameArguments,
    /// Write nothing, and exit 1 if anything is stale
    #[arg(long)]
    check: bool,
    /// Record wrong code, cases whose shape check fails, and check lines that do not pass
    #[arg(long)]
    force: bool,
    /// Show every wrong function, and every diff
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    llc: LlcFlags,
    #[command(flatten)]
    execution: Execution,
}

pub(super) async fn run(
    arguments: BlessArguments,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let BlessArguments { names, check: is_dry_run, force, verbose, selection, llc, execution } =
        arguments;
    let request =
        CheckRequest { names: names.names, selection: selection.into(), ..CheckRequest::default() };
    let context = execution.setup(interrupt).context(llc.path()).await?;
    let proposals =
        bless(&context, &request, BlessOptions { is_dry_run, is_forced: force }).await?;
    print(&review::render(&proposals, ReviewOptions { is_dry_run, shows_every_diff: verbose }))?;
    Ok(exit_code(&proposals, is_dry_run))
}

fn exit_code(proposals: &[Proposal], is_dry_run: bool) -> CommandExit {
    let any =
        |test: fn(&FileAction) -> bool| proposals.iter().any(|proposal| test(&proposal.action));
    let checked_nothing = is_dry_run && !any(|action| !matches!(action, FileAction::LeaveAlone(_)));
    let found_stale = is_dry_run && proposals.iter().any(Proposal::is_stale);
    if checked_nothing || any(|action| matches!(action, FileAction::Unusable(_))) {
        CommandExit::Unusable
    } else if found_stale
        || any(|action| matches!(action, FileAction::Refuse(_) | FileAction::Withhold))
    {
        CommandExit::CheckFailed
    } else {
        CommandExit::AsExpected
    }
}
