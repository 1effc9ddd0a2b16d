//! A transformer's sizes.

use serde::{Deserialize, Serialize};

use crate::Error;

/// The sizes of a transformer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// The number of word pieces.
    pub pieces: usize,
    /// The most pieces in a sequence.
    pub positions: usize,
    /// The width of a piece's state.
    pub width: usize,
    /// The width inside a feed-forward block.
    pub inner: usize,
    /// The number of attention heads.
    pub heads: usize,
    /// The number of layers.
    pub layers: usize,
    /// What layer normalisation adds to a variance.
    pub epsilon: f32,
}

impl Shape {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let fits = (8..=1 << 16).contains(&self.positions)
            && [self.width, self.inner].iter().all(|size| (1..=1 << 15).contains(size))
            && self.width.checked_rem(self.heads) == Some(0)
            && self.layers <= 128
            && self.epsilon > 0.0;
        if fits { Ok(()) } else { Err(Error::Sizes(self.clone())) }
    }
}
