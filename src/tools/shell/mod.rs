//! Executes RUN lines as lit's internal shell does.
//!
//! A pipeline's commands run one after the other, each on the whole output of the last. That lets
//! the cache answer for any of them, and FileCheck run without a process.

mod streams;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use streams::Streams;
use tempfile::TempDir;

use super::blocking::off_workers;
use super::cache::Dependencies;
use super::diagnosis::{classify, unknown_chip};
use super::filecheck::{self, FileCheckCaller, FileCheckTool};
use super::process::{Invocation, ProcessOutput};
use super::session::Session;
use super::toolchain::find_on_path;
use crate::languages::lit::shell::{Command, Sequence, ShellWord, When};
use crate::languages::lit::{Not, Paths, ProgramCall, RunLine};
use crate::model::{Exit, Failure, Outcome, Skip, ToolFailure};
use crate::support::text::lossy;

/// Why a command, and with it its RUN line, did not succeed.
#[derive(Clone, Debug)]
pub(crate) enum CommandError {
    /// It ran, and its answer is no.
    Failed(Failure),
    Broken(ToolFailure),
    /// The RUN line makes no sense, or names a file that cannot be used.
    Unusable(String),
    MissingTool(String),
}

impl From<CommandError> for Outcome {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::Failed(failure) => Self::Fail(failure),
            CommandError::Broken(tool_failure) => Self::Broken(tool_failure),
            CommandError::Unusable(reason) => Self::Error(reason),
            CommandError::MissingTool(tool) => Self::Skipped(Skip::MissingTool(tool)),
        }
    }
}

type Environment = Vec<(String, Option<OsString>)>;

/// The state that lasts from one RUN line to the next.
pub(crate) struct Shell<'a> {
    session: &'a Session,
    _temporary_folder: TempDir,
    paths: Paths,
    /// The test as the user named it, for messages.
    source_name: String,
    folder: PathBuf,
    environment: Environment,
    /// A chip that a tool did not know, in a warning that the test did not look at.
    unknown_chip: Option<String>,
    /// Whether to fill in the next two, which takes memory.
    pub watches_llc: bool,
    pub last_llc: Option<Invocation>,
    pub output_of_llc: Option<String>,
}

/// A finished command. `not` and `||` may still make a success of its error.
struct FinishedCommand {
    output: ProcessOutput,
    error: Option<CommandError>,
}

impl<'a> Shell<'a> {
    /// Commands run in a temporary folder of their own, which also holds `%t`.
    pub fn new(session: &'a Session, source: &Path) -> Result<Self, CommandError> {
        let create = || {
            let temporary = tempfile::Builder::new().prefix("gfxcheck-").tempdir()?;
            let folder = std::path::absolute(temporary.path())?;
            let absolute_source = std::path::absolute(source)?;
            Ok(Self {
                session,
                _temporary_folder: temporary,
                paths: Paths { source: absolute_source, temporary_folder: folder.clone() },
                source_name: source.to_string_lossy().into_owned(),
                folder,
                environment: Vec::new(),
                unknown_chip: None,
                watches_llc: false,
                last_llc: None,
                output_of_llc: None,
            })
        };
        create().map_err(|error: std::io::Error| {
            CommandError::Unusable(format!("cannot make a temporary folder: {error}"))
        })
    }

    /// Says so if a tool fell back to generic code since the last call.
    pub fn take_generic_code_warning(&mut self) -> Option<Skip> {
        let llvm = self.session.toolchain.version;
        self.unknown_chip.take().map(|chip| Skip::GenericCode { llvm, chip })
    }

    pub async fn run(&mut self, sequence: &Sequence) -> Result<(), CommandError> {
        let mut ending = Ok(());
        for (when, pipeline) in &sequence.0 {
            let is_due = match when {
                When::Always => true,
                When::AfterSuccess => ending.is_ok(),
                When::AfterFailure => ending.is_err(),
            };
            if is_due {
                ending = self.pipeline(pipeline).await?.map(drop);
            }
        }
        ending
    }

    /// The inner error is that of the first command that failed. The outer one, such as a hang,
    /// ends the whole line: neither `not` nor `||` makes a success of it.
    pub async fn pipeline(
        &mut self,
        commands: &[Command],
    ) -> Result<Result<Vec<u8>, CommandError>, CommandError> {
        let (mut piped, mut first_error) = (Vec::new(), None);
        for command in commands {
            let call = ProgramCall::of(command);
            let mut streams = Streams::open(call.redirections, piped, |word| self.path(word))
                .map_err(|reason| CommandError::Unusable(self.as_named(&reason)))?;
            let stdin = std::mem::take(&mut streams.stdin);
            let FinishedCommand { output, error } =
                self.call(&call, stdin, streams.merges_stderr()).await?;
            if streams.ignores_stderr()
                && let Some(chip) = unknown_chip(&output.stderr)
            {
                self.unknown_chip = Some(chip);
            }
            if self.watches_llc && call.program == "llc" && error.is_none() {
                self.output_of_llc = Some(lossy(&output.stdout));
            }
            first_error = first_error.or(apply_nots(&call, &output.exit, error));
            piped = streams.deliver(output).map_err(CommandError::Unusable)?;
        }
        Ok(first_error.map_or(Ok(piped), Err))
    }

