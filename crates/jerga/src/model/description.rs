//! The parts of a network and their sizes: the `[model]` half of a recipe.

use jerga_encoder::Reading;
use jerga_text::Normalizer;
use serde::{Deserialize, Serialize};

/// How the word sources become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Combiner {
    /// Side by side.
    Concat,
    /// Side by side, each scaled by a weight that depends on the word.
    Attention,
}

/// What a token's state gives the CRF.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CrfScores {
    /// A score for each tag.
    Unigram,
    /// A score for each pair of the previous tag and this one.
    Bigram,
}

/// The tags that stand for an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TagScheme {
    /// Its first token, and the others.
    #[default]
    Bio,
    /// Its first token, those inside and its last, or its single token.
    Bioes,
}

/// The vector of a word that no table has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnknownWords {
    /// Small values that follow from its spelling.
    #[default]
    Hashed,
    /// One draw from the standard normal distribution, for all such words.
    Shared,
}

/// The classes of the capitalisation embedding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CapitalsClasses {
    /// See [`jerga_text::Capitals`].
    #[default]
    Three,
    /// See [`jerga_text::WordCase`].
    Five,
}

/// The word vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    /// The length that each fixed vector is scaled to, or 0 to leave it as in its file.
    pub norm: f64,
    /// The width of the table that is learnt when there are no fixed vectors.
    pub learned_size: usize,
    /// The width of the table of word pieces, or 0 for none.
    #[serde(default)]
    pub pieces_size: usize,
    /// See [`UnknownWords`].
    #[serde(default)]
    pub unknown: UnknownWords,
}

/// The character BiLSTM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CharLstm {
    /// The width of a character's embedding.
    pub embedding: usize,
    /// The size of each direction's state, or 0 for no character BiLSTM.
    pub hidden: usize,
    /// A longer word is seen as its first and last characters, this many in all.
    pub max_length: usize,
}

/// The CNNs over a word's characters and over their classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CharCnn {
    /// The width of a character's embedding.
    pub embedding: usize,
    /// The width of the embedding of a character's class.
    pub casing_embedding: usize,
    /// The number of filters in each CNN, or 0 for no CNNs.
    pub filters: usize,
    /// The number of characters under a filter.
    pub width: usize,
    /// A word is padded or cut to this many characters.
    pub max_length: usize,
}

impl CharCnn {
    /// The length of a padded word, which a filter must fit in.
    pub fn length(&self) -> usize {
        self.max_length.max(self.width)
    }
}

impl Default for CharCnn {
    fn default() -> Self {
        Self { embedding: 15, casing_embedding: 5, filters: 0, width: 3, max_length: 20 }
    }
}

/// A network. A key with a default may be missing from a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// See [`Combiner`].
    pub combiner: Combiner,
    /// The width of the attention's hidden layer.
    pub attention_size: usize,
    /// The width of the capitalisation embedding, or 0 for none.
    pub capitals_size: usize,
    /// See [`CapitalsClasses`].
    #[serde(default)]
    pub capitals_classes: CapitalsClasses,
    /// The size of each direction's state in each layer of the sentence encoder.
    pub hidden: Vec<usize>,
    /// Whether the top layer's states pass through a ReLU.
    #[serde(default)]
    pub relu: bool,
    /// See [`CrfScores`].
    pub crf: CrfScores,
    /// See [`TagScheme`].
    #[serde(default)]
    pub tags: TagScheme,
    /// See [`Words`].
    pub words: Words,
    /// See [`CharLstm`].
    pub char_lstm: CharLstm,
    /// See [`CharCnn`].
    #[serde(default)]
    pub char_cnn: CharCnn,
    /// What is read from a transformer, if anything.
    #[serde(default)]
    pub encoder: Reading,
    /// How a token becomes the form that the sources see.
    pub text: Normalizer,
}

impl Description {
    /// Names the first setting that is out of range.
    pub fn validate(&self) -> Result<(), String> {
        let sizes = [
            ("attention_size", self.attention_size, 1..=1024),
            ("capitals_size", self.capitals_size, 0..=1024),
            ("words.learned_size", self.words.learned_size, 1..=1024),
            ("words.pieces_size", self.words.pieces_size, 0..=4096),
            ("char_lstm.embedding", self.char_lstm.embedding, 1..=1024),
            ("char_lstm.hidden", self.char_lstm.hidden, 0..=1024),
            ("char_lstm.max_length", self.char_lstm.max_length, 1..=256),
            ("char_cnn.embedding", self.char_cnn.embedding, 1..=1024),
            ("char_cnn.casing_embedding", self.char_cnn.casing_embedding, 1..=1024),
            ("char_cnn.filters", self.char_cnn.filters, 0..=1024),
            ("char_cnn.width", self.char_cnn.width, 1..=16),
            ("char_cnn.max_length", self.char_cnn.max_length, 1..=256),
        ];
        let layers = self.hidden.iter().map(|&hidden| ("hidden", hidden, 1..=1024));
        if let Some((key, found, range)) =
            sizes.into_iter().chain(layers).find(|(_, size, range)| !range.contains(size))
        {
            return Err(format!("model.{key} must be from {} to {}, not {found}", range.start(), range.end()));
        }
        if !(1..=8).contains(&self.hidden.len()) {
            return Err(format!("model.hidden must list 1 to 8 layers, not {}", self.hidden.len()));
        }
        let is_group =
            |group: &Vec<usize>| group.is_sorted_by(|a, b| a < b) && group.first().is_some_and(|&first| first > 0);
        if self.encoder.layers.len() > 8 || !self.encoder.layers.iter().all(is_group) {
            return Err(
                "model.encoder.layers must be up to 8 rising lists of layers from 1, as in [[4], [8, 9]]".into()
            );
        }
        if !(0.0..=1000.0).contains(&self.words.norm) {
            return Err(format!("model.words.norm must be from 0 to 1000, not {}", self.words.norm));
        }
        Ok(())
    }
}
