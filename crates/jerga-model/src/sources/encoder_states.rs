//! A token's state in a transformer.

use jerga_encoder::LayerSelection;
use jerga_kernels::{Packing, Precision};
use serde::{Deserialize, Serialize};

use super::{ContextForward, Forward, Placement, Source};
use crate::{Block, Encoder, Featurizer, Fingerprint, Init, InvalidSetting, Member, Parameter, ParameterSpec, Rows};

/// From the state to the first layer's gates.
pub const WEIGHTS: Parameter = Parameter::context(1, "encoder.states");

/// `[model.encoder]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncoderStates(LayerSelection);

impl EncoderStates {
    /// What is taken from the transformer.
    pub fn layers(&self) -> &LayerSelection {
        &self.0
    }

    /// The same, to be changed.
    pub fn layers_mut(&mut self) -> &mut LayerSelection {
        &mut self.0
    }

    /// The transformer of a network that has this source.
    pub fn encoder<'a>(&self, featurizer: &'a Featurizer) -> &'a Encoder {
        featurizer.encoder.as_ref().expect("the source is enabled")
    }

    /// The state of each row of `packing`, the layout of `posts`.
    pub fn states(&self, encoder: &Encoder, posts: &[Vec<&str>], packing: &Packing) -> Rows {
        Rows { values: encoder.states(&self.0, posts, packing), width: encoder.width(&self.0) }
    }
}

impl Source for EncoderStates {
    fn defaults() -> &'static str {
        r#"
[model.encoder]             # the states of the transformer that training.encoder names
layers = []                 # groups of layers, as in [[4], [8, 9]]: each group's mean is an input. With none, see training.encoder.depths
pooling = "mean"            # a word's state is the "mean" of its pieces' states, or that of the "first"
restore_case = false        # in a post with no capitals, the encoder reads "miami" as "Miami", which it knows better
shorten = false             # the encoder reads a link as "http" and a run of emoji as its first, which saves time
"#
    }

    fn validate(&self) -> Result<(), InvalidSetting> {
        let is_group =
            |group: &Vec<usize>| group.is_sorted_by(|a, b| a < b) && group.first().is_some_and(|&first| first > 0);
        if self.0.layers.len() > 8 || !self.0.layers.iter().all(is_group) {
            let expected = "up to 8 rising lists of layers from 1, as in [[4], [8, 9]]".into();
            return Err(InvalidSetting { key: "model.encoder.layers", expected });
        }
        Ok(())
    }

    fn placement(&self) -> Placement {
        Placement::Context
    }

    fn is_enabled(&self, featurizer: &Featurizer) -> bool {
        featurizer.encoder.is_some()
    }

    fn parameters(&self, featurizer: &Featurizer) -> Vec<ParameterSpec> {
        let width = self.encoder(featurizer).width(&self.0);
        vec![WEIGHTS.spec(Init::LstmInput, [width, 8 * featurizer.description.hidden[0]])]
    }

    fn blocks(&self, _: &Featurizer) -> Vec<Block> {
        Vec::new()
    }

    fn forward(&self, member: &Member, _: Precision) -> Forward {
        let settings = self.clone();
        let encoder = self.encoder(member.featurizer()).clone();
        Forward::Context(ContextForward {
            weights: WEIGHTS,
            features_key: Fingerprint::of(&(encoder.identity(), self)),
            features: Box::new(move |posts, packing| settings.states(&encoder, posts, packing)),
        })
    }
}
