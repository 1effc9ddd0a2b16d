//! DistilBERT: BERT under other names, and with no segments.

use serde::Deserialize;

use super::{Family, bert, parse, require};
use crate::{Error, Linear, Norm, Positions, Shape, Weight};

pub(super) const FAMILY: Family = Family {
    model_types: &["distilbert"],
    prefixes: &["distilbert"],
    needs_biases: true,
    shape,
    import: |_, checkpoint, weights| {
        bert::import_inputs(checkpoint, weights, Some(0..weights.shape.positions), 0)?;
        checkpoint.import_layers(weights, "transformer.layer", modules)
    },
    layer: |_| bert::LAYER,
};

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    dim: usize,
    hidden_dim: usize,
    n_heads: usize,
    n_layers: usize,
    activation: Option<String>,
}

fn shape(json: &[u8]) -> Result<Shape, Error> {
    let config: Config = parse(json)?;
    require("activation", config.activation, "gelu")?;
    Ok(Shape {
        pieces: config.vocab_size,
        positions: config.max_position_embeddings,
        width: config.dim,
        inner: config.hidden_dim,
        heads: config.n_heads,
        layers: config.n_layers,
        epsilon: 1e-12,
        narrow_inputs: None,
        position_encoding: Positions::Absolute,
    })
}

fn modules(weight: Weight) -> &'static [&'static str] {
    match weight {
        Weight::Matrix(linear) | Weight::Bias(linear) => match linear {
            Linear::Qkv => &["attention.q_lin", "attention.k_lin", "attention.v_lin"],
            Linear::AttentionOutput => &["attention.out_lin"],
            Linear::FeedForwardIn | Linear::GatedIn => &["ffn.lin1"],
            Linear::FeedForwardOut => &["ffn.lin2"],
        },
        Weight::Norm(Norm::Attention) => &["sa_layer_norm"],
        Weight::Norm(Norm::FeedForward) => &["output_layer_norm"],
    }
}
