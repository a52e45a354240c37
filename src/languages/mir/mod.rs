//! Parses MIR: the documents of a file, the functions in them, and their instructions.

mod function;
mod instruction;
mod register;
mod symbol;

use std::ops::Range;

pub(crate) use function::{MachineBlock, MachineFunction, StackObject};
pub(crate) use instruction::{MirAccess, MirInstruction, MirOperand, opcode};
pub(crate) use register::{LowLevelType, RegisterFile, RegisterOperand, RegisterSpan, WordRange};
pub(crate) use symbol::{MirRelocation, MirSymbol};

/// The YAML document of one machine function. Ranges are byte offsets in the file.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub name: String,
    pub span: Range<usize>,
    /// The lines below `body:`.
    pub body: Range<usize>,
}

pub(crate) fn documents(text: &str) -> Vec<Document> {
    let mut documents = Vec::new();
    let mut current = Document { name: String::new(), span: 0..0, body: 0..0 };
    let (mut offset, mut in_body) = (0, false);
    for line in text.split_inclusive('\n') {
        let end = offset + line.len();
        if line.starts_with("---") {
            let next = Document { name: String::new(), span: offset..offset, body: 0..0 };
            documents.push(std::mem::replace(&mut current, next));
        } else if let Some(name) = line.strip_prefix("name:") {
            let name = name.split(" #").next().unwrap_or_default();
            current.name = name.trim().trim_matches(['\'', '"']).to_owned();
        }
        if line.starts_with("body:") {
            (in_body, current.body) = (true, end..end);
        } else if in_body && line.starts_with(char::is_whitespace) {
            current.body.end = end;
        } else {
            in_body = false;
        }
        (offset, current.span.end) = (end, end);
    }
    documents.push(current);
    documents.retain(|document| !document.name.is_empty());
    documents
}

/// The IR that a file starts with, or nothing.
pub(crate) fn embedded_module(text: &str) -> String {
    let lines = text.lines().skip_while(|line| !line.starts_with("--- |")).skip(1);
    let lines = lines.take_while(|line| line.is_empty() || line.starts_with(' '));
    lines.flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect()
}
