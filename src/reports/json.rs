//! The file that `--json` writes and `report` reads: results format 1.
//!
//! This flat record is a promise to scripts. Fields may be added, and none changes its meaning.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::model::{
    Attachments, Basis, Bits, Cause, Certainty, Change, ChangeKind, Check, Conclusion, Coverage,
    Form, FormsShown, Gap, Gates, Judgement, KernelFault, NumericPass, Outcome, PartialCell,
    Recorded, Recording, Report, Reproduction, ResourceChange, Scope, Shape, ShardRecord,
    ShownInput, SimilarDeviation, SinceBaseline, Status, StopReason, Subject, ToolchainInfo, Trend,
    Values, Witness, WitnessTrace, WrongBehaviour, WrongValue,
};
use crate::support::error::FileError;
use crate::support::files::{decode, read_at_most};
use crate::support::text::short_digest;

const SCHEMA: u32 = 1;
/// A run writes far more than it reads: about 1.6 kB for each result.
const MAX_BYTES: u64 = 2 << 30;

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub(super) struct ResultsFile<Results> {
    schema: u32,
    toolchain: ToolchainInfo,
    /// Release 0.1.0 wrote none of the next four.
    conclusion: Option<Conclusion>,
    reason: Option<String>,
    decided: Option<usize>,
    gates: Option<Gates>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    incomplete: bool,
    baseline: Option<ToolchainInfo>,
    shard: Option<ShardRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unselected: Vec<String>,
    results: Results,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    listings: Listings,
}

/// Makes each record as it is written, so that a large report is not in memory twice.
pub(super) struct Records<'a>(&'a Report);

impl Serialize for Records<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report) = self;
        let record =
            |result| Record { blocking: report.is_blocking(result), ..Record::new(result) };
        serializer.collect_seq(report.results.iter().map(record))
    }
}

/// Source and assembly, each text once, by its digest.
type Listings = BTreeMap<String, Arc<str>>;

/// docs/results.md explains each field.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    suite: Option<String>,
    file: String,
    function: Option<String>,
    demangled: Option<String>,
    run_line: Option<usize>,
    line: Option<usize>,
    #[serde(flatten)]
    cell: PartialCell,
    check: Check,
    status: Status,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    blocking: bool,
    shape: Option<Shape>,
    rule: Option<String>,
    forms: Option<Vec<Form>>,
    mnemonics: Option<Vec<String>>,
    instructions: Option<Vec<String>>,
    witness: Option<WitnessRecord>,
    values: Option<ValuesRecord>,
    trace: Option<Vec<String>>,
    samples: Option<usize>,
    basis: Option<Basis>,
    coverage: Option<Coverage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<Gap>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    faults: Vec<KernelFault>,
    assumptions: Option<Vec<String>>,
    cause: Option<Cause>,
    certainty: Option<Certainty>,
    fingerprint: Option<String>,
    deviation: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other_causes: Vec<CauseRecord>,
    change: Option<ChangeKind>,
    diff: Option<String>,
    previous: Option<Status>,
    trend: Option<Trend>,
    #[serde(default, skip_serializing_if = "ResourceChange::is_empty")]
    resources: ResourceChange,
    previous_assembly: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rewritten: Vec<String>,
    source: Option<String>,
    assembly: Option<String>,
    message: Option<String>,
    ran: Option<String>,
    command: Option<String>,
}

/// A further failure of a function. The first has the same fields in the record itself.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub(super) struct CauseRecord {
    cause: Option<Cause>,
    certainty: Option<Certainty>,
    fingerprint: Option<String>,
    deviation: Option<String>,
    message: String,
    witness: WitnessRecord,
    trace: Vec<String>,
    assumptions: Vec<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
struct WitnessRecord {
    inputs: Vec<String>,
    got: String,
    allowed: Vec<String>,
    launch: Option<String>,
    place: Option<String>,
    replay: Option<Recording>,
}

