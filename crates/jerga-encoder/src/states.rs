//! From posts to a state for each word.

use jerga_kernels::{add_scaled, round};
use serde::{Deserialize, Serialize};

use crate::{Batch, Probe, Transformer};

/// The value of 1 in a state's bytes. They reach to about five standard deviations.
pub const STATE_SCALE: f32 = 1.0 / 24.0;

/// About the most pieces in one pass, which keeps its states in the processor's cache.
const PASS_PIECES: usize = 512;

/// How a word's pieces become one state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pooling {
    /// The mean of them all.
    #[default]
    Mean,
    /// The first.
    First,
}

/// What is taken from a transformer for each word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayerSelection {
    /// Groups of layers, counted from 1. The groups' means stand side by side.
    pub layers: Vec<Vec<usize>>,
    /// See [`Pooling`].
    pub pooling: Pooling,
    /// Whether a post that has no capitals gets them where the tokenizer knows a word better with one.
    pub restore_case: bool,
    /// Whether a link and a run of emoji are each read as one short word.
    pub shorten: bool,
}

impl LayerSelection {
    /// The last layer that is used, or 0 if there is none.
    pub fn depth(&self) -> usize {
        self.layers.iter().flatten().copied().max().unwrap_or(0)
    }

    /// The pieces of a word that count.
    pub fn pooled<'a>(&self, rows: &'a [usize]) -> &'a [usize] {
        if self.pooling == Pooling::First { &rows[..1] } else { rows }
    }

    /// The groups that have a layer, counted from 0, and its weight in each group's mean.
    fn groups_with(&self, layer: usize) -> impl Iterator<Item = (usize, f32)> {
        let groups = self.layers.iter().enumerate().filter(move |(_, group)| group.contains(&(layer + 1)));
        groups.map(|(number, group)| (number, 1.0 / group.len() as f32))
    }
}

/// A word that a piece counts towards, and by how much.
#[derive(Clone, Copy)]
struct Pooled {
    word: usize,
    weight: f32,
}

/// Splits `sequences` into runs of about [`PASS_PIECES`].
fn passes(mut sequences: &[Vec<u32>]) -> impl Iterator<Item = &[Vec<u32>]> {
    std::iter::from_fn(move || {
        let mut pieces = 0;
        let last = sequences.iter().position(|sequence| {
            pieces += sequence.len();
            pieces >= PASS_PIECES
        });
        sequences.split_off(..last.map_or(sequences.len(), |last| last + 1)).filter(|pass| !pass.is_empty())
    })
}

impl Transformer {
    /// `[words, groups × width]`: the standardised state of each word of `posts`, as signed multiples of
    /// [`STATE_SCALE`]. A post's states do not depend on the other posts.
    pub fn states(&self, posts: &[Vec<&str>], selection: &LayerSelection) -> Vec<u8> {
        let batch = Batch::of_selection(self, posts, selection);
        let width = self.shape().width;
        let groups = selection.layers.len();
        let mut pooling = vec![Vec::new(); batch.sequences.iter().map(Vec::len).sum()];
        for (word, rows) in batch.words.iter().map(|rows| selection.pooled(rows)).enumerate() {
            rows.iter().for_each(|&row| pooling[row].push(Pooled { word, weight: 1.0 / rows.len() as f32 }));
        }
        let mut states = vec![0.0; batch.words.len() * groups * width];
        let mut standardized = vec![0.0; width];
        let mut first_row = 0;
        for sequences in passes(&batch.sequences) {
            self.run(sequences, selection.depth(), |layer, probe, values| {
                for (group, layer_weight) in selection.groups_with(layer).filter(|_| probe == Probe::Output) {
                    let rows = values.chunks(width).zip(&pooling[first_row..]);
                    for (row, &Pooled { word, weight }) in
                        rows.flat_map(|(row, words)| words.iter().map(move |word| (row, word)))
                    {
                        standardized.copy_from_slice(row);
                        self.standardize(layer, &mut standardized);
                        add_scaled(
                            &mut states[(word * groups + group) * width..],
                            layer_weight * weight,
                            &standardized,
                        );
                    }
                }
            });
            first_row += sequences.iter().map(Vec::len).sum::<usize>();
        }
        let mut bytes = Vec::new();
        round(&states, STATE_SCALE, &mut bytes);
        bytes
    }

    fn standardize(&self, layer: usize, state: &mut [f32]) {
        if let Some((gains, shifts)) = self.standardization(layer).map(|affine| affine.split_at(state.len())) {
            for (value, (gain, shift)) in state.iter_mut().zip(gains.iter().zip(shifts)) {
                *value = *value * gain + shift;
            }
        }
    }
}
