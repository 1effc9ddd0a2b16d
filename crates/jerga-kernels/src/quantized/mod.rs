//! Matrix multiplication in int8.

#[cfg(target_arch = "x86_64")]
mod paired;
#[cfg(target_arch = "x86_64")]
mod vnni;

use std::mem::MaybeUninit;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;
use serde::{Deserialize, Serialize};

use crate::vector::{prefetch, vectorized, within};

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// How many columns of a product are handed on together.
pub(crate) const PANEL: usize = 64;

/// The room for a product's row is fetched this many rows before it is written.
const ROWS_AHEAD: usize = 6;

/// A row's length is padded to a multiple of this.
const STEP: usize = 4;

/// The whole number from `least` to `most` that is nearest to `value`, in the low 16 bits. Unlike a cast, it vectorises.
#[inline(always)]
pub(crate) fn nearest(value: f32, least: f32, most: f32) -> u32 {
    // Adding 1.5 × 2²³ leaves the nearest whole number in the low bits.
    (within(value, least, most) + 12_582_912.0).to_bits()
}

/// Appends `values` to `bytes` as the signed multiples of `step`, within ±127.
pub fn round(values: &[f32], step: f32, bytes: &mut Vec<u8>) {
    let inverse = if step > 0.0 { 1.0 / step } else { 0.0 };
    let start = bytes.len();
    bytes.resize(start + values.len(), 0);
    vectorized(
        #[inline(always)]
        || {
            for (byte, value) in bytes[start..].iter_mut().zip(values) {
                *byte = nearest(value * inverse, -127.0, 127.0) as u8;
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

/// The kernel for CPUs without VNNI is fastest on weights of a limited norm, so there a column may be rounded a little more
/// coarsely. That adds less error than the left side's seven bits do. These limits suit the inputs that were measured: a
/// transformer's, whose weights come rounded, and an LSTM's states, which fill more of their range.
const MAX_STORED_NORM: f32 = 215.0;
const MAX_NORM: f32 = 160.0;

/// By what factor the bytes of `column` must shrink to have a norm within `limit`, if they must on this CPU.
fn excess(#[allow(unused_variables)] column: &[u8], #[allow(unused_variables)] limit: f32) -> Option<f32> {
    #[cfg(target_arch = "x86_64")]
    if largest_byte() == 127 {
        return Some(paired::largest_norm(column) / limit).filter(|&excess| excess > 1.01);
    }
    None
}

/// The largest byte that the left side of a product may have. Without VNNI, a pair of products is summed in 16 bits.
pub(crate) fn largest_byte() -> u8 {
    if GEMM.with(GemmExecutor::may_saturate) { 127 } else { 255 }
}

/// How many bits the inputs of an int8 multiplication have on this CPU: 7 or 8. Results depend on it.
pub fn activation_bits() -> u32 {
    largest_byte().count_ones()
}

/// The type that a network's multiplications are done in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Precision {
    Int8,
    F32,
}

/// What the bytes of a row stand for: `(byte - zero) × step`.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) step: f32,
    pub(crate) zero: u8,
}

enum Packed {
    #[cfg(target_arch = "x86_64")]
    Vnni(vnni::Panels),
    #[cfg(target_arch = "x86_64")]
    Paired(paired::Panels),
    Library(PackedBMatrix<i8>),
}

impl Packed {
    /// `columns` are whole panels, of which the first `width` columns count.
    fn new(columns: &[u8], depth: usize, #[allow(unused_variables)] width: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(panels) = vnni::Panels::new(columns, depth) {
            return Self::Vnni(panels);
        } else if largest_byte() == 127
            && let Some(panels) = paired::Panels::new(&columns[..width * depth], depth)
        {
            return Self::Paired(panels);
        }
        Self::library(columns, depth)
    }

    fn library(columns: &[u8], depth: usize) -> Self {
        let view = NdTensorView::from_data([columns.len() / depth, depth], bytemuck::cast_slice::<u8, i8>(columns));
        Self::Library(GEMM.with(|gemm| gemm.prepack_b(view.transposed())))
    }
}

/// The right-hand side of many products, as bytes with a scale for each column. Zeros pad it to whole panels.
pub struct QuantizedMatrix {
    packed: Packed,
    depth: usize,
    width: usize,
    scales: Vec<[f32; PANEL]>,
    /// The sum of each column's bytes.
    sums: Vec<[f32; PANEL]>,
}

impl QuantizedMatrix {
    /// Packs `columns`, which lie one after another, each as [`quantize`] left it.
    pub fn new(columns: &[u8], scales: Vec<f32>) -> Self {
        let width = scales.len();
        Self::packed_by(|columns, depth| Packed::new(columns, depth, width), columns, scales)
    }

    fn packed_by(pack: impl Fn(&[u8], usize) -> Packed, columns: &[u8], mut scales: Vec<f32>) -> Self {
        let width = scales.len();
        let depth = columns.len() / scales.len();
        scales.resize(width.next_multiple_of(PANEL), 0.0);
        let stride = depth.next_multiple_of(STEP);
        let mut padded = Vec::with_capacity(stride * scales.len());
        for (column, scale) in columns.chunks(depth).zip(&mut scales) {
            if let Some(excess) = excess(column, MAX_STORED_NORM) {
                round(&column.iter().map(|&byte| f32::from(byte as i8)).collect::<Vec<_>>(), excess, &mut padded);
                *scale *= excess;
            } else {
                padded.extend_from_slice(column);
            }
            padded.resize(padded.len().next_multiple_of(stride), 0);
        }
        padded.resize(stride * scales.len(), 0);
        let sum = |column: &[u8]| column.iter().map(|&byte| i32::from(byte as i8)).sum::<i32>() as f32;
        let sums: Vec<f32> = padded.chunks(stride).map(sum).collect();
        let [scales, sums] = [scales, sums].map(|values| values.as_chunks().0.to_vec());
        Self { packed: pack(&padded, stride), depth, width, scales, sums }
    }

    /// Rounds and packs `rows`, each of `width` values.
    pub fn from_floats(rows: &[f32], width: usize) -> Self {
        let mut bytes = Vec::with_capacity(rows.len());
        let mut values = Vec::new();
        let scale = |column| {
            values.clear();
            values.extend(rows[column..].iter().step_by(width));
            let start = bytes.len();
            let scale = quantize(&values, &mut bytes);
            excess(&bytes[start..], MAX_NORM).map_or(scale, |excess| {
                bytes.truncate(start);
                round(&values, scale * excess, &mut bytes);
                scale * excess
            })
        };
        let scales = (0..width).map(scale).collect();
        Self::new(&bytes, scales)
    }

    /// The width of a product.
    pub fn columns(&self) -> usize {
        self.width
    }

    /// How far apart the rows of a left side lie.
    pub(crate) fn stride(&self) -> usize {
        self.depth.next_multiple_of(STEP)
    }

    /// What a column's bytes are multiplied by, for each panel.
    pub(crate) fn scales(&self) -> &[[f32; PANEL]] {
        &self.scales
    }

    /// Gives `take` each row of `left`, a panel's number, and the sums of products of their bytes, in any order. A row counts
    /// from its `zero` point. Both closures must be marked `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn multiply(
        &self,
        left: &[u8],
        zero: impl Fn(usize) -> u8,
        mut take: impl FnMut(usize, usize, [f32; PANEL]),
    ) {
        match &self.packed {
            #[cfg(target_arch = "x86_64")]
            Packed::Vnni(panels) => panels.multiply(
                left,
                #[inline(always)]
                |row, panel, sums| take(row, panel, self.centered(panel, sums, zero(row))),
            ),
            #[cfg(target_arch = "x86_64")]
            Packed::Paired(panels) => panels.multiply(
                left,
                zero,
                #[inline(always)]
                |row, panel, sums| {
                    let mut floats = [0.0; PANEL];
                    for at in 0..PANEL {
                        floats[at] = sums[at] as f32;
                    }
                    take(row, panel, floats);
                },
            ),
            Packed::Library(packed) => {
                let rows = left.len() / self.stride();
                let panels = self.scales.len();
                let left = GemmInputA::Unpacked(NdTensorView::from_data([rows, self.stride()], left));
                let mut space = Box::new_uninit_slice(rows * panels * PANEL);
                let products = GEMM
                    .with(|gemm| gemm.gemm_uninit(&mut space, left, GemmInputB::Packed(packed), Default::default()))
                    .expect("the shapes of a product agree");
                vectorized(
                    #[inline(always)]
                    || {
                        for (row, products) in products.as_chunks().0.chunks(panels).enumerate() {
                            for (panel, products) in products.iter().enumerate() {
                                take(row, panel, self.centered(panel, products, zero(row)));
                            }
                        }
                    },
                );
            }
        }
    }

    /// The `sums` of a row with a `panel`, as they would be if the row's bytes counted from its `zero` point.
    #[inline(always)]
    fn centered(&self, panel: usize, sums: &[i32; PANEL], zero: u8) -> [f32; PANEL] {
        let mut centered = self.sums[panel];
        for at in 0..PANEL {
            centered[at] = centered[at].mul_add(-f32::from(zero), sums[at] as f32);
        }
        centered
    }

    /// `finish` of each value of `left · self + bias`.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(crate) fn product<T: Copy>(
        &self,
        left: &[u8],
        grid: impl Fn(usize) -> Grid,
        bias: &[f32],
        finish: impl Fn(f32) -> T,
    ) -> Vec<T> {
        let length = left.len() / self.stride() * self.width;
        let mut output = Vec::with_capacity(length);
        let space = &mut output.spare_capacity_mut()[..length];
        let mut padded_bias = vec![[0.0; PANEL]; self.scales.len()];
        padded_bias.as_flattened_mut()[..self.width].copy_from_slice(bias);
        self.multiply(
            left,
            |row| grid(row).zero,
            #[inline(always)]
            |row, panel, sums| {
                let (step, scales, bias) = (grid(row).step, &self.scales[panel], &padded_bias[panel]);
                let mut finished = [MaybeUninit::uninit(); PANEL];
                for at in 0..PANEL {
                    finished[at].write(finish(sums[at].mul_add(step * scales[at], bias[at])));
                }
                // A wide product is larger than the caches, and a panel's rows lie far apart in it.
                let coming = (row + ROWS_AHEAD) * self.width + panel * PANEL;
                space.get(coming..coming + PANEL).into_iter().for_each(prefetch);
                let space = &mut space[row * self.width..][..self.width][panel * PANEL..];
                match space.first_chunk_mut() {
                    Some(space) => *space = finished,
                    None => space.copy_from_slice(&finished[..space.len()]),
                }
            },
        );
        // SAFETY: `multiply` has given every panel of every row. Zeroing them first would cost a pass over memory.
        unsafe { output.set_len(length) };
        output
    }

    /// `finish` of each value of `(left × gains + shifts) · self + bias`, where any `input_affine` holds the gains and then the
    /// shifts. Each row is rounded to its own range, so it does not depend on the others.
    pub fn apply<T: Copy>(
        &self,
        left: &[f32],
        input_affine: Option<&[f32]>,
        bias: &[f32],
        finish: impl Fn(f32) -> T,
    ) -> Vec<T> {
        let levels = f32::from(largest_byte());
        let mut bytes = vec![0; left.len() / self.depth * self.stride()];
        let mut grids = Vec::with_capacity(left.len() / self.depth);
        let mut transformed = vec![0.0; self.depth];
        vectorized(
            #[inline(always)]
            || {
                for (mut row, bytes) in left.chunks_exact(self.depth).zip(bytes.chunks_exact_mut(self.stride())) {
                    if let Some((gains, shifts)) = input_affine.map(|input_affine| input_affine.split_at(self.depth)) {
                        for ((transformed, value), (gain, shift)) in
                            transformed.iter_mut().zip(row).zip(gains.iter().zip(shifts))
                        {
                            *transformed = value * gain + shift;
                        }
                        row = &transformed;
                    }
                    let (least, most) = MinMax::new(row).dispatch();
                    let step = ((most.max(0.0) - least.min(0.0)) / levels).max(f32::MIN_POSITIVE);
                    let inverse = 1.0 / step;
                    let zero = (-least / step).round() as u8;
                    for (byte, value) in bytes.iter_mut().zip(row) {
                        *byte = nearest(value * inverse + f32::from(zero), 0.0, levels) as u8;
                    }
                    grids.push(Grid { step, zero });
                }
            },
        );
        self.product(&bytes, |row| grids[row], bias, finish)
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
        let rows = 21;
        let depth = 150;
        let width = 109;
        let values = |count: usize| (0..count).map(|i| (i as f32 * 0.37).sin()).collect::<Vec<_>>();
        let left = values(rows * depth);
        let right = values(width * depth);
        let bias = values(width);
        let mut bytes = Vec::new();
        let scales: Vec<f32> = right.chunks(depth).map(|column| quantize(column, &mut bytes)).collect();
        let matrix = QuantizedMatrix::new(&bytes, scales.clone());
        let input_affine = [vec![2.0; depth], vec![0.5; depth]].concat();
        let apply = |left: &[f32]| matrix.apply(left, Some(&input_affine), &bias, |value| value);
        let portable = QuantizedMatrix::packed_by(Packed::library, &bytes, scales);
        assert_eq!(portable.apply(&left, Some(&input_affine), &bias, |value| value), apply(&left));
        let transformed: Vec<f32> = left.iter().map(|value| 2.0 * value + 0.5).collect();
        let exact = matmul(Matrix::new(&transformed, depth), Matrix::new(&right, depth).transposed(), Some(&bias));
        assert!(apply(&left).iter().zip(&exact).all(|(found, exact)| (found - exact).abs() < 0.6));
        assert!(exact.iter().any(|exact| exact.abs() > 100.0));
        for batch in 1..8 {
            assert_eq!(left.chunks(batch * depth).flat_map(apply).collect::<Vec<_>>(), apply(&left));
        }
    }
}
