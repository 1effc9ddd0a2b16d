//! A stack of BiLSTM layers in int8, for tagging.
//!
//! A state lies between -1 and 1, so one fixed grid rounds them all. Each time step is one int8 matrix multiplication, of the lower layers' states
//! and the layer's own last state. Its columns are [arranged](arrange) so that each panel holds all four gates of some
//! units, which are updated at once: the gates never go to memory.

use super::steps;
use crate::quantized::{Grid, PANEL, largest_byte, nearest};
use crate::vector::{prefetch, vectorized, within};
use crate::{Packing, QuantizedMatrix};

/// The units that one panel holds the gates of.
const UNITS: usize = PANEL / 4;

/// The value of 1 in [fixed point](to_fixed_point). Values reach to ±64, and a gate is all but shut or open at ±10.
const FIXED_POINT_STEP: f32 = 1.0 / 512.0;

/// What an input adds to a gate, in 16 bits.
#[inline(always)]
pub fn to_fixed_point(value: f32) -> i16 {
    nearest(value / FIXED_POINT_STEP, -32767.0, 32767.0) as i16
}

/// `rows` of `8 hidden` values each, with their columns in the order of [`BiLstm::gates`]. Zeros fill each direction's
/// last panel.
pub fn arrange(rows: &[f32], hidden: usize) -> Vec<f32> {
    let mut arranged = Vec::with_capacity(rows.len() / hidden * hidden.next_multiple_of(UNITS));
    for direction in rows.chunks(4 * hidden) {
        for first in (0..hidden).step_by(UNITS) {
            for gate in direction.chunks(hidden) {
                arranged.extend_from_slice(&gate[first..hidden.min(first + UNITS)]);
                arranged.resize(arranged.len().next_multiple_of(UNITS), 0.0);
            }
        }
    }
    arranged
}

/// What a layer's input adds to the gates, [arranged](arrange), the bias included.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The [fixed-point](to_fixed_point) contributions of distinct symbols (words or characters), one every `stride` values.
    pub table: &'a [i16],
    /// See `table`.
    pub stride: usize,
    /// Each row's symbol.
    pub symbols: &'a [u32],
    /// The contribution that depends on the row's context, `[rows, gates]`.
    pub context: Option<&'a [f32]>,
}

/// The grid that all states are rounded to.
fn state_grid() -> Grid {
    let reach = largest_byte() / 2;
    Grid { step: 1.0 / f32::from(reach), zero: reach }
}

/// The states of all layers side by side, the lowest first, for each row of a batch.
pub struct States<'a> {
    packing: &'a Packing,
    bytes: Vec<u8>,
    width: usize,
    /// The columns of the last layer that has run.
    top: std::ops::Range<usize>,
    grid: Grid,
}

impl<'a> States<'a> {
    /// Room for layers whose [widths](BiLstm::width) add up to `width`.
    pub fn new(packing: &'a Packing, width: usize) -> Self {
        Self { packing, bytes: vec![0; packing.rows() * width], width, top: 0..0, grid: state_grid() }
    }

    /// `[rows, width]`
    pub fn to_floats(&self) -> Vec<f32> {
        self.bytes.iter().map(|&byte| (f32::from(byte) - f32::from(self.grid.zero)) * self.grid.step).collect()
    }

    /// The top layer's states, through a ReLU if asked, times `weights`.
    pub fn project(&self, weights: &QuantizedMatrix, relu: bool) -> Vec<f32> {
        let mut left = vec![0; self.packing.rows() * weights.stride()];
        let least = if relu { self.grid.zero } else { 0 };
        for (left, row) in left.chunks_mut(weights.stride()).zip(self.bytes.chunks(self.width)) {
            left.iter_mut().zip(&row[self.top.clone()]).for_each(|(left, &byte)| *left = byte.max(least));
        }
        weights.product(&left, |_| self.grid, &vec![0.0; weights.columns()], |value| value)
    }
}

/// One layer.
pub struct BiLstm {
    hidden: usize,
    weights: [QuantizedMatrix; 2],
    /// For each direction and panel: from a sum of products to what it adds to a gate, in fixed point.
    scales: [Vec<[f32; PANEL]>; 2],
}

