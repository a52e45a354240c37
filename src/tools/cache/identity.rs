//! Which compiler a path stands for: the contents of the program and of its shared libraries.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::SetOnce;

use crate::model::Exit;
use crate::support::text::lossy;
use crate::tools::cache::Store;
use crate::tools::process::{Invocation, PROBE_TIME_LIMIT, ProcessOutput};

/// A statically linked llc is several times this size, and a compiled wrapper is far below it.
const SMALLEST_STATIC_LLVM: u64 = 10 << 20;

/// What changes when a file is rebuilt or replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::tools) struct FileStamp {
    inode: (u64, u64),
    size: u64,
    modified: (i64, i64),
    /// No tool can put this back, as `cp -p` does the modification time.
    status_changed: (i64, i64),
}

impl FileStamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        Some(Self {
            inode: (file.dev(), file.ino()),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            status_changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

pub(super) struct Identity {
    files: Vec<(PathBuf, FileStamp)>,
    digest: SetOnce<Option<blake3::Hash>>,
}

impl Identity {
    /// `None` for a wrapper, which may run anything, and where the libraries cannot be listed.
    pub async fn of(program: &Path, store: &Arc<Store>) -> Option<Arc<Self>> {
        let libraries = libraries_of(program).await?;
        let is_llvm = libraries.iter().any(|library| library.to_string_lossy().contains("libLLVM"))
            || program.metadata().ok()?.len() > SMALLEST_STATIC_LLVM;
        if !is_llvm {
            return None;
        }
        let paths = std::iter::once(program.to_owned()).chain(libraries);
        let files: Vec<_> = paths
            .map(|path| FileStamp::of(&path).map(|stamp| (path, stamp)))
            .collect::<Option<_>>()?;
        let remembered = digest_of(&files, |_, key| remembered_digest(key, store));
        let identity = Arc::new(Self { files, digest: SetOnce::new_with(remembered.map(Some)) });
        if remembered.is_none() {
            let (identity, store) = (identity.clone(), store.clone());
            tokio::task::spawn_blocking(move || {
                identity
                    .digest
                    .set(digest_of(&identity.files, |path, key| contents_digest(path, key, &store)))
            });
        }
        Some(identity)
    }

    /// The same on every machine with this build, so CI can carry the cache from one to the next.
    /// It is ready at once, unless the build is new here and is still being read.
    pub async fn digest(&self) -> Option<blake3::Hash> {
        *self.digest.wait().await
    }

    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(path, stamp)| FileStamp::of(path).as_ref() == Some(stamp))
    }
}

/// Of the program that is running, even if its file has been replaced since.
pub(super) fn own_digest(store: &Store) -> Option<blake3::Hash> {
    program_digest(Path::new("/proc/self/exe"), store)
}

/// Without its libraries. `None` for a script, which may run anything.
pub(super) fn program_digest(program: &Path, store: &Store) -> Option<blake3::Hash> {
    let files = [(program.to_owned(), FileStamp::of(program).filter(|_| is_elf(program))?)];
    digest_of(&files, |path, key| contents_digest(path, key, store))
}

fn is_elf(program: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}

pub(in crate::tools) async fn libraries_of(program: &Path) -> Option<Vec<PathBuf>> {
    if !is_elf(program) {
        return None;
    }
    // Libraries are searched for from where the program really is.
    let environment = vec![("LC_ALL".to_owned(), Some("C".into()))];
    let ldd = Invocation { environment, ..Invocation::new("ldd", [program.canonicalize().ok()?]) };
    let listing = ldd.run(PROBE_TIME_LIMIT).await;
    let text = lossy(&[listing.stdout, listing.stderr].concat());
    let paths = text.lines().filter_map(|line| {
        let (named, _address) = line.rsplit_once(" (0x")?;
        let path = named.split_once(" => ").map_or(named, |(_, path)| path).trim();
        path.contains('/').then(|| PathBuf::from(path))
    });
    let is_static = text.contains("not a dynamic executable");
    (listing.exit == Exit::SUCCESS || is_static).then(|| paths.collect())
}

/// `of_file` gets each path, and the key under which the store keeps its digest for this stamp.
fn digest_of(
    files: &[(PathBuf, FileStamp)],
    of_file: impl Fn(&Path, &blake3::Hash) -> Option<blake3::Hash>,
) -> Option<blake3::Hash> {
    let mut digest = blake3::Hasher::new();
    for (path, stamp) in files {
        let key = blake3::hash(format!("{:?} {stamp:?}", path.canonicalize().ok()?).as_bytes());
        digest.update(of_file(path, &key)?.as_bytes());
    }
    Some(digest.finalize())
}

fn remembered_digest(key: &blake3::Hash, store: &Store) -> Option<blake3::Hash> {
    blake3::Hash::from_slice(&store.read(key)?.stdout).ok()
}

/// A file is read once for each stamp.
fn contents_digest(path: &Path, key: &blake3::Hash, store: &Store) -> Option<blake3::Hash> {
    remembered_digest(key, store).or_else(|| {
        let digest = blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize();
        store.write(
            key,
            &ProcessOutput {
                stdout: digest.as_bytes().into(),
                ..ProcessOutput::silent(Exit::SUCCESS)
            },
        );
        Some(digest)
    })
}
