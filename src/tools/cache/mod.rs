//! A content-addressed cache of compiles, verdicts and passes. It calls the process launcher, which
//! knows nothing of it.

mod identity;
mod inputs;
mod passes;
mod store;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use identity::Identity;
pub(super) use identity::{FileStamp, libraries_of};
use inputs::CompileInputs;
pub(super) use inputs::Tool;
pub(crate) use passes::{Dependencies, PassKey};
pub(crate) use store::{FAILURES, Store, folder};
use tokio::sync::Mutex;

use super::process::{Invocation, ProcessOutput};
use crate::judges::numeric::VerdictStore;
use crate::model::Exit;

pub(crate) struct Cache {
    pub store: Arc<Store>,
    /// `None` for a program that cannot be identified.
    programs: Mutex<HashMap<PathBuf, Option<Arc<Identity>>>>,
    /// Of gfxcheck itself, if it can be read.
    own_digest: OnceLock<Option<blake3::Hash>>,
}

impl Cache {
    pub fn open() -> Option<Self> {
        let (programs, own_digest) = Default::default();
        Some(Self { store: Arc::new(Store::open()?), programs, own_digest })
    }

    /// Runs a compiler, or answers as it did before.
    pub(super) async fn run(
        &self,
        tool: Tool,
        invocation: &Invocation,
        time_limit: Duration,
    ) -> ProcessOutput {
        let Some(inputs) = CompileInputs::of(tool, invocation) else {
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

    fn for_this_build(&self, key: &blake3::Hash) -> Option<blake3::Hash> {
        let build = (*self.own_digest.get_or_init(|| identity::own_digest(&self.store)))?;
        Some(blake3::keyed_hash(build.as_bytes(), key.as_bytes()))
    }
}

impl VerdictStore for Cache {
    fn read(&self, key: &blake3::Hash) -> Option<Vec<u8>> {
        Some(self.store.read(&self.for_this_build(key)?)?.stdout)
    }

    fn write(&self, key: &blake3::Hash, bytes: Vec<u8>) {
        if let Some(key) = self.for_this_build(key) {
            self.store.write(
                &key,
                &ProcessOutput { stdout: bytes, ..ProcessOutput::silent(Exit::SUCCESS) },
            );
        }
    }
}
