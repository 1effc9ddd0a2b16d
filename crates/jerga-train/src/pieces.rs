//! Makes a table of word pieces from a transformer's input table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jerga::internal::{VectorTable, VectorTableBuilder, Vocabulary, cut_into_pieces};
use jerga_encoder::Transformer;
use jerga_kernels::{Matrix, PackedMatrix, add_scaled, dot, matmul};

use crate::init::orthonormalize;

/// The most rows to find the principal components of.
const SAMPLE: usize = 16_000;
const ITERATIONS: usize = 10;

/// `[size, width]`: about the first principal components of `rows`, whose mean is zero, each
/// scaled so that all have one variance.
fn components(rows: &[f32], width: usize, size: usize) -> Vec<f32> {
    let rows = Matrix::new(rows, width);
    let covariance = matmul(rows.transposed(), rows, None);
    let turned = |basis: &[f32]| matmul(Matrix::new(basis, width), Matrix::new(&covariance, width), None);
    let mut basis: Vec<f32> = (0..size * width).map(|at| f32::from(at / width == at % width)).collect();
    for _ in 0..ITERATIONS {
        basis = turned(&basis);
        orthonormalize(&mut basis, width);
    }
    let spread = turned(&basis);
    let variances: Vec<f32> = basis.chunks(width).zip(spread.chunks(width)).map(|(a, b)| dot(a, b)).collect();
    for (component, variance) in basis.chunks_mut(width).zip(&variances) {
        let scale = variance.max(1e-6 * variances[0]).max(f32::MIN_POSITIVE).sqrt().recip();
        component.iter_mut().for_each(|value| *value *= scale);
    }
    basis
}

/// A table of `size` columns, or the transformer's if those are fewer. Unless `most` is 0, it keeps that
/// many pieces: those that the `forms` use most, with their counts, then those that the tokenizer lists first.
pub(crate) fn table<'a>(
    transformer: &Transformer,
    size: usize,
    most: usize,
    forms: impl Iterator<Item = (&'a str, usize)>,
) -> VectorTable {
    let texts: BTreeMap<String, u32> = transformer.pieces().texts().map(|(piece, text)| (text, piece)).collect();
    let mut pieces: Vec<_> = texts.iter().map(|(text, &piece)| (Reverse(0), piece, text.as_str())).collect();
    if (1..pieces.len()).contains(&most) {
        let all = Vocabulary::new(texts.keys().map(String::as_str));
        forms.for_each(|(form, count)| cut_into_pieces(&all, form, |_, row| pieces[row].0.0 += count));
        pieces.sort_unstable();
        pieces.truncate(most);
    }
    let width = transformer.shape().width;
    let (size, sample) = (size.min(width), pieces.iter().step_by(pieces.len() / SAMPLE + 1));
    let mut rows = sample.map(|piece| transformer.vector(piece.1)).collect::<Vec<_>>().concat();
    let (mut mean, share) = (vec![0.0; width], width as f32 / rows.len() as f32);
    rows.chunks(width).for_each(|row| add_scaled(&mut mean, share, row));
    rows.chunks_mut(width).for_each(|row| add_scaled(row, -1.0, &mean));
    let basis = components(&rows, width, size);
    let bias: Vec<f32> = basis.chunks(width).map(|component| -dot(component, &mean)).collect();
    let (basis, mut table) =
        (PackedMatrix::new(Matrix::new(&basis, width).transposed()), VectorTableBuilder::default());
    for pieces in pieces.chunks(1024) {
        let rows = pieces.iter().map(|piece| transformer.vector(piece.1)).collect::<Vec<_>>().concat();
        for (row, (_, _, text)) in basis.apply(Matrix::new(&rows, width), Some(&bias)).chunks_mut(size).zip(pieces) {
            // In a word's sum, a piece weighs as much as it has letters.
            let scale = text.trim().chars().count() as f32 / dot(row, row).sqrt().max(f32::MIN_POSITIVE);
            row.iter_mut().for_each(|value| *value *= scale);
            table.add(text, row);
        }
    }
    table.finish("pieces".into(), size).of_pieces()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_follow_the_widest_directions_at_one_variance() {
        let rows =
            [[6.0, 6.0, 0.0], [-6.0, -6.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [0.0, 0.0, 0.1], [0.0, 0.0, -0.1]];
        let found = components(rows.as_flattened(), 3, 2);
        let (wide, narrow) = (288f32.sqrt().recip(), 8f32.sqrt().recip());
        for (found, expected) in found.iter().zip([wide, wide, 0.0, narrow, narrow, 0.0]) {
            assert!((found.abs() - expected).abs() < 1e-3, "{found} is not {expected}");
        }
    }
}
