//! Work on several threads that borrows from its caller.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Gives each state a thread of its own. A panic is passed on.
pub(crate) fn side_by_side<S: Send, T: Send>(
    states: impl IntoIterator<Item = S>,
    work: impl Fn(S) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = states.into_iter().map(|it| scope.spawn(|| work(it))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// Maps the items, in their order. Each thread makes a worker, and takes the next item when it is
/// free.
pub(crate) fn shared_out<I: Sync, T: Send, W: FnMut(&I) -> T>(
    threads: usize,
    items: &[I],
    new_worker: impl Fn() -> W + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let share = |_| {
        let mut work = new_worker();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut outputs = match threads.min(items.len()) {
        0 | 1 => share(0),
        threads => side_by_side(0..threads, share).into_iter().flatten().collect(),
    };
    outputs.sort_by_key(|&(index, _)| index);
    outputs.into_iter().map(|(_, output)| output).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_does_not_depend_on_the_threads() {
        let items: Vec<u32> = (0..1000).collect();
        for threads in [1, 3] {
            assert_eq!(shared_out(threads, &items, || |&item| item), items);
        }
    }
}
