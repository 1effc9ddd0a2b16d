//! Tells a file's format from its name and its first lines.

use std::path::Path;

use super::text::{Text, is_blank};
use super::{Format, Labels, Options, lines, table};
use crate::{Error, Tag};

/// In lower case, and without a last `.gz`.
pub(super) fn extension(name: &str) -> String {
    let name = name.to_lowercase();
    let extension = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).extension();
    extension.map(|extension| extension.to_string_lossy().into_owned()).unwrap_or_default()
}

pub(super) fn format(text: &mut Text, options: &Options) -> Result<Format, Error> {
    let extension = extension(text.file.name());
    let is_plain = extension == "txt" || text.is_stream();
    let names_columns = options.token_column.is_some() || options.tag_column.is_some();
    Ok(match extension.as_str() {
        _ if options.format != Format::Auto => options.format,
        "csv" => Format::Csv,
        "tsv" | "tab" => Format::Tsv,
        "json" | "jsonl" | "ndjson" => Format::Jsonl,
        // Posts may look like anything, and a stream must not wait for its head.
        _ if is_plain && options.labels == Labels::Ignored && options.field.is_none() && !names_columns => {
            Format::Lines
        }
        _ => {
            let is_columns = ["conll", "conllu", "conllup", "iob", "iob1", "iob2", "bio", "bioes", "bilou", "bmes"]
                .contains(&&*extension);
            let expects_columns = is_columns || names_columns || options.labels == Labels::Required;
            by_layout(&text.head()?, options).unwrap_or(if expects_columns { Format::Conll } else { Format::Lines })
        }
    })
}

fn by_layout(head: &str, options: &Options) -> Option<Format> {
    let rows: Vec<&str> = head.lines().filter(|line| !is_blank(line) && !line.starts_with("# ")).take(200).collect();
    // A third will do: in the IO scheme, only `O` is plainly a tag.
    let often = |test: &dyn Fn(&str) -> bool| 3 * rows.iter().filter(|row| test(row)).count() > rows.len();
    let has_tag =
        |row: &str, separators: &[char]| row.split(separators).skip(1).any(|cell| Tag::is_evident(cell.trim()));
    let opening: String = head.chars().filter(|c| !c.is_whitespace()).take(3).collect();
    if often(&|row| lines::is_iob(row)) {
        Some(Format::Iob)
    } else if ["{\"", "[{\"", "[[\""].iter().any(|start| opening.starts_with(start))
        && !often(&|row| has_tag(row, &['\t']))
    {
        Some(Format::Jsonl)
    } else if table::has_header(head, options) {
        Some(Format::Tsv)
    } else if options.field.is_some() {
        Some(Format::Csv)
    } else if often(&|row| has_tag(row, &['\t', ' '])) {
        Some(Format::Conll)
    } else {
        often(&|row| has_tag(row, &[',', ';'])).then_some(Format::Csv)
    }
}
