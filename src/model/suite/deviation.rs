//! `known-deviations.yaml`: failures that released versions of LLVM really have.
//!
//! An entry states what goes wrong, so that a different failure of the same case still fails.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

use super::rule::{CellPredicate, Vocabulary};
use super::signs::{CellKind, FailureContext, Signs, WrittenSigns};
use super::{Case, Rule};
use crate::model::{Cell, Certainty, Fault, SimilarDeviation, ToolFailure};
use crate::support::condition::Condition;
use crate::support::error::FileError;
use crate::support::folder::{Folder, TextFile};
use crate::support::text::suggestion;
use crate::support::yaml::{Lines, Spanned};

const FILE_NAME: &str = "known-deviations.yaml";
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeviationsFile {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    conditions: IndexMap<String, Spanned<String>>,
    #[serde(default)]
    rules: IndexMap<String, Lines>,
    deviations: Vec<WrittenDeviation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenDeviation {
    id: Spanned<String>,
    reason: String,
    report: Option<String>,
    /// The pass that `triage` blames. Only the list of deviations in the manual shows it.
    #[serde(rename = "pass")]
    _pass: Option<String>,
    #[serde(default)]
    certainty: Certainty,
    signs: Option<WrittenSigns>,
    seen: Vec<Spanned<WrittenOccurrence>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenOccurrence {
    llvm: Spanned<String>,
    cases: Lines,
    #[serde(rename = "where")]
    cells: Option<Spanned<String>>,
    finds: Option<Lines>,
    crash: Option<String>,
    explained_by: Option<Vec<Fault>>,
}

#[derive(Debug)]
pub(crate) struct Deviation {
    pub id: String,
    /// With the public report, if there is one.
    pub reason: String,
    certainty: Certainty,
    signs: Option<Signs>,
}

impl From<&Deviation> for SimilarDeviation {
    fn from(Deviation { id, reason, .. }: &Deviation) -> Self {
        Self { id: id.clone(), reason: reason.clone() }
    }
}

#[derive(Debug)]
pub(crate) enum Symptom {
    /// The shape check finds these forms.
    Finds(Rule),
    /// llc dies with a message that holds this text.
    Crash(String),
    /// The numeric check fails, but passes once these faults are excused.
    ExplainedBy(Vec<Fault>),
    /// If the numeric check fails, it does so with the deviation's signs. It need not fail.
    Signs,
}

/// Where a deviation shows, and how.
#[derive(Debug)]
pub(crate) struct Occurrence {
    pub deviation: Arc<Deviation>,
    pub symptom: Symptom,
    llvm_majors: RangeInclusive<u32>,
    cases: BTreeSet<String>,
    cells: Condition<CellPredicate>,
}

impl Occurrence {
    pub fn names(&self, case: &str) -> bool {
        self.cases.contains(case)
    }

    /// Whether this is the crash that it lists. The file format quotes a crash by its wording.
    pub fn describes(&self, tool_failure: &ToolFailure) -> bool {
        matches!(&self.symptom, Symptom::Crash(text) if tool_failure.to_string().contains(text))
    }

    /// Whether this is the wrong value that it lists. A doubtful bug explains no certain failure.
    pub fn has_signs_in(&self, context: FailureContext) -> bool {
        context.wrong.certainty.unwrap_or_default() >= self.deviation.certainty
            && self.deviation.signs.as_ref().is_some_and(|signs| signs.are_in(context))
    }

    /// Whether it is of this deviation, and that can occur in such a cell.
    pub fn extends_to(&self, id: &str, cell_kind: CellKind) -> bool {
        let Deviation { id: own, signs, .. } = &*self.deviation;
        own == id && signs.as_ref().is_none_or(|signs| signs.allow(cell_kind))
    }

    /// What the shape check finds instead, if that is the symptom.
    pub fn forms(&self) -> Option<&Rule> {
        match &self.symptom {
            Symptom::Finds(rule) => Some(rule),
            Symptom::Crash(_) | Symptom::ExplainedBy(_) | Symptom::Signs => None,
        }
    }

    /// Empty unless the symptom is a wrong value.
    pub fn faults(&self) -> &[Fault] {
        match &self.symptom {
            Symptom::ExplainedBy(faults) => faults,
            Symptom::Finds(_) | Symptom::Crash(_) | Symptom::Signs => &[],
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Deviations(Vec<Occurrence>);

impl Deviations {
    /// A project's own entry replaces the built-in one that has its `id`.
    pub fn load(
        folder: &Folder,
        vocabulary: &Vocabulary,
        functions: &[&str],
    ) -> Result<Self, FileError> {
        let mut all = Vec::<Occurrence>::new();
        for file in folder.read_layers(FILE_NAME)? {
            let mut occurrences = Self::read(&file, vocabulary.clone(), functions)?;
            occurrences.retain(|new| all.iter().all(|old| old.deviation.id != new.deviation.id));
            all.extend(occurrences);
        }
        Ok(Self(all))
    }

    fn read(
        file: &TextFile,
        mut vocabulary: Vocabulary,
        functions: &[&str],
    ) -> Result<Vec<Occurrence>, FileError> {
        let listing: DeviationsFile = file.parse_yaml(FORMAT_VERSION)?;
        vocabulary.define_all(listing.conditions, listing.rules, file)?;
        let reader = OccurrenceReader { file, vocabulary, functions };
        let mut ids = BTreeSet::new();
        let mut occurrences = Vec::new();
        for WrittenDeviation { id, reason, report, certainty, signs, seen, .. } in
            listing.deviations
        {
            if !ids.insert(id.value.clone()) {
                return Err(file.error_at(&id, format!("duplicate deviation `{}`", id.value)));
            }
            let report = report.map(|report| format!(" See {report}")).unwrap_or_default();
            let signs = signs.map(|written| Signs::read(&written, file)).transpose()?;
            let reason = format!("{}{report}", reason.trim());
            let deviation = Arc::new(Deviation { id: id.value, reason, certainty, signs });
            for written in &seen {
                occurrences.push(reader.occurrence(written, deviation.clone())?);
            }
        }
        Ok(occurrences)
    }

    pub fn listed_for(
        &self,
        llvm_major: u32,
        function: &str,
        case: &Case,
        cell: &Cell,
    ) -> Vec<&Occurrence> {
        let applies = |occurrence: &&Occurrence| {
            occurrence.llvm_majors.contains(&llvm_major)
                && (occurrence.names(function)
                    || case.parts.iter().flatten().any(|part| occurrence.names(&part.name)))
                && occurrence.cells.holds_in(cell)
        };
        self.0.iter().filter(applies).collect()
    }

    /// The last version of LLVM that some entry names.
    pub fn newest_version(&self) -> u32 {
        let named = self.0.iter().flat_map(|it| [*it.llvm_majors.start(), *it.llvm_majors.end()]);
        named.filter(|&major| major != u32::MAX).max().unwrap_or(0)
    }

    /// Whether a reproducer is run: everywhere if no deviation names it, and otherwise in the cells
    /// where one was seen, from that version of LLVM on.
    pub fn is_due(&self, case: &str, llvm_major: u32, cell: &Cell) -> bool {
        let mut occurrences = self.0.iter().filter(|occurrence| occurrence.names(case)).peekable();
        occurrences.peek().is_none()
            || occurrences
                .any(|it| *it.llvm_majors.start() <= llvm_major && it.cells.holds_in(cell))
    }

    /// The first that this version of LLVM has, in whichever case and cell, and that passes `test`.
    pub fn find(
        &self,
        llvm_major: u32,
        test: impl Fn(&Occurrence) -> bool,
    ) -> Option<SimilarDeviation> {
        let mut occurrences = self.0.iter().filter(|it| it.llvm_majors.contains(&llvm_major));
        occurrences
            .find(|it| test(it))
            .map(|occurrence| SimilarDeviation::from(&*occurrence.deviation))
    }
}

struct OccurrenceReader<'a> {
    file: &'a TextFile,
    vocabulary: Vocabulary,
    functions: &'a [&'a str],
}

impl OccurrenceReader<'_> {
    fn occurrence(
        &self,
        written: &Spanned<WrittenOccurrence>,
        deviation: Arc<Deviation>,
    ) -> Result<Occurrence, FileError> {
        let WrittenOccurrence { llvm, cases, cells, finds, crash, explained_by } = &written.value;
        let symptom = match (finds, crash, explained_by) {
            (Some(lines), None, None) => Symptom::Finds(self.vocabulary.rule(lines, self.file)?),
            (None, Some(text), None) if !text.trim().is_empty() => Symptom::Crash(text.clone()),
            (None, None, Some(faults)) if !faults.is_empty() => {
                Symptom::ExplainedBy(faults.clone())
            }
            (None, None, None) if deviation.signs.is_some() => Symptom::Signs,
            _ => {
                let message =
                    "say what goes wrong with exactly one of `finds`, `crash` and `explained_by`";
                return Err(self.file.error_at(written, message));
            }
        };
        let no_versions = || self.file.error_at(llvm, "expected versions such as 22, 16-19 or 19+");
        Ok(Occurrence {
            deviation,
            symptom,
            llvm_majors: majors(&llvm.value).ok_or_else(no_versions)?,
            cases: self.cases(cases)?,
            cells: cells.as_ref().map_or(Ok(Condition::always()), |cells| self.condition(cells))?,
        })
    }

    fn condition(&self, text: &Spanned<String>) -> Result<Condition<CellPredicate>, FileError> {
        self.vocabulary.condition(&text.value).map_err(|message| self.file.error_at(text, message))
    }

    /// The names that the glob patterns match. Each has to match some.
    fn cases(&self, patterns: &Lines) -> Result<BTreeSet<String>, FileError> {
        let mut cases = BTreeSet::new();
        for written in patterns.items() {
            let text = &written.value;
            let pattern =
                glob::Pattern::new(text).map_err(|error| self.file.error_at(written, error))?;
            let matching: Vec<_> =
                self.functions.iter().filter(|name| pattern.matches(name)).collect();
            if matching.is_empty() {
                let hint = suggestion(text, self.functions);
                return Err(self.file.error_at(written, format!("no case matches `{text}`{hint}")));
            }
            cases.extend(matching.into_iter().map(|name| (*name).to_owned()));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_one_a_range_or_open_ended() {
        let ranges = ["22", "16-19", "19+", "19-16", "new"].map(majors);
        assert_eq!(ranges, [Some(22..=22), Some(16..=19), Some(19..=u32::MAX), None, None]);
    }
}
