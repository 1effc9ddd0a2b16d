//! Hits in name lists.

use jerga_model::Featurizer;
use jerga_model::sources::name_lists::{NameLists, WEIGHTS, hits};

use super::{SourceGraph, TrainableSource};
use crate::data::examples::Batch;
use crate::network::ops::{self, Values};

impl TrainableSource for NameLists {
    fn prepare<'a>(&'a self, featurizer: &'a Featurizer, batch: &'a Batch<'_>) -> SourceGraph<'a> {
        let hits = Values::from(hits(featurizer, &batch.posts, &batch.packing));
        Box::new(move |network, _| vec![ops::linear_of_constant(&network.constant(&hits), network.leaf(WEIGHTS))])
    }
}
