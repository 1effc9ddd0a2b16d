//! Maps a source language's word vectors into the target's space, so that one network reads both.
//!
//! The map is the rotation that best fits the words that are spelt alike in the two, which are
//! largely names: orthogonal Procrustes.

use jerga_kernels::{Matrix, add_scaled, dot, matmul};
use jerga_model::{VectorTable, VectorTableBuilder};
use jerga_text::names::Keys;

/// The most words to fit the map on.
const ANCHORS: usize = 20_000;
const ITERATIONS: usize = 40;

fn normalize(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}

/// The vectors of `word` side by side, at a length of 1, if any table has it.
fn vector(tables: &[VectorTable], word: &str) -> Option<Vec<f32>> {
    let mut vector = Vec::new();
    let mut found = false;
    for table in tables {
        let start = vector.len();
        vector.resize(start + table.width(), 0.0);
        found |= table.look_up(word, &mut vector[start..]);
    }
    normalize(&mut vector);
    found.then_some(vector)
}

/// The orthogonal matrix nearest to `matrix`, by Newton and Schulz's iteration.
fn orthogonal(mut matrix: Vec<f32>, columns: usize) -> Vec<f32> {
    normalize(&mut matrix);
    for _ in 0..ITERATIONS {
        let view = Matrix::new(&matrix, columns);
        let cubed = matmul(view, Matrix::new(&matmul(view.transposed(), view, None), columns), None);
        matrix.iter_mut().for_each(|value| *value *= 1.5);
        add_scaled(&mut matrix, -0.5, &cubed);
    }
    matrix
}

fn target_vector(target: &VectorTable, word: &str) -> Option<Vec<f32>> {
    let mut vector = vec![0.0; target.width()];
    target.look_up(word, &mut vector).then_some(vector)
}

/// `[source width, target width]`: the rotation, scaled to the mean length of the target's vectors. With no word in
/// common, there is none.
fn fit(sources: &[VectorTable], target: &VectorTable) -> Option<Vec<f32>> {
    let is_common = |word: &&str| sources.iter().any(|table| table.words().find(word).is_some());
    let common: Vec<&str> = target.words().words().filter(is_common).collect();
    if common.is_empty() {
        return None;
    }
    let mut source_rows = Vec::new();
    let mut target_rows = Vec::new();
    let mut total_length = 0.0;
    for word in common.iter().step_by(common.len() / ANCHORS + 1) {
        let Some((source, mut target)) = vector(sources, word).zip(target_vector(target, word)) else { continue };
        total_length += dot(&target, &target).sqrt();
        normalize(&mut target);
        source_rows.extend(source);
        target_rows.extend(target);
    }
    let source_matrix = Matrix::new(&source_rows, sources.iter().map(VectorTable::width).sum());
    let covariance = matmul(source_matrix.transposed(), Matrix::new(&target_rows, target.width()), None);
    let mean_length = total_length / (target_rows.len() / target.width()) as f32;
    Some(orthogonal(covariance, target.width()).into_iter().map(|value| value * mean_length).collect())
}

/// A table like `target` for `forms`: their vectors in `sources`, mapped, or else `target`'s own.
pub(crate) fn translate(sources: &[VectorTable], target: &VectorTable, forms: &[&str]) -> VectorTable {
    let map = fit(sources, target);
    let mut table = VectorTableBuilder::default();
    for form in forms {
        let mapped = vector(sources, form).zip(map.as_ref()).map(|(source, map)| {
            let mut mapped = vec![0.0; target.width()];
            source
                .iter()
                .zip(map.chunks(target.width()))
                .for_each(|(&weight, row)| add_scaled(&mut mapped, weight, row));
            mapped
        });
        if let Some(vector) = mapped.or_else(|| target_vector(target, form)) {
            table.add(form, &vector);
        }
    }
    table.finish(target.name().to_owned(), target.width())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[(&str, &[f32])]) -> VectorTable {
        let mut table = VectorTableBuilder::default();
        rows.iter().for_each(|(word, vector)| table.add(word, vector));
        table.finish("t".into(), rows[0].1.len())
    }

    #[test]
    fn a_word_lands_where_the_words_in_common_put_it() {
        let source =
            [table(&[("lima", &[0.0, 0.0, 1.0]), ("messi", &[-1.0, 0.0, 0.0]), ("londres", &[-0.6, 0.0, 0.8])])];
        let target = table(&[("lima", &[2.0, 0.0]), ("messi", &[0.0, 2.0]), ("obama", &[0.0, 3.0])]);
        let mapped = translate(&source, &target, &["Londres", "obama", "xq"]);
        for (word, expected) in [("Londres", [1.6, 1.2]), ("obama", [0.0, 3.0])] {
            let mut found = [0.0; 2];
            assert!(mapped.look_up(word, &mut found));
            assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.03), "{found:?}");
        }
        assert!(!mapped.look_up("xq", &mut [0.0; 2]));
    }
}
