//! Converts between byte offsets and the units that other programs count in.

use std::fmt;
use std::str::FromStr;

/// What an offset counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Unicode scalar values, as Python counts.
    #[default]
    Chars,
    /// UTF-8 bytes, as Rust and Go count.
    Bytes,
    /// UTF-16 code units, as JavaScript and Java count.
    Utf16,
}

impl OffsetUnit {
    /// Every unit.
    pub const ALL: [Self; 3] = [Self::Chars, Self::Bytes, Self::Utf16];

    /// The unit's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chars => "chars",
            Self::Bytes => "bytes",
            Self::Utf16 => "utf16",
        }
    }

    /// The length of `text` in this unit.
    pub fn measure(self, text: &str) -> usize {
        text.chars().map(|c| self.width(c)).sum()
    }

    fn width(self, c: char) -> usize {
        match self {
            Self::Chars => 1,
            Self::Bytes => c.len_utf8(),
            Self::Utf16 => c.len_utf16(),
        }
    }
}

impl fmt::Display for OffsetUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// No [`OffsetUnit`] has that name.
#[derive(Debug, thiserror::Error)]
#[error("expected chars, bytes or utf16")]
pub struct UnknownUnit;

impl FromStr for OffsetUnit {
    type Err = UnknownUnit;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|unit| unit.name() == name).ok_or(UnknownUnit)
    }
}

/// Converts one text's offsets, in any order, each in near-constant time.
#[derive(Debug)]
pub struct OffsetMap<'a> {
    text: &'a str,
    unit: OffsetUnit,
    /// The byte and unit offsets of every `STRIDE`th character.
    marks: Vec<(usize, usize)>,
}

impl<'a> OffsetMap<'a> {
    const STRIDE: usize = 64;

    /// A map between the bytes of `text` and `unit`.
    pub fn new(text: &'a str, unit: OffsetUnit) -> Self {
        let mut map = Self { text, unit, marks: Vec::new() };
        map.marks = map.boundaries((0, 0)).step_by(Self::STRIDE).collect();
        map
    }

    /// The offset of `byte`, which must lie between two characters of the text.
    pub fn offset(&self, byte: usize) -> usize {
        let (from, offset) = self.marks[self.marks.partition_point(|mark| mark.0 <= byte) - 1];
        offset + self.unit.measure(&self.text[from..byte])
    }

    /// The byte at `offset`, or `None` if that is past the end or inside a character.
    pub fn byte(&self, offset: usize) -> Option<usize> {
        let mark = self.marks[self.marks.partition_point(|mark| mark.1 <= offset) - 1];
        let (byte, found) = self.boundaries(mark).find(|at| at.1 >= offset)?;
        (found == offset).then_some(byte)
    }

    fn boundaries(&self, from: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
        let later = self.text[from.0..].chars().scan(from, |at, c| {
            *at = (at.0 + c.len_utf8(), at.1 + self.unit.width(c));
            Some(*at)
        });
        std::iter::once(from).chain(later)
    }
}
