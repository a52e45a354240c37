//! The cache's folder: one file for each key.
//!
//! Entries are written under a temporary name and renamed, and each starts with a checksum. So
//! runs can share the cache, and whatever a kill or a bad disk leaves behind is a miss.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use crate::model::Exit;
use crate::support::files::folder_named_by;
use crate::tools::process::ProcessOutput;

const ENTRIES: &str = "compiles-v1";
pub(crate) const FAILURES: &str = "failures";
const DEFAULT_CAP_MIB: u64 = 2048;

pub(crate) fn folder() -> Option<PathBuf> {
    let usual = || {
        folder_named_by("XDG_CACHE_HOME").or_else(|| Some(folder_named_by("HOME")?.join(".cache")))
    };
    folder_named_by("GFXCHECK_CACHE_DIR").or_else(|| Some(usual()?.join("gfxcheck")))
}

pub(crate) struct Store {
    entries: PathBuf,
    cap_bytes: u64,
    has_grown: AtomicBool,
    /// The first thing to warn of.
    trouble: OnceLock<String>,
}

impl Store {
    pub fn open() -> Option<Self> {
        let trouble = OnceLock::new();
        let cap_mib = std::env::var("GFXCHECK_CACHE_MIB")
            .ok()
            .filter(|cap| !cap.is_empty())
            .and_then(|cap| {
                cap.parse()
                    .inspect_err(|_| {
                        drop(trouble.set(format!("GFXCHECK_CACHE_MIB is no number: {cap}")))
                    })
                    .ok()
            });
        Some(Self {
            entries: folder()?.join(ENTRIES),
            cap_bytes: cap_mib.unwrap_or(DEFAULT_CAP_MIB).saturating_mul(1 << 20),
            has_grown: AtomicBool::new(false),
            trouble,
        })
    }

    fn path(&self, key: &blake3::Hash) -> PathBuf {
        self.entries.join(key.to_hex().as_str())
    }

    /// An entry is its checksum, stdout, stderr, the length of stderr,
    /// and the exit code or minus the signal.
    pub(super) fn read(&self, key: &blake3::Hash) -> Option<ProcessOutput> {
        let (mut file, mut checksum, mut body) =
            (File::open(self.path(key)).ok()?, [0; 32], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut body)).ok()?;
        if blake3::keyed_hash(key.as_bytes(), &body) != checksum {
            return None;
        }
        let (rest, status) = body.split_last_chunk()?;
        let (streams, stderr_length) = rest.split_last_chunk()?;
        let stdout_length =
            streams.len().checked_sub(u64::from_le_bytes(*stderr_length).try_into().ok()?)?;
        let exit = match i32::from_le_bytes(*status) {
            code @ 0.. => Exit::Code(code),
            negated => Exit::Signal(-negated),
        };
        let stderr = streams[stdout_length..].to_vec();
        body.truncate(stdout_length);
        // What is used stays when the cache is trimmed.
        let _ = file.set_modified(SystemTime::now());
        Some(ProcessOutput { exit, stdout: body, stderr })
    }

    pub(super) fn write(&self, key: &blake3::Hash, output: &ProcessOutput) {
        let status = match output.exit {
            Exit::Code(code) => code,
            Exit::Signal(signal) => -signal,
            Exit::TimedOut(_) | Exit::Flooded | Exit::NotRun(_) => return,
        };
        let tail = [
            &output.stderr[..],
            &(output.stderr.len() as u64).to_le_bytes(),
            &status.to_le_bytes(),
        ]
        .concat();
        let checksum = blake3::Hasher::new_keyed(key.as_bytes())
            .update(&output.stdout)
            .update(&tail)
            .finalize();
        let written = fs::create_dir_all(&self.entries).and_then(|()| {
            let mut staged = tempfile::NamedTempFile::new_in(&self.entries)?;
            [checksum.as_bytes(), &output.stdout[..], &tail]
                .iter()
                .try_for_each(|part| staged.write_all(part))?;
            Ok(staged.persist(self.path(key)).map(drop)?)
        });
        self.has_grown.store(true, Ordering::Relaxed);
        if let Err(error) = written {
            self.trouble.get_or_init(|| {
                format!("cannot write the cache in {}: {error}", self.entries.display())
            });
        }
    }

    /// Each entry with its size, the most recently used first.
    pub fn contents(&self) -> Vec<(PathBuf, u64)> {
        let entries = self.entries.read_dir().into_iter().flatten().flatten();
        let mut entries: Vec<_> =
            entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
        entries.sort_by_key(|(_, file)| std::cmp::Reverse(file.modified().ok()));
        entries.into_iter().map(|(path, file)| (path, file.len())).collect()
    }

    /// Trims the cache to its cap. Returns a warning, if there is one.
    pub fn close(&self) -> Option<&String> {
        if self.has_grown.load(Ordering::Relaxed) {
            let mut kept = 0;
            for (path, size) in self.contents() {
                kept += size;
                let _gone_anyway = (kept > self.cap_bytes).then(|| fs::remove_file(path));
            }
        }
        self.trouble.get()
    }

    /// Removes only what gfxcheck wrote, whatever else the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        let folders = [self.entries.clone(), self.entries.with_file_name(FAILURES)];
        folders.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)
    }
}
