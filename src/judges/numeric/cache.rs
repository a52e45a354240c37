//! Verdicts that outlast a run. Those of one listing are read and written together.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::launch::SuspectedFault;
use super::subject::TargetConfig;
use crate::languages::assembly::without_chip;
use crate::model::{Failure, Fault, NumericPass, Outcome, Search, WrongValue};

/// Keeps bytes for later runs of this very build of gfxcheck, and shows them to no other.
pub(crate) trait VerdictStore: Sync {
    fn read(&self, key: &blake3::Hash) -> Option<Vec<u8>>;
    fn write(&self, key: &blake3::Hash, bytes: Vec<u8>);
}

/// All that the verdicts on a listing depend on.
#[derive(Clone, Copy)]
pub(super) struct KeyParts<'a> {
    pub ir: &'a str,
    pub listing: &'a str,
    pub respelled: &'a BTreeMap<String, String>,
    pub config: &'a TargetConfig,
    pub llvm_major: u32,
    pub search: &'a Search,
}

impl KeyParts<'_> {
    pub fn key(self) -> blake3::Hash {
        let Self { ir, listing, respelled, config, llvm_major, search } = self;
        // The chip counts by its configuration, so that equal code for two alike is judged once.
        let listing = without_chip(listing);
        let settings =
            format!("{:?}", (config, llvm_major, search, respelled, ir.len(), listing.len()));
        let mut key = blake3::Hasher::new();
        key.update(settings.as_bytes()).update(ir.as_bytes()).update(listing.as_bytes()).finalize()
    }
}

/// An outcome, and what the kernel itself does wrong in the launches that were discarded.
pub(crate) type Diagnosed = (Outcome, Vec<SuspectedFault>);

#[derive(Clone, Serialize, Deserialize)]
enum CachedVerdict {
    Pass(Box<NumericPass>),
    Wrong(Box<WrongValue>),
    Unverified(String),
}

#[derive(Default)]
struct ListingVerdicts {
    /// By the function, and the faults that were excused.
    verdicts: BTreeMap<String, (CachedVerdict, Vec<SuspectedFault>)>,
    has_grown: bool,
}

/// What is new is archived when this is dropped.
pub(crate) struct VerdictCache<'a> {
    store: &'a dyn VerdictStore,
    entries: Mutex<HashMap<blake3::Hash, ListingVerdicts>>,
}

impl<'a> VerdictCache<'a> {
    pub fn new(store: &'a dyn VerdictStore) -> Self {
        Self { store, entries: Mutex::default() }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<blake3::Hash, ListingVerdicts>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, key: blake3::Hash, query: &str) -> Option<Diagnosed> {
        let mut entries = self.entries();
        let entry = entries.entry(key).or_insert_with(|| {
            let kept = self.store.read(&key).and_then(|it| serde_json::from_slice(&it).ok());
            ListingVerdicts { verdicts: kept.unwrap_or_default(), has_grown: false }
        });
        let (verdict, faults) = entry.verdicts.get(query)?.clone();
        let outcome = match verdict {
            CachedVerdict::Pass(pass) => Outcome::NumericPass(pass),
            CachedVerdict::Wrong(wrong) => Outcome::wrong(*wrong),
            CachedVerdict::Unverified(reason) => Outcome::Unverified(reason),
        };
        Some((outcome, faults))
    }

    pub(super) fn keep(&self, key: blake3::Hash, query: String, (outcome, faults): &Diagnosed) {
        let verdict = match outcome.clone() {
            Outcome::NumericPass(pass) => CachedVerdict::Pass(pass),
            Outcome::Fail(Failure::WrongValue(wrong)) => CachedVerdict::Wrong(wrong),
            Outcome::Unverified(reason) => CachedVerdict::Unverified(reason),
            _ => return,
        };
        let mut entries = self.entries();
        let entry = entries.entry(key).or_default();
        entry.verdicts.insert(query, (verdict, faults.clone()));
        entry.has_grown = true;
    }
}

/// What tells one verdict on a listing from another.
pub(super) fn query(function: &str, symbol: &str, excused: &[Fault], diagnoses: bool) -> String {
    format!("{function:?} {symbol:?} {excused:?} {diagnoses}")
}

impl Drop for VerdictCache<'_> {
    fn drop(&mut self) {
        for (key, entry) in self.entries().iter().filter(|(_, entry)| entry.has_grown) {
            if let Ok(bytes) = serde_json::to_vec(&entry.verdicts) {
                self.store.write(key, bytes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::languages::arguments::ToolArguments;
    use crate::model::{Cell, Denormal, Pins, Replay, Selector, Target, Tuning};

    #[test]
    fn each_part_of_the_key_matters() {
        let on = |chip| Cell::new(Target::of_chip(chip).into(), Denormal::Ieee, Selector::Sdag);
        let (cell, search) = (on("gfx900"), Search::default());
        let cells = [
            on("gfx906"),
            Cell { selector: Selector::Gisel, ..cell.clone() },
            Cell { denormal: Denormal::PreserveSign, ..cell.clone() },
            Cell { tuning: Tuning { wave: Some(64), ..Tuning::default() }, ..cell.clone() },
        ];
        let config_of =
            |cell: &Cell, flags: &str| TargetConfig::new(cell, &ToolArguments::parse([flags]));
        let relaxed = config_of(&cell, "-fp-contract=fast");
        let (config, cells) = (&config_of(&cell, ""), cells.each_ref().map(|it| config_of(it, "")));
        let searches = [
            Search { samples: 1, ..search.clone() },
            Search { seed: 1, ..search.clone() },
            Search { replay: Some(Replay::Arguments(Vec::new())), ..search.clone() },
            Search { pins: Pins { grid: Some([1; 3]), ..Pins::default() }, ..search.clone() },
        ];
        let [respelled, encoded] = &[BTreeMap::new(), BTreeMap::from([Default::default()])];
        let base =
            KeyParts { ir: "ab", listing: "c", respelled, config, llvm_major: 22, search: &search };
        let others = [
            base,
            KeyParts { ir: "ax", ..base },
            KeyParts { listing: "x", ..base },
            KeyParts { listing: ".amdgcn_target amdgcn-amd-amdhsa--gfx900", ..base },
            KeyParts { listing: ".amdgcn_target amdgcn-amd-amdpal--gfx900", ..base },
            KeyParts { ir: "a", listing: "bc", ..base },
            KeyParts { respelled: encoded, ..base },
            KeyParts { llvm_major: 21, ..base },
            KeyParts { config: &relaxed, ..base },
        ];
        let cells = cells.iter().map(|config| KeyParts { config, ..base });
        let searches = searches.iter().map(|search| KeyParts { search, ..base });
        assert!(cells.chain(searches).chain(others).map(KeyParts::key).all_unique());
        assert_ne!(query("f", "f", &[], false), query("f", "f", &[Fault::Fused], false));
    }
}
