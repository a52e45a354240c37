//! Parses any bytes as a check file, and matches them against themselves.

#![no_main]

use gfxcheck::filecheck::{CheckFile, Options};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let flag = |bit: u8| text.last().is_some_and(|byte| byte & bit != 0);
    let mut options = Options::default();
    options.strict_whitespace = flag(1);
    options.match_full_lines = flag(4);
    options.ignore_case = flag(16);
    options.enable_var_scope = flag(32);
    match CheckFile::parse(text, &options) {
        Ok(checks) => drop(checks.check(text).explain("checks", "input")),
        Err(error) => drop(error.explain("checks")),
    }
});
