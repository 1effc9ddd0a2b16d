//! `jerga sweep`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_train::{Axis, SweepRun, sweep};
use serde_json::{Value, json};

use crate::flags::TrainingFlags;
use crate::terminal::{self, percent, printable};
use crate::{Status, output, progress};

const PAPERS_GRID: [&str; 2] = [
    "model.crf=unigram,bigram",
    "model.hidden=[128,128],[128,128,128],[64,128],[64,128,128],[64,64,128,128],[64,128,128,128]",
];

/// Train a model for each point of a grid, and rank them by dev F1
///
/// The default recipe and grid are those of the embedding-attention paper. Run it again to go on after an interruption: finished models are kept.
#[derive(Args)]
pub(crate) struct Sweep {
    /// Labelled posts, in any format that jerga reads
    #[arg(value_name = "TRAIN", required_unless_present = "partial")]
    train: Vec<PathBuf>,
    /// The folder for the models
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A recipe key and the values to try
    #[arg(long, value_name = "KEY=A,B,...", default_values = PAPERS_GRID)]
    grid: Vec<Axis>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingFlags,
}

impl Sweep {
    pub(crate) fn run(self) -> Result<Status> {
        let runs = sweep(&self.training.config(self.train), &self.grid, &self.output, &progress::monitor());
        let print = |runs: Vec<SweepRun>| {
            if self.json {
                output::print_json(&json!({"runs": runs.iter().map(run_json).collect::<Value>()}))
            } else {
                output::print(&table(&runs))
            }
        };
        Status::of_training(runs.map_err(Into::into).and_then(print), "to go on, run the same command")
    }
}

fn run_json(run: &SweepRun) -> Value {
    let settings: Value = run.settings.iter().map(|setting| (setting.key(), json!(setting.value()))).collect();
    json!({"settings": settings, "dev_f1": run.dev_f1, "epoch": run.epoch, "model": run.model.display().to_string()})
}

/// There is at least one run.
fn table(runs: &[SweepRun]) -> String {
    let keys = runs[0].settings.iter().map(|setting| setting.key());
    let mut rows = vec![keys.chain(["model", "epoch", "dev F1"]).map(String::from).collect()];
    for run in runs {
        let values = run.settings.iter().map(|setting| setting.value().to_string().replace('"', ""));
        let results = [run.model.display().to_string(), run.epoch.to_string(), percent(run.dev_f1)];
        rows.push(values.chain(results).map(|cell| printable(&cell)).collect());
    }
    terminal::table(&rows, runs[0].settings.len() + 1)
}
