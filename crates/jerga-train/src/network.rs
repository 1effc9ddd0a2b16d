//! The forward pass for training, from a batch to its loss.

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use burn_tensor::activation::{relu, softmax};
use jerga::internal::{Cnn, Featurizer, Known, Layout, Part, TagSet, post_key};
use jerga_kernels::crf::FORBIDDEN;
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::examples::Batch;
use crate::ops::{self, Node, Sources, Values};
use crate::optimizer::Matrices;
use crate::{Device, finetune};

/// Draws masks from the run's own generator: Burn's is shared by the whole process.
pub(crate) struct Dropout {
    pub(crate) rate: f64,
    /// Whether the words' vectors have it too.
    pub(crate) words: bool,
    /// The rate on the encoder's states.
    pub(crate) states: f64,
    pub(crate) random: Pcg64Mcg,
}

impl Dropout {
    pub(crate) fn none() -> Self {
        Self { rate: 0.0, words: false, states: 0.0, random: Pcg64Mcg::new(0) }
    }

    fn apply(&mut self, node: Node) -> Node {
        self.at(self.rate, node)
    }

    pub(crate) fn at(&mut self, rate: f64, node: Node) -> Node {
        if rate == 0.0 {
            return node;
        }
        let [rows, columns] = node.dims();
        let mut draws = vec![0u16; rows * columns];
        self.random.fill_bytes(bytemuck::cast_slice_mut(&mut draws));
        let (threshold, scale) = ((rate * 65536.0) as u16, 1.0 / (1.0 - rate as f32));
        let mask = draws.into_iter().map(|draw| f32::from(u8::from(draw >= threshold)) * scale).collect();
        Values::new(mask, columns).node(&Device::of(&node)) * node
    }
}

/// A network's weights as the leaves of one step's graph.
pub(crate) struct Network<'a> {
    featurizer: &'a Featurizer,
    tags: &'a TagSet,
    sources: Sources,
    device: Device,
    pub(crate) leaves: BTreeMap<Part, Node>,
}

impl<'a> Network<'a> {
    pub(crate) fn new(featurizer: &'a Featurizer, tags: &'a TagSet, weights: &Matrices) -> Self {
        let mut end = 0;
        let place = |(_, width)| {
            end..{
                end += width;
                end
            }
        };
        let ranges = Layout::new(featurizer, tags).sources.into_iter().map(place).collect();
        let leaves = weights.iter().map(|(&part, values)| (part, values.clone().autodiff().require_grad())).collect();
        let device = Device::of(&weights[&Part::Scores]);
        Self { featurizer, tags, sources: Sources { ranges, frozen: featurizer.fixed_width() }, device, leaves }
    }

    /// `[words, width]`: each distinct word's sources side by side, then its capitalisation.
    fn vectors(&self, batch: &Batch<'_>) -> Node {
        let (words, leaves) = (&batch.words, &self.leaves);
        let mut blocks = vec![match leaves.get(&Part::WordEmbedding) {
            Some(table) => ops::embed(table, &words.words),
            None => Values::new(words.fixed.clone(), self.sources.frozen).node(&self.device),
        }];
        if let Some(embedding) = leaves.get(&Part::CharEmbedding) {
            let table = ops::linear(embedding, &leaves[&Part::CharInput], Some(&leaves[&Part::CharBias]));
            let states = ops::bilstm(&words.spelling, &table, &words.chars, None, &leaves[&Part::CharRecurrent]);
            blocks.push(ops::max_pool(&words.spelling, &states));
        }
        for (cnn, symbols) in Cnn::BOTH.into_iter().zip(&words.padded).filter(|(_, symbols)| !symbols.is_empty()) {
            let shares = ops::linear(&leaves[&Part::CnnEmbedding(cnn)], &leaves[&Part::CnnFilters(cnn)], None);
            blocks.push(ops::convolve(
                &shares,
                &leaves[&Part::CnnBias(cnn)],
                symbols,
                self.featurizer.description.char_cnn.length(),
            ));
        }
        blocks.extend(leaves.get(&Part::CapitalsEmbedding).map(|table| ops::embed(table, &words.capitals)));
        Tensor::cat(blocks, 1)
    }

    /// `[words, sources]`, if the network has attention.
    fn attention(&self, vectors: &Node) -> Option<Node> {
        let hidden = self.leaves.get(&Part::AttentionHidden)?;
        let states = ops::project(&vectors.clone().narrow(1, 0, hidden.dims()[0]), &self.sources, None, hidden, None);
        Some(softmax(ops::linear(&states.tanh(), &self.leaves[&Part::AttentionOutput], None), 1))
    }

