//! From a [`TrainConfig`] to a model.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use jerga::{ReadyModel, Tagger};
use jerga_corpus::Place;
use jerga_infer::Predictor;
use jerga_model::Model;

use super::load::load_ready;
use super::report::{FEW_EXAMPLES, examples_by_type};
use super::saving::{self, Resume};
use super::{default_recipe, pack};
use crate::data::TrainingData;
use crate::data::inputs::{Inheritance, TrainingInputs};
use crate::data::preprocess::{Preprocessor, thread_pool};
use crate::data::ready::ReadyStart;
use crate::run::{Outcome, Run};
use crate::{Device, Error, Monitor, Recipe, TrainConfig, load_model};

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
        let Some(path) = config.init_model() else { return Ok(Inheritance::Nothing) };
        if config.has_own_resources() {
            return Err(Error::InitConflict);
        }
        let file = Place::path(path);
        match load_model(Some(path), self.monitor)?.self_contained().members() {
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
            let selection = recipe.model.sources.encoder.layers_mut();
            selection.restore_case = old.sources.encoder.layers().restore_case;
            selection.shorten = old.sources.encoder.layers().shorten;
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
        Ok(self.run(recipe, data))
    }

    /// A run of `recipe` on `data`, which has been prepared for it.
    fn run<'b>(&self, recipe: &'b Recipe, data: &'b TrainingData) -> Run<'b> {
        thread_pool(self.config.threads).install(|| Run::new(recipe, data, self.config.seed, &self.preprocessor.device))
    }

    /// The same runner, for work inside its own, whose events go to `monitor`.
    pub(super) fn reporting_to<'b>(&'b self, monitor: &'b Monitor<'b>) -> Runner<'b> {
        let preprocessor = Preprocessor { monitor, device: self.preprocessor.device.clone(), ..self.preprocessor };
        Runner { config: self.config, preprocessor, monitor }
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
    /// Whether the caller has had scores from folds, so that training need not estimate any.
    pub(super) is_cross_validated: AtomicBool,
}

/// A run of at most this many posts starts from a ready model, and can afford to estimate its F1.
pub(super) const FEW_POSTS: usize = 1000;

impl<'a> Trainer<'a> {
    pub(super) fn of(runner: Runner<'a>, recipe: Recipe, inputs: TrainingInputs) -> Self {
        Self { runner, recipe, inputs, is_cross_validated: AtomicBool::new(false) }
    }

    /// Reads and checks every file that `config` names. The default recipe is `accurate`, but see [`TrainConfig::init`].
    pub fn new(config: &'a TrainConfig, monitor: &'a Monitor<'a>) -> Result<Self, Error> {
        let runner = Runner::new(config, monitor)?;
        let ready = config.init_model().and_then(ReadyModel::named);
        if ready.is_some() && config.has_own_resources() {
            return Err(Error::InitConflict);
        }
        let inheritance = if ready.is_some() { Inheritance::Nothing } else { runner.init()? };
        let recipe = runner.recipe(&inheritance, default_recipe::TRAIN)?;
        config.check_output([])?;
        let inputs = runner.read(std::slice::from_ref(&recipe), inheritance)?;
        let mut trainer = Self::of(runner, recipe, inputs);
        if let Some(ready) = ready {
            trainer.start_from(ready, true)?;
        } else if !config.chooses_network() && (1..=FEW_POSTS).contains(&trainer.inputs.gold.len()) {
            trainer.start_from(ReadyModel::Multilingual, false)?;
        }
        Ok(trainer)
    }

    /// Has the run start from `ready`. If it `keeps_types`, the model finds those beside the posts' own.
    fn start_from(&mut self, ready: ReadyModel, keeps_types: bool) -> Result<(), Error> {
        let Runner { config, monitor, .. } = self.runner;
        let network = load_ready(ready, monitor)?.self_contained().first().clone();
        let mut examples = examples_by_type(&self.inputs.gold);
        examples.retain(|_, count| *count >= FEW_EXAMPLES);
        let usual = Recipe::from_ready(ready.name(), &network, &Vec::from_iter(examples.into_keys()));
        if config.recipe.is_none() {
            self.recipe = config.adjust(usual.clone())?;
        }
        if let Some(setting) = usual.model_difference(&self.recipe) {
            return Err(Error::InitChangesNetwork { model: ready.name().into(), setting: setting.to_string() });
        }
        let start = ReadyStart { name: ready.name(), keeps_types, resemblance: Default::default() };
        self.inputs.data.start_from_ready(network, start, &mut self.recipe);
        Ok(())
    }

    /// Trains the model, and saves it if the configuration has an output. Then it reports what is known of its quality.
    pub fn train(mut self) -> Result<Trained, Error> {
        let runner = &self.runner;
        runner.preprocessor.prepare(&mut self.inputs.data, &self.recipe)?;
        self.report_matches();
        let run = runner.run(&self.recipe, &self.inputs.data);
        let resume = if runner.config.resume { Resume::Yes } else { Resume::No };
        let model = match &runner.config.output {
            Some(output) => saving::train_and_save(runner, run, output, resume)?,
            None => runner.finished(runner.train_in_memory(run)?)?,
        };
        self.report_quality(&model)?;
        Ok(Trained(model))
    }
}
