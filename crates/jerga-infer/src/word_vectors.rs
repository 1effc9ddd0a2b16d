//! The half of a network that sees one word at a time: its word sources, and the attention over them.

use std::ops::Range;

use jerga_kernels::{Matrix, PackedMatrix, softmax, tanh};
use jerga_model::sources::WordForward;
use jerga_model::{Combiner, Member, Parameter, Rows};

struct AttentionWeights {
    hidden: PackedMatrix,
    output: PackedMatrix,
    /// The columns that each attention weight scales.
    blocks: Vec<Range<usize>>,
}

impl AttentionWeights {
    /// `[words, blocks]`
    fn attend(&self, vectors: &Rows) -> Vec<f32> {
        let attended = 0..self.blocks.last().map_or(0, |last| last.end);
        let mut hidden = self.hidden.apply(vectors.matrix().columns(attended), None);
        tanh(&mut hidden);
        let mut weights = self.output.apply(Matrix::new(&hidden, self.hidden.columns()), None);
        weights.chunks_mut(self.blocks.len()).for_each(softmax);
        weights
    }
}

pub(crate) struct WordVectors {
    sources: Vec<WordForward>,
    attention: Option<AttentionWeights>,
}

impl WordVectors {
    pub(crate) fn new(member: &Member, sources: Vec<WordForward>) -> Self {
        let packed = |parameter| PackedMatrix::new(member.matrix(parameter).matrix());
        let attention = (member.featurizer().description.combiner == Combiner::Attention).then(|| AttentionWeights {
            hidden: packed(Parameter::AttentionHidden),
            output: packed(Parameter::AttentionOutput),
            blocks: member.layout().block_columns(),
        });
        Self { sources, attention }
    }

    fn concatenated(&self, forms: &[&str]) -> Rows {
        Rows::concat(&self.sources.iter().map(|source| source(forms)).collect::<Vec<_>>())
    }

    /// The vector of each of `forms`, as the BiLSTM reads it.
    pub(crate) fn of(&self, forms: &[&str]) -> Rows {
        let mut vectors = self.concatenated(forms);
        if let Some(attention) = &self.attention {
            let weights = attention.attend(&vectors);
            for (vector, weights) in
                vectors.values.chunks_mut(vectors.width).zip(weights.chunks(attention.blocks.len()))
            {
                for (block, weight) in attention.blocks.iter().zip(weights) {
                    vector[block.clone()].iter_mut().for_each(|value| *value *= weight);
                }
            }
        }
        vectors
    }

    /// `[forms, blocks]`, if the network has attention.
    pub(crate) fn attention(&self, forms: &[&str]) -> Option<Vec<f32>> {
        self.attention.as_ref().map(|attention| attention.attend(&self.concatenated(forms)))
    }
}
