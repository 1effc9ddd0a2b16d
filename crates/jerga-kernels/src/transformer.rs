//! What a transformer layer does between its products.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Erf, Exp, Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::vector::{dot, load, store, vectorized, within};

/// Replaces each value by its Gaussian error linear unit.
pub fn gelu(values: &mut [f32]) {
    Gelu {}.map_mut(values);
}

/// [`gelu`] of one value within 4e-4, as a rational function. That is close enough before a rounding to int8, and it vectorises.
#[inline(always)]
pub fn fast_gelu(value: f32) -> f32 {
    let x = within(value, -3.7, 3.7);
    let square = x * x;
    let above = x * (square + 35.983_11).mul_add(square, 82.578_156);
    let below = (square + 6.043_184).mul_add(square, 10.355_503);
    value * (above / below).mul_add(0.049_703_488, 0.5)
}

/// The gradient of the `inputs` of [`gelu`], given that of its outputs.
pub fn gelu_gradient(inputs: &[f32], gradient: &[f32]) -> Vec<f32> {
    struct Gradient<'a>(&'a [f32], &'a [f32]);
    impl SimdOp for Gradient<'_> {
        type Output = Vec<f32>;
        #[inline(always)]
        fn eval<I: Isa>(self, isa: I) -> Vec<f32> {
            let ops = isa.f32();
            let mut result = vec![0.0; self.0.len()];
            for at in (0..result.len()).step_by(ops.len()) {
                let input = load(isa, self.0, at);
                let error = Erf {}.eval(isa, ops.mul(input, ops.splat(FRAC_1_SQRT_2)));
                // The floor keeps the exponential clear of subnormal numbers.
                let bell = Exp {}.eval(isa, ops.max(ops.mul(ops.mul(input, input), ops.splat(-0.5)), ops.splat(-40.0)));
                let cumulative = ops.mul_add(error, ops.splat(0.5), ops.splat(0.5));
                let slope = ops.mul_add(ops.mul(input, bell), ops.splat((2.0 * PI).sqrt().recip()), cumulative);
                store(isa, ops.mul(slope, load(isa, self.1, at)), &mut result, at);
            }
            result
        }
    }
    Gradient(inputs, gradient).dispatch()
}

/// The mean of `row`, and 1 over its standard deviation.
fn moments(row: &[f32], epsilon: f32) -> (f32, f32) {
    let mean = Sum::new(row).dispatch() / row.len() as f32;
    (mean, 1.0 / (SumSquareSub::new(row, mean).dispatch() / row.len() as f32 + epsilon).sqrt())
}

/// Layer normalisation of each row. `weights` is a row of gains, then one of biases.
pub fn normalize(rows: &mut [f32], weights: &[f32], epsilon: f32) {
    let (gains, biases) = weights.split_at(weights.len() / 2);
    for row in rows.chunks_exact_mut(gains.len()) {
        let (pre_scale_bias, scale) = moments(row, epsilon);
        let element_scale = Some(gains);
        let element_bias = Some(biases);
        Normalize::new_mut(row, NormalizeOptions { pre_scale_bias, scale, element_scale, bias: 0.0, element_bias })
            .dispatch();
    }
}

/// The gradients of the `rows` and of the `weights` of [`normalize`], given that of its output.
pub fn normalize_gradients(rows: &[f32], weights: &[f32], epsilon: f32, gradient: &[f32]) -> [Vec<f32>; 2] {
    let width = weights.len() / 2;
    let gains = &weights[..width];
    let mut rows_gradient = gradient.to_vec();
    let mut weights_gradient = vec![0.0; weights.len()];
    let (gains_gradient, biases_gradient) = weights_gradient.split_at_mut(width);
    let mut standardized = vec![0.0; width];
    vectorized(
        #[inline(always)]
        || {
            for (row, gradient) in rows.chunks_exact(width).zip(rows_gradient.chunks_exact_mut(width)) {
                let (mean, scale) = moments(row, epsilon);
                for at in 0..width {
                    standardized[at] = (row[at] - mean) * scale;
                    gains_gradient[at] += gradient[at] * standardized[at];
                    biases_gradient[at] += gradient[at];
                    gradient[at] *= gains[at];
                }
                // What would move the row's mean or its variance has no effect.
                let along_mean = Sum::new(gradient).dispatch() / width as f32;
                let along_row = dot(gradient, &standardized) / width as f32;
                for (gradient, standardized) in gradient.iter_mut().zip(&standardized) {
                    *gradient = scale * (*gradient - along_mean - along_row * standardized);
                }
            }
        },
    );
    [rows_gradient, weights_gradient]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_gelu_is_near_the_exact_one() {
        let inputs: Vec<f32> = (-1000..1000).map(|x| x as f32 / 100.0).collect();
        let mut exact = inputs.clone();
        gelu(&mut exact);
        assert!(inputs.iter().zip(exact).all(|(&input, exact)| (fast_gelu(input) - exact).abs() < 4e-4));
    }
}
