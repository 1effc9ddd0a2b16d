//! Reads and checks every file that a [`TrainConfig`] names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jerga_corpus::read::{Lists, Options};
use jerga_corpus::{Document, Label, Place, list};
use jerga_model::{Gazetteer, Member, TagSet};
use jerga_text::is_unspaced;

use super::files::{Purpose, Reading};
use super::split::{self, Split};
use super::vectors::{Coverage, load_tables};
use super::{Distilled, TrainingData};
use crate::{CorpusRole, Error, Event, Monitor, Recipe, TrainConfig, Warning};

/// A model that a run builds on.
pub(crate) enum Inheritance {
    Nothing,
    /// Its weights are continued from.
    Init {
        network: Box<Member>,
        file: Place,
    },
    /// It labels raw posts.
    Teacher {
        distilled: Distilled,
        file: Place,
    },
}

/// Everything that was read.
pub(crate) struct TrainingInputs {
    pub(crate) data: TrainingData,
    /// The posts of the training files with their own labels, before any were held out.
    pub(crate) gold: Vec<Document>,
    /// The training files.
    pub(crate) file: Place,
}

fn check_label_count(count: usize, file: &Place) -> Result<(), Error> {
    if count > TagSet::MAX_LABELS {
        return Err(Error::TooManyLabels { file: file.to_string(), count });
    }
    Ok(())
}

fn has_name_in_unspaced_text(post: &Document) -> bool {
    let is_inside = |byte| post.text()[..byte].ends_with(is_unspaced) && post.text()[byte..].starts_with(is_unspaced);
    post.spans().iter().any(|span| is_inside(span.range().start) || is_inside(span.range().end))
}

pub(crate) fn names<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<String> {
    labels.into_iter().map(Label::to_string).collect()
}

struct InputReader<'a> {
    config: &'a TrainConfig,
    /// One or more, which all hold out the same fraction.
    recipes: &'a [Recipe],
    monitor: &'a Monitor<'a>,
}

impl TrainingInputs {
    /// Reads all that `recipes` are to learn from.
    pub(crate) fn read(
        config: &TrainConfig,
        recipes: &[Recipe],
        inheritance: Inheritance,
        monitor: &Monitor<'_>,
    ) -> Result<Self, Error> {
        let reader = InputReader { config, recipes, monitor };
        let mut inputs = reader.main_corpus()?;
        let data = &mut inputs.data;
        reader.add_other_corpora(data)?;
        if recipes.iter().any(|recipe| !recipe.model.units) && data.main().iter().any(has_name_in_unspaced_text) {
            monitor.warn(Warning::NeedsUnits);
        }
        let partial_labels = Document::labels(&data.partial);
        reader.inherit(data, inheritance)?;
        reader.compare_labels(data, &partial_labels)?;
        reader.add_gazetteer(data)?;
        reader.add_vectors(data)?;
        Ok(inputs)
    }
}

