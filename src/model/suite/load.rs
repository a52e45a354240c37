//! Reads a suite's folder, and makes sure that its cases and its functions agree.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::rule::Vocabulary;
use super::{Case, Deviations, MlirFile, Part, Route, Shape, Suite, SuiteFile};
use crate::judges::forms::FAST_MATH_FLAGS;
use crate::languages::mlir::function_names;
use crate::languages::source::{Source, SourceKind};
use crate::model::Targets;
use crate::support::data::{Folder, TextFile};
use crate::support::error::FileError;
use crate::support::text::suggestion;
use crate::support::yaml::{Entries, Lines, Place};

pub(crate) const MANIFEST: &str = "suite.yaml";
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    llc_args: Vec<String>,
    #[serde(default)]
    conditions: Entries<String>,
    #[serde(default)]
    rules: Entries<Lines>,
    #[serde(default)]
    route: Route,
    #[serde(default)]
    cases: Vec<CaseGroup>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseGroup {
    functions: Lines,
    shape: Shape,
    expect: Lines,
    #[serde(default)]
    flags: Vec<String>,
}

/// The suites in the subfolders of `folder`.
pub(crate) fn load_all(folder: &Folder, targets: &Targets) -> Result<Vec<Suite>, FileError> {
    let subfolders = folder.names()?.into_iter().filter_map(|name| folder.subfolder(&name));
    let suites: Vec<_> =
        subfolders.map(|subfolder| load(subfolder, targets)).collect::<Result<_, _>>()?;
    if suites.is_empty() {
        return Err(FileError::new(
            folder.path(),
            "this folder replaces the built-in suites, but holds none",
        ));
    }
    Ok(suites)
}

pub(crate) fn load(folder: Folder, targets: &Targets) -> Result<Suite, FileError> {
    let file = folder
        .read(MANIFEST)?
        .ok_or_else(|| FileError::new(folder.path(), format!("a suite needs a {MANIFEST}")))?;
    let manifest: Manifest = file.parse_yaml(FORMAT_VERSION)?;
    let mut vocabulary = Vocabulary::default();
    vocabulary.define_all(manifest.conditions, manifest.rules, &file)?;
    let cases = declared_cases(&manifest.cases, &vocabulary, &file)?;
    if cases.is_empty() && manifest.route != Route::Fmuladd {
        return Err(file.error_at(&Place::top("cases"), "the suite has no cases"));
    }
    let (sources, mlir_files) =
        (read_sources(&folder)?, read_mlir_files(&folder, manifest.route, &cases)?);
    let functions = sources
        .iter()
        .flat_map(|(_, source)| &source.functions)
        .map(|function| function.name.as_str());
    let mut functions: Vec<_> =
        functions.chain(mlir_files.iter().flat_map(|file| function_names(&file.text))).collect();
    if let Some((name, (place, _))) =
        cases.iter().find(|(name, _)| !functions.contains(&name.as_str()))
    {
        return Err(file.error_at(
            place,
            format!("no file of this suite defines `{name}`{}", suggestion(name, &functions)),
        ));
    }
    let rules = vocabulary.rules().clone();
    if manifest.route == Route::Fmuladd {
        functions.extend(rules.keys().map(String::as_str));
    }
    vocabulary.admit_selectors_and_targets(targets);
    let deviations = Deviations::load(&folder, vocabulary, &functions)?;
    let files = sources.into_iter().map(|(name, source)| {
        let cases = source.functions.iter().map(|function| match cases.get(&function.name) {
            Some((_, case)) => Ok(case.clone()),
            None => {
                let message = format!(
                    "`{}` has no rule; add it to the cases in {}",
                    function.name,
                    file.path.display()
                );
                Err(FileError::at(&folder.path().join(&name), function.line, message))
            }
        });
        let cases = cases.collect::<Result<_, _>>()?;
        Ok(Arc::new(SuiteFile { name, source, cases, lowered: None }))
    });
    let files = files.collect::<Result<_, FileError>>()?;
    let declared_cases = cases.into_iter().map(|(name, (_, case))| (name, case)).collect();
    let Manifest { llc_args: llc_arguments, route, .. } = manifest;
    Ok(Suite {
        name: suite_name(&folder),
        folder,
        llc_arguments,
        files,
        route,
        mlir_files,
        declared_cases,
        rules,
        deviations,
    })
}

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
) -> Result<BTreeMap<String, (Place, Case)>, FileError> {
    let mut cases = BTreeMap::new();
    for (index, group) in groups.iter().enumerate() {
        let place = Place::top("cases").index(index);
        let rule = vocabulary.rule(&group.expect, file, &place.key("expect"))?;
        let contradicts =
            |rounds_once| group.shape == if rounds_once { Shape::Split } else { Shape::Fused };
        if let Some(form) = rule.forms().into_iter().find(|form| contradicts(form.rounds_once())) {
            return Err(file.error_at(
                &place.key("expect"),
                format!("the shape is {}, which {form} is not", group.shape),
            ));
        }
        if group.functions.0.is_empty() {
            return Err(file.error_at(&place.key("functions"), "this rule has no function"));
        }
        if let Some(flag) =
            group.flags.iter().find(|flag| !FAST_MATH_FLAGS.contains(&flag.as_str()))
        {
            return Err(file.error_at(
                &place.key("flags"),
                format!("`{flag}` is no fast-math flag{}", suggestion(flag, FAST_MATH_FLAGS)),
            ));
        }
        let (rule, mut flags) = (Arc::new(rule), group.flags.clone());
        flags.sort();
        for (index, name) in group.functions.0.iter().enumerate() {
            let place = place.key("functions").index(index);
            let parts = Ok(vec![Part { name: name.clone(), times: 1, rule: rule.clone() }]);
            if cases
                .insert(
                    name.clone(),
                    (
                        place.clone(),
                        Case { shape: group.shape, parts, flags: flags.clone(), misresolved: None },
                    ),
                )
                .is_some()
            {
                return Err(file.error_at(&place, format!("duplicate case `{name}`")));
            }
        }
    }
    Ok(cases)
}

