//! ModernBERT and mmBERT: rotary positions, local layers, a gated feed-forward block, and normalisation before each block.
//!
//! The normalisation after the last layer is left out, so every layer's states are of one kind.

use serde::Deserialize;

use super::{Family, parse, require};
use crate::{Error, Linear, Norm, Op, Positions, Shape, Weight};

pub(super) const FAMILY: Family = Family {
    model_types: &["modernbert"],
    prefixes: &["model"],
    needs_biases: false,
    shape,
    import: |_, checkpoint, weights| {
        let Shape { pieces, width, .. } = weights.shape;
        weights.tensors.insert("pieces".into(), checkpoint.matrix("embeddings.tok_embeddings", [pieces, width])?);
        weights.set("norm", &checkpoint.layer_norm("embeddings.norm", width)?, width);
        checkpoint.import_layers(weights, "layers", modules)
    },
    // The first layer's input has just been normalised.
    layer: |number| {
        if number == 0 {
            &[Op::Residual(ATTENTION_ALONE), FEED_FORWARD]
        } else {
            &[Op::Residual(ATTENTION), FEED_FORWARD]
        }
    },
};

const ATTENTION: &[Op] =
    &[Op::LayerNorm(Norm::Attention), Op::Linear(Linear::Qkv), Op::SelfAttention, Op::Linear(Linear::AttentionOutput)];
const ATTENTION_ALONE: &[Op] = ATTENTION.split_at(1).1;
const FEED_FORWARD: Op = Op::Residual(&[
    Op::LayerNorm(Norm::FeedForward),
    Op::Linear(Linear::GatedIn),
    Op::GatedGelu,
    Op::Linear(Linear::FeedForwardOut),
]);

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    local_attention: usize,
    norm_eps: Option<f32>,
    hidden_activation: Option<String>,
    global_attn_every_n_layers: Option<usize>,
    global_rope_theta: Option<f32>,
    local_rope_theta: Option<f32>,
    /// `transformers` 5 writes these two in place of the three above.
    layer_types: Option<Vec<String>>,
    rope_parameters: Option<RopeOfLayers>,
}

#[derive(Deserialize)]
struct RopeOfLayers {
    full_attention: Rope,
    sliding_attention: Rope,
}

#[derive(Deserialize)]
struct Rope {
    rope_theta: f32,
    rope_type: Option<String>,
}

impl Config {
    fn positions(&self) -> Result<Positions, Error> {
        let mut global_every = self.global_attn_every_n_layers.unwrap_or(3);
        if let Some(types) = &self.layer_types {
            let is_global = |kind: &String| kind == "full_attention";
            global_every = 1 + types.iter().skip(1).take_while(|kind| !is_global(kind)).count();
            let is_regular =
                types.iter().enumerate().all(|(layer, kind)| is_global(kind) == layer.is_multiple_of(global_every));
            require(
                "layer_types",
                (!is_regular).then(|| types.join(", ")),
                "full attention at even steps from the first",
            )?;
        }
        let mut global_theta = self.global_rope_theta.unwrap_or(160_000.0);
        let mut local_theta = self.local_rope_theta.unwrap_or(global_theta);
        if let Some(RopeOfLayers { full_attention, sliding_attention }) = &self.rope_parameters {
            for rope in [full_attention, sliding_attention] {
                require("rope_type", rope.rope_type.as_ref(), "default")?;
            }
            global_theta = full_attention.rope_theta;
            local_theta = sliding_attention.rope_theta;
        }
        Ok(Positions::Rotary { global_every, global_theta, local_theta, reach: self.local_attention / 2 })
    }
}

fn shape(json: &[u8]) -> Result<Shape, Error> {
    let config: Config = parse(json)?;
    require("hidden_activation", config.hidden_activation.as_ref(), "gelu")?;
    Ok(Shape {
        pieces: config.vocab_size,
        positions: config.max_position_embeddings,
        width: config.hidden_size,
        inner: config.intermediate_size,
        heads: config.num_attention_heads,
        layers: config.num_hidden_layers,
        epsilon: config.norm_eps.unwrap_or(1e-5),
        narrow_inputs: None,
        position_encoding: config.positions()?,
    })
}

fn modules(weight: Weight) -> &'static [&'static str] {
    match weight {
        Weight::Matrix(linear) | Weight::Bias(linear) => match linear {
            Linear::Qkv => &["attn.Wqkv"],
            Linear::AttentionOutput => &["attn.Wo"],
            Linear::FeedForwardIn | Linear::GatedIn => &["mlp.Wi"],
            Linear::FeedForwardOut => &["mlp.Wo"],
        },
        Weight::Norm(Norm::Attention) => &["attn_norm"],
        Weight::Norm(Norm::FeedForward) => &["mlp_norm"],
    }
}
