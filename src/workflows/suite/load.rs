//! Reads a suite's folder, and makes sure that its cases and its functions agree.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::iproduct;
use serde::Deserialize;

use super::{FileOrigin, MlirFile, Route, Suite, SuiteFile};
use crate::languages::mlir::function_names;
use crate::languages::source::{Source, SourceKind};
use crate::model::suite::{Case, CellPredicate, Deviations, Part, Rule, Vocabulary};
use crate::model::{Cell, Denormal, FAST_MATH_FLAGS, Selector, Shape, Targets, Tuning};
use crate::support::condition::Condition;
use crate::support::data;
use crate::support::error::FileError;
use crate::support::folder::{Folder, TextFile};
use crate::support::text::suggestion;
use crate::support::yaml::{Lines, Spanned};

pub(in crate::workflows) const MANIFEST: &str = "suite.yaml";

/// Whether the folder is a suite's.
pub(in crate::workflows) fn is_in(folder: &std::path::Path) -> bool {
    !Folder::on_disk(folder).paths_on_disk(MANIFEST).is_empty()
}
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    llc_args: Vec<String>,
    #[serde(default)]
    passes: IndexMap<String, Spanned<String>>,
    #[serde(default)]
    conditions: IndexMap<String, Spanned<String>>,
    #[serde(default)]
    rules: IndexMap<String, Lines>,
    #[serde(default)]
    variants: IndexMap<String, Spanned<String>>,
    #[serde(default)]
    route: Route,
    #[serde(default)]
    values_only: bool,
    #[serde(default)]
    cases: Vec<CaseGroup>,
}

/// Functions that share a shape and a rule.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseGroup {
    functions: Lines,
    #[serde(default)]
    shape: Shape,
    expect: Lines,
    #[serde(default)]
    flags: Vec<Spanned<String>>,
}

type Cases = BTreeMap<String, Case>;
type Variants = BTreeMap<String, Condition<CellPredicate>>;

/// The suites in the subfolders of `folder`.
pub(in crate::workflows) fn load_all(
    folder: &Folder,
    targets: &Targets,
) -> Result<Vec<Suite>, FileError> {
    let subfolders = folder.names()?.into_iter().filter_map(|name| folder.subfolder(&name));
    let suites: Vec<_> =
        subfolders.map(|subfolder| load(subfolder, targets)).collect::<Result<_, _>>()?;
    if suites.is_empty() {
        let message = "this folder replaces the built-in suites, but holds none";
        return Err(FileError::new(folder.path(), message));
    }
    Ok(suites)
}

pub(in crate::workflows) fn load(folder: Folder, targets: &Targets) -> Result<Suite, FileError> {
    let no_manifest = || FileError::new(folder.path(), format!("a suite needs a {MANIFEST}"));
    let file = folder.read(MANIFEST)?.ok_or_else(no_manifest)?;
    let Manifest {
        llc_args,
        passes,
        conditions,
        rules,
        variants,
        route,
        values_only,
        cases: groups,
        ..
    } = file.parse_yaml(FORMAT_VERSION)?;
    let mut vocabulary = Vocabulary::default();
    vocabulary.define_all(conditions, rules, &file)?;
    let variants = read_variants(variants, &vocabulary, &folder, &file)?;
    let (mut cases, sources) =
        (declared_cases(&groups, &vocabulary, &file)?, read_sources(&folder, &variants, targets)?);
    if values_only {
        if let Some(group) = groups.first() {
            return Err(file.error_at(&group.functions.0, "`values_only` leaves no rule to check"));
        }
        let case =
            Case { shape: None, parts: Ok(Vec::new()), flags: Vec::new(), misresolved: None };
        let names = sources.iter().flat_map(|(_, source)| source.names());
        cases.extend(names.map(|name| (name.to_owned(), case.clone())));
    }
    if cases.is_empty() && route != Route::Fmuladd {
        return Err(FileError::at(&file.path, 1, "the suite has no cases"));
    }

    let mlir_files = read_mlir_files(&folder, route, &cases)?;
    let mut names: Vec<_> = sources.iter().flat_map(|(_, source)| source.names()).collect();
    names.extend(mlir_files.iter().flat_map(|file| function_names(&file.text)));
    ensure_defined(&groups, &names, &file)?;

    let rules = vocabulary.rules().clone();
    if route == Route::Fmuladd {
        // Its functions are generated, so deviations name the rules instead.
        names.extend(rules.keys().map(String::as_str));
    }
    vocabulary.admit_selectors_and_targets(targets);
    if folder.is_built_in() {
        // It names chips that a project's own targets may lack.
        vocabulary.admit_selectors_and_targets(&Targets::load(&data::TARGETS.folder())?);
    }
    let deviations = Deviations::load(&folder, &vocabulary, &names)?;

    let files = sources.into_iter().map(|(name, source)| with_cases(&folder, name, source, &cases));
    Ok(Suite {
        name: suite_name(&folder),
        files: files.collect::<Result<_, _>>()?,
        passes: read_passes(passes, &folder, &file)?,
        folder,
        llc_arguments: llc_args,
        route,
        has_values_only: values_only,
        variants,
        mlir_files,
        declared_cases: cases,
        rules,
        deviations,
    })
}

