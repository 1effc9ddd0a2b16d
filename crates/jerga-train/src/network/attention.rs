//! A transformer's self-attention in Burn's graph. `attention.rs` of `jerga-encoder` does the same for tagging.

use burn_tensor::Tensor;
use burn_tensor::activation::softmax;
use jerga_encoder::{Positions, Shape, Transformer};

use super::ops::{self, Heads, Node, Values};
use crate::Device;

/// The score of a key that a query does not see.
const HIDDEN: f32 = -1e9;

/// `[sequences, heads, length, head width]`, turned by `angles` for each position and pair of columns.
fn rotated(heads: Tensor<4>, angles: &[f32], device: &Device) -> Tensor<4> {
    let [_, _, length, width] = heads.dims();
    let half = width / 2;
    let table = |of: fn(f32) -> f32| {
        Values::new(angles.iter().copied().map(of).collect(), half).node(device).reshape([1, 1, length, half])
    };
    let [sin, cos] = [table(f32::sin), table(f32::cos)];
    let [first, second] = [0, half].map(|start| heads.clone().narrow(3, start, half));
    Tensor::cat(vec![first.clone() * cos.clone() - second.clone() * sin.clone(), second * cos + first * sin], 3)
}

/// `[sequences, heads, length, length]`: each of `pieces` times the rows of `table` that `rows` gives it.
fn relative_scores(pieces: &Tensor<4>, table: &[f32], rows: impl Iterator<Item = usize>, device: &Device) -> Tensor<4> {
    let [sequences, heads, length, width] = pieces.dims();
    let count = table.len() / (heads * width);
    let table =
        Values::new(table.to_vec(), heads * width).node(device).reshape([1, count, heads, width]).permute([0, 2, 3, 1]);
    let rows = Values::new(rows.map(|row| row as f32).collect(), length).node(device).reshape([1, 1, length, length]);
    pieces.clone().matmul(table).gather(3, rows.expand([sequences, heads, length, length]).int())
}

/// Self-attention over `rows` of a query, a key and a value, for sequences of these `lengths`.
pub(super) fn self_attention(rows: &Node, lengths: &[usize], transformer: &Transformer, layer: usize) -> Node {
    let &Shape { width, heads, position_encoding: positions, .. } = transformer.shape();
    let device = &Device::of(rows);
    let longest = lengths.iter().copied().max().unwrap_or(0);
    let head_width = transformer.shape().head_width();
    if device.is_cpu() && positions == Positions::Absolute {
        let heads = Heads { count: heads, width: head_width, scale: positions.score_scale(head_width) };
        return ops::attention(rows, lengths, heads);
    }
    // Each sequence is padded with copies of its last row, which the mask hides.
    let mut padded_rows = Vec::new();
    let mut real_rows = Vec::new();
    let mut mask = Vec::new();
    for &length in lengths {
        let start = real_rows.len();
        real_rows.extend((padded_rows.len()..padded_rows.len() + length).map(|row| row as u32));
        padded_rows.extend((0..longest).map(|at| (start + at.min(length - 1)) as u32));
        mask.extend((0..longest).map(|at| if at < length { 0.0 } else { HIDDEN }));
    }
    let padded = ops::embed(rows, &padded_rows);
    let [mut queries, mut keys, values] = [0, 1, 2].map(|part| {
        padded
            .clone()
            .narrow(1, part * width, width)
            .reshape([lengths.len(), longest, heads, head_width])
            .swap_dims(1, 2)
    });
    if let Some(angles) = positions.angles(layer, longest, head_width) {
        [queries, keys] = [queries, keys].map(|heads| rotated(heads, &angles, device));
    }
    let mut scores = queries.clone().matmul(keys.clone().swap_dims(2, 3));
    let tables = transformer.relative_tables(layer);
    let table_rows = positions.relative_rows(longest);
    if let Some(table) = &tables.keys {
        scores = scores + relative_scores(&queries, table, table_rows.iter().copied(), device);
    }
    if let Some(table) = &tables.queries {
        let by_key = (0..table_rows.len()).map(|at| table_rows[at % longest * longest + at / longest]);
        scores = scores + relative_scores(&keys, table, by_key, device).swap_dims(2, 3);
    }
    scores = scores * positions.score_scale(head_width)
        + Values::new(mask, longest).node(device).reshape([lengths.len(), 1, 1, longest]);
    if let Some(reach) = positions.reach(layer) {
        let far =
            (0..longest * longest).map(|at| if (at / longest).abs_diff(at % longest) > reach { HIDDEN } else { 0.0 });
        scores = scores + Values::new(far.collect(), longest).node(device).reshape([1, 1, longest, longest]);
    }
    let weights = softmax(scores, 3);
    ops::embed(&weights.matmul(values).swap_dims(1, 2).reshape([padded_rows.len(), width]), &real_rows)
}
