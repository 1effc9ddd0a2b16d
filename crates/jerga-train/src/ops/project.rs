//! Matrix products.

use std::ops::Range;

use jerga_kernels::{Matrix, add_scaled, dot, matmul};

use super::{Node, Values, fused};
use crate::Device;

/// The columns of a word's vector.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    /// Where each source is. Any columns after the last are outside the attention.
    pub(crate) ranges: Vec<Range<usize>>,
    /// How many of the first columns are fixed vectors, which need no gradient.
    pub(crate) frozen: usize,
}

/// `input · weights + bias`
pub(crate) fn linear(input: &Node, weights: &Node, bias: Option<&Node>) -> Node {
    project(input, &Sources::default(), None, weights, bias)
}

/// `input · weights + bias`, with each of the `sources` scaled by its column of `scales`.
///
/// The gradient of a scale comes from its source's own share of the product. So the widest
/// product of the backward pass, that into the fixed vectors, is never made.
pub(crate) fn project(
    input: &Node,
    sources: &Sources,
    scales: Option<&Node>,
    weights: &Node,
    bias: Option<&Node>,
) -> Node {
    if !Device::of(input).is_cpu() {
        return project_plainly(input, sources, scales, weights, bias);
    }
    let (ranges, frozen, has_bias) =
        (scales.map(|_| sources.ranges.clone()).unwrap_or_default(), sources.frozen, bias.is_some());
    fused([Some(input), scales, Some(weights), bias], |[input, scales, weights, bias]| {
        let (depth, width) = (input.columns(), weights.columns());
        let share = |range: Range<usize>, bias| {
            matmul(input.matrix().columns(range.clone()), weights.matrix().rows(range), bias)
        };
        let mut output = share(ranges.last().map_or(0, |last| last.end)..depth, has_bias.then(|| bias.data()));
        let shares: Vec<Vec<f32>> = ranges.iter().map(|range| share(range.clone(), None)).collect();
        for (row, output) in output.chunks_mut(width).enumerate() {
            for (source, share) in shares.iter().enumerate() {
                add_scaled(output, scales.data()[row * shares.len() + source], &share[row * width..][..width]);
            }
        }
        let pullback = move |gradient: &Values| {
            let scale = |values: &mut [f32]| {
                for (row, scales) in values.chunks_mut(depth).zip(scales.data().chunks(ranges.len().max(1))) {
                    ranges
                        .iter()
                        .zip(scales)
                        .for_each(|(range, scale)| row[range.clone()].iter_mut().for_each(|value| *value *= scale));
                }
            };
            let mut of_input = matmul(gradient.matrix(), weights.matrix().rows(frozen..depth).transposed(), None);
            if frozen > 0 {
                let narrow = std::mem::replace(&mut of_input, vec![0.0; input.data().len()]);
                of_input
                    .chunks_mut(depth)
                    .zip(narrow.chunks((depth - frozen).max(1)))
                    .for_each(|(row, part)| row[frozen..].copy_from_slice(part));
            }
            scale(&mut of_input);
            let mut scaled = input;
            if !ranges.is_empty() {
                scale(scaled.data_mut());
            }
            let of_weights = matmul(Matrix::new(scaled.data(), depth).transposed(), gradient.matrix(), None);
            let rows = || gradient.data().chunks(width).enumerate();
            let of_scales = rows().flat_map(|(row, gradient)| {
                shares.iter().map(move |share| dot(gradient, &share[row * width..][..width]))
            });
            let of_bias = has_bias.then(|| {
                let mut sum = vec![0.0; width];
                rows().for_each(|(_, row)| add_scaled(&mut sum, 1.0, row));
                sum
            });
            [Some(of_input), (!shares.is_empty()).then(|| of_scales.collect()), Some(of_weights), of_bias]
        };
        (Values::new(output, width), Box::new(pullback))
    })
}

/// [`project`] in plain tensors.
pub(super) fn project_plainly(
    input: &Node,
    sources: &Sources,
    scales: Option<&Node>,
    weights: &Node,
    bias: Option<&Node>,
) -> Node {
    let scaled = |scales: &Node| {
        let columns = |range: Range<usize>| input.clone().narrow(1, range.start, range.len());
        let rest = sources.ranges.last().map_or(0, |last| last.end)..input.dims()[1];
        let ranges = sources.ranges.iter().cloned().enumerate();
        let blocks = ranges.map(|(source, range)| columns(range) * scales.clone().narrow(1, source, 1));
        Node::cat(blocks.chain((!rest.is_empty()).then(|| columns(rest))).collect(), 1)
    };
    let product = scales.map_or_else(|| input.clone(), scaled).matmul(weights.clone());
    bias.into_iter().fold(product, |product, bias| product + bias.clone())
}
