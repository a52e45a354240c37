//! Which RUN lines of a file share files, and so have to keep their order.

use std::rc::Rc;

use super::paths::temporary_suffixes;
use super::shell::Redirection;
use super::{Call, RunLine};
use crate::matrix::flag_value;

const NOT_FILES: [&str; 4] = ["-", "/dev/null", "/dev/stdout", "/dev/stderr"];

/// The files that a line may use, as suffixes of `%t`.
#[derive(Default)]
struct Footprint {
    reads: Vec<String>,
    writes: Vec<String>,
    /// It has effects that `%t` does not show, such as `cd` or a file with a plain name.
    affects_all: bool,
}

impl Footprint {
    fn of(line: &RunLine) -> Self {
        let mut footprint = Self::default();
        for call in line.calls() {
            footprint.add(&call);
        }
        footprint
    }

    fn add(&mut self, call: &Call) {
        let arguments = call.argument_texts();
        let mut outputs: Vec<_> = flag_value(&arguments, "o").into_iter().collect();
        let mut inputs: Vec<_> = arguments.iter().copied().filter(|word| !outputs.contains(word)).collect();
        inputs.extend(call.environment.iter().filter_map(|(_, value)| *value).chain([call.program]));
        for redirection in call.redirections {
            match redirection {
                Redirection::Read(file) => inputs.push(&file.text),
                Redirection::Write { file, appends, .. } => {
                    outputs.push(&file.text);
                    inputs.extend(appends.then_some(file.text.as_str()));
                }
                Redirection::Join(_) => {}
            }
        }
        let is_plain_name =
            |word: &&str| !NOT_FILES.contains(word) && temporary_suffixes(word).next().is_none();
        let only_filters = [
            "FileCheck",
            "count",
            "sed",
            "grep",
            "cat",
            "diff",
            "cmp",
            "echo",
            "sort",
            "tr",
            "head",
            "tail",
            "wc",
            "true",
            "false",
            ":",
        ];
        let names_its_files = call.is_llvm_tool() || only_filters.contains(&call.program);
        let names_output = |word: &&str| {
            word.starts_with('-') && word.contains("output=") && !word.ends_with("=-") && is_plain_name(word)
        };
        self.affects_all |=
            !names_its_files || outputs.iter().any(is_plain_name) || arguments.iter().any(names_output);
        let suffixes = |words: Vec<&str>| {
            words.into_iter().flat_map(temporary_suffixes).map(str::to_owned).collect::<Vec<_>>()
        };
        self.reads.extend(suffixes(inputs).into_iter().filter(|file| !self.writes.contains(file)));
        self.writes.extend(suffixes(outputs));
    }

    fn touches(&self, file: &str) -> bool {
        self.reads.iter().chain(&self.writes).any(|own| may_be_related(own, file))
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.affects_all
            || other.affects_all
            || other.reads.iter().chain(&other.writes).any(|file| self.touches(file))
    }
}

/// Tools derive names, `%t.a.dwo` from `%t.a.o`, so only the first part of a suffix tells files apart.
fn may_be_related(a: &str, b: &str) -> bool {
    fn stem(suffix: &str) -> &str {
        let ends_stem = |&(index, c): &(usize, char)| matches!(c, '/' | '*' | '?') || (c == '.' && index > 0);
        &suffix[..suffix.char_indices().find(ends_stem).map_or(suffix.len(), |(index, _)| index)]
    }
    stem(a).starts_with(stem(b)) || stem(b).starts_with(stem(a))
}

/// Lines that run one after the other in one temporary folder. The indices ascend.
pub(crate) struct Group {
    footprints: Rc<[Footprint]>,
    pub members: Vec<usize>,
}

pub(crate) fn independent_groups(lines: &[RunLine]) -> Vec<Group> {
    let footprints: Rc<[_]> = lines.iter().map(Footprint::of).collect();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, footprint) in footprints.iter().enumerate() {
        let sharing =
            groups.extract_if(.., |group| group.iter().any(|&member| footprints[member].overlaps(footprint)));
        let mut merged: Vec<_> = sharing.flatten().chain([index]).collect();
        merged.sort_unstable();
        groups.push(merged);
    }
    groups.sort_unstable();
    groups.into_iter().map(|members| Group { footprints: footprints.clone(), members }).collect()
}

impl Group {
    /// The members that have to run for the sake of the wanted ones, those included.
    pub fn needed_for(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut needed = Vec::new();
        let mut missing_files: Vec<String> = Vec::new();
        for &member in self.members.iter().rev() {
            let footprint = &self.footprints[member];
            let earlier = &self.members[..self.members.partition_point(|&other| other <= member)];
            let is_prerequisite = footprint.affects_all
                || missing_files.iter().any(|file| {
                    // Without a line that names the file as its output, any related line may make it.
                    let has_writer =
                        earlier.iter().any(|&other| self.footprints[other].writes.contains(file));
                    if has_writer { footprint.writes.contains(file) } else { footprint.touches(file) }
                });
            if is_wanted(member) || (is_prerequisite && !needed.is_empty()) {
                missing_files.retain(|file| !footprint.writes.contains(file));
                missing_files.extend(footprint.reads.iter().cloned());
                needed.push(member);
            }
        }
        needed.reverse();
        needed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::{Features, Script};

    fn lines(commands: &[&str]) -> Vec<RunLine> {
        let file: String = commands.iter().map(|command| format!("RUN: {command}\n")).collect();
        Script::parse(file.as_bytes(), &Features::default()).unwrap().run_lines
    }

    fn groups(commands: &[&str]) -> Vec<Vec<usize>> {
        independent_groups(&lines(commands)).into_iter().map(|group| group.members).collect()
    }

    #[test]
    fn lines_that_share_a_temporary_file_stay_together() {
        let commands = [
            "llc -o %t.a.o",
            "llc < %s | FileCheck %s",
            "llc > %t.b",
            "llvm-nm %t.a.dwo",
            "FileCheck -input-file=%t.b %s",
        ];
        assert_eq!(groups(&commands), [vec![0, 3], vec![1], vec![2, 4]]);
    }

    #[test]
    fn hidden_effects_keep_the_whole_file_in_order() {
        for effect in [
            "cd %S",
            "export A=b",
            "llc -o out.s",
            "llc > out.s",
            "touch out.s",
            "llc -pass-remarks-output=r.yaml",
        ] {
            assert_eq!(groups(&["llc < %s", effect, "llc < %s"]), [[0, 1, 2]], "{effect}");
        }
    }

    #[test]
    fn a_wanted_line_needs_only_the_latest_writer_of_its_input() {
        let lines = lines(&[
            "opt %s -o %t.bc",
            "llc %t.bc -o %t",
            "FileCheck %s < %t",
            "llc %t.bc -o %t",
            "FileCheck %s < %t",
        ]);
        let needed = independent_groups(&lines)[0].needed_for(|index| index >= 3);
        assert_eq!(needed, [0, 3, 4]);
    }
}
