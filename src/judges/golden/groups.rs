//! Which cells share a prefix in a golden.
//!
//! A block is written once for a group of cells, and a group serves many functions. So that a new
//! chip changes no line of another, a function keeps its blocks until some of its code changes.
//! A new cell joins a group if it agrees with all of that group's blocks, and else gets its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::GoldenBlock;
use crate::isa::generation;
use crate::support::text::join;

/// Such as `gfx900/ieee/sdag`. It need not name a target that exists today.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellKey {
    /// First, so that older chips sort first.
    generation: Option<u32>,
    pub text: String,
}

impl CellKey {
    pub fn new(text: String) -> Self {
        Self { generation: text.split('/').next().and_then(generation), text }
    }
}

pub(super) type Cells = BTreeSet<CellKey>;

/// The blocks of one function.
#[derive(Clone, Debug, Default)]
pub(super) struct GoldenBlocks {
    /// Each with its prefix, in the order of the file.
    pub placed: Vec<(String, Arc<GoldenBlock>)>,
    /// Those of the cells that are in none of these groups.
    pub loose: BTreeMap<CellKey, Arc<GoldenBlock>>,
}

/// The cells of each prefix.
#[derive(Clone, Debug, Default)]
pub(super) struct PrefixGroups(pub BTreeMap<String, Cells>);

impl PrefixGroups {
    /// Leaves no cell loose, and no group unused.
    pub fn place(&mut self, functions: &mut [GoldenBlocks]) {
        for (prefix, cells) in &mut self.0 {
            cells.extend(take_agreeing(prefix, functions));
        }
        for GoldenBlocks { placed, loose } in functions.iter_mut() {
            let shared = by_block(std::mem::take(loose)).into_iter();
            placed.extend(shared.map(|(block, cells)| (self.prefix_of(cells), block)));
        }
        let placed = functions.iter().flat_map(|blocks| &blocks.placed);
        let used: BTreeSet<_> = placed.map(|(prefix, _)| prefix).collect();
        self.0.retain(|prefix, _| used.contains(prefix));
    }

    /// A new group is named after the cells with which it starts.
    fn prefix_of(&mut self, cells: Cells) -> String {
        if let Some((prefix, _)) = self.0.iter().find(|(_, members)| **members == cells) {
            return prefix.clone();
        }
        let names = join(cells.iter().map(|cell| &cell.text), " ");
        let first_target = names.split('/').next().unwrap_or_default();
        let name = |digest: blake3::Hash| format!("{first_target}-{:.6}", digest.to_hex());
        let mut digest = blake3::hash(names.as_bytes());
        while self.0.contains_key(&name(digest).to_uppercase()) {
            digest = blake3::hash(digest.as_bytes());
        }
        let prefix = name(digest).to_uppercase();
        self.0.insert(prefix.clone(), cells);
        prefix
    }
}

/// Removes the loose cells that have this prefix's block in every function that uses it.
fn take_agreeing(prefix: &str, functions: &mut [GoldenBlocks]) -> Cells {
    let mut users: Vec<_> = functions
        .iter_mut()
        .filter_map(|GoldenBlocks { placed, loose }| {
            Some((&placed.iter().find(|(used, _)| used == prefix)?.1, loose))
        })
        .collect();
    let candidates = users.first().into_iter().flat_map(|(_, loose)| loose.keys());
    let agreeing: Cells = candidates
        .filter(|cell| users.iter().all(|(block, loose)| loose.get(cell) == Some(block)))
        .cloned()
        .collect();
    for (_, loose) in &mut users {
        loose.retain(|cell, _| !agreeing.contains(cell));
    }
    agreeing
}

fn by_block(by_cell: BTreeMap<CellKey, Arc<GoldenBlock>>) -> Vec<(Arc<GoldenBlock>, Cells)> {
    let mut shared: Vec<(_, Cells)> = Vec::new();
    for (cell, block) in by_cell {
        match shared.iter_mut().find(|(other, _)| *other == block) {
            Some((_, cells)) => cells.extend([cell]),
            None => shared.push((block, [cell].into())),
        }
    }
    shared
}
