//! Splitting a run into shards, and putting their results together again.

use std::collections::HashSet;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Report, SCHEMA};
use crate::support::error::FileError;
use crate::support::files::read_text;
use crate::workflows::run::schedule::Job;

/// `--shard I/N`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= 10_000)
            .ok_or("expected I/N, with I from 1 to N")
    }
}

/// What a shard's results say about the run that they are part of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ShardRecord {
    #[serde(flatten)]
    pub shard: Shard,
    /// A digest of all shards' jobs, and of the flags and files that decide what each job checks.
    pub plan: String,
    /// It ran with `--strict`, which then holds for the merged results too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// For each finished job, its place in the whole plan and its number of results.
    pub jobs: Vec<(usize, usize)>,
}

impl Shard {
    /// Which jobs are this shard's. Each, heaviest first, goes to the shard that has least so far.
    pub fn members<T>(self, jobs: &[Job<T>]) -> Vec<bool> {
        // Starting llc takes about as long as compiling this many bytes.
        const STARTUP: u64 = 20_000;
        let mut order: Vec<_> = (0..jobs.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(jobs[index].weight));
        let (mut loads, mut members) = (vec![0; self.count], vec![false; jobs.len()]);
        for index in order {
            let lightest = (0..self.count).min_by_key(|&shard| loads[shard]).unwrap_or_default();
            loads[lightest] += jobs[index].weight + STARTUP;
            members[index] = lightest + 1 == self.index;
        }
        members
    }
}

impl Report {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: u32,
        }
        let text = read_text(path)?;
        let malformed = |error: serde_json::Error| {
            FileError::at(path, error.line(), format!("these are not gfxcheck's results: {error}"))
        };
        match serde_json::from_str(&text).map_err(malformed)? {
            Versioned { schema: SCHEMA } => serde_json::from_str(&text).map_err(malformed),
            Versioned { schema } => Err(FileError::new(
                path,
                format!("schema {schema} is unknown; this gfxcheck reads up to {SCHEMA}"),
            )),
        }
    }
}

/// Shards have to be all there, once each, and of one run. `reports` is not empty.
pub(crate) fn merge(reports: Vec<(&Path, Report)>) -> Result<Report, FileError> {
    let (first_path, first) = (reports[0].0, &reports[0].1);
    let run_of = |report: &Report| {
        report.shard.as_ref().map(|record| (record.shard.count, record.plan.clone()))
    };
    let mut seen = HashSet::new();
    for (path, report) in &reports {
        let refuse = |problem: String| Err(FileError::new(path, problem));
        if !report.toolchain.is_same_build(&first.toolchain) {
            return refuse(format!(
                "it comes from another toolchain (llc {}) than {} (llc {})",
                report.toolchain.version,
                first_path.display(),
                first.toolchain.version
            ));
        }
        if run_of(report) != run_of(first) {
            return refuse(format!(
                "it is no shard of the same run as {}: the flags or the files differ",
                first_path.display()
            ));
        }
        if let Some(ShardRecord { shard, jobs, .. }) = &report.shard {
            if !seen.insert(shard.index) {
                return refuse(format!("shard {}/{} is given twice", shard.index, shard.count));
            }
            if jobs.iter().try_fold(0_usize, |sum, (_, count)| sum.checked_add(*count))
                != Some(report.results.len())
            {
                return refuse("some of the shard's results are missing".to_owned());
            }
        }
    }
    if let Some((count, missing)) = run_of(first)
        .and_then(|(count, _)| Some((count, (1..=count).find(|index| !seen.contains(index))?)))
    {
        return Err(FileError::new(
            first_path,
            format!("shard {missing}/{count} of this run is missing"),
        ));
    }
    let mut merged = Report { results: Vec::new(), shard: None, ..first.clone() };
    let (mut placed, mut identities) = (Vec::new(), HashSet::new());
    for (path, report) in reports {
        let is_whole_run = report.shard.is_none();
        if let Some(doubled) = report
            .results
            .iter()
            .find(|result| is_whole_run && !identities.insert(result.identity()))
        {
            return Err(FileError::new(path, format!("{} is given twice", doubled.title())));
        }
        let jobs = report.shard.map_or(vec![(0, report.results.len())], |record| record.jobs);
        placed.extend(
            jobs.into_iter()
                .flat_map(|(place, count)| std::iter::repeat_n(place, count))
                .zip(report.results),
        );
        merged.incomplete |= report.incomplete;
        merged.listings.extend(report.listings);
    }
    placed.sort_by_key(|(place, _)| *place);
    merged.results = placed.into_iter().map(|(_, result)| result).collect();
    merged.order_run_lines();
    Ok(merged)
}
