//! Reads the RUN lines of a test, and the keywords that say when it applies.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use strum::VariantArray;

use super::shell::Sequence;
use super::substitute::Substitutions;
use super::{Features, shell};
use crate::support::files::BYTE_ORDER_MARK;
use crate::support::text::{lossy, static_regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
enum Keyword {
    #[strum(serialize = "RUN:")]
    Run,
    #[strum(serialize = "DEFINE:")]
    Define,
    #[strum(serialize = "REDEFINE:")]
    Redefine,
    #[strum(serialize = "REQUIRES:")]
    Requires,
    #[strum(serialize = "UNSUPPORTED:")]
    Unsupported,
    #[strum(serialize = "XFAIL:")]
    Xfail,
    #[strum(serialize = "ALLOW_RETRIES:")]
    AllowRetries,
    #[strum(serialize = "END.")]
    End,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ScriptError {
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Debug)]
pub(crate) struct RunLine {
    /// 1 for the file's first command.
    pub number: usize,
    pub line: usize,
    /// After substitution, with paths still as placeholders.
    pub text: String,
    pub commands: Sequence,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub run_lines: Vec<RunLine>,
    /// Why the test does not apply to this toolchain.
    pub unsupported: Option<String>,
    pub expects_failure: bool,
    pub retries: u32,
}

/// A keyword's text, with its continuation lines joined.
struct KeywordLine {
    keyword: Keyword,
    line: usize,
    text: String,
}

impl Script {
    pub fn parse(file: &[u8], features: &Features) -> Result<Self, ScriptError> {
        let mut script = Self::default();
        let mut substitutions = Substitutions::standard();
        for statement in statements(file)? {
            let line = statement.line;
            script
                .add(statement, &mut substitutions, features)
                .map_err(|message| ScriptError { line, message })?;
        }
        if script.run_lines.is_empty() {
            let hazard =
                saving_hazard(file).map(|hazard| format!("; {hazard}")).unwrap_or_default();
            return Err(ScriptError {
                line: 1,
                message: format!("the file has no RUN line{hazard}"),
            });
        }
        Ok(script)
    }

    fn add(
        &mut self,
        statement: KeywordLine,
        substitutions: &mut Substitutions,
        features: &Features,
    ) -> Result<(), String> {
        let KeywordLine { keyword, line, text } = statement;
        let expressions =
            text.split(',').map(str::trim).filter(|expression| !expression.is_empty());
        match keyword {
            Keyword::Run => {
                if text.split(['\'', '"']).step_by(2).any(|unquoted| unquoted.contains('\u{a0}')) {
                    return Err(NO_BREAK_SPACES.to_owned());
                }
                let text = substitutions.apply(&text, features)?;
                let commands = shell::parse(&text).map_err(|error| error.to_string())?;
                self.run_lines.push(RunLine {
                    number: self.run_lines.len() + 1,
                    line,
                    text,
                    commands,
                });
            }
            Keyword::Define => substitutions.define(&text)?,
            Keyword::Redefine => substitutions.redefine(&text)?,
            Keyword::Requires | Keyword::Unsupported => {
                for expression in expressions {
                    if features.satisfy(expression)? == (keyword == Keyword::Unsupported) {
                        self.unsupported
                            .get_or_insert(format!("{} {expression}", <&str>::from(keyword)));
                    }
                }
            }
            Keyword::Xfail => {
                for expression in expressions {
                    self.expects_failure |= expression == "*" || features.satisfy(expression)?;
                }
            }
            Keyword::AllowRetries => {
                self.retries = text.parse().map_err(|_| "ALLOW_RETRIES needs a number")?
            }
            Keyword::End => {}
        }
        Ok(())
    }
}

/// As in lit, a keyword counts wherever it stands in a line.
fn statements(file: &[u8]) -> Result<Vec<KeywordLine>, ScriptError> {
    static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let spellings = Keyword::VARIANTS.iter().map(<&str>::from);
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(spellings)
            .expect("the keywords are few")
    });
    let mut statements: Vec<KeywordLine> = Vec::new();
    let mut unfinished: Option<usize> = None;
    let (mut at, mut line) = (0, 1);
    while let Some(found) = KEYWORDS.find(&file[at..]) {
        let keyword = Keyword::VARIANTS[found.pattern()];
        line += memchr::memchr_iter(b'\n', &file[at..at + found.start()]).count();
        let start = at + found.end();
        at = memchr::memchr(b'\n', &file[start..]).map_or(file.len(), |length| start + length);
        let text = with_line_numbers(&lossy(file[start..at].trim_ascii()), line);
        if keyword == Keyword::End && text.is_empty() {
            break;
        }
        let (text, continues) =
            text.strip_suffix('\\').map_or((text.as_str(), false), |text| (text.trim_end(), true));
        match unfinished.filter(|&index| statements[index].keyword == keyword) {
            Some(index) => {
                statements[index].text.extend([" ", text]);
                unfinished = continues.then_some(index);
            }
            None if unfinished.is_some()
                && (continues
                    || matches!(keyword, Keyword::Run | Keyword::Define | Keyword::Redefine)) =>
            {
                break;
            }
            None => {
                unfinished = unfinished.or(continues.then_some(statements.len()));
                statements.push(KeywordLine { keyword, line, text: text.to_owned() });
            }
        }
    }
    match unfinished.map(|index| &statements[index]) {
        None => Ok(statements),
        Some(KeywordLine { keyword, line, .. }) => Err(ScriptError {
            line: *line,
            message: format!(
                "this ends in `\\`, but no {} line continues it",
                <&str>::from(keyword)
            ),
        }),
    }
}

