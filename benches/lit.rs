//! gfxcheck against lit 22 on a copy of a folder, with two workers each.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{
    copy, gfxcheck, in_turns, median, recorder, tenfold_if_asked, tests_folder, time,
    time_and_memory,
};

/// The margins are a few percent, and single runs differ by more.
const ROUNDS: usize = 11;

const LIT_CONFIGURATION: &str = r#"
import os, shutil, lit.formats
config.name = "bench"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".mir"]
config.excludes = ["Inputs"]
config.test_exec_root = os.path.join(os.path.dirname(__file__), "scratch")
config.available_features.add("amdgpu-registered-target")
tools = os.path.dirname(os.path.realpath(shutil.which("llc-22")))
config.environment["PATH"] = tools + ":" + os.environ["PATH"]
"#;

struct Bench {
    root: PathBuf,
    tests: PathBuf,
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let bench = Bench { root: scratch.path().into(), tests: scratch.path().join("tests") };
    copy(&tests_folder(), &bench.tests);
    fs::write(bench.root.join("lit.cfg.py"), LIT_CONFIGURATION).unwrap();
    let run_lines = bench.record_llc_calls();
    let lit = bench.cold();
    bench.repeat(lit, run_lines.keys().min_by_key(|file| file.metadata().unwrap().len()).unwrap());
    bench.single_files(&run_lines);
    tenfold_if_asked(&bench.tests, &bench.root, |files| bench.run(files, &[]));
}

impl Bench {
    fn run(&self, path: &Path, flags: &[&str]) -> Command {
        let mut run = gfxcheck(&["run", "-j2"]);
        run.arg(path)
            .args(flags)
            .current_dir(&self.root)
            .env("GFXCHECK_CACHE_DIR", self.root.join("cache"));
        run
    }

    /// Returns the RUN lines of each file.
    fn record_llc_calls(&self) -> BTreeMap<PathBuf, Vec<String>> {
        recorder::install(&self.root);
        time(&mut self.run(&self.tests, &["--llc", "./llc", "--json", "results.json"]));
        let report: serde_json::Value =
            serde_json::from_slice(&fs::read(self.root.join("results.json")).unwrap()).unwrap();
        let mut run_lines = BTreeMap::<_, Vec<_>>::new();
        for result in report["results"].as_array().unwrap() {
            let lines = run_lines.entry(result["file"].as_str().unwrap().into()).or_default();
            lines.extend(
                result["ran"].as_str().filter(|_| result["status"] != "skipped").map(str::to_owned),
            );
        }
        run_lines
    }

    /// Returns lit's time, and leaves the cache filled.
    fn cold(&self) -> f64 {
        let tunables = fs::read_to_string(self.root.join("tunables")).unwrap();
        let rounds: [_; ROUNDS] = std::array::from_fn(|round| {
            let _absent_at_first = fs::remove_dir_all(self.root.join("cache"));
            let (mut lit_wall, mut bare, mut tuned, mut cold, mut megabytes) = Default::default();
            let mut turns: [&mut dyn FnMut(); 4] = [
                &mut || lit_wall = time(&mut lit(&self.tests)).wall,
                &mut || (cold, megabytes) = time_and_memory(&mut self.run(&self.tests, &[])),
                &mut || bare = recorder::replay(&self.root, &[]),
                &mut || tuned = recorder::replay(&self.root, &[("GLIBC_TUNABLES", &tunables)]),
            ];
            // So that no side always meets what the same other side left behind.
            if round % 2 == 1 {
                turns.reverse();
            }
            turns.iter_mut().for_each(|turn| turn());
            println!(
                "lit {lit_wall:.2} s, cold {cold:.2} s in {megabytes} MB, bare llc {bare:.2} s, \
                 with our allocator settings {tuned:.2} s"
            );
            [lit_wall, lit_wall / cold, cold / bare, cold / tuned]
        });
        let [lit, speed, of_bare, of_tuned] =
            std::array::from_fn(|column| median(rounds.map(|round| round[column])));
        println!(
            "cold: {speed:.2} times as fast as lit, {of_bare:.3} of the bare llc commands' time, \
             {of_tuned:.3} of their time with our allocator settings"
        );
        lit
    }

    fn repeat(&self, lit: f64, small_file: &Path) {
        let [repeat] = in_turns(ROUNDS, [&mut self.run(&self.tests, &[])]);
        println!("repeat: {:.2} s, {:.1} times as fast as lit", repeat.wall, lit / repeat.wall);
        let edited = median([(); ROUNDS].map(|()| {
            fs::write(small_file, fs::read_to_string(small_file).unwrap() + "\n").unwrap();
            time(&mut self.run(&self.tests, &[])).wall
        }));
        println!("after one edit: {edited:.2} s, {:.1} times as fast as lit", lit / edited);
    }

    /// The files with the most RUN lines.
    fn single_files(&self, run_lines: &BTreeMap<PathBuf, Vec<String>>) {
        let most = run_lines.values().map(Vec::len).max().unwrap();
        for (file, lines) in run_lines.iter().filter(|(_, lines)| lines.len() == most) {
            let [theirs, ours] =
                in_turns(ROUNDS, [&mut lit(file), &mut self.run(file, &["--no-cache"])]);
            println!(
                "{}, {most} RUN lines of which {} use %t, without the cache: {:.2} times as \
                 fast as lit",
                file.file_name().unwrap().display(),
                lines.iter().filter(|line| line.contains("%t")).count(),
                theirs.wall / ours.wall
            );
        }
    }
}

fn lit(path: &Path) -> Command {
    let mut lit = Command::new("lit-22");
    lit.args(["-q", "-j2"]).arg(path);
    lit
}
