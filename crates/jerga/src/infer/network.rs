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
    states: Option<PackedMatrix>,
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
            states: packed(member, Part::States),
            layers: member.featurizer.description.hidden.iter().enumerate().map(layer).collect(),
            scores: packed(member, Part::Scores).expect("every layout has scores"),
            transitions,
        }
    }

    /// The CRF's scores for each row of `packing`, the layout of `posts`, which has these `encoded` states.
    pub(super) fn scores(
        &self,
        posts: &[Vec<&str>],
        packing: &Packing,
        encoded: Option<&[f32]>,
        cache: &mut WordCache,
    ) -> Vec<f32> {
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
                None => self.surroundings(posts, packing, encoded),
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

    /// What the name lists and the encoder add to the first layer's gates, if there are any.
    fn surroundings(&self, posts: &[Vec<&str>], packing: &Packing, encoded: Option<&[f32]>) -> Option<Vec<f32>> {
        let hits = self.words.featurizer.gazetteer.as_ref().map(|gazetteer| gazetteer.hits(posts, packing));
        let inputs = [self.hits.as_ref().zip(hits.as_deref()), self.states.as_ref().zip(encoded)].into_iter().flatten();
        inputs.map(|(weights, input)| weights.apply(Matrix::new(input, input.len() / packing.rows()), None)).reduce(
            |mut sum, share| {
                add_scaled(&mut sum, 1.0, &share);
                sum
            },
        )
    }

    /// The lattice of the sequence at `rows` of `scores`.
    pub(super) fn lattice<'a>(&'a self, scores: &'a [f32], rows: impl Iterator<Item = usize>) -> Lattice<'a> {
        let width = self.scores.columns();
        let scores = rows.map(|row| &scores[row * width..][..width]).collect();
        Lattice { tags: self.tags.count(), transitions: &self.transitions, scores, allowed: None }
    }
}
