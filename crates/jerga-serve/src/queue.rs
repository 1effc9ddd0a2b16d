//! The threads that tag. Small requests are tagged together, and a large one by all the threads.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use jerga::Post;
use jerga_corpus::{Document, Span};
use tokio::sync::oneshot;

use crate::metrics::Metrics;
use crate::refusal::Refusal;
use crate::service::Admission;

/// How much text makes a batch, in bytes.
const BATCH_BYTES: usize = 32 << 10;

/// Some posts of one request.
struct Job {
    /// The request holds its place for as long as any of its posts take memory.
    admission: Arc<Admission>,
    posts: Vec<Document>,
    bytes: usize,
    reply: oneshot::Sender<Vec<Document>>,
}

pub(crate) struct Queue(Sender<Job>);

impl Queue {
    /// The threads end when the queue is dropped.
    pub(crate) fn new(threads: NonZeroUsize, metrics: &Arc<Metrics>) -> Self {
        let (send, jobs) = channel();
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..threads.get() {
            let jobs = jobs.clone();
            let metrics = metrics.clone();
            std::thread::spawn(move || {
                while let Some(mut batch) = take(&jobs) {
                    // Requests from before and after a reload have different models.
                    while let Some(model) = batch.first().map(|job| job.admission.model.clone()) {
                        let same = batch.extract_if(.., |job| Arc::ptr_eq(&job.admission.model, &model)).collect();
                        // A fault fails the requests of its batch, and no others.
                        let _ = catch_unwind(AssertUnwindSafe(|| work(same, &metrics)));
                    }
                }
            });
        }
        Self(send)
    }

    pub(crate) async fn tag(
        &self,
        admission: &Arc<Admission>,
        posts: impl Iterator<Item = Document>,
    ) -> Result<Vec<Document>, Refusal> {
        let mut posts = posts.peekable();
        let mut replies = Vec::new();
        while posts.peek().is_some() {
            let (reply, replied) = oneshot::channel();
            let mut job = Job { admission: admission.clone(), posts: Vec::new(), bytes: 0, reply };
            while let Some(post) = posts.next_if(|_| job.bytes < BATCH_BYTES) {
                job.bytes += post.text().len() + 1;
                job.posts.push(post);
            }
            self.0.send(job).map_err(|_| Refusal::Fault)?;
            replies.push(replied);
        }
        let mut tagged = Vec::new();
        for replied in replies {
            tagged.extend(replied.await.map_err(|_| Refusal::Fault)?);
        }
        Ok(tagged)
    }
}

/// Waits for a job, and adds whatever else is waiting, up to a batch. No job waits for company.
fn take(jobs: &Mutex<Receiver<Job>>) -> Option<Vec<Job>> {
    let jobs = jobs.lock().ok()?;
    let mut batch = Vec::new();
    let mut bytes = 0;
    for job in std::iter::once(jobs.recv().ok()?).chain(jobs.try_iter()).filter(|job| !job.reply.is_closed()) {
        bytes += job.bytes;
        batch.push(job);
        if bytes >= BATCH_BYTES {
            break;
        }
    }
    Some(batch)
}

/// Answers `jobs`, which are one or more and have one model.
fn work(jobs: Vec<Job>, metrics: &Metrics) {
    let posts: Vec<Post<'_>> = jobs.iter().flat_map(|job| &job.posts).map(Post::from).collect();
    let is_awaited = || jobs.iter().any(|job| !job.reply.is_closed());
    let Some(found) = jobs[0].admission.model.tagger.tag_posts_while(&posts, is_awaited) else { return };
    metrics.tagged(posts.len(), found.iter().map(Vec::len).sum());
    let mut found = found.into_iter().map(|entities| entities.into_iter().map(Span::from).collect());
    for Job { admission, posts, reply, .. } in jobs {
        // A client that sends its next request on seeing the answer must find the place free.
        drop(admission);
        // The request may have run out of time.
        let _ = reply.send(posts.into_iter().zip(&mut found).map(|(post, spans)| post.with_spans(spans)).collect());
    }
}
