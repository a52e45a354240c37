//! Parses a regex into a tree.

use super::bracket::ByteSet;
use super::{CaseSensitivity, RegexError, bracket};

const MAX_REPEAT: u32 = 255;
const MAX_NESTING: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Anchor {
    pub fn holds(self, text: &[u8], at: usize) -> bool {
        let before = at.checked_sub(1).map(|index| text[index]);
        let after = text.get(at).copied();
        let in_word =
            |byte: Option<u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || b == b'_');
        match self {
            Self::LineStart => matches!(before, None | Some(b'\n')),
            Self::LineEnd => matches!(after, None | Some(b'\n')),
            Self::WordStart => !in_word(before) && in_word(after),
            Self::WordEnd => in_word(before) && !in_word(after),
        }
    }
}

pub(super) enum RegexNode {
    Literal(Vec<u8>),
    Set(ByteSet),
    Anchor(Anchor),
    BackReference(usize),
    Group(usize, Vec<RegexNode>),
    Alternatives(Vec<Vec<RegexNode>>),
    Repeat { node: Box<RegexNode>, min: u32, max: Option<u32> },
}

pub(super) struct Syntax {
    pub nodes: Vec<RegexNode>,
    pub groups: usize,
}

pub(super) fn is_special(byte: u8) -> bool {
    matches!(
        byte,
        b'(' | b')'
            | b'^'
            | b'$'
            | b'|'
            | b'*'
            | b'+'
            | b'?'
            | b'.'
            | b'['
            | b']'
            | b'\\'
            | b'{'
            | b'}'
    )
}

pub(super) fn parse(source: &[u8], case: CaseSensitivity) -> Result<Syntax, RegexError> {
    let mut parser = RegexParser { rest: source, case, groups: 0, open_groups: Vec::new() };
    let nodes = parser.alternatives()?;
    Ok(Syntax { nodes, groups: parser.groups })
}

struct RegexParser<'s> {
    rest: &'s [u8],
    case: CaseSensitivity,
    groups: usize,
    open_groups: Vec<usize>,
}

impl<'s> RegexParser<'s> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, expected: &[u8]) -> bool {
        crate::support::text::eat(&mut self.rest, expected)
    }

    fn alternatives(&mut self) -> Result<Vec<RegexNode>, RegexError> {
        let first = self.sequence()?;
        if !self.rest.starts_with(b"|") {
            return Ok(first);
        }
        let mut branches = vec![first];
        while self.eat(b"|") {
            branches.push(self.sequence()?);
        }
        Ok(vec![RegexNode::Alternatives(branches)])
    }

    fn sequence(&mut self) -> Result<Vec<RegexNode>, RegexError> {
        let mut nodes = Vec::new();
        loop {
            match self.rest {
                [] | [b'|', ..] => break,
                [b')', ..] if !self.open_groups.is_empty() => break,
                _ => {}
            }
            if let Some(text) = self.unrepeated_text() {
                match nodes.last_mut() {
                    Some(RegexNode::Literal(run)) => run.extend_from_slice(text),
                    _ => nodes.push(RegexNode::Literal(text.to_vec())),
                }
            } else {
                let atom = self.atom()?;
                nodes.extend(self.repetition(atom)?);
            }
        }
        if nodes.is_empty() { Err(RegexError::Empty) } else { Ok(nodes) }
    }

    /// Most of a check line is plain text, which is gathered into runs.
    fn unrepeated_text(&mut self) -> Option<&'s [u8]> {
        let (start, mut end) = match self.rest {
            [b'\\', byte, ..] if is_special(*byte) => (1, 2),
            rest => (0, rest.iter().take_while(|&&byte| !is_special(byte)).count()),
        };
        if end > start && starts_repetition(&self.rest[end..]) {
            end -= 1;
        }
        if end == start {
            return None;
        }
        self.rest.split_off(..end).map(|text| &text[start..])
    }

    fn atom(&mut self) -> Result<RegexNode, RegexError> {
        if starts_repetition(self.rest) {
            return Err(RegexError::Repetition);
        }
        if self.eat(b"[[:<:]]") {
            return Ok(RegexNode::Anchor(Anchor::WordStart));
        }
        if self.eat(b"[[:>:]]") {
            return Ok(RegexNode::Anchor(Anchor::WordEnd));
        }
        Ok(match self.next().ok_or(RegexError::Empty)? {
            b'(' => self.group()?,
            b')' => return Err(RegexError::Parentheses),
            b'^' => RegexNode::Anchor(Anchor::LineStart),
            b'$' => RegexNode::Anchor(Anchor::LineEnd),
            b'.' => RegexNode::Set(ByteSet::default().complement_within_line()),
            b'[' => RegexNode::Set(bracket::parse(&mut self.rest, self.case)?),
            b'\\' => match self.next().ok_or(RegexError::Backslash)? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                byte => RegexNode::Literal(vec![byte]),
            },
            byte => RegexNode::Literal(vec![byte]),
        })
    }

    fn group(&mut self) -> Result<RegexNode, RegexError> {
        if self.rest.is_empty() {
            return Err(RegexError::Parentheses);
        }
        if self.open_groups.len() == MAX_NESTING {
            return Err(RegexError::TooLarge);
        }
        self.groups += 1;
        let number = self.groups;
        self.open_groups.push(number);
        let body = if self.rest.starts_with(b")") { Vec::new() } else { self.alternatives()? };
        self.open_groups.pop();
        if self.eat(b")") {
            Ok(RegexNode::Group(number, body))
        } else {
            Err(RegexError::Parentheses)
        }
    }

    fn back_reference(&self, group: usize) -> Result<RegexNode, RegexError> {
        if group > self.groups || self.open_groups.contains(&group) {
            return Err(RegexError::BackReference);
        }
        Ok(RegexNode::BackReference(group))
    }

    /// `None` stands for `x{0}`, which LLVM drops as if it had never been written.
    fn repetition(&mut self, atom: RegexNode) -> Result<Option<RegexNode>, RegexError> {
        if !starts_repetition(self.rest) {
            return Ok(Some(atom));
        }
        if matches!(atom, RegexNode::Anchor(Anchor::LineStart)) {
            return Err(RegexError::Repetition);
        }
        let (min, max) = match self.next() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if starts_repetition(self.rest) {
            return Err(RegexError::Repetition);
        }
        Ok((max != Some(0)).then(|| RegexNode::Repeat { node: Box::new(atom), min, max }))
    }

    fn bounds(&mut self) -> Result<(u32, Option<u32>), RegexError> {
        let min = self.count()?.ok_or(RegexError::Count)?;
        let max = if self.eat(b",") { self.count()? } else { Some(min) };
        if max.is_some_and(|max| max < min) {
            return Err(RegexError::Count);
        }
        if self.eat(b"}") { Ok((min, max)) } else { Err(RegexError::Braces) }
    }

    fn count(&mut self) -> Result<Option<u32>, RegexError> {
        let digits = crate::support::text::eat_while(&mut self.rest, |byte| byte.is_ascii_digit());
        if digits.is_empty() {
            return Ok(None);
        }
        match crate::support::text::parse_ascii(digits) {
            Some(count) if count <= MAX_REPEAT => Ok(Some(count)),
            _ => Err(RegexError::Count),
        }
    }
}

fn starts_repetition(source: &[u8]) -> bool {
    matches!(source, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
}
