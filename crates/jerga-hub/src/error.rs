//! Why a file could not be had from the hub.

use std::io;
use std::path::PathBuf;

/// Why a file could not be had from the hub.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum HubError {
    #[error("{file} is not in {}, and HF_HUB_OFFLINE is set", cache.display())]
    Offline { file: String, cache: PathBuf },
    /// The hub gives one reply for a model that does not exist and for one that the caller may not see.
    #[error(
        "it is no folder here, and {endpoint} shows no such model ({status}); if it is private or gated, run `hf auth login` or set HF_TOKEN"
    )]
    Refused { endpoint: String, status: u16 },
    #[error("it has no revision {0}")]
    NoRevision(String),
    #[error("it has no {0}")]
    NoFile(String),
    #[error("{file} is not in the cache, and could not be fetched from {endpoint}: {reason}")]
    Request { endpoint: String, file: String, reason: String },
    #[error("{endpoint} did not say which commit it has")]
    NoCommit { endpoint: String },
    #[error("downloading to {}: {cause}", path.display())]
    Download { path: PathBuf, cause: io::Error },
    #[error("the download was interrupted")]
    Cancelled,
}
