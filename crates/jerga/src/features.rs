//! Turns words into a network's inputs. Training and tagging both go through here.

use std::borrow::Cow;
use std::f32::consts::PI;

use jerga_kernels::{Packing, dot};
use jerga_text::{Capitals, CharCase, WordCase};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::description::{CapitalsClasses, Description, UnknownWords};
use crate::model::encoder::Encoder;
use crate::model::gazetteer::Gazetteer;
use crate::model::table::VectorTable;
use crate::model::vocabulary::Vocabulary;

/// The bound on each value in the vector of a word that no table has.
const UNSEEN_RANGE: f32 = 0.1;

/// A network's description and vocabularies.
#[derive(Clone)]
pub struct Featurizer {
    /// The network's parts and sizes.
    pub description: Description,
    /// Fixed word vectors, a table for each language, and perhaps one of word pieces.
    pub tables: Vec<VectorTable>,
    /// The words that have a learnt vector. Present only when there are no tables.
    pub words: Option<Vocabulary>,
    /// The characters that have an embedding, sorted.
    pub alphabet: Vec<char>,
    /// The name lists whose hits are features.
    pub gazetteer: Option<Gazetteer>,
    /// The transformer whose states are features.
    pub encoder: Option<Encoder>,
}

/// The inputs for a list of word forms. Number 0 stands for an unknown word or character.
pub struct WordFeatures {
    /// `[words, fixed_width]`: each table's vector, side by side.
    pub fixed: Vec<f32>,
    /// Each word's row in the learnt table, if there is one.
    pub words: Vec<u32>,
    /// Each word's capitalisation class.
    pub capitals: Vec<u32>,
    /// The layout of `chars`.
    pub spelling: Packing,
    /// The characters of all the words.
    pub chars: Vec<u32>,
    /// `[words, length]` for each [`Cnn`](crate::internal::Cnn). Padding has the last number.
    pub padded: [Vec<u32>; 2],
}

fn row(found: Option<usize>) -> u32 {
    found.map_or(0, |number| number as u32 + 1)
}

/// The `place`th number from -1 to 1 that follows from `seed`.
fn draw(seed: u64, place: u32) -> f32 {
    (xxh3_64_with_seed(&place.to_le_bytes(), seed) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

impl Featurizer {
    /// The form of `token`, on which alone its features depend.
    pub fn form<'a>(&self, token: &'a str) -> Cow<'a, str> {
        self.description.text.normalize(token)
    }

    /// The width of all the tables together.
    pub fn fixed_width(&self) -> usize {
        self.tables.iter().map(VectorTable::dimensions).sum()
    }

    /// The encoder's state for each row of `packing`, the layout of `posts`, if there is an encoder.
    pub fn states(&self, posts: &[Vec<&str>], packing: &Packing) -> Option<Vec<f32>> {
        self.encoder.as_ref().map(|encoder| encoder.states(&self.description.encoder, posts, packing))
    }

    /// Whether `other` has the same [`states`](Self::states).
    pub(crate) fn shares_states(&self, other: &Self) -> bool {
        self.encoder.as_ref().zip(other.encoder.as_ref()).is_some_and(|(ours, theirs)| ours.is(theirs))
            && self.description.encoder == other.description.encoder
    }

    /// The features of `forms`.
    pub fn extract(&self, forms: &[impl AsRef<str>]) -> WordFeatures {
        let forms = || forms.iter().map(AsRef::as_ref);
        let mut fixed = Vec::with_capacity(forms().len() * self.fixed_width());
        forms().for_each(|form| self.push_vectors(form, &mut fixed));

        let words = self.words.iter().flat_map(|words| forms().map(|form| row(words.look_up(form)))).collect();
        let spellings: Vec<Vec<char>> = forms().map(|form| self.spell(form)).collect();
        let spelling = Packing::new(spellings.iter().map(Vec::len).collect());
        let chars = spelling.pack(spellings.iter().flatten().map(|&c| self.char_row(c)));
        let capitals = forms().map(|form| match self.description.capitals_classes {
            CapitalsClasses::Three => Capitals::of(form) as u32,
            CapitalsClasses::Five => WordCase::of(form) as u32,
        });
        let padded = [
            self.pad(forms(), |c| self.char_row(c), self.alphabet.len() + 1),
            self.pad(forms(), |c| CharCase::of(c) as u32, CharCase::COUNT),
        ];
        WordFeatures { fixed, words, capitals: capitals.collect(), spelling, chars, padded }
    }

    fn char_row(&self, c: char) -> u32 {
        row(self.alphabet.binary_search(&c).ok())
    }

    /// Each form's first characters, in the middle of its padding. An odd one goes on the right.
    fn pad<'a>(&self, forms: impl Iterator<Item = &'a str>, symbol: impl Fn(char) -> u32, padding: usize) -> Vec<u32> {
        let (cnn, mut symbols) = (&self.description.char_cnn, Vec::new());
        for form in forms.filter(|_| cnn.filters > 0) {
            let (start, chars) = (symbols.len(), form.chars().take(cnn.max_length));
            symbols.resize(start + (cnn.length() - chars.clone().count()) / 2, padding as u32);
            symbols.extend(chars.map(&symbol));
            symbols.resize(start + cnn.length(), padding as u32);
        }
        symbols
    }

    fn spell(&self, form: &str) -> Vec<char> {
        let most = self.description.char_lstm.max_length;
        let mut chars = form.chars();
        let mut spelling: Vec<char> = chars.by_ref().take(most.div_ceil(2)).collect();
        let head = spelling.len();
        spelling.extend(chars.rev().take(most / 2));
        spelling[head..].reverse();
        spelling
    }

    /// A table that lacks the word gives zeros. If all do, see [`UnknownWords`].
    fn push_vectors(&self, form: &str, fixed: &mut Vec<f32>) {
        let (start, norm) = (fixed.len(), self.description.words.norm as f32);
        let mut seen = false;
        for table in &self.tables {
            let at = fixed.len();
            fixed.resize(at + table.dimensions(), 0.0);
            let vector = &mut fixed[at..];
            seen |= table.look_up(form, vector);
            let length = dot(vector, vector).sqrt();
            if norm > 0.0 && length > 0.0 {
                vector.iter_mut().for_each(|value| *value *= norm / length);
            }
        }
        if !seen {
            let seed = xxh3_64(form.as_bytes());
            for (place, value) in (0u32..).zip(&mut fixed[start..]) {
                *value = match self.description.words.unknown {
                    UnknownWords::Hashed => draw(seed, place) * UNSEEN_RANGE,
                    // Box and Muller's transform.
                    UnknownWords::Shared => {
                        (-2.0 * ((1.0 - draw(0, place)) / 2.0).ln()).sqrt() * (PI * draw(1, place)).cos()
                    }
                };
            }
        }
    }
}
