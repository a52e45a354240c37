//! Rewrites a listing that a person has edited, so that it is laid out as llc's are.

use regex::Captures;

use crate::support::text::static_regex;

/// It has no block comment and no trailing blank, and each label has a line of its own.
pub(crate) fn tidied(listing: &str) -> String {
    // What the first group matches is there only to keep a `/*` in it from counting.
    let comment = static_regex!(
        r#"(?mx) ( (?s: \.amdgpu_metadata \s .*? \.end_amdgpu_metadata )
                 | " (?: [^"\\\n] | \\. )* " | (?: ; | // ) .* )
               | (?s: /\* .*? \*/ ) | ^ [\ \t]* \# .*"#
    );
    let kept = |found: &Captures| found.get(1).map_or(" ", |it| it.as_str()).to_owned();
    let text = comment.replace_all(listing, kept);
    let declaration = static_regex!(r"(?m)^(\s*\.type\s.*?)\s*,\s*[@%]function\b.*");
    let text = declaration.replace_all(&text, "$1,@function");
    let label_and_more = static_regex!(r"(?m)^[ \t]*([\w.$]+:)[ \t]*([svd][a-z]*_\w+( .*)?)$");
    let (code, metadata) = text.split_at(text.find(".amdgpu_metadata").unwrap_or(text.len()));
    let text = label_and_more.replace_all(code, "$1\n\t$2") + metadata;
    text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_blanks_go_but_strings_stay() {
        let edited = "# f\n.type f, @function \nf: s_nop 0 /* one\n two */ \n\
                      .ascii \"/* ; */\" ; /* open\ns_endpgm\n";
        let plain = "\n.type f,@function\nf:\n\ts_nop 0\n.ascii \"/* ; */\" ; /* open\ns_endpgm\n";
        assert_eq!(tidied(edited), plain);
    }
}
