//! The parts of a network and their sizes: the `[model]` half of a recipe.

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

/// The word vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    /// The length that each fixed vector is scaled to, or 0 to leave it as in its file.
    pub norm: f64,
    /// The width of the table that is learnt when there are no fixed vectors.
    pub learned_size: usize,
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

/// A network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// See [`Combiner`].
    pub combiner: Combiner,
    /// The width of the attention's hidden layer.
    pub attention_size: usize,
    /// The width of the capitalisation embedding, or 0 for none.
    pub capitals_size: usize,
    /// The size of each direction's state in each layer of the sentence encoder.
    pub hidden: Vec<usize>,
    /// See [`CrfScores`].
    pub crf: CrfScores,
    /// See [`Words`].
    pub words: Words,
    /// See [`CharLstm`].
    pub char_lstm: CharLstm,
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
            ("char_lstm.embedding", self.char_lstm.embedding, 1..=1024),
            ("char_lstm.hidden", self.char_lstm.hidden, 0..=1024),
            ("char_lstm.max_length", self.char_lstm.max_length, 1..=256),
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
        if !(0.0..=1000.0).contains(&self.words.norm) {
            return Err(format!("model.words.norm must be from 0 to 1000, not {}", self.words.norm));
        }
        Ok(())
    }
}