impl BiLstm {
    /// Quantises the weights of the layers below, `[their widths, 8 hidden]`, and its own, `[2 hidden, 4 hidden]`.
    pub fn new(lower: &[f32], recurrent: &[f32], hidden: usize) -> Self {
        let weights = [0, 1].map(|direction| {
            let lower = lower.chunks(4 * hidden).skip(direction).step_by(2);
            let own = &recurrent[direction * 4 * hidden * hidden..][..4 * hidden * hidden];
            let rows = arrange(&lower.chain([own]).collect::<Vec<_>>().concat(), hidden);
            QuantizedMatrix::from_floats(&rows, 4 * hidden.next_multiple_of(UNITS))
        });
        let factor = state_grid().step / FIXED_POINT_STEP;
        let scaled = |scales: &[f32; PANEL]| scales.map(|scale| scale * factor);
        let scales = weights.each_ref().map(|weights| weights.scales().iter().map(scaled).collect());
        Self { hidden, weights, scales }
    }

    /// The size of both directions' states.
    pub fn width(&self) -> usize {
        2 * self.hidden
    }

    /// The size of both directions' gates, as [`arrange`] lays them out.
    pub fn gates(&self) -> usize {
        2 * self.weights[0].columns()
    }

    /// Adds its states to those of the layers below.
    pub fn run(&self, inputs: Inputs<'_>, states: &mut States<'_>) {
        let packing = states.packing;
        let grid = states.grid;
        let below = states.top.end;
        let panels = self.gates() / 2 / PANEL;
        let stride = self.weights[0].stride();
        let table = inputs.table.as_chunks::<PANEL>().0;
        let mut outputs = vec![[0.0; UNITS]; packing.sequences() * panels];
        let mut next = vec![0; outputs.len() * UNITS];
        for (direction, (weights, scales)) in self.weights.iter().zip(&self.scales).enumerate() {
            // A sequence that has not started yet, going right to left, still has its zeros here.
            let mut left = vec![grid.zero; packing.sequences() * stride];
            let mut cells = vec![[0.0; UNITS]; outputs.len()];
            let contributions =
                |symbol: u32, panel| &table[symbol as usize * (inputs.stride / PANEL) + direction * panels + panel];
            let mut steps = steps(packing, direction).map(|step| packing.step(step)).peekable();
            while let Some(rows) = steps.next() {
                let symbols = &inputs.symbols[rows.clone()];
                let coming = &inputs.symbols[steps.peek().cloned().unwrap_or(0..0)];
                for (row, left) in rows.clone().zip(left.chunks_mut(stride)).filter(|_| below > 0) {
                    left[..below].copy_from_slice(&states.bytes[row * states.width..][..below]);
                }
                weights.multiply(
                    &left[..rows.len() * stride],
                    |_| grid.zero,
                    #[inline(always)]
                    |slot, panel, mut gates| {
                        // The table is far larger than the caches.
                        coming.get(slot).into_iter().for_each(|&symbol| prefetch(contributions(symbol, panel)));
                        let at = slot * panels + panel;
                        let (scales, contributions) = (&scales[panel], contributions(symbols[slot], panel));
                        for column in 0..PANEL {
                            gates[column] = gates[column].mul_add(scales[column], f32::from(contributions[column]));
                        }
                        if let Some(context) = inputs.context {
                            let context =
                                &context.as_chunks::<PANEL>().0[(2 * (rows.start + slot) + direction) * panels + panel];
                            for (gate, contribution) in gates.iter_mut().zip(context) {
                                *gate = contribution.mul_add(1.0 / FIXED_POINT_STEP, *gate);
                            }
                        }
                        (cells[at], outputs[at]) = update(gates, cells[at]);
                    },
                );
                set_states(
                    &mut next[..rows.len() * panels * UNITS],
                    cells.as_flattened(),
                    outputs.as_flattened(),
                    grid,
                );
                for (row, (left, next)) in rows.zip(left.chunks_mut(stride).zip(next.chunks(panels * UNITS))) {
                    let next = &next[..self.hidden];
                    left[below..][..self.hidden].copy_from_slice(next);
                    states.bytes[row * states.width + below + direction * self.hidden..][..self.hidden]
                        .copy_from_slice(next);
                }
            }
        }
        states.top = below..below + self.width();
    }
}

/// `factor × above / below`
struct Fraction {
    factor: f32,
    above: f32,
    below: f32,
}

impl Fraction {
    /// The numerator of this fraction plus 1.
    #[inline(always)]
    fn above_plus_one(&self) -> f32 {
        self.above.mul_add(self.factor, self.below)
    }
}

