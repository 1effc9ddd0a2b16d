//! A run's posts, and their numbering for one network.

use std::collections::{BTreeSet, HashMap};

use jerga::internal::{Featurizer, Lexicon, TagSet, VectorTable, Vocabulary, WordFeatures};
use jerga_corpus::{Document, Place};
use jerga_kernels::Packing;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::{Error, Recipe};

/// A longer post is learnt from in pieces, each no longer than a window of the tagger.
const MAX_TOKENS: usize = 384;

/// What a run learns from and is judged by. The training posts' spans fit their tokens.
pub struct Data {
    /// The posts to learn from.
    pub train: Vec<Document>,
    /// The posts that pick the best epoch.
    pub dev: Vec<Document>,
    /// Fixed word vectors.
    pub tables: Vec<VectorTable>,
}

impl Data {
    /// Checks the posts of the training `file`. With no `dev` posts, a share is held out: the
    /// same for every seed, and with its share of the posts that have entities.
    pub fn new(
        mut train: Vec<Document>,
        dev: Option<Vec<Document>>,
        recipe: &Recipe,
        file: &Place,
    ) -> Result<Self, Error> {
        let labels = Document::labels(&train).len();
        if labels == 0 {
            let found = if train.is_empty() { "posts" } else { "entities" };
            return Err(file.error(format!("there are no {found} to learn from")).into());
        }
        if labels > TagSet::MAX_LABELS {
            let error = file.error(format!("there are {labels} labels, and the limit is {}", TagSet::MAX_LABELS));
            return Err(error.hint("`jerga stats` lists them; merge some with --map-labels").into());
        }
        let dev = match dev {
            Some(dev) => dev,
            None if train.iter().filter(|post| !post.spans().is_empty()).count() < 2 => {
                return Err(file
                    .error("only one post has entities, so none can be held out")
                    .hint("pass --dev FILE")
                    .into());
            }
            None => {
                train.shuffle(&mut Pcg64Mcg::seed_from_u64(0));
                train.sort_by_key(|post| post.spans().is_empty());
                let taken = |posts: usize| (posts as f64 * recipe.training.held_out).ceil();
                let mut number = 0;
                let is_held = |_: &mut Document| {
                    number += 1;
                    taken(number) > taken(number - 1)
                };
                train.extract_if(.., is_held).collect()
            }
        };
        Ok(Self { train, dev, tables: Vec::new() })
    }
}

/// The training posts as numbers.
pub(crate) struct Examples {
    pub(crate) featurizer: Featurizer,
    pub(crate) lexicon: Option<Lexicon>,
    pub(crate) tags: TagSet,
    /// Every distinct form.
    pub(crate) forms: Vec<String>,
    /// The form and the tag of each token of each post.
    pub(crate) posts: Vec<Vec<[u32; 2]>>,
}

/// Some posts, laid out for the network.
pub(crate) struct Batch {
    /// The features of the batch's distinct words.
    pub(crate) words: WordFeatures,
    pub(crate) packing: Packing,
    /// Each row's word.
    pub(crate) symbols: Vec<u32>,
    /// `[tokens, tags]` for each post: the tags that agree with its labels.
    pub(crate) allowed: Vec<Vec<bool>>,
}

/// The number of `key`, which is the next free one if it is new.
fn number<K: Clone + Eq + std::hash::Hash>(key: K, numbers: &mut HashMap<K, u32>, keys: &mut Vec<K>) -> u32 {
    *numbers.entry(key).or_insert_with_key(|key| {
        keys.push(key.clone());
        keys.len() as u32 - 1
    })
}

