//! All that a compile depends on besides the compiler, where that can be told from its arguments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::languages::arguments::ToolArguments;
use crate::support::files::read_bytes;
use crate::support::text::{join, static_regex};
use crate::tools::cache::identity::FileStamp;
use crate::tools::process::Invocation;

/// Plain, and in a wrapper.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// The programs whose flags are known well enough to cache them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::tools) enum Tool {
    Llc,
    Opt,
    Assembler,
}

pub(super) struct CompileInputs<'a> {
    pub digest: blake3::Hash,
    named_files: Vec<(&'a Path, blake3::Hash)>,
    folder: Option<&'a Path>,
    files_in_folder: BTreeMap<PathBuf, Option<FileStamp>>,
}

impl<'a> CompileInputs<'a> {
    /// `None` if the command may do more than print, or read what its arguments do not show.
    pub fn of(tool: Tool, invocation: &'a Invocation) -> Option<Self> {
        let arguments: Vec<_> =
            invocation.arguments.iter().map(|argument| argument.to_str()).collect::<Option<_>>()?;
        let folder = invocation.folder.as_deref();
        let parsed = ToolArguments::parse(arguments.iter().copied());
        let paths = named_paths(&parsed.others, folder)?;
        // Without `-o`, llc writes next to a file that it is given.
        let writes_beside_input = tool == Tool::Llc
            && !paths.is_empty()
            && parsed.outputs.is_empty()
            && !parsed.emits_nothing();
        let writes_output_file =
            parsed.outputs.iter().any(|output| !matches!(*output, "-" | "/dev/null"));
        if writes_beside_input || writes_output_file || !invocation.environment.is_empty() {
            return None;
        }
        let named_files: Vec<_> = paths
            .into_iter()
            .map(|path| Some((path, file_digest(path)?)))
            .collect::<Option<_>>()?;
        // Messages start with the program's name.
        let command = (
            &invocation.name,
            invocation.program.file_name(),
            &arguments,
            invocation.merges_stderr,
        );
        let description =
            format!("{command:?} {named_files:?} {}", source_digest(&invocation.stdin)?);
        let digest = blake3::hash(description.as_bytes());
        Some(Self { digest, named_files, folder, files_in_folder: files_in(folder) })
    }

    /// Whether the inputs are as they were, and the command has left no file behind.
    pub fn are_untouched(&self) -> bool {
        self.named_files.iter().all(|(path, digest)| file_digest(path) == Some(*digest))
            && files_in(self.folder) == self.files_in_folder
    }
}

/// `None` if an argument is about files in any other way than naming a lasting input.
fn named_paths<'a>(arguments: &[&'a str], folder: Option<&Path>) -> Option<Vec<&'a Path>> {
    let mut paths = Vec::new();
    for &argument in arguments {
        let (name, value) =
            argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        let path = Path::new(argument);
        let is_nearby_file =
            || folder.unwrap_or(Path::new("")).join(value.unwrap_or(name)).is_file();
        if path.is_absolute() && path.is_file() && folder.is_none_or(|own| !path.starts_with(own)) {
            paths.push(path);
        } else if argument.contains('/') || has_side_effects(name) || is_nearby_file() {
            return None;
        }
    }
    Some(paths)
}

/// Flags that write a file, read one, or print what differs from run to run.
fn has_side_effects(flag: &str) -> bool {
    let pattern = static_regex!(
        r"(?x) ^@ | ^-+(load|time|view|save|rng)\b
          | -(output|file|filename|dir|directory|path|profile|dot|cfg|print-changed)\b"
    );
    flag.starts_with(['-', '@']) && pattern.is_match(flag)
}

pub(super) fn file_digest(path: &Path) -> Option<blake3::Hash> {
    source_digest(&read_bytes(path).ok()?)
}

/// `None` if inline assembly may bring in another file. In bitcode, that cannot be seen.
fn source_digest(source: &[u8]) -> Option<blake3::Hash> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
        // In a string of the IR, `\2E` is a dot too.
        let in_any_spelling =
            |c: u8| format!(r"(?:[{}]|\\{c:02x}|\\{:02x})", char::from(c), c.to_ascii_uppercase());
        let words = [".incbin", ".include"].map(|it| join(it.bytes().map(in_any_spelling), ""));
        Regex::new(&format!("(?i-u){}", words.join("|"))).expect("the regex is valid")
    });
    let is_bitcode = BITCODE_MAGICS.iter().any(|magic| source.starts_with(magic));
    (!is_bitcode && !INCLUDE.is_match(source)).then(|| blake3::hash(source))
}

fn files_in(folder: Option<&Path>) -> BTreeMap<PathBuf, Option<FileStamp>> {
    let entries = folder.into_iter().flat_map(Path::read_dir).flatten().flatten();
    entries.map(|entry| (entry.path(), FileStamp::of(&entry.path()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_include_is_seen_through_escapes() {
        let sources = [r"\2Einclude", r".\49nc\62in", r"atomic.inc"];
        assert_eq!(sources.map(|it| source_digest(it.as_bytes()).is_some()), [false, false, true]);
    }

    #[test]
    fn only_commands_that_just_print_are_keyed() {
        let (sources, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for folder in [&sources, &scratch] {
            std::fs::write(folder.path().join("a.ll"), "").unwrap();
        }
        std::fs::write(sources.path().join("b.ll"), r#"module asm ".incbin \22data\22""#).unwrap();
        let is_keyed = |tool, line: &str| {
            let words = line.split(' ').map(|word| {
                word.replace("%S", sources.path().to_str().unwrap())
                    .replace("%T", scratch.path().to_str().unwrap())
            });
            let invocation = Invocation {
                folder: Some(scratch.path().into()),
                ..Invocation::new("tool", words)
            };
            CompileInputs::of(tool, &invocation).is_some()
        };
        for line in [
            "-amdgpu-load-store-vectorizer=0",
            "%S/a.ll -o -",
            "-o=- %S/a.ll",
            "%S/a.ll -filetype=null",
            "-o /dev/null",
        ] {
            assert!(is_keyed(Tool::Llc, line), "{line}");
        }
        assert!(is_keyed(Tool::Opt, "-S %S/a.ll"));
        let refused = [
            "%S/a.ll",
            "%S/b.ll -o -",
            "%T/a.ll -o -",
            "a.ll -o -",
            "-o out.s",
            "--o %S/a.ll",
            "-o=out.s",
            "-basic-block-sections=a.ll",
            "-pass-remarks-output=remarks.yaml",
            "-time-passes",
            "-load=plugin.so",
            "@flags",
        ];
        for line in refused {
            assert!(!is_keyed(Tool::Llc, line), "{line}");
        }
    }
}
