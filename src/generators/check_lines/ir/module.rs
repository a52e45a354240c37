//! Splits the IR that a tool printed into the functions to record.

use indexmap::IndexMap;

use super::super::options::ScriptOptions;
use super::super::{Head, RecordedBody};
use crate::model::BadOutput;
use crate::support::text::{join, static_regex};

/// A function's `define`, as far as the options ask for it.
#[derive(PartialEq, Eq)]
pub(in crate::generators::check_lines) struct Define {
    /// From the comment `Function Attrs:` above it.
    pub(super) attributes: Option<String>,
    /// What stands between `define` and the name.
    pub(super) result: String,
    /// From the `(` on.
    pub(super) signature: String,
}

pub(in crate::generators::check_lines) fn functions(
    text: &str,
    options: &ScriptOptions,
) -> Result<IndexMap<String, RecordedBody>, BadOutput> {
    let mut functions = IndexMap::new();
    let (mut lines, mut above) = (text.lines(), "");
    while let Some(line) = lines.next() {
        let comment = std::mem::replace(&mut above, line);
        let Some((name, define)) = Define::parse(comment, line, options) else { continue };
        let mut code = Vec::new();
        loop {
            match lines.next().ok_or_else(|| BadOutput::StopsIn(name.to_owned()))? {
                "}" => break,
                line => code.push(line),
            }
        }
        let code = options.filters.apply(name, code).into_iter().enumerate();
        let lines = code.map(|(index, line)| scrubbed(line, index, options)).collect();
        functions.insert(name.to_owned(), RecordedBody { head: Head::Define(define), lines });
    }
    Ok(functions)
}

impl Define {
    fn parse<'l>(comment: &str, line: &'l str, options: &ScriptOptions) -> Option<(&'l str, Self)> {
        let (result, rest) = line.trim_start().strip_prefix("define ")?.split_once('@')?;
        let (name, signature) = rest.split_at(rest.find('(')?);
        let is_plain = |c: char| c.is_alphanumeric() || "_.$-".contains(c);
        if !name.chars().all(is_plain) || !signature.ends_with('{') {
            return None;
        }
        let attributes = (comment.strip_prefix("; Function Attrs: "))
            .filter(|_| options.ir.checks_attributes)
            .filter(|attributes| static_regex!(r"^[\w\s():,]+$").is_match(attributes));
        let (result, signature) =
            if options.checks_signature() { (result, signature) } else { ("", "(") };
        let define = Self {
            attributes: attributes.map(Into::into),
            result: result.to_owned(),
            signature: join(signature.split_whitespace(), " "),
        };
        Some((name, define))
    }
}

fn scrubbed(line: &str, index: usize, options: &ScriptOptions) -> String {
    let line = match options.ir.scrubs_attributes {
        true => static_regex!(r"(\s|#[0-9]+)+$").replace(line, ""),
        false => line.into(),
    };
    let words: Vec<_> = line.split_whitespace().collect();
    let indent = line.len() - line.trim_start().len();
    // The script takes the indentation of a comment for blanks between words.
    let indent = match words[..] {
        [] => 0,
        [first, _, ..] if first.len() == 1 => indent.min(usize::from(index == 0)),
        _ => indent,
    };
    format!("{:indent$}{}", "", words.join(" "))
}

/// Even in a string, `;` is taken to start a comment.
pub(super) fn without_comment(line: &str) -> &str {
    line.split_once(';').map_or(line, |(code, _)| code.trim_end())
}

/// A function without what makes no difference to its checks: comments, and parameters' names.
pub(in crate::generators::check_lines) fn normalised_body(body: &RecordedBody) -> Option<String> {
    let Head::Define(Define { attributes, result, signature }) = &body.head else { return None };
    let value = static_regex!(r"%[\w$.-]+");
    let parameters: Vec<_> = value.find_iter(signature).map(|name| name.as_str()).collect();
    let code = join(body.lines.iter().map(|line| without_comment(line)), "\n");
    let text = format!("{attributes:?}{result}{signature}\n{code}");
    let by_position = |found: &regex::Captures| {
        let position = parameters.iter().position(|name| *name == &found[0]);
        position.map_or(found[0].to_owned(), |position| format!("%#{position}"))
    };
    Some(value.replace_all(&text, by_position).into_owned())
}
