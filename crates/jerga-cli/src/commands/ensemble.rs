//! `jerga ensemble`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use jerga_model::Merge;
use jerga_train::{EnsembleConfig, ensemble};

use crate::{Status, progress, terminal};

/// Join models into one
#[derive(Args)]
pub(crate) struct Ensemble {
    /// Model files, or the folder of a sweep
    #[arg(value_name = "MODEL|DIR", required = true)]
    models: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// How the members' entities become the model's
    #[arg(long, value_enum, value_name = "RULE", default_value = "vote")]
    merge: Rule,
    /// Keep only this many, the best by dev F1, and the best for each label that those lack [default: 3 from a folder, else all]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rule {
    /// The entities that more than half of the members find
    Vote,
    /// The entities of one member, picked by a hash of the post
    Random,
    /// Every member's entities, and of those that overlap the most probable; labels may differ
    Likeliest,
}

impl Ensemble {
    pub(crate) fn run(self) -> Result<Status> {
        let mut config = EnsembleConfig::new(self.models, self.output);
        config.top = self.top;
        config.merge = match self.merge {
            Rule::Vote => Merge::Vote,
            Rule::Random => Merge::Random,
            Rule::Likeliest => Merge::Likeliest,
        };
        ensemble(&config, &progress::monitor())?;
        terminal::note(format_args!("saved {}", config.output.display()));
        Ok(Status::Done)
    }
}
