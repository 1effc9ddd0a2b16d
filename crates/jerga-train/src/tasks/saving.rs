//! Takes a run to a model file, by way of checkpoints. An interrupted run destroys neither a finished model nor
//! another checkpoint.

use std::path::{Path, PathBuf};

use jerga_corpus::Place;
use jerga_model::{Cause, Model};

use super::train::Runner;
use crate::run::checkpoint::{self, Checkpoint};
use crate::run::{Outcome, Run};
use crate::{Error, Event, Monitor, Warning};

/// Whether a run goes on from what an earlier try of it left.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Resume {
    No,
    Yes,
    /// As a sweep does: there need be nothing to resume, and another run's finished model is an error.
    IfPossible,
}

/// Where an interrupted run saves its model so far, if a finished one is at `output`.
fn partial_path(output: &Path) -> PathBuf {
    output.with_added_extension("partial")
}

/// Whether a part-trained model may replace what is at `path`.
fn is_replaceable(path: &Path) -> bool {
    match Model::load(path) {
        Ok(model) => model.first().provenance().is_interrupted(),
        Err(error) => !path.exists() || matches!(error.cause, Cause::NotAModel),
    }
}

fn save(model: &Model, path: &Path, monitor: &Monitor<'_>) -> Result<(), Error> {
    model.save(path)?;
    let run = model.first().provenance();
    monitor.send(Event::Saved { model: path.to_owned(), epoch: run.epoch, dev_f1: run.dev_f1 });
    Ok(())
}

/// Brings `run` to where `resume` says that it starts. Returns its model if an earlier try has finished that.
fn take_up(
    run: &mut Run<'_>,
    checkpoint: &Checkpoint,
    output: &Path,
    resume: Resume,
    monitor: &Monitor<'_>,
) -> Result<Option<Model>, Error> {
    let any_checkpoint = checkpoint::existing(output).into_iter().next();
    if resume == Resume::No {
        let unused = if checkpoint.exists() { Some(checkpoint.path().to_owned()) } else { any_checkpoint };
        unused.into_iter().for_each(|path| monitor.warn(Warning::CheckpointNotUsed(path)));
        return Ok(None);
    }
    if checkpoint.exists() {
        monitor.send(Event::Resumed { epochs: checkpoint.restore(run)? });
        return Ok(None);
    }
    if let Some(model) = Model::load(output).ok().filter(|model| run.made(model)) {
        monitor.send(Event::AlreadyTrained { model: output.to_owned() });
        return Ok(Some(model));
    }
    match (any_checkpoint, resume) {
        (Some(other), _) => return Err(checkpoint::refusal(other)),
        (None, Resume::IfPossible) if !is_replaceable(output) => return Err(Error::ModelOfOtherRun(output.to_owned())),
        (None, Resume::Yes) => monitor.warn(Warning::NoCheckpoint(checkpoint.path().to_owned())),
        (None, _) => {}
    }
    Ok(None)
}

/// Takes `run` to its end, and saves its model at `output`. If it is cancelled, it saves the model so far.
pub(super) fn train_and_save(
    runner: &Runner<'_>,
    mut run: Run<'_>,
    output: &Path,
    resume: Resume,
) -> Result<Model, Error> {
    let monitor = runner.monitor;
    let mut checkpoint = Checkpoint::find(&run, output);
    if let Some(model) = take_up(&mut run, &checkpoint, output, resume, monitor)? {
        return Ok(model);
    }
    match run.train(runner.config.threads, Some(&mut checkpoint), monitor)? {
        Outcome::Finished(trained) => {
            // If the model cannot be linked, the run is not lost for that.
            let model = runner.finished(trained.clone());
            save(model.as_ref().unwrap_or(&trained), output, monitor)?;
            let model = model?;
            let partial = Some(partial_path(output));
            let partial =
                partial.filter(|path| Model::load(path).is_ok_and(|model| model.first().provenance().is_interrupted()));
            for path in checkpoint::existing(output).into_iter().chain(partial) {
                std::fs::remove_file(&path).map_err(|error| Place::path(&path).error(error))?;
            }
            Ok(model)
        }
        Outcome::Cancelled(model) => {
            let is_behind_an_earlier_try = checkpoint.exists() && !checkpoint.is_written();
            let free = [output.to_owned(), partial_path(output)].into_iter().find(|path| is_replaceable(path));
            if let Some((model, path)) = model.zip(free).filter(|_| !is_behind_an_earlier_try) {
                save(&model, &path, monitor)?;
            }
            Err(Error::Cancelled { checkpoint: checkpoint.exists().then(|| checkpoint.path().to_owned()) })
        }
    }
}
