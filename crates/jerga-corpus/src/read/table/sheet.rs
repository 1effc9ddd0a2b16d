//! A labelling sheet: a row a post, a column of names for each type, and a column that marks the rows that are done.

use super::cells::Row;
use super::header::Header;
use crate::read::Context;
use crate::read::by_name::NameFinder;
use crate::{Document, Error, Label, Place, WarningKind};

/// The column that tells a post with no names from one that nobody has looked at.
pub(crate) const DONE: &str = "done";
/// What a box that is not ticked is saved as, and what people type for the same.
const NOT_DONE: [&str; 8] = ["", "false", "falso", "faux", "falsch", "no", "n", "0"];
/// Columns that are no type, wherever they stand.
const OTHER_COLUMNS: [&str; 7] = ["id", "author", "date", "note", "notes", "comment", "comments"];

/// The names in a cell. A semicolon or a line break parts them, but not the semicolon of `&amp;`.
pub(crate) fn names_in(cell: &str) -> Vec<&str> {
    let ends_reference = |at: usize| {
        let reference = cell[..at].rsplit_once('&').map(|(_, name)| name);
        reference.is_some_and(|name| ["amp", "quot", "apos", "lt", "gt"].contains(&name) || name.starts_with('#'))
    };
    let separators =
        cell.match_indices([';', '؛', '；', '\n']).filter(|&(at, found)| found != ";" || !ends_reference(at));
    let mut start = 0;
    let name = |(end, separator): (usize, &str)| cell[std::mem::replace(&mut start, end + separator.len())..end].trim();
    separators.chain([(cell.len(), "")]).map(name).filter(|name| !name.is_empty()).collect()
}

pub(super) struct Sheet {
    types: Vec<(usize, Label)>,
    done: usize,
}

impl Sheet {
    /// The sheet that `header` starts, if it has a column `done`. Its types are the columns after that of the `text`, or
    /// those before it if it is the last.
    pub(super) fn new(header: &Header, text: usize, file: &Place) -> Result<Option<Self>, Error> {
        let Some(done) = header.find(&[DONE]) else { return Ok(None) };
        let is_type = |&column: &usize| {
            let is_other = header.names[column].is_empty() || header.has_name(column, &OTHER_COLUMNS);
            column != text && column != done && !is_other
        };
        let mut columns: Vec<usize> = (text..header.names.len()).filter(is_type).collect();
        if columns.is_empty() {
            columns = (0..text.min(header.names.len())).filter(is_type).collect();
        }
        let labelled = |column: usize| match header.names[column].parse() {
            Ok(label) => Ok((column, label)),
            Err(error) => Err(file.at(header.line).error(error).fatal()),
        };
        let types: Vec<_> = columns.into_iter().map(labelled).collect::<Result<_, _>>()?;
        Ok((!types.is_empty()).then_some(Self { types, done }))
    }

    /// Those that hold its labels and its marks.
    pub(super) fn columns(&self) -> Vec<usize> {
        self.types.iter().map(|&(column, _)| column).chain([self.done]).collect()
    }

    /// The post of `row`, which has this `text`, unless it is not done.
    pub(super) fn post(
        &self,
        text: String,
        row: &Row,
        place: Place,
        context: &mut Context,
    ) -> Result<Option<Document>, Error> {
        context.has_labels = true;
        if NOT_DONE.contains(&&*row.cell(self.done).trim().to_lowercase()) {
            context.warnings.add(WarningKind::NotDone, "left out", place);
            return Ok(None);
        }
        let mut names = Vec::new();
        for (column, label) in &self.types {
            let cell = context.unguard(row.cell(*column), &place);
            names.extend(names_in(cell).into_iter().map(|name| (name, label.clone())));
        }
        let spans = NameFinder::new(&text).spans(&names, &place)?;
        Ok(Some(Document::new(text, place).with_spans(spans)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_cut_at_each_kind_of_semicolon() {
        assert_eq!(
            names_in(" Ana Paz;; AT&amp;T ;مصر؛ H&M;Lima\r\nPeru;"),
            ["Ana Paz", "AT&amp;T", "مصر", "H&M", "Lima", "Peru"]
        );
    }
}
