//! Cuts tokens into units: the places where a name may start or end.
//!
//! `#VivaMessi` is `#` `Viva` `Messi`, `بمصر` is `ب` `مصر`, and a script without spaces has a unit a character.

mod cut;
mod plain;

use std::borrow::Cow;
use std::ops::Range;

pub use self::cut::Cuts;
pub(crate) use self::cut::is_prefix;
pub(crate) use self::plain::Plain;
pub use self::plain::unstretched;

/// What a unit is to its token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    /// A whole token, or a word in one.
    Word,
    /// A part of a hashtag or a handle. It may be several words that are all in one case.
    Compound,
    /// An underscore between such parts.
    Gap,
    /// The sign of a hashtag or a handle, or what may be a prefix or a suffix.
    Affix,
}

/// A part of a token.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit<'a> {
    /// Its bytes in the text as it was written.
    pub range: Range<usize>,
    /// Its text in plain letters.
    pub form: Cow<'a, str>,
    /// See [`UnitKind`].
    pub kind: UnitKind,
}

/// The units of the `tokens` of `text`, in order, by their letters alone. They tile their token, but that a character
/// reference is never cut.
///
/// ```
/// let text = "#𝐕𝐢𝐯𝐚Messi";
/// let units = jerga_text::units(text, &jerga_text::tokenize(text));
/// assert!(units.iter().map(|unit| &*unit.form).eq(["#", "Viva", "Messi"]));
/// assert_eq!(&text[units[1].range.clone()], "𝐕𝐢𝐯𝐚");
/// ```
pub fn units<'a>(text: &'a str, tokens: &[Range<usize>]) -> Vec<Unit<'a>> {
    cut_tokens(text, tokens, &cut::ByLetters)
}

pub(crate) fn cut_tokens<'a>(text: &'a str, tokens: &[Range<usize>], cuts: &dyn Cuts) -> Vec<Unit<'a>> {
    let plain = Plain::of(text);
    let mut parts = Vec::new();
    let mut units = Vec::with_capacity(tokens.len());
    let in_plain = tokens.iter().map(|token| plain.to_plain(token.start)..plain.to_plain(token.end));
    for token in in_plain.filter(|token| !token.is_empty()) {
        let mut start = token.start;
        cut::add_parts(&plain.text[token], cuts, &mut parts);
        for (form, kind) in parts.drain(..) {
            let range = plain.to_written(start)..plain.to_written(start + form.len());
            start += form.len();
            let written = &text[range.clone()];
            units.push(Unit {
                range,
                form: if written == form { written.into() } else { form.to_owned().into() },
                kind,
            });
        }
    }
    units
}