/// Resolves `%(line)`, `%(line+1)` and `%(line-1)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    let resolved = static_regex!(r"%\(line *(?:([+-]) *([0-9]{1,9}))?\)").replace_all(
        text,
        |parts: &regex::Captures| {
            let offset =
                parts.get(2).and_then(|digits| digits.as_str().parse::<i64>().ok()).unwrap_or(0);
            (line as i64
                + if parts.get(1).is_some_and(|sign| sign.as_str() == "-") {
                    -offset
                } else {
                    offset
                })
            .to_string()
        },
    );
    resolved.into_owned()
}

const NO_BREAK_SPACES: &str = "the file has no-break spaces (U+00A0) where spaces belong, \
    as text copied from a web page does";

/// Something about how the file was saved that LLVM's tools cannot read.
pub(crate) fn saving_hazard(file: &[u8]) -> Option<&'static str> {
    let is_code = |line: &&[u8]| {
        !line.trim_ascii_start().starts_with(b";") && !line.trim_ascii_start().starts_with(b"#")
    };
    let has_no_break_space =
        |line: &[u8]| memchr::memmem::find(line, "\u{a0}".as_bytes()).is_some();
    if file.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        Some(
            "the file starts with a byte-order mark, which LLVM's tools refuse; save it as \
             plain UTF-8",
        )
    } else if file.starts_with(b"\xff\xfe") || file.starts_with(b"\xfe\xff") {
        Some("the file is UTF-16; save it as plain UTF-8")
    } else {
        file.split(|&byte| byte == b'\n')
            .filter(is_code)
            .any(has_no_break_space)
            .then_some(NO_BREAK_SPACES)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::languages::lit::Paths;

    fn lines(file: &str) -> Result<Vec<String>, (usize, String)> {
        let script = Script::parse(file.as_bytes(), &Features::default())
            .map_err(|error| (error.line, error.message))?;
        Ok(script
            .run_lines
            .iter()
            .map(|run| Paths::display(&run.text, Path::new("d/f.ll")))
            .collect())
    }

    #[test]
    fn continuations_join_and_end_stops() {
        assert_eq!(
            lines("; RUN: a \\\r\n; XFAIL: *\n;RUN:  b %(line-1)\n; END.\n; RUN: c").unwrap(),
            ["a b 2"]
        );
    }

    #[test]
    fn definitions_use_earlier_ones_and_can_be_replaced() {
        let file = "DEFINE: %{chip} = x\nDEFINE: %{llc} = llc %{chip} \\\nDEFINE: %s\n\
            RUN: %{llc}\nREDEFINE: %{chip} = y\nRUN: %{llc} %%s %S";
        assert_eq!(lines(file).unwrap(), ["llc x d/f.ll", "llc y d/f.ll %s d"]);
    }

    #[test]
    fn conditionals_nest() {
        let file = "RUN: a %if true %{b %if asserts %{c%} %else %{d%}%} %else %{e%} f";
        assert_eq!(lines(file).unwrap(), ["a b d f"]);
    }

    #[test]
    fn mistakes_name_their_line() {
        for file in [
            "\nRUN: a \\",
            "\nRUN: a 'b",
            "\nREDEFINE: %{a} = b",
            "\nREQUIRES: a b",
            "\nRUN: %if a %{b",
            "\nRUN: a |",
        ] {
            assert_eq!(lines(file).unwrap_err().0, 2, "{file}");
        }
    }

    #[test]
    fn runaway_definitions_are_refused() {
        let doubling: String =
            (1..60).map(|n| format!("DEFINE: %{{a{n}}} = %{{a{0}}}%{{a{0}}}\n", n - 1)).collect();
        assert!(
            lines(&format!("DEFINE: %{{a0}} = x\n{doubling}RUN: %{{a59}}"))
                .unwrap_err()
                .1
                .contains("limit")
        );
    }
}
