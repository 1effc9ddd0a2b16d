//! A transformer's states. They are constants unless some of its layers are fine-tuned.

use std::cell::LazyCell;

use jerga_model::sources::encoder_states::{EncoderStates, WEIGHTS};
use jerga_model::{Featurizer, Parameter};

use super::{SourceGraph, TrainableSource};
use crate::data::examples::Batch;
use crate::network::ops::{self, Values};
use crate::network::transformer::TransformerGraph;

impl TrainableSource for EncoderStates {
    fn prepare<'a>(&'a self, featurizer: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a> {
        let encoder = self.encoder(featurizer);
        let frozen_states = LazyCell::new(|| Values::from(self.states(encoder, &batch.posts, &batch.packing)));
        Box::new(move |network, dropout| {
            let is_tuned = network.leaves.keys().any(|parameter| matches!(parameter, Parameter::Encoder(..)));
            if !is_tuned {
                let states = dropout.apply(dropout.encoder_rate, network.constant(&frozen_states));
                return vec![ops::linear_of_constant(&states, network.leaf(WEIGHTS))];
            }
            let rows: Vec<_> = (0..batch.posts.len()).flat_map(|post| batch.packing.rows_of(post)).collect();
            let graph = TransformerGraph::new(encoder.transformer(), &network.leaves);
            let states = graph.states(self.layers(), &batch.posts, &rows, dropout);
            vec![ops::linear(&dropout.apply(dropout.encoder_rate, states), network.leaf(WEIGHTS), None)]
        })
    }
}
