//! Generates `docs/known-deviations.md`, and checks that it is current. `make docs` rewrites it.
//!
//! The prose comes from `known_deviations.md` beside this file, in which a line `{{name}}` stands
//! for a table. The rows come from the suites' `known-deviations.yaml`, where the comment directly
//! above an entry adds to its reason, and from the comments of `tests/fixtures/wrong-code`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::support::{files_below, repository};

const TEMPLATE: &str = include_str!("known_deviations.md");

/// The last release whose llc the entries were tried on, and so the end of a range such as `19+`.
/// A range that ends there says that the next release has fixed the bug.
const NEWEST_LLVM: u32 = 22;

/// A reason opens with one of these, which the heading of its table says already.
const OPENINGS: [&str; 4] = ["Wrong code. ", "A crash. ", "A missed fold. ", "Harmless. "];

#[derive(Deserialize)]
struct Listing {
    deviations: Vec<Entry>,
}

/// As much of an entry as the page shows.
#[derive(Deserialize)]
pub struct Entry {
    pub id: String,
    reason: String,
    report: Option<String>,
    pub pass: Option<String>,
    certainty: Option<String>,
    pub signs: Option<IgnoredAny>,
    pub seen: Vec<Sighting>,
    #[serde(skip)]
    suite: String,
    #[serde(skip)]
    comment: String,
}

#[derive(Deserialize)]
pub struct Sighting {
    llvm: String,
    #[serde(rename = "where")]
    pub condition: Option<String>,
    crash: Option<IgnoredAny>,
    explained_by: Option<IgnoredAny>,
}

impl Sighting {
    pub fn versions(&self) -> RangeInclusive<u32> {
        let number = |digits: &str| digits.parse().unwrap();
        match (self.llvm.strip_suffix('+'), self.llvm.split_once('-')) {
            (Some(first), _) => number(first)..=NEWEST_LLVM,
            (_, Some((first, last))) => number(first)..=number(last),
            _ => number(&self.llvm)..=number(&self.llvm),
        }
    }
}

/// The entries that have one `id`, of which each suite can have one.
struct Deviation(Vec<Entry>);

impl Deviation {
    fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.0.iter().flat_map(|entry| &entry.seen)
    }

    /// The name of its table in the template.
    fn table(&self) -> String {
        let is_wrong_code = self.0.iter().any(|entry| entry.signs.is_some())
            || self.sightings().any(|sighting| sighting.explained_by.is_some());
        if self.sightings().any(|sighting| sighting.crash.is_some()) {
            "crashes".to_owned()
        } else if !is_wrong_code {
            "permitted".to_owned()
        } else if self.0[0].suite == "miscompiles" {
            let file = file_of_reproducer(&self.0[0].id);
            if file.ends_with(".mir") { "mir".to_owned() } else { file }
        } else {
            "multiply-adds".to_owned()
        }
    }

    fn is_fixed_next(&self) -> bool {
        self.sightings().all(|sighting| !sighting.llvm.ends_with('+'))
            && self.sightings().any(|sighting| sighting.versions().contains(&NEWEST_LLVM))
    }

    /// Such as `13, 16 to 22`.
    fn versions(&self) -> String {
        let all =
            Vec::from_iter(BTreeSet::from_iter(self.sightings().flat_map(Sighting::versions)));
        let range = |run: &[u32]| [run[0], run[run.len() - 1]].iter().dedup().join(" to ");
        all.chunk_by(|version, next| version + 1 == *next).map(range).join(", ")
    }

    /// Where the suites word a reason differently, the page takes the fullest.
    fn row(&self) -> String {
        let Entry { id, reason, certainty, .. } =
            self.0.iter().max_by_key(|entry| entry.reason.len()).unwrap();
        let doubt = certainty.as_ref().filter(|certainty| *certainty != "certain");
        let doubt = doubt.map(|certainty| format!(" ({certainty})")).unwrap_or_default();
        let reason = OPENINGS.iter().find_map(|it| reason.strip_prefix(it)).unwrap_or(reason);
        let comments = self.0.iter().map(|entry| entry.comment.clone());
        let reports = self.0.iter().flat_map(|entry| &entry.report);
        let reports = reports.map(|address| format!("See [the report]({address})."));
        let passes = self.0.iter().flat_map(|entry| &entry.pass);
        let passes = passes.map(|pass| format!("It comes in with `{pass}`."));
        let sentences =
            [escaped(reason.trim())].into_iter().chain(comments).chain(passes).chain(reports);
        let text = sentences.filter(|sentence| !sentence.is_empty()).unique().join(" ");
        format!("| `{id}`{doubt} | {} | {text} |", self.versions())
    }
}

