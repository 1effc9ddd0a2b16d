//! Finds listed names in a post.
//!
//! A name and a run of units match when they have the same key. A key leaves out what writers and
//! tokenizers disagree on: case, accents, styled letters, the shape of an apostrophe, and spaces around punctuation.

mod search;

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

pub use self::search::{among_units, among_words};
use crate::chars::{is_apostrophe, is_invisible, is_mark, is_word};
use crate::units::Plain;
use crate::{Unit, tokenize};

/// One token's part of a key.
pub fn fold(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.into();
    }
    if word == "&amp;" {
        return "&".into();
    }
    // In Indic scripts and others, marks are vowels that no writer leaves out.
    let is_accent = |c| is_mark(c) && c < '\u{0700}';
    let kept = word.nfd().filter(|&c| !is_accent(c) && !is_invisible(c) && c != '\u{0640}');
    let folded: String = kept
        .flat_map(char::to_lowercase)
        .map(|c| match c {
            'ς' => 'σ',
            _ if is_apostrophe(c) => '\'',
            _ => c,
        })
        .collect();
    if folded.is_empty() { word.into() } else { folded.into() }
}

fn extend(key: &mut String, folded: &str) {
    if key.ends_with(is_word) && folded.starts_with(is_word) && folded != "n't" {
        key.push(' ');
    }
    key.push_str(folded);
}

/// The tokens of `name`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    tokenize(name).into_iter().map(|token| &name[token])
}

/// The key of `name`.
pub fn key(name: &str) -> String {
    let mut key = String::new();
    words(&Plain::of(name).text).for_each(|word| extend(&mut key, &fold(word)));
    key
}

/// Distinct keys in byte order, wherever they are stored.
pub trait Keys {
    /// The number of keys.
    fn size(&self) -> usize;

    /// The key with this `number`.
    fn get(&self, number: usize) -> &[u8];

    /// The number of the first key that is not before `key`.
    fn seek(&self, key: &str) -> usize {
        let (mut low, mut high) = (0, self.size());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.get(middle) < key.as_bytes() { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// Whether any key starts with `prefix`.
    fn has_prefix(&self, prefix: &str) -> bool {
        let first = self.seek(prefix);
        first < self.size() && self.get(first).starts_with(prefix.as_bytes())
    }

    /// The number of exactly `key`.
    fn find(&self, key: &str) -> Option<usize> {
        Some(self.seek(key)).filter(|&number| number < self.size() && self.get(number) == key.as_bytes())
    }
}

impl<T> Keys for [(String, T)] {
    fn size(&self) -> usize {
        self.len()
    }

    fn get(&self, number: usize) -> &[u8] {
        self[number].0.as_bytes()
    }
}

/// A stretch of a post that spells a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// Where it is. A search counts the units or the words that it was given.
    pub range: Range<usize>,
    /// The number of the name's key.
    pub name: usize,
}

impl Mention {
    /// Where it is in the text, if it counts these `units`.
    pub fn bytes(&self, units: &[Unit<'_>]) -> Range<usize> {
        units[self.range.start].range.start..units[self.range.end - 1].range.end
    }
}

/// Of `mentions`, in the order of [`among_units`], the leftmost longest ones that do not overlap.
pub fn longest(mentions: impl IntoIterator<Item = Mention>) -> Vec<Mention> {
    let mut kept: Vec<Mention> = Vec::new();
    for mention in mentions {
        match kept.last_mut() {
            Some(last) if last.range.start == mention.range.start => *last = mention,
            Some(last) if last.range.end > mention.range.start => {}
            _ => kept.push(mention),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(names: &[&str], post: &str) -> Vec<String> {
        let mut keys: Vec<_> = names.iter().map(|name| (key(name), ())).collect();
        keys.sort();
        let words: Vec<&str> = post.split(' ').collect();
        longest(among_words(&keys[..], &words)).into_iter().map(|mention| words[mention.range].join(" ")).collect()
    }

    #[test]
    fn names_match_however_they_are_typed_and_tokenised() {
        for (name, post) in [
            ("Perú", "PERU"),
            ("peru", "Peru\u{301}"),
            ("McDonald’s", "mcdonald 's"),
            ("St. Louis", "St . Louis"),
            ("Johnson & Johnson", "Johnson &amp; Johnson"),
            ("Don't Look Up", "Don't look up"),
            ("Don't Look Up", "Do n't look up"),
            ("New\u{a0} York", "new york"),
            ("مصر", "مِصـر"),
            ("Ίμπιζας", "ΙΜΠΙΖΑΣ"),
        ] {
            assert_eq!(found(&[name], &format!("a {post} b")), [post]);
        }
    }

    #[test]
    fn a_word_that_is_attached_goes_on_with_no_space() {
        let attached = |post: &str| post.replace('+', &crate::ATTACHED.to_string());
        assert_eq!(found(&["北京", "上海"], &attached("在 +北 +京 上 海")), [attached("+北 +京")]);
        assert_eq!(found(&["القاهرة"], &attached("ل +لقاهرة")), [attached("+لقاهرة")]);
    }

    #[test]
    fn a_name_is_whole_tokens_and_the_longest_wins() {
        let names = ["New York", "New York Times", "York", "Times Square", "Tony", "C++", "कमल"];
        assert_eq!(found(&names, "New York Times Square in York"), ["New York Times", "York"]);
        assert_eq!(found(&names, "to ny Yorkshire New C #York कमाल"), [""; 0]);
    }
}
