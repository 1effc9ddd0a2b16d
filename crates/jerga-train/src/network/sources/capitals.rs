//! The capitalisation embedding.

use jerga_model::Featurizer;
use jerga_model::sources::capitals::{Capitals, EMBEDDING};

use super::{SourceGraph, TrainableSource};
use crate::data::examples::Batch;
use crate::network::ops;

impl TrainableSource for Capitals {
    fn prepare<'a>(&'a self, _: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a> {
        let classes = self.classes_of(&batch.forms);
        Box::new(move |network, _| vec![ops::embed(network.leaf(EMBEDDING), &classes)])
    }
}
