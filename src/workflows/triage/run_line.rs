//! Runs one RUN line again, and makes a command that stands alone of its llc.

use std::path::Path;

use super::Probe;
use crate::languages::arguments::ToolArguments;
use crate::languages::lit::{Script, independent_groups};
use crate::languages::source::SourceKind;
use crate::model::Outcome;
use crate::support::files::{read_bytes, read_text};
use crate::tools::process::Invocation;
use crate::tools::session::Session;
use crate::tools::shell::{CommandError, Shell};

/// An llc command that reads nothing but its standard input, and only prints.
pub(super) struct LoneCompile {
    pub arguments: Vec<String>,
    pub input: String,
}

impl LoneCompile {
    /// `None` if the input is not text, or a flag names another file.
    fn of(llc: &Invocation) -> Option<Self> {
        let mut words = Vec::new();
        for argument in &llc.arguments {
            match argument.to_str()?.strip_prefix('@') {
                Some(file) => words.extend(shlex::split(&read_text(Path::new(file)).ok()?)?),
                None => words.push(argument.to_str()?.to_owned()),
            }
        }
        let (mut arguments, mut input) = (Vec::new(), llc.stdin.clone());
        for word in ToolArguments::parse(words.iter().map(String::as_str)).others {
            let path = llc.folder.as_ref()?.join(word);
            if path.is_file() {
                input = read_bytes(&path).ok()?;
                let is_mir = SourceKind::of_file(word) == Some(SourceKind::Mir);
                arguments.extend(is_mir.then(|| "-x=mir".to_owned()));
            } else if word.contains('/') {
                return None;
            } else {
                arguments.push(word.to_owned());
            }
        }
        Some(Self { arguments, input: String::from_utf8(input).ok()? })
    }
}

/// The line's verdict, and the last llc that it or the lines that it needs have started.
pub(super) async fn replay(
    session: &Session,
    file: &Path,
    number: usize,
) -> (Probe, Option<LoneCompile>) {
    let script = read_bytes(file)
        .ok()
        .and_then(|bytes| Script::parse(&bytes, &session.toolchain.features()).ok());
    let (Some(script), Ok(mut shell)) =
        (script.filter(|script| script.unsupported.is_none()), Shell::new(session, file))
    else {
        return (Probe::NotApplicable("the test does not apply".to_owned()), None);
    };
    shell.watches_llc = true;
    let needed: Vec<_> = independent_groups(&script.run_lines)
        .iter()
        .flat_map(|group| group.needed_for(|index| index + 1 == number))
        .collect();
    let mut probe = Probe::Good;
    for index in needed {
        probe = match shell.run(&script.run_lines[index].commands).await {
            Ok(()) => Probe::Good,
            Err(CommandError::Failed(_)) => Probe::Bad,
            Err(other) => Probe::NotApplicable(Outcome::from(other).headline()),
        };
    }
    (probe, shell.last_llc.as_ref().and_then(LoneCompile::of))
}
