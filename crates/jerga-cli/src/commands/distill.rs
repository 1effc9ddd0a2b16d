//! `jerga distill`

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use jerga::internal::{Featurizer, Model, by_new_names};
use jerga_corpus::read::Labels;
use jerga_corpus::{Document, Place, count, files, thousands};
use jerga_train::{Recipe, Setting};
use xxhash_rust::xxh3::xxh3_64;

use crate::terminal::{self, list};
use crate::training::Training;
use crate::{Status, input, progress};

/// `--max-posts` chooses among this many of a file's posts, taken at random.
const POOL: usize = 500_000;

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
    /// Use only this many of the raw posts, as many from each file: those with the most new names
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
    /// The distinct posts of the files, which take turns. Each gives its posts in an order that does not depend on
    /// `--max-posts`, so that a larger sample holds a smaller one, whose labels may be in the cache.
    fn posts(&self) -> Result<Vec<Document>> {
        let (most, mut read, mut turns) = (self.max_posts.map_or(usize::MAX, NonZeroUsize::get), 0, Vec::new());
        for path in &self.unlabelled {
            let (options, mut pool) = (self.training.material.corpus.options(Labels::Ignored), BTreeMap::new());
            for post in input::posts(input::stream(std::slice::from_ref(path), options)?) {
                let post = post?;
                read += 1;
                if !post.tokenize().is_empty() {
                    pool.insert(xxh3_64(post.text().as_bytes()), post);
                }
                if pool.len() > most.max(POOL) {
                    pool.pop_last();
                }
            }
            ensure!(!pool.is_empty(), "{}: there are no posts to learn from", path.display());
            let hashes = Vec::from_iter(pool.keys().copied());
            let chosen = match self.max_posts {
                Some(_) => {
                    by_new_names(pool.values().map(Document::words)).take(most).map(|post| hashes[post]).collect()
                }
                None => hashes,
            };
            turns.extend(chosen.iter().filter_map(|hash| pool.remove_entry(hash)).enumerate());
        }
        turns.sort_by_key(|turn| turn.0);
        let mut seen = BTreeSet::new();
        let posts: Vec<_> =
            turns.into_iter().filter_map(|(_, (hash, post))| seen.insert(hash).then_some(post)).take(most).collect();
        terminal::note(format_args!("using {} of the {} read", count(posts.len(), "distinct post"), thousands(read)));
        Ok(posts)
    }

    fn recipe(&self, teacher: &Featurizer, file: &Place) -> Result<Recipe> {
        let mut recipe = self.training.recipe("student")?;
        let differs = self.training.sets("model.tags") && recipe.model.tags != teacher.description.tags;
        ensure!(!differs, "a student has the tag scheme of its teacher, {file}\nhint: leave out --set model.tags");
        recipe.model.tags = teacher.description.tags;
        // The teacher has the input table that word pieces are made from, so nothing need be downloaded.
        let is_named = self.training.encoder.is_some() || self.training.sets("training.encoder.name");
        if teacher.encoder.is_some() && !is_named && recipe.model.encoder.depth() == 0 {
            recipe.set(&Setting { key: "training.encoder.name".into(), value: file.name().into() })?;
        }
        Ok(recipe)
    }

    pub(crate) fn run(self) -> Result<Status> {
        let (teacher, file) = (Model::load(&self.teacher)?, Place::path(&self.teacher));
        let recipes = [self.recipe(&teacher.members[0].featurizer, &file)?];
        let inputs = self.unlabelled.iter().chain(&self.train).chain([&self.teacher]).map(PathBuf::as_path);
        files::check_writable(&self.output)?;
        files::check_not_an_input(&self.output, self.training.inputs().chain(inputs))?;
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
        self.training.workshop()?.teach(&mut data, &teacher, &mut progress::chores());
        drop(teacher);
        self.training.make(&recipes[0], data, &self.output, self.resume)
    }
}
