//! Replaces a file whole, and checks a path before long work that ends in writing it.

use std::fs::File;
use std::io;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Place};

/// The folder that the file at `path` is in.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Lets `write` fill a new file, which replaces the one at `path` once it is on disk.
///
/// On Linux the new file has no name until then, so a process that is killed leaves nothing behind.
pub fn write_atomically<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    // Through a symbolic link, it is the file that is replaced and not the link.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        // Renaming over a device or a pipe would destroy it.
        return write(&mut File::create(path)?);
    }
    let mut file = AtomicWriteFile::open(&path)?;
    write(file.as_file_mut())?;
    Ok(file.commit()?)
}

/// [`write_atomically`], for a file that its owner alone may read. On Windows it has its folder's permissions.
pub fn write_privately<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    write_atomically(path, |file| {
        #[cfg(unix)]
        if file.metadata()?.is_file() {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        write(file)
    })
}

/// Whether two paths name one file, which need not exist yet.
pub fn are_same(first: &Path, second: &Path) -> bool {
    let in_real_folder = |path: &Path| Some(folder(path).canonicalize().ok()?.join(path.file_name()?));
    let real = |path: &Path| path.canonicalize().ok().or_else(|| in_real_folder(path));
    real(first).is_some_and(|first| Some(first) == real(second))
}

/// Refuses an `output` that is also one of the `inputs`.
pub fn check_not_an_input<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
    let Some(real) = output.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
        return Err(Place::path(output).error("this is also an input, and writing would destroy it"));
    }
    Ok(())
}

/// Refuses a path that a result could not be saved at.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let place = Place::path(path);
    let names_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
    if names_folder || path.exists() && !path.is_file() {
        return Err(place.error("expected the name of a file to write"));
    }
    if !folder(path).is_dir() {
        return Err(place.error(format!("there is no folder {}", folder(path).display())));
    }
    let trial = path.try_exists().and_then(|_| AtomicWriteFile::open(path)?.discard());
    trial.map_err(|error| place.error(format!("cannot write here: {error}")))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("m");
        std::fs::write(&path, "old").unwrap();
        let full_disk = |file: &mut File| file.write_all(b"ne").and(Err::<(), _>(io::ErrorKind::StorageFull.into()));
        assert!(write_atomically(&path, full_disk).is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
