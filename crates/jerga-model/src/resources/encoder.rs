//! A transformer inside a model.

use std::collections::HashMap;
use std::sync::Arc;

use jerga_encoder::{LayerSelection, STATE_SCALE, Shape, Transformer, Weights, families};
use jerga_kernels::{Packing, Precision, Tensor};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Archive, Damage, Fingerprint, Link};

/// A tensor for each of some posts, by their [`post_key`].
pub type PostTensors = HashMap<u64, Tensor>;

/// Equal for posts with the same words.
pub fn post_key(words: &[&str]) -> u64 {
    words.iter().fold(0, |seed, word| xxh3_64_with_seed(word.as_bytes(), seed))
}

struct CachedStates {
    selection: LayerSelection,
    posts: PostTensors,
}

/// A transformer, and any of its states that are cached. Cloning shares them.
#[derive(Clone)]
pub struct Encoder {
    name: String,
    transformer: Arc<Transformer>,
    cached: Option<Arc<CachedStates>>,
    link: Option<Link>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EncoderHeader {
    pub(crate) name: String,
    family: Option<String>,
    pub(crate) shape: Shape,
    /// Where it is, if the file does not hold it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) link: Option<Link>,
    /// What a linked encoder is quantised to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) precision: Option<Precision>,
}

impl Encoder {
    /// `name` says where it came from.
    pub fn new(name: String, transformer: Transformer) -> Self {
        Self { name, transformer: Arc::new(transformer), cached: None, link: None }
    }

    /// Where it came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn renamed(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// The checkpoint that a model file names, if it does not hold the encoder.
    pub fn link(&self) -> Option<&Link> {
        self.link.as_ref()
    }

    pub(crate) fn with_link(self, link: Option<Link>) -> Self {
        Self { link, ..self }
    }

    /// That of its layers.
    pub fn precision(&self) -> Precision {
        if self.transformer.weights().is_quantized() { Precision::Int8 } else { Precision::F32 }
    }

    /// Its network.
    pub fn transformer(&self) -> &Transformer {
        &self.transformer
    }

    /// Equal for an encoder and its clones, while they live.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.transformer).addr()
    }

    /// Returns the encoder with the states of `posts` cached, as `selection` takes them.
    #[must_use]
    pub fn with_cached_states(&self, selection: &LayerSelection, posts: PostTensors) -> Self {
        Self { cached: Some(Arc::new(CachedStates { selection: selection.clone(), posts })), ..self.clone() }
    }

    /// Equal for encoders with the same weights.
    pub fn fingerprint(&self) -> u128 {
        let Weights { family, shape, tensors } = self.transformer.weights();
        Fingerprint::default().value(&family.name()).value(shape).tensors(tensors).finish()
    }

    /// The width of a word's state.
    pub fn width(&self, selection: &LayerSelection) -> usize {
        selection.layers.len() * self.transformer.shape().width
    }

    fn cached_states(&self, selection: &LayerSelection, post: &[&str]) -> Option<&[u8]> {
        let cached = self.cached.as_ref().filter(|cached| cached.selection == *selection)?;
        cached.posts.get(&post_key(post)).map(Tensor::bytes)
    }

    /// Whether it has the states of all `posts` cached, as `selection` takes them.
    pub fn has_cached_states(&self, selection: &LayerSelection, posts: &[Vec<&str>]) -> bool {
        posts.iter().all(|post| self.cached_states(selection, post).is_some())
    }

    /// `[rows, width]`: the state of each row of `packing`, the layout of `posts`.
    pub fn states(&self, selection: &LayerSelection, posts: &[Vec<&str>], packing: &Packing) -> Vec<f32> {
        let width = self.width(selection);
        let cached: Vec<_> = posts.iter().map(|post| self.cached_states(selection, post)).collect();
        let missing = posts.iter().zip(&cached).filter(|(_, cached)| cached.is_none());
        let computed = self.transformer.states(&missing.map(|(post, _)| post.clone()).collect::<Vec<_>>(), selection);
        let mut computed = &computed[..];
        let mut states = vec![0.0; packing.rows() * width];
        for (number, (post, cached)) in posts.iter().zip(cached).enumerate() {
            let bytes = cached.or_else(|| computed.split_off(..post.len() * width)).unwrap_or_default();
            for (row, bytes) in packing.rows_of(number).zip(bytes.chunks(width)) {
                let values = states[row * width..].iter_mut().zip(bytes);
                values.for_each(|(value, &byte)| *value = f32::from(byte as i8) * STATE_SCALE);
            }
        }
        states
    }

    pub(crate) fn header(&self) -> EncoderHeader {
        let Weights { family, shape, .. } = self.transformer.weights();
        let precision = self.link.as_ref().map(|_| self.precision());
        EncoderHeader {
            name: self.name.clone(),
            family: Some(family.name().to_owned()),
            shape: shape.clone(),
            link: self.link.clone(),
            precision,
        }
    }

    pub(crate) fn tensors(&self, prefix: String) -> impl Iterator<Item = (String, Tensor)> {
        let tensors = self.transformer.weights().tensors.iter().filter(|_| self.link.is_none());
        tensors.map(move |(name, tensor)| (format!("{prefix}.{name}"), tensor.clone()))
    }

    pub(crate) fn load<H>(archive: &Archive<H>, prefix: &str, header: &EncoderHeader) -> Result<Self, Damage> {
        let own = |(name, tensor): (&String, &Tensor)| {
            Some((name.strip_prefix(prefix)?.strip_prefix('.')?.to_owned(), tensor.clone()))
        };
        let tensors = archive.tensors.iter().filter_map(own).collect();
        let family = header.family.as_deref().map_or(Ok(families::DEFAULT), families::find);
        let transformer =
            family.and_then(|family| Transformer::new(Weights { family, shape: header.shape.clone(), tensors }));
        Ok(Self::new(header.name.clone(), transformer.map_err(|error| Damage::Encoder(error.into()))?))
    }
}
