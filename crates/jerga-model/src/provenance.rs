//! Where a network came from.

use serde::{Deserialize, Serialize};

/// The run that trained a network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The recipe's name.
    pub recipe: String,
    /// The recipe's `[training]` half.
    pub training: serde_json::Value,
    /// The release that trained it.
    pub jerga_version: String,
    /// A hash of the run's recipe, data and seed, or [`INTERRUPTED`](Self::INTERRUPTED).
    pub run: String,
    /// The seed of the run.
    pub seed: u64,
    /// The number of training posts.
    pub train_posts: usize,
    /// The number of partly labelled posts.
    #[serde(default)]
    pub partial_posts: usize,
    /// The number of posts in source corpora.
    #[serde(default)]
    pub source_posts: usize,
    /// The number of posts that a teacher labelled.
    #[serde(default)]
    pub taught_posts: usize,
    /// Whether it started from another model's weights.
    #[serde(default)]
    pub continued: bool,
    /// The number of dev posts.
    pub dev_posts: usize,
    /// The epoch that the weights are from.
    pub epoch: usize,
    /// The dev F1 at that epoch, as a fraction, if there were dev posts.
    pub dev_f1: Option<f64>,
}

impl Provenance {
    /// What a part-trained model has as its [`run`](Self::run).
    pub const INTERRUPTED: &str = "interrupted";

    /// Whether its run was stopped before the end.
    pub fn is_interrupted(&self) -> bool {
        self.run == Self::INTERRUPTED
    }
}
