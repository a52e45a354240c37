//! A content-addressed cache of compiles.

mod identity;
mod inputs;
mod store;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use identity::Identity;
use inputs::Inputs;
pub(super) use inputs::Tool;
use rustix::process::Signal;
pub(crate) use store::{FAILURES, Store, folder};
use tokio::sync::Mutex;

use super::{Exit, Invocation, Output};
use crate::support::text::{lossy, static_regex};

pub(crate) struct Cache {
    pub store: Arc<Store>,
    /// `None` for a program that cannot be identified.
    programs: Mutex<HashMap<PathBuf, Option<Arc<Identity>>>>,
}

impl Cache {
    pub fn open() -> Option<Self> {
        Some(Self { store: Arc::new(Store::open()?), programs: Mutex::default() })
    }

    /// Runs a compiler, or answers as it did before.
    pub(super) async fn run(
        &self,
        tool: Tool,
        invocation: &Invocation,
        time_limit: Duration,
    ) -> Output {
        let Some(inputs) = Inputs::of(tool, invocation) else {
            return invocation.run(time_limit).await;
        };
        let Some(compiler) = self.identify(&invocation.program).await else {
            return invocation.run(time_limit).await;
        };
        let key = || async {
            Some(blake3::keyed_hash(compiler.digest().await?.as_bytes(), inputs.digest.as_bytes()))
        };
        // In this order, a compile starts only after a miss, or while a new compiler is being hashed.
        let output = tokio::select! {
            biased;
            Some(kept) = async { self.store.read(&key().await?) } => return kept,
            output = invocation.run(time_limit) => output,
        };
        if would_happen_again(&output)
            && let Some(key) = key().await
            && compiler.is_current()
            && inputs.are_untouched()
        {
            self.store.write(&key, &output);
        }
        output
    }

    /// `None` also if the program was replaced during this run.
    async fn identify(&self, program: &Path) -> Option<Arc<Identity>> {
        let mut programs = self.programs.lock().await;
        if !programs.contains_key(program) {
            programs.insert(program.to_owned(), Identity::of(program, &self.store).await);
        }
        let identity = programs[program].clone();
        drop(programs);
        identity.filter(|identity| identity.is_current())
    }
}

/// A fatal error is LLVM's own verdict on the input. A kill, a timeout or a lack of memory is not.
fn would_happen_again(output: &Output) -> bool {
    let diagnostics = || lossy(&[&output.stdout[..], &output.stderr].concat());
    let blames_machine = || {
        static_regex!("out of memory|Allocation failed|bad_alloc|IO failure")
            .is_match(&diagnostics())
    };
    match output.exit {
        Exit::Code(0) => true,
        Exit::Code(1) => !blames_machine(),
        Exit::Signal(signal) => {
            signal == Signal::ABORT.as_raw()
                && diagnostics().contains("LLVM ERROR: ")
                && !blames_machine()
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_follows_from_the_input_is_kept() {
        let cases = [
            (Exit::Code(1), "error: expected type", true),
            (Exit::Signal(6), "LLVM ERROR: cannot select", true),
            (Exit::Signal(6), "LLVM ERROR: out of memory", false),
            (Exit::Signal(6), "PLEASE submit a bug report", false),
            (Exit::Signal(9), "LLVM ERROR: cannot select", false),
            (Exit::Code(127), "error while loading shared libraries", false),
            (Exit::TimedOut(Duration::from_secs(1)), "", false),
        ];
        for (exit, stderr, is_kept) in cases {
            let output = Output { stderr: stderr.into(), ..Output::silent(exit) };
            assert_eq!(would_happen_again(&output), is_kept, "{output:?}");
        }
    }
}
