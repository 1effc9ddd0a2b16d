//! `jerga eval`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use jerga_corpus::files;
use jerga_corpus::read::Column;
use jerga_train::{Cache, EvalConfig, Evaluation, Monitor, Predictions, evaluate};

use crate::flags::{CorpusFlags, OverrideFlags, Threads, probability};
use crate::{Status, output, progress, scores};

/// Score a model, or a file of predictions, against gold labels
#[derive(Args)]
#[command(group = ArgGroup::new("predictions").multiple(true).conflicts_with_all(["model", "raw", "min_score", "always", "never", "cache"]))]
pub(crate) struct Eval {
    /// Labelled posts
    gold: PathBuf,
    /// The model to score [default: the built-in model]
    #[arg(short, long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The same posts with a system's labels
    #[arg(long, value_name = "FILE", group = "predictions")]
    predicted: Option<PathBuf>,
    /// The column of predicted tags; without --predicted, it is in GOLD, after the gold tags
    #[arg(long, value_name = "COLUMN", group = "predictions")]
    predicted_column: Option<Column>,
    /// A second model, or with --predicted a second file of predictions, for a paired comparison
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Count only entities whose tags are a valid sequence, as seqeval's strict mode does
    #[arg(long)]
    strict: bool,
    /// Give the model each post's text and not its gold tokens
    #[arg(long)]
    raw: bool,
    /// The posts that the system learnt from, to score the names that they do not have apart
    #[arg(long, value_name = "FILE")]
    train: Vec<PathBuf>,
    /// Leave out the model's entities whose probability is below this
    #[arg(long, value_name = "P", value_parser = probability)]
    min_score: Option<f32>,
    /// Keep the encoder's states in this folder, as `train` does, to score several models on the same posts
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Also write a page with the scores, a confusion matrix and every error
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: CorpusFlags,
}

impl Eval {
    pub(crate) fn run(self) -> Result<Status> {
        output::print(&self.execute(&progress::monitor())?)?;
        Ok(Status::Done)
    }

    /// Writes any page, and gives what is to be printed.
    pub(crate) fn execute(self, monitor: &Monitor<'_>) -> Result<String> {
        if let Some(path) = &self.html {
            let single = [&self.model, &self.predicted, &self.against].into_iter().flatten();
            let inputs = single.chain([&self.gold]).chain(&self.train).map(PathBuf::as_path);
            files::check_writable(path)?;
            files::check_not_an_input(path, inputs.chain(self.overrides.inputs()))?;
        }
        let mut config = EvalConfig::new(self.gold);
        config.model = self.model;
        if self.predicted.is_some() || self.predicted_column.is_some() {
            config.predictions = Some(Predictions { file: self.predicted, column: self.predicted_column });
        }
        config.against = self.against;
        config.train = self.train;
        config.strict = self.strict;
        config.raw = self.raw;
        config.min_score = self.min_score;
        config.hashtags = !self.overrides.no_hashtags;
        config.handles = self.overrides.handles;
        config.always = self.overrides.always;
        config.never = self.overrides.never;
        config.cache = self.cache.map(|folder| Cache::new(Some(folder), Cache::DEFAULT_MEGABYTES));
        config.threads = self.threads.get();
        config.reading = self.reading.reading();

        let evaluation = evaluate(&config, monitor)?;
        if let Some(path) = &self.html {
            let Evaluation { report, file, gold, predicted } = &evaluation;
            let page = jerga_html::evaluation(&format!("jerga eval {file}"), &report.score, gold, predicted);
            output::to(Some(path), |out| Ok(out.write_all(page.as_bytes())?))?;
        }
        Ok(scores::text(&evaluation, self.json))
    }
}
