//! Where results go.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jerga_corpus::Document;
use jerga_corpus::files::write_atomically;
use jerga_corpus::write::{self, Sink, WriteError, Writer};
use jerga_html::View;
use serde::Serialize;

use crate::flags::Layout;
use crate::terminal::{self, Escaping};

/// Lets `write` fill standard output, or the file at `path`, which is replaced only if all goes well.
pub(crate) fn to(path: Option<&Path>, write: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<()> {
    let buffered = |is_terminal: bool, out: Sink<'_>| -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        if is_terminal {
            write(&mut Escaping(&mut out))?
        } else {
            write(&mut out)?
        }
        Ok(out.flush()?)
    };
    let path = path.filter(|&path| path != Path::new("-"));
    let result = match path {
        Some(path) => write_atomically(path, |file| buffered(file.is_terminal(), file)),
        None => buffered(io::stdout().is_terminal(), &mut io::stdout()),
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

/// Writes `posts`, which are all at hand, to standard output or the file at `path`.
pub(crate) fn posts(path: Option<&Path>, posts: Vec<Document>, layout: Layout, options: write::Options) -> Result<()> {
    to(path, |out| {
        if let Layout::Html = layout {
            let view = View::new(Document::labels(&posts));
            writeln!(out, "{}{}", jerga_html::opening("jerga").0, view.key().0)?;
            return Ok(posts.iter().try_for_each(|post| writeln!(out, "{}", view.post(post, false).0))?);
        }
        let mut writer = Writer::new(out, options);
        posts.into_iter().try_for_each(|post| writer.write(post))?;
        terminal::warnings(&writer.finish()?);
        Ok(())
    })
}

/// Prints `text`, with its colours only on a terminal.
pub(crate) fn print(text: &str) -> Result<()> {
    anstream::stdout().write_all(text.as_bytes()).context("standard output")
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    to(None, |out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?))
}
