//! `gfxcheck filecheck` against FileCheck 22, on the first check of a folder's ten largest files.

mod support;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ::gfxcheck::filecheck::{CheckFile, Options};
use support::{gfxcheck, in_turns, median, tests_folder};

const ROUNDS: usize = 21;

/// What a `command | FileCheck flags` line prints, and those flags.
fn first_check(path: &Path) -> Option<(Vec<u8>, Vec<String>)> {
    let text = std::fs::read_to_string(path).ok()?;
    let line = text
        .lines()
        .filter_map(|line| line.split_once("RUN: llc"))
        .find(|(_, rest)| rest.contains("| FileCheck"))?
        .1;
    let line = line.replace("%s", &format!("'{}'", path.display())).replace("%t.err", "/dev/null");
    let (compile, flags) = line.split_once("| FileCheck")?;
    let output = Command::new("sh").args(["-c", &format!("llc-22 {compile}")]).output().ok()?;
    Some((output.stdout, shlex::split(flags)?))
}

fn main() {
    let files = walkdir::WalkDir::new(tests_folder())
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let mut files: Vec<_> =
        files.map(|entry| (entry.metadata().unwrap().len(), entry.into_path())).collect();
    files.sort_by(|a, b| b.cmp(a));
    let input = tempfile::NamedTempFile::new().unwrap();
    let mut totals = [0.0; 3];
    let row = |name: &str, [theirs, command, library]: [f64; 3]| {
        println!(
            "{name:<44} {theirs:>12.1} {command:>10.1} {:>6.1}x {library:>10.1} {:>6.1}x",
            theirs / command,
            theirs / library
        );
    };
    println!("{:<44} {:>12} {:>10} {:>18}", "file", "FileCheck ms", "command ms", "in process ms");
    for (path, (output, flags)) in
        files.iter().filter_map(|(_, path)| Some((path, first_check(path)?))).take(10)
    {
        std::fs::write(input.path(), output).unwrap();
        let mut commands = [Command::new("FileCheck-22"), gfxcheck(&["filecheck"])];
        for command in &mut commands {
            assert!(
                command
                    .args(&flags)
                    .arg("--input-file")
                    .arg(input.path())
                    .status()
                    .unwrap()
                    .success(),
                "{command:?}"
            );
        }
        let [theirs, command] = in_turns(ROUNDS, commands.each_mut()).map(|seconds| seconds.wall);
        let times = [theirs, command, in_process(path, input.path(), &flags)]
            .map(|seconds| seconds * 1000.0);
        row(&path.file_name().unwrap().to_string_lossy(), times);
        totals = std::array::from_fn(|column| totals[column] + times[column]);
    }
    row("total", totals);
}

/// The median time of the matcher as `run` uses it: reading both files, but starting no process.
fn in_process(checks: &Path, input: &Path, flags: &[String]) -> f64 {
    let mut options = Options::default();
    let lists = flags
        .iter()
        .filter_map(|flag| flag.split_once('='))
        .filter(|(name, _)| name.contains("check-prefix"));
    options.check_prefixes = lists.flat_map(|(_, list)| list.split(',')).map(Into::into).collect();
    options.enable_var_scope = flags.iter().any(|flag| flag.ends_with("enable-var-scope"));
    median([(); ROUNDS].map(|()| {
        let (start, text) = (Instant::now(), std::fs::read(checks).unwrap());
        assert!(
            CheckFile::parse(&text, &options)
                .unwrap()
                .check(&std::fs::read(input).unwrap())
                .passed()
        );
        start.elapsed().as_secs_f64()
    }))
}
