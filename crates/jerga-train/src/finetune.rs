//! A transformer's layers in Burn's graph, to train them or to run them on a GPU.

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use burn_tensor::activation::softmax;
use jerga::internal::{Encoder, Part};
use jerga_encoder::{Batch, Product, Reading, Shape, Weight};

use crate::Device;
use crate::network::Dropout;
use crate::ops::{self, Node, Values};
use crate::optimizer::Matrices;

/// The rate that BERT and its kin were trained with.
const DROPOUT: f64 = 0.1;

/// A transformer's products have a row for each output, and the graph's have one for each input.
fn turned(weight: Weight, values: &[f32], columns: usize) -> (Vec<f32>, usize) {
    match weight {
        Weight::Matrix(_) => {
            let rows = values.len() / columns;
            let mut turned = vec![0.0; values.len()];
            for (number, row) in values.chunks(columns).enumerate() {
                turned[number..].iter_mut().step_by(rows).zip(row).for_each(|(cell, value)| *cell = *value);
            }
            (turned, rows)
        }
        _ => (values.to_vec(), columns),
    }
}

/// The weights of `encoder`'s top `layers`.
pub(crate) fn weights(encoder: &Encoder, layers: usize, device: &Device) -> Matrices {
    let (weights, depth) = (encoder.transformer().weights(), encoder.transformer().shape().layers);
    let matrix = |(layer, weight): (usize, Weight)| {
        let (values, columns) = turned(weight, &weights.unrounded(layer, weight), weight.shape(&weights.shape)[1]);
        (Part::Encoder(layer, weight), Values::new(values, columns).tensor(device))
    };
    (depth.saturating_sub(layers)..depth)
        .flat_map(|layer| Weight::all().map(move |weight| (layer, weight)))
        .map(matrix)
        .collect()
}

/// `encoder` with the `trained` weights, in eight bits if `round`.
pub(crate) fn trained(encoder: &Encoder, trained: &Matrices, round: bool) -> Encoder {
    let (transformer, mut weights) = (encoder.transformer(), encoder.transformer().weights().clone());
    for (part, values) in trained {
        if let &Part::Encoder(layer, weight) = part {
            let values = Values::of(values);
            let (values, columns) = turned(weight, values.data(), values.columns());
            weights.set(weight.name(layer), &values, columns);
        }
    }
    let made = transformer.with_weights(weights).and_then(|tuned| tuned.with_weights(tuned.calibrated(round)));
    Encoder::new(format!("{}, fine-tuned", encoder.name()), made.expect("training changes no shape"))
}

/// Self-attention over `rows` of a query, a key and a value, for sequences of these `lengths`.
fn attend(rows: &Node, lengths: &[usize], &Shape { width, heads, .. }: &Shape) -> Node {
    let (longest, size) = (lengths.iter().copied().max().unwrap_or(0), width / heads);
    let (mut padded, mut real, mut mask) = (Vec::new(), Vec::new(), Vec::new());
    for &length in lengths {
        let start = real.len();
        real.extend((padded.len()..padded.len() + length).map(|row| row as u32));
        padded.extend((0..longest).map(|at| (start + at.min(length - 1)) as u32));
        mask.extend((0..longest).map(|at| if at < length { 0.0 } else { -1e9 }));
    }
    let rows = ops::embed(rows, &padded);
    let [queries, keys, values] = [0, 1, 2].map(|part| {
        rows.clone().narrow(1, part * width, width).reshape([lengths.len(), longest, heads, size]).swap_dims(1, 2)
    });
    let mask = Values::new(mask, longest).node(&Device::of(&rows)).reshape([lengths.len(), 1, 1, longest]);
    let weights = softmax(queries.matmul(keys.swap_dims(2, 3)) / (size as f32).sqrt() + mask, 3);
    ops::embed(&weights.matmul(values).swap_dims(1, 2).reshape([padded.len(), width]), &real)
}

/// `rows × gains + shifts`, where `moves` is a row of each.
fn moved(rows: Node, moves: &Node) -> Node {
    rows * moves.clone().narrow(0, 0, 1) + moves.clone().narrow(0, 1, 1)
}

