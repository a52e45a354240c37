//! Which RUN lines of a file read what others write, and so have to keep their order.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::RunLine;
use super::footprint::FileAccesses;

/// Lines that run one after the other in one temporary folder. The indices ascend.
pub(crate) struct Group {
    footprints: Arc<[FileAccesses]>,
    pub members: Vec<usize>,
}

/// As each group has its own folder, lines that only reuse a name need not wait for each other.
pub(crate) fn independent_groups(lines: &[RunLine]) -> Vec<Group> {
    let whole = Group::of_all(lines);
    if whole.footprints.iter().any(|footprint| footprint.affects_all) {
        return vec![whole];
    }
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..lines.len() {
        let needed = whole.prerequisites(index);
        let joined = groups
            .extract_if(.., |group| needed.iter().any(|line| group.binary_search(line).is_ok()));
        let mut merged: Vec<_> = joined.flatten().chain([index]).collect();
        merged.sort_unstable();
        groups.push(merged);
    }
    debug_assert_eq!(groups.concat().len(), lines.len(), "each line is in one group");
    groups.sort_unstable();
    groups
        .into_iter()
        .map(|members| Group { footprints: whole.footprints.clone(), members })
        .collect()
}

impl Group {
    pub fn of_all(lines: &[RunLine]) -> Self {
        Self {
            footprints: lines.iter().map(FileAccesses::of).collect(),
            members: (0..lines.len()).collect(),
        }
    }

    /// The lines that certainly made a file which this one reads.
    pub fn makers(&self, index: usize) -> Vec<usize> {
        self.footprints[index].reads.iter().filter_map(|file| self.maker(file, index)).collect()
    }

    /// The lines whose output this one may read, in their order.
    pub fn sources(&self, index: usize) -> Vec<usize> {
        let sources = self.since_makers(index, FileAccesses::may_change);
        if sources.is_empty() && self.footprints[index].compiles_nothing {
            self.prerequisites(index)
        } else {
            sources
        }
    }

    /// The lines that have to run before this one, in their order.
    pub fn prerequisites(&self, index: usize) -> Vec<usize> {
        let lines = &self.footprints[..=index];
        if lines.iter().any(|line| line.affects_all) {
            return (0..index)
                .filter(|&line| lines[line].affects_all || !lines[line].writes.is_empty())
                .collect();
        }
        // If no line is known to make a file, what looks like reading it may be making it.
        let unmade: Vec<_> =
            lines[index].reads.iter().filter(|file| self.maker(file, index).is_none()).collect();
        self.since_makers(index, |line, file| {
            line.may_change(file)
                || (unmade.iter().any(|other| *other == file) && line.touches(file))
        })
    }

    /// The members that have to run for the sake of the wanted ones, those included.
    pub fn needed_for(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut needed: BTreeSet<_> =
            self.members.iter().copied().filter(|&member| is_wanted(member)).collect();
        for &member in self.members.iter().rev() {
            if needed.contains(&member) && needed.len() < self.members.len() {
                needed.extend(self.prerequisites(member));
            }
        }
        needed.into_iter().collect()
    }

    fn maker(&self, file: &str, reader: usize) -> Option<usize> {
        self.footprints[..reader]
            .iter()
            .rposition(|line| line.replaces.iter().any(|own| own == file))
    }

    /// The maker of each file that a line reads, and the later lines that have a part in it.
    fn since_makers(
        &self,
        reader: usize,
        has_part: impl Fn(&FileAccesses, &str) -> bool,
    ) -> Vec<usize> {
        let mut lines = BTreeSet::new();
        for file in &self.footprints[reader].reads {
            let maker = self.maker(file, reader);
            lines.extend(maker);
            lines.extend(
                (maker.unwrap_or(0)..reader).filter(|&line| has_part(&self.footprints[line], file)),
            );
        }
        lines.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::lit::{Features, Script};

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
    fn a_file_that_is_replaced_starts_a_new_group() {
        let commands =
            ["opt %s -o %t.bc", "llvm-lto2 run %t.bc -o %t.s", "llc > %t", "FileCheck %s < %t"];
        assert_eq!(groups(&commands.repeat(2)), [[0, 1], [2, 3], [4, 5], [6, 7]]);
    }

    #[test]
    fn a_line_needs_all_that_may_have_a_part_in_its_input() {
        for [first, second, reader] in [
            ["llc > %t", "llc >> %t", "cat %t"],
            ["llc > %t", "sed -i s/a/b/ %t", "cat %t"],
            ["opt %s -o %t", "opt %t -o %t", "cat %t"],
            ["llc > %t", "not llc -o %t", "cat %t"],
            ["llc > %t", "true || llc > %t", "cat %t"],
            ["llc > %t", "llvm-lto2 run -o %t", "cat %t"],
            ["llc > %t", "llc -pass-remarks-output=%t", "cat %t"],
            ["llc > %t.a.dwo", "llvm-lto2 run -o %t.a", "cat %t.a.dwo"],
            ["opt %s -o %t.bc", "llc %t.bc", "cat %t.s"],
            ["opt %s -o %t.bc", "llc %t.bc -o - -split-dwarf-output %t.dwo", "cat %t.dwo"],
            ["llc > %T/a", "llc > %T/b", "cat %T/a"],
            ["llc > %t.a", "llc > %t.b", "cat %t.*"],
            ["echo %t.a > %t.b", "opt %s -o %t.a", "llc @%t.b"],
            ["sed s,NAME,%t.a, %s > %t.b", "opt %s -o %t.a", "llc < %t.b"],
            ["llc > %t", "llc -o - -pass-remarks-output %t", "cat %t"],
            ["llc > %t", "llc -o - -info-output-file=%t", "cat %t"],
            ["llc > %t", "opt -disable-output -o %t", "cat %t"],
            ["llc > %t", "llc | sort -o%t", "cat %t"],
            ["llc > %t.a", "llc > %t.b", "cat %t.[ab]*"],
            ["llc > %t.a", "llc > %t.b", "llvm-nm -o %t.a %t.b"],
            ["mkdir %t && cd %t", "llc > %t/a", "cat a"],
        ] {
            let groups = independent_groups(&lines(&[first, second, reader]));
            assert_eq!(groups[0].needed_for(|index| index == 2), [0, 1, 2], "{second}");
        }
    }

    #[test]
    fn hidden_effects_keep_the_whole_file_in_order() {
        for effect in [
            "cd %S",
            "export A=b",
            "llc -o out.s",
            "llc > out.s",
            "touch out.s",
            "llc %s",
            "llc | sed -n 's/a/b/w out.s'",
            "llc -info-output-file=times",
            "llc -split-dwarf-output a.dwo",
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
