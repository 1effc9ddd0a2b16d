//! `jerga train`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga::internal::Model;
use jerga_train::Run;

use crate::training::{self, Training};
use crate::{Status, output, terminal};

/// Train a model on labelled posts
///
/// Ctrl-C saves the best model so far, and --resume goes on from there.
#[derive(Args)]
pub(crate) struct Train {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Go on with an interrupted run that had the same arguments
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    training: Training,
}

impl Train {
    pub(crate) fn run(self) -> Result<Status> {
        let recipes = [self.training.recipe()?];
        output::check_writable(&self.output)?;
        output::check_apart(&self.output, self.training.inputs())?;
        let data = self.training.data(&recipes)?;
        let (run, checkpoint) = (Run::new(&recipes[0], &data, self.training.seed), training::checkpoint(&self.output));
        match (self.resume, checkpoint.exists()) {
            (true, false) if Model::load(&self.output).is_ok_and(|model| run.made(&model)) => {
                terminal::note(format_args!("{} is the finished model of this run", self.output.display()));
                return Ok(Status::Done);
            }
            (true, false) => terminal::warn(format_args!(
                "there is no {} to resume from: starting at the beginning",
                checkpoint.display()
            )),
            (false, true) => {
                terminal::warn(format_args!("starting again; to go on from {}, pass --resume", checkpoint.display()))
            }
            _ => {}
        }
        let status = self.training.complete(run, &self.output, self.resume && checkpoint.exists())?;
        if status == Status::Interrupted {
            terminal::note("to go on, run the same command with --resume");
        }
        Ok(status)
    }
}
