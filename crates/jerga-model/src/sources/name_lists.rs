//! A token's hits in the model's name lists.

use jerga_kernels::{Packing, Precision};

use super::{ContextForward, Forward, Placement, Source};
use crate::{Block, Featurizer, Gazetteer, Init, InvalidSetting, Member, Parameter, ParameterSpec, Rows};

/// From the hits to the first layer's gates.
pub const WEIGHTS: Parameter = Parameter::context(0, "gazetteer.hits");

/// It has no settings: a network has this source if it was given name lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameLists;

fn gazetteer(featurizer: &Featurizer) -> &Gazetteer {
    featurizer.gazetteer.as_ref().expect("the source is enabled")
}

/// The hits of each row of `packing`, the layout of `posts`.
pub fn hits(featurizer: &Featurizer, posts: &[Vec<&str>], packing: &Packing) -> Rows {
    let gazetteer = gazetteer(featurizer);
    let width = gazetteer.width();
    let each_post: Vec<Vec<f32>> = posts.iter().map(|tokens| gazetteer.hits(tokens)).collect();
    Rows { values: packing.pack(each_post.iter().flat_map(|hits| hits.chunks(width))).concat(), width }
}

impl Source for NameLists {
    fn defaults() -> &'static str {
        ""
    }

    fn validate(&self) -> Result<(), InvalidSetting> {
        Ok(())
    }

    fn placement(&self) -> Placement {
        Placement::Context
    }

    fn is_enabled(&self, featurizer: &Featurizer) -> bool {
        featurizer.gazetteer.is_some()
    }

    fn parameters(&self, featurizer: &Featurizer) -> Vec<ParameterSpec> {
        vec![WEIGHTS.spec(Init::LstmInput, [gazetteer(featurizer).width(), 8 * featurizer.description.hidden[0]])]
    }

    fn blocks(&self, _: &Featurizer) -> Vec<Block> {
        Vec::new()
    }

    fn forward(&self, member: &Member, _: Precision) -> Forward {
        let featurizer = member.featurizer().clone();
        Forward::Context(ContextForward {
            weights: WEIGHTS,
            features_key: gazetteer(&featurizer).fingerprint(),
            features: Box::new(move |posts, packing| hits(&featurizer, posts, packing)),
        })
    }
}
