//! gfxcheck against lit 22 on a copy of a folder, with two workers each.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::{gfxcheck, in_turns, tests_folder, time};

const LIT_CONFIGURATION: &str = r#"
import os, shutil, lit.formats
config.name = "bench"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".mir"]
config.excludes = ["Inputs"]
config.test_exec_root = os.path.join(os.path.dirname(__file__), "scratch")
config.available_features.add("amdgpu-registered-target")
config.environment["PATH"] = os.path.dirname(os.path.realpath(shutil.which("llc-22"))) + ":" + os.environ["PATH"]
"#;

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    assert!(
        Command::new("cp").args(["-rL", "--no-preserve=mode"]).args([from, to]).status().unwrap().success()
    );
}

/// The wall time, and the program's own peak memory in MB.
fn time_and_memory(command: &mut Command) -> (f64, u64) {
    let (start, mut peak) = (Instant::now(), 0);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        peak = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:")
            .nth(1)
            .map_or(peak, |kb| kb.parse().unwrap());
        std::thread::sleep(Duration::from_millis(20));
    }
    (start.elapsed().as_secs_f64(), peak / 1000)
}

/// A script that runs what precedes FileCheck in each RUN line that starts with llc, two at a time.
fn bare_commands(results: &serde_json::Value, scratch: &Path) -> Command {
    let ran = results["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["status"] == "pass")
        .filter_map(|result| result["ran"].as_str());
    let compiles =
        ran.filter_map(|line| line.trim().strip_prefix("llc ")).filter(|line| !line.contains("%t"));
    let list: String =
        compiles.map(|line| format!("exec llc-22 {}\0", line.split("| ").next().unwrap())).collect();
    fs::write(scratch.join("commands"), list).unwrap();
    let mut xargs = Command::new("sh");
    xargs.args(["-c", "xargs -0 -n1 -P2 sh -c < commands || true"]).current_dir(scratch);
    xargs
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, tests) = (scratch.path(), scratch.path().join("tests"));
    copy(&tests_folder(), &tests);
    fs::write(root.join("lit.cfg.py"), LIT_CONFIGURATION).unwrap();
    let lit = |path: &Path| {
        let mut lit = Command::new("lit-22");
        lit.args(["-q", "-j2"]).arg(path);
        lit
    };
    let run = |path: &Path, flags: &[&str]| {
        let mut run = gfxcheck(&["run", "-j2"]);
        run.arg(path).args(flags).current_dir(root).env("GFXCHECK_CACHE_DIR", root.join("cache"));
        run
    };
    let peer = time(&mut lit(&tests)).wall;
    let (cold, memory) = time_and_memory(&mut run(&tests, &["--json", "results.json"]));
    let results: serde_json::Value =
        serde_json::from_slice(&fs::read(root.join("results.json")).unwrap()).unwrap();
    let bare = time(&mut bare_commands(&results, root)).wall;
    println!("lit {peer:.2} s");
    println!(
        "cold {cold:.2} s: {:.2} times as fast as lit, {:.2} of the bare llc commands' {bare:.2} s, {memory} MB",
        peer / cold,
        cold / bare
    );
    let [repeat] = in_turns(3, [&mut run(&tests, &[])]);
    println!("repeat {:.2} s: {:.1} times as fast as lit", repeat.wall, peer / repeat.wall);

    let files: Vec<_> = results["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| PathBuf::from(result["file"].as_str().unwrap()))
        .collect();
    let smallest = files.iter().min_by_key(|file| file.metadata().unwrap().len()).unwrap();
    fs::write(smallest, fs::read_to_string(smallest).unwrap() + "\n").unwrap();
    let edited = time(&mut run(&tests, &[])).wall;
    println!("after one edit {edited:.2} s: {:.1} times as fast as lit", peer / edited);

    let longest = files.chunk_by(|a, b| a == b).max_by_key(|lines| lines.len()).unwrap();
    let [theirs, ours] = in_turns(3, [&mut lit(&longest[0]), &mut run(&longest[0], &["--no-cache"])]);
    println!("one file of {} RUN lines: {:.2} times as fast as lit", longest.len(), theirs.wall / ours.wall);

    if std::env::var_os("TENFOLD").is_some() {
        (0..10).for_each(|index| copy(&tests, &root.join(format!("tenfold/{index}"))));
        let (tenfold, memory) = time_and_memory(&mut run(&root.join("tenfold"), &["--no-cache"]));
        println!(
            "ten times the files, without the cache: {:.1} times the cold time, {memory} MB",
            tenfold / cold
        );
    }
}
