//! Writes a labelling sheet: a row a post, and a column of names for each type.

use std::path::Path;

use serde_json::Value;

use super::{Kind, RowWriter, Sink, WriteError};
use crate::read::by_name::NameFinder;
use crate::read::table::sheet::{DONE, names_in};
use crate::{Document, Label, Place};

/// The names of `post` that would read back from a cell: each once, with one type.
fn names(post: &Document) -> Vec<(&str, &Label)> {
    let finder = NameFinder::new(post.text());
    let mut taken = Vec::new();
    let mut names = Vec::new();
    for span in post.spans() {
        let name = &post.text()[span.range()];
        let places = finder.places(name);
        if names_in(name) == [name] && !places.is_empty() && !places.iter().any(|place| taken.contains(place)) {
            taken.extend(places);
            names.push((name, span.label()));
        }
    }
    names
}

/// Writes `posts`, with their names of these `types`, as the table that the ending of `path` stands for.
pub fn sheet(out: Sink<'_>, path: &Path, posts: &[Document], types: &[Label]) -> Result<(), WriteError> {
    if let Some(label) = types.iter().find(|label| ["text", DONE].contains(&&*label.to_lowercase())) {
        return Err(Place::path(path)
            .error(format!("a sheet needs the column {label} for itself, so no type can have that name"))
            .into());
    }
    let columns = ["text"].into_iter().chain(types.iter().map(|label| &**label)).chain([DONE]);
    let mut writer = RowWriter::new(out, Some(path), &columns.map(|name| (name, Kind::Text)).collect::<Vec<_>>());
    for post in posts {
        let names = names(post);
        let cell = |label: &Label| {
            let own: Vec<&str> = names.iter().filter(|name| name.1 == label).map(|name| name.0).collect();
            if own.is_empty() { Value::Null } else { own.join("; ").into() }
        };
        let cells = [post.text().into()].into_iter().chain(types.iter().map(cell)).chain([Value::Null]);
        writer.write_fields(&Document::new(String::new(), post.place().clone()), cells.collect())?;
    }
    writer.finish().map(drop)
}
