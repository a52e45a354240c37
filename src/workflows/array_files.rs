//! Reads and writes a buffer's file: NumPy's if it is named or starts as one, and else raw bytes.

use std::io::Write;
use std::path::Path;

use crate::languages::npy;
use crate::model::{ArrayData, ArrayType, MAX_BUFFER_BYTES};
use crate::support::error::FileError;
use crate::support::files::{read_at_most, stream_atomically};

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted))
}

pub(crate) fn read_array(path: &Path) -> Result<ArrayData, FileError> {
    if has_extension(path, "npz") {
        return Err(FileError::new(
            path,
            "this is an archive of arrays; save each with `numpy.save`",
        ));
    }
    let bytes = read_at_most(path, MAX_BUFFER_BYTES)?;
    match has_extension(path, "npy") || npy::is_npy(&bytes) {
        true => npy::read(bytes).map_err(|error| FileError::new(path, error)),
        false => Ok(ArrayData { ty: None, bytes }),
    }
}

pub(super) fn write_array(path: &Path, ty: &ArrayType, bytes: &[u8]) -> Result<(), FileError> {
    stream_atomically(path, |file| {
        if has_extension(path, "npy") {
            npy::write_header(ty, file)?;
        }
        file.write_all(bytes)
    })
}
