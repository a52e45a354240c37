//! The progress bar, which shows only on a terminal and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::workflows::schedule::{Event, Observer};

pub(crate) fn progress_bar(tasks: usize) -> Box<dyn Observer> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    Box::new(ProgressBar::new(tasks as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

impl Observer for ProgressBar {
    fn observe(&self, event: Event) {
        match event {
            Event::Started { label } => self.set_message(label),
            Event::Finished => self.inc(1),
        }
    }
}
