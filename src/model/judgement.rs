//! One result of a run: what was checked, its outcome, and what a reader needs to follow it up.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{
    Change, Check, Form, Forms, Gap, KernelFault, Outcome, PartialCell, Resources, Shape,
    SimilarDeviation, SinceBaseline, Skip, Status, Trend, WrongValue,
};
use crate::support::demangle::source_name;

/// How the names of random modules start.
pub(crate) const GENERATED_FILES: &str = "generated-";

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub subject: Subject,
    pub outcome: Outcome,
    pub notes: Vec<Note>,
    pub attachments: Attachments,
    /// Only from `diff`.
    pub since_baseline: Option<Box<SinceBaseline>>,
}

/// One check of one function in one cell, or one RUN line. It is the same in every run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub suite: Option<String>,
    /// As it was named, or relative to the suite.
    pub file: String,
    /// Where the scope starts in the file.
    pub line: Option<usize>,
    pub scope: Scope,
    pub cell: PartialCell,
    pub check: Check,
}

/// The part of a file that was checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// An MLIR function is checked once in each shape.
    Function { name: String, shape: Option<Shape> },
    /// Counted from 1.
    RunLine(usize),
    /// A file whose RUN lines cannot be read.
    File,
}

/// A circumstance that a reader has to know in order to understand the outcome.
#[derive(Clone, Debug)]
pub(crate) enum Note {
    /// The RUN line failed on code that is not for the chip which it names.
    OnGenericCode(Skip),
    /// The outcome is that of an earlier RUN line, whose file this one reads.
    FromEarlierLine,
    NotAssembled(super::NotAssembled),
    /// The crash is that of a known deviation. It is a failure even so.
    Resembles(SimilarDeviation),
    /// This known deviation does not occur, in a version of LLVM for which nothing is recorded.
    DeviationIsGone(String),
    /// In `diff`: the older code was wrong too, but not for this cause.
    NewCause(String),
    /// The baseline has a failure of this function, but not these causes.
    NotInBaseline(Vec<String>),
}

/// What reports show beside an outcome.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attachments {
    pub source: Option<Arc<str>>,
    pub assembly: Option<Arc<str>>,
    /// What llc states about the function outside its code. It is not stored.
    pub configuration: Option<Arc<str>>,
    /// Only for `diff`, which stores the change.
    pub resources: Option<Box<Resources>>,
    /// The line of the case's rule that applies in this cell.
    pub rule: Option<String>,
    pub forms: Option<FormsShown>,
    /// The function's own attributes that were rewritten, so that it is compiled for the cell.
    pub rewritten: Vec<String>,
    /// The llc command or the RUN line that was judged.
    pub ran: Option<String>,
    /// A shell command that repeats the check.
    pub rerun: Option<String>,
    /// The kernel's own, for which the search has discarded launches.
    pub faults: Vec<KernelFault>,
}

#[derive(Clone, Debug)]
pub(crate) struct FormsShown {
    pub names: Vec<Form>,
    /// Those of the forms, and then those that the rule names. Empty in results that were stored
    /// without them.
    pub mnemonics: Vec<String>,
    /// Their instructions, and the multiplies and adds that are left over.
    pub instructions: Vec<String>,
}

impl From<&Forms> for FormsShown {
    fn from(forms: &Forms) -> Self {
        Self { names: forms.names(), mnemonics: forms.mnemonics(), instructions: forms.lines() }
    }
}

impl Judgement {
    pub fn new(subject: Subject, outcome: Outcome, attachments: Attachments) -> Self {
        Self { subject, outcome, notes: Vec::new(), attachments, since_baseline: None }
    }

    pub fn status(&self) -> Status {
        self.outcome.status()
    }

    /// A numeric pass says so if the assembler could not be asked.
    pub fn unless_assembled(mut self, lack: Option<super::NotAssembled>) -> Self {
        let is_pass = matches!(self.outcome, Outcome::NumericPass(_));
        self.notes.extend(lack.filter(|_| is_pass).map(Note::NotAssembled));
        self
    }

    /// The `id` of the known deviation that it is, or looks like.
    pub fn deviation(&self) -> Option<&str> {
        let of_crash = self.notes.iter().find_map(|note| match note {
            Note::Resembles(similar) => Some(similar),
            _ => None,
        });
        let similar = of_crash.or_else(|| self.outcome.wrong_value()?.looks_like.as_ref());
        self.outcome.deviation().or(similar.map(|it| it.id.as_str()))
    }

