//! A transformer's layers in Burn's graph, to fine-tune them or to run them on a GPU.

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use jerga_encoder::{Batch, LayerSelection, Op, Probe, STATE_SCALE, Shape, Transformer, Weight};
use jerga_kernels::Precision;
use jerga_model::{Encoder, Parameter, Rows};

use super::attention::self_attention;
use super::ops::{self, Node, Values};
use super::{Dropout, Matrices};
use crate::Device;

/// What the name of an encoder that has been trained ends with.
pub(crate) const FINE_TUNED: &str = ", fine-tuned";

/// The dropout rate that BERT and its kin were trained with.
const DROPOUT: f64 = 0.1;

/// A transformer's matrices have a row for each output, and the graph's have one for each input. This converts either
/// to the other.
fn transposed_if_matrix(weight: Weight, values: &[f32], width: usize) -> Rows {
    let Weight::Matrix(_) = weight else { return Rows { values: values.to_vec(), width } };
    let rows = values.len() / width;
    let mut transposed = vec![0.0; values.len()];
    for (number, row) in values.chunks(width).enumerate() {
        transposed[number..].iter_mut().step_by(rows).zip(row).for_each(|(cell, value)| *cell = *value);
    }
    Rows { values: transposed, width: rows }
}

/// The weights of the top `layers` of `transformer`.
pub(crate) fn top_layers(transformer: &Transformer, layers: usize, device: &Device) -> Matrices {
    let weights = transformer.weights();
    let mut matrices = Matrices::new();
    for layer in weights.shape.layers.saturating_sub(layers)..weights.shape.layers {
        for weight in Weight::all_of((weights.family.layer)(layer)) {
            let [_, width] = weight.shape(&weights.shape);
            let values = Values::from(transposed_if_matrix(weight, &weights.dequantized(layer, weight), width));
            matrices.insert(Parameter::Encoder(layer, weight), values.tensor(device));
        }
    }
    matrices
}

/// `encoder` with the `trained` weights, in `precision`.
pub(crate) fn fine_tuned(encoder: &Encoder, trained: &Matrices, precision: Precision) -> Encoder {
    let mut weights = encoder.transformer().weights().clone();
    for (parameter, values) in trained {
        if let &Parameter::Encoder(layer, weight) = parameter {
            let values = Values::of(values);
            let rows = transposed_if_matrix(weight, values.data(), values.columns());
            weights.set(weight.name(layer), &rows.values, rows.width);
        }
    }
    let tuned = encoder.transformer().with_weights(weights);
    let calibrated = tuned.and_then(|tuned| tuned.with_weights(tuned.calibrated(precision)));
    Encoder::new(format!("{}{FINE_TUNED}", encoder.name()), calibrated.expect("training changes no shape"))
}

/// What [`Transformer::states`] gives, but from the `weights` of all the layers, on whatever device they are.
pub(crate) fn states_on_device(
    transformer: &Transformer,
    weights: &Matrices,
    selection: &LayerSelection,
    posts: &[Vec<&str>],
) -> Vec<u8> {
    let leaves = weights.iter().map(|(&parameter, matrix)| (parameter, matrix.clone().autodiff())).collect();
    let rows = Vec::from_iter(0..posts.iter().map(Vec::len).sum());
    let states = TransformerGraph::new(transformer, &leaves).states(selection, posts, &rows, &mut Dropout::none());
    let mut bytes = Vec::new();
    jerga_kernels::round(Values::of(&states).data(), STATE_SCALE, &mut bytes);
    bytes
}

/// A transformer whose top layers are leaves of a graph. The layers below them are frozen.
pub(crate) struct TransformerGraph<'a> {
    transformer: &'a Transformer,
    leaves: &'a BTreeMap<Parameter, Node>,
    device: Device,
}

impl<'a> TransformerGraph<'a> {
    pub(crate) fn new(transformer: &'a Transformer, leaves: &'a BTreeMap<Parameter, Node>) -> Self {
        Self { transformer, leaves, device: leaves.values().next().map(Device::of).unwrap_or_default() }
    }

