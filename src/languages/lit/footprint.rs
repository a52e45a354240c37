//! The temporary files that a RUN line may use, as far as its words show.

use super::paths::{ANY_SUFFIX, names_source, temporary_suffixes};
use super::shell::{Redirection, When};
use super::{ProgramCall, RunLine};
use crate::languages::arguments::{ToolArguments, ToolFlag};
use crate::support::text::static_regex;

const NOT_FILES: [&str; 4] = ["-", "/dev/null", "/dev/stdout", "/dev/stderr"];

/// Files are suffixes of `%t`.
#[derive(Default)]
pub(super) struct FileAccesses {
    /// What it may read, unless it has replaced the file itself by then.
    pub reads: Vec<String>,
    /// What it may make or change.
    pub writes: Vec<String>,
    /// Those of `writes` whose earlier contents are certainly gone.
    pub replaces: Vec<String>,
    /// It has effects that `%t` does not show, such as `cd` or a file with a plain name.
    pub affects_all: bool,
    /// It names no chip and runs no llc, so whatever code it checks is another line's.
    pub compiles_nothing: bool,
}

/// What a program does with the files that its arguments name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FileEffect {
    /// Reads them. Its `-o` means something else.
    Inspects,
    /// Reads them, and replaces the file of its `-o`.
    Translates,
    /// May change them, and make others beside them.
    Edits,
    /// May do anything, to files that it is not given too.
    Unknown,
}

impl FileEffect {
    fn of(call: &ProgramCall, arguments: &ToolArguments) -> Self {
        let any = |test: fn(&str) -> bool| arguments.others.iter().any(|word| test(word));
        let has_output = !arguments.outputs.is_empty();
        let discards_output = arguments.emits_nothing();
        match call.program {
            // Whoever reads the text with that path in it may open the file.
            "echo" if any(names_temporary) => Self::Unknown,
            "sed"
                if any(|word| {
                    names_temporary(word) && word.starts_with(|c: char| c.is_ascii())
                }) =>
            {
                Self::Unknown
            }
            "sed" if any(|script| static_regex!(r"\b[gpI0-9]*[wW] ").is_match(script)) => {
                Self::Unknown
            }
            "FileCheck" | "count" | "grep" | "cat" | "diff" | "cmp" | "echo" | "tr" | "head"
            | "tail" | "wc" | "true" | "false" | ":" | "llvm-nm" | "llvm-objdump"
            | "llvm-readobj" | "llvm-readelf" => Self::Inspects,
            "opt" | "llvm-mc" | "llvm-link" if !arguments.has_any(&["disable-output"]) => {
                Self::Translates
            }
            // Without `-o`, these write beside their input.
            "llc" | "llvm-as" | "llvm-dis" if has_output || discards_output => Self::Translates,
            "llc" | "llvm-as" | "llvm-dis"
                if any(|word| !word.starts_with('-') && names_source(word)) =>
            {
                Self::Unknown
            }
            program if matches!(program, "sed" | "sort") || call.is_llvm_tool() => Self::Edits,
            _ => Self::Unknown,
        }
    }
}

impl FileAccesses {
    pub fn of(line: &RunLine) -> Self {
        let mut footprint = Self { compiles_nothing: line.cell().is_none(), ..Self::default() };
        for (when, pipeline) in &line.commands.0 {
            pipeline.iter().for_each(|command| footprint.add(&ProgramCall::of(command), *when));
        }
        footprint
    }

    fn add(&mut self, call: &ProgramCall, when: When) {
        let arguments = call.llvm_arguments();
        let effect = FileEffect::of(call, &arguments);
        let (mut inputs, mut outputs) = match effect {
            FileEffect::Inspects => (call.argument_texts(), Vec::new()),
            _ => (arguments.others.clone(), arguments.outputs.clone()),
        };
        let writes_its_output = effect == FileEffect::Translates && call.nots.is_empty();
        let mut replaced = if writes_its_output { outputs.clone() } else { Vec::new() };
        if call.is_llvm_tool() {
            outputs.extend(further_outputs(&arguments));
        }
        inputs
            .extend(call.environment.iter().filter_map(|(_, value)| *value).chain([call.program]));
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
        let is_plain_name = |word: &&str| !NOT_FILES.contains(word) && !names_temporary(word);
        self.affects_all |= effect == FileEffect::Unknown || outputs.iter().any(is_plain_name);

        self.reads
            .extend(suffixes(&inputs).into_iter().filter(|file| !self.replaces.contains(file)));
        self.writes.extend(suffixes(&outputs));
        if matches!(effect, FileEffect::Edits | FileEffect::Unknown)
            && arguments.others.iter().any(|word| names_temporary(word))
        {
            self.writes.push(ANY_SUFFIX.to_owned());
        }
        if when == When::Always {
            self.replaces.extend(suffixes(&replaced).into_iter().filter(|file| !is_pattern(file)));
        }
    }

    /// Whether it may change the file in another way than by replacing it under that very name.
    pub fn may_change(&self, file: &str) -> bool {
        let may_be_meant = |own: &&String| is_pattern(file) || !self.replaces.contains(own);
        self.writes.iter().filter(may_be_meant).any(|own| may_be_related(own, file))
    }

    pub fn touches(&self, file: &str) -> bool {
        self.reads.iter().chain(&self.writes).any(|own| may_be_related(own, file))
    }
}

/// The values of flags such as `-pass-remarks-output` and `-info-output-file`.
fn further_outputs<'a>(arguments: &ToolArguments<'a>) -> impl Iterator<Item = &'a str> {
    let names_output = |flag: &ToolFlag| {
        static_regex!(r"(output|output-file|\bdir|\bdirectory)$").is_match(flag.name)
            && !flag.name.ends_with("disable-output")
    };
    arguments.flags().filter(names_output).filter_map(ToolFlag::value)
}

fn names_temporary(word: &str) -> bool {
    temporary_suffixes(word).next().is_some()
}

fn is_pattern(suffix: &str) -> bool {
    suffix.contains(['*', '?'])
}

fn suffixes(words: &[&str]) -> Vec<String> {
    words.iter().flat_map(|word| temporary_suffixes(word)).map(str::to_owned).collect()
}

/// Tools derive names, `%t.a.dwo` from `%t.a.o`, so only a suffix's first part tells files apart.
fn may_be_related(a: &str, b: &str) -> bool {
    fn stem(suffix: &str) -> &str {
        let ends_stem = |&(index, c): &(usize, char)| {
            matches!(c, '/' | '*' | '?' | '[') || (c == '.' && index > 0)
        };
        &suffix[..suffix.char_indices().find(ends_stem).map_or(suffix.len(), |(index, _)| index)]
    }
    stem(a).starts_with(stem(b)) || stem(b).starts_with(stem(a))
}
