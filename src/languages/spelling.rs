//! Translates between the two spellings of IR. Lines keep their numbers.
//!
//! | Up to LLVM 22                               | After it                                  |
//! |---------------------------------------------|-------------------------------------------|
//! | `"denormal-fp-math-f32"="preserve-sign"`    | `denormal_fpenv(float: preservesign)`     |
//! | `0x3FB99999A0000000`, `0x7FF8000000000000`  | `f0x3DCCCCCD`, `+qnan`                    |
//!
//! A user's file is put into the older spelling as it is read. Later versions still take the older
//! floats, but would silently ignore the older attributes.

use itertools::Itertools;
use regex::Captures;

use super::arguments::ToolArguments;
use super::ir::lexer::tokens;
use crate::model::{Denormal, Spelling};
use crate::support::text::static_regex;

const KINDS: [(&str, &str); 2] =
    [("preserve-sign", "preservesign"), ("positive-zero", "positivezero")];

pub(crate) fn up_to_22(text: String) -> String {
    if !static_regex!(r"denormal_fpenv|f0x|[-+](inf|[qs]?nan)\b").is_match(&text) {
        return text;
    }
    let (mut respelled, mut copied, mut ty) = (String::new(), 0, "");
    for token in tokens(&text) {
        if ["half", "bfloat", "float", "double"].contains(&token.text) {
            ty = token.text;
        }
        // A token may lie within the parentheses of the one that was replaced last.
        let rest = if token.offset < copied { "" } else { &text[token.offset..] };
        if let Some((length, older)) = older_mode(rest).or_else(|| older_float(rest, ty)) {
            respelled.extend([&text[copied..token.offset], &older]);
            copied = token.offset + length;
        }
    }
    respelled + &text[copied..]
}

