//! Writes posts for people and for other tools, as streams. This module has what the [formats](crate::formats) share.

mod entity;
mod output;
mod post_rows;
mod rows;
mod sheet;
mod table;

use std::io::{self, Write};
use std::path::Path;

use jerga_text::OffsetUnit;

pub use self::entity::Entity;
pub(crate) use self::output::{Output, field_text};
pub(crate) use self::post_rows::PostRows;
pub use self::rows::RowWriter;
pub use self::sheet::sheet;
pub(crate) use self::table::{CSV, Column, Table, TableWriter};
pub use self::table::{Kind, TableFile};
use crate::formats::{self, JSON_LINES, OutputFormat};
use crate::{Document, Error, InputLines, Repairs, Scheme, Warnings};

/// Where posts are written to.
pub type Sink<'a> = &'a mut (dyn Write + Send);

/// How to write.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Options {
    pub format: &'static OutputFormat,
    pub scheme: Scheme,
    pub offsets: OffsetUnit,
    pub repairs: Repairs,
    /// Whether a post in CoNLL has its id and text in comments above it.
    pub comments: bool,
    /// Whether the spans are a model's, and not yet checked by a person.
    pub predicted: bool,
    /// Whether the spans have [referents](crate::Span::referent).
    pub has_referents: bool,
    /// How many characters a mention has on either side.
    pub context: usize,
    /// With none, a table is streamed as CSV.
    pub table_file: Option<&'static TableFile>,
}

impl Options {
    /// What [`context`](Self::context) is by default.
    pub const CONTEXT: usize = 40;

    /// The usual options for writing `format` to a stream, or to the file at `path`.
    pub fn new(format: &'static OutputFormat, path: Option<&Path>) -> Self {
        let of_file = |path| formats::output_for(path).and_then(|named| named.table_file).unwrap_or(&CSV);
        Self {
            format,
            scheme: Scheme::default(),
            offsets: format.offsets,
            repairs: Repairs::default(),
            comments: false,
            predicted: false,
            has_referents: false,
            context: Self::CONTEXT,
            table_file: if format.fits_any_table_file { path.map(of_file) } else { format.table_file },
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(&JSON_LINES, None)
    }
}

/// Why a post was not written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The output failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The post does not fit the format.
    #[error(transparent)]
    Post(#[from] Error),
}

/// One format's writer.
pub(crate) trait PostWriter {
    fn write(&mut self, document: Document, output: &mut Output<'_>) -> Result<(), WriteError>;

    /// Writes the lines of a table that came after its last post.
    fn write_leftover(&mut self, _: &InputLines, _: &mut Output<'_>) -> io::Result<()> {
        Ok(())
    }

    /// Writes what follows the last post.
    fn finish(&mut self, _: &mut Output<'_>) -> Result<(), WriteError> {
        Ok(())
    }
}

/// Writes one post after another.
pub struct Writer<'a> {
    inner: Box<dyn PostWriter>,
    output: Output<'a>,
}

impl<'a> Writer<'a> {
    /// A writer to `out`, which should be buffered.
    pub fn new(out: Sink<'a>, options: Options) -> Self {
        let output = Output { out, options, warnings: Warnings::default(), posts: 0 };
        Self { inner: (options.format.writer)(), output }
    }

    /// Writes `document` with its spans.
    pub fn write(&mut self, document: Document) -> Result<(), WriteError> {
        self.inner.write(document, &mut self.output)?;
        self.output.posts += 1;
        Ok(())
    }

    /// Writes `error` and its `hint` in the place of a post. If the format has no place for it, it is returned.
    pub fn write_error(&mut self, error: &Error, hint: Option<&str>) -> Result<(), WriteError> {
        let write_record = self.output.options.format.error_record.ok_or_else(|| error.clone())?;
        self.output.posts += 1;
        Ok(write_record(self.output.out, error, hint)?)
    }

    /// Writes the lines of a table that came after its last post.
    pub fn write_leftover(&mut self, lines: &InputLines) -> io::Result<()> {
        self.inner.write_leftover(lines, &mut self.output)
    }

    /// The output.
    pub fn out(&mut self) -> &mut dyn Write {
        self.output.out
    }

    /// Ends the file, and gives what had to be changed to fit the format.
    pub fn finish(mut self) -> Result<Warnings, WriteError> {
        self.inner.finish(&mut self.output)?;
        self.output.out.flush()?;
        Ok(self.output.warnings)
    }
}
