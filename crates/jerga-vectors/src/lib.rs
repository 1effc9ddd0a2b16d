//! Reads word-vector files as streams: fastText `.bin` and `.vec`, word2vec text and binary, and
//! GloVe, gzipped or not. Memory holds only the words that the caller keeps. Also trains vectors.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod fasttext;
mod nearest;
mod skip_gram;
mod spool;
mod word2vec;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

pub use self::nearest::{Neighbours, nearest};
pub use self::skip_gram::{Settings, Vectors, train};
pub use self::spool::{Corpus, Spool};

/// The most numbers in a vector.
const MAX_DIMENSIONS: usize = 4096;
/// The most bytes in a word, or in a line of a text file.
const MAX_LINE: usize = 1 << 20;

/// A file that is not a whole word-vector file.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {}", path.display(), fault.line.map(|line| format!(":{line}")).unwrap_or_default(), fault.message)]
pub struct Error {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug)]
struct Fault {
    line: Option<usize>,
    message: String,
}

impl Fault {
    fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    fn at(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::new("the file ends early; it may be an unfinished download"),
            _ => Self::new(error.to_string()),
        }
    }
}

/// Receives a file's words, most frequent first.
pub trait Sink {
    /// Whether to keep `word`, the file's `rank`th from 0.
    fn wants(&mut self, rank: usize, word: &str) -> bool;
    /// Takes a word that was wanted.
    fn take(&mut self, word: &str, vector: &[f32]);
}

/// What a file held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The number of words, kept or not.
    pub words: usize,
    /// The length of each vector.
    pub dimensions: usize,
    /// How many words are not UTF-8. No text can match them, so they are not offered.
    pub unreadable: usize,
}

/// Counts a file's words on their way to a sink.
struct Intake<'a> {
    sink: &'a mut dyn Sink,
    summary: Summary,
}

impl Intake<'_> {
    fn set_dimensions(&mut self, dimensions: usize) -> Result<(), Fault> {
        self.summary.dimensions = dimensions;
        match dimensions {
            1..=MAX_DIMENSIONS => Ok(()),
            _ => Err(Fault::new(format!("expected word vectors of 1 to {MAX_DIMENSIONS} numbers, found {dimensions}"))),
        }
    }

    /// Counts `word`, and gives it back if it is wanted.
    fn offer<'w>(&mut self, word: &'w [u8]) -> Option<&'w str> {
        let rank = self.summary.words;
        let word = str::from_utf8(word).ok();
        self.summary.words += 1;
        self.summary.unreadable += usize::from(word.is_none());
        word.filter(|word| self.sink.wants(rank, word))
    }

    fn take(&mut self, word: &str, vector: &[f32]) -> Result<(), Fault> {
        if !vector.iter().all(|value| value.is_finite()) {
            return Err(Fault::new(format!("the vector of {word:?} holds a value that is not a finite number")));
        }
        self.sink.take(word, vector);
        Ok(())
    }
}

/// Reads the file at `path` into `sink`. The format follows from the content.
pub fn read(path: &Path, sink: &mut dyn Sink) -> Result<Summary, Error> {
    let mut intake = Intake { sink, summary: Summary::default() };
    read_into(path, &mut intake).map_err(|fault| Error { path: path.to_owned(), fault })?;
    Ok(intake.summary)
}

fn read_into(path: &Path, intake: &mut Intake<'_>) -> Result<(), Fault> {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut input: Box<dyn BufRead> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(BufReader::with_capacity(1 << 20, MultiGzDecoder::new(file))),
        _ => Box::new(file),
    };
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    let is_fasttext = fasttext::starts(&head);
    let mut input = Cursor::new(head).chain(input);
    if is_fasttext {
        fasttext::read(&mut input, intake)?
    } else {
        word2vec::read(&mut input, intake)?
    }
    if intake.summary.words == 0 {
        return Err(Fault::new("the file holds no word vectors"));
    }
    Ok(())
}

/// Reads up to and including `end` into `bytes`. False at the end of the file.
fn read_until(input: &mut dyn BufRead, end: u8, bytes: &mut Vec<u8>) -> Result<bool, Fault> {
    bytes.clear();
    if input.take(MAX_LINE as u64 + 1).read_until(end, bytes)? > MAX_LINE {
        return Err(Fault::new("a word or line is longer than 1 MiB; is this a word-vector file?"));
    }
    Ok(!bytes.is_empty())
}

/// Little-endian floats.
fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value))
}
