//! Splits posts into training and held-out parts. A split is the same for every seed, and each part gets its fraction
//! of the posts that have entities.

use jerga_corpus::{Document, Place};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::Error;

pub(crate) struct Split {
    pub(crate) train: Vec<Document>,
    pub(crate) held_out: Vec<Document>,
}

pub(crate) fn count_with_entities(posts: &[Document]) -> usize {
    posts.iter().filter(|post| !post.spans().is_empty()).count()
}

/// Shuffles `posts`, puts those with entities first, and holds out those whose place `is_held_out`.
fn split(mut posts: Vec<Document>, is_held_out: impl Fn(usize) -> bool) -> Split {
    posts.shuffle(&mut Pcg64Mcg::seed_from_u64(0));
    posts.sort_by_key(|post| post.spans().is_empty());
    let mut places = 0..;
    let held_out = posts.extract_if(.., |_| places.next().is_some_and(&is_held_out)).collect();
    Split { train: posts, held_out }
}

/// Holds out a `fraction` of the `posts` of `file`.
pub(crate) fn hold_out(posts: Vec<Document>, fraction: f64, file: &Place) -> Result<Split, Error> {
    if fraction == 0.0 {
        return Ok(Split { train: posts, held_out: Vec::new() });
    }
    if count_with_entities(&posts) < 2 {
        return Err(Error::NothingToHoldOut { file: file.to_string() });
    }
    let held_among = |first: usize| (first as f64 * fraction).ceil();
    Ok(split(posts, |place| held_among(place + 1) > held_among(place)))
}

/// Holds out the `fold`th of `folds` parts, from 0.
pub(crate) fn fold(posts: Vec<Document>, fold: usize, folds: usize) -> Split {
    split(posts, |place| place % folds == fold)
}
