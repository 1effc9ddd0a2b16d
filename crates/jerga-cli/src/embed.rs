//! Some commands inside another program, which follows their events itself. Python's keyword arguments are these
//! commands' flags, so they are parsed here.

use std::ffi::OsString;

use clap::{Args, Command, FromArgMatches};
use jerga_train::Monitor;

use crate::commands::count::Count;
use crate::commands::eval::Eval;
use crate::commands::languages::Languages;
use crate::commands::mask::Mask;
use crate::commands::train::Train;
use crate::hints;
pub use crate::progress::{Line, Log};
pub use crate::terminal::printable_lines;

/// Why a command gave no result. The message has the hint that the command line would give.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self(printable_lines(hints::describe(&error)))
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        let text = error.to_string();
        let cause = text.split("\nUsage:").next().unwrap_or_default().split("\nFor more information").next();
        Self(printable_lines(cause.unwrap_or_default().trim_start_matches("error: ").trim()))
    }
}

fn parse<T: Args + FromArgMatches>(arguments: Vec<OsString>) -> Result<T, clap::Error> {
    T::from_arg_matches(&T::augment_args(Command::new("jerga").no_binary_name(true)).try_get_matches_from(arguments)?)
}

/// Does what `jerga train` does with these `arguments`, and gives what it would print: the scores of any folds.
pub fn train(arguments: Vec<OsString>, monitor: &Monitor<'_>) -> Result<String, Failure> {
    let mut printed = String::new();
    parse::<Train>(arguments)?.execute(monitor, |scores| {
        printed.push_str(scores);
        Ok(())
    })?;
    Ok(printed)
}

/// What `jerga eval` would print with these `arguments`.
pub fn evaluate(arguments: Vec<OsString>, monitor: &Monitor<'_>) -> Result<String, Failure> {
    Ok(parse::<Eval>(arguments)?.execute(monitor)?)
}

/// Does what `jerga count` does with these `arguments`, which name an output.
pub fn count(arguments: Vec<OsString>, monitor: &Monitor<'_>) -> Result<String, Failure> {
    Ok(parse::<Count>(arguments)?.execute(monitor).map(|()| String::new())?)
}

/// The same for `jerga mask`.
pub fn mask(arguments: Vec<OsString>, monitor: &Monitor<'_>) -> Result<String, Failure> {
    Ok(parse::<Mask>(arguments)?.execute(monitor).map(|_| String::new())?)
}

/// The same for `jerga languages`.
pub fn languages(arguments: Vec<OsString>, monitor: &Monitor<'_>) -> Result<String, Failure> {
    Ok(parse::<Languages>(arguments)?.execute(monitor).map(|()| String::new())?)
}
