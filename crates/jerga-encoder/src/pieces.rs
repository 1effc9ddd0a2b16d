//! Cuts words into a transformer's pieces.

use std::collections::BTreeSet;
use std::ops::Range;

use jerga_text::ATTACHED;
use tokenizers::Tokenizer;

use crate::Error;

/// The most pieces of one word. The rest of a link tells nothing, and costs as much as any word.
const MAX_PIECES: usize = 12;
/// More than that many pieces can spell.
const MAX_BYTES: usize = 256;

/// A `tokenizer.json`.
pub struct Pieces {
    tokenizer: Tokenizer,
    /// The pieces that open and close a sequence.
    pub(crate) delimiters: [u32; 2],
    unknown: u32,
    special: BTreeSet<u32>,
}

impl Pieces {
    /// The tokenizer of a transformer with `count` pieces.
    pub(crate) fn new(json: &[u8], count: usize) -> Result<Self, Error> {
        let mut tokenizer = Tokenizer::from_bytes(json).map_err(Error::Tokenizer)?;
        tokenizer.with_padding(None).with_truncation(None).map_err(Error::Tokenizer)?;
        // A post that spells out a special piece does not get it.
        tokenizer.set_encode_special_tokens(true);
        let empty = tokenizer.encode_fast("", true).map_err(Error::Tokenizer)?;
        let delimiters: [u32; 2] = empty.get_ids().try_into().map_err(|_| Error::MissingSpecialPieces)?;
        let unknown = ["<unk>", "[UNK]"].iter().find_map(|name| tokenizer.token_to_id(name));
        let unknown = unknown.ok_or(Error::MissingSpecialPieces)?;
        if delimiters.iter().chain([&unknown]).any(|&piece| piece as usize >= count) {
            return Err(Error::MissingSpecialPieces);
        }
        if tokenizer.get_vocab_size(false) > count {
            return Err(Error::TooManyPieces(count));
        }
        let added = tokenizer.get_added_tokens_decoder().into_iter();
        let special = added.filter(|(piece, added)| added.special || *piece as usize >= count).map(|(piece, _)| piece);
        Ok(Self { special: special.collect(), tokenizer, delimiters, unknown })
    }

    /// The pieces of `word`, as it is after a space. There is at least one.
    pub fn of(&self, word: &str) -> Vec<u32> {
        let encoding = self.tokenizer.encode_fast(format!(" {}", &word[..word.floor_char_boundary(MAX_BYTES)]), false);
        let pieces = encoding.iter().flat_map(|encoding| encoding.get_ids()).take(MAX_PIECES);
        let pieces: Vec<u32> = pieces.map(|&piece| self.ordinary(piece)).collect();
        if pieces.is_empty() { vec![self.unknown] } else { pieces }
    }

    fn ordinary(&self, piece: u32) -> u32 {
        if self.special.contains(&piece) { self.unknown } else { piece }
    }

    /// The pieces of words that have no spaces between them, and which of those each word touches: at least one.
    pub(crate) fn of_run(&self, words: &[&str]) -> (Vec<u32>, Vec<Range<usize>>) {
        let mut text = String::from(" ");
        let mut ranges = Vec::with_capacity(words.len());
        for word in words.iter().map(|word| word.trim_start_matches(ATTACHED)) {
            let start = text.len();
            text.push_str(&word[..word.floor_char_boundary(MAX_BYTES)]);
            ranges.push(start..text.len());
        }
        let Some(encoding) = self.tokenizer.encode(text, false).ok().filter(|encoding| !encoding.is_empty()) else {
            return (vec![self.unknown], vec![0..1; words.len()]);
        };
        let offsets = encoding.get_offsets();
        let touched = |word: Range<usize>| {
            let first = offsets.partition_point(|&(_, end)| end <= word.start).min(offsets.len() - 1);
            first..offsets.partition_point(|&(start, _)| start < word.end).max(first + 1)
        };
        (
            encoding.get_ids().iter().map(|&piece| self.ordinary(piece)).collect(),
            ranges.into_iter().map(touched).collect(),
        )
    }

    /// Each piece that is whole characters, and its text, with a space before it if it starts a word.
    pub fn texts(&self) -> impl Iterator<Item = (u32, String)> {
        let before = self.of("a");
        let start = self.tokenizer.decode(&before, false).unwrap_or_default().len();
        let pieces = (0..self.tokenizer.get_vocab_size(false) as u32).filter(|piece| !self.special.contains(piece));
        pieces.filter_map(move |piece| {
            let text = self.tokenizer.decode(&[&before[..], &[piece]].concat(), false).ok()?.get(start..)?.to_owned();
            (!text.trim().is_empty() && !text.contains(char::REPLACEMENT_CHARACTER)).then_some((piece, text))
        })
    }
}