    /// The CRF's scores for each row.
    ///
    /// A word is projected once however often the batch has it, so it has one dropout mask.
    fn scores(&self, batch: &Batch<'_>, dropout: &mut Dropout) -> Node {
        let (vectors, leaves) = (self.vectors(batch), &self.leaves);
        let (attention, vectors) =
            (self.attention(&vectors), if dropout.words { dropout.apply(vectors) } else { vectors });
        let mut states: Vec<Node> = Vec::new();
        for layer in 0..self.featurizer.description.hidden.len() {
            let (weights, bias) = (&leaves[&Part::LayerWords(layer)], &leaves[&Part::LayerBias(layer)]);
            let table = ops::project(&vectors, &self.sources, attention.as_ref(), weights, Some(bias));
            let context = match leaves.get(&Part::LayerContext(layer)) {
                Some(weights) => Some(ops::linear(&Tensor::cat(states.clone(), 1), weights, None)),
                None => self.surroundings(batch, dropout),
            };
            let output = ops::bilstm(
                &batch.packing,
                &table,
                &batch.symbols,
                context.as_ref(),
                &leaves[&Part::LayerRecurrent(layer)],
            );
            states.push(dropout.apply(output));
        }
        let top = states[states.len() - 1].clone();
        ops::linear(&if self.featurizer.description.relu { relu(top) } else { top }, &leaves[&Part::Scores], None)
    }

    /// What the name lists and the encoder add to the first layer's gates, if there are any.
    fn surroundings(&self, batch: &Batch<'_>, dropout: &mut Dropout) -> Option<Node> {
        let fixed = |input: Node, part| {
            ops::project(
                &input,
                &Sources { ranges: Vec::new(), frozen: input.dims()[1] },
                None,
                &self.leaves[&part],
                None,
            )
        };
        let (reading, is_tuned) =
            (&self.featurizer.description.encoder, self.leaves.keys().any(|part| matches!(part, Part::Encoder(..))));
        let states = self.featurizer.encoder.as_ref().map(|encoder| {
            if is_tuned {
                let rows: Vec<_> = (0..batch.posts.len()).flat_map(|post| batch.packing.rows_of(post)).collect();
                let states = finetune::states((encoder, reading), &self.leaves, (&batch.posts, &rows), dropout);
                ops::linear(&dropout.at(dropout.states, states), &self.leaves[&Part::States], None)
            } else {
                let states = Values::new(encoder.states(reading, &batch.posts, &batch.packing), encoder.width(reading));
                fixed(dropout.at(dropout.states, states.node(&self.device)), Part::States)
            }
        });
        batch
            .hits
            .iter()
            .map(|hits| fixed(hits.node(&self.device), Part::Hits))
            .chain(states)
            .reduce(|sum, share| sum + share)
    }

    /// `[posts, 1]`: the negative log-probability of each post's `allowed` paths. With a `miss_cost`, the other paths
    /// score that much more for each token of a name that they leave outside, so the name must win by a margin.
    pub(crate) fn losses(
        &self,
        batch: &Batch<'_>,
        allowed: &[Vec<f32>],
        miss_cost: f32,
        dropout: &mut Dropout,
    ) -> Node {
        let (scores, transitions) = (self.scores(batch, dropout), self.transitions());
        let cost = |(at, &score): (usize, &f32)| {
            if at % self.tags.count() == 0 && score <= FORBIDDEN { miss_cost } else { 0.0 }
        };
        let costs: Vec<Vec<f32>> = allowed.iter().map(|post| post.iter().enumerate().map(cost).collect()).collect();
        let partition = |allowed| ops::log_partition(&batch.packing, &scores, &transitions, allowed);
        partition(Some(&costs)) - partition(Some(allowed))
    }

    /// `[1, 1]`: the cross-entropy from a teacher's distribution over each post's paths to this network's. It
    /// is the log-partition less the teacher's mean of a path's score, which needs only its `lessons`' marginals.
    pub(crate) fn taught_loss(&self, batch: &Batch<'_>, lessons: &Known, dropout: &mut Dropout) -> Node {
        let (scores, tags) = (self.scores(batch, dropout), self.tags.count());
        let width = scores.dims()[1];
        let (mut of_scores, mut of_transitions) = (vec![0.0; batch.packing.rows() * width], vec![0.0; tags * tags]);
        for (number, post) in batch.posts.iter().enumerate() {
            let rows: Vec<usize> = batch.packing.rows_of(number).collect();
            for &[token, pair, probability] in lessons[&post_key(post)].to_floats().as_chunks().0 {
                of_scores[rows[token as usize] * width + pair as usize % width] += probability;
                of_transitions[pair as usize] += probability;
            }
        }
        let expected =
            |node: &Node, weights| (node.clone() * Values::new(weights, node.dims()[1]).node(&self.device)).sum();
        let partition = ops::log_partition(&batch.packing, &scores, &self.transitions(), None).sum();
        (partition - expected(&scores, of_scores) - expected(&self.leaves[&Part::Transitions], of_transitions))
            .unsqueeze()
    }

    fn transitions(&self) -> Node {
        self.leaves[&Part::Transitions].clone()
            + Values::new(self.tags.constraints(), self.tags.count()).node(&self.device)
    }
}
