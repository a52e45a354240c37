//! `known-deviations.yaml`: failures that released versions of LLVM really have.
//!
//! An entry states what goes wrong, so that a different failure of the same case still fails.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::Deserialize;

use super::rule::{Trait, Vocabulary};
use super::{Case, Rule};
use crate::judges::numeric::Fault;
use crate::model::Cell;
use crate::support::condition::Condition;
use crate::support::data::{Folder, TextFile};
use crate::support::error::FileError;
use crate::support::text::suggestion;
use crate::support::yaml::{Entries, Lines, Place};

const FILE_NAME: &str = "known-deviations.yaml";
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    conditions: Entries<String>,
    #[serde(default)]
    rules: Entries<Lines>,
    deviations: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: String,
    reason: String,
    report: Option<String>,
    seen: Vec<WrittenSighting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenSighting {
    llvm: String,
    cases: Lines,
    #[serde(rename = "where")]
    cells: Option<String>,
    finds: Option<Lines>,
    crash: Option<String>,
    explained_by: Option<Vec<Fault>>,
}

#[derive(Debug)]
pub(crate) struct Deviation {
    pub id: String,
    /// With the public report, if there is one.
    pub reason: String,
}

#[derive(Debug)]
pub(crate) enum Symptom {
    /// The shape check finds these forms.
    Finds(Rule),
    /// llc dies with a message that holds this text.
    Crash(String),
    /// The numeric check fails, but passes once these faults are excused.
    ExplainedBy(Vec<Fault>),
}

#[derive(Debug)]
pub(crate) struct Sighting {
    pub deviation: Arc<Deviation>,
    pub symptom: Symptom,
    llvm_majors: RangeInclusive<u32>,
    cases: BTreeSet<String>,
    cells: Condition<Trait>,
}

impl Sighting {
    pub fn names(&self, case: &str) -> bool {
        self.cases.contains(case)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Deviations(Vec<Sighting>);

impl Deviations {
    pub(super) fn load(
        folder: &Folder,
        mut vocabulary: Vocabulary,
        functions: &[&str],
    ) -> Result<Self, FileError> {
        let Some(file) = folder.read(FILE_NAME)? else { return Ok(Self::default()) };
        let listing: Listing = file.parse_yaml(FORMAT_VERSION)?;
        vocabulary.define_all(listing.conditions, listing.rules, &file)?;
        let reader = Reader { file: &file, vocabulary, functions };
        let mut ids = BTreeSet::new();
        let mut sightings = Vec::new();
        for (index, entry) in listing.deviations.into_iter().enumerate() {
            let place = Place::top("deviations").index(index);
            if !ids.insert(entry.id.clone()) {
                return Err(file.error_at(&place, format!("duplicate deviation `{}`", entry.id)));
            }
            let report = entry.report.map(|report| format!(" See {report}")).unwrap_or_default();
            let deviation = Arc::new(Deviation {
                id: entry.id,
                reason: format!("{}{report}", entry.reason.trim()),
            });
            for (index, written) in entry.seen.into_iter().enumerate() {
                sightings.push(reader.sighting(
                    written,
                    deviation.clone(),
                    &place.key("seen").index(index),
                )?);
            }
        }
        Ok(Self(sightings))
    }

    pub fn listed_for(
        &self,
        llvm_major: u32,
        function: &str,
        case: &Case,
        cell: &Cell,
    ) -> Vec<&Sighting> {
        let applies = |sighting: &&Sighting| {
            sighting.llvm_majors.contains(&llvm_major)
                && (sighting.names(function)
                    || case.parts.iter().flatten().any(|part| sighting.names(&part.name)))
                && sighting.cells.holds_in(cell)
        };
        self.0.iter().filter(applies).collect()
    }
}

struct Reader<'a> {
    file: &'a TextFile,
    vocabulary: Vocabulary,
    functions: &'a [&'a str],
}

impl Reader<'_> {
    fn sighting(
        &self,
        written: WrittenSighting,
        deviation: Arc<Deviation>,
        place: &Place,
    ) -> Result<Sighting, FileError> {
        let error_in = |key, message: &str| self.file.error_at(&place.key(key), message);
        let symptom = match (written.finds, written.crash, written.explained_by) {
            (Some(lines), None, None) => {
                Symptom::Finds(self.vocabulary.rule(&lines, self.file, &place.key("finds"))?)
            }
            (None, Some(text), None) if !text.trim().is_empty() => Symptom::Crash(text),
            (None, None, Some(faults)) if !faults.is_empty() => Symptom::ExplainedBy(faults),
            _ => {
                return Err(self.file.error_at(
                    place,
                    "say what goes wrong with exactly one of `finds`, `crash` and `explained_by`",
                ));
            }
        };
        let cells =
            written.cells.map_or(Ok(Condition::always()), |text| self.vocabulary.condition(&text));
        Ok(Sighting {
            deviation,
            symptom,
            llvm_majors: majors(&written.llvm)
                .ok_or_else(|| error_in("llvm", "expected versions such as 22, 16-19 or 19+"))?,
            cases: self.cases(&written.cases, &place.key("cases"))?,
            cells: cells.map_err(|message| error_in("where", &message))?,
        })
    }

    fn cases(&self, patterns: &Lines, place: &Place) -> Result<BTreeSet<String>, FileError> {
        let mut cases = BTreeSet::new();
        for (index, written) in patterns.0.iter().enumerate() {
            let error = |message: String| self.file.error_at(&place.index(index), message);
            let pattern =
                glob::Pattern::new(written).map_err(|invalid| error(invalid.to_string()))?;
            let mut matching =
                self.functions.iter().filter(|name| pattern.matches(name)).peekable();
            if matching.peek().is_none() {
                return Err(error(format!(
                    "no case matches `{written}`{}",
                    suggestion(written, self.functions)
                )));
            }
            cases.extend(matching.map(|name| (*name).to_owned()));
        }
        Ok(cases)
    }
}

fn majors(text: &str) -> Option<RangeInclusive<u32>> {
    let number = |digits: &str| digits.trim().parse().ok();
    let range = match (text.strip_suffix('+'), text.split_once('-')) {
        (Some(first), _) => number(first)?..=u32::MAX,
        (_, Some((first, last))) => number(first)?..=number(last)?,
        _ => number(text)?..=number(text)?,
    };
    (!range.is_empty()).then_some(range)
}
