//! Picks the raw posts that are most worth labelling.

use std::collections::HashMap;

use jerga_corpus::Document;
use jerga_infer::Predictor;
use xxhash_rust::xxh3::xxh3_64;

use super::queue::GainQueue;

/// What opening a post costs whoever labels it, in tokens.
const OVERHEAD: f32 = 4.0;
/// The fraction of a word's uncertainty that is left each time a post with that word is picked.
const DISCOUNT: f32 = 0.3;
/// The Jaccard similarity of their words from which two posts are near-duplicates.
const NEAR_DUPLICATE: f32 = 0.5;

/// Equal for words that differ only in case.
fn key(word: &str) -> u64 {
    xxh3_64(word.to_lowercase().as_bytes())
}

/// The distinct words of a post, but for the links, handles, numbers and marks that its copies differ in.
fn content_words(words: &[&str]) -> Vec<u64> {
    let is_plain = |word: &&&str| {
        word.contains(char::is_alphabetic) && !word.starts_with('@') && !word.contains("://") && **word != "RT"
    };
    let mut keys: Vec<u64> = words.iter().filter(is_plain).map(|word| key(word)).collect();
    if keys.is_empty() {
        keys.extend(words.iter().map(|word| key(word)));
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The posts that have been labelled or picked.
#[derive(Default)]
struct Taken {
    sizes: Vec<usize>,
    by_word: HashMap<u64, Vec<usize>>,
}

impl Taken {
    fn add(&mut self, content_words: &[u64]) {
        content_words.iter().for_each(|&word| self.by_word.entry(word).or_default().push(self.sizes.len()));
        self.sizes.push(content_words.len());
    }

    fn has_one_like(&self, content_words: &[u64]) -> bool {
        let mut shared = vec![0; self.sizes.len()];
        content_words.iter().filter_map(|word| self.by_word.get(word)).flatten().any(|&post| {
            shared[post] += 1;
            shared[post] as f32 >= NEAR_DUPLICATE * (content_words.len() + self.sizes[post] - shared[post]) as f32
        })
    }
}

/// The numbers of at most `count` of `posts`, the most useful first. A post is worth the model's uncertainty about its
/// tags, for each token that must be read. Uncertainty about a word counts for less once a post with that word is
/// picked, and a post that is much like one picked or `labelled` is passed over.
pub fn select(predictor: &Predictor, posts: &[Document], labelled: &[Document], count: usize) -> Vec<usize> {
    let sequences: Vec<_> = posts.iter().map(|post| predictor.read(post.into())).collect();
    let posts: Vec<_> = sequences.iter().map(|sequence| sequence.all()).collect();
    let mut taken = Taken::default();
    labelled.iter().for_each(|post| taken.add(&content_words(&predictor.read(post.into()).all())));
    pick(&posts, &predictor.entropies(&posts), taken, count)
}

fn pick(posts: &[Vec<&str>], entropies: &[Vec<f32>], mut taken: Taken, count: usize) -> Vec<usize> {
    let gain = |post: usize, discounts: &HashMap<u64, f32>| {
        let tokens = posts[post].iter().zip(&entropies[post]);
        let uncertainty: f32 = tokens.map(|(word, entropy)| entropy * discounts.get(&key(word)).unwrap_or(&1.0)).sum();
        uncertainty.max(0.0) / (posts[post].len() as f32 + OVERHEAD)
    };
    let mut discounts = HashMap::new();
    let mut picked = Vec::new();
    let candidates = (0..posts.len()).filter(|&post| !posts[post].is_empty());
    let mut queue = GainQueue::new(candidates, |post| gain(post, &discounts));
    while picked.len() < count
        && let Some(post) = queue.pop(|post| gain(post, &discounts))
    {
        let content_words = content_words(&posts[post]);
        if !taken.has_one_like(&content_words) {
            taken.add(&content_words);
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
        labelled.iter().for_each(|post| taken.add(&content_words(&post.split(' ').collect::<Vec<_>>())));
        pick(&posts, &entropies, taken, 10)
    }

    #[test]
    fn uncertainty_for_each_token_ranks_posts_and_a_word_counts_less_the_second_time() {
        let posts = ["nothing here", "Ana sings", "", "we met Ana", "off to see Lima again today"];
        assert_eq!(picks(&posts, &[]), [1, 4, 3, 0]);
    }

    #[test]
    fn copies_of_picked_and_labelled_posts_are_passed_over() {
        let posts =
            ["Ana Paz wins the cup", "RT @x : ana paz wins the cup ! http://t.co/1", "Lima at night", "😂", "😂"];
        assert_eq!(picks(&posts, &["lima at night 2"]), [0, 3]);
    }
}
