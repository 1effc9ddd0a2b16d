//! One BiLSTM layer over embedded symbols, for tagging.

use super::{BiLstm, Inputs, int8};
use crate::{Packing, Precision};

/// A layer, with what each symbol adds to its gates.
pub struct EmbeddedBiLstm(Layer);

enum Layer {
    Int8 { table: Vec<i16>, lstm: int8::BiLstm },
    F32 { table: Vec<f32>, lstm: BiLstm },
}

impl EmbeddedBiLstm {
    /// `table` is `[symbols, 8 hidden]`, the bias included, and `recurrent` is `[2 hidden, 4 hidden]`.
    pub fn new(table: Vec<f32>, recurrent: &[f32], hidden: usize, precision: Precision) -> Self {
        Self(match precision {
            Precision::Int8 => Layer::Int8 {
                table: int8::arrange(&table, hidden).into_iter().map(int8::to_fixed_point).collect(),
                lstm: int8::BiLstm::new(&[], recurrent, hidden),
            },
            Precision::F32 => Layer::F32 { table, lstm: BiLstm::new(recurrent, hidden) },
        })
    }

    /// `[rows, 2 hidden]`: the states for `symbols`, which has the symbol of each row of `packing`.
    pub fn states(&self, packing: &Packing, symbols: &[u32]) -> Vec<f32> {
        match &self.0 {
            Layer::Int8 { table, lstm } => {
                let mut states = int8::States::new(packing, lstm.width());
                lstm.run(int8::Inputs { table, stride: lstm.gates(), symbols, context: None }, &mut states);
                states.to_floats()
            }
            Layer::F32 { table, lstm } => {
                lstm.record(packing, Inputs { table, stride: 8 * lstm.hidden, symbols, context: None }).0
            }
        }
    }
}
