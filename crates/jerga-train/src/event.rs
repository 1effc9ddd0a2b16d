//! What long work reports as it goes.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use jerga_corpus::{count, list, percent, thousands};

use crate::Setting;

/// Something that has happened. Its `Display` is a line for a log.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Event {
    /// A part of a long task is done.
    Progress(Progress),
    /// An epoch has ended.
    Epoch(EpochReport),
    /// Something is not as expected, and the work goes on.
    Warning(Warning),

    /// The run is on the GPU with this name.
    #[non_exhaustive]
    Gpu { name: String },
    /// Labelled posts have been read.
    #[non_exhaustive]
    Corpus { role: CorpusRole, file: String, posts: usize, entities: usize, labels: Vec<String> },
    /// There are no dev posts, so the last epoch is kept.
    NoDevSet,
    /// The posts have none of these labels of the model that the run continues from, so that model labels them.
    #[non_exhaustive]
    InheritedLabels { model: String, labels: Vec<String> },
    /// The run starts from this ready model. Each label of the posts comes with the model's types that it resembles.
    #[non_exhaustive]
    ReadyStart { model: String, resemblances: Vec<(String, Vec<String>)> },
    /// These labels of a source corpus count as those of the training posts.
    #[non_exhaustive]
    SourceMatches { file: String, matches: Vec<(String, String)> },
    /// Only this many of the raw posts go through an encoder, to be chosen from.
    #[non_exhaustive]
    Shortlist { posts: usize, read: usize },
    /// Raw posts have been chosen for a teacher to label.
    #[non_exhaustive]
    RawPosts { used: usize, read: usize },
    /// Name lists have been read.
    #[non_exhaustive]
    NameLists { names: usize, labels: Vec<String> },
    /// A file of word vectors has been read, and the model keeps some of its words.
    #[non_exhaustive]
    Vectors { file: PathBuf, words: usize, dimensions: usize, kept: usize },
    /// This fraction of the training words have a vector.
    #[non_exhaustive]
    VectorCoverage { fraction: f64 },
    /// A download has started.
    #[non_exhaustive]
    Download { repository: String, file: String, bytes: u64 },
    /// The cache has the results of `task` for some of the posts.
    #[non_exhaustive]
    CacheLookup { task: Task, posts: usize, cached: usize },

    /// A fold of cross-validation has started. Its number counts from 1.
    #[non_exhaustive]
    FoldStarted { fold: usize, folds: usize },
    /// A fold has been scored. F1 is a fraction.
    #[non_exhaustive]
    FoldScored { fold: usize, folds: usize, f1: f64 },
    /// A run of a sweep has started. Its number counts from 1.
    #[non_exhaustive]
    SweepRun { run: usize, runs: usize, settings: Vec<Setting> },
    /// The run goes on from a checkpoint that had finished this many epochs.
    #[non_exhaustive]
    Resumed { epochs: usize },
    /// The file is the finished model of this very run, so nothing is trained.
    #[non_exhaustive]
    AlreadyTrained { model: PathBuf },
    /// `O` has been made less likely by `bias`, which raises dev F1 to this fraction.
    #[non_exhaustive]
    RecallBias { bias: u8, dev_f1: f64 },
    /// A model has been saved, with the weights of that epoch.
    #[non_exhaustive]
    Saved { model: PathBuf, epoch: usize, dev_f1: Option<f64> },
    /// The saved model's F1 on new posts, and its 95% interval, as fractions. Models of that many folds were scored.
    #[non_exhaustive]
    Estimate { f1: f64, interval: [f64; 2], folds: usize },
    /// A network of that file goes into an ensemble.
    #[non_exhaustive]
    EnsembleMember { model: PathBuf, labels: Vec<String>, dev_f1: Option<f64> },
}

/// What some posts are used as.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CorpusRole {
    /// The posts that the model's labels come from.
    Train,
    /// The dev set that was given.
    Dev,
    /// A dev set that was held out of the training posts.
    HeldOut,
    /// The same, when the training posts are only partly labelled.
    HeldOutPartial,
    /// Partly labelled posts beside the training posts.
    Partial,
    /// Another corpus.
    Source,
}

/// A long task.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Task {
    /// Downloading an encoder. It counts bytes.
    Download,
    /// Running the encoder on the posts. It counts words.
    EncoderStates,
    /// Running a teacher on raw posts. It counts words.
    TeacherLabels,
    /// Training word vectors. It counts thousandths.
    WordVectors,
    /// The epoch with that number, from 1. It counts steps.
    Epoch(usize),
}

impl Task {
    /// A name for programs: `download`, `encoder`, `teacher`, `vectors` or `epoch`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Download => "download",
            Self::EncoderStates => "encoder",
            Self::TeacherLabels => "teacher",
            Self::WordVectors => "vectors",
            Self::Epoch(_) => "epoch",
        }
    }
}

/// How far a task has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The task.
    pub task: Task,
    /// How much of it is done.
    pub done: u64,
    /// Its size.
    pub total: u64,
    /// The least that is left to do. In training it includes later epochs, and holds if dev F1 never rises again.
    pub least_left: u64,
    /// The most that is left to do.
    pub most_left: u64,
}

