//! `jerga check`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use jerga_corpus::check::{Finding, Severity, check, kinds};
use jerga_corpus::read::{Labels, Reader};
use jerga_corpus::{Document, Span, Warnings, count, quote};
use jerga_train::active::{Disagreement, disagreements};
use jerga_train::{Cache, TrainConfig, Trainer, Warning};
use serde_json::{Value, json};

use crate::flags::{CorpusFlags, Threads};
use crate::terminal::{self, list, printable};
use crate::{Status, hints, output, progress};

/// How many findings of one kind are printed as text.
const SHOWN: usize = 10;
/// A file with this many unreadable records is being read the wrong way.
const MAX_UNREADABLE: usize = 1000;

/// Find faults in labels, and leaks between splits
///
/// The exit status is 1 if there is a finding as grave as --fail-on, and else 0.
#[derive(Args)]
pub(crate) struct Check {
    /// Labelled posts; of several files, the first is the training set
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A dev set, which should share no post with the others
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// A test set, likewise
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Rank the labels that this model doubts most
    #[arg(short, long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Rank the doubtful labels of the files themselves: each of K parts is tagged by a model of the others
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(2..=100), conflicts_with = "model")]
    folds: Option<u8>,
    /// With --folds, the recipe to train [default: as in `jerga train`]
    #[arg(long, value_name = "NAME|FILE", requires = "folds")]
    recipe: Option<String>,
    /// With --folds, the model to start from, or none [default: as in `jerga train`]
    #[arg(long, value_name = "MODEL", requires = "folds")]
    init: Option<PathBuf>,
    /// With --folds, where to keep the encoder's states [default: jerga, in your cache folder]
    #[arg(long, value_name = "DIR", requires = "folds")]
    cache: Option<PathBuf>,
    /// How many doubted labels to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// A type with fewer training examples is reported
    #[arg(long, value_name = "N", default_value_t = 20)]
    min_examples: usize,
    /// The least grave finding that fails the check
    #[arg(long, value_enum, value_name = "LEVEL", default_value = "error")]
    fail_on: Level,
    /// Kinds of finding to pass over
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = PossibleValuesParser::new(kinds()))]
    allow: Vec<String>,
    /// Print JSON, with every finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: CorpusFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Error,
    Warning,
    Never,
}

impl Check {
    pub(crate) fn run(self) -> Result<Status> {
        let predictor = self.model.as_ref().map(|path| self.threads.predictor(Some(path))).transpose()?;
        let mut findings = Vec::new();
        let paths = self.files.iter().chain(&self.dev).chain(&self.test);
        let splits: Vec<_> = paths.map(|path| self.read(path, &mut findings)).collect::<Result<_>>()?;
        findings.extend(check(&splits, self.min_examples));
        findings.retain(|finding| !self.allow.iter().any(|kind| kind == finding.kind));
        findings.sort_by_key(|finding| (finding.severity, finding.kind));
        let posts = splits.concat();
        let mut doubts = predictor.iter().flat_map(|predictor| disagreements(predictor, &posts)).collect::<Vec<_>>();
        if let Some(folds) = self.folds {
            doubts = self.cross_check(folds)?;
        }
        doubts.truncate(self.top);
        if let Some(predictor) = &predictor
            && let Some(warning) =
                Warning::if_labels_differ(&posts, &predictor.labels().iter().cloned().collect(), "the model")
        {
            terminal::warn(hints::describe_warning(&warning));
        }
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let warnings = findings.len() - errors;
        let passed = match self.fail_on {
            Level::Error => errors == 0,
            Level::Warning => findings.is_empty(),
            Level::Never => true,
        };
        let printed = if self.json {
            let findings: Vec<_> = findings.iter().map(finding_json).collect();
            let doubts: Vec<_> = doubts.iter().map(doubt_json).collect();
            output::print_json(
                &json!({"passed": passed, "posts": posts.len(), "errors": errors, "warnings": warnings, "findings": findings, "doubts": doubts}),
            )
        } else {
            let total = format!(
                "{}: {} and {}\n",
                count(posts.len(), "post"),
                count(errors, "error"),
                count(warnings, "warning")
            );
            output::print(&(findings_text(&findings) + &doubts_text(&doubts) + &total))
        };
        // A closed pipe must not turn a failed check into a success.
        if passed { printed.map(|()| Status::Done) } else { Ok(Status::Failed) }
    }

