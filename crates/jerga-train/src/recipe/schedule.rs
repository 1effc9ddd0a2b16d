//! The `[training]` half of a recipe. `recipes/defaults.toml` explains each key.

use jerga_kernels::Precision;
use jerga_model::{InvalidSetting, Parameter, ParameterSpec};
use serde::{Deserialize, Serialize};

/// The fraction of a run in which a decaying learning rate first rises.
const WARM_UP: f64 = 0.06;

/// When dev F1 has stopped rising, and what follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plateau {
    pub(crate) epochs: usize,
    pub(crate) steps: usize,
    pub(crate) factor: f64,
    pub(crate) min_rate: f64,
    pub(crate) stop_after: usize,
}

/// The weights that a source corpus's network has in common with the target's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SharedLayers {
    Characters,
    /// All but the CRF.
    Encoder,
}

impl SharedLayers {
    pub(crate) fn includes(self, spec: &ParameterSpec) -> bool {
        match self {
            Self::Characters => spec.reads_characters,
            Self::Encoder => !matches!(spec.parameter, Parameter::Scores | Parameter::Transitions),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceSettings {
    #[serde(rename = "share")]
    pub(crate) shared_layers: SharedLayers,
    pub(crate) ratio: f64,
    pub(crate) match_types: bool,
}

/// How partly labelled posts are learnt from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PartialUse {
    Mix,
    Pretrain,
    Source,
}

/// What their tokens with no label are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Unmatched {
    Unknown,
    Outside,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PartialSettings {
    pub(crate) way: PartialUse,
    pub(crate) ratio: f64,
    pub(crate) unmatched: Unmatched,
    pub(crate) guard: f64,
    pub(crate) missing_types: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EncoderSettings {
    pub(crate) name: String,
    pub(crate) depths: Vec<[f64; 2]>,
    pub(crate) precision: Precision,
    pub(crate) kept_pieces: usize,
    pub(crate) dropout: f64,
    pub(crate) tuned_layers: usize,
    pub(crate) learning_rate: f64,
}

impl EncoderSettings {
    /// The groups of layers that its depths stand for, in an encoder that `has` so many. None is empty.
    pub(crate) fn layers_of(&self, has: usize) -> Vec<Vec<usize>> {
        let layer = |depth: f64| (depth * has as f64).round() as usize;
        let group = |&[above, last]: &[f64; 2]| {
            let last = layer(last).max(1);
            (last.min(layer(above) + 1)..=last).collect()
        };
        self.depths.iter().map(group).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Noise {
    pub(crate) copies: usize,
    pub(crate) ratio: f64,
    pub(crate) case: f64,
    pub(crate) spelling: f64,
    pub(crate) names: f64,
    pub(crate) affixes: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UnitSettings {
    pub(crate) common_words: usize,
    pub(crate) min_labelled: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DistillSettings {
    pub(crate) teacher_epochs: usize,
    pub(crate) gold_passes: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    pub(crate) epochs: usize,
    pub(crate) min_steps: usize,
    pub(crate) max_steps: usize,
    pub(crate) batch_size: usize,
    pub(crate) learning_rate: f64,
    pub(crate) decay: bool,
    pub(crate) dropout: f64,
    pub(crate) word_dropout: bool,
    pub(crate) transition_range: f64,
    pub(crate) clip: f64,
    pub(crate) miss_cost: f64,
    pub(crate) max_recall_bias: u8,
    pub(crate) calibrate: bool,
    pub(crate) held_out: f64,
    pub(crate) estimate_folds: usize,
    pub(crate) keep_best: bool,
    pub(crate) per_type: bool,
    pub(crate) frequent_words: usize,
    pub(crate) min_count: usize,
    pub(crate) split_glued_names: bool,
    pub(crate) units: UnitSettings,
    pub(crate) plateau: Plateau,
    pub(crate) source: SourceSettings,
    pub(crate) partial: PartialSettings,
    pub(crate) encoder: EncoderSettings,
    pub(crate) noise: Noise,
    pub(crate) distill: DistillSettings,
}

impl Schedule {
    /// Names the first setting that is out of range.
    pub(crate) fn validate(&self) -> Result<(), InvalidSetting> {
        let is_range = |&[above, last]: &[f64; 2]| 0.0 <= above && above <= last && last <= 1.0;
        if self.encoder.depths.len() > 8 || !self.encoder.depths.iter().all(is_range) {
            let expected = "up to 8 rising pairs of fractions, as in [[0.5, 0.75]]".into();
            return Err(InvalidSetting { key: "training.encoder.depths", expected });
        }
        let ranges = [
            ("training.epochs", self.epochs as f64, 1.0..=1e6),
            ("training.batch_size", self.batch_size as f64, 1.0..=4096.0),
            ("training.learning_rate", self.learning_rate, 1e-9..=1.0),
            ("training.dropout", self.dropout, 0.0..=0.95),
            ("training.clip", self.clip, 0.0..=1e6),
            ("training.held_out", self.held_out, 0.0..=0.5),
            ("training.estimate_folds", self.estimate_folds as f64, 0.0..=100.0),
            ("training.transition_range", self.transition_range, 0.0..=10.0),
            ("training.source.ratio", self.source.ratio, 0.0..=100.0),
            ("training.partial.ratio", self.partial.ratio, 0.0..=100.0),
            ("training.partial.guard", self.partial.guard, 0.01..=100.0),
            ("training.min_steps", self.min_steps as f64, 0.0..=1e6),
            ("training.miss_cost", self.miss_cost, 0.0..=100.0),
            ("training.encoder.dropout", self.encoder.dropout, 0.0..=0.95),
            ("training.encoder.learning_rate", self.encoder.learning_rate, 1e-9..=1.0),
            ("training.noise.copies", self.noise.copies as f64, 0.0..=100.0),
            ("training.noise.ratio", self.noise.ratio, 0.0..=100.0),
            ("training.noise.case", self.noise.case, 0.0..=1.0),
            ("training.noise.spelling", self.noise.spelling, 0.0..=1.0),
            ("training.noise.names", self.noise.names, 0.0..=1.0),
            ("training.noise.affixes", self.noise.affixes, 0.0..=1.0),
            ("training.units.min_labelled", self.units.min_labelled, 0.0..=1.0),
            ("training.distill.gold_passes", self.distill.gold_passes, 0.01..=1000.0),
            ("training.plateau.epochs", self.plateau.epochs as f64, 1.0..=1e6),
            ("training.plateau.steps", self.plateau.steps as f64, 0.0..=1e9),
            ("training.plateau.factor", self.plateau.factor, 0.001..=1.0),
            ("training.plateau.min_rate", self.plateau.min_rate, 0.0..=1.0),
            ("training.plateau.stop_after", self.plateau.stop_after as f64, 0.0..=1000.0),
        ];
        ranges.into_iter().try_for_each(|(key, value, range)| InvalidSetting::check_range(key, value, range))
    }

    /// The most epochs that its bounds on steps allow, when an epoch has `steps`.
    pub(crate) fn epochs_for(&self, steps: usize) -> usize {
        let most = if self.max_steps == 0 { usize::MAX } else { (self.max_steps / steps).max(1) };
        self.epochs.max(self.min_steps.div_ceil(steps)).min(most)
    }

    /// What the learning rate is multiplied by at the `step`th of `steps`, from 1.
    pub(crate) fn rate_factor(&self, step: usize, steps: usize) -> f64 {
        let done = (step as f64 - 0.5) / steps as f64;
        if self.decay { (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP)) } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;

    #[test]
    fn layers_follow_the_depth_of_the_encoder() {
        let layers = |recipe, has| Recipe::load(recipe).unwrap().training.encoder.layers_of(has).concat();
        assert_eq!(
            [12, 24, 6, 1].map(|has| layers("accurate", has)),
            [&[7, 8, 9][..], &[13, 14, 15, 16, 17, 18], &[4, 5], &[1]]
        );
        assert_eq!([12, 22].map(|has| layers("finetune", has)), [[12], [22]]);
    }

    #[test]
    fn epochs_follow_the_size_of_the_corpus_and_the_rate_rises_then_falls() {
        let schedule =
            Schedule { epochs: 10, min_steps: 600, max_steps: 6000, ..Recipe::load("fast").unwrap().training };
        assert_eq!([7, 100, 2000, 9000].map(|steps| schedule.epochs_for(steps)), [86, 10, 3, 1]);
        assert_eq!(
            [1, 30, 60, 530, 1000].map(|step| (100.0 * schedule.rate_factor(step, 1000)).round()),
            [1.0, 49.0, 99.0, 50.0, 0.0]
        );
    }
}
