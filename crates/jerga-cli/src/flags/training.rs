//! The flags that `train`, `sweep` and `distill` share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use jerga_train::{Cache, DeviceKind, Setting, TrainConfig};

use super::{CorpusFlags, Threads};

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

#[derive(Args)]
pub(crate) struct TrainingFlags {
    /// A built-in recipe, or a recipe file [default: accurate, or that of --init, unless the command names another]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<String>,
    /// Changes one key of the recipe, as in training.dropout=0.3
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<Setting>,
    /// The recipe's transformer: OWNER/NAME[@REVISION] on the Hugging Face hub, a folder, or a jerga model that has one
    #[arg(long, value_name = "HUB_ID|DIR")]
    encoder: Option<String>,
    /// Save a model that names its encoder instead of holding it: a few megabytes. Loading downloads it once
    #[arg(long)]
    link_encoder: bool,
    /// The most epochs to train for
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The same seed, data and thread count give the same model
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Where to train; gpu needs a build with the feature cuda or wgpu
    #[arg(long, value_name = "DEVICE", default_value = "cpu")]
    device: Device,
    /// Where to keep the encoder's states and a teacher's labels [default: jerga, in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The most that the cache may hold; 0 writes none
    #[arg(long, value_name = "MB", default_value_t = Cache::DEFAULT_MEGABYTES)]
    cache_size: u32,
    /// A model to add the posts' types to: a file, multilingual or built-in. none starts from nothing
    /// [default: with at most 1,000 posts, start from what multilingual knows, and have only the posts' types]
    #[arg(long, value_name = "MODEL|none")]
    init: Option<PathBuf>,
    /// Labelled posts to score each epoch on [default: the fraction of TRAIN that the recipe holds out]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Word vectors, a file for each language: fastText, word2vec or GloVe
    #[arg(long, value_name = "FILE")]
    vectors: Vec<PathBuf>,
    /// Posts whose words the model should keep vectors for, besides frequent and training words
    #[arg(long, value_name = "FILE", requires = "vectors")]
    vocab_from: Vec<PathBuf>,
    /// Name lists, such as person.txt, whose hits become features. They travel in the model
    #[arg(long, value_name = "DIR")]
    gazetteer: Vec<PathBuf>,
    /// Another corpus to learn from, perhaps with other labels or in another language
    #[arg(long, value_name = "FILE")]
    source: Vec<PathBuf>,
    /// Word vectors for the sources [default: those of --vectors]
    #[arg(long, value_name = "FILE", requires = "source")]
    source_vectors: Vec<PathBuf>,
    /// Posts in which only some names are labelled, as `jerga autolabel` writes them
    #[arg(long, value_name = "FILE")]
    partial: Option<PathBuf>,
    #[command(flatten)]
    corpus: CorpusFlags,
}

impl TrainingFlags {
    /// The configuration for the labelled posts in the files `train`, with no output.
    pub(crate) fn config(self, train: Vec<PathBuf>) -> TrainConfig {
        let mut config = TrainConfig::default();
        config.train = train;
        config.dev = self.dev;
        config.partial = self.partial;
        config.sources = self.source;
        config.vectors = self.vectors;
        config.source_vectors = self.source_vectors;
        config.vocabulary_from = self.vocab_from;
        config.gazetteers = self.gazetteer;
        config.reading = self.corpus.reading();
        config.recipe = self.recipe;
        config.settings = self.settings;
        config.epochs = self.epochs;
        config.encoder = self.encoder;
        config.link_encoder = self.link_encoder;
        config.init = self.init;
        config.seed = self.seed;
        config.threads = self.threads.get();
        config.device = match self.device {
            Device::Cpu => DeviceKind::Cpu,
            Device::Gpu => DeviceKind::Gpu,
        };
        config.cache = Cache::new(self.cache, self.cache_size);
        config
    }
}
