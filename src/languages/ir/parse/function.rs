//! Reads a function's header and its blocks.

use super::cursor::name_of;
use super::{Cursor, Extent, Parsed};
use crate::languages::ir::lexer::Token;
use crate::languages::ir::{
    Attributes, Block, Convention, Function, Instruction, Metadata, Parameter, Place, Type,
};

/// Hands out the numbers of the values and blocks that have no name.
#[derive(Default)]
struct SlotNumbering(u64);

impl SlotNumbering {
    fn name(&mut self, written: Option<String>) -> String {
        let name = written.unwrap_or_else(|| self.0.to_string());
        self.0 = name.parse().map_or(self.0, |number: u64| number.saturating_add(1));
        name
    }
}

/// The braces of the body, which are the last ones of a definition.
fn body_braces(tokens: &[Token]) -> Option<[usize; 2]> {
    let close = tokens.iter().rposition(|token| token.text == "}")?;
    let mut depth = 0;
    let open = tokens[..=close].iter().rposition(|token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0
    })?;
    Some([open, close])
}

impl Cursor<'_> {
    /// `None` if it lacks a name, or if it is a definition without a body.
    pub fn function(&mut self, extent: Extent) -> Option<Function> {
        let all = self.tokens;
        let name = all.iter().find(|token| token.text.starts_with('@'))?;
        let mut function = Function {
            name: name_of(name.text),
            convention: Convention::C,
            qualifiers: Attributes::default(),
            result: Type::Void,
            parameters: Vec::new(),
            attributes: Attributes::default(),
            metadata: Metadata::default(),
            blocks: Ok(Vec::new()),
            place: None,
        };
        let mut body = &all[..0];
        if all[0].text == "define" {
            let [open, close] = body_braces(all)?;
            function.place = Some(Place {
                first_line: all[0].line,
                last_line: all[close].line,
                span: all[0].offset..all[close].end(),
                body: all[open].end()..all[close].offset,
            });
            (self.tokens, body) = (&all[..open], &all[open + 1..close]);
        }
        let mut numbering = SlotNumbering::default();
        function.blocks = self.header(&mut function, &mut numbering).and_then(|()| {
            self.tokens = body;
            match extent {
                Extent::Whole => self.blocks(&mut numbering),
                Extent::Outline => Err(self.error("an outline")),
            }
        });
        // A copy has no spare room in its lists, and all of a run's outlines wait in memory.
        Some(if extent == Extent::Outline { function.clone() } else { function })
    }

    fn header(&mut self, function: &mut Function, numbering: &mut SlotNumbering) -> Parsed<()> {
        self.next();
        (function.convention, function.qualifiers) = self.qualifiers()?;
        function.result = self.ty()?;
        self.next();
        self.expect("(")?;
        let parameters = self.list(")", |cursor| {
            if cursor.eat("...") {
                return Ok(None);
            }
            let (ty, attributes) = (cursor.ty()?, cursor.value_attributes()?);
            let written = cursor.peek().starts_with('%').then(|| name_of(cursor.next()));
            Ok(Some(Parameter { name: numbering.name(written), ty, attributes }))
        })?;
        let is_variadic = parameters.iter().any(Option::is_none);
        function.parameters = parameters.into_iter().flatten().collect();
        while !self.is_at_end() {
            match self.peek() {
                "personality" | "prefix" | "prologue" => {
                    self.next();
                    self.operand()?;
                }
                "section" | "partition" | "gc" => drop([self.next(), self.next()]),
                name if name.starts_with('!') => self.attachment(&mut function.metadata)?,
                _ => self.attribute(&mut function.attributes)?,
            }
        }
        if is_variadic { Err(self.error("a variadic function")) } else { Ok(()) }
    }

    fn blocks(&mut self, numbering: &mut SlotNumbering) -> Parsed<Vec<Block>> {
        let mut blocks = Vec::new();
        while !["", "uselistorder"].contains(&self.peek()) {
            let written = (self.peek_at(1) == ":").then(|| name_of([self.next(), self.next()][0]));
            let label = numbering.name(written);
            let mut instructions: Vec<Instruction> = Vec::new();
            while !instructions.last().is_some_and(|last| last.operation.is_terminator()) {
                self.skip_debug_records();
                let mut instruction = self.instruction()?;
                if instruction.operation.result_type() != Type::Void {
                    instruction.name = Some(numbering.name(instruction.name));
                }
                instructions.push(instruction);
            }
            blocks.push(Block { label, instructions });
        }
        Ok(blocks)
    }

    fn skip_debug_records(&mut self) {
        while self.peek().starts_with("#dbg_") {
            self.next();
            self.skip();
        }
    }
}
