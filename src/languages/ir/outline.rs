//! Where a module's functions and attribute groups are.

use std::collections::HashMap;
use std::ops::Range;

use super::lexer::{Token, tokens};

pub(crate) struct Outline<'t> {
    pub tokens: Vec<Token<'t>>,
    pub definitions: Vec<Definition<'t>>,
    /// The tokens between the braces of each `attributes #N = { ... }`.
    attribute_groups: HashMap<&'t str, Range<usize>>,
}

/// A `define`. Ranges index the module's tokens.
pub(crate) struct Definition<'t> {
    pub name: &'t str,
    /// From `define` up to the name.
    pub head: Range<usize>,
    /// Between the parentheses.
    pub parameters: Range<usize>,
    /// Between the braces.
    pub body: Range<usize>,
}

impl Definition<'_> {
    /// The name as llc emits it: without escapes, or the `\01` that only turns mangling off.
    pub fn symbol(&self) -> String {
        let (mut rest, mut bytes) =
            (self.name.strip_prefix("\\01").unwrap_or(self.name), Vec::new());
        while let Some((plain, escaped)) = rest.split_once('\\') {
            let byte = escaped.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.extend(plain.bytes().chain([byte.unwrap_or(b'\\')]));
            rest = if byte.is_some() {
                &escaped[2..]
            } else {
                escaped.strip_prefix('\\').unwrap_or(escaped)
            };
        }
        crate::support::text::lossy(&[&bytes, rest.as_bytes()].concat())
    }
}

impl<'t> Outline<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut outline = Self {
            tokens: tokens(text),
            definitions: Vec::new(),
            attribute_groups: HashMap::new(),
        };
        let mut index = 0;
        while let Some(token) = outline.tokens.get(index) {
            match token.text {
                "define" => {
                    if let Some(definition) = outline.definition(index) {
                        index = definition.body.end;
                        outline.definitions.push(definition);
                    }
                }
                "attributes" => {
                    if let (Some(id), Some(group)) =
                        (outline.tokens.get(index + 1), outline.enclosed(index, "{"))
                    {
                        outline.attribute_groups.insert(id.text, group);
                    }
                }
                _ => {}
            }
            index += 1;
        }
        outline
    }

    fn definition(&self, start: usize) -> Option<Definition<'t>> {
        let (name_index, name) = (start..self.tokens.len())
            .find_map(|index| Some((index, self.tokens[index].global_name()?)))?;
        let parameters = self.enclosed(name_index, "(")?;
        let body = self.enclosed(parameters.end, "{")?;
        Some(Definition { name, head: start..name_index, parameters, body })
    }

    /// What stands between the next `opener` and its partner.
    fn enclosed(&self, from: usize, opener: &str) -> Option<Range<usize>> {
        let open = from + self.tokens[from..].iter().position(|token| token.text == opener)?;
        let mut depth = 0;
        let length = self.tokens[open..].iter().position(|token| {
            depth += token.nesting();
            depth == 0
        })?;
        Some(open + 1..open + length)
    }

    /// The tokens of a function's attributes, its groups included.
    pub fn attributes(&self, definition: &Definition) -> Vec<&'t str> {
        let written = &self.tokens[definition.parameters.end + 1..definition.body.start - 1];
        let expanded =
            written.iter().flat_map(|token| match self.attribute_groups.get(token.text) {
                Some(group) => &self.tokens[group.clone()],
                None => std::slice::from_ref(token),
            });
        expanded.map(|token| token.text).collect()
    }
}
