//! Reads ahead on another thread, by a bounded number of bytes.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// Items that arrive while the last batch is being worked on. A batch is whatever has come, so a
/// slow input is answered at once and a fast one in bulk.
pub(crate) struct ReadAhead<T> {
    items: Receiver<(T, usize)>,
    /// Tells the reader how many bytes have been taken.
    taken: Sender<usize>,
    /// Joined only once it has ended: it may be blocked on a terminal when the output closes.
    reader: Option<JoinHandle<Option<()>>>,
}

impl<T: Send + 'static> ReadAhead<T> {
    /// Starts on `source`, and pauses whenever `capacity` bytes, by `size`, are waiting.
    pub(crate) fn new(
        source: impl Iterator<Item = T> + Send + 'static,
        capacity: usize,
        size: fn(&T) -> usize,
    ) -> Self {
        let (send, items) = channel();
        let (taken, freed) = channel();
        let reader = std::thread::spawn(move || {
            let mut waiting = 0;
            for item in source {
                let size = size(&item);
                send.send((item, size)).ok()?;
                waiting = waiting + size - freed.try_iter().sum::<usize>();
                while waiting >= capacity {
                    waiting -= freed.recv().ok()?;
                }
            }
            Some(())
        });
        Self { items, taken, reader: Some(reader) }
    }
}

impl<T> Iterator for ReadAhead<T> {
    type Item = Vec<T>;

    fn next(&mut self) -> Option<Vec<T>> {
        let Ok(first) = self.items.recv() else {
            // A fault must not pass for the end of the input.
            std::panic::resume_unwind(self.reader.take()?.join().err()?)
        };
        let (batch, sizes): (Vec<T>, Vec<usize>) = std::iter::once(first).chain(self.items.try_iter()).unzip();
        // The reader may have finished.
        let _ = self.taken.send(sizes.iter().sum());
        Some(batch)
    }
}
