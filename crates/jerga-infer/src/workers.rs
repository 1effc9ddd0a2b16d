//! The threads that tag, each with word caches of its own.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::ensemble::Ensemble;
use crate::word_cache::WordCache;

/// How many items a thread takes at a time in [`map_parallel`].
const ITEMS_IN_A_JOB: usize = 128;

/// How long a thread goes on starting jobs in [`in_turns`]. Waking a worker for each small batch would leave a core idle too often.
const TURN: Duration = Duration::from_millis(20);

/// The kernels spread their work over the pool that they run in. Whole batches are the better unit of
/// parallelism, so each worker is a pool of one thread.
struct Worker {
    thread: ThreadPool,
    /// The process that has the thread. A fork of it does not.
    process: u32,
    caches: Vec<WordCache>,
}

fn start_thread() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(1).build().expect("the system can start a thread")
}

/// The workers that are idle. There are as many in all as were ever busy at once.
#[derive(Default)]
pub(crate) struct Workers(Mutex<Vec<Worker>>);

impl Workers {
    /// Gives up sooner than wait for ever: a fork may have copied the lock while another thread held it.
    fn idle(&self) -> Option<MutexGuard<'_, Vec<Worker>>> {
        (0..1000).find_map(|_| self.0.try_lock().map_err(|_| std::thread::yield_now()).ok())
    }

    /// Does `work` on an idle worker's thread.
    pub(crate) fn run<T: Send>(&self, ensemble: &Ensemble, work: impl FnOnce(&mut [WordCache]) -> T + Send) -> T {
        let process = std::process::id();
        let spare = self.idle().and_then(|mut idle| idle.pop());
        let mut worker =
            spare.unwrap_or_else(|| Worker { thread: start_thread(), process, caches: ensemble.word_caches() });
        if worker.process != process {
            worker.process = process;
            // Dropping the pool would signal a thread that is not there.
            std::mem::forget(std::mem::replace(&mut worker.thread, start_thread()));
        }
        let result = worker.thread.install(|| work(&mut worker.caches));
        if let Some(mut idle) = self.idle() {
            idle.push(worker);
        }
        result
    }
}

/// Shares `jobs` among at most `threads` threads. A thread calls `work` once for each turn, with the jobs that it can start
/// in that time. The calling thread is one of them, and after each of its turns it asks whether to `keep_going`. Returns
/// `None` if the answer was no.
pub(crate) fn in_turns<J: Send>(
    threads: NonZeroUsize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    keep_going: &mut dyn FnMut() -> bool,
    work: impl Fn(&mut (dyn Iterator<Item = J> + Send)) + Sync,
) -> Option<()> {
    let helpers = threads.get().min(jobs.len()).saturating_sub(1);
    let queue = Mutex::new(jobs);
    let remaining = || std::iter::from_fn(|| queue.lock().ok()?.next());
    let take_turn = |first: J| {
        let start = Instant::now();
        let more = std::iter::from_fn(|| if start.elapsed() < TURN { remaining().next() } else { None });
        work(&mut std::iter::once(first).chain(more));
    };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|| remaining().for_each(take_turn));
        }
        for first in remaining() {
            take_turn(first);
            if !keep_going() {
                remaining().for_each(drop);
                return None;
            }
        }
        Some(())
    })
}

/// `work` of each of `items`, in order, as [`in_turns`] does it. It suits work that takes microseconds.
pub(crate) fn map_parallel<I: Send, T: Send>(
    threads: NonZeroUsize,
    items: Vec<I>,
    keep_going: &mut dyn FnMut() -> bool,
    work: impl Fn(I) -> T + Sync,
) -> Option<Vec<T>> {
    let mut slots: Vec<(Option<I>, Option<T>)> = items.into_iter().map(|item| (Some(item), None)).collect();
    in_turns(threads, slots.chunks_mut(ITEMS_IN_A_JOB), keep_going, |jobs| {
        jobs.flatten().for_each(|(item, result)| *result = item.take().map(&work));
    })?;
    slots.into_iter().map(|(_, result)| result).collect()
}