#[derive(Serialize, Deserialize)]
struct ValuesRecord {
    inputs: Vec<String>,
    /// By their places.
    results: IndexMap<String, String>,
}

pub(super) fn write(report: &Report, to: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *to, &ResultsFile::new(report))?;
    writeln!(to)
}

pub(crate) fn read(path: &Path) -> Result<Report, FileError> {
    #[derive(Deserialize)]
    struct SchemaOnly {
        schema: u32,
    }
    let text = decode(path, &read_at_most(path, MAX_BYTES)?)?;
    let malformed = |error: serde_json::Error| {
        FileError::at(path, error.line(), format!("these are not gfxcheck's results: {error}"))
    };
    let SchemaOnly { schema } = serde_json::from_str(&text).map_err(malformed)?;
    if schema != SCHEMA {
        let message = format!("schema {schema} is unknown; this gfxcheck reads up to {SCHEMA}");
        return Err(FileError::new(path, message));
    }
    serde_json::from_str(&text).map(ResultsFile::into_report).map_err(malformed)
}

impl<'a> ResultsFile<Records<'a>> {
    pub fn new(report: &'a Report) -> Self {
        let (verdict, gates) = (report.verdict(), report.gates);
        let mut document = Self {
            schema: SCHEMA,
            toolchain: report.toolchain.clone(),
            conclusion: Some(verdict.conclusion()),
            reason: verdict.reason(),
            decided: Some(report.share().decided),
            gates: (gates.strict || gates.min_decided.is_some()).then_some(gates),
            incomplete: report.incomplete,
            baseline: report.baseline.clone(),
            shard: report.shard.clone().map(|shard| ShardRecord { strict: gates.strict, ..shard }),
            unselected: report.unselected.clone(),
            results: Records(report),
            listings: Listings::new(),
        };
        report.results.iter().for_each(|result| document.add_listings_of(result));
        document
    }

    /// The texts that its record refers to.
    pub fn add_listings_of(&mut self, Judgement { attachments, since_baseline, .. }: &Judgement) {
        let previous = since_baseline.iter().flat_map(|since| &since.previous_assembly);
        let texts = attachments.source.iter().chain(&attachments.assembly).chain(previous);
        self.listings.extend(texts.map(|text| (key_of(text), text.clone())));
    }
}

fn key_of(listing: &Arc<str>) -> String {
    short_digest(listing.as_bytes())
}

impl ResultsFile<Vec<Record>> {
    /// The verdict is worked out again. What was interrupted is merely incomplete by now.
    fn into_report(self) -> Report {
        let Self { toolchain, incomplete, baseline, shard, unselected, results, listings, .. } =
            self;
        let has_no_verdict =
            matches!(self.conclusion, Some(Conclusion::Error | Conclusion::NotApplicable));
        let stop_reason =
            has_no_verdict.then(|| StopReason::Error(self.reason.unwrap_or_default()));
        let mut gates = self.gates.unwrap_or_default();
        gates.strict |= shard.as_ref().is_some_and(|shard| shard.strict);
        let judgement = |record: Record| record.into_judgement(&listings, baseline.is_some());
        let results = results.into_iter().map(judgement).collect();
        Report { toolchain, incomplete, stop_reason, gates, baseline, shard, unselected, results }
    }
}

