//! Lets a fast model rule out the posts that have no name, so that a slow one reads only the rest.

use jerga_model::Rows;

use crate::familiarity::PlainLetters;
use crate::{Post, Predictor};

/// A post goes on if some word is this likely to be in a name. On two dev splits, half of it gave no higher F1.
const MIN_PROBABILITY: f32 = 0.1;

/// For each of `posts`, whether the `fast` model is sure that it has no name that the `slow` one would find. It never is in a
/// language that it does not know.
pub(crate) fn have_no_name(fast: &Predictor, slow: &Predictor, posts: &[Post<'_>]) -> Vec<bool> {
    let masks_handles = slow.splitter().rules().is_some_and(|rules| rules.masks_handles);
    let fast = fast.clone().with_everything().with_handles(!masks_handles).with_threads(slow.threads());
    let sequences: Vec<_> = posts.iter().map(|&post| fast.read(post)).collect();
    let probabilities = fast.label_probabilities(&sequences.iter().map(|sequence| sequence.all()).collect::<Vec<_>>());
    let has_no_name = |(post, Rows { values, width }): (&Post<'_>, Rows)| {
        let is_plain = values.chunks(width).all(|labels| labels.iter().sum::<f32>() < MIN_PROBABILITY);
        is_plain
            && fast.splitter().rules().is_some_and(|rules| PlainLetters::of(post.text, &rules.words).are_familiar())
    };
    posts.iter().zip(probabilities).map(has_no_name).collect()
}
