//! The character classes that the tokenizer and the normaliser agree on.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

const ZERO_WIDTH_SPACE: char = '\u{200B}';
const KEYCAP: char = '\u{20E3}';

/// Ends a token wherever it stands.
pub(crate) fn is_separator(c: char) -> bool {
    c.is_whitespace() || c.is_control() || c == ZERO_WIDTH_SPACE
}

/// Takes no room on screen: joiners, direction marks, soft hyphens and variation selectors.
pub(crate) fn is_invisible(c: char) -> bool {
    !c.is_ascii() && (matches!(c, '\u{FE00}'..='\u{FE0F}') || c.general_category() == GeneralCategory::Format)
}

pub(crate) fn is_mark(c: char) -> bool {
    !c.is_ascii() && c.general_category_group() == GeneralCategoryGroup::Mark && !is_invisible(c)
}

pub(crate) fn is_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    // A few emoji, such as ℹ and 🅰, are letters to Unicode.
    (c.is_alphanumeric() || is_mark(c)) && !c.is_emoji_char()
}

/// Whether `c` is of a script that is written without spaces.
pub fn is_unspaced(c: char) -> bool {
    use Script::*;
    c >= '\u{e00}' && matches!(c.script(), Han | Hiragana | Katakana | Thai | Lao | Khmer | Myanmar)
}

/// Whether `c` is of a script that is written from right to left.
pub fn is_right_to_left(c: char) -> bool {
    use Script::*;
    matches!(c.script(), Arabic | Hebrew | Syriac | Thaana | Nko | Adlam | Mandaic | Samaritan)
}

pub(crate) fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || (!c.is_ascii() && c.general_category() == GeneralCategory::DecimalNumber)
}

pub(crate) fn is_punctuation(c: char) -> bool {
    c.is_ascii_punctuation() || (!c.is_ascii() && c.general_category_group() == GeneralCategoryGroup::Punctuation)
}

/// Whether `c` is an apostrophe, or a mark that is typed for one.
pub fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | '´' | '`')
}

/// The byte length of the longest prefix whose characters all pass `keep`.
pub(crate) fn run(text: &str, keep: impl Fn(char) -> bool) -> usize {
    text.find(|c| !keep(c)).unwrap_or(text.len())
}

/// The byte length of the first user-perceived character.
pub(crate) fn grapheme(text: &str) -> usize {
    text.graphemes(true).next().map_or(0, str::len)
}

/// The byte length of the emoji sequence that starts `text`, with its skin tone, joiners or flag.
pub(crate) fn emoji(text: &str) -> Option<usize> {
    let mut chars = text.chars();
    let first = chars.next()?;
    let found = if first.is_ascii() {
        // Digits, `#` and `*` are emoji only on a keycap.
        matches!(first, '0'..='9' | '#' | '*') && chars.take(2).find(|&c| c != '\u{FE0F}') == Some(KEYCAP)
    } else {
        first.is_emoji_char()
    };
    found.then(|| grapheme(text))
}