impl Progress {
    /// That of a `task` whose size is known.
    pub fn new(task: Task, done: u64, total: u64) -> Self {
        let left = total.saturating_sub(done);
        Self { task, done, total, least_left: left, most_left: left }
    }
}

/// One epoch's results.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EpochReport {
    /// Its number, from 1.
    pub epoch: usize,
    /// The mean loss of a training post.
    pub loss: f64,
    /// F1 on the dev posts, as a fraction, if there are any.
    pub dev_f1: Option<f64>,
    /// The learning rate of its last step.
    pub learning_rate: f64,
    /// Whether its weights are kept for being the best so far.
    pub is_best: bool,
    /// The time that it took, without the scoring.
    pub time: Duration,
    /// The number of tokens that it learnt from in that time.
    pub tokens: usize,
}

/// Something that is not as expected.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Warning {
    /// Something in a file of posts was repaired or left out. What this holds may change between releases.
    Input(jerga_corpus::Warning),
    /// A name list has a label that the model does not.
    UnknownListLabel(String),
    /// The model will not have these labels of the dev set.
    LabelsOnlyInDev(Vec<String>),
    /// The model will not have these labels of the partly labelled posts.
    LabelsOnlyInPartial(Vec<String>),
    /// Gold labels and a system's are not the same.
    #[non_exhaustive]
    LabelSetsDiffer { system: String, only_gold: Vec<String>, only_system: Vec<String> },
    /// Some words of a vector file are not UTF-8.
    #[non_exhaustive]
    UnreadableWords { file: PathBuf, words: usize },
    /// A request to the hub has failed, and is sent again.
    #[non_exhaustive]
    DownloadRetried { reason: String, wait: Duration },
    /// The cache cannot be written, for this reason.
    CacheNotWritten(String),
    /// A network of whole tokens could never find such a name in raw text.
    NeedsUnits,
    /// A checkpoint cannot be written, for this reason.
    CheckpointNotWritten(String),
    /// A run was to be resumed, and this checkpoint does not exist.
    NoCheckpoint(PathBuf),
    /// This checkpoint exists, and the run starts at the beginning all the same.
    CheckpointNotUsed(PathBuf),
    /// The training posts have too few examples of these types, and this many.
    FewExamples(Vec<(String, usize)>),
    /// The model that was trained finds no entity at all.
    FindsNothing,
}

fn dev_score(f1: Option<f64>) -> String {
    f1.map_or("no dev set".into(), |f1| format!("dev F1 {}", percent(f1)))
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Progress(Progress { task, done, total, .. }) => write!(f, "{task}: {done} of {total}"),
            Self::Epoch(report) => report.fmt(f),
            Self::Warning(warning) => warning.fmt(f),
            Self::Gpu { name } => write!(f, "using {name}"),
            Self::Corpus { role, file, posts, entities, labels } => {
                let size = format!("{} with {}", count(*posts, "post"), count(*entities, "entity"));
                match role {
                    CorpusRole::Train => write!(f, "training on {size}: {}", list(labels)),
                    CorpusRole::Dev => write!(f, "dev set: {size}"),
                    CorpusRole::HeldOut => write!(f, "held out {size} as the dev set"),
                    CorpusRole::HeldOutPartial => {
                        write!(f, "held out {size}, so dev F1 is only agreement with the partial labels")
                    }
                    CorpusRole::Partial => write!(f, "partly labelled {file}: {size}: {}", list(labels)),
                    CorpusRole::Source => write!(f, "source {file}: {size}: {}", list(labels)),
                }
            }
            Self::NoDevSet => {
                f.write_str("there is no dev set, and the recipe holds nothing out: the last epoch is kept")
            }
            Self::InheritedLabels { model, labels } => {
                write!(f, "the posts have no {}: {model} labels those for them", list(labels))
            }
            Self::ReadyStart { model, resemblances } => {
                let describe = |(label, known): &(String, Vec<String>)| match &known[..] {
                    [] => format!("{label} is new"),
                    _ => format!("{label} resembles {}", known.join(" and ")),
                };
                write!(f, "starting from the {model} model: {}", list(resemblances.iter().map(describe)))
            }
            Self::SourceMatches { file, matches } if matches.is_empty() => {
                write!(f, "source {file}: none of its types matches one of the training posts")
            }
            Self::SourceMatches { file, matches } => {
                let describe = |(own, target): &(String, String)| format!("{own} counts as {target}");
                write!(f, "source {file}: {}", list(matches.iter().map(describe)))
            }
            Self::Shortlist { posts, read } => {
                write!(
                    f,
                    "choosing among {} of the {}, since an encoder is slow",
                    thousands(*posts),
                    count(*read, "post")
                )
            }
            Self::Estimate { f1, interval, folds } => {
                let [f1, low, high] = [*f1, interval[0], interval[1]].map(|fraction| (100.0 * fraction).round());
                write!(f, "estimated F1 {f1} (95% interval {low} to {high}) on posts like these, from {folds} folds")
            }
            Self::RawPosts { used, read } => {
                write!(f, "using {} of the {} read", count(*used, "distinct post"), thousands(*read))
            }
            Self::NameLists { names, labels } => write!(f, "name lists: {} of {}", count(*names, "name"), list(labels)),
            Self::Vectors { file, words, dimensions, kept } => {
                write!(
                    f,
                    "{}: {} of {dimensions} dimensions, {} kept",
                    file.display(),
                    count(*words, "word"),
                    thousands(*kept)
                )
            }
            Self::VectorCoverage { fraction } => {
                write!(f, "{}% of the training words have a vector", percent(*fraction))
            }
            Self::Download { repository, file, bytes } => {
                write!(f, "downloading {repository}: {file}, {:.0} MB", *bytes as f64 / 1e6)
            }
            Self::CacheLookup { task, posts, cached } => {
                write!(f, "{task}: {}, {} of them in the cache", count(*posts, "post"), thousands(*cached))
            }
            Self::FoldStarted { fold, folds } => write!(f, "fold {fold} of {folds}"),
            Self::FoldScored { fold, folds, f1 } => write!(f, "fold {fold} of {folds}: F1 {}", percent(*f1)),
            Self::SweepRun { run, runs, settings } => write!(f, "run {run} of {runs}: {}", list(settings)),
            Self::Resumed { epochs } => write!(f, "resuming after epoch {epochs}"),
            Self::AlreadyTrained { model } => write!(f, "{} is the finished model of this run", model.display()),
            Self::RecallBias { bias, dev_f1 } => {
                write!(f, "a bias of {bias} towards recall gives dev F1 {}", percent(*dev_f1))
            }
            Self::Saved { model, epoch, dev_f1 } => {
                write!(f, "saved {}: epoch {epoch}, {}", model.display(), dev_score(*dev_f1))
            }
            Self::EnsembleMember { model, labels, dev_f1 } => {
                write!(f, "{}: {}; {}", model.display(), list(labels), dev_score(*dev_f1))
            }
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Download => f.write_str("downloading"),
            Self::EncoderStates => f.write_str("the encoder's states"),
            Self::TeacherLabels => f.write_str("the teacher's labels"),
            Self::WordVectors => f.write_str("word vectors"),
            Self::Epoch(epoch) => write!(f, "epoch {epoch}"),
        }
    }
}

