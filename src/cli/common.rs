//! The flags and steps that several commands share.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::judges::numeric::Search;
use crate::model::Targets;
use crate::model::results::{CheckResult, Report};
use crate::reports::print_error;
use crate::reports::progress::Progress;
use crate::support::data;
use crate::support::error::Error;
use crate::tools;
use crate::tools::Session;
use crate::tools::cache::Cache;
use crate::workflows::run::schedule::{Event, Job};
use crate::workflows::run::{Context, Selection, schedule};

#[derive(clap::Args)]
#[command(next_help_heading = "Toolchain")]
pub(super) struct Llc {
    /// The llc to test: a path, a name on PATH or an LLVM folder [default: the newest found]
    #[arg(long, env = "GFXCHECK_LLC", value_name = "PATH", value_parser = clap::builder::OsStringValueParser::new())]
    llc: Option<std::ffi::OsString>,
}

impl Llc {
    /// An empty variable, as CI systems make of an unset one, names nothing.
    pub fn path(&self) -> Option<&Path> {
        self.llc.as_ref().filter(|llc| !llc.is_empty()).map(Path::new)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Execution")]
pub(super) struct Execution {
    /// How many tools run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit of each tool that is started [default: 120, or 1200 with a debug build of LLVM]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Neither read nor write the cache of compiles
    #[arg(long)]
    no_cache: bool,
    #[arg(skip = Cache::open().map(Arc::new))]
    cache: Option<Arc<Cache>>,
}

pub(super) fn parse_seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a positive number of seconds".to_owned())
}

impl Drop for Execution {
    fn drop(&mut self) {
        if let Some(warning) = self.cache.as_ref().and_then(|cache| cache.store.close()) {
            print_error(&format!("warning: {warning}\n"));
        }
    }
}

impl Execution {
    pub async fn context(
        &self,
        llc: Option<&Path>,
        selection: Selection,
        search: Search,
    ) -> Result<Context, Error> {
        if let Some(project) = data::overlooked_project() {
            print_error(&format!(
                "note: using the built-in suites; run from {} to use that project's\n",
                project.display()
            ));
        }
        let targets = Targets::load(&data::TARGETS.or_project())?;
        let toolchain = tools::choose(llc).await?;
        let default_limit = Duration::from_secs(if toolchain.is_debug_build { 1200 } else { 120 });
        let cache = self.cache.clone().filter(|_| !self.no_cache);
        let session =
            Session { toolchain, time_limit: self.timeout.unwrap_or(default_limit), cache };
        Ok(Context {
            session,
            targets,
            selection,
            search,
            keeps_output_of_run_lines: false,
            listings: Default::default(),
        })
    }

    pub async fn report(&self, context: &Context, jobs: Vec<Job<Vec<CheckResult>>>) -> Report {
        let mut outputs = Vec::new();
        self.execute_groups(vec![jobs], |_, all| outputs = all).await;
        let mut report = context.report(outputs.concat());
        report.order_run_lines();
        report
    }

    /// Shows progress, and hands over each output with its job's place in the plan.
    pub async fn execute<T: Send + 'static>(
        &self,
        jobs: Vec<Job<T>>,
        mut on_output: impl FnMut(usize, T) -> ControlFlow<()>,
    ) {
        let workers = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get);
        let progress = Progress::new(jobs.len());
        let on_event = |event: Event<T>| {
            progress.observe(&event);
            if let Event::Finished { index, output } = event {
                on_output(index, output)
            } else {
                ControlFlow::Continue(())
            }
        };
        schedule::execute(jobs, workers, on_event).await;
    }

    /// Hands over the outputs of each group, in its order, as soon as it is complete.
    pub async fn execute_groups<T: Send + 'static>(
        &self,
        groups: Vec<Vec<Job<T>>>,
        mut on_group: impl FnMut(usize, Vec<T>),
    ) {
        let sizes: Vec<_> = groups.iter().map(Vec::len).collect();
        let group_of: Vec<_> = sizes
            .iter()
            .enumerate()
            .flat_map(|(group, &size)| std::iter::repeat_n(group, size))
            .collect();
        let mut finished: Vec<_> = sizes.iter().map(|_| BTreeMap::new()).collect();
        let on_output = |index: usize, output| {
            let group = group_of[index];
            finished[group].insert(index, output);
            if finished[group].len() == sizes[group] {
                on_group(group, std::mem::take(&mut finished[group]).into_values().collect());
            }
            ControlFlow::Continue(())
        };
        self.execute(groups.into_iter().flatten().collect(), on_output).await;
    }
}

#[derive(clap::Args)]
pub(super) struct Names {
    /// Suites by name or folder, test files, or folders of them [default: every suite]
    #[arg(value_name = "SUITE|PATH")]
    pub names: Vec<PathBuf>,
}
