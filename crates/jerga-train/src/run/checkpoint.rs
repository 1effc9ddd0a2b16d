//! Saves a run in the middle, and takes it up again.

use std::path::Path;

use burn_tensor::Tensor;
use jerga::internal::Archive;
use jerga_corpus::Place;
use serde::{Deserialize, Serialize};

use super::{Position, Run, tensor};
use crate::Error;
use crate::ops::Values;
use crate::optimizer::Slot;

#[derive(Serialize, Deserialize)]
struct Header {
    position: Position,
    /// The steps that each matrix has taken.
    steps: Vec<u64>,
}

impl Run<'_> {
    /// Every matrix of the run's state, with its name.
    fn state(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let present =
            self.setup.optimizer.slots.iter_mut().flat_map(|((net, part), Slot { weights, mean, square, .. })| {
                [("weights", weights), ("mean", mean), ("square", square)]
                    .map(|(group, values)| (format!("{group}.{net}.{part}"), values))
            });
        let kept = self.kept.iter_mut().enumerate().flat_map(|(member, matrices)| {
            matrices.iter_mut().map(move |(part, values)| (format!("kept.{member}.{part}"), values))
        });
        present.chain(kept)
    }

    pub(super) fn save(&mut self, path: &Path) -> Result<(), Error> {
        let steps = self.setup.optimizer.slots.values().map(|slot| slot.steps).collect();
        let tensors = self.state().map(|(name, values)| (name, tensor(values))).collect();
        Ok(Archive { header: Header { position: self.position.clone(), steps }, tensors }.save(path)?)
    }

    /// Goes on from the checkpoint at `path`, and gives the number of epochs that it had finished.
    pub fn resume(&mut self, path: &Path) -> Result<usize, Error> {
        let Archive::<Header> { header: Header { position, steps }, tensors } = Archive::load(path)?;
        let foreign = || {
            let error = Place::path(path).error("this checkpoint is of a run with other data, settings or seed");
            Error::from(
                error.hint("resume with the arguments that the run had, or delete the checkpoint to start again"),
            )
        };
        if position.fingerprint != self.position.fingerprint {
            return Err(foreign());
        }
        self.kept = if position.pace.kept.is_some() { self.members() } else { Vec::new() };
        for (name, values) in self.state() {
            let saved = tensors.get(&name).map(|tensor| tensor.to_floats());
            let saved = saved.filter(|saved| saved.len() == values.shape().num_elements()).ok_or_else(foreign)?;
            Values::edit([values], |[values]| values.copy_from_slice(&saved));
        }
        self.setup.optimizer.slots.values_mut().zip(steps).for_each(|(slot, steps)| slot.steps = steps);
        self.position = position;
        Ok(self.position.pace.epochs)
    }
}
