//! The file formats. Each has a file here that says how it is recognised, read and written, and a line in `FORMATS`.

mod brat;
mod conll;
mod csv;
mod docbin;
mod doccano;
mod huggingface;
mod iob;
mod jsonl;
mod label_studio;
mod lines;
pub(crate) mod markup;
mod mentions;
#[cfg(feature = "containers")]
mod parquet;
mod tagged_input;
mod train_data;
mod webanno;
mod whatsapp;
#[cfg(feature = "containers")]
mod workbook;

use std::fs::File;
use std::path::Path;
use std::{fmt, io};

use jerga_text::OffsetUnit;

pub(crate) use self::conll::{EXTENSIONS as COLUMN_EXTENSIONS, INPUT as COLUMNS};
pub use self::jsonl::OUTPUT as JSON_LINES;
pub use self::label_studio::OUTPUT as LABEL_STUDIO;
pub use self::lines::INPUT as LINES;
#[cfg(feature = "containers")]
pub(crate) use self::workbook::first_sheet;
use crate::read::detect::Head;
use crate::read::text::Text;
use crate::read::{Context, PostReader};
use crate::write::{PostWriter, TableFile};
use crate::{Error, Place};

/// Every format. A file whose name does not give its format is read as the first that it resembles.
const FORMATS: &[Format] = &[
    lines::FORMAT,
    iob::FORMAT,
    jsonl::FORMAT,
    train_data::FORMAT,
    conll::FORMAT,
    csv::FORMAT,
    markup::FORMAT,
    brat::FORMAT,
    webanno::FORMAT,
    whatsapp::FORMAT,
    docbin::FORMAT,
    #[cfg(feature = "containers")]
    workbook::FORMAT,
    #[cfg(feature = "containers")]
    parquet::FORMAT,
    mentions::FORMAT,
    tagged_input::FORMAT,
    huggingface::FORMAT,
    doccano::FORMAT,
    label_studio::FORMAT,
];

/// The layouts of one format that jerga reads, and those that it writes.
struct Format {
    inputs: &'static [InputFormat],
    outputs: &'static [OutputFormat],
}

/// Everything that can be read.
pub fn inputs() -> impl Iterator<Item = &'static InputFormat> {
    FORMATS.iter().flat_map(|format| format.inputs)
}

/// Everything that can be written by its name.
pub fn outputs() -> impl Iterator<Item = &'static OutputFormat> {
    FORMATS.iter().flat_map(|format| format.outputs).filter(|format| format.is_listed)
}

/// The output format that the ending of `path` stands for.
pub fn output_for(path: &Path) -> Option<&'static OutputFormat> {
    let extension = path.extension()?.to_str()?.to_lowercase();
    FORMATS.iter().flat_map(|format| format.outputs).find(|format| format.extensions.contains(&&*extension))
}

/// The input format called `name`.
pub fn input(name: &str) -> Option<&'static InputFormat> {
    inputs().find(|format| format.name == name)
}

/// The output format called `name`.
pub fn output(name: &str) -> Option<&'static OutputFormat> {
    outputs().find(|format| format.name == name)
}

/// The most bytes that a file which is read whole may unpack to.
const MAX_UNPACKED: u64 = 1 << 30;

fn too_large(file: &Place) -> Error {
    let error = file.error("this file unpacks to more than the limit of 1 GiB");
    error.hint("save the posts as CSV, JSON lines or Parquet, which have no such limit").fatal()
}

type Opened = Result<Box<dyn PostReader>, Error>;

/// What a format is read from.
#[derive(Clone, Copy)]
pub(crate) enum Open {
    /// Decompressed and decoded text.
    Text(fn(Text, &mut Context) -> Opened),
    /// A binary file that starts with these bytes.
    File(&'static [u8], fn(File, &mut Context) -> Opened),
    /// A folder, or one of the files in it.
    Folder(fn(&Path, &mut Context) -> Opened),
}

/// A layout that jerga reads.
pub struct InputFormat {
    /// What a user calls it.
    pub name: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// What it is, in a sentence.
    pub help: &'static str,
    /// The endings of its files' names, in lower case.
    pub(crate) extensions: &'static [&'static str],
    /// Whether a file is plainly in this format, whatever its name.
    pub(crate) is_evident: fn(&Head<'_>) -> bool,
    /// Whether a file whose name does not give its format looks like this one.
    pub(crate) resembles: fn(&Head<'_>) -> bool,
    pub(crate) open: Open,
}

impl InputFormat {
    /// A format that is read only when the user names it.
    const fn new(name: &'static str, help: &'static str, open: Open) -> Self {
        Self { name, aliases: &[], help, extensions: &[], is_evident: |_| false, resembles: |_| false, open }
    }
}

/// Writes an error and its hint in the place of a post.
type WriteErrorRecord = fn(&mut dyn io::Write, &Error, Option<&str>) -> io::Result<()>;

/// A layout that jerga writes.
pub struct OutputFormat {
    /// What a user calls it.
    pub name: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// What it is, in a sentence.
    pub help: &'static str,
    /// Whether posts must be read with [`keep_lines`](crate::read::Options::keep_lines), and written in their order.
    pub needs_input_lines: bool,
    /// Whether it is of no use on a terminal.
    pub is_binary: bool,
    /// Whether a user can choose it by its name, and not only by a file's.
    is_listed: bool,
    /// The endings of a file's name that choose it, in lower case.
    extensions: &'static [&'static str],
    /// What its offsets count, unless the user says.
    pub(crate) offsets: OffsetUnit,
    /// The kind of file that it is, if that is a table which is written whole.
    pub(crate) table_file: Option<&'static TableFile>,
    /// Whether it is a table in whatever kind of file the output's name stands for.
    pub(crate) fits_any_table_file: bool,
    pub(crate) error_record: Option<WriteErrorRecord>,
    pub(crate) writer: fn() -> Box<dyn PostWriter>,
}

impl OutputFormat {
    const fn new(name: &'static str, help: &'static str, writer: fn() -> Box<dyn PostWriter>) -> Self {
        Self {
            name,
            aliases: &[],
            help,
            needs_input_lines: false,
            is_binary: false,
            is_listed: true,
            extensions: &[],
            offsets: OffsetUnit::Chars,
            table_file: None,
            fits_any_table_file: false,
            error_record: None,
            writer,
        }
    }

    /// Whether it has a place for an error instead of a post.
    pub fn has_error_records(&self) -> bool {
        self.error_record.is_some()
    }
}

impl fmt::Debug for InputFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for OutputFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
