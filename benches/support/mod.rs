//! Times whole commands. Peers take turns within one run, so that both meet the same machine.

#![allow(dead_code, reason = "each benchmark uses its own part")]

#[path = "../../tests/it/inputs.rs"]
pub mod inputs;
pub mod recorder;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const GFXCHECK: &str = env!("CARGO_BIN_EXE_gfxcheck");

/// The folder of lit files that is named on the command line, or else the sample.
pub fn tests_folder() -> PathBuf {
    let folder = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let named = |folder: String| Path::new(&folder).canonicalize().expect("the folder exists");
    folder.map_or_else(inputs::sample, named)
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
    let stat = fs::read_to_string("/proc/self/stat").expect("this is Linux");
    let fields = stat.rsplit(") ").next().unwrap().split(' ');
    fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
        / TICKS_PER_SECOND
}

fn start_quietly(command: &mut Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the command starts")
}

/// A command that gives up early would look fast, so it has to end with exit code 0 or 1.
fn wait_for_verdict(mut child: Child, command: &Command) {
    let status = child.wait().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
}

/// The CPU time is that of the commands which `work` starts.
pub fn timed<T>(work: impl FnOnce() -> T) -> (Seconds, T) {
    let (start, cpu_before) = (Instant::now(), cpu_seconds_of_children());
    let result = work();
    let (wall, cpu) = (start.elapsed().as_secs_f64(), cpu_seconds_of_children() - cpu_before);
    (Seconds { wall, cpu }, result)
}

pub fn time(command: &mut Command) -> Seconds {
    timed(|| wait_for_verdict(start_quietly(command), command)).0
}

/// The CPU time of the command, and that of what `peer` starts meanwhile. A drift in the machine's
/// speed then touches both.
pub fn cpu_seconds_at_once(command: &mut Command, peer: impl FnOnce()) -> [f64; 2] {
    let before = cpu_seconds_of_children();
    let child = start_quietly(command);
    peer();
    // A child's time counts only once it has been waited for.
    let with_peer = cpu_seconds_of_children();
    wait_for_verdict(child, command);
    [cpu_seconds_of_children() - with_peer, with_peer - before]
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

pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    assert!(
        Command::new("cp")
            .args(["-rL", "--no-preserve=mode"])
            .args([from, to])
            .status()
            .unwrap()
            .success()
    );
}

/// The wall time, and the program's own peak memory in MB.
pub fn time_and_memory(command: &mut Command) -> (f64, u64) {
    let (start, mut peak) = (Instant::now(), 0);
    let mut child = start_quietly(command);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        peak = kilobytes.map_or(peak, |kilobytes| kilobytes.parse().unwrap());
        std::thread::sleep(Duration::from_millis(50));
    }
    wait_for_verdict(child, command);
    (start.elapsed().as_secs_f64(), peak / 1000)
}

/// Ten copies of a folder against one, without the cache, which would compile only the first copy.
/// The one runs five times before the ten and five times after, so that a drift touches both.
pub fn tenfold_if_asked(folder: &Path, scratch: &Path, check: impl Fn(&Path) -> Command) {
    if std::env::var_os("TENFOLD").is_none() {
        return;
    }
    let copies = scratch.join("tenfold");
    (0..10).for_each(|index| copy(folder, &copies.join(index.to_string())));
    let five_runs = || -> f64 { (0..5).map(|_| time(check(folder).arg("--no-cache")).wall).sum() };
    let before = five_runs();
    let (seconds, megabytes) = time_and_memory(check(&copies).arg("--no-cache"));
    let once = (before + five_runs()) / 10.0;
    println!("ten times the files: {:.1} times the time, in {megabytes} MB", seconds / once);
}
