//! What every request shares: the model, the limits and the queue.

use std::num::NonZeroUsize;
use std::sync::{Arc, PoisonError, RwLock};

use axum::body::Bytes;
use jerga::Tagger;
use jerga_corpus::{Document, Place, thousands};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::backlog::{Lane, TooSlow};
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::refusal::Refusal;
use crate::{Event, LoadError, Settings};

/// The most posts in one request. An empty post takes three bytes to send, and hundreds to hold.
const MAX_POSTS: usize = 10_000;

/// One place in this many is kept for small requests.
const KEPT_FOR_SMALL: usize = 8;

/// A model in use.
pub(crate) struct Served {
    pub(crate) tagger: Arc<Tagger>,
    /// Changes with the model's content, and with the lists'.
    pub(crate) version: String,
}

impl Settings {
    fn served(&self) -> Result<Arc<Served>, LoadError> {
        // The queue has a worker for each thread.
        let tagger = (self.load)()?.with_threads(NonZeroUsize::MIN);
        Ok(Arc::new(Served { version: format!("jerga-{:012x}", tagger.fingerprint() >> 80), tagger: tagger.into() }))
    }
}

pub(crate) struct Service {
    pub(crate) settings: Settings,
    pub(crate) metrics: Arc<Metrics>,
    model: RwLock<Arc<Served>>,
    request_permits: Arc<Semaphore>,
    /// One for each view that may be rendered at a time.
    pub(crate) render_permits: Arc<Semaphore>,
    queue: Queue,
}

/// A request's place among those under way, and the model that answers it, whatever is reloaded meanwhile.
pub(crate) struct Admission {
    pub(crate) model: Arc<Served>,
    _permit: OwnedSemaphorePermit,
}

impl Admission {
    /// A body that holds the place until it has been sent, so that the queue bounds answers in memory too.
    pub(crate) fn answer(self: Arc<Self>, bytes: impl Into<Vec<u8>>) -> Bytes {
        struct Answer {
            bytes: Vec<u8>,
            _admission: Arc<Admission>,
        }
        impl AsRef<[u8]> for Answer {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        Bytes::from_owner(Answer { bytes: bytes.into(), _admission: self })
    }
}

impl Service {
    pub(crate) fn new(settings: Settings) -> Result<Self, LoadError> {
        let metrics = Arc::new(Metrics::new());
        Ok(Self {
            model: RwLock::new(settings.served()?),
            request_permits: Arc::new(Semaphore::new(settings.max_queue.value)),
            render_permits: Arc::new(Semaphore::new(settings.threads.get())),
            queue: Queue::new(settings.threads, settings.timeout.value, &metrics),
            metrics,
            settings,
        })
    }

    pub(crate) fn model(&self) -> Arc<Served> {
        self.model.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn note(&self, text: impl ToString) {
        (self.settings.report)(Event::Note(text.to_string()));
    }

    pub(crate) fn warn(&self, text: impl ToString) {
        (self.settings.report)(Event::Warning(text.to_string()));
    }

    /// Loads the model again, and keeps the old one if that fails.
    #[cfg(unix)]
    pub(crate) fn reload(&self) {
        let loaded = self.settings.served();
        self.metrics.reloaded(loaded.is_ok());
        match loaded {
            Ok(model) => {
                let _old = std::mem::replace(&mut *self.model.write().unwrap_or_else(PoisonError::into_inner), model);
                self.note(format_args!("reloaded: serving {}", self.model().version));
            }
            Err(cause) => self.warn(format_args!("{cause}\nstill serving {}", self.model().version)),
        }
    }

    /// How many requests have been admitted.
    pub(crate) fn under_way(&self) -> usize {
        self.settings.max_queue.value - self.request_permits.available_permits()
    }

    fn too_slow(&self, reason: TooSlow) -> Refusal {
        Refusal::TooSlow(reason, self.settings.timeout)
    }

    /// Gives a place to a request whose body has at least that many `bytes`. Most that could not be done in time are
    /// refused here, before they are read.
    pub(crate) fn admit(&self, bytes: usize) -> Result<Arc<Admission>, Refusal> {
        let limit = self.settings.max_queue;
        if Lane::of(bytes) == Lane::Bulk && self.request_permits.available_permits() <= limit.value / KEPT_FOR_SMALL {
            return Err(Refusal::Busy(limit));
        }
        // Only its texts can show that a request is too much by itself: JSON may take six bytes for one.
        if let Err(reason @ TooSlow::Waiting(_)) = self.queue.check(bytes) {
            return Err(self.too_slow(reason));
        }
        let permit = self.request_permits.clone().try_acquire_owned().map_err(|_| Refusal::Busy(limit))?;
        Ok(Arc::new(Admission { model: self.model(), _permit: permit }))
    }

    /// Each of `texts`, with its entities.
    pub(crate) async fn tag(&self, admission: &Arc<Admission>, texts: Vec<String>) -> Result<Vec<Document>, Refusal> {
        self.tag_with(admission, &admission.model.tagger, texts).await
    }

    /// The same by `tagger`, which is the request's model with options of its own.
    pub(crate) async fn tag_with(
        &self,
        admission: &Arc<Admission>,
        tagger: &Arc<Tagger>,
        texts: Vec<String>,
    ) -> Result<Vec<Document>, Refusal> {
        if texts.len() > MAX_POSTS {
            let [found, most] = [texts.len(), MAX_POSTS].map(thousands);
            return Err(Refusal::TooLarge(format!("the request has {found} posts, and the most is {most}")));
        }
        let place = Place::default();
        let posts = texts.into_iter().map(|text| Document::new(text, place.clone())).collect();
        let pending = self.queue.add(admission, tagger, posts).map_err(|reason| self.too_slow(reason))?;
        pending.tagged().await.ok_or(Refusal::Fault)
    }
}
