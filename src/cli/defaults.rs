//! Makes the keys of `gfxcheck.yaml` the defaults of the flags that they name.

use clap::{Arg, ArgAction, Command};
use itertools::Itertools;

use crate::support::error::FileError;
use crate::support::project::{OWN_KEYS, Project};
use crate::support::text::suggestion;
use crate::support::yaml::{Lines, Spanned};

/// A key applies to each command that has its flag.
pub(super) fn with_defaults_of(
    project: &Project,
    mut program: Command,
) -> Result<Command, FileError> {
    for (key, values) in &project.settings.flags {
        ensure_usable(project, &program, key, values)?;
        let with_default =
            |flag: Arg| match is_named(&flag, key) && refusal(&flag, values).is_none() {
                true => flag.default_values(values.items().iter().map(|it| it.value.clone())),
                false => flag,
            };
        program = program.mut_subcommands(|command| command.mut_args(with_default));
    }
    Ok(program)
}

fn is_named(flag: &Arg, key: &Spanned<String>) -> bool {
    flag.get_long() == Some(&key.value.replace('_', "-"))
}

/// Flags of one name may take different values in different commands. One has to take these.
fn ensure_usable(
    project: &Project,
    program: &Command,
    key: &Spanned<String>,
    values: &Lines,
) -> Result<(), FileError> {
    let flags = || program.get_subcommands().flat_map(Command::get_arguments);
    let refusals = flags().filter(|flag| is_named(flag, key)).map(|flag| refusal(flag, values));
    let message = match refusals.collect::<Option<Vec<_>>>().as_deref() {
        None => return Ok(()),
        Some([first, ..]) => format!("`{}` {first}", key.value),
        Some([]) => {
            let keys = flags().filter_map(Arg::get_long).chain(OWN_KEYS);
            let hint = suggestion(&key.value, keys.map(|it| it.replace('-', "_")).collect_vec());
            format!("unknown key `{}`{hint}", key.value)
        }
    };
    Err(project.file.error_at(key, message))
}

/// Why the flag does not take these values, if it does not.
fn refusal(flag: &Arg, values: &Lines) -> Option<String> {
    let parser = match (flag.get_action(), values.items()) {
        (ArgAction::SetTrue, [_]) => clap::value_parser!(bool),
        (ArgAction::Append, [_, ..]) | (ArgAction::Set, [_]) => flag.get_value_parser().clone(),
        (_, []) => return Some("needs a value".to_owned()),
        _ => return Some("takes one value".to_owned()),
    };
    let alone = Arg::new("value").long("value").value_parser(parser);
    let alone = Command::new("").arg(alone.value_delimiter(flag.get_value_delimiter()));
    values.items().iter().find_map(|Spanned { value, .. }| {
        let error = alone.clone().try_get_matches_from(["", &format!("--value={value}")]).err()?;
        let possible = flag.get_possible_values().iter().map(|it| it.get_name()).join(", ");
        let reason = std::error::Error::source(&error)
            .map_or(format!("expected one of {possible}"), ToString::to_string);
        Some(format!("cannot be `{value}`: {reason}"))
    })
}
