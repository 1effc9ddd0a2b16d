//! One step of Adam in a single pass over memory.

use rayon::prelude::*;

use crate::vector::vectorized;

/// The decay of the gradient's running mean.
pub const BETA_1: f32 = 0.9;
/// The decay of the squared gradient's running mean.
pub const BETA_2: f32 = 0.999;
/// Keeps the divisor away from zero.
pub const EPSILON: f32 = 1e-8;

const CHUNK: usize = 1 << 15;

/// The settings of one step.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The learning rate.
    pub rate: f32,
    /// Which step this is, from 1.
    pub number: u64,
    /// A factor on the gradient, by which it is clipped.
    pub gradient_scale: f32,
}

impl Step {
    /// The rate and the epsilon that make up for the running means' start at zero.
    pub fn corrected(self) -> (f32, f32) {
        let correction = |beta: f32| 1.0 - f64::from(beta).powf(self.number as f64) as f32;
        let root = correction(BETA_2).sqrt();
        (self.rate * root / correction(BETA_1), EPSILON * root)
    }

    /// Updates `weights` and the two running means.
    pub fn apply(self, weights: &mut [f32], gradient: &[f32], mean: &mut [f32], square: &mut [f32]) {
        let (rate, epsilon) = self.corrected();
        // The means of unused weights decay into subnormal numbers, which are very slow.
        let flush = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
        let means = mean.par_chunks_mut(CHUNK).zip(square.par_chunks_mut(CHUNK));
        let chunks = weights.par_chunks_mut(CHUNK).zip(gradient.par_chunks(CHUNK)).zip(means);
        chunks.for_each(|((weights, gradient), (mean, square))| {
            vectorized(
                #[inline(always)]
                || {
                    for ((weight, gradient), (mean, square)) in
                        weights.iter_mut().zip(gradient).zip(mean.iter_mut().zip(square))
                    {
                        let gradient = gradient * self.gradient_scale;
                        let gradient = if gradient.abs() < 1e-15 { 0.0 } else { gradient };
                        *mean = flush(BETA_1 * *mean + (1.0 - BETA_1) * gradient);
                        *square = flush(BETA_2 * *square + (1.0 - BETA_2) * gradient * gradient);
                        *weight -= rate * *mean / (square.sqrt() + epsilon);
                    }
                },
            );
        });
    }
}