/// The length of the `denormal_fpenv(...)` at the start, and the attributes that it stands for.
fn older_mode(text: &str) -> Option<(usize, String)> {
    let list = text.strip_prefix("denormal_fpenv(")?.split_once(')')?.0;
    let modes = KINDS.iter().fold(list.replace(' ', ""), |it, (old, new)| it.replace(new, old));
    let (of_all, of_f32) = modes.split_once("float:").unwrap_or((&modes, &modes));
    let of_all = Some(of_all.trim_end_matches(',')).filter(|it| !it.is_empty()).unwrap_or("ieee");
    let attributes = Denormal::ATTRIBUTES.iter().zip([of_all, of_f32]);
    let mut written =
        attributes.map(|(name, mode)| format!(r#""{name}"="{}""#, mode.replace('|', ",")));
    Some(("denormal_fpenv()".len() + list.len(), written.join(" ")))
}

/// Likewise for a float, of the type that was named last.
fn older_float(text: &str, ty: &str) -> Option<(usize, String)> {
    const INFINITY: u64 = 0x7ff << 52;
    const QUIET: u64 = 1 << 51;
    let literal = static_regex!(
        r"(?x) ^ f0x (?<bits> \w+)
             | ^ (?<sign> [-+]) (?<name> inf | [qs]?nan) \b (?: \(0x (?<payload> \w+) \) )?"
    );
    let found = text.starts_with(['f', '+', '-']).then(|| literal.captures(text))??;
    let number = |group| u64::from_str_radix(found.name(group)?.as_str(), 16).ok();
    let fraction_bits = match ty {
        "half" => 10,
        "bfloat" => 7,
        "float" => 23,
        _ => 52,
    };
    let double = match (found.name("name").map(|it| it.as_str()), ty) {
        (None, "half" | "bfloat") => {
            let letter = if ty == "half" { 'H' } else { 'R' };
            return Some((found[0].len(), format!("0x{letter}{}", &found["bits"])));
        }
        (None, "float") => widened(number("bits")?.try_into().ok()?),
        (None, _) => number("bits")?,
        (Some(name), _) => {
            let payload = number("payload").unwrap_or(0) << (52 - fraction_bits);
            let quiet = if ["nan", "qnan"].contains(&name) { QUIET } else { 0 };
            u64::from(&found["sign"] == "-") << 63 | INFINITY | quiet | payload
        }
    };
    Some((found[0].len(), format!("0x{double:016X}")))
}

/// The host would quiet a signalling NaN.
fn widened(bits: u32) -> u64 {
    let (value, wide) = (f32::from_bits(bits), u64::from(bits));
    match value.is_nan() {
        true => (wide >> 31) << 63 | 0x7ff << 52 | (wide & 0x7f_ffff) << 29,
        false => f64::from(value).to_bits(),
    }
}

/// `text` is in the older spelling. There, each of llc's `arguments` for a denormal mode applies to
/// a function that lacks that one attribute, so it is written in beside the other.
pub(crate) fn for_llc(text: String, spelling: Spelling, arguments: &[String]) -> String {
    if spelling == Spelling::UpTo22 {
        return text;
    }
    let arguments = ToolArguments::of(arguments);
    let attribute = static_regex!(r#""(denormal-fp-math(?:-f32)?)"[ \t]*=[ \t]*"([^"]*)""#);
    let respell = |line: &str| {
        let [of_all, of_f32] = Denormal::ATTRIBUTES.map(|name| {
            let own = attribute.captures_iter(line).filter(|found| &found[1] == name).last();
            let mode = own.map(|found| found.extract::<2>().1[1]).or(arguments.value(name))?;
            Some(KINDS.iter().fold(mode.replace(',', "|"), |it, (old, new)| it.replace(old, new)))
        });
        let of_f32 = of_f32.map(|mode| format!(", float: {mode}")).unwrap_or_default();
        let mut newer =
            Some(format!("denormal_fpenv({}{of_f32})", of_all.as_deref().unwrap_or("ieee")));
        attribute.replace_all(line, |_: &Captures| newer.take().unwrap_or_default()).into_owned()
    };
    text.split_inclusive('\n').map(respell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newer_floats_keep_their_bits() {
        for (newer, older) in [
            ("fadd float %x, f0x3DCCCCCD", "fadd float %x, 0x3FB99999A0000000"),
            (
                "float f0xFF800001, double -inf",
                "float 0xFFF0000020000000, double 0xFFF0000000000000",
            ),
            ("<half f0x3C01>, bfloat f0x3F81", "<half 0xH3C01>, bfloat 0xR3F81"),
            ("half +qnan, float +snan(0x1)", "half 0x7FF8000000000000, float 0x7FF0000020000000"),
            ("float %f0x1 ; +inf\n@a-inf \"+qnan\"", "float %f0x1 ; +inf\n@a-inf \"+qnan\""),
        ] {
            assert_eq!(up_to_22(newer.to_owned()), older);
        }
    }

    #[test]
    fn a_mode_is_translated_both_ways() {
        let older =
            |all, f32| format!(r#""denormal-fp-math"="{all}" "denormal-fp-math-f32"="{f32}""#);
        for (newer, expected) in [
            ("denormal_fpenv(float: preservesign)", older("ieee", "preserve-sign")),
            ("denormal_fpenv(dynamic)", older("dynamic", "dynamic")),
            ("denormal_fpenv(preservesign|ieee, float: ieee)", older("preserve-sign,ieee", "ieee")),
        ] {
            assert_eq!(up_to_22(newer.to_owned()), expected);
            let there_and_back = up_to_22(for_llc(expected.clone(), Spelling::After22, &[]));
            assert_eq!(there_and_back.trim_end(), expected);
        }
        let (own, flag) = (r#""denormal-fp-math-f32"="ieee""#, "-denormal-fp-math=preserve-sign");
        assert_eq!(
            for_llc(own.to_owned(), Spelling::After22, &[flag.to_owned()]),
            "denormal_fpenv(preservesign, float: ieee)"
        );
    }
}