    fn constant(&self, values: Vec<f32>, width: usize) -> Node {
        Values::new(values, width).node(&self.device)
    }

    /// Takes the rows of sequences with these `lengths` through `ops` of one `layer`.
    fn run(&self, ops: &[Op], layer: usize, mut rows: Node, lengths: &[usize], dropout: &mut Dropout) -> Node {
        let shape = self.transformer.shape();
        let leaf = |weight| &self.leaves[&Parameter::Encoder(layer, weight)];
        for &op in ops {
            rows = match op {
                Op::Linear(linear) => {
                    ops::linear(&rows, leaf(Weight::Matrix(linear)), Some(leaf(Weight::Bias(linear))))
                }
                Op::SelfAttention => self_attention(&rows, lengths, self.transformer, layer),
                Op::GatedGelu => {
                    ops::gelu(rows.clone().narrow(1, 0, shape.inner)) * rows.narrow(1, shape.inner, shape.inner)
                }
                Op::Gelu => ops::gelu(rows),
                Op::LayerNorm(norm) => ops::layer_norm(rows, leaf(Weight::Norm(norm)), shape.epsilon),
                Op::Dropout => dropout.apply(if dropout.rate > 0.0 { DROPOUT } else { 0.0 }, rows),
                Op::Residual(branch) => self.run(branch, layer, rows.clone(), lengths, dropout) + rows,
            };
        }
        rows
    }

    /// `[pieces, width]` for each layer.
    fn layer_outputs(&self, batch: &Batch, dropout: &mut Dropout) -> Vec<Node> {
        let &Shape { width, layers, .. } = self.transformer.shape();
        let tuned_layer =
            |parameter: &Parameter| if let Parameter::Encoder(layer, _) = parameter { Some(*layer) } else { None };
        let frozen_layers = self.leaves.keys().filter_map(tuned_layer).min().unwrap_or(layers);
        let mut outputs = Vec::new();
        let frozen_states = self.transformer.run(&batch.sequences, frozen_layers, |_, probe, values| {
            if probe == Probe::Output {
                outputs.push(self.constant(values.to_vec(), width));
            }
        });
        let lengths: Vec<usize> = batch.sequences.iter().map(Vec::len).collect();
        let mut states = self.constant(frozen_states, width);
        for layer in frozen_layers..layers {
            states = self.run((self.transformer.weights().family.layer)(layer), layer, states, &lengths, dropout);
            outputs.push(states.clone());
        }
        outputs
    }

    /// `[rows, width]`: what [`Encoder::states`] gives, before it is quantised. `rows` has the row of each word of `posts`.
    pub(crate) fn states(
        &self,
        selection: &LayerSelection,
        posts: &[Vec<&str>],
        rows: &[usize],
        dropout: &mut Dropout,
    ) -> Node {
        let batch = Batch::of_selection(self.transformer, posts, selection);
        let outputs = self.layer_outputs(&batch, dropout);

        let pieces: usize = batch.sequences.iter().map(Vec::len).sum();
        let mut pooling = vec![0.0; rows.len() * pieces];
        for (row, word) in rows.iter().zip(&batch.words) {
            let pooled = selection.pooled(word);
            pooled.iter().for_each(|piece| pooling[row * pieces + piece] = 1.0 / pooled.len() as f32);
        }
        let pooling = self.constant(pooling, pieces);

        let standardized = |&layer: &usize| {
            let weights =
                self.transformer.standardization(layer - 1).expect("an encoder is calibrated before it is trained");
            ops::affine(outputs[layer - 1].clone(), &self.constant(weights.to_vec(), self.transformer.shape().width))
        };
        let group_mean = |layers: &Vec<usize>| {
            let sum = layers[1..].iter().map(standardized).fold(standardized(&layers[0]), |sum, layer| sum + layer);
            ops::linear(&pooling, &sum, None) / layers.len() as f32
        };
        Tensor::cat(selection.layers.iter().map(group_mean).collect(), 1)
            .clamp(-127.0 * STATE_SCALE, 127.0 * STATE_SCALE)
    }
}
