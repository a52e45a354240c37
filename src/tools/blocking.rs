//! Runs synchronous work, such as a judge, on a thread of its own.
//!
//! On one of tokio's workers it would hold up the pipes of running tools, their time limits and
//! the handling of signals.

use crate::model::Cancellation;

/// Dropping the future cancels the work, as it kills a process.
pub(crate) async fn off_workers<T: Send + 'static>(
    work: impl FnOnce(&Cancellation) -> T + Send + 'static,
) -> T {
    let cancellation = Cancellation::default();
    let _guard = CancelOnDrop(cancellation.clone());
    match tokio::task::spawn_blocking(move || work(&cancellation)).await {
        Ok(output) => output,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this future.
        Err(_) => std::future::pending().await,
    }
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.request();
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn dropping_the_future_ends_the_work() {
        let ((started, has_started), (ended, has_ended)) = (oneshot::channel(), oneshot::channel());
        let work = off_workers(|cancellation| {
            started.send(()).unwrap();
            while !cancellation.is_requested() {
                std::thread::yield_now();
            }
            ended.send(()).unwrap();
        });
        tokio::select! {
            () = work => unreachable!("it ends only when it is cancelled"),
            _ = has_started => {}
        }
        assert_eq!(has_ended.await, Ok(()));
    }
}
