//! The CNNs over characters and their casing.

use jerga_model::sources::char_cnn::{CASING, CHARS, CharCnn, Cnn};
use jerga_model::{Featurizer, Parameter};

use super::{SourceGraph, TrainableSource, inherited_char_rows};
use crate::data::examples::Batch;
use crate::network::ops;

impl TrainableSource for CharCnn {
    fn prepare<'a>(&'a self, featurizer: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a> {
        let cnns = [CHARS, CASING].map(|cnn| (self.symbols(&cnn, featurizer, &batch.forms), cnn));
        Box::new(move |network, _| {
            let convolve = |(symbols, cnn): &(Vec<u32>, Cnn)| {
                let contributions = ops::linear(network.leaf(cnn.embedding), network.leaf(cnn.filters), None);
                ops::convolve(&contributions, network.leaf(cnn.bias), symbols, self.padded_length())
            };
            cnns.iter().map(convolve).collect()
        })
    }

    fn inherited_rows(&self, parameter: Parameter, old: &Featurizer, new: &Featurizer) -> Option<Vec<u32>> {
        let padding = old.alphabet.len() as u32 + 1;
        (parameter == CHARS.embedding).then(|| inherited_char_rows(old, new).chain([padding]).collect())
    }
}
