//! Writes the check lines for what a module defines outside its functions.

use std::collections::{HashMap, HashSet};

use regex::Regex;

use super::super::options::CheckedGlobals;
use super::super::writer::prefixes_of;
use super::super::{RecordedRun, Writer, literal};
use super::SEPARATOR;
use super::function::Recorder;
use super::module::without_comment;
use super::tokens::{GLOBAL_NAME, Namespace, TokenContext};
use super::variables::Defined;
use crate::support::text::static_regex;

#[derive(Clone, Copy)]
pub(super) enum GlobalsSection {
    /// Above the first function.
    Variables,
    /// At the end of the file.
    AttributesAndMetadata,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum GlobalKind {
    NumberedVariable,
    NamedVariable,
    Attributes,
    Metadata,
}

/// A line, with its offset in the output.
type Placed<Text> = (usize, Text);

impl GlobalKind {
    fn definitions_in(self, module: &str) -> Vec<Placed<&str>> {
        let definition = match self {
            Self::NumberedVariable => static_regex!(r"(?m)^@[0-9]+ = .+"),
            Self::NamedVariable => static_regex!(&format!(r"(?m)^@{GLOBAL_NAME} = .+")),
            Self::Attributes => static_regex!(r"(?m)^attributes #[0-9]+ = \{[^}]*\}$"),
            Self::Metadata => static_regex!(r"(?m)^![0-9]+ = (distinct )?!.*"),
        };
        definition.find_iter(module).map(|found| (found.start(), found.as_str())).collect()
    }

    /// Runs agree only if the lines also stand at the same offsets. A prefix on which they do not
    /// is passed over, unless it is the last that a run has.
    fn by_prefix(self, runs: &[RecordedRun]) -> HashMap<&str, Option<Vec<Placed<&str>>>> {
        let mut agreed = HashMap::new();
        for (prefix, run) in prefixes_of(runs) {
            let lines = Some(self.definitions_in(&run.output.text));
            let is_last = run.prefixes.last().is_some_and(|last| last == prefix);
            let is_usable = is_last || agreed.get(prefix).is_none_or(|earlier| *earlier == lines);
            agreed.insert(prefix, lines.filter(|_| is_usable));
        }
        agreed
    }

    /// The names that code refers to, directly or through other definitions of this kind.
    fn reachable<'a>(self, lines: &[Placed<&'a str>], defined: &'a Defined) -> HashSet<&'a str> {
        let (namespace, name): (_, &Regex) = match self {
            Self::NumberedVariable => (Namespace::Global, static_regex!("[0-9]+")),
            Self::NamedVariable => (Namespace::Global, static_regex!(GLOBAL_NAME)),
            Self::Metadata => (Namespace::Metadata, static_regex!("![0-9]+")),
            Self::Attributes => return HashSet::new(),
        };
        let values: HashMap<_, _> = lines.iter().map(|(_, line)| name_and_value(line)).collect();
        let roots = defined.keys().filter(|key| key.0 == namespace).map(|key| key.1.as_str());
        let (mut pending, mut reached) = (Vec::from_iter(roots), HashSet::new());
        while let Some(next) = pending.pop() {
            if let Some(value) = values.get(next).filter(|_| reached.insert(next)) {
                pending.extend(name.find_iter(value).map(|found| found.as_str()));
            }
        }
        reached
    }
}

fn name_and_value(definition: &str) -> (&str, &str) {
    definition.trim_start_matches('@').split_once(" = ").unwrap_or_default()
}

pub(super) fn write(section: GlobalsSection, recorder: &mut Recorder, writer: &mut Writer) {
    let kinds = match section {
        _ if recorder.options.checked_globals() == CheckedGlobals::None => return,
        GlobalsSection::Variables => [GlobalKind::NumberedVariable, GlobalKind::NamedVariable],
        GlobalsSection::AttributesAndMetadata => [GlobalKind::Attributes, GlobalKind::Metadata],
    };
    let runs = writer.runs;
    let mut unwritten = HashMap::<&str, Vec<_>>::new();
    for kind in kinds {
        for (prefix, checks) in checks_by_prefix(kind, runs, recorder) {
            let list = unwritten.entry(prefix).or_default();
            // Named and numbered variables make one list, in the order of the module.
            if kind != GlobalKind::NamedVariable {
                write_list(prefix, list, writer);
            }
            list.extend(checks);
        }
    }
    for run in runs {
        let prefix = run.prefixes.iter().find(|prefix| unwritten.contains_key(&prefix[..]));
        if let Some((prefix, list)) = prefix.and_then(|it| Some((it, unwritten.get_mut(&it[..])?)))
        {
            write_list(prefix, list, writer);
        }
    }
    if !unwritten.is_empty() {
        writer.generate(SEPARATOR);
    }
}

fn write_list(prefix: &str, list: &mut Vec<Placed<String>>, writer: &mut Writer) {
    if !list.is_empty() {
        writer.generate(SEPARATOR);
    }
    list.sort();
    list.drain(..).for_each(|(_, pattern)| writer.generate(&format!("; {prefix}: {pattern}")));
}

/// Each run takes its first prefix that has something to check.
fn checks_by_prefix<'r>(
    kind: GlobalKind,
    runs: &'r [RecordedRun],
    recorder: &mut Recorder,
) -> Vec<(&'r str, Vec<Placed<String>>)> {
    let (definitions, mut all) = (kind.by_prefix(runs), Vec::new());
    for RecordedRun { prefixes, .. } in runs {
        for (position, prefix) in prefixes.iter().map(String::as_str).enumerate() {
            if all.iter().any(|(done, _)| *done == prefix) {
                break;
            }
            let lines = definitions[prefix].as_deref().unwrap_or_default();
            let mut defined = recorder.visible(&prefixes[..position], prefix);
            let checks = checks_of(kind, lines, prefix, &mut defined, recorder);
            if !checks.is_empty() {
                recorder.remember(&prefixes[..position], prefix, defined);
                all.push((prefix, checks));
                break;
            }
        }
    }
    all
}

fn checks_of(
    kind: GlobalKind,
    lines: &[Placed<&str>],
    prefix: &str,
    defined: &mut Defined,
    recorder: &Recorder,
) -> Vec<Placed<String>> {
    let is_smart = recorder.options.checked_globals() == CheckedGlobals::Smart;
    let reachable = is_smart.then(|| kind.reachable(lines, defined));
    let chosen = &recorder.options.ir.chosen_globals;
    let checked = lines.iter().filter(|(_, line)| {
        reachable.as_ref().is_none_or(|names| names.contains(name_and_value(line).0))
            && (chosen.is_empty() || chosen.iter().any(|regex| regex.is_match(line)))
    });
    let (offsets, mut patterns): (Vec<usize>, Vec<_>) =
        checked.map(|(offset, line)| (offset, literal(without_comment(line)).into())).unzip();
    if !recorder.options.ir.preserves_names {
        patterns = recorder.naming(prefix, TokenContext::Definition).generalise(&patterns, defined);
    }
    offsets.into_iter().zip(patterns.iter().map(|pattern| portable(pattern))).collect()
}

/// Without the compiler's version and the source's folder, which differ between machines.
fn portable(pattern: &str) -> String {
    let version = static_regex!(r#""(?:.+ )?(\w+ version )[0-9.]+[^" ]*(?: \([^)]+\))?"#);
    let file = static_regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )"[^"]*""#);
    let pattern = version.replace_all(pattern, r#""{{.*}}${1}{{.*}}"#);
    file.replace_all(&pattern, "${1}{{.*}}${2}{{.*}}").into_owned()
}
