//! Chooses a round of raw posts to label, and fills in what is known of their names.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use jerga::ReadyModel;
use jerga_corpus::read::Lists;
use jerga_corpus::{Document, Label, Place, Span};
use jerga_infer::{Overrides, Predictor};
use jerga_kernels::{add_scaled, dot};
use jerga_model::{Model, Rows};
use jerga_text::Sequence;
use xxhash_rust::xxh3::xxh3_64;

use super::load::load_ready;
use crate::active::{Taken, is_long_enough, most_similar, most_uncertain};
use crate::data::preprocess::Preprocessor;
use crate::data::resemblance::Resemblance;
use crate::{Cache, Device, Error, Event, Monitor, load_model};

/// The posts that go through an encoder are at least this many, and this many for each that is picked.
const SHORTLIST: usize = 2000;
const SHORTLIST_FOR_EACH: usize = 10;
/// The fraction of them that is drawn at random, for names that the built-in model does not notice.
const RANDOM_FRACTION: f32 = 0.25;
/// How many posts with one example name show what that name is like.
const POSTS_FOR_A_SEED: usize = 3;

/// How a round's posts are chosen.
pub enum Strategy {
    /// Those that the model is least sure of.
    Uncertain,
    /// Those that have these names, or names like them.
    Like(Lists),
    /// Any, as for a test set.
    Random,
}

/// What to choose, and with which model.
#[allow(missing_docs)]
pub struct SelectConfig {
    /// With none, it is the built-in model.
    pub model: Option<PathBuf>,
    pub strategy: Strategy,
    pub count: usize,
    /// The types to label, which the model need not have. With none, they are the example names', or else the model's.
    pub types: Vec<String>,
    pub threads: NonZeroUsize,
    pub cache: Cache,
}

/// The posts that were chosen, each with its likely names, and the types to label them for.
#[allow(missing_docs)]
pub struct Round {
    pub posts: Vec<Document>,
    pub types: Vec<Label>,
}

struct Selector<'a> {
    config: &'a SelectConfig,
    preprocessor: Preprocessor<'a>,
    labelled: &'a [Document],
}

fn words_of<'a>(sequences: &'a [Sequence<'_>]) -> Vec<Vec<&'a str>> {
    sequences.iter().map(Sequence::all).collect()
}

fn read<'a>(predictor: &Predictor, posts: &'a [Document]) -> Vec<Sequence<'a>> {
    posts.iter().map(|post| predictor.read(post.into())).collect()
}

fn has_encoder(model: &Model) -> bool {
    model.first().featurizer().encoder.is_some()
}

/// The numbers of `posts`, in an order that looks random and is always the same.
fn shuffled(posts: &[Document]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..posts.len()).collect();
    order.sort_by_cached_key(|&post| xxh3_64(posts[post].text().as_bytes()));
    order
}

/// A few posts with each of the `seeds` labelled. A name that no post has stands as a post of its own.
fn seed_examples(seeds: &Lists, listed: &Overrides, posts: &[Document]) -> Vec<Document> {
    let mut uses = HashMap::<String, usize>::new();
    let mut examples = Vec::new();
    for post in shuffled(posts).into_iter().map(|post| &posts[post]) {
        let mut spans = Vec::new();
        listed.apply(post.text(), &post.tokenize(), &mut spans);
        let Some(first) = spans.first() else { continue };
        let uses = uses.entry(jerga_text::names::key(&post.text()[first.range()])).or_default();
        *uses += 1;
        examples.extend((*uses <= POSTS_FOR_A_SEED).then(|| post.clone().with_spans(spans)));
    }
    for seed in seeds.0.iter().filter(|seed| !uses.contains_key(&jerga_text::names::key(&seed.text))) {
        let span = Span::new(0..seed.text.len(), seed.label.clone());
        examples.push(Document::new(seed.text.clone(), seed.place.clone()).with_spans(Vec::from_iter(span)));
    }
    examples
}

