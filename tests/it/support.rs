//! A scratch project in which to run the program.

use std::fs;
use std::io::{Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const GFXCHECK: &str = env!("CARGO_BIN_EXE_gfxcheck");

/// A contractible multiply-add, for tests to put RUN lines above.
pub const MULTIPLY_ADD: &str = "\
define float @f(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %s = fadd contract float %p, %c
  ret float %s
}
";

/// Right code of llc's, and wrong code.
pub const INCREMENT: &str = "define i32 @f(i32 %a) {\n  %r = add i32 %a, 1\n  ret i32 %r\n}\n";
pub const MASKED_PRODUCT: &str = "\
define i64 @f(i64 %a, i64 %b, i64 %c) {
  %x = and i64 %a, 16777215
  %y = and i64 %b, 16777215
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}
";

/// The flags that select one cell.
pub const ONE_CELL: &str = "--target gfx900 --denormal ieee --isel sdag";

pub struct Project(TempDir);

pub struct Outcome {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
    pub results: Vec<Value>,
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the built-in data written out.
    pub fn initialised() -> Self {
        let project = Self::new();
        project.run("init").exits(0);
        project
    }

    /// For tests that compile the whole matrix, so that only the first of them has to.
    pub fn sharing_cache(self) -> Self {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        fs::create_dir_all(&shared).unwrap();
        std::os::unix::fs::symlink(shared, self.path(".cache")).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, text.replace(from, to))
    }

    /// Writes `f.ll`, and what llc 22 makes of it for HSA as `f.s`.
    pub fn compiled(&self, ir: &str, chip: &str) -> &Self {
        let arguments = ["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}")];
        self.write("f.ll", ir).write("f.s", tool_output("llc-22", &arguments, ir))
    }

    /// Another program, which has to succeed.
    pub fn tool(&self, line: &str) -> &Self {
        let words = shlex::split(line).unwrap();
        Outcome::of(Command::new(&words[0]).args(&words[1..]).current_dir(self.0.path())).exits(0);
        self
    }

    /// A shell script. Another process writes it, since a file that any thread of this one holds
    /// open for writing cannot be executed.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        let writer = ["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\""];
        assert!(
            Command::new("sh")
                .args(writer)
                .arg(self.path(name))
                .arg(body)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// `./llc`, which answers questions as llc 22 does and compiles with `body`.
    pub fn fake_llc(&self, body: &str) -> &Self {
        self.script(
            "llc",
            &format!("case \"$*\" in *--version* | *=help*) exec llc-22 \"$@\" ;; esac\n{body}"),
        )
    }

    /// `./llc`, which is llc 22 with its output edited by sed.
    pub fn miscompiling_llc(&self, sed_script: &str) -> &Self {
        self.fake_llc(&format!(
            "out=$(llc-22 \"$@\") || exit\nprintf '%s\\n' \"$out\" | sed -E '{sed_script}'"
        ))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(GFXCHECK);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command.env("GFXCHECK_LLC", "llc-22").env("GFXCHECK_CACHE_DIR", self.path(".cache"));
        for variable in ["FILECHECK_OPTS", "COLUMNS", "CLICOLOR_FORCE", "GITHUB_ACTIONS"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Sends Ctrl-C once the file `started` exists. A program that goes on for long is killed.
    pub fn interrupted(&self, arguments: &str) -> Outcome {
        let log = fs::File::create(self.path("log")).unwrap();
        let mut command = self.command(arguments);
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let mut child = command.spawn().unwrap();
        wait_until("the work has started", || self.path("started").exists());
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        let has_ended = (0..400).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            child.try_wait().unwrap().is_some()
        });
        if !has_ended {
            child.kill().unwrap();
        }
        let code = child.wait().unwrap().code().unwrap_or(-1);
        Outcome { code, text: self.read("log"), results: Vec::new() }
    }

    /// Also reads the results from `--json`.
    pub fn results(&self, arguments: &str) -> Outcome {
        let _stale = fs::remove_file(self.path("results.json"));
        let outcome = self.run(&format!("{arguments} --json results.json"));
        assert!(self.path("results.json").exists(), "{}", outcome.text);
        Outcome {
            results: self.json("results.json")["results"].as_array().unwrap().clone(),
            ..outcome
        }
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Self { code: output.status.code().unwrap_or(-1), text, results: Vec::new() }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "expected `{words}` in:\n{}", self.text);
        self
    }

    /// One text field of each result; empty where it is left out.
    pub fn column(&self, field: &str) -> Vec<&str> {
        self.results.iter().map(|result| result[field].as_str().unwrap_or_default()).collect()
    }

    pub fn statuses(&self) -> Vec<&str> {
        self.column("status")
    }

    pub fn count(&self, status: &str) -> usize {
        self.statuses().into_iter().filter(|found| *found == status).count()
    }
}

pub fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let became_true = (0..1200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        is_done()
    });
    assert!(became_true, "gave up waiting until {what}");
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Reference files, which lie beside the repository if they are there at all.
pub fn shared(path: &str) -> String {
    repository("../shared")
        .join(path)
        .canonicalize()
        .expect("this test needs ../shared")
        .to_str()
        .unwrap()
        .to_owned()
}

pub fn files_below(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// The standard output of a tool that has to succeed.
pub fn tool_output(program: &str, arguments: &[&str], stdin: &str) -> String {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let output = Command::new(program).args(arguments).stdin(input).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
