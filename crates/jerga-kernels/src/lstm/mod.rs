//! The recurrent half of a bidirectional LSTM layer, forwards and backwards, over a [`Packing`].
//!
//! The input's contribution to the gates comes ready-made, as [`Inputs`]. Wherever both directions
//! share a row, the left-to-right one comes first. Training uses this, and tagging [`int8`].

mod cell;
mod embedded;
pub mod int8;

use rten_simd::SimdOp;

pub use self::embedded::EmbeddedBiLstm;
use crate::{Matrix, PackedMatrix, Packing, add_scaled, matmul};

/// What the layer's input adds to the gates: `8 hidden` values for each row, the bias included.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The contributions of distinct symbols (words or characters), one every `stride` values.
    pub table: &'a [f32],
    /// See `table`.
    pub stride: usize,
    /// Each row's symbol.
    pub symbols: &'a [u32],
    /// The contribution that depends on the row's context, `[rows, 8 hidden]`.
    pub context: Option<&'a [f32]>,
}

/// A layer's recurrent weights.
#[derive(Clone)]
pub struct BiLstm {
    hidden: usize,
    weights: [PackedMatrix; 2],
}

/// What one direction keeps for the backward pass.
#[derive(Debug)]
struct Trace {
    /// `[rows, 4 hidden]`, activated.
    gates: Vec<f32>,
    /// `[rows, hidden]`: the cell and the state that each row started from.
    cells: Vec<f32>,
    states: Vec<f32>,
}

/// What a forward pass keeps for the backward pass.
#[derive(Debug)]
pub struct Tape {
    hidden: usize,
    traces: [Trace; 2],
}

/// A layer's gradients.
pub struct Gradients {
    /// Of each row's input contribution, `[rows, 8 hidden]`.
    pub inputs: Vec<f32>,
    /// Of the recurrent weights, `[2 hidden, 4 hidden]`.
    pub weights: Vec<f32>,
}

/// One direction's weights within `[2 hidden, 4 hidden]`.
fn half(weights: &[f32], hidden: usize, direction: usize) -> Matrix<'_> {
    Matrix::new(weights, 4 * hidden).rows(direction * hidden..(direction + 1) * hidden)
}

/// The time steps in the order that `direction` reads them.
fn steps(packing: &Packing, direction: usize) -> impl DoubleEndedIterator<Item = usize> {
    let count = packing.steps();
    (0..count).map(move |step| if direction == 0 { step } else { count - 1 - step })
}

/// Runs `work` for both directions at once, each on its half of every row of `rows`.
fn both<T: Send>(rows: &mut [f32], width: usize, work: impl Fn(usize, Vec<&mut [f32]>) -> T + Sync) -> [T; 2] {
    let (left, right) = rows.chunks_mut(2 * width).map(|row| row.split_at_mut(width)).unzip();
    rayon::join(|| work(0, left), || work(1, right)).into()
}

impl BiLstm {
    /// Packs `weights`, `[2 hidden, 4 hidden]`.
    pub fn new(weights: &[f32], hidden: usize) -> Self {
        Self { hidden, weights: [0, 1].map(|direction| PackedMatrix::new(half(weights, hidden, direction))) }
    }

    /// The states, `[rows, 2 hidden]`, and what the backward pass needs.
    pub fn record(&self, packing: &Packing, inputs: Inputs<'_>) -> (Vec<f32>, Tape) {
        let size = packing.rows() * self.hidden;
        let mut states = vec![0.0; 2 * size];
        let traces = both(&mut states, self.hidden, |direction, out| {
            let mut trace = Trace { gates: vec![0.0; 4 * size], cells: vec![0.0; size], states: vec![0.0; size] };
            self.scan(direction, packing, inputs, out, &mut trace);
            trace
        });
        (states, Tape { hidden: self.hidden, traces })
    }

