//! The progress bars, which show only on a terminal and leave nothing behind.

use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::model::ProgressMeter;
use crate::workflows::schedule::{TaskEvent, TaskObserver};

/// An exhaustive search shows its bar below that of the jobs.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub(super) fn bar(template: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    BARS.add(ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear))
}

pub(crate) fn progress_bar(tasks: usize) -> Box<dyn TaskObserver> {
    Box::new(bar("{bar:30} {pos}/{len} {elapsed} {wide_msg}", tasks as u64))
}

pub(crate) fn input_meter(function: &str, inputs: u64) -> Box<dyn ProgressMeter> {
    let bar = bar("{bar:30} {percent}% of {human_len} inputs, {eta} left {wide_msg}", inputs);
    Box::new(bar.with_message(function.to_owned()))
}

pub(crate) fn workgroup_meter(kernel: &str, workgroups: u64) -> Box<dyn ProgressMeter> {
    let bar =
        bar("{bar:30} {percent}% of {human_len} workgroups, {eta} left {wide_msg}", workgroups);
    Box::new(bar.with_message(kernel.to_owned()))
}

impl TaskObserver for ProgressBar {
    fn observe(&self, event: TaskEvent) {
        match event {
            TaskEvent::Started { label } => self.set_message(label),
            TaskEvent::Finished => self.inc(1),
        }
    }
}

impl ProgressMeter for ProgressBar {
    fn advance(&self, inputs: u64) {
        self.inc(inputs);
    }
}
