//! The command line: one file for each command.
//!
//! Each turns its flags into a request, calls a workflow, and chooses the exit code.

mod batch;
mod bless;
mod cache;
mod command_line;
mod defaults;
mod diff;
mod doctor;
mod explain;
mod filecheck;
mod flags;
mod guard;
mod hunt;
mod init;
mod launch;
mod lint;
mod materialize;
mod output;
mod pins;
mod report;
mod report_files;
mod run;
mod signals;
mod triage;
mod values;
mod verify;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::command_line::CommandLine;
use crate::model::Conclusion;
use crate::reports::{print_error, print_verbatim};
use crate::support::error::FileError;
use crate::support::project::Project;
use crate::support::text::lossy;
use crate::workflows::Error;
use crate::workflows::interrupt::Interrupt;

/// Checks the code that LLVM emits for AMD GPUs, without a GPU
#[derive(Parser)]
#[command(name = "gfxcheck", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Run suites over the target matrix, and files by their RUN lines
    Run(run::RunArguments),
    /// Execute the code that llc emits for any IR file, and compare it with what the IR permits
    Verify(verify::VerifyArguments),
    /// Say why two chips or compilers give different numbers, and whether both may
    Explain(explain::ExplainArguments),
    /// Run one kernel on your own data, and say whether it or the compiler is at fault
    Launch(launch::LaunchArguments),
    /// Regenerate goldens, or a file's own check lines, and say what changed
    Bless(bless::BlessArguments),
    /// Show what changed between two toolchains
    Diff(diff::DiffArguments),
    /// Turn a failing file into a bug report
    Triage(triage::TriageArguments),
    /// Generate programs, and look for wrong code
    Hunt(hunt::HuntArguments),
    /// Merge and render saved results
    Report(report::ReportArguments),
    /// Find checks that check nothing
    Lint(lint::LintArguments),
    /// Act as LLVM's FileCheck
    #[command(disable_help_flag = true)]
    Filecheck {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Resolve each llvm.intr.fmuladd of an MLIR module, and print the module
    Materialize(materialize::MaterializeArguments),
    /// Print a random MLIR module with multiply-adds
    Generate(materialize::GenerateArguments),
    /// List the toolchains on this machine and what they support
    Doctor(doctor::DoctorArguments),
    /// Write the built-in suites, targets and goldens out for editing
    Init(init::InitArguments),
    /// Show or clear the cache of compiles
    Cache(cache::CacheArguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// The test that `triage` gives to llvm-reduce
    #[command(hide = true)]
    SameFailure(triage::SameFailureArguments),
}

const EXIT_CODES: &str = "\
Exit codes:
  0    all is as expected
  1    a check failed
  2    the request, a configuration file or the toolchain is unusable, or nothing was checked
  125  with --bisect: this llc is not applicable
  130  interrupted";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CommandExit {
    AsExpected = 0,
    CheckFailed = 1,
    Unusable = 2,
    NotApplicable = 125,
    Interrupted = 130,
}

impl From<Conclusion> for CommandExit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Ok => Self::AsExpected,
            Conclusion::Failed => Self::CheckFailed,
            Conclusion::NothingChecked | Conclusion::Incomplete | Conclusion::Error => {
                Self::Unusable
            }
            Conclusion::NotApplicable => Self::NotApplicable,
            Conclusion::Interrupted => Self::Interrupted,
        }
    }
}

/// Runs the `gfxcheck` program on this process's arguments.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // FileCheck is started thousands of times by lit, so it does without clap and tokio.
    let is_filecheck = |program: &OsString| {
        Path::new(program)
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"FileCheck"))
    };
    match &arguments[..] {
        [program, rest @ ..] if is_filecheck(program) => return filecheck::run(rest),
        [_, command, rest @ ..] if command == "filecheck" => return filecheck::run(rest),
        _ => {}
    }
    let cli = parse(&arguments).map_err(|error| {
        report_files::replace_those_among(&arguments, error.to_string());
        Error::from(error)
    });
    let exit = cli.and_then(|(cli, line)| execute(cli.command, &line)).unwrap_or_else(|error| {
        print_error(&format!("{error}\n"));
        if matches!(error, Error::Interrupted) {
            CommandExit::Interrupted
        } else {
            CommandExit::Unusable
        }
    });
    ExitCode::from(exit as u8)
}

/// Ends the process if the command line is refused, or asks for help.
fn parse(arguments: &[OsString]) -> Result<(Cli, CommandLine), FileError> {
    let program = match Project::here()? {
        Some(project) => defaults::with_defaults_of(project, Cli::command())?,
        None => Cli::command(),
    };
    let cli = program.try_get_matches_from(arguments).and_then(|matches| {
        let own = matches.subcommand().map(|(_, own)| own.clone()).unwrap_or_default();
        Ok((Cli::from_arg_matches(&matches)?, CommandLine(own)))
    });
    Ok(cli.unwrap_or_else(|error| {
        if error.use_stderr() {
            report_files::replace_those_among(arguments, error.to_string());
        }
        error.exit()
    }))
}

fn execute(command: CliCommand, line: &CommandLine) -> Result<CommandExit, Error> {
    let cannot_start = |error| Error::Request(format!("cannot start: {error}"));
    let runtime = tokio::runtime::Runtime::new().map_err(cannot_start)?;
    let exit = runtime.block_on(async {
        let interrupt = signals::listen().map_err(cannot_start)?;
        interrupt.guard(dispatch(command, line, &interrupt)).await?
    });
    // Jobs end their processes and remove their folders as they are dropped here.
    runtime.shutdown_timeout(signals::GRACE);
    exit
}

async fn dispatch(
    command: CliCommand,
    line: &CommandLine,
    interrupt: &Interrupt,
) -> Result<CommandExit, Error> {
    let guard = &line.guard();
    match command {
        CliCommand::Run(arguments) => run::run(arguments, guard, interrupt).await,
        CliCommand::Verify(arguments) => verify::run(arguments, line, interrupt).await,
        CliCommand::Explain(arguments) => explain::run(arguments, guard, interrupt).await,
        CliCommand::Launch(arguments) => launch::run(arguments, line, interrupt).await,
        CliCommand::Bless(arguments) => bless::run(arguments, interrupt).await,
        CliCommand::Lint(arguments) => lint::run(&arguments),
        CliCommand::Materialize(arguments) => materialize::run(arguments).await,
        CliCommand::Generate(arguments) => materialize::generate(&arguments),
        CliCommand::Diff(arguments) => diff::run(arguments, guard, interrupt).await,
        CliCommand::Triage(arguments) => triage::run(arguments, guard, interrupt).await,
        CliCommand::Hunt(arguments) => hunt::run(arguments, guard, interrupt).await,
        CliCommand::SameFailure(arguments) => triage::same_failure(arguments).await,
        CliCommand::Report(arguments) => report::run(arguments, guard, interrupt).await,
        CliCommand::Cache(arguments) => cache::run(&arguments),
        CliCommand::Completions { shell } => completions(shell),
        CliCommand::Doctor(arguments) => doctor::run(arguments).await,
        CliCommand::Init(arguments) => init::run(&arguments),
        CliCommand::Filecheck { .. } => {
            Err(Error::Request("`filecheck` has to be the first argument".to_owned()))
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<CommandExit, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gfxcheck", &mut script);
    print_verbatim(&lossy(&script))?;
    Ok(CommandExit::AsExpected)
}
