//! Works out what is compared with what, and names each side by what sets it apart.

use std::sync::Arc;

use itertools::Itertools;

use crate::languages::source::SourceFunction;
use crate::model::{Cell, PartialCell, Target};
use crate::tools::session::Session;
use crate::workflows::intake::{FileKind, TranslationUnit};
use crate::workflows::{Error, Selection, WorkflowContext};

#[derive(Clone)]
pub(super) struct Side {
    pub session: Arc<Session>,
    pub cell: Cell,
    /// Otherwise a function that names its own chip is compiled for that.
    pub overrides_chip: bool,
    pub name: String,
}

impl Side {
    /// The chip that a function gets in place of the cell's. Source names none of its own.
    pub fn own_chip(&self, unit: &TranslationUnit, function: &SourceFunction) -> Option<String> {
        let is_source = matches!(unit.kind, FileKind::Source(_));
        unit.own_chip(function).filter(|_| !self.overrides_chip && !is_source)
    }
}

/// The same comparisons, each once, on one chip.
pub(super) fn moved_to(target: &Arc<Target>, pairs: &[[Side; 2]]) -> Vec<[Side; 2]> {
    let moved = |side: Side| Side { cell: Cell { target: target.clone(), ..side.cell }, ..side };
    let pairs = pairs.iter().map(|sides| named(sides.clone().map(moved)));
    pairs.unique_by(|sides| sides.clone().map(|side| side.name)).collect()
}

/// The first side against each of the others. If only the chip is left open, that goes for each
/// of the default chips by itself.
pub(super) fn pairs(
    contexts: &[WorkflowContext],
    selection: &Selection,
) -> Result<Vec<[Side; 2]>, Error> {
    let selection = selection.clone().in_one_mode();
    let is_chip = |name: &str| contexts.iter().any(|context| context.is_chip(name));
    let mut cells = selection.cells(&contexts[0].targets, is_chip)?;
    let is_open = selection.targets.is_empty();
    let is_known =
        |cell: &Cell| contexts.iter().all(|it| it.toolchain().knows_chip(&cell.target.mcpu));
    cells.retain(|cell| !is_open || is_known(cell));
    let by_chip: Vec<_> = cells.chunk_by(|a, b| a.target.name == b.target.name).collect();
    let varies_on_a_chip = contexts.len() > 1 || by_chip.iter().any(|cells| cells.len() > 1);
    let overrides_chip = !(is_open && varies_on_a_chip);
    let mut pairs = Vec::new();
    for cells in if overrides_chip { vec![&cells[..]] } else { by_chip } {
        let sides = cells.iter().cartesian_product(contexts).map(|(cell, context)| Side {
            session: context.session.clone(),
            cell: cell.clone(),
            overrides_chip,
            name: String::new(),
        });
        let sides = sides.collect_vec();
        pairs.extend(sides[1..].iter().map(|other| named([sides[0].clone(), other.clone()])));
    }
    if pairs.is_empty() {
        let advice =
            "give two of --target, --llc, --denormal, --isel, --opt-level, --wave or --mattr";
        return Err(Error::Request(format!("there is only one side to compare; {advice}")));
    }
    Ok(pairs)
}

fn named(sides: [Side; 2]) -> [Side; 2] {
    let [first, second] = sides.each_ref().map(|side| (&side.cell, &side.session.toolchain));
    let names = [(first, second), (second, first)].map(|((cell, llc), (other, other_llc))| {
        let differing = PartialCell {
            target: Some(cell.target.name.clone()),
            denormal: Some(cell.denormal).filter(|&it| it != other.denormal),
            selector: Some(cell.selector).filter(|&it| it != other.selector),
            tuning: cell.tuning.among([&other.tuning].into_iter()),
        };
        match (llc.llc == other_llc.llc, llc.version == other_llc.version) {
            (true, _) => differing.to_string(),
            (false, false) => format!("{differing} llc {}", llc.version),
            (false, true) => format!("{differing} {}", llc.llc.display()),
        }
    });
    [0, 1].map(|side| Side { name: names[side].clone(), ..sides[side].clone() })
}
