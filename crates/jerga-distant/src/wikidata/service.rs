//! Sends queries to Wikidata's query service by its rules: one at a time, signed with a contact,
//! and never before it has said that it is ready.

use std::collections::HashMap;
use std::time::Duration;

use jerga_corpus::{Error, Place, quote};
use jerga_hub::http;
use serde::{Deserialize, Serialize};

use super::InvalidSetting;
use super::class::number;

/// The service gives a query 60 seconds.
const TIMEOUT: Duration = Duration::from_secs(90);
/// The wait after a 429 that names none, and the longest wait that a run sits through.
const USUAL_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(1800);
const MAX_REPLY: u64 = 256 << 20;

/// One result.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Row {
    /// Its URI.
    pub(super) item: String,
    pub(super) name: Option<String>,
    pub(super) label: Option<String>,
}

impl Row {
    /// That of its item.
    pub(super) fn number(&self) -> Option<u64> {
        number(self.item.rsplit('/').next()?, 'Q')
    }
}

pub(super) type Rows = Vec<Row>;

#[derive(Deserialize)]
struct Reply {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    bindings: Vec<HashMap<String, Term>>,
}

#[derive(Deserialize)]
struct Term {
    value: String,
}

enum Attempt {
    Answered(Rows),
    TimedOut,
    /// Why, and how long the service asked to be left alone.
    Later(String, Option<Duration>),
}

/// A SPARQL endpoint.
pub struct Service {
    agent: ureq::Agent,
    pub(super) endpoint: Place,
    retries: u32,
}

impl Service {
    /// Where Wikidata's is.
    pub const WIKIDATA: &str = "https://query.wikidata.org/sparql";

    /// The service at `endpoint`, which is told to reach the user at `contact`.
    pub fn new(endpoint: &str, contact: &str, retries: u32) -> Result<Self, InvalidSetting> {
        if contact.trim().is_empty()
            || !contact.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"()\\".contains(&byte))
        {
            return Err(InvalidSetting::Contact(contact.into()));
        }
        if !endpoint.parse::<ureq::http::Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https"))) {
            return Err(InvalidSetting::Endpoint(endpoint.into()));
        }
        let config = ureq::Agent::config_builder()
            .user_agent(format!("jerga/{} ({})", env!("CARGO_PKG_VERSION"), contact.trim()))
            .accept("application/sparql-results+json")
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT))
            .tls_config(http::tls());
        Ok(Self { agent: config.build().into(), endpoint: Place::file(endpoint), retries })
    }

    /// The rows of `query`, or `None` if it takes the service too long. `note` is told of each wait.
    pub(super) fn ask(&self, query: &str, note: &dyn Fn(String)) -> Result<Option<Rows>, Error> {
        let mut tries = 0;
        loop {
            let (reason, asked) = match self.attempt(query)? {
                Attempt::Answered(rows) => return Ok(Some(rows)),
                Attempt::TimedOut => return Ok(None),
                Attempt::Later(reason, asked) => (reason, asked),
            };
            let wait = asked.unwrap_or(Duration::from_secs(2 << tries.min(7)));
            if tries >= self.retries || wait > LONGEST_WAIT {
                let asked = asked.map(|wait| format!("; it asks for no query in the next {} s", wait.as_secs()));
                return Err(self.endpoint.error(reason + &asked.unwrap_or_default()));
            }
            note(format!("{reason}; waiting {} s", wait.as_secs()));
            std::thread::sleep(wait);
            tries += 1;
        }
    }

    fn attempt(&self, query: &str) -> Result<Attempt, Error> {
        let mut response = match self.agent.get(self.endpoint.name()).query("query", query).call() {
            Ok(response) => response,
            Err(error) => return Ok(Attempt::Later(format!("no reply: {error}"), None)),
        };
        let status = response.status();
        let asked = http::retry_after(response.headers());
        // A time-out can end a reply at any byte.
        let body = response.body_mut().with_config().limit(MAX_REPLY).read_to_vec().unwrap_or_default();
        let text = String::from_utf8_lossy(&body);
        let reason = format!("the service replied {status}");
        Ok(match status.as_u16() {
            200 => match serde_json::from_slice::<Reply>(&body) {
                Ok(reply) => {
                    let row = |mut terms: HashMap<String, Term>| {
                        let mut take = |variable| terms.remove(variable).map(|term| term.value);
                        Some(Row { item: take("item")?, name: take("name"), label: take("label") })
                    };
                    Attempt::Answered(reply.results.bindings.into_iter().filter_map(row).collect())
                }
                Err(error) if !error.is_data() && text.trim_start().chars().next().is_none_or(|first| first == '{') => {
                    Attempt::TimedOut
                }
                Err(_) => return Err(self.endpoint.error(format!("expected SPARQL results, found {}", quote(&text)))),
            },
            429 => Attempt::Later(reason, asked.or(Some(USUAL_WAIT))),
            500 if text.contains("TimeoutException") => Attempt::TimedOut,
            504 => Attempt::TimedOut,
            500.. => Attempt::Later(reason, asked),
            _ => return Err(self.endpoint.error(format!("{reason}: {}", quote(&text)))),
        })
    }
}
