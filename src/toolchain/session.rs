//! A toolchain, with the limits under which its tools run.

use std::time::Duration;

use super::{Invocation, Output, Toolchain};

pub(crate) struct Session {
    pub toolchain: Toolchain,
    pub time_limit: Duration,
}

impl Session {
    pub async fn run(&self, invocation: &Invocation) -> Output {
        invocation.run(self.time_limit).await
    }

    pub fn llvm_major(&self) -> u32 {
        self.toolchain.version.major
    }
}
