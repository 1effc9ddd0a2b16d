//! Prints a system's scores, for people or as JSON.

use anyhow::Result;
use jerga_corpus::score::{Comparison, Confidence, Counts, Score, TagSchemes};
use jerga_corpus::{Document, count, thousands};
use serde_json::{Value, json};

use crate::output;
use crate::terminal::{self, list, percent};

pub(crate) struct Report {
    pub(crate) score: Score,
    /// If the entities have probabilities.
    pub(crate) confidence: Option<Confidence>,
    /// The counts of the names that training did not have.
    pub(crate) unseen: Option<Counts>,
    /// Another system's F1, and the difference.
    pub(crate) against: Option<(f64, Comparison)>,
    /// The F1 of each fold.
    pub(crate) folds: Vec<f64>,
}

fn figures(counts: Counts) -> Value {
    let Counts { correct, predicted, gold } = counts;
    json!({"precision": counts.precision(), "recall": counts.recall(), "f1": counts.f1(), "support": gold, "predicted": predicted, "correct": correct})
}

fn row(name: &str, counts: Counts) -> Vec<String> {
    vec![
        name.to_owned(),
        percent(counts.precision()),
        percent(counts.recall()),
        percent(counts.f1()),
        thousands(counts.gold),
    ]
}

impl Report {
    pub(crate) fn new(gold: &[Document], predicted: &[Document], schemes: TagSchemes) -> Self {
        let (score, confidence) = (Score::new(gold, predicted, schemes), Confidence::new(gold, predicted));
        Self { score, confidence, unseen: None, against: None, folds: Vec::new() }
    }

    pub(crate) fn print(&self, json: bool) -> Result<()> {
        if json { output::print_json(&self.to_json()) } else { output::print(&self.to_text()) }?;
        Ok(())
    }

    fn to_json(&self) -> Value {
        let (score, mut report) = (&self.score, figures(self.score.total()));
        report["types"] = score.types.iter().map(|(label, &counts)| (label.to_string(), figures(counts))).collect();
        report["accuracy"] = score.accuracy().into();
        report["tokens"] = score.tokens.into();
        report["f1_interval"] = json!(score.interval());
        report["errors"] = json!(score.mistake_counts());
        if let Some(unseen) = self.unseen {
            report["unseen"] = figures(unseen);
        }
        if let Some(confidence) = &self.confidence {
            let threshold = |(min_score, counts): (f64, Counts)| json!({"min_score": min_score, "precision": counts.precision(), "recall": counts.recall(), "f1": counts.f1()});
            report["by_min_score"] = confidence.thresholds().map(threshold).collect();
            report["calibration"] = json!({"error": confidence.error(), "bins": confidence.bins});
        }
        if let Some((f1, comparison)) = &self.against {
            report["against"] = json!(comparison);
            report["against"]["f1"] = json!(f1);
        }
        if !self.folds.is_empty() {
            report["folds"] = self.folds.iter().map(|f1| json!({"f1": f1})).collect();
        }
        report
    }

    fn to_text(&self) -> String {
        let (score, mut rows) =
            (&self.score, vec![["", "precision", "recall", "F1", "support"].map(String::from).into()]);
        rows.extend(score.types.iter().map(|(label, &counts)| row(label, counts)));
        rows.push(row("overall", score.total()));
        rows.extend(self.unseen.map(|unseen| row("unseen names", unseen)));
        let thresholds = self.confidence.iter().flat_map(Confidence::thresholds).skip(3).step_by(2);
        rows.extend(self.confidence.iter().map(|_| Vec::new()));
        rows.extend(thresholds.map(|(least, counts)| row(&format!("--min-score {least}"), counts)[..4].to_vec()));
        let ([low, high], errors) = (score.interval().map(percent), score.mistake_counts());
        let mut notes = vec![
            ("F1 interval", format!("{low} to {high} (95%, by resampling posts)")),
            ("token accuracy", format!("{} of {}", percent(score.accuracy()), count(score.tokens, "token"))),
            (
                "errors",
                format!(
                    "{} missed, {} spurious, {} boundary, {} type",
                    errors.missed, errors.spurious, errors.boundary, errors.wrong_type
                ),
            ),
        ];
        if let Some(confidence) = &self.confidence {
            let [error, mean, right] = [confidence.error(), confidence.mean(), score.total().precision()].map(percent);
            notes.push(("calibration", format!("off by {error}; the mean score is {mean}, and {right} are right")));
        }
        if let Some((f1, Comparison { difference, interval, p_value })) = self.against {
            let [difference, low, high] =
                [difference, interval[0], interval[1]].map(|value| format!("{:+.2}", 100.0 * value));
            notes.push((
                "against",
                format!("F1 {}; the first is {difference} ({low} to {high}, p = {p_value:.3})", percent(f1)),
            ));
        }
        notes.extend(
            (!self.folds.is_empty()).then(|| ("F1 of each fold", list(self.folds.iter().copied().map(percent)))),
        );
        let notes: Vec<_> = notes.into_iter().map(|(name, text)| vec![name.to_owned(), text]).collect();
        format!("{}\n{}", terminal::table(&rows, 1), terminal::table(&notes, 2))
    }
}
