//! One member's weights, arranged for tagging, and its pass from tokens to CRF scores.

use jerga_kernels::crf::Lattice;
use jerga_kernels::lstm::{BiLstm, Inputs};
use jerga_kernels::{Matrix, PackedMatrix, Packing, add_scaled};

use super::cache::WordCache;
use super::words::{WordEncoder, packed};
use crate::model::Member;
use crate::model::layout::Part;
use crate::model::tags::TagSet;

struct Layer {
    context: Option<PackedMatrix>,
    lstm: BiLstm,
}

pub(super) struct Network {
    pub(super) words: WordEncoder,
    pub(super) tags: TagSet,
    hits: Option<PackedMatrix>,
    layers: Vec<Layer>,
    scores: PackedMatrix,
    transitions: Vec<f32>,
}

impl Network {
    pub(super) fn new(member: &Member) -> Self {
        let layer = |(layer, &hidden): (usize, &usize)| Layer {
            context: packed(member, Part::LayerContext(layer)),
            lstm: BiLstm::new(&member.weights[&Part::LayerRecurrent(layer)].to_floats(), hidden),
        };
        let mut transitions = member.weights[&Part::Transitions].to_floats();
        add_scaled(&mut transitions, 1.0, &member.tags.constraints());
        Self {
            words: WordEncoder::new(member),
            tags: member.tags.clone(),
            hits: packed(member, Part::Hits),
            layers: member.featurizer.description.hidden.iter().enumerate().map(layer).collect(),
            scores: packed(member, Part::Scores).expect("every layout has scores"),
            transitions,
        }
    }

    /// The CRF's scores for each row of `packing`, the layout of `posts`.
    pub(super) fn scores(&self, posts: &[Vec<&str>], packing: &Packing, cache: &mut WordCache) -> Vec<f32> {
        let forms = posts.iter().flatten().map(|token| self.words.featurizer.form(token));
        let symbols = packing.pack(cache.rows_of(forms, |missing| self.words.shares(missing)));
        // Every layer's states side by side: each layer reads all those below it.
        let width: usize = self.layers.iter().map(|layer| 2 * layer.lstm.hidden()).sum();
        let mut states = vec![0.0; packing.rows() * width];
        let mut top = 0..0;
        for Layer { context, lstm } in &self.layers {
            let lower = Matrix::new(&states, width).columns(0..top.end);
            let context = match context {
                Some(weights) => Some(weights.apply(lower, None)),
                None => self.hits(posts, packing),
            };
            let table = &cache.rows()[4 * top.end..];
            let output = lstm.run(
                packing,
                Inputs { table, stride: self.words.width(), symbols: &symbols, context: context.as_deref() },
            );
            top = top.end..top.end + 2 * lstm.hidden();
            for (row, output) in states.chunks_mut(width).zip(output.chunks(top.len())) {
                row[top.clone()].copy_from_slice(output);
            }
        }
        if self.words.featurizer.description.relu {
            states.iter_mut().for_each(|state| *state = state.max(0.0));
        }
        self.scores.apply(Matrix::new(&states, width).columns(top), None)
    }

    /// What the name lists add to the first layer's gates, if there are any.
    fn hits(&self, posts: &[Vec<&str>], packing: &Packing) -> Option<Vec<f32>> {
        let (weights, gazetteer) = self.hits.as_ref().zip(self.words.featurizer.gazetteer.as_ref())?;
        let hits = gazetteer.hits(posts, packing);
        Some(weights.apply(Matrix::new(&hits, gazetteer.width()), None))
    }

    /// The lattice of the sequence at `rows` of `scores`.
    pub(super) fn lattice<'a>(&'a self, scores: &'a [f32], rows: impl Iterator<Item = usize>) -> Lattice<'a> {
        let width = self.scores.columns();
        let scores = rows.map(|row| &scores[row * width..][..width]).collect();
        Lattice { tags: self.tags.count(), transitions: &self.transitions, scores, allowed: None }
    }
}
