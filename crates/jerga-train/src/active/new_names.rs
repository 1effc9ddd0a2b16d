//! Chooses the raw posts that are most worth a teacher's time.

use std::collections::HashMap;

use super::queue::GainQueue;

/// What a name is worth in the first chosen post that has it, the second and the third. After those it is worth
/// nothing, so a post is weighed again only a few times.
const WORTH: [f32; 3] = [1.0, 0.25, 0.11];

/// The cost of a post, in words, besides its own.
const OVERHEAD: usize = 10;

#[derive(Clone, Copy, Default)]
struct Word {
    /// Its uses after the start of a post, and those of them in lower case.
    uses: u32,
    lower: u32,
    /// How many chosen posts have it.
    chosen: usize,
}

impl Word {
    /// A word that is mostly in lower case is no name. In a script without case, any word may be one.
    fn worth(self) -> f32 {
        let worth = WORTH.get(self.chosen).filter(|_| 2 * self.lower <= self.uses);
        worth.map_or(0.0, |worth| worth * (self.uses as f32).ln_1p())
    }
}

struct Candidate {
    /// The numbers of its distinct words.
    words: Vec<usize>,
    length: usize,
}

/// The numbers of `posts`, each time of the one that adds most likely names for its length. Of equals, the
/// earlier comes first.
pub(crate) fn by_new_names<'a>(posts: impl Iterator<Item = Vec<&'a str>>) -> impl Iterator<Item = usize> {
    let mut numbers = HashMap::new();
    let mut words = Vec::<Word>::new();
    let number_words = |post: Vec<&str>| {
        let mut own = Vec::new();
        for (place, word) in post.iter().enumerate().filter(|(_, word)| word.starts_with(char::is_alphabetic)) {
            let number = *numbers.entry(word.to_lowercase()).or_insert(words.len());
            words.resize(numbers.len(), Word::default());
            words[number].uses += u32::from(place > 0);
            words[number].lower += u32::from(place > 0 && word.starts_with(char::is_lowercase));
            own.push(number);
        }
        own.sort_unstable();
        own.dedup();
        Candidate { words: own, length: post.len() }
    };
    let posts: Vec<_> = posts.map(number_words).collect();
    let gain = |post: &Candidate, words: &[Word]| {
        post.words.iter().map(|&word| words[word].worth()).sum::<f32>() / (post.length + OVERHEAD) as f32
    };
    let mut queue = GainQueue::new(0..posts.len(), |post| gain(&posts[post], &words));
    std::iter::from_fn(move || {
        let best = queue.pop(|post| gain(&posts[post], &words))?;
        posts[best].words.iter().for_each(|&word| words[word].chosen += 1);
        Some(best)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(posts: &[&str]) -> Vec<usize> {
        by_new_names(posts.iter().map(|post| post.split(' ').collect())).collect()
    }

    #[test]
    fn new_names_come_before_known_ones_and_posts_with_none_keep_their_order() {
        let posts = ["Ya me voy", "a Lima ya", "de Lima ya", "con Ana ya", "ya Me @Bob me", "con Bea y Ciro"];
        assert_eq!(order(&posts), [5, 1, 3, 2, 0, 4]);
    }

    #[test]
    fn without_case_any_new_word_counts() {
        assert_eq!(order(&["في مصر", "من مصر", "في لبنان"]), [0, 2, 1]);
    }
}
