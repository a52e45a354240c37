//! FileCheck as a program: flags, files and exit codes around the matcher.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::generators::check_lines;
use crate::languages::filecheck::CheckFile;
use crate::languages::filecheck::dump::LEGEND;
use crate::languages::filecheck::flags::{FileCheckAction, FileCheckFlags, USAGE};
use crate::model::Change;
use crate::support::files::read_bytes;
use crate::support::text::lossy;

/// Who is asking. `run` forgives how a file was saved; the command is exactly LLVM's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileCheckCaller {
    CommandLine,
    RunLine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileCheckStatus {
    Success,
    Mismatch,
    EmptyInput,
    BadFlag,
    /// With LLVM's exit code.
    UnusableFile(u8),
}

impl FileCheckStatus {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Mismatch | Self::BadFlag => 1,
            Self::EmptyInput => 2,
            Self::UnusableFile(code) => code,
        }
    }
}

pub(crate) struct FileCheckResult {
    pub ending: FileCheckStatus,
    pub stdout: String,
    pub stderr: String,
    /// For a mismatch with generated check lines: the function that changed most.
    pub change: Option<(String, Box<Change>)>,
}

impl FileCheckResult {
    fn new(ending: FileCheckStatus, stderr: String) -> Self {
        Self { ending, stdout: String::new(), stderr, change: None }
    }

    fn printing(stdout: &str) -> Self {
        Self { stdout: stdout.to_owned(), ..Self::new(FileCheckStatus::Success, String::new()) }
    }

    fn unusable(error: impl std::fmt::Display) -> Self {
        Self::new(FileCheckStatus::UnusableFile(2), format!("{error}\n"))
    }
}

pub(crate) struct FileCheckTool {
    pub caller: FileCheckCaller,
    /// Relative paths start here.
    pub folder: PathBuf,
    /// The value of `FILECHECK_OPTS`.
    pub extra_options: Option<OsString>,
}

impl FileCheckTool {
    pub fn run<'i>(
        &self,
        arguments: &[OsString],
        stdin: impl FnMut() -> io::Result<Cow<'i, [u8]>>,
    ) -> FileCheckResult {
        let extra = self
            .extra_options
            .as_ref()
            .and_then(|options| shlex::split(&options.to_string_lossy()))
            .unwrap_or_default();
        let arguments = extra.into_iter().map(OsString::from).chain(arguments.iter().cloned());
        match FileCheckFlags::parse(
            arguments.flat_map(|argument| self.expand_response_file(argument)),
        ) {
            Err(error) => FileCheckResult::new(
                FileCheckStatus::BadFlag,
                format!("error: {error}; try --help\n"),
            ),
            Ok(flags) => match flags.action {
                FileCheckAction::Help => FileCheckResult::printing(USAGE),
                FileCheckAction::Version => FileCheckResult::printing(concat!(
                    "gfxcheck ",
                    env!("CARGO_PKG_VERSION"),
                    ", as FileCheck of LLVM version 22\n"
                )),
                FileCheckAction::Check if flags.asks_for_dump_legend() => {
                    FileCheckResult::printing(LEGEND)
                }
                FileCheckAction::Check => {
                    self.check(&flags, stdin).unwrap_or_else(|finished| finished)
                }
            },
        }
    }

    /// `@file` stands for the arguments in that file, if there is such a file.
    fn expand_response_file(&self, argument: OsString) -> Vec<OsString> {
        let path = argument.to_str().and_then(|argument| argument.strip_prefix('@'));
        let words = path
            .and_then(|path| shlex::split(&std::fs::read_to_string(self.folder.join(path)).ok()?));
        words.map_or_else(|| vec![argument], |words| words.into_iter().map(Into::into).collect())
    }

    fn check<'i>(
        &self,
        flags: &FileCheckFlags,
        mut stdin: impl FnMut() -> io::Result<Cow<'i, [u8]>>,
    ) -> Result<FileCheckResult, FileCheckResult> {
        let mut read = |path: Option<&Path>| match path.filter(|path| *path != Path::new("-")) {
            Some(path) => read_bytes(&self.folder.join(path))
                .map(Cow::Owned)
                .map_err(FileCheckResult::unusable),
            None => stdin().map_err(|error| {
                FileCheckResult::unusable(format!("error: cannot read standard input: {error}"))
            }),
        };
        let check_path = flags
            .check_file
            .as_deref()
            .ok_or_else(|| FileCheckResult::unusable("error: no check file was given"))?;
        let check_name = check_path.to_string_lossy();
        let mut text = read(Some(check_path))?;
        if self.caller == FileCheckCaller::RunLine && !text.ends_with(b"\n") {
            text.to_mut().push(b'\n');
        }
        let checks = CheckFile::parse(&text, &flags.options).map_err(|error| {
            FileCheckResult::new(
                FileCheckStatus::UnusableFile(error.exit_code()),
                error.explain(&check_name),
            )
        })?;
        let mut stderr: String =
            checks.warnings().iter().map(|warning| warning.explain(&check_name)).collect();
        let input_name =
            flags.input_file.as_ref().map_or("<stdin>".into(), |path| path.to_string_lossy());
        let input = read(flags.input_file.as_deref())?;
        if input.is_empty() && !flags.allow_empty {
            return Ok(FileCheckResult::new(
                FileCheckStatus::EmptyInput,
                format!("{check_name}: error: the input, {input_name}, is empty\n"),
            ));
        }
        // Only a RUN line looks at its input again.
        let raw_input =
            if self.caller == FileCheckCaller::RunLine { input.clone() } else { Cow::default() };
        let verdict = checks.check_owned(input.into_owned(), flags.dump.verbose);
        stderr.extend([verdict.explain(&check_name, &input_name), verdict.dump(&flags.dump)]);
        if verdict.passed() {
            return Ok(FileCheckResult::new(FileCheckStatus::Success, stderr));
        }
        let prefixes = flags.options.effective_check_prefixes();
        let change = (self.caller == FileCheckCaller::RunLine)
            .then(|| check_lines::greatest_change(&lossy(&text), &prefixes, &lossy(&raw_input)));
        Ok(FileCheckResult {
            change: change.flatten().map(|(function, change)| (function, Box::new(change))),
            ..FileCheckResult::new(FileCheckStatus::Mismatch, stderr)
        })
    }
}
