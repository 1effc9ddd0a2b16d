//! Makes a table of word pieces from a transformer's input table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jerga_encoder::Transformer;
use jerga_kernels::{Matrix, Tensor, add_scaled, dot, matmul};
use jerga_model::{VectorTable, Vocabulary, cut_into_pieces};

use crate::network::init::orthonormalize;

/// What explanations call the table.
pub(super) const TABLE_NAME: &str = "pieces";

/// The most rows to find the principal components of.
const SAMPLE: usize = 16_000;
const ITERATIONS: usize = 10;

/// `[size, width]`: about the first principal components of `rows`, whose mean is zero, each
/// scaled so that all have one variance.
fn components(rows: &[f32], width: usize, size: usize) -> Vec<f32> {
    let rows = Matrix::new(rows, width);
    let covariance = matmul(rows.transposed(), rows, None);
    let times_covariance = |basis: &[f32]| matmul(Matrix::new(basis, width), Matrix::new(&covariance, width), None);
    let mut basis: Vec<f32> = (0..size * width).map(|at| f32::from(at / width == at % width)).collect();
    for _ in 0..ITERATIONS {
        basis = times_covariance(&basis);
        orthonormalize(&mut basis, width);
    }
    let spread = times_covariance(&basis);
    let variances: Vec<f32> = basis.chunks(width).zip(spread.chunks(width)).map(|(a, b)| dot(a, b)).collect();
    for (component, variance) in basis.chunks_mut(width).zip(&variances) {
        let scale = variance.max(1e-6 * variances[0]).max(f32::MIN_POSITIVE).sqrt().recip();
        component.iter_mut().for_each(|value| *value *= scale);
    }
    basis
}

/// A piece's text, and its number in the transformer.
type Piece<'a> = (&'a str, u32);

/// Unless `most` is 0, only that many of the pieces: those that the `forms` use most, with their counts, then those that
/// the tokenizer lists first.
fn kept_pieces<'a, 'b>(
    ids: &'a BTreeMap<String, u32>,
    most: usize,
    forms: impl Iterator<Item = (&'b str, usize)>,
) -> Vec<Piece<'a>> {
    let mut pieces: Vec<(Piece<'_>, usize)> = ids.iter().map(|(text, &id)| ((text.as_str(), id), 0)).collect();
    if (1..pieces.len()).contains(&most) {
        let all = Vocabulary::new(ids.keys().map(String::as_str));
        forms.for_each(|(form, count)| cut_into_pieces(&all, form, |_, row| pieces[row].1 += count));
        pieces.sort_unstable_by_key(|&((_, id), uses)| (Reverse(uses), id));
        pieces.truncate(most);
    }
    pieces.into_iter().map(|(piece, _)| piece).collect()
}

/// What narrows the input embeddings of `pieces` to `size` columns, or to the transformer's if those are fewer.
fn projection_for(transformer: &Transformer, pieces: &[Piece<'_>], size: usize) -> Tensor {
    let width = transformer.shape().input_width();
    let size = size.min(width);
    let sample = pieces.iter().step_by(pieces.len() / SAMPLE + 1);
    let mut rows = sample.map(|&(_, id)| transformer.embedding(id)).collect::<Vec<_>>().concat();
    let row_weight = width as f32 / rows.len() as f32;
    let mut mean = vec![0.0; width];
    rows.chunks(width).for_each(|row| add_scaled(&mut mean, row_weight, row));
    rows.chunks_mut(width).for_each(|row| add_scaled(row, -1.0, &mean));
    let basis = components(&rows, width, size);
    let with_bias = basis.chunks(width).flat_map(|component| [component, &[-dot(component, &mean)]].concat());
    Tensor::from_floats(&with_bias.collect::<Vec<_>>(), &[size, width + 1])
}

/// The projection of a [`table`] that keeps all the pieces.
pub(crate) fn projection(transformer: &Transformer, size: usize) -> Tensor {
    projection_for(transformer, &kept_pieces(&transformer.pieces().texts(), 0, std::iter::empty()), size)
}

/// A table of `size` columns. See [`kept_pieces`] for `most` and `forms`.
pub(crate) fn table<'a>(
    transformer: &Transformer,
    size: usize,
    most: usize,
    forms: impl Iterator<Item = (&'a str, usize)>,
) -> VectorTable {
    let ids = transformer.pieces().texts();
    let pieces = kept_pieces(&ids, most, forms);
    VectorTable::from_input_table(TABLE_NAME, transformer, &pieces, &projection_for(transformer, &pieces, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_follow_the_widest_directions_at_one_variance() {
        let rows =
            [[6.0, 6.0, 0.0], [-6.0, -6.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [0.0, 0.0, 0.1], [0.0, 0.0, -0.1]];
        let found = components(rows.as_flattened(), 3, 2);
        let wide = 288f32.sqrt().recip();
        let narrow = 8f32.sqrt().recip();
        for (found, expected) in found.iter().zip([wide, wide, 0.0, narrow, narrow, 0.0]) {
            assert!((found.abs() - expected).abs() < 1e-3, "{found} is not {expected}");
        }
    }
}
