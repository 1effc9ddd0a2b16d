//! The character BiLSTM.

use jerga_model::sources::char_lstm::{BIAS, CharLstm, EMBEDDING, INPUT, RECURRENT, Spellings};
use jerga_model::{Featurizer, Parameter};

use super::{SourceGraph, TrainableSource, inherited_char_rows};
use crate::data::examples::Batch;
use crate::network::ops;

impl TrainableSource for CharLstm {
    fn prepare<'a>(&'a self, featurizer: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a> {
        let Spellings { packing, symbols } = self.spellings(featurizer, &batch.forms);
        Box::new(move |network, _| {
            let gate_inputs = ops::linear(network.leaf(EMBEDDING), network.leaf(INPUT), Some(network.leaf(BIAS)));
            let states = ops::bilstm(&packing, &gate_inputs, &symbols, None, network.leaf(RECURRENT));
            vec![ops::max_pool(&packing, &states)]
        })
    }

    fn inherited_rows(&self, parameter: Parameter, old: &Featurizer, new: &Featurizer) -> Option<Vec<u32>> {
        (parameter == EMBEDDING).then(|| inherited_char_rows(old, new).collect())
    }
}
