//! Shows the events of long work: lines for a log, and a bar on a terminal.

use std::io::IsTerminal;
use std::mem::discriminant;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jerga_train::{CancelToken, Event, Monitor, Progress, Task};

use crate::hints;
use crate::terminal::{self, duration};

/// A task other than training gets one line with the time left, once it has run for this long.
const ESTIMATE_AFTER: Duration = Duration::from_secs(3);

/// Off a terminal, an epoch gets a line if none has had one for this long.
const EPOCH_INTERVAL: Duration = Duration::from_secs(30);

/// What an event adds to the log.
pub enum Line {
    /// All is as expected.
    Note(String),
    /// It is not.
    Warning(String),
}

/// The speed of one task, or of all the epochs of one run.
struct Pace {
    start: Instant,
    /// The work that has been done since the start.
    work: u64,
    latest: Progress,
    is_logged: bool,
}

impl Pace {
    fn advance(&mut self, progress: Progress) {
        let done_before = if progress.task == self.latest.task { self.latest.done } else { 0 };
        self.work += progress.done.saturating_sub(done_before);
        self.latest = progress;
    }

    /// `about 2m 05s left`
    fn time_left(&self) -> Option<String> {
        let Progress { least_left, most_left, .. } = self.latest;
        let left = (self.work > 0).then(|| self.start.elapsed().mul_f64(least_left as f64 / self.work as f64))?;
        Some(format!("{} {} left", if least_left < most_left { "at least" } else { "about" }, duration(left)))
    }
}

/// Puts events into words, with hints and the time left.
#[derive(Default)]
pub struct Log(Option<Pace>);

impl Log {
    fn time_left(&self) -> String {
        self.0.as_ref().and_then(Pace::time_left).unwrap_or_default()
    }

    fn follow(&mut self, progress: Progress) -> Option<Line> {
        self.0.take_if(|pace| discriminant(&pace.latest.task) != discriminant(&progress.task));
        let pace = self.0.get_or_insert(Pace { start: Instant::now(), work: 0, latest: progress, is_logged: false });
        pace.advance(progress);
        let is_training = matches!(progress.task, Task::Epoch(_));
        if is_training || pace.is_logged || progress.least_left == 0 || pace.start.elapsed() < ESTIMATE_AFTER {
            return None;
        }
        let line = pace.time_left().map(Line::Note);
        pace.is_logged = line.is_some();
        line
    }

    /// The line for `event`, if it gets one.
    pub fn line(&mut self, event: &Event) -> Option<Line> {
        match event {
            Event::Progress(progress) => self.follow(*progress),
            Event::Epoch(report) => Some(Line::Note(format!("{report}  {}", self.time_left()))),
            Event::Warning(warning) => Some(Line::Warning(hints::describe_warning(warning))),
            // Any other event comes between tasks.
            _ => {
                self.0 = None;
                Some(Line::Note(event.to_string()))
            }
        }
    }
}

/// Keeps a log that goes to a file short. A small corpus has hundreds of epochs, each of a moment.
struct EpochFilter {
    last_shown: Instant,
    /// The line of the latest epoch, if that was left out. The last epoch's is shown before whatever follows it.
    held: Option<Line>,
}

impl EpochFilter {
    /// The lines to show for `event`, whose own is `line`.
    fn lines(&mut self, event: &Event, line: Option<Line>) -> [Option<Line>; 2] {
        match event {
            Event::Progress(_) => [None, line],
            Event::Epoch(report) => {
                let is_milestone = report.epoch == 1 || report.dev_f1.is_some() && report.epoch.is_power_of_two();
                if is_milestone || self.last_shown.elapsed() >= EPOCH_INTERVAL {
                    *self = Self { last_shown: Instant::now(), held: None };
                    return [None, line];
                }
                self.held = line;
                [None, None]
            }
            _ => [self.held.take(), line],
        }
    }
}

/// Shows events on standard error.
pub(crate) struct Reporter {
    log: Mutex<Log>,
    /// A terminal gets every epoch.
    filter: Option<Mutex<EpochFilter>>,
    bar: ProgressBar,
}

impl Reporter {
    pub(crate) fn new() -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:24} {percent}%  {msg}").expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        let filter = (!std::io::stderr().is_terminal()).then(|| EpochFilter { last_shown: Instant::now(), held: None });
        Self { log: Mutex::default(), filter: filter.map(Mutex::new), bar }
    }

    pub(crate) fn show(&self, event: &Event) {
        let mut log = self.log.lock().expect("showing an event does not panic");
        let line = log.line(event);
        match event {
            Event::Progress(progress) if progress.done < progress.total => {
                if self.bar.is_finished() {
                    self.bar.reset();
                }
                self.bar.set_prefix(progress.task.to_string());
                self.bar.set_message(log.time_left());
                self.bar.set_length(progress.total);
                self.bar.set_position(progress.done);
            }
            _ => self.bar.finish_and_clear(),
        }
        let lines = match &self.filter {
            Some(filter) => filter.lock().expect("showing an event does not panic").lines(event, line),
            None => [None, line],
        };
        for line in lines.into_iter().flatten() {
            self.bar.suspend(|| match line {
                Line::Note(text) => terminal::note(text),
                Line::Warning(text) => terminal::warn(text),
            });
        }
    }
}

/// Shows events, and turns Ctrl-C into a request to stop once training has begun. Until then there is nothing to save,
/// so Ctrl-C ends the process at once.
pub(crate) fn monitor() -> Monitor<'static> {
    let reporter = Reporter::new();
    let token = CancelToken::default();
    let for_handler = Mutex::new(Some(token.clone()));
    let on_event = move |event: &Event| {
        if let Event::Progress(Progress { task: Task::Epoch(_), .. }) = event
            && let Some(token) = for_handler.lock().ok().and_then(|mut token| token.take())
            && let Err(error) = ctrlc::set_handler(move || token.cancel())
        {
            terminal::warn(format_args!("Ctrl-C will not save this run: {error}"));
        }
        reporter.show(event);
    };
    Monitor::new(on_event).with_cancel_token(token)
}

/// Shows on a terminal how many posts have been read, when their number is not known.
pub(crate) fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{human_pos} posts").expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

/// The same, when it is known.
pub(crate) fn bar(posts: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {human_pos} of {human_len} posts, about {eta} left");
    ProgressBar::new(posts as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
