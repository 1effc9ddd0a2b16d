//! Multi-head self-attention on the CPU, with no padding and no terms for positions.

use std::ops::Range;

use jerga_kernels::{Matrix, dot, matmul, softmax};
use rayon::prelude::*;

use super::{Node, Values, fused};

/// How a row's query, key and value are cut into heads.
#[derive(Clone, Copy)]
pub(crate) struct Heads {
    pub(crate) count: usize,
    pub(crate) width: usize,
    /// What a score is multiplied by.
    pub(crate) scale: f32,
}

impl Heads {
    /// The columns of a `head` in the `part`th of a query, a key and a value.
    fn columns(self, part: usize, head: usize) -> Range<usize> {
        let start = (part * self.count + head) * self.width;
        start..start + self.width
    }

    /// The queries, keys and values of a `head` in one sequence's `rows`.
    fn parts(self, rows: &[f32], head: usize) -> [Matrix<'_>; 3] {
        [0, 1, 2].map(|part| Matrix::new(rows, 3 * self.count * self.width).columns(self.columns(part, head)))
    }

    /// Sets the `output` of one sequence, and gives each head's `[length, length]` weights.
    fn forward(self, rows: &[f32], output: &mut [f32]) -> Vec<Vec<f32>> {
        let width = self.count * self.width;
        let length = output.len() / width;
        let of_head = |head| {
            let [queries, keys, values] = self.parts(rows, head);
            let mut weights = matmul(queries, keys.transposed(), None);
            weights.iter_mut().for_each(|score| *score *= self.scale);
            weights.chunks_mut(length).for_each(softmax);
            set_columns(output, width, self.columns(0, head), &matmul(Matrix::new(&weights, length), values, None));
            weights
        };
        (0..self.count).map(of_head).collect()
    }

    /// Sets the gradient of one sequence's `rows`, from that of its output.
    fn backward(self, rows: &[f32], weights: &[Vec<f32>], gradient: &[f32], rows_gradient: &mut [f32]) {
        let width = self.count * self.width;
        let length = gradient.len() / width;
        for (head, weights) in weights.iter().enumerate() {
            let [queries, keys, values] = self.parts(rows, head);
            let gradient = Matrix::new(gradient, width).columns(self.columns(0, head));
            let mut scores_gradient = matmul(gradient, values.transposed(), None);
            for (gradient, weights) in scores_gradient.chunks_mut(length).zip(weights.chunks(length)) {
                let mean = dot(gradient, weights);
                gradient
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(value, weight)| *value = self.scale * weight * (*value - mean));
            }
            let scores_gradient = Matrix::new(&scores_gradient, length);
            let parts = [
                matmul(scores_gradient, keys, None),
                matmul(scores_gradient.transposed(), queries, None),
                matmul(Matrix::new(weights, length).transposed(), gradient, None),
            ];
            for (part, values) in parts.iter().enumerate() {
                set_columns(rows_gradient, 3 * width, self.columns(part, head), values);
            }
        }
    }
}

fn set_columns(rows: &mut [f32], width: usize, columns: Range<usize>, values: &[f32]) {
    for (row, values) in rows.chunks_mut(width).zip(values.chunks(columns.len())) {
        row[columns.clone()].copy_from_slice(values);
    }
}

/// The rows of each sequence, which are `width` long.
fn sequences<'a>(mut rows: &'a [f32], lengths: &[usize], width: usize) -> Vec<&'a [f32]> {
    lengths.iter().filter_map(|length| rows.split_off(..length * width)).collect()
}

fn sequences_mut<'a>(mut rows: &'a mut [f32], lengths: &[usize], width: usize) -> Vec<&'a mut [f32]> {
    lengths.iter().filter_map(|length| rows.split_off_mut(..length * width)).collect()
}

/// Attention within sequences of these `lengths`. Each of the `rows` is a query, a key and a value.
pub(crate) fn attention(rows: &Node, lengths: &[usize], heads: Heads) -> Node {
    let width = heads.count * heads.width;
    let lengths = lengths.to_vec();
    fused([Some(rows)], |[rows]| {
        let mut output = vec![0.0; rows.rows() * width];
        let jobs = (sequences(rows.data(), &lengths, 3 * width), sequences_mut(&mut output, &lengths, width));
        let weights: Vec<_> = jobs.into_par_iter().map(|(rows, output)| heads.forward(rows, output)).collect();
        let backward = move |gradient: &Values| {
            let mut rows_gradient = vec![0.0; rows.data().len()];
            let jobs = (
                sequences(rows.data(), &lengths, 3 * width),
                &weights,
                sequences(gradient.data(), &lengths, width),
                sequences_mut(&mut rows_gradient, &lengths, 3 * width),
            );
            jobs.into_par_iter()
                .for_each(|(rows, weights, gradient, out)| heads.backward(rows, weights, gradient, out));
            [Some(rows_gradient)]
        };
        (Values::new(output, width), Box::new(backward))
    })
}
