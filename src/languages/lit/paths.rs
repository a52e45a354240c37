//! Substitutions that stand for paths.
//!
//! Each becomes one private-use character until its line has been split into words. That way a
//! path may hold spaces or quotes, and the temporary folder need not exist before the line runs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::support::files::parent_folder;

const FIRST_PLACEHOLDER: u32 = 0xF0000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SubstitutedPath {
    Source,
    SourceFolder,
    Temporary,
    TemporaryFolder,
}

#[derive(Clone, Copy)]
enum PathStyle {
    Plain,
    Real,
    WithoutRoot,
    /// Escaped for the right side of `sed s@a@b@`.
    Replacement,
}

const SUBJECTS: [(char, SubstitutedPath); 5] = [
    ('s', SubstitutedPath::Source),
    ('S', SubstitutedPath::SourceFolder),
    ('p', SubstitutedPath::SourceFolder),
    ('t', SubstitutedPath::Temporary),
    ('T', SubstitutedPath::TemporaryFolder),
];

/// `?` is the subject's letter.
const STYLES: [(&str, PathStyle); 6] = [
    ("%?", PathStyle::Plain),
    ("%/?", PathStyle::Plain),
    ("%{?:real}", PathStyle::Real),
    ("%{/?:real}", PathStyle::Real),
    ("%:?", PathStyle::WithoutRoot),
    ("%{/?:regex_replacement}", PathStyle::Replacement),
];

/// Stands for the test's file name.
const FILE_NAME: char = '\u{f0100}';

/// Each spelling with what replaces it.
pub(super) fn placeholders() -> Vec<(String, String)> {
    let spellings = STYLES
        .iter()
        .flat_map(|(style, _)| SUBJECTS.map(|(letter, _)| style.replace('?', &letter.to_string())));
    let characters = (FIRST_PLACEHOLDER..).filter_map(char::from_u32);
    let names = ["%basename_t", "%{s:basename}", "%{t:stem}"]
        .map(|spelling| (spelling.to_owned(), FILE_NAME));
    spellings
        .zip(characters)
        .chain(names)
        .map(|(spelling, character)| (spelling, character.into()))
        .collect()
}

fn decode(character: char) -> Option<(SubstitutedPath, PathStyle)> {
    let index = u32::from(character).checked_sub(FIRST_PLACEHOLDER)? as usize;
    Some((SUBJECTS[index % SUBJECTS.len()].1, STYLES.get(index / SUBJECTS.len())?.1))
}

/// Stands for any temporary file, as in `%t*`.
pub(super) const ANY_SUFFIX: &str = "*";

/// What follows `%t` in a word. `%T` holds all temporary files.
pub(super) fn temporary_suffixes(word: &str) -> impl Iterator<Item = &str> {
    word.char_indices().filter_map(|(index, character)| match decode(character)?.0 {
        SubstitutedPath::Temporary => word[index + character.len_utf8()..].split([',', ' ']).next(),
        SubstitutedPath::TemporaryFolder => Some(ANY_SUFFIX),
        SubstitutedPath::Source | SubstitutedPath::SourceFolder => None,
    })
}

/// Whether the word holds `%s` or its folder.
pub(super) fn names_source(word: &str) -> bool {
    word.chars().filter_map(decode).any(|(subject, _)| {
        matches!(subject, SubstitutedPath::Source | SubstitutedPath::SourceFolder)
    })
}

/// Whether the word is `%s`.
pub(crate) fn is_source(word: &str) -> bool {
    word.parse()
        .ok()
        .and_then(decode)
        .is_some_and(|(subject, _)| subject == SubstitutedPath::Source)
}

#[derive(Clone, Debug)]
pub(crate) struct Paths {
    /// Absolute, because commands run in the temporary folder.
    pub source: PathBuf,
    pub temporary_folder: PathBuf,
}

impl Paths {
    pub fn expand(&self, word: &str) -> OsString {
        let mut expanded = OsString::new();
        for character in word.chars() {
            match decode(character) {
                Some((subject, style)) => expanded.push(styled(self.path_of(subject), style)),
                None if character == FILE_NAME => expanded.push(self.file_name()),
                None => expanded.push(character.encode_utf8(&mut [0; 4])),
            }
        }
        expanded
    }

    /// A line for people to read: `%s` as they named it, and `%t` as it was written.
    pub fn display(line: &str, source: &Path) -> String {
        let shown = |path: &Path| crate::support::shell::word(path);
        let pieces = line.chars().map(|character| match decode(character) {
            Some((SubstitutedPath::Source, _)) => shown(source),
            Some((SubstitutedPath::SourceFolder, _)) => shown(parent_folder(source)),
            Some((SubstitutedPath::Temporary, _)) => "%t".to_owned(),
            Some((SubstitutedPath::TemporaryFolder, _)) => "%T".to_owned(),
            None if character == FILE_NAME => "%basename_t".to_owned(),
            None => character.to_string(),
        });
        pieces.collect()
    }

    fn file_name(&self) -> &OsStr {
        self.source.file_name().unwrap_or_default()
    }

    fn path_of(&self, subject: SubstitutedPath) -> PathBuf {
        match subject {
            SubstitutedPath::Source => self.source.clone(),
            SubstitutedPath::SourceFolder => parent_folder(&self.source).to_owned(),
            SubstitutedPath::Temporary => self
                .temporary_folder
                .join([self.file_name(), OsStr::new(".tmp")].join(OsStr::new(""))),
            SubstitutedPath::TemporaryFolder => self.temporary_folder.clone(),
        }
    }
}

fn styled(path: PathBuf, style: PathStyle) -> PathBuf {
    match style {
        PathStyle::Plain => path,
        PathStyle::Real => path.canonicalize().unwrap_or(path),
        PathStyle::WithoutRoot => path.components().skip(1).collect(),
        PathStyle::Replacement => {
            path.to_string_lossy().replace('@', r"\@").replace('&', r"\&").into()
        }
    }
}
