//! Reads any text as a `lit.local.cfg`.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &str| gfxcheck::fuzzing::local_config(file));
