//! Where the input of one command comes from, and where its output goes.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use crate::languages::lit::shell::{Redirection, ShellWord, Stream};
use crate::support::files::read_bytes;
use crate::tools::process::ProcessOutput;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    Pipe,
    /// lit would show it to the user, and the test does not look at it.
    Log,
    /// An index into the open files.
    File(usize),
}

pub(super) struct Streams {
    pub stdin: Vec<u8>,
    stdout: Sink,
    stderr: Sink,
    files: Vec<File>,
}

impl Streams {
    /// `piped` is the output of the command before. The error says which file is unusable.
    pub fn open(
        redirections: &[Redirection],
        piped: Vec<u8>,
        path_of: impl Fn(&ShellWord) -> PathBuf,
    ) -> Result<Self, String> {
        let mut streams =
            Self { stdin: piped, stdout: Sink::Pipe, stderr: Sink::Log, files: Vec::new() };
        for redirection in redirections {
            match redirection {
                Redirection::Read(file) => {
                    streams.stdin =
                        read_bytes(&path_of(file)).map_err(|error| error.to_string())?;
                }
                Redirection::Join(Stream::Stdout) => streams.stdout = streams.stderr,
                Redirection::Join(Stream::Stderr) => streams.stderr = streams.stdout,
                Redirection::Write { stream, file, appends } => {
                    let path = path_of(file);
                    let mut options = OpenOptions::new();
                    options.create(true).write(true).append(*appends).truncate(!appends);
                    let unwritable = |error| format!("cannot write {}: {error}", path.display());
                    let sink = Sink::File(streams.files.len());
                    streams.files.push(options.open(&path).map_err(unwritable)?);
                    match stream {
                        Stream::Stdout => streams.stdout = sink,
                        Stream::Stderr => streams.stderr = sink,
                    }
                }
            }
        }
        Ok(streams)
    }

    pub fn merges_stderr(&self) -> bool {
        self.stdout == self.stderr
    }

    pub fn ignores_stderr(&self) -> bool {
        self.stderr == Sink::Log
    }

    /// Returns what goes down the pipe.
    pub fn deliver(mut self, output: ProcessOutput) -> Result<Vec<u8>, String> {
        let mut piped = Vec::new();
        for (sink, mut bytes) in [(self.stdout, output.stdout), (self.stderr, output.stderr)] {
            match sink {
                Sink::Pipe if piped.is_empty() => piped = bytes,
                Sink::Pipe => piped.append(&mut bytes),
                Sink::Log => {}
                Sink::File(index) => self.files[index]
                    .write_all(&bytes)
                    .map_err(|error| format!("cannot write redirected output: {error}"))?,
            }
        }
        Ok(piped)
    }
}
