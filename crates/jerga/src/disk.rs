//! Mapping a file.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use jerga_kernels::Storage;

/// The bytes of the file at `path`, read as they are needed.
#[allow(unsafe_code)]
pub fn map_file(path: &Path) -> io::Result<Storage> {
    let file = File::open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("not a file"));
    }
    // SAFETY: the mapping is only read. jerga replaces a model by renaming a new file over it,
    // which leaves mapped pages as they were; the docs ask the same of other programs.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(&file) }?))
}
