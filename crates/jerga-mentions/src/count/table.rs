//! Counts as a table, with a row a thing and a column for each group.

use std::path::Path;

use jerga_corpus::write::{Kind, RowWriter, Sink, WriteError};
use jerga_corpus::{Place, thousands};
use serde_json::Value;

use super::{Counts, Row};

impl Row {
    /// The most variants that a table or a page lists. A workbook's cell holds only so much.
    pub const LISTED_VARIANTS: usize = 50;

    /// `Messi (5); Lionel Messi (2)`, with at most `most` variants and the number of the others.
    pub fn variants_text(&self, most: usize) -> String {
        let listed = self.variants.iter().take(most).map(|variant| format!("{} ({})", variant.text, variant.mentions));
        let rest =
            self.variants.len().checked_sub(most).filter(|&rest| rest > 0).map(|rest| format!("and {rest} more"));
        listed.chain(rest).collect::<Vec<_>>().join("; ")
    }

    /// Its mentions in the group called `group`.
    pub fn mentions_in(&self, group: &str) -> usize {
        self.by.as_ref().and_then(|by| by.get(group)).copied().unwrap_or(0)
    }
}

impl Counts {
    /// Writes the table that the ending of `path` stands for.
    pub fn write_table(&self, out: Sink<'_>, path: &Path) -> Result<(), WriteError> {
        let has_ids = self.entities.iter().any(|row| row.id.is_some());
        let mut columns = vec![("name", Kind::Text), ("label", Kind::Text)];
        columns.extend(has_ids.then_some(("id", Kind::Text)));
        columns.extend([("mentions", Kind::Integer), ("posts", Kind::Integer), ("variants", Kind::Text)]);
        columns.extend(self.groups.iter().map(|group| (group.as_str(), Kind::Integer)));
        if columns.len() > RowWriter::MAX_COLUMNS {
            let error =
                Place::path(path).error(format!("a table has no room for {} groups", thousands(self.groups.len())));
            return Err(error.hint("JSON has room for any number").into());
        }
        let mut writer = RowWriter::new(out, Some(path), &columns);
        for row in &self.entities {
            let mut cells: Vec<Value> = vec![row.name.as_str().into(), row.label.to_string().into()];
            cells.extend(has_ids.then(|| row.id.clone().into()));
            cells.extend([row.mentions.into(), row.posts.into(), row.variants_text(Row::LISTED_VARIANTS).into()]);
            cells.extend(self.groups.iter().map(|group| Value::from(row.mentions_in(group))));
            writer.write(cells)?;
        }
        writer.finish().map(drop)
    }
}
