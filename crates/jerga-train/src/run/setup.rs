//! The networks that a run trains, the weights that they share, and the corpus that each learns from.

use jerga_corpus::Label;
use jerga_model::{Featurizer, Layout, Lexicon, Member, TagSet};

use super::corpora::{self, Corpus};
use super::optimizer::{Key, Optimizer};
use super::plan::random;
use crate::data::TrainingData;
use crate::network::inherit::TagOrigins;
use crate::network::init::initial_values;
use crate::network::ops::Values;
use crate::network::{Matrices, inherit, transformer};
use crate::{Device, Recipe};

/// One of a run's networks.
pub(crate) struct NetworkSpec {
    pub(crate) tags: TagSet,
    /// Its matrices in the optimizer: its own, and any that it shares with a target.
    pub(crate) keys: Vec<Key>,
}

/// A corpus, and the networks that learn from it.
pub(crate) struct Stream<'a> {
    pub(crate) corpus: Corpus<'a>,
    pub(crate) featurizer: Featurizer,
    /// Their numbers.
    pub(crate) networks: Vec<usize>,
}

pub(crate) struct Setup<'a> {
    /// The first is the target's, and its networks are the model's members.
    pub(crate) streams: Vec<Stream<'a>>,
    pub(crate) networks: Vec<NetworkSpec>,
    pub(crate) lexicon: Option<Lexicon>,
    pub(crate) optimizer: Optimizer,
}

/// The training words that a network of whole tokens splits glued names by, if it does.
fn lexicon(corpora: &[Corpus<'_>], data: &TrainingData, recipe: &Recipe) -> Option<Lexicon> {
    let is_wanted = recipe.training.split_glued_names && !recipe.model.units;
    let labelled = corpora.iter().find(|corpus| corpus.soft_labels.is_none()).filter(|_| is_wanted)?;
    let inherited = data.init.as_ref().and_then(Member::lexicon).cloned();
    Some(inherited.unwrap_or_else(|| Lexicon::new(labelled.examples.tokens())))
}

impl<'a> Setup<'a> {
    pub(crate) fn new(recipe: &Recipe, data: &'a TrainingData, seed: u64, device: &Device) -> Self {
        let corpora = Corpus::all(data, recipe);
        let target = corpora::target_featurizer(&corpora, data, recipe);
        let mut setup = Self {
            streams: Vec::new(),
            networks: Vec::new(),
            lexicon: lexicon(&corpora, data, recipe),
            optimizer: Optimizer::new(device.clone()),
        };

        let labels = data.labels();
        let label_sets = labels.chunks(if recipe.training.per_type { 1 } else { labels.len() });
        let members: Vec<usize> =
            label_sets.map(|labels| setup.add_network(recipe, seed, &target, labels, None)).collect();
        if let Some(init) = &data.init {
            for (key, state) in &mut setup.optimizer.parameters {
                let tags = &setup.networks[key.network].tags;
                let origins = match &data.ready {
                    Some(start) => TagOrigins::by_resemblance(init.tags(), tags, &start.resemblance),
                    None => TagOrigins::by_name(init.tags(), tags),
                };
                Values::edit([&mut state.weights], |[weights]| {
                    inherit::copy(key.parameter, init, &target, &origins, weights)
                });
            }
        }

        for corpus in corpora {
            let featurizer = corpora::featurizer_of(&corpus, &target, data, recipe);
            let network_for = |&member: &usize| match &corpus.source_labels {
                Some(labels) => setup.add_network(recipe, seed, &featurizer, labels, Some(member)),
                None => member,
            };
            let networks = members.iter().map(network_for).collect();
            setup.streams.push(Stream { corpus, featurizer, networks });
        }

        if let Some(encoder) = &data.encoder {
            let tuned = transformer::top_layers(encoder.transformer(), recipe.training.encoder.tuned_layers, device);
            for (parameter, values) in tuned {
                let key = Key { network: 0, parameter };
                setup.optimizer.add(key, values);
                setup.networks.iter_mut().for_each(|network| network.keys.push(key));
            }
        }
        setup
    }

    /// Adds a network and gives its number. A source's network shares weights with the member `shares_with`.
    fn add_network(
        &mut self,
        recipe: &Recipe,
        seed: u64,
        featurizer: &Featurizer,
        labels: &[Label],
        shares_with: Option<usize>,
    ) -> usize {
        let number = self.networks.len();
        let tags = TagSet::new(labels.to_vec(), recipe.model.tags);
        let mut random = random(seed, "weights", number);
        let mut keys = Vec::new();
        for spec in Layout::new(featurizer, &tags).parameters {
            let owner = shares_with.filter(|_| recipe.training.source.shared_layers.includes(&spec)).unwrap_or(number);
            let key = Key { network: owner, parameter: spec.parameter };
            if owner == number {
                let values =
                    initial_values(spec.init, spec.shape, recipe.training.transition_range as f32, &mut random);
                self.optimizer.add(key, Values::new(values, spec.shape[1]).tensor(self.optimizer.device()));
            }
            keys.push(key);
        }
        self.networks.push(NetworkSpec { tags, keys });
        number
    }

    /// The present weights of the model's members.
    pub(crate) fn member_weights(&self) -> Vec<Matrices> {
        self.streams[0].networks.iter().map(|&network| self.optimizer.weights(&self.networks[network].keys)).collect()
    }
}
