//! Measures a transformer on a fixed sample of text, to standardise its states and to quantise it.
//!
//! A few columns of the states are tens of times larger than the rest, and much the same for every
//! piece. Quantised as they are, they would leave the other columns a few bits. So the input of a linear map
//! is centred, its wide columns are shrunk, and the weights make up for both.

use jerga_kernels::{Precision, Tensor, dot, quantize};
use safetensors::Dtype;

use crate::{Batch, Linear, Probe, Transformer, Weight, Weights};

/// A linked model measures its encoder again when it is first loaded, so this text must never change.
const SAMPLE: &str = include_str!("sample.txt");

/// The statistics of each column of a matrix.
struct Moments {
    means: Vec<f32>,
    deviations: Vec<f32>,
}

impl Moments {
    fn of<'a>(rows: impl Iterator<Item = &'a [f32]> + Clone, width: usize) -> Self {
        let count = rows.clone().count() as f32;
        let mut means = vec![0.0; width];
        for row in rows.clone() {
            means.iter_mut().zip(row).for_each(|(mean, value)| *mean += value / count);
        }
        let mut squares = vec![0.0f32; width];
        for row in rows {
            for (sum, (value, mean)) in squares.iter_mut().zip(row.iter().zip(&means)) {
                *sum += (value - mean).powi(2);
            }
        }
        Self { means, deviations: squares.into_iter().map(|sum| (sum / count).sqrt().max(1e-6)).collect() }
    }

    /// `gains`, then the shifts that take the means to zero after them.
    fn centering(&self, gains: Vec<f32>) -> Vec<f32> {
        let shifts = self.means.iter().zip(&gains).map(|(mean, gain)| -mean * gain).collect();
        [gains, shifts].concat()
    }
}

fn set_quantized(weights: &mut Weights, name: &str, rows: impl Iterator<Item = Vec<f32>>) {
    let mut bytes = Vec::new();
    let scales: Vec<f32> = rows.map(|row| quantize(&row, &mut bytes)).collect();
    weights.tensors.insert(name.into(), Tensor::new(Dtype::I8, vec![scales.len(), bytes.len() / scales.len()], bytes));
    weights.set(format!("{name}.scales"), &scales, scales.len());
}

/// Quantises one linear map, given a sample of its `inputs`.
fn quantize_linear(weights: &mut Weights, layer: usize, linear: Linear, inputs: &[f32]) {
    let [_, width] = linear.shape(&weights.shape);
    let moments = Moments::of(inputs.chunks(width), width);
    let usual = moments.deviations.iter().sum::<f32>() / width as f32;
    let gains: Vec<f32> = moments.deviations.iter().map(|deviation| (usual / deviation).min(1.0).sqrt()).collect();

    let name = Weight::Matrix(linear).name(layer);
    let matrix = weights.tensors[&name].to_floats();
    let undo_gains = |row: &[f32]| row.iter().zip(&gains).map(|(weight, gain)| weight / gain).collect();
    set_quantized(weights, &name, matrix.chunks(width).map(undo_gains));

    let bias_name = Weight::Bias(linear).name(layer);
    let mut bias = weights.tensors[&bias_name].to_floats();
    bias.iter_mut().zip(matrix.chunks(width)).for_each(|(bias, row)| *bias += dot(row, &moments.means));
    weights.set(bias_name, &bias, bias.len());
    weights.set(format!("{name}.input"), &moments.centering(gains), width);
}

impl Transformer {
    /// Its weights in `precision`, with each layer's [`standardization`](Self::standardization) if it had none.
    /// Weights that are in int8 already stay so.
    pub fn calibrated(&self, precision: Precision) -> Weights {
        let shape = self.shape();
        let mut weights = self.weights().clone();
        let quantize_layers = precision == Precision::Int8 && !weights.is_quantized();
        let posts: Vec<Vec<&str>> = SAMPLE.lines().map(|post| post.split(' ').collect()).collect();
        let batch = Batch::new(self, &posts);
        self.run(&batch.sequences, shape.layers, |layer, probe, values| match probe {
            Probe::Output if self.standardization(layer).is_none() => {
                let rows = batch.words.iter().flatten().map(|&row| &values[row * shape.width..][..shape.width]);
                let moments = Moments::of(rows, shape.width);
                let gains = moments.deviations.iter().copied().map(f32::recip).collect();
                weights.set(format!("layers.{layer}.standard"), &moments.centering(gains), shape.width);
            }
            Probe::Before(linear) if quantize_layers => quantize_linear(&mut weights, layer, linear, values),
            _ => {}
        });
        if precision == Precision::Int8 {
            self.quantize_pieces(&mut weights);
        }
        weights
    }

    /// Its [calibrated](Self::calibrated) weights, for layers that are to be trained and then saved in `precision`. The input
    /// table is not trained, so it gets that precision now. In int8, the checkpoint's file need not stay mapped.
    pub fn calibrated_for_tuning(&self, precision: Precision) -> Weights {
        let mut weights = self.calibrated(Precision::F32);
        if precision == Precision::Int8 {
            self.quantize_pieces(&mut weights);
            weights.tensors.values_mut().for_each(|tensor| *tensor = tensor.detached());
        }
        weights
    }

    fn quantize_pieces(&self, weights: &mut Weights) {
        if !weights.tensors.contains_key("pieces.scales") {
            set_quantized(weights, "pieces", (0..self.shape().pieces as u32).map(|piece| self.embedding(piece)));
        }
    }
}
