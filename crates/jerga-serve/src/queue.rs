//! The threads that tag. Small requests are tagged together, and a large one by all the threads.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jerga::{Post, Tagger};
use jerga_corpus::{Document, Span};
use tokio::sync::oneshot;

use crate::backlog::{Backlog, Lane, TooSlow};
use crate::metrics::Metrics;
use crate::service::Admission;

/// A request is cut into jobs of about this many bytes of text, and a batch is one or more jobs.
const JOB_BYTES: usize = 1 << 10;

/// Some posts of one request.
struct Job {
    /// The request holds its place for as long as any of its posts take memory.
    admission: Arc<Admission>,
    tagger: Arc<Tagger>,
    posts: Vec<Document>,
    bytes: usize,
    reply: oneshot::Sender<Vec<Document>>,
}

/// Jobs of one lane that have one tagger.
struct Batch {
    lane: Lane,
    jobs: Vec<Job>,
    bytes: usize,
}

struct State {
    /// The jobs of each [`Lane`], in order.
    waiting: [VecDeque<Job>; 2],
    backlog: Backlog,
    /// The lanes take turns, so that neither starves the other.
    latest_lane: Lane,
    is_closed: bool,
}

impl State {
    /// The first job that is still awaited, and those after it that fit in its batch. No job waits for company.
    fn take(&mut self) -> Option<Batch> {
        let turns = if self.latest_lane == Lane::Small { [Lane::Bulk, Lane::Small] } else { [Lane::Small, Lane::Bulk] };
        for lane in turns {
            let mut batch = Batch { lane, jobs: Vec::new(), bytes: 0 };
            let limit = self.backlog.batch_bytes();
            // Requests from before and after a reload have different taggers, and so have those with options of their own.
            let fits = |batch: &Batch, job: &Job| {
                batch.jobs.first().is_none_or(|first| Arc::ptr_eq(&first.tagger, &job.tagger))
            };
            while let Some(job) =
                self.waiting[lane as usize].pop_front_if(|job| batch.bytes < limit && fits(&batch, job))
            {
                if job.reply.is_closed() {
                    self.backlog.remove(lane, job.bytes);
                } else {
                    batch.bytes += job.bytes;
                    batch.jobs.push(job);
                }
            }
            if !batch.jobs.is_empty() {
                self.latest_lane = lane;
                return Some(batch);
            }
        }
        None
    }
}

struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a batch, until the queue is dropped.
    fn next_batch(&self) -> Option<Batch> {
        let mut state = self.lock();
        while !state.is_closed {
            if let Some(batch) = state.take() {
                return Some(batch);
            }
            state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn work(&self, metrics: &Metrics) {
        while let Some(Batch { lane, jobs, bytes }) = self.next_batch() {
            let start = Instant::now();
            // A fault fails the requests of its batch, and no others.
            let found = catch_unwind(AssertUnwindSafe(|| tag(&jobs, metrics))).ok().flatten();
            let mut state = self.lock();
            state.backlog.remove(lane, bytes);
            let Some(found) = found else { continue };
            state.backlog.measure(bytes, start.elapsed());
            drop(state);
            reply(jobs, found);
        }
    }
}

/// The spans of each post of `jobs`, which are one or more, unless no request waits for them any longer.
fn tag(jobs: &[Job], metrics: &Metrics) -> Option<Vec<Vec<Span>>> {
    let posts: Vec<Post<'_>> = jobs.iter().flat_map(|job| &job.posts).map(Post::from).collect();
    let is_awaited = || jobs.iter().any(|job| !job.reply.is_closed());
    let found = jobs[0].tagger.tag_posts_while(&posts, is_awaited)?;
    metrics.tagged(posts.len(), found.iter().map(Vec::len).sum());
    Some(found.into_iter().map(|entities| entities.into_iter().map(Span::from).collect()).collect())
}

fn reply(jobs: Vec<Job>, found: Vec<Vec<Span>>) {
    let mut found = found.into_iter();
    for Job { admission, posts, reply, .. } in jobs {
        // A client that sends its next request on seeing the answer must find the place free.
        drop(admission);
        // The request may have run out of time.
        let _ = reply.send(posts.into_iter().zip(&mut found).map(|(post, spans)| post.with_spans(spans)).collect());
    }
}

/// The posts of a request that is in the queue.
pub(crate) struct Pending(Vec<oneshot::Receiver<Vec<Document>>>);

impl Pending {
    /// They, with their entities, unless tagging has failed.
    pub(crate) async fn tagged(self) -> Option<Vec<Document>> {
        let mut tagged = Vec::new();
        for replied in self.0 {
            tagged.extend(replied.await.ok()?);
        }
        Some(tagged)
    }
}

pub(crate) struct Queue(Arc<Shared>);

impl Queue {
    /// The threads end when the queue is dropped. A request has `timeout` to be answered in.
    pub(crate) fn new(threads: NonZeroUsize, timeout: Duration, metrics: &Arc<Metrics>) -> Self {
        let backlog = Backlog::new(threads, timeout);
        let state = State { waiting: Default::default(), backlog, latest_lane: Lane::Bulk, is_closed: false };
        let shared = Arc::new(Shared { state: Mutex::new(state), has_work: Condvar::new() });
        for _ in 0..threads.get() {
            let shared = shared.clone();
            let metrics = metrics.clone();
            std::thread::spawn(move || shared.work(&metrics));
        }
        Self(shared)
    }

    /// Refuses a request with that many `bytes` of text if it would not be done in time.
    pub(crate) fn check(&self, bytes: usize) -> Result<(), TooSlow> {
        self.0.lock().backlog.check(bytes)
    }

    /// Has `tagger` tag the `posts` of one request, unless that would not be done in time.
    pub(crate) fn add(
        &self,
        admission: &Arc<Admission>,
        tagger: &Arc<Tagger>,
        posts: Vec<Document>,
    ) -> Result<Pending, TooSlow> {
        let size = |post: &Document| post.text().len() + 1;
        let bytes = posts.iter().map(size).sum();
        let lane = Lane::of(bytes);
        let mut state = self.0.lock();
        state.backlog.check(bytes)?;
        state.backlog.add(lane, bytes);
        let mut posts = posts.into_iter().peekable();
        let mut replies = Vec::new();
        while posts.peek().is_some() {
            let (reply, replied) = oneshot::channel();
            let mut job =
                Job { admission: admission.clone(), tagger: tagger.clone(), posts: Vec::new(), bytes: 0, reply };
            while let Some(post) = posts.next_if(|_| job.bytes < JOB_BYTES) {
                job.bytes += size(&post);
                job.posts.push(post);
            }
            state.waiting[lane as usize].push_back(job);
            replies.push(replied);
        }
        drop(state);
        if replies.len() == 1 {
            self.0.has_work.notify_one()
        } else {
            self.0.has_work.notify_all()
        }
        Ok(Pending(replies))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
        self.0.has_work.notify_all();
    }
}
