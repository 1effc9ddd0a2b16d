//! Fetches a model's files from the Hugging Face hub, into the cache that its other clients use.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use jerga_corpus::files::write_atomically;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, RequestBuilder};

use crate::Chore;
use crate::cache::user_cache;

/// One model on the hub.
pub(crate) struct Repository<'a> {
    name: &'a str,
    folder: PathBuf,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_commit(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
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
        name.splitn(2, '/').all(is_plain).then_some(Self { name, folder })
    }

    /// Where `file` is. Once the cache has it, the hub is not asked again.
    pub(crate) fn file(&self, file: &str, report: &mut dyn FnMut(Chore)) -> Result<PathBuf, String> {
        let reference = self.folder.join("refs/main");
        let known = fs::read_to_string(&reference).ok().filter(|commit| is_commit(commit));
        let path = |commit: &str| self.folder.join("snapshots").join(commit).join(file);
        if let Some(path) = known.as_deref().map(path).filter(|path| path.exists()) {
            return Ok(path);
        }
        if variable("HF_HUB_OFFLINE").is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
        {
            return Err(format!("{file} is not in {}, and HF_HUB_OFFLINE is set", self.folder.display()));
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let fault = |error| match error {
            ureq::Error::StatusCode(status @ (401 | 403 | 404)) => {
                format!(
                    "it is no folder here, and {endpoint} has no {file} for it ({status}); a private model needs HF_TOKEN"
                )
            }
            error => format!("{file} is not in the cache, and could not be fetched from {endpoint}: {error}"),
        };
        let ask = |method: fn(&Agent, String) -> RequestBuilder<WithoutBody>, revision: &str, redirects| {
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
                .max_redirects(redirects);
            let address = format!("{}/{}/resolve/{revision}/{file}", endpoint.trim_end_matches('/'), self.name);
            let request = method(&config.build().new_agent(), address);
            let authorise =
                |request: RequestBuilder<_>, token| request.header("Authorization", format!("Bearer {token}"));
            variable("HF_TOKEN").into_iter().fold(request, authorise).call().map_err(fault)
        };
        // The first reply to HEAD names the commit. A mirror's reply to GET need not, nor the server redirected to.
        let named = || {
            ask(Agent::head, "main", 0)
                .map(|reply| Some(reply.headers().get("x-repo-commit")?.to_str().ok()?.to_owned()))
        };
        let commit = known.map_or_else(named, |commit| Ok(Some(commit)))?.filter(|commit| is_commit(commit));
        let commit = commit.ok_or_else(|| format!("{endpoint} did not say which commit it has"))?;
        let body = ask(Agent::get, &commit, 10)?.into_body();
        let (total, mut reader, path) = (body.content_length().unwrap_or(0), body.into_reader(), path(&commit));
        report(Chore::Note(format!("downloading {}: {file}, {:.0} MB", self.name, total as f64 / 1e6)));
        let copy = |output: &mut fs::File| {
            let mut done = 0;
            while let copied @ 1.. = io::copy(&mut reader.by_ref().take(1 << 20), output)? {
                done += copied;
                report(Chore::Progress { done, total: total.max(done) });
            }
            Ok::<_, io::Error>(())
        };
        let saved = [&path, &reference].iter().filter_map(|path| path.parent()).try_for_each(fs::create_dir_all);
        saved
            .and_then(|()| write_atomically(&path, copy))
            .and_then(|()| write_atomically(&reference, |output| output.write_all(commit.as_bytes())))
            .map_err(|error| format!("downloading to {}: {error}", path.display()))?;
        Ok(path)
    }
}
