//! Splits social text into tokens.
//!
//! The rules are tried in order at each position. Each either consumes what it scanned or looks
//! a bounded way ahead, so the whole takes linear time.

mod emoticon;
mod link;
mod word;

use std::ops::Range;

use crate::chars::{self, is_invisible, is_separator, is_word, run};

pub use link::is_url;

/// The byte ranges of the tokens of `text`, in order. Only spaces, control characters and
/// invisible characters lie between them.
///
/// ```
/// let text = "Lima!👍🏿#Perú";
/// let tokens: Vec<_> = jerga_text::tokenize(text).into_iter().map(|token| &text[token]).collect();
/// assert_eq!(tokens, ["Lima", "!", "👍🏿", "#Perú"]);
/// ```
pub fn tokenize(text: &str) -> Vec<Range<usize>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while start < text.len() {
        start += run(&text[start..], is_separator);
        let end = start + run(&text[start..], |c| !is_separator(c));
        let mut after_word = false;
        loop {
            start += run(&text[start..end], is_invisible);
            if start == end {
                break;
            }
            let token = start..start + token_length(&text[start..end], after_word);
            after_word = text[token.clone()].ends_with(is_word);
            start = token.end;
            tokens.push(token);
        }
    }
    tokens
}

/// The length of the token that starts `rest`, which is not empty and holds no separator.
fn token_length(rest: &str, after_word: bool) -> usize {
    // Most tokens are plain words, which no rule cuts.
    if rest.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return rest.len();
    }
    link::url(rest)
        .or_else(|| link::email(rest))
        .or_else(|| chars::emoji(rest))
        .or_else(|| word::handle(rest))
        .or_else(|| word::hashtag(rest))
        .or_else(|| word::cashtag(rest))
        .or_else(|| emoticon::emoticon(rest))
        .or_else(|| word::clitic(rest).filter(|_| after_word))
        .or_else(|| word::number(rest))
        .or_else(|| word::abbreviation(rest))
        .or_else(|| word::word(rest))
        .or_else(|| html_entity(rest))
        .unwrap_or_else(|| symbols(rest))
}

/// Twitter's API leaves these escaped, and so do the corpora made from it.
fn html_entity(rest: &str) -> Option<usize> {
    ["&amp;", "&lt;", "&gt;", "&quot;"].into_iter().find(|name| rest.starts_with(name)).map(str::len)
}

/// A run such as `...` or `?!?`, or else one character.
fn symbols(rest: &str) -> usize {
    const RUNS: [&str; 9] = ["!?؟", "¿¡", ".…", "-", "*", "<", ">", "،", "="];
    let first = chars::grapheme(rest);
    let family = RUNS.iter().find(|family| rest.starts_with(|c| family.contains(c)));
    family.map_or(first, |family| run(rest, |c| family.contains(c)).max(first))
}
