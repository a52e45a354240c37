//! `gfxcheck init`.

use std::path::PathBuf;

use super::CommandExit;
use crate::reports::print;
use crate::support::data;
use crate::support::files::write_atomically;
use crate::support::text::counted;
use crate::workflows::Error;

#[derive(clap::Args)]
pub(super) struct InitArguments {
    /// Where to write suites/, targets/ and golden/. Files that exist are kept
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub(super) fn run(arguments: &InitArguments) -> Result<CommandExit, Error> {
    for built_in in [&data::SUITES, &data::TARGETS, &data::GOLDEN] {
        let files = built_in
            .folder()
            .read_all()?
            .into_iter()
            .map(|file| (arguments.folder.join(file.path), file.text));
        let (kept, missing): (Vec<_>, Vec<_>) =
            files.partition(|(path, _)| path.symlink_metadata().is_ok());
        for (path, text) in &missing {
            write_atomically(path, text.as_bytes())?;
        }
        let kept = if kept.is_empty() {
            String::new()
        } else {
            format!(", kept {} that you had", kept.len())
        };
        print(&format!(
            "{}: wrote {}{kept}\n",
            arguments.folder.join(built_in.name).display(),
            counted(missing.len(), "file")
        ))?;
    }
    Ok(CommandExit::AsExpected)
}
