//! Makes text of bitcode.

use super::process::Invocation;
use super::session::Session;
use super::toolchain::MissingTool;
use crate::model::ToolFailure;

/// They change no value. An optimiser fuses across calls and variables, and these passes take both
/// away, so that the IR shows which operations may be fused.
const FLATTENING: [&str; 3] =
    ["-S", "-passes=always-inline,cgscc(inline),function(sroa)", "-inline-threshold=100000"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum BitcodeError {
    #[error(transparent)]
    MissingTool(#[from] MissingTool),
    #[error("{0}\nBitcode needs an LLVM that is no older than the one that wrote it")]
    Unreadable(#[from] ToolFailure),
}

pub(crate) async fn text(session: &Session, bitcode: Vec<u8>) -> Result<String, BitcodeError> {
    through(session, "llvm-dis", &[], bitcode).await
}

/// For comparing with code that may have been optimised since, as that of `-save-temps` is.
pub(crate) async fn flattened(session: &Session, bitcode: Vec<u8>) -> Result<String, BitcodeError> {
    through(session, "opt", &FLATTENING, bitcode).await
}

async fn through(
    session: &Session,
    tool: &'static str,
    arguments: &[&str],
    bitcode: Vec<u8>,
) -> Result<String, BitcodeError> {
    let invocation = Invocation::new(session.toolchain.require(tool)?, arguments).reading(bitcode);
    Ok(invocation.run(session.time_limit).await.into_text(tool)?)
}
