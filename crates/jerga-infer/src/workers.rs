//! The threads that tag, each with word caches of its own.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::ensemble::Ensemble;
use crate::word_cache::WordCache;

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

/// Does each of `jobs` on one of at most `threads` threads. The calling thread is one, and after each of its jobs it
/// asks whether to `keep_going`. Returns `None` if the answer was no.
pub(crate) fn for_each_parallel<J>(
    threads: NonZeroUsize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    keep_going: &mut dyn FnMut() -> bool,
    work: impl Fn(J) + Sync,
) -> Option<()> {
    let helpers = threads.get().min(jobs.len()).saturating_sub(1);
    let queue = Mutex::new(jobs);
    let remaining = || std::iter::from_fn(|| queue.lock().ok()?.next());
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|| remaining().for_each(&work));
        }
        for job in remaining() {
            work(job);
            if !keep_going() {
                remaining().for_each(drop);
                return None;
            }
        }
        Some(())
    })
}
