//! Splits a run into shards, in the same way on every machine.
//!
//! This is greedy scheduling by longest processing time first, with a job's weight for its time.

use std::cmp::Reverse;

use crate::model::Shard;
use crate::support::data;
use crate::support::files::read_bytes;
use crate::support::folder::Folder;
use crate::support::text::short_digest;
use crate::workflows::discover::DiscoveredFiles;
use crate::workflows::jobs::Job;
use crate::workflows::schedule::Task;
use crate::workflows::suite::GoldenStore;
use crate::workflows::{CheckRequest, WorkflowContext};

/// Starting llc takes about as long as compiling this many bytes.
const STARTUP_WEIGHT: u64 = 20_000;

/// Which jobs are this shard's. Each, heaviest first, goes to the shard that has least so far.
pub(super) fn members(shard: Shard, weights: &[u64]) -> Vec<bool> {
    let mut order: Vec<_> = (0..weights.len()).collect();
    order.sort_by_key(|&job| Reverse(weights[job]));
    let (mut loads, mut members) = (vec![0; shard.count], vec![false; weights.len()]);
    for job in order {
        let lightest = (0..shard.count).min_by_key(|&index| loads[index]).unwrap_or_default();
        loads[lightest] += weights[job] + STARTUP_WEIGHT;
        members[job] = lightest + 1 == shard.index;
    }
    members
}

/// Covers all that decides the results besides llc, so that shards of two runs are not merged.
pub(super) fn plan_digest(
    context: &WorkflowContext,
    request: &CheckRequest,
    inputs: &DiscoveredFiles,
    jobs: &[Job],
) -> String {
    let mut digests = Vec::new();
    let mut add = |bytes: &[u8]| digests.extend(blake3::hash(bytes).as_bytes());
    let CheckRequest { selection, search, clang_flags, .. } = request;
    clang_flags.iter().for_each(|flag| add(flag.as_bytes()));
    add(format!("{} {selection:?} {search:?}", env!("CARGO_PKG_VERSION")).as_bytes());
    jobs.iter().for_each(|job| add(format!("{} {}", job.label(), job.weight()).as_bytes()));
    inputs.test_files.iter().for_each(|path| add(&read_bytes(path).unwrap_or_default()));
    let goldens = GoldenStore::open(context.session.llvm_major());
    let mut folders = vec![data::TARGETS.or_project()];
    for chosen in &inputs.suites {
        folders.push(chosen.suite.folder.clone());
        folders.extend(goldens.suite_folder(&chosen.suite.name));
        chosen.lowered.iter().for_each(|file| add(file.source.text.as_bytes()));
    }
    folders.iter().flat_map(texts_in).for_each(|text| add(text.as_bytes()));
    short_digest(digests)
}

/// A file that cannot be read has no part in a run that got this far.
fn texts_in(folder: &Folder) -> impl Iterator<Item = String> {
    folder.names().into_iter().flatten().filter_map(|name| Some(folder.read(&name).ok()??.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_heavy_job_is_balanced_by_all_the_light_ones() {
        let of_shard = |index| members(Shard { index, count: 2 }, &[10, 900_000, 10, 10]);
        assert_eq!(of_shard(1), [false, true, false, false]);
        assert_eq!(of_shard(2), [true, false, true, true]);
    }
}
