//! The `jerga` command line.
//!
//! The command is promised. This library only lets the Python package hold it, and has no stable interface of its own.

mod allocator;
mod commands;
pub mod embed;
mod flags;
mod hints;
mod input;
mod language_check;
mod output;
mod progress;
mod read_ahead;
mod scores;
mod terminal;
mod wildcards;

use std::ffi::OsString;
use std::io;

use clap::{Parser, Subcommand};
use jerga_corpus::write::WriteError;

use crate::commands::*;

/// The main thread's stack on Linux and macOS. On Windows it has an eighth of that, so a command gets a thread of its own.
const STACK_BYTES: usize = 8 << 20;

/// Finds named entities in noisy, code-switched text.
#[derive(Parser)]
#[command(name = "jerga", bin_name = "jerga", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Tag(tag::Tag),
    Count(count::Count),
    Mask(mask::Mask),
    Languages(languages::Languages),
    Train(train::Train),
    Eval(eval::Eval),
    Distill(distill::Distill),
    Serve(serve::Serve),
    Select(select::Select),
    Convert(convert::Convert),
    Stats(stats::Stats),
    Check(check::Check),
    Info(info::Info),
    Explain(explain::Explain),
    Recipe(recipe::Print),
    Sweep(sweep::Sweep),
    Ensemble(ensemble::Ensemble),
    Pack(pack::Pack),
    Vectors(vectors::Vectors),
    Gazetteer(gazetteer::Gazetteer),
    Autolabel(autolabel::Autolabel),
    Completions(completions::Completions),
    Manual(manual::Manual),
}

/// How a command ended.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Done = 0,
    Failed = 1,
    Interrupted = 130,
}

impl Status {
    /// How training ended. If it was interrupted and can be resumed, `advice` says how.
    fn of_training(result: anyhow::Result<()>, advice: &str) -> anyhow::Result<Self> {
        let Err(error) = result else { return Ok(Self::Done) };
        let Some(jerga_train::Error::Cancelled { checkpoint, .. }) = error.downcast_ref() else { return Err(error) };
        terminal::note(&error);
        if checkpoint.is_some() {
            terminal::note(advice);
        }
        Ok(Self::Interrupted)
    }
}

/// Runs the command that `arguments` spell, the program's name first, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    if !cfg!(windows) {
        return run_command(arguments);
    }
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let running = thread.spawn(|| run_command(wildcards::expand(arguments))).expect("the system can start a thread");
    running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run_command(arguments: Vec<OsString>) -> u8 {
    let command = match Arguments::try_parse_from(&arguments) {
        Ok(arguments) => arguments.command,
        // The message may quote an argument, and its own colours cannot be told from that.
        Err(usage)
            if usage.use_stderr()
                && arguments.iter().any(|given| given.to_string_lossy().contains(terminal::is_control)) =>
        {
            terminal::note(usage.render());
            return usage.exit_code() as u8;
        }
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let result = match command {
        Command::Tag(command) => command.run(),
        Command::Count(command) => command.run(),
        Command::Mask(command) => command.run(),
        Command::Languages(command) => command.run(),
        Command::Train(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Distill(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Select(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Stats(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Info(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Recipe(command) => command.run(),
        Command::Sweep(command) => command.run(),
        Command::Ensemble(command) => command.run(),
        Command::Pack(command) => command.run(),
        Command::Vectors(command) => command.run(),
        Command::Gazetteer(command) => command.run(),
        Command::Autolabel(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Manual(command) => command.run(),
    };
    match result {
        Ok(status) => status as u8,
        Err(error) if is_closed_pipe(&error) => Status::Done as u8,
        Err(error) => {
            terminal::error(hints::describe(&error));
            Status::Failed as u8
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io = match error.downcast_ref() {
        Some(WriteError::Io(error)) => Some(error),
        _ => error.downcast_ref::<io::Error>(),
    };
    io.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
