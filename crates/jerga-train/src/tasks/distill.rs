//! Distillation: a student learns from a teacher's labels on raw posts.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use jerga_corpus::{Document, Place};
use jerga_model::Model;
use xxhash_rust::xxh3::xxh3_64;

use super::default_recipe;
use super::train::Runner;
use crate::active::by_new_names;
use crate::data::Distilled;
use crate::data::files::Purpose;
use crate::data::inputs::Inheritance;
use crate::{DistillConfig, Error, Event, Monitor, Recipe, TrainConfig, Trainer, load_model};

/// `max_posts` chooses among this many of a file's posts, taken at random.
const POOL: usize = 500_000;

impl<'a> Trainer<'a> {
    /// A trainer for a student. It has the teacher label the raw posts, and keeps those labels in the cache.
    /// The default recipe is `student`.
    pub fn with_teacher(
        config: &'a TrainConfig,
        distill: &DistillConfig,
        monitor: &'a Monitor<'a>,
    ) -> Result<Self, Error> {
        if config.init_model().is_some() {
            return Err(Error::InitConflict);
        }
        let runner = Runner::new(config, monitor)?;
        let teacher = load_model(Some(&distill.teacher), monitor)?;
        let file = Place::path(&distill.teacher);
        let tags = teacher.first().tags();
        if teacher.members().iter().any(|member| member.tags() != tags) {
            return Err(Error::TeacherHasMixedTags { teacher: file.to_string() });
        }
        let recipe = student_recipe(&runner, &teacher, &file)?;
        config.check_output(distill.unlabelled.iter().chain([&distill.teacher]))?;

        let posts = raw_posts(&runner, distill)?;
        let distilled = Distilled { posts, soft_labels: Arc::default(), labels: tags.labels().to_vec() };
        let mut inputs = runner.read(std::slice::from_ref(&recipe), Inheritance::Teacher { distilled, file })?;
        inputs.data.splitter = teacher.first().featurizer().splitter.clone();
        // This is the slow part, so it waits until every file has been checked.
        if let Some(distilled) = &mut inputs.data.distilled {
            distilled.soft_labels = runner.preprocessor.label_with_teacher(&teacher, &distilled.posts)?.into();
        }
        Ok(Self::of(runner, recipe, inputs))
    }
}

fn student_recipe(runner: &Runner<'_>, teacher: &Model, file: &Place) -> Result<Recipe, Error> {
    let config = runner.config;
    let teacher = teacher.first().featurizer();
    let mut recipe = runner.recipe(&Inheritance::Nothing, default_recipe::DISTILL)?;
    if config.sets("model.tags") && recipe.model.tags != teacher.description.tags {
        return Err(Error::StudentHasOtherScheme { teacher: file.to_string() });
    }
    if config.sets("model.units") && recipe.model.units != teacher.description.units {
        return Err(Error::OtherUnits { model: "the student".into(), first: file.to_string() });
    }
    recipe.model.tags = teacher.description.tags;
    recipe.model.units = teacher.description.units;
    recipe.model.optional_handles |= teacher.description.optional_handles;
    // The teacher has the input table that word pieces are made from, so nothing need be downloaded.
    let is_named = config.encoder.is_some() || config.sets("training.encoder.name");
    if teacher.encoder.is_some() && !is_named && !recipe.reads_encoder_states() {
        recipe.training.encoder.name = file.name().to_owned();
    }
    Ok(recipe)
}

/// The distinct posts of the files, which take turns. Each gives its posts in an order that does not depend on
/// `max_posts`, so that a larger sample holds a smaller one, whose labels may be in the cache.
fn raw_posts(runner: &Runner<'_>, distill: &DistillConfig) -> Result<Vec<Document>, Error> {
    let mut read = 0;
    let mut ranked = Vec::new();
    for path in &distill.unlabelled {
        ranked.extend(best_posts(runner, path, distill.max_posts, &mut read)?.into_iter().enumerate());
    }
    if ranked.is_empty() {
        return Err(Error::NoPosts);
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    let mut seen = BTreeSet::new();
    let distinct = ranked.into_iter().map(|(_, post)| post).filter(|post| seen.insert(hash(post)));
    let posts: Vec<_> = distinct.take(distill.max_posts.map_or(usize::MAX, NonZeroUsize::get)).collect();
    runner.monitor.send(Event::RawPosts { used: posts.len(), read });
    Ok(posts)
}

fn hash(post: &Document) -> u64 {
    xxh3_64(post.text().as_bytes())
}

/// At most `max_posts` distinct posts of one file, the best first. Adds the number of its posts to `read`.
fn best_posts(
    runner: &Runner<'_>,
    path: &Path,
    max_posts: Option<NonZeroUsize>,
    read: &mut usize,
) -> Result<Vec<Document>, Error> {
    let pool_size = max_posts.map_or(usize::MAX, |most| most.get().max(POOL));
    // The posts with the lowest hashes are a random sample.
    let mut pool = BTreeMap::new();
    let summary = runner.config.reading.for_each_post(path, Purpose::Text, runner.monitor, |post| {
        *read += 1;
        if !post.tokenize().is_empty() {
            pool.insert(hash(&post), post);
        }
        if pool.len() > pool_size {
            pool.pop_last();
        }
    })?;
    if pool.is_empty() {
        return Err(summary.file.error("there are no posts to learn from").into());
    }
    let mut posts: Vec<Document> = pool.into_values().collect();
    let Some(most) = max_posts else { return Ok(posts) };
    let chosen: Vec<usize> = by_new_names(posts.iter().map(Document::words)).take(most.get()).collect();
    Ok(chosen.into_iter().map(|post| std::mem::take(&mut posts[post])).collect())
}