impl Record {
    pub fn new(result: &Judgement) -> Self {
        let Judgement { subject, outcome, attachments, since_baseline, .. } = result;
        let wrong = outcome.wrong_value();
        Self {
            suite: subject.suite.clone(),
            file: subject.file.clone(),
            function: subject.function().map(Into::into),
            demangled: subject
                .function_name()
                .filter(|it| subject.function() != Some(it))
                .map(Into::into),
            run_line: subject.run_line(),
            line: subject.line,
            cell: subject.cell.clone(),
            check: subject.check,
            status: outcome.status(),
            blocking: false,
            shape: subject.shape(),
            rule: attachments.rule.clone(),
            forms: attachments.forms.as_ref().map(|forms| forms.names.clone()),
            mnemonics: attachments
                .forms
                .as_ref()
                .map(|it| it.mnemonics.clone())
                .filter(|it| !it.is_empty()),
            instructions: attachments.forms.as_ref().map(|forms| forms.instructions.clone()),
            witness: wrong.map(|wrong| WitnessRecord::new(&wrong.witness)),
            values: outcome.numeric_pass().and_then(|it| it.values.as_deref()).map(Into::into),
            trace: wrong.map(|wrong| wrong.trace.lines()),
            samples: outcome.numeric_pass().map(|pass| pass.samples),
            basis: outcome.numeric_pass().and_then(|pass| pass.basis),
            coverage: outcome.numeric_pass().and_then(|pass| pass.coverage),
            gaps: result.gaps().to_vec(),
            faults: attachments.faults.clone(),
            assumptions: outcome.assumptions().map(<[String]>::to_vec),
            cause: wrong.and_then(|wrong| wrong.cause.clone()),
            certainty: wrong.and_then(|wrong| wrong.certainty),
            fingerprint: wrong.and_then(|wrong| wrong.fingerprint.clone()),
            deviation: result.deviation().map(Into::into),
            other_causes: wrong.iter().flat_map(|wrong| &wrong.others).map(Into::into).collect(),
            change: result.change().map(|change| change.kind),
            diff: result.change().map(|change| change.diff.clone()),
            previous: since_baseline.as_ref().and_then(|since| since.previous),
            trend: result.trend(),
            resources: since_baseline.as_ref().map(|it| it.resources.clone()).unwrap_or_default(),
            previous_assembly: since_baseline
                .as_ref()
                .and_then(|it| it.previous_assembly.as_ref())
                .map(key_of),
            rewritten: attachments.rewritten.clone(),
            source: attachments.source.as_ref().map(key_of),
            assembly: attachments.assembly.as_ref().map(key_of),
            message: Some(result.message()).filter(|message| !message.is_empty()),
            ran: attachments.ran.clone(),
            command: attachments.rerun.clone(),
        }
    }

    fn into_judgement(self, listings: &Listings, is_of_diff: bool) -> Judgement {
        let scope = match (self.function, self.run_line) {
            (Some(name), _) => Scope::Function { name, shape: self.shape },
            (None, Some(number)) => Scope::RunLine(number),
            (None, None) => Scope::File,
        };
        let Self { suite, file, line, cell, check, .. } = self;
        let change = self.change.map(|kind| Change {
            kind,
            forms: None,
            diff: self.diff.unwrap_or_default(),
        });
        let assumptions = self.assumptions.unwrap_or_default();
        let recorded = Recorded {
            status: self.status,
            message: self.message,
            deviation: self.deviation.clone(),
            numeric_pass: self.samples.map(|samples| NumericPass {
                samples,
                basis: self.basis,
                coverage: self.coverage,
                gaps: self.gaps,
                assumptions: assumptions.clone(),
                has_results: true,
                values: self.values.map(|values| Box::new(values.into())),
            }),
            wrong_value: self.witness.map(|witness| WrongValue {
                trace: WitnessTrace::Recorded(self.trace.unwrap_or_default()),
                assumptions,
                certainty: self.certainty,
                fingerprint: self.fingerprint,
                looks_like: self.deviation.map(similar_deviation),
                others: self.other_causes.into_iter().map(Into::into).collect(),
                ..WrongValue::new(WrongBehaviour::Value, witness.into_witness(), self.cause)
            }),
            change: change.clone(),
        };
        let [mnemonics, instructions] =
            [self.mnemonics, self.instructions].map(Option::unwrap_or_default);
        let attachments = Attachments {
            source: self.source.and_then(|key| listings.get(&key).cloned()),
            assembly: self.assembly.and_then(|key| listings.get(&key).cloned()),
            configuration: None,
            resources: None,
            rule: self.rule,
            rewritten: self.rewritten,
            forms: self.forms.map(|names| FormsShown { names, mnemonics, instructions }),
            ran: self.ran,
            rerun: self.command,
            faults: self.faults,
        };
        let Self { previous, status, .. } = self;
        let by_statuses = || Trend::between(previous.unwrap_or(status), status, check);
        let since = SinceBaseline {
            previous,
            trend: self.trend.unwrap_or_else(by_statuses),
            change,
            previous_assembly: self.previous_assembly.and_then(|key| listings.get(&key).cloned()),
            resources: self.resources,
        };
        Judgement {
            subject: Subject { suite, file, line, scope, cell, check },
            outcome: Outcome::Recorded(Box::new(recorded)),
            notes: Vec::new(),
            attachments,
            since_baseline: is_of_diff.then(|| Box::new(since)),
        }
    }
}

