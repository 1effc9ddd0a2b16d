//! Scores a model, or a file of predictions, against gold labels.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jerga_corpus::read::{Column, Options};
use jerga_corpus::score::{Against, Report, TagSchemes, line_up, unseen};
use jerga_corpus::{Document, Label, LabelMap, Place, Scheme};
use jerga_infer::Post;
use jerga_mentions::LanguageTagger;

use crate::config::all_cores;
use crate::data::files::Purpose;
use crate::data::inputs::names;
use crate::data::preprocess::Preprocessor;
use crate::{Cache, Device, Error, Event, Monitor, Reading, Warning, load_model, load_predictor};

/// What to score, and against what. Start from [`new`](Self::new), and change the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EvalConfig {
    /// Labelled posts, in any format that jerga reads.
    pub gold: PathBuf,
    /// The model to score: a file, or a ready model's name. With none, it is the built-in one.
    pub model: Option<PathBuf>,
    /// Labels that a system has written already, to score instead of a model.
    pub predictions: Option<Predictions>,
    /// A second model, or a second file of `predictions`, for a paired comparison.
    pub against: Option<PathBuf>,
    /// The posts that the system learnt from, to score the names that those lack apart.
    pub train: Vec<PathBuf>,
    /// Whether an entity counts only if its tags are a valid sequence.
    pub strict: bool,
    /// Whether the model gets each post's text, and not its gold tokens.
    pub raw: bool,
    /// Leaves out the model's entities whose probability is below this.
    pub min_score: Option<f32>,
    /// Lists of names to tag always.
    pub always: Vec<PathBuf>,
    /// Lists of names to tag never.
    pub never: Vec<PathBuf>,
    /// The model's types to find and to score, or `all`. With none, it finds its usual ones, and every type is scored.
    pub types: Vec<String>,
    /// Whether a name may start or end inside a hashtag. That is the default.
    pub hashtags: bool,
    /// Whether a ready model gives the names in handles. By default it does not.
    pub handles: bool,
    /// Whether the built-in model first rules out the posts that plainly have no name. By default it does not.
    pub cascade: bool,
    /// Keeps the encoder's states, to score several models on the same posts.
    pub cache: Option<Cache>,
    /// The default is one for each core.
    pub threads: NonZeroUsize,
    /// How the files of posts are read.
    pub reading: Reading,
}

/// Where a system's labels are. Its fields follow the command line's flags, and may change between releases.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// The same posts as the gold file's. With none, the predictions are in the gold file.
    pub file: Option<PathBuf>,
    /// The column of predicted tags.
    pub column: Option<Column>,
}

impl EvalConfig {
    /// Scores the built-in model on the posts in the file `gold`.
    pub fn new(gold: impl Into<PathBuf>) -> Self {
        Self {
            gold: gold.into(),
            model: None,
            predictions: None,
            against: None,
            train: Vec::new(),
            strict: false,
            raw: false,
            min_score: None,
            always: Vec::new(),
            never: Vec::new(),
            types: Vec::new(),
            hashtags: true,
            cascade: false,
            handles: false,
            cache: None,
            threads: all_cores(),
            reading: Reading::default(),
        }
    }

    /// When the predictions are a numbered column of the gold file, the gold tags are the column before it.
    fn gold_reading(&self) -> Reading {
        let mut reading = self.reading.clone();
        if let Some(Predictions { file: None, column: Some(Column::Number(column)) }) = &self.predictions {
            let before = NonZeroUsize::new(column.get() - 1).map(Column::Number);
            reading.options.tag_column = reading.options.tag_column.or(before);
        }
        reading
    }
}

/// A system's scores. Its fields serve the command line, and may change between releases. Its methods will not.
#[allow(missing_docs)]
pub struct Evaluation {
    pub report: Report,
    pub file: Place,
    pub gold: Vec<Document>,
    pub predicted: Vec<Document>,
    pub warnings: Vec<Warning>,
}

impl Evaluation {
    /// The fraction of the predicted entities that are right.
    pub fn precision(&self) -> f64 {
        self.report.score.total().precision()
    }

    /// The fraction of the gold entities that were found.
    pub fn recall(&self) -> f64 {
        self.report.score.total().recall()
    }

    /// Their harmonic mean.
    pub fn f1(&self) -> f64 {
        self.report.score.total().f1()
    }

    /// Every figure, as `jerga eval --json` prints them.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.report.to_json())
    }
}

impl Warning {
    /// The warning that `gold` and a `system` with these `labels` do not have the same labels, if they do not.
    /// This serves the command line, and may change between releases.
    pub fn if_labels_differ(gold: &[Document], labels: &BTreeSet<Label>, system: &str) -> Option<Self> {
        let gold = Document::labels(gold);
        (gold != *labels).then(|| Self::LabelSetsDiffer {
            system: system.to_owned(),
            only_gold: names(gold.difference(labels)),
            only_system: names(labels.difference(&gold)),
        })
    }
}

/// The posts as a system labelled them.
struct SystemOutput {
    posts: Vec<Document>,
    scheme: Scheme,
    /// The types of a model that it was asked not to find. They are not scored.
    left_out: BTreeSet<Label>,
}

struct Evaluator<'a> {
    config: &'a EvalConfig,
    gold: &'a [Document],
    monitor: &'a Monitor<'a>,
}

/// Scores the system that `config` names.
pub fn evaluate(config: &EvalConfig, monitor: &Monitor<'_>) -> Result<Evaluation, Error> {
    let warnings = Mutex::new(Vec::new());
    let recording = monitor.filtered(|event| {
        if let (Event::Warning(warning), Ok(mut warnings)) = (event, warnings.lock()) {
            warnings.push(warning.clone());
        }
        true
    });
    let evaluation = score_system(config, &recording)?;
    drop(recording);
    Ok(Evaluation { warnings: warnings.into_inner().unwrap_or_default(), ..evaluation })
}

