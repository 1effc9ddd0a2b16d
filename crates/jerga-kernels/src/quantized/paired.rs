//! Products of bytes on x86 without VNNI, in AVX2 or AVX-512, for a left side of seven bits.
//!
//! One instruction multiplies bytes and adds pairs in 16 bits, and a second widens those sums to 32. Both take a multiplier.
//! Here a whole run of pairs is added up in 16 bits before it is widened, which saves almost half of the multiplications.
//!
//! A run's sum starts at minus the row's zero point times the weights, and may wrap around on its way. It ends as the inner product
//! of the centred row and the weights, which is at most the product of their norms. Where that bound is too large for 16 bits,
//! each pair is widened at once. So the result is always exact.

#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, _mm_adds_epu16, _mm_cvtsi128_si32, _mm_srli_si128, _mm256_abs_epi8, _mm256_adds_epu16,
    _mm256_castsi256_si128, _mm256_extracti128_si256, _mm256_maddubs_epi16, _mm256_set1_epi8, _mm256_sub_epi8,
};
use std::mem::transmute;

use super::PANEL;

/// The rows of a tile. With its weights, it fills AVX2's 16 registers.
const ROWS: usize = 6;

/// The tiles that are taken through a strip while it is in the nearest cache.
const GROUP: usize = 4;

/// About how much of the left side is taken through all the panels at a time, in bytes. It stays in the second cache.
const BLOCK: usize = 128 << 10;

/// The bytes of a row or a column in one run. Half of them go into each of two 16-bit sums.
const RUN: usize = 64;

/// The largest product of two squared norms for which a sum fits in 16 bits.
const MAX_SQUARES: u64 = (i16::MAX as u64).pow(2);

/// Four neighbours in a row or a column. The first two go into one 16-bit sum, and the last two into the other.
type Quad = [u8; 4];

/// The bytes of `row` in a `run`, with `padding` after the row's end.
#[inline(always)]
fn run_of(row: &[u8], run: usize, padding: u8) -> [u8; RUN] {
    let rest = &row[run * RUN..];
    rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [padding; RUN];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    })
}

/// For each of the two sums of a `run` of weights, the total of `term` over its weights.
fn totals(run: [u8; RUN], term: impl Fn(i32) -> i32) -> [i32; 2] {
    let mut totals = [0; 4];
    for quad in run.as_chunks::<4>().0 {
        totals.iter_mut().zip(quad).for_each(|(total, &weight)| *total += term(i32::from(weight as i8)));
    }
    [totals[0] + totals[1], totals[2] + totals[3]]
}

/// The larger squared norm of the two halves of a `run` of weights.
fn weights_square(run: [u8; RUN]) -> u32 {
    let [first, second] = totals(run, |weight| weight * weight);
    first.max(second) as u32
}

/// The largest norm of the weights in `column` that go into one 16-bit sum.
pub(super) fn largest_norm(column: &[u8]) -> f32 {
    let squares = (0..column.len().div_ceil(RUN)).map(|run| weights_square(run_of(column, run, 0)));
    (squares.max().unwrap_or(0) as f32).sqrt()
}

/// The larger squared norm of the two halves of a `run` of a row, less its `zero` point. Past 16 bits, it is [`u32::MAX`].
#[target_feature(enable = "avx2")]
#[inline]
fn row_square(run: [u8; RUN], zero: u8) -> u32 {
    // SAFETY: the two are the same size, and any bits are a vector.
    let [early, late] = unsafe { transmute::<[u8; RUN], [__m256i; 2]>(run) };
    let early = _mm256_abs_epi8(_mm256_sub_epi8(early, _mm256_set1_epi8(zero as i8)));
    let late = _mm256_abs_epi8(_mm256_sub_epi8(late, _mm256_set1_epi8(zero as i8)));
    let sums = _mm256_adds_epu16(_mm256_maddubs_epi16(early, early), _mm256_maddubs_epi16(late, late));
    let sums = _mm_adds_epu16(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
    let sums = _mm_adds_epu16(sums, _mm_srli_si128::<8>(sums));
    let sums = _mm_adds_epu16(sums, _mm_srli_si128::<4>(sums));
    let [first, second]: [u16; 2] = bytemuck::cast(_mm_cvtsi128_si32(sums));
    match first.max(second) {
        u16::MAX => u32::MAX,
        square => square.into(),
    }
}

/// One run of each of a strip's `WIDTH` columns.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct StripRun<const WIDTH: usize> {
    /// Minus the two sums of each column's weights, in 16 bits.
    corrections: [Quad; WIDTH],
    weights: [[Quad; WIDTH]; RUN / 4],
    /// The largest squared norm of any column.
    square: u32,
    /// How many pairs of quads a column has. A last run may have fewer than it has room for.
    quad_pairs: usize,
}

