//! Where a token is cut.

use unicode_segmentation::UnicodeSegmentation;

use super::UnitKind;
use crate::MASKED_HANDLE;
use crate::chars::{is_apostrophe, is_digit, is_unspaced, is_word};
use crate::tokenize::is_url;

/// Arabic's "and" and "so", and then its "in", "to" and "like".
const ARABIC_PREFIXES: [&[char]; 2] = [&['و', 'ف'], &['ب', 'ل', 'ك']];

/// The fewest letters that an Arabic prefix leaves.
const SHORTEST_STEM: usize = 3;

/// Decides the cuts that depend on which words exist. All that it is given is in plain letters.
pub trait Cuts {
    /// Whether the tokens that start with `sign`, which is `#` or `@`, are cut into words.
    fn cuts_after(&self, sign: char) -> bool;

    /// Whether `word` is one word although it has a capital at the byte `at`, as `iPhone` is.
    fn is_one_word(&self, word: &str, at: usize) -> bool;

    /// The words of a `part` of a hashtag or a handle. It `has_neighbours` if capitals or underscores mark other parts.
    fn words_in<'a>(&self, part: &'a str, has_neighbours: bool) -> Vec<&'a str>;

    /// Whether `word` may be `stem` with an affix.
    fn has_stem(&self, word: &str, stem: &str) -> bool;

    /// Where `word` may be a name and another word that were typed with no space between them.
    fn glued_at(&self, word: &str) -> Option<usize>;
}

/// Cuts wherever the letters alone allow. A name list then picks the cuts that it needs.
pub(super) struct ByLetters;

impl Cuts for ByLetters {
    fn cuts_after(&self, _: char) -> bool {
        true
    }

    fn is_one_word(&self, _: &str, _: usize) -> bool {
        false
    }

    /// As in `NYC|Marathon`.
    fn words_in<'a>(&self, part: &'a str, _: bool) -> Vec<&'a str> {
        split(part, |_, next, after| next.is_uppercase() && after.is_some_and(char::is_lowercase))
    }

    fn has_stem(&self, _: &str, _: &str) -> bool {
        true
    }

    fn glued_at(&self, _: &str) -> Option<usize> {
        None
    }
}

/// Whether `word` is a letter that Arabic writes as a prefix.
pub(crate) fn is_prefix(word: &str) -> bool {
    ARABIC_PREFIXES.iter().any(|&prefixes| word.strip_prefix(prefixes) == Some(""))
}

/// Whether a word of a hashtag seems to end before `next`, as in `Viva|Messi|10`.
fn is_word_boundary(previous: char, next: char) -> bool {
    let starts_capitalised = next.is_uppercase() && previous.is_lowercase();
    starts_capitalised || is_digit(previous) != is_digit(next) || previous == '_' || next == '_'
}

/// `token`, cut between user-perceived characters wherever `is_boundary` says, given the first letters of three of them.
fn split(token: &str, is_boundary: impl Fn(char, char, Option<char>) -> bool) -> Vec<&str> {
    let firsts: Vec<(usize, char)> = if token.is_ascii() {
        token.char_indices().collect()
    } else {
        token.grapheme_indices(true).filter_map(|(at, grapheme)| Some((at, grapheme.chars().next()?))).collect()
    };
    let is_cut = |&number: &usize| {
        is_boundary(firsts[number - 1].1, firsts[number].1, firsts.get(number + 1).map(|&(_, after)| after))
    };
    let ends = (1..firsts.len()).filter(is_cut).map(|number| firsts[number].0).chain([token.len()]);
    let mut start = 0;
    ends.map(|end| &token[std::mem::replace(&mut start, end)..end]).collect()
}

/// Adds `word` to `parts`, apart from any prefixes and suffix.
fn add_word<'a>(mut word: &'a str, kind: UnitKind, cuts: &dyn Cuts, parts: &mut Vec<(&'a str, UnitKind)>) {
    for prefixes in ARABIC_PREFIXES {
        let is_stem = |stem: &&str| {
            stem.starts_with(char::is_alphabetic)
                && stem.chars().nth(SHORTEST_STEM - 1).is_some()
                && cuts.has_stem(word, stem)
        };
        if let Some(stem) = word.strip_prefix(prefixes).filter(is_stem) {
            parts.push((&word[..word.len() - stem.len()], UnitKind::Affix));
            word = stem;
        }
    }
    // `Messi'nin` has a suffix, and neither `O'Hara` nor `d'ici` does.
    let is_suffix = |&at: &usize| {
        let (stem, suffix) = word.split_at(at);
        let is_capitalised = suffix.contains(char::is_uppercase) && suffix.contains(char::is_lowercase);
        stem.chars().nth(1).is_some() && !is_capitalised && cuts.has_stem(word, stem)
    };
    let (stem, suffix) = word.split_at(word.rfind(is_apostrophe).filter(is_suffix).unwrap_or(word.len()));
    parts.push((stem, kind));
    parts.extend((!suffix.is_empty()).then_some((suffix, UnitKind::Affix)));
}

/// Adds the parts of the `name` that follows the sign of a hashtag or a handle.
fn add_compound<'a>(name: &'a str, cuts: &dyn Cuts, parts: &mut Vec<(&'a str, UnitKind)>) {
    let marked =
        split(name, |previous, next, _| is_unspaced(previous) || is_unspaced(next) || is_word_boundary(previous, next));
    let has_neighbours = marked.iter().filter(|part| part.starts_with(char::is_alphabetic)).nth(1).is_some();
    let mut rest = name;
    let mut marked = marked.into_iter().peekable();
    while let Some(part) = marked.next() {
        let next = marked.next_if(|next| {
            next.starts_with(char::is_uppercase) && cuts.is_one_word(&rest[..part.len() + next.len()], part.len())
        });
        let length = part.len() + next.map_or(0, str::len);
        if next.is_some() {
            parts.push((&rest[..length], UnitKind::Compound));
        } else if part == "_" {
            parts.push((part, UnitKind::Gap));
        } else {
            cuts.words_in(part, has_neighbours)
                .into_iter()
                .for_each(|word| add_word(word, UnitKind::Compound, cuts, parts));
        }
        rest = &rest[length..];
    }
}

/// Adds to `parts` those of `token`, which is in plain letters and not empty.
pub(super) fn add_parts<'a>(token: &'a str, cuts: &dyn Cuts, parts: &mut Vec<(&'a str, UnitKind)>) {
    let is_cut_sign = |sign| matches!(sign, '#' | '@') && cuts.cuts_after(sign);
    if let Some(at) = cuts.glued_at(token) {
        parts.extend([(&token[..at], UnitKind::Word), (&token[at..], UnitKind::Word)]);
    } else if token.bytes().all(|byte| byte.is_ascii_alphanumeric())
        || is_url(token)
        || token.eq_ignore_ascii_case(MASKED_HANDLE)
    {
        parts.push((token, UnitKind::Word));
    } else if let Some(name) = token.strip_prefix(is_cut_sign).filter(|name| name.starts_with(is_word)) {
        parts.push((&token[..1], UnitKind::Affix));
        add_compound(name, cuts, parts);
    } else if token.contains(is_unspaced) {
        let words = split(token, |previous, next, _| is_unspaced(previous) || is_unspaced(next));
        words.into_iter().for_each(|word| add_word(word, UnitKind::Word, cuts, parts));
    } else {
        add_word(token, UnitKind::Word, cuts, parts);
    }
}
