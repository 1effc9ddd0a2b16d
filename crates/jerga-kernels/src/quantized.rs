//! Products in eight bits.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Quantize};

use crate::vector::vectorized;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// Appends `values` to `bytes` as the signed multiples of `step`, within ±127.
pub fn round(values: &[f32], step: f32, bytes: &mut Vec<u8>) {
    // Adding 1.5 × 2²³ leaves the nearest whole number in the low bits.
    const SHIFT: f32 = 12_582_912.0;
    let (inverse, start) = (if step > 0.0 { 1.0 / step } else { 0.0 }, bytes.len());
    bytes.resize(start + values.len(), 0);
    vectorized(
        #[inline(always)]
        || {
            for (byte, value) in bytes[start..].iter_mut().zip(values) {
                *byte = ((value * inverse).clamp(-127.0, 127.0) + SHIFT).to_bits() as u8;
            }
        },
    );
}

/// Appends `row` to `bytes`, and gives the scale that turns those back into it.
pub fn quantize(row: &[f32], bytes: &mut Vec<u8>) -> f32 {
    let (least, most) = MinMax::new(row).dispatch();
    let scale = most.max(-least) / 127.0;
    round(row, scale, bytes);
    scale
}

/// The right-hand side of many products, as bytes with a scale for each column.
pub struct QuantizedMatrix {
    packed: PackedBMatrix<i8>,
    scales: Vec<f32>,
    /// The sum of each column's bytes.
    sums: Vec<i32>,
}

impl QuantizedMatrix {
    /// Packs `columns`, which lie one after another, each as [`quantize`] left it.
    pub fn new(columns: &[u8], scales: Vec<f32>) -> Self {
        let (columns, depth): (&[i8], _) = (bytemuck::cast_slice(columns), columns.len() / scales.len());
        let view = NdTensorView::from_data([scales.len(), depth], columns);
        let sums = columns.chunks(depth).map(|column| column.iter().map(|&byte| i32::from(byte)).sum()).collect();
        Self { packed: GEMM.with(|gemm| gemm.prepack_b(view.transposed())), scales, sums }
    }

    /// `(left × gains + shifts) · self + bias`. Each row is rounded to its own range, so it does not
    /// depend on the others.
    pub fn apply(&self, left: &[f32], gains: &[f32], shifts: &[f32], bias: &[f32]) -> Vec<f32> {
        let (depth, width) = (gains.len(), bias.len());
        // Without VNNI, a pair of products is summed in 16 bits.
        let levels = if GEMM.with(GemmExecutor::may_saturate) { 127.0 } else { 255.0 };
        let (mut bytes, mut grids) = (Vec::with_capacity(left.len()), Vec::new());
        let (mut row, mut rounded) = (vec![0.0; depth], Box::new_uninit_slice(depth));
        for values in left.chunks_exact(depth) {
            vectorized(
                #[inline(always)]
                || {
                    for ((moved, value), (gain, shift)) in row.iter_mut().zip(values).zip(gains.iter().zip(shifts)) {
                        *moved = value * gain + shift;
                    }
                },
            );
            let (least, most) = MinMax::new(&row).dispatch();
            let step = ((most.max(0.0) - least.min(0.0)) / levels).max(f32::MIN_POSITIVE);
            let zero = (-least / step).round() as u8;
            bytes.extend_from_slice(Quantize::new(&row, &mut rounded, 1.0 / step, zero).dispatch());
            grids.push((step, i32::from(zero)));
        }
        let left = GemmInputA::Unpacked(NdTensorView::from_data([grids.len(), depth], &bytes[..]));
        let mut space = Box::new_uninit_slice(grids.len() * width);
        let products = GEMM
            .with(|gemm| {
                gemm.gemm_uninit(&mut space, left, GemmInputB::Packed(&self.packed), GemmUninitOptions::default())
            })
            .expect("the shapes of a product agree");
        let mut output = vec![0.0; products.len()];
        vectorized(
            #[inline(always)]
            || {
                for ((output, products), (step, zero)) in
                    output.chunks_mut(width).zip(products.chunks(width)).zip(grids)
                {
                    let columns = self.sums.iter().zip(&self.scales).zip(bias);
                    for ((value, product), ((sum, scale), bias)) in output.iter_mut().zip(products).zip(columns) {
                        *value = product.wrapping_sub(zero.wrapping_mul(*sum)) as f32 * (step * scale) + bias;
                    }
                }
            },
        );
        output
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Matrix, matmul};

    #[test]
    fn values_go_to_the_nearest_step_within_a_byte() {
        let mut bytes = Vec::new();
        round(&[0.0, 0.74, -0.76, 1000.0, -1000.0], 0.5, &mut bytes);
        assert_eq!(quantize(&[0.0; 2], &mut bytes), 0.0);
        assert_eq!(bytemuck::cast_slice::<u8, i8>(&bytes), [0, 1, -2, 127, -127, 0, 0]);
    }

    #[test]
    fn a_product_is_near_that_of_floats_and_ignores_its_batch() {
        let (rows, depth, width) = (21, 150, 45);
        let values = |count: usize| (0..count).map(|i| (i as f32 * 0.37).sin()).collect::<Vec<_>>();
        let (left, right, bias, mut bytes) = (values(rows * depth), values(width * depth), values(width), Vec::new());
        let scales = right.chunks(depth).map(|column| quantize(column, &mut bytes)).collect();
        let matrix = QuantizedMatrix::new(&bytes, scales);
        let apply = |left: &[f32]| matrix.apply(left, &vec![2.0; depth], &vec![0.5; depth], &bias);
        let moved: Vec<f32> = left.iter().map(|value| 2.0 * value + 0.5).collect();
        let exact = matmul(Matrix::new(&moved, depth), Matrix::new(&right, depth).transposed(), Some(&bias));
        assert!(apply(&left).iter().zip(&exact).all(|(found, exact)| (found - exact).abs() < 0.6));
        assert!(exact.iter().any(|exact| exact.abs() > 100.0));
        assert_eq!(left.chunks(depth).flat_map(apply).collect::<Vec<_>>(), apply(&left));
    }
}
