//! Remembers the entities of recent posts, so that a repeated post is tagged once. It keeps hashes, and no text.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Mutex;

use foldhash::fast::RandomState;
use jerga_corpus::Span;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::Post;

/// The most posts and entities, counted together, in one generation.
const GENERATION: usize = 1 << 16;

/// Equal for the same post with the same settings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PostKey(u128);

type SpansByKey = HashMap<PostKey, Vec<Span>, RandomState>;

/// When the newer generation is full, the older is dropped.
#[derive(Default)]
struct Generations {
    newer: SpansByKey,
    older: SpansByKey,
    /// The posts and entities in `newer`.
    size: usize,
}

impl Generations {
    fn insert(&mut self, key: PostKey, spans: Vec<Span>) {
        self.size += 1 + spans.len();
        self.newer.insert(key, spans);
        if self.size > GENERATION {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
            self.size = 0;
        }
    }

    fn get(&mut self, key: PostKey) -> Option<Vec<Span>> {
        if let Some(spans) = self.older.remove(&key) {
            self.insert(key, spans.clone());
            return Some(spans);
        }
        self.newer.get(&key).cloned()
    }
}

/// The entities of the posts that were last seen.
pub(crate) struct RecentPosts {
    /// It is never waited for, because a fork may have copied it while another thread held it. A busy cache is passed over.
    generations: Mutex<Generations>,
    /// Random, so that nobody can write a post that has the key of another.
    hasher: RandomState,
}

impl RecentPosts {
    pub(crate) fn new() -> Self {
        Self { generations: Mutex::default(), hasher: RandomState::default() }
    }

    fn key(&self, post: &Post<'_>, settings: u128) -> PostKey {
        let seed = self.hasher.hash_one(post.tokens);
        PostKey(xxh3_128_with_seed(post.text.as_bytes(), seed) ^ settings)
    }

    /// The entities of each of `posts`. `tag` is given those that were not seen with these `settings`, each once.
    pub(crate) fn or_tag<'a>(
        &self,
        posts: &[Post<'a>],
        settings: u128,
        tag: impl FnOnce(&[Post<'a>]) -> Option<Vec<Vec<Span>>>,
    ) -> Option<Vec<Vec<Span>>> {
        let keys: Vec<PostKey> = posts.iter().map(|post| self.key(post, settings)).collect();
        let known: Vec<Option<Vec<Span>>> = match self.generations.try_lock() {
            Ok(mut generations) => keys.iter().map(|&key| generations.get(key)).collect(),
            Err(_) => vec![None; posts.len()],
        };

        let mut new_posts = Vec::new();
        let mut numbers = HashMap::with_capacity_and_hasher(posts.len(), RandomState::default());
        for ((&post, &key), _) in posts.iter().zip(&keys).zip(&known).filter(|(_, known)| known.is_none()) {
            numbers.entry(key).or_insert_with(|| {
                new_posts.push(post);
                new_posts.len() - 1
            });
        }
        let mut found = tag(&new_posts)?;
        let all = known.into_iter().zip(&keys).map(|(known, key)| known.unwrap_or_else(|| found[numbers[key]].clone()));
        let all = all.collect();

        if let Ok(mut generations) = self.generations.try_lock() {
            numbers.into_iter().for_each(|(key, number)| generations.insert(key, std::mem::take(&mut found[number])));
        }
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The posts that had to be tagged. Each has one entity, as long as its text.
    fn tagged(recent: &RecentPosts, posts: &[Post<'_>], settings: u128) -> Vec<String> {
        let whole = |post: &Post<'_>| Vec::from_iter(Span::new(0..post.text.len(), "PER".parse().unwrap()));
        let mut texts = Vec::new();
        let found = recent.or_tag(posts, settings, |posts| {
            texts.extend(posts.iter().map(|post| post.text.to_owned()));
            Some(posts.iter().map(whole).collect())
        });
        assert_eq!(found, Some(posts.iter().map(whole).collect()));
        texts
    }

    fn raw(text: &str) -> Post<'_> {
        Post { text, tokens: None }
    }

    #[test]
    fn a_post_is_tagged_again_only_with_other_tokens_or_settings() {
        let recent = RecentPosts::new();
        assert_eq!(tagged(&recent, &["a", "bb", "a", ""].map(raw), 0), ["a", "bb", ""]);
        assert_eq!(tagged(&recent, &["ccc", "bb", "ccc", "a"].map(raw), 0), ["ccc"]);
        assert_eq!(tagged(&recent, &[raw("bb")], 1), ["bb"]);
        assert_eq!(tagged(&recent, &[Post { text: "bb", tokens: Some(&[0..1, 1..2]) }], 0), ["bb"]);
    }

    #[test]
    fn it_is_bounded_and_keeps_what_goes_on_being_seen() {
        let recent = RecentPosts::new();
        tagged(&recent, &["once", "often"].map(raw), 0);
        for round in 0..8 {
            let texts: Vec<String> = (0..GENERATION / 4).map(|number| format!("{round} {number}")).collect();
            tagged(&recent, &texts.iter().map(|text| raw(text)).collect::<Vec<_>>(), 0);
            assert!(tagged(&recent, &[raw("often")], 0).is_empty());
        }
        assert_eq!(tagged(&recent, &[raw("once")], 0), ["once"]);
    }
}
