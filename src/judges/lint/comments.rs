//! Comments that were meant as directives, but that FileCheck passes over.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::{Lint, LintFinding};
use crate::languages::filecheck::directive;
use crate::languages::filecheck::directive::{SUFFIXES, is_word_byte};
use crate::languages::filecheck::flags::FileCheckFlags;
use crate::support::text::{counted, static_regex};

/// A comment's first word, and what follows it.
struct Comment<'t> {
    line: usize,
    word: &'t str,
    rest: &'t str,
}

impl<'t> Comment<'t> {
    fn of(index: usize, line: &'t str) -> Option<Self> {
        let line = line.trim_start();
        let text = line.trim_start_matches([';', '#', '/']);
        let text = (text.len() < line.len()).then_some(text.trim_start())?;
        let (word, rest) =
            text.split_at(text.bytes().take_while(|&byte| is_word_byte(byte)).count());
        (!word.is_empty()).then_some(Self { line: index + 1, word, rest })
    }

    fn has_colon(&self) -> bool {
        self.rest.starts_with(':') || self.rest.starts_with("{LITERAL}:")
    }

    /// Whether what follows reads like a pattern rather than prose.
    fn looks_like_code(&self) -> bool {
        static_regex!(r"^\s*[:;]?\s*(\{\{|\[\[|[%$.@]\w|[a-z]+_\w+( |$)|[A-Z]+_\w+( |$))")
            .is_match(self.rest)
    }

    fn finding(&self, message: String) -> LintFinding {
        LintFinding { line: self.line, lint: Lint::MistypedDirective, message }
    }
}

pub(super) fn lint(text: &str, calls: &[FileCheckFlags]) -> Vec<LintFinding> {
    let enabled: BTreeSet<_> =
        calls.iter().flat_map(|flags| flags.options.effective_check_prefixes()).collect();
    let comment_prefixes: BTreeSet<_> =
        calls.iter().flat_map(|flags| flags.options.effective_comment_prefixes()).collect();
    let prefixes: Vec<_> = enabled.iter().copied().collect();
    let (mut findings, mut has_directive) = (Vec::new(), HashSet::new());
    // One prefix at a time, since a longer prefix of another RUN line must not hide this one.
    for prefix in &prefixes {
        for found in directive::scan(text.as_bytes(), &[prefix], &["COM", "RUN"]) {
            has_directive.insert(found.line);
            let malformed = found.form.err().map(|malformed| malformed.to_string());
            findings.extend(malformed.map(|message| LintFinding {
                line: found.line,
                lint: Lint::MistypedDirective,
                message,
            }));
        }
    }
    let mut by_stray_prefix = IndexMap::<_, Vec<_>>::new();
    let comments = text.lines().enumerate().filter_map(|(index, line)| Comment::of(index, line));
    let comments: Vec<_> = comments
        .filter(|comment| !has_directive.contains(&comment.line))
        .filter(|comment| !(comment.has_colon() && comment_prefixes.contains(comment.word)))
        .collect();
    // `A-SAFE:` is no slip for `A-SAME:` in a file that also has `A-SAFE-NEXT:`.
    let suffixed = comments
        .iter()
        .map(|comment| split_suffix(comment.word))
        .filter(|(_, has_suffix)| *has_suffix);
    let own_prefixes: HashSet<_> = suffixed
        .map(|(prefix, _)| prefix)
        .filter(|prefix| prefix.contains('-') && !split_suffix(prefix).1)
        .collect();
    for comment in comments {
        let runs_a_tool = static_regex!(r"^\s*:?\s*(not |llc |opt ).*%s").is_match(comment.rest);
        if comment.word.eq_ignore_ascii_case("RUN") && runs_a_tool {
            findings.push(comment.finding("this is no RUN line; write `RUN:`".to_owned()));
            continue;
        }
        let mistake = prefixes.iter().filter_map(|prefix| mistake(&comment, prefix)).next_back();
        match mistake.filter(|_| !comment.has_colon() || !own_prefixes.contains(comment.word)) {
            Some(message) => findings.push(comment.finding(message)),
            None if comment.has_colon() => {
                by_stray_prefix.entry(split_suffix(comment.word).0).or_default().push(comment)
            }
            None => {}
        }
    }
    let strays = by_stray_prefix
        .iter()
        .filter(|(prefix, comments)| is_forgotten(prefix, comments, text, &prefixes));
    findings.extend(strays.map(|(prefix, comments)| LintFinding {
        line: comments[0].line,
        lint: Lint::UnusedPrefix,
        message: format!(
            "no RUN line enables the prefix {prefix}, which has {}",
            counted(comments.len(), "check line")
        ),
    }));
    findings
}