/// A folder that is named as `.` has its name only in its real path.
fn suite_name(folder: &Folder) -> String {
    let real = folder.path().canonicalize().unwrap_or_default();
    folder
        .path()
        .file_name()
        .or(real.file_name())
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn declared_cases(
    groups: &[CaseGroup],
    vocabulary: &Vocabulary,
    file: &TextFile,
) -> Result<Cases, FileError> {
    let mut cases = Cases::new();
    for group in groups {
        let rule = Arc::new(vocabulary.rule(&group.expect, file)?);
        group.validate(&rule, file)?;
        let mut flags: Vec<_> = group.flags.iter().map(|flag| flag.value.clone()).collect();
        flags.sort();
        for function in group.functions.items() {
            let name = &function.value;
            let parts = Ok(vec![Part { name: name.clone(), times: 1, rule: rule.clone() }]);
            let case =
                Case { shape: Some(group.shape), parts, flags: flags.clone(), misresolved: None };
            if cases.insert(name.clone(), case).is_some() {
                return Err(file.error_at(function, format!("duplicate case `{name}`")));
            }
        }
    }
    Ok(cases)
}

impl CaseGroup {
    fn validate(&self, rule: &Rule, file: &TextFile) -> Result<(), FileError> {
        if let Some(form) = rule.forms().into_iter().find(|form| !self.shape.admits(*form)) {
            let message = format!("the shape is {}, which {form} is not", self.shape);
            return Err(file.error_at(&self.expect.0, message));
        }
        if self.functions.items().is_empty() {
            return Err(file.error_at(&self.functions.0, "this rule has no function"));
        }
        if let Some(flag) = self.flags.iter().find(|flag| !FAST_MATH_FLAGS.contains(&&*flag.value))
        {
            let hint = suggestion(&flag.value, FAST_MATH_FLAGS);
            return Err(file.error_at(flag, format!("`{}` is no fast-math flag{hint}", flag.value)));
        }
        Ok(())
    }
}

fn ensure_defined(
    groups: &[CaseGroup],
    defined: &[&str],
    file: &TextFile,
) -> Result<(), FileError> {
    let mut declared = groups.iter().flat_map(|group| group.functions.items());
    let Some(name) = declared.find(|name| !defined.contains(&&*name.value)) else { return Ok(()) };
    let hint = suggestion(&name.value, defined);
    Err(file.error_at(name, format!("no file of this suite defines `{}`{hint}", name.value)))
}

fn with_cases(
    folder: &Folder,
    name: String,
    source: Source,
    declared: &Cases,
) -> Result<Arc<SuiteFile>, FileError> {
    let cases = source.functions().iter().map(|function| {
        let case = declared.get(&function.name).cloned();
        case.ok_or_else(|| no_rule(folder, &name, function.line, &function.name))
    });
    let cases = cases.collect::<Result<_, _>>()?;
    Ok(Arc::new(SuiteFile { name, source, cases, lowered: None }))
}

fn no_rule(folder: &Folder, file: &str, line: usize, function: &str) -> FileError {
    let manifest = folder.path().join(MANIFEST);
    let message =
        format!("`{function}` has no rule; add it to the cases in {}", manifest.display());
    FileError::at(&folder.path().join(file), line, message)
}

fn read_mlir_files(
    folder: &Folder,
    route: Route,
    cases: &Cases,
) -> Result<Vec<MlirFile>, FileError> {
    let mut files = Vec::new();
    for name in folder.names()?.into_iter().filter(|name| name.ends_with(".mlir")) {
        let Some(TextFile { path, text }) = folder.read(&name)? else { continue };
        let without_rule =
            function_names(&text).into_iter().find(|name| !cases.contains_key(*name));
        match (route, without_rule) {
            (Route::Direct, _) => {
                let message =
                    format!("an MLIR file needs `route: fmuladd` or `route: spirv` in {MANIFEST}");
                return Err(FileError::at(&path, 1, message));
            }
            (Route::Spirv, Some(function)) => {
                let definition = format!("func @{function}(");
                let index = text.lines().position(|line| line.contains(&definition));
                return Err(no_rule(folder, &name, index.unwrap_or(0) + 1, function));
            }
            _ => files.push(MlirFile { name, text, origin: FileOrigin::Suite }),
        }
    }
    Ok(files)
}

fn read_passes(
    written: IndexMap<String, Spanned<String>>,
    folder: &Folder,
    file: &TextFile,
) -> Result<BTreeMap<String, String>, FileError> {
    let names = folder.names()?;
    let passes = written.into_iter().map(|(name, pass)| {
        if !names.contains(&name) || SourceKind::of_file(&name) != Some(SourceKind::Mir) {
            return Err(file.error_at(&pass, format!("this suite has no MIR file `{name}`")));
        }
        Ok((name, pass.value))
    });
    passes.collect()
}

fn read_variants(
    written: IndexMap<String, Spanned<String>>,
    vocabulary: &Vocabulary,
    folder: &Folder,
    file: &TextFile,
) -> Result<Variants, FileError> {
    let names = folder.names()?;
    let variants = written.into_iter().map(|(name, text)| {
        if !names.contains(&name) || SourceKind::of_file(&name).is_none() {
            return Err(file.error_at(&text, format!("this suite has no source file `{name}`")));
        }
        Ok((name, vocabulary.condition(&text.value).map_err(|why| file.error_at(&text, why))?))
    });
    variants.collect()
}

/// Whether both files are variants, and no target has both in one mode.
fn exclude_each_other(names: [&str; 2], variants: &Variants, targets: &Targets) -> bool {
    const MODES: [Denormal; 3] =
        [Denormal::Ieee, Denormal::PreserveSign, Denormal::PreserveSignAll];
    let [Some(first), Some(second)] = names.map(|name| variants.get(name)) else { return false };
    iproduct!(targets.all(), MODES).all(|(target, denormal)| {
        let (selector, tuning) = (Selector::Sdag, Tuning::default());
        let cell = Cell { target: target.clone(), denormal, selector, tuning };
        names[0] != names[1] && !(first.holds_in(&cell) && second.holds_in(&cell))
    })
}

fn read_sources(
    folder: &Folder,
    variants: &Variants,
    targets: &Targets,
) -> Result<Vec<(String, Source)>, FileError> {
    let mut sources = Vec::new();
    let mut defined_at = BTreeMap::<_, Vec<(String, usize)>>::new();
    for name in folder.names()? {
        if let Some(subfolder) = folder.subfolder(&name) {
            ensure_no_sources_in(&subfolder)?;
        }
        let Some(kind) = SourceKind::of_file(&name) else { continue };
        let Some(TextFile { path, text }) = folder.read(&name)? else { continue };
        let source = Source::new(kind, text);
        if source.functions().is_empty() {
            return Err(FileError::at(&path, 1, "this file defines no function"));
        }
        for function in source.functions() {
            let (case, line) = (&function.name, function.line);
            let places = defined_at.entry(case.clone()).or_default();
            let clash =
                places.iter().find(|it| !exclude_each_other([&it.0, &name], variants, targets));
            let problem = if let Some((file, line)) = clash {
                format!("duplicate case `{case}`; it is also defined at {file}:{line}")
            } else if let Some(attribute) = function.cell_override {
                format!("`{case}` sets {attribute}, which would override the cell")
            } else {
                places.push((name.clone(), line));
                continue;
            };
            return Err(FileError::at(&path, line, problem));
        }
        sources.push((name, source));
    }
    Ok(sources)
}

fn ensure_no_sources_in(subfolder: &Folder) -> Result<(), FileError> {
    let is_source = |name: &String| SourceKind::of_file(name).is_some() || name.ends_with(".mlir");
    let Some(stray) = subfolder.names()?.into_iter().find(is_source) else { return Ok(()) };
    let message = format!("a suite's files lie beside its {MANIFEST}; this one would not run");
    Err(FileError::new(&subfolder.path().join(stray), message))
}
