//! What a network's word sources work from.

use std::borrow::Cow;

use crate::{Description, Encoder, Gazetteer, Splitter, VectorTable, Vocabulary};

/// A network's description, and the resources that its sources look words up in. Training and tagging share it.
#[derive(Clone)]
pub struct Featurizer {
    /// The network's parts and sizes.
    pub description: Description,
    /// How a text becomes words.
    pub splitter: Splitter,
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

/// The row of an embedding table for the symbol with that number. Row 0 stands for every unknown symbol.
pub fn embedding_row(number: Option<usize>) -> u32 {
    number.map_or(0, |number| number as u32 + 1)
}

impl Featurizer {
    /// The form of `token`, on which alone its word vector depends.
    pub fn form<'a>(&self, token: &'a str) -> Cow<'a, str> {
        self.description.text.normalize(token)
    }

    /// Its splitter. If its names in handles are optional and not wanted, that masks handles, which saves reading them.
    pub fn splitter_for(&self, wants_handles: bool) -> Splitter {
        let mut splitter = self.splitter.clone();
        if let Splitter::Units(rules) = &mut splitter {
            rules.masks_handles = self.description.optional_handles && !wants_handles;
        }
        splitter
    }

    /// The row of `c` in a table of character embeddings.
    pub fn char_row(&self, c: char) -> u32 {
        embedding_row(self.alphabet.binary_search(&c).ok())
    }
}