/// `[strips, runs]`
fn strips<const WIDTH: usize>(columns: &[u8], depth: usize) -> Vec<StripRun<WIDTH>> {
    let empty =
        StripRun { corrections: [[0; 4]; WIDTH], weights: [[[0; 4]; WIDTH]; RUN / 4], square: 0, quad_pairs: 0 };
    let run_count = depth.div_ceil(RUN);
    let mut strips = vec![empty; (columns.len() / depth).div_ceil(WIDTH) * run_count];
    for (number, column) in columns.chunks(depth).enumerate() {
        for (run, packed) in strips[number / WIDTH * run_count..][..run_count].iter_mut().enumerate() {
            packed.quad_pairs = RUN.min(depth - run * RUN).div_ceil(2 * size_of::<Quad>());
            let run = run_of(column, run, 0);
            for (weights, &quad) in packed.weights.iter_mut().zip(run.as_chunks::<4>().0) {
                weights[number % WIDTH] = quad;
            }
            packed.corrections[number % WIDTH] = bytemuck::cast(totals(run, |weight| -weight).map(|sum| sum as i16));
            packed.square = packed.square.max(weights_square(run));
        }
    }
    strips
}

/// One run of each of a tile's rows.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct TileRun {
    rows: [[Quad; RUN / 4]; ROWS],
    /// Each row's zero point, twice in 16 bits.
    zeros: [Quad; ROWS],
    /// The largest squared norm of any row, less its zero point.
    square: u32,
}

/// Sets `tiles` to `[tiles, runs]`: the `rows`, each of which comes with its zero point.
#[target_feature(enable = "avx2")]
fn fill_tiles<'a>(tiles: &mut Vec<TileRun>, rows: impl ExactSizeIterator<Item = (&'a [u8], u8)>, run_count: usize) {
    let empty = TileRun { rows: [[[0; 4]; RUN / 4]; ROWS], zeros: [[0; 4]; ROWS], square: 0 };
    tiles.clear();
    tiles.resize(rows.len().div_ceil(ROWS) * run_count, empty);
    for (number, (row, zero)) in rows.enumerate() {
        for (run, packed) in tiles[number / ROWS * run_count..][..run_count].iter_mut().enumerate() {
            let run = run_of(row, run, zero);
            packed.rows[number % ROWS] = bytemuck::cast(run);
            packed.zeros[number % ROWS] = bytemuck::cast([i16::from(zero); 2]);
            packed.square = packed.square.max(row_square(run, zero));
        }
    }
}

enum Strips {
    Avx2(Vec<StripRun<{ avx2::STRIP }>>),
    Avx512(Vec<StripRun<{ avx512::STRIP }>>),
}

/// The right side of a product. There is one only if the CPU has the instructions.
pub(super) struct Panels {
    strips: Strips,
    /// The bytes in a column.
    depth: usize,
}

impl Panels {
    /// Packs `columns`, each `depth` long. In the last panel, the sums past the last column mean nothing.
    pub(super) fn new(columns: &[u8], depth: usize) -> Option<Self> {
        if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl") {
            return Some(Self { strips: Strips::Avx512(strips(columns, depth)), depth });
        }
        Self::for_avx2(columns, depth)
    }

    fn for_avx2(columns: &[u8], depth: usize) -> Option<Self> {
        let has_instructions = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        has_instructions.then(|| Self { strips: Strips::Avx2(strips(columns, depth)), depth })
    }

    /// Gives `take` each row of `left`, a panel's number, and the sums for that row less its `zero` point. `take` must be
    /// marked `#[inline(always)]`.
    #[inline(always)]
    pub(super) fn multiply(
        &self,
        left: &[u8],
        zero: impl Fn(usize) -> u8,
        take: impl FnMut(usize, usize, &[i32; PANEL]),
    ) {
        // SAFETY: strips are packed only for instructions that the CPU has.
        unsafe {
            match &self.strips {
                Strips::Avx2(strips) => avx2::multiply(left, zero, strips, self.depth, take),
                Strips::Avx512(strips) => avx512::multiply(left, zero, strips, self.depth, take),
            }
        }
    }
}

