//! The NOTE line that says which script generated a file's checks, and with which options.

use super::options::{ArgsLocation, FRESH_VERSION, ScriptOptions};
use super::script::UpdateScript;
use crate::languages::update_note::{ADVERT, generated_by};
use crate::support::text::line_number;

const OPTIONS_KEY: &str = "UTC_ARGS:";

#[derive(Debug, thiserror::Error)]
pub(crate) enum HeaderError {
    #[error("its checks come from {0}")]
    OtherScript(String),
    #[error("UTC_ARGS option `{option}` is not implemented; use {script} for this file")]
    Unsupported { line: usize, option: String, script: UpdateScript },
}

#[derive(Clone, Debug)]
pub(crate) struct CheckGenerator {
    pub script: UpdateScript,
    /// The NOTE lines of all scripts that the file is headed by.
    pub(super) notes: Vec<String>,
    pub(super) comment: char,
    pub(super) options: ScriptOptions,
}

/// Whether a line turns generation on or off from there on.
pub(super) fn switch_in(line: &str) -> Option<bool> {
    line.split_once(OPTIONS_KEY)?.1.split_whitespace().rev().find_map(|option| match option {
        "--enable" => Some(true),
        "--disable" => Some(false),
        _ => None,
    })
}

impl CheckGenerator {
    /// For a file that has no checks yet.
    pub fn fresh(script: UpdateScript, comment: char) -> Self {
        let note =
            format!("{comment} {ADVERT}utils/{script} {OPTIONS_KEY} --version {FRESH_VERSION}");
        let options = ScriptOptions { version: FRESH_VERSION, ..ScriptOptions::default() };
        Self { script, notes: vec![note], comment, options }
    }

    /// One for each of the NOTE lines at the top of the file.
    pub fn all_of(text: &str) -> Result<Vec<Self>, HeaderError> {
        let notes = text.lines().take_while(|line| generated_by(line).is_some());
        let notes: Vec<_> = notes.map(|line| line.trim_end().to_owned()).collect();
        (0..notes.len()).map(|index| Self::of(text, &notes, index)).collect()
    }

    fn of(text: &str, notes: &[String], index: usize) -> Result<Self, HeaderError> {
        let maker = generated_by(&notes[index]).unwrap_or_default();
        let script = [UpdateScript::Llc, UpdateScript::Mir, UpdateScript::Ir]
            .into_iter()
            .find(|script| maker.ends_with(&script.to_string()));
        let script = script.ok_or_else(|| HeaderError::OtherScript(maker.to_owned()))?;
        let mut options = ScriptOptions { version: 1, ..ScriptOptions::default() };
        for found in memchr::memmem::find_iter(text.as_bytes(), OPTIONS_KEY) {
            let line = line_number(text.as_bytes(), found);
            let written = text[found + OPTIONS_KEY.len()..].lines().next().unwrap_or_default();
            let place = match line {
                _ if line == index + 1 => ArgsLocation::Header,
                _ if line <= notes.len() => continue,
                _ => ArgsLocation::Below,
            };
            let unsupported = |option| HeaderError::Unsupported { line, option, script };
            options.apply(script, written, place).map_err(unsupported)?;
        }
        let comment = if notes[index].starts_with('#') { '#' } else { ';' };
        Ok(Self { script, notes: notes.to_vec(), comment, options })
    }

    pub fn follow_llvm(&mut self, major: u32) {
        self.options.llvm_major = major;
    }

    /// Whether the output of this program is recorded.
    pub fn records(&self, program: &str) -> bool {
        let tool = self.options.tool.as_deref();
        match self.script {
            UpdateScript::Ir => program == tool.unwrap_or("opt"),
            UpdateScript::Llc | UpdateScript::Mir => program == "llc" || Some(program) == tool,
        }
    }

    pub(super) fn is_note(&self, line: &str) -> bool {
        line.strip_prefix(self.comment)
            .and_then(|line| line.strip_prefix(' '))
            .is_some_and(|line| line.starts_with(ADVERT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(script: &str) -> Result<Option<CheckGenerator>, HeaderError> {
        CheckGenerator::all_of(&format!("; {ADVERT}utils/{script}\n")).map(|mut all| all.pop())
    }

    #[test]
    fn options_are_applied_or_refused() {
        let generator =
            header("update_llc_test_checks.py UTC_ARGS: --filter-out 's_wait' --version 5");
        let ScriptOptions { version, filters, .. } = generator.unwrap().unwrap().options;
        assert_eq!((version, filters.apply("f", vec!["s_waitcnt", "v_nop"])), (5, vec!["v_nop"]));
        let too_new = header("update_mir_test_checks.py UTC_ARGS: --version 99");
        assert!(matches!(too_new, Err(HeaderError::Unsupported { line: 1, .. })));
        assert!(matches!(header("update_cc_test_checks.py"), Err(HeaderError::OtherScript(_))));
    }
}
