//! `jerga train`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_train::{Monitor, Trainer};

use crate::flags::TrainingFlags;
use crate::{Status, allocator, output, progress, scores};

/// Train a model on labelled posts
///
/// Ctrl-C saves the model so far, and --resume goes on from there.
#[derive(Args)]
pub(crate) struct Train {
    /// Labelled posts, in any format that jerga reads
    #[arg(value_name = "TRAIN", required_unless_present = "partial")]
    train: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL", required_unless_present = "folds")]
    output: Option<PathBuf>,
    /// Go on with an interrupted run that had the same arguments
    #[arg(long, requires = "output")]
    resume: bool,
    /// Cross-validate: score each of K parts of TRAIN with a model of the others. With -o, then train on all
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(2..=100), requires = "train")]
    folds: Option<u8>,
    /// Print the scores of --folds as JSON
    #[arg(long, requires = "folds")]
    json: bool,
    #[command(flatten)]
    training: TrainingFlags,
}

impl Train {
    pub(crate) fn run(self) -> Result<Status> {
        let advice = match self.folds {
            Some(_) => "to go on, run the same command with --resume; without --folds, it skips the scores",
            None => "to go on, run the same command with --resume",
        };
        let result = self.execute(&progress::monitor(), output::print);
        Status::of_training(result, advice)
    }

    /// `print` is given the scores of any folds.
    pub(crate) fn execute(self, monitor: &Monitor<'_>, print: impl FnOnce(&str) -> Result<()>) -> Result<()> {
        allocator::keep_freed_memory();
        let mut config = self.training.config(self.train);
        config.output = self.output;
        config.resume = self.resume;
        let trainer = Trainer::new(&config, monitor)?;
        if let Some(folds) = self.folds {
            print(&scores::text(&trainer.cross_validate(folds.into())?, self.json))?;
        }
        if config.output.is_some() {
            trainer.train()?;
        }
        Ok(())
    }
}