/// The kernel, for the `Vector` and the operations that are in scope. A strip is `VECTORS` wide.
macro_rules! kernel {
    ($features:literal) => {
        use std::mem::transmute;

        use super::{BLOCK, GROUP, MAX_SQUARES, PANEL, Quad, ROWS, RUN, StripRun, TileRun, fill_tiles};

        /// The columns of a strip.
        pub(super) const STRIP: usize = VECTORS * size_of::<Vector>() / 4;

        /// A row's sums for each strip of a panel.
        type PanelRow = [[Vector; VECTORS]; PANEL / STRIP];

        #[inline(always)]
        fn vectors(quads: [Quad; STRIP]) -> [Vector; VECTORS] {
            // SAFETY: the two are the same size, and any bits are a vector.
            unsafe { transmute(quads) }
        }

        /// A 1 in each 16 bits. As a plain constant it would keep a register through the inner loop, which needs them all.
        #[target_feature(enable = $features)]
        #[inline]
        fn ones() -> Vector {
            splat(*std::hint::black_box(&[1, 0, 1, 0]))
        }

        #[target_feature(enable = $features)]
        pub(super) fn multiply(
            left: &[u8],
            zero: impl Fn(usize) -> u8,
            strips: &[StripRun<STRIP>],
            depth: usize,
            mut take: impl FnMut(usize, usize, &[i32; PANEL]),
        ) {
            let run_count = depth.div_ceil(RUN);
            let block_rows = (BLOCK / depth + 1).next_multiple_of(GROUP * ROWS);
            let mut tiles = Vec::new();
            let mut sums = [[[splat_16(0); VECTORS]; PANEL / STRIP]; GROUP * ROWS];
            for (start, block) in (0..).step_by(block_rows).zip(left.chunks(block_rows * depth)) {
                let rows = start..start + block.len() / depth;
                fill_tiles(&mut tiles, block.chunks(depth).zip(rows.clone().map(&zero)), run_count);
                for (panel, strips) in strips.chunks(PANEL / STRIP * run_count).enumerate() {
                    for (first, tiles) in rows.clone().step_by(GROUP * ROWS).zip(tiles.chunks(GROUP * run_count)) {
                        let sums = &mut sums[..(GROUP * ROWS).min(rows.end - first)];
                        group(tiles, strips, run_count, sums);
                        for (row, sums) in (first..).zip(sums) {
                            // SAFETY: the two are the same size, and any bits are integers.
                            take(row, panel, unsafe { transmute::<&PanelRow, &[i32; PANEL]>(sums) });
                        }
                    }
                }
            }
        }

        /// Sets `sums` to the products of as many rows of `tiles` with a panel's `strips`.
        #[target_feature(enable = $features)]
        fn group(tiles: &[TileRun], strips: &[StripRun<STRIP>], run_count: usize, sums: &mut [PanelRow]) {
            for (number, strip) in strips.chunks(run_count).take(PANEL / STRIP).enumerate() {
                for (left, sums) in tiles.chunks(run_count).zip(sums.chunks_mut(ROWS)) {
                    match sums.len() {
                        1 => tile::<1>(left, strip, number, sums),
                        2 => tile::<2>(left, strip, number, sums),
                        3 => tile::<3>(left, strip, number, sums),
                        4 => tile::<4>(left, strip, number, sums),
                        5 => tile::<5>(left, strip, number, sums),
                        _ => tile::<ROWS>(left, strip, number, sums),
                    }
                }
            }
        }

        /// Sets the columns of the `number`th strip in the first `N` rows of `sums`.
        #[target_feature(enable = $features)]
        #[inline]
        fn tile<const N: usize>(left: &[TileRun], strip: &[StripRun<STRIP>], number: usize, sums: &mut [PanelRow]) {
            let sums = &mut sums[..N];
            for sums in &mut *sums {
                sums[number] = [splat_16(0); VECTORS];
            }
            for (left, right) in left.iter().zip(strip) {
                match u64::from(left.square) * u64::from(right.square) {
                    // As in an LSTM's first step.
                    0 => {}
                    1..=MAX_SQUARES => add_in_16_bits::<N>(left, right, number, sums),
                    _ => add_in_32_bits(left, right, number, sums),
                }
            }
        }

        #[target_feature(enable = $features)]
        #[inline]
        fn add_in_16_bits<const N: usize>(
            left: &TileRun,
            right: &StripRun<STRIP>,
            number: usize,
            sums: &mut [PanelRow],
        ) {
            let mut short_sums = [vectors(right.corrections); N];
            for row in 0..N {
                let zero = splat(left.zeros[row]);
                for sum in &mut short_sums[row] {
                    *sum = multiply_16(*sum, zero);
                }
            }
            // Two steps a turn, because the loop is nearly as many instructions as a core can issue.
            for pair in 0..right.quad_pairs.min(RUN / 8) {
                for at in [2 * pair, 2 * pair + 1] {
                    let weights = vectors(right.weights[at]);
                    for row in 0..N {
                        let values = splat(left.rows[row][at]);
                        for (sum, weights) in short_sums[row].iter_mut().zip(weights) {
                            *sum = add_16(*sum, multiply_pairs_8(values, weights));
                        }
                    }
                }
            }
            let ones = ones();
            for row in 0..N {
                for (sum, short_sum) in sums[row][number].iter_mut().zip(short_sums[row]) {
                    *sum = add_32(*sum, multiply_pairs_16(short_sum, ones));
                }
            }
        }

        #[target_feature(enable = $features)]
        #[inline]
        fn add_in_32_bits(left: &TileRun, right: &StripRun<STRIP>, number: usize, sums: &mut [PanelRow]) {
            let ones = ones();
            for ((row, &zero), sums) in left.rows.iter().zip(&left.zeros).zip(sums) {
                let mut long_sums = sums[number];
                for (sum, corrections) in long_sums.iter_mut().zip(vectors(right.corrections)) {
                    *sum = add_32(*sum, multiply_pairs_16(corrections, splat(zero)));
                }
                for (&values, &weights) in row.iter().zip(&right.weights) {
                    let values = splat(values);
                    for (sum, weights) in long_sums.iter_mut().zip(vectors(weights)) {
                        *sum = add_32(*sum, multiply_pairs_16(multiply_pairs_8(values, weights), ones));
                    }
                }
                sums[number] = long_sums;
            }
        }
    };
}

