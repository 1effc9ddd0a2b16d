//! What a transformer layer does between its products.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Erf, Exp, Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

/// Replaces each value by its Gaussian error linear unit.
pub fn gelu(values: &mut [f32]) {
    Gelu {}.map_mut(values);
}

/// The gradient of the `inputs` of [`gelu`], given that of its outputs.
pub fn gelu_gradient(inputs: &[f32], gradient: &[f32]) -> Vec<f32> {
    let mut errors: Vec<f32> = inputs.iter().map(|input| input * FRAC_1_SQRT_2).collect();
    // The floor keeps the exponential clear of subnormal numbers.
    let mut bells: Vec<f32> = errors.iter().map(|half| (-half * half).max(-40.0)).collect();
    Erf {}.map_mut(&mut errors);
    Exp {}.map_mut(&mut bells);
    let height = (2.0 * PI).sqrt().recip();
    for ((error, bell), (input, gradient)) in errors.iter_mut().zip(bells).zip(inputs.iter().zip(gradient)) {
        *error = gradient * (0.5 + 0.5 * *error + input * bell * height);
    }
    errors
}

/// Layer normalisation of each row. `weights` is a row of gains, then one of biases.
pub fn normalize(rows: &mut [f32], weights: &[f32], epsilon: f32) {
    let (gains, biases) = weights.split_at(weights.len() / 2);
    for row in rows.chunks_exact_mut(gains.len()) {
        let pre_scale_bias = Sum::new(row).dispatch() / row.len() as f32;
        let scale = 1.0 / (SumSquareSub::new(row, pre_scale_bias).dispatch() / row.len() as f32 + epsilon).sqrt();
        let element_scale = Some(gains);
        let element_bias = Some(biases);
        Normalize::new_mut(row, NormalizeOptions { pre_scale_bias, scale, element_scale, bias: 0.0, element_bias })
            .dispatch();
    }
}
