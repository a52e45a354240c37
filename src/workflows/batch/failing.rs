//! What `--failed` remembers: the jobs that failed when they last ran from this folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::support::files::write_atomically;
use crate::support::text::short_digest;
use crate::tools::cache;
use crate::workflows::jobs::Job;
use crate::workflows::jobs::run_lines::RunLineNumbering;
use crate::workflows::schedule::Task;
use crate::workflows::{CheckRequest, Selection};

#[derive(Default, Serialize, Deserialize)]
struct Failing {
    numbering: Option<RunLineNumbering>,
    /// The scopes in which it failed. A pass in another may have left out what failed.
    scopes: BTreeSet<String>,
}

pub(super) struct FailingJobs {
    by_label: BTreeMap<String, Failing>,
    /// A digest of what this run checks of each job.
    scope: String,
    checks_whole_jobs: bool,
}

impl FailingJobs {
    fn path() -> Option<PathBuf> {
        let here = short_digest(std::env::current_dir().ok()?.as_os_str().as_encoded_bytes());
        Some(cache::folder()?.join(cache::FAILURES).join(here))
    }

    pub fn load(CheckRequest { selection, search, .. }: &CheckRequest, jobs: &[Job]) -> Self {
        let stored =
            Self::path().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let mut failing = Self {
            by_label: stored.unwrap_or_default(),
            scope: short_digest(format!("{selection:?} {search:?}")),
            checks_whole_jobs: *selection == Selection::default() && !search.is_directed(),
        };
        failing.follow_edits(jobs);
        failing
    }

    /// Where the RUN lines of a failing file were edited, any of them may be the one that failed.
    fn follow_edits(&mut self, jobs: &[Job]) {
        let numberings = jobs.iter().filter_map(Job::numbering);
        let current: HashMap<_, _> = numberings.map(|now| (now.file.clone(), now)).collect();
        let is_outdated =
            |then: &RunLineNumbering| current.get(&then.file).is_some_and(|now| now != then);
        let outdated = self
            .by_label
            .extract_if(.., |_, failing| failing.numbering.as_ref().is_some_and(is_outdated));
        let mut scopes_by_file = HashMap::<_, BTreeSet<_>>::new();
        for (_, Failing { numbering, scopes }) in outdated {
            scopes_by_file.entry(numbering.map(|then| then.file)).or_default().extend(scopes);
        }
        for job in jobs {
            if let Some(scopes) = scopes_by_file.get(&job.numbering().map(|now| now.file)) {
                let failing = Failing { numbering: job.numbering(), scopes: scopes.clone() };
                self.by_label.insert(job.label(), failing);
            }
        }
    }

    pub fn contains(&self, label: &str) -> bool {
        self.by_label.contains_key(label)
    }

    pub fn update(&mut self, label: &str, numbering: Option<&RunLineNumbering>, has_failure: bool) {
        let mut scopes = self.by_label.remove(label).unwrap_or_default().scopes;
        scopes.retain(|scope| !self.checks_whole_jobs && *scope != self.scope);
        scopes.extend(has_failure.then(|| self.scope.clone()));
        if !scopes.is_empty() {
            self.by_label
                .insert(label.to_owned(), Failing { numbering: numbering.cloned(), scopes });
        }
    }

    /// Losing this costs a full run next time, and no verdict.
    pub fn save(&self) {
        let path = Self::path().filter(|path| !self.by_label.is_empty() || path.exists());
        if let Some((path, json)) = path.zip(serde_json::to_vec(&self.by_label).ok()) {
            let _ = write_atomically(&path, &json);
        }
    }
}
