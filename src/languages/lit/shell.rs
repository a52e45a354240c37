//! The syntax of lit's internal shell. It has no variables, subshells or background jobs.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ShellWord {
    pub text: String,
    /// It has a `*` or `?` outside quotes.
    pub is_glob: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Redirection {
    Read(ShellWord),
    Write {
        stream: Stream,
        file: ShellWord,
        appends: bool,
    },
    /// `2>&1` or `1>&2`: this stream goes where the other goes now.
    Join(Stream),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Command {
    /// Never empty.
    pub words: Vec<ShellWord>,
    pub redirections: Vec<Redirection>,
}

/// When a pipeline runs, given how the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sequence(pub Vec<(When, Vec<Command>)>);

impl Sequence {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.0.iter().flat_map(|(_, pipeline)| pipeline)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum ShellSyntaxError {
    #[error("a quote is not closed")]
    OpenQuote,
    #[error("a command is missing next to `{0}`")]
    MissingCommand(String),
    #[error("`{0}` needs a file name")]
    MissingFile(String),
    #[error("`{0}` is not supported in RUN lines")]
    Unsupported(String),
}

enum ShellToken {
    Word(ShellWord),
    Operator(String),
}

pub(super) fn parse(line: &str) -> Result<Sequence, ShellSyntaxError> {
    let mut tokens = tokenize(line)?.into_iter();
    let mut sequence = Sequence::default();
    let (mut when, mut pipeline, mut command) = (When::Always, Vec::new(), Command::default());
    let mut last_operator = String::new();
    while let Some(token) = tokens.next() {
        let operator = match token {
            ShellToken::Word(word) => {
                command.words.push(word);
                continue;
            }
            ShellToken::Operator(operator) => operator,
        };
        let next_when = match operator.as_str() {
            "|" => None,
            ";" => Some(When::Always),
            "&&" => Some(When::AfterSuccess),
            "||" => Some(When::AfterFailure),
            "&" => return Err(ShellSyntaxError::Unsupported(operator)),
            _ => {
                let Some(ShellToken::Word(target)) = tokens.next() else {
                    return Err(ShellSyntaxError::MissingFile(operator));
                };
                command.redirections.extend(redirections(&operator, target)?);
                continue;
            }
        };
        if command.words.is_empty() {
            return Err(ShellSyntaxError::MissingCommand(operator));
        }
        pipeline.push(std::mem::take(&mut command));
        if let Some(next_when) = next_when {
            sequence
                .0
                .push((std::mem::replace(&mut when, next_when), std::mem::take(&mut pipeline)));
        }
        last_operator = operator;
    }
    if !command.words.is_empty() {
        pipeline.push(command);
        sequence.0.push((when, pipeline));
    } else if !command.redirections.is_empty() || !["", ";"].contains(&last_operator.as_str()) {
        return Err(ShellSyntaxError::MissingCommand(if last_operator.is_empty() {
            ">".to_owned()
        } else {
            last_operator
        }));
    }
    Ok(sequence)
}

fn redirections(operator: &str, file: ShellWord) -> Result<Vec<Redirection>, ShellSyntaxError> {
    let write = |stream, appends| Redirection::Write { stream, file: file.clone(), appends };
    Ok(match (operator, file.text.as_str()) {
        ("<" | "0<", _) => vec![Redirection::Read(file)],
        (">" | "1>", _) => vec![write(Stream::Stdout, false)],
        (">>" | "1>>", _) => vec![write(Stream::Stdout, true)],
        ("2>", _) => vec![write(Stream::Stderr, false)],
        ("2>>", _) => vec![write(Stream::Stderr, true)],
        ("2>&", "1") => vec![Redirection::Join(Stream::Stderr)],
        (">&" | "1>&", "2") => vec![Redirection::Join(Stream::Stdout)],
        (">&" | "&>", _) => vec![write(Stream::Stdout, false), Redirection::Join(Stream::Stderr)],
        _ => return Err(ShellSyntaxError::Unsupported(operator.to_owned())),
    })
}

fn tokenize(line: &str) -> Result<Vec<ShellToken>, ShellSyntaxError> {
    let mut chars = line.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(&next) = chars.peek() {
        if next.is_ascii_whitespace() {
            chars.next();
        } else if is_operator(next) {
            tokens.push(ShellToken::Operator(operator(&mut chars)));
        } else {
            let word = word(&mut chars)?;
            let is_descriptor =
                next.is_ascii_digit() && word.text.bytes().all(|byte| byte.is_ascii_digit());
            tokens.push(match chars.peek() {
                Some('<' | '>') if is_descriptor => {
                    ShellToken::Operator(word.text + &operator(&mut chars))
                }
                _ => ShellToken::Word(word),
            });
        }
    }
    Ok(tokens)
}

fn is_operator(character: char) -> bool {
    matches!(character, '|' | '&' | ';' | '<' | '>')
}

fn operator(chars: &mut Peekable<Chars>) -> String {
    let first = chars.next();
    let second = chars.next_if(|&second| {
        matches!(
            (first, second),
            (Some('|'), '|') | (Some('&' | '>'), '&' | '>') | (Some('<'), '<' | '&')
        )
    });
    first.into_iter().chain(second).collect()
}

fn word(chars: &mut Peekable<Chars>) -> Result<ShellWord, ShellSyntaxError> {
    let mut word = ShellWord::default();
    while let Some(character) =
        chars.next_if(|&next| !next.is_ascii_whitespace() && !is_operator(next))
    {
        match character {
            '\\' => word.text.extend(chars.next()),
            quote @ ('"' | '\'') => loop {
                match chars.next().ok_or(ShellSyntaxError::OpenQuote)? {
                    closing if closing == quote => break,
                    '\\' if quote == '"' => word
                        .text
                        .push(chars.next_if(|next| matches!(next, '"' | '\\')).unwrap_or('\\')),
                    quoted => word.text.push(quoted),
                }
            },
            plain => {
                word.is_glob |= matches!(plain, '*' | '?');
                word.text.push(plain);
            }
        }
    }
    Ok(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_escapes_make_one_word() {
        let sequence = parse(r#"sed 's/a b/\n/' "x\"\y|"z a\ b '' v2>out"#).unwrap();
        let words: Vec<_> = sequence
            .commands()
            .flat_map(|command| &command.words)
            .map(|word| word.text.as_str())
            .collect();
        assert_eq!(words, ["sed", r"s/a b/\n/", r#"x"\y|z"#, "a b", "", "v2"]);
    }

    #[test]
    fn operators_split_pipelines() {
        let sequence = parse("a 2>&1|b && c || d; e;").unwrap();
        let shape: Vec<_> =
            sequence.0.iter().map(|(when, pipeline)| (*when, pipeline.len())).collect();
        assert_eq!(
            shape,
            [
                (When::Always, 2),
                (When::AfterSuccess, 1),
                (When::AfterFailure, 1),
                (When::Always, 1)
            ]
        );
        assert_eq!(sequence.0[0].1[0].redirections, [Redirection::Join(Stream::Stderr)]);
    }

    #[test]
    fn what_lit_cannot_run_is_refused() {
        for line in ["a &", "| a", "a &&", "a >", "a 3> b", "a << b", "> b", "a \"b"] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
