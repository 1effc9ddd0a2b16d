//! Reads a checkpoint of Hugging Face's `transformers`.

use std::collections::BTreeMap;

use jerga_kernels::{Storage, Tensor, add_scaled};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::weights::{FLOATS, find};
use crate::{Product, Shape, Weight, Weights};

#[derive(Deserialize)]
struct Family {
    model_type: String,
}

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: Option<f32>,
    pad_token_id: Option<usize>,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
}

/// What a checkpoint's `config.json` says.
pub struct Checkpoint {
    /// Its sizes.
    pub shape: Shape,
    /// RoBERTa counts positions from after its padding's number.
    first_position: usize,
    segments: usize,
}

impl Checkpoint {
    /// Refuses a network that is not of a family that jerga can run.
    pub fn new(config: &[u8]) -> Result<Self, String> {
        let family =
            serde_json::from_slice::<Family>(config).map_err(|error| format!("config.json: {error}"))?.model_type;
        if !["bert", "roberta", "xlm-roberta", "camembert"].contains(&&*family) {
            return Err(format!("it is a {family:?} model, and jerga reads the BERT, RoBERTa and XLM-R families"));
        }
        let config: Config = serde_json::from_slice(config).map_err(|error| format!("config.json: {error}"))?;
        for (key, found, known) in [
            ("hidden_act", config.hidden_act, "gelu"),
            ("position_embedding_type", config.position_embedding_type, "absolute"),
        ] {
            if let Some(found) = found.filter(|found| found != known) {
                return Err(format!("its {key} is {found:?}, and jerga has only {known:?}"));
            }
        }
        let first_position = if family == "bert" { 0 } else { config.pad_token_id.unwrap_or(1).saturating_add(1) };
        let shape = Shape {
            pieces: config.vocab_size,
            positions: config.max_position_embeddings.saturating_sub(first_position),
            width: config.hidden_size,
            inner: config.intermediate_size,
            heads: config.num_attention_heads,
            layers: config.num_hidden_layers,
            epsilon: config.layer_norm_eps.unwrap_or(1e-12),
        };
        shape.validate()?;
        Ok(Self { shape, first_position, segments: config.type_vocab_size.max(1) })
    }

    /// The weights of the first `layers` in a `model.safetensors`, beside a `tokenizer.json`.
    pub fn weights(&self, file: &Storage, tokenizer: Vec<u8>, layers: usize) -> Result<Weights, String> {
        let (length, metadata) =
            SafeTensors::read_metadata((**file).as_ref()).map_err(|error| format!("model.safetensors: {error}"))?;
        let plain = |(name, tensor): (String, Tensor)| {
            let bare = ["bert.", "roberta."].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name);
            (bare.replace(".gamma", ".weight").replace(".beta", ".bias"), tensor)
        };
        let theirs: BTreeMap<_, _> = Tensor::all(file, length, &metadata).into_iter().map(plain).collect();
        let shape = Shape { layers: layers.min(self.shape.layers), ..self.shape.clone() };
        let Shape { width, positions, .. } = shape;
        let table = |name, rows| find(&theirs, &format!("embeddings.{name}_embeddings.weight"), FLOATS, &[rows, width]);
        let joined = |names: Vec<String>, shape: &[usize]| {
            let parts = names.iter().map(|name| Ok(find(&theirs, name, FLOATS, shape)?.to_floats()));
            parts.collect::<Result<Vec<_>, String>>().map(|parts| parts.concat())
        };
        let norm = |of: &str| joined(["weight", "bias"].map(|part| format!("{of}.LayerNorm.{part}")).into(), &[width]);

        let tokenizer = Tensor::new(Dtype::U8, vec![tokenizer.len()], tokenizer);
        let tensors = [("tokenizer".to_owned(), tokenizer), ("pieces".to_owned(), table("word", shape.pieces)?)].into();
        let mut weights = Weights { shape: shape.clone(), tensors };
        let end = self.first_position + positions;
        let mut places = table("position", end)?.rows(self.first_position..end).to_floats();
        let segment = table("token_type", self.segments)?.rows(0..1).to_floats();
        places.chunks_mut(width).for_each(|place| add_scaled(place, 1.0, &segment));
        weights.set("positions", &places, width);
        weights.set("norm", &norm("embeddings")?, width);
        for (layer, weight) in (0..shape.layers).flat_map(|layer| Weight::all().map(move |weight| (layer, weight))) {
            let (Weight::Matrix(product) | Weight::Bias(product) | Weight::Norm(product)) = weight;
            let parts: &[&str] = match product {
                Product::Attend => &["attention.self.query", "attention.self.key", "attention.self.value"],
                Product::Mix => &["attention.output.dense"],
                Product::Expand => &["intermediate.dense"],
                Product::Contract => &["output.dense"],
            };
            let names = |ending| parts.iter().map(|part| format!("encoder.layer.{layer}.{part}.{ending}")).collect();
            let [outputs, inputs] = product.shape(&shape);
            let values = match weight {
                Weight::Matrix(_) => joined(names("weight"), &[outputs / parts.len(), inputs]),
                Weight::Bias(_) => joined(names("bias"), &[outputs / parts.len()]),
                Weight::Norm(_) => norm(&format!("encoder.layer.{layer}.{}", parts[0].trim_end_matches(".dense"))),
            };
            weights.set(weight.name(layer), &values?, weight.shape(&shape)[1]);
        }
        Ok(weights)
    }
}
