//! What the service is given, and what it tells whoever runs it.

use std::num::NonZeroUsize;
use std::time::Duration;

use jerga::Tagger;

/// Why [`Settings::load`] gave no tagger.
pub type LoadError = Box<dyn std::error::Error + Send + Sync>;

/// A limit on requests.
#[derive(Clone, Copy)]
pub struct Limit<T> {
    /// The most that is allowed.
    pub value: T,
    /// What the front end calls this setting. A refusal names it.
    pub name: &'static str,
}

/// How to serve.
pub struct Settings {
    /// Makes the tagger, at the start and at each reload.
    pub load: Box<dyn Fn() -> Result<Tagger, LoadError> + Send + Sync>,
    /// Is told what whoever runs the service should know.
    pub report: Box<dyn Fn(Event) + Send + Sync>,
    /// How many threads tag.
    pub threads: NonZeroUsize,
    /// The largest body of a request, in bytes.
    pub max_body: Limit<usize>,
    /// The most requests that are being read, tagged or answered.
    pub max_queue: Limit<usize>,
    /// How long a request may take.
    pub timeout: Limit<Duration>,
    /// What a request must have as its bearer token.
    pub token: Option<String>,
}

/// Something that happened to the service.
pub enum Event {
    /// As expected.
    Note(String),
    /// Not as expected. The service goes on.
    Warning(String),
}
