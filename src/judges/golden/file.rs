//! A golden: a FileCheck file with one prefix for each group of cells that share some output.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use super::Block;
use crate::model::{Cell, generation};
use crate::support::data::TextFile;
use crate::support::error::FileError;
use crate::support::text::join;
use crate::support::yaml::unknown_version;

const FORMAT_VERSION: u32 = 1;
const HEADER: &str = "; gfxcheck golden, format ";
const GROUP: &str = "; group ";

/// Such as `gfx900/ieee/sdag`. It need not name a target that exists today.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct CellKey {
    /// First, so that older chips sort first.
    generation: Option<u32>,
    text: String,
}

impl CellKey {
    fn new(text: String) -> Self {
        Self { generation: text.split('/').next().and_then(generation), text }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Golden {
    functions: BTreeMap<String, BTreeMap<CellKey, Arc<Block>>>,
}

impl Golden {
    pub fn parse(file: &TextFile) -> Result<Self, FileError> {
        let error = |index: usize, message: &str| FileError::at(&file.path, index + 1, message);
        match file
            .text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix(HEADER)?.trim().parse().ok())
        {
            Some(FORMAT_VERSION) => {}
            Some(version) => return Err(error(0, &unknown_version(version, FORMAT_VERSION))),
            None => {
                return Err(error(0, &format!("a golden starts with `{HEADER}{FORMAT_VERSION}`")));
            }
        }
        let mut groups = HashMap::new();
        let mut blocks: Vec<(usize, &str, Block)> = Vec::new();
        for (index, line) in file.text.lines().enumerate() {
            if let Some((prefix, cells)) =
                line.strip_prefix(GROUP).and_then(|group| group.split_once(" = "))
            {
                groups.insert(prefix, cells);
            } else if let Some((prefix, _)) =
                line.split_once("-LABEL:").filter(|_| !line.starts_with(';'))
            {
                blocks.push((index, prefix, Block(vec![line[prefix.len()..].to_owned()])));
            } else if !line.starts_with(';') && !line.trim().is_empty() {
                let continued = blocks
                    .last_mut()
                    .and_then(|(_, prefix, block)| Some((line.strip_prefix(*prefix)?, block)));
                let (directive, block) = continued.ok_or_else(|| {
                    error(index, "expected a directive with the prefix of the LABEL above")
                })?;
                block.0.push(directive.to_owned());
            }
        }
        let mut golden = Self::default();
        for (index, prefix, block) in blocks {
            let cells = groups
                .get(prefix)
                .ok_or_else(|| error(index, "no `; group` line lists this prefix's cells"))?;
            let function =
                block.function().ok_or_else(|| error(index, "this LABEL names no function"))?;
            let by_cell = golden.functions.entry(function.to_owned()).or_default();
            let block = Arc::new(block);
            for cell in cells.split_whitespace() {
                if by_cell.insert(CellKey::new(cell.to_owned()), block.clone()).is_some() {
                    return Err(error(
                        index,
                        &format!("this function already has a block for {cell}"),
                    ));
                }
            }
        }
        Ok(golden)
    }

    pub fn block(&self, function: &str, cell: &Cell) -> Option<&Block> {
        self.functions.get(function)?.get(&CellKey::new(cell.to_string())).map(Arc::as_ref)
    }

    /// `None` forgets what was recorded.
    pub fn record(&mut self, function: &str, cell: &Cell, block: Option<Block>) {
        let by_cell = self.functions.entry(function.to_owned()).or_default();
        let cell = CellKey::new(cell.to_string());
        match block {
            Some(block) => by_cell.insert(cell, Arc::new(block)),
            None => by_cell.remove(&cell),
        };
    }

    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// The file's text, with just these functions, in this order.
    pub fn render<'a>(&self, functions: impl Iterator<Item = &'a str>) -> String {
        let mut groups = BTreeMap::new();
        let mut checks = String::new();
        for by_cell in functions.filter_map(|function| self.functions.get(function)) {
            for (block, cells) in sharing_cells(by_cell) {
                let prefix = groups.entry(cells).or_insert_with_key(|cells| prefix_for(cells));
                checks.push('\n');
                checks.push_str(&block.lines(prefix));
            }
        }
        let mut text = format!(
            "{HEADER}{FORMAT_VERSION}\n\
             ; Written by `gfxcheck bless`. A cell is checked with --match-full-lines \
             and the prefixes of its groups.\n"
        );
        for (cells, prefix) in &groups {
            let _ = writeln!(
                text,
                "{GROUP}{prefix} = {}",
                join(cells.iter().map(|cell| &cell.text), " ")
            );
        }
        text + &checks
    }
}

fn sharing_cells(by_cell: &BTreeMap<CellKey, Arc<Block>>) -> Vec<(&Block, Vec<&CellKey>)> {
    let mut groups: Vec<(&Block, Vec<_>)> = Vec::new();
    for (cell, block) in by_cell {
        match groups.iter_mut().find(|(shared, _)| **shared == **block) {
            Some((_, cells)) => cells.push(cell),
            None => groups.push((block, vec![cell])),
        }
    }
    groups
}

/// Depends on the cells alone, so that a change to one function leaves the other blocks alone.
fn prefix_for(cells: &[&CellKey]) -> String {
    let names = join(cells.iter().map(|cell| &cell.text), " ");
    let first_target = names.split('/').next().unwrap_or_default();
    format!("{first_target}-{}", &blake3::hash(names.as_bytes()).to_hex()[..6]).to_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::assembly::{Code, Language};
    use crate::model::{Denormal, Selector, Status, Target};

    #[test]
    fn cells_share_a_block_and_are_judged_by_it_when_read_back() {
        let cell = |chip| Cell {
            target: Arc::new(Target::without_facts(chip)),
            denormal: Denormal::Ieee,
            selector: Selector::Sdag,
        };
        let code = |body| Code::new(Language::Assembly, "f", body);
        let mut golden = Golden::default();
        for chip in ["gfx1030", "gfx900"] {
            golden.record("f", &cell(chip), Some(Block::recording(&code("v_nop\n"))));
        }
        let text = golden.render(["f"].into_iter());
        assert!(text.contains(" = gfx900/ieee/sdag gfx1030/ieee/sdag\n"), "{text}");
        let golden = Golden::parse(&TextFile { path: "g".into(), text }).unwrap();
        let status = |body, chip| golden.judge("", &code(body), &cell(chip), 22).status();
        assert_eq!(status("v_nop\n", "gfx900"), Status::Pass);
        assert_eq!(status("s_nop 0\n", "gfx900"), Status::Fail);
        assert_eq!(status("v_nop\n", "gfx803"), Status::Skipped);
    }
}
