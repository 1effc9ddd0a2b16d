//! Joins models into one.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use jerga_corpus::{Label, Place, files};
use jerga_model::{Member, Merge, Model};

use super::train::Trained;
use crate::data::inputs::names;
use crate::{Error, Event, Monitor};

/// How many networks are taken from a folder, unless the configuration says.
const TOP_OF_A_FOLDER: usize = 3;

/// Which models to join, and how. Start from [`new`](Self::new).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EnsembleConfig {
    /// Model files, or folders of them.
    pub models: Vec<PathBuf>,
    /// Where the ensemble is saved.
    pub output: PathBuf,
    /// How the members' entities become the model's. The default is a vote. Its type may change between releases.
    pub merge: Merge,
    /// Keeps this many networks, the best by dev F1, and also the best one for each label that those lack.
    /// The default is 3 if there is a folder, and else all.
    pub top: Option<NonZeroUsize>,
}

impl EnsembleConfig {
    /// A vote of `models`, to be saved at `output`.
    pub fn new(models: Vec<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self { models, output: output.into(), merge: Merge::Vote, top: None }
    }

    fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let output = self.output.canonicalize().ok();
        let is_model = |file: &PathBuf| {
            // On a disk that is not its own, macOS puts a hidden `._NAME` beside each file.
            let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
            !is_hidden
                && file.extension().is_some_and(|extension| extension == "jerga")
                && file.canonicalize().ok() != output
        };
        let mut files = Vec::new();
        for path in &self.models {
            if path.is_dir() {
                let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
                let sorted: BTreeSet<PathBuf> = listed.map_err(|error| Place::path(path).error(error))?;
                files.extend(sorted.into_iter().filter(is_model));
            } else {
                files.push(path.clone());
            }
        }
        Ok(files)
    }
}

struct Candidate<'a> {
    file: &'a Path,
    network: Member,
}

impl Candidate<'_> {
    fn labels(&self) -> BTreeSet<&Label> {
        self.network.tags().labels().iter().collect()
    }

    fn dev_f1(&self) -> Option<f64> {
        self.network.provenance().dev_f1
    }
}

/// The `top` best of `candidates`, and then the best for each label that would be lost.
fn choose(mut candidates: Vec<Candidate<'_>>, top: usize) -> Result<Vec<Candidate<'_>>, Error> {
    if let Some(unranked) = candidates.iter().find(|candidate| candidate.dev_f1().is_none() && top < candidates.len()) {
        return Err(Error::Unranked(unranked.file.to_owned()));
    }
    candidates.sort_by(|a, b| b.dev_f1().unwrap_or(0.0).total_cmp(&a.dev_f1().unwrap_or(0.0)));
    let mut chosen = Vec::new();
    let mut covered = BTreeSet::new();
    for candidate in candidates {
        let labels_before = covered.len();
        covered.extend(candidate.labels().into_iter().cloned());
        if chosen.len() < top || covered.len() > labels_before {
            chosen.push(candidate);
        }
    }
    Ok(chosen)
}

/// Joins models into one, and saves it. It has every label that any of them has.
pub fn ensemble(config: &EnsembleConfig, monitor: &Monitor<'_>) -> Result<Trained, Error> {
    let files = config.files()?;
    files::check_writable(&config.output)?;
    files::check_not_an_input(&config.output, files.iter().map(PathBuf::as_path))?;
    let mut candidates = Vec::new();
    for file in &files {
        candidates.extend(
            crate::load_model(Some(file), monitor)?
                .members()
                .iter()
                .map(|network| Candidate { file, network: network.clone() }),
        );
    }
    let default_top = if config.models.iter().any(|path| path.is_dir()) { TOP_OF_A_FOLDER } else { usize::MAX };
    let chosen = choose(candidates, config.top.map_or(default_top, NonZeroUsize::get))?;
    let size = chosen.len();
    if size < 2 {
        return Err(Error::EnsembleSize(size));
    }
    let first = &chosen[0];
    if let Some(other) =
        chosen.iter().find(|other| config.merge != Merge::Likeliest && other.labels() != first.labels())
    {
        return Err(Error::EnsembleLabelsDiffer {
            model: other.file.to_owned(),
            labels: names(other.labels()),
            first: first.file.to_owned(),
            first_labels: names(first.labels()),
        });
    }
    let reads_units = |candidate: &Candidate<'_>| candidate.network.featurizer().description.units;
    if let Some(other) = chosen.iter().find(|other| reads_units(other) != reads_units(first)) {
        return Err(Error::OtherUnits {
            model: other.file.display().to_string(),
            first: first.file.display().to_string(),
        });
    }
    for member in &chosen {
        let model = member.file.to_owned();
        monitor.send(Event::EnsembleMember { model, labels: names(member.labels()), dev_f1: member.dev_f1() });
    }
    let networks = chosen.into_iter().map(|member| member.network).collect();
    let model = Model::new(networks, config.merge).map_err(|_| Error::EnsembleSize(size))?;
    model.save(&config.output)?;
    Ok(Trained(model))
}
