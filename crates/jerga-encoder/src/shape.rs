//! A transformer's sizes, and the names and shapes of its weights.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The sizes of a transformer of BERT's kind.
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
    pub(crate) fn validate(&self) -> Result<(), String> {
        let fits = (8..=1 << 16).contains(&self.positions)
            && [self.width, self.inner].iter().all(|size| (1..=1 << 15).contains(size))
            && self.width.checked_rem(self.heads) == Some(0)
            && self.layers <= 128
            && self.epsilon > 0.0;
        fits.then_some(()).ok_or_else(|| format!("its sizes are out of range: {self:?}"))
    }
}

/// One of a layer's four products.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Product {
    /// To the queries, keys and values.
    Attend,
    /// From the heads' results.
    Mix,
    /// Into the feed-forward block.
    Expand,
    /// Out of it.
    Contract,
}

impl Product {
    /// All four, in order.
    pub const ALL: [Self; 4] = [Self::Attend, Self::Mix, Self::Expand, Self::Contract];

    /// `[outputs, inputs]`
    pub(crate) fn shape(self, &Shape { width, inner, .. }: &Shape) -> [usize; 2] {
        match self {
            Self::Attend => [3 * width, width],
            Self::Mix => [width, width],
            Self::Expand => [inner, width],
            Self::Contract => [width, inner],
        }
    }
}

/// One of a layer's matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// `[outputs, inputs]`
    Matrix(Product),
    /// `[1, outputs]`
    Bias(Product),
    /// `[2, width]`: the gains and biases of the normalisation after [`Product::Mix`] or [`Product::Contract`].
    Norm(Product),
}

impl Weight {
    /// Those of a layer.
    pub fn all() -> impl Iterator<Item = Self> {
        let products = Product::ALL.into_iter().flat_map(|product| [Self::Matrix(product), Self::Bias(product)]);
        products.chain([Product::Mix, Product::Contract].map(Self::Norm))
    }

    /// Its rows and columns.
    pub fn shape(self, shape: &Shape) -> [usize; 2] {
        match self {
            Self::Matrix(product) => product.shape(shape),
            Self::Bias(product) => [1, product.shape(shape)[0]],
            Self::Norm(_) => [2, shape.width],
        }
    }

    /// Its name in a layer that is counted from 0.
    pub fn name(self, layer: usize) -> String {
        format!("layers.{layer}.{self}")
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (product, ending) = match self {
            Self::Matrix(product) => (product, ""),
            Self::Bias(product) => (product, ".bias"),
            Self::Norm(product) => (product, ".norm"),
        };
        write!(f, "{}{ending}", ["attend", "mix", "expand", "contract"][*product as usize])
    }
}
