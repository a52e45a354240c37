//! A digest of all that decides a run's results besides llc, so that shards of different runs are not merged.

use super::Context;
use super::discover::Inputs;
use super::schedule::Job;
use crate::support::data;
use crate::support::data::Folder;
use crate::support::files::read_bytes;
use crate::support::text::short_digest;

pub(crate) fn plan_digest<T>(context: &Context, inputs: &Inputs, jobs: &[Job<T>]) -> String {
    let mut digests = Vec::new();
    let mut add = |bytes: &[u8]| digests.extend(blake3::hash(bytes).as_bytes());
    add(format!("{} {:?} {:?}", env!("CARGO_PKG_VERSION"), context.selection, context.search)
        .as_bytes());
    jobs.iter().for_each(|job| add(format!("{} {}", job.label, job.weight).as_bytes()));
    inputs.test_files.iter().for_each(|path| add(&read_bytes(path).unwrap_or_default()));
    let goldens =
        data::GOLDEN.or_project().subfolder(&format!("llvm-{}", context.session.llvm_major()));
    let mut folders = vec![data::TARGETS.or_project()];
    for chosen in &inputs.suites {
        folders.push(chosen.suite.folder.clone());
        folders.extend(goldens.as_ref().and_then(|goldens| goldens.subfolder(&chosen.suite.name)));
        chosen.lowered.iter().for_each(|file| add(file.source.text.as_bytes()));
    }
    folders.iter().flat_map(texts_in).for_each(|text| add(text.as_bytes()));
    short_digest(digests)
}

/// A file that cannot be read has no part in a run that got this far.
fn texts_in(folder: &Folder) -> impl Iterator<Item = String> {
    folder.names().into_iter().flatten().filter_map(|name| Some(folder.read(&name).ok()??.text))
}
