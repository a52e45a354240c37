//! Runs RUN lines. A pipeline's commands run one after the other, each on the whole output of the last.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::filecheck::{Caller, FileCheckTool, Outcome};
use super::{Exit, Invocation, Output, Session, ToolFailure, find_on_path};
use crate::judges::golden::Change;
use crate::languages::lit::command::Not;
use crate::languages::lit::shell::{Command, Redirection, Sequence, Stream, When, Word};
use crate::languages::lit::{Call, Paths};
use crate::model::results::Status;
use crate::support::files::read_bytes;
use crate::support::text::{lossy, static_regex};

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub status: Status,
    pub message: String,
    pub change: Option<Box<(String, Change)>>,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), change: None }
    }
}

/// The state that lasts from one RUN line to the next.
pub(crate) struct Shell<'a> {
    session: &'a Session,
    _temporary_folder: TempDir,
    paths: Paths,
    folder: PathBuf,
    environment: Vec<(String, Option<OsString>)>,
    /// A chip that a tool did not know, in a warning that the test did not look at.
    unknown_chip: Option<String>,
    /// Whether to fill in the next two.
    pub watches_llc: bool,
    pub last_llc: Option<Invocation>,
    output_of_llc: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    Pipe,
    Log,
    /// An index into the open files.
    File(usize),
}

struct Streams {
    stdin: Vec<u8>,
    stdout: Sink,
    stderr: Sink,
    files: Vec<File>,
}

/// A finished command, and what its failing would mean.
struct Ended {
    output: Output,
    failure: Option<Failure>,
}

impl<'a> Shell<'a> {
    /// Commands run in a temporary folder of their own, which also holds `%t`.
    pub fn new(session: &'a Session, source: &Path) -> Result<Self, Failure> {
        let create = || {
            let temporary = tempfile::Builder::new().prefix("gfxcheck-").tempdir()?;
            let folder = std::path::absolute(temporary.path())?;
            let paths =
                Paths { source: std::path::absolute(source)?, temporary_folder: folder.clone() };
            Ok(Self {
                session,
                _temporary_folder: temporary,
                paths,
                folder,
                environment: Vec::new(),
                unknown_chip: None,
                watches_llc: false,
                last_llc: None,
                output_of_llc: None,
            })
        };
        create().map_err(|error: std::io::Error| {
            Failure::new(Status::Error, format!("cannot make a temporary folder: {error}"))
        })
    }

    pub fn take_output_of_llc(&mut self) -> Option<String> {
        self.output_of_llc.take()
    }

    /// Says so if a tool fell back to generic code since the last call.
    pub fn take_generic_code_warning(&mut self) -> Option<String> {
        let version = self.session.toolchain.version;
        self.unknown_chip
            .take()
            .map(|chip| format!("LLVM {version} does not know {chip}, and compiled generic code"))
    }

    pub async fn run(&mut self, sequence: &Sequence) -> Result<(), Failure> {
        let mut outcome = Ok(());
        for (when, pipeline) in &sequence.0 {
            if !matches!(
                (when, &outcome),
                (When::AfterSuccess, Err(_)) | (When::AfterFailure, Ok(()))
            ) {
                outcome = self.pipeline(pipeline).await?.map(drop);
            }
        }
        outcome
    }

    /// The inner error is that of the first command that failed. The outer one, such as a hang,
    /// ends the whole line: neither `not` nor `||` makes a success of it.
    pub async fn pipeline(
        &mut self,
        commands: &[Command],
    ) -> Result<Result<Vec<u8>, Failure>, Failure> {
        let (mut piped, mut first_failure) = (Vec::new(), None);
        for command in commands {
            let call = Call::of(command);
            let mut streams = self.open(call.redirections, piped)?;
            let ended = self
                .call(&call, std::mem::take(&mut streams.stdin), streams.stdout == streams.stderr)
                .await?;
            if streams.stderr == Sink::Log {
                self.note_unknown_chip(&ended.output.stderr);
            }
            if self.watches_llc && call.program == "llc" && ended.failure.is_none() {
                self.output_of_llc = Some(lossy(&ended.output.stdout));
            }
            first_failure = first_failure.or(apply_nots(&call, &ended.output.exit, ended.failure));
            piped = streams.deliver(ended.output)?;
        }
        Ok(first_failure.map_or(Ok(piped), Err))
    }

    fn note_unknown_chip(&mut self, stderr: &[u8]) {
        if let Some(warning) =
            static_regex!(r"'(\S+)' is not a recognized processor").captures(&lossy(stderr))
        {
            self.unknown_chip = Some(warning[1].to_owned());
        }
    }

