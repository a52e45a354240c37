//! `gfxcheck report`: puts the results of shards, or of whole runs, together.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;

use crate::model::{Report, Shard, ShardRecord};
use crate::support::error::FileError;

/// Shards have to be all there, once each, and of one run. `reports` is not empty.
pub(crate) fn merge(reports: Vec<(&Path, Report)>) -> Result<Report, FileError> {
    for (path, report) in &reports {
        if let Some(stop_reason) = &report.stop_reason {
            return Err(FileError::new(
                path,
                format!("this run came to no verdict: {stop_reason}"),
            ));
        }
    }
    ensure_one_run(&reports)?;
    ensure_each_shard_once(&reports)?;
    let first = &reports[0].1;
    let mut merged = Report::new(first.toolchain.clone(), Vec::new());
    merged.baseline = first.baseline.clone();
    let mut unselected = IndexSet::new();
    let (mut placed, mut subjects) = (Vec::new(), HashSet::new());
    for (path, report) in reports {
        let mut of_whole_run = report.results.iter().filter(|_| report.shard.is_none());
        if let Some(doubled) = of_whole_run.find(|result| !subjects.insert(result.subject.clone()))
        {
            return Err(FileError::new(path, format!("{} is given twice", doubled.subject)));
        }
        let jobs = report.shard.map_or(vec![(0, report.results.len())], |record| record.jobs);
        let places = jobs.into_iter().flat_map(|(place, count)| std::iter::repeat_n(place, count));
        placed.extend(places.zip(report.results));
        unselected.extend(report.unselected);
        merged.incomplete |= report.incomplete;
        merged.gates = merged.gates.and(report.gates);
    }
    merged.unselected = unselected.into_iter().collect();
    placed.sort_by_key(|(place, _)| *place);
    merged.results = placed.into_iter().map(|(_, result)| result).collect();
    merged.order_run_lines();
    Ok(merged)
}

fn ensure_one_run(reports: &[(&Path, Report)]) -> Result<(), FileError> {
    let (first_path, first) = (reports[0].0.display(), &reports[0].1);
    let run_of = |report: &Report| {
        report.shard.as_ref().map(|record| (record.shard.count, record.plan.clone()))
    };
    let baseline_of = |report: &Report| report.baseline.as_ref().map(|old| old.build.clone());
    for (path, report) in reports {
        let problem = if !report.toolchain.is_same_build(&first.toolchain) {
            let [own, other] = [report, first].map(|report| &report.toolchain.version);
            format!("it comes from another toolchain (llc {own}) than {first_path} (llc {other})")
        } else if baseline_of(report) != baseline_of(first) {
            format!("it is not compared with the same older llc as {first_path}")
        } else if run_of(report) != run_of(first) {
            format!("it is no shard of the same run as {first_path}: the flags or the files differ")
        } else {
            continue;
        };
        return Err(FileError::new(path, problem));
    }
    Ok(())
}

fn ensure_each_shard_once(reports: &[(&Path, Report)]) -> Result<(), FileError> {
    let mut seen = HashSet::new();
    for (path, report) in reports {
        let Some(ShardRecord { shard, jobs, .. }) = &report.shard else { continue };
        if !seen.insert(shard.index) {
            return Err(FileError::new(path, format!("shard {shard} is given twice")));
        }
        let promised = jobs.iter().try_fold(0_usize, |sum, (_, count)| sum.checked_add(*count));
        if promised != Some(report.results.len()) {
            return Err(FileError::new(path, "some of the shard's results are missing"));
        }
    }
    let (path, first) = &reports[0];
    let count = first.shard.as_ref().map_or(0, |record| record.shard.count);
    match (1..=count).find(|index| !seen.contains(index)).map(|index| Shard { index, count }) {
        Some(shard) => Err(FileError::new(path, format!("shard {shard} of this run is missing"))),
        None => Ok(()),
    }
}
