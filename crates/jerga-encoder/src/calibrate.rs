//! Measures a transformer on a fixed sample of text, to standardise its states and to round it.
//!
//! A few columns of the states are tens of times larger than the rest, and much the same for every
//! piece. Rounded as they are, they would leave the other columns a few bits. So a product's input
//! is centred, its wide columns are shrunk, and the weights make up for both.

use jerga_kernels::{Tensor, dot, quantize};
use safetensors::Dtype;

use crate::{Batch, Probe, Transformer, Weight, Weights};

const SAMPLE: &str = include_str!("sample.txt");

/// The mean and the standard deviation of each column of `rows`.
fn moments<'a>(rows: impl Iterator<Item = &'a [f32]> + Clone, width: usize) -> (Vec<f32>, Vec<f32>) {
    let (count, mut means, mut variances) = (rows.clone().count() as f32, vec![0.0; width], vec![0.0f32; width]);
    rows.clone().for_each(|row| means.iter_mut().zip(row).for_each(|(mean, value)| *mean += value / count));
    for row in rows {
        variances
            .iter_mut()
            .zip(row.iter().zip(&means))
            .for_each(|(sum, (value, mean))| *sum += (value - mean).powi(2));
    }
    (means, variances.into_iter().map(|sum| (sum / count).sqrt().max(1e-6)).collect())
}

/// `gains`, then the shifts that take `means` to zero after them.
fn centring(means: &[f32], gains: Vec<f32>) -> Vec<f32> {
    let shifts = means.iter().zip(&gains).map(|(mean, gain)| -mean * gain).collect();
    [gains, shifts].concat()
}

fn set_bytes(weights: &mut Weights, name: &str, rows: impl Iterator<Item = Vec<f32>>) {
    let mut bytes = Vec::new();
    let scales: Vec<f32> = rows.map(|row| quantize(&row, &mut bytes)).collect();
    weights.tensors.insert(name.into(), Tensor::new(Dtype::I8, vec![scales.len(), bytes.len() / scales.len()], bytes));
    weights.set(format!("{name}.scales"), &scales, scales.len());
}

impl Transformer {
    /// Its weights, with each layer's [`standard`](Self::standard) if it had none, and in eight bits if `round`.
    pub fn calibrated(&self, round: bool) -> Weights {
        let (mut weights, shape) = (self.weights().clone(), self.shape());
        let round_layers = round && !weights.is_quantized();
        let posts: Vec<Vec<&str>> = SAMPLE.lines().map(|post| post.split(' ').collect()).collect();
        let batch = Batch::new(self, &posts);
        self.run(&batch.sequences, shape.layers, |layer, probe, values| match probe {
            Probe::Output if self.standard(layer).is_none() => {
                let rows = batch.words.iter().flatten().map(|&row| &values[row * shape.width..][..shape.width]);
                let (means, deviations) = moments(rows, shape.width);
                let gains = deviations.into_iter().map(f32::recip).collect();
                weights.set(format!("layers.{layer}.standard"), &centring(&means, gains), shape.width);
            }
            Probe::Before(product) if round_layers => {
                let ([name, bias_name], width) = (
                    [Weight::Matrix(product), Weight::Bias(product)].map(|weight| weight.name(layer)),
                    product.shape(shape)[1],
                );
                let (means, deviations) = moments(values.chunks(width), width);
                let usual = deviations.iter().sum::<f32>() / width as f32;
                let gains: Vec<f32> = deviations.iter().map(|deviation| (usual / deviation).min(1.0).sqrt()).collect();
                let [matrix, mut bias] = [&name, &bias_name].map(|name| weights.tensors[name].to_floats());
                bias.iter_mut().zip(matrix.chunks(width)).for_each(|(bias, row)| *bias += dot(row, &means));
                let grown = |row: &[f32]| row.iter().zip(&gains).map(|(weight, gain)| weight / gain).collect();
                set_bytes(&mut weights, &name, matrix.chunks(width).map(grown));
                weights.set(bias_name, &bias, bias.len());
                weights.set(format!("{name}.input"), &centring(&means, gains), width);
            }
            _ => {}
        });
        if round && !weights.tensors.contains_key("pieces.scales") {
            set_bytes(&mut weights, "pieces", (0..shape.pieces as u32).map(|piece| self.vector(piece)));
        }
        weights
    }
}
