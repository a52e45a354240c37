//! Parses any text as MIR, and translates each of its functions to IR and to assembly.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gfxcheck::fuzzing::mir(text));
