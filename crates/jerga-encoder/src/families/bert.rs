//! BERT: learnt positions, and layer normalisation after each residual connection.

use jerga_kernels::add_scaled;
use serde::Deserialize;

use super::Family;
use crate::checkpoint::CheckpointTensors;
use crate::{Error, Linear, Norm, Op, Shape, Weight, Weights};

pub(super) const FAMILY: Family = Family {
    model_types: &["bert"],
    shape: |config| Config::parse(config)?.shape(0),
    import: |config, checkpoint, weights| Config::parse(config)?.import(0, checkpoint, weights),
    layer: LAYER,
};

pub(super) const LAYER: &[Op] = &[
    Op::Residual(&[Op::Linear(Linear::Qkv), Op::SelfAttention, Op::Linear(Linear::AttentionOutput), Op::Dropout]),
    Op::LayerNorm(Norm::Attention),
    Op::Residual(&[Op::Linear(Linear::FeedForwardIn), Op::Gelu, Op::Linear(Linear::FeedForwardOut), Op::Dropout]),
    Op::LayerNorm(Norm::FeedForward),
];

#[derive(Deserialize)]
pub(super) struct Config {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: Option<f32>,
    pub(super) pad_token_id: Option<usize>,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
}

fn require(key: &'static str, found: Option<&str>, supported: &'static str) -> Result<(), Error> {
    match found {
        Some(found) if found != supported => Err(Error::Unsupported { key, found: found.to_owned(), supported }),
        _ => Ok(()),
    }
}

/// The modules of a checkpoint's layer that `weight` is made of.
fn modules(weight: Weight) -> &'static [&'static str] {
    match weight {
        Weight::Matrix(linear) | Weight::Bias(linear) => match linear {
            Linear::Qkv => &["attention.self.query", "attention.self.key", "attention.self.value"],
            Linear::AttentionOutput => &["attention.output.dense"],
            Linear::FeedForwardIn => &["intermediate.dense"],
            Linear::FeedForwardOut => &["output.dense"],
        },
        Weight::Norm(Norm::Attention) => &["attention.output.LayerNorm"],
        Weight::Norm(Norm::FeedForward) => &["output.LayerNorm"],
    }
}

impl Config {
    pub(super) fn parse(json: &[u8]) -> Result<Self, Error> {
        let config: Self = serde_json::from_slice(json).map_err(Error::Config)?;
        require("hidden_act", config.hidden_act.as_deref(), "gelu")?;
        require("position_embedding_type", config.position_embedding_type.as_deref(), "absolute")?;
        Ok(config)
    }

    /// A sequence starts at the row `first_position` of the table of positions.
    pub(super) fn shape(&self, first_position: usize) -> Result<Shape, Error> {
        Ok(Shape {
            pieces: self.vocab_size,
            positions: self.max_position_embeddings.saturating_sub(first_position),
            width: self.hidden_size,
            inner: self.intermediate_size,
            heads: self.num_attention_heads,
            layers: self.num_hidden_layers,
            epsilon: self.layer_norm_eps.unwrap_or(1e-12),
        })
    }

    pub(super) fn import(
        &self,
        first_position: usize,
        checkpoint: &CheckpointTensors,
        weights: &mut Weights,
    ) -> Result<(), Error> {
        let Shape { pieces, width, positions, .. } = weights.shape;
        let table = |name, rows| checkpoint.get(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        weights.tensors.insert("pieces".into(), table("word", pieces)?);

        // Every piece is in the first segment, so that segment's vector is added to each position once.
        let end = first_position + positions;
        let mut position_table = table("position", end)?.rows(first_position..end).to_floats();
        let segment = table("token_type", self.type_vocab_size.max(1))?.rows(0..1).to_floats();
        position_table.chunks_mut(width).for_each(|position| add_scaled(position, 1.0, &segment));
        weights.set("positions", &position_table, width);

        weights.set("norm", &checkpoint.layer_norm("embeddings.LayerNorm", width)?, width);
        checkpoint.import_layers(weights, "encoder.layer", modules)
    }
}
