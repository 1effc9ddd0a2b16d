//! What to train, from which files, and where to save it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use jerga_corpus::files;

use crate::{Cache, Error, Reading, Recipe, Setting};

/// Where a network is trained.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The CPU.
    #[default]
    Cpu,
    /// A GPU, which needs the feature `cuda` or `wgpu`.
    Gpu,
}

/// Everything that decides a training run. Start from [`new`](Self::new), and change the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainConfig {
    /// Labelled posts, in any format that jerga reads. There may be none if there are `partial` ones, or a teacher.
    pub train: Vec<PathBuf>,
    /// Labelled posts to score each epoch on. With none, the recipe says what fraction of `train` is held out.
    pub dev: Option<PathBuf>,
    /// Posts in which only some names are labelled.
    pub partial: Option<PathBuf>,
    /// Other corpora to learn from, perhaps with other labels or in another language.
    pub sources: Vec<PathBuf>,
    /// Word vectors, a file for each language.
    pub vectors: Vec<PathBuf>,
    /// Word vectors for the `sources`, if those are not `vectors`.
    pub source_vectors: Vec<PathBuf>,
    /// Posts whose words the model keeps vectors for, besides frequent words and training words.
    pub vocabulary_from: Vec<PathBuf>,
    /// Name lists, or folders of them, whose hits become features.
    pub gazetteers: Vec<PathBuf>,
    /// How the files of posts are read.
    pub reading: Reading,

    /// A built-in recipe's name, or a recipe file. With none, it is that of `init`, or else the task's default.
    pub recipe: Option<String>,
    /// Changes to the recipe.
    pub settings: Vec<Setting>,
    /// The most epochs to train for, in place of the recipe's.
    pub epochs: Option<u32>,
    /// The transformer, in place of the recipe's: a name on the Hugging Face hub, a folder, or a model that has one.
    pub encoder: Option<String>,
    /// A model to continue from. It brings its own vectors, name lists and encoder. A ready model's name adds the posts'
    /// types beside that model's, and `none` starts from nothing.
    ///
    /// Without it, a run of at most 1,000 posts starts from `multilingual` and has only the posts' types, unless it is
    /// given a recipe, an encoder, vectors, name lists or a setting of the network.
    pub init: Option<PathBuf>,

    /// The same seed, data and number of threads give the same model. The default is 1.
    pub seed: u64,
    /// The default is one for each core.
    pub threads: NonZeroUsize,
    /// See [`DeviceKind`].
    pub device: DeviceKind,
    /// See [`Cache`].
    pub cache: Cache,

    /// Where the model is saved. Checkpoints are kept beside it. With none, nothing is written.
    pub output: Option<PathBuf>,
    /// Whether the saved model names its encoder instead of holding it. See [`pack`](crate::pack).
    pub link_encoder: bool,
    /// Whether to go on from the checkpoint of an interrupted run that had the same configuration.
    pub resume: bool,
}

pub(crate) fn all_cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            train: Vec::new(),
            dev: None,
            partial: None,
            sources: Vec::new(),
            vectors: Vec::new(),
            source_vectors: Vec::new(),
            vocabulary_from: Vec::new(),
            gazetteers: Vec::new(),
            reading: Reading::default(),
            recipe: None,
            settings: Vec::new(),
            epochs: None,
            encoder: None,
            init: None,
            seed: 1,
            threads: all_cores(),
            device: DeviceKind::default(),
            cache: Cache::default(),
            output: None,
            link_encoder: false,
            resume: false,
        }
    }
}

impl TrainConfig {
    /// Trains the default recipe on the labelled posts in the file `train`.
    pub fn new(train: impl Into<PathBuf>) -> Self {
        Self { train: vec![train.into()], ..Self::default() }
    }

    /// Whether `settings` gives `key` a value.
    pub(crate) fn sets(&self, key: &str) -> bool {
        self.settings.iter().any(|setting| setting.key() == key)
    }

    /// The model that `init` names.
    pub(crate) fn init_model(&self) -> Option<&Path> {
        self.init.as_deref().filter(|path| path.as_os_str() != "none" || path.is_file())
    }

    /// Whether it brings anything that only a new network could read.
    pub(crate) fn has_own_resources(&self) -> bool {
        !self.vectors.is_empty() || !self.gazetteers.is_empty() || self.encoder.is_some()
    }

    /// Whether it says anything of which network is trained, or of what that starts from.
    pub(crate) fn chooses_network(&self) -> bool {
        let is_about_network = |key: &str| key.starts_with("model.") || key.starts_with("training.encoder.");
        self.init.is_some()
            || self.recipe.is_some()
            || self.has_own_resources()
            || self.settings.iter().any(|setting| is_about_network(setting.key()))
    }

    /// `recipe` with the changes that this makes to it.
    pub(crate) fn adjust(&self, mut recipe: Recipe) -> Result<Recipe, Error> {
        self.settings.iter().try_for_each(|setting| recipe.set(setting))?;
        if let Some(epochs) = self.epochs {
            recipe.set(&Setting::new("training.epochs", epochs))?;
            recipe.training.min_steps = 0;
        }
        if let Some(encoder) = &self.encoder {
            if !recipe.uses_encoder() {
                return Err(Error::UnusedEncoder { recipe: recipe.name });
            }
            recipe.training.encoder.name = encoder.clone();
        }
        Ok(recipe)
    }

    /// The fraction of the training posts that become the dev set.
    pub(crate) fn held_out(&self, recipe: &Recipe) -> f64 {
        if self.dev.is_some() { 0.0 } else { recipe.training.held_out }
    }

    /// Refuses an output that cannot be written, or that is one of the inputs or of `more_inputs`.
    pub(crate) fn check_output<'a>(&'a self, more_inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
        let Some(output) = &self.output else { return Ok(()) };
        let single = [&self.dev, &self.partial, &self.init].into_iter().flatten();
        let lists =
            [&self.train, &self.sources, &self.vectors, &self.source_vectors, &self.vocabulary_from, &self.gazetteers];
        let paths = single.chain(lists.into_iter().flatten()).chain(more_inputs).map(PathBuf::as_path);
        files::check_writable(output)?;
        Ok(files::check_not_an_input(output, paths.chain(self.recipe.iter().chain(&self.encoder).map(Path::new)))?)
    }
}

/// A teacher, and the raw posts that it labels for a student.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DistillConfig {
    /// The model to learn from.
    pub teacher: PathBuf,
    /// Files of raw posts, like those that the student will tag.
    pub unlabelled: Vec<PathBuf>,
    /// Uses only this many of the raw posts, as many from each file: those with the most new names.
    pub max_posts: Option<NonZeroUsize>,
}

impl DistillConfig {
    /// Has `teacher` label all the posts in the `unlabelled` files.
    pub fn new(teacher: impl Into<PathBuf>, unlabelled: Vec<PathBuf>) -> Self {
        Self { teacher: teacher.into(), unlabelled, max_posts: None }
    }
}