    fn path(&self, word: &Word) -> PathBuf {
        self.folder.join(self.expand(word).swap_remove(0))
    }

    /// At least one word: a glob that matches nothing stands for itself.
    fn expand(&self, word: &Word) -> Vec<OsString> {
        let expanded = self.paths.expand(&word.text);
        let pattern = word.is_glob.then(|| self.folder.join(&expanded));
        let matches = pattern.and_then(|pattern| glob::glob(pattern.to_str()?).ok());
        let matches: Vec<_> =
            matches.into_iter().flatten().flatten().map(PathBuf::into_os_string).collect();
        if matches.is_empty() { vec![expanded] } else { matches }
    }

    fn open(&self, redirections: &[Redirection], piped: Vec<u8>) -> Result<Streams, Failure> {
        let mut streams =
            Streams { stdin: piped, stdout: Sink::Pipe, stderr: Sink::Log, files: Vec::new() };
        for redirection in redirections {
            match redirection {
                Redirection::Read(file) => {
                    streams.stdin = read_bytes(&self.path(file))
                        .map_err(|error| Failure::new(Status::Error, error.to_string()))?;
                }
                Redirection::Join(Stream::Stdout) => streams.stdout = streams.stderr,
                Redirection::Join(Stream::Stderr) => streams.stderr = streams.stdout,
                Redirection::Write { stream, file, appends } => {
                    let path = self.path(file);
                    let opened = OpenOptions::new()
                        .create(true)
                        .write(true)
                        .append(*appends)
                        .truncate(!appends)
                        .open(&path);
                    let sink = Sink::File(streams.files.len());
                    streams.files.push(opened.map_err(|error| {
                        Failure::new(
                            Status::Error,
                            format!("cannot write {}: {error}", path.display()),
                        )
                    })?);
                    match stream {
                        Stream::Stdout => streams.stdout = sink,
                        Stream::Stderr => streams.stderr = sink,
                    }
                }
            }
        }
        Ok(streams)
    }

    async fn call(
        &mut self,
        call: &Call<'_>,
        stdin: Vec<u8>,
        merges_stderr: bool,
    ) -> Result<Ended, Failure> {
        let arguments: Vec<_> = call.arguments.iter().flat_map(|word| self.expand(word)).collect();
        let own = call
            .environment
            .iter()
            .map(|(name, value)| ((*name).to_owned(), value.map(|value| self.paths.expand(value))));
        let environment: Vec<_> = self.environment.iter().cloned().chain(own).collect();
        match (call.program, call.arguments) {
            (":", _) => Ok(Ended::built_in(Ok(()))),
            ("cd", [folder]) => Ok(Ended::built_in(self.change_folder(folder))),
            ("export", assignments) => Ok(Ended::built_in(self.export(assignments))),
            ("count", [expected]) => Ok(Ended::built_in(count_lines(&expected.text, &stdin))),
            ("FileCheck", _) => Ok(self.filecheck(&arguments, &environment, &stdin)),
            _ => {
                let program = self.find_program(call)?;
                let invocation = Invocation {
                    program,
                    // Tests look for `llc: error:`, whatever the file is called.
                    name: call.is_llvm_tool().then(|| call.program.to_owned()),
                    arguments,
                    stdin,
                    folder: Some(self.folder.clone()),
                    environment,
                    merges_stderr,
                };
                let output = self.session.run(&invocation).await;
                if self.watches_llc && call.program == "llc" {
                    self.last_llc = Some(invocation);
                }
                Ended::external(call, output, merges_stderr)
            }
        }
    }

    fn change_folder(&mut self, word: &Word) -> Result<(), String> {
        let folder = self.path(word);
        if !folder.is_dir() {
            return Err(format!("cd: there is no folder {}", folder.display()));
        }
        self.folder = folder;
        Ok(())
    }

    fn export(&mut self, assignments: &[Word]) -> Result<(), String> {
        for assignment in assignments {
            let (name, value) =
                assignment.text.split_once('=').ok_or("export: expected NAME=value")?;
            self.environment.push((name.to_owned(), Some(self.paths.expand(value))));
        }
        Ok(())
    }

