//! A content-addressed cache of compiles.
//!
//! Entries are written under a temporary name and renamed, and each starts with a checksum. So
//! runs can share the cache, and whatever a kill or a bad disk leaves behind is a miss.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::{Exit, Invocation, Output};
use crate::text::{lossy, static_regex};

const ENTRIES: &str = "compiles-v1";
pub(crate) const FAILURES: &str = "failures";
const DEFAULT_CAP_MIB: u64 = 2048;

pub(crate) fn folder() -> Option<PathBuf> {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    set("GFXCHECK_CACHE_DIR").or_else(|| {
        Some(set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache")))?.join("gfxcheck"))
    })
}

/// The files that make up a program, with what changes when one is rebuilt or replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Fingerprint(Vec<(PathBuf, String)>);

impl Fingerprint {
    /// `None` for a script, which may run anything, and where the libraries cannot be listed.
    async fn of(program: &Path) -> Option<Self> {
        let real = program.canonicalize().ok()?;
        let mut magic = [0; 4];
        io::Read::read_exact(&mut fs::File::open(&real).ok()?, &mut magic)
            .ok()
            .filter(|()| magic == *b"\x7fELF")?;
        let listing = Invocation::new("ldd", [&real]).run(Duration::from_secs(20)).await;
        let libraries = lossy(&listing.stdout);
        // A compiled wrapper is neither as large as LLVM nor linked with it.
        let is_llvm = libraries.contains("libLLVM") || real.metadata().ok()?.len() > 10 << 20;
        let paths = static_regex!(r"(?m)(/.*) \(0x")
            .captures_iter(&libraries)
            .map(|library| PathBuf::from(&library[1]));
        let files = std::iter::once(real).chain(paths).map(|path| Some((path.clone(), stamp(&path)?)));
        (is_llvm && matches!(listing.exit, Exit::Code(_))).then(|| files.collect::<Option<_>>().map(Self))?
    }

    fn is_current(&self) -> bool {
        self.0.iter().all(|(path, recorded)| stamp(path).as_ref() == Some(recorded))
    }
}

/// No tool can put back the time of the last status change, as `cp -p` does the modification time.
fn stamp(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    Some(format!(
        "{} {} {}.{} {}.{}",
        file.ino(),
        file.len(),
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec()
    ))
}

/// With the digest of those files' contents.
type Identity = (Fingerprint, blake3::Hash);

pub(crate) struct Cache {
    entries: PathBuf,
    cap_bytes: u64,
    programs: Mutex<Vec<(PathBuf, Option<Identity>)>>,
    has_grown: AtomicBool,
    /// The first reason why an entry could not be written.
    trouble: Mutex<Option<String>>,
}

impl Cache {
    pub fn open() -> Option<Self> {
        let cap_mib = std::env::var("GFXCHECK_CACHE_MIB")
            .ok()
            .and_then(|cap| cap.parse().ok())
            .unwrap_or(DEFAULT_CAP_MIB);
        let (programs, has_grown, trouble) = Default::default();
        Some(Self {
            entries: folder()?.join(ENTRIES),
            cap_bytes: cap_mib.saturating_mul(1 << 20),
            programs,
            has_grown,
            trouble,
        })
    }

    /// Runs an LLVM tool, or answers as it did before.
    pub(super) async fn run(&self, invocation: &Invocation, time_limit: Duration) -> Output {
        let Some((key, fingerprint)) = self.key(invocation).await else {
            return invocation.run(time_limit).await;
        };
        if let Some(output) = self.read(&key) {
            return output;
        }
        let output = invocation.run(time_limit).await;
        // A kill or a timeout may not happen again, and the input or the compiler may have changed meanwhile.
        let left_no_file = || {
            invocation
                .folder
                .as_ref()
                .is_none_or(|folder| folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()))
        };
        if matches!(output.exit, Exit::Code(0 | 1))
            && fingerprint.is_current()
            && left_no_file()
            && self.key(invocation).await.is_some_and(|(again, _)| again == key)
        {
            self.write(key, &output);
        }
        output
    }

    async fn key(&self, invocation: &Invocation) -> Option<(blake3::Hash, Fingerprint)> {
        let mut key = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| {
            key.update(&bytes.len().to_le_bytes()).update(bytes);
        };
        let arguments: Vec<_> =
            invocation.arguments.iter().map(|argument| argument.to_str()).collect::<Option<_>>()?;
        let mut names_input_file = false;
        for (index, argument) in arguments.iter().enumerate() {
            add(argument.as_bytes());
            let is_output = index > 0 && arguments[index - 1] == "-o";
            match Path::new(argument) {
                _ if is_output && ["-", "/dev/null"].contains(argument) => {}
                _ if is_output || has_side_effects(argument) => return None,
                file if file.is_absolute() && file.is_file() => {
                    names_input_file = true;
                    add(&crate::files::read_bytes(file).ok()?);
                }
                file if argument.contains('/')
                    || invocation.folder.as_deref().unwrap_or(Path::new("")).join(file).is_file() =>
                {
                    return None;
                }
                _ => {}
            }
        }
        // Without `-o`, llc writes next to a file that it is given.
        if names_input_file && !arguments.contains(&"-o") {
            return None;
        }
        add(&invocation.stdin);
        add(format!("{:?} {}", invocation.environment, invocation.merges_stderr).as_bytes());
        add(invocation.program.file_name().map_or(&[], OsStr::as_encoded_bytes));
        let (fingerprint, identity) = self.identify(&invocation.program).await?;
        add(identity.as_bytes());
        fingerprint.is_current().then(|| (key.finalize(), fingerprint))
    }

    /// The digest of a program's contents is worked out once for each fingerprint, and kept. It
    /// is the same on every machine with that build, so CI can carry the cache from one to the next.
    async fn identify(&self, program: &Path) -> Option<Identity> {
        let programs = || self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = programs().iter().find(|(path, _)| path == program) {
            return known.clone();
        }
        let identified = Fingerprint::of(program).await.and_then(|fingerprint| {
            let key = blake3::hash(format!("{fingerprint:?}").as_bytes());
            let digest = self
                .read(&key)
                .and_then(|kept| blake3::Hash::from_slice(&kept.stdout).ok())
                .or_else(|| {
                    let mut contents = blake3::Hasher::new();
                    fingerprint
                        .0
                        .iter()
                        .try_for_each(|(path, _)| contents.update_reader(fs::File::open(path)?).map(drop))
                        .ok()?;
                    self.write(
                        key,
                        &Output {
                            stdout: contents.finalize().as_bytes().into(),
                            ..Output::silent(Exit::SUCCESS)
                        },
                    );
                    Some(contents.finalize())
                })?;
            Some((fingerprint, digest))
        });
        programs().push((program.to_owned(), identified.clone()));
        identified
    }

    fn path(&self, key: &blake3::Hash) -> PathBuf {
        self.entries.join(key.to_hex().as_str())
    }

    /// An entry is its checksum, the exit code, the length of stderr, stderr and stdout.
    fn read(&self, key: &blake3::Hash) -> Option<Output> {
        let mut entry = fs::read(self.path(key)).ok()?;
        let (checksum, rest) = entry.split_first_chunk::<32>()?;
        let ([code], rest) =
            rest.split_first_chunk().filter(|_| blake3::keyed_hash(key.as_bytes(), rest) == *checksum)?;
        let (length, rest) = rest.split_first_chunk()?;
        let (stderr, stdout) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        let (exit, stderr, header) =
            (Exit::Code((*code).into()), stderr.to_vec(), entry.len() - stdout.len());
        entry.drain(..header);
        // What is used stays when the cache is trimmed.
        let _ = fs::File::open(self.path(key)).and_then(|file| file.set_modified(SystemTime::now()));
        Some(Output { exit, stdout: entry, stderr })
    }

    fn write(&self, key: blake3::Hash, output: &Output) {
        let parts: [&[u8]; 4] = [
            &[u8::from(output.exit != Exit::SUCCESS)],
            &(output.stderr.len() as u64).to_le_bytes(),
            &output.stderr,
            &output.stdout,
        ];
        let mut checksum = blake3::Hasher::new_keyed(key.as_bytes());
        for part in parts {
            checksum.update(part);
        }
        let written = fs::create_dir_all(&self.entries).and_then(|()| {
            let mut staged = tempfile::NamedTempFile::new_in(&self.entries)?;
            [&checksum.finalize().as_bytes()[..]]
                .iter()
                .chain(&parts)
                .try_for_each(|part| staged.write_all(part))?;
            Ok(staged.persist(self.path(&key)).map(drop)?)
        });
        self.has_grown.store(true, Ordering::Relaxed);
        if let Err(error) = written {
            let mut trouble = self.trouble.lock().unwrap_or_else(PoisonError::into_inner);
            trouble.get_or_insert(format!("cannot write the cache in {}: {error}", self.entries.display()));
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

    /// Trims the cache to its cap. Returns a warning if it could not be written.
    pub fn close(&self) -> Option<String> {
        if self.has_grown.load(Ordering::Relaxed) {
            let mut kept = 0;
            for (path, size) in self.contents() {
                kept += size;
                let _gone_anyway = (kept > self.cap_bytes).then(|| fs::remove_file(path));
            }
        }
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Removes only what gfxcheck wrote, whatever else the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        let folders = [self.entries.clone(), self.entries.with_file_name(FAILURES)];
        folders.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)
    }
}

/// Flags that write a file, read one that the arguments do not show, or print what differs from run to run.
fn has_side_effects(argument: &str) -> bool {
    let pattern = static_regex!(
        r"^@|^-+(o=[^-]|.*(output|-file|filename|-dir|directory|-path|profile)\b|load|time-|view-|dot-|save-|.*-(dot|cfg)\b|rng-seed|print-changed)"
    );
    pattern.is_match(argument)
}
