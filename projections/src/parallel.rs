//! Sharing work between threads where there is enough of it. A panic in any of them is the caller's.

use std::sync::Mutex;
use std::thread::{ScopedJoinHandle, scope};

/// Fewer files or nodes than this are done before a thread has started.
pub(crate) const WORTH_A_THREAD: usize = 500;

const ITEMS_IN_A_TURN: usize = 256;

/// Runs `aside` while `here` runs, if they work on that many `items`.
pub(crate) fn both<A: Send, H>(items: usize, aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> H) -> (A, H) {
    if items < WORTH_A_THREAD {
        return (aside(), here());
    }
    scope(|scope| {
        let (aside, here) = (scope.spawn(aside), here());
        (join(aside), here)
    })
}

/// What `work` makes of each of about `count` items, in no fixed order. The threads take turns to draw items.
pub(crate) fn map<I, T: Send>(
    count: usize,
    items: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    if count < WORTH_A_THREAD {
        return items.map(work).collect();
    }
    let items = Mutex::new(items.fuse());
    let draw = || {
        let turn: Vec<I> = items.lock().ok()?.by_ref().take(ITEMS_IN_A_TURN).collect();
        Some(turn).filter(|turn| !turn.is_empty())
    };
    let take_turns = || {
        let mut made = Vec::with_capacity(count);
        made.extend(std::iter::from_fn(draw).flatten().map(&work));
        made
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(count / WORTH_A_THREAD);
    scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(take_turns)).collect();
        let mut made = take_turns();
        others.into_iter().for_each(|thread| made.extend(join(thread)));
        made
    })
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