mod avx2 {
    use std::arch::x86_64::{
        __m256i as Vector, _mm256_add_epi16 as add_16, _mm256_add_epi32 as add_32, _mm256_castps_si256,
        _mm256_madd_epi16 as multiply_pairs_16, _mm256_maddubs_epi16 as multiply_pairs_8,
        _mm256_mullo_epi16 as multiply_16, _mm256_set1_epi16 as splat_16, _mm256_set1_ps,
    };

    const VECTORS: usize = 2;

    #[target_feature(enable = "avx2")]
    #[inline]
    fn splat(quad: Quad) -> Vector {
        let mut lanes = _mm256_set1_ps(f32::from_ne_bytes(quad));
        // SAFETY: the block is empty. It keeps the broadcast one of floats, which on AMD's cores is only a load.
        unsafe { std::arch::asm!("/* {0} */", inout(ymm_reg) lanes, options(pure, nomem, nostack, preserves_flags)) };
        _mm256_castps_si256(lanes)
    }

    kernel!("avx2,fma");
}

mod avx512 {
    use std::arch::x86_64::{
        __m512i as Vector, _mm512_add_epi16 as add_16, _mm512_add_epi32 as add_32,
        _mm512_madd_epi16 as multiply_pairs_16, _mm512_maddubs_epi16 as multiply_pairs_8,
        _mm512_mullo_epi16 as multiply_16, _mm512_set1_epi16 as splat_16, _mm512_set1_epi32,
    };

    const VECTORS: usize = 4;

    #[target_feature(enable = "avx512bw")]
    #[inline]
    fn splat(quad: Quad) -> Vector {
        _mm512_set1_epi32(i32::from_ne_bytes(quad))
    }

    kernel!("avx512bw,avx512vl");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact_whether_or_not_they_fit_in_16_bits() {
        let rows = GROUP * ROWS + 5;
        let depth = 2 * RUN + 12;
        let zero = |row: usize| [0, 64, 127, 40][row % 4];
        // Sums of the smallest values wrap around and then fit. Those of the largest do not fit.
        for (spread, size) in [(9, 127), (31, 40), (127, 127)] {
            let weight = |at: usize| [size, -size, (at * 89 % 255) as i32 % (2 * size) - size][at / depth % 3];
            let value = |at: usize| (i32::from(zero(at / depth)) + spread - (at % 7) as i32).clamp(0, 127);
            let left: Vec<u8> = (0..rows * depth).map(|at| value(at) as u8).collect();
            let columns: Vec<u8> = (0..2 * PANEL * depth).map(|at| weight(at) as u8).collect();
            for panels in [Panels::new(&columns, depth), Panels::for_avx2(&columns, depth)].iter().flatten() {
                let mut taken = 0;
                panels.multiply(&left, zero, |row, panel, sums| {
                    for (column, &sum) in (panel * PANEL..).zip(sums) {
                        let product =
                            |at| (value(row * depth + at) - i32::from(zero(row))) * weight(column * depth + at);
                        assert_eq!(sum, (0..depth).map(product).sum::<i32>());
                    }
                    taken += 1;
                });
                assert_eq!(taken, 2 * rows);
            }
        }
    }
}
