//! How a caller follows long work, and stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Error, Event, Progress, Task, Warning};

/// Stops the work of the [`Monitor`] that has it. Clones stop the same work.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Asks the work to stop. It soon returns [`Error::Cancelled`], after it has saved what it can.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Receives the [`Event`]s of long work, and can cancel it.
pub struct Monitor<'a> {
    on_event: Box<dyn Fn(&Event) + Send + Sync + 'a>,
    cancel: CancelToken,
}

impl<'a> Monitor<'a> {
    /// Calls `on_event` for each event, in order. The call may come from another thread, and the work waits for it.
    pub fn new(on_event: impl Fn(&Event) + Send + Sync + 'a) -> Self {
        Self { on_event: Box::new(on_event), cancel: CancelToken::default() }
    }

    /// Ignores every event.
    pub fn silent() -> Self {
        Self::new(|_| ())
    }

    /// Lets `token` stop the work.
    #[must_use]
    pub fn with_cancel_token(self, token: CancelToken) -> Self {
        Self { cancel: token, ..self }
    }

    /// A monitor for a step inside other work. It passes on the events that it `keeps`, and is cancelled with this one.
    pub(crate) fn filtered<'b>(&'b self, keeps: impl Fn(&Event) -> bool + Send + Sync + 'b) -> Monitor<'b> {
        let on_event = move |event: &Event| {
            if keeps(event) {
                (self.on_event)(event);
            }
        };
        Monitor::new(on_event).with_cancel_token(self.cancel.clone())
    }

    pub(crate) fn warnings_only(&self) -> Monitor<'_> {
        self.filtered(|event| matches!(event, Event::Warning(_)))
    }

    pub(crate) fn send(&self, event: Event) {
        (self.on_event)(&event);
    }

    pub(crate) fn warn(&self, warning: Warning) {
        self.send(Event::Warning(warning));
    }

    /// Reports on a `task` whose size is known.
    pub(crate) fn progress(&self, task: Task, done: u64, total: u64) {
        self.send(Event::Progress(Progress::new(task, done, total)));
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::Cancelled { checkpoint: None }) } else { Ok(()) }
    }
}

impl jerga_hub::Watcher for Monitor<'_> {
    fn started(&self, repository: &str, file: &str, bytes: u64) {
        self.send(Event::Download { repository: repository.into(), file: file.into(), bytes });
    }

    fn progress(&self, done: u64, total: u64) {
        self.progress(Task::Download, done, total);
    }

    fn retrying(&self, reason: &str, wait: Duration) {
        self.warn(Warning::DownloadRetried { reason: reason.into(), wait });
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled()
    }
}
