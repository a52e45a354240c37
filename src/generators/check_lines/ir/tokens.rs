//! Finds the names and numbers in a line of IR that become FileCheck variables.

use regex::Regex;

use crate::support::text::static_regex;

/// As the script spells it in the check lines.
pub(super) const GLOBAL_NAME: &str = r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#;

/// Metadata is named after the first attachment in which it is met.
const ATTACHMENTS: [(&str, &str); 8] = [
    ("!dbg ", "DBG"),
    ("!DIAssignID ", "DIASSIGNID"),
    ("!prof ", "PROF"),
    ("!tbaa ", "TBAA"),
    ("!tbaa.struct ", "TBAA_STRUCT"),
    ("!range ", "RNG"),
    ("!llvm.loop ", "LOOP"),
    ("!llvm.access.group ", "ACC_GRP"),
];

/// Names are unique within each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    Local,
    Attributes,
    Global,
    Metadata,
}

/// `label %exit` has the name `exit`, and `!dbg !7` the name `!7`.
#[derive(Clone, Copy, Debug)]
pub(super) struct NameToken<'l> {
    pub before: &'l str,
    pub name: &'l str,
    pub after: &'l str,
    pub namespace: Namespace,
    /// What a number is called, as in `TMP3`.
    pub stem: &'static str,
}

/// A line, cut at its tokens.
pub(super) struct Pieces<'l> {
    /// The text before each token, and after the last.
    pub texts: Vec<&'l str>,
    pub tokens: Vec<NameToken<'l>>,
}

/// Which tokens there are.
#[derive(Clone, Copy)]
pub(super) enum TokenContext {
    Code,
    CodeWithBlocks,
    /// The definition of a global, of attributes or of metadata.
    Definition,
}

impl TokenContext {
    /// `^` also stands for the place after the delimiter of another token.
    fn regex(self) -> &'static Regex {
        macro_rules! delimited {
            ($($token:expr),*) => {
                static_regex!(concat!("(", $($token,)* r")(?:[,\s()}\]]|$)"))
            };
        }
        macro_rules! in_code {
            () => {
                r#"%[\w$.-]+|[#@][0-9]+|^@[\w$"\\.-]+|(?:![a-z.]+ |!DIAssignID |^|[, (])![0-9]+"#
            };
        }
        match self {
            Self::Code => delimited!(in_code!()),
            Self::CodeWithBlocks => delimited!(r"label %[\w$.-]+|^[\w$.-]+:|", in_code!()),
            Self::Definition => delimited!("(?:attributes #|[@!])[0-9]+"),
        }
    }

    pub fn cut(self, line: &str) -> Pieces<'_> {
        let (mut texts, mut tokens) = (Vec::new(), Vec::new());
        let (mut text_start, mut searched) = (0, 0);
        while let Some(found) = self.regex().captures(&line[searched..]) {
            let (whole, [token]) = found.extract();
            let start = searched + found.get_match().start();
            texts.push(&line[text_start..start]);
            tokens.push(NameToken::new(token));
            (text_start, searched) = (start + token.len(), start + whole.len());
        }
        texts.push(&line[text_start..]);
        Pieces { texts, tokens }
    }
}

impl<'l> NameToken<'l> {
    fn new(text: &'l str) -> Self {
        let Some(sigil) = text.rfind(['%', '#', '@', '!']) else {
            let name = text.trim_end_matches(':');
            return Self { before: "", name, after: ":", namespace: Namespace::Local, stem: "BB" };
        };
        let (before, name) = text.split_at(sigil + usize::from(!text[sigil..].starts_with('!')));
        let (namespace, stem) = match before {
            "label %" => (Namespace::Local, "BB"),
            "%" => (Namespace::Local, "TMP"),
            "#" | "attributes #" => (Namespace::Attributes, "ATTR"),
            "@" => (Namespace::Global, "GLOB"),
            _ => {
                let attachment = ATTACHMENTS.iter().find(|(written, _)| *written == before);
                (Namespace::Metadata, attachment.map_or("META", |(_, stem)| stem))
            }
        };
        Self { before, name, after: "", namespace, stem }
    }

    pub fn is_numbered(&self) -> bool {
        is_number(self.name.trim_start_matches('!'))
    }

    /// The regex that stands for its name.
    pub fn pattern(&self) -> &'static str {
        match self.namespace {
            Namespace::Local => ".*",
            Namespace::Metadata => "![0-9]+",
            Namespace::Attributes | Namespace::Global if self.is_numbered() => "[0-9]+",
            Namespace::Attributes | Namespace::Global => GLOBAL_NAME,
        }
    }
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(context: TokenContext, line: &str) -> Vec<String> {
        context.cut(line).tokens.iter().map(|it| format!("{} {}", it.stem, it.name)).collect()
    }

    #[test]
    fn a_token_is_named_after_what_stands_before_it() {
        let line = "  br i1 %c, label %2, label %x.y, !llvm.loop !3, !other !4";
        let expected = ["TMP c", "BB 2", "BB x.y", "LOOP !3", "META !4"];
        assert_eq!(names(TokenContext::CodeWithBlocks, line), expected);
        assert_eq!(names(TokenContext::Code, line)[1], "TMP 2");
        assert_eq!(names(TokenContext::Definition, "!0 = !{!1, ptr @g}"), ["META !0", "META !1"]);
    }
}
