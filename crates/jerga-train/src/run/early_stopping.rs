//! Follows dev F1 from epoch to epoch: which epoch to keep, when to lower the learning rate, and when to stop.

use serde::{Deserialize, Serialize};

use crate::recipe::schedule::Schedule;

/// The epoch whose weights the model gets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeptEpoch {
    pub(crate) epoch: usize,
    pub(crate) dev_f1: Option<f64>,
}

pub(crate) struct EpochsLeft {
    /// If dev F1 never rises again.
    pub(crate) least: usize,
    pub(crate) most: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlyStopping {
    pub(crate) learning_rate: f64,
    pub(crate) finished_epochs: usize,
    pub(crate) kept: Option<KeptEpoch>,
    max_epochs: usize,
    /// The length of a plateau, in epochs.
    patience: usize,
    best_f1: Option<f64>,
    epochs_since_best: usize,
}

impl EarlyStopping {
    /// At the start of a run of at most `max_epochs`, which have that many `steps` each.
    pub(crate) fn new(schedule: &Schedule, steps: usize, max_epochs: usize) -> Self {
        Self {
            learning_rate: schedule.learning_rate,
            finished_epochs: 0,
            kept: None,
            max_epochs,
            patience: schedule.plateau.epochs.max(schedule.plateau.steps.div_ceil(steps)),
            best_f1: None,
            epochs_since_best: 0,
        }
    }

    /// Ends an epoch, and says whether its weights are the ones to keep. A small dev
    /// set often gives ties, and then the weights that have trained longer are kept.
    pub(crate) fn end_epoch(&mut self, dev_f1: Option<f64>, schedule: &Schedule) -> bool {
        self.finished_epochs += 1;
        let is_kept = dev_f1 >= self.best_f1 || !schedule.keep_best;
        if is_kept {
            self.kept = Some(KeptEpoch { epoch: self.finished_epochs, dev_f1 });
        }
        if dev_f1 > self.best_f1 {
            self.best_f1 = dev_f1;
            self.epochs_since_best = 0;
        } else {
            self.epochs_since_best += 1;
            if self.epochs_since_best.is_multiple_of(self.patience) {
                let floor = schedule.plateau.min_rate.min(self.learning_rate);
                self.learning_rate = (self.learning_rate * schedule.plateau.factor).max(floor);
            }
        }
        is_kept
    }

    pub(crate) fn epochs_left(&self, schedule: &Schedule) -> EpochsLeft {
        let most = self.max_epochs.saturating_sub(self.finished_epochs);
        if schedule.plateau.stop_after == 0 {
            return EpochsLeft { least: most, most };
        }
        // The first epoch is the best so far, whatever its score.
        let limit = schedule.plateau.stop_after * self.patience + usize::from(self.finished_epochs == 0);
        EpochsLeft { least: most.min(limit.saturating_sub(self.epochs_since_best)), most }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;

    /// The rate of each epoch, until the schedule stops.
    fn rates(scores: &[f64], steps: usize) -> Vec<f64> {
        let schedule = Recipe::load("embedding-attention").unwrap().training;
        let mut stopping = EarlyStopping::new(&schedule, steps, schedule.epochs);
        let mut rates = Vec::new();
        while stopping.epochs_left(&schedule).least > 0 {
            rates.push((stopping.learning_rate * 1e6).round());
            stopping.end_epoch(scores.get(stopping.finished_epochs).copied().or(Some(0.0)), &schedule);
        }
        rates
    }

    #[test]
    fn with_800_steps_an_epoch_the_rule_is_the_papers() {
        assert_eq!(
            rates(&[0.1, 0.2, 0.2, 0.3, 0.1, 0.4, 0.1, 0.5], 800),
            [400.0, 400.0, 400.0, 80.0, 80.0, 16.0, 16.0, 10.0, 10.0, 10.0]
        );
    }

    #[test]
    fn blstm_cnn_keeps_its_tenth_epoch_at_its_first_rate() {
        let schedule = Recipe::load("blstm-cnn").unwrap().training;
        let mut stopping = EarlyStopping::new(&schedule, 900, schedule.epochs);
        while stopping.epochs_left(&schedule).least > 0 {
            stopping.end_epoch(Some(f64::from(stopping.finished_epochs == 1)), &schedule);
        }
        assert_eq!((stopping.kept, stopping.learning_rate), (Some(KeptEpoch { epoch: 10, dev_f1: Some(0.0) }), 0.003));
    }

    #[test]
    fn a_small_corpus_waits_as_many_steps() {
        assert_eq!(rates(&[], 16), [vec![400.0; 51], vec![80.0; 50]].concat());
    }
}
