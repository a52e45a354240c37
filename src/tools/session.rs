//! A toolchain, with the limits and the cache under which its tools run.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::cache::{Cache, Tool};
use super::process::{Invocation, ProcessOutput};
use super::toolchain::Toolchain;
use crate::judges::numeric::VerdictCache;

pub(crate) struct Session {
    pub toolchain: Toolchain,
    pub time_limit: Duration,
    /// For llc and opt. Past it they crash and say where they were, unlike at the time limit.
    pub cpu_limit: Option<Duration>,
    /// llc is asked for its remarks on what each function costs, which slow it down a little.
    pub wants_resources: bool,
    pub cache: Option<Arc<Cache>>,
}

impl Session {
    pub async fn run(&self, invocation: &Invocation) -> ProcessOutput {
        match (self.tool_at(&invocation.program), self.cpu_limit, &self.cache) {
            (Some(Tool::Llc | Tool::Opt), Some(limit), _) => {
                invocation.within_cpu_time(limit).run(self.time_limit).await
            }
            (Some(tool), _, Some(cache)) => cache.run(tool, invocation, self.time_limit).await,
            _ => invocation.run(self.time_limit).await,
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
    pub fn verdicts(&self) -> Option<VerdictCache<'_>> {
        self.cache.as_deref().map(|cache| VerdictCache::new(cache))
    }

    pub fn llvm_major(&self) -> u32 {
        self.toolchain.version.major
    }
}
