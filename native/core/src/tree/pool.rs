//! Runs tasks that make more tasks, on a few threads and with no recursion.

use super::handle::descriptor_limit;
use crate::{Control, Error, Result};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

const MOST_THREADS: usize = 64;
/// A cursor holds about 20 descriptors in the deepest tree; the rest is left for other jobs and for Node.
const DESCRIPTORS_A_THREAD: u64 = 64;

struct Pool<T> {
    shared: Mutex<Vec<T>>,
    wake: Condvar,
    threads: usize,
    idle: AtomicUsize,
    finished: AtomicBool,
}

pub fn thread_count(per_core: usize) -> usize {
    // On Linux each count reads several files of the control group.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let wanted = *CORES * per_core;
    let affordable = usize::try_from(descriptor_limit() / DESCRIPTORS_A_THREAD).unwrap_or(usize::MAX);
    wanted.min(affordable).clamp(1, MOST_THREADS)
}

/// `worker` makes one thread's task runner, which pushes new tasks on its second argument.
/// The first error stops every thread.
pub fn run<T: Send, W: FnMut(T, &mut Vec<T>) -> Result<()>>(
    tasks: Vec<T>,
    threads: usize,
    control: &Control,
    worker: impl Fn() -> W + Sync,
) -> Result<()> {
    let pool = Pool {
        shared: Mutex::new(tasks),
        wake: Condvar::new(),
        threads,
        idle: 0.into(),
        finished: false.into(),
    };
    std::thread::scope(|scope| {
        let _finish = Finish(&pool);
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(|| pool.work(control, worker()))).collect();
        let own = pool.work(control, worker());
        helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(own, Result::and)
    })
}

impl<T> Pool<T> {
    fn work(&self, control: &Control, mut run_task: impl FnMut(T, &mut Vec<T>) -> Result<()>) -> Result<()> {
        let _finish = Finish(self);
        // Going depth first through tasks of its own keeps a thread near the folders that it has open.
        let mut own = Vec::new();
        while let Some(task) = own.pop().or_else(|| self.wait_for_task()) {
            if control.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if self.finished.load(Relaxed) {
                break;
            }
            run_task(task, &mut own)?;
            if own.len() > 1 && self.idle.load(Relaxed) > 0 {
                self.shared.lock().unwrap_or_else(PoisonError::into_inner).extend(own.drain(..own.len() / 2));
                self.wake.notify_all();
            }
        }
        Ok(())
    }

    fn wait_for_task(&self) -> Option<T> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        while !self.finished.load(Relaxed) {
            if let Some(task) = shared.pop() {
                return Some(task);
            }
            if self.idle.fetch_add(1, Relaxed) + 1 == self.threads {
                break;
            }
            shared = self.wake.wait(shared).unwrap_or_else(PoisonError::into_inner);
            self.idle.fetch_sub(1, Relaxed);
        }
        None
    }
}

/// However one thread ends, even by a panic, the others must not wait for it.
struct Finish<'a, T>(&'a Pool<T>);

impl<T> Drop for Finish<'_, T> {
    fn drop(&mut self) {
        let _shared = self.0.shared.lock();
        self.0.finished.store(true, Relaxed);
        self.0.wake.notify_all();
    }
}
