//! `gfxcheck filecheck` against FileCheck 22, on the first check of the ten largest files in a folder.

mod support;

use std::path::Path;
use std::process::Command;

use support::{gfxcheck, in_turns, tests_folder};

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
    let mut files: Vec<_> = files.map(|entry| (entry.metadata().unwrap().len(), entry.into_path())).collect();
    files.sort_by(|a, b| b.cmp(a));
    let input = tempfile::NamedTempFile::new().unwrap();
    let (mut theirs_in_total, mut ours_in_total) = (0.0, 0.0);
    println!("{:<52} {:>12} {:>10} {:>7}", "file", "FileCheck ms", "ours ms", "ratio");
    for (path, (output, flags)) in
        files.iter().filter_map(|(_, path)| Some((path, first_check(path)?))).take(10)
    {
        std::fs::write(input.path(), output).unwrap();
        let mut commands = [Command::new("FileCheck-22"), gfxcheck(&["filecheck"])];
        for command in &mut commands {
            assert!(
                command.args(&flags).arg("--input-file").arg(input.path()).status().unwrap().success(),
                "{command:?}"
            );
        }
        let [theirs, ours] = in_turns(21, commands.each_mut()).map(|seconds| seconds.wall * 1000.0);
        println!(
            "{:<52} {theirs:>12.1} {ours:>10.1} {:>7.1}",
            path.file_name().unwrap().display(),
            theirs / ours
        );
        (theirs_in_total, ours_in_total) = (theirs_in_total + theirs, ours_in_total + ours);
    }
    println!(
        "{:<52} {theirs_in_total:>12.1} {ours_in_total:>10.1} {:>7.1}",
        "total",
        theirs_in_total / ours_in_total
    );
}
