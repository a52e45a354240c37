//! Reads attributes and attached metadata.

use itertools::Itertools;

use super::cursor::name_of;
use super::{Cursor, Parsed};
use crate::languages::ir::lexer::Token;
use crate::languages::ir::{Attribute, Attributes, Convention, FloatClasses, Metadata, Operand};

impl Cursor<'_> {
    /// Adds one attribute, or all of a group.
    pub fn attribute(&mut self, into: &mut Attributes) -> Parsed<()> {
        let Some(&token) = self.tokens.first() else { return Err(self.unexpected()) };
        if token.text.starts_with('#') {
            return self.group(into);
        }
        self.next();
        let attribute = match (token.text, self.peek()) {
            (key, _) if key.starts_with('"') => self.text_attribute(token),
            ("align", "=" | "(") => {
                let is_enclosed = self.next() == "(";
                let bytes = self.number()?;
                is_enclosed.then(|| self.next());
                Attribute::Align(bytes)
            }
            ("align", _) => Attribute::Align(self.number()?),
            (name, "(") => self.applied_attribute(name)?,
            (word, _) => Attribute::Word(word.to_owned()),
        };
        into.0.push(attribute);
        Ok(())
    }

    /// llc takes a group that the file never defines as empty.
    fn group(&mut self, into: &mut Attributes) -> Parsed<()> {
        if !self.is_defined() {
            self.next();
            return Ok(());
        }
        self.defined(|cursor| {
            cursor.expect("{")?;
            while !cursor.eat("}") {
                cursor.attribute(into)?;
            }
            Ok(())
        })
    }

    fn text_attribute(&mut self, key: Token) -> Attribute {
        let value = self.eat("=").then(|| self.skip().first()).flatten();
        Attribute::Text {
            key: name_of(key.text),
            value: value.map(|value| name_of(value.text)).unwrap_or_default(),
            span: key.offset..value.unwrap_or(&key).end(),
        }
    }

    fn applied_attribute(&mut self, name: &str) -> Parsed<Attribute> {
        let passing = name.parse();
        if passing.is_err() && !["range", "nofpclass"].contains(&name) {
            let arguments = self.skip().iter().map(|token| token.text).join(" ");
            return Ok(Attribute::Applied { name: name.to_owned(), arguments });
        }
        self.expect("(")?;
        let attribute = match (passing, name) {
            (Ok(passing), _) => Attribute::Passed(passing, self.ty()?),
            (_, "range") => {
                let (ty, start) = (self.ty()?, self.word()?);
                self.expect(",")?;
                Attribute::Range(ty, [start, self.word()?])
            }
            _ => Attribute::NoFpClass(self.float_classes()?),
        };
        self.expect(")")?;
        Ok(attribute)
    }

    fn float_classes(&mut self) -> Parsed<FloatClasses> {
        let mut classes = FloatClasses::empty();
        while self.peek() != ")" {
            let named = FloatClasses::from_name(&self.peek().to_ascii_uppercase());
            let numbered = self.peek().parse().ok().and_then(FloatClasses::from_bits);
            classes |= named.or(numbered).ok_or_else(|| self.unexpected())?;
            self.next();
        }
        Ok(classes)
    }

    /// What stands before the result type of a function or a call.
    pub fn qualifiers(&mut self) -> Parsed<(Convention, Attributes)> {
        let (mut convention, mut attributes) = (Convention::C, Attributes::default());
        while !self.is_at_type() {
            let word = self.peek();
            if word.starts_with("amdgpu_") || word.starts_with("spir_") || word.ends_with("cc") {
                convention = self.word()?;
            } else if word.starts_with('!') {
                self.attachment(&mut Metadata::default())?;
            } else {
                self.attribute(&mut attributes)?;
            }
        }
        Ok((convention, attributes))
    }

    /// The attributes between a type and its value.
    pub fn value_attributes(&mut self) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while self.is_at_attribute() {
            self.attribute(&mut attributes)?;
        }
        Ok(attributes)
    }

    /// `!name !3`, or `!name !{...}`.
    pub fn attachment(&mut self, into: &mut Metadata) -> Parsed<()> {
        let name = self.next().trim_start_matches('!');
        if Metadata::MEANINGFUL.contains(&name) {
            let node = if self.is_defined() { self.defined(Self::node) } else { self.node() };
            into.0.push((name.to_owned(), node?));
        } else {
            self.next();
            if ["{", "("].contains(&self.peek()) {
                self.skip();
            }
        }
        Ok(())
    }

    fn node(&mut self) -> Parsed<Vec<Operand>> {
        self.eat("distinct");
        self.expect("!")?;
        self.expect("{")?;
        let members = self.list("}", |cursor| {
            if cursor.is_at_type() {
                return cursor.operand().map(Some);
            }
            cursor.skip();
            Ok(None)
        })?;
        Ok(members.into_iter().flatten().collect())
    }
}
