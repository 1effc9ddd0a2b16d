//! Where a token is cut.

use unicode_segmentation::UnicodeSegmentation;

use super::{Affixes, UnitKind};
use crate::chars::{is_apostrophe, is_digit, is_unspaced, is_word};
use crate::tokenize::is_url;

/// Arabic's "and" and "so", and then its "in", "to" and "like".
const ARABIC_PREFIXES: [&[char]; 2] = [&['و', 'ف'], &['ب', 'ل', 'ك']];

/// The fewest letters that an Arabic prefix leaves.
const SHORTEST_STEM: usize = 3;

/// Whether a word of a hashtag ends before `next`, as in `Viva|Messi|10`, and in `NYC|Marathon` by the letter `after`.
fn is_word_boundary(previous: char, next: char, after: Option<char>) -> bool {
    let starts_capitalised = next.is_uppercase() && (previous.is_lowercase() || after.is_some_and(char::is_lowercase));
    starts_capitalised || is_digit(previous) != is_digit(next) || previous == '_' || next == '_'
}

/// `token`, cut between user-perceived characters wherever `is_boundary` says, given the first letters of three of them.
fn split(token: &str, is_boundary: impl Fn(char, char, Option<char>) -> bool) -> Vec<&str> {
    let firsts: Vec<(usize, char)> =
        token.grapheme_indices(true).filter_map(|(at, grapheme)| Some((at, grapheme.chars().next()?))).collect();
    let is_cut = |&number: &usize| {
        is_boundary(firsts[number - 1].1, firsts[number].1, firsts.get(number + 1).map(|&(_, after)| after))
    };
    let ends = (1..firsts.len()).filter(is_cut).map(|number| firsts[number].0).chain([token.len()]);
    let mut start = 0;
    ends.map(|end| &token[std::mem::replace(&mut start, end)..end]).collect()
}

/// Adds `word` to `parts`, apart from anything that may be attached to it.
fn add_word<'a>(mut word: &'a str, kind: UnitKind, parts: &mut Vec<(&'a str, UnitKind)>) {
    for prefixes in ARABIC_PREFIXES {
        if let Some(stem) = word.strip_prefix(prefixes).filter(|stem| stem.chars().nth(SHORTEST_STEM - 1).is_some()) {
            parts.push((&word[..word.len() - stem.len()], UnitKind::Affix));
            word = stem;
        }
    }
    // `Messi'nin` has a suffix, and neither `O'Hara` nor `d'ici` does.
    let is_suffix = |&at: &usize| {
        let (stem, suffix) = word.split_at(at);
        stem.chars().nth(1).is_some() && !(suffix.contains(char::is_uppercase) && suffix.contains(char::is_lowercase))
    };
    let (stem, suffix) = word.split_at(word.rfind(is_apostrophe).filter(is_suffix).unwrap_or(word.len()));
    parts.push((stem, kind));
    parts.extend((!suffix.is_empty()).then_some((suffix, UnitKind::Affix)));
}

/// Adds to `parts` those of `token`, which is in plain letters and not empty.
pub(super) fn add_parts<'a>(token: &'a str, affixes: Affixes, parts: &mut Vec<(&'a str, UnitKind)>) {
    if token.bytes().all(|byte| byte.is_ascii_alphanumeric()) || is_url(token) {
        return parts.push((token, UnitKind::Word));
    }
    let name = token.strip_prefix(['#', '@']).filter(|name| name.starts_with(is_word));
    parts.extend(name.map(|_| (&token[..1], UnitKind::Affix)));
    let is_boundary = |previous, next, after| {
        is_unspaced(previous) || is_unspaced(next) || name.is_some() && is_word_boundary(previous, next, after)
    };
    let words = if name.is_some() || token.contains(is_unspaced) {
        split(name.unwrap_or(token), is_boundary)
    } else {
        vec![token]
    };
    for word in words {
        let kind = match name {
            Some(_) if word == "_" => UnitKind::Gap,
            Some(_) => UnitKind::Compound,
            None => UnitKind::Word,
        };
        match affixes {
            Affixes::Apart => add_word(word, kind, parts),
            Affixes::Attached => parts.push((word, kind)),
        }
    }
}
