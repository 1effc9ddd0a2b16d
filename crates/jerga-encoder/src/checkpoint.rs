//! Reads a checkpoint of Hugging Face's `transformers`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jerga_kernels::Tensor;
use safetensors::Dtype;
use serde::Deserialize;
use xxhash_rust::xxh3::Xxh3;

use crate::families::{self, Family};
use crate::files::map;
use crate::tensors::CheckpointTensors;
use crate::{Error, Files, Shape, Transformer, Weights};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
/// The weights are in one file, or in shards that an index lists.
const WEIGHTS: [&str; 4] =
    ["model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"];

#[derive(Deserialize)]
struct ModelType {
    model_type: String,
}

#[derive(Deserialize)]
struct ShardIndex {
    weight_map: BTreeMap<String, String>,
}

/// A checkpoint, of which only the `config.json` has been read.
pub struct Checkpoint<'a> {
    /// Its sizes.
    pub shape: Shape,
    /// Its files.
    pub files: Files<'a>,
    family: &'static Family,
    config: Vec<u8>,
}

impl<'a> Checkpoint<'a> {
    /// Refuses a network that is not of a family that jerga can run.
    pub fn open(files: Files<'a>) -> Result<Self, Error> {
        let config = files.read(CONFIG)?;
        let ModelType { model_type } = families::parse(&config)?;
        let family = families::find(&model_type)?;
        let shape = (family.shape)(&config)?;
        shape.validate()?;
        Ok(Self { shape, files, family, config })
    }

    fn weight_files(&self) -> Result<Vec<PathBuf>, Error> {
        let path = self.files.first_of(&WEIGHTS)?;
        if path.extension().is_none_or(|extension| extension != "json") {
            return Ok(vec![path]);
        }
        let index: ShardIndex =
            serde_json::from_slice((*map(&path)?).as_ref()).map_err(|cause| Error::in_file(&path, cause))?;
        let shards: BTreeSet<String> = index.weight_map.into_values().collect();
        shards.iter().map(|shard| self.files.first_of(&[shard])).collect()
    }

    /// A transformer of its first `layers`, in f32.
    pub fn transformer(&self, layers: usize) -> Result<Transformer, Error> {
        let tokenizer = self.files.read(TOKENIZER)?;
        let tokenizer = Tensor::new(Dtype::U8, vec![tokenizer.len()], tokenizer);
        let mut weights = Weights {
            family: self.family,
            shape: Shape { layers: layers.min(self.shape.layers), ..self.shape.clone() },
            tensors: [("tokenizer".to_owned(), tokenizer)].into(),
        };
        (self.family.import)(
            &self.config,
            &CheckpointTensors::open(&self.weight_files()?, self.family)?,
            &mut weights,
        )?;
        Transformer::new(weights)
    }

    /// XXH3-128 of its configuration, tokenizer and weights, run together as their files have them. Linked models hold it.
    pub fn checksum(&self) -> Result<String, Error> {
        let mut hash = Xxh3::new();
        hash.update(&self.config);
        hash.update(&self.files.read(TOKENIZER)?);
        for path in self.weight_files()? {
            hash.update((*map(&path)?).as_ref());
        }
        Ok(format!("{:032x}", hash.digest128()))
    }
}
