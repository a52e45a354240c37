//! `gfxcheck cache`.

use super::CommandExit;
use crate::reports::print;
use crate::support::error::FileError;
use crate::support::text::counted;
use crate::tools::cache;
use crate::tools::cache::Store;
use crate::workflows::Error;

#[derive(clap::Args)]
pub(super) struct CacheArguments {
    #[arg(default_value = "show")]
    action: CacheCommand,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum CacheCommand {
    /// Say where the cache is and how large
    Show,
    /// Empty it
    Clear,
}

pub(super) fn run(arguments: &CacheArguments) -> Result<CommandExit, Error> {
    let (folder, cache) = cache::folder()
        .zip(Store::open())
        .ok_or_else(|| Error::Request("there is no cache; set GFXCHECK_CACHE_DIR".to_owned()))?;
    if arguments.action == CacheCommand::Clear {
        cache
            .clear()
            .map_err(|error| FileError::new(&folder, format!("cannot clear the cache: {error}")))?;
    }
    let contents = cache.contents();
    let mib = contents.iter().map(|(_, size)| size).sum::<u64>() as f64 / f64::from(1 << 20);
    print(&format!("{}: {}, {mib:.1} MiB\n", folder.display(), counted(contents.len(), "file")))?;
    Ok(CommandExit::AsExpected)
}
