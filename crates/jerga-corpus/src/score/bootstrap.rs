//! How far a score would move on another sample of posts like these.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use super::{Counts, Score};

const RESAMPLES: usize = 1000;

/// One system's F1 against another's, on the same posts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The first system's F1 less the second's.
    pub difference: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
    /// Twice the fraction of resamples in which the difference vanishes or turns round.
    pub p_value: f64,
}

fn middle_95(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    [values[RESAMPLES / 40], values[RESAMPLES - 1 - RESAMPLES / 40]]
}

impl Score {
    /// The F1 of each resample. The seed is fixed, so two scores of one corpus draw the same posts.
    fn resample(&self) -> Vec<f64> {
        let mut random = Pcg64Mcg::seed_from_u64(0);
        let mut draw = |_| self.posts[random.random_range(0..self.posts.len())];
        (0..RESAMPLES).map(|_| (0..self.posts.len()).map(&mut draw).sum::<Counts>().f1()).collect()
    }

    /// The 95% interval of F1, by resampling posts.
    pub fn interval(&self) -> [f64; 2] {
        middle_95(self.resample())
    }

    /// A paired bootstrap against `other`, a score of the same posts.
    pub fn compare(&self, other: &Self) -> Comparison {
        let differences: Vec<f64> = self.resample().into_iter().zip(other.resample()).map(|(a, b)| a - b).collect();
        let tail = |sign: f64| differences.iter().filter(|&difference| difference * sign <= 0.0).count();
        let p_value = (2.0 * (tail(1.0).min(tail(-1.0)) + 1) as f64 / (RESAMPLES + 1) as f64).min(1.0);
        Comparison { difference: self.total().f1() - other.total().f1(), interval: middle_95(differences), p_value }
    }
}
