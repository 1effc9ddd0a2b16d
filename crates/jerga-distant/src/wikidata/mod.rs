//! Gathers the names of Wikidata's items by class, from its query service or from a dump.

mod aliases;
mod class;
mod crawl;
mod dump;
mod journal;
mod service;

use std::collections::{BTreeMap, BTreeSet};

use jerga_corpus::Error;

pub use self::aliases::{AliasRow, alias_rows};
pub use self::class::{Class, InvalidSetting, Language};
pub use self::crawl::from_service;
pub use self::dump::from_dump;
pub use self::service::Service;

/// What to gather.
pub struct Request {
    /// A list for each.
    pub classes: Vec<Class>,
    /// The languages of the labels and aliases: one or more. An item is called by its label in the first.
    pub languages: Vec<Language>,
    /// Items with pages on fewer of Wikimedia's sites are left out.
    pub min_sitelinks: usize,
}

/// The names of one item, each on one line.
#[derive(Default)]
struct Item {
    label: Option<String>,
    names: BTreeSet<String>,
}

/// The items of one class.
#[derive(Default)]
pub struct List {
    /// By their numbers.
    items: BTreeMap<u64, Item>,
    /// Whether a failure left some of them out.
    pub is_partial: bool,
}

fn on_one_line(name: &str) -> Option<String> {
    let words = name.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty())
}

impl List {
    fn add(&mut self, item: u64, name: &str, label: Option<&str>) {
        let item = self.items.entry(item).or_default();
        item.names.extend(on_one_line(name));
        item.label = item.label.take().or_else(|| on_one_line(label?));
    }

    /// Every label and alias of its items.
    pub fn names(&self) -> BTreeSet<String> {
        self.items.values().flat_map(|item| &item.names).cloned().collect()
    }
}

impl Request {
    /// The codes of the languages to keep names in.
    fn codes(&self) -> impl Iterator<Item = String> {
        self.languages.iter().map(Language::to_string).chain([ANY_LANGUAGE.to_owned()])
    }
}

/// What was gathered, whether or not all went well.
pub struct Harvest {
    /// One for each class that was reached, in order.
    pub lists: Vec<List>,
    /// What went wrong. The journal then lets another try go on from there.
    pub failure: Option<Failure>,
}

/// Why a [`Harvest`] is not whole.
pub enum Failure {
    /// A class has too many items for the query service.
    TooBroad(Error),
    /// The service or the dump failed.
    Other(Error),
}

/// Names that are written alike in many languages have this code instead of a label in each.
const ANY_LANGUAGE: &str = "mul";
