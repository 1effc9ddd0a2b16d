//! The weights that a network starts from.

use jerga_kernels::{add_scaled, dot};
use jerga_model::Init;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// `[rows, columns]` values for a matrix that starts as `init` says. Transitions lie within ±`transitions`.
pub(crate) fn initial_values(
    init: Init,
    [rows, columns]: [usize; 2],
    transitions: f32,
    random: &mut impl Rng,
) -> Vec<f32> {
    let mut uniform = |bound: f32| (0..rows * columns).map(|_| random.random_range(-bound..bound)).collect();
    match init {
        Init::Embedding => uniform((1.0f32 / 3.0).sqrt()),
        Init::Uniform(bound) => uniform(bound),
        Init::Transitions if transitions > 0.0 => uniform(transitions),
        Init::Xavier => uniform((6.0 / (rows + columns) as f32).sqrt()),
        Init::LstmInput => blocks([rows, columns], [rows, columns / 8], random),
        Init::LstmRecurrent => blocks([rows, columns], [rows / 2, columns / 4], random),
        // The forget gates start open.
        Init::LstmBias => (0..columns).map(|column| f32::from(column / (columns / 8) % 4 == 1)).collect(),
        Init::Normal => (0..rows * columns).map(|_| random.sample(StandardNormal)).collect(),
        Init::Zeros | Init::Transitions => vec![0.0; rows * columns],
    }
}

/// A matrix tiled with orthogonal blocks: one for each gate of each direction.
fn blocks([rows, columns]: [usize; 2], [height, width]: [usize; 2], random: &mut impl Rng) -> Vec<f32> {
    let mut values = vec![0.0; rows * columns];
    for (top, left) in
        (0..rows).step_by(height).flat_map(|top| (0..columns).step_by(width).map(move |left| (top, left)))
    {
        let mut vectors: Vec<f32> = (0..height * width).map(|_| random.sample(StandardNormal)).collect();
        orthonormalize(&mut vectors, height.max(width));
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
            values[(top + row) * columns + left + column] =
                if height < width { vectors[row * width + column] } else { vectors[column * height + row] };
        }
    }
    values
}

/// Makes `vectors` of `length` orthogonal unit vectors, by Gram and Schmidt's method.
pub(crate) fn orthonormalize(vectors: &mut [f32], length: usize) {
    for start in (0..vectors.len()).step_by(length) {
        let (earlier, vector) = vectors[..start + length].split_at_mut(start);
        earlier.chunks(length).for_each(|earlier| add_scaled(vector, -dot(vector, earlier), earlier));
        let norm = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
        vector.iter_mut().for_each(|value| *value /= norm);
    }
}

#[cfg(test)]
mod tests {
    use jerga_kernels::{Matrix, matmul};
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn each_gate_of_an_lstm_is_orthogonal() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let input = initial_values(Init::LstmInput, [9, 32], 0.0, &mut random);
        let recurrent = initial_values(Init::LstmRecurrent, [8, 16], 0.0, &mut random);
        for gate in [Matrix::new(&input, 32).columns(20..24), Matrix::new(&recurrent, 16).rows(4..8).columns(8..12)] {
            for (at, product) in matmul(gate.transposed(), gate, None).into_iter().enumerate() {
                assert!((product - f32::from(at % 5 == 0)).abs() < 1e-4, "{product} at {at}");
            }
        }
    }
}
