//! The jobs that `run` and `verify` plan. A job is plain data; performing it compiles and judges.
//!
//! | Module      | One job is                               | One result is           |
//! |-------------|------------------------------------------|-------------------------|
//! | `cases`     | a suite's file in one cell               | one check of one case   |
//! | `functions` | an IR file in one cell                   | one function's values   |
//! | `run_lines` | the RUN lines of a file that share files | one line                |
//!
//! `printed` makes jobs of the second kind for code that a RUN line has printed already.

pub(super) mod cases;
mod configurations;
pub(super) mod functions;
pub(super) mod given;
pub(super) mod group;
mod line_plan;
pub(super) mod printed;
pub(super) mod run_lines;
mod units;

use cases::CasesJob;
use functions::FunctionsJob;
use run_lines::{RunLineNumbering, RunLinesJob};

use super::schedule::Task;
use crate::model::{Judgement, Subject};

pub(super) enum Job {
    Cases(CasesJob),
    Functions(FunctionsJob),
    RunLines(RunLinesJob),
    /// Results that were settled while planning, such as that of a file which cannot be read.
    Settled {
        label: String,
        numbering: Option<RunLineNumbering>,
        results: Vec<Judgement>,
    },
}

impl Job {
    /// What it is going to check.
    pub fn subjects(&self) -> Vec<Subject> {
        match self {
            Self::Cases(job) => job.subjects(),
            Self::Functions(job) => job.subjects(),
            Self::RunLines(job) => job.subjects(),
            Self::Settled { results, .. } => {
                results.iter().map(|result| result.subject.clone()).collect()
            }
        }
    }

    pub fn result_count(&self) -> usize {
        match self {
            Self::Functions(job) => job.function_count(),
            _ => self.subjects().len(),
        }
    }

    /// For a job whose label holds the number of a RUN line.
    pub fn numbering(&self) -> Option<RunLineNumbering> {
        match self {
            Self::RunLines(job) => Some(job.numbering()),
            Self::Settled { numbering, .. } => numbering.clone(),
            Self::Cases(_) | Self::Functions(_) => None,
        }
    }
}

impl Task for Job {
    type Output = Vec<Judgement>;

    fn label(&self) -> String {
        match self {
            Self::Cases(job) => job.label(),
            Self::Functions(job) => job.label(),
            Self::RunLines(job) => job.label(),
            Self::Settled { label, .. } => label.clone(),
        }
    }

    fn weight(&self) -> u64 {
        match self {
            Self::Cases(job) => job.weight(),
            Self::Functions(job) => job.weight(),
            Self::RunLines(job) => job.weight(),
            Self::Settled { .. } => 0,
        }
    }

    async fn perform(self) -> Vec<Judgement> {
        match self {
            Self::Cases(job) => job.perform().await.results,
            Self::Functions(job) => job.perform().await,
            Self::RunLines(job) => job.perform().await,
            Self::Settled { results, .. } => results,
        }
    }
}