impl From<&WrongValue> for CauseRecord {
    fn from(wrong: &WrongValue) -> Self {
        Self {
            cause: wrong.cause.clone(),
            certainty: wrong.certainty,
            fingerprint: wrong.fingerprint.clone(),
            deviation: wrong.looks_like.as_ref().map(|it| it.id.clone()),
            message: wrong.behaviour.to_string(),
            witness: WitnessRecord::new(&wrong.witness),
            trace: wrong.trace.lines(),
            assumptions: wrong.assumptions.clone(),
        }
    }
}

impl From<CauseRecord> for WrongValue {
    fn from(record: CauseRecord) -> Self {
        let CauseRecord { cause, certainty, fingerprint, trace, assumptions, .. } = record;
        let own =
            Self::new(WrongBehaviour::Other(record.message), record.witness.into_witness(), cause);
        let looks_like = record.deviation.map(similar_deviation);
        let trace = WitnessTrace::Recorded(trace);
        Self { certainty, fingerprint, trace, assumptions, looks_like, ..own }
    }
}

/// The reason is stored only as part of the message.
fn similar_deviation(id: String) -> SimilarDeviation {
    SimilarDeviation { id, reason: String::new() }
}

impl WitnessRecord {
    fn new(witness: &Witness) -> Self {
        Self {
            inputs: witness.shown_input.inputs_in_hex(),
            got: witness.got.hex.clone(),
            allowed: witness.allowed_in_hex(),
            launch: witness.shown_input.launch.clone(),
            place: witness.place.clone(),
            replay: match &witness.reproduction {
                Reproduction::Launch(recording) => Some(recording.clone()),
                Reproduction::Arguments | Reproduction::Search => None,
            },
        }
    }

    fn into_witness(self) -> Witness {
        Witness {
            shown_input: shown_input(self.inputs, self.launch),
            got: bits(self.got),
            allowed: self.allowed.into_iter().map(bits).collect(),
            place: self.place,
            reproduction: self.replay.map(Reproduction::Launch).unwrap_or_default(),
            ..Witness::default()
        }
    }
}

impl From<&Values> for ValuesRecord {
    fn from(Values { shown_input, results }: &Values) -> Self {
        let results = results.iter().map(|(place, value)| (place.clone(), value.hex.clone()));
        Self { inputs: shown_input.inputs_in_hex(), results: results.collect() }
    }
}

impl From<ValuesRecord> for Values {
    fn from(ValuesRecord { inputs, results }: ValuesRecord) -> Self {
        let results = results.into_iter().map(|(place, hex)| (place, bits(hex))).collect();
        Self { shown_input: shown_input(inputs, None), results }
    }
}

/// Names and decimals are stored only as part of the message.
fn bits(hex: String) -> Bits {
    Bits { hex, decimal: Vec::new() }
}

fn shown_input(inputs: Vec<String>, launch: Option<String>) -> ShownInput {
    let inputs = inputs.into_iter().map(|hex| (String::new(), bits(hex))).collect();
    ShownInput { inputs, launch, ..ShownInput::default() }
}