    /// Wrong code that nothing accounts for: a cause is no known deviation, and is not disputed.
    pub fn is_unexplained_wrong_code(&self) -> bool {
        let mut causes = self.outcome.wrong_value().into_iter().flat_map(WrongValue::causes);
        self.status() == Status::Fail && causes.any(|wrong| !wrong.is_accounted_for())
    }

    /// Only from `diff`.
    pub fn trend(&self) -> Option<Trend> {
        self.since_baseline.as_ref().map(|since| since.trend)
    }

    /// Only a numeric pass has any.
    pub fn gaps(&self) -> &[Gap] {
        self.outcome.numeric_pass().map_or(&[], |pass| &pass.gaps)
    }

    /// Whether it got a verdict without gaps. In `diff`, that takes one from both toolchains.
    pub fn is_decided(&self) -> bool {
        self.status().was_checked()
            && self.gaps().is_empty()
            && self.trend().is_none_or(Trend::is_compared)
    }

    /// The outcome in words, with its notes. A plain pass has none.
    pub fn message(&self) -> String {
        self.notes.iter().fold(self.outcome.to_string(), |message, note| match note {
            Note::OnGenericCode(warning) => format!("{warning}\n{message}"),
            Note::FromEarlierLine => format!("a line whose file it reads failed: {message}"),
            Note::NotAssembled(why) => {
                format!("{message}; not checked that the chip has the instructions: {why}")
            }
            Note::Resembles(similar) => format!("{message}\n{similar}"),
            Note::DeviationIsGone(id) => {
                format!("{message}\nThe known deviation `{id}` does not occur here.").trim().into()
            }
            Note::NewCause(cause) => {
                format!("wrong before too, but now with a new cause: {cause}\n{message}")
            }
            Note::NotInBaseline(causes) => {
                format!("{message}\nNew or changed since the baseline: {}.", causes.join(", "))
            }
        })
    }

    /// How the code differs from the older toolchain's or, outside `diff`, from the recorded one.
    pub fn change(&self) -> Option<&Change> {
        self.since_baseline.as_ref().map_or(self.outcome.change(), |since| since.change.as_ref())
    }
}

impl Subject {
    /// The values of a function that is in no suite.
    pub fn of_function(file: &Path, name: &str, cell: PartialCell) -> Self {
        let (file, name) = (file.to_string_lossy().into_owned(), name.to_owned());
        let scope = Scope::Function { name, shape: None };
        Self { suite: None, file, line: None, scope, cell, check: Check::Numeric }
    }

    pub fn function(&self) -> Option<&str> {
        match &self.scope {
            Scope::Function { name, .. } => Some(name),
            Scope::RunLine(_) | Scope::File => None,
        }
    }

    /// As people know it: demangled, if it is from C++.
    pub fn function_name(&self) -> Option<Cow<'_, str>> {
        self.function().map(source_name)
    }

    pub fn shape(&self) -> Option<Shape> {
        match self.scope {
            Scope::Function { shape, .. } => shape,
            Scope::RunLine(_) | Scope::File => None,
        }
    }

    pub fn run_line(&self) -> Option<usize> {
        match self.scope {
            Scope::RunLine(number) => Some(number),
            Scope::Function { .. } | Scope::File => None,
        }
    }

    /// Whether it is of a random module, which a suite has added to its own cases.
    pub fn is_generated(&self) -> bool {
        self.suite.is_some()
            && self.file.starts_with(GENERATED_FILES)
            && self.file.ends_with(".mlir")
    }

    /// The file, behind its suite if it has one.
    pub fn path(&self) -> String {
        self.suite.as_ref().map_or(self.file.clone(), |suite| format!("{suite}/{}", self.file))
    }

    /// The suite, or else the file: what reports group results under.
    pub fn group(&self) -> &str {
        self.suite.as_ref().unwrap_or(&self.file)
    }
}

/// What was checked, without the cell.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.path())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        match &self.scope {
            Scope::Function { name, .. } => write!(f, " {}, {}", source_name(name), self.check),
            Scope::RunLine(number) => write!(f, " RUN line {number}"),
            Scope::File => Ok(()),
        }
    }
}
