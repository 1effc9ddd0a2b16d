//! A corpus's words, counted and set down on disk for training to read again and again.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// The bytes that a thread takes at a time.
const CHUNK: usize = 1 << 15;
/// With more distinct words than this, the rarest are forgotten.
const MAX_WORDS: usize = 10_000_000;
/// A longer word gets no vector.
const MAX_WORD_BYTES: usize = 100;

/// Takes in posts.
pub struct Spool {
    file: File,
    chunks: Vec<Range<u64>>,
    pending: String,
    counts: HashMap<Box<str>, u64>,
    forgotten: u64,
    unfit: usize,
}

/// The posts, a line each with a space after each word, and the words that are to have vectors.
pub struct Corpus {
    file: Mutex<File>,
    pub(crate) chunks: Vec<Range<u64>>,
    /// Each word and its count, the most frequent first.
    pub words: Vec<(Box<str>, u64)>,
    /// If not 0, there were too many distinct words, and those seen this often or less were forgotten on the way.
    pub forgotten: u64,
    /// The number of running words that a vector file cannot hold: too long, or with a space inside.
    pub unfit: usize,
}

impl Spool {
    /// A spool in `folder`, in a file that is gone once it is closed.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder)?;
        Ok(Self { file, chunks: Vec::new(), pending: String::new(), counts: HashMap::new(), forgotten: 0, unfit: 0 })
    }

    /// Adds one post.
    pub fn add(&mut self, words: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for word in words {
            let word = word.as_ref();
            if word.len() > MAX_WORD_BYTES || word.contains(|c: char| c.is_whitespace() || c.is_control()) {
                self.unfit += 1;
                continue;
            }
            match self.counts.get_mut(word) {
                Some(count) => *count += 1,
                None => drop(self.counts.insert(word.into(), 1)),
            }
            self.pending.extend([word, " "]);
        }
        self.pending.push('\n');
        while self.counts.len() > MAX_WORDS {
            self.forgotten += 1;
            self.counts.retain(|_, count| *count > self.forgotten);
        }
        if self.pending.len() >= CHUNK { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        let start = self.chunks.last().map_or(0, |chunk| chunk.end);
        self.chunks.push(start..start + self.pending.len() as u64);
        self.file.write_all(std::mem::take(&mut self.pending).as_bytes())
    }

    /// The corpus, with the words that it has at least `min_count` times.
    pub fn finish(mut self, min_count: u64) -> io::Result<Corpus> {
        self.flush()?;
        let mut words: Vec<_> = self.counts.into_iter().filter(|&(_, count)| count >= min_count).collect();
        words.sort_unstable_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        Ok(Corpus {
            file: Mutex::new(self.file),
            chunks: self.chunks,
            words,
            forgotten: self.forgotten,
            unfit: self.unfit,
        })
    }
}

impl Corpus {
    pub(crate) fn read(&self, chunk: &Range<u64>) -> io::Result<String> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(chunk.start))?;
        io::read_to_string((&*file).take(chunk.end - chunk.start))
    }
}
