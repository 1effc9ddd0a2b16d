//! BERT and ELECTRA: learnt positions, and layer normalisation after each residual connection.
//!
//! A small ELECTRA has narrow input tables. Some BERTs, such as TwHIN-BERT, learn distances in place of positions.

use std::ops::Range;

use jerga_kernels::add_scaled;
use serde::Deserialize;

use super::{Family, parse, require};
use crate::tensors::CheckpointTensors;
use crate::{Error, Linear, Norm, Op, Positions, RelativeTables, Shape, Weight, Weights};

pub(super) const FAMILY: Family = Family {
    model_types: &["bert", "electra"],
    prefixes: &["bert", "electra"],
    needs_biases: true,
    shape: |config| Config::parse(config)?.shape(0),
    import: |config, checkpoint, weights| Config::parse(config)?.import(0, checkpoint, weights),
    layer: |_| LAYER,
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
    embedding_size: Option<usize>,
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

/// The modules of a checkpoint's layer that `weight` is made of.
pub(super) fn modules(weight: Weight) -> &'static [&'static str] {
    match weight {
        Weight::Matrix(linear) | Weight::Bias(linear) => match linear {
            Linear::Qkv => &["attention.self.query", "attention.self.key", "attention.self.value"],
            Linear::AttentionOutput => &["attention.output.dense"],
            Linear::FeedForwardIn | Linear::GatedIn => &["intermediate.dense"],
            Linear::FeedForwardOut => &["output.dense"],
        },
        Weight::Norm(Norm::Attention) => &["attention.output.LayerNorm"],
        Weight::Norm(Norm::FeedForward) => &["output.LayerNorm"],
    }
}

impl Config {
    pub(super) fn parse(json: &[u8]) -> Result<Self, Error> {
        let config: Self = parse(json)?;
        require("hidden_act", config.hidden_act.as_deref(), "gelu")?;
        if config.relative_tables() == 0 {
            require("position_embedding_type", config.position_embedding_type.as_deref(), "absolute")?;
        }
        Ok(config)
    }

    /// How many of the two [`RelativeTables`] a layer has.
    fn relative_tables(&self) -> usize {
        match self.position_embedding_type.as_deref() {
            Some("relative_key") => 1,
            Some("relative_key_query") => 2,
            _ => 0,
        }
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
            narrow_inputs: self.embedding_size.filter(|&size| size != self.hidden_size),
            position_encoding: match self.relative_tables() {
                0 => Positions::Absolute,
                _ => Positions::Relative { span: self.max_position_embeddings, longest: None, scale_factor: 1 },
            },
        })
    }

    pub(super) fn import(
        &self,
        first_position: usize,
        checkpoint: &CheckpointTensors,
        weights: &mut Weights,
    ) -> Result<(), Error> {
        let end = first_position + weights.shape.positions;
        let position_rows = (self.relative_tables() == 0).then_some(first_position..end);
        import_inputs(checkpoint, weights, position_rows, self.type_vocab_size.max(1))?;
        if let Some(inputs) = weights.shape.narrow_inputs {
            let width = weights.shape.width;
            weights.tensors.insert("projection".into(), checkpoint.matrix("embeddings_project", [width, inputs])?);
            weights.set("projection.bias", &checkpoint.bias("embeddings_project", width)?, width);
        }
        let size = weights.shape.head_width();
        for layer in 0..weights.shape.layers {
            for name in RelativeTables::names(layer).into_iter().take(self.relative_tables()) {
                let module = format!("encoder.layer.{layer}.attention.self.distance_embedding");
                let table = checkpoint.matrix(&module, [2 * self.max_position_embeddings - 1, size])?;
                // A first row that no distance reaches puts the distance 0 at the row `span`.
                weights.set(name, &[vec![0.0; size], table.to_floats()].concat(), size);
            }
        }
        checkpoint.import_layers(weights, "encoder.layer", modules)
    }
}

/// Adds the input tables and their normalisation. The checkpoint's table of positions ends with `position_rows`, if it
/// is used. It has a vector for each of that many `segments`, or for none.
pub(super) fn import_inputs(
    checkpoint: &CheckpointTensors,
    weights: &mut Weights,
    position_rows: Option<Range<usize>>,
    segments: usize,
) -> Result<(), Error> {
    let width = weights.shape.input_width();
    let table = |name, rows| checkpoint.matrix(&format!("embeddings.{name}_embeddings"), [rows, width]);
    weights.tensors.insert("pieces".into(), table("word", weights.shape.pieces)?);
    weights.set("norm", &checkpoint.layer_norm("embeddings.LayerNorm", width)?, width);

    let mut positions = match position_rows {
        Some(rows) => table("position", rows.end)?.rows(rows).to_floats(),
        None if segments == 0 => return Ok(()),
        None => vec![0.0; weights.shape.positions * width],
    };
    if segments > 0 {
        // Every piece is in the first segment, so that segment's vector is added to each position once.
        let segment = table("token_type", segments)?.rows(0..1).to_floats();
        positions.chunks_mut(width).for_each(|position| add_scaled(position, 1.0, &segment));
    }
    weights.set("positions", &positions, width);
    Ok(())
}
