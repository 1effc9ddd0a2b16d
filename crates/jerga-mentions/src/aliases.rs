//! A user's list of what each spelling stands for.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use jerga_corpus::read::{Encoding, Rows};
use jerga_corpus::{Document, Error, Label, Place, Referent, Span, quote};

use crate::spelling;

/// The columns of a list, in the order that they have if it has no header, each with the names that a header may use.
const COLUMNS: [&[&str]; 4] = [&["variant", "alias"], &["name"], &["type", "label"], &["id"]];

/// What a variant stands for.
#[derive(Clone, Debug)]
pub(crate) struct Alias {
    pub(crate) referent: Arc<Referent>,
    pub(crate) label: Option<Label>,
    place: Place,
}

/// Variants of names. A variant matches whatever its case, accents and spacing.
#[derive(Debug, Default)]
pub struct Aliases {
    /// The first row of each variant, by its key.
    variants: HashMap<String, Alias>,
}

/// Where each of [`COLUMNS`] is, if `row` is a header.
fn header(row: &[String]) -> Option<[Option<usize>; 4]> {
    let places = COLUMNS.map(|names| row.iter().position(|cell| names.contains(&&*cell.to_lowercase())));
    (places[0].is_some() && places[1].is_some()).then_some(places)
}

impl Aliases {
    /// Reads a table of variant, name, and perhaps type and id. A name is a variant of itself, and a type or an id need
    /// stand in only one of its rows.
    pub fn read(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        let mut columns = None;
        let mut rows = Vec::new();
        for row in Rows::open(path, encoding)? {
            let (place, cells) = row?;
            if columns.is_none()
                && rows.is_empty()
                && let Some(header) = header(&cells)
            {
                columns = Some(header);
                continue;
            }
            let is_too_wide = columns.is_none() && cells.len() > COLUMNS.len();
            let cell = |column: Option<usize>| cells.get(column?).filter(|cell| !cell.is_empty()).cloned();
            let [variant, name, label, id] = columns.unwrap_or([0, 1, 2, 3].map(Some)).map(cell);
            let Some((variant, name)) = variant.zip(name).filter(|_| !is_too_wide) else {
                let found = quote(&cells.join("\t"));
                return Err(
                    place.error(format!("expected a variant, a name, and perhaps a type and an id, found {found}"))
                );
            };
            let label = label.map(|label| label.parse()).transpose().map_err(|error| place.error(error))?;
            rows.push((variant, Alias { referent: Referent { name, id }.into(), label, place }));
        }
        Self::of_rows(rows)
    }

    fn of_rows(mut rows: Vec<(String, Alias)>) -> Result<Self, Error> {
        let mut with_id = HashMap::new();
        let mut labels = HashMap::new();
        for (_, alias) in rows.iter().filter(|(_, alias)| alias.referent.id.is_some()) {
            with_id.entry(alias.referent.name.clone()).or_insert_with(|| alias.referent.clone());
        }
        for (_, alias) in &mut rows {
            if let Some(referent) = with_id.get(&alias.referent.name).filter(|_| alias.referent.id.is_none()) {
                alias.referent = referent.clone();
            }
            if let Some(label) = &alias.label {
                labels.entry(alias.referent.clone()).or_insert_with(|| label.clone());
            }
        }
        rows.iter_mut().for_each(|(_, alias)| alias.label = labels.get(&alias.referent).cloned());
        let mut variants = HashMap::new();
        for (variant, alias) in &rows {
            let first = variants.entry(spelling::key(variant)).or_insert_with(|| alias.clone());
            if first.referent != alias.referent {
                let [variant, name, other] =
                    [variant, &alias.referent.name, &first.referent.name].map(|text| quote(text));
                return Err(alias
                    .place
                    .error(format!("{variant} stands for {name} here, but for {other} at {}", first.place)));
            }
        }
        for (_, alias) in rows {
            variants.entry(spelling::key(&alias.referent.name)).or_insert(alias);
        }
        Ok(Self { variants })
    }

    /// Equal for variants that a list cannot tell apart.
    pub fn key(variant: &str) -> String {
        spelling::key(variant)
    }

    /// What the spelling `name` stands for, if it is listed.
    pub(crate) fn find(&self, name: &str) -> Option<&Alias> {
        let keys = [spelling::key(name)].into_iter().chain(spelling::unstretched_keys(name));
        keys.filter(|_| !self.variants.is_empty()).find_map(|key| self.variants.get(&key))
    }

    /// `post`, with a referent for each of its spans. A name that is not listed stands for itself.
    pub fn apply(&self, post: Document) -> Document {
        let resolved = |span: &Span| {
            let name = &post.text()[span.range()];
            let Some(alias) = self.find(name) else {
                return span.clone().with_referent(Referent { name: name.to_owned(), id: None }.into());
            };
            alias.label.iter().cloned().fold(span.clone(), Span::with_label).with_referent(alias.referent.clone())
        };
        let spans = post.spans().iter().map(resolved).collect();
        post.with_spans(spans)
    }
}
