//! The first rows of a table, and what can be told of their columns.

use super::cells::Row;
use crate::Tag;

pub(crate) fn is_number(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// Rows that are neither blank nor comments.
#[derive(Clone)]
pub(crate) struct Sample(pub(crate) Vec<Row>);

impl Sample {
    /// How many rows are looked at.
    pub(crate) const ROWS: usize = 200;

    pub(crate) fn of(rows: impl Iterator<Item = Row>) -> Self {
        Self(rows.take(Self::ROWS).filter(|row| !row.is_blank()).collect())
    }

    pub(crate) fn count(&self, column: usize, test: impl Fn(&str) -> bool) -> usize {
        self.0.iter().filter(|row| test(row.cell(column))).count()
    }

    pub(crate) fn all(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        self.count(column, test) == self.0.len()
    }

    pub(crate) fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        2 * self.count(column, test) > self.0.len()
    }

    /// A third will do: in the IO scheme, only `O` is plainly a tag.
    pub(crate) fn has_tags(&self, column: usize) -> bool {
        self.count(column, Tag::is_evident) >= self.0.len().div_ceil(3).max(1)
    }

    /// The share of a column's cells that pass `test` with the cell on the line above.
    pub(crate) fn follows(&self, column: usize, test: impl Fn(&str, &str) -> bool) -> f64 {
        let pairs = || self.0.windows(2).filter(|pair| pair[0].line + 1 == pair[1].line);
        pairs().filter(|pair| test(pair[0].cell(column), pair[1].cell(column))).count() as f64
            / pairs().count().max(1) as f64
    }

    /// The share of a column's cells that repeat the one above or are left empty, as a post's id does.
    pub(crate) fn repeats(&self, column: usize) -> f64 {
        self.follows(column, |above, cell| cell == above || cell.is_empty())
    }

    /// The usual number of cells.
    pub(crate) fn width(&self) -> usize {
        let widths = || self.0.iter().map(|row| row.cells.len());
        widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width)).unwrap_or(0)
    }

    pub(crate) fn is_even(&self) -> bool {
        self.0.iter().all(|row| row.cells.len() == self.0[0].cells.len())
    }
}
