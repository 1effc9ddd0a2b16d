//! `jerga eval`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use jerga::Tagger;
use jerga::internal::Model;
use jerga_corpus::read::{Column, Labels, Options};
use jerga_corpus::score::{TagSchemes, line_up, unseen};
use jerga_corpus::{Document, Repairs, Scheme, files};
use jerga_serve::view;
use jerga_train::{Cache, Device, Workshop};

use crate::flags::{CorpusFlags, OverrideFlags, Threads, probability};
use crate::scores::Report;
use crate::{Status, input, output, progress};

/// Score a model, or a file of predictions, against gold labels
#[derive(Args)]
#[command(group = ArgGroup::new("predictions").multiple(true).conflicts_with_all(["model", "raw", "min_score", "always", "never", "cache"]))]
pub(crate) struct Eval {
    /// Labelled posts
    gold: PathBuf,
    /// The model to score [default: the built-in model]
    #[arg(short, long, value_name = "FILE")]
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
        if let Some(path) = &self.html {
            let single = [&self.model, &self.predicted, &self.against].into_iter().flatten();
            let inputs = single.chain([&self.gold]).chain(&self.train).map(PathBuf::as_path);
            files::check_writable(path)?;
            files::check_not_an_input(path, inputs.chain(self.overrides.inputs()))?;
        }
        let mut options = self.reading.options(Labels::Required);
        if let (None, Some(Column::Number(column))) = (&self.predicted, &self.predicted_column) {
            options.tag_column = options.tag_column.or(NonZeroUsize::new(column.get() - 1).map(Column::Number));
        }
        let (gold, summary) = input::corpus(&self.gold, &options, self.reading.repairs(), Repairs::flatten)?;
        ensure!(!gold.is_empty(), "{}: there are no posts to score", summary.file);
        let mut train = Vec::new();
        for path in &self.train {
            train.extend(
                input::corpus(path, &self.reading.options(Labels::Required), self.reading.repairs(), Repairs::flatten)?
                    .0,
            );
        }
        let score = |path: Option<&Path>| -> Result<(Report, Vec<Document>)> {
            let (predicted, scheme) = if self.predicted.is_none() && self.predicted_column.is_none() {
                (self.tag(path, &gold, &options)?, Scheme::Bio)
            } else {
                self.read(path.unwrap_or(&self.gold), &gold)?
            };
            let report = Report::new(
                &gold,
                &predicted,
                TagSchemes { gold: summary.scheme, predicted: scheme, strict: self.strict },
            );
            Ok((
                Report { unseen: (!self.train.is_empty()).then(|| unseen(&gold, &predicted, &train)), ..report },
                predicted,
            ))
        };
        let (first, predicted) = score(self.model.as_deref().or(self.predicted.as_deref()))?;
        if let Some(path) = &self.html {
            let page = view::evaluation(&format!("jerga eval {}", summary.file), &first.score, &gold, &predicted);
            output::to(Some(path), |out| Ok(out.write_all(page.as_bytes())?))?;
        }
        let second = self.against.as_deref().map(Some).map(score).transpose()?;
        let against = second.map(|(second, _)| (second.score.total().f1(), first.score.compare(&second.score)));
        Report { against, ..first }.print(self.json)?;
        Ok(Status::Done)
    }

    fn tag(&self, model: Option<&Path>, gold: &[Document], options: &Options) -> Result<Vec<Document>> {
        let mut model = model.map_or_else(|| Ok(Model::built_in()), Model::load)?;
        let labels = model.labels().iter().filter_map(|label| options.map.apply(label)).collect();
        input::compare_labels(gold, &labels, "the model");
        let posts: Vec<_> =
            gold.iter().cloned().map(|post| if self.raw { post.without_tokens() } else { post }).collect();
        if self.cache.is_some() {
            let (cache, threads) = (Cache::new(self.cache.clone(), Cache::MEGABYTES), self.threads.get());
            let workshop = Workshop { cache, threads, device: Device::default() };
            model = workshop.prime(&model, &posts, &mut progress::chores());
        }
        let tagger = Tagger::from_model(model).with_threads(self.threads.get());
        let mut found = self.overrides.apply(tagger, options.encoding)?.tag_documents(&posts);
        found.iter_mut().for_each(|spans| spans.retain(|span| span.score() >= self.min_score));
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
