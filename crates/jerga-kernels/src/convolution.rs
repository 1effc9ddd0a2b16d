//! A convolution over symbols, with ReLU and max-pooling.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use crate::vector::{load, store};

/// Filters, each `width` symbols wide, over sequences that are all `length` symbols long.
#[derive(Clone, Copy)]
pub struct Convolution<'a> {
    /// `[symbols, width × filters]`: what a symbol adds to each filter at each place of a window.
    pub contributions: &'a [f32],
    /// `[filters]`
    pub bias: &'a [f32],
    /// At most `length`.
    pub width: usize,
    /// The number of symbols in a sequence.
    pub length: usize,
}

impl Convolution<'_> {
    /// The window of an output that the ReLU cut to zero.
    pub const NO_WINDOW: u32 = u32::MAX;

    /// `[sequences, filters]`: each filter's largest output, and where in `symbols` the first window that gives it starts.
    pub fn pool(&self, symbols: &[u32]) -> (Vec<f32>, Vec<u32>) {
        Pool { convolution: *self, symbols }.dispatch()
    }

    /// Where in `contributions` the values of `symbol` at one `place` of a window start.
    pub fn offset(&self, symbol: u32, place: usize) -> usize {
        (symbol as usize * self.width + place) * self.bias.len()
    }
}

struct Pool<'a> {
    convolution: Convolution<'a>,
    symbols: &'a [u32],
}

impl SimdOp for Pool<'_> {
    type Output = (Vec<f32>, Vec<u32>);

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Self::Output {
        let ops = isa.f32();
        let Self { convolution: convolution @ Convolution { contributions, bias, width, length }, symbols } = self;
        let filters = bias.len();
        let mut outputs = vec![0.0; symbols.len() / length * filters];
        // The bits of whole numbers, which are only ever selected.
        let mut starts = vec![0.0; outputs.len()];
        let mut window_starts = Vec::with_capacity(length);
        let mut offsets = Vec::with_capacity(length * width);
        let rows = outputs.chunks_exact_mut(filters).zip(starts.chunks_exact_mut(filters));
        for ((first, sequence), (outputs, starts)) in (0u32..).step_by(length).zip(symbols.chunks(length)).zip(rows) {
            window_starts.clear();
            offsets.clear();
            for (start, window) in sequence.windows(width).enumerate() {
                // In padding, and in a run of one case, a window repeats the last.
                if start == 0 || window.iter().any(|&symbol| symbol != sequence[start - 1]) {
                    window_starts.push(f32::from_bits(first + start as u32));
                    offsets.extend(window.iter().enumerate().map(|(place, &symbol)| convolution.offset(symbol, place)));
                }
            }
            // The last filters' lanes run on into other values, whose results are dropped.
            for filter in (0..filters).step_by(ops.len()) {
                let bias = load(isa, bias, filter);
                let mut largest = ops.zero();
                let mut best = ops.splat(f32::from_bits(Convolution::NO_WINDOW));
                for (&start, offsets) in window_starts.iter().zip(offsets.chunks_exact(width)) {
                    let mut sums = bias;
                    for offset in offsets {
                        sums = ops.add(sums, load(isa, contributions, offset + filter));
                    }
                    best = ops.select(ops.splat(start), best, ops.gt(sums, largest));
                    largest = ops.max(sums, largest);
                }
                store(isa, largest, outputs, filter);
                store(isa, best, starts, filter);
            }
        }
        (outputs, starts.into_iter().map(f32::to_bits).collect())
    }
}
