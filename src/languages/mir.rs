//! Parses the documents and the instructions of a MIR file.

use std::ops::Range;

use crate::support::text::{split_outside_brackets, static_regex};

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

pub(crate) struct MirInstruction<'t> {
    pub results: Vec<&'t str>,
    /// Such as `nnan` and `contract`.
    pub flags: Vec<&'t str>,
    pub opcode: &'t str,
    /// The registers among the explicit operands.
    pub sources: Vec<&'t str>,
    pub text: &'t str,
}

impl<'t> MirInstruction<'t> {
    /// `None` for block headers, live-in lists and comments.
    pub fn parse(line: &'t str) -> Option<Self> {
        let text = line.split(';').next()?.trim();
        let code = text.split(" :: ").next()?;
        let (results, rest) = code.split_once(" = ").unwrap_or(("", code));
        let opcode = opcode(rest)?;
        let (flags, sources) = rest.split_once(opcode)?;
        Some(Self {
            results: registers(results),
            flags: flags.split_whitespace().collect(),
            opcode,
            sources: registers(sources),
            text,
        })
    }
}

/// The first word after the lower-case flags, if it looks like an opcode.
pub(crate) fn opcode(after_results: &str) -> Option<&str> {
    let word = after_results
        .split(' ')
        .find(|word| !word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))?;
    let is_opcode = word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_opcode.then_some(word)
}

fn registers(operands: &str) -> Vec<&str> {
    let explicit = split_outside_brackets(operands, |c| c == ',')
        .filter(|operand| !operand.starts_with("implicit"));
    explicit.filter_map(|operand| Some(static_regex!(r"[%$]\w+").find(operand)?.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_documents_with_a_name_are_functions() {
        let text = "--- |\n  define void @f()\n...\n---\nname: 'f' # why\nbody: |\n  bb.0:\n...\n";
        let [document] = &documents(text)[..] else { panic!("there is one") };
        assert_eq!((document.name.as_str(), &text[document.body.clone()]), ("f", "  bb.0:\n"));
    }

    #[test]
    fn an_instruction_has_results_flags_and_explicit_sources() {
        let line = "%2:_(s32) = nnan nsz G_FMUL %0(s32), $vgpr1, implicit $exec :: (load)";
        let MirInstruction { results, flags, opcode, sources, .. } =
            MirInstruction::parse(line).unwrap();
        assert_eq!((results, flags, opcode), (vec!["%2"], vec!["nnan", "nsz"], "G_FMUL"));
        assert_eq!(sources, ["%0", "$vgpr1"]);
        assert!(MirInstruction::parse("  liveins: $vgpr0").is_none());
    }
}
