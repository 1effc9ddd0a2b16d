//! The transformer whose states a network reads.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jerga_encoder::{Reading, Shape, Transformer, Weights};
use jerga_kernels::{Packing, Tensor};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::archive::{Archive, fingerprint};
use crate::error::Cause;

/// What has been worked out for some posts, by their [`post_key`].
pub type Known = HashMap<u64, Tensor>;

/// Equal for posts with the same words.
pub fn post_key(words: &[&str]) -> u64 {
    words.iter().fold(0, |seed, word| xxh3_64_with_seed(word.as_bytes(), seed))
}

/// A transformer, and any of its states that are known already. Cloning shares them.
#[derive(Clone)]
pub struct Encoder {
    name: String,
    transformer: Arc<Transformer>,
    known: Arc<(Reading, Known)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EncoderHeader {
    name: String,
    shape: Shape,
}

impl Encoder {
    /// `name` says where it came from.
    pub fn new(name: String, transformer: Transformer) -> Self {
        Self { name, transformer: Arc::new(transformer), known: Arc::default() }
    }

    /// Where it came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its network.
    pub fn transformer(&self) -> &Transformer {
        &self.transformer
    }

    /// Whether `other` is a clone of it.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.transformer, &other.transformer)
    }

    /// The same encoder, which will not work out the `known` states again.
    #[must_use]
    pub fn knowing(&self, reading: &Reading, known: Known) -> Self {
        Self { known: Arc::new((reading.clone(), known)), ..self.clone() }
    }

    /// Equal for encoders with the same weights.
    pub fn fingerprint(&self) -> u128 {
        fingerprint(&format!("{:?}", self.transformer.shape()), &self.transformer.weights().tensors)
    }

    /// The width of a word's state.
    pub fn width(&self, reading: &Reading) -> usize {
        reading.layers.len() * self.transformer.shape().width
    }

    /// `[rows, width]`: the state of each row of `packing`, the layout of `posts`.
    pub fn states(&self, reading: &Reading, posts: &[Vec<&str>], packing: &Packing) -> Vec<f32> {
        let known = |post: &[&str]| self.known.1.get(&post_key(post)).filter(|_| self.known.0 == *reading);
        let missing: Vec<_> = posts.iter().filter(|post| known(post).is_none()).cloned().collect();
        let (computed, width) = (self.transformer.states(&missing, reading), self.width(reading));
        let (mut computed, mut states) = (&computed[..], vec![0.0; packing.rows() * width]);
        for (number, post) in posts.iter().enumerate() {
            let bytes = known(post).map(Tensor::bytes).or_else(|| computed.split_off(..post.len() * width));
            for (row, bytes) in packing.rows_of(number).zip(bytes.unwrap_or_default().chunks(width)) {
                let values = states[row * width..].iter_mut().zip(bytes);
                values.for_each(|(value, &byte)| *value = f32::from(byte as i8) * Reading::STEP);
            }
        }
        states
    }

    pub(super) fn header(&self) -> EncoderHeader {
        EncoderHeader { name: self.name.clone(), shape: self.transformer.shape().clone() }
    }

    pub(super) fn tensors(&self, prefix: String) -> impl Iterator<Item = (String, Tensor)> {
        self.transformer
            .weights()
            .tensors
            .iter()
            .map(move |(name, tensor)| (format!("{prefix}.{name}"), tensor.clone()))
    }

    pub(super) fn load<H>(archive: &Archive<H>, prefix: &str, header: &EncoderHeader) -> Result<Self, Cause> {
        let own = |(name, tensor): (&String, &Tensor)| {
            Some((name.strip_prefix(prefix)?.strip_prefix('.')?.to_owned(), tensor.clone()))
        };
        let tensors: BTreeMap<_, _> = archive.tensors.iter().filter_map(own).collect();
        let transformer = Transformer::new(Weights { shape: header.shape.clone(), tensors });
        Ok(Self::new(
            header.name.clone(),
            transformer.map_err(|fault| Cause::damaged(format!("its encoder: {fault}")))?,
        ))
    }
}
