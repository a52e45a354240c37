//! Changes one executed line at a time in llc's code for some of LLVM's tests, and judges the result.
//!
//! `GFXCHECK_MUTANTS` says how many mutants there are, and `GFXCHECK_MUTANT_SEED` which.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fastrand::Rng;
use itertools::Itertools;
use regex::Regex;

use crate::support::Project;

/// Of one file, so that the large ones do not make up most of the sample.
const MUTANTS_OF_A_FILE: usize = 5;

pub struct LineMutation {
    pub files: fn() -> Vec<PathBuf>,
    /// They take turns, one file each.
    pub chips: &'static [&'static str],
    /// It is found in the IR of those that may change.
    pub functions: Regex,
    /// Whether a line may change. The lines are without their indentation.
    pub is_chosen: fn(&[&str], usize) -> bool,
    pub mutated: fn(&str, &mut Rng) -> String,
}

pub struct LineMutant {
    pub chip: &'static str,
    /// Empty for a survivor.
    cause: String,
    /// The lines on either side of the changed one.
    pub neighbours: [String; 2],
}

impl LineMutant {
    pub fn is_caught(&self) -> bool {
        !self.cause.is_empty()
    }
}

impl LineMutation {
    /// Prints each survivor among its neighbours, and then the totals.
    pub fn judge_sample(&self) -> Vec<LineMutant> {
        let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
        let wanted = setting("GFXCHECK_MUTANTS", 30);
        let mut rng = Rng::with_seed(setting("GFXCHECK_MUTANT_SEED", 0) as u64);
        let (mut files, mut mutants) = ((self.files)(), Vec::new());
        rng.shuffle(&mut files);
        // Each round through the files gives each of them the next chip.
        for round in 0..self.chips.len() {
            for (file, chip) in files.iter().zip(self.chips.iter().cycle().skip(round)) {
                let room = MUTANTS_OF_A_FILE.min(wanted - mutants.len());
                if room > 0 {
                    mutants.extend(self.mutate_file(file.to_str().unwrap(), chip, room, &mut rng));
                }
            }
        }
        let caught = || mutants.iter().filter(|mutant| mutant.is_caught());
        let causes = BTreeMap::from_iter(caught().counts_by(|mutant| &mutant.cause));
        println!("{} of {} caught: {causes:?}", caught().count(), mutants.len());
        for chip in self.chips {
            let is_own = |mutant: &&LineMutant| mutant.chip == *chip;
            let all = mutants.iter().filter(is_own).count();
            println!("{chip}: {} of {all}", caught().filter(is_own).count());
        }
        assert_eq!(mutants.len(), wanted);
        mutants
    }

    fn mutate_file(
        &self,
        file: &str,
        chip: &'static str,
        count: usize,
        rng: &mut Rng,
    ) -> Vec<LineMutant> {
        let (project, ir) = (Project::new(), std::fs::read_to_string(file).unwrap());
        if !self.functions.is_match(&ir) {
            return Vec::new();
        }
        // llc never ends on some files that are meant for later chips.
        project.fake_llc("timeout 10 llc-22 \"$@\" | tee t.s");
        let cell = format!("--target {chip} --denormal ieee --isel sdag --samples 64 --no-cache");
        let original = project.results(&format!("verify {file} --llc ./llc {cell}"));
        if original.count("pass") == 0 || original.count("crash") > 0 {
            return Vec::new();
        }
        let listing = project.read("t.s");
        let lines: Vec<_> = listing.lines().map(str::trim).collect();
        let mut places = Vec::new();
        for result in original.results.iter().filter(|result| result["status"] == "pass") {
            let name = result["function"].as_str().unwrap();
            let own = ir.lines().skip(result["line"].as_u64().unwrap() as usize);
            if !own.take_while(|line| *line != "}").any(|line| self.functions.is_match(line)) {
                continue;
            }
            let start = lines.iter().position(|line| line.strip_suffix(':') == Some(name));
            let body = start.unwrap_or(lines.len())..lines.len();
            let body = body.take_while(|&index| !lines[index].starts_with(".Lfunc_end"));
            places.extend(body.filter(|&it| (self.is_chosen)(&lines, it)).map(|it| (name, it)));
        }
        // The metadata is YAML, which needs its indentation.
        let whole: Vec<_> = listing.lines().collect();
        let mut mutants = Vec::new();
        for (name, index) in rng.choose_multiple(places, count) {
            let with = |line: &str| {
                let edited = [&whole[..index], &[line], &whole[index + 1..]].concat();
                project.write("m.s", edited.join("\n"));
                project.results(&format!("verify {file} --function {name} --asm m.s {cell}"))
            };
            let changed = (self.mutated)(lines[index], rng);
            let cause = with(&changed).column("cause").concat();
            let [before, after] = [&lines[index - 3..index], &lines[index + 1..index + 4]];
            // A trap in its place shows whether a line is executed.
            if cause.is_empty() && with("s_trap 2").count("pass") == 1 {
                continue;
            } else if !cause.is_empty()
                && !cause.contains("wait")
                && with(lines[index]).count("pass") == 0
            {
                // It fails as given code, whatever this line is.
                continue;
            } else if cause.is_empty() {
                let (before, line, after) = (before.join(" / "), lines[index], after.join(" / "));
                println!("{file} {name} {chip}\n  {before}\n  {line} => {changed}\n  {after}");
            }
            let neighbours = [lines[index - 1], lines[index + 1]].map(str::to_owned);
            mutants.push(LineMutant { chip, cause, neighbours });
        }
        mutants
    }
}
