//! Completes a kernel's faults with what only files and flags can tell: text and commands.

use std::path::{Path, PathBuf};

use super::intake::{FileKind, TranslationUnit};
use super::rerun::Rerun;
use crate::judges::numeric::Diagnosed;
use crate::judges::numeric::launch::SpelledLaunch;
use crate::model::{Failure, KernelFault, Outcome};
use crate::support::files::read_text;
use crate::support::text::{join, shortened};
use crate::tools::toolchain::Toolchain;

const MAX_QUOTED_CHARS: usize = 160;

/// Gives each event the text of its line. `input` is the user's file, and `ir` its IR, if any.
pub(super) fn quote(fault: &mut KernelFault, input: &Path, ir: Option<&str>) {
    let (path, text) = match (fault.file.as_deref().map(Path::new), ir) {
        (Some(named), _) => source_file(named, input),
        (None, Some(ir)) => (input.to_owned(), Some(ir.to_owned())),
        (None, None) => return,
    };
    fault.file = Some(path.to_string_lossy().into_owned());
    for event in &mut fault.events {
        let line = event.line.and_then(|line| text.as_ref()?.lines().nth(line.checked_sub(1)?));
        let quoted = line.map(|line| shortened(line.trim(), MAX_QUOTED_CHARS).into_owned());
        event.text = quoted.or(event.text.take());
    }
}

/// The file may have moved since it was compiled, so it is also looked for near the input.
fn source_file(named: &Path, input: &Path) -> (PathBuf, Option<String>) {
    let name = named.file_name().unwrap_or_default();
    let is_input =
        matches!(FileKind::of(input), FileKind::Source(_)) && input.file_name() == Some(name);
    let nearby = [input.with_file_name(name), input.with_file_name("..").join(name)];
    let candidates =
        is_input.then(|| input.to_owned()).into_iter().chain([named.to_owned()]).chain(nearby);
    let mut readable =
        candidates.filter(|it| it.is_file()).filter_map(|it| Some((read_text(&it).ok()?, it)));
    readable.next().map_or((named.to_owned(), None), |(text, path)| (path, Some(text)))
}

/// A fault of a pinned launch becomes the outcome, unless the code is wrong. `launch` is the start
/// of the command that shows one.
pub(super) fn with_faults(
    (outcome, suspected): Diagnosed,
    unit: &TranslationUnit,
    launch: &Rerun,
    toolchain: &Toolchain,
) -> (Outcome, Vec<KernelFault>) {
    let certain = suspected.iter().filter(|it| it.is_certain).count();
    let faults = suspected.into_iter().map(|it| {
        let command = it.launch.map(|own| with_launch(launch.clone(), &own).with(toolchain));
        let mut fault = KernelFault { command, ..it.fault };
        quote(&mut fault, &unit.path, Some(&unit.source.text));
        fault
    });
    let mut faults: Vec<_> = faults.collect();
    if certain == 0 || outcome.status().is_failure() {
        return (outcome, faults);
    }
    faults.truncate(certain);
    (Outcome::Fail(Failure::KernelFaults(faults.clone())), faults)
}

fn with_launch(command: Rerun, launch: &SpelledLaunch) -> Rerun {
    let sizes = |sizes: [u32; 3]| {
        join(&sizes[..sizes.iter().rposition(|&size| size > 1).map_or(1, |axis| axis + 1)], ",")
    };
    let mut command =
        command.flag("--grid", sizes(launch.grid)).flag("--workgroup", sizes(launch.workgroup));
    if launch.dynamic_lds != 0 {
        command = command.flag("--dynamic-lds", launch.dynamic_lds.to_string());
    }
    launch.arguments.iter().fold(command, |command, argument| command.flag("--arg", argument))
}
