//! Turns a CRF's probability of an entity into how often such an entity is right.

use serde::{Deserialize, Serialize};

/// Probabilities are kept this far from 0 and 1, where log-odds are infinite.
const MARGIN: f64 = 1e-4;
const NEWTON_STEPS: usize = 30;
/// How hard a fit is pulled towards changing nothing. It keeps a fit to a few entities finite.
const PRIOR_WEIGHT: f64 = 1.0;
/// The least slope. A likelier entity always has the higher score.
const MIN_SLOPE: f64 = 0.05;

/// Platt scaling: a straight line from the log-odds of a probability to those of the score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    slope: f64,
    offset: f64,
}

fn log_odds(probability: f32) -> f64 {
    let probability = f64::from(probability).clamp(MARGIN, 1.0 - MARGIN);
    (probability / (1.0 - probability)).ln()
}

impl Calibration {
    /// The likeliest line for some entities, each a probability and whether it was right.
    pub fn fit(entities: &[(f32, bool)]) -> Self {
        // Newton's method is stable from a flat line, where every entity has its greatest weight.
        let mut line = Self { slope: 0.0, offset: 0.0 };
        for _ in 0..NEWTON_STEPS {
            let mut slope_gradient = PRIOR_WEIGHT * (line.slope - 1.0);
            let mut offset_gradient = PRIOR_WEIGHT * line.offset;
            let mut slope_curvature = PRIOR_WEIGHT;
            let mut offset_curvature = PRIOR_WEIGHT;
            let mut cross_curvature = 0.0;
            for &(probability, is_right) in entities {
                let x = log_odds(probability);
                let score = f64::from(line.score(probability));
                let error = score - f64::from(is_right);
                let weight = score * (1.0 - score);
                slope_gradient += error * x;
                offset_gradient += error;
                slope_curvature += weight * x * x;
                offset_curvature += weight;
                cross_curvature += weight * x;
            }
            let determinant = slope_curvature * offset_curvature - cross_curvature * cross_curvature;
            line.slope -= (offset_curvature * slope_gradient - cross_curvature * offset_gradient) / determinant;
            line.offset -= (slope_curvature * offset_gradient - cross_curvature * slope_gradient) / determinant;
        }
        Self { slope: line.slope.max(MIN_SLOPE), ..line }
    }

    /// The score of an entity with that `probability`.
    pub fn score(self, probability: f32) -> f32 {
        (1.0 + (-self.slope * log_odds(probability) - self.offset).exp()).recip() as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_become_the_fraction_that_is_right() {
        let entities = |probability, right| (0..1000).map(move |number| (probability, number < right));
        let line = Calibration::fit(&entities(0.99, 800).chain(entities(0.6, 400)).collect::<Vec<_>>());
        assert!((line.score(0.99) - 0.8).abs() < 0.01 && (line.score(0.6) - 0.4).abs() < 0.01, "{line:?}");
    }

    #[test]
    fn with_no_evidence_nothing_changes_and_with_little_scores_stay_numbers() {
        assert!((Calibration::fit(&[]).score(0.7) - 0.7).abs() < 1e-6);
        let line = Calibration::fit(&[(1.0, true), (0.0, false)]);
        assert!(line.score(0.0) < line.score(0.5) && line.score(0.5) < line.score(1.0));
    }
}
