//! `jerga train`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_corpus::files;
use jerga_train::Recipe;

use crate::training::Training;
use crate::{Status, folds};

/// Train a model on labelled posts
///
/// Ctrl-C saves the model so far, and --resume goes on from there.
#[derive(Args)]
pub(crate) struct Train {
    /// Labelled posts, in any format that jerga reads
    #[arg(value_name = "TRAIN", required_unless_present = "partial")]
    train: Option<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL", required_unless_present = "folds")]
    output: Option<PathBuf>,
    /// Go on with an interrupted run that had the same arguments
    #[arg(long, conflicts_with = "folds")]
    resume: bool,
    /// Cross-validate: score each of K shares of TRAIN with a model of the others. With -o, then train on all
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(2..=100), requires = "train")]
    folds: Option<u8>,
    /// Print the scores of --folds as JSON
    #[arg(long, requires = "folds")]
    json: bool,
    #[command(flatten)]
    training: Training,
}

impl Train {
    pub(crate) fn run(self) -> Result<Status> {
        let recipes = [self.training.recipe(Recipe::DEFAULT)?];
        if let Some(output) = &self.output {
            files::check_writable(output)?;
            files::check_not_an_input(output, self.training.inputs().chain(self.train.as_deref()))?;
        }
        let (data, recipe) = (self.training.data(self.train.as_deref(), &recipes)?, &recipes[0]);
        let status = match self.folds {
            Some(folds) => folds::cross_validate(&self.training, recipe, &data, folds.into(), self.json)?,
            None => Status::Done,
        };
        match self.output.filter(|_| status == Status::Done) {
            Some(output) => self.training.make(recipe, data, &output, self.resume),
            None => Ok(status),
        }
    }
}
