//! Cross-validation: every training post is tagged by a model that never saw it.

use std::sync::atomic::Ordering;

use jerga_corpus::Document;
use jerga_corpus::score::{Report, Score, TagSchemes};
use jerga_infer::Predictor;
use jerga_model::Model;

use super::train::Runner;
use crate::active::{Disagreement, disagreements};
use crate::data::TrainingData;
use crate::data::split::{self, Split};
use crate::{Error, Evaluation, Event, Recipe, Trainer};

/// A model of all but one part of the training posts.
struct Fold<'a> {
    /// From 1.
    number: usize,
    model: Model,
    data: &'a TrainingData,
    held_out: Vec<Document>,
}

impl Trainer<'_> {
    /// Scores every training post once, with a model that never saw it. The folds are the same for every seed and recipe.
    pub fn cross_validate(&self, folds: usize) -> Result<Evaluation, Error> {
        self.is_cross_validated.store(true, Ordering::Relaxed);
        self.score_folds(&self.runner, &self.recipe, folds)
    }

    /// The labels of the training posts that a model which never saw them disagrees with, the likeliest mistake first.
    /// This serves the command line, and may change between releases.
    pub fn cross_check(&self, folds: usize) -> Result<Vec<Disagreement>, Error> {
        let mut all = Vec::new();
        self.for_each_fold(&self.runner, &self.recipe, folds, |fold| {
            let predictor = Predictor::new(fold.model).with_threads(self.runner.config.threads);
            all.extend(disagreements(&predictor, &fold.held_out));
        })?;
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(all)
    }

    pub(super) fn score_folds(&self, runner: &Runner<'_>, recipe: &Recipe, folds: usize) -> Result<Evaluation, Error> {
        let mut gold = Vec::new();
        let mut predicted = Vec::new();
        let mut fold_scores = Vec::new();
        self.for_each_fold(runner, recipe, folds, |Fold { number, model, data, held_out }| {
            let found = data.predictions(model, &held_out, recipe, runner.config.threads);
            let tagged: Vec<Document> =
                held_out.iter().cloned().zip(found).map(|(post, spans)| post.with_spans(spans)).collect();
            let f1 = Score::new(&held_out, &tagged, TagSchemes::default()).total().f1();
            runner.monitor.send(Event::FoldScored { fold: number, folds, f1 });
            fold_scores.push(f1);
            gold.extend(held_out);
            predicted.extend(tagged);
        })?;
        let report = Report { folds: fold_scores, ..Report::new(&gold, &predicted, TagSchemes::default()) };
        Ok(Evaluation { report, file: self.inputs.file.clone(), gold, predicted, warnings: Vec::new() })
    }

    fn for_each_fold(
        &self,
        runner: &Runner<'_>,
        recipe: &Recipe,
        folds: usize,
        mut take: impl FnMut(Fold<'_>),
    ) -> Result<(), Error> {
        let config = runner.config;
        let posts = split::count_with_entities(&self.inputs.gold);
        if folds < 2 {
            return Err(Error::TooFewFolds(folds));
        }
        if posts < folds {
            return Err(Error::TooFewPostsForFolds { folds, posts });
        }
        // One fold's encoder and states serve the next.
        let mut data = self.inputs.data.clone();
        for number in 1..=folds {
            runner.monitor.send(Event::FoldStarted { fold: number, folds });
            let Split { train, held_out } = split::fold(self.inputs.gold.clone(), number - 1, folds);
            let Split { train, held_out: dev } = split::hold_out(train, config.held_out(recipe), &self.inputs.file)?;
            data.train = data.with_inherited_entities(train, config.threads);
            if config.dev.is_none() {
                data.dev = dev;
            }
            let model = runner.train_in_memory(runner.start(recipe, &mut data)?)?;
            take(Fold { number, model, data: &data, held_out });
        }
        Ok(())
    }
}
