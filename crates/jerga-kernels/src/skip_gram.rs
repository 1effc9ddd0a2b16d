//! One step of word2vec's skip-gram with negative sampling, for a whole window.
//!
//! The words of a window share their negative samples, so each row of the tables is fetched once
//! for all the pairs that it is in.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use crate::vector::{load, store};

/// Copies of some rows of the two tables, and the steps that they should take.
#[derive(Default)]
pub struct Window {
    /// `[words, dimensions]`: the vectors of the words around the centre.
    pub inputs: Vec<f32>,
    /// `[1 + negatives, dimensions]`: the output vector of the centre, then of the negative samples.
    pub outputs: Vec<f32>,
    /// `[words, 1 + negatives]`
    errors: Vec<f32>,
    /// The steps for `inputs`, then for `outputs`.
    steps: Vec<f32>,
}

impl Window {
    /// What to add to each row of `inputs` and of `outputs`, to climb the log-likelihood at `rate`.
    pub fn steps(&mut self, dimensions: usize, rate: f32) -> (&[f32], &[f32]) {
        self.steps.resize(self.inputs.len() + self.outputs.len(), 0.0);
        Steps { window: self, dimensions, rate }.dispatch();
        self.steps.split_at(self.inputs.len())
    }
}

struct Steps<'a> {
    window: &'a mut Window,
    dimensions: usize,
    rate: f32,
}

/// Sets `sum` to the sum of `rows`, each times its weight.
#[inline(always)]
fn blend<'a, I: Isa>(isa: I, sum: &mut [f32], rows: &[f32], weights: impl Iterator<Item = &'a f32> + Clone) {
    let ops = isa.f32();
    let width = sum.len();
    for at in (0..width).step_by(ops.len()) {
        let mut lanes = ops.zero();
        for (row, &weight) in weights.clone().enumerate() {
            // Lanes past the end of a row hold the next row's values, and are not stored.
            lanes = ops.mul_add(load(isa, rows, row * width + at), ops.splat(weight), lanes);
        }
        store(isa, lanes, sum, at);
    }
}

impl SimdOp for Steps<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, width, Window { inputs, outputs, errors, steps }) = (isa.f32(), self.dimensions, self.window);
        let samples = outputs.len() / width;
        let whole = width - width % ops.len();
        errors.clear();
        for input in inputs.chunks_exact(width) {
            for output in outputs.chunks_exact(width) {
                let mut lanes = ops.zero();
                for (a, b) in input.chunks_exact(ops.len()).zip(output.chunks_exact(ops.len())) {
                    lanes = ops.mul_add(ops.load(a), ops.load(b), lanes);
                }
                errors.push(ops.sum(ops.mul_add(load(isa, input, whole), load(isa, output, whole), lanes)));
            }
        }
        for scores in errors.chunks_exact_mut(samples) {
            for (sample, score) in scores.iter_mut().enumerate() {
                *score = self.rate * (f32::from(sample == 0) - 1.0 / (1.0 + (-score.clamp(-20.0, 20.0)).exp()));
            }
        }
        let (of_inputs, of_outputs) = steps.split_at_mut(inputs.len());
        for (step, errors) in of_inputs.chunks_exact_mut(width).zip(errors.chunks_exact(samples)) {
            blend(isa, step, outputs, errors.iter());
        }
        for (sample, step) in of_outputs.chunks_exact_mut(width).enumerate() {
            blend(isa, step, inputs, errors.iter().skip(sample).step_by(samples));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dot;

    #[test]
    fn the_steps_are_the_gradient_of_the_log_likelihood() {
        const WIDTH: usize = 19;
        let values: Vec<f32> = (0..5 * WIDTH).map(|at| (at as f32 * 1.7).sin() / 2.0).collect();
        let likelihood = |values: &[f32]| -> f32 {
            let rows: Vec<&[f32]> = values.chunks(WIDTH).collect();
            let pair = |input: usize, output: usize| {
                let sign = if output == 2 { 1.0 } else { -1.0 };
                -(-sign * dot(rows[input], rows[output])).exp().ln_1p()
            };
            (0..2).flat_map(|input| (2..5).map(move |output| pair(input, output))).sum()
        };
        let (inputs, outputs) = values.split_at(2 * WIDTH);
        let mut window = Window { inputs: inputs.into(), outputs: outputs.into(), ..Window::default() };
        let (of_inputs, of_outputs) = window.steps(WIDTH, 0.5);
        for (at, step) in of_inputs.iter().chain(of_outputs).enumerate() {
            let [less, more] = [-0.01, 0.01].map(|change| {
                let mut values = values.clone();
                values[at] += change;
                likelihood(&values)
            });
            assert!((step - 0.5 * (more - less) / 0.02).abs() < 1e-3, "{step} at {at}");
        }
    }
}
