//! Only `isa` knows how instructions are spelled, and what a chip's generation means.

use regex::Regex;

use super::{sources, without_comments};
use crate::support::repository;

/// The generators write text, as LLVM's update scripts do, and fuzz targets are tests.
fn is_exempt(path: &str) -> bool {
    let is_test = path.contains("/tests") || path.ends_with("/fuzz.rs");
    is_test || path.starts_with("isa/") || path.starts_with("generators/")
}

/// The code of a file, without its comments and its unit tests.
fn product_code(text: &str) -> String {
    without_comments(text.split("#[cfg(test)]\nmod tests {").next().unwrap())
}

/// The string literals that hold a mnemonic, or a piece of one as a pattern would.
fn literals_with_mnemonics(code: &str) -> Vec<String> {
    let literal =
        Regex::new(r##"(?s)'(?:\\.|[^'\\])'|r#".*?"#|r"[^"]*"|"(?:[^"\\]|\\.)*""##).unwrap();
    let spelling = Regex::new(
        r#"(?x)
          (?: \b (?:v|s|ds) | \[ [vs]{2} \] ) _ [a-z0-9(\[{"\\]
        | \b (?: t?buffer | global | flat | scratch | image ) _ (?: load | store | atomic | \( )
        | \b [VS]_[A-Z]+_ | \b G_[A-Z]
        | ["|(] _ \(? (?: f?ma[cd] | fma | mul | add | sub | mov | cmp | cvt | mix | load | store
                        | rcp | rsq | sqrt | min | max | [fiub](?:16|32|64) )"#,
    )
    .unwrap();
    let literals = literal.find_iter(code).map(|found| found.as_str());
    literals.filter(|it| spelling.is_match(it)).map(str::to_owned).collect()
}

/// Code that takes a mnemonic's text to look into it.
fn searches_of_mnemonics(code: &str) -> Vec<String> {
    let search = Regex::new(
        r"(?x) mnemonic (?: \.to_string\(\) | \.as_written\(\) )? \s*
               \. (?: contains | starts_with | ends_with | strip_\w+ | r?split\w* | find ) \(
             | (?: is_match | captures | find ) \( &? [\w.]* mnemonic",
    );
    search.unwrap().find_iter(code).map(|found| found.as_str().to_owned()).collect()
}

fn matches_in(text: &str) -> Vec<String> {
    let code = product_code(text);
    [literals_with_mnemonics(&code), searches_of_mnemonics(&code)].concat()
}

#[test]
fn no_file_outside_isa_matches_the_text_of_a_mnemonic() {
    let outside = sources().into_iter().filter(|(path, _)| !is_exempt(path));
    let found = outside.map(|(path, text)| (path, matches_in(&text)));
    assert_eq!(found.filter(|(_, found)| !found.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn a_match_is_found_however_it_is_spelled() {
    for code in [
        r#"name == "s_endpgm""#,
        r#"body.contains("s_setpc")"#,
        r#"text.starts_with("v_")"#,
        r#"regex!(r"^v_(exp|log)_")"#,
        r#"regex!(r"^[vs]_cvt_")"#,
        r#"regex!(r"_(rcp|rsq)_")"#,
        r#"word.ends_with("_mov")"#,
        r#"line.contains("global_load")"#,
        r#"match it { "G_FMA" => 1 }"#,
        r#"mnemonic.to_string().contains("16")"#,
        "pattern.is_match(&step.mnemonic)",
    ] {
        assert_eq!(matches_in(code).len(), 1, "{code}");
    }
    let harmless =
        "// \"s_nop\"\nlet is_it = \"flat_scratch\";\n#[cfg(test)]\nmod tests {\"v_nop\"}";
    assert_eq!(matches_in(harmless), [""; 0]);
}

/// A generation may sort chips and name them, but what a chip can do is a feature.
#[test]
fn no_file_outside_isa_compares_a_generation_with_a_number() {
    let comparison =
        Regex::new(r"generation(\([^()]*\))?\s*(,|[<>]=?|[=!]=)\s*(Some\()?\d").unwrap();
    assert!(
        comparison.is_match("generation >= 10") && comparison.is_match("generation(a) == Some(12)")
    );
    for (path, text) in sources().into_iter().filter(|(path, _)| !path.starts_with("isa/")) {
        assert!(!comparison.is_match(&product_code(&text)), "{path}");
    }
}

#[test]
fn the_row_that_the_architecture_shows_is_all_that_names_its_instruction() {
    let page = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let shown = page.split("```rust\n").nth(1).unwrap().split("```").next().unwrap();
    let shown: Vec<_> = shown.lines().map(str::trim).collect();
    let (mut naming, mut table) = (Vec::new(), String::new());
    for (path, text) in sources().into_iter().filter(|(path, _)| !path.contains("/tests")) {
        let code = product_code(&text);
        let lines = code.lines().filter(|it| it.contains("mul_legacy") || it.contains("mul_dx9"));
        naming.extend(lines.map(|line| line.trim().to_owned()));
        table.extend(path.starts_with("isa/table/").then_some(code));
    }
    assert!(shown.iter().all(|line| table.contains(line)), "{shown:?}");
    assert_eq!(naming, shown[2..]);
}
