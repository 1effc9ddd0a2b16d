//! Saves a run in the middle, and takes it up again.
//!
//! The checkpoint of the run that writes `m.jerga` is `m.jerga.resume`. If that belongs to another run, it is
//! `m.jerga.resume.2`, and so on. A checkpoint is replaced only by a later state of its own run.

use std::path::{Path, PathBuf};
use std::time::Instant;

use burn_tensor::Tensor;
use jerga_model::Archive;
use serde::{Deserialize, Serialize};

use super::optimizer::{Key, ParameterState};
use super::{Run, RunState};
use crate::network::ops::Values;
use crate::{Error, Monitor, Warning};

/// Training goes on for this many times as long as saving took, before it saves again.
const TRAINING_PER_SAVE: u32 = 50;

#[derive(Serialize, Deserialize)]
struct Header {
    state: RunState,
    /// The steps that each matrix has taken.
    steps: Vec<u64>,
}

/// The `number`th path, from 1, that a checkpoint for the model at `output` may have.
fn numbered_path(output: &Path, number: usize) -> PathBuf {
    output.with_added_extension(if number == 1 { "resume".to_owned() } else { format!("resume.{number}") })
}

/// The checkpoints that there are for the model at `output`, of any run. A user may have deleted one between others.
pub(crate) fn existing(output: &Path) -> Vec<PathBuf> {
    let first = numbered_path(output, 1);
    let prefix = format!("{}.", first.file_name().unwrap_or_default().to_string_lossy());
    let entries = jerga_corpus::files::folder(output).read_dir().into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_string_lossy().strip_prefix(&prefix)?.parse().ok());
    let mut paths: Vec<PathBuf> = numbers.chain([1]).map(|number| numbered_path(output, number)).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths.dedup();
    paths
}

/// The file that one run keeps its state in.
pub(crate) struct Checkpoint {
    path: PathBuf,
    /// The steps that the state in the file has taken, if the file holds one.
    saved_steps: Option<usize>,
    /// Whether this process has written it.
    is_written: bool,
    next_save: Instant,
    has_warned: bool,
}

impl Checkpoint {
    /// The checkpoint that `run` left for the model at `output`, or else a free path for one.
    pub(crate) fn find(run: &Run<'_>, output: &Path) -> Self {
        let own = existing(output).into_iter().find_map(|path| {
            let Header { state, .. } = Archive::read_header(&path)?;
            (state.fingerprint == run.state.fingerprint).then_some((path, Some(state.total_steps)))
        });
        let free = || (1..).map(|number| numbered_path(output, number)).find(|path| !path.exists());
        let (path, saved_steps) = own.unwrap_or_else(|| (free().unwrap_or_default(), None));
        Self { path, saved_steps, is_written: false, next_save: Instant::now(), has_warned: false }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file holds a state of the run.
    pub(crate) fn exists(&self) -> bool {
        self.saved_steps.is_some()
    }

    /// Whether the run has come further than any earlier try of it.
    pub(crate) fn is_written(&self) -> bool {
        self.is_written
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.next_save
    }

    /// Saves `run`, unless the file holds a later state of it. A failure is only a warning, since the model may yet fit.
    pub(super) fn save(&mut self, run: &mut Run<'_>, monitor: &Monitor<'_>) {
        if run.state.total_steps <= self.saved_steps.unwrap_or(0) {
            return;
        }
        let start = Instant::now();
        let steps = run.setup.optimizer.parameters.values().map(|state| state.steps).collect();
        let tensors = run.matrices().map(|(name, matrix)| (name, Values::of(matrix).to_stored())).collect();
        match (Archive { header: Header { state: run.state.clone(), steps }, tensors }).save(&self.path) {
            Ok(()) => {
                self.saved_steps = Some(run.state.total_steps);
                self.is_written = true;
            }
            Err(_) if self.has_warned => {}
            Err(error) => {
                monitor.warn(Warning::CheckpointNotWritten(error.to_string()));
                self.has_warned = true;
            }
        }
        self.next_save = start + TRAINING_PER_SAVE * start.elapsed();
    }

    /// Puts `run` in the state that the file holds, and gives the number of epochs that it had finished.
    pub(crate) fn restore(&self, run: &mut Run<'_>) -> Result<usize, Error> {
        let damaged = || Error::DamagedCheckpoint(self.path.clone());
        let Archive::<Header> { header, tensors } = Archive::load(&self.path).map_err(|_| damaged())?;
        run.kept = if header.state.stopping.kept.is_some() { run.setup.member_weights() } else { Vec::new() };
        for (name, matrix) in run.matrices() {
            let saved = tensors.get(&name).filter(|saved| saved.shape() == matrix.dims()).ok_or_else(damaged)?;
            Values::edit([matrix], |[values]| values.copy_from_slice(&saved.to_floats()));
        }
        for (state, steps) in run.setup.optimizer.parameters.values_mut().zip(header.steps) {
            state.steps = steps;
        }
        run.state = header.state;
        Ok(run.state.stopping.finished_epochs)
    }
}

/// Why a run cannot be resumed from the file at `path`, which is not its own checkpoint.
pub(crate) fn refusal(path: PathBuf) -> Error {
    match Archive::<serde_json::Value>::load(&path) {
        Ok(_) => Error::CheckpointOfOtherRun(path),
        Err(_) => Error::DamagedCheckpoint(path),
    }
}

impl Run<'_> {
    /// Every matrix of the run's state, with its name.
    fn matrices(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let present = self.setup.optimizer.parameters.iter_mut().flat_map(|(Key { network, parameter }, state)| {
            let ParameterState { weights, mean, square, .. } = state;
            [("weights", weights), ("mean", mean), ("square", square)]
                .map(|(group, matrix)| (format!("{group}.{network}.{parameter}"), matrix))
        });
        let kept = self.kept.iter_mut().enumerate().flat_map(|(member, matrices)| {
            matrices.iter_mut().map(move |(parameter, matrix)| (format!("kept.{member}.{parameter}"), matrix))
        });
        present.chain(kept)
    }
}
