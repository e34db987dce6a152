use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// The kernel's own locks leave little to gain beyond this.
const MAX_THREADS: usize = 8;
/// Fewer processes than this are read sooner than a thread starts.
const ITEMS_PER_THREAD: usize = 24;

/// Maps in no particular order, and leaves out the items that give `None`.
pub fn filter_map<I: Sync, T: Send>(items: &[I], read: impl Fn(&I) -> Option<T> + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let work =
        || std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed))).filter_map(&read).collect::<Vec<_>>();
    let wanted = (items.len() / ITEMS_PER_THREAD).min(MAX_THREADS);
    if wanted < 2 {
        return work();
    }
    let threads = wanted.min(thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| {
        // A thread that cannot start only makes the others do more.
        let helpers: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
