//! Turns the text after a directive's colon into a pattern.

use std::borrow::Cow;

use memchr::memmem;

use super::directive::{DirectiveForm, DirectiveKind};
use super::expression::{NumericBlock, NumericParser};
use super::format::NumericFormat;
use super::pattern::{Capture, Hole, HoleContent, Pattern, Template};
use super::syntax_error::PatternError;
use super::variables::{VariableDeclarations, eat_name, is_pseudo};
use super::{Options, regex};
use crate::support::text::{is_blank, lossy};

const LAST_REFERABLE_GROUP: usize = 9;

pub(super) struct PatternParser<'a> {
    options: &'a Options,
    declarations: &'a mut VariableDeclarations,
    line: Option<usize>,
    template: Template,
    groups: usize,
}

impl<'a> PatternParser<'a> {
    pub fn new(
        options: &'a Options,
        declarations: &'a mut VariableDeclarations,
        line: Option<usize>,
    ) -> Self {
        Self { options, declarations, line, template: Template::default(), groups: 0 }
    }

    pub fn parse<'t>(
        &mut self,
        text: Cow<'t, [u8]>,
        form: DirectiveForm,
    ) -> Result<Pattern<'t>, PatternError> {
        match (form.kind, text.is_empty()) {
            (DirectiveKind::Empty, true) => return Ok(Pattern::EmptyLine),
            (DirectiveKind::Empty, false) => {
                return Err(PatternError::new("an EMPTY directive takes no pattern"));
            }
            (_, true) => return Err(PatternError::new("found empty check string")),
            (_, false) => {}
        }
        let whole_line = self.options.match_full_lines && form.kind != DirectiveKind::Not;
        if form.literal || (!whole_line && find_block(&text).is_none()) {
            return Ok(Pattern::Fixed(text));
        }
        let (line_start, line_end) = match (whole_line, self.options.strict_whitespace) {
            (false, _) => ("", ""),
            (true, true) => ("^", "$"),
            (true, false) => ("^ *", " *$"),
        };
        self.template.regex.reserve(text.len() + 8);
        self.template.regex.extend(line_start.bytes());
        let mut offset = 0;
        while offset < text.len() {
            offset += self.piece(&text[offset..]).map_err(|mut error| {
                error.offset = offset;
                error
            })?;
        }
        self.template.regex.extend(line_end.bytes());
        Ok(self.parsed_so_far())
    }

    pub fn parsed_so_far(&mut self) -> Pattern<'static> {
        Pattern::Template(Box::new(std::mem::take(&mut self.template)))
    }

    /// Parses one block or one run of plain text, and returns its length.
    fn piece(&mut self, text: &[u8]) -> Result<usize, PatternError> {
        if let Some(inside) = text.strip_prefix(b"{{") {
            let length = memmem::find(inside, b"}}")
                .ok_or_else(|| PatternError::new("'{{' has no closing '}}'"))?;
            // LLVM looks past the block for a '|', and group numbers depend on it.
            if text.contains(&b'|') {
                self.group(|this| this.add_regex(&inside[..length]))?;
            } else {
                self.add_regex(&inside[..length])?;
            }
            return Ok(length + 4);
        }
        if let Some(inside) = text.strip_prefix(b"[[").filter(|inside| !inside.starts_with(b"[")) {
            let length = variable_block_length(inside)?;
            self.variable_block(&inside[..length])?;
            return Ok(length + 4);
        }
        let length = find_block(&text[1..]).map_or(text.len(), |start| start + 1);
        regex::escape_into(&mut self.template.regex, &text[..length]);
        Ok(length)
    }

    fn add_regex(&mut self, source: &[u8]) -> Result<(), PatternError> {
        self.groups += regex::count_groups(source)
            .map_err(|error| PatternError::new(format!("invalid regex: {error}")))?;
        self.template.regex.extend_from_slice(source);
        Ok(())
    }

    fn group(
        &mut self,
        fill: impl FnOnce(&mut Self) -> Result<(), PatternError>,
    ) -> Result<usize, PatternError> {
        self.groups += 1;
        let number = self.groups;
        self.template.regex.push(b'(');
        fill(self)?;
        self.template.regex.push(b')');
        Ok(number)
    }

    fn capture(
        &mut self,
        name: String,
        format: Option<NumericFormat>,
        fill: impl FnOnce(&mut Self) -> Result<(), PatternError>,
    ) -> Result<(), PatternError> {
        let group = self.group(fill)?;
        self.template.captures.push(Capture { name, group, format });
        Ok(())
    }

    fn add_hole(&mut self, written: String, content: HoleContent) {
        self.template.holes.push(Hole { offset: self.template.regex.len(), written, content });
    }

    fn variable_block(&mut self, block: &[u8]) -> Result<(), PatternError> {
        if let Some(numeric) = block.strip_prefix(b"#") {
            let parsed = NumericParser::new(numeric, self.declarations, self.line).block()?;
            return self.numeric_block(parsed, numeric);
        }
        if block.iter().take_while(|&&byte| byte != b':').any(|&byte| is_blank(byte)) {
            return Err(PatternError::new("unexpected whitespace in variable name"));
        }
        let mut rest = block;
        let invalid_name = || PatternError::new("invalid variable name");
        let name = eat_name(&mut rest).ok_or_else(invalid_name)?;
        match rest {
            _ if is_pseudo(&name) => {
                let parsed =
                    NumericParser::new(block, self.declarations, self.line).line_offset()?;
                self.numeric_block(parsed, block)
            }
            [] => self.use_string(name),
            [b':', source @ ..] => {
                self.declarations.declare_string(&name)?;
                self.capture(name, None, |this| {
                    if source.is_empty() { Ok(()) } else { this.add_regex(source) }
                })
            }
            _ => Err(invalid_name()),
        }
    }

    fn use_string(&mut self, name: String) -> Result<(), PatternError> {
        let mut captures = self.template.captures.iter().rev();
        match captures.find(|capture| capture.name == name && capture.format.is_none()) {
            None => self.add_hole(name, HoleContent::String),
            Some(capture) if capture.group <= LAST_REFERABLE_GROUP => {
                self.template.regex.extend(format!("\\{}", capture.group).bytes());
            }
            Some(_) => {
                return Err(PatternError::new(
                    "only the first 9 groups of a line can be used on that line",
                ));
            }
        }
        Ok(())
    }

    fn numeric_block(&mut self, block: NumericBlock, written: &[u8]) -> Result<(), PatternError> {
        let NumericBlock { format, defines, expression } = block;
        let fill = |this: &mut Self| {
            let Some(expression) = expression else {
                return this.add_regex(format.wildcard().as_bytes());
            };
            this.add_hole(lossy(written), HoleContent::Number(expression, format));
            Ok(())
        };
        match defines {
            Some(name) => self.capture(name, Some(format), fill),
            None => fill(self),
        }
    }
}

/// The offset of the first `{{` or `[[`.
fn find_block(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'{', b'[', text).find(|&index| text.get(index + 1) == Some(&text[index]))
}

/// The length up to the `]]` that closes the block, past any brackets of its regex.
fn variable_block_length(text: &[u8]) -> Result<usize, PatternError> {
    let (mut index, mut depth) = (0, 0_usize);
    while let Some(byte) = text.get(index) {
        match byte {
            b']' if depth == 0 && text[index..].starts_with(b"]]") => return Ok(index),
            b']' => depth = depth.checked_sub(1).ok_or_else(PatternError::stray_bracket)?,
            b'[' => depth += 1,
            b'\\' => index += 1,
            _ => {}
        }
        index += 1;
    }
    Err(PatternError::new("'[[' has no closing ']]'"))
}
