//! Where a table's rows come from: lines of text, or the cells of a sheet.

use super::cells::{Dialect, Row, long_row, token_row};
use crate::Error;
use crate::read::text::Text;
use crate::spreadsheet::csv_cell;

pub(crate) enum RowSource {
    Text(Box<Text>, Dialect),
    Cells(Box<dyn Iterator<Item = Result<Row, Error>> + Send>),
}

impl Row {
    /// A sheet's row with that number. Its text is what it would be in CSV.
    pub(crate) fn of_cells(line: usize, cells: Vec<String>) -> Self {
        Self { line, text: cells.iter().map(|cell| csv_cell(cell)).collect::<Vec<_>>().join(","), cells }
    }
}

impl RowSource {
    pub(super) fn dialect(&self) -> Dialect {
        match self {
            Self::Text(_, dialect) => *dialect,
            Self::Cells(_) => Dialect::Quoted(','),
        }
    }

    /// Whether more rows may be long in coming.
    pub(super) fn is_stream(&self) -> bool {
        matches!(self, Self::Text(text, _) if text.is_stream())
    }

    /// Whether a row may end early or run on, with no doubt about which cell is in which column.
    pub(super) fn has_fixed_columns(&self) -> bool {
        matches!(self, Self::Cells(_))
    }

    /// The next row of a table of tokens, whose header has `width` names.
    pub(super) fn token_row(&mut self, width: usize) -> Result<Option<Row>, Error> {
        match self {
            Self::Text(text, dialect) => token_row(text, *dialect, width),
            Self::Cells(rows) => rows.next().transpose(),
        }
    }

    /// The next row of a table of posts, whose header has `width` names.
    pub(super) fn post_row(&mut self, width: usize) -> Result<Option<Row>, Error> {
        match self {
            Self::Text(text, dialect) => long_row(text, dialect.separator(), width),
            Self::Cells(rows) => rows.next().transpose(),
        }
    }
}