impl InputReader<'_> {
    /// The posts of all the files at `paths`, and what to call those. Refuses posts that no network could learn from.
    fn learnable_posts(&self, paths: &[PathBuf]) -> Result<(Vec<Document>, Place), Error> {
        let mut posts = Vec::new();
        let mut files = Vec::new();
        for path in paths {
            files.push(
                self.config.reading.for_each_post(path, Purpose::Training, self.monitor, |post| posts.push(post))?.file,
            );
        }
        let file = Place::file(&list(files));
        let labels = Document::labels(&posts).len();
        if labels == 0 {
            let missing = if posts.is_empty() { "posts" } else { "entities" };
            return Err(file.error(format!("there are no {missing} to learn from")).into());
        }
        check_label_count(labels, &file)?;
        Ok((posts, file))
    }

    fn report(&self, role: CorpusRole, file: &Place, posts: &[Document]) {
        self.monitor.send(Event::Corpus {
            role,
            file: file.to_string(),
            posts: posts.len(),
            entities: posts.iter().map(|post| post.spans().len()).sum(),
            labels: names(&Document::labels(posts)),
        });
    }

    fn dev_set(&self, path: &Path) -> Result<(Vec<Document>, Place), Error> {
        let (posts, summary) = self.config.reading.read(path, Purpose::Scoring, self.monitor)?;
        if Document::labels(&posts).is_empty() {
            return Err(summary.file.error("there are no entities, so no epoch could be told from another").into());
        }
        Ok((posts, summary.file))
    }

    /// The posts that the model's labels come from, and the dev posts.
    fn main_corpus(&self) -> Result<TrainingInputs, Error> {
        let config = self.config;
        let is_partial = config.train.is_empty();
        let paths = if is_partial { config.partial.as_slice() } else { &config.train };
        let main = (!paths.is_empty()).then(|| self.learnable_posts(paths)).transpose()?;
        let dev = config.dev.as_ref().map(|path| self.dev_set(path)).transpose()?;
        let mut inputs = TrainingInputs { data: TrainingData::default(), gold: Vec::new(), file: Place::default() };
        if let Some((posts, file)) = main {
            let Split { train, held_out } = split::hold_out(posts.clone(), config.held_out(&self.recipes[0]), &file)?;
            self.report(CorpusRole::Train, &file, &train);
            if !held_out.is_empty() {
                self.report(
                    if is_partial { CorpusRole::HeldOutPartial } else { CorpusRole::HeldOut },
                    &file,
                    &held_out,
                );
            } else if dev.is_none() {
                self.monitor.send(Event::NoDevSet);
            }
            if is_partial {
                inputs.data.partial = train;
            } else {
                inputs.data.train = train;
                inputs.gold = posts;
            }
            inputs.data.dev = held_out;
            inputs.file = file;
        }
        if let Some((posts, file)) = dev {
            self.report(CorpusRole::Dev, &file, &posts);
            inputs.data.dev = posts;
        }
        Ok(inputs)
    }

    fn add_other_corpora(&self, data: &mut TrainingData) -> Result<(), Error> {
        let read = |path, role| {
            let (posts, file) = self.learnable_posts(std::slice::from_ref(path))?;
            self.report(role, &file, &posts);
            Ok::<_, Error>(posts)
        };
        if let Some(path) = self.config.partial.as_ref().filter(|_| !self.config.train.is_empty()) {
            data.partial = read(path, CorpusRole::Partial)?;
        }
        for path in &self.config.sources {
            data.sources.push(read(path, CorpusRole::Source)?);
        }
        Ok(())
    }

    fn inherit(&self, data: &mut TrainingData, inheritance: Inheritance) -> Result<(), Error> {
        match inheritance {
            Inheritance::Nothing if data.main().is_empty() => return Err(Error::NoPosts),
            Inheritance::Nothing => {}
            Inheritance::Init { network, file } => {
                data.continue_from(*network, self.config.threads);
                check_label_count(data.labels().len(), &file)?;
                if !data.inherited.is_empty() {
                    self.monitor
                        .send(Event::InheritedLabels { model: file.to_string(), labels: names(&data.inherited) });
                }
            }
            Inheritance::Teacher { distilled, file } => {
                let known = BTreeSet::from_iter(distilled.labels.iter().cloned());
                let unknown = &Document::labels(&data.train) - &known;
                if !unknown.is_empty() {
                    let teacher = file.to_string();
                    return Err(Error::LabelsUnknownToTeacher {
                        teacher,
                        unknown: names(&unknown),
                        known: names(&known),
                    });
                }
                data.distilled = Some(distilled);
            }
        }
        Ok(())
    }

    /// Reports the labels of the dev posts and of the partly labelled posts that the model will not have.
    fn compare_labels(&self, data: &TrainingData, partial_labels: &BTreeSet<Label>) -> Result<(), Error> {
        let known = BTreeSet::from_iter(data.labels());
        let only_in_dev = &Document::labels(&data.dev) - &known;
        if !only_in_dev.is_empty() {
            self.monitor.warn(Warning::LabelsOnlyInDev(names(&only_in_dev)));
        }
        let only_in_partial = partial_labels - &known;
        if !only_in_partial.is_empty() && !self.recipes.iter().all(|recipe| data.partial_is_source(recipe)) {
            if only_in_partial == *partial_labels {
                return Err(Error::PartialHasOtherLabels(names(&only_in_partial)));
            }
            self.monitor.warn(Warning::LabelsOnlyInPartial(names(&only_in_partial)));
        }
        Ok(())
    }

    fn add_gazetteer(&self, data: &mut TrainingData) -> Result<(), Error> {
        let Some(first) = self.config.gazetteers.first() else { return Ok(()) };
        let lists = Lists::read_all(&self.config.gazetteers, self.config.reading.options.encoding)?;
        let types = lists.by_label().len();
        if !(1..=Gazetteer::MAX_LISTS).contains(&types) {
            let message = format!("expected names of 1 to {} types, found {types}", Gazetteer::MAX_LISTS);
            return Err(Place::path(first).error(message).into());
        }
        let gazetteer = data.gazetteer.insert(Gazetteer::new(&lists));
        self.monitor.send(Event::NameLists { names: gazetteer.size(), labels: names(gazetteer.lists()) });
        Ok(())
    }

    fn add_vectors(&self, data: &mut TrainingData) -> Result<(), Error> {
        let config = self.config;
        if !config.source_vectors.is_empty() && config.vectors.is_empty() && data.tables.is_empty() {
            return Err(Error::SourceVectorsAlone);
        }
        // The options that say where the labels are do not apply to raw posts.
        let options = Options { encoding: config.reading.options.encoding, ..Options::default() };
        let plain = Reading { options, ..Reading::default() };
        let mut other_posts = Vec::new();
        for path in &config.vocabulary_from {
            plain.for_each_post(path, Purpose::Text, self.monitor, |post| other_posts.push(post))?;
        }
        let sources: Vec<&[Document]> = data.sources.iter().map(Vec::as_slice).collect();
        data.source_tables = load_tables(&config.source_vectors, self.recipes, &sources, self.monitor)?;
        if !config.vectors.is_empty() {
            let held_out = if config.dev.is_none() { &data.dev[..] } else { &[] };
            let posts: Vec<_> = data.corpora().chain([held_out, &other_posts]).collect();
            data.tables = load_tables(&config.vectors, self.recipes, &posts, self.monitor)?;
            let coverage = Coverage::new(&data.tables, &self.recipes[0].model.text, data.main());
            self.monitor.send(Event::VectorCoverage { fraction: coverage.tokens });
        }
        Ok(())
    }
}
