//! Cuts words into a transformer's pieces.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jerga_text::ATTACHED;
use tokenizers::{Model, ModelWrapper, Tokenizer};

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
    /// How many pieces the weights have.
    count: usize,
    /// What a word's last piece ends with, in a tokenizer that marks that and not its first, as BERTweet's does.
    end_of_word: Option<String>,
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
        let end_of_word = match tokenizer.get_model() {
            ModelWrapper::BPE(model) => model.end_of_word_suffix.clone().filter(|suffix| !suffix.is_empty()),
            _ => None,
        };
        // fastBPE has merges whose results were too rare to get a vector, and those are unknown pieces. In any other
        // tokenizer, a piece with no vector means that it belongs to another model.
        let is_listed = |piece: usize| tokenizer.get_model().id_to_token(piece as u32).is_some();
        let size = tokenizer.get_vocab_size(false);
        if end_of_word.is_none() && (size > count || (0..count).filter(|&piece| is_listed(piece)).count() < size) {
            return Err(Error::TooManyPieces(count));
        }
        let added = tokenizer.get_added_tokens_decoder().into_iter();
        let special = added.filter(|(_, added)| added.special).map(|(piece, _)| piece);
        Ok(Self { special: special.collect(), tokenizer, delimiters, unknown, count, end_of_word })
    }

    /// The pieces of `word`, as it is after a space. There is at least one.
    pub fn of(&self, word: &str) -> Vec<u32> {
        let text = [self.space(), &word[..word.floor_char_boundary(MAX_BYTES)]].concat();
        let encoding = self.tokenizer.encode_fast(text, false);
        let pieces = encoding.iter().flat_map(|encoding| encoding.get_ids()).take(MAX_PIECES);
        let pieces: Vec<u32> = pieces.map(|&piece| self.ordinary(piece)).collect();
        if pieces.is_empty() { vec![self.unknown] } else { pieces }
    }

    /// The pieces of a `word` in lower case, or those that it has with a capital, if that is commoner. Then it has fewer
    /// pieces, or one that the tokenizer lists earlier.
    pub(crate) fn in_usual_case(&self, word: &str) -> Vec<u32> {
        let written = self.of(word);
        let mut letters = word.chars();
        let Some(first) = letters.next().filter(|first| first.is_lowercase()) else { return written };
        let capitalised = self.of(&format!("{}{}", first.to_uppercase(), letters.as_str()));
        let is_commoner =
            capitalised.len() < written.len() || written.len() == 1 && capitalised.len() == 1 && capitalised < written;
        if is_commoner && !capitalised.contains(&self.unknown) { capitalised } else { written }
    }

    /// What marks the start of a word.
    fn space(&self) -> &'static str {
        if self.end_of_word.is_some() { "" } else { " " }
    }

    fn is_ordinary(&self, piece: u32) -> bool {
        (piece as usize) < self.count && !self.special.contains(&piece)
    }

    fn ordinary(&self, piece: u32) -> u32 {
        if self.is_ordinary(piece) { piece } else { self.unknown }
    }

    /// The pieces of words that have no spaces between them, and which of those each word touches: at least one.
    pub(crate) fn of_run(&self, words: &[&str]) -> (Vec<u32>, Vec<Range<usize>>) {
        let mut text = String::from(self.space());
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

    /// The piece for each text of whole characters. A text has a space before it if it starts a word.
    pub fn texts(&self) -> BTreeMap<String, u32> {
        let pieces = (0..self.count as u32).filter(|&piece| self.is_ordinary(piece));
        let Some(suffix) = &self.end_of_word else {
            let before = self.of("a");
            let start = self.tokenizer.decode(&before, false).unwrap_or_default().len();
            let text = |piece| {
                let text =
                    self.tokenizer.decode(&[&before[..], &[piece]].concat(), false).ok()?.get(start..)?.to_owned();
                (!text.trim().is_empty() && !text.contains(char::REPLACEMENT_CHARACTER)).then_some((text, piece))
            };
            return pieces.filter_map(text).collect();
        };
        // Any of these pieces may start a word. Of two with the same letters, the one that ends a word comes later and wins.
        let mut spelt: Vec<(String, u32)> =
            pieces.filter_map(|piece| Some((self.tokenizer.id_to_token(piece)?, piece))).collect();
        spelt.sort_by_key(|(text, _)| text.ends_with(suffix));
        let letters = spelt.iter().map(|(text, piece)| (text.strip_suffix(suffix).unwrap_or(text), *piece));
        letters
            .filter(|(text, _)| !text.is_empty())
            .flat_map(|(text, piece)| [(text.to_owned(), piece), (format!(" {text}"), piece)])
            .collect()
    }
}
