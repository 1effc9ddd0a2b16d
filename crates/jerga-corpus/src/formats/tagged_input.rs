//! Tags that line up with the input's lines: alone, or as one more column.

use std::io::{self, Write};

use super::conll::error_comment;
use super::{Format, OutputFormat};
use crate::input_lines::Role;
use crate::spreadsheet::csv_cell;
use crate::write::{Output, PostWriter, WriteError};
use crate::{Document, Hint, InputLines};

pub(super) const FORMAT: Format = Format {
    inputs: &[],
    outputs: &[
        OutputFormat {
            needs_input_lines: true,
            error_record: Some(error_comment),
            ..OutputFormat::new("tags", "A tag a line.", || Box::new(TagsAlone))
        },
        OutputFormat {
            needs_input_lines: true,
            error_record: Some(error_comment),
            ..OutputFormat::new("input", "The input's own lines, with a column added.", || Box::new(AddedColumn))
        },
    ],
};

fn tag_cells(document: &mut Document, output: &mut Output<'_>) -> Result<Vec<String>, WriteError> {
    Ok(output.row_tags(document)?.iter().map(ToString::to_string).collect())
}

struct TagsAlone;

/// Writes one of `tags` for each token's line, and keeps the blank lines.
fn write_tags(input: &InputLines, tags: &[String], out: &mut dyn Write) -> io::Result<()> {
    let mut tags = tags.iter();
    for (role, _) in input.lines.iter().filter(|_| !input.posts) {
        match role {
            Role::Token => tags.next().map_or(Ok(()), |tag| writeln!(out, "{tag}"))?,
            Role::Blank => writeln!(out)?,
            Role::Header | Role::Post | Role::Other => {}
        }
    }
    Ok(())
}

impl PostWriter for TagsAlone {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        let tags = tag_cells(&mut document, output)?;
        match document.input_lines.filter(|input| !input.posts) {
            Some(input) => write_tags(&input, &tags, output.out)?,
            None => tags.iter().chain([&String::new()]).try_for_each(|tag| writeln!(output.out, "{tag}"))?,
        }
        Ok(())
    }

    fn write_leftover(&mut self, input: &InputLines, output: &mut Output<'_>) -> io::Result<()> {
        write_tags(input, &[], output.out)
    }
}

struct AddedColumn;

/// Writes the lines of `input`, with one of `cells` after each token or post.
fn write_with_cells(input: &InputLines, cells: &[String], out: &mut dyn Write) -> io::Result<()> {
    let mut cells = cells.iter().map(String::as_str);
    for (role, line) in &input.lines {
        let added = match role {
            Role::Header => Some(if input.posts { "predicted_entities" } else { "predicted_tag" }),
            Role::Token | Role::Post => cells.next(),
            Role::Blank | Role::Other => None,
        };
        match added {
            Some(added) if input.separator == '\0' => {
                // A table of one column may have had commas outside quotes.
                let is_quoted = line.len() > 1 && line.starts_with('"') && line.ends_with('"');
                writeln!(out, "{},{}", if is_quoted { line.into() } else { csv_cell(line) }, csv_cell(added))?;
            }
            Some(added) if input.quoted => writeln!(out, "{line}{}{}", input.separator, csv_cell(added))?,
            Some(added) => {
                let line = line.trim_ascii_end();
                let by_spaces = input.separator == ' ' && !line.contains('\t');
                writeln!(out, "{line}{}{added}", if by_spaces { ' ' } else { '\t' })?;
            }
            None => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}

impl PostWriter for AddedColumn {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        let Some(input) = document.input_lines.take() else {
            let error = document.place.error("the output format \"input\" needs a column file, CSV or TSV");
            return Err(error.hint(Hint::WriteJsonLines).into());
        };
        let cells =
            if input.posts { vec![output.entities_json(&document)?] } else { tag_cells(&mut document, output)? };
        Ok(write_with_cells(&input, &cells, output.out)?)
    }

    fn write_leftover(&mut self, input: &InputLines, output: &mut Output<'_>) -> io::Result<()> {
        write_with_cells(input, &[], output.out)
    }
}
