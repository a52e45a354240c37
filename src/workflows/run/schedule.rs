//! Runs jobs side by side. One task owns the run's state; dropping it ends every job.

use std::ops::ControlFlow;
use std::path::Path;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;

use crate::support::text::short_digest;

pub(crate) struct Job<T> {
    /// What it works on. It names the job in the progress bar, and from one run to the next.
    pub label: String,
    /// A guess at its length that is the same on every machine: bytes of input.
    pub weight: u64,
    /// For a label that holds the number of a RUN line.
    pub numbering: Option<Numbering>,
    work: BoxFuture<'static, T>,
}

/// While this stays the same, so does what the numbers of a file's RUN lines stand for.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Numbering {
    pub file: String,
    digest: String,
}

impl Numbering {
    /// `outline` holds the lines, and how they are grouped into jobs.
    pub fn new(file: &Path, outline: &str) -> Self {
        Self { file: file.to_string_lossy().into_owned(), digest: short_digest(outline) }
    }
}

impl<T> Job<T> {
    pub fn new(label: String, weight: u64, work: impl Future<Output = T> + Send + 'static) -> Self {
        Self { label, weight, numbering: None, work: work.boxed() }
    }

    pub fn numbered(self, numbering: Numbering) -> Self {
        Self { numbering: Some(numbering), ..self }
    }
}

pub(crate) enum Event<'a, T> {
    Started {
        label: &'a str,
    },
    /// `index` is the job's place in the plan.
    Finished {
        index: usize,
        output: T,
    },
}

/// Starts the longest jobs first, so that none is left to run alone at the end.
pub(crate) async fn execute<T: Send + 'static>(
    jobs: Vec<Job<T>>,
    workers: usize,
    mut on_event: impl FnMut(Event<T>) -> ControlFlow<()>,
) {
    let mut waiting: Vec<_> = jobs.into_iter().enumerate().collect();
    waiting.sort_by_key(|(index, job)| (job.weight, std::cmp::Reverse(*index)));
    let mut running = JoinSet::new();
    loop {
        while running.len() < workers
            && let Some((index, job)) = waiting.pop()
        {
            let _ = on_event(Event::Started { label: &job.label });
            running.spawn(job.work.map(move |output| (index, output)));
        }
        match running.join_next().await {
            Some(Ok((index, output))) => {
                if on_event(Event::Finished { index, output }).is_break() {
                    return;
                }
            }
            Some(Err(error)) => std::panic::resume_unwind(error.into_panic()),
            None => return,
        }
    }
}
