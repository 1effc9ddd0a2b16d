//! Keeps a round of posts from having short posts and near-duplicates.

use std::collections::HashMap;

use jerga_text::{is_handle, is_url};
use xxhash_rust::xxh3::xxh3_64;

/// The Jaccard similarity of their words from which two posts are near-duplicates.
const NEAR_DUPLICATE: f32 = 0.5;
/// A post with fewer distinct words has too little context to teach anything.
const MIN_WORDS: usize = 4;

/// Equal for words that differ only in case.
pub(super) fn key(word: &str) -> u64 {
    xxh3_64(word.to_lowercase().as_bytes())
}

/// The distinct words of a post, but for the links, handles, numbers and marks that its copies differ in.
fn content_words(words: &[&str]) -> Vec<u64> {
    let is_plain =
        |word: &&&str| word.contains(char::is_alphabetic) && !is_handle(word) && !is_url(word) && **word != "RT";
    let mut keys: Vec<u64> = words.iter().filter(is_plain).map(|word| key(word)).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Whether a post of these `words` is worth offering at all.
pub(crate) fn is_long_enough(words: &[&str]) -> bool {
    content_words(words).len() >= MIN_WORDS
}

/// The posts that have been labelled or picked.
#[derive(Clone, Default)]
pub(crate) struct Taken {
    sizes: Vec<usize>,
    by_word: HashMap<u64, Vec<usize>>,
}

impl Taken {
    pub(crate) fn add(&mut self, words: &[&str]) {
        let content_words = content_words(words);
        content_words.iter().for_each(|&word| self.by_word.entry(word).or_default().push(self.sizes.len()));
        self.sizes.push(content_words.len());
    }

    /// Adds a post and says so, unless it is too short or much like one that is taken.
    pub(crate) fn admit(&mut self, words: &[&str]) -> bool {
        let is_new = is_long_enough(words) && !self.has_one_like(&content_words(words));
        if is_new {
            self.add(words);
        }
        is_new
    }

    fn has_one_like(&self, content_words: &[u64]) -> bool {
        let mut shared = vec![0; self.sizes.len()];
        content_words.iter().filter_map(|word| self.by_word.get(word)).flatten().any(|&post| {
            shared[post] += 1;
            shared[post] as f32 >= NEAR_DUPLICATE * (content_words.len() + self.sizes[post] - shared[post]) as f32
        })
    }
}