    /// Commands get the test's absolute path. In what they say, it goes by the user's name for it.
    fn as_named(&self, text: &str) -> String {
        text.replace(&*self.paths.source.to_string_lossy(), &self.source_name)
    }

    fn path(&self, word: &ShellWord) -> PathBuf {
        self.folder.join(self.expand(word).swap_remove(0))
    }

    /// At least one word: a glob that matches nothing stands for itself.
    fn expand(&self, word: &ShellWord) -> Vec<OsString> {
        let expanded = self.paths.expand(&word.text);
        let pattern = word.is_glob.then(|| self.folder.join(&expanded));
        let matches = pattern.and_then(|pattern| glob::glob(pattern.to_str()?).ok());
        let matches: Vec<_> = matches.into_iter().flatten().flatten().map(Into::into).collect();
        if matches.is_empty() { vec![expanded] } else { matches }
    }

    async fn call(
        &mut self,
        call: &ProgramCall<'_>,
        stdin: Vec<u8>,
        merges_stderr: bool,
    ) -> Result<FinishedCommand, CommandError> {
        let written = call.arguments.iter().flat_map(|word| self.expand(word));
        let added = self.session.toolchain.llc_arguments.iter().filter(|_| call.program == "llc");
        let arguments: Vec<_> = written.chain(added.map(Into::into)).collect();
        let mut environment = self.environment.clone();
        for &(name, value) in &call.environment {
            environment.push((name.to_owned(), value.map(|value| self.paths.expand(value))));
        }
        match (call.program, call.arguments) {
            (":", _) => Ok(FinishedCommand::built_in(Ok(()))),
            ("cd", [folder]) => Ok(FinishedCommand::built_in(self.change_folder(folder))),
            ("export", assignments) => Ok(FinishedCommand::built_in(self.export(assignments))),
            ("count", [expected]) => {
                Ok(FinishedCommand::built_in(count_lines(&expected.text, &stdin)))
            }
            ("FileCheck", _) => Ok(self.filecheck(arguments, &environment, stdin).await),
            _ => {
                let invocation = Invocation {
                    program: self.find_program(call)?,
                    // Tests look for `llc: error:`, whatever the file is called.
                    name: call.is_llvm_tool().then(|| call.program.to_owned()),
                    arguments,
                    stdin,
                    folder: Some(self.folder.clone()),
                    environment,
                    merges_stderr,
                };
                self.external(call, invocation).await
            }
        }
    }

    fn change_folder(&mut self, word: &ShellWord) -> Result<(), String> {
        let folder = self.path(word);
        if !folder.is_dir() {
            return Err(format!("cd: there is no folder {}", folder.display()));
        }
        self.folder = folder;
        Ok(())
    }

    fn export(&mut self, assignments: &[ShellWord]) -> Result<(), String> {
        for assignment in assignments {
            let (name, value) =
                assignment.text.split_once('=').ok_or("export: expected NAME=value")?;
            self.environment.push((name.to_owned(), Some(self.paths.expand(value))));
        }
        Ok(())
    }

    async fn filecheck(
        &self,
        arguments: Vec<OsString>,
        environment: &Environment,
        stdin: Vec<u8>,
    ) -> FinishedCommand {
        const VARIABLE: &str = "FILECHECK_OPTS";
        let extra_options = match environment.iter().rfind(|(name, _)| name == VARIABLE) {
            Some((_, set_here)) => set_here.clone(),
            None => std::env::var_os(VARIABLE),
        };
        let tool = FileCheckTool {
            caller: FileCheckCaller::RunLine,
            folder: self.folder.clone(),
            extra_options,
        };
        let finished =
            off_workers(move |_| tool.run(&arguments, || Ok(Cow::Borrowed(&stdin)))).await;
        let explanation = self.as_named(finished.stderr.trim_end());
        let error = match finished.ending {
            filecheck::FileCheckStatus::Success => None,
            filecheck::FileCheckStatus::Mismatch | filecheck::FileCheckStatus::EmptyInput => {
                Some(CommandError::Failed(match finished.change {
                    Some((function, change)) => {
                        Failure::GeneratedCheckLines { explanation, function, change }
                    }
                    None => Failure::CheckLines(explanation),
                }))
            }
            filecheck::FileCheckStatus::BadFlag | filecheck::FileCheckStatus::UnusableFile(_) => {
                Some(CommandError::Unusable(explanation))
            }
        };
        let exit = Exit::Code(finished.ending.exit_code().into());
        let (stdout, stderr) = (finished.stdout.into(), finished.stderr.into());
        FinishedCommand { output: ProcessOutput { exit, stdout, stderr }, error }
    }

