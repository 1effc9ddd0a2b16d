//! Keeps records in a temporary file, so that they can be read again without being held in memory.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) struct Spool<T> {
    file: BufWriter<File>,
    count: usize,
    records: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile()?), count: 0, records: PhantomData })
    }

    pub(super) fn add(&mut self, record: &T) -> io::Result<()> {
        self.count += 1;
        rmp_serde::encode::write(&mut self.file, record).map_err(io::Error::other)
    }

    /// The records, in order.
    pub(super) fn read(self) -> io::Result<impl Iterator<Item = io::Result<T>>> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        let mut reader = rmp_serde::Deserializer::new(BufReader::new(file));
        Ok((0..self.count).map(move |_| T::deserialize(&mut reader).map_err(io::Error::other)))
    }
}
