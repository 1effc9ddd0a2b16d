//! The training side of each word source. The file of the same name in `jerga-model` has the rest, and registers it.

mod capitals;
mod char_cnn;
mod char_lstm;
mod encoder_states;
mod name_lists;
mod words;

use burn_tensor::Tensor;
use jerga_model::sources::{Placement, Source};
use jerga_model::{Featurizer, Parameter, each_source};

use super::ops::Node;
use super::{Dropout, Network};
use crate::data::examples::Batch;

/// Adds a source to a network's graph. One in the word's vector gives blocks of columns, with a row for each distinct
/// word of the batch. One that reads the context gives what it adds to the gates, with a row for each token.
type SourceGraph<'a> = Box<dyn Fn(&Network<'_>, &mut Dropout) -> Vec<Node> + 'a>;

pub(super) trait TrainableSource: Source {
    /// Computes the source's features for `batch`. Several networks may then build on them.
    fn prepare<'a>(&'a self, featurizer: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a>;

    /// For a run that continues from a model, and a `parameter` that has a row for each word or character: the `old`
    /// model's row for each row of the `new` one.
    fn inherited_rows(&self, _parameter: Parameter, _old: &Featurizer, _new: &Featurizer) -> Option<Vec<u32>> {
        None
    }
}

/// The sources that the network of `featurizer` has.
pub(super) fn enabled(featurizer: &Featurizer) -> impl Iterator<Item = &dyn TrainableSource> {
    let all = each_source!(featurizer.description.sources, dyn TrainableSource);
    all.into_iter().filter(|source| source.is_enabled(featurizer))
}

/// The row that `old` has for the unknown character, and for each character of `new`.
fn inherited_char_rows(old: &Featurizer, new: &Featurizer) -> impl Iterator<Item = u32> {
    [0].into_iter().chain(new.alphabet.iter().map(|&c| old.char_row(c)))
}

/// A batch, with each source's features.
pub(crate) struct BatchInputs<'a> {
    pub(super) batch: &'a Batch<'a>,
    word_sources: Vec<SourceGraph<'a>>,
    context_sources: Vec<SourceGraph<'a>>,
}

impl<'a> BatchInputs<'a> {
    pub(crate) fn new(featurizer: &'a Featurizer, batch: &'a Batch<'a>) -> Self {
        let prepare = |placement| {
            let sources = enabled(featurizer).filter(move |source| source.placement() == placement);
            sources.map(|source| source.prepare(featurizer, batch))
        };
        Self {
            batch,
            word_sources: prepare(Placement::Attended).chain(prepare(Placement::Unattended)).collect(),
            context_sources: prepare(Placement::Context).collect(),
        }
    }

    /// `[distinct words, width]`
    pub(super) fn word_vectors(&self, network: &Network<'_>, dropout: &mut Dropout) -> Node {
        Tensor::cat(self.word_sources.iter().flat_map(|source| source(network, dropout)).collect(), 1)
    }

    /// `[rows, gates]`: what the context sources add to the first layer's gates, if there are any.
    pub(super) fn context_gates(&self, network: &Network<'_>, dropout: &mut Dropout) -> Option<Node> {
        self.context_sources.iter().flat_map(|source| source(network, dropout)).reduce(|sum, gates| sum + gates)
    }
}
