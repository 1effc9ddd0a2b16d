//! What a name may be: its concepts, their types, and their words in the posts' language.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jerga_corpus::read::{Encoding, Rows};
use jerga_corpus::{Error, Label, quote};
use jerga_text::names;

/// The Concept Graph's service gave a name's ten likeliest concepts.
const CONCEPTS: usize = 10;
const DEFAULT_TYPES: &str = include_str!("concept-types.txt");

/// Gives `take` each row of a file that has at least the columns that are `expected`.
fn rows<const N: usize>(
    path: &Path,
    encoding: Encoding,
    expected: &str,
    mut take: impl FnMut([&str; N]) -> Option<()>,
) -> Result<(), Error> {
    for row in Rows::open(path, encoding)? {
        let (place, cells) = row?;
        let taken = cells
            .first_chunk()
            .filter(|cells| cells.iter().all(|cell| !cell.is_empty()))
            .and_then(|cells| take(cells.each_ref().map(String::as_str)));
        taken.ok_or_else(|| {
            place.error(format!("expected {expected}, with tabs between, found {}", quote(&cells.join("\t"))))
        })?;
    }
    Ok(())
}

/// Words and phrases of the posts' language, and the same in the concepts' language.
#[derive(Default)]
pub struct Dictionary {
    outward: HashMap<String, Vec<String>>,
    inward: HashMap<String, Vec<String>>,
}

impl Dictionary {
    /// Reads lines of a word in the posts' language and its translation.
    pub fn read(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        let mut dictionary = Self::default();
        rows(path, encoding, "a word and its translation", |[own, other]| {
            dictionary.outward.entry(names::key(own)).or_default().push(names::key(other));
            dictionary.inward.entry(names::key(other)).or_default().push(own.to_owned());
            Some(())
        })?;
        Ok(dictionary)
    }

    /// The keys that the name with `key` may have in the graph, its translations first.
    fn spellings<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.outward.get(key).into_iter().flatten().map(String::as_str).chain([key])
    }

    /// `concept` in the posts' language: as a whole if it is listed, and else word by word.
    pub(super) fn inward(&self, concept: &str) -> String {
        let first = |key: &str| self.inward.get(key).map(|words| words[0].as_str());
        first(concept).map_or_else(
            || concept.split(' ').map(|word| first(word).unwrap_or(word)).collect::<Vec<_>>().join(" "),
            str::to_owned,
        )
    }
}

/// The type of each concept, or `None` for a concept that is no entity.
pub struct ConceptTypes(HashMap<String, Option<Label>>);

fn kind(name: &str) -> Option<Option<Label>> {
    name.parse::<Label>().ok().map(|label| Some(label).filter(|label| &**label != "O"))
}

impl Default for ConceptTypes {
    fn default() -> Self {
        let lines =
            DEFAULT_TYPES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
        Self(
            lines
                .flat_map(|(name, concepts)| {
                    concepts.split(", ").filter_map(move |concept| Some((names::key(concept), kind(name)?)))
                })
                .collect(),
        )
    }
}

impl ConceptTypes {
    /// Reads lines of a concept and its type, or `O`.
    pub fn read(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        let mut types = HashMap::new();
        rows(path, encoding, "a concept and its type", |[concept, name]| {
            kind(name).map(|kind| drop(types.insert(names::key(concept), kind)))
        })?;
        Ok(Self(types))
    }

    /// The types that it gives.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.0.values().flatten()
    }

    /// An unlisted concept takes after the longest ending of its head: "big port city of Peru" after
    /// "big port city", "port city" or "city".
    pub(super) fn of(&self, concept: &str) -> Option<&Option<Label>> {
        let joints = [" of ", " in ", " with ", " for ", " by ", " from "];
        let head = &concept[..joints.iter().filter_map(|joint| concept.find(joint)).min().unwrap_or(concept.len())];
        let endings = head.match_indices(' ').map(|(at, _)| &head[at + 1..]);
        [concept, head].into_iter().chain(endings).find_map(|key| self.0.get(key))
    }
}

/// p(concept | name), for the listed names.
pub struct Graph(HashMap<String, Vec<(String, f32)>>);

impl Graph {
    /// Streams lines of a concept, a name and a count, and keeps those of the names with `keys`.
    pub fn read<'a>(
        path: &Path,
        encoding: Encoding,
        keys: impl Iterator<Item = &'a str> + Clone,
        dictionary: &'a Dictionary,
    ) -> Result<Self, Error> {
        let wanted: HashSet<&str> = keys.clone().flat_map(|key| dictionary.spellings(key)).collect();
        let mut counts = HashMap::<String, HashMap<String, f32>>::new();
        rows(path, encoding, "a concept, a name and a count above 0", |[concept, name, count]| {
            let name = names::key(name);
            let count = count.parse::<f32>().ok().filter(|count| (1e-20..1e20).contains(count))?;
            if wanted.contains(&*name) {
                *counts.entry(name).or_default().entry(names::key(concept)).or_default() += count;
            }
            Some(())
        })?;
        let concepts = |key: &'a str| {
            let counts = dictionary.spellings(key).find_map(|spelling| counts.get(spelling))?;
            let mut concepts: Vec<(String, f32)> = counts.clone().into_iter().collect();
            concepts.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            concepts.truncate(CONCEPTS);
            let total: f32 = concepts.iter().map(|concept| concept.1).sum();
            concepts.iter_mut().for_each(|concept| concept.1 /= total);
            Some((key.to_owned(), concepts))
        };
        Ok(Self(keys.filter_map(concepts).collect()))
    }

    /// The concepts of the name with `key`, the likeliest first.
    pub(super) fn concepts(&self, key: &str) -> &[(String, f32)] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// The number of listed names that have concepts.
    pub fn size(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_concept_takes_after_its_head() {
        let types = ConceptTypes::default();
        for (concept, expected) in [
            ("big port city of peru", Some(Some("geoloc"))),
            ("association football club", Some(Some("sportsteam"))),
            ("film production company", Some(Some("org"))),
            ("railway station", Some(Some("facility"))),
            ("television station", Some(Some("media"))),
            ("fresh fruit", Some(None)),
            ("velocity", None),
        ] {
            assert_eq!(types.of(concept).map(Option::as_deref), expected, "{concept}");
        }
    }
}
