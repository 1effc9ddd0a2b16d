//! Saves a run in the middle, and takes it up again.

use std::path::Path;

use jerga::internal::Archive;
use jerga_corpus::Place;

use super::{Position, Run, tensor};
use crate::Error;

const GROUPS: [&str; 4] = ["weights", "means", "squares", "best"];

impl Run<'_> {
    pub(super) fn save(&self, path: &Path) -> Result<(), Error> {
        let groups =
            GROUPS.iter().zip([&self.optimizer.weights, &self.optimizer.means, &self.optimizer.squares, &self.best]);
        let tensors = groups.flat_map(|(group, matrices)| {
            matrices.iter().map(move |(part, values)| (format!("{group}.{part}"), tensor(values)))
        });
        Ok(Archive { header: &self.position, tensors: tensors.collect() }.save(path)?)
    }

    /// Goes on from the checkpoint at `path`, and gives the number of epochs that it had finished.
    pub fn resume(&mut self, path: &Path) -> Result<usize, Error> {
        let Archive::<Position> { header, tensors } = Archive::load(path)?;
        let foreign = || {
            let error = Place::file(&path.display().to_string())
                .error("this checkpoint is of a run with other data, settings or seed");
            Error::from(
                error.hint("resume with the arguments that the run had, or delete the checkpoint to start again"),
            )
        };
        if header.fingerprint != self.position.fingerprint {
            return Err(foreign());
        }
        self.best = if header.pace.best.is_some() { self.optimizer.weights.clone() } else { Default::default() };
        let groups =
            [&mut self.optimizer.weights, &mut self.optimizer.means, &mut self.optimizer.squares, &mut self.best];
        for (group, matrices) in GROUPS.iter().zip(groups) {
            for (part, values) in matrices {
                let saved = tensors.get(&format!("{group}.{part}")).map(|tensor| tensor.to_floats());
                let saved = saved.filter(|saved| saved.len() == values.data().len()).ok_or_else(foreign)?;
                values.data_mut().copy_from_slice(&saved);
            }
        }
        self.position = header;
        Ok(self.position.pace.epochs)
    }
}
