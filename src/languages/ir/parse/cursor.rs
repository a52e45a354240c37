//! A place in the tokens of one definition, and the steps that all parts of the parser take.

use std::str::FromStr;

use super::{Definitions, Parsed, Unreadable};
use crate::languages::ir::lexer::Token;
use crate::support::text::lossy;

/// How deep types and constants may nest.
const MAX_DEPTH: u32 = 64;
/// How many named types one definition may expand. They can double at each level.
const MAX_EXPANSIONS: u32 = 1 << 20;

pub(super) struct Cursor<'t> {
    pub tokens: &'t [Token<'t>],
    definitions: &'t Definitions<'t>,
    /// Of the token that was taken last.
    line: usize,
    depth: u32,
    expansions: u32,
}

impl<'t> Cursor<'t> {
    pub fn new(tokens: &'t [Token<'t>], definitions: &'t Definitions<'t>) -> Self {
        Self { tokens, definitions, line: 0, depth: 0, expansions: 0 }
    }

    pub fn is_at_end(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'t str {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> &'t str {
        self.tokens.get(ahead).map_or("", |token| token.text)
    }

    pub fn next(&mut self) -> &'t str {
        let Some(token) = self.tokens.split_off_first() else { return "" };
        self.line = token.line;
        token.text
    }

    /// Of the next token.
    pub fn line(&self) -> usize {
        self.tokens.first().map_or(self.line, |token| token.line)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        if is_there {
            self.next();
        }
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn error(&self, what: impl Into<String>) -> Unreadable {
        Unreadable { what: what.into(), line: self.line() }
    }

    pub fn unexpected(&self) -> Unreadable {
        match self.peek() {
            "" => self.error("the early end"),
            token => self.error(format!("the IR at `{token}`")),
        }
    }

    /// A number, or a keyword of an enum.
    pub fn word<T: FromStr>(&mut self) -> Parsed<T> {
        let parsed = self.peek().parse().map_err(|_| self.unexpected())?;
        self.next();
        Ok(parsed)
    }

    pub fn number(&mut self) -> Parsed<u64> {
        self.word()
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Takes one token, or if it opens a bracket, all up to its partner.
    pub fn skip(&mut self) -> &'t [Token<'t>] {
        let (all, mut depth) = (self.tokens, 0);
        while let Some(token) = self.tokens.first() {
            depth += token.nesting();
            self.next();
            if depth <= 0 {
                break;
            }
        }
        &all[..all.len() - self.tokens.len()]
    }

    /// Guards a step of recursion.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format!("nesting more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Takes a name such as `%pair`, `#0` or `!3`, and parses what it was defined as.
    pub fn defined<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let definition = *self.definitions.get(self.peek()).ok_or_else(|| self.unexpected())?;
        self.expansions += 1;
        if self.expansions > MAX_EXPANSIONS {
            return Err(self.error("a type of that size"));
        }
        self.next();
        let rest = std::mem::replace(&mut self.tokens, definition);
        let parsed = self.nested(parse);
        self.tokens = rest;
        parsed
    }

    pub fn is_defined(&self) -> bool {
        self.definitions.contains_key(self.peek())
    }
}

/// A name without its sigil, quotes and escapes.
pub(super) fn name_of(token: &str) -> String {
    lossy(&unescaped(token.strip_prefix(['@', '%']).unwrap_or(token)))
}

/// The bytes of a string, in which `\41` is `A`.
pub(super) fn unescaped(token: &str) -> Vec<u8> {
    let (mut rest, mut bytes) = (token.trim_matches('"'), Vec::new());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let byte = escaped.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([byte.unwrap_or(b'\\')]));
        rest = match byte {
            Some(_) => &escaped[2..],
            None => escaped.strip_prefix('\\').unwrap_or(escaped),
        };
    }
    [&bytes, rest.as_bytes()].concat()
}