/// A reason is plain text, in which `a*b` and `<2 x i24>` must not read as Markdown.
fn escaped(reason: &str) -> String {
    reason.replace('*', r"\*").replace('<', r"\<").replace('|', r"\|")
}

/// The name of the file of the suite `miscompiles` that has the function of this deviation.
fn file_of_reproducer(id: &str) -> String {
    let function = Regex::new(&format!(r"(@|name: ){}[(\n]", id.replace('-', "_"))).unwrap();
    let mut files = files_below(repository("suites/miscompiles")).into_iter();
    let file = files.find(|path| function.is_match(&fs::read_to_string(path).unwrap()));
    let file = file.unwrap_or_else(|| panic!("{id} has no reproducer of its name"));
    file.file_name().unwrap().display().to_string()
}

fn comment_above(yaml: &str, id: &str) -> String {
    let entry = Regex::new(&format!(r"(?m)((?:^  # .*\n)*)  - id: {id}$")).unwrap();
    let comment = &entry.captures(yaml).expect("an entry opens with its id")[1];
    comment.lines().map(|line| &line["  # ".len()..]).join(" ")
}

pub fn entries_in(path: &Path) -> Vec<Entry> {
    let yaml = fs::read_to_string(path).unwrap();
    let mut listing: Listing = serde_saphyr::from_str(&yaml).unwrap();
    for entry in &mut listing.deviations {
        entry.suite = path.parent().and_then(Path::file_name).unwrap().display().to_string();
        entry.comment = comment_above(&yaml, &entry.id);
    }
    listing.deviations
}

/// The deviations of all suites, in the order of their names.
fn deviations() -> Vec<Deviation> {
    let mut files = files_below(repository("suites"));
    files.retain(|path| path.ends_with("known-deviations.yaml"));
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    for entry in files.iter().flat_map(|path| entries_in(path)) {
        by_id.entry(entry.id.clone()).or_default().push(entry);
    }
    by_id.into_values().map(Deviation).collect()
}

/// A bug that is in no suite has a file of its name, whose comment says what happens.
fn row_of_fixture(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let comments = text.lines().filter_map(|line| line.strip_prefix("; "));
    let comment = comments.filter(|line| !line.starts_with("RUN:")).join(" ");
    assert!(!comment.is_empty(), "{} does not say what happens", path.display());
    format!("| `{}` | {comment} |", path.file_stem().unwrap().display())
}

/// The lines of each table, by its name in the template.
fn tables() -> BTreeMap<String, Vec<String>> {
    let head = || vec!["| Name | LLVM | What happens |\n|---|---|---|".to_owned()];
    let mut tables = BTreeMap::new();
    for deviation in deviations() {
        tables.entry(deviation.table()).or_insert_with(head).push(deviation.row());
    }
    let mut outside = vec!["| Name | What happens |\n|---|---|".to_owned()];
    let fixtures = files_below(repository("tests/fixtures/wrong-code"));
    outside.extend(fixtures.iter().map(|path| row_of_fixture(path)));
    let fixed = deviations().into_iter().filter(Deviation::is_fixed_next);
    tables.insert("fixed".to_owned(), fixed.map(|it| format!("- `{}`", it.0[0].id)).collect());
    tables.insert("outside-the-suites".to_owned(), outside);
    tables
}

fn page() -> String {
    let mut page = TEMPLATE.to_owned();
    for (name, lines) in tables() {
        let place = ["{{", &name, "}}"].concat();
        assert!(page.contains(&place), "the template has no line {place}");
        page = page.replace(&place, &lines.join("\n"));
    }
    assert!(!page.contains("\n{{"), "a table of the template has no rows");
    page
}

#[test]
fn the_page_is_current() {
    let (path, page) = (repository("docs/known-deviations.md"), page());
    // The setting that rewrites the snapshots rewrites this page too.
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &page).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap();
    let changes = similar::TextDiff::from_lines(&committed, &page).unified_diff().to_string();
    assert!(committed == page, "docs/known-deviations.md is stale; run `make docs`\n{changes}");
}
