//! A post as a network reads it: a word for each token, or for each unit.

use std::borrow::Cow;
use std::ops::Range;

use crate::chars::{is_invisible, is_unspaced};
use crate::units::{Affixes, Plain, cut_tokens, unstretched};
use crate::{UnitKind, tokenize};

/// Starts a word that goes on from the word before it, in a script without spaces. It is invisible, so it is no part of
/// the word's form. Only a transformer heeds it.
pub const ATTACHED: char = '\u{e0001}';

/// Whether `token` is a hashtag or a handle.
pub fn has_sign(token: &str) -> bool {
    token.strip_prefix(['#', '@', '＃', '＠']).is_some_and(|name| name.starts_with(crate::chars::is_word))
}

/// The tokens of `text`, as they would be if it were in plain letters. So `AT&amp;T` is one.
pub fn tokenize_plain(text: &str) -> Vec<Range<usize>> {
    let plain = Plain::of(text);
    tokenize(&plain.text).into_iter().map(|token| plain.to_written(token.start)..plain.to_written(token.end)).collect()
}

/// `form` without stretched letters, and without invisible characters but the joiners that some scripts spell with.
fn tidy(form: Cow<'_, str>) -> Cow<'_, str> {
    let is_dropped = |c| is_invisible(c) && !matches!(c, '\u{200c}' | '\u{200d}');
    let is_mixed = form.contains(is_dropped) && !form.chars().all(is_dropped);
    let form = if is_mixed { form.replace(is_dropped, "").into() } else { form };
    // Few words have a vowel twice, and many a consonant.
    let kept = |letter: char| if "aeiouyAEIOUY".contains(letter) || !letter.is_ascii() { 1 } else { 2 };
    unstretched(&form, kept).map_or(form, Cow::from)
}

/// What a network reads of a post.
#[derive(Clone, Debug, Default)]
pub struct Sequence<'a> {
    /// Each word's bytes in the post.
    pub ranges: Vec<Range<usize>>,
    /// The words.
    pub words: Vec<Cow<'a, str>>,
}

impl<'a> Sequence<'a> {
    /// The `tokens` of `text`, as they are written.
    pub fn of_tokens(text: &'a str, tokens: &[Range<usize>]) -> Self {
        Self { ranges: tokens.to_vec(), words: tokens.iter().map(|token| text[token.clone()].into()).collect() }
    }

    /// The units of the `tokens` of `text`, in plain letters. A word keeps its affixes, and a hashtag loses its underscores.
    pub fn of_units(text: &'a str, tokens: &[Range<usize>]) -> Self {
        let mut sequence = Self { ranges: Vec::with_capacity(tokens.len()), words: Vec::with_capacity(tokens.len()) };
        for unit in cut_tokens(text, tokens, Affixes::Attached).into_iter().filter(|unit| unit.kind != UnitKind::Gap) {
            let word = tidy(unit.form);
            let touches = sequence.ranges.last().is_some_and(|previous| previous.end == unit.range.start);
            let is_attached = touches
                && (word.starts_with(is_unspaced)
                    || sequence.words.last().is_some_and(|last| last.contains(is_unspaced)));
            sequence.words.push(if is_attached { format!("{ATTACHED}{word}").into() } else { word });
            sequence.ranges.push(unit.range);
        }
        sequence
    }

    /// Some of the words.
    pub fn slice(&self, numbers: Range<usize>) -> Vec<&str> {
        self.words[numbers].iter().map(AsRef::as_ref).collect()
    }

    /// All of them.
    pub fn all(&self) -> Vec<&str> {
        self.slice(0..self.words.len())
    }

    /// The `numbers` of an entity's words, without the sign of a hashtag or a handle that it starts with.
    pub fn without_sign(&self, numbers: Range<usize>) -> Range<usize> {
        let first = numbers.start;
        let is_sign = numbers.len() > 1
            && matches!(self.words[first].trim_start_matches(ATTACHED), "#" | "@")
            && self.ranges[first].end == self.ranges[first + 1].start;
        first + usize::from(is_sign)..numbers.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_reads_plain_words_and_knows_which_have_no_space_before_them() {
        let text = "AT&amp;T #la_Paaaz 𝐋𝐢\u{ad}𝐦𝐚 Messi'nin بمصر 去iPhone店 好";
        let words = Sequence::of_units(text, &tokenize_plain(text)).all().join(" ").replace(ATTACHED, "+");
        assert_eq!(words, "AT&T # la Paz Lima Messi'nin بمصر 去 +iPhone +店 好");
    }
}
