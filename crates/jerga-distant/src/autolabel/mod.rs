//! Labels the names in raw posts that are on lists, after Falkner and others (2017).

mod context;
mod filter;
mod graph;
mod language;
mod topics;

use std::collections::{BTreeMap, HashMap};

use jerga_corpus::read::{Lists, Name};
use jerga_corpus::{Document, Label, Span, touched};
use jerga_text::names::{self, Mention};
use jerga_text::units;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use serde::Serialize;

pub use self::context::{Concepts, Fit};
pub use self::filter::Reason;
use self::filter::{Capitals, Usage};
pub use self::graph::{ConceptTypes, Dictionary, Graph};
pub use self::language::Languages;

/// What to label with.
pub struct Labeller<'a> {
    /// The names.
    pub lists: &'a Lists,
    /// The posts' stop words and stemmer.
    pub languages: &'a Languages,
    /// With none, a name's type is that of its list.
    pub concepts: Option<&'a Concepts>,
    /// Whether doubtful names and mentions go unlabelled.
    pub filter: bool,
    /// The same seed gives the same labels.
    pub seed: u64,
}

/// A listed name that the posts mention, but that is not labelled.
#[derive(Clone, Debug, Serialize)]
pub struct Filtered {
    /// As its list writes it.
    pub name: String,
    /// Its list.
    pub list: Label,
    /// How often the posts have it.
    pub mentions: usize,
    /// Why.
    pub reason: Reason,
}

/// The labels, and how they came about.
#[derive(Default)]
pub struct Labelling {
    /// For each post.
    pub spans: Vec<Vec<Span>>,
    /// The most mentioned first.
    pub filtered: Vec<Filtered>,
    /// The mentions that were passed over as parts of longer names.
    pub fragments: usize,
    /// The mentions whose likeliest concept is no entity.
    pub other_senses: usize,
    /// The mentions that a concept gave their type.
    pub by_concept: usize,
    /// See [`Fit`].
    pub fit: Option<Fit>,
}

type Names<'a> = [(String, Vec<&'a Name>)];

/// The mentions of `names` among the units of `post`, as ranges of bytes.
fn mentions_in(post: &Document, names: &Names<'_>) -> Vec<Mention> {
    let units = units(post.text(), &post.tokenize());
    let in_bytes = |mention: Mention| Mention { range: mention.bytes(&units), ..mention };
    names::among_units(names, &units).into_iter().map(in_bytes).collect()
}

impl Labeller<'_> {
    /// Leaves each name with the lines that can be trusted, and gives the others.
    fn sift(&self, names: &mut Names<'_>, posts: &[Document], mentions: &[Vec<Mention>]) -> Vec<Filtered> {
        let mut usages = vec![Usage::default(); names.len()];
        for (post, mentions) in posts.iter().zip(mentions) {
            let tokens = post.tokenize();
            let words = post.words();
            let capitals = Capitals::new(&words);
            mentions.iter().for_each(|mention| usages[mention.name].add(&capitals, &touched(&mention.range, &tokens)));
        }
        let mentioned = || (0..usages.len()).filter(|&name| usages[name].mentions > 0);
        let judge = |name: usize| {
            names[name].1.iter().map(|&line| (line, usages[name].fault(line, posts.len(), self.languages))).collect()
        };
        let (mut judged, mut filtered): (Vec<Vec<_>>, _) = (mentioned().map(judge).collect(), Vec::new());
        filter::doubt_titles(&mut judged);
        for (name, lines) in mentioned().zip(judged) {
            names[name].1 = lines.iter().filter(|line| line.1.is_none()).map(|line| line.0).collect();
            if let ((first, Some(reason)), true) = (lines[0], names[name].1.is_empty()) {
                let mentions = usages[name].mentions;
                filtered.push(Filtered { name: first.text.clone(), list: first.label.clone(), mentions, reason });
            }
        }
        filtered.sort_by_key(|name| std::cmp::Reverse(name.mentions));
        filtered
    }

    /// Labels `posts`.
    pub fn label(&self, posts: &[Document]) -> Labelling {
        let mut names = self.lists.by_key();
        let mut labelling = Labelling::default();
        let mut mentions: Vec<Vec<Mention>> = posts.par_iter().map(|post| mentions_in(post, &names)).collect();
        if self.filter {
            labelling.filtered = self.sift(&mut names, posts, &mentions);
        }
        for (post, mentions) in posts.iter().zip(&mut mentions) {
            *mentions = names::longest(mentions.drain(..).filter(|mention| !names[mention.name].1.is_empty()));
            let tokens = post.tokenize();
            let words = post.words();
            let before = mentions.len();
            let capitals = Capitals::new(&words);
            mentions.retain(|mention| !self.filter || !capitals.is_fragment(&touched(&mention.range, &tokens)));
            labelling.fragments += before - mentions.len();
        }
        let named: Vec<usize> = (0..posts.len()).filter(|&post| !mentions[post].is_empty()).collect();
        let keys = mentions.iter().flatten().map(|mention| names[mention.name].0.as_str());
        let mut random = Pcg64Mcg::seed_from_u64(self.seed);
        let context = self
            .concepts
            .map(|concepts| concepts.context((self.lists, self.languages), (posts, &named), keys, &mut random));
        let popularity = popularity(&names, &mentions);
        for (number, mentions) in mentions.iter().enumerate() {
            let context =
                context.as_ref().filter(|_| !mentions.is_empty()).map(|context| (context, context.topics(number)));
            let mut spans = Vec::new();
            for mention in mentions {
                let (key, lines) = &names[mention.name];
                let chosen = context.as_ref().and_then(|(context, topics)| context.choose(key, topics));
                labelling.by_concept += usize::from(matches!(chosen, Some(Some(_))));
                labelling.other_senses += usize::from(chosen == Some(None));
                let label = chosen
                    .unwrap_or_else(|| lines.iter().map(|line| &line.label).max_by_key(|label| popularity.get(label)));
                spans.extend(label.and_then(|label| Span::new(mention.range.clone(), label.clone())));
            }
            labelling.spans.push(spans);
        }
        Labelling { fit: context.map(|context| context.fit), ..labelling }
    }
}

/// How often the posts mention the names that only one list has. A name on several lists goes to
/// the most popular, unless a concept decides.
fn popularity<'a>(names: &Names<'a>, mentions: &[Vec<Mention>]) -> BTreeMap<&'a Label, usize> {
    let mut counts = BTreeMap::new();
    for lines in mentions.iter().flatten().map(|mention| &names[mention.name].1) {
        if lines.iter().all(|line| line.label == lines[0].label) {
            *counts.entry(&lines[0].label).or_default() += 1;
        }
    }
    counts
}

/// At most `most` of `posts`, in their order, chosen so that many names are in them: each name's
/// first post before any name's second.
pub fn select(posts: Vec<Document>, most: usize, seed: u64) -> Vec<Document> {
    let mut posts: Vec<(usize, Document)> = posts.into_iter().enumerate().collect();
    posts.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
    let mut seen = HashMap::new();
    posts.sort_by_cached_key(|(_, post)| {
        let turn = |span: &Span| {
            *seen.entry(names::key(&post.text()[span.range()])).and_modify(|turn| *turn += 1).or_insert(0usize)
        };
        post.spans().iter().map(turn).min().unwrap_or(usize::MAX)
    });
    posts.truncate(most);
    posts.sort_by_key(|post| post.0);
    posts.into_iter().map(|post| post.1).collect()
}
