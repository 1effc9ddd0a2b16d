//! DeBERTa-v2 and -v3: BERT's layers, whose attention also scores each query and each key against their distance.

use jerga_kernels::transformer::normalize;
use jerga_kernels::{Matrix, matmul};
use serde::Deserialize;
use serde_json::Value;

use super::{Family, bert, parse, require};
use crate::tensors::CheckpointTensors;
use crate::{Error, Linear, Positions, RelativeTables, Shape, Weight, Weights};

pub(super) const FAMILY: Family = Family {
    model_types: &["deberta-v2"],
    prefixes: &["deberta"],
    needs_biases: true,
    shape,
    import,
    layer: |_| bert::LAYER,
};

/// The keys that BERT does not have. A size below 1 stands for none.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    relative_attention: bool,
    position_biased_input: Option<bool>,
    max_relative_positions: i64,
    position_buckets: i64,
    /// A list of terms, or a text with `|` between them.
    pos_att_type: Value,
    share_att_key: bool,
    norm_rel_ebd: String,
    type_vocab_size: usize,
    layer_norm_eps: Option<f32>,
    conv_kernel_size: usize,
}

impl Config {
    /// Whether it scores a query against the distance, and whether a key.
    fn terms(&self) -> [bool; 2] {
        ["c2p", "p2c"].map(|term| self.pos_att_type.to_string().to_lowercase().contains(term))
    }
}

fn shape(json: &[u8]) -> Result<Shape, Error> {
    let config: Config = parse(json)?;
    let shape = bert::Config::parse(json)?.shape(0)?;
    require("conv_kernel_size", Some(config.conv_kernel_size), "0")?;
    require("embedding_size", shape.narrow_inputs, "its hidden_size")?;
    let size = |size: i64| usize::try_from(size).ok().filter(|&size| size > 0);
    let longest = size(config.max_relative_positions).unwrap_or(shape.positions);
    let buckets = size(config.position_buckets);
    let position_encoding = match config.terms().into_iter().filter(|&has| has).count() {
        0 => Positions::Absolute,
        terms => Positions::Relative {
            span: buckets.unwrap_or(longest),
            longest: buckets.map(|_| longest),
            scale_factor: 1 + terms,
        },
    };
    Ok(Shape { epsilon: config.layer_norm_eps.unwrap_or(1e-7), position_encoding, ..shape })
}

fn import(json: &[u8], checkpoint: &CheckpointTensors, weights: &mut Weights) -> Result<(), Error> {
    let config: Config = parse(json)?;
    let position_rows = config.position_biased_input.unwrap_or(true).then_some(0..weights.shape.positions);
    bert::import_inputs(checkpoint, weights, position_rows, config.type_vocab_size)?;
    if let (true, Positions::Relative { span, .. }) = (config.relative_attention, weights.shape.position_encoding) {
        import_distances(&config, span, checkpoint, weights)?;
    }
    checkpoint.import_layers(weights, "encoder.layer", |weight| match weight {
        Weight::Matrix(Linear::Qkv) | Weight::Bias(Linear::Qkv) => {
            &["attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"]
        }
        _ => bert::modules(weight),
    })
}

/// The vectors of distances do not depend on a post, so each layer's projections of them are made once, here.
fn import_distances(
    config: &Config,
    span: usize,
    checkpoint: &CheckpointTensors,
    weights: &mut Weights,
) -> Result<(), Error> {
    let Shape { width, layers, epsilon, .. } = weights.shape;
    let mut distances = checkpoint.matrix("encoder.rel_embeddings", [2 * span, width])?.to_floats();
    if config.norm_rel_ebd.contains("layer_norm") {
        normalize(&mut distances, &checkpoint.layer_norm("encoder.LayerNorm", width)?, epsilon);
    }
    let modules = if config.share_att_key { ["key_proj", "query_proj"] } else { ["pos_key_proj", "pos_query_proj"] };
    for layer in 0..layers {
        let tables = RelativeTables::names(layer).into_iter().zip(modules).zip(config.terms());
        for ((name, module), _) in tables.filter(|&(_, is_used)| is_used) {
            let module = format!("encoder.layer.{layer}.attention.self.{module}");
            let matrix = checkpoint.matrix(&module, [width, width])?.to_floats();
            let bias = checkpoint.bias(&module, width)?;
            weights.set(
                name,
                &matmul(Matrix::new(&distances, width), Matrix::new(&matrix, width).transposed(), Some(&bias)),
                width,
            );
        }
    }
    Ok(())
}
