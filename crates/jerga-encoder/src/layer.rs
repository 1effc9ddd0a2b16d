//! The operations that a family builds its layer from, and their weights.

use crate::Shape;

/// One step of a layer. Each takes the output of the one before.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// A matrix multiplication and a bias.
    Linear(Linear),
    /// Multi-head attention within each sequence, over rows of a query, a key and a value.
    SelfAttention,
    /// The activation function.
    Gelu,
    /// That of the first half of each row, times the second half.
    GatedGelu,
    /// Layer normalisation.
    LayerNorm(Norm),
    /// Dropout, which acts only in fine-tuning.
    Dropout,
    /// Adds the output of these steps to their input.
    Residual(&'static [Op]),
}

/// One of a layer's linear maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linear {
    /// To the queries, keys and values.
    Qkv,
    /// From the attention heads' results.
    AttentionOutput,
    /// Into the feed-forward block.
    FeedForwardIn,
    /// Out of it.
    FeedForwardOut,
    /// Into a feed-forward block that has a gate.
    GatedIn,
}

impl Linear {
    /// `[outputs, inputs]`
    pub(crate) fn shape(self, &Shape { width, inner, .. }: &Shape) -> [usize; 2] {
        match self {
            Self::Qkv => [3 * width, width],
            Self::AttentionOutput => [width, width],
            Self::FeedForwardIn => [inner, width],
            Self::GatedIn => [2 * inner, width],
            Self::FeedForwardOut => [width, inner],
        }
    }

    /// Its name in a model file.
    fn stored_name(self) -> &'static str {
        match self {
            Self::Qkv => "attend",
            Self::AttentionOutput => "mix",
            Self::FeedForwardIn | Self::GatedIn => "expand",
            Self::FeedForwardOut => "contract",
        }
    }
}

/// One of a layer's normalisations, by the block that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Norm {
    Attention,
    FeedForward,
}

/// One of a layer's tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// `[outputs, inputs]`
    Matrix(Linear),
    /// `[1, outputs]`
    Bias(Linear),
    /// `[2, width]`: the gains, then the biases.
    Norm(Norm),
}

impl Weight {
    /// Those that `ops` use.
    pub fn all_of(ops: &[Op]) -> Vec<Self> {
        let of_one = |op: &Op| match *op {
            Op::Linear(linear) => vec![Self::Matrix(linear), Self::Bias(linear)],
            Op::LayerNorm(norm) => vec![Self::Norm(norm)],
            Op::Residual(branch) => Self::all_of(branch),
            Op::SelfAttention | Op::Gelu | Op::GatedGelu | Op::Dropout => Vec::new(),
        };
        ops.iter().flat_map(of_one).collect()
    }

    /// Its rows and columns.
    pub fn shape(self, shape: &Shape) -> [usize; 2] {
        match self {
            Self::Matrix(linear) => linear.shape(shape),
            Self::Bias(linear) => [1, linear.shape(shape)[0]],
            Self::Norm(_) => [2, shape.width],
        }
    }

    /// Its name in a model file, in a layer that is counted from 0.
    pub fn name(self, layer: usize) -> String {
        let (linear, ending) = match self {
            Self::Matrix(linear) => (linear, ""),
            Self::Bias(linear) => (linear, ".bias"),
            Self::Norm(Norm::Attention) => (Linear::AttentionOutput, ".norm"),
            Self::Norm(Norm::FeedForward) => (Linear::FeedForwardOut, ".norm"),
        };
        format!("layers.{layer}.{}{ending}", linear.stored_name())
    }
}
