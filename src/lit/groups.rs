//! Which RUN lines of a file read what others write, and so have to keep their order.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::RunLine;
use super::footprint::Footprint;

/// Lines that run one after the other in one temporary folder. The indices ascend.
pub(crate) struct Group {
    footprints: Rc<[Footprint]>,
    pub members: Vec<usize>,
}

/// As each group has its own folder, lines that only reuse a name need not wait for each other.
pub(crate) fn independent_groups(lines: &[RunLine]) -> Vec<Group> {
    let footprints: Rc<[_]> = lines.iter().map(Footprint::of).collect();
    if footprints.iter().any(|footprint| footprint.affects_all) {
        return vec![Group { footprints, members: (0..lines.len()).collect() }];
    }
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..lines.len() {
        let needed = prerequisites(&footprints, index);
        let joined =
            groups.extract_if(.., |group| needed.iter().any(|line| group.binary_search(line).is_ok()));
        let mut merged: Vec<_> = joined.flatten().chain([index]).collect();
        merged.sort_unstable();
        groups.push(merged);
    }
    groups.sort_unstable();
    groups.into_iter().map(|members| Group { footprints: footprints.clone(), members }).collect()
}

/// The earlier lines that may have a part in what this one reads.
fn prerequisites(footprints: &[Footprint], index: usize) -> Vec<usize> {
    let earlier = &footprints[..index];
    if footprints[..=index].iter().any(|line| line.affects_all) {
        return (0..index)
            .filter(|&line| earlier[line].affects_all || !earlier[line].writes.is_empty())
            .collect();
    }
    let makers_of = |file| -> Vec<_> {
        match earlier.iter().rposition(|line| line.replaces.contains(file)) {
            Some(latest) => {
                (latest..index).filter(|&line| line == latest || earlier[line].may_change(file)).collect()
            }
            // What looks like an input may then be the value of a flag that makes the file.
            None => (0..index).filter(|&line| earlier[line].touches(file)).collect(),
        }
    };
    footprints[index].reads.iter().flat_map(makers_of).collect()
}

impl Group {
    /// The members that have to run for the sake of the wanted ones, those included.
    pub fn needed_for(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut needed: BTreeSet<_> =
            self.members.iter().copied().filter(|&member| is_wanted(member)).collect();
        for &member in self.members.iter().rev() {
            if needed.contains(&member) && needed.len() < self.members.len() {
                needed.extend(prerequisites(&self.footprints, member));
            }
        }
        needed.into_iter().collect()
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
    fn a_file_that_is_replaced_starts_a_new_group() {
        let commands = ["opt %s -o %t.bc", "llvm-lto2 run %t.bc -o %t.s", "llc > %t", "FileCheck %s < %t"];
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
