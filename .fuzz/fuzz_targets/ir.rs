//! Parses any text as IR, prints it, and judges each of its functions against code that only returns.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gfxcheck::fuzzing::ir(text));
