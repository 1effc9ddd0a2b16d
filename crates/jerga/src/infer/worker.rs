//! The threads that tag, each with word caches of its own.

use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::merge::{Caches, Networks};

/// The kernels spread their work over the pool that they run in. Batches are the better unit to
/// share out, so each worker is a pool of one thread.
pub(crate) struct Worker {
    thread: ThreadPool,
    caches: Caches,
}

impl Worker {
    /// Does `work` on the worker's thread.
    pub(crate) fn run<T: Send>(&mut self, work: impl FnOnce(&mut Caches) -> T + Send) -> T {
        self.thread.install(|| work(&mut self.caches))
    }
}

/// The workers that are idle. There are as many in all as were ever busy at once.
#[derive(Default)]
pub(crate) struct Workers(Mutex<Vec<Worker>>);

impl Workers {
    pub(crate) fn lend<T>(&self, networks: &Networks, work: impl FnOnce(&mut Worker) -> T) -> T {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut worker = spare.unwrap_or_else(|| Worker {
            thread: ThreadPoolBuilder::new().num_threads(1).build().expect("the system can start a thread"),
            caches: networks.caches(),
        });
        let result = work(&mut worker);
        idle().push(worker);
        result
    }
}
