//! Turns gathered items into a list of what each spelling stands for.

use std::collections::BTreeMap;

use super::{Class, List};

/// One spelling of an item.
#[allow(missing_docs)]
pub struct AliasRow<'a> {
    pub variant: &'a str,
    pub name: &'a str,
    /// With none, a model decides.
    pub label: Option<&'a str>,
    pub id: String,
}

/// A row for each spelling in `lists`, which are those of `classes`. Spellings with one `key` are one. A spelling of several
/// items goes to one that has it as its label, and among those to the oldest, which is mostly the best known.
pub fn alias_rows<'a>(classes: &'a [Class], lists: &'a [List], key: impl Fn(&str) -> String) -> Vec<AliasRow<'a>> {
    let mut best = BTreeMap::new();
    for (class, list) in classes.iter().zip(lists) {
        for (&number, item) in &list.items {
            let Some(name) = item.label.as_ref().or(item.names.first()) else { continue };
            for variant in &item.names {
                let rank = (key(variant) != key(name), number);
                let row = || (rank, AliasRow { variant, name, label: class.label(), id: format!("Q{number}") });
                let kept = best.entry(key(variant)).or_insert_with(row);
                if rank < kept.0 {
                    *kept = row();
                }
            }
        }
    }
    let mut rows: Vec<_> = best.into_values().collect();
    rows.sort_by_key(|&((is_alias, number), _)| (number, is_alias));
    rows.into_iter().map(|(_, row)| row).collect()
}
