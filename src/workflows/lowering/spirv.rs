//! The SPIR-V route: serialize, validate, translate. Its cases are declared in the suite.

use super::module::{LoweredModule, Lowering};
use crate::languages::mlir::fragment::has_fragment_shaders;
use crate::languages::mlir::function_names;
use crate::languages::source::{Source, SourceKind};
use crate::model::Outcome;

pub(super) async fn lower(lowering: Lowering<'_>) -> LoweredModule {
    let source = match translate(lowering).await {
        Ok(ir) => Source::new(SourceKind::Ir, ir),
        Err(outcome) => return lowering.stopped(&outcome),
    };
    let case_of =
        |name: &str| Some((name.to_owned(), lowering.suite.declared_cases.get(name)?.clone()));
    let cases = function_names(&lowering.file.text).into_iter().filter_map(case_of);
    lowering.with_lowered_source(source, None, cases.collect())
}

async fn translate(lowering: Lowering<'_>) -> Result<String, Outcome> {
    let (tools, text) = (lowering.tools(), &lowering.file.text);
    let binary = tools.serialize_spirv(text).await?;
    if has_fragment_shaders(text) {
        return Ok(tools.lower_fragment_shaders(text).await?);
    }
    Ok(tools.lower_spirv(&binary).await?)
}
