//! Reads any bytes as a code object or a bundle, and makes a listing of that and any disassembly.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| gfxcheck::fuzzing::object(file));
