//! What a workflow works with: one toolchain, the known targets, and the machine's cores.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Error;
use super::schedule::Scheduler;
use crate::isa::generation;
use crate::model::Targets;
use crate::support::data;
use crate::tools::cache::Cache;
use crate::tools::session::Session;
use crate::tools::toolchain::{self, Toolchain};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const TIME_LIMIT_OF_DEBUG_BUILD: Duration = Duration::from_secs(1200);
/// A `gfx` name of a later generation than this is taken for a typo.
const NEWEST_GENERATION: u32 = 13;

/// How tools are to run, before any toolchain is chosen.
#[derive(Clone)]
pub(crate) struct ToolSetup {
    pub scheduler: Scheduler,
    pub llc_arguments: Vec<String>,
    pub wants_resources: bool,
    /// For each start of a tool. `None` is the default.
    pub time_limit: Option<Duration>,
    pub cache: Option<Arc<Cache>>,
}

pub(crate) struct WorkflowContext {
    pub session: Arc<Session>,
    pub targets: Targets,
    pub scheduler: Scheduler,
}

impl ToolSetup {
    /// With the llc that is named, or else the newest one.
    pub async fn context(&self, llc: Option<&Path>) -> Result<WorkflowContext, Error> {
        self.context_with(toolchain::choose(llc).await?)
    }

    pub fn context_with(&self, toolchain: Toolchain) -> Result<WorkflowContext, Error> {
        Ok(WorkflowContext {
            session: Arc::new(self.session(toolchain)),
            targets: Targets::load(&data::TARGETS.or_project())?,
            scheduler: self.scheduler.clone(),
        })
    }

    pub fn session(&self, mut toolchain: Toolchain) -> Session {
        toolchain.llc_arguments.clone_from(&self.llc_arguments);
        let default = if toolchain.is_debug_build { TIME_LIMIT_OF_DEBUG_BUILD } else { TIME_LIMIT };
        Session {
            toolchain,
            time_limit: self.time_limit.unwrap_or(default),
            cpu_limit: None,
            wants_resources: self.wants_resources,
            cache: self.cache.clone(),
        }
    }
}

impl WorkflowContext {
    pub fn toolchain(&self) -> &Toolchain {
        &self.session.toolchain
    }

    /// Whether a name that has no target file is a chip. If this llc lacks it, it is skipped later.
    pub(super) fn is_chip(&self, name: &str) -> bool {
        self.toolchain().knows_chip(name)
            || generation(name).is_some_and(|generation| generation <= NEWEST_GENERATION)
    }
}
