//! Reads code objects with the toolchain's disassembler.

use super::process::Invocation;
use super::session::Session;
use super::toolchain::MissingTool;
use crate::isa::{Chip, Feature};
use crate::languages::object::{BadObject, CodeObject};
use crate::model::{Skip, ToolFailure};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ObjectError {
    #[error(transparent)]
    Unreadable(#[from] BadObject),
    #[error(transparent)]
    MissingTool(#[from] MissingTool),
    #[error(transparent)]
    UnknownChip(#[from] Skip),
    #[error("LLVM has no disassembler for {0}; give a listing, such as that of -save-temps")]
    TooOld(String),
    #[error(transparent)]
    Broken(#[from] ToolFailure),
}

/// `has_wide_waves` counts for an object without kernels, which does not say.
pub(crate) async fn disassemble(
    session: &Session,
    file: &[u8],
    has_wide_waves: bool,
) -> Result<String, ObjectError> {
    let object = CodeObject::parse(file)?;
    if Chip::named(object.chip).is_some_and(|chip| !chip.has(Feature::Disassembler)) {
        return Err(ObjectError::TooOld(object.chip.to_owned()));
    }
    session.toolchain.lack_of_chip(object.chip).map_or(Ok(()), Err)?;
    let wide =
        object.has_wide_waves().unwrap_or(has_wide_waves).then_some("--mattr=+wavefrontsize64");
    let arguments = ["-d", "-z", "-"].into_iter().chain(wide);
    let invocation = Invocation::new(session.toolchain.require("llvm-objdump")?, arguments);
    Ok(object.listing(&session.run(&invocation.reading(file)).await.into_text("llvm-objdump")?))
}
