//! RoBERTa, XLM-R and CamemBERT: BERT, with positions counted from after the number of the padding piece.

use super::Family;
use super::bert::{self, Config};

pub(super) const FAMILY: Family = Family {
    model_types: &["roberta", "xlm-roberta", "camembert"],
    prefixes: &["roberta", "xlm-roberta", "camembert"],
    needs_biases: true,
    shape: |config| {
        let config = Config::parse(config)?;
        config.shape(first_position(&config))
    },
    import: |config, checkpoint, weights| {
        let config = Config::parse(config)?;
        config.import(first_position(&config), checkpoint, weights)
    },
    layer: |_| bert::LAYER,
};

fn first_position(config: &Config) -> usize {
    config.pad_token_id.unwrap_or(1).saturating_add(1)
}
