//! Starting from a ready model, whose types give way to the posts' own.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use jerga_corpus::{Document, Label};
use jerga_infer::Predictor;
use jerga_model::{Member, Merge, Model};

use super::resemblance::Resemblance;
use super::{TrainingData, splitter};
use crate::Recipe;

/// A run's start from a ready model.
#[derive(Clone)]
pub(crate) struct ReadyStart {
    /// The ready model's name.
    pub(crate) name: &'static str,
    /// Whether the ready network stays in the model, to find the types that the posts lack.
    pub(crate) keeps_types: bool,
    /// It is empty until [`TrainingData::compare_with_ready`].
    pub(crate) resemblance: Resemblance,
}

impl TrainingData {
    /// Starts from `network`, and has `recipe` give what the posts are labelled for without being asked.
    pub(crate) fn start_from_ready(&mut self, network: Member, start: ReadyStart, recipe: &mut Recipe) {
        let labels = Document::labels(self.main());
        let labels_handles = splitter::labels_handles(self.main(), &recipe.training.units);
        recipe.model.optional_handles &= !labels_handles;
        recipe.model.optional_labels.retain(|label| start.keeps_types && !labels.contains(label));
        let splitter = network.featurizer().splitter_for(labels_handles);
        self.take_resources(network);
        self.splitter = splitter;
        self.ready = Some(start);
    }

    /// Finds which of the ready model's types the posts' labels resemble, if the run starts from one.
    pub(super) fn compare_with_ready(&mut self, threads: NonZeroUsize) {
        let Some(network) = self.init.clone().filter(|_| self.ready.is_some()) else { return };
        let model = self.encoder.iter().fold(Model::single(network), Model::with_cached_states);
        let predictor = Predictor::new(model).with_everything().with_handles(!self.masks_handles());
        let resemblance = Resemblance::new(&predictor.with_threads(threads), self.main());
        if let Some(start) = &mut self.ready {
            start.resemblance = resemblance;
        }
    }

    /// The ready network, if it stays in the model.
    pub(crate) fn kept_ready_network(&self) -> Option<&Member> {
        self.init.as_ref().filter(|_| self.ready.as_ref().is_some_and(|start| start.keeps_types))
    }

    /// `model`, and after it the ready network if that stays. Each label overrules the type that it most resembles.
    pub(crate) fn beside_ready_network(&self, model: Model) -> Option<Model> {
        let Some((ready, start)) = self.kept_ready_network().zip(self.ready.as_ref()) else { return Some(model) };
        let own = model.labels();
        let resembled = own.iter().filter_map(|label| Some(start.resemblance.closest(label).first()?.0.clone()));
        let resembled: BTreeSet<Label> = resembled.filter(|known| !own.contains(known)).collect();
        let overruling = |member: &Member| member.clone().with_overrules(resembled.iter().cloned().collect());
        Model::new(model.members().iter().map(overruling).chain([ready.clone()]).collect(), Merge::Priority).ok()
    }
}
