//! A network's weights, and Adam's state for them.
//!
//! Burn's Adam clips one tensor at a time and passes over memory a dozen times a step. This one
//! clips the whole gradient, and makes one pass.

use std::collections::BTreeMap;

use jerga::internal::{Layout, Part};
use jerga_kernels::adam::Step;
use jerga_kernels::dot;
use rand::Rng;

use crate::init::initial;
use crate::ops::Values;

/// A matrix for each part of a network.
pub(crate) type Matrices = BTreeMap<Part, Values>;

pub(crate) struct Optimizer {
    pub(crate) weights: Matrices,
    /// The running means of the gradient and of its square.
    pub(crate) means: Matrices,
    pub(crate) squares: Matrices,
}

impl Optimizer {
    pub(crate) fn new(layout: &Layout, random: &mut impl Rng) -> Self {
        let parts = || layout.parts.iter().copied();
        let zeros = || {
            parts().map(|(part, _, [rows, columns])| (part, Values::new(vec![0.0; rows * columns], columns))).collect()
        };
        let weights =
            parts().map(|(part, role, shape)| (part, Values::new(initial(role, shape, random), shape[1]))).collect();
        Self { weights, means: zeros(), squares: zeros() }
    }

    /// Takes step `number`, from 1, with `gradients` scaled down to a norm of `clip` if that is not 0.
    pub(crate) fn step(&mut self, gradients: &Matrices, number: u64, rate: f32, clip: f32) {
        let norm = gradients.values().map(|gradient| dot(gradient.data(), gradient.data())).sum::<f32>().sqrt();
        let step = Step { rate, number, gradient_scale: if clip > 0.0 && norm > clip { clip / norm } else { 1.0 } };
        let state = self.means.values_mut().zip(self.squares.values_mut());
        for ((part, weights), (mean, square)) in self.weights.iter_mut().zip(state) {
            step.apply(weights.data_mut(), gradients[part].data(), mean.data_mut(), square.data_mut());
        }
    }
}

#[cfg(test)]
mod tests {
    use jerga::internal::Role;
    use jerga_kernels::adam::{BETA_1, BETA_2, EPSILON};
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn steps_follow_adams_formula_after_clipping_the_whole_gradient() {
        let parts = [Part::Scores, Part::Transitions];
        let layout = Layout { sources: Vec::new(), parts: parts.map(|part| (part, Role::Transitions, [1, 1])).into() };
        let mut optimizer = Optimizer::new(&layout, &mut rand_pcg::Pcg64Mcg::seed_from_u64(0));
        let (mut weight, mut mean, mut square) = (0.0, 0.0, 0.0);
        for (number, (gradients, clipped)) in (1..).zip([([0.3, 0.4], 0.3), ([-6.0, 8.0], -1.2), ([0.0, 1.0], 0.0f32)])
        {
            optimizer.step(
                &parts.into_iter().zip(gradients.map(|value| Values::new(vec![value], 1))).collect(),
                number as u64,
                0.1,
                2.0,
            );
            (mean, square) =
                (BETA_1 * mean + (1.0 - BETA_1) * clipped, BETA_2 * square + (1.0 - BETA_2) * clipped * clipped);
            weight -=
                0.1 * mean / (1.0 - BETA_1.powi(number)) / ((square / (1.0 - BETA_2.powi(number))).sqrt() + EPSILON);
            assert!((optimizer.weights[&Part::Scores].data()[0] - weight).abs() < 1e-5);
        }
    }
}
