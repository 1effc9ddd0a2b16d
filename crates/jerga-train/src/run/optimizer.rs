//! The weights of a run's networks, and Adam's state for them.
//!
//! Burn's Adam clips one tensor at a time and passes over memory a dozen times a step. This one
//! clips the whole gradient, and makes one pass on the CPU.

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use jerga_kernels::adam::{BETA_1, BETA_2, Step};
use jerga_kernels::dot;
use jerga_model::Parameter;

use crate::Device;
use crate::network::Matrices;
use crate::network::ops::Values;

/// A parameter of the network with that number. Other networks may use it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) network: usize,
    pub(crate) parameter: Parameter,
}

pub(crate) struct ParameterState {
    pub(crate) weights: Tensor<2>,
    /// The running mean of the gradient.
    pub(crate) mean: Tensor<2>,
    /// The running mean of its square.
    pub(crate) square: Tensor<2>,
    pub(crate) steps: u64,
}

impl ParameterState {
    fn new(weights: Tensor<2>) -> Self {
        Self { mean: weights.zeros_like(), square: weights.zeros_like(), weights, steps: 0 }
    }

    fn step_fused(&mut self, step: Step, gradient: &Tensor<2>) {
        Values::edit([&mut self.weights, &mut self.mean, &mut self.square], |[weights, mean, square]| {
            step.apply(weights, Values::of(gradient).data(), mean, square);
        });
    }

    fn step_unfused(&mut self, step: Step, gradient: &Tensor<2>) {
        let (rate, epsilon) = step.corrected();
        let gradient = gradient.clone() * step.gradient_scale;
        self.mean = self.mean.clone() * BETA_1 + gradient.clone() * (1.0 - BETA_1);
        self.square = self.square.clone() * BETA_2 + gradient.square() * (1.0 - BETA_2);
        self.weights = self.weights.clone() - self.mean.clone() * rate / (self.square.clone().sqrt() + epsilon);
    }
}

pub(crate) struct Optimizer {
    device: Device,
    pub(crate) parameters: BTreeMap<Key, ParameterState>,
}

impl Optimizer {
    pub(crate) fn new(device: Device) -> Self {
        Self { device, parameters: BTreeMap::new() }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn add(&mut self, key: Key, weights: Tensor<2>) {
        self.parameters.insert(key, ParameterState::new(weights));
    }

    /// The network that is made of these matrices.
    pub(crate) fn weights(&self, keys: &[Key]) -> Matrices {
        keys.iter().map(|key| (key.parameter, self.parameters[key].weights.clone())).collect()
    }

    /// The length of all the `gradients` together.
    fn norm(&self, gradients: &Matrices) -> f32 {
        let squares = if self.device.is_cpu() {
            gradients.values().map(Values::of).map(|gradient| dot(gradient.data(), gradient.data())).sum()
        } else {
            let each = gradients.values().map(|gradient| gradient.clone().square().sum()).collect();
            Tensor::cat(each, 0).sum().into_scalar::<f32>()
        };
        squares.sqrt()
    }

    /// Takes a step, with `gradients` scaled down to a norm of `clip` if that is not 0.
    pub(crate) fn step(&mut self, keys: &[Key], gradients: &Matrices, rate: impl Fn(Parameter) -> f32, clip: f32) {
        let norm = self.norm(gradients);
        let gradient_scale = if clip > 0.0 && norm > clip { clip / norm } else { 1.0 };
        let take_step = if self.device.is_cpu() { ParameterState::step_fused } else { ParameterState::step_unfused };
        for (key, state) in self.parameters.iter_mut().filter(|(key, _)| keys.contains(key)) {
            state.steps += 1;
            let step = Step { rate: rate(key.parameter), number: state.steps, gradient_scale };
            take_step(state, step, &gradients[&key.parameter]);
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
        let [fused, plain] = [ParameterState::step_fused, ParameterState::step_unfused].map(|take_step| {
            let mut state = ParameterState::new(row(&[1.0, -2.0]));
            for (number, gradient) in (1..).zip([[0.3, 0.0], [-6.0, 8.0], [0.0, 1.0]]) {
                take_step(&mut state, Step { rate: 0.1, number, gradient_scale: 1.0 / number as f32 }, &row(&gradient));
            }
            state.weights
        });
        assert!((fused - plain).abs().max().into_scalar::<f32>() < 1e-6);
    }

    #[test]
    fn steps_follow_adams_formula_after_clipping_the_whole_gradient() {
        let parameters = [Parameter::Scores, Parameter::Transitions];
        let keys = parameters.map(|parameter| Key { network: 0, parameter });
        let mut optimizer = Optimizer::new(Device::default());
        keys.into_iter().for_each(|key| optimizer.add(key, row(&[0.0])));
        let [mut weight, mut mean, mut square] = [0.0; 3];
        for (number, (gradients, clipped)) in (1..).zip([([0.3, 0.4], 0.3), ([-6.0, 8.0], -1.2), ([0.0, 1.0], 0.0f32)])
        {
            let gradients = parameters.into_iter().zip(gradients.map(|value| row(&[value]))).collect();
            optimizer.step(&keys, &gradients, |_| 0.1, 2.0);
            mean = BETA_1 * mean + (1.0 - BETA_1) * clipped;
            square = BETA_2 * square + (1.0 - BETA_2) * clipped * clipped;
            weight -=
                0.1 * mean / (1.0 - BETA_1.powi(number)) / ((square / (1.0 - BETA_2.powi(number))).sqrt() + EPSILON);
            assert!((Values::of(&optimizer.weights(&keys)[&Parameter::Scores]).data()[0] - weight).abs() < 1e-5);
        }
    }
}
