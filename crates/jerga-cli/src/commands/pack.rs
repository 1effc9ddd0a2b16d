//! `jerga pack`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_train::{PackConfig, pack};

use crate::{Status, progress, terminal};

/// Save a model again, with its encoder inside it or only linked to it
#[derive(Args)]
pub(crate) struct Pack {
    /// A model of either kind
    model: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Name the encoder instead of holding it, so the file is a few megabytes. Loading downloads it once
    #[arg(long)]
    link_encoder: bool,
    /// Where the encoder is now [default: where training found it]
    #[arg(long, value_name = "HUB_ID|DIR", requires = "link_encoder")]
    encoder: Option<String>,
}

impl Pack {
    pub(crate) fn run(self) -> Result<Status> {
        let mut config = PackConfig::new(self.model, self.output);
        config.link_encoder = self.link_encoder;
        config.encoder = self.encoder;
        pack(&config, &progress::monitor())?;
        let megabytes = config.output.metadata()?.len() as f64 / 1e6;
        terminal::note(format_args!("saved {}: {megabytes:.1} MB", config.output.display()));
        Ok(Status::Done)
    }
}
