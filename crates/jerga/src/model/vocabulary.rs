//! A sorted word list that is searched where it lies.

use safetensors::Dtype;

use super::archive::{Archive, Tensor};
use crate::error::Cause;

/// Distinct words in byte order. A word's number is its place in that order.
#[derive(Clone)]
pub struct Vocabulary {
    /// The words' bytes, run together.
    text: Tensor,
    /// Where each word ends in `text`.
    ends: Tensor,
}

impl Vocabulary {
    /// The vocabulary of `words`, which are sorted and distinct.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut text, mut ends) = (Vec::new(), Vec::new());
        for word in words {
            text.extend(word.bytes());
            ends.extend((text.len() as u32).to_le_bytes());
        }
        Self {
            ends: Tensor::new(Dtype::U32, vec![ends.len() / 4], ends),
            text: Tensor::new(Dtype::U8, vec![text.len()], text),
        }
    }

    /// The number of words.
    pub fn size(&self) -> usize {
        self.ends.bytes().len() / 4
    }

    /// The number of `word`, or else of `word` in lower case.
    pub fn look_up(&self, word: &str) -> Option<usize> {
        self.find(word).or_else(|| self.find(&word.to_lowercase()))
    }

    /// The number of exactly `word`.
    pub fn find(&self, word: &str) -> Option<usize> {
        let (text, ends) = (self.text.bytes(), self.ends.bytes().as_chunks().0);
        let end = |number: usize| u32::from_le_bytes(ends[number]) as usize;
        let (mut low, mut high) = (0, ends.len());
        while low < high {
            let middle = low.midpoint(high);
            match text.get(middle.checked_sub(1).map_or(0, end)..end(middle))?.cmp(word.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub(super) fn tensors(&self, prefix: &str) -> [(String, Tensor); 2] {
        [(format!("{prefix}.text"), self.text.clone()), (format!("{prefix}.ends"), self.ends.clone())]
    }

    pub(super) fn load<H>(archive: &Archive<H>, prefix: &str) -> Result<Self, Cause> {
        let text = archive.tensor(&format!("{prefix}.text"), Dtype::U8, 1)?;
        Ok(Self { text, ends: archive.tensor(&format!("{prefix}.ends"), Dtype::U32, 1)? })
    }
}
