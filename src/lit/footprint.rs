//! The temporary files that a RUN line may use, as far as its words show.

use super::paths::{ANY_SUFFIX, temporary_suffixes};
use super::shell::{Redirection, When};
use super::{Call, RunLine};
use crate::toolchain::Arguments;

const NOT_FILES: [&str; 4] = ["-", "/dev/null", "/dev/stdout", "/dev/stderr"];

/// Files are suffixes of `%t`.
#[derive(Default)]
pub(super) struct Footprint {
    /// What it may read, unless it has replaced the file itself by then.
    pub reads: Vec<String>,
    /// What it may make or change.
    pub writes: Vec<String>,
    /// Those of `writes` whose earlier contents are certainly gone.
    pub replaces: Vec<String>,
    /// It has effects that `%t` does not show, such as `cd` or a file with a plain name.
    pub affects_all: bool,
}

/// What a program does with the files that its arguments name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Habit {
    /// Reads them, and replaces the file of its `-o`.
    Reads,
    /// May change them, and make others beside them.
    Edits,
    /// May do anything, to files that it is not given too.
    Unknown,
}

impl Habit {
    fn of(call: &Call, has_output: bool) -> Self {
        let may_print_path = |word: &&str| {
            !suffixes(&[word]).is_empty()
                && (call.program == "echo" || word.starts_with(|c: char| c.is_ascii()))
        };
        match call.program {
            // Whoever reads that text may open the file.
            "echo" | "sed" if call.argument_texts().iter().any(may_print_path) => Self::Unknown,
            "FileCheck" | "count" | "grep" | "cat" | "diff" | "cmp" | "echo" | "sort" | "tr" | "head"
            | "tail" | "wc" | "true" | "false" | ":" | "opt" | "llvm-mc" | "llvm-link" | "llvm-nm"
            | "llvm-objdump" | "llvm-readobj" | "llvm-readelf" | "llvm-dwarfdump" => Self::Reads,
            // Without `-o`, these name their output after their input.
            "llc" | "llvm-as" | "llvm-dis" if has_output => Self::Reads,
            program if program == "sed" || call.is_llvm_tool() => Self::Edits,
            _ => Self::Unknown,
        }
    }
}

impl Footprint {
    pub fn of(line: &RunLine) -> Self {
        let mut footprint = Self::default();
        for (when, pipeline) in &line.commands.0 {
            pipeline.iter().for_each(|command| footprint.add(&Call::of(command), *when));
        }
        footprint
    }

    fn add(&mut self, call: &Call, when: When) {
        let Arguments { mut outputs, others } = Arguments::split(call.argument_texts());
        let habit = Habit::of(call, !outputs.is_empty());
        let writes_its_output = habit == Habit::Reads && call.is_llvm_tool() && call.nots.is_empty();
        let mut replaced = if writes_its_output { outputs.clone() } else { Vec::new() };
        let mut inputs = others.clone();
        inputs.extend(call.environment.iter().filter_map(|(_, value)| *value).chain([call.program]));
        for redirection in call.redirections {
            match redirection {
                Redirection::Read(file) => inputs.push(&file.text),
                Redirection::Write { file, appends, .. } => {
                    outputs.push(&file.text);
                    if *appends { &mut inputs } else { &mut replaced }.push(&file.text);
                }
                Redirection::Join(_) => {}
            }
        }
        let output_flags = others.iter().filter(|word| word.starts_with('-') && word.contains("output="));
        outputs.extend(output_flags.filter(|flag| !flag.ends_with("=-")));
        let is_plain_name = |word: &&str| !NOT_FILES.contains(word) && suffixes(&[word]).is_empty();
        self.affects_all |= habit == Habit::Unknown || outputs.iter().any(is_plain_name);

        self.reads.extend(suffixes(&inputs).into_iter().filter(|file| !self.replaces.contains(file)));
        self.writes.extend(suffixes(&outputs));
        if habit != Habit::Reads && !suffixes(&others).is_empty() {
            self.writes.push(ANY_SUFFIX.to_owned());
        }
        if when == When::Always {
            self.replaces.extend(suffixes(&replaced).into_iter().filter(|file| !file.contains(['*', '?'])));
        }
    }

    /// Whether it may change the file in another way than by replacing it.
    pub fn may_change(&self, file: &str) -> bool {
        self.writes.iter().any(|own| !self.replaces.contains(own) && may_be_related(own, file))
    }

    pub fn touches(&self, file: &str) -> bool {
        self.reads.iter().chain(&self.writes).any(|own| may_be_related(own, file))
    }
}

fn suffixes(words: &[&str]) -> Vec<String> {
    words.iter().flat_map(|word| temporary_suffixes(word)).map(str::to_owned).collect()
}

/// Tools derive names, `%t.a.dwo` from `%t.a.o`, so only the first part of a suffix tells files apart.
fn may_be_related(a: &str, b: &str) -> bool {
    fn stem(suffix: &str) -> &str {
        let ends_stem = |&(index, c): &(usize, char)| matches!(c, '/' | '*' | '?') || (c == '.' && index > 0);
        &suffix[..suffix.char_indices().find(ends_stem).map_or(suffix.len(), |(index, _)| index)]
    }
    stem(a).starts_with(stem(b)) || stem(b).starts_with(stem(a))
}
