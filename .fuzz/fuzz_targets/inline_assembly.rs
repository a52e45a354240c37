//! Parses any text as the constraints and the template of inline assembly, and matches the two.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gfxcheck::fuzzing::inline_assembly(text));
