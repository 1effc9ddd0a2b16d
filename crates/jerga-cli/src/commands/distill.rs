//! `jerga distill`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_train::{DistillConfig, Trainer};

use crate::flags::TrainingFlags;
use crate::{Status, progress};

/// Train a fast model on what a slow one finds in raw posts, and then on labelled posts too
///
/// The default recipe is student. The teacher's labels are kept in the cache as they are made, so a second
/// or interrupted run skips that work.
#[derive(Args)]
pub(crate) struct Distill {
    /// The model to learn from
    #[arg(conflicts_with = "init")]
    teacher: PathBuf,
    /// Raw posts, like those that the student will tag
    #[arg(long, value_name = "FILE", required = true)]
    unlabelled: Vec<PathBuf>,
    /// Labelled posts, usually those that the teacher learnt from
    #[arg(long, value_name = "FILE")]
    train: Vec<PathBuf>,
    /// Use only this many of the raw posts, as many from each file: those with the most new names
    #[arg(long, value_name = "N")]
    max_posts: Option<NonZeroUsize>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Go on with the student of an interrupted run that had the same arguments
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    training: TrainingFlags,
}

impl Distill {
    pub(crate) fn run(self) -> Result<Status> {
        let mut config = self.training.config(self.train);
        config.output = Some(self.output);
        config.resume = self.resume;
        let mut distill = DistillConfig::new(self.teacher, self.unlabelled);
        distill.max_posts = self.max_posts;
        let result = Trainer::with_teacher(&config, &distill, &progress::monitor()).and_then(Trainer::train);
        Status::of_training(result.map(drop).map_err(Into::into), "to go on, run the same command with --resume")
    }
}
