//! Replaces a file whole, and checks a path before long work that ends in writing it.

use std::fs::File;
use std::io;
use std::path::{Component, Path, Prefix};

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
    if is_windows_device(path) {
        return write(&mut File::options().write(true).open(path)?);
    }
    // Through a symbolic link, it is the file that is replaced and not the link.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        // Renaming over a device or a pipe would destroy it.
        return write(&mut File::create(path)?);
    }
    let mut file = open_replacement(&path)?;
    write(file.as_file_mut())?;
    Ok(file.commit().map_err(|error| check_not_in_use(&path, Sharing::None).err().unwrap_or(error))?)
}

/// Whether `path` is a name such as `NUL` or `CON`, or a named pipe. They have no metadata.
fn is_windows_device(path: &Path) -> bool {
    let is_device = |first: Component<'_>| matches!(first, Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::DeviceNS(_)));
    std::path::absolute(path).is_ok_and(|path| path.components().next().is_some_and(is_device))
}

/// The new file for `path`. One that could not take the old one's place is refused now, before the work of filling it.
fn open_replacement(path: &Path) -> io::Result<AtomicWriteFile> {
    check_not_in_use(path, Sharing::All)?;
    AtomicWriteFile::open(path)
}

/// What other programs may be doing with a file, as Windows numbers it.
enum Sharing {
    /// They may not have it open at all. Disks without NTFS ask that of a file that is replaced.
    None = 0,
    /// Anything, if they let it be deleted.
    All = 7,
}

/// Windows does not let a file be replaced while a program such as Excel has it open.
#[cfg(windows)]
fn check_not_in_use(path: &Path, sharing: Sharing) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;

    /// The right that replacing a file needs.
    const DELETE: u32 = 0x1_0000;
    const SHARING_VIOLATION: i32 = 32;
    match File::options().access_mode(DELETE).share_mode(sharing as u32).open(path) {
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Err(io::Error::new(
            io::ErrorKind::ResourceBusy,
            "another program has this file open; close it there, or write to another name",
        )),
        _ => Ok(()),
    }
}

#[cfg(not(windows))]
fn check_not_in_use(_: &Path, _: Sharing) -> io::Result<()> {
    Ok(())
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
    let trial = path.try_exists().and_then(|_| open_replacement(path)?.discard());
    trial.map_err(|error| place.error(format!("cannot write here: {error}")))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_device_is_written_to_and_not_replaced() {
        let nowhere = Path::new(if cfg!(windows) { "NUL" } else { "/dev/null" });
        write_atomically(nowhere, |file| file.write_all(b"gone")).unwrap();
        assert_eq!(std::fs::read(nowhere).unwrap(), b"");
    }

    #[test]
    fn a_file_that_is_being_read_is_replaced_or_is_said_to_be_open() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("m");
        std::fs::write(&path, "old").unwrap();
        let reader = File::open(&path).unwrap();
        let result = write_atomically(&path, |file| file.write_all(b"new"));
        assert_eq!(io::read_to_string(reader).unwrap(), "old");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), if result.is_ok() { "new" } else { "old" });
        assert!(result.err().is_none_or(|error| cfg!(windows) && error.to_string().contains("close it")));
    }

    #[test]
    #[cfg(windows)]
    fn a_file_that_a_spreadsheet_program_holds_is_refused_before_the_work() {
        use std::os::windows::fs::OpenOptionsExt;

        const SHARE_READ: u32 = 1;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("names.xlsx");
        let _held = File::options().create_new(true).write(true).share_mode(SHARE_READ).open(&path).unwrap();
        let error = write_atomically::<io::Error>(&path, |_| panic!("the work was started")).unwrap_err();
        assert!(error.to_string().contains("close it"), "{error}");
        assert!(check_writable(&path).unwrap_err().to_string().contains("close it"));
    }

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
