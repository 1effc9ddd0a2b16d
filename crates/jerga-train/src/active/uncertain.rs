//! Picks the raw posts that a model is least sure of.

use std::collections::HashMap;

use super::queue::GainQueue;
use super::taken::{Taken, key};

/// What opening a post costs whoever labels it, in tokens.
const OVERHEAD: f32 = 4.0;
/// The fraction of a word's uncertainty that is left each time a post with that word is picked.
const DISCOUNT: f32 = 0.3;

/// The numbers of at most `count` of `posts`, the most useful first. A post is worth the `entropies` of its words, for each
/// word that must be read. A word counts for less once a post with that word is picked.
pub(crate) fn most_uncertain(
    posts: &[Vec<&str>],
    entropies: &[Vec<f32>],
    taken: &mut Taken,
    count: usize,
) -> Vec<usize> {
    let gain = |post: usize, discounts: &HashMap<u64, f32>| {
        let tokens = posts[post].iter().zip(&entropies[post]);
        let uncertainty: f32 = tokens.map(|(word, entropy)| entropy * discounts.get(&key(word)).unwrap_or(&1.0)).sum();
        uncertainty.max(0.0) / (posts[post].len() as f32 + OVERHEAD)
    };
    let mut discounts = HashMap::new();
    let mut picked = Vec::new();
    let mut queue = GainQueue::new(0..posts.len(), |post| gain(post, &discounts));
    while picked.len() < count
        && let Some(post) = queue.pop(|post| gain(post, &discounts))
    {
        if taken.admit(&posts[post]) {
            posts[post].iter().for_each(|word| *discounts.entry(key(word)).or_insert(1.0) *= DISCOUNT);
            picked.push(post);
        }
    }
    picked
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The model doubts each word that has a capital.
    fn picks(posts: &[&str], labelled: &[&str]) -> Vec<usize> {
        let posts: Vec<Vec<&str>> = posts.iter().map(|post| post.split_whitespace().collect()).collect();
        let uncertainty = |word: &&str| if word.starts_with(char::is_uppercase) { 1.0 } else { 0.0 };
        let entropies: Vec<Vec<f32>> = posts.iter().map(|post| post.iter().map(uncertainty).collect()).collect();
        let mut taken = Taken::default();
        labelled.iter().for_each(|post| taken.add(&post.split(' ').collect::<Vec<_>>()));
        most_uncertain(&posts, &entropies, &mut taken, 10)
    }

    #[test]
    fn uncertainty_for_each_token_ranks_posts_and_a_word_counts_less_the_second_time() {
        let posts =
            ["nothing at all here", "Ana sings so well", "", "we met Ana last week", "off to see Lima again today"];
        assert_eq!(picks(&posts, &[]), [1, 4, 3, 0]);
    }

    #[test]
    fn short_posts_and_copies_of_picked_and_labelled_posts_are_passed_over() {
        let posts = [
            "Ana Paz wins the cup",
            "RT @x : ana paz wins the cup ! http://t.co/1",
            "Lima is best at night",
            "Soy Pobre 😂 😂 @ana",
        ];
        assert_eq!(picks(&posts, &["lima is best at night 2"]), [0]);
    }
}
