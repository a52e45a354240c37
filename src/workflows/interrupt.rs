//! A request to stop, as from Ctrl-C, and how waiting work gives way to it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use futures_util::FutureExt;
use tokio::sync::watch;

use super::Error;

#[derive(Clone, Default)]
pub(crate) struct Interrupt {
    raised: watch::Sender<bool>,
    has_stopped_work: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn raise(&self) {
        self.raised.send_replace(true);
    }

    /// Whether some work has given way. Work that never waits cannot.
    pub fn has_stopped_work(&self) -> bool {
        self.has_stopped_work.load(Ordering::Relaxed)
    }

    /// Drops `work` at an interrupt. The innermost guard sees it first, so results can be saved.
    pub async fn guard<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        let mut receiver = self.raised.subscribe();
        let (mut work, mut signalled) = (pin!(work), pin!(receiver.changed().fuse()));
        poll_fn(|context| {
            // Waiters are woken one by one, in no order. So this only asks to be woken, and the
            // flag decides. It is read before `work` runs, so that a guard in there sees it too.
            let _ = signalled.poll_unpin(context);
            let is_interrupted = *self.raised.borrow();
            match work.poll_unpin(context) {
                Poll::Pending if is_interrupted => {
                    self.has_stopped_work.store(true, Ordering::Relaxed);
                    Poll::Ready(Err(Error::Interrupted))
                }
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
        let interrupt = Interrupt::default();
        let mut nested = pin!(interrupt.guard(interrupt.guard(pending::<()>())));
        assert!(nested.as_mut().now_or_never().is_none());
        interrupt.raised.send_if_modified(|is_interrupted| std::mem::replace(is_interrupted, true));
        assert!(matches!(nested.now_or_never(), Some(Ok(Err(Error::Interrupted)))));
    }
}