/// `A-NEXT` is `A` with a suffix.
fn split_suffix(word: &str) -> (&str, bool) {
    static_regex!("-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[0-9]+)$")
        .find(word)
        .map_or((word, false), |suffix| (&word[..suffix.start()], true))
}

/// How the comment falls short of being a directive with this prefix.
fn mistake(comment: &Comment, prefix: &str) -> Option<String> {
    let word = comment.word;
    let (written_prefix, tail) = word
        .split_at_checked(prefix.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))?;
    let suffix =
        if tail.is_empty() { None } else { Some(tail.strip_prefix(['-', '_']).unwrap_or(tail)) };
    let intended = match suffix {
        Some(suffix) => format!("{prefix}-{}", intended_suffix(suffix, tail.len() > suffix.len())?),
        None if comment.looks_like_code() || comment.rest.starts_with(" :") => prefix.to_owned(),
        None if comment.has_colon()
            && prefix.eq_ignore_ascii_case("CHECK")
            && written_prefix != "Check" =>
        {
            prefix.to_owned()
        }
        None => return None,
    };
    match (intended == word, comment.has_colon()) {
        (true, true) => None,
        (true, false) => Some(format!("`{word}` lacks its colon, so it is only a comment")),
        (false, true) => Some(format!("`{word}:` is no directive; did you mean `{intended}:`?")),
        (false, false) => None,
    }
}

fn intended_suffix(written: &str, has_separator: bool) -> Option<String> {
    let upper = written.to_ascii_uppercase();
    let names = SUFFIXES.map(|(name, _)| name);
    if names.contains(&upper.as_str()) || static_regex!("^COUNT-[0-9]+$").is_match(&upper) {
        return Some(upper);
    }
    if !has_separator {
        return None;
    }
    if static_regex!("^COUNT[_0-9]*$").is_match(&upper) {
        return Some("COUNT-<n>".to_owned());
    }
    let doubled = upper
        .split_once('-')
        .filter(|(first, second)| names.contains(first) && names.contains(second));
    // `GFX9-SDAG:` is a prefix of its own, not a slip for `GFX9-DAG:`.
    let is_slip = |name: &&str| upper != "SDAG" && strsim::damerau_levenshtein(name, &upper) == 1;
    doubled.map(|(first, _)| first).or_else(|| names.into_iter().find(is_slip)).map(str::to_owned)
}

/// Whether these comments are checks, and were not switched off on purpose.
fn is_forgotten(prefix: &str, comments: &[Comment], text: &str, enabled: &[&str]) -> bool {
    let is_remark = static_regex!(
        r"(?ix) (^|[-_])
          ( FIXME | TODO | NOTE | XXX | DISABLED? | SKIP | DONT
          | XFAIL | REQUIRES | UNSUPPORTED | (RE)?DEFINE | COM | .?RUN.? | .UN )
          ($|[-_])"
    );
    let is_crossed_out = prefix
        .strip_prefix(['X', 'x'])
        .is_some_and(|rest| enabled.contains(&rest.trim_start_matches('-')));
    let names_it = |line: &str| {
        line.contains("check-prefix")
            && line
                .split(|c: char| !c.is_ascii() || !is_word_byte(c as u8))
                .any(|word| word == prefix)
    };
    let is_shouted = !prefix.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_check = |comment: &Comment| {
        split_suffix(comment.word).1
            || (is_shouted && comment.looks_like_code())
            || prefix == "CHECK"
    };
    // A RUN line that was switched off as `XUN:` still names its prefixes.
    comments.iter().any(is_check)
        && !is_remark.is_match(prefix)
        && !is_crossed_out
        && !text.lines().any(names_it)
}
