//! `jerga distill`

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use jerga::internal::Model;
use jerga_corpus::read::{Labels, Options};
use jerga_corpus::{Document, Place, count};
use jerga_train::Setting;
use xxhash_rust::xxh3::xxh3_64;

use crate::terminal::{self, list};
use crate::training::Training;
use crate::{Status, input, output, progress};

/// Train a fast model on what a slow one finds in raw posts, and then on labelled posts too
///
/// The default recipe is student. The teacher's labels are kept in the cache as they are made, so a second
/// or interrupted run skips that work.
#[derive(Args)]
pub(crate) struct Distill {
    /// The model to learn from
    #[arg(conflicts_with = "init")]
    teacher: PathBuf,
    /// Raw posts, like those that the student will tag
    #[arg(long, value_name = "FILE", required = true)]
    unlabelled: Vec<PathBuf>,
    /// Labelled posts, usually those that the teacher learnt from
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,
    /// Use only this many of the raw posts, picked evenly from all of them
    #[arg(long, value_name = "N")]
    max_posts: Option<NonZeroUsize>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Go on with the student of an interrupted run that had the same arguments
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    training: Training,
}

impl Distill {
    /// The distinct posts with the lowest hashes, so that a larger sample holds a smaller one.
    fn posts(&self) -> Result<Vec<Document>> {
        let options = Options { labels: Labels::Ignored, ..self.training.material.corpus.options(Labels::Ignored) };
        let (mut sample, mut read) = (BTreeMap::new(), 0);
        for post in input::posts(input::stream(&self.unlabelled, options)?) {
            let post = post?;
            read += 1;
            if !post.tokenize().is_empty() {
                sample.insert(xxh3_64(post.text().as_bytes()), post);
            }
            if self.max_posts.is_some_and(|most| sample.len() > most.get()) {
                sample.pop_last();
            }
        }
        ensure!(!sample.is_empty(), "{}: there are no posts to learn from", self.unlabelled[0].display());
        terminal::note(format_args!(
            "using {} of the {} read",
            count(sample.len(), "distinct post"),
            jerga_corpus::thousands(read)
        ));
        Ok(sample.into_values().collect())
    }

    pub(crate) fn run(mut self) -> Result<Status> {
        let (teacher, file) = (Model::load(&self.teacher)?, Place::file(&self.teacher.display().to_string()));
        let featurizer = &teacher.members[0].featurizer;
        if featurizer.encoder.is_some()
            && self.training.encoder.is_none()
            && self.training.recipe("student")?.model.encoder.depth() == 0
        {
            // The teacher has the input table that word pieces are made from, so nothing need be downloaded.
            self.training.encoder = self.training.recipe("student")?.uses_encoder().then(|| file.name().to_owned());
        }
        let mut recipes = [self.training.recipe("student")?];
        recipes[0]
            .set(&Setting { key: "model.tags".into(), value: toml::Value::try_from(featurizer.description.tags)? })?;
        let inputs = self.unlabelled.iter().chain(&self.train).chain([&self.teacher]).map(PathBuf::as_path);
        output::check_writable(&self.output)?;
        output::check_apart(&self.output, self.training.inputs().chain(inputs))?;
        let known = BTreeSet::from_iter(teacher.labels());
        let mut data = self.training.material.read(self.train.as_deref(), &recipes, |data| {
            let foreign = &Document::labels(&data.train) - &known;
            ensure!(
                foreign.is_empty(),
                "--train has {}, and {file} has only {}\nhint: --map-labels OLD=NEW renames a label, and OLD=O removes it",
                list(foreign),
                list(&known)
            );
            Ok(data.learn_from((&teacher, &file), self.posts()?)?)
        })?;
        self.training.workshop().teach(&mut data, &teacher, &mut progress::chores());
        drop(teacher);
        self.training.make(&recipes[0], data, &self.output, self.resume)
    }
}