impl fmt::Display for EpochReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "epoch {:<3} loss {:<7.3} ", self.epoch, self.loss)?;
        if let Some(f1) = self.dev_f1 {
            write!(f, "dev F1 {:>6}{} ", percent(f1), if self.is_best { '*' } else { ' ' })?;
        }
        let speed = thousands((self.tokens as f64 / self.time.as_secs_f64()) as usize);
        write!(f, "rate {:.1e}  {speed} words/s", self.learning_rate)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(warning) => warning.fmt(f),
            Self::UnknownListLabel(message) => f.write_str(message),
            Self::LabelsOnlyInDev(labels) => write!(f, "only the dev set has the labels {}", list(labels)),
            Self::LabelsOnlyInPartial(labels) => {
                write!(f, "only the partly labelled posts have {}: those names are taken as unlabelled", list(labels))
            }
            Self::LabelSetsDiffer { system, only_gold, only_system } => {
                let sides = [("the gold file", only_gold), (system, only_system)].into_iter();
                let sides = sides.filter(|(_, only)| !only.is_empty());
                let sides: Vec<_> = sides.map(|(side, only)| format!("only {side} has {}", list(only))).collect();
                write!(f, "the label sets differ: {}", sides.join("; "))
            }
            Self::UnreadableWords { file, words } => {
                write!(f, "{}: left out {} that are not UTF-8", file.display(), count(*words, "word"))
            }
            Self::NeedsUnits => {
                f.write_str("names start or end inside a script without spaces, and this network reads whole tokens")
            }
            Self::DownloadRetried { reason, wait } => {
                write!(f, "downloading: {reason}; trying again in {:.0} s", wait.as_secs_f32().ceil())
            }
            Self::CacheNotWritten(cause) => write!(f, "{cause}; this run goes on with no cache"),
            Self::CheckpointNotWritten(cause) => {
                write!(f, "a checkpoint could not be written, so an interruption may lose this run: {cause}")
            }
            Self::FewExamples(types) => {
                let types = list(types.iter().map(|(label, examples)| format!("{label} ({examples})")));
                write!(f, "there are too few examples to learn well of {types}: label more posts that have them")
            }
            Self::FindsNothing => f.write_str(
                "this model finds nothing: it tagged no entity when it was tried. Label more posts that have names",
            ),
            Self::NoCheckpoint(path) => {
                write!(f, "there is no {} to resume from: starting at the beginning", path.display())
            }
            Self::CheckpointNotUsed(path) => {
                write!(f, "starting again; {} is kept until this run has finished or passed it", path.display())
            }
        }
    }
}
