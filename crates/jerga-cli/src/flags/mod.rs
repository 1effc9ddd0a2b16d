//! The flags that several commands share.

mod reading;
mod training;
mod writing;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use jerga::Tagger;
use jerga_corpus::Choice;
use jerga_corpus::read::Encoding;
use jerga_infer::Predictor;

use jerga_train::{Monitor, load_model, load_predictor};

pub(crate) use self::reading::{CorpusFlags, TextFlags};
pub(crate) use self::training::TrainingFlags;
pub(crate) use self::writing::{Layout, WriteFlags};
use crate::progress;

/// Parses the name of one of `choices`, and lists them in the help.
pub(crate) fn one_of<T: Clone + Send + Sync + 'static>(
    choices: impl Iterator<Item = (PossibleValue, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<_> = choices.collect();
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).map(move |given| {
        let found = choices.iter().find(|(name, _)| name.matches(&given, true));
        found.expect("clap has checked the name").1.clone()
    })
}

/// Parses a [`Choice`].
pub(crate) fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    one_of(T::ALL.iter().map(|&(value, name, help)| {
        let aliases: &[&str] = match name {
            "bio" => &["iob2"],
            "bioes" => &["iobes"],
            "bilou" => &["biluo"],
            _ => &[],
        };
        (PossibleValue::new(name).help(help.trim()).aliases(aliases), value)
    }))
}

pub(crate) fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("expected a number from 0 to 1")
}

/// What overrules a model.
#[derive(Args)]
pub(crate) struct OverrideFlags {
    /// Names to tag always: lines of name TAB label, a LABEL.txt, or a folder of such files
    #[arg(long, value_name = "FILE|DIR")]
    pub(crate) always: Vec<PathBuf>,
    /// Names to tag never, one a line; with a label after a tab, never with that label
    #[arg(long, value_name = "FILE|DIR")]
    pub(crate) never: Vec<PathBuf>,
    /// Find only these types, or all that the model has; the built-in model also has PRODUCT, WORK and EVENT
    #[arg(long, value_name = "LABEL,...|all", value_delimiter = ',')]
    pub(crate) types: Vec<String>,
    /// Find no name inside a hashtag
    #[arg(long)]
    pub(crate) no_hashtags: bool,
    /// Have a ready model find names in handles too; a model of your own follows its labels
    #[arg(long)]
    pub(crate) handles: bool,
    /// Save a slow model time: skip the posts in which the built-in model sees no sign of a name
    #[arg(long)]
    pub(crate) cascade: bool,
}

impl OverrideFlags {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.always.iter().chain(&self.never).map(PathBuf::as_path)
    }

    /// The model at `path`, or the built-in one, with these lists.
    pub(crate) fn predictor(
        &self,
        path: Option<&Path>,
        encoding: Encoding,
        monitor: &Monitor<'_>,
    ) -> Result<Predictor> {
        let predictor = load_predictor(load_model(path, monitor)?, &self.always, &self.never, encoding, monitor)?;
        let tagger = Tagger::from(predictor.with_types(&self.types)?);
        Ok(tagger
            .with_hashtags(!self.no_hashtags)
            .with_handles(self.handles)
            .with_cascade(self.cascade)
            .as_ref()
            .clone())
    }
}

/// How many cores to use.
#[derive(Args, Clone, Copy)]
pub(crate) struct Threads {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub(crate) fn get(self) -> NonZeroUsize {
        let given = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        given.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    /// The model at `path`, or the built-in one, on this many threads.
    pub(crate) fn predictor(self, path: Option<&Path>) -> Result<Predictor> {
        Ok(Predictor::new(load_model(path, &progress::monitor())?).with_threads(self.get()))
    }
}
