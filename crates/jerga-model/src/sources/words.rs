//! Word vectors: a fixed table for each language and for word pieces, or else one table that is learnt.

use std::f32::consts::PI;

use jerga_kernels::{Precision, dot};
use jerga_text::names::Keys;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Forward, Placement, Source};
use crate::featurizer::embedding_row;
use crate::{Block, Featurizer, Init, InvalidSetting, Member, Parameter, ParameterSpec, Rows, VectorTable, Vocabulary};

/// The learnt table.
pub const EMBEDDING: Parameter = Parameter::word(0, "words.embedding");

const LEARNT_BLOCK: &str = "words";

/// The bound on each value in the hashed vector of a word that no table has.
const HASHED_RANGE: f32 = 0.1;

/// The vector of a word that no table has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnknownWords {
    /// Small values that follow from its spelling.
    Hashed,
    /// One draw from the standard normal distribution, for all such words.
    Shared,
}

/// `[model.words]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Words {
    pub norm: f64,
    pub learned_size: usize,
    pub pieces_size: usize,
    pub unknown: UnknownWords,
}

impl Source for Words {
    fn defaults() -> &'static str {
        r#"
[model.words]
norm = 16.0                 # the length that fixed word vectors are scaled to; 0 leaves them as they are
learned_size = 100          # the width of the table that is learnt with neither fixed vectors nor word pieces
pieces_size = 0             # the width of the word pieces taken from the encoder's input table; 0 for none
unknown = "hashed"          # a word with no vector gets values "hashed" from its spelling, or one "shared" vector
"#
    }

    fn validate(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("model.words.norm", self.norm, 0.0..=1000.0)?;
        InvalidSetting::check_range("model.words.learned_size", self.learned_size, 1..=1024)?;
        InvalidSetting::check_range("model.words.pieces_size", self.pieces_size, 0..=4096)
    }

    fn placement(&self) -> Placement {
        Placement::Attended
    }

    fn is_enabled(&self, _: &Featurizer) -> bool {
        true
    }

    fn parameters(&self, featurizer: &Featurizer) -> Vec<ParameterSpec> {
        let learnt = |words: &Vocabulary| EMBEDDING.spec(Init::Embedding, [words.size() + 1, self.learned_size]);
        featurizer.words.iter().map(learnt).collect()
    }

    fn blocks(&self, featurizer: &Featurizer) -> Vec<Block> {
        let fixed = |table: &VectorTable| Block { name: table.name().into(), width: table.width(), is_frozen: true };
        match featurizer.words {
            Some(_) => vec![Block { name: LEARNT_BLOCK.into(), width: self.learned_size, is_frozen: false }],
            None => featurizer.tables.iter().map(fixed).collect(),
        }
    }

    fn forward(&self, member: &Member, _: Precision) -> Forward {
        if let Some(words) = member.featurizer().words.clone() {
            let embedding = member.matrix(EMBEDDING);
            return Forward::Word(Box::new(move |forms| embedding.select(&learnt_rows(&words, forms))));
        }
        let settings = self.clone();
        let tables = member.featurizer().tables.clone();
        Forward::Word(Box::new(move |forms| settings.fixed_vectors(&tables, forms)))
    }
}

/// The row of each of `forms` in the learnt table of `words`.
pub fn learnt_rows(words: &Vocabulary, forms: &[&str]) -> Vec<u32> {
    forms.iter().map(|form| embedding_row(words.look_up(form))).collect()
}

/// The names of the blocks that have a vector for `form`.
pub fn found_in<'a>(featurizer: &'a Featurizer, form: &str) -> Vec<&'a str> {
    let fixed = featurizer.tables.iter().filter(|table| table.contains(form)).map(VectorTable::name);
    let learnt = featurizer.words.as_ref().and_then(|words| words.look_up(form)).map(|_| LEARNT_BLOCK);
    fixed.chain(learnt).collect()
}

/// The `index`th number from -1 to 1 that follows from `seed`.
fn uniform(seed: u64, index: u32) -> f32 {
    (xxh3_64_with_seed(&index.to_le_bytes(), seed) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

impl Words {
    /// For each of `forms`, its vector in each of `tables`, side by side. A table that lacks the word gives zeros.
    /// If all do, see [`UnknownWords`].
    pub fn fixed_vectors(&self, tables: &[VectorTable], forms: &[&str]) -> Rows {
        let width = tables.iter().map(VectorTable::width).sum();
        let mut values = vec![0.0; forms.len() * width];
        for (form, row) in forms.iter().zip(values.chunks_mut(width)) {
            let mut start = 0;
            let mut is_known = false;
            for table in tables {
                let vector = &mut row[start..start + table.width()];
                is_known |= table.look_up(form, vector);
                self.scale(vector);
                start += table.width();
            }
            if !is_known {
                self.fill_unknown(form, row);
            }
        }
        Rows { values, width }
    }

    fn scale(&self, vector: &mut [f32]) {
        let norm = self.norm as f32;
        let length = dot(vector, vector).sqrt();
        if norm > 0.0 && length > 0.0 {
            vector.iter_mut().for_each(|value| *value *= norm / length);
        }
    }

    fn fill_unknown(&self, form: &str, vector: &mut [f32]) {
        let seed = xxh3_64(form.as_bytes());
        for (index, value) in (0u32..).zip(vector) {
            *value = match self.unknown {
                UnknownWords::Hashed => uniform(seed, index) * HASHED_RANGE,
                // The Box-Muller transform.
                UnknownWords::Shared => {
                    (-2.0 * ((1.0 - uniform(0, index)) / 2.0).ln()).sqrt() * (PI * uniform(1, index)).cos()
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::VectorTableBuilder;

    #[test]
    fn a_known_word_is_scaled_and_unknown_words_share_a_vector_or_have_their_own() {
        let mut table = VectorTableBuilder::default();
        table.add("lima", &[0.0, 3.0, 0.0]);
        let tables = [table.finish("es".into(), 3)];
        let vectors = |unknown| {
            let settings = Words { norm: 8.0, learned_size: 1, pieces_size: 0, unknown };
            settings.fixed_vectors(&tables, &["Lima", "Ab", "a-1"]).values
        };
        let shared = vectors(UnknownWords::Shared);
        assert!(shared[0] == 0.0 && (shared[1] - 8.0).abs() < 1e-5);
        assert!(shared[3..6] == shared[6..] && shared[3..].iter().any(|value| value.abs() > 0.5));
        let hashed = vectors(UnknownWords::Hashed);
        assert!(hashed[3..6] != hashed[6..] && hashed[3..].iter().all(|value| value.abs() <= HASHED_RANGE));
    }
}
