//! A convolution over symbols, with ReLU and max-pooling.

/// Filters, each `width` symbols wide, over sequences that are all `length` symbols long.
#[derive(Clone, Copy)]
pub struct Convolution<'a> {
    /// `[symbols, width × filters]`: what a symbol adds to each filter at each place of a window.
    pub shares: &'a [f32],
    /// `[filters]`
    pub bias: &'a [f32],
    /// At most `length`.
    pub width: usize,
    /// The number of symbols in a sequence.
    pub length: usize,
}

impl Convolution<'_> {
    /// `[sequences, filters]`: each filter's largest output, and where in `symbols` the first
    /// window that gives it starts. An output that the ReLU cut to zero has no window.
    pub fn pool(&self, symbols: &[u32]) -> (Vec<f32>, Vec<Option<usize>>) {
        let (filters, size) = (self.bias.len(), symbols.len() / self.length * self.bias.len());
        let (mut largest, mut starts, mut sums) = (vec![0.0; size], vec![None; size], vec![0.0; filters]);
        for (sequence, (largest, starts)) in largest.chunks_mut(filters).zip(starts.chunks_mut(filters)).enumerate() {
            for start in (sequence * self.length..).take(self.length + 1 - self.width) {
                sums.copy_from_slice(self.bias);
                for place in 0..self.width {
                    let shares = &self.shares[self.share(symbols[start + place], place)..][..filters];
                    sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
                }
                for ((largest, best), &sum) in largest.iter_mut().zip(starts.iter_mut()).zip(&sums) {
                    if sum > *largest {
                        (*largest, *best) = (sum, Some(start));
                    }
                }
            }
        }
        (largest, starts)
    }

    /// Where in `shares` the values of `symbol` at one `place` of a window start.
    pub fn share(&self, symbol: u32, place: usize) -> usize {
        (symbol as usize * self.width + place) * self.bias.len()
    }
}
