//! Where a token is cut.

use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::UnitKind;
use crate::chars::{is_apostrophe, is_digit, is_word};
use crate::tokenize::is_url;

/// Arabic's "and" and "so", and then its "in", "to" and "like".
const ARABIC_PREFIXES: [&[char]; 2] = [&['و', 'ف'], &['ب', 'ل', 'ك']];

/// The fewest letters that an Arabic prefix leaves.
const SHORTEST_STEM: usize = 3;

/// Whether `c` is of a script that is written without spaces.
fn is_unspaced(c: char) -> bool {
    use Script::*;
    c >= '\u{e00}' && matches!(c.script(), Han | Hiragana | Katakana | Thai | Lao | Khmer | Myanmar)
}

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

/// The parts of `token`, which is in plain letters and not empty.
pub(super) fn parts(token: &str) -> Vec<(&str, UnitKind)> {
    if token.bytes().all(|byte| byte.is_ascii_alphanumeric()) || is_url(token) {
        return vec![(token, UnitKind::Word)];
    }
    let mut parts = Vec::new();
    let Some(name) = token.strip_prefix(['#', '@']).filter(|name| name.starts_with(is_word)) else {
        for word in split(token, |previous, next, _| is_unspaced(previous) || is_unspaced(next)) {
            add_word(word, UnitKind::Word, &mut parts);
        }
        return parts;
    };
    parts.push((&token[..1], UnitKind::Affix));
    let is_boundary =
        |previous, next, after| is_unspaced(previous) || is_unspaced(next) || is_word_boundary(previous, next, after);
    for word in split(name, is_boundary) {
        add_word(word, if word == "_" { UnitKind::Gap } else { UnitKind::Compound }, &mut parts);
    }
    parts
}
