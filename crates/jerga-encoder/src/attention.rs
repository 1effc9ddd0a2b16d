//! Multi-head self-attention, with any of the [`Positions`](crate::Positions).

use jerga_kernels::{Matrix, matmul, softmax};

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

/// The attention of one `layer` within one sequence. Each of its `rows` is a query, a key and a value.
pub(crate) fn attend(rows: &mut [f32], layer: usize, shape: &Shape, tables: &RelativeTables, output: &mut [f32]) {
    let &Shape { width, position_encoding: positions, .. } = shape;
    let length = rows.len() / (3 * width);
    let size = shape.head_width();
    if let Some(angles) = positions.angles(layer, length, size) {
        rotate(rows, &angles, shape);
    }
    let relative_rows = positions.relative_rows(length);
    // A short sequence needs only the middle of a table.
    let used =
        relative_rows.iter().min().map_or(0, |&first| first)..relative_rows.iter().max().map_or(0, |last| last + 1);
    let scale = positions.score_scale(size);
    let all = Matrix::new(rows, 3 * width);
    for column in (0..width).step_by(size) {
        let [queries, keys, values] =
            [0, 1, 2].map(|part| all.columns(part * width + column..part * width + column + size));
        let mut scores = matmul(queries, keys.transposed(), None);
        for (table, pieces, is_by_query) in [(&tables.keys, queries, true), (&tables.queries, keys, false)] {
            let Some(table) = table else { continue };
            let table = Matrix::new(table, width).rows(used.clone()).columns(column..column + size);
            let products = matmul(pieces, table.transposed(), None);
            for (at, (score, row)) in scores.iter_mut().zip(&relative_rows).enumerate() {
                let piece = if is_by_query { at / length } else { at % length };
                *score += products[piece * used.len() + row - used.start];
            }
        }
        scores.iter_mut().for_each(|score| *score *= scale);
        for (query, scores) in scores.chunks_mut(length).enumerate() {
            let seen = positions
                .reach(layer)
                .map_or(0..length, |reach| query.saturating_sub(reach)..length.min(query.saturating_add(reach) + 1));
            scores[..seen.start].fill(0.0);
            scores[seen.end..].fill(0.0);
            softmax(&mut scores[seen]);
        }
        let mixed = matmul(Matrix::new(&scores, length), values, None);
        for (row, part) in output.chunks_mut(width).zip(mixed.chunks(size)) {
            row[column..][..size].copy_from_slice(part);
        }
    }
}
