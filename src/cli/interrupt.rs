//! Ctrl-C, SIGTERM and a closed terminal.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::error::Error;

pub(super) struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    pub fn listen() -> io::Result<Self> {
        let (sender, receiver) = watch::channel(false);
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signals, sender) = (signal(kind)?, sender.clone());
            tokio::spawn(async move {
                while signals.recv().await.is_some() {
                    sender.send_replace(true);
                }
            });
        }
        Ok(Self(receiver))
    }

    /// Drops `work` at a signal. The innermost guard sees it first, so a command can save its results.
    pub async fn guard<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        let mut receiver = self.0.clone();
        let mut work = std::pin::pin!(work);
        tokio::select! {
            biased;
            output = &mut work => Ok(output),
            _ = receiver.wait_for(|interrupted| *interrupted) => {
                // The signal may have come between the two polls.
                futures_util::FutureExt::now_or_never(tokio::task::unconstrained(work)).ok_or(Error::Interrupted)
            }
        }
    }
}
