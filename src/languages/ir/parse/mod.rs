//! Reads a module. It takes any text: saying whether that is valid IR is llc's job.

mod attributes;
mod cursor;
mod function;
mod hints;
mod instruction;
mod types;
mod values;

use std::collections::HashMap;

use cursor::{Cursor, name_of};

use super::lexer::{Token, tokens};
use super::{Attributes, Global, Module, Unreadable, Value};

type Parsed<T> = Result<T, Unreadable>;

/// The tokens after the `=` of each named type, attribute group and metadata node, which may
/// stand after their uses.
type Definitions<'t> = HashMap<&'t str, &'t [Token<'t>]>;

/// How much of a module is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// Every function's blocks are `Unreadable`. As a tree, they take ten times their text.
    Outline,
}

impl Module {
    pub fn parse(text: &str) -> Self {
        Self::parse_to(Extent::Whole, text)
    }

    pub fn parse_to(extent: Extent, text: &str) -> Self {
        let tokens = tokens(text);
        let mut module = Self::default();
        for token in &tokens {
            module.uses_opaque_pointers |= token.text == "ptr";
            if token.text.starts_with('@') {
                *module.mentions.entry(name_of(token.text)).or_default() += 1;
            }
        }
        let entities = entities(&tokens);
        let definitions = definitions(&entities);
        for entity in entities {
            let mut cursor = Cursor::new(entity, &definitions);
            match cursor.peek() {
                "define" | "declare" => {
                    module.functions.extend(cursor.function(extent).map(Into::into));
                }
                "target" if cursor.peek_at(1) == "triple" => {
                    module.triple = Some(name_of(cursor.peek_at(3)));
                }
                name if name.starts_with('@') && entity.iter().any(|it| it.text == "alias") => {
                    module.aliases.extend(cursor.alias());
                }
                // A use of a variable that could not be read is reported where it stands.
                name if name.starts_with('@') => module.globals.extend(cursor.global()),
                _ => {}
            }
        }
        module
    }
}

/// Splits the module where a function, a variable or another definition starts.
fn entities<'t>(tokens: &'t [Token<'t>]) -> Vec<&'t [Token<'t>]> {
    let mut depth = 0;
    let mut starts = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).map_or("", |next| next.text);
        let is_start = match token.text {
            // Taken at any depth, so that one unclosed bracket does not hide what follows.
            "define" | "declare" => next != ":",
            "attributes" | "target" | "source_filename" | "module" | "uselistorder" => {
                depth == 0 && next != "("
            }
            name => depth == 0 && next == "=" && name.starts_with(['@', '%', '!', '$', '^']),
        };
        if is_start {
            starts.push(index);
            depth = 0;
        }
        depth += token.nesting();
    }
    starts.push(tokens.len());
    starts.windows(2).map(|bounds| &tokens[bounds[0]..bounds[1]]).collect()
}

fn definitions<'t>(entities: &[&'t [Token<'t>]]) -> Definitions<'t> {
    let named = entities.iter().filter_map(|entity| match entity {
        [keyword, name, _, rest @ ..] if keyword.text == "attributes" => Some((name.text, rest)),
        [name, _, rest @ ..] if name.text.starts_with(['%', '!']) => Some((name.text, rest)),
        _ => None,
    });
    named.collect()
}

impl Cursor<'_> {
    /// Its name, and that of its aliasee. One that is an expression is not read.
    fn alias(&mut self) -> Parsed<(String, String)> {
        let name = name_of(self.next());
        while !["alias", ""].contains(&self.next()) {}
        self.ty()?;
        self.expect(",")?;
        match self.operand()?.value {
            Value::Global(aliasee) => Ok((name, aliasee)),
            _ => Err(self.unexpected()),
        }
    }

    fn global(&mut self) -> Parsed<Global> {
        let name = name_of(self.next());
        self.expect("=")?;
        let (mut qualifiers, mut space) = (Attributes::default(), 0);
        while !["global", "constant"].contains(&self.peek()) {
            match self.address_space()? {
                Some(written) => space = written,
                None => self.attribute(&mut qualifiers)?,
            }
        }
        let is_constant = self.next() == "constant";
        let ty = self.ty()?;
        let has_initializer = !["", ","].contains(&self.peek()) && !self.peek().starts_with('#');
        let initializer = has_initializer.then(|| self.value()).transpose()?;
        let mut align = None;
        while !self.is_at_end() {
            if self.next() == "align" {
                align = Some(self.number()?);
            }
        }
        Ok(Global { name, qualifiers, space, is_constant, ty, initializer, align })
    }
}

#[cfg(test)]
mod tests;
