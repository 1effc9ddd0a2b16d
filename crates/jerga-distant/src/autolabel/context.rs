//! Picks a name's concept by what its post is about (Kim, Wang and Oh, 2013):
//!
//! ```text
//! p(concept | name, post) ∝ p(concept | name) Σ p(topic | concept) p(topic | post)
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jerga_corpus::read::Lists;
use jerga_corpus::{Document, Label};
use jerga_text::names;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rayon::prelude::*;

use super::graph::{ConceptTypes, Dictionary, Graph};
use super::language::Languages;
use super::topics::Topics;

/// Of each list this many names are sampled, and a concept that more than [`COMMON`] of them
/// have adds up to [`CONCEPT_POSTS`] posts to those that the topics are fitted to.
const SAMPLED_NAMES: usize = 500;
const COMMON: usize = 5;
const CONCEPT_POSTS: usize = 200;
/// The most posts with names that the topics are fitted to.
const NAME_POSTS: usize = 50_000;

/// The files that say what names mean.
pub struct Concepts {
    /// See [`Graph`].
    pub graph: Graph,
    /// See [`ConceptTypes`].
    pub types: ConceptTypes,
    /// See [`Dictionary`].
    pub dictionary: Dictionary,
    /// The number of topics.
    pub topics: usize,
}

/// How the topics were fitted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    /// The concepts that the sampled names have in common.
    pub concepts: usize,
    /// The posts that were added for them.
    pub concept_posts: usize,
    /// The posts with names.
    pub name_posts: usize,
}

/// A concept that has a type or is known to have none, and p(topic | concept).
struct Sense<'a> {
    label: Option<&'a Label>,
    topics: Vec<f32>,
}

pub(super) struct Context<'a> {
    graph: &'a Graph,
    senses: HashMap<&'a str, Sense<'a>>,
    topics: Topics,
    /// Of each post.
    stems: Vec<Vec<String>>,
    pub(super) fit: Fit,
}

impl Concepts {
    fn common(&self, lists: &Lists, random: &mut impl Rng) -> BTreeSet<&str> {
        let mut common = BTreeSet::new();
        for names in lists.by_label().values() {
            let mut counts = BTreeMap::new();
            for (concept, _) in
                names.sample(random, SAMPLED_NAMES).flat_map(|name| self.graph.concepts(&names::key(name)))
            {
                *counts.entry(concept.as_str()).or_insert(0) += 1;
            }
            common.extend(counts.into_iter().filter(|&(_, count)| count > COMMON).map(|(concept, _)| concept));
        }
        common
    }

    /// Fits the topics to those of `posts` that are `named`, and to posts about the `lists`' concepts.
    /// Only the names with `keys` will be asked about.
    pub(super) fn context<'a>(
        &'a self,
        (lists, languages): (&Lists, &Languages),
        (posts, named): (&[Document], &[usize]),
        keys: impl Iterator<Item = &'a str>,
        random: &mut impl Rng,
    ) -> Context<'a> {
        let stems: Vec<Vec<String>> = posts.par_iter().map(|post| languages.stems(post.words())).collect();
        let spelt = |concept| languages.stems(names::words(&self.dictionary.inward(concept)));
        let mut index = HashMap::<&str, Vec<usize>>::new();
        for (post, stem) in
            stems.iter().enumerate().flat_map(|(post, stems)| stems.iter().map(move |stem| (post, stem)))
        {
            let posts = index.entry(stem).or_default();
            posts.extend((posts.last() != Some(&post)).then_some(post));
        }
        let mut chosen: BTreeSet<usize> = named.sample(random, NAME_POSTS).copied().collect();
        let name_posts = chosen.len();
        let common = self.common(lists, random);
        for words in common.iter().map(|concept| spelt(concept)) {
            let candidates = words.first().and_then(|first| index.get(&**first)).into_iter().flatten().copied();
            chosen.extend(
                candidates
                    .filter(|&post| words.iter().all(|word| stems[post].contains(word)))
                    .sample(random, CONCEPT_POSTS),
            );
        }
        let fit = Fit { concepts: common.len(), concept_posts: chosen.len() - name_posts, name_posts };
        let topics =
            Topics::fit(&chosen.into_iter().map(|post| stems[post].clone()).collect::<Vec<_>>(), self.topics, random);
        let listed = lists.by_label();
        let mut senses = HashMap::new();
        for (concept, _) in keys.flat_map(|key| self.graph.concepts(key)) {
            if let Some(label) =
                self.types.of(concept).filter(|label| label.as_ref().is_none_or(|label| listed.contains_key(label)))
            {
                senses
                    .entry(concept.as_str())
                    .or_insert_with(|| Sense { label: label.as_ref(), topics: topics.of(&spelt(concept)) });
            }
        }
        Context { graph: &self.graph, senses, topics, stems, fit }
    }
}

impl Context<'_> {
    /// p(topic | post), for the post with this number.
    pub(super) fn topics(&self, post: usize) -> Vec<f32> {
        self.topics.of(&self.stems[post])
    }

    /// What the likeliest concept makes of the name with `key`, in a post with these `topics`: a type,
    /// or no entity. `None` if the map has none of its concepts.
    pub(super) fn choose(&self, key: &str, topics: &[f32]) -> Option<Option<&Label>> {
        let score = |(concept, prior): &(String, f32)| {
            let sense = self.senses.get(concept.as_str())?;
            Some((
                prior * sense.topics.iter().zip(topics).map(|(concept, post)| concept * post).sum::<f32>(),
                sense.label,
            ))
        };
        self.graph.concepts(key).iter().filter_map(score).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }
}