/// `[rows, width]`: what [`Encoder::states`] gives, before it is rounded, with the layers in `leaves` in the graph.
/// `rows` has the row of each word of `posts`.
pub(crate) fn states(
    (encoder, reading): (&Encoder, &Reading),
    leaves: &BTreeMap<Part, Node>,
    (posts, rows): (&[Vec<&str>], &[usize]),
    dropout: &mut Dropout,
) -> Node {
    let (transformer, shape) = (encoder.transformer(), encoder.transformer().shape());
    let (batch, device) = (Batch::new(transformer, posts), &leaves.values().next().map(Device::of).unwrap_or_default());
    let lengths: Vec<usize> = batch.sequences.iter().map(Vec::len).collect();
    let is_frozen = |layer: &usize| !leaves.contains_key(&Part::Encoder(*layer, Weight::Bias(Product::Mix)));
    let (frozen, mut outputs) = ((0..shape.layers).take_while(is_frozen).count(), Vec::new());
    let start = transformer.run(&batch.sequences, frozen, |_, probe, values| {
        outputs.extend(
            (probe == jerga_encoder::Probe::Output).then(|| Values::new(values.to_vec(), shape.width).node(device)),
        );
    });
    let (mut states, rate) =
        (Values::new(start, shape.width).node(device), if dropout.rate > 0.0 { DROPOUT } else { 0.0 });
    for layer in frozen..shape.layers {
        let leaf = |weight| &leaves[&Part::Encoder(layer, weight)];
        let apply = |product, input: &Node| {
            ops::linear(input, leaf(Weight::Matrix(product)), Some(leaf(Weight::Bias(product))))
        };
        let mut finish = |product, input: Node, skipped: Node| {
            let sum = dropout.at(rate, apply(product, &input)) + skipped;
            let centred = sum.clone() - sum.mean_dim(1);
            let deviation = ((centred.clone() * centred.clone()).mean_dim(1) + shape.epsilon).sqrt();
            moved(centred / deviation, leaf(Weight::Norm(product)))
        };
        states = finish(Product::Mix, attend(&apply(Product::Attend, &states), &lengths, shape), states.clone());
        states = finish(Product::Contract, ops::gelu(apply(Product::Expand, &states)), states.clone());
        outputs.push(states.clone());
    }
    let pieces: usize = lengths.iter().sum();
    let mut pooling = vec![0.0; rows.len() * pieces];
    for (row, word) in rows.iter().zip(&batch.words) {
        let pooled = reading.pooled(word);
        pooled.iter().for_each(|piece| pooling[row * pieces + piece] = 1.0 / pooled.len() as f32);
    }
    let pooling = Values::new(pooling, pieces).node(device);
    let standard = |&layer: &usize| {
        let moves = transformer.standard(layer - 1).expect("an encoder is calibrated before it is trained");
        moved(outputs[layer - 1].clone(), &Values::new(moves.to_vec(), shape.width).node(device))
    };
    let group = |layers: &Vec<usize>| {
        let sum = layers[1..].iter().map(standard).fold(standard(&layers[0]), |sum, layer| sum + layer);
        ops::linear(&pooling, &sum, None) / layers.len() as f32
    };
    Tensor::cat(reading.layers.iter().map(group).collect(), 1).clamp(-127.0 * Reading::STEP, 127.0 * Reading::STEP)
}

/// What `Transformer::states` gives, but from the `weights` of all the layers, wherever they are.
pub(crate) fn frozen_states(encoder: (&Encoder, &Reading), weights: &Matrices, posts: &[Vec<&str>]) -> Vec<u8> {
    let leaves = weights.iter().map(|(&part, matrix)| (part, matrix.clone().autodiff())).collect();
    let (rows, mut bytes) = (Vec::from_iter(0..posts.iter().map(Vec::len).sum()), Vec::new());
    let states = states(encoder, &leaves, (posts, &rows), &mut Dropout::none());
    jerga_kernels::round(Values::of(&states).data(), Reading::STEP, &mut bytes);
    bytes
}
