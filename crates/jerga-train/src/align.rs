//! Turns a source language's word vectors into the target's space, so that one encoder reads both.
//!
//! The map is the rotation that best fits the words that are spelt alike in the two, which are
//! largely names: orthogonal Procrustes.

use jerga::internal::{VectorTable, VectorTableBuilder};
use jerga_kernels::{Matrix, add_scaled, dot, matmul};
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
    let (mut vector, mut found) = (Vec::new(), false);
    for table in tables {
        let start = vector.len();
        vector.resize(start + table.dimensions(), 0.0);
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

/// A table like `target` for `forms`: their vectors in `sources`, turned, or else `target`'s own.
pub(crate) fn translate(sources: &[VectorTable], target: &VectorTable, forms: &[&str]) -> VectorTable {
    let (from, to): (usize, _) = (sources.iter().map(VectorTable::dimensions).sum(), target.dimensions());
    let own = |word: &str| {
        let mut vector = vec![0.0; to];
        target.look_up(word, &mut vector).then_some(vector)
    };
    let common: Vec<&str> =
        target.words().words().filter(|word| sources.iter().any(|table| table.words().find(word).is_some())).collect();
    let (mut left, mut right, mut length) = (Vec::new(), Vec::new(), 0.0);
    for (source, mut own) in
        common.iter().step_by(common.len() / ANCHORS + 1).filter_map(|word| vector(sources, word).zip(own(word)))
    {
        length += dot(&own, &own).sqrt();
        normalize(&mut own);
        left.extend(source);
        right.extend(own);
    }
    let map = (!common.is_empty()).then(|| {
        let mut map = orthogonal(matmul(Matrix::new(&left, from).transposed(), Matrix::new(&right, to), None), to);
        map.iter_mut().for_each(|value| *value *= length / (right.len() / to) as f32);
        map
    });
    let mut table = VectorTableBuilder::default();
    for form in forms {
        let turned = vector(sources, form).zip(map.as_ref()).map(|(source, map)| {
            let mut turned = vec![0.0; to];
            source.iter().zip(map.chunks(to)).for_each(|(&weight, row)| add_scaled(&mut turned, weight, row));
            turned
        });
        turned.or_else(|| own(form)).iter().for_each(|vector| table.add(form, vector));
    }
    table.finish(target.name().to_owned(), to)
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
        let turned = translate(&source, &target, &["Londres", "obama", "xq"]);
        for (word, expected) in [("Londres", [1.6, 1.2]), ("obama", [0.0, 3.0])] {
            let mut found = [0.0; 2];
            assert!(turned.look_up(word, &mut found));
            assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.03), "{found:?}");
        }
        assert!(!turned.look_up("xq", &mut [0.0; 2]));
    }
}
