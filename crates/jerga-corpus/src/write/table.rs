//! Column files and CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{Format, WriteError, Writer};
use crate::echo::Role;
use crate::read::is_document_marker;
use crate::spreadsheet::guard;
use crate::{Concern, Document, Echo};

/// `text` as a CSV cell that no spreadsheet will run. Spreadsheets split at `,`, `;` or a tab
/// as their locale says, so any of those calls for quotes.
fn cell(text: &str) -> Cow<'_, str> {
    let text = guard(text);
    let needs_quotes = text.contains(['"', ',', ';', '\t', '\r', '\n']) || text.ends_with(' ');
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")).into() } else { text }
}

impl<W: Write> Writer<W> {
    /// The tokens, changed where they would not read back from a row.
    fn words<'a>(&mut self, document: &'a Document) -> Vec<Cow<'a, str>> {
        let respell = |(number, word): (usize, &'a str)| {
            let (spelling, action) = match word {
                _ if word.contains(['\t', '\r', '\n']) => {
                    (word.replace(['\t', '\r', '\n'], " "), "tabs and line breaks became spaces")
                }
                _ if is_document_marker(word.trim_ascii(), number == 0) => {
                    (format!("{word}_"), "_ was added to DOCSTART")
                }
                _ => return word.into(),
            };
            self.warnings.add(Concern::Respelled, action, document.place.clone());
            spelling.into()
        };
        document.words().into_iter().enumerate().map(respell).collect()
    }

    pub(super) fn conll(&mut self, mut document: Document) -> Result<(), WriteError> {
        let tags = self.tags(&mut document)?;
        if tags.is_empty() {
            return Ok(());
        }
        if self.options.comments {
            let id = document.fields.get("id").map_or_else(|| (self.posts + 1).to_string(), |id| field_text(id.get()));
            for (key, value) in [("id", &id), ("text", &document.text)] {
                writeln!(self.out, "# {key} = {}", value.replace(['\t', '\r', '\n'], " "))?;
            }
        }
        for (word, tag) in self.words(&document).iter().zip(tags) {
            writeln!(self.out, "{word}\t{tag}")?;
        }
        Ok(writeln!(self.out)?)
    }

    pub(super) fn csv(&mut self, mut document: Document) -> Result<(), WriteError> {
        let tags = self.tags(&mut document)?;
        if self.posts == 0 {
            writeln!(self.out, "sentence_id,token,tag")?;
        }
        for (word, tag) in self.words(&document).iter().zip(tags) {
            writeln!(self.out, "{},{},{}", self.posts + 1, cell(word), cell(&tag.to_string()))?;
        }
        Ok(())
    }

    /// The first post's fields decide the columns.
    pub(super) fn csv_posts(&mut self, mut document: Document) -> Result<(), WriteError> {
        self.make_room(&mut document, "entities");
        document.fields.retain(|name, _| !["tokens", "words", "columns"].contains(&name.as_str()));
        if self.posts == 0 {
            self.columns = document.fields.keys().cloned().collect();
            self.columns.iter().try_for_each(|name| write!(self.out, "{},", cell(name)))?;
            writeln!(self.out, "text,entities")?;
        }
        for name in &self.columns {
            write!(
                self.out,
                "{},",
                cell(&document.fields.shift_remove(name).map(|value| field_text(value.get())).unwrap_or_default())
            )?;
        }
        if !document.fields.is_empty() {
            self.warnings.add(Concern::NoColumn, "the field was left out", document.place.clone());
        }
        Ok(writeln!(self.out, "{},{}", cell(&document.text), cell(&self.entity_list(&document)?))?)
    }

    fn entity_list(&self, document: &Document) -> io::Result<String> {
        Ok(serde_json::to_string(&self.entities(document))?)
    }

    /// The tags alone, or after the lines that their tokens were read from.
    pub(super) fn beside_input(&mut self, mut document: Document) -> Result<(), WriteError> {
        let echo = document.echo.take().filter(|echo| self.options.format == Format::Input || !echo.posts);
        let cells = match &echo {
            None if self.options.format == Format::Input => {
                return Err(self.unfit(&document, "a column file, CSV or TSV").into());
            }
            Some(echo) if echo.posts => vec![self.entity_list(&document)?],
            _ => self.tags(&mut document)?.iter().map(ToString::to_string).collect(),
        };
        match echo {
            Some(echo) => self.echo(&echo, &cells)?,
            None => cells.iter().chain([&String::new()]).try_for_each(|tag| writeln!(self.out, "{tag}"))?,
        }
        Ok(())
    }

    /// Writes the lines of `echo`, with one of `cells` for each token or post.
    pub(super) fn echo(&mut self, echo: &Echo, cells: &[String]) -> io::Result<()> {
        let mut cells = cells.iter().map(String::as_str);
        for (role, line) in &echo.lines {
            let added = match role {
                Role::Header => Some(if echo.posts { "predicted_entities" } else { "predicted_tag" }),
                Role::Token | Role::Post => cells.next(),
                Role::Blank | Role::Other => None,
            };
            match (self.options.format, added) {
                (Format::Input, Some(added)) if echo.separator == '\0' => {
                    // A table of one column may have had commas outside quotes.
                    let is_quoted = line.len() > 1 && line.starts_with('"') && line.ends_with('"');
                    writeln!(self.out, "{},{}", if is_quoted { line.into() } else { cell(line) }, cell(added))?;
                }
                (Format::Input, Some(added)) if echo.quoted => {
                    writeln!(self.out, "{line}{}{}", echo.separator, cell(added))?
                }
                (Format::Input, Some(added)) => {
                    let line = line.trim_ascii_end();
                    let by_spaces = echo.separator == ' ' && !line.contains('\t');
                    writeln!(self.out, "{line}{}{added}", if by_spaces { ' ' } else { '\t' })?;
                }
                (Format::Input, None) => writeln!(self.out, "{line}")?,
                (Format::Tags, Some(tag)) if *role == Role::Token => writeln!(self.out, "{tag}")?,
                (Format::Tags, None) if *role == Role::Blank && !echo.posts => writeln!(self.out)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// A JSON string's text, or any other value's JSON.
fn field_text(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_else(|_| json.to_owned())
}