    async fn external(
        &mut self,
        call: &ProgramCall<'_>,
        invocation: Invocation,
    ) -> Result<FinishedCommand, CommandError> {
        let output = self.session.run(&invocation).await;
        // Programs such as `diff` explain themselves on standard output.
        let says_why_on_stdout =
            invocation.merges_stderr || (output.stderr.is_empty() && !call.is_llvm_tool());
        if self.watches_llc && call.program == "llc" {
            self.last_llc = Some(invocation);
        }
        if output.exit == Exit::SUCCESS {
            return Ok(FinishedCommand { output, error: None });
        }
        let diagnostics = if says_why_on_stdout { &output.stdout } else { &output.stderr };
        let tool_failure =
            classify(call.program, &output.exit, &self.as_named(&lossy(diagnostics)));
        let error = match output.exit {
            Exit::Code(_) if !call.is_llvm_tool() => CommandError::failed(tool_failure.to_string()),
            Exit::Code(_) | Exit::Signal(_) => CommandError::Broken(tool_failure),
            Exit::TimedOut(_) | Exit::Flooded => return Err(CommandError::Broken(tool_failure)),
            Exit::NotRun(_) => return Err(CommandError::Unusable(tool_failure.to_string())),
        };
        Ok(FinishedCommand { output, error: Some(error) })
    }

    fn find_program(&self, call: &ProgramCall) -> Result<PathBuf, CommandError> {
        let toolchain = &self.session.toolchain;
        if call.is_llvm_tool() {
            return toolchain.tool(call.program).ok_or_else(|| {
                let lack = format!("LLVM {} has no {} here", toolchain.version, call.program);
                CommandError::not_found(lack, call.is_known_llvm_tool())
            });
        }
        let name = PathBuf::from(self.paths.expand(call.program));
        if name.components().count() > 1 {
            return Ok(self.folder.join(name));
        }
        toolchain.tool(call.program).or_else(|| find_on_path(call.program)).ok_or_else(|| {
            let lack = format!("command not found: {}", name.display());
            CommandError::not_found(lack, call.program == "python3")
        })
    }
}

/// `None` if one of their programs is missing.
pub(crate) fn dependencies_of<'a>(
    session: &Session,
    file: &'a Path,
    lines: impl Iterator<Item = &'a RunLine> + Clone,
) -> Option<Dependencies<'a>> {
    let (mut llvm_tools, mut other_programs) = (Vec::new(), Vec::new());
    for call in lines.clone().flat_map(RunLine::calls).unique_by(|call| call.program) {
        let tool = || session.toolchain.tool(call.program);
        match call.program {
            ":" | "count" | "FileCheck" => {}
            _ if call.is_llvm_tool() => llvm_tools.push(tool()?),
            name => other_programs.push(tool().or_else(|| find_on_path(name))?),
        }
    }
    let lines = lines.map(|line| &line.text).chain(&session.toolchain.llc_arguments).join("\n");
    Some(Dependencies { file, lines, llvm_tools, other_programs })
}

impl CommandError {
    fn failed(how: String) -> Self {
        Self::Failed(Failure::Command(how))
    }

    /// A slip of the pen must not pass for a tool that is merely not installed.
    fn not_found(lack: String, is_known_tool: bool) -> Self {
        if is_known_tool { Self::MissingTool(lack) } else { Self::Unusable(lack) }
    }
}

impl FinishedCommand {
    fn built_in(ending: Result<(), String>) -> Self {
        let exit = Exit::Code(ending.is_err().into());
        let stderr = ending.clone().err().unwrap_or_default().into();
        let output = ProcessOutput { exit, stdout: Vec::new(), stderr };
        Self { output, error: ending.err().map(CommandError::failed) }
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

/// As with LLVM's `not`, a crash is no failure of the kind that a plain `not` expects.
fn apply_nots(
    call: &ProgramCall,
    exit: &Exit,
    mut error: Option<CommandError>,
) -> Option<CommandError> {
    let unmet = |how: String| Some(CommandError::failed(format!("{} {how}", call.program)));
    let mut crashed = matches!(exit, Exit::Signal(_));
    for not in call.nots.iter().rev() {
        error = match (not, crashed, error) {
            (Not::Fail, true, crash) => crash,
            (Not::Fail, false, Some(_)) | (Not::Crash, true, _) => None,
            (Not::Fail, false, None) => unmet("succeeded, but `not` expects it to fail".to_owned()),
            (Not::Crash, false, _) => {
                unmet(format!("{exit}, but `not --crash` expects it to crash"))
            }
        };
        crashed = false;
    }
    error
}
