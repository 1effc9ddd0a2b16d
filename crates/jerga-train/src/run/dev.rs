//! What a run measures and chooses on its dev posts.

use std::num::NonZeroUsize;

use jerga_corpus::score::Score;
use jerga_corpus::{Document, Span};
use jerga_model::{Calibration, Member, Model, Parameter, Provenance};

use super::Run;
use super::early_stopping::KeptEpoch;
use crate::network::ops::Values;
use crate::{Event, Monitor};

/// A larger bias towards recall must gain this much dev F1 over a smaller one.
const MIN_BIAS_GAIN: f64 = 0.001;

impl Run<'_> {
    /// The model with the present weights, if there are dev posts to score it on.
    pub(super) fn dev_model(&self) -> Option<Model> {
        (!self.data.dev.is_empty()).then(|| self.model(&self.setup.member_weights(), &Provenance::default()))
    }

    /// It is measured through the forward pass that users will run.
    pub(super) fn dev_f1(&self, model: Model, threads: NonZeroUsize) -> f64 {
        let found = self.data.predictions(model, &self.data.dev, self.recipe, threads);
        let mut score = Score::default();
        self.data.dev.iter().zip(found).for_each(|(post, found)| score.add(post.spans(), &found));
        score.total().f1()
    }

    /// Lowers the score of `O` in the kept weights by as much as is best on the dev posts. Where most names are new, a
    /// network misses more of them than it does in training.
    pub(super) fn bias_towards_recall(&mut self, threads: NonZeroUsize, monitor: &Monitor<'_>) {
        let biases = 1..=self.recipe.training.max_recall_bias;
        let Some(KeptEpoch { epoch, dev_f1: Some(mut best_f1) }) = self.state.stopping.kept else { return };
        let mut best_bias = 0;
        let mut weights = self.kept.clone();
        for bias in biases {
            for transitions in weights.iter_mut().filter_map(|member| member.get_mut(&Parameter::Transitions)) {
                let [_, tags] = transitions.dims();
                Values::edit([transitions], |[scores]| {
                    scores.iter_mut().step_by(tags).for_each(|to_outside| *to_outside -= 1.0)
                });
            }
            let f1 = self.dev_f1(self.model(&weights, &Provenance::default()), threads);
            if f1 > best_f1 + MIN_BIAS_GAIN {
                best_f1 = f1;
                best_bias = bias;
                self.kept = weights.clone();
            }
        }
        if best_bias > 0 {
            self.state.stopping.kept = Some(KeptEpoch { epoch, dev_f1: Some(best_f1) });
            monitor.send(Event::RecallBias { bias: best_bias, dev_f1: best_f1 });
        }
    }

    /// `model`, with scores that are fitted to how often its entities are right, if the recipe asks for that.
    pub(super) fn calibrated(&self, model: Model, threads: NonZeroUsize) -> Model {
        if !self.recipe.training.calibrate || self.data.dev.is_empty() {
            return model;
        }
        let outcome = |post: &Document, found: &Span| {
            let is_same = |gold: &Span| gold.range() == found.range() && gold.label() == found.label();
            (found.score().unwrap_or_default(), post.spans().iter().any(is_same))
        };
        let found = self.data.predictions(model.clone(), &self.data.dev, self.recipe, threads);
        let posts = self.data.dev.iter().zip(&found);
        let outcomes: Vec<_> = posts.flat_map(|(post, found)| found.iter().map(|span| outcome(post, span))).collect();
        let calibration = Calibration::fit(&outcomes);
        let calibrate = |member: &Member| member.clone().with_calibration(Some(calibration));
        Model::new(model.members().iter().map(calibrate).collect(), model.merge()).expect("it has as many members")
    }
}
