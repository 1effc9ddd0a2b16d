//! How a transformer tells where a piece is.

use serde::{Deserialize, Serialize};

use crate::{Error, Weights};

/// How positions enter a transformer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Positions {
    /// Only through a table that is added to the input.
    #[default]
    Absolute,
    /// Queries and keys are rotated by their position. Most layers are local: they see only the nearest pieces.
    Rotary {
        /// One layer in this many is global, from the first on.
        global_every: usize,
        /// The base of the wavelengths in a global layer.
        global_theta: f32,
        /// The same in a local layer.
        local_theta: f32,
        /// How many pieces a local layer sees on each side.
        reach: usize,
    },
    /// A score also has terms for the distance between its two pieces, from the layer's [`RelativeTables`].
    Relative {
        /// Half of the number of a table's rows.
        span: usize,
        /// If distances past half the span share rows on a logarithmic scale, the distance at which that ends.
        longest: Option<usize>,
        /// A score is divided by the square root of this many times a head's width.
        scale_factor: usize,
    },
}

impl Positions {
    pub(crate) fn is_absolute(&self) -> bool {
        *self == Self::Absolute
    }

    pub(crate) fn is_valid(self, head_width: usize) -> bool {
        match self {
            Self::Absolute => true,
            Self::Rotary { global_every, global_theta, local_theta, .. } => {
                global_every > 0 && global_theta > 0.0 && local_theta > 0.0 && head_width.is_multiple_of(2)
            }
            Self::Relative { span, longest, scale_factor } => {
                (2..=1 << 16).contains(&span)
                    && longest.is_none_or(|longest| longest > span / 2 + 1)
                    && scale_factor > 0
            }
        }
    }

    /// What a score of attention is multiplied by.
    pub fn score_scale(self, head_width: usize) -> f32 {
        let factor = if let Self::Relative { scale_factor, .. } = self { scale_factor } else { 1 };
        (head_width as f32 * factor as f32).sqrt().recip()
    }

    /// `[length, head_width / 2]`: the angle by which `layer` turns each pair of columns, which are half a head apart.
    pub fn angles(self, layer: usize, length: usize, head_width: usize) -> Option<Vec<f32>> {
        let Self::Rotary { global_every, global_theta, local_theta, .. } = self else { return None };
        let theta = if layer.is_multiple_of(global_every) { global_theta } else { local_theta };
        let frequency = |pair: usize| theta.powf((2 * pair) as f32 / head_width as f32).recip();
        let frequencies: Vec<f32> = (0..head_width / 2).map(frequency).collect();
        Some(
            (0..length)
                .flat_map(|position| frequencies.iter().map(move |frequency| position as f32 * frequency))
                .collect(),
        )
    }

    /// How many pieces `layer` sees on each side, if not all.
    pub fn reach(self, layer: usize) -> Option<usize> {
        let Self::Rotary { global_every, reach, .. } = self else { return None };
        (!layer.is_multiple_of(global_every)).then_some(reach)
    }

    /// `[length, length]`: the row of the [`RelativeTables`] for each query and key. It is empty if there are no tables.
    pub fn relative_rows(self, length: usize) -> Vec<usize> {
        let Self::Relative { span, longest, .. } = self else { return Vec::new() };
        let middle = span / 2;
        let bucket = |distance: usize| match longest.filter(|_| distance > middle) {
            None => distance,
            Some(longest) => {
                let fraction = (distance as f32 / middle as f32).ln() / ((longest - 1) as f32 / middle as f32).ln();
                middle + (fraction * (middle - 1) as f32).ceil() as usize
            }
        };
        let buckets: Vec<usize> = (0..length).map(bucket).collect();
        let row = |query: usize, key: usize| match query.checked_sub(key) {
            Some(distance) => (span + buckets[distance]).min(2 * span - 1),
            None => span.saturating_sub(buckets[key - query]),
        };
        (0..length * length).map(|at| row(at / length, at % length)).collect()
    }
}

/// A layer's vectors for distances, each `[2 span, width]`. Fine-tuning leaves them as they are.
#[derive(Default)]
pub struct RelativeTables {
    /// What a query is multiplied by.
    pub keys: Option<Vec<f32>>,
    /// What a key is multiplied by.
    pub queries: Option<Vec<f32>>,
}

impl RelativeTables {
    /// The names of the `keys` and the `queries` of `layer` in a model file.
    pub(crate) fn names(layer: usize) -> [String; 2] {
        ["keys", "queries"].map(|part| format!("layers.{layer}.relative.{part}"))
    }

    pub(crate) fn new(weights: &Weights, layer: usize) -> Result<Self, Error> {
        let shape = &weights.shape;
        let Positions::Relative { span, .. } = shape.position_encoding else { return Ok(Self::default()) };
        let table = |name: String| match weights.tensors.get(&name) {
            // A table that all the heads share is stored once.
            Some(table) if table.shape().last() == Some(&shape.head_width()) => {
                let shared = weights.floats(&name, [2 * span, shape.head_width()])?;
                Ok(Some(shared.chunks(shape.head_width()).flat_map(|row| row.repeat(shape.heads)).collect()))
            }
            _ => weights.optional(&name, [2 * span, shape.width]),
        };
        let [keys, queries] = Self::names(layer).map(table);
        Ok(Self { keys: keys?, queries: queries? })
    }
}
