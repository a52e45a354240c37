//! A golden: a FileCheck file with one prefix for each group of cells that share some output.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;

use super::GoldenBlock;
use super::groups::{CellKey, GoldenBlocks, PrefixGroups};
use crate::model::Cell;
use crate::support::error::FileError;
use crate::support::folder::TextFile;
use crate::support::text::join;
use crate::support::yaml::unknown_version;

const FORMAT_VERSION: u32 = 1;
const HEADER: &str = "; gfxcheck golden, format ";
const GROUP: &str = "; group ";

#[derive(Clone, Debug, Default)]
pub(crate) struct Golden {
    groups: PrefixGroups,
    functions: BTreeMap<String, GoldenBlocks>,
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
        let mut golden = Self::default();
        let mut blocks: Vec<(usize, &str, GoldenBlock)> = Vec::new();
        for (index, line) in file.text.lines().enumerate() {
            if let Some((prefix, cells)) =
                line.strip_prefix(GROUP).and_then(|group| group.split_once(" = "))
            {
                let cells = cells.split_whitespace().map(|cell| CellKey::new(cell.to_owned()));
                golden.groups.0.insert(prefix.to_owned(), cells.collect());
            } else if let Some((prefix, _)) =
                line.split_once("-LABEL:").filter(|_| !line.starts_with(';'))
            {
                blocks.push((index, prefix, GoldenBlock(vec![line[prefix.len()..].to_owned()])));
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
        for (index, prefix, block) in blocks {
            let cells = (golden.groups.0.get(prefix))
                .ok_or_else(|| error(index, "no `; group` line lists this prefix's cells"))?;
            let function =
                block.function().ok_or_else(|| error(index, "this LABEL names no function"))?;
            if let Some(cell) = cells.iter().find(|cell| golden.find(function, cell).is_some()) {
                let message = format!("this function already has a block for {}", cell.text);
                return Err(error(index, &message));
            }
            let blocks = golden.functions.entry(function.to_owned()).or_default();
            blocks.placed.push((prefix.to_owned(), Arc::new(block)));
        }
        Ok(golden)
    }

    pub fn block(&self, function: &str, cell: &Cell) -> Option<&GoldenBlock> {
        self.find(function, &CellKey::new(cell.to_string()))
    }

    fn find(&self, function: &str, cell: &CellKey) -> Option<&GoldenBlock> {
        let GoldenBlocks { placed, loose } = self.functions.get(function)?;
        let in_group = placed.iter().find(|(prefix, _)| self.groups.0[prefix].contains(cell));
        in_group.map(|(_, block)| block).or_else(|| loose.get(cell)).map(Arc::as_ref)
    }

    /// `None` forgets what was recorded.
    pub fn record(&mut self, function: &str, cell: &Cell, block: Option<GoldenBlock>) {
        let cell = CellKey::new(cell.to_string());
        let is_change = self.find(function, &cell).is_some();
        let GoldenBlocks { placed, loose } = self.functions.entry(function.to_owned()).or_default();
        // The cells of a function whose code changes are grouped anew.
        for (prefix, block) in placed.extract_if(.., |_| is_change) {
            loose.extend(self.groups.0[&prefix].iter().map(|cell| (cell.clone(), block.clone())));
        }
        match block {
            Some(block) => loose.insert(cell, Arc::new(block)),
            None => loose.remove(&cell),
        };
    }

    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// The file's text, with just these functions, in this order.
    pub fn render<'a>(mut self, functions: impl Iterator<Item = &'a str>) -> String {
        let mut functions: Vec<_> =
            functions.filter_map(|function| self.functions.remove(function)).collect();
        self.groups.place(&mut functions);
        let mut text = format!(
            "{HEADER}{FORMAT_VERSION}\n\
             ; Written by `gfxcheck bless`. A cell is checked with --match-full-lines \
             and the prefixes of its groups.\n"
        );
        for (prefix, cells) in self.groups.0.iter().sorted_by_key(|(_, cells)| *cells) {
            let cells = join(cells.iter().map(|cell| &cell.text), " ");
            let _ = writeln!(text, "{GROUP}{prefix} = {cells}");
        }
        for (prefix, block) in functions.iter().flat_map(|blocks| &blocks.placed) {
            text.extend(["\n", &block.lines(prefix)]);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::assembly::{Code, Language};
    use crate::model::{Denormal, Selector, Status, Target};

    #[test]
    fn cells_share_a_block_and_are_judged_by_it_when_read_back() {
        let cell = |chip| Cell {
            target: Arc::new(Target::of_chip(chip)),
            denormal: Denormal::Ieee,
            selector: Selector::Sdag,
            tuning: Default::default(),
        };
        let code = |body| Code::new(Language::Assembly, "f", body);
        let mut golden = Golden::default();
        for chip in ["gfx1030", "gfx900"] {
            golden.record("f", &cell(chip), Some(GoldenBlock::recording(&code("v_nop\n"))));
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
