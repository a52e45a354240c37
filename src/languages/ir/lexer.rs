//! Splits LLVM IR into tokens. It accepts any text; judging it is llc's job.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token<'t> {
    /// With its sigil and quotes: `@f`, `%"a b"`, `#0`, `"key"`, `fadd`, `-1.5e+3`, `{`.
    pub text: &'t str,
    pub offset: usize,
    pub line: usize,
}

impl<'t> Token<'t> {
    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    /// +1 for an opening bracket of any kind, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        i32::from(matches!(self.text, "(" | "[" | "{" | "<"))
            - i32::from(matches!(self.text, ")" | "]" | "}" | ">"))
    }
}

pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let (mut offset, mut line) = (0, 1);
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        let (length, is_token) = match first {
            ';' => (rest.find('\n').unwrap_or(rest.len()), false),
            '/' if rest.starts_with("/*") => {
                (rest.find("*/").map_or(rest.len(), |end| end + 2), false)
            }
            '%' | '@' | '#' | '!' => (1 + word_length(&rest[1..]), true),
            _ => (word_length(rest).max(first.len_utf8()), !first.is_ascii_whitespace()),
        };
        if is_token {
            tokens.push(Token { text: &rest[..length], offset, line });
        }
        line += rest[..length].matches('\n').count();
        offset += length;
    }
    tokens
}

fn word_length(text: &str) -> usize {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.find('"').map_or(text.len(), |end| end + 2);
    }
    text.find(|c: char| !c.is_ascii_alphanumeric() && !"-+$._".contains(c)).unwrap_or(text.len())
}
