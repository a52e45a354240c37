//! A parsed pattern, and the search for it.

use std::borrow::Cow;
use std::ops::Range;

use super::expression::NumericExpression;
use super::format::NumericFormat;
use super::regex;
use super::regex::{CaseSensitivity, Regex, TooComplex};
use super::variables::{Unsubstitutable, VariableValues};

pub(super) enum Pattern<'t> {
    Fixed(Cow<'t, [u8]>),
    Template(Box<Template>),
    EmptyLine,
}

/// A regex with holes, which are filled just before each search.
#[derive(Default)]
pub(super) struct Template {
    pub regex: Vec<u8>,
    pub holes: Vec<Hole>,
    pub captures: Vec<Capture>,
}

pub(super) struct Hole {
    pub offset: usize,
    /// The text between the brackets, for messages.
    pub written: String,
    pub content: HoleContent,
}

pub(super) enum HoleContent {
    /// The string variable that the hole names.
    String,
    Number(NumericExpression, NumericFormat),
}

pub(super) struct Capture {
    pub name: String,
    pub group: usize,
    /// `None` for a string variable.
    pub format: Option<NumericFormat>,
}

/// Why a search could not be made. Even a NOT directive fails then.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum SearchError {
    #[error(transparent)]
    Substitution(#[from] Unsubstitutable),
    #[error("gave up: the variables used on the line that defines them can match in too many ways")]
    TooComplex,
}

impl Pattern<'_> {
    /// The first match in `text`. Its captures are stored in `values`.
    pub fn find(
        &self,
        text: &[u8],
        case: CaseSensitivity,
        values: &mut VariableValues,
    ) -> Result<Option<Range<usize>>, SearchError> {
        Ok(match self {
            Self::Fixed(needle) => {
                find_fixed(needle, text, case).map(|start| start..start + needle.len())
            }
            Self::Template(template) => template.find(text, case, values)?,
            Self::EmptyLine => {
                let mut line_starts = memchr::memchr_iter(b'\n', text).map(|newline| newline + 1);
                line_starts
                    .find(|&start| matches!(text.get(start), None | Some(b'\n')))
                    .map(|start| start..start)
            }
        })
    }

    pub fn holes(&self) -> &[Hole] {
        match self {
            Self::Template(template) => &template.holes,
            _ => &[],
        }
    }

    /// Labels are searched for twice, so they cannot depend on variables.
    pub fn suits_a_label(&self) -> bool {
        let Self::Template(template) = self else { return true };
        template.holes.is_empty()
            && template.captures.iter().all(|capture| capture.format.is_some())
    }
}

fn find_fixed(needle: &[u8], text: &[u8], case: CaseSensitivity) -> Option<usize> {
    match case {
        CaseSensitivity::Sensitive => regex::find_literal(text, needle),
        CaseSensitivity::Insensitive => {
            text.windows(needle.len()).position(|window| window.eq_ignore_ascii_case(needle))
        }
    }
}

impl Template {
    fn find(
        &self,
        text: &[u8],
        case: CaseSensitivity,
        values: &mut VariableValues,
    ) -> Result<Option<Range<usize>>, SearchError> {
        // Filling the holes can leave an empty regex, which LLVM takes to match nowhere.
        let regex = match Regex::new(&self.filled(values)?, case) {
            Ok(regex) => regex,
            Err(regex::RegexError::TooLarge) => return Err(SearchError::TooComplex),
            Err(_) => return Ok(None),
        };
        let Some(found) = regex.find(text).map_err(|TooComplex| SearchError::TooComplex)? else {
            return Ok(None);
        };
        for capture in &self.captures {
            let span = found.groups.get(capture.group).cloned().unwrap_or_default();
            let (name, captured) = (capture.name.clone(), &text[span]);
            match capture.format {
                None => drop(values.strings.insert(name, captured.to_vec())),
                Some(format) => {
                    values.numbers.extend(format.read(captured).map(|value| (name, value)))
                }
            }
        }
        Ok(Some(found.span))
    }

    fn filled(&self, values: &VariableValues) -> Result<Vec<u8>, Unsubstitutable> {
        let mut filled = Vec::with_capacity(2 * self.regex.len());
        let mut copied = 0;
        for hole in &self.holes {
            filled.extend_from_slice(&self.regex[copied..hole.offset]);
            regex::escape_into(&mut filled, &hole.value(values)?);
            copied = hole.offset;
        }
        filled.extend_from_slice(&self.regex[copied..]);
        Ok(filled)
    }
}

impl Hole {
    pub fn value<'v>(&self, values: &'v VariableValues) -> Result<Cow<'v, [u8]>, Unsubstitutable> {
        match &self.content {
            HoleContent::String => match values.strings.get(&self.written) {
                Some(value) => Ok(value.into()),
                None => Err(Unsubstitutable::Undefined(self.written.clone())),
            },
            HoleContent::Number(expression, format) => {
                let text =
                    format.write(&expression.evaluate(values)?).ok_or(Unsubstitutable::Negative)?;
                Ok(text.into_bytes().into())
            }
        }
    }
}
