//! The inputs that `measurements/` describes are those on which the figures were measured.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::inputs::{
    CORPUS_LIST, SAMPLE_LIST, UNFILTERED_LIST, copy_tests, corpus, measurement_input, sample,
    without_comments,
};
use crate::support::{Project, files_below, shared};

/// The shared copy of the sample is split into these folders.
const PARTS_OF_SAMPLE: [&str; 2] = ["fma", "other"];

fn names_below(folder: &Path) -> BTreeSet<String> {
    let name = |path: &Path| path.strip_prefix(folder).unwrap().display().to_string();
    files_below(folder).iter().map(|path| name(path)).collect()
}

fn names_in(list: &str) -> BTreeSet<String> {
    list.lines().map(str::to_owned).collect()
}

#[test]
fn the_corpus_keeps_all_but_comment_lines_and_spare_blank_lines() {
    let test = "; RUN: llc\n\ndefine void @f() { ; kept\n\n  ; CHECK: f\n\n  ret void\n}";
    assert_eq!(without_comments(test), "define void @f() { ; kept\n\n  ret void\n}\n");
}

#[test]
#[ignore = "needs ../shared"]
fn the_lists_name_the_files_of_the_shared_folder() {
    assert_eq!(names_in(CORPUS_LIST), names_below(Path::new(&shared("corpus"))));
    let mut unfiltered = names_below(Path::new(&shared("unfiltered")));
    unfiltered.retain(|name| name.ends_with(".ll"));
    assert_eq!(names_in(UNFILTERED_LIST), unfiltered);
    let parts = PARTS_OF_SAMPLE.iter().flat_map(|part| names_below(&sample().join(part)));
    assert_eq!(names_in(SAMPLE_LIST), parts.collect());
}

#[test]
#[ignore = "needs ../shared"]
fn llvms_files_give_those_of_the_shared_corpus() {
    for part in PARTS_OF_SAMPLE {
        let (originals, project) = (sample().join(part), Project::new());
        let names = &names_below(&originals) & &names_in(CORPUS_LIST);
        assert!(!names.is_empty());
        let listed = names.iter().map(String::as_str);
        copy_tests(&originals, listed, &project.path(""), without_comments);
        for name in &names {
            let expected = fs::read_to_string(corpus().join(name)).unwrap();
            assert!(project.read(name) == expected, "{name}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_kernels_are_those_of_the_shared_folder() {
    let folder = measurement_input("kernels");
    for name in names_below(&folder) {
        let original = fs::read(shared(&format!("kernels/{name}"))).unwrap();
        assert!(fs::read(folder.join(&name)).unwrap() == original, "{name}");
    }
}
