//! Times whole commands. Peers take turns within one run, so that both meet the same machine.

#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const GFXCHECK: &str = env!("CARGO_BIN_EXE_gfxcheck");

/// The folder of lit files that is named on the command line.
pub fn tests_folder() -> PathBuf {
    let folder = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    Path::new(&folder.expect("name a folder of lit files: make bench TESTS=..."))
        .canonicalize()
        .expect("the folder exists")
}

pub fn gfxcheck(arguments: &[&str]) -> Command {
    let mut command = Command::new(GFXCHECK);
    command.args(arguments).env("GFXCHECK_LLC", "llc-22");
    command
}

#[derive(Clone, Copy)]
pub struct Seconds {
    pub wall: f64,
    /// Of the command and all that it started.
    pub cpu: f64,
}

fn cpu_seconds_of_children() -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string("/proc/self/stat").expect("this is Linux");
    let fields = stat.rsplit(") ").next().unwrap().split(' ');
    fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
        / TICKS_PER_SECOND
}

/// The command has to end with a verdict: exit code 0 or 1.
pub fn time(command: &mut Command) -> Seconds {
    let (start, cpu_before) = (Instant::now(), cpu_seconds_of_children());
    let status =
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("the command starts");
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
    Seconds { wall: start.elapsed().as_secs_f64(), cpu: cpu_seconds_of_children() - cpu_before }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of each command over `rounds` turns.
pub fn in_turns<const N: usize>(rounds: usize, mut commands: [&mut Command; N]) -> [Seconds; N] {
    let times: Vec<_> =
        (0..rounds).map(|_| commands.each_mut().map(|command| time(command))).collect();
    std::array::from_fn(|index| Seconds {
        wall: median(times.iter().map(|round| round[index].wall)),
        cpu: median(times.iter().map(|round| round[index].cpu)),
    })
}
