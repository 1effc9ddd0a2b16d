//! A transformer's sizes.

use serde::{Deserialize, Serialize};

use crate::{Error, Positions};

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
    /// The width of the input tables, if they are narrower than the layers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrow_inputs: Option<usize>,
    /// See [`Positions`].
    #[serde(default, skip_serializing_if = "Positions::is_absolute")]
    pub position_encoding: Positions,
}

impl Shape {
    /// The width of the input tables.
    pub fn input_width(&self) -> usize {
        self.narrow_inputs.unwrap_or(self.width)
    }

    /// The width of an attention head.
    pub fn head_width(&self) -> usize {
        self.width / self.heads
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let fits = (8..=1 << 16).contains(&self.positions)
            && [self.width, self.inner, self.input_width()].iter().all(|size| (1..=1 << 15).contains(size))
            && self.width.checked_rem(self.heads) == Some(0)
            && self.layers <= 128
            && self.epsilon > 0.0
            && self.position_encoding.is_valid(self.head_width());
        if fits { Ok(()) } else { Err(Error::Sizes(self.clone().into())) }
    }
}
