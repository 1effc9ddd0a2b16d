//! How a network cuts a text into the words that it reads.

mod compound;
mod statistics;

use std::ops::Range;

use jerga_text::{Cuts, MASKED_HANDLE, Sequence, after_sign, is_handle};
use serde::{Deserialize, Serialize};

pub use self::statistics::{WordEntry, WordStatistics};

/// Which kinds of token are cut.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct CutKinds {
    pub hashtags: bool,
    pub handles: bool,
    pub glued_names: bool,
}

/// What decides the units of a token.
#[derive(Clone)]
pub struct UnitRules {
    /// See [`CutKinds`].
    pub kinds: CutKinds,
    /// See [`WordStatistics`].
    pub words: WordStatistics,
    /// Whether every handle is read as [`MASKED_HANDLE`]. That is a choice of whoever runs the network, so no file has it.
    pub masks_handles: bool,
}

impl UnitRules {
    /// Rules that mask no handle.
    pub fn new(kinds: CutKinds, words: WordStatistics) -> Self {
        Self { kinds, words, masks_handles: false }
    }

    fn read<'a>(&self, text: &'a str, tokens: &[Range<usize>]) -> Sequence<'a> {
        let mut sequence = Sequence::of_units(text, tokens, self);
        if self.masks_handles {
            sequence.words.iter_mut().filter(|word| is_handle(word)).for_each(|word| *word = MASKED_HANDLE.into());
        }
        sequence
    }
}

impl Cuts for UnitRules {
    fn cuts_after(&self, sign: char) -> bool {
        if sign == '#' { self.kinds.hashtags } else { self.kinds.handles && !self.masks_handles }
    }

    fn is_one_word(&self, word: &str, at: usize) -> bool {
        compound::is_one_word(&self.words, word, at)
    }

    fn words_in<'a>(&self, part: &'a str, has_neighbours: bool) -> Vec<&'a str> {
        compound::words_in(&self.words, part, has_neighbours)
    }

    /// A name that only looks as if it had a prefix, as `بيروت` does, is commoner than the rest of it.
    fn has_stem(&self, word: &str, stem: &str) -> bool {
        let cost = |word| self.words.find(word).map_or(f32::INFINITY, |entry| entry.cost);
        cost(stem) <= cost(word)
    }

    fn glued_at(&self, word: &str) -> Option<usize> {
        self.kinds.glued_names.then(|| compound::glued_at(&self.words, word)).flatten()
    }
}

/// What a network reads.
#[derive(Clone, Default)]
pub enum Splitter {
    /// Whole tokens, as they are written.
    #[default]
    Tokens,
    /// The units of tokens, in plain letters.
    Units(Box<UnitRules>),
}

impl Splitter {
    /// Its rules, if it cuts tokens.
    pub fn rules(&self) -> Option<&UnitRules> {
        if let Self::Units(rules) = self { Some(rules) } else { None }
    }

    /// The tokens of raw `text`.
    pub fn tokenize(&self, text: &str) -> Vec<Range<usize>> {
        match self {
            Self::Tokens => jerga_text::tokenize(text),
            Self::Units(_) => jerga_text::tokenize_plain(text),
        }
    }

    /// What the network reads of the `tokens` of `text`.
    pub fn read<'a>(&self, text: &'a str, tokens: &[Range<usize>]) -> Sequence<'a> {
        match self {
            Self::Tokens => Sequence::of_tokens(text, tokens),
            Self::Units(rules) => rules.read(text, tokens),
        }
    }

    /// The bytes of an `entity` in `text` that are its name. Among units, that has no `#` or `@` before it.
    pub fn name_in(&self, text: &str, entity: Range<usize>) -> Range<usize> {
        match self.rules().and_then(|_| after_sign(&text[entity.clone()])) {
            Some(name) => entity.end - name.len()..entity.end,
            None => entity,
        }
    }
}

#[cfg(test)]
mod tests {
    use jerga_text::ATTACHED;

    use super::*;

    fn read(text: &str, handles: bool) -> String {
        let common =
            ["pray", "for", "notre", "dame", "nyc", "marathon", "ya", "la", "paz", "مصر", "بيروت", "dont", "iphone"];
        let entries = common.map(|word| (word, false)).into_iter().chain([("rabi", true), ("messi", true)]);
        let words = entries.map(|(word, is_name)| (word.to_owned(), WordEntry { cost: 6.0, is_name })).collect();
        let kinds = CutKinds { hashtags: true, handles, glued_names: true };
        let splitter = Splitter::Units(UnitRules::new(kinds, WordStatistics::new(&words)).into());
        splitter.read(text, &splitter.tokenize(text)).all().join(" ").replace(ATTACHED, "+")
    }

    #[test]
    fn tokens_are_cut_by_their_letters_and_by_which_words_exist() {
        for (text, expected) in [
            (
                "#prayfornotredame #PRAYFORMESSI10 #NYCMarathon",
                "# pray for notre dame # PRAY FOR MESSI 10 # NYC Marathon",
            ),
            ("#iPhoneForMessi", "# iPhone For Messi"),
            ("#prayforzorblat #Zorblat #la_Paaaz", "# pray for zorblat # Zorblat # la Paz"),
            ("Messi'nin DON'T O'Hara", "Messi 'nin DO N'T O'Hara"),
            ("وبمصر بيروت ببيروت", "و +ب +مصر بيروت ب +بيروت"),
            ("yarabi yadame rabi", "ya rabi yadame rabi"),
            ("AT&amp;T 𝐋𝐢\u{ad}𝐦𝐚 www.rpp.pe 去iPhone店 好", "AT&T Lima www.rpp.pe 去 +iPhone +店 好"),
        ] {
            assert_eq!(read(text, true), expected);
        }
        assert_eq!([true, false].map(|handles| read("@la_paz", handles)), ["@ la paz", "@la_paz"]);
    }

    #[test]
    fn a_token_of_a_megabyte_is_read() {
        for (part, words) in [("Ab", 1 << 19), ("ab", 1), ("北", (1 << 20) / 3)] {
            let hashtag = format!("#{}", part.repeat((1 << 20) / part.len()));
            assert_eq!(read(&hashtag, true).split(' ').count(), 1 + words);
        }
    }
}
