//! Reading and writing users' files.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::error::FileError;
use super::text::line_number;

/// LLVM's largest tests are below 20 MB.
const MAX_FILE_BYTES: u64 = 128 << 20;

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    read_at_most(path, MAX_FILE_BYTES)
}

/// A longer file is an error.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
    let read = || {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut bytes = Vec::new();
        if size <= limit {
            bytes.reserve_exact(size as usize + 1);
            file.take(limit + 1).read_to_end(&mut bytes)?;
        }
        if size.max(bytes.len() as u64) > limit {
            return Err(io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                limit >> 20
            )));
        }
        Ok(bytes)
    };
    read()
        .map_err(|error: io::Error| FileError::new(path, format!("cannot read the file: {error}")))
}

pub(crate) fn read_text(path: &Path) -> Result<String, FileError> {
    decode(path, &read_bytes(path)?)
}

/// UTF-8 text with LF line endings, a final newline and no byte-order mark.
pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<String, FileError> {
    let text = str::from_utf8(bytes).map_err(|error| {
        FileError::at(
            path,
            line_number(bytes, error.valid_up_to()),
            "this is not UTF-8; save the file as UTF-8",
        )
    })?;
    let mut text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).replace("\r\n", "\n");
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    Ok(text)
}

/// Replaces the file in one step, so that a kill or a full disk leaves the old one whole.
/// Its permissions are kept, and a link to it stays a link.
pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    stream_atomically(path, |file| file.write_all(contents))
}

/// As [`write_atomically`], for contents that are never in memory at once.
pub(crate) fn stream_atomically(
    path: &Path,
    produce: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), FileError> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        produce(&mut buffered).and_then(|()| buffered.flush())
    };
    let write = || {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            // Such as /dev/stdout, which cannot be replaced.
            return fill(&File::create(path)?);
        }
        let folder = parent_folder(&target);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let staged = builder
            .prefix(".gfxcheck")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        fill(staged.as_file())?;
        if let Some(metadata) = existing {
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        staged.as_file().sync_all()?;
        staged.persist(&target)?;
        Ok(())
    };
    write().map_err(|error| FileError::new(path, format!("cannot write the file: {error}")))
}

/// Fails now if `write_atomically` is bound to fail later.
pub(crate) fn ensure_writable(path: &Path) -> Result<(), FileError> {
    let probe = match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if !metadata.is_file() => Ok(()),
        _ => fs::create_dir_all(parent_folder(path))
            .and_then(|()| tempfile::tempfile_in(parent_folder(path)).map(drop)),
    };
    probe.map_err(|error| FileError::new(path, format!("cannot write the file: {error}")))
}

/// Through any links.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    let inode = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    inode(a).is_some_and(|found| Some(found) == inode(b))
}

pub(crate) fn parent_folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// By an environment variable. An empty one names none.
pub(crate) fn folder_named_by(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
