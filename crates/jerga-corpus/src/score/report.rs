//! Every figure about one system.

use serde_json::{Value, json};

use super::{ByMixing, Comparison, Confidence, Counts, Score, TagSchemes};
use crate::Document;

/// A second system on the same posts.
#[derive(Clone, Copy, Debug)]
pub struct Against {
    /// Its F1.
    pub f1: f64,
    /// How much better the first system is.
    pub comparison: Comparison,
}

/// A system's scores.
pub struct Report {
    /// Its counts and mistakes.
    pub score: Score,
    /// How well its probabilities fit, if its entities have any.
    pub confidence: Option<Confidence>,
    /// The counts of the names that training did not have.
    pub unseen: Option<Counts>,
    /// See [`ByMixing`].
    pub by_mixing: Option<ByMixing>,
    /// See [`Against`].
    pub against: Option<Against>,
    /// The F1 of each fold of cross-validation.
    pub folds: Vec<f64>,
}

fn figures(counts: Counts) -> Value {
    json!({
        "precision": counts.precision(),
        "recall": counts.recall(),
        "f1": counts.f1(),
        "support": counts.gold,
        "predicted": counts.predicted,
        "correct": counts.correct,
    })
}

impl Report {
    /// The scores of `predicted` against `gold`.
    pub fn new(gold: &[Document], predicted: &[Document], schemes: TagSchemes) -> Self {
        Self {
            score: Score::new(gold, predicted, schemes),
            confidence: Confidence::new(gold, predicted),
            unseen: None,
            by_mixing: None,
            against: None,
            folds: Vec::new(),
        }
    }

    /// Its keys are promised.
    pub fn to_json(&self) -> Value {
        let score = &self.score;
        let mut report = figures(score.total());
        report["types"] = score.types.iter().map(|(label, &counts)| (label.to_string(), figures(counts))).collect();
        report["accuracy"] = score.accuracy().into();
        report["tokens"] = score.tokens.into();
        report["f1_interval"] = json!(score.interval());
        report["errors"] = json!(score.mistake_counts());
        if let Some(unseen) = self.unseen {
            report["unseen"] = figures(unseen);
        }
        if let Some(ByMixing { mixed, unmixed }) = self.by_mixing {
            report["mixed"] = figures(mixed);
            report["unmixed"] = figures(unmixed);
        }
        if let Some(confidence) = &self.confidence {
            let threshold = |(min_score, counts): (f64, Counts)| {
                json!({
                    "min_score": min_score,
                    "precision": counts.precision(),
                    "recall": counts.recall(),
                    "f1": counts.f1(),
                })
            };
            report["by_min_score"] = confidence.thresholds().map(threshold).collect();
            report["calibration"] = json!({"error": confidence.error(), "bins": confidence.bins});
        }
        if let Some(against) = &self.against {
            report["against"] = json!(against.comparison);
            report["against"]["f1"] = json!(against.f1);
        }
        if !self.folds.is_empty() {
            report["folds"] = self.folds.iter().map(|f1| json!({"f1": f1})).collect();
        }
        report
    }
}
