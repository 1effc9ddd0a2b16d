//! Gathers the names of Wikidata's items by class, from its query service or from a dump.

mod class;
mod crawl;
mod dump;
mod journal;
mod service;

use std::collections::BTreeSet;

use jerga_corpus::Error;

pub use self::class::{Class, InvalidSetting, Language};
pub use self::crawl::from_service;
pub use self::dump::from_dump;
pub use self::service::Service;

/// What to gather.
pub struct Request {
    /// A list for each.
    pub classes: Vec<Class>,
    /// The language of the labels and aliases.
    pub language: Language,
    /// Items with pages on fewer of Wikimedia's sites are left out.
    pub min_sitelinks: usize,
}

/// The names of one class.
#[derive(Default)]
pub struct List {
    /// Sorted, each on one line.
    pub names: BTreeSet<String>,
    /// Whether a failure left some of them out.
    pub is_partial: bool,
}

impl List {
    fn add(&mut self, name: &str) {
        let name = name.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        self.names.extend(Some(name.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty()));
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
