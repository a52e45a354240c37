//! Check lines inside a test file, byte for byte as LLVM's update scripts write them.

mod assembly;
mod filter;
mod header;
mod ir;
mod mir;
mod options;
mod recorded;
mod script;
mod writer;

use std::borrow::Cow;

pub(crate) use header::{CheckGenerator, HeaderError};
use indexmap::IndexMap;
pub(crate) use recorded::{greatest_change, recorded_functions};
pub(crate) use script::UpdateScript;
use writer::{UNUSED_NOTE, Writer};

use crate::languages::assembly::{Language, split_functions};
use crate::languages::filecheck::{self, CheckFile, directive};
use crate::model::BadOutput;
use crate::support::text::static_regex;

/// What one RUN line printed, and the prefixes under which that may be recorded, best first.
pub(crate) struct RecordedRun {
    pub prefixes: Vec<String>,
    pub output: ToolOutput,
}

pub(crate) struct ToolOutput {
    text: String,
    functions: IndexMap<String, RecordedBody>,
}

/// What is recorded of one function.
#[derive(PartialEq, Eq)]
struct RecordedBody {
    head: Head,
    lines: Vec<String>,
}

/// What a function states above its code.
#[derive(PartialEq, Eq)]
enum Head {
    Label,
    FixedStack(Vec<String>),
    Define(ir::Define),
}

impl RecordedBody {
    /// Whether the same check lines serve both.
    fn agrees(&self, other: &Self) -> bool {
        self == other
            || ir::normalised_body(self).is_some_and(|it| Some(it) == ir::normalised_body(other))
    }
}

pub(crate) struct Rewritten {
    pub text: String,
    /// Only the lines that were generated, each where it stands in `text`.
    generated: String,
    /// Functions left without checks because all of a run's prefixes conflict, by that run's index.
    pub unchecked: Vec<(usize, String)>,
}

impl ToolOutput {
    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Rewritten {
    /// FileCheck's explanation, if the generated lines fail on the output that they were made from.
    pub fn fault(
        &self,
        run: &RecordedRun,
        options: &filecheck::Options,
        path: &str,
    ) -> Option<String> {
        let (checks, mut options) = (self.generated.as_bytes(), options.clone());
        directive::scan(checks, &options.effective_check_prefixes(), &[]).next()?;
        options.allow_unused_prefixes = true;
        options.implicit_check_not.clear();
        match CheckFile::parse(checks, &options) {
            Ok(checks) => {
                let verdict = checks.check(run.output.text.as_bytes());
                (!verdict.passed()).then(|| verdict.explain(path, "<stdin>"))
            }
            Err(error) => Some(error.explain(path)),
        }
    }
}

impl CheckGenerator {
    pub fn read(&self, text: String) -> Result<ToolOutput, BadOutput> {
        let functions = match self.script {
            UpdateScript::Ir => ir::functions(&text, &self.options)?,
            UpdateScript::Llc | UpdateScript::Mir => self.machine_functions(&text)?,
        };
        Ok(ToolOutput { text, functions })
    }

    fn machine_functions(&self, text: &str) -> Result<IndexMap<String, RecordedBody>, BadOutput> {
        let functions = split_functions(text);
        if functions.is_empty() {
            return Err(BadOutput::NoFunction);
        }
        let mut fixed_stacks = (self.script == UpdateScript::Mir).then(|| mir::fixed_stacks(text));
        let bodies = functions.into_iter().map(|code| {
            let (head, lines) = match (code.language, &mut fixed_stacks) {
                _ if !code.is_complete => return Err(BadOutput::StopsIn(code.name)),
                (Language::Assembly, None) => {
                    (Head::Label, assembly::body(&code, &self.options.filters))
                }
                (Language::Mir, Some(stacks)) => {
                    let stack = stacks.remove(&code.name).unwrap_or_default();
                    (Head::FixedStack(stack), mir::body(&code))
                }
                _ => return Err(BadOutput::OtherLanguage { script: self.script.to_string() }),
            };
            Ok((code.name, RecordedBody { head, lines }))
        });
        bodies.collect()
    }

    /// `is_selected` says which functions get new check lines. `text` has LF line endings.
    pub fn rewrite(
        &self,
        text: &str,
        runs: &mut [RecordedRun],
        is_selected: &dyn Fn(&str) -> bool,
    ) -> Rewritten {
        if self.script == UpdateScript::Mir {
            mir::prefer_shared_prefixes(runs);
        }
        let mut all_lines = text.lines().map(str::trim_end);
        let lines = all_lines.by_ref().take_while(|line| !line.contains(UNUSED_NOTE));
        let lines: Vec<_> = lines.filter(|line| !self.is_note(line)).collect();
        let only = self.options.only_function.as_deref();
        let is_chosen = |name: &str| is_selected(name) && only.is_none_or(|only| only == name);
        let mut writer = Writer::new(runs, &is_chosen);
        self.notes.iter().for_each(|note| writer.keep(note));
        match self.script {
            UpdateScript::Llc => assembly::rewrite(&lines, self, &mut writer),
            UpdateScript::Mir => mir::rewrite(&lines, &self.options, &mut writer),
            UpdateScript::Ir => ir::rewrite(&lines, &self.options, &mut writer),
        }
        if self.script != UpdateScript::Mir && !self.options.omits_unused_prefixes {
            let of_others = all_lines.filter(|_| self.notes.len() > 1);
            writer.list_unused_prefixes(self.comment, of_others);
        }
        writer.finish()
    }
}

/// Each line, and whether generation is turned on there.
fn with_switches<'l>(lines: &[&'l str]) -> impl Iterator<Item = (&'l str, bool)> {
    lines.iter().scan(true, |is_enabled, &line| {
        *is_enabled = header::switch_in(line).unwrap_or(*is_enabled);
        Some((line, *is_enabled))
    })
}

/// For a file whose checks all stand at its end.
fn keep_all_but_checks(lines: &[&str], writer: &mut Writer) {
    for (line, is_enabled) in with_switches(lines) {
        if !is_enabled || !(writer.is_generated(line) || line.trim() == ir::SEPARATOR) {
            writer.keep(line);
        }
    }
}

/// A pattern that matches this text, in which FileCheck would take `[[` and `{{` for its own.
fn literal(text: &str) -> Cow<'_, str> {
    let escaped = |found: &regex::Captures| format!("{{{{{}}}}}", regex::escape(&found[0]));
    static_regex!(r"\[\[+|\{\{+").replace_all(text, escaped)
}

/// The function that a line of IR starts to define.
fn defined_function(line: &str) -> Option<&str> {
    let definition = line.trim_start().strip_prefix("define")?;
    Some(static_regex!(r#"^\s[^@]*@"?([\w.$-]+)"?\s*\("#).captures(definition)?.get(1)?.as_str())
}