impl Selector<'_> {
    fn predictor(&self, model: Model) -> Predictor {
        Predictor::new(model).with_threads(self.config.threads)
    }

    fn taken(&self, predictor: &Predictor) -> Taken {
        let mut taken = Taken::default();
        words_of(&read(predictor, self.labelled)).iter().for_each(|words| taken.add(words));
        taken
    }

    /// As many of `posts` as an encoder reads in a minute or so. Most are those in which the built-in model finds the
    /// likeliest names of the kinds that `examples` have.
    fn shortlist(&self, posts: Vec<Document>, examples: &[Document]) -> Result<Vec<Document>, Error> {
        let size = SHORTLIST.max(SHORTLIST_FOR_EACH * self.config.count);
        if posts.len() <= size {
            return Ok(posts);
        }
        let monitor = self.preprocessor.monitor;
        monitor.send(Event::Shortlist { posts: size, read: posts.len() });
        let quick = self.predictor(load_model(None, monitor)?).with_everything().with_handles(false);
        let profiles = Resemblance::new(&quick, examples).profiles;
        let mut wanted = vec![f32::from(profiles.is_empty()); quick.labels().len()];
        profiles.values().for_each(|profile| add_scaled(&mut wanted, 1.0, &profile.types));
        let best_word = |rows: &Rows| rows.values.chunks(rows.width).map(|word| dot(word, &wanted)).fold(0.0, f32::max);
        let promises: Vec<f32> =
            quick.label_probabilities(&words_of(&read(&quick, &posts))).iter().map(best_word).collect();
        let mut order = shuffled(&posts);
        order[(RANDOM_FRACTION * size as f32) as usize..].sort_by(|&a, &b| promises[b].total_cmp(&promises[a]));
        Ok(order[..size].iter().map(|&post| posts[post].clone()).collect())
    }

    fn random(&self, predictor: &Predictor, posts: &[Document]) -> Vec<Document> {
        let mut taken = self.taken(predictor);
        let in_order = shuffled(posts).into_iter().map(|post| &posts[post]);
        in_order
            .filter(|&post| taken.admit(&predictor.read(post.into()).all()))
            .take(self.config.count)
            .cloned()
            .collect()
    }

    fn uncertain(&self, predictor: &Predictor, mut posts: Vec<Document>) -> Result<Vec<Document>, Error> {
        let mut predictor = predictor.clone();
        if has_encoder(predictor.model()) {
            posts = self.shortlist(posts, self.labelled)?;
            predictor = self.preprocessor.with_cached_states(predictor, &posts)?;
        }
        let sequences = read(&predictor, &posts);
        let words = words_of(&sequences);
        let picked =
            most_uncertain(&words, &predictor.entropies(&words), &mut self.taken(&predictor), self.config.count);
        Ok(picked.into_iter().map(|post| posts[post].clone()).collect())
    }

    fn like(
        &self,
        own: &Predictor,
        seeds: &Lists,
        listed: &Overrides,
        posts: Vec<Document>,
    ) -> Result<Vec<Document>, Error> {
        let predictor = match has_encoder(own.model()) {
            true => own.clone(),
            false => self.predictor(load_ready(ReadyModel::Multilingual, self.preprocessor.monitor)?),
        };
        let mut examples = seed_examples(seeds, listed, &posts);
        let mut posts = self.shortlist(posts, &examples)?;
        // The names that have been labelled since are examples too.
        let types: BTreeSet<&Label> = seeds.0.iter().map(|seed| &seed.label).collect();
        let labelled = self.labelled.iter().map(|post| {
            post.clone().with_spans(post.spans().iter().filter(|span| types.contains(span.label())).cloned().collect())
        });
        let with_seeds = examples.clone();
        examples.extend(labelled.filter(|post| !post.spans().is_empty()));
        let predictor = self.preprocessor.with_cached_states(predictor, &[&posts[..], &examples].concat())?;
        posts.splice(..0, with_seeds);
        let sequences = read(&predictor, &posts);
        let picked =
            most_similar(&predictor, &words_of(&sequences), &examples, &mut self.taken(&predictor), self.config.count);
        Ok(picked.into_iter().map(|post| posts[post].clone()).collect())
    }

    /// The types to label, in the order in which they were asked for.
    fn types(&self, predictor: &Predictor, seeds: &Lists) -> Result<Vec<Label>, Error> {
        let mut types = Vec::new();
        for name in &self.config.types {
            if name == Predictor::ALL_TYPES {
                types.extend(predictor.model().labels());
            } else {
                types.push(name.parse().map_err(|error| Place::file("the types").error(error))?);
            }
        }
        let is_named = self.config.model.is_some() || seeds.0.is_empty();
        if types.is_empty() && is_named {
            types.extend(predictor.labels().iter().cloned());
        }
        types.extend(seeds.0.iter().map(|seed| seed.label.clone()));
        let mut seen = BTreeSet::new();
        types.retain(|label| seen.insert(label.clone()));
        Ok(types)
    }
}

/// Chooses among `posts`. None that is chosen is very short, or much like another or like one that is `labelled`.
pub fn select(
    config: &SelectConfig,
    mut posts: Vec<Document>,
    labelled: &[Document],
    monitor: &Monitor<'_>,
) -> Result<Round, Error> {
    let preprocessor =
        Preprocessor { cache: &config.cache, threads: config.threads, device: Device::default(), monitor };
    let selector = Selector { config, preprocessor, labelled };
    let no_names = Lists::default();
    let seeds = if let Strategy::Like(seeds) = &config.strategy { seeds } else { &no_names };
    // A post may write an example name in any case.
    let mut in_any_case = seeds.clone();
    in_any_case.0.iter_mut().for_each(|seed| seed.text = seed.text.to_lowercase());
    let listed = Overrides::new(&in_any_case, &no_names)?;
    let predictor = selector.predictor(load_model(config.model.as_deref(), monitor)?);
    let types = selector.types(&predictor, seeds)?;

    posts.retain(|post| is_long_enough(&predictor.read(post.into()).all()));
    let picked = match &config.strategy {
        _ if posts.is_empty() => posts,
        Strategy::Uncertain => selector.uncertain(&predictor, posts)?,
        Strategy::Like(seeds) => selector.like(&predictor, seeds, &listed, posts)?,
        Strategy::Random => selector.random(&predictor, &posts),
    };
    let found = predictor.with_types(&[Predictor::ALL_TYPES])?.with_overrides(listed).tag_documents(&picked);
    let prefilled = |(post, mut spans): (Document, Vec<Span>)| {
        spans.retain(|span| types.contains(span.label()));
        post.with_spans(spans)
    };
    Ok(Round { posts: picked.into_iter().zip(found).map(prefilled).collect(), types })
}
