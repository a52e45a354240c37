//! Decides whether a path may be written. The outputs of all commands pass through here.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::reports::ReportFormat;
use crate::support::error::FileError;
use crate::support::files::{is_same_file, read_bytes};
use crate::support::text::lossy;

/// Those of source, code, data, tests, suites, targets and goldens.
const INPUT_EXTENSIONS: &str = "ll llir bc mir mlir c cl cpp cu hip h hpp cuh s amdgcn o co hsaco \
                                npy test cfg py yaml yml check";

pub(super) struct Guard {
    /// The files and folders that the command line names.
    inputs: Vec<PathBuf>,
}

impl Guard {
    pub fn of(inputs: Vec<PathBuf>) -> Self {
        Self { inputs }
    }

    /// A file counts even if it is not named: it may lie in a named folder, or the report's own
    /// name was forgotten, as in `run --json a.ll b.ll`.
    pub fn protects(&self, path: &Path) -> bool {
        path.is_file() && (self.is_named(path) || looks_like_input(path))
    }

    /// For a buffer, which may replace an earlier one unless that is named.
    pub fn protects_from_buffer(&self, path: &Path) -> bool {
        self.protects(path)
            && (self.is_named(path) || path.extension().is_none_or(|it| it != "npy"))
    }

    fn is_named(&self, path: &Path) -> bool {
        self.inputs.iter().any(|input| is_same_file(input, path))
    }

    /// For `--out`. `is_free` says whether what the folder holds may be replaced.
    pub fn claim_folder(
        &self,
        path: &Path,
        is_free: impl FnOnce(&Path) -> Result<(), FileError>,
    ) -> Result<ClaimedFolder, FileError> {
        let (is_new, error) = (!path.exists(), |message: String| FileError::new(path, message));
        if !is_new && !path.is_dir() {
            return Err(error("this is no folder".to_owned()));
        }
        let opened = fs::create_dir_all(path).and_then(|()| File::open(path));
        let lock = opened.map_err(|it| error(format!("cannot write the folder: {it}")))?;
        // A file system without locks must not keep the command from working.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(error("another gfxcheck is writing to this folder".to_owned()));
        }
        let claimed = ClaimedFolder { created: is_new.then(|| path.to_owned()), _lock: lock };
        is_free(path)?;
        let mut entries = path.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        match entries.find(|entry| self.is_named(entry)) {
            Some(input) => Err(FileError::new(&input, "--out would overwrite this input")),
            None => Ok(claimed),
        }
    }
}

fn looks_like_input(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let contents = || lossy(&read_bytes(path).unwrap_or_default());
    let has_input_name = match extension.as_str() {
        "txt" => contents().contains("RUN:"),
        // Triton's options lie beside its IR.
        "json" => path.with_extension("llir").is_file(),
        _ => INPUT_EXTENSIONS.split(' ').any(|known| known == extension),
    };
    has_input_name && !ReportFormat::has_written(&contents())
}

/// No other gfxcheck gets the folder while this lives.
pub(super) struct ClaimedFolder {
    created: Option<PathBuf>,
    _lock: File,
}

impl Drop for ClaimedFolder {
    fn drop(&mut self) {
        let _stays_unless_empty = self.created.as_ref().map(fs::remove_dir);
    }
}
