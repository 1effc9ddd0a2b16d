//! Picks raw posts that have some example names, or names like them.

use std::collections::HashMap;
use std::ops::Range;

use jerga_corpus::Document;
use jerga_infer::Predictor;
use jerga_kernels::{Packing, add_scaled, dot};
use jerga_model::Rows;
use jerga_text::{ATTACHED, is_url};

use super::queue::GainQueue;
use super::taken::{Taken, key};
use crate::data::examples::ExampleWords;
use crate::data::resemblance::{Profile, Resemblance, cosine};

/// What is left of a word's worth each time a post is picked for it.
const DISCOUNT: f32 = 0.6;
/// The weight of the model's opinion that a word is a name of the examples' kind, beside the cosine of their states.
const MODEL_WEIGHT: f32 = 0.5;
/// How many posts the mean state is taken over.
const MEAN_POSTS: usize = 200;

/// The encoder's states, less their mean, so that a cosine says what two words have in common beyond being words.
struct States<'a> {
    predictor: &'a Predictor,
    mean: Vec<f32>,
}

impl<'a> States<'a> {
    fn new(predictor: &'a Predictor, posts: &[Vec<&str>]) -> Self {
        let mut states = Self { predictor, mean: Vec::new() };
        let sample = posts.iter().step_by(posts.len() / MEAN_POSTS + 1);
        let sample: Vec<Rows> = sample.map(|post| states.of(post)).collect();
        let words = sample.iter().flat_map(|rows| rows.values.chunks(rows.width));
        let weight = 1.0 / words.clone().count().max(1) as f32;
        states.mean = vec![0.0; sample.first().map_or(0, |rows| rows.width)];
        words.for_each(|word| add_scaled(&mut states.mean, weight, word));
        states
    }

    fn of(&self, post: &[&str]) -> Rows {
        let featurizer = self.predictor.model().first().featurizer();
        let source = &featurizer.description.sources.encoder;
        let mut rows = source.states(source.encoder(featurizer), &[post.to_vec()], &Packing::new(vec![post.len()]));
        rows.values.chunks_mut(rows.width).for_each(|word| add_scaled(word, -1.0, &self.mean));
        rows
    }
}

/// What the example names of one type are like.
struct Prototype {
    /// The sum of their states.
    state: Vec<f32>,
    /// For each of the model's types, how far it takes them for that.
    types: Vec<f32>,
}

fn prototypes(states: &States<'_>, examples: &[Document]) -> Vec<Prototype> {
    let profiles = Resemblance::new(states.predictor, examples).profiles;
    let words = ExampleWords::new(examples, states.predictor.splitter());
    let mut sums = HashMap::new();
    for (post, entities) in words.all().iter().zip(words.entities()) {
        let rows = states.of(post);
        for (Range { start, end }, label) in entities {
            let sum = sums.entry(label).or_insert_with(|| vec![0.0; rows.width]);
            (*start..*end).for_each(|word| add_scaled(sum, 1.0 / (end - start) as f32, rows.row(word)));
        }
    }
    let prototype = |(label, profile): (_, Profile)| {
        let types = profile.types.iter().map(|weight| weight * profile.is_name.sqrt()).collect();
        Some(Prototype { state: sums.remove(&label)?, types })
    };
    profiles.into_iter().filter_map(prototype).collect()
}

/// For each of `posts`, and each of its words, how like each of `prototypes` that is.
fn likenesses(states: &States<'_>, posts: &[Vec<&str>], prototypes: &[Prototype]) -> Vec<Rows> {
    let of_post = |(post, probabilities): (&Vec<&str>, Rows)| {
        let rows = states.of(post);
        let likeness = |word: usize, prototype: &Prototype| {
            let could_be_name = post[word].starts_with(char::is_alphanumeric) && !is_url(post[word]);
            let sum = cosine(rows.row(word), &prototype.state)
                + MODEL_WEIGHT * dot(probabilities.row(word), &prototype.types);
            if could_be_name || post[word].starts_with(ATTACHED) { sum.max(0.0) } else { 0.0 }
        };
        let values = (0..post.len()).flat_map(|word| prototypes.iter().map(move |prototype| (word, prototype)));
        Rows { values: values.map(|(word, prototype)| likeness(word, prototype)).collect(), width: prototypes.len() }
    };
    posts.iter().zip(states.predictor.label_probabilities(posts)).map(of_post).collect()
}

/// The numbers of at most `count` of `posts`, none of which is empty. The types of the names in `examples` take turns, and
/// each takes the post whose best word is most like its names. The first network of `predictor` has an encoder.
pub(crate) fn most_similar(
    predictor: &Predictor,
    posts: &[Vec<&str>],
    examples: &[Document],
    taken: &mut Taken,
    count: usize,
) -> Vec<usize> {
    let states = States::new(predictor, posts);
    let prototypes = prototypes(&states, examples);
    let likenesses = likenesses(&states, posts, &prototypes);
    let worths = |post: usize, kind: usize, discounts: &HashMap<u64, f32>| -> Vec<f32> {
        let worth = |(number, word)| likenesses[post].row(number)[kind] * discounts.get(&key(word)).unwrap_or(&1.0);
        posts[post].iter().copied().enumerate().map(worth).collect()
    };
    let gain =
        |post, kind, discounts: &HashMap<u64, f32>| worths(post, kind, discounts).into_iter().fold(0.0, f32::max);
    let mut discounts = HashMap::new();
    let queue = |kind| GainQueue::new(0..posts.len(), |post| gain(post, kind, &discounts));
    let mut queues: Vec<GainQueue> = (0..prototypes.len()).map(queue).collect();
    let mut picked = Vec::new();
    while picked.len() < count && !queues.is_empty() {
        let kind = picked.len() % queues.len();
        let Some(post) = queues[kind].pop(|post| gain(post, kind, &discounts)) else { break };
        if taken.admit(&posts[post]) {
            // The other words of the name are worth nearly as much as its best.
            let floor = DISCOUNT * gain(post, kind, &discounts);
            for (word, _) in posts[post].iter().zip(worths(post, kind, &discounts)).filter(|&(_, worth)| worth > floor)
            {
                *discounts.entry(key(word)).or_insert(1.0) *= DISCOUNT;
            }
            picked.push(post);
        }
    }
    picked
}
