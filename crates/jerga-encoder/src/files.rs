//! Where a checkpoint's files are: in a folder, or on the hub.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jerga_hub::{HubError, Repository, Settings, Watcher};
use jerga_kernels::Storage;

use crate::Error;

enum Location {
    Folder(PathBuf),
    Hub(Box<Repository>),
}

/// The files that `transformers` saves for a model.
pub struct Files<'a> {
    location: Location,
    watcher: &'a dyn Watcher,
}

impl<'a> Files<'a> {
    /// Those in the folder `name`, or else in the hub's repository of that name. `watcher` follows any download.
    pub fn new(name: &str, watcher: &'a dyn Watcher) -> Result<Self, Error> {
        // On Windows, the standard library would put `\\?\` before the path, which messages and linked models show.
        match dunce::canonicalize(name).ok().filter(|path| path.is_dir()) {
            Some(folder) => Ok(Self { location: Location::Folder(folder), watcher }),
            None => Self::on_hub(name, watcher),
        }
    }

    /// Those on the hub, whatever folders there are.
    pub fn on_hub(name: &str, watcher: &'a dyn Watcher) -> Result<Self, Error> {
        let repository = Repository::new(name, Settings::from_environment()).ok_or(Error::NotFound)?;
        Ok(Self { location: Location::Hub(repository.into()), watcher })
    }

    /// The repository's name, or the folder's whole path.
    pub fn place(&self) -> String {
        match &self.location {
            Location::Folder(folder) => folder.display().to_string(),
            Location::Hub(repository) => repository.name().to_owned(),
        }
    }

    /// The commit that they come from, if they are on the hub.
    pub fn commit(&self) -> Result<Option<String>, Error> {
        let Location::Hub(repository) = &self.location else { return Ok(None) };
        Ok(Some(repository.commit(self.watcher)?.to_owned()))
    }

    /// The path of the first of `names` that exists.
    pub(crate) fn first_of(&self, names: &[&str]) -> Result<PathBuf, Error> {
        let missing = || Error::MissingFile(names.join(" or "));
        match &self.location {
            Location::Folder(folder) => {
                names.iter().map(|name| folder.join(name)).find(|path| path.is_file()).ok_or_else(missing)
            }
            Location::Hub(repository) => repository.first_of(names, self.watcher).map_err(|error| match error {
                HubError::NoFile(file) => Error::MissingFile(file),
                error => error.into(),
            }),
        }
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = self.first_of(&[name])?;
        std::fs::read(&path).map_err(|cause| Error::in_file(&path, cause))
    }
}

/// A checkpoint is gigabytes, of which a recipe may read a small part.
#[allow(unsafe_code)]
pub(crate) fn map(path: &Path) -> Result<Storage, Error> {
    // SAFETY: the bytes are only read. A download replaces the file by renaming, and nothing of jerga's writes into it.
    let mapped: io::Result<_> = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    Ok(Arc::new(mapped.map_err(|cause| Error::in_file(path, cause))?))
}
