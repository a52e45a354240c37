//! Whether a RUN line depends on nothing but its own file and the programs that it names.

use super::footprint::FileAccesses;
use super::paths::{is_source, names_source, temporary_suffixes};
use super::shell::{Redirection, ShellWord};
use super::{ProgramCall, RunLine};
use crate::support::text::static_regex;

/// They read only what they are given, and start no other program.
const PROGRAMS: &str = "FileCheck count : cat cmp diff grep sed llc opt llvm-as llvm-dis llvm-link \
    llvm-lto2 llvm-mc llvm-nm llvm-readelf llvm-readobj llvm-objdump";

impl RunLine {
    /// If so, it reads only `%s` and temporary files, and writes only the latter.
    pub fn is_self_contained(&self) -> bool {
        self.calls().all(|call| call.is_self_contained()) && !FileAccesses::of(self).affects_all
    }
}

impl ProgramCall<'_> {
    fn is_self_contained(&self) -> bool {
        let files = self.redirections.iter().filter_map(|redirection| match redirection {
            Redirection::Read(file) | Redirection::Write { file, .. } => Some(file),
            Redirection::Join(_) => None,
        });
        let is_harmless = |word: &ShellWord| match self.program {
            "sed" => is_harmless_to_sed(&word.text),
            "llvm-objdump" if shows_source(&word.text) => false,
            _ => stays_inside(word),
        };
        PROGRAMS.split(' ').any(|name| name == self.program)
            && self.environment.is_empty()
            && self.arguments.iter().all(is_harmless)
            && { files }.all(stays_inside)
    }
}

/// Its other commands can read, write and execute.
fn is_harmless_to_sed(word: &str) -> bool {
    is_source(word) || static_regex!(r"^(-[Ee]|s/[^/\\]*/[^/\\]*/g?)$").is_match(word)
}

fn shows_source(flag: &str) -> bool {
    static_regex!(r"^(--source|-[a-zA-Z]*S)").is_match(flag)
}

/// A plain name is in the temporary folder, where the line runs.
fn stays_inside(word: &ShellWord) -> bool {
    let is_inside = |part: &str| {
        let is_temporary = temporary_suffixes(part).next().is_some();
        let leaves =
            names_source(part) || part.contains("..") || (part.contains('/') && !is_temporary);
        is_source(part) || part == "/dev/null" || !leaves
    };
    let reaches_out = static_regex!(r"^(@|-+(load|time|view|rng)\b)").is_match(&word.text);
    !reaches_out && word.text.split(['=', ',', ' ']).all(is_inside)
}

#[cfg(test)]
mod tests {
    use crate::languages::lit::{Features, Script};

    fn is_self_contained(command: &str) -> bool {
        let script = Script::parse(format!("RUN: {command}").as_bytes(), &Features::default());
        script.unwrap().run_lines[0].is_self_contained()
    }

    #[test]
    fn a_line_that_may_reach_another_file_is_not_self_contained() {
        for line in [
            "llc -mcpu=fiji < %s | FileCheck -DFILE=%s %s",
            "sed s/A/4/g %s | not opt -S -o %t.ll 2> /dev/null",
            "llc %s -filetype=obj -o %t.o && llvm-readobj %t.o",
        ] {
            assert!(is_self_contained(line), "{line}");
        }
        for line in [
            "llc < %S/other.ll",
            "llc < %s.other",
            "llc %s",
            "opt %s -o %s",
            "FileCheck %s --input-file=/a/b",
            "cat %T/../other",
            "opt -load-pass-plugin=a.so %s",
            "llc @flags < %s",
            "sed 'r other' %s",
            "sed s/a/date/e %s",
            "sed -i s/a/b/ %s",
            "llvm-objdump -dS %t.o",
            "env A=b llc < %s",
            "python3 %s",
        ] {
            assert!(!is_self_contained(line), "{line}");
        }
    }
}
