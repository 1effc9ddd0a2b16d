//! Dropout, with masks from the run's own generator. Burn's is shared by the whole process.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use super::ops::{Node, Values};
use crate::Device;

pub(crate) struct Dropout {
    /// On each BiLSTM layer's states.
    pub(crate) rate: f64,
    /// On the words' vectors.
    pub(crate) word_rate: f64,
    /// On the encoder's states.
    pub(crate) encoder_rate: f64,
    pub(crate) random: Pcg64Mcg,
}

impl Dropout {
    pub(crate) fn none() -> Self {
        Self { rate: 0.0, word_rate: 0.0, encoder_rate: 0.0, random: Pcg64Mcg::new(0) }
    }

    pub(crate) fn apply(&mut self, rate: f64, node: Node) -> Node {
        if rate == 0.0 {
            return node;
        }
        let [rows, columns] = node.dims();
        let mut draws = vec![0u16; rows * columns];
        self.random.fill_bytes(bytemuck::cast_slice_mut(&mut draws));
        let threshold = (rate * 65536.0) as u16;
        let scale = 1.0 / (1.0 - rate as f32);
        let mask = draws.into_iter().map(|draw| f32::from(u8::from(draw >= threshold)) * scale).collect();
        Values::new(mask, columns).node(&Device::of(&node)) * node
    }
}
