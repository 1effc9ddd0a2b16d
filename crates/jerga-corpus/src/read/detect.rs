//! Tells a file's format from its name and its first lines.

use std::path::Path;

use super::text::{Text, is_blank};
use super::{Labels, Options};
use crate::formats::{self, InputFormat, Open};
use crate::{Error, Tag};

/// The start of a file, for formats to recognise.
pub(crate) struct Head<'a> {
    pub(crate) text: &'a str,
    pub(crate) options: &'a Options,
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

/// In lower case, and without a last `.gz`.
pub(crate) fn extension(name: &str) -> String {
    let name = name.to_lowercase();
    let extension = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).extension();
    extension.map(|extension| extension.to_string_lossy().into_owned()).unwrap_or_default()
}

/// The format that the user chose, or else the one whose files are named so.
fn by_name(name: &str, options: &Options) -> Option<&'static InputFormat> {
    let extension = extension(name);
    options.format.or_else(|| formats::inputs().find(|format| format.extensions.contains(&&*extension)))
}

/// The format of what is at `path`, if that can be told without reading it.
pub(crate) fn by_path(path: &Path, options: &Options) -> Option<&'static InputFormat> {
    if options.format.is_none() && path.is_dir() {
        return formats::inputs().find(|format| matches!(format.open, Open::Folder(_)));
    }
    by_name(&path.to_string_lossy(), options)
}

/// The format of `text`.
pub(crate) fn by_content(text: &mut Text, options: &Options) -> Result<&'static InputFormat, Error> {
    if let Some(format) = by_name(text.file.name(), options) {
        return Ok(format);
    }
    let extension = extension(text.file.name());
    let is_plain = extension == "txt" || text.is_stream();
    let names_columns = options.token_column.is_some() || options.tag_column.is_some();
    // Posts may look like anything, and a stream must not wait for its head.
    if is_plain && options.labels == Labels::Ignored && options.field.is_none() && !names_columns {
        return Ok(&formats::LINES);
    }
    let head = Head { text: &text.head()?, options };
    let expects_columns =
        formats::COLUMN_EXTENSIONS.contains(&&*extension) || names_columns || options.labels == Labels::Required;
    let fallback = if expects_columns { &formats::COLUMNS } else { &formats::LINES };
    Ok(formats::inputs().find(|format| (format.resembles)(&head)).unwrap_or(fallback))
}
