//! Tells when posts are in a language or a script that a model did not learn.

use jerga_model::WordStatistics;
use jerga_text::{is_unspaced, tokenize};

use crate::Predictor;

/// How many posts are judged, from the start of an input.
const SAMPLE: usize = 2000;
/// A post with fewer letters in its plain words tells nothing.
const MIN_LETTERS: usize = 15;
/// A post is unfamiliar if the model knows the words of a smaller fraction of those letters.
const MIN_KNOWN: f32 = 0.4;
/// An input is unfamiliar if this fraction of its judged posts is.
const MAX_UNFAMILIAR: f32 = 0.25;

/// The letters in a post's plain words.
pub(crate) struct PlainLetters {
    all: usize,
    /// Those in words that a model knows.
    known: usize,
}

impl PlainLetters {
    pub(crate) fn of(text: &str, words: &WordStatistics) -> Self {
        let mut letters = Self { all: 0, known: 0 };
        // A word with a capital may be a name, which says nothing of the language.
        let is_plain = |word: &&str| word.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase());
        let tokens = tokenize(text).into_iter().map(|token| &text[token]);
        for word in tokens.filter(is_plain).filter(|word| !word.contains(['.', '@'])) {
            // A character of a script without spaces says as much as several letters.
            let length = word.chars().map(|c| if is_unspaced(c) { 3 } else { 1 }).sum::<usize>();
            letters.all += length;
            letters.known += if words.find(word).is_some() { length } else { 0 };
        }
        letters
    }

    /// Whether there are any, and enough of them are known.
    pub(crate) fn are_familiar(&self) -> bool {
        self.all > 0 && self.known as f32 >= MIN_KNOWN * self.all as f32
    }
}

/// Counts the posts whose words a model's word statistics mostly lack.
pub struct Familiarity {
    words: Option<WordStatistics>,
    seen: usize,
    judged: usize,
    unfamiliar: usize,
}

impl Familiarity {
    /// For the model of `predictor`. One that reads whole tokens finds every post familiar.
    pub fn new(predictor: &Predictor) -> Self {
        Self { words: predictor.splitter().rules().map(|rules| rules.words.clone()), seen: 0, judged: 0, unfamiliar: 0 }
    }

    /// Judges the next post of the input.
    pub fn add(&mut self, text: &str) {
        self.seen += 1;
        let Some(words) = self.words.as_ref().filter(|_| self.seen <= SAMPLE) else { return };
        let letters = PlainLetters::of(text, words);
        if letters.all >= MIN_LETTERS {
            self.judged += 1;
            self.unfamiliar += usize::from(!letters.are_familiar());
        }
    }

    /// Whether more posts would change nothing.
    pub fn is_settled(&self) -> bool {
        self.seen >= SAMPLE
    }

    /// The fraction of the posts that are unfamiliar, if that is much of the input.
    pub fn unfamiliar(&self) -> Option<f32> {
        Some(self.unfamiliar as f32 / self.judged.max(1) as f32).filter(|&fraction| fraction >= MAX_UNFAMILIAR)
    }
}