    fn filecheck(
        &self,
        arguments: &[OsString],
        environment: &[(String, Option<OsString>)],
        stdin: &[u8],
    ) -> Ended {
        const VARIABLE: &str = "FILECHECK_OPTS";
        let set_here = environment.iter().rfind(|(name, _)| name == VARIABLE);
        let extra_options =
            set_here.map_or_else(|| std::env::var_os(VARIABLE), |(_, value)| value.clone());
        let tool = FileCheckTool { caller: Caller::RunLine, folder: &self.folder, extra_options };
        let finished = tool.run(arguments, || Ok(Cow::Borrowed(stdin)));
        let status = match finished.outcome {
            Outcome::Success => None,
            Outcome::Mismatch | Outcome::EmptyInput => Some(Status::Fail),
            Outcome::BadFlag | Outcome::UnusableFile(_) => Some(Status::Error),
        };
        let change = finished.change;
        let failure = status.map(|status| Failure {
            status,
            message: finished.stderr.trim_end().to_owned(),
            change,
        });
        let exit = Exit::Code(finished.outcome.exit_code().into());
        Ended {
            output: Output { exit, stdout: finished.stdout.into(), stderr: finished.stderr.into() },
            failure,
        }
    }

    fn find_program(&self, call: &Call) -> Result<PathBuf, Failure> {
        let toolchain = &self.session.toolchain;
        if call.is_llvm_tool() {
            // A slip of the pen must not pass for a tool that is merely not installed.
            let status = if call.is_known_llvm_tool() { Status::Skipped } else { Status::Error };
            let lack = || {
                Failure::new(
                    status,
                    format!("LLVM {} has no {} here", toolchain.version, call.program),
                )
            };
            return toolchain.tool(call.program).ok_or_else(lack);
        }
        let name = PathBuf::from(self.paths.expand(call.program));
        if name.components().count() > 1 {
            return Ok(self.folder.join(name));
        }
        let found = toolchain.tool(call.program).or_else(|| find_on_path(call.program));
        let status = if call.program == "python3" { Status::Skipped } else { Status::Error };
        found.ok_or_else(|| Failure::new(status, format!("command not found: {}", name.display())))
    }
}

impl Streams {
    /// Returns what goes down the pipe.
    fn deliver(mut self, output: Output) -> Result<Vec<u8>, Failure> {
        let mut piped = Vec::new();
        for (sink, mut bytes) in [(self.stdout, output.stdout), (self.stderr, output.stderr)] {
            match sink {
                Sink::Pipe if piped.is_empty() => piped = bytes,
                Sink::Pipe => piped.append(&mut bytes),
                Sink::Log => {}
                Sink::File(index) => self.files[index].write_all(&bytes).map_err(|error| {
                    Failure::new(Status::Error, format!("cannot write redirected output: {error}"))
                })?,
            }
        }
        Ok(piped)
    }
}

impl Ended {
    fn built_in(outcome: Result<(), String>) -> Self {
        let stderr = outcome.clone().err().unwrap_or_default().into();
        let output =
            Output { exit: Exit::Code(outcome.is_err().into()), stdout: Vec::new(), stderr };
        Self { output, failure: outcome.err().map(|message| Failure::new(Status::Fail, message)) }
    }

    fn external(call: &Call, output: Output, merged_stderr: bool) -> Result<Self, Failure> {
        let diagnostics = if merged_stderr || output.stderr.is_empty() && !call.is_llvm_tool() {
            &output.stdout
        } else {
            &output.stderr
        };
        let failure = |status| {
            Failure::new(status, ToolFailure::new(call.program, &output.exit, diagnostics).message)
        };
        let failure = match output.exit {
            Exit::Code(0) => None,
            Exit::Code(_) if !call.is_llvm_tool() => Some(failure(Status::Fail)),
            Exit::Code(_) | Exit::Signal(_) => Some(failure(Status::Crash)),
            Exit::TimedOut(_) => return Err(failure(Status::Timeout)),
            Exit::Flooded => return Err(failure(Status::Crash)),
            Exit::NotRun(_) => return Err(failure(Status::Error)),
        };
        Ok(Self { output, failure })
    }
}

fn count_lines(expected: &str, input: &[u8]) -> Result<(), String> {
    let actual = memchr::memchr_iter(b'\n', input).count();
    if expected.parse() == Ok(actual) {
        Ok(())
    } else {
        Err(format!("count: expected {expected} lines, got {actual}"))
    }
}

fn apply_nots(call: &Call, exit: &Exit, mut failure: Option<Failure>) -> Option<Failure> {
    let mut crashed = matches!(exit, Exit::Signal(_));
    for not in call.nots.iter().rev() {
        let unmet = |message| Some(Failure::new(Status::Fail, message));
        failure = match (not, crashed, failure) {
            (Not::Fail, true, crash) => crash,
            (Not::Fail, false, Some(_)) | (Not::Crash, true, _) => None,
            (Not::Fail, false, None) => {
                unmet(format!("{} succeeded, but `not` expects it to fail", call.program))
            }
            (Not::Crash, false, _) => {
                unmet(format!("{} {exit}, but `not --crash` expects it to crash", call.program))
            }
        };
        crashed = false;
    }
    failure
}
