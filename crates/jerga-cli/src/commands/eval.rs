//! `jerga eval`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use jerga_corpus::files;
use jerga_corpus::read::Column;
use jerga_html::Details;
use jerga_train::{Cache, EvalConfig, Evaluation, Monitor, Predictions, evaluate};

use crate::flags::{CorpusFlags, OverrideFlags, Threads, probability};
use crate::{Status, hints, output, progress, scores};

/// Score a model, or a file of predictions, against gold labels
#[derive(Args)]
#[command(group = ArgGroup::new("predictions").multiple(true).conflicts_with_all(["model", "raw", "min_score", "always", "never", "types", "cache"]))]
pub(crate) struct Eval {
    /// Labelled posts
    gold: PathBuf,
    /// The model to score: a file, built-in or multilingual [default: built-in]
    #[arg(short, long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// The same posts with a system's labels
    #[arg(long, value_name = "FILE", group = "predictions")]
    predicted: Option<PathBuf>,
    /// The column of predicted tags; without --predicted, it is in GOLD, after the gold tags
    #[arg(long, value_name = "COLUMN", group = "predictions")]
    predicted_column: Option<Column>,
    /// A second model, or with --predicted a second file of predictions, for a paired comparison
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Count only entities whose tags are a valid sequence, as seqeval's strict mode does
    #[arg(long)]
    strict: bool,
    /// Give the model each post's text and not its gold tokens
    #[arg(long)]
    raw: bool,
    /// The posts that the system learnt from, to score the names that they do not have apart
    #[arg(long, value_name = "FILE")]
    train: Vec<PathBuf>,
    /// Leave out the model's entities whose probability is below this
    #[arg(long, value_name = "P", value_parser = probability)]
    min_score: Option<f32>,
    /// Keep the encoder's states in this folder, as `train` does, to score several models on the same posts
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Also write a page with the scores, a confusion matrix and every error
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
        output::print(&self.execute(&progress::monitor())?)?;
        Ok(Status::Done)
    }

    /// What is scored and how, as rows of a name and a value.
    fn settings(&self) -> Vec<Vec<String>> {
        let file = |flag: &str, path: &PathBuf| format!("{flag} {}", path.display());
        let switches = [
            ("--strict", self.strict),
            ("--raw", self.raw),
            ("--no-hashtags", self.overrides.no_hashtags),
            ("--handles", self.overrides.handles),
            ("--cascade", self.overrides.cascade),
        ];
        let mut flags: Vec<String> =
            switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_string()).collect();
        flags.extend(self.min_score.map(|least| format!("--min-score {least}")));
        flags.extend((!self.overrides.types.is_empty()).then(|| format!("--types {}", self.overrides.types.join(","))));
        flags.extend(self.predicted_column.as_ref().map(|column| format!("--predicted-column {column}")));
        flags.extend(self.against.iter().map(|path| file("--against", path)));
        flags.extend(self.train.iter().map(|path| file("--train", path)));
        flags.extend(self.overrides.always.iter().map(|path| file("--always", path)));
        flags.extend(self.overrides.never.iter().map(|path| file("--never", path)));
        let system = match self.predicted.as_ref().or(self.predicted_column.as_ref().map(|_| &self.gold)) {
            Some(file) => vec!["predictions".into(), file.display().to_string()],
            None => {
                vec!["model".into(), self.model.as_ref().map_or("built-in".into(), |model| model.display().to_string())]
            }
        };
        let settings = (!flags.is_empty()).then(|| vec!["settings".into(), flags.join(" ")]);
        [system].into_iter().chain(settings).collect()
    }

    /// Writes any page, and gives what is to be printed.
    pub(crate) fn execute(self, monitor: &Monitor<'_>) -> Result<String> {
        if let Some(path) = &self.html {
            let single = [&self.model, &self.predicted, &self.against].into_iter().flatten();
            let inputs = single.chain([&self.gold]).chain(&self.train).map(PathBuf::as_path);
            files::check_writable(path)?;
            files::check_not_an_input(path, inputs.chain(self.overrides.inputs()))?;
        }
        let settings = self.settings();
        let mut config = EvalConfig::new(self.gold);
        config.model = self.model;
        if self.predicted.is_some() || self.predicted_column.is_some() {
            config.predictions = Some(Predictions { file: self.predicted, column: self.predicted_column });
        }
        config.against = self.against;
        config.train = self.train;
        config.strict = self.strict;
        config.raw = self.raw;
        config.min_score = self.min_score;
        config.cascade = self.overrides.cascade;
        config.hashtags = !self.overrides.no_hashtags;
        config.handles = self.overrides.handles;
        config.types = self.overrides.types;
        config.always = self.overrides.always;
        config.never = self.overrides.never;
        config.cache = self.cache.map(|folder| Cache::new(Some(folder), Cache::DEFAULT_MEGABYTES));
        config.threads = self.threads.get();
        config.reading = self.reading.reading();

        let evaluation = evaluate(&config, monitor)?;
        if let Some(path) = &self.html {
            let Evaluation { report, file, gold, predicted, warnings } = &evaluation;
            let details = Details {
                warnings: warnings.iter().map(hints::describe_warning).collect(),
                breakdown: scores::breakdown(report),
                notes: [settings, scores::notes(report)].concat(),
            };
            let page = jerga_html::evaluation(&format!("jerga eval {file}"), &report.score, &details, gold, predicted);
            output::to(Some(path), |out| Ok(out.write_all(page.as_bytes())?))?;
        }
        Ok(scores::text(&evaluation, self.json))
    }
}
