//! One head of self-attention over one sequence.
//!
//! Posts are short, so a general matrix multiplication would spend most of its time on packing. Here the scores are kept
//! with a query in each SIMD lane, so that the softmax needs no sum across lanes.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

use crate::vector::{load, store};

/// How many queries are taken together. It is a multiple of every CPU's number of lanes.
const BLOCK: usize = 16;

/// How many sums are built at once. They fit in the registers of any CPU.
const SUMS: usize = 8;

/// A score further below the best than this counts as this far below. That keeps the weights clear of subnormal numbers.
const LOWEST_SCORE: f32 = -60.0;

/// A value for each query of a block.
type PerQuery = [f32; BLOCK];

/// What one head attends over. Each slice starts at the head's first column, and has a row for each piece.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Head<'a> {
    pub queries: &'a [f32],
    pub keys: &'a [f32],
    pub values: &'a [f32],
    /// How far apart the rows lie.
    pub stride: usize,
    /// How many columns the head has.
    pub width: usize,
    /// How many pieces the sequence has.
    pub length: usize,
    /// What is added to the product of each key and query, as `[keys, queries]`. It may be minus infinity.
    pub bias: Option<&'a [f32]>,
    /// What that sum is multiplied by, to give a score.
    pub scale: f32,
}

impl<'a> Head<'a> {
    /// Writes each query's weighted mean of the values to the start of a row of `output`. Those rows are `stride` apart.
    pub fn attend(self, output: &mut [f32], stride: usize) {
        Attend { head: self, output, stride }.dispatch();
    }

    /// The rows of `N` pieces from `first` on. Past the end of the sequence, the last piece's is repeated.
    #[inline(always)]
    fn rows<const N: usize>(&self, all: &'a [f32], first: usize) -> [&'a [f32]; N] {
        let mut rows = [all; N];
        for (piece, row) in (first..).zip(&mut rows) {
            *row = &all[piece.min(self.length - 1) * self.stride..][..self.width];
        }
        rows
    }

    /// Sets the `columns` of the block of queries from `first` on.
    #[inline(always)]
    fn transpose_queries<I: Isa>(&self, isa: I, first: usize, columns: &mut [PerQuery]) {
        let ops = isa.f32();
        let rows = self.rows::<BLOCK>(self.queries, first);
        for (column, queries) in columns[..self.width].iter_mut().enumerate() {
            let mut gathered = [0.0; BLOCK];
            gathered.iter_mut().zip(rows).for_each(|(value, row)| *value = row[column]);
            // The compiler would turn a plain copy into scatter instructions, which are slow.
            for lane in (0..BLOCK).step_by(ops.len()) {
                ops.store(ops.load(&gathered[lane..]), &mut queries[lane..]);
            }
        }
    }

    /// Sets `products` for each key, from the `columns` of a block's queries.
    #[inline(always)]
    fn multiply_keys<I: Isa>(&self, isa: I, columns: &[PerQuery], products: &mut [PerQuery]) {
        let ops = isa.f32();
        let columns = &columns[..self.width];
        for (first, products) in (0..).step_by(SUMS).zip(products.chunks_mut(SUMS)) {
            let keys = self.rows::<SUMS>(self.keys, first);
            for lane in (0..BLOCK).step_by(ops.len()) {
                let mut sums = [ops.zero(); SUMS];
                for (column, queries) in columns.iter().enumerate() {
                    let queries = ops.load(&queries[lane..]);
                    for (sum, key) in sums.iter_mut().zip(keys) {
                        *sum = ops.mul_add(ops.splat(key[column]), queries, *sum);
                    }
                }
                for (products, sum) in products.iter_mut().zip(sums) {
                    ops.store(sum, &mut products[lane..]);
                }
            }
        }
    }

