//! Matrix views and their products.

use std::ops::Range;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use rten_tensor::{MatrixLayout, NdTensorView};

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

/// A borrowed matrix. Slicing and transposing copy nothing.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a>(NdTensorView<'a, f32, 2>);

impl<'a> Matrix<'a> {
    /// Views `data` as consecutive rows of `columns` values.
    pub fn new(data: &'a [f32], columns: usize) -> Self {
        Self(NdTensorView::from_data([data.len() / columns, columns], data))
    }

    /// Only these rows.
    pub fn rows(self, range: Range<usize>) -> Self {
        Self(self.0.slice((range, ..)))
    }

    /// Only these columns.
    pub fn columns(self, range: Range<usize>) -> Self {
        Self(self.0.slice((.., range)))
    }

    /// The transpose.
    pub fn transposed(self) -> Self {
        Self(self.0.transposed())
    }
}

/// The right-hand side of many products, laid out once for this CPU.
#[derive(Clone)]
pub struct PackedMatrix(PackedBMatrix<f32>);

impl PackedMatrix {
    /// Packs a copy of `matrix`.
    pub fn new(matrix: Matrix<'_>) -> Self {
        Self(GEMM.with(|gemm| gemm.prepack_b(matrix.0)))
    }

    /// The width of a product.
    pub fn columns(&self) -> usize {
        self.0.cols()
    }

    /// `left · self`, with `bias` added to each row.
    pub fn apply(&self, left: Matrix<'_>, bias: Option<&[f32]>) -> Vec<f32> {
        let mut out = Vec::new();
        self.apply_into(left, bias, &mut out);
        out
    }

    /// [`apply`](Self::apply), reusing the memory of `out`.
    pub(crate) fn apply_into(&self, left: Matrix<'_>, bias: Option<&[f32]>, out: &mut Vec<f32>) {
        product(left, GemmInputB::Packed(&self.0), bias, out);
    }
}

/// `left · right`, with `bias` added to each row. A lone row is summed in another order than
/// a row among others; tagging, which must not see that difference, uses [`PackedMatrix`].
pub fn matmul(left: Matrix<'_>, right: Matrix<'_>, bias: Option<&[f32]>) -> Vec<f32> {
    let mut out = Vec::new();
    product(left, GemmInputB::Unpacked(right.0), bias, &mut out);
    out
}

#[allow(unsafe_code)]
fn product(left: Matrix<'_>, right: GemmInputB<'_, f32>, bias: Option<&[f32]>, out: &mut Vec<f32>) {
    let length = left.0.rows() * right.cols();
    out.clear();
    out.reserve(length);
    let options = GemmUninitOptions { bias: bias.map(BiasVector::Row), ..GemmUninitOptions::default() };
    let spare = &mut out.spare_capacity_mut()[..length];
    GEMM.with(|gemm| gemm.gemm_uninit(spare, GemmInputA::Unpacked(left.0), right, options).map(drop))
        .expect("the shapes of a product agree");
    // SAFETY: a successful `gemm_uninit` has written all `length` values. Zeroing them first
    // would cost a pass over memory for each product.
    unsafe { out.set_len(length) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_multiply() {
        let data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let matrix = Matrix::new(&data, 3);
        assert_eq!(matmul(matrix, matrix.transposed(), Some(&[0.5, 0.0])), [14.5, 32.0, 32.5, 77.0]);
        assert_eq!(matmul(matrix.columns(1..2), matrix.rows(1..2), None), [8.0, 10.0, 12.0, 20.0, 25.0, 30.0]);
    }

    #[test]
    fn a_packed_product_of_a_row_ignores_its_batch() {
        let rows = 71;
        let depth = 300;
        let width = 75;
        let values = |count: usize| (0..count).map(|i| (i as f32 * 0.37).sin()).collect::<Vec<_>>();
        let left = values(rows * depth);
        let right = values(depth * width);
        let bias = values(width);
        let packed = PackedMatrix::new(Matrix::new(&right, width));
        let all = packed.apply(Matrix::new(&left, depth), Some(&bias));
        for (row, expected) in left.chunks(depth).zip(all.chunks(width)) {
            assert_eq!(packed.apply(Matrix::new(row, depth), Some(&bias)), expected);
        }
    }
}
