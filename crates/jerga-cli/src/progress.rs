//! Shows long work: a bar on a terminal, and for training a line for each epoch anywhere.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jerga_corpus::thousands;
use jerga_train::{Chore, EpochReport, Event};

use crate::terminal::{self, duration, percent};

pub(crate) struct Progress {
    bar: ProgressBar,
    start: Instant,
    steps: u32,
    left: String,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let style =
            ProgressStyle::with_template("{prefix} {bar:24} {pos}/{len}  {msg}").expect("the template is valid");
        Self { bar: ProgressBar::new(0).with_style(style), start: Instant::now(), steps: 0, left: String::new() }
    }

    pub(crate) fn show(&mut self, event: Event) {
        match event {
            Event::Step { epoch, done, steps, fewest_left, most_left } => {
                self.steps += 1;
                let left: Duration = (self.start.elapsed() / self.steps).mul_f64(fewest_left as f64);
                self.left =
                    format!("{} {} left", if fewest_left < most_left { "at least" } else { "about" }, duration(left));
                self.bar.set_prefix(format!("epoch {epoch}"));
                self.bar.set_message(self.left.clone());
                self.bar.set_length(steps as u64);
                self.bar.set_position(done as u64);
            }
            Event::Epoch(EpochReport { epoch, loss, dev, rate, best, time, tokens }) => self.bar.suspend(|| {
                let speed = thousands((tokens as f64 / time.as_secs_f64()) as usize);
                let mark = if best { '*' } else { ' ' };
                let dev = dev.map(|dev| format!("dev F1 {:>6}{mark} ", percent(dev.f1()))).unwrap_or_default();
                terminal::note(format_args!(
                    "epoch {epoch:<3} loss {loss:<7.3} {dev}rate {rate:.1e}  {speed} words/s  {}",
                    self.left
                ));
            }),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Shows the work before a run: a bar for each long job, and after a few seconds a line with the time left.
pub(crate) fn chores() -> impl FnMut(Chore) {
    let mut job: Option<(Share, Instant, bool)> = None;
    move |chore| match chore {
        Chore::Note(text) => terminal::note(text),
        Chore::Warning(text) => terminal::warn(text),
        Chore::Progress { done, total } if done == total => job = None,
        Chore::Progress { done, total } => {
            let (bar, start, is_told) = job.get_or_insert_with(|| (Share::new(), Instant::now(), false));
            bar.show(done as f64 / total as f64);
            if !*is_told && done > 0 && start.elapsed() > Duration::from_secs(3) {
                let left = start.elapsed().mul_f64((total - done) as f64 / done as f64);
                bar.0.suspend(|| terminal::note(format_args!("about {} left", duration(left))));
                *is_told = true;
            }
        }
    }
}

/// A bar for work whose size is known.
pub(crate) struct Share(ProgressBar);

impl Share {
    pub(crate) fn new() -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {percent}%  about {eta} left").expect("the template is valid");
        Self(ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn show(&self, done: f64) {
        self.0.set_position((1000.0 * done) as u64);
    }
}
