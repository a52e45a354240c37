//! FileCheck's command line. Its long flags take one dash or two, which clap's do not.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;

use super::Options;
use super::dump::{DumpOptions, DumpWhen};
use crate::support::text::{lossy, parse_ascii, split_once};

pub(crate) const USAGE: &str = "\
Checks standard input against the directives of a file, as LLVM's FileCheck 22 does.

Usage: gfxcheck filecheck [OPTIONS] <CHECKFILE>

Options take one dash or two. FILECHECK_OPTS holds more of them.
  --input-file FILE               Check this file instead of standard input
  --check-prefix PREFIX           Use PREFIX instead of CHECK; may be repeated
  --check-prefixes A,B            Use several prefixes
  --comment-prefixes A,B          Use these comment prefixes instead of COM and RUN
  --allow-unused-prefixes         Accept a prefix that no directive uses
  --allow-empty                   Accept an empty input
  --strict-whitespace             Tell runs of spaces and tabs apart
  --match-full-lines              Make each positive pattern cover a whole line
  --ignore-case                   Match letters in either case
  --implicit-check-not PATTERN    Forbid PATTERN between any two matches
  --enable-var-scope              At each label, forget variables that lack a $
  --allow-deprecated-dag-overlap  Let the matches of a DAG group overlap
  -DNAME=TEXT, -D#NAME=NUMBER     Define a variable
  --dump-input WHEN               Show the annotated input: always, fail, never or help
  --dump-input-filter LINES       all, annotation-full, annotation or error
  --dump-input-context N          Lines to show around those
  -v, -vv                         Annotate the matches too

Exit codes: 0 the input matches; 1 it does not, or a flag is wrong; 2 a file is unusable.
";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum FileCheckAction {
    #[default]
    Check,
    Help,
    Version,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FileCheckFlags {
    pub action: FileCheckAction,
    pub check_file: Option<PathBuf>,
    /// `None` is standard input.
    pub input_file: Option<PathBuf>,
    pub allow_empty: bool,
    pub options: Options,
    pub dump: DumpOptions,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FlagError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("'{0}' needs a value")]
    MissingValue(String),
    #[error("'{0}' has an invalid value")]
    InvalidValue(String),
    #[error("'{0}' is a second check file")]
    SecondCheckFile(String),
}

impl FileCheckFlags {
    pub fn parse(
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Self, FlagError> {
        let mut flags = Self::default();
        let mut arguments = arguments.into_iter().map(Into::into);
        let mut options_ended = false;
        while let Some(argument) = arguments.next() {
            match argument.as_bytes() {
                b"--" if !options_ended => options_ended = true,
                [b'-', b'-', flag @ ..] | [b'-', flag @ ..]
                    if !options_ended && !flag.is_empty() =>
                {
                    flags.apply(RawFlag { text: flag, following: &mut arguments })?;
                }
                path if flags.check_file.is_some() => {
                    return Err(FlagError::SecondCheckFile(lossy(path)));
                }
                _ => flags.check_file = Some(argument.into()),
            }
        }
        Ok(flags)
    }

    pub fn asks_for_dump_legend(&self) -> bool {
        self.dump.when == Some(DumpWhen::Help)
    }

    fn apply(&mut self, mut flag: RawFlag) -> Result<(), FlagError> {
        let options = &mut self.options;
        match flag.name() {
            b"input-file" => {
                let path = flag.value()?;
                self.input_file = (path != b"-").then(|| OsStr::from_bytes(&path).into());
            }
            b"check-prefix" => options.check_prefixes.push(lossy(&flag.value()?)),
            b"check-prefixes" => options.check_prefixes.extend(flag.list()?),
            b"comment-prefixes" => options.comment_prefixes.extend(flag.list()?),
            b"implicit-check-not" => options.implicit_check_not.push(flag.value()?),
            b"allow-empty" => self.allow_empty = flag.switch()?,
            b"allow-unused-prefixes" => options.allow_unused_prefixes = flag.switch()?,
            b"allow-deprecated-dag-overlap" => {
                options.allow_deprecated_dag_overlap = flag.switch()?
            }
            b"strict-whitespace" => options.strict_whitespace = flag.switch()?,
            b"match-full-lines" => options.match_full_lines = flag.switch()?,
            b"ignore-case" => options.ignore_case = flag.switch()?,
            b"enable-var-scope" => options.enable_var_scope = flag.switch()?,
            b"dump-input" => self.dump.when = self.dump.when.max(Some(flag.parsed()?)),
            b"dump-input-filter" => self.dump.filter = self.dump.filter.max(Some(flag.parsed()?)),
            b"dump-input-context" => {
                self.dump.context = self.dump.context.max(Some(flag.parsed()?))
            }
            b"v" | b"vv" => self.dump.verbose |= flag.switch()?,
            b"color" => drop(flag.switch()?),
            b"h" | b"help" | b"help-hidden" | b"help-list" | b"help-list-hidden" => {
                self.action = FileCheckAction::Help
            }
            b"version" => self.action = FileCheckAction::Version,
            _ => match flag.text {
                b"D" => return Err(FlagError::MissingValue(flag.written())),
                [b'D', definition @ ..] => options.definitions.push(definition.to_vec()),
                _ => return Err(FlagError::Unknown(flag.written())),
            },
        }
        Ok(())
    }
}

/// One flag without its dashes, and the arguments from which it may take a value.
struct RawFlag<'a> {
    text: &'a [u8],
    following: &'a mut dyn Iterator<Item = OsString>,
}

impl<'a> RawFlag<'a> {
    fn name(&self) -> &'a [u8] {
        split_once(self.text, b'=').map_or(self.text, |(name, _)| name)
    }

    fn written(&self) -> String {
        format!("-{}", lossy(self.text))
    }

    fn value(&mut self) -> Result<Vec<u8>, FlagError> {
        let attached = split_once(self.text, b'=').map(|(_, value)| value.to_vec());
        let value = attached.or_else(|| self.following.next().map(OsString::into_encoded_bytes));
        value.ok_or_else(|| FlagError::MissingValue(self.written()))
    }

    fn list(&mut self) -> Result<Vec<String>, FlagError> {
        Ok(self.value()?.split(|&byte| byte == b',').map(lossy).collect())
    }

    fn parsed<T: FromStr>(&mut self) -> Result<T, FlagError> {
        parse_ascii(&self.value()?).ok_or_else(|| FlagError::InvalidValue(self.written()))
    }

    fn switch(&self) -> Result<bool, FlagError> {
        match split_once(self.text, b'=').map(|(_, value)| value) {
            None | Some(b"" | b"1" | b"true" | b"True" | b"TRUE") => Ok(true),
            Some(b"0" | b"false" | b"False" | b"FALSE") => Ok(false),
            Some(_) => Err(FlagError::InvalidValue(self.written())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_take_one_dash_or_two_and_a_value_either_way() {
        let flags =
            FileCheckFlags::parse(["-check-prefix", "A", "t.ll", "--check-prefixes=B,C", "-DX=1"])
                .unwrap();
        assert_eq!(flags.options.check_prefixes, ["A", "B", "C"]);
        assert_eq!(flags.options.definitions, [b"X=1"]);
        assert_eq!(flags.check_file, Some("t.ll".into()));
    }

    #[test]
    fn mistakes_are_refused() {
        for arguments in [["a", "b"], ["a", "-input-file"], ["a", "-v=maybe"], ["a", "-x"]] {
            assert!(FileCheckFlags::parse(arguments).is_err(), "{arguments:?}");
        }
    }
}
