//! A matrix that owns its values.

use jerga_kernels::Matrix;

/// Rows of equal width.
pub struct Rows {
    /// One row after another.
    pub values: Vec<f32>,
    /// The length of a row.
    pub width: usize,
}

impl Rows {
    /// `blocks` side by side. There is at least one, and they all have the same number of rows.
    pub fn concat(blocks: &[Self]) -> Self {
        let count = blocks[0].values.len() / blocks[0].width;
        let rows = (0..count).flat_map(|row| blocks.iter().map(move |block| block.row(row)));
        Self { values: rows.collect::<Vec<_>>().concat(), width: blocks.iter().map(|block| block.width).sum() }
    }

    /// The row with that number.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// The rows with these numbers.
    pub fn select(&self, rows: &[u32]) -> Self {
        Self { values: rows.iter().flat_map(|&row| self.row(row as usize)).copied().collect(), width: self.width }
    }

    /// A view for multiplication.
    pub fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.values, self.width)
    }
}
