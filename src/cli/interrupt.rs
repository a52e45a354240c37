//! Ctrl-C, SIGTERM and a closed terminal.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::Poll;

use futures_util::FutureExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::support::error::Error;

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
        let (mut work, mut signalled) = (pin!(work), pin!(receiver.changed().fuse()));
        poll_fn(|context| {
            // Waiters are woken one by one, in no order. So this only asks to be woken, and the
            // flag decides. It is read before `work` runs, so that a guard in there sees it too.
            let _ = signalled.poll_unpin(context);
            let is_interrupted = *self.0.borrow();
            match work.poll_unpin(context) {
                Poll::Pending if is_interrupted => Poll::Ready(Err(Error::Interrupted)),
                progress => progress.map(Ok),
            }
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;

    #[tokio::test]
    async fn an_inner_guard_sees_a_signal_whose_wakeup_has_not_reached_it() {
        let (sender, receiver) = watch::channel(false);
        let interrupt = Interrupt(receiver);
        let mut nested = pin!(interrupt.guard(interrupt.guard(pending::<()>())));
        assert!(nested.as_mut().now_or_never().is_none());
        sender.send_if_modified(|is_interrupted| std::mem::replace(is_interrupted, true));
        assert!(matches!(nested.now_or_never(), Some(Ok(Err(Error::Interrupted)))));
    }
}
