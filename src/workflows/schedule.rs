//! Performs tasks side by side. One future owns the state of a run; dropping it ends every task.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use tokio::task::JoinSet;

use super::Error;
use super::interrupt::Interrupt;

/// A piece of planned work, which holds all that it needs.
pub(super) trait Task: Send + 'static {
    type Output: Send + 'static;

    /// What it works on. It names the task in the progress bar, and from one run to the next.
    fn label(&self) -> String;

    /// A guess at its length that is the same on every machine: bytes of input.
    fn weight(&self) -> u64;

    fn perform(self) -> impl Future<Output = Self::Output> + Send;
}

pub(crate) enum TaskEvent {
    Started { label: String },
    Finished,
}

/// Follows one list of tasks, and is dropped at its end.
pub(crate) trait TaskObserver {
    fn observe(&self, event: TaskEvent);
}

impl TaskObserver for () {
    fn observe(&self, _: TaskEvent) {}
}

#[derive(Clone)]
pub(crate) struct Scheduler {
    pub workers: usize,
    pub interrupt: Interrupt,
    /// Makes the observer for this many tasks.
    pub observer: fn(usize) -> Box<dyn TaskObserver>,
}

impl Scheduler {
    /// Hands over each output as it comes, with the index of its task.
    pub(super) async fn perform<T: Task>(
        &self,
        tasks: Vec<T>,
        mut on_output: impl FnMut(usize, T::Output) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let observer = (self.observer)(tasks.len());
        let mut waiting: Vec<_> = tasks.into_iter().enumerate().collect();
        // The longest tasks start first, so that none is left to run alone at the end.
        waiting.sort_by_key(|(index, task)| (task.weight(), Reverse(*index)));
        let mut running = JoinSet::new();
        loop {
            while running.len() < self.workers
                && let Some((index, task)) = waiting.pop()
            {
                observer.observe(TaskEvent::Started { label: task.label() });
                running.spawn(async move { (index, task.perform().await) });
            }
            let (index, output) = match self.interrupt.guard(running.join_next()).await? {
                Some(Ok(finished)) => finished,
                Some(Err(error)) => std::panic::resume_unwind(error.into_panic()),
                None => return Ok(()),
            };
            observer.observe(TaskEvent::Finished);
            if on_output(index, output).is_break() {
                return Ok(());
            }
        }
    }

    /// Hands over the outputs of each group, in its order, as soon as it is complete.
    pub(super) async fn perform_groups<T: Task>(
        &self,
        groups: Vec<Vec<T>>,
        mut on_group: impl FnMut(usize, Vec<T::Output>),
    ) -> Result<(), Error> {
        let sizes: Vec<_> = groups.iter().map(Vec::len).collect();
        let members = |(group, &size)| std::iter::repeat_n(group, size);
        let group_of: Vec<usize> = sizes.iter().enumerate().flat_map(members).collect();
        let mut finished: Vec<_> = sizes.iter().map(|_| BTreeMap::new()).collect();
        let on_output = |index: usize, output| {
            let group = group_of[index];
            finished[group].insert(index, output);
            if finished[group].len() == sizes[group] {
                on_group(group, std::mem::take(&mut finished[group]).into_values().collect());
            }
            ControlFlow::Continue(())
        };
        self.perform(groups.into_iter().flatten().collect(), on_output).await
    }
}