    /// Turns the products of the block that starts at query `first` into weights. They do not add up to 1, so it gives their totals.
    #[inline(always)]
    fn weigh<I: Isa>(&self, isa: I, first: usize, products: &mut [PerQuery]) -> PerQuery {
        let ops = isa.f32();
        let count = BLOCK.min(self.length - first);
        for (products, bias) in products.iter_mut().zip(self.bias.unwrap_or_default().chunks(self.length)) {
            products.iter_mut().zip(&bias[first..][..count]).for_each(|(product, bias)| *product += bias);
        }
        let mut totals = [0.0; BLOCK];
        for lane in (0..BLOCK).step_by(ops.len()) {
            let mut best = ops.splat(f32::MIN);
            for products in &*products {
                best = ops.max(best, ops.load(&products[lane..]));
            }
            let mut total = ops.zero();
            for products in &mut *products {
                let score = ops.mul(ops.sub(ops.load(&products[lane..]), best), ops.splat(self.scale));
                let weight = Exp {}.eval(isa, ops.max(score, ops.splat(LOWEST_SCORE)));
                ops.store(weight, &mut products[lane..]);
                total = ops.add(total, weight);
            }
            ops.store(total, &mut totals[lane..]);
        }
        totals
    }

    /// The values' lanes from `column` on, summed with the `weights` of each of a block's queries from `first` on.
    #[inline(always)]
    fn sum_values<I: Isa>(&self, isa: I, weights: &[PerQuery], first: usize, column: usize) -> [I::F32; SUMS] {
        let ops = isa.f32();
        let mut sums = [ops.zero(); SUMS];
        for (key, weights) in weights.iter().enumerate() {
            let values = load(isa, self.values, key * self.stride + column);
            for (sum, &weight) in sums.iter_mut().zip(&weights[first..][..SUMS]) {
                *sum = ops.mul_add(ops.splat(weight), values, *sum);
            }
        }
        sums
    }
}

struct Attend<'a> {
    head: Head<'a>,
    output: &'a mut [f32],
    stride: usize,
}

impl SimdOp for Attend<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { head, output, stride } = self;
        let ops = isa.f32();
        let mut columns = vec![[0.0; BLOCK]; head.width];
        let mut weights = vec![[0.0; BLOCK]; head.length];
        for block in (0..head.length).step_by(BLOCK) {
            let count = BLOCK.min(head.length - block);
            head.transpose_queries(isa, block, &mut columns);
            head.multiply_keys(isa, &columns, &mut weights);
            let totals = head.weigh(isa, block, &mut weights);
            for first in (0..count).step_by(SUMS) {
                for column in (0..head.width).step_by(ops.len()) {
                    for (query, sum) in (first..count).zip(head.sum_values(isa, &weights, first, column)) {
                        let row = &mut output[(block + query) * stride..][..head.width];
                        store(isa, ops.div(sum, ops.splat(totals[query])), row, column);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{dot, softmax};

    #[test]
    fn a_head_is_near_the_plain_formula() {
        for (length, width, has_bias) in [(1, 3, false), (9, 64, false), (16, 20, true), (37, 5, true), (37, 64, false)]
        {
            let stride = 3 * width + 2;
            let rows: Vec<f32> = (0..length * stride).map(|i| (i as f32 * 0.37).sin()).collect();
            let bias_at = |at: usize| if at % 5 == 1 { f32::NEG_INFINITY } else { (at as f32).cos() };
            let bias: Vec<f32> = (0..length * length).map(|at| if has_bias { bias_at(at) } else { 0.0 }).collect();
            let [queries, keys, values] = [0, 1, 2].map(|part| &rows[2 + part * width..]);
            let head =
                Head { queries, keys, values, stride, width, length, bias: has_bias.then_some(&bias), scale: 0.3 };
            let mut output = vec![7.0; length * (width + 1)];
            head.attend(&mut output, width + 1);

            for (query, found) in output.chunks(width + 1).enumerate() {
                let product = |key| dot(&queries[query * stride..][..width], &keys[key * stride..][..width]);
                let score = |key| 0.3 * (product(key) + bias[key * length + query]);
                let mut weights: Vec<f32> = (0..length).map(score).collect();
                softmax(&mut weights);
                for column in 0..width {
                    let expected: f32 = (0..length).map(|key| weights[key] * values[key * stride + column]).sum();
                    assert!((found[column] - expected).abs() < 1e-5, "{length} by {width}");
                }
                assert_eq!(found[width], 7.0);
            }
        }
    }
}
