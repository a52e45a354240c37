//! A content-addressed cache of compiles. It calls the process launcher, which knows nothing of it.

mod identity;
mod inputs;
mod store;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use identity::Identity;
pub(super) use identity::{Stamp, libraries_of};
use inputs::Inputs;
pub(super) use inputs::Tool;
pub(crate) use store::{FAILURES, Store, folder};
use tokio::sync::Mutex;

use super::process::{Invocation, Output};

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
        // In this order, a compile starts only after a miss, or while a new compiler is hashed.
        let output = tokio::select! {
            biased;
            Some(kept) = async { self.store.read(&key().await?) } => return kept,
            output = invocation.run(time_limit) => output,
        };
        if output.would_happen_again()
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
