//! A post as a network reads it: a word for each token, or for each unit.

use std::borrow::Cow;
use std::ops::Range;

use crate::chars::{is_apostrophe, is_invisible, is_unspaced, is_word};
use crate::tokenize::is_url;
use crate::units::{Cuts, Plain, cut_tokens, is_prefix, unstretched};
use crate::{UnitKind, tokenize};

/// Starts a word that goes on from the word before it, in a script without spaces or after a prefix. It is invisible, so it
/// is no part of the word's form. Only a transformer and name lists heed it.
pub const ATTACHED: char = '\u{e0001}';

/// What collections of posts put in place of a handle. It is never cut.
pub const MASKED_HANDLE: &str = "@user";

/// What follows the sign of a hashtag or a handle, if `text` starts with one.
pub fn after_sign(text: &str) -> Option<&str> {
    text.strip_prefix(['#', '@', '＃', '＠']).filter(|name| name.starts_with(is_word))
}

/// Whether `token` is a hashtag or a handle.
pub fn has_sign(token: &str) -> bool {
    after_sign(token).is_some()
}

/// Whether `token` is a handle.
pub fn is_handle(token: &str) -> bool {
    token.starts_with(['@', '＠']) && has_sign(token)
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
    unstretched(&form, kept).filter(|_| !is_url(&form)).map_or(form, Cow::from)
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

    /// The units of the `tokens` of `text`, in plain letters. A hashtag loses its underscores.
    pub fn of_units(text: &'a str, tokens: &[Range<usize>], cuts: &dyn Cuts) -> Self {
        let units = cut_tokens(text, tokens, cuts);
        let mut sequence = Self { ranges: Vec::with_capacity(units.len()), words: Vec::with_capacity(units.len()) };
        for unit in units.into_iter().filter(|unit| unit.kind != UnitKind::Gap) {
            let word = tidy(unit.form);
            let touched = sequence.ranges.last().filter(|previous| previous.end == unit.range.start);
            let is_attached = touched.and(sequence.words.last()).is_some_and(|previous| {
                let follows_prefix = is_prefix(previous.trim_start_matches(ATTACHED)) && word.starts_with(is_word);
                follows_prefix || word.starts_with(is_unspaced) || previous.contains(is_unspaced)
            });
            sequence.words.push(if is_attached { format!("{ATTACHED}{word}").into() } else { word });
            sequence.ranges.push(unit.range);
        }
        sequence
    }

    /// The word with that `number`, without any [`ATTACHED`].
    pub fn word(&self, number: usize) -> &str {
        self.words[number].trim_start_matches(ATTACHED)
    }

    /// Whether the word with that `number` may be a prefix of the next.
    pub fn is_prefix(&self, number: usize) -> bool {
        is_prefix(self.word(number)) && self.words.get(number + 1).is_some_and(|next| next.starts_with(ATTACHED))
    }

    /// Whether the word with that `number` may be a suffix of the one before.
    pub fn is_suffix(&self, number: usize) -> bool {
        let touches = self.ranges[..number].last().is_some_and(|previous| previous.end == self.ranges[number].start);
        touches && self.word(number).strip_prefix(is_apostrophe).is_some_and(|rest| rest.starts_with(is_word))
    }

    /// Some of the words.
    pub fn slice(&self, numbers: Range<usize>) -> Vec<&str> {
        self.words[numbers].iter().map(AsRef::as_ref).collect()
    }

    /// All of them.
    pub fn all(&self) -> Vec<&str> {
        self.slice(0..self.words.len())
    }
}
