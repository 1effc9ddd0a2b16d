//! Fetches a model's files from the Hugging Face hub, into the cache that its other clients use.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use jerga_corpus::files::{folder, write_atomically};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use super::cache::user_cache;
use crate::{Event, Monitor, Task};

/// Why a file could not be had from the hub.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum HubError {
    #[error("{file} is not in {}, and HF_HUB_OFFLINE is set", cache.display())]
    Offline { file: String, cache: PathBuf },
    #[error("it is no folder here, and {endpoint} has no {file} for it ({status}); a private model needs HF_TOKEN")]
    Refused { endpoint: String, file: String, status: u16 },
    #[error("{file} is not in the cache, and could not be fetched from {endpoint}: {cause}")]
    Request { endpoint: String, file: String, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error("{endpoint} did not say which commit it has")]
    NoCommit { endpoint: String },
    #[error("downloading to {}: {cause}", path.display())]
    Download { path: PathBuf, cause: io::Error },
}

/// One model on the hub.
pub(crate) struct Repository<'a> {
    name: &'a str,
    folder: PathBuf,
    endpoint: String,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_commit(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn write_in_new_folder(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<(), HubError> {
    let written = fs::create_dir_all(folder(path)).and_then(|()| write_atomically(path, write));
    written.map_err(|cause| HubError::Download { path: path.to_owned(), cause })
}

impl<'a> Repository<'a> {
    /// The model called `name`, if that is `NAME` or `OWNER/NAME`.
    pub(crate) fn new(name: &'a str) -> Option<Self> {
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let home = || variable("HF_HOME").map_or_else(|| user_cache().join("huggingface"), PathBuf::from);
        let cache = variable("HF_HUB_CACHE").map_or_else(|| home().join("hub"), PathBuf::from);
        let folder = cache.join(format!("models--{}", name.replace('/', "--")));
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        name.splitn(2, '/').all(is_plain).then_some(Self { name, folder, endpoint })
    }

    /// Where `file` is. Once the cache has it, the hub is not asked again.
    pub(crate) fn file(&self, file: &str, monitor: &Monitor<'_>) -> Result<PathBuf, HubError> {
        let reference = self.folder.join("refs/main");
        let known_commit = fs::read_to_string(&reference).ok().filter(|commit| is_commit(commit));
        let path_in = |commit: &str| self.folder.join("snapshots").join(commit).join(file);
        if let Some(path) = known_commit.as_deref().map(path_in).filter(|path| path.exists()) {
            return Ok(path);
        }
        if variable("HF_HUB_OFFLINE").is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
        {
            return Err(HubError::Offline { file: file.into(), cache: self.folder.clone() });
        }
        let commit = known_commit.map_or_else(|| self.latest_commit(file), Ok)?;
        let path = path_in(&commit);
        let body = self.request(Agent::get, &commit, file, 10)?.into_body();
        let total = body.content_length().unwrap_or(0);
        monitor.send(Event::Download { repository: self.name.into(), file: file.into(), bytes: total });
        let mut reader = body.into_reader();
        write_in_new_folder(&path, |output| {
            let mut done = 0;
            while let copied @ 1.. = io::copy(&mut reader.by_ref().take(1 << 20), output)? {
                monitor.check_cancelled().map_err(io::Error::other)?;
                done += copied;
                monitor.progress(Task::Download, done, total.max(done));
            }
            Ok(())
        })?;
        write_in_new_folder(&reference, |output| output.write_all(commit.as_bytes()))?;
        Ok(path)
    }

    /// The first reply to HEAD names the commit. A mirror's reply to GET need not, nor the server redirected to.
    fn latest_commit(&self, file: &str) -> Result<String, HubError> {
        let reply = self.request(Agent::head, "main", file, 0)?;
        let commit = reply.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
        let commit = commit.filter(|commit| is_commit(commit)).map(str::to_owned);
        commit.ok_or_else(|| HubError::NoCommit { endpoint: self.endpoint.clone() })
    }

    fn request(
        &self,
        method: fn(&Agent, String) -> RequestBuilder<WithoutBody>,
        revision: &str,
        file: &str,
        max_redirects: u32,
    ) -> Result<Response<Body>, HubError> {
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and the other provider is slow to build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider.into());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("jerga/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            .max_redirects(max_redirects);
        let address = format!("{}/{}/resolve/{revision}/{file}", self.endpoint.trim_end_matches('/'), self.name);
        let mut request = method(&config.build().new_agent(), address);
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let endpoint = self.endpoint.clone();
        request.call().map_err(|error| match error {
            ureq::Error::StatusCode(status @ (401 | 403 | 404)) => {
                HubError::Refused { endpoint, file: file.into(), status }
            }
            error => HubError::Request { endpoint, file: file.into(), cause: error.into() },
        })
    }
}