impl Examples {
    pub(crate) fn new(data: &Data, recipe: &Recipe) -> Self {
        let tags = TagSet::new(Document::labels(&data.train).into_iter().collect());
        let (mut numbers, mut forms, mut posts) = (HashMap::new(), Vec::new(), Vec::new());
        for document in &data.train {
            let form = |word| [number(recipe.model.text.normalize(word).into_owned(), &mut numbers, &mut forms), 0];
            let (tokens, mut post) = (document.tokenize(), document.words().into_iter().map(form).collect::<Vec<_>>());
            for span in document.spans() {
                let range = span.tokens(&tokens);
                let path = tags.encode(span.label(), range.len()).unwrap_or_default();
                post[range].iter_mut().zip(path).for_each(|(token, tag)| token[1] = tag as u32);
            }
            posts.extend(pieces(post));
        }
        let mut counts = vec![0; forms.len()];
        posts.iter().flatten().for_each(|token| counts[token[0] as usize] += 1);
        let counted = || forms.iter().zip(counts.iter().copied());
        // Rare words and characters go unlisted, so that training sees unknown ones too.
        let mut chars = HashMap::new();
        counted().for_each(|(form, count)| form.chars().for_each(|c| *chars.entry(c).or_insert(0) += count));
        let alphabet: BTreeSet<char> = chars.into_iter().filter(|&(_, count)| count > 1).map(|(c, _)| c).collect();
        let words = counted().filter(|&(_, count)| count >= recipe.training.min_count).map(|(form, _)| form.as_str());
        let featurizer = Featurizer {
            description: recipe.model.clone(),
            tables: data.tables.clone(),
            words: data.tables.is_empty().then(|| Vocabulary::new(words.collect::<BTreeSet<_>>())),
            alphabet: alphabet.into_iter().collect(),
        };
        let words = data.train.iter().flat_map(Document::words).zip(posts.iter().flatten().map(|token| token[1] > 0));
        let lexicon = recipe.training.split_glued_names.then(|| Lexicon::new(words));
        Self { featurizer, lexicon, tags, forms, posts }
    }

    /// The batch of the posts with these numbers.
    pub(crate) fn batch(&self, posts: &[usize]) -> Batch {
        let posts = || posts.iter().map(|&post| &self.posts[post]);
        let packing = Packing::new(posts().map(Vec::len).collect());
        let (mut numbers, mut distinct) = (HashMap::new(), Vec::new());
        let symbols = packing.pack(posts().flatten().map(|token| number(token[0], &mut numbers, &mut distinct)));
        let forms: Vec<&str> = distinct.into_iter().map(|form| self.forms[form as usize].as_str()).collect();
        let only = |token: &[u32; 2]| (0..self.tags.count() as u32).map(|tag| tag == token[1]).collect::<Vec<_>>();
        let allowed = posts().map(|post| post.iter().flat_map(only).collect()).collect();
        Batch { words: self.featurizer.extract(&forms), packing, symbols, allowed }
    }
}

/// Cuts a post into pieces of at most [`MAX_TOKENS`], between entities where it can.
fn pieces(post: Vec<[u32; 2]>) -> Vec<Vec<[u32; 2]>> {
    let continues = |token: &[u32; 2]| TagSet::continues(token[1] as usize);
    let (mut pieces, mut rest) = (Vec::new(), &post[..]);
    while !rest.is_empty() {
        let cut = rest
            .get(1..=MAX_TOKENS)
            .map(|next| next.iter().rposition(|token| !continues(token)).map_or(MAX_TOKENS, |at| at + 1));
        let (mut piece, after) = (rest[..cut.unwrap_or(rest.len())].to_vec(), &rest[cut.unwrap_or(rest.len())..]);
        // An entity longer than a piece starts again.
        piece[0][1] -= u32::from(continues(&piece[0]));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_posts_are_cut_between_entities_and_nothing_is_lost() {
        let tags = [vec![0; 380], vec![1], vec![2; 9], vec![3], vec![4; 500]].concat();
        let pieces = pieces(tags.iter().map(|&tag| [0, tag]).collect());
        let shapes: Vec<_> = pieces.iter().map(|piece| (piece.len(), piece[0][1])).collect();
        assert_eq!(shapes, [(380, 0), (10, 1), (384, 3), (117, 3)]);
    }
}
