//! The slow work before a run: loading its encoder, caching the encoder's states, and labelling posts with a teacher.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use jerga_corpus::Document;
use jerga_encoder::{LayerSelection, Transformer};
use jerga_infer::Predictor;
use jerga_kernels::{Tensor, activation_bits};
use jerga_model::{Encoder, Fingerprint, Model};
use rayon::ThreadPool;
use rayon::prelude::*;
use safetensors::Dtype;

use super::examples::{ExampleWords, Examples};
use super::resemblance::{Resemblance, relabelled};
use super::soft_labels::SoftLabels;
use super::{TrainingData, noise, pieces, pretrained, splitter};
use crate::error::EncoderError;
use crate::network::{Matrices, transformer};
use crate::{Cache, Device, Error, Monitor, Recipe, Task, load_model};

/// How many posts a thread runs the encoder on at a time.
const POSTS_IN_A_JOB: usize = 50;

pub(crate) fn thread_pool(threads: NonZeroUsize) -> ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build().expect("the system can start threads")
}

/// What results depend on, besides the weights and the posts.
#[derive(Clone, Copy)]
struct Arithmetic {
    /// A GPU never multiplies in int8.
    is_cpu: bool,
    /// See [`activation_bits`].
    activation_bits: u32,
}

impl Arithmetic {
    fn of(device: &Device) -> Self {
        Self { is_cpu: device.is_cpu(), activation_bits: activation_bits() }
    }

    /// The cache's key for the results of `task` with the weights and settings that `fingerprint` stands for.
    fn cache_key(self, task: &str, fingerprint: u128) -> u128 {
        Fingerprint::of(&(task, fingerprint, self.is_cpu, self.activation_bits))
    }
}

/// Computes one encoder's states.
struct StateSource<'a> {
    encoder: &'a Encoder,
    selection: &'a LayerSelection,
    cache_key: u128,
    gpu_weights: OnceLock<Matrices>,
}

impl<'a> StateSource<'a> {
    fn new(encoder: &'a Encoder, selection: &'a LayerSelection, device: &Device) -> Self {
        let fingerprint = Fingerprint::of(&(encoder.fingerprint(), selection));
        let cache_key = Arithmetic::of(device).cache_key("states", fingerprint);
        Self { encoder, selection, cache_key, gpu_weights: OnceLock::new() }
    }

    /// That of the first network of `model`, if it has an encoder.
    fn of_model(model: &'a Model, device: &Device) -> Option<Self> {
        let featurizer = model.first().featurizer();
        Some(Self::new(featurizer.encoder.as_ref()?, featurizer.description.sources.encoder.layers(), device))
    }

    /// `[words, width]` for each of `posts`.
    fn compute(&self, posts: &[Vec<&str>], device: &Device) -> Vec<Tensor> {
        let transformer = self.encoder.transformer();
        let bytes = if device.is_cpu() {
            transformer.states(posts, self.selection)
        } else {
            let weights = self.gpu_weights.get_or_init(|| transformer::top_layers(transformer, usize::MAX, device));
            transformer::states_on_device(transformer, weights, self.selection, posts)
        };
        let width = self.encoder.width(self.selection);
        let states = Tensor::new(Dtype::I8, vec![bytes.len() / width, width], bytes);
        let mut end = 0;
        let rows = |post: &Vec<&str>| {
            end += post.len();
            states.rows(end - post.len()..end)
        };
        posts.iter().map(rows).collect()
    }
}

/// What that work is done with.
pub(crate) struct Preprocessor<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) threads: NonZeroUsize,
    pub(crate) device: Device,
    pub(crate) monitor: &'a Monitor<'a>,
}

