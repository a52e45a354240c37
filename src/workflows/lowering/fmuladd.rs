//! The fmuladd route: materialize, lower, and derive each function's case from its multiply-adds.

use super::module::{LoweredModule, Lowering};
use crate::judges::forms::{MultiplyAdd, departure, multiply_adds};
use crate::languages::mlir::FmuladdChoice;
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::model::Outcome;
use crate::model::suite::{Case, Part};
use crate::tools::mlir::LoweringError;
use crate::workflows::suite::Suite;

/// Our own materialization says what the shape permits, also when another's code is compiled.
pub(super) async fn lower(lowering: Lowering<'_>, choice: FmuladdChoice) -> LoweredModule {
    let lowering = Lowering { choice: Some(choice), ..lowering };
    let (ours, theirs) = match materialize(lowering, choice).await {
        Ok(sources) => sources,
        Err(error) => return lowering.stopped(&error.into()),
    };
    if ours.functions().is_empty() {
        let reason = "the module has no function that reaches llc";
        return lowering.stopped(&Outcome::Error(reason.to_owned()));
    }
    let cases = ours.functions().iter().map(|function| {
        let expected = multiply_adds_of(function);
        let actual = theirs.as_ref().and_then(|theirs| theirs.function(&function.name));
        let case = Case {
            shape: Some(choice.into()),
            parts: parts(lowering.suite, &expected),
            flags: Vec::new(),
            misresolved: actual.and_then(|actual| departure(&expected, &multiply_adds_of(actual))),
        };
        (function.name.clone(), case)
    });
    let cases = cases.collect();
    match theirs {
        Some(theirs) => lowering.with_lowered_source(theirs, Some(ours), cases),
        None => lowering.with_lowered_source(ours, None, cases),
    }
}

/// The IR from our materializer, and from the one under test if there is one.
async fn materialize(
    lowering: Lowering<'_>,
    choice: FmuladdChoice,
) -> Result<(Source, Option<Source>), LoweringError> {
    let (tools, text) = (lowering.tools(), &lowering.file.text);
    let lower = async |mlir: String| Ok(Source::new(SourceKind::Ir, tools.lower(&mlir).await?));
    let ours = lower(tools.materialize(text, choice).await?.text).await?;
    let Some(command) = &lowering.request.mlir.materializer else { return Ok((ours, None)) };
    let theirs = lower(tools.materialize_with(command, text, choice).await?).await?;
    Ok((ours, Some(theirs)))
}

fn multiply_adds_of(function: &SourceFunction) -> Vec<MultiplyAdd> {
    multiply_adds(function.text.lines())
}

/// The error says why no rule applies.
fn parts(suite: &Suite, multiply_adds: &[MultiplyAdd]) -> Result<Vec<Part>, String> {
    if multiply_adds.iter().any(|found| found.is_unresolved) {
        return Err("the function keeps an fmuladd, so it has no shape to hold".to_owned());
    }
    if multiply_adds.iter().any(|found| found.may_fold) {
        return Err("llc may fold a multiply-add with these constants away".to_owned());
    }
    let parts = multiply_adds.iter().map(|found| {
        let (name, times) = rule_for(found);
        let rule = suite.rules.get(&name).cloned();
        let rule = rule.ok_or_else(|| format!("{} has no rule {name}", suite.name))?;
        Ok(Part { name, times, rule })
    });
    parts.collect()
}

/// The name of its rule, such as `split_f32`, and how many times that applies.
/// Packed instructions work on pairs, so a longer vector counts as so many pairs.
fn rule_for(MultiplyAdd { shape, element, lanes, .. }: &MultiplyAdd) -> (String, usize) {
    let element = match element.as_str() {
        "half" => "f16",
        "float" => "f32",
        "double" => "f64",
        other => other,
    };
    match lanes {
        1 => (format!("{shape}_{element}"), 1),
        _ if lanes.is_multiple_of(2) => (format!("{shape}_v2{element}"), lanes / 2),
        _ => (format!("{shape}_v{lanes}{element}"), 1),
    }
}
