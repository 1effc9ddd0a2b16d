//! Fetches a model's files from the Hugging Face hub, into the cache that its other clients use.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod client;
mod error;
pub mod http;
mod repository;
mod settings;

use std::time::Duration;

pub use error::HubError;
pub use repository::Repository;
pub use settings::{Settings, user_cache};

/// Follows a download, and can stop it.
pub trait Watcher {
    /// A `file` of that many `bytes` has started to come from `repository`.
    fn started(&self, _repository: &str, _file: &str, _bytes: u64) {}

    /// That many of its bytes are on disk.
    fn progress(&self, _done: u64, _total: u64) {}

    /// A request has failed for this `reason`, and will be sent again after `wait`.
    fn retrying(&self, _reason: &str, _wait: Duration) {}

    /// Whether to stop.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Shows nothing, and never stops a download.
pub struct Unwatched;

impl Watcher for Unwatched {}
