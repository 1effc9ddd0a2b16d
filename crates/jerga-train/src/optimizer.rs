//! The weights of a run's networks, and Adam's state for them.
//!
//! Burn's Adam clips one tensor at a time and passes over memory a dozen times a step. This one
//! clips the whole gradient, and makes one pass.

use std::collections::BTreeMap;

use jerga::internal::Part;
use jerga_kernels::adam::Step;
use jerga_kernels::dot;

use crate::ops::Values;

/// A matrix for each part of a network.
pub(crate) type Matrices = BTreeMap<Part, Values>;

/// A part of the network with that number.
pub(crate) type Key = (usize, Part);

/// One matrix, which several networks may use.
pub(crate) struct Slot {
    pub(crate) weights: Values,
    /// The running means of the gradient and of its square.
    pub(crate) mean: Values,
    pub(crate) square: Values,
    pub(crate) steps: u64,
}

#[derive(Default)]
pub(crate) struct Optimizer {
    pub(crate) slots: BTreeMap<Key, Slot>,
}

impl Optimizer {
    pub(crate) fn add(&mut self, key: Key, weights: Values) {
        let zeros = || Values::new(vec![0.0; weights.data().len()], weights.columns());
        self.slots.insert(key, Slot { mean: zeros(), square: zeros(), weights, steps: 0 });
    }

    /// The network that is made of these matrices.
    pub(crate) fn weights(&self, keys: &[Key]) -> Matrices {
        keys.iter().map(|key| (key.1, self.slots[key].weights.clone())).collect()
    }

    /// Takes a step, with `gradients` scaled down to a norm of `clip` if that is not 0.
    pub(crate) fn step(&mut self, keys: &[Key], gradients: &Matrices, rate: impl Fn(Part) -> f32, clip: f32) {
        let norm = gradients.values().map(|gradient| dot(gradient.data(), gradient.data())).sum::<f32>().sqrt();
        let gradient_scale = if clip > 0.0 && norm > clip { clip / norm } else { 1.0 };
        for (key, Slot { weights, mean, square, steps }) in self.slots.iter_mut().filter(|(key, _)| keys.contains(key))
        {
            *steps += 1;
            Step { rate: rate(key.1), number: *steps, gradient_scale }.apply(
                weights.data_mut(),
                gradients[&key.1].data(),
                mean.data_mut(),
                square.data_mut(),
            );
        }
    }
}

#[cfg(test)]
mod tests {

    use jerga_kernels::adam::{BETA_1, BETA_2, EPSILON};

    use super::*;

    #[test]
    fn steps_follow_adams_formula_after_clipping_the_whole_gradient() {
        let parts = [Part::Scores, Part::Transitions];
        let (keys, mut optimizer) = (parts.map(|part| (0, part)), Optimizer::default());
        keys.into_iter().for_each(|key| optimizer.add(key, Values::new(vec![0.0], 1)));
        let (mut weight, mut mean, mut square) = (0.0, 0.0, 0.0);
        for (number, (gradients, clipped)) in (1..).zip([([0.3, 0.4], 0.3), ([-6.0, 8.0], -1.2), ([0.0, 1.0], 0.0f32)])
        {
            optimizer.step(
                &keys,
                &parts.into_iter().zip(gradients.map(|value| Values::new(vec![value], 1))).collect(),
                |_| 0.1,
                2.0,
            );
            (mean, square) =
                (BETA_1 * mean + (1.0 - BETA_1) * clipped, BETA_2 * square + (1.0 - BETA_2) * clipped * clipped);
            weight -=
                0.1 * mean / (1.0 - BETA_1.powi(number)) / ((square / (1.0 - BETA_2.powi(number))).sqrt() + EPSILON);
            assert!((optimizer.weights(&keys)[&Part::Scores].data()[0] - weight).abs() < 1e-5);
        }
    }
}
