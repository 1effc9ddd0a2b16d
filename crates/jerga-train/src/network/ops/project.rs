//! Matrix multiplication.

use std::ops::Range;

use jerga_kernels::{add_scaled, dot, matmul};

use super::{Node, Values, fused};
use crate::Device;

/// The columns of a word's vector.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    /// Those that each attention weight scales. Any after the last block are outside the attention.
    pub(crate) blocks: Vec<Range<usize>>,
    /// How many of the first columns are constants, which need no gradient.
    pub(crate) frozen: usize,
}

impl Columns {
    fn unscaled(&self, width: usize) -> Range<usize> {
        self.blocks.last().map_or(0, |last| last.end)..width
    }

    /// Multiplies each block of each of the `rows` by its column of `scales`.
    fn scale(&self, rows: &mut [f32], width: usize, scales: &[f32]) {
        for (row, scales) in rows.chunks_mut(width).zip(scales.chunks(self.blocks.len().max(1))) {
            for (block, scale) in self.blocks.iter().zip(scales) {
                row[block.clone()].iter_mut().for_each(|value| *value *= scale);
            }
        }
    }

    /// The gradient of the input of a product with `weights`, which is zero in the frozen columns.
    fn input_gradient(&self, gradient: &Values, weights: &Values) -> Vec<f32> {
        let width = weights.rows();
        let trained = matmul(gradient.matrix(), weights.matrix().rows(self.frozen..width).transposed(), None);
        if self.frozen == 0 {
            return trained;
        }
        let mut whole = vec![0.0; gradient.rows() * width];
        for (row, trained) in whole.chunks_mut(width).zip(trained.chunks((width - self.frozen).max(1))) {
            row[self.frozen..].copy_from_slice(trained);
        }
        whole
    }
}

/// `input · weights + bias`
pub(crate) fn linear(input: &Node, weights: &Node, bias: Option<&Node>) -> Node {
    project(input, &Columns::default(), None, weights, bias)
}

/// `input · weights`, for an input that needs no gradient.
pub(crate) fn linear_of_constant(input: &Node, weights: &Node) -> Node {
    project(input, &Columns { blocks: Vec::new(), frozen: input.dims()[1] }, None, weights, None)
}

/// `input · weights + bias`, with each block of the `columns` scaled by its column of `scales`.
///
/// The gradient of a scale comes from its block's own contribution to the product. So the widest
/// multiplication of the backward pass, that into the fixed vectors, is never made.
pub(crate) fn project(
    input: &Node,
    columns: &Columns,
    scales: Option<&Node>,
    weights: &Node,
    bias: Option<&Node>,
) -> Node {
    if !Device::of(input).is_cpu() {
        return project_unfused(input, columns, scales, weights, bias);
    }
    let has_scales = scales.is_some();
    let has_bias = bias.is_some();
    let columns = Columns { blocks: if has_scales { columns.blocks.clone() } else { Vec::new() }, ..*columns };
    fused([Some(input), scales, Some(weights), bias], |[mut input, scales, weights, bias]| {
        let input_width = input.columns();
        let width = weights.columns();
        let product = |range: Range<usize>, bias| {
            matmul(input.matrix().columns(range.clone()), weights.matrix().rows(range), bias)
        };
        let mut output = product(columns.unscaled(input_width), has_bias.then(|| bias.data()));
        let contributions: Vec<Vec<f32>> = columns.blocks.iter().map(|block| product(block.clone(), None)).collect();
        for (row, output) in output.chunks_mut(width).enumerate() {
            for (block, contribution) in contributions.iter().enumerate() {
                add_scaled(
                    output,
                    scales.data()[row * contributions.len() + block],
                    &contribution[row * width..][..width],
                );
            }
        }
        let backward = move |gradient: &Values| {
            let mut input_gradient = columns.input_gradient(gradient, &weights);
            if has_scales {
                columns.scale(&mut input_gradient, input_width, scales.data());
                columns.scale(input.data_mut(), input_width, scales.data());
            }
            let weights_gradient = matmul(input.matrix().transposed(), gradient.matrix(), None);
            let scales_gradient = gradient.data().chunks(width).enumerate().flat_map(|(row, gradient)| {
                contributions.iter().map(move |contribution| dot(gradient, &contribution[row * width..][..width]))
            });
            let bias_gradient = has_bias.then(|| {
                let mut sum = vec![0.0; width];
                gradient.data().chunks(width).for_each(|row| add_scaled(&mut sum, 1.0, row));
                sum
            });
            [Some(input_gradient), has_scales.then(|| scales_gradient.collect()), Some(weights_gradient), bias_gradient]
        };
        (Values::new(output, width), Box::new(backward))
    })
}

/// [`project`] in plain tensors.
pub(super) fn project_unfused(
    input: &Node,
    columns: &Columns,
    scales: Option<&Node>,
    weights: &Node,
    bias: Option<&Node>,
) -> Node {
    let scaled = |scales: &Node| {
        let slice = |range: Range<usize>| input.clone().narrow(1, range.start, range.len());
        let blocks = columns.blocks.iter().cloned().enumerate();
        let blocks = blocks.map(|(number, block)| slice(block) * scales.clone().narrow(1, number, 1));
        let rest = columns.unscaled(input.dims()[1]);
        Node::cat(blocks.chain((!rest.is_empty()).then(|| slice(rest))).collect(), 1)
    };
    let product = scales.map_or_else(|| input.clone(), scaled).matmul(weights.clone());
    bias.into_iter().fold(product, |product, bias| product + bias.clone())
}
