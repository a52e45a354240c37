//! Reads the attachments that become [`MemoryHints`].

use super::cursor::name_of;
use super::{Cursor, Parsed};
use crate::languages::ir::hints::{ANY_TYPE, MemoryHints};

/// How far below an attachment its strings lie: in a tag of a list, or in the type of a tag.
const DEPTH_OF_NAMES: u32 = 1;

impl Cursor<'_> {
    /// Takes the next attachment if it is a hint, and gives whether it was.
    pub fn hint(&mut self, hints: &mut Option<Box<MemoryHints>>) -> Parsed<bool> {
        let (name, node) = (self.peek(), self.peek_at(1));
        let known = ["!mmra", "!tbaa", "!alias.scope", "!noalias"];
        let is_invariant = ["!invariant.load", "!amdgpu.noclobber"].contains(&name);
        if !is_invariant && !known.contains(&name) {
            return Ok(false);
        }
        self.next();
        let hints = hints.get_or_insert_default();
        let depth = if ["!mmra", "!tbaa"].contains(&name) { DEPTH_OF_NAMES } else { 0 };
        let leaves = self.leaves(depth)?;
        let strings = leaves.iter().filter_map(|it| it.strip_prefix("!\"")).map(name_of);
        let strings: Vec<_> = strings.collect();
        match name {
            "!mmra" => hints.relaxations = strings.as_chunks().0.to_vec(),
            "!tbaa" if strings == [ANY_TYPE; 2] => {}
            "!tbaa" => hints.access_tag = Some(node.to_owned() + &leaves.concat()),
            "!alias.scope" => hints.scopes = leaves,
            "!noalias" => hints.excluded_scopes = leaves,
            _ => hints.is_invariant = true,
        }
        Ok(true)
    }

    /// The strings of a node and the names of the nodes in it, which are opened `depth` deep.
    pub(super) fn leaves(&mut self, depth: u32) -> Parsed<Vec<String>> {
        if self.is_defined() {
            return self.defined(|cursor| cursor.leaves(depth));
        }
        self.eat("distinct");
        self.next();
        if !self.eat("{") {
            return Ok(Vec::new());
        }
        let mut leaves = Vec::new();
        while !self.is_at_end() && !self.eat("}") {
            match (self.is_defined() || self.peek_at(1) == "{", self.peek()) {
                (true, _) if depth > 0 => leaves.extend(self.leaves(depth - 1)?),
                (_, text) if text.len() > 1 && text.starts_with('!') => {
                    leaves.push(self.next().to_owned());
                }
                _ => drop(self.skip()),
            }
        }
        Ok(leaves)
    }
}
