//! Turns Ctrl-C, SIGTERM and a closed terminal into an interrupt.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use super::CommandExit;
use crate::workflows::interrupt::Interrupt;

/// How long work that does not notice an interrupt, such as a read from a pipe, may go on.
pub(super) const GRACE: Duration = Duration::from_millis(500);

pub(super) fn listen() -> io::Result<Interrupt> {
    let interrupt = Interrupt::default();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                interrupt.raise();
                tokio::time::sleep(GRACE).await;
                if !interrupt.has_stopped_work() {
                    std::process::exit(CommandExit::Interrupted as i32);
                }
            }
        });
    }
    Ok(interrupt)
}
