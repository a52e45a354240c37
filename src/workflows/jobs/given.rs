//! Code that the user gives, to be checked in place of llc's: a listing, an object or a bundle, or
//! a host program with bundles in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::isa::canonical_name;
use crate::languages::assembly::{Listing, tidied};
use crate::languages::object::{BadObject, bundles_in, is_binary, unbundled};
use crate::languages::source::Source;
use crate::languages::unnamed::with_numbered_symbols;
use crate::model::triple::switch_in;
use crate::model::{Cell, Denormal};
use crate::support::error::FileError;
use crate::support::files::{decode, read_bytes};
use crate::tools::code_object::disassemble;
use crate::workflows::{Error, Selection, WorkflowContext};

#[derive(Clone)]
pub(in crate::workflows) struct GivenAssembly {
    pub path: PathBuf,
    pub listing: Arc<Listing>,
    /// A host program has one for each of its source files, all for the same chip.
    others: Vec<Arc<Listing>>,
}

impl GivenAssembly {
    pub async fn read(
        context: &WorkflowContext,
        selection: &Selection,
        path: &Path,
    ) -> Result<Self, FileError> {
        let bytes = read_bytes(path)?;
        let texts = if is_binary(&bytes) {
            let is_among = |names: &[String], target_id: &str| {
                let chip = target_id.split(':').next();
                let is_chip =
                    |name: &String| Some(canonical_name(context.targets.mcpu_of(name))) == chip;
                (names.is_empty() || names.iter().any(is_chip)) && suits(target_id, selection)
            };
            let is_wanted = |id: &str| is_among(&selection.targets, id);
            let is_usual = |id: &str| is_wanted(id) && is_among(&selection.projects_targets, id);
            let bundles = bundles_in(&bytes).into_iter();
            let (objects, errors): (Vec<_>, Vec<_>) =
                bundles.map(|it| unbundled(it, &[&is_wanted, &is_usual])).partition_result();
            if objects.is_empty() {
                let error = errors.into_iter().next().unwrap_or(BadObject::OtherMachine);
                return Err(FileError::new(path, error));
            }
            let mut texts = Vec::new();
            for object in objects {
                let text = disassemble(&context.session, &object, selection.waves == [64]).await;
                texts.push(text.map_err(|error| FileError::new(path, error))?);
            }
            texts
        } else {
            vec![tidied(&decode(path, &bytes)?)]
        };
        let mut others: Vec<_> = texts.into_iter().map(|it| Arc::new(Listing::parse(it))).collect();
        let listing = others.remove(0);
        if others.iter().any(|other| other.chip() != listing.chip()) {
            return Err(FileError::new(
                path,
                "it has code for several chips; choose one with --target",
            ));
        }
        Ok(Self { path: path.to_owned(), listing, others })
    }

    pub fn listings(&self) -> impl Iterator<Item = &Arc<Listing>> {
        self.others.iter().chain([&self.listing])
    }

    /// The listing that has the most of the source's functions, under the names that it has for
    /// them.
    pub fn for_source(&self, source: &Source) -> Self {
        let shared =
            |it: &&Arc<Listing>| source.names().filter_map(|name| it.function(name)).count();
        let best = self.listings().max_by_key(shared).unwrap_or(&self.listing);
        let renamed = with_numbered_symbols(&best.text, source);
        let listing = renamed.map_or(best.clone(), |text| Listing::parse(text).into());
        Self { path: self.path.clone(), listing, others: Vec::new() }
    }

    /// Source has to be compiled as the code was. Its descriptors fill in the request.
    pub fn as_it_was_built(&self, selection: &Selection) -> Selection {
        let (mut selection, listing) = (selection.clone(), &self.listing);
        if selection.waves.is_empty() && listing.declares("wavefront_size32", 0) {
            selection.waves.push(64);
        }
        if selection.denormals.is_empty() {
            let flushes =
                ["32", "16_64"].map(|it| listing.declares(&format!("float_denorm_mode_{it}"), 0));
            selection.denormals.push(match flushes {
                [true, true] => Denormal::PreserveSignAll,
                [true, false] => Denormal::PreserveSign,
                [false, _] => Denormal::Ieee,
            });
        }
        selection
    }

    /// It was made for one cell, and would raise false alarms in the others.
    /// `of_functions` is a chip to go by if every function names its own.
    pub fn cells(
        &self,
        context: &WorkflowContext,
        selection: &Selection,
        of_functions: Option<String>,
    ) -> Result<Vec<Cell>, Error> {
        let (mut selection, stated) = (selection.clone().in_one_mode(), self.listing.chip());
        if selection.targets.is_empty() {
            let nameless =
                || FileError::new(&self.path, "it does not name its chip; give --target");
            let usual = selection.projects_targets.iter().exactly_one().ok().cloned();
            let chip = stated.map(Into::into).or(of_functions).or(usual);
            selection.targets.push(chip.ok_or_else(nameless)?);
        }
        let cells = selection.cells(&context.targets, |name| context.is_chip(name))?;
        let is_other = |cell: &&Cell| Some(canonical_name(&cell.target.mcpu)) != stated;
        if let Some((stated, cell)) = stated.zip(cells.iter().find(is_other)) {
            let message =
                format!("this code is for {stated}, not for --target {}", cell.target.name);
            return Err(FileError::new(&self.path, message).into());
        }
        Ok(cells)
    }
}

/// Whether no feature of `--mattr` contradicts a target ID.
fn suits(target_id: &str, selection: &Selection) -> bool {
    let mut features = selection.feature_lists.iter().flat_map(|list| list.split(','));
    features.all(|signed| match signed.split_at_checked(1) {
        Some((sign, feature)) => switch_in(target_id, feature).is_none_or(|on| on == (sign == "+")),
        None => true,
    })
}
