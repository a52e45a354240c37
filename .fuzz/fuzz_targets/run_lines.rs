//! Parses any bytes as a lit test. Nothing is run.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| gfxcheck::fuzzing::run_lines(file));
