//! Small runs, which the tests here share.

mod learning;
mod parity;
#[path = "../../../../jerga-encoder/tests/tiny/mod.rs"]
mod tiny;

use jerga_corpus::read::{Lists, Name, Options, Reader};
use jerga_corpus::{Document, Place};
use jerga_infer::Predictor;
use jerga_kernels::crf::FORBIDDEN;
use jerga_model::{Gazetteer, VectorTableBuilder};
use rand::RngExt;

use super::optimizer::Key;
use super::*;
use crate::Cache;
use crate::data::preprocess::Preprocessor;

const TRANSITIONS: Key = Key { network: 0, parameter: Parameter::Transitions };

const POSTS: &str = "vamos O\na O\nNueva B-LOC\nYork I-LOC\nwww.a.pe O\n@ana O\n\nMessi B-PER\n\nlol O\nMESSI B-PER\nen O\nLima B-LOC\n9:30 O\n";

const OTHERS: &str = "voy O\na O\nRoma B-CITY\n\nen O\nLima B-CITY\nñoño O\n";

fn read(posts: &'static str) -> Vec<Document> {
    Reader::new(posts.as_bytes(), "posts.conll", &Options::default()).unwrap().read_all().unwrap().0
}

fn recipe(name: &str, settings: &[&str]) -> Recipe {
    let mut recipe = Recipe::load(name).unwrap();
    let layers = recipe.reads_encoder_states().then_some("model.encoder.layers=[[1],[2,3]]");
    let small = ["model.hidden=[6,9]", "training.encoder.precision=f32", "training.encoder.tuned_layers=0"];
    let few_words = "training.units.common_words=100";
    let small = &small[..if name == "finetune" { 2 } else { 3 }];
    small
        .iter()
        .chain(&layers)
        .chain([&few_words])
        .chain(settings)
        .for_each(|setting| recipe.set(&setting.parse().unwrap()).unwrap());
    recipe
}

fn start<'a>(recipe: &'a Recipe, data: &'a TrainingData, seed: u64) -> Run<'a> {
    Run::new(recipe, data, seed, &Device::default())
}

fn largest(matrix: &burn_tensor::Tensor<2>) -> f32 {
    Values::of(matrix).data().iter().fold(0.0, |most, value| most.max(value.abs()))
}

/// With vectors, there is a name list too.
fn data(with_vectors: bool) -> TrainingData {
    let name = |text: &str| Name {
        text: text.into(),
        label: "city".parse().unwrap(),
        is_explicit: true,
        place: Place::default(),
    };
    let gazetteer = with_vectors.then(|| Gazetteer::new(&Lists(vec![name("Nueva York"), name("Lima")])));
    let table = |(name, words): (&str, [&str; 3])| {
        let mut table = VectorTableBuilder::default();
        (1..)
            .zip(words)
            .for_each(|(number, word)| table.add(word, &[1.0, 2.0, 3.0].map(|at: f32| (at * number as f32).sin())));
        table.finish(name.to_owned(), 3)
    };
    let tables = [("en", ["york", "lol", "a"]), ("es", ["a", "Messi", "vamos"])].map(table);
    let tables = if with_vectors { tables.into() } else { Vec::new() };
    TrainingData { dev: read(POSTS), train: read(POSTS), tables, gazetteer, ..TrainingData::default() }
}

fn with_preprocessor<T>(work: impl FnOnce(&Preprocessor<'_>) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(Some(folder.path().into()), 0);
    work(&Preprocessor {
        cache: &cache,
        threads: NonZeroUsize::MIN,
        device: Device::default(),
        monitor: &Monitor::silent(),
    })
}

/// `data`, with what `recipe` takes from a tiny transformer.
fn prepared(recipe: &Recipe, data: TrainingData) -> TrainingData {
    prepared_with(|folder| tiny::write(folder, "xlm-roberta"), recipe, data)
}

fn prepared_with(write: impl Fn(&std::path::Path), recipe: &Recipe, mut data: TrainingData) -> TrainingData {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path());
    let mut recipe = recipe.clone();
    recipe.training.encoder.name = folder.path().display().to_string();
    with_preprocessor(|preprocessor| preprocessor.prepare(&mut data, &recipe)).unwrap();
    data
}

fn whole_corpus() -> Step {
    Step { corpus: 0, examples: vec![0, 1, 2] }
}

fn present_model(run: &Run<'_>) -> Model {
    run.model(&run.setup.member_weights(), &Provenance::default())
}

/// Moves every weight off its start, and leans away from `O`, so that there are entities.
fn perturb(run: &mut Run<'_>) -> Model {
    let parameters = &mut run.setup.optimizer.parameters;
    let mut noise = random(3, "noise", 0);
    for state in parameters.values_mut() {
        Values::edit([&mut state.weights], |[all]| {
            all.iter_mut().for_each(|one| *one += noise.random_range(-0.5..0.5))
        });
    }
    Values::edit([&mut parameters.get_mut(&TRANSITIONS).unwrap().weights], |[weights]| weights[0] -= 2.0);
    present_model(run)
}

/// Training's loss for each of the `examples`, given their `allowed` tags.
fn losses(run: &Run<'_>, examples: &[usize], allowed: &[Vec<f32>], miss_cost: f32) -> Vec<f32> {
    let Stream { corpus, featurizer, .. } = &run.setup.streams[0];
    let network = Network::new(featurizer, &run.setup.networks[0].tags, &run.setup.member_weights()[0]);
    let batch = corpus.examples.batch(examples);
    let losses = network.losses(&BatchInputs::new(featurizer, &batch), allowed, miss_cost, &mut Dropout::none());
    Values::of(&losses).data().to_vec()
}
