//! One language's fixed word vectors, as bytes with a scale for each row.

use std::collections::BTreeMap;

use jerga_text::names::Keys;
use safetensors::Dtype;

use super::archive::{Archive, Tensor, fingerprint};
use super::vocabulary::Vocabulary;
use crate::error::Cause;

/// Word vectors. Cloning shares them.
#[derive(Clone)]
pub struct VectorTable {
    name: String,
    words: Vocabulary,
    /// `[words, dimensions]`
    values: Tensor,
    /// `[words]`
    scales: Tensor,
}

impl VectorTable {
    /// What the table is called in explanations.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The words that have a vector.
    pub fn words(&self) -> &Vocabulary {
        &self.words
    }

    /// The length of a vector.
    pub fn dimensions(&self) -> usize {
        self.values.dimensions()[1]
    }

    /// Equal for tables with the same content.
    pub fn fingerprint(&self) -> u128 {
        fingerprint(&self.name, &self.tensors("").collect())
    }

    /// Writes the vector of `word`, or of its lower case, and says whether there was one.
    pub fn look_up(&self, word: &str, vector: &mut [f32]) -> bool {
        let Some(row) = self.words.look_up(word) else { return false };
        let scale = f32::from_le_bytes(self.scales.bytes().as_chunks().0[row]);
        for (value, &byte) in vector.iter_mut().zip(&self.values.bytes()[row * self.dimensions()..]) {
            *value = f32::from(byte as i8) * scale;
        }
        true
    }

    pub(super) fn tensors(&self, prefix: &str) -> impl Iterator<Item = (String, Tensor)> + use<> {
        let own =
            [(format!("{prefix}.values"), self.values.clone()), (format!("{prefix}.scales"), self.scales.clone())];
        own.into_iter().chain(self.words.tensors(&format!("{prefix}.words")))
    }

    pub(super) fn load<H>(archive: &Archive<H>, prefix: &str, name: &str) -> Result<Self, Cause> {
        let words = Vocabulary::load(archive, &format!("{prefix}.words"))?;
        let values = archive.tensor(&format!("{prefix}.values"), Dtype::I8, 2)?;
        let scales = archive.tensor(&format!("{prefix}.scales"), Dtype::F32, 1)?;
        if [values.dimensions()[0], scales.dimensions()[0]] != [words.size(); 2]
            || !(1..=1 << 16).contains(&values.dimensions()[1])
        {
            return Err(Cause::damaged(format!("the sizes of {prefix} do not agree")));
        }
        Ok(Self { name: name.to_owned(), words, values, scales })
    }
}

/// Gathers vectors in any order.
#[derive(Default)]
pub struct VectorTableBuilder {
    rows: BTreeMap<String, (f32, Vec<u8>)>,
}

impl VectorTableBuilder {
    /// Adds a word's vector, unless the word has one already.
    pub fn add(&mut self, word: &str, vector: &[f32]) {
        let scale = vector.iter().fold(0.0f32, |largest, value| largest.max(value.abs())) / 127.0;
        let bytes = vector.iter().map(|value| (value / scale).round() as i8 as u8).collect();
        self.rows.entry(word.to_owned()).or_insert((scale, bytes));
    }

    /// The table. Every vector added had `dimensions` values.
    pub fn finish(self, name: String, dimensions: usize) -> VectorTable {
        let words = Vocabulary::new(self.rows.keys().map(String::as_str));
        let (scales, rows): (Vec<f32>, Vec<Vec<u8>>) = self.rows.into_values().unzip();
        let values = Tensor::new(Dtype::I8, vec![rows.len(), dimensions], rows.concat());
        VectorTable { name, words, values, scales: Tensor::from_floats(&scales, &[rows.len()]) }
    }
}
