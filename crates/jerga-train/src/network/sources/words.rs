//! Word vectors.

use jerga_model::sources::words::{EMBEDDING, Words, learnt_rows};
use jerga_model::{Featurizer, Parameter};

use super::{SourceGraph, TrainableSource};
use crate::data::examples::Batch;
use crate::network::ops::{self, Values};

impl TrainableSource for Words {
    fn prepare<'a>(&'a self, featurizer: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a> {
        if let Some(words) = &featurizer.words {
            let rows = learnt_rows(words, &batch.forms);
            return Box::new(move |network, _| vec![ops::embed(network.leaf(EMBEDDING), &rows)]);
        }
        let vectors = Values::from(self.fixed_vectors(&featurizer.tables, &batch.forms));
        Box::new(move |network, _| vec![network.constant(&vectors)])
    }

    fn inherited_rows(&self, parameter: Parameter, old: &Featurizer, new: &Featurizer) -> Option<Vec<u32>> {
        let new_words: Vec<&str> = new.words.as_ref().filter(|_| parameter == EMBEDDING)?.words().collect();
        Some([vec![0], learnt_rows(old.words.as_ref()?, &new_words)].concat())
    }
}
