//! A listing that the user gives, to be checked in place of llc's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::languages::assembly::Listing;
use crate::languages::source::Source;
use crate::languages::unnamed::with_numbered_symbols;
use crate::model::{Cell, Denormal, Selector, canonical_name};
use crate::support::error::FileError;
use crate::support::files::read_text;
use crate::workflows::{Error, Selection, Workbench};

#[derive(Clone)]
pub(in crate::workflows) struct GivenAssembly {
    pub path: PathBuf,
    pub listing: Arc<Listing>,
}

impl GivenAssembly {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Ok(Self { path: path.to_owned(), listing: Arc::new(Listing::parse(read_text(path)?)) })
    }

    /// With its functions under the names that `source` has for them.
    pub(super) fn for_source(&self, source: &Source) -> Self {
        let renamed = with_numbered_symbols(&self.listing.text, source);
        let listing = renamed.map_or(self.listing.clone(), |text| Listing::parse(text).into());
        Self { path: self.path.clone(), listing }
    }

    /// It was made for one cell, and would raise false alarms in the others.
    /// `of_functions` is a chip to go by if every function names its own.
    pub(super) fn cells(
        &self,
        bench: &Workbench,
        selection: &Selection,
        of_functions: Option<String>,
    ) -> Result<Vec<Cell>, Error> {
        let (mut selection, stated) = (selection.clone(), self.listing.chip());
        if selection.targets.is_empty() {
            let nameless =
                || FileError::new(&self.path, "it does not name its chip; give --target");
            selection.targets.push(stated.map(Into::into).or(of_functions).ok_or_else(nameless)?);
        }
        if selection.denormals.is_empty() {
            selection.denormals.push(Denormal::Ieee);
        }
        if selection.selectors.is_empty() {
            selection.selectors.push(Selector::Sdag);
        }
        let cells = selection.cells(&bench.targets, |name| bench.is_chip(name))?;
        let is_other = |cell: &&Cell| Some(canonical_name(&cell.target.mcpu)) != stated;
        if let Some((stated, cell)) = stated.zip(cells.iter().find(is_other)) {
            let message =
                format!("this code is for {stated}, not for --target {}", cell.target.name);
            return Err(FileError::new(&self.path, message).into());
        }
        Ok(cells)
    }
}
