//! Loads any text as a listing, decodes its function `f` for several chips, and runs that briefly.

#![no_main]

libfuzzer_sys::fuzz_target!(|listing: &str| gfxcheck::fuzzing::assembly(listing));
