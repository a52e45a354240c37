//! The inputs of the measurements. The benchmarks include this file too.
//!
//! LLVM's files are not in the repository. `measurements/` lists their names, and they are copied
//! from a checkout, unless `../shared` has them already.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files of the corpus, by their paths below `llvm/test/CodeGen/AMDGPU`.
pub const CORPUS_LIST: &str = include_str!("../../measurements/corpus.txt");

/// The files of the sample of lit tests, likewise.
pub const SAMPLE_LIST: &str = include_str!("../../measurements/sample.txt");

/// The IR files of a third of all tests, whatever they hold.
pub const UNFILTERED_LIST: &str = include_str!("../../measurements/unfiltered.txt");

/// A file or folder of `measurements/`.
pub fn measurement_input(path: &str) -> PathBuf {
    Path::new(ROOT).join("measurements").join(path)
}

/// The checkout of LLVM that `GFXCHECK_LLVM_PROJECT` names.
pub fn llvm_project() -> PathBuf {
    let root = std::env::var_os("GFXCHECK_LLVM_PROJECT")
        .expect("GFXCHECK_LLVM_PROJECT has to name a checkout of LLVM 22.1");
    Path::new(&root).canonicalize().expect("GFXCHECK_LLVM_PROJECT has to name a folder")
}

/// The folder of the corpus.
pub fn corpus() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| shared_or_copied("corpus", CORPUS_LIST, without_comments));
    &FOLDER
}

/// The folder of the sample of lit tests.
pub fn sample() -> PathBuf {
    shared_or_copied("upstream/AMDGPU", SAMPLE_LIST, str::to_owned)
}

/// The folder of the unfiltered tests.
pub fn unfiltered() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| shared_or_copied("unfiltered", UNFILTERED_LIST, str::to_owned));
    &FOLDER
}

fn shared_or_copied(name: &str, list: &str, prepare: fn(&str) -> String) -> PathBuf {
    Path::new(ROOT).join("../shared").join(name).canonicalize().unwrap_or_else(|_| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _absent_at_first = fs::remove_dir_all(&folder);
        let tests = llvm_project().join("llvm/test/CodeGen/AMDGPU");
        copy_tests(&tests, list.lines(), &folder, prepare);
        folder
    })
}

/// Copies the named files, with the text that `prepare` makes of each.
pub fn copy_tests<'a>(
    from: &Path,
    names: impl Iterator<Item = &'a str>,
    to: &Path,
    prepare: fn(&str) -> String,
) {
    for name in names {
        let (source, copy) = (from.join(name), to.join(name));
        let bytes = fs::read(&source).unwrap_or_else(|error| {
            panic!("{}: {error}; is this a checkout of LLVM 22.1?", source.display())
        });
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, prepare(&String::from_utf8_lossy(&bytes))).unwrap();
    }
}

/// Comment lines are mostly check lines, which would add the time of reading them to a benchmark.
pub fn without_comments(text: &str) -> String {
    text.lines()
        .filter(|line| !line.trim_start().starts_with(';'))
        .skip_while(|line| line.is_empty())
        .dedup_by(|line, next| line.is_empty() && next.is_empty())
        .flat_map(|line| [line, "\n"])
        .collect()
}
