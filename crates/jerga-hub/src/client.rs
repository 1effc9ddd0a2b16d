//! The requests for one file: redirects, retries, and going on with a download that broke off.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use ureq::http::{Method, Request, Response, StatusCode};
use ureq::{Agent, Body};

use crate::{HubError, Settings, Watcher, http};

const MAX_REDIRECTS: usize = 10;
/// How many times in a row a request is sent again.
const MAX_RETRIES: u32 = 4;
/// A server that asks for a longer wait is given up on.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Why one try failed.
enum Failure {
    Final(HubError),
    /// Another try may work, after any `wait` that the server asked for.
    Passing {
        reason: String,
        wait: Option<Duration>,
    },
}

impl Failure {
    fn passing(reason: impl ToString) -> Self {
        Self::Passing { reason: reason.to_string(), wait: None }
    }
}

fn header<'a>(reply: &'a Response<Body>, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

/// The scheme, host and port of `address`.
fn origin(address: &str) -> &str {
    address.match_indices('/').nth(2).map_or(address, |(at, _)| &address[..at])
}

/// One file of one revision of a repository.
pub(crate) struct RemoteFile<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) repository: &'a str,
    pub(crate) revision: &'a str,
    pub(crate) file: &'a str,
    pub(crate) watcher: &'a dyn Watcher,
}

