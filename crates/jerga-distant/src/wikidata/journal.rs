//! Work that is done, a line of JSON at a time, so that a run that was cut short can go on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;

use jerga_corpus::{Error, Place};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) struct Journal {
    file: File,
    pub(super) place: Place,
}

impl Journal {
    /// Opens the journal of the work that `purpose` describes. One of other work is started afresh,
    /// and a last line that a crash cut short is removed.
    pub(super) fn open(path: &Path, purpose: &str) -> Result<Self, Error> {
        let place = Place::path(path);
        let open = || -> io::Result<File> {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            file.try_lock().map_err(|_| io::Error::other("another run is using this folder"))?;
            let header = serde_json::to_string(purpose)? + "\n";
            let mut reader = BufReader::new(&file);
            let mut line = Vec::new();
            let mut whole = 0;
            while reader.read_until(b'\n', &mut line)? > 0
                && line.ends_with(b"\n")
                && (whole > 0 || line == header.as_bytes())
            {
                whole += std::mem::take(&mut line).len() as u64;
            }
            file.set_len(whole)?;
            if whole == 0 {
                file.write_all(header.as_bytes())?;
            }
            Ok(file)
        };
        Ok(Self { file: open().map_err(|error| place.error(error))?, place })
    }

    pub(super) fn add(&mut self, entry: &impl Serialize) -> Result<(), Error> {
        let line = serde_json::to_string(entry).map_err(|error| self.place.error(error))? + "\n";
        self.file.write_all(line.as_bytes()).map_err(|error| self.place.error(error))
    }

    /// Gives each entry to `take`, in order.
    pub(super) fn replay<T: DeserializeOwned>(&mut self, mut take: impl FnMut(T)) -> Result<(), Error> {
        self.file.rewind().map_err(|error| self.place.error(error))?;
        for (number, line) in (1..).zip(BufReader::new(&self.file).lines()).skip(1) {
            let entry = line.and_then(|line| Ok(serde_json::from_str(&line)?));
            take(entry.map_err(|error| self.place.at(number).error(error).hint("delete this file to start again"))?);
        }
        Ok(())
    }
}
