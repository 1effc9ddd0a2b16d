//! A sorted word list that is searched where it lies.

use std::sync::{Arc, OnceLock};

use jerga_text::names::Keys;
use safetensors::Dtype;

use super::trie::Trie;
use crate::{Archive, Damage};
use jerga_kernels::Tensor;

/// Distinct words in byte order. A word's number is its place in that order.
#[derive(Clone)]
pub struct Vocabulary {
    /// The words' bytes, run together.
    text: Tensor,
    /// Where each word ends in `text`.
    ends: Tensor,
    trie: Arc<OnceLock<Trie>>,
}

impl Vocabulary {
    /// The vocabulary of `words`, which are sorted and distinct.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut text = Vec::new();
        let mut ends = Vec::new();
        for word in words {
            text.extend(word.bytes());
            ends.extend((text.len() as u32).to_le_bytes());
        }
        Self {
            ends: Tensor::new(Dtype::U32, vec![ends.len() / 4], ends),
            text: Tensor::new(Dtype::U8, vec![text.len()], text),
            trie: Arc::default(),
        }
    }

    /// The number of `word`, or else of `word` in lower case.
    pub fn look_up(&self, word: &str) -> Option<usize> {
        self.find(word).or_else(|| self.find(&word.to_lowercase()))
    }

    /// An index, made when first asked for. It pays for word lists that are searched for every token or character.
    pub(crate) fn trie(&self) -> &Trie {
        self.trie.get_or_init(|| Trie::new(&(0..self.size()).map(|number| self.get(number)).collect::<Vec<_>>()))
    }

    pub(crate) fn build_trie(&self) {
        self.trie();
    }

    /// The words, in order.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.size()).map(|number| str::from_utf8(self.get(number)).unwrap_or_default())
    }

    pub(crate) fn tensors(&self, prefix: &str) -> [(String, Tensor); 2] {
        [(format!("{prefix}.text"), self.text.clone()), (format!("{prefix}.ends"), self.ends.clone())]
    }

    pub(crate) fn load<H>(archive: &Archive<H>, prefix: &str) -> Result<Self, Damage> {
        let text = archive.tensor(&format!("{prefix}.text"), Dtype::U8, 1)?;
        Ok(Self { text, ends: archive.tensor(&format!("{prefix}.ends"), Dtype::U32, 1)?, trie: Arc::default() })
    }
}

impl Keys for Vocabulary {
    fn size(&self) -> usize {
        self.ends.bytes().len() / 4
    }

    fn get(&self, number: usize) -> &[u8] {
        let end = |number: usize| u32::from_le_bytes(self.ends.bytes().as_chunks().0[number]) as usize;
        self.text.bytes().get(number.checked_sub(1).map_or(0, end)..end(number)).unwrap_or_default()
    }
}
