//! A toolchain, with the limits and the cache under which its tools run.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::cache::{Cache, Tool};
use super::process::{Invocation, Output};
use super::toolchain::Toolchain;
use crate::judges::numeric::Verdicts;

pub(crate) struct Session {
    pub toolchain: Toolchain,
    pub time_limit: Duration,
    pub cache: Option<Arc<Cache>>,
}

impl Session {
    pub async fn run(&self, invocation: &Invocation) -> Output {
        match self
            .cache
            .as_ref()
            .and_then(|cache| Some((cache, self.tool_at(&invocation.program)?)))
        {
            Some((cache, tool)) => cache.run(tool, invocation, self.time_limit).await,
            None => invocation.run(self.time_limit).await,
        }
    }

    fn tool_at(&self, program: &Path) -> Option<Tool> {
        let is_at = |name| self.toolchain.tool(name).is_some_and(|path| path == program);
        [("llc", Tool::Llc), ("opt", Tool::Opt), ("llvm-mc", Tool::Assembler)]
            .into_iter()
            .find(|(name, _)| is_at(name))
            .map(|(_, tool)| tool)
    }

    /// Those of the numeric check that the cache holds.
    pub fn verdicts(&self) -> Option<Verdicts<'_>> {
        self.cache.as_deref().map(|cache| Verdicts::new(cache))
    }

    pub fn llvm_major(&self) -> u32 {
        self.toolchain.version.major
    }
}
