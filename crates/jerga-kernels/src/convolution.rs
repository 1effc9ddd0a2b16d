//! A convolution over symbols, with ReLU and max-pooling.

use crate::vector::vectorized;

/// How many filters are run together.
const LANES: usize = 16;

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
        let filters = self.bias.len();
        let size = symbols.len() / self.length * self.bias.len();
        // The last filters' lanes run on into other values, whose results are dropped.
        let [contributions, bias] = [self.contributions, self.bias].map(|values| [values, &[0.0; LANES]].concat());
        let lanes =
            |values: &[f32], at: usize| -> [f32; LANES] { values[at..].first_chunk().copied().unwrap_or_default() };
        let mut outputs = Vec::with_capacity(size);
        let mut starts = Vec::with_capacity(size);
        vectorized(
            #[inline(always)]
            || {
                let mut windows: Vec<(u32, &[u32])> = Vec::with_capacity(self.length);
                for (first, sequence) in (0u32..).step_by(self.length).zip(symbols.chunks(self.length)) {
                    // In padding, and in a run of one case, a window repeats the last.
                    windows.clear();
                    windows.extend((first..).zip(sequence.windows(self.width)));
                    windows.dedup_by(|a, b| a.1.iter().zip(b.1).all(|(a, b)| a == b));
                    for filter in (0..filters).step_by(LANES) {
                        let mut largest = [0.0; LANES];
                        let mut best = [Self::NO_WINDOW; LANES];
                        for &(start, window) in &windows {
                            let mut sums = lanes(&bias, filter);
                            for (place, &symbol) in window.iter().enumerate() {
                                let contributions = lanes(&contributions, self.offset(symbol, place) + filter);
                                for lane in 0..LANES {
                                    sums[lane] += contributions[lane];
                                }
                            }
                            for lane in 0..LANES {
                                let is_larger = sums[lane] > largest[lane];
                                best[lane] = if is_larger { start } else { best[lane] };
                                largest[lane] = if is_larger { sums[lane] } else { largest[lane] };
                            }
                        }
                        outputs.extend_from_slice(&largest[..LANES.min(filters - filter)]);
                        starts.extend_from_slice(&best[..LANES.min(filters - filter)]);
                    }
                }
            },
        );
        (outputs, starts)
    }

    /// Where in `contributions` the values of `symbol` at one `place` of a window start.
    pub fn offset(&self, symbol: u32, place: usize) -> usize {
        (symbol as usize * self.width + place) * self.bias.len()
    }
}