impl Preprocessor<'_> {
    /// Returns the encoder of `source` with the states of `posts` cached.
    fn cache_states(&self, source: &StateSource<'_>, posts: &[Vec<&str>]) -> Result<Encoder, Error> {
        if source.encoder.has_cached_states(source.selection, posts) {
            return Ok(source.encoder.clone());
        }
        let pool = thread_pool(if self.device.is_cpu() { self.threads } else { NonZeroUsize::MIN });
        let job = |posts: &[Vec<&str>]| {
            self.monitor.check_cancelled()?;
            Ok(source.compute(posts, &self.device))
        };
        let compute = |posts: &[Vec<&str>]| {
            let jobs: Result<Vec<_>, Error> = pool.install(|| posts.par_chunks(POSTS_IN_A_JOB).map(job).collect());
            Ok(jobs?.concat())
        };
        let states = self.cache.get_or_compute(Task::EncoderStates, source.cache_key, posts, self.monitor, compute)?;
        Ok(source.encoder.with_cached_states(source.selection, states))
    }

    /// Returns `predictor` with its encoder's states for `posts` cached.
    pub(crate) fn with_cached_states(&self, predictor: Predictor, posts: &[Document]) -> Result<Predictor, Error> {
        let Some(source) = StateSource::of_model(predictor.model(), &self.device) else { return Ok(predictor) };
        let encoder = self.cache_states(&source, &ExampleWords::new(posts, predictor.splitter()).all())?;
        Ok(predictor.with_cached_states(&encoder))
    }

    /// The labels that `teacher` gives `posts`.
    pub(crate) fn label_with_teacher(&self, teacher: &Model, posts: &[Document]) -> Result<SoftLabels, Error> {
        let source = StateSource::of_model(teacher, &self.device);
        let quiet = self.monitor.warnings_only();
        let inner = Preprocessor { monitor: &quiet, device: self.device.clone(), ..*self };
        let label = |posts: &[Vec<&str>]| {
            self.monitor.check_cancelled()?;
            // Another teacher on the same encoder will need only these states.
            let encoder = source.as_ref().map(|source| inner.cache_states(source, posts)).transpose()?;
            let teacher = encoder.iter().fold(teacher.clone(), Model::with_cached_states);
            let marginals = Predictor::new(teacher).with_threads(self.threads).marginals(posts);
            Ok(marginals.iter().map(|marginals| SoftLabels::to_tensor(marginals)).collect())
        };
        let key = Arithmetic::of(&self.device).cache_key("labels", teacher.fingerprint());
        let words = ExampleWords::new(posts, &teacher.first().featurizer().splitter);
        self.cache.get_or_compute(Task::TeacherLabels, key, &words.all(), self.monitor, label).map(SoftLabels)
    }

    /// Gives `data` the word pieces and the encoder that `recipe` names.
    fn load_encoder(&self, data: &mut TrainingData, recipe: &Recipe) -> Result<(), Error> {
        let settings = &recipe.training.encoder;
        let pieces_size = recipe.model.sources.words.pieces_size;
        let pretrained::Pretrained { name, transformer, layers } = pretrained::open(recipe, self.monitor)?;
        let pool = thread_pool(self.threads);
        if pieces_size > 0 {
            let counted = data.corpora().filter(|_| settings.kept_pieces > 0);
            let corpora: Vec<_> =
                counted.map(|posts| Examples::new(posts, &data.splitter, &recipe.model.text)).collect();
            let forms = corpora.iter().flat_map(Examples::form_counts);
            data.pieces = Some(pool.install(|| pieces::table(&transformer, pieces_size, settings.kept_pieces, forms)));
        }
        self.monitor.check_cancelled()?;
        if !layers.is_empty() {
            let calibrate =
                if recipe.tunes_encoder() { Transformer::calibrated_for_tuning } else { Transformer::calibrated };
            let calibrated = transformer.with_weights(pool.install(|| calibrate(&transformer, settings.precision)));
            let calibrated = calibrated.map_err(|error| EncoderError::from(error).of(&settings.name))?;
            data.encoder = Some(Encoder::new(name, calibrated));
            data.layers = layers;
        }
        Ok(())
    }

    /// Gives `data` all that `recipe` needs besides the user's files.
    pub(crate) fn prepare(&self, data: &mut TrainingData, recipe: &Recipe) -> Result<(), Error> {
        if data.init.is_none() && data.distilled.is_none() {
            data.splitter = splitter::learn(data.main(), recipe);
        }
        data.noisy = noise::copies(&data.train, &recipe.training.noise);
        let settings = Some((recipe.model.clone(), recipe.training.encoder.clone()));
        // Which pieces are kept depends on the posts.
        let is_loaded = data.loaded_for == settings && recipe.training.encoder.kept_pieces == 0;
        if data.init.is_none() && !is_loaded {
            // They may be those of an earlier recipe.
            data.pieces = None;
            data.encoder = None;
            data.layers.clear();
            if recipe.uses_encoder() {
                self.load_encoder(data, recipe)?;
            }
            data.loaded_for = settings;
        }
        self.add_states(data, recipe)?;
        data.compare_with_ready(self.threads);
        self.match_sources(data, recipe)
    }

    /// Finds the labels of the training posts that each source's match, by what the built-in model makes of both.
    fn match_sources(&self, data: &mut TrainingData, recipe: &Recipe) -> Result<(), Error> {
        data.source_matches = vec![BTreeMap::new(); data.sources.len()];
        data.matched_sources.clear();
        // With vectors of its own, a source is read in another way than the training posts.
        if !recipe.training.source.match_types || data.sources.is_empty() || !data.source_tables.is_empty() {
            return Ok(());
        }
        let predictor = Predictor::new(load_model(None, self.monitor)?).with_everything().with_threads(self.threads);
        let target = Resemblance::new(&predictor, data.main());
        for (posts, matches) in data.sources.iter().zip(&mut data.source_matches) {
            *matches = Resemblance::new(&predictor, posts).matches(&target);
            if !matches.is_empty() {
                data.matched_sources.push(posts.iter().map(|post| relabelled(post, matches)).collect());
            }
        }
        Ok(())
    }

    /// Caches the states of all the posts of `data`, if its encoder is frozen.
    fn add_states(&self, data: &mut TrainingData, recipe: &Recipe) -> Result<(), Error> {
        let Some(encoder) = &data.encoder else { return Ok(()) };
        if !recipe.tunes_encoder() {
            let words = ExampleWords::new(data.corpora().flatten().chain(&data.dev), &data.splitter);
            let network = recipe.network_with(&data.layers);
            let source = StateSource::new(encoder, network.sources.encoder.layers(), &self.device);
            let cached = self.cache_states(&source, &words.all())?;
            data.encoder = Some(cached);
        } else if encoder.transformer().weights().is_quantized() {
            return Err(Error::QuantizedEncoder { name: encoder.name().to_owned() });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_in_seven_bits_in_eight_and_from_a_gpu_have_keys_of_their_own() {
        let key = |is_cpu, activation_bits| Arithmetic { is_cpu, activation_bits }.cache_key("states", 1);
        assert!(key(true, 7) != key(true, 8) && key(true, 8) != key(false, 8));
        assert_eq!(Arithmetic::of(&Device::default()).cache_key("states", 1), key(true, activation_bits()));
    }
}