    fn cross_check(&self, folds: u8) -> Result<Vec<Disagreement>> {
        let mut config = TrainConfig::default();
        config.train = self.files.clone();
        config.reading = self.reading.reading();
        config.recipe = self.recipe.clone();
        config.init = self.init.clone();
        config.threads = self.threads.get();
        config.cache = Cache::new(self.cache.clone(), Cache::DEFAULT_MEGABYTES);
        Ok(Trainer::new(&config, &progress::monitor())?.cross_check(folds.into())?)
    }

    /// The posts that can be read. The others are findings.
    fn read(&self, path: &Path, findings: &mut Vec<Finding>) -> Result<Vec<Document>> {
        let mut reader = Reader::open(path, &self.reading.options(Labels::Required))?;
        let mut posts = Vec::new();
        let mut warnings = Warnings::default();
        let mut unreadable = 0;
        for post in &mut reader {
            match post
                .and_then(|mut post| self.reading.repairs().align_to_units(&mut post, &mut warnings).map(|()| post))
            {
                Ok(post) => posts.push(post),
                Err(error) => {
                    unreadable += 1;
                    ensure!(
                        unreadable < MAX_UNREADABLE,
                        "{}\nstopped at {}",
                        hints::describe(&error.into()),
                        count(unreadable, "unreadable record")
                    );
                    findings.push(error.into());
                }
            }
        }
        match reader.finish() {
            Ok(summary) => warnings.merge(summary.warnings),
            Err(error) => findings.push(error.into()),
        }
        findings.extend(warnings.iter().map(Finding::from));
        Ok(posts)
    }
}

fn findings_text(findings: &[Finding]) -> String {
    let mut text = String::new();
    for alike in findings.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind)) {
        for Finding { kind, severity, message, count, places, hint } in alike.iter().take(SHOWN) {
            let level = if *severity == Severity::Error { "error" } else { "warning" };
            let more = if *count > places.len() { ", …" } else { "" };
            let _ = writeln!(text, "{level}[{kind}]: {}\n  at {}{more}", printable(message), printable(&list(places)));
            text.extend(hint.iter().map(|hint| format!("  hint: {}\n", printable(&hints::wording(hint)))));
        }
        if alike.len() > SHOWN {
            let _ = writeln!(text, "… and {} more like these; --json lists all", alike.len() - SHOWN);
        }
        text.push('\n');
    }
    text
}

fn finding_json(finding: &Finding) -> Value {
    let mut record = json!(finding);
    record["hint"] = json!(finding.hint.as_ref().map(hints::wording));
    record
}

fn doubts_text(doubts: &[Disagreement]) -> String {
    let mut rows = vec![["place", "labelled", "the model says", "doubt"].map(String::from).into()];
    for Disagreement { document, range, labelled, predicted, score } in doubts {
        let names = |spans: &[Span]| match spans {
            [] => "nothing".to_owned(),
            _ => list(spans.iter().map(|span| format!("{} {}", quote(&document.text()[span.range()]), span.label()))),
        };
        rows.push(vec![
            printable(&document.place_of(range.start).to_string()),
            names(labelled),
            names(predicted),
            format!("{score:.3}"),
        ]);
    }
    if doubts.is_empty() { String::new() } else { terminal::table(&rows, 3) + "\n" }
}

fn doubt_json(Disagreement { document, range, labelled, predicted, score }: &Disagreement) -> Value {
    let name =
        |span: &Span| json!({"text": &document.text()[span.range()], "label": span.label(), "score": span.score()});
    let [labelled, predicted] = [labelled, predicted].map(|spans| spans.iter().map(name).collect::<Value>());
    json!({"place": document.place_of(range.start), "text": &document.text()[range.clone()], "labelled": labelled, "predicted": predicted, "score": score})
}
