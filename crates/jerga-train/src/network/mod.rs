//! The forward pass for training, from a batch to its loss, as a graph of Burn tensors.

mod attention;
mod dropout;
pub(crate) mod inherit;
pub(crate) mod init;
pub(crate) mod ops;
mod sources;
pub(crate) mod transformer;

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use burn_tensor::activation::{relu, softmax};
use jerga_kernels::crf::FORBIDDEN;
use jerga_model::{Description, Featurizer, Layout, Parameter, TagSet};

pub(crate) use self::dropout::Dropout;
use self::ops::{Columns, Node, Values};
pub(crate) use self::sources::BatchInputs;
use crate::Device;
use crate::data::soft_labels::SoftLabels;

/// A matrix for each parameter of a network.
pub(crate) type Matrices = BTreeMap<Parameter, Tensor<2>>;

/// A network's weights as the leaves of one step's graph.
pub(crate) struct Network<'a> {
    description: &'a Description,
    tags: &'a TagSet,
    columns: Columns,
    device: Device,
    pub(crate) leaves: BTreeMap<Parameter, Node>,
}

impl<'a> Network<'a> {
    pub(crate) fn new(featurizer: &'a Featurizer, tags: &'a TagSet, weights: &Matrices) -> Self {
        let layout = Layout::new(featurizer, tags);
        let leaf =
            |(&parameter, values): (&Parameter, &Tensor<2>)| (parameter, values.clone().autodiff().require_grad());
        Self {
            description: &featurizer.description,
            tags,
            columns: Columns { blocks: layout.block_columns(), frozen: layout.frozen_columns() },
            device: Device::of(&weights[&Parameter::Scores]),
            leaves: weights.iter().map(leaf).collect(),
        }
    }

    fn leaf(&self, parameter: Parameter) -> &Node {
        &self.leaves[&parameter]
    }

    /// `values` as a node that needs no gradient.
    fn constant(&self, values: &Values) -> Node {
        values.node(&self.device)
    }

    /// `[words, blocks]`, if the network has attention.
    fn attention(&self, vectors: &Node) -> Option<Node> {
        let weights = self.leaves.get(&Parameter::AttentionHidden)?;
        let attended = vectors.clone().narrow(1, 0, weights.dims()[0]);
        let hidden = ops::project(&attended, &self.columns, None, weights, None).tanh();
        Some(softmax(ops::linear(&hidden, self.leaf(Parameter::AttentionOutput), None), 1))
    }

    /// The CRF's scores for each row.
    ///
    /// A word is projected once however often the batch has it, so it has one dropout mask.
    fn scores(&self, inputs: &BatchInputs<'_>, dropout: &mut Dropout) -> Node {
        let vectors = inputs.word_vectors(self, dropout);
        let attention = self.attention(&vectors);
        let vectors = dropout.apply(dropout.word_rate, vectors);
        let mut states: Vec<Node> = Vec::new();
        for layer in 0..self.description.hidden.len() {
            let weights = self.leaf(Parameter::LayerWords(layer));
            let bias = self.leaf(Parameter::LayerBias(layer));
            let word_gates = ops::project(&vectors, &self.columns, attention.as_ref(), weights, Some(bias));
            let context_gates = match layer {
                0 => inputs.context_gates(self, dropout),
                _ => {
                    Some(ops::linear(&Tensor::cat(states.clone(), 1), self.leaf(Parameter::LayerShortcut(layer)), None))
                }
            };
            let batch = inputs.batch;
            let recurrent = self.leaf(Parameter::LayerRecurrent(layer));
            let output = ops::bilstm(&batch.packing, &word_gates, &batch.symbols, context_gates.as_ref(), recurrent);
            states.push(dropout.apply(dropout.rate, output));
        }
        let top = states.pop().expect("a network has a layer");
        let top = if self.description.relu { relu(top) } else { top };
        ops::linear(&top, self.leaf(Parameter::Scores), None)
    }

    /// The CRF's transitions, with invalid pairs of tags ruled out.
    fn transitions(&self) -> Node {
        self.leaf(Parameter::Transitions).clone()
            + self.constant(&Values::new(self.tags.constraints(), self.tags.count()))
    }

    /// `[posts, 1]`: the negative log-probability of each post's `allowed` paths. With a `miss_cost`, the other paths
    /// score that much more for each token of a name that they leave outside, so the name must win by a margin.
    pub(crate) fn losses(
        &self,
        inputs: &BatchInputs<'_>,
        allowed: &[Vec<f32>],
        miss_cost: f32,
        dropout: &mut Dropout,
    ) -> Node {
        let scores = self.scores(inputs, dropout);
        let transitions = self.transitions();
        let cost = |(at, &score): (usize, &f32)| {
            let is_outside = at % self.tags.count() == 0;
            if is_outside && score <= FORBIDDEN { miss_cost } else { 0.0 }
        };
        let costs: Vec<Vec<f32>> = allowed.iter().map(|post| post.iter().enumerate().map(cost).collect()).collect();
        let partition = |allowed| ops::log_partition(&inputs.batch.packing, &scores, &transitions, Some(allowed));
        partition(&costs) - partition(allowed)
    }

    /// `[1, 1]`: the cross-entropy from a teacher's distribution over each post's paths to this network's. It is the
    /// log-partition less the teacher's mean of a path's score, which needs only the teacher's marginals.
    pub(crate) fn distillation_loss(
        &self,
        inputs: &BatchInputs<'_>,
        teacher: &SoftLabels,
        dropout: &mut Dropout,
    ) -> Node {
        let batch = inputs.batch;
        let scores = self.scores(inputs, dropout);
        let width = scores.dims()[1];
        let mut score_weights = vec![0.0; batch.packing.rows() * width];
        let mut transition_weights = vec![0.0; self.tags.count() * self.tags.count()];
        for (number, post) in batch.posts.iter().enumerate() {
            let rows: Vec<usize> = batch.packing.rows_of(number).collect();
            for marginal in teacher.of(post) {
                // Unigram scores have a column for each tag, and bigram scores one for each pair.
                score_weights[rows[marginal.token] * width + marginal.pair % width] += marginal.probability;
                transition_weights[marginal.pair] += marginal.probability;
            }
        }
        let expected =
            |node: &Node, weights| (node.clone() * self.constant(&Values::new(weights, node.dims()[1]))).sum();
        let partition = ops::log_partition(&batch.packing, &scores, &self.transitions(), None).sum();
        (partition - expected(&scores, score_weights) - expected(self.leaf(Parameter::Transitions), transition_weights))
            .unsqueeze()
    }
}
