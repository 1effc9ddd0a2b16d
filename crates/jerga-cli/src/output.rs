//! Where results go.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jerga_corpus::files::write_atomically;
use jerga_corpus::write::WriteError;
use serde::Serialize;

/// Lets `write` fill standard output, or the file at `path`, which is replaced only if all goes well.
pub(crate) fn to(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let buffered = |out: &mut dyn Write| -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let path = path.filter(|&path| path != Path::new("-"));
    let result = match path {
        Some(path) => write_atomically(path, |file| buffered(file)),
        None => buffered(&mut io::stdout().lock()),
    };
    result.map_err(|error| {
        let is_io = error.is::<io::Error>() || matches!(error.downcast_ref(), Some(WriteError::Io(_)));
        if is_io {
            error.context(path.map_or("standard output".into(), |path| path.display().to_string()))
        } else {
            error
        }
    })
}

/// Prints `text`, with its colours only on a terminal.
pub(crate) fn print(text: &str) -> Result<()> {
    anstream::stdout().write_all(text.as_bytes()).context("standard output")
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}
