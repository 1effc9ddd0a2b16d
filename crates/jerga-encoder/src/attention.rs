//! Multi-head self-attention, with any of the [`Positions`](crate::Positions).

use std::borrow::Cow;

use jerga_kernels::attention::Head;
use jerga_kernels::{Matrix, matmul};

use crate::{RelativeTables, Shape};

/// Turns the query and the key in each of a sequence's `rows` by the `angles` of its position.
fn rotate(rows: &mut [f32], angles: &[f32], shape: &Shape) {
    let half = shape.head_width() / 2;
    for (row, angles) in rows.chunks_mut(3 * shape.width).zip(angles.chunks(half)) {
        let turns: Vec<(f32, f32)> = angles.iter().map(|angle| angle.sin_cos()).collect();
        for head in row[..2 * shape.width].chunks_mut(2 * half) {
            let (firsts, seconds) = head.split_at_mut(half);
            for ((first, second), (sin, cos)) in firsts.iter_mut().zip(seconds).zip(&turns) {
                (*first, *second) = (*first * cos - *second * sin, *second * cos + *first * sin);
            }
        }
    }
}

/// `[keys, queries]`: minus infinity where a key is further from the query than `reach`, and 0 elsewhere.
fn mask(length: usize, reach: usize) -> Vec<f32> {
    let is_seen = |at: usize| (at / length).abs_diff(at % length) <= reach;
    (0..length * length).map(|at| if is_seen(at) { 0.0 } else { f32::NEG_INFINITY }).collect()
}

/// The attention of one `layer` within one sequence. Each of its `rows` is a query, a key and a value.
pub(crate) fn attend(rows: &mut [f32], layer: usize, shape: &Shape, tables: &RelativeTables, output: &mut [f32]) {
    let &Shape { width, position_encoding: positions, .. } = shape;
    let stride = 3 * width;
    let length = rows.len() / stride;
    let size = shape.head_width();
    if let Some(angles) = positions.angles(layer, length, size) {
        rotate(rows, &angles, shape);
    }
    let mask = positions.reach(layer).map(|reach| mask(length, reach));
    let relative_rows = positions.relative_rows(length);
    // A short sequence needs only the middle of a table.
    let used =
        relative_rows.iter().min().map_or(0, |&first| first)..relative_rows.iter().max().map_or(0, |last| last + 1);
    let scale = positions.score_scale(size);
    for column in (0..width).step_by(size) {
        let mut bias = mask.as_deref().map(Cow::from);
        for (table, start, is_by_query) in [(&tables.keys, column, true), (&tables.queries, width + column, false)] {
            let Some(table) = table else { continue };
            let table = Matrix::new(table, width).rows(used.clone()).columns(column..column + size);
            let products = matmul(Matrix::new(rows, stride).columns(start..start + size), table.transposed(), None);
            let bias = bias.get_or_insert_with(|| vec![0.0; length * length].into()).to_mut();
            for (at, row) in relative_rows.iter().enumerate() {
                let (query, key) = (at / length, at % length);
                let piece = if is_by_query { query } else { key };
                bias[key * length + query] += products[piece * used.len() + row - used.start];
            }
        }
        let [queries, keys, values] = [0, 1, 2].map(|part| &rows[part * width + column..]);
        let head = Head { queries, keys, values, stride, width: size, length, bias: bias.as_deref(), scale };
        head.attend(&mut output[column..], width);
    }
}
