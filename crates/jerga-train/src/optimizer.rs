//! The weights of a run's networks, and Adam's state for them.
//!
//! Burn's Adam clips one tensor at a time and passes over memory a dozen times a step. This one
//! clips the whole gradient, and makes one pass on the CPU.

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use jerga::internal::Part;
use jerga_kernels::adam::{BETA_1, BETA_2, Step};
use jerga_kernels::dot;

use crate::Device;
use crate::ops::Values;

/// A matrix for each part of a network.
pub(crate) type Matrices = BTreeMap<Part, Tensor<2>>;

/// A part of the network with that number.
pub(crate) type Key = (usize, Part);

/// One matrix, which several networks may use.
pub(crate) struct Slot {
    pub(crate) weights: Tensor<2>,
    /// The running means of the gradient and of its square.
    pub(crate) mean: Tensor<2>,
    pub(crate) square: Tensor<2>,
    pub(crate) steps: u64,
}

impl Slot {
    fn step_fused(&mut self, step: Step, gradient: &Tensor<2>) {
        Values::edit([&mut self.weights, &mut self.mean, &mut self.square], |[weights, mean, square]| {
            step.apply(weights, Values::of(gradient).data(), mean, square);
        });
    }

    fn step_plainly(&mut self, step: Step, gradient: &Tensor<2>) {
        let ((rate, epsilon), gradient) = (step.corrected(), gradient.clone() * step.gradient_scale);
        self.mean = self.mean.clone() * BETA_1 + gradient.clone() * (1.0 - BETA_1);
        self.square = self.square.clone() * BETA_2 + gradient.square() * (1.0 - BETA_2);
        self.weights = self.weights.clone() - self.mean.clone() * rate / (self.square.clone().sqrt() + epsilon);
    }
}

/// The length of all the `gradients` together, which are on `device`.
fn norm(gradients: &Matrices, device: &Device) -> f32 {
    let squares = if device.is_cpu() {
        gradients.values().map(Values::of).map(|gradient| dot(gradient.data(), gradient.data())).sum()
    } else {
        let each = gradients.values().map(|gradient| gradient.clone().square().sum()).collect();
        Tensor::cat(each, 0).sum().into_scalar::<f32>()
    };
    squares.sqrt()
}

#[derive(Default)]
pub(crate) struct Optimizer {
    pub(crate) device: Device,
    pub(crate) slots: BTreeMap<Key, Slot>,
}

impl Optimizer {
    pub(crate) fn add(&mut self, key: Key, weights: Tensor<2>) {
        self.slots.insert(key, Slot { mean: weights.zeros_like(), square: weights.zeros_like(), weights, steps: 0 });
    }

    /// The network that is made of these matrices.
    pub(crate) fn weights(&self, keys: &[Key]) -> Matrices {
        keys.iter().map(|key| (key.1, self.slots[key].weights.clone())).collect()
    }

    /// Takes a step, with `gradients` scaled down to a norm of `clip` if that is not 0.
    pub(crate) fn step(&mut self, keys: &[Key], gradients: &Matrices, rate: impl Fn(Part) -> f32, clip: f32) {
        let norm = norm(gradients, &self.device);
        let gradient_scale = if clip > 0.0 && norm > clip { clip / norm } else { 1.0 };
        let take = if self.device.is_cpu() { Slot::step_fused } else { Slot::step_plainly };
        for (key, slot) in self.slots.iter_mut().filter(|(key, _)| keys.contains(key)) {
            slot.steps += 1;
            take(slot, Step { rate: rate(key.1), number: slot.steps, gradient_scale }, &gradients[&key.1]);
        }
    }
}

#[cfg(test)]
mod tests {

    use jerga_kernels::adam::EPSILON;

    use super::*;

    fn row(values: &[f32]) -> Tensor<2> {
        Values::new(values.into(), values.len()).tensor(&Device::default())
    }

    #[test]
    fn a_step_in_plain_tensors_is_the_fused_one() {
        let [fused, plain] = [Slot::step_fused, Slot::step_plainly].map(|take| {
            let mut slot = Slot { weights: row(&[1.0, -2.0]), mean: row(&[0.0; 2]), square: row(&[0.0; 2]), steps: 0 };
            for (number, gradient) in (1..).zip([[0.3, 0.0], [-6.0, 8.0], [0.0, 1.0]]) {
                take(&mut slot, Step { rate: 0.1, number, gradient_scale: 1.0 / number as f32 }, &row(&gradient));
            }
            slot.weights
        });
        assert!((fused - plain).abs().max().into_scalar::<f32>() < 1e-6);
    }

    #[test]
    fn steps_follow_adams_formula_after_clipping_the_whole_gradient() {
        let parts = [Part::Scores, Part::Transitions];
        let (keys, mut optimizer) = (parts.map(|part| (0, part)), Optimizer::default());
        keys.into_iter().for_each(|key| optimizer.add(key, row(&[0.0])));
        let (mut weight, mut mean, mut square) = (0.0, 0.0, 0.0);
        for (number, (gradients, clipped)) in (1..).zip([([0.3, 0.4], 0.3), ([-6.0, 8.0], -1.2), ([0.0, 1.0], 0.0f32)])
        {
            optimizer.step(&keys, &parts.into_iter().zip(gradients.map(|value| row(&[value]))).collect(), |_| 0.1, 2.0);
            (mean, square) =
                (BETA_1 * mean + (1.0 - BETA_1) * clipped, BETA_2 * square + (1.0 - BETA_2) * clipped * clipped);
            weight -=
                0.1 * mean / (1.0 - BETA_1.powi(number)) / ((square / (1.0 - BETA_2.powi(number))).sqrt() + EPSILON);
            assert!((Values::of(&optimizer.weights(&keys)[&Part::Scores]).data()[0] - weight).abs() < 1e-5);
        }
    }
}
