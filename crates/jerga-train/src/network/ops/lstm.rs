//! A whole BiLSTM layer over a ragged batch, and pooling over time.

use jerga_kernels::lstm::{BiLstm, Inputs};
use jerga_kernels::{Packing, add_scaled};

use super::{Node, Values, fused};

/// The states, `[rows, 2 hidden]`. A row's gates get the row of `table`, `[symbols, 8 hidden]`,
/// that `symbols` names, and its own row of `context`.
pub(crate) fn bilstm(
    packing: &Packing,
    table: &Node,
    symbols: &[u32],
    context: Option<&Node>,
    recurrent: &Node,
) -> Node {
    let packing = packing.clone();
    let symbols = symbols.to_vec();
    let has_context = context.is_some();
    fused([Some(table), context, Some(recurrent)], |[table, context, recurrent]| {
        let stride = table.columns();
        let table_size = table.data().len();
        let inputs =
            Inputs { table: table.data(), stride, symbols: &symbols, context: has_context.then(|| context.data()) };
        let (states, tape) = BiLstm::new(recurrent.data(), stride / 8).record(&packing, inputs);
        let backward = move |gradient: &Values| {
            let gradients = tape.backward(&packing, recurrent.data(), gradient.data());
            let mut table_gradient = vec![0.0; table_size];
            for (&symbol, row) in symbols.iter().zip(gradients.inputs.chunks(stride)) {
                add_scaled(&mut table_gradient[symbol as usize * stride..][..stride], 1.0, row);
            }
            [Some(table_gradient), has_context.then_some(gradients.inputs), Some(gradients.weights)]
        };
        (Values::new(states, stride / 4), Box::new(backward))
    })
}

/// `[sequences, width]`: each column's largest value in each sequence.
pub(crate) fn max_pool(packing: &Packing, states: &Node) -> Node {
    let packing = packing.clone();
    fused([Some(states)], |[states]| {
        let width = states.columns();
        let pooled = Values::new(packing.max_pool(states.data(), width), width);
        let largest = pooled.clone();
        let backward = move |gradient: &Values| {
            let mut states_gradient = vec![0.0; states.data().len()];
            let sequences = largest.data().chunks(width).zip(gradient.data().chunks(width));
            for (sequence, (largest, gradient)) in sequences.enumerate() {
                // Of equal values, the first takes the gradient.
                let mut unclaimed = gradient.to_vec();
                for row in packing.rows_of(sequence) {
                    let cells = states_gradient[row * width..][..width].iter_mut().zip(&states.data()[row * width..]);
                    for ((cell, state), (largest, unclaimed)) in cells.zip(largest.iter().zip(&mut unclaimed)) {
                        *cell = if state == largest { *unclaimed } else { 0.0 };
                        *unclaimed -= *cell;
                    }
                }
            }
            [Some(states_gradient)]
        };
        (pooled, Box::new(backward))
    })
}
