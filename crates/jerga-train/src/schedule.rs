//! The `[training]` half of a recipe, and its rule for slowing down and stopping.

use serde::{Deserialize, Serialize};

/// When dev F1 has stopped rising, and what follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plateau {
    epochs: usize,
    steps: usize,
    factor: f64,
    min_rate: f64,
    stop_after: usize,
}

/// How to train. The built-in recipe `embedding-attention` explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub(crate) epochs: usize,
    pub(crate) batch_size: usize,
    pub(crate) learning_rate: f64,
    pub(crate) dropout: f64,
    pub(crate) clip: f64,
    pub(crate) held_out: f64,
    pub(crate) frequent_words: usize,
    pub(crate) min_count: usize,
    pub(crate) split_glued_names: bool,
    pub(crate) plateau: Plateau,
}

impl Schedule {
    /// Names the first setting that is out of range.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let ranges = [
            ("epochs", self.epochs as f64, 1.0..=1e6),
            ("batch_size", self.batch_size as f64, 1.0..=4096.0),
            ("learning_rate", self.learning_rate, 1e-9..=1.0),
            ("dropout", self.dropout, 0.0..=0.95),
            ("clip", self.clip, 0.0..=1e6),
            ("held_out", self.held_out, 0.001..=0.5),
            ("plateau.epochs", self.plateau.epochs as f64, 1.0..=1e6),
            ("plateau.steps", self.plateau.steps as f64, 0.0..=1e9),
            ("plateau.factor", self.plateau.factor, 0.001..=1.0),
            ("plateau.min_rate", self.plateau.min_rate, 0.0..=1.0),
            ("plateau.stop_after", self.plateau.stop_after as f64, 0.0..=1000.0),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((key, value, range)) => {
                Err(format!("training.{key} must be from {} to {}, not {value}", range.start(), range.end()))
            }
            None => Ok(()),
        }
    }

    /// The length of a plateau, in epochs of `steps`.
    fn patience(&self, steps: usize) -> usize {
        self.plateau.epochs.max(self.plateau.steps.div_ceil(steps))
    }
}

/// How far a schedule has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub(crate) rate: f64,
    /// The number of finished epochs.
    pub(crate) epochs: usize,
    /// The last epoch with the highest dev F1, and that F1.
    pub(crate) best: Option<(usize, f64)>,
    /// The number of epochs since dev F1 last rose.
    stale: usize,
}

impl Pace {
    pub(crate) fn new(schedule: &Schedule) -> Self {
        Self { rate: schedule.learning_rate, epochs: 0, best: None, stale: 0 }
    }

    /// Ends an epoch of `steps`, and says whether its weights are the ones to keep. A small dev
    /// set often gives ties, and then the weights that have trained longer are kept.
    pub(crate) fn end_epoch(&mut self, f1: f64, steps: usize, schedule: &Schedule) -> bool {
        let best = self.best.map_or(f64::NEG_INFINITY, |best| best.1);
        (self.epochs, self.stale) = (self.epochs + 1, if f1 > best { 0 } else { self.stale + 1 });
        if self.stale > 0 && self.stale.is_multiple_of(schedule.patience(steps)) {
            self.rate = (self.rate * schedule.plateau.factor).max(schedule.plateau.min_rate.min(self.rate));
        }
        if f1 >= best {
            self.best = Some((self.epochs, f1));
        }
        f1 >= best
    }

    /// How many more epochs of `steps` there are if dev F1 never rises again, and at most.
    pub(crate) fn epochs_left(&self, steps: usize, schedule: &Schedule) -> [usize; 2] {
        let most = schedule.epochs.saturating_sub(self.epochs);
        let stale_limit = schedule.plateau.stop_after * schedule.patience(steps) + usize::from(self.epochs == 0);
        [if schedule.plateau.stop_after == 0 { most } else { most.min(stale_limit.saturating_sub(self.stale)) }, most]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;

    /// The rate of each epoch, until the schedule stops.
    fn rates(scores: &[f64], steps: usize) -> Vec<f64> {
        let schedule = Recipe::load(Recipe::DEFAULT).unwrap().training;
        let (mut pace, mut rates) = (Pace::new(&schedule), Vec::new());
        while pace.epochs_left(steps, &schedule)[0] > 0 {
            rates.push((pace.rate * 1e6).round());
            pace.end_epoch(scores.get(pace.epochs).copied().unwrap_or(0.0), steps, &schedule);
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
    fn a_small_corpus_waits_as_many_steps() {
        assert_eq!(rates(&[], 16), [vec![400.0; 51], vec![80.0; 50]].concat());
    }
}
