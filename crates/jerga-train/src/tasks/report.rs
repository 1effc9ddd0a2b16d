//! What a run says of itself: which types it has matched, and how good its model is.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use jerga_corpus::{Document, Label};
use jerga_model::Model;

use super::train::FEW_POSTS;
use crate::data::inputs::names;
use crate::data::split;
use crate::{Error, Event, Trainer, Warning};

/// A type with fewer examples than this is named in a warning.
pub(super) const FEW_EXAMPLES: usize = 10;
/// The most posts that are tagged to see whether a model finds anything.
const PROBED_POSTS: usize = 200;

/// How many names of each type `posts` have.
pub(super) fn examples_by_type(posts: &[Document]) -> BTreeMap<String, usize> {
    let mut examples = BTreeMap::new();
    for span in posts.iter().flat_map(Document::spans) {
        *examples.entry(span.label().to_string()).or_default() += 1;
    }
    examples
}

impl Trainer<'_> {
    /// Says what the posts' labels were found to resemble. The data has been prepared.
    pub(super) fn report_matches(&self) {
        let data = &self.inputs.data;
        let monitor = self.runner.monitor;
        if let Some(start) = &data.ready {
            let closest = |label: &Label| names(start.resemblance.closest(label).into_iter().map(|(known, _)| known));
            let resemblances = data.labels().iter().map(|label| (label.to_string(), closest(label))).collect();
            monitor.send(Event::ReadyStart { model: start.name.into(), resemblances });
        }
        for (posts, matches) in data.sources.iter().zip(&data.source_matches) {
            if self.recipe.training.source.match_types {
                let matches = matches.iter().map(|(own, target)| (own.to_string(), target.to_string())).collect();
                monitor.send(Event::SourceMatches { file: posts[0].place().name().to_owned(), matches });
            }
        }
    }

    /// Estimates the F1 of `model` if that is unknown and cheap, and warns of what would make it of little use.
    pub(super) fn report_quality(&self, model: &Model) -> Result<(), Error> {
        let gold = &self.inputs.gold;
        let monitor = self.runner.monitor;
        if gold.is_empty() || self.inputs.data.distilled.is_some() {
            return Ok(());
        }
        let finds_names = match self.estimate()? {
            Some(predicted) => predicted > 0,
            None => self.finds_names(model),
        };
        let mut examples = examples_by_type(gold);
        examples.retain(|_, count| *count < FEW_EXAMPLES);
        if !examples.is_empty() {
            monitor.warn(Warning::FewExamples(examples.into_iter().collect()));
        }
        if !finds_names {
            monitor.warn(Warning::FindsNothing);
        }
        Ok(())
    }

    /// Reports the F1 of a few folds, and gives how many entities their models found.
    fn estimate(&self) -> Result<Option<usize>, Error> {
        let gold = &self.inputs.gold;
        let folds = self.recipe.training.estimate_folds.min(split::count_with_entities(gold));
        let is_unknown = self.inputs.data.dev.is_empty() && !self.is_cross_validated.load(Ordering::Relaxed);
        if !is_unknown || folds < 2 || gold.len() > FEW_POSTS {
            return Ok(None);
        }
        // A small corpus gets many epochs, of which the last add little. So all the folds take about as long as the run did.
        let mut recipe = self.recipe.clone();
        recipe.training.min_steps /= folds;
        let quiet = self.runner.monitor.warnings_only();
        let score = self.score_folds(&self.runner.reporting_to(&quiet), &recipe, folds)?.report.score;
        self.runner.monitor.send(Event::Estimate { f1: score.total().f1(), interval: score.interval(), folds });
        Ok(Some(score.total().predicted))
    }

    /// Whether `model` finds any name in the dev posts, or else in its own training posts.
    fn finds_names(&self, model: &Model) -> bool {
        let data = &self.inputs.data;
        if model.first().provenance().dev_f1.is_some_and(|f1| f1 > 0.0) {
            return true;
        }
        let posts = if data.dev.is_empty() { &data.train } else { &data.dev };
        let with_names = posts.iter().filter(|post| !post.spans().is_empty());
        let probed: Vec<Document> = with_names.take(PROBED_POSTS).cloned().collect();
        let found = data.predictions(model.clone(), &probed, &self.recipe, self.runner.config.threads);
        found.iter().any(|spans| !spans.is_empty())
    }
}
