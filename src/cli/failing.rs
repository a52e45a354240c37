//! What `--failed` remembers: the jobs that failed when they last ran from this folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::support::text::short_digest;
use crate::tools::cache;
use crate::workflows::run::Context;
use crate::workflows::run::schedule::{Job, Numbering};

#[derive(Default, Serialize, Deserialize)]
struct Failing {
    numbering: Option<Numbering>,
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

    /// Where the RUN lines of a failing file were edited, any of them may be the one that failed.
    pub fn load<T>(context: &Context, jobs: &[Job<T>]) -> Self {
        let stored =
            Self::path().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let mut by_label: BTreeMap<_, Failing> = stored.unwrap_or_default();
        let numberings = jobs.iter().filter_map(|job| job.numbering.as_ref());
        let current: HashMap<_, _> =
            numberings.map(|numbering| (&numbering.file, numbering)).collect();
        let is_outdated = |_: &String, failing: &mut Failing| {
            failing
                .numbering
                .as_ref()
                .is_some_and(|then| current.get(&then.file).is_some_and(|now| *now != then))
        };
        let mut edited = HashMap::<_, BTreeSet<_>>::new();
        for (_, Failing { numbering, scopes }) in by_label.extract_if(.., is_outdated) {
            edited.entry(numbering.map(|numbering| numbering.file)).or_default().extend(scopes);
        }
        for job in jobs {
            if let Some(scopes) = edited.get(&job.numbering.as_ref().map(|now| now.file.clone())) {
                by_label.insert(
                    job.label.clone(),
                    Failing { numbering: job.numbering.clone(), scopes: scopes.clone() },
                );
            }
        }
        Self {
            by_label,
            scope: short_digest(format!("{:?} {:?}", context.selection, context.search)),
            checks_whole_jobs: context.selection == Default::default()
                && context.search.replay.is_none(),
        }
    }

    pub fn contains(&self, label: &str) -> bool {
        self.by_label.contains_key(label)
    }

    pub fn update(&mut self, label: &str, numbering: Option<&Numbering>, has_failure: bool) {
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
            let _ = crate::support::files::write_atomically(&path, &json);
        }
    }
}