    fn scan(
        &self,
        direction: usize,
        packing: &Packing,
        inputs: Inputs<'_>,
        mut out: Vec<&mut [f32]>,
        trace: &mut Trace,
    ) {
        let hidden = self.hidden;
        let width = 4 * self.hidden;
        // A sequence that has not started yet, going right to left, still has its zeros here.
        let mut states = vec![0.0; packing.sequences() * hidden];
        let mut cells = states.clone();
        let mut gates = Vec::new();
        for step in steps(packing, direction) {
            let rows = packing.step(step);
            let states = &mut states[..rows.len() * hidden];
            let cells = &mut cells[..rows.len() * hidden];
            trace.states[rows.start * hidden..rows.end * hidden].copy_from_slice(states);
            trace.cells[rows.start * hidden..rows.end * hidden].copy_from_slice(cells);
            self.weights[direction].apply_into(Matrix::new(states, hidden), None, &mut gates);
            let slots = gates.chunks_mut(width).zip(states.chunks_mut(hidden).zip(cells.chunks_mut(hidden)));
            for (row, (gates, (state, cell))) in rows.clone().zip(slots) {
                let symbol = inputs.symbols[row] as usize;
                add_scaled(gates, 1.0, &inputs.table[symbol * inputs.stride + direction * width..][..width]);
                if let Some(context) = inputs.context {
                    add_scaled(gates, 1.0, &context[(2 * row + direction) * width..][..width]);
                }
                cell::Forward { gates, cell, state }.dispatch();
                out[row].copy_from_slice(state);
            }
            trace.gates[rows.start * width..rows.end * width].copy_from_slice(&gates);
        }
    }
}

impl Tape {
    /// The gradients, given the `weights` of the forward pass and the `gradient` of its states.
    pub fn backward(self, packing: &Packing, weights: &[f32], gradient: &[f32]) -> Gradients {
        let hidden = self.hidden;
        let unwind = |direction: usize, mut trace: Trace| {
            trace.unwind(
                direction,
                packing,
                &PackedMatrix::new(half(weights, hidden, direction).transposed()),
                gradient,
            );
            let states = Matrix::new(&trace.states, hidden).transposed();
            (matmul(states, Matrix::new(&trace.gates, 4 * hidden), None), trace.gates)
        };
        let [left, right] = self.traces;
        let (left, right) = rayon::join(|| unwind(0, left), || unwind(1, right));
        let mut inputs = Vec::with_capacity(2 * left.1.len());
        for (left, right) in left.1.chunks(4 * hidden).zip(right.1.chunks(4 * hidden)) {
            inputs.extend_from_slice(left);
            inputs.extend_from_slice(right);
        }
        Gradients { inputs, weights: [left.0, right.0].concat() }
    }
}

impl Trace {
    /// Replaces the gates by their gradients, from the last step read to the first.
    fn unwind(&mut self, direction: usize, packing: &Packing, transposed: &PackedMatrix, gradient: &[f32]) {
        let hidden = transposed.columns();
        let mut cell_gradients = vec![0.0; packing.sequences() * hidden];
        let mut state_gradients = Vec::new();
        for step in steps(packing, direction).rev() {
            let rows = packing.step(step);
            // A sequence whose last step this is has no gradient from a later one.
            state_gradients.resize(rows.len() * hidden, 0.0);
            let gates = &mut self.gates[rows.start * 4 * hidden..rows.end * 4 * hidden];
            let slots = gates
                .chunks_mut(4 * hidden)
                .zip(state_gradients.chunks_mut(hidden).zip(cell_gradients.chunks_mut(hidden)));
            for (row, (gates, (state_gradient, cell_gradient))) in rows.zip(slots) {
                add_scaled(state_gradient, 1.0, &gradient[(2 * row + direction) * hidden..][..hidden]);
                let previous_cell = &self.cells[row * hidden..][..hidden];
                cell::Backward { gates, previous_cell, state_gradient, cell_gradient }.dispatch();
            }
            transposed.apply_into(Matrix::new(gates, 4 * hidden), None, &mut state_gradients);
        }
    }
}
