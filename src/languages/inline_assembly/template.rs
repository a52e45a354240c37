//! A template such as `v_mov_b32 $0, $1`: it is filled in, or recognised in what llc has printed.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::support::text::static_regex;

#[derive(Clone, Debug, PartialEq, Eq)]
enum TemplatePiece {
    Text(String),
    Operand {
        number: usize,
        is_negated: bool,
    },
    /// `${:uid}`.
    UniqueNumber,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AsmTemplate(Vec<TemplatePiece>);

/// What stands for each operand that the template names, by its number.
pub(crate) type PrintedOperands = BTreeMap<usize, String>;

impl AsmTemplate {
    /// The error is the first escape that is not understood.
    pub fn parse(text: &str) -> Result<Self, String> {
        // Of several dialects, the first is AMDGPU's.
        let dialects = static_regex!(r"(?s)\$\$|\$\((.*?)(?:\$\|.*?)?\$\)");
        let text = dialects.replace_all(text, |found: &regex::Captures| {
            found.get(1).map_or("$$", |first| first.as_str()).to_owned()
        });
        let escape = static_regex!(r"\$(?:(\d+)|\{(\d*)(?::(\w*))?\}|.?)");
        let (mut template, mut end) = (Self(Vec::new()), 0);
        for found in escape.captures_iter(&text) {
            let whole = found.get_match();
            template.push_text(&text[end..whole.start()]);
            end = whole.end();
            let number = found.get(1).or(found.get(2)).and_then(|it| it.as_str().parse().ok());
            match (number, found.get(3).map_or("", |modifier| modifier.as_str())) {
                (Some(number), modifier @ ("" | "r" | "c" | "n")) => {
                    template.0.push(TemplatePiece::Operand { number, is_negated: modifier == "n" })
                }
                (None, "uid") => template.0.push(TemplatePiece::UniqueNumber),
                (None, "comment") => template.push_text(";"),
                (None, "private") => template.push_text(".L"),
                _ if whole.as_str() == "$$" => template.push_text("$"),
                _ => return Err(whole.as_str().to_owned()),
            }
        }
        template.push_text(&text[end..]);
        Ok(template)
    }

    fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(TemplatePiece::Text(last)) => last.push_str(text),
            _ => self.0.push(TemplatePiece::Text(text.to_owned())),
        }
    }

    /// An operand that is missing is left out, as one that stands for a clobber may be.
    pub fn filled(&self, operands: &PrintedOperands) -> String {
        let piece = |piece: &TemplatePiece| match piece {
            TemplatePiece::Text(text) => text.clone(),
            TemplatePiece::UniqueNumber => "0".to_owned(),
            TemplatePiece::Operand { number, is_negated } => {
                let text = operands.get(number).map_or("", String::as_str);
                if *is_negated { negated(text) } else { text.to_owned() }
            }
        };
        self.0.iter().map(piece).collect()
    }

    /// The inverse, whatever the white space. `None` if the text does not come from this template.
    pub fn operands_in(&self, printed: &str) -> Option<PrintedOperands> {
        let token = static_regex!(r"^(-?0x[0-9a-f]+|-?\d+|[a-z_]+\d*(\[\d+:\d+\])?(\.[lh]\b)?)");
        let (mut rest, mut operands) = (printed, PrintedOperands::new());
        for (piece, next) in self.0.iter().zip(self.0.iter().skip(1).map(Some).chain([None])) {
            if let TemplatePiece::Text(text) = piece {
                let mut words = text.split_whitespace();
                rest = words.try_fold(rest, |rest, word| rest.trim_start().strip_prefix(word))?;
                continue;
            }
            rest = rest.trim_start();
            let mut found = token.find(rest)?.as_str();
            // In `$0.h`, the template picks the half.
            if matches!(next, Some(TemplatePiece::Text(text)) if text.starts_with('.')) {
                found = found.split('.').next()?;
            }
            rest = &rest[found.len()..];
            if let &TemplatePiece::Operand { number, is_negated } = piece {
                let text = if is_negated { negated(found) } else { found.to_owned() };
                operands.entry(number).or_insert(text);
            }
        }
        rest.trim().is_empty().then_some(operands)
    }

    pub fn names(&self, operand: usize) -> bool {
        self.0.iter().any(|piece| match piece {
            TemplatePiece::Operand { number, .. } => *number == operand,
            _ => false,
        })
    }

    /// On one line, with `$` for each operand. Templates that print alike have the same outline.
    pub fn outline(&self) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            TemplatePiece::Text(text) => text.as_str(),
            _ => "$",
        });
        pieces.collect::<String>().split_whitespace().join(" ")
    }
}

fn negated(number: &str) -> String {
    number.strip_prefix('-').map_or_else(|| format!("-{number}"), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_filled_in_is_found_again() {
        let template = AsmTemplate::parse("op ${0}, |$1|\n\top $2.h, ${3:n} ; $$$(a$|b$)").unwrap();
        let texts = ["v[2:3]", "vcc_lo", "v7", "5"].map(str::to_owned);
        let operands: PrintedOperands = texts.into_iter().enumerate().collect();
        let filled = template.filled(&operands);
        assert_eq!(filled, "op v[2:3], |vcc_lo|\n\top v7.h, -5 ; $a");
        assert_eq!(template.operands_in(&format!("\t{filled} \n")), Some(operands));
        assert_eq!(template.operands_in(&filled.replace('|', "")), None);
    }

    #[test]
    fn an_escape_that_is_not_understood_is_named() {
        assert_eq!(AsmTemplate::parse("op ${0:x}"), Err("${0:x}".to_owned()));
        assert_eq!(AsmTemplate::parse("op $"), Err("$".to_owned()));
    }
}
