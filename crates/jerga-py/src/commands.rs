//! Runs a command on a thread of its own, while the calling thread passes its events to Python.

use std::ffi::OsString;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};

use jerga_cli::embed::{self, Failure, Line, Log, printable_lines};
use jerga_train::{CancelToken, Event, Monitor, Task};
use pyo3::prelude::*;

use crate::{Error, SIGNAL_INTERVAL};

type Command = fn(Vec<OsString>, &Monitor<'_>) -> Result<String, Failure>;

/// Calls the method of the Python `listener` that `event` is for.
fn deliver(listener: &Bound<'_, PyAny>, log: &mut Log, event: &Event) -> PyResult<()> {
    match log.line(event) {
        Some(Line::Note(text)) => drop(listener.call_method1("note", (printable_lines(text),))?),
        Some(Line::Warning(text)) => drop(listener.call_method1("warning", (printable_lines(text),))?),
        None => {}
    }
    match event {
        Event::Epoch(report) => drop(listener.call_method1("epoch", (report.epoch, report.loss, report.dev_f1))?),
        Event::Progress(progress) => {
            let epoch = if let Task::Epoch(epoch) = progress.task { Some(epoch) } else { None };
            listener.call_method1("step", (progress.task.name(), epoch, progress.done, progress.total))?;
        }
        _ => {}
    }
    Ok(())
}

/// Runs `command`. Ctrl-C, or an exception in the `listener`, cancels it and is raised once it has saved what it can.
fn follow(listener: &Bound<'_, PyAny>, command: Command, arguments: Vec<OsString>) -> PyResult<String> {
    let py = listener.py();
    let token = CancelToken::default();
    // The work waits for each event to be taken, so it never runs far ahead of a listener that stops it.
    let (sender, receiver) = sync_channel(0);
    let receiver = Mutex::new(receiver);
    let monitor = Monitor::new(move |event| drop(sender.send(event.clone()))).with_cancel_token(token.clone());
    let worker = std::thread::spawn(move || command(arguments, &monitor));

    let mut log = Log::default();
    let mut exception = None;
    loop {
        let handled =
            match py.detach(|| receiver.lock().expect("only this thread has it").recv_timeout(SIGNAL_INTERVAL)) {
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Ok(Event::Progress(_) | Event::Epoch(_)) if exception.is_some() => Ok(()),
                Ok(event) => deliver(listener, &mut log, &event),
            };
        if let Err(error) = handled.and_then(|()| py.check_signals()) {
            token.cancel();
            exception.get_or_insert(error);
        }
    }
    let result = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    exception.map_or_else(|| result.map_err(|failure| Error::new_err(failure.to_string())), Err)
}

/// Does what the command called `name` does, and gives what that prints.
#[pyfunction]
pub(crate) fn command(name: &str, arguments: Vec<OsString>, listener: &Bound<'_, PyAny>) -> PyResult<String> {
    let command: Command = match name {
        "train" => embed::train,
        "eval" => embed::evaluate,
        "count" => embed::count,
        "mask" => embed::mask,
        "languages" => embed::languages,
        _ => return Err(Error::new_err(format!("there is no command {name}"))),
    };
    follow(listener, command, arguments)
}