impl RemoteFile<'_> {
    fn unreachable(&self, reason: impl ToString) -> HubError {
        HubError::Request {
            endpoint: self.settings.endpoint.clone(),
            file: self.file.into(),
            reason: reason.to_string(),
        }
    }

    fn refusal(&self, reply: &Response<Body>) -> Failure {
        let status = reply.status();
        let reason = format!("the server replied {status}");
        Failure::Final(match (status.as_u16(), header(reply, "x-error-code")) {
            (408 | 429 | 500.., _) => return Failure::Passing { reason, wait: http::retry_after(reply.headers()) },
            (_, Some("RevisionNotFound")) => HubError::NoRevision(self.revision.into()),
            (404, code) if code != Some("RepoNotFound") => HubError::NoFile(self.file.into()),
            (status @ (401 | 403 | 404), _) => HubError::Refused { endpoint: self.settings.endpoint.clone(), status },
            _ => self.unreachable(reason),
        })
    }

    /// Asks for the file from the byte `start`. Redirects are followed, unless a reply `is_enough`.
    fn request(
        &self,
        method: Method,
        start: u64,
        is_enough: fn(&Response<Body>) -> bool,
    ) -> Result<Response<Body>, Failure> {
        let Settings { endpoint, token, stall, .. } = self.settings;
        let config = Agent::config_builder()
            .tls_config(http::tls())
            .user_agent(concat!("jerga/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_per_read(Some(*stall));
        let agent = config.build().new_agent();
        let revision = self.revision.replace('/', "%2F");
        let mut address = format!("{endpoint}/{}/resolve/{revision}/{}", self.repository, self.file);
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::builder().method(method.clone()).uri(&address);
            if let Some(token) = token.as_ref().filter(|_| origin(&address) == origin(endpoint)) {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            if start > 0 {
                request = request.header("Range", format!("bytes={start}-"));
            }
            let request = request.body(()).map_err(|error| Failure::Final(self.unreachable(error)))?;
            let reply = agent.run(request).map_err(|error| self.failure_of(error))?;
            match header(&reply, "location").filter(|_| reply.status().is_redirection() && !is_enough(&reply)) {
                Some(path) if path.starts_with('/') => address = format!("{}{path}", origin(&address)),
                Some(location) => address = location.to_owned(),
                None => return Ok(reply),
            }
        }
        Err(Failure::Final(self.unreachable("there are too many redirects")))
    }

    /// With no network at all, waiting would only keep the user from the message.
    fn failure_of(&self, error: ureq::Error) -> Failure {
        use io::ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
        match &error {
            ureq::Error::Timeout(phase) if *phase != ureq::Timeout::Connect => Failure::passing(error),
            ureq::Error::Io(cause) if matches!(cause.kind(), ConnectionAborted | ConnectionReset | UnexpectedEof) => {
                Failure::passing(error)
            }
            _ => Failure::Final(self.unreachable(error)),
        }
    }

    /// Waits before the next try, when that many `retries` have failed already. Or gives up.
    fn wait_after(&self, failure: Failure, retries: u32) -> Result<(), HubError> {
        let (reason, asked) = match failure {
            Failure::Final(error) => return Err(error),
            Failure::Passing { reason, wait } => (reason, wait),
        };
        let wait = asked.unwrap_or(Duration::from_millis(500 << retries));
        if wait > LONGEST_WAIT {
            return Err(self.unreachable(format!("{reason}, and asks for no request in the next {} s", wait.as_secs())));
        }
        if retries >= MAX_RETRIES {
            return Err(self.unreachable(reason));
        }
        self.watcher.retrying(&reason, wait);
        let start = Instant::now();
        while let Some(left) = wait.checked_sub(start.elapsed()).filter(|_| !self.watcher.is_cancelled()) {
            std::thread::sleep(left.min(Duration::from_millis(100)));
        }
        if self.watcher.is_cancelled() { Err(HubError::Cancelled) } else { Ok(()) }
    }

    /// The commit that the revision stands for now.
    pub(crate) fn commit(&self) -> Result<String, HubError> {
        // The hub names it in its own reply to HEAD. A mirror's reply to GET need not, nor the server that holds the file.
        const COMMIT: &str = "x-repo-commit";
        let mut retries = 0;
        loop {
            let failure = match self.request(Method::HEAD, 0, |reply| reply.headers().contains_key(COMMIT)) {
                Ok(reply) if reply.status().as_u16() >= 400 => self.refusal(&reply),
                Ok(reply) => {
                    let commit = header(&reply, COMMIT).filter(|commit| crate::repository::is_hexadecimal(commit));
                    return commit
                        .map(str::to_owned)
                        .ok_or(HubError::NoCommit { endpoint: self.settings.endpoint.clone() });
                }
                Err(failure) => failure,
            };
            self.wait_after(failure, retries)?;
            retries += 1;
        }
    }

    /// Adds the rest of the file to `partial`, the file at `path`.
    pub(crate) fn download(&self, partial: &mut File, path: &Path) -> Result<(), HubError> {
        let on_disk = |cause| HubError::Download { path: path.to_owned(), cause };
        let mut retries = 0;
        let mut longest = 0;
        loop {
            let length = partial.metadata().map_err(on_disk)?.len();
            let Err(failure) = self.try_download(partial, length, &|cause| Failure::Final(on_disk(cause))) else {
                return Ok(());
            };
            // A try that got further than any before it starts the count again.
            let reached = partial.metadata().map_err(on_disk)?.len();
            if reached > longest {
                longest = reached;
                retries = 0;
            }
            self.wait_after(failure, retries)?;
            retries += 1;
        }
    }

    fn try_download(
        &self,
        partial: &mut File,
        mut done: u64,
        on_disk: &dyn Fn(io::Error) -> Failure,
    ) -> Result<(), Failure> {
        let reply = self.request(Method::GET, done, |_| false)?;
        let goes_on = header(&reply, "content-range").is_some_and(|range| range.starts_with(&format!("bytes {done}-")));
        match reply.status() {
            StatusCode::PARTIAL_CONTENT if goes_on => {}
            StatusCode::OK => {
                partial.set_len(0).map_err(on_disk)?;
                done = 0;
            }
            StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE => {
                partial.set_len(0).map_err(on_disk)?;
                return Err(Failure::passing("the server cannot go on where the download stopped"));
            }
            _ => return Err(self.refusal(&reply)),
        }
        partial.seek(SeekFrom::Start(done)).map_err(on_disk)?;
        let total = reply.body().content_length().map_or(0, |rest| done + rest);
        self.watcher.started(self.repository, self.file, total);
        let mut body = reply.into_body().into_reader();
        let mut buffer = vec![0; 1 << 20];
        while let read @ 1.. = body.read(&mut buffer).map_err(Failure::passing)? {
            partial.write_all(&buffer[..read]).map_err(on_disk)?;
            done += read as u64;
            self.watcher.progress(done, total.max(done));
            if self.watcher.is_cancelled() {
                return Err(Failure::Final(HubError::Cancelled));
            }
        }
        partial.sync_all().map_err(on_disk)
    }
}
