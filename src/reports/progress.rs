//! The progress bar, which shows only on a terminal and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::workflows::run::schedule::Event;

pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub fn new(jobs: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::new(jobs as u64).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn observe<T>(&self, event: &Event<T>) {
        match event {
            Event::Started { label } => self.0.set_message((*label).to_owned()),
            Event::Finished { .. } => self.0.inc(1),
        }
    }
}
