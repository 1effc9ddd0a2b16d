//! The environment variables and the files that the hub's own clients obey.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

const DEFAULT_STALL: Duration = Duration::from_secs(60);

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn xdg_cache() -> Option<PathBuf> {
    env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// The folder that a user's programs keep their caches in: `XDG_CACHE_HOME`, or else the system's usual one.
pub fn user_cache() -> PathBuf {
    xdg_cache().or_else(dirs::cache_dir).unwrap_or_else(|| env::temp_dir().join(".cache"))
}

/// The hub's own clients use Linux's folder on every system, and a model that they have downloaded should be found.
fn default_home() -> PathBuf {
    xdg_cache().unwrap_or_else(|| env::home_dir().unwrap_or_else(env::temp_dir).join(".cache")).join("huggingface")
}

/// Where the hub is, and how to talk to it.
#[derive(Clone)]
pub struct Settings {
    /// Its address, with no slash at the end.
    pub endpoint: String,
    /// The folder that has a folder for each repository.
    pub cache: PathBuf,
    /// Sent only to the endpoint's own host.
    pub token: Option<String>,
    /// Whether only the cache may be used.
    pub is_offline: bool,
    /// How long a connection may send nothing.
    pub stall: Duration,
}

impl Settings {
    /// From `HF_ENDPOINT`, `HF_HOME` and their kin. The token is `HF_TOKEN`, or else the one that `hf auth login` saved.
    pub fn from_environment() -> Self {
        let home = variable("HF_HOME").map_or_else(default_home, PathBuf::from);
        let token_file = variable("HF_TOKEN_PATH").map_or_else(|| home.join("token"), PathBuf::from);
        let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(token_file).ok());
        let is_yes = |value: String| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
        let stall = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()).trim_end_matches('/').into(),
            cache: variable("HF_HUB_CACHE").map_or_else(|| home.join("hub"), PathBuf::from),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_yes),
            stall: stall.map_or(DEFAULT_STALL, |seconds| Duration::from_secs(seconds.max(1).into())),
        }
    }
}
