//! A toolchain, with the limits and the cache under which its tools run.

use std::sync::Arc;
use std::time::Duration;

use super::cache::Cache;
use super::{Invocation, Output, Toolchain};

pub(crate) struct Session {
    pub toolchain: Toolchain,
    pub time_limit: Duration,
    pub cache: Option<Arc<Cache>>,
}

impl Session {
    /// Without a cache.
    pub fn new(toolchain: Toolchain, time_limit: Duration) -> Self {
        Self { toolchain, time_limit, cache: None }
    }

    pub async fn run(&self, invocation: &Invocation) -> Output {
        let is_compile = || {
            invocation.program == self.toolchain.llc
                || invocation.program.file_name().is_some_and(|name| name == "opt")
        };
        match self.cache.as_ref().filter(|_| is_compile()) {
            Some(cache) => cache.run(invocation, self.time_limit).await,
            None => invocation.run(self.time_limit).await,
        }
    }

    pub fn llvm_major(&self) -> u32 {
        self.toolchain.version.major
    }
}
