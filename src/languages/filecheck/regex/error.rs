//! Why a regex is refused.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(in crate::languages::filecheck) enum RegexError {
    #[error("empty (sub)expression")]
    Empty,
    #[error("parentheses not balanced")]
    Parentheses,
    #[error("brackets not balanced")]
    Brackets,
    #[error("braces not balanced")]
    Braces,
    #[error("nothing to repeat")]
    Repetition,
    #[error("invalid repetition count")]
    Count,
    #[error("trailing backslash")]
    Backslash,
    #[error("back-reference to a group that is not closed")]
    BackReference,
    #[error("invalid character range")]
    Range,
    #[error("unknown character class")]
    Class,
    #[error("unknown collating element")]
    CollatingElement,
    #[error("too large or too deeply nested")]
    TooLarge,
}
