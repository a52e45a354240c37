//! Reads any bytes as a NumPy file.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| gfxcheck::fuzzing::npy(file));
