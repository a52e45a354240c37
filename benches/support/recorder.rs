//! Records the llc commands of a run, so that they can be timed alone.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

/// Keeps each compile's arguments, input and temporary files in a folder below `calls`,
/// and its allocator settings.
const RECORDING_LLC: &str = r#"#!/bin/sh
case "$*" in --version | *=help) exec llc-22 "$@" ;; esac
call=$(mktemp -d "$(dirname "$0")/calls/$(date +%s%N)-XXXX")
cp -r . "$call"
printf %s "$GLIBC_TUNABLES" > "$(dirname "$0")/tunables"
cat > "$call/stdin"
printf '%s\0' "$@" | sed -z "s|$PWD|$call|g" > "$call/arguments"
exec llc-22 "$@" < "$call/stdin"
"#;

/// Writes `llc` in this folder.
pub fn install(root: &Path) {
    fs::create_dir(root.join("calls")).unwrap();
    fs::write(root.join("llc"), RECORDING_LLC).unwrap();
    fs::set_permissions(root.join("llc"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// The seconds that the recorded commands take, two at a time, with no shell, other tool or reader
/// of output.
pub fn replay(root: &Path, environment: &[(&str, &str)]) -> f64 {
    let mut calls: Vec<_> =
        root.join("calls").read_dir().unwrap().map(|call| call.unwrap().path()).collect();
    calls.sort();
    let (calls, start) = (Mutex::new(calls.iter()), Instant::now());
    let work = || {
        for call in std::iter::from_fn(|| calls.lock().unwrap().next()) {
            let mut llc = Command::new("llc-22");
            llc.args(fs::read_to_string(call.join("arguments")).unwrap().split_terminator('\0'));
            llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").envs(environment.iter().copied());
            llc.stdin(File::open(call.join("stdin")).unwrap());
            llc.current_dir(call).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
        }
    };
    std::thread::scope(|scope| {
        [scope.spawn(work), scope.spawn(work)].map(|worker| worker.join().unwrap())
    });
    start.elapsed().as_secs_f64()
}