fn score_system(config: &EvalConfig, monitor: &Monitor<'_>) -> Result<Evaluation, Error> {
    let (mut gold, summary) = config.gold_reading().read(&config.gold, Purpose::Scoring, monitor)?;
    if gold.is_empty() {
        return Err(summary.file.error("there are no posts to score").into());
    }
    let mut train = Vec::new();
    for path in &config.train {
        config.reading.for_each_post(path, Purpose::Scoring, monitor, |post| train.push(post))?;
    }
    let evaluator = Evaluator { config, gold: &gold, monitor };
    let first = evaluator.output(config.predictions.as_ref().map_or(&config.model, |given| &given.file).as_deref())?;
    let second = config.against.as_deref().map(|path| evaluator.output(Some(path))).transpose()?;
    let left_out = LabelMap::removing(first.left_out.iter().cloned());
    gold.iter_mut().for_each(|post| post.rename(&left_out));
    let schemes =
        |system: &SystemOutput| TagSchemes { gold: summary.scheme, predicted: system.scheme, strict: config.strict };
    let score = |system: &SystemOutput| Report::new(&gold, &system.posts, schemes(system));
    let mut report = score(&first);
    if let Some(second) = &second {
        let second = score(second).score;
        report.against = Some(Against { f1: second.total().f1(), comparison: report.score.compare(&second) });
    }
    let (gold, predicted) = schemes(&first).counted_posts(gold, first.posts);
    report.unseen = (!train.is_empty()).then(|| unseen(&gold, &predicted, &train));
    let texts: Vec<&str> = gold.iter().map(Document::text).collect();
    let languages = LanguageTagger::ready().with_threads(config.threads).tag(&texts);
    report.by_mixing = Some(report.score.by_mixing(|post| languages[post].is_mixed()));
    Ok(Evaluation { report, file: summary.file, gold, predicted, warnings: Vec::new() })
}

impl Evaluator<'_> {
    /// The labels of the model or the file of predictions at `path`.
    fn output(&self, path: Option<&Path>) -> Result<SystemOutput, Error> {
        match &self.config.predictions {
            Some(predictions) => self.read(path.unwrap_or(&self.config.gold), predictions.column.clone()),
            None => self.tag(path),
        }
    }

    fn compare_labels(&self, labels: &BTreeSet<Label>, system: &str) {
        if let Some(warning) = Warning::if_labels_differ(self.gold, labels, system) {
            self.monitor.warn(warning);
        }
    }

    fn tag(&self, model: Option<&Path>) -> Result<SystemOutput, Error> {
        let Self { config, monitor, .. } = self;
        let options = &config.reading.options;
        let model = load_model(model, monitor)?;
        let posts: Vec<_> =
            self.gold.iter().cloned().map(|post| if config.raw { post.without_tokens() } else { post }).collect();
        let predictor = load_predictor(model, &config.always, &config.never, options.encoding, monitor)?;
        let predictor = predictor.with_types(&config.types)?;
        let renamed = |labels: &mut dyn Iterator<Item = &Label>| -> BTreeSet<Label> {
            labels.filter_map(|label| options.map.apply(label)).collect()
        };
        let given = renamed(&mut predictor.labels().iter());
        let mut left_out = BTreeSet::new();
        if !config.types.is_empty() {
            left_out = &renamed(&mut predictor.model().labels().iter()) - &given;
        }
        self.compare_labels(&(&given | &(&left_out & &Document::labels(self.gold))), "the model");
        let inputs: Vec<Post<'_>> = posts.iter().map(Post::from).collect();
        let tagger = jerga::Tagger::from(predictor).with_hashtags(config.hashtags).with_handles(config.handles);
        let mut predictor = tagger.with_cascade(config.cascade).with_threads(config.threads).as_ref().clone();
        if let Some(cache) = &config.cache {
            let preprocessor = Preprocessor { cache, threads: config.threads, device: Device::default(), monitor };
            predictor = preprocessor.with_cached_states(predictor, &posts)?;
        }
        let found = predictor.tag_while(&inputs, &mut || !monitor.is_cancelled());
        let found = found.ok_or(Error::Cancelled { checkpoint: None })?;
        let label = |((post, gold), mut spans): ((Document, &Document), Vec<_>)| {
            spans.retain(|span: &jerga_corpus::Span| span.score() >= config.min_score);
            let mut post = post.with_spans(gold.comparable(spans));
            post.rename(&options.map);
            post
        };
        Ok(SystemOutput {
            posts: posts.into_iter().zip(self.gold).zip(found).map(label).collect(),
            scheme: Scheme::Bio,
            left_out,
        })
    }

    fn read(&self, path: &Path, column: Option<Column>) -> Result<SystemOutput, Error> {
        let options = Options { tag_column: column, predictions: true, ..self.config.reading.options.clone() };
        let (mut posts, summary) =
            Reading { options, ..self.config.reading }.read(path, Purpose::Scoring, self.monitor)?;
        line_up(self.gold, &mut posts, &summary.file)?;
        let labels = Document::labels(&posts);
        // A system may well miss a rare type altogether: only a label of its own is a surprise.
        if !labels.is_subset(&Document::labels(self.gold)) {
            self.compare_labels(&labels, summary.file.name());
        }
        Ok(SystemOutput { posts, scheme: summary.scheme, left_out: BTreeSet::new() })
    }
}
