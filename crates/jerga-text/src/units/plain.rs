//! A text in plain letters, and the way back to the text as it was written.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// The most bytes in a character reference such as `&eacute;`.
const MAX_REFERENCE: usize = 12;

/// From a to z. There is no small capital x.
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";

/// The letter, digit or sign that `c` is a styled form of, if it is one.
fn unstyled(c: char) -> Option<char> {
    let from_a = |first: u8, place: usize| Some(char::from(first + place as u8));
    match c {
        // No letter of the Latin alphabets that come first is styled.
        _ if c < 'ǫ' => None,
        // White letters in black circles and squares, which Unicode does not take apart.
        '🅐'..='🅩' => from_a(b'A', c as usize - '🅐' as usize),
        '🅰'..='🆉' => from_a(b'A', c as usize - '🅰' as usize),
        _ if let Some(place) = SMALL_CAPITALS.chars().position(|small| small == c) => from_a(b'a', place),
        _ => {
            let mut parts = std::iter::once(c).nfkc();
            parts.next().filter(|&plain| plain != c && !plain.is_whitespace() && parts.next().is_none())
        }
    }
}

/// The character that the HTML reference at the start of `text` stands for, and the reference's length.
fn reference(text: &str) -> Option<(char, usize)> {
    let length = 1 + text.bytes().take(MAX_REFERENCE).position(|byte| byte == b';')?;
    let decoded = html_escape::decode_html_entities(&text[..length]);
    let mut chars = decoded.chars();
    chars.next().filter(|_| chars.next().is_none()).map(|c| (c, length))
}

/// `word`, if it has a letter three times in a row or more, with only as many of each such letter as are `kept`.
pub fn unstretched(word: &str, kept: impl Fn(char) -> usize) -> Option<String> {
    let mut triples = word.chars().zip(word.chars().skip(1)).zip(word.chars().skip(2));
    triples.find(|&((a, b), c)| a == b && b == c && a.is_alphabetic())?;
    let letters: Vec<char> = word.chars().collect();
    let runs = || letters.chunk_by(|a, b| a == b);
    // `XIII` is not `XI`, nor `AAA` `A`.
    let is_word = runs().nth(1).is_some() && !letters.iter().all(|letter| "ivxlcIVXLC".contains(*letter));
    let shortened =
        runs().flat_map(|run| if run.len() > 2 && run[0].is_alphabetic() { &run[..kept(run[0])] } else { run });
    is_word.then(|| shortened.collect())
}

/// Where a character that was replaced is, in both texts.
struct Shift {
    written: Range<usize>,
    plain: Range<usize>,
}

/// A text without HTML's character references, and without mathematical, fullwidth, circled or small-capital letters.
pub(crate) struct Plain<'a> {
    pub(crate) text: Cow<'a, str>,
    shifts: Vec<Shift>,
}

impl<'a> Plain<'a> {
    pub(crate) fn of(written: &'a str) -> Self {
        let mut text = String::new();
        let mut shifts = Vec::new();
        let mut copied = 0;
        let may_differ = !written.is_ascii() || written.contains('&');
        for (at, c) in written.char_indices().take_while(|_| may_differ) {
            let replaced =
                if c == '&' { reference(&written[at..]) } else { unstyled(c).map(|plain| (plain, c.len_utf8())) };
            if let Some((plain, length)) = replaced {
                text.push_str(&written[copied..at]);
                copied = at + length;
                shifts.push(Shift { written: at..copied, plain: text.len()..text.len() + plain.len_utf8() });
                text.push(plain);
            }
        }
        let text = if shifts.is_empty() { written.into() } else { (text + &written[copied..]).into() };
        Self { text, shifts }
    }

    /// Where `byte` of the plain text is in the written one.
    pub(crate) fn to_written(&self, byte: usize) -> usize {
        let before = self.shifts[..self.shifts.partition_point(|shift| shift.plain.end <= byte)].last();
        before.map_or(byte, |shift| shift.written.end + byte - shift.plain.end)
    }

    /// Where `byte` of the written text is in the plain one. Inside a reference, it is that reference's end.
    pub(crate) fn to_plain(&self, byte: usize) -> usize {
        let before = self.shifts[..self.shifts.partition_point(|shift| shift.written.start < byte)].last();
        before.map_or(byte, |shift| shift.plain.end + byte.saturating_sub(shift.written.end))
    }
}