fn read_mlir_files(
    folder: &Folder,
    route: Route,
    cases: &BTreeMap<String, (Place, Case)>,
) -> Result<Vec<MlirFile>, FileError> {
    let mut files = Vec::new();
    for name in folder.names()?.into_iter().filter(|name| name.ends_with(".mlir")) {
        let Some(TextFile { path, text }) = folder.read(&name)? else { continue };
        let without_rule = function_names(&text)
            .into_iter()
            .find(|function| route == Route::Spirv && !cases.contains_key(*function));
        if let Some(function) = without_rule {
            let line = text
                .lines()
                .position(|line| line.contains(&format!("func @{function}(")))
                .unwrap_or(0)
                + 1;
            return Err(FileError::at(
                &path,
                line,
                format!("`{function}` has no rule; add it to the cases in {MANIFEST}"),
            ));
        }
        if route == Route::Direct {
            return Err(FileError::at(
                &path,
                1,
                format!("an MLIR file needs `route: fmuladd` or `route: spirv` in {MANIFEST}"),
            ));
        }
        files.push(MlirFile { name, text });
    }
    Ok(files)
}

fn read_sources(folder: &Folder) -> Result<Vec<(String, Source)>, FileError> {
    let mut sources = Vec::new();
    let mut defined_at = BTreeMap::new();
    for name in folder.names()? {
        if let Some(subfolder) = folder.subfolder(&name)
            && let Some(stray) = subfolder
                .names()?
                .iter()
                .find(|name| SourceKind::of_file(name).is_some() || name.ends_with(".mlir"))
        {
            let message =
                format!("a suite's files lie beside its {MANIFEST}; this one would not run");
            return Err(FileError::new(&subfolder.path().join(stray), message));
        }
        let Some(kind) = SourceKind::of_file(&name) else { continue };
        let Some(TextFile { path, text }) = folder.read(&name)? else { continue };
        let source = Source::new(kind, text);
        if source.functions.is_empty() {
            return Err(FileError::at(&path, 1, "this file defines no function"));
        }
        for function in &source.functions {
            let error = |message: String| Err(FileError::at(&path, function.line, message));
            if let Some(earlier) =
                defined_at.insert(function.name.clone(), format!("{name}:{}", function.line))
            {
                return error(format!(
                    "duplicate case `{}`; it is also defined at {earlier}",
                    function.name
                ));
            }
            if let Some(attribute) = function.cell_override {
                return error(format!(
                    "`{}` sets {attribute}, which would override the cell",
                    function.name
                ));
            }
        }
        sources.push((name, source));
    }
    Ok(sources)
}