/// The hyperbolic tangent of `x / one`, within 1.1e-3, which is a small part of a state's step. It is the minimax fit of a cubic
/// over a quartic, and takes no exponential. `one` is a constant, so it costs nothing.
#[inline(always)]
fn tanh(x: f32, one: f32) -> Fraction {
    let x = within(x, -3.5888 * one, 3.5888 * one);
    let square = x * x;
    let unit = one * one;
    Fraction {
        factor: 11.473_542 * one,
        above: x * (square + 10.850_345 * unit),
        below: (square + 53.434_386 * unit).mul_add(square, 124.061_94 * unit * unit),
    }
}

/// The next cells of a panel's units and twice their output gates, from their `gates` in fixed point. A sigmoid is
/// `(tanh(x / 2) + 1) / 2`.
#[inline(always)]
fn update(gates: [f32; PANEL], mut cells: [f32; UNITS]) -> ([f32; UNITS], [f32; UNITS]) {
    const ONE: f32 = 1.0 / FIXED_POINT_STEP;
    let mut outputs = [0.0; UNITS];
    for unit in 0..UNITS {
        let input = tanh(gates[unit], 2.0 * ONE);
        let forget = tanh(gates[UNITS + unit], 2.0 * ONE);
        let new = tanh(gates[2 * UNITS + unit], ONE);
        let output = tanh(gates[3 * UNITS + unit], 2.0 * ONE);
        // Division is slow, so fractions are multiplied first.
        let added = input.above_plus_one() * new.above / (input.below * new.below);
        let kept = forget.above_plus_one() * cells[unit] / forget.below;
        cells[unit] = 0.5 * added.mul_add(new.factor, kept);
        outputs[unit] = output.above_plus_one() / output.below;
    }
    (cells, outputs)
}

/// Sets `states` from what [`update`] gave. In one pass with that, the chain of dependent steps would keep the core waiting.
fn set_states(states: &mut [u8], cells: &[f32], outputs: &[f32], grid: Grid) {
    let reach = f32::from(grid.zero);
    vectorized(
        #[inline(always)]
        || {
            for (state, (&cell, output)) in states.iter_mut().zip(cells.iter().zip(outputs)) {
                let cell = tanh(cell, 1.0);
                *state = nearest(
                    (output * cell.above / cell.below).mul_add(0.5 * cell.factor * reach, reach),
                    0.0,
                    2.0 * reach,
                ) as u8;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, lstm, matmul};

    #[test]
    fn two_layers_are_near_those_in_floats() {
        let values =
            |count: usize, size: f32| (0..count).map(|i| size * (i as f32 * 0.73 + size).sin()).collect::<Vec<_>>();
        let packing = Packing::new(vec![3, 9, 1, 5, 5, 2, 8]);
        let symbols: Vec<u32> = (0..packing.rows() as u32).map(|row| row * 7 % 5).collect();
        let mut states = States::new(&packing, 2 * (19 + 5));
        let mut exact = Vec::<Vec<f32>>::new();
        for (hidden, below) in [(19, 0), (5, 38)] {
            let [table, own] = [5, packing.rows()].map(|rows| values(rows * 8 * hidden, 1.5));
            let lower = values(below * 8 * hidden, 0.2);
            let recurrent = values(8 * hidden * hidden, 0.3);
            let mut context = own.clone();
            if let Some(states) = exact.last() {
                let contribution = matmul(Matrix::new(states, below), Matrix::new(&lower, 8 * hidden), None);
                crate::add_scaled(&mut context, 1.0, &contribution);
            }
            let inputs = lstm::Inputs { table: &table, stride: 8 * hidden, symbols: &symbols, context: Some(&context) };
            exact.push(lstm::BiLstm::new(&recurrent, hidden).record(&packing, inputs).0);

            let layer = BiLstm::new(&lower, &recurrent, hidden);
            let own = arrange(&own, hidden);
            let table: Vec<i16> = arrange(&table, hidden).into_iter().map(to_fixed_point).collect();
            layer.run(
                Inputs { table: &table, stride: layer.gates(), symbols: &symbols, context: Some(&own) },
                &mut states,
            );
        }
        let exact: Vec<f32> = exact[0].chunks(38).zip(exact[1].chunks(10)).flat_map(|(a, b)| [a, b].concat()).collect();
        let worst = states.to_floats().iter().zip(&exact).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(worst < 2.0 * states.grid.step && exact.iter().any(|state| state.abs() > 0.5), "{worst}");
    }

    #[test]
    fn tanh_is_near_the_librarys() {
        for x in (-2000..2000).map(|x| x as f32 / 100.0) {
            let Fraction { factor, above, below } = tanh(512.0 * x, 512.0);
            let found = factor * above / below;
            assert!((found - x.tanh()).abs() < 1.1e-3 && found.abs() <= 1.0, "{x}");
        }
    }
}
