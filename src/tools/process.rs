//! The one place that starts processes.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;

use crate::model::{Exit, MAX_OUTPUT_BYTES};

/// For a program that is only asked about itself.
pub(super) const PROBE_TIME_LIMIT: Duration = Duration::from_secs(20);

/// llc spends a fifth of its time in page faults. One heap that grows by huge pages, and gives none
/// back, saves about half of that. Longer lists of free chunks spare it some of `malloc`'s sorting.
const ALLOCATOR_SETTINGS: (&str, &str) = (
    "GLIBC_TUNABLES",
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000:glibc.malloc.tcache_count=1024:\
     glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x40000000",
);

#[derive(Clone, Debug, Default)]
pub(crate) struct Invocation {
    pub program: PathBuf,
    /// What the program calls itself in messages, if not its path.
    pub name: Option<String>,
    pub arguments: Vec<OsString>,
    pub stdin: Vec<u8>,
    pub folder: Option<PathBuf>,
    /// Changes to our own environment; `None` removes a variable.
    pub environment: Vec<(String, Option<OsString>)>,
    /// As `2>&1` does, in the order of writing.
    pub merges_stderr: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct ProcessOutput {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl ProcessOutput {
    pub fn silent(exit: Exit) -> Self {
        Self { exit, stdout: Vec::new(), stderr: Vec::new() }
    }
}

impl Invocation {
    pub fn new(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, ..Self::default() }
    }

    pub fn reading(self, stdin: impl Into<Vec<u8>>) -> Self {
        Self { stdin: stdin.into(), ..self }
    }

    /// It ends with [`Exit::OUT_OF_CPU_TIME`] at the limit, however busy the machine is.
    pub fn within_cpu_time(&self, limit: Duration) -> Self {
        let script = format!(r#"ulimit -St {}; exec "$0" "$@""#, limit.as_secs().max(1));
        let shell = ["-c".into(), script.into(), self.program.clone().into()];
        let arguments = [&shell[..], &self.arguments].concat();
        Self { program: "/bin/sh".into(), arguments, ..self.clone() }
    }

    /// Dropping the future kills the process and all that it started.
    pub async fn run(&self, time_limit: Duration) -> ProcessOutput {
        match tokio::time::timeout(time_limit, self.run_to_end()).await {
            Ok(Ok(output)) => output,
            Ok(Err(error)) if error.kind() == io::ErrorKind::FileTooLarge => {
                ProcessOutput::silent(Exit::Flooded)
            }
            Ok(Err(error)) => ProcessOutput::silent(Exit::NotRun(error.to_string())),
            Err(_) => ProcessOutput::silent(Exit::TimedOut(time_limit)),
        }
    }

    async fn run_to_end(&self) -> io::Result<ProcessOutput> {
        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
        let stderr_writer = self
            .merges_stderr
            .then(|| stdout_writer.try_clone())
            .transpose()?
            .unwrap_or(stderr_writer);
        let mut child = self.command().stdout(stdout_writer).stderr(stderr_writer).spawn()?;
        let _group = ProcessGroup(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
        let stdin = child.stdin.take();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A tool may exit without reading, and its exit status is the news then.
                let _ = stdin.write_all(&self.stdin).await;
            }
            Ok(())
        };
        let ((), stdout, stderr, status) =
            tokio::try_join!(feed, drain(stdout), drain(stderr), child.wait())?;
        let exit = status
            .code()
            .map_or_else(|| Exit::Signal(status.signal().unwrap_or_default()), Exit::Code);
        Ok(ProcessOutput { exit, stdout, stderr })
    }

    fn command(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).process_group(0).kill_on_drop(true);
        // Symbolizing a crash takes seconds, and only its message is used.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        if std::env::var_os(ALLOCATOR_SETTINGS.0).is_none() {
            command.env(ALLOCATOR_SETTINGS.0, ALLOCATOR_SETTINGS.1);
        }
        if let Some(name) = &self.name {
            command.arg0(name);
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

async fn drain(reader: io::PipeReader) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe::Receiver::from_owned_fd(reader.into())?
        .take(MAX_OUTPUT_BYTES)
        .read_to_end(&mut bytes)
        .await?;
    if bytes.len() as u64 == MAX_OUTPUT_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// Killed when dropped, which also ends the compiler behind a wrapper script.
struct ProcessGroup(Option<Pid>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            let _already_gone = kill_process_group(leader, Signal::KILL);
        }
    }
}
