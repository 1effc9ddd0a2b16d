//! From a [`TrainConfig`] to a model.

use std::path::Path;

use jerga::Tagger;
use jerga_corpus::Place;
use jerga_infer::Predictor;
use jerga_model::Model;

use super::saving::{self, Resume};
use super::{default_recipe, pack};
use crate::data::TrainingData;
use crate::data::inputs::{Inheritance, TrainingInputs};
use crate::data::preprocess::{Preprocessor, thread_pool};
use crate::run::{Outcome, Run};
use crate::{Device, Error, Monitor, Recipe, TrainConfig};

/// Trains the model that `config` describes, and saves it if that has an output.
pub fn train(config: &TrainConfig, monitor: &Monitor<'_>) -> Result<Trained, Error> {
    Trainer::new(config, monitor)?.train()
}

/// A model that has been trained.
pub struct Trained(pub(super) Model);

impl Trained {
    /// A tagger for it.
    pub fn tagger(&self) -> Tagger {
        Predictor::new(self.0.clone()).into()
    }

    /// Writes the model file whole, or leaves what was at `path` untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self.0.save(path.as_ref())?)
    }

    /// Its F1 on the dev posts, as a fraction, if there were any.
    pub fn dev_f1(&self) -> Option<f64> {
        self.0.first().provenance().dev_f1
    }
}

/// What every run of one configuration is made with.
pub(super) struct Runner<'a> {
    pub(super) config: &'a TrainConfig,
    pub(super) preprocessor: Preprocessor<'a>,
    pub(super) monitor: &'a Monitor<'a>,
}

impl<'a> Runner<'a> {
    /// A missing GPU is found here, before any slow work.
    pub(super) fn new(config: &'a TrainConfig, monitor: &'a Monitor<'a>) -> Result<Self, Error> {
        let device = Device::open(config.device, monitor)?;
        let preprocessor = Preprocessor { cache: &config.cache, threads: config.threads, device, monitor };
        Ok(Self { config, preprocessor, monitor })
    }

    /// The model that the configuration continues from, if any.
    pub(super) fn init(&self) -> Result<Inheritance, Error> {
        let config = self.config;
        let Some(path) = &config.init else { return Ok(Inheritance::Nothing) };
        if !config.vectors.is_empty() || !config.gazetteers.is_empty() || config.encoder.is_some() {
            return Err(Error::InitConflict);
        }
        let file = Place::path(path);
        match Model::load_watched(path, self.monitor)?.self_contained().members() {
            [network] => Ok(Inheritance::Init { network: Box::new(network.clone()), file }),
            networks => Err(Error::InitIsEnsemble { model: file.to_string(), networks: networks.len() }),
        }
    }

    /// The configuration's recipe. It is `default` unless one is named or inherited.
    pub(super) fn recipe(&self, inheritance: &Inheritance, default: &str) -> Result<Recipe, Error> {
        let mut recipe = match (&self.config.recipe, inheritance) {
            (None, Inheritance::Init { network, file }) => Recipe::of(network, file)?,
            (name, _) => Recipe::load(name.as_deref().unwrap_or(default))?,
        };
        // A recipe that is named need not say again what the network reads.
        if let Inheritance::Init { network, .. } = inheritance {
            let old = &network.featurizer().description;
            recipe.model = recipe.network_with(&recipe.layers(|| old.sources.encoder.layers().layers.clone()));
            recipe.model.sources.encoder.layers_mut().restore_case = old.sources.encoder.layers().restore_case;
            recipe.model.units = old.units;
        }
        self.config.adjust(recipe)
    }

    /// Checks `recipes`, which are one or more, and reads all that they are to learn from.
    pub(super) fn read(&self, recipes: &[Recipe], inheritance: Inheritance) -> Result<TrainingInputs, Error> {
        if self.config.link_encoder {
            recipes.iter().try_for_each(pack::check_linkable)?;
        }
        let has_teacher = matches!(inheritance, Inheritance::Teacher { .. });
        recipes.iter().try_for_each(|recipe| recipe.check_conflicts(has_teacher))?;
        if let Inheritance::Init { network, file } = &inheritance {
            let old = Recipe::of(network, file)?;
            if let Some(setting) = recipes.iter().find_map(|recipe| old.model_difference(recipe)) {
                return Err(Error::InitChangesNetwork { model: file.to_string(), setting: setting.to_string() });
            }
        }
        TrainingInputs::read(self.config, recipes, inheritance, self.monitor)
    }

    /// A run of `recipe`, once `data` has all that it needs.
    pub(super) fn start<'b>(&self, recipe: &'b Recipe, data: &'b mut TrainingData) -> Result<Run<'b>, Error> {
        self.preprocessor.prepare(data, recipe)?;
        let data = &*data;
        Ok(thread_pool(self.config.threads)
            .install(|| Run::new(recipe, data, self.config.seed, &self.preprocessor.device)))
    }

    /// A run's `model`, as it is to be saved.
    pub(super) fn finished(&self, model: Model) -> Result<Model, Error> {
        if self.config.link_encoder { pack::linked(model, None, self.monitor) } else { Ok(model) }
    }

    /// Takes `run` to its end, and writes nothing.
    pub(super) fn train_in_memory(&self, run: Run<'_>) -> Result<Model, Error> {
        match run.train(self.config.threads, None, self.monitor)? {
            Outcome::Finished(model) => Ok(model),
            Outcome::Cancelled(_) => Err(Error::Cancelled { checkpoint: None }),
        }
    }
}

/// A configuration whose files have been read and checked. It can be cross-validated, and then trained.
pub struct Trainer<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) recipe: Recipe,
    pub(super) inputs: TrainingInputs,
}

impl<'a> Trainer<'a> {
    /// Reads and checks every file that `config` names. The default recipe is `accurate`.
    pub fn new(config: &'a TrainConfig, monitor: &'a Monitor<'a>) -> Result<Self, Error> {
        let runner = Runner::new(config, monitor)?;
        let inheritance = runner.init()?;
        let recipe = runner.recipe(&inheritance, default_recipe::TRAIN)?;
        config.check_output([])?;
        let inputs = runner.read(std::slice::from_ref(&recipe), inheritance)?;
        Ok(Self { runner, recipe, inputs })
    }

    /// Trains the model, and saves it if the configuration has an output.
    pub fn train(self) -> Result<Trained, Error> {
        let Self { runner, recipe, inputs: TrainingInputs { mut data, .. } } = self;
        let run = runner.start(&recipe, &mut data)?;
        let resume = if runner.config.resume { Resume::Yes } else { Resume::No };
        let model = match &runner.config.output {
            Some(output) => saving::train_and_save(&runner, run, output, resume)?,
            None => runner.finished(runner.train_in_memory(run)?)?,
        };
        Ok(Trained(model))
    }
}
