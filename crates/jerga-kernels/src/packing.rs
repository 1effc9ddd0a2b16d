//! The row order of a ragged batch.

use std::cmp::Reverse;
use std::ops::Range;

/// Lays sequences out a time step after another, longest first and with no padding, so that
/// each step of a recurrent layer is one block of rows.
#[derive(Clone, Debug)]
pub struct Packing {
    lengths: Vec<usize>,
    /// Each sequence's place within a step.
    slots: Vec<usize>,
    /// The first row of each step, then the number of rows.
    starts: Vec<usize>,
}

impl Packing {
    /// The layout for sequences of these lengths.
    pub fn new(lengths: Vec<usize>) -> Self {
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.sort_by_key(|&sequence| Reverse(lengths[sequence]));
        let mut slots = vec![0; lengths.len()];
        for (slot, &sequence) in order.iter().enumerate() {
            slots[sequence] = slot;
        }
        let mut starts = vec![0];
        for step in 0..order.first().map_or(0, |&longest| lengths[longest]) {
            starts.push(starts[step] + order.partition_point(|&sequence| lengths[sequence] > step));
        }
        Self { lengths, slots, starts }
    }

    /// The number of sequences.
    pub fn sequences(&self) -> usize {
        self.lengths.len()
    }

    /// The number of rows: the sum of the lengths.
    pub fn rows(&self) -> usize {
        self.starts[self.steps()]
    }

    /// The length of the longest sequence.
    pub fn steps(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of one time step.
    pub fn step(&self, step: usize) -> Range<usize> {
        self.starts[step]..self.starts[step + 1]
    }

    /// The rows of one sequence, in time order.
    pub fn rows_of(&self, sequence: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.starts[..self.lengths[sequence]].iter().map(move |start| start + self.slots[sequence])
    }

    /// Puts values that are listed a sequence after another into row order.
    pub fn pack<T: Clone + Default>(&self, values: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut packed = vec![T::default(); self.rows()];
        for (row, value) in (0..self.sequences()).flat_map(|sequence| self.rows_of(sequence)).zip(values) {
            packed[row] = value;
        }
        packed
    }

    /// The largest value of each column in each sequence, `[sequences, width]`, from `values`,
    /// `[rows, width]`. An empty sequence gives zeros.
    pub fn max_pool(&self, values: &[f32], width: usize) -> Vec<f32> {
        let mut pooled = vec![0.0; self.sequences() * width];
        for (sequence, best) in pooled.chunks_mut(width).enumerate() {
            for (step, row) in self.rows_of(sequence).enumerate() {
                for (best, &value) in best.iter_mut().zip(&values[row * width..][..width]) {
                    *best = if step == 0 || value > *best { value } else { *best };
                }
            }
        }
        pooled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_hold_the_longest_sequences_first() {
        let packing = Packing::new(vec![1, 3, 0, 2]);
        assert_eq!(packing.pack("aBCDxy".chars()), ['B', 'x', 'a', 'C', 'y', 'D']);
        assert_eq!([0, 1, 2].map(|step| packing.step(step)), [0..3, 3..5, 5..6]);
        assert_eq!(packing.max_pool(&[-5.0, 1.0, -2.0, -3.0, 4.0, -4.0], 1), [-2.0, -3.0, 0.0, 4.0]);
    }
}
