//! Tells a file's format from its name and its first lines.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::text::{Text, is_blank};
use super::{Labels, Options, not_posts};
use crate::formats::{self, InputFormat, Open};
use crate::{Error, Hint, Tag};

/// The start of a file, for formats to recognise.
pub(crate) struct Head<'a> {
    pub(crate) text: &'a str,
    pub(crate) options: &'a Options,
    /// Whether its name and the options allow it to be a post a line.
    pub(crate) may_be_plain_text: bool,
}

impl Head<'_> {
    /// Whether a third of the first rows pass `test`. That must do, since in the IO scheme only `O` is plainly a tag.
    pub(crate) fn often(&self, test: impl Fn(&str) -> bool) -> bool {
        let rows = || self.text.lines().filter(|line| !is_blank(line) && !line.starts_with("# ")).take(200);
        3 * rows().filter(|row| test(row)).count() > rows().count()
    }

    /// Whether rows often have a tag after one of these `separators`.
    pub(crate) fn has_tags_after(&self, separators: &[char]) -> bool {
        self.often(|row| row.split(separators).skip(1).any(|cell| Tag::is_evident(cell.trim())))
    }
}

/// `path` without the ending that says how it is compressed.
pub(crate) fn uncompressed(path: &Path) -> PathBuf {
    let is_compressed = |found: &OsStr| ["gz", "zst", "zstd"].iter().any(|known| found.eq_ignore_ascii_case(known));
    if path.extension().is_some_and(is_compressed) { path.with_extension("") } else { path.to_owned() }
}

/// In lower case, and without that of any compression.
pub(crate) fn extension(name: &str) -> String {
    uncompressed(Path::new(name)).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn by_extension(name: &str) -> Option<&'static InputFormat> {
    let extension = extension(name);
    formats::inputs().find(|format| format.extensions.contains(&&*extension))
}

/// The binary format that the file at `path` starts as. A pipe is not looked into.
fn by_first_bytes(path: &Path) -> Option<&'static InputFormat> {
    let mut start = Vec::new();
    path.is_file().then(|| File::open(path))?.ok()?.take(8).read_to_end(&mut start).ok()?;
    formats::inputs().find(|format| matches!(format.open, Open::File(first, _) if start.starts_with(first)))
}

/// The format of what is at `path`, if that can be told without reading it as text.
pub(crate) fn by_path(path: &Path, options: &Options) -> Option<&'static InputFormat> {
    if options.format.is_none() && path.is_dir() {
        return formats::inputs().find(|format| matches!(format.open, Open::Folder(_)));
    }
    options.format.or_else(|| by_first_bytes(path)).or_else(|| by_extension(&path.to_string_lossy()))
}

/// The format of `text`.
pub(crate) fn by_content(text: &mut Text, options: &Options) -> Result<&'static InputFormat, Error> {
    if let Some(format) = options.format {
        return Ok(format);
    }
    let extension = extension(text.file.name());
    let names_columns = options.token_column.is_some() || options.tag_column.is_some();
    let is_plain = extension == "txt" || text.is_stream();
    // Posts may look like anything.
    let is_lines = is_plain && options.labels == Labels::Ignored && options.field.is_none() && !names_columns;
    // A stream must not wait for its head.
    if is_lines && text.is_stream() {
        return Ok(&formats::LINES);
    }
    let may_be_plain_text = ["txt", ""].contains(&&*extension) && !text.is_stream() && options.field.is_none();
    let head = Head { text: &text.head()?, options, may_be_plain_text };
    let found = formats::inputs()
        .find(|format| (format.is_evident)(&head))
        .or_else(|| by_extension(text.file.name()))
        .or(is_lines.then_some(&formats::LINES))
        .or_else(|| formats::inputs().find(|format| (format.resembles)(&head)));
    if let Some(format) = found {
        return Ok(format);
    }
    if formats::COLUMN_EXTENSIONS.contains(&&*extension) || names_columns || options.labels == Labels::Required {
        return Ok(&formats::COLUMNS);
    }
    match not_posts::recognise(&extension, head.text).filter(|_| !is_plain) {
        Some(kind) => Err(text
            .file
            .error(format!("this looks like {kind}, and not a post a line"))
            .hint(Hint::NameFormat)
            .fatal()),
        None => Ok(&formats::LINES),
    }
}
