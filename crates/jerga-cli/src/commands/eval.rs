//! `jerga eval`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use jerga_corpus::read::{Column, Labels, Options};
use jerga_corpus::score::{Comparison, Counts, Reading, Score, line_up};
use jerga_corpus::{Document, Repairs, Scheme, count, thousands};
use serde_json::{Value, json};

use crate::flags::{CorpusFlags, OverrideFlags, Threads};
use crate::terminal::{self, percent};
use crate::{Status, input, output};

/// Score a model, or a file of predictions, against gold labels
#[derive(Args)]
#[command(group = ArgGroup::new("system").required(true).multiple(true))]
pub(crate) struct Eval {
    /// Labelled posts
    gold: PathBuf,
    /// The model to score
    #[arg(short, long, value_name = "FILE", group = "system", conflicts_with_all = ["predicted", "predicted_column"])]
    model: Option<PathBuf>,
    /// The same posts with a system's labels
    #[arg(long, value_name = "FILE", group = "system")]
    predicted: Option<PathBuf>,
    /// The column of predicted tags; without --predicted, it is in GOLD, after the gold tags
    #[arg(long, value_name = "COLUMN", group = "system")]
    predicted_column: Option<Column>,
    /// A second model (with --model) or file of predictions, for a paired comparison
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Count only entities whose tags are a valid sequence, as seqeval's strict mode does
    #[arg(long)]
    strict: bool,
    /// Give the model each post's text and not its gold tokens
    #[arg(long, requires = "model")]
    raw: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: CorpusFlags,
}

impl Eval {
    pub(crate) fn run(self) -> Result<Status> {
        let mut options = self.reading.options(Labels::Required);
        if let (None, Some(Column::Number(column))) = (&self.predicted, &self.predicted_column) {
            options.tag_column = options.tag_column.or(NonZeroUsize::new(column.get() - 1).map(Column::Number));
        }
        let (gold, summary) = input::corpus(&self.gold, &options, self.reading.repairs(), Repairs::flatten)?;
        ensure!(!gold.is_empty(), "{}: there are no posts to score", summary.file);
        let score = |path: &Path| -> Result<Score> {
            let (predicted, scheme) = if self.model.is_some() {
                (self.tag(path, &gold, &options)?, Scheme::Bio)
            } else {
                self.read(path, &gold)?
            };
            Ok(Score::new(&gold, &predicted, Reading { gold: summary.scheme, predicted: scheme, strict: self.strict }))
        };
        let first = score(self.model.as_ref().or(self.predicted.as_ref()).unwrap_or(&self.gold))?;
        let second = self.against.as_deref().map(score).transpose()?;
        let against = second.map(|second| (second.total().f1(), first.compare(&second)));
        if self.json {
            output::print_json(&to_json(&first, against))
        } else {
            output::print(&to_text(&first, against))
        }?;
        Ok(Status::Done)
    }

    fn tag(&self, model: &Path, gold: &[Document], options: &Options) -> Result<Vec<Document>> {
        let tagger = self.overrides.apply(self.threads.tagger(model)?, options.encoding)?;
        let labels = tagger.model().labels().iter().filter_map(|label| options.map.apply(label)).collect();
        input::compare_labels(gold, &labels, "the model");
        let posts: Vec<_> =
            gold.iter().cloned().map(|post| if self.raw { post.without_tokens() } else { post }).collect();
        let found = tagger.tag_documents(&posts);
        let mut predicted: Vec<_> = posts.into_iter().zip(found).map(|(post, spans)| post.with_spans(spans)).collect();
        predicted.iter_mut().for_each(|post| post.rename(&options.map));
        Ok(predicted)
    }

    fn read(&self, path: &Path, gold: &[Document]) -> Result<(Vec<Document>, Scheme)> {
        let options = self.reading.options(Labels::Required);
        let options = Options { tag_column: self.predicted_column.clone(), predictions: true, ..options };
        let (mut predicted, summary) = input::corpus(path, &options, self.reading.repairs(), Repairs::flatten)?;
        line_up(gold, &mut predicted, &summary.file)?;
        let labels = Document::labels(&predicted);
        // A system may well miss a rare type altogether: only a label of its own is a surprise.
        if !labels.is_subset(&Document::labels(gold)) {
            input::compare_labels(gold, &labels, summary.file.name());
        }
        Ok((predicted, summary.scheme))
    }
}

fn to_json(score: &Score, against: Option<(f64, Comparison)>) -> Value {
    let figures = |counts: Counts| {
        let Counts { correct, predicted, gold } = counts;
        json!({"precision": counts.precision(), "recall": counts.recall(), "f1": counts.f1(), "support": gold, "predicted": predicted, "correct": correct})
    };
    let mut report = figures(score.total());
    report["types"] = score.types.iter().map(|(label, &counts)| (label.to_string(), figures(counts))).collect();
    report["accuracy"] = score.accuracy().into();
    report["tokens"] = score.tokens.into();
    report["f1_interval"] = json!(score.interval());
    report["errors"] = json!(score.mistakes);
    if let Some((f1, comparison)) = against {
        report["against"] = json!(comparison);
        report["against"]["f1"] = f1.into();
    }
    report
}

fn to_text(score: &Score, against: Option<(f64, Comparison)>) -> String {
    let row = |name: &str, counts: Counts| {
        vec![
            name.to_owned(),
            percent(counts.precision()),
            percent(counts.recall()),
            percent(counts.f1()),
            thousands(counts.gold),
        ]
    };
    let mut rows = vec![["", "precision", "recall", "F1", "support"].map(String::from).into()];
    rows.extend(score.types.iter().map(|(label, &counts)| row(label, counts)));
    rows.push(row("overall", score.total()));
    let ([low, high], errors) = (score.interval().map(percent), score.mistakes);
    let mut notes = vec![
        ["F1 interval".into(), format!("{low} to {high} (95%, by resampling posts)")].into(),
        ["token accuracy".into(), format!("{} of {}", percent(score.accuracy()), count(score.tokens, "token"))].into(),
        [
            "errors".into(),
            format!(
                "{} missed, {} spurious, {} boundary, {} type",
                errors.missed, errors.spurious, errors.boundary, errors.wrong_type
            ),
        ]
        .into(),
    ];
    if let Some((f1, Comparison { difference, interval, p_value })) = against {
        let [difference, low, high] =
            [difference, interval[0], interval[1]].map(|value| format!("{:+.2}", 100.0 * value));
        notes.push(
            [
                "against".into(),
                format!("F1 {}; the first is {difference} ({low} to {high}, p = {p_value:.3})", percent(f1)),
            ]
            .into(),
        );
    }
    format!("{}\n{}", terminal::table(&rows, 1), terminal::table(&notes, 2))
}
