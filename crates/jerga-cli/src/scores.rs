//! A system's scores, for people or as JSON.

use jerga_corpus::score::{Against, ByMixing, Comparison, Counts, Report};
use jerga_corpus::{count, list, percent, thousands};
use jerga_train::Evaluation;

use crate::terminal;

/// What a command prints.
pub(crate) fn text(evaluation: &Evaluation, as_json: bool) -> String {
    let report = &evaluation.report;
    if as_json {
        evaluation.to_json() + "\n"
    } else {
        format!("{}\n{}", terminal::table(&figures(report), 1), terminal::table(&notes(report), 2))
    }
}

fn row(name: &str, counts: Counts) -> Vec<String> {
    let [precision, recall, f1] = [counts.precision(), counts.recall(), counts.f1()].map(percent);
    vec![name.to_owned(), precision, recall, f1, thousands(counts.gold)]
}

fn figures(report: &Report) -> Vec<Vec<String>> {
    let mut rows = vec![["", "precision", "recall", "F1", "support"].map(String::from).into()];
    rows.extend(report.score.types.iter().map(|(label, &counts)| row(label, counts)));
    rows.push(row("overall", report.score.total()));
    rows.extend(breakdown(report));
    rows
}

/// The rows that follow the overall figures.
pub(crate) fn breakdown(report: &Report) -> Vec<Vec<String>> {
    let mut rows = Vec::from_iter(report.unseen.map(|unseen| row("unseen names", unseen)));
    if let Some(ByMixing { mixed, unmixed }) = report.by_mixing.filter(|by| by.mixed.gold > 0) {
        rows.extend([row("mixed posts", mixed), row("other posts", unmixed)]);
    }
    if let Some(confidence) = &report.confidence {
        rows.push(Vec::new());
        let thresholds = confidence.thresholds().skip(3).step_by(2);
        rows.extend(thresholds.map(|(least, counts)| row(&format!("--min-score {least}"), counts)[..4].to_vec()));
    }
    rows
}

/// Rows of a name and a sentence.
pub(crate) fn notes(report: &Report) -> Vec<Vec<String>> {
    let score = &report.score;
    let mut rows = Vec::new();
    let mut add = |name: &str, text: String| rows.push(vec![name.to_owned(), text]);

    let [low, high] = score.interval().map(percent);
    add("F1 interval", format!("{low} to {high} (95%, by resampling posts)"));
    add("token accuracy", format!("{} of {}", percent(score.accuracy()), count(score.tokens, "token")));
    let errors = score.mistake_counts();
    let kinds = [
        ("missed", errors.missed),
        ("spurious", errors.spurious),
        ("boundary", errors.boundary),
        ("type", errors.wrong_type),
    ];
    add("errors", list(kinds.map(|(kind, number)| format!("{number} {kind}"))));
    if let Some(confidence) = &report.confidence {
        let [error, mean, right] = [confidence.error(), confidence.mean(), score.total().precision()].map(percent);
        add("calibration", format!("off by {error}; the mean score is {mean}, and {right} are right"));
    }
    if let Some(Against { f1, comparison: Comparison { difference, interval: [low, high], p_value } }) = report.against
    {
        let [difference, low, high] = [difference, low, high].map(|value| format!("{:+.2}", 100.0 * value));
        add("against", format!("F1 {}; the first is {difference} ({low} to {high}, p = {p_value:.3})", percent(f1)));
    }
    if !report.folds.is_empty() {
        add("F1 of each fold", list(report.folds.iter().copied().map(percent)));
    }
    rows
}
