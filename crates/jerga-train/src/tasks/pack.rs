//! Turns a model that holds its encoder into one that is linked to it, and back.

use std::path::{Path, PathBuf};

use jerga_corpus::files;
use jerga_encoder::{Checkpoint, Files, LayerSelection};
use jerga_model::{Encoder, Link, LinkedPieces, Model, Provenance, VectorTable};

use crate::data::pieces;
use crate::network::transformer::FINE_TUNED;
use crate::{EncoderError, Error, Monitor, Recipe, load_model};

/// Two encoders are the same if their states for these words are this close, as a mean, in steps of their bytes.
/// They need not be equal, since the model's may have been quantised on another kind of CPU.
const PROBE: [&str; 9] = ["Ana", "works", "at", "the", "UN", "en", "Nueva", "York", "!"];
const SAME_STATES: f64 = 3.0;
/// The same for the bytes of two tables of word pieces.
const SAME_PIECES: f64 = 0.5;

const NO_ENCODER: &str = "it has no encoder and no word pieces";

/// Which model to save again, and how. Start from [`new`](Self::new).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackConfig {
    /// The model file, of either kind.
    pub model: PathBuf,
    /// Where the result is saved.
    pub output: PathBuf,
    /// Whether the result names its encoder by repository, revision and checksum. By default it holds the encoder.
    pub link_encoder: bool,
    /// The encoder to link to, on the hub or in a folder. The default is the one that training was given.
    pub encoder: Option<String>,
}

impl PackConfig {
    /// Saves `model` at `output`, with all that it needs.
    pub fn new(model: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self { model: model.into(), output: output.into(), link_encoder: false, encoder: None }
    }
}

/// Saves a model again, either self-contained or linked to its encoder.
///
/// A linked model is a few megabytes. Loading one finds the encoder in the cache, or downloads it once.
pub fn pack(config: &PackConfig, monitor: &Monitor<'_>) -> Result<(), Error> {
    files::check_writable(&config.output)?;
    files::check_not_an_input(&config.output, [config.model.as_path()])?;
    let model = load_model(Some(&config.model), monitor)?;
    if !config.link_encoder {
        return Ok(model.self_contained().save(&config.output)?);
    }
    let mut featurizers = model.members().iter().map(|member| member.featurizer());
    if !featurizers
        .any(|featurizer| featurizer.encoder.is_some() || featurizer.tables.iter().any(VectorTable::has_pieces))
    {
        return Err(Error::NothingToLink { what: config.model.display().to_string(), reason: NO_ENCODER });
    }
    Ok(linked(model, config.encoder.as_deref(), monitor)?.save(&config.output)?)
}

/// Refuses, before any slow work, a recipe whose model could not be linked.
pub(super) fn check_linkable(recipe: &Recipe) -> Result<(), Error> {
    let settings = &recipe.training.encoder;
    let reason = if recipe.tunes_encoder() {
        "it fine-tunes its encoder"
    } else if recipe.reads_encoder_states() {
        return Ok(());
    } else if !recipe.uses_encoder() {
        NO_ENCODER
    } else if settings.kept_pieces > 0 {
        "it keeps only some of an encoder's word pieces"
    } else if Path::new(&settings.name).is_file() {
        "it takes its word pieces from a model, and not from a checkpoint"
    } else {
        return Ok(());
    };
    Err(Error::NothingToLink { what: recipe.name.clone(), reason })
}

fn mean_gap(first: &[u8], second: &[u8]) -> f64 {
    let gaps = first.iter().zip(second).map(|(&a, &b)| u64::from((a as i8).abs_diff(b as i8)));
    if first.len() == second.len() { gaps.sum::<u64>() as f64 / first.len() as f64 } else { f64::INFINITY }
}

fn linked_encoder(held: &Encoder, link: &Link, monitor: &Monitor<'_>) -> Result<Encoder, EncoderError> {
    if held.name().ends_with(FINE_TUNED) {
        return Err(EncoderError::NotTheModels);
    }
    let shape = held.transformer().shape();
    let linked = link.encoder(held.name(), shape.layers, held.precision(), monitor)?;
    let last_layer = LayerSelection { layers: vec![vec![shape.layers]], ..LayerSelection::default() };
    let states = |encoder: &Encoder| encoder.transformer().states(&[PROBE.into()], &last_layer);
    let is_same = linked.transformer().shape() == shape && mean_gap(&states(held), &states(&linked)) < SAME_STATES;
    if is_same { Ok(linked) } else { Err(EncoderError::NotTheModels) }
}

/// The table made again from `checkpoint`, unless that gives another, as it does for one that keeps only some pieces.
fn linked_pieces(
    held: &VectorTable,
    checkpoint: &Checkpoint<'_>,
    link: &Link,
    monitor: &Monitor<'_>,
) -> Result<Option<VectorTable>, EncoderError> {
    let projection = pieces::projection(&checkpoint.transformer(0)?, held.values().shape()[1]);
    let linked = LinkedPieces { link: link.clone(), projection }.table(held.name(), monitor)?;
    let is_same = linked.words().words().eq(held.words().words())
        && mean_gap(linked.values().bytes(), held.values().bytes()) < SAME_PIECES;
    Ok(is_same.then_some(linked))
}

/// The checkpoint that a network's encoder and word pieces came from.
fn origin(provenance: &Provenance, encoder: Option<&Encoder>, tables: &[VectorTable]) -> String {
    let link = Link::of(encoder, tables);
    let given = provenance.training["encoder"]["name"].as_str().unwrap_or_default();
    // Training may have been given a model, whose encoder has a name of its own.
    let named =
        encoder.map(Encoder::name).filter(|_| Path::new(given).extension().is_some_and(|ending| ending == "jerga"));
    link.map_or_else(|| named.unwrap_or(given).to_owned(), Link::to_string)
}

/// `model`, linked to the checkpoint `name`, or else to those that it came from.
pub(super) fn linked(model: Model, name: Option<&str>, monitor: &Monitor<'_>) -> Result<Model, Error> {
    model.with_resources(|provenance, encoder, tables| {
        if encoder.is_none() && !tables.iter().any(VectorTable::has_pieces) {
            return Ok(());
        }
        let name = name.map_or_else(|| origin(provenance, encoder.as_deref(), tables), str::to_owned);
        let link_all = || {
            let checkpoint = Checkpoint::open(Files::new(&name, monitor)?)?;
            let link = Link::to(&checkpoint)?;
            let has_encoder = encoder.is_some();
            if let Some(encoder) = encoder {
                *encoder = linked_encoder(encoder, &link, monitor)?;
            }
            for table in tables.iter_mut().filter(|table| table.has_pieces()) {
                match linked_pieces(table, &checkpoint, &link, monitor)? {
                    Some(linked) => *table = linked,
                    None if has_encoder => {}
                    None => return Err(EncoderError::NotTheModels),
                }
            }
            Ok(())
        };
        let result = link_all();
        monitor.check_cancelled()?;
        result.map_err(|error| error.of(&name))
    })
}
