//! Turns Ctrl-C, SIGTERM and a closed terminal into an interrupt.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use crate::workflows::interrupt::Interrupt;

pub(super) fn listen() -> io::Result<Interrupt> {
    let interrupt = Interrupt::default();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                interrupt.raise();
            }
        });
    }
    Ok(interrupt)
}
