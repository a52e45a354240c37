//! What `--failed` remembers: the jobs that failed when they last ran from this folder.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use crate::run::schedule::{Job, Numbering};
use crate::toolchain::cache;

/// By label.
#[derive(Default)]
pub(super) struct FailingJobs(BTreeMap<String, Option<Numbering>>);

impl FailingJobs {
    fn path() -> Option<PathBuf> {
        let here = blake3::hash(std::env::current_dir().ok()?.as_os_str().as_encoded_bytes());
        Some(cache::folder()?.join(cache::FAILURES).join(&here.to_hex()[..32]))
    }

    /// Where the RUN lines of a failing file were edited, any of them may be the one that failed.
    pub fn load<T>(jobs: &[Job<T>]) -> Self {
        let stored = Self::path().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let mut failing = Self(stored.unwrap_or_default());
        let numberings = jobs.iter().filter_map(|job| job.numbering.as_ref());
        let current: HashMap<_, _> = numberings.map(|numbering| (&numbering.file, numbering)).collect();
        let is_outdated = |_: &String, numbering: &mut Option<Numbering>| {
            numbering.as_ref().is_some_and(|then| current.get(&then.file).is_some_and(|now| *now != then))
        };
        let edited: HashSet<_> = failing
            .0
            .extract_if(.., is_outdated)
            .filter_map(|(_, numbering)| Some(numbering?.file))
            .collect();
        let is_edited = |job: &&Job<T>| job.numbering.as_ref().is_some_and(|now| edited.contains(&now.file));
        failing.0.extend(jobs.iter().filter(is_edited).map(|job| (job.label.clone(), job.numbering.clone())));
        failing
    }

    pub fn contains(&self, label: &str) -> bool {
        self.0.contains_key(label)
    }

    pub fn update(&mut self, label: &str, numbering: Option<&Numbering>, has_failure: bool) {
        if has_failure {
            self.0.insert(label.to_owned(), numbering.cloned());
        } else {
            self.0.remove(label);
        }
    }

    /// Losing this costs a full run next time, and no verdict.
    pub fn save(&self) {
        let path = Self::path().filter(|path| !self.0.is_empty() || path.exists());
        if let Some((path, json)) = path.zip(serde_json::to_vec(&self.0).ok()) {
            let _ = crate::files::write_atomically(&path, &json);
        }
    }
}
