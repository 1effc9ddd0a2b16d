//! Products of bytes with AVX-512 VNNI.
//!
//! `rten-gemm` repacks its left side and stores every sum before anything can be done with it. On an LSTM's short
//! products, that takes longer than the products do. Here a tile's sums are handed on while they are in the nearest cache.

#![allow(unsafe_code)]

use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32, _mm512_set1_epi32, _mm512_setzero_si512};
use std::mem::transmute;

use super::PANEL;

/// The rows of a tile. Its sums take 24 of the 32 registers.
const ROWS: usize = 6;

/// About how much of the left side is taken through all the panels at a time, in bytes. It stays in the second cache.
const BLOCK: usize = 256 << 10;

/// Four rows of a panel: each column's four bytes together.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Quad([[u8; 4]; PANEL]);

/// The right side of a product. There is one only if the CPU has the instructions.
pub(super) struct Panels {
    quads: Vec<Quad>,
    /// The quads in a panel.
    depth: usize,
}

impl Panels {
    /// Packs `columns`: whole panels of them, each `depth` long, a multiple of 4.
    pub(super) fn new(columns: &[u8], depth: usize) -> Option<Self> {
        let has_instructions = is_x86_feature_detected!("avx512vnni")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl");
        let columns = columns.as_chunks::<4>().0;
        let depth = depth / 4;
        let quads = columns.chunks(PANEL * depth).flat_map(|panel| {
            (0..depth).map(move |quad| Quad(std::array::from_fn(|column| panel[column * depth + quad])))
        });
        has_instructions.then(|| Self { quads: quads.collect(), depth })
    }

    /// Gives `take` each row of `left`, a panel's number, and their sums. `take` must be marked `#[inline(always)]`.
    #[inline(always)]
    pub(super) fn multiply(&self, left: &[u8], take: impl FnMut(usize, usize, &[i32; PANEL])) {
        // SAFETY: `new` has checked that the CPU has these features.
        unsafe { self.tiles(left.as_chunks().0, take) }
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
    fn tiles(&self, left: &[[u8; 4]], mut take: impl FnMut(usize, usize, &[i32; PANEL])) {
        let rows = left.len() / self.depth;
        let block = (BLOCK / (4 * self.depth) + 1).next_multiple_of(ROWS);
        let mut sums = [[_mm512_setzero_si512(); 4]; ROWS];
        for start in (0..rows).step_by(block) {
            for (number, panel) in self.quads.chunks_exact(self.depth).enumerate() {
                for first in (start..rows.min(start + block)).step_by(ROWS) {
                    let left = &left[first * self.depth..];
                    let count = ROWS.min(rows - first);
                    match count {
                        1 => tile::<1>(left, panel, &mut sums),
                        2 => tile::<2>(left, panel, &mut sums),
                        3 => tile::<3>(left, panel, &mut sums),
                        4 => tile::<4>(left, panel, &mut sums),
                        5 => tile::<5>(left, panel, &mut sums),
                        _ => tile::<ROWS>(left, panel, &mut sums),
                    }
                    for (row, sums) in (first..).zip(&sums[..count]) {
                        // SAFETY: the two are the same size, and any bits are integers.
                        take(row, number, unsafe { transmute::<&[__m512i; 4], &[i32; PANEL]>(sums) });
                    }
                }
            }
        }
    }
}

/// Sets the first `N` rows of `out` to the products of as many rows of `left` with `panel`.
#[target_feature(enable = "avx512f,avx512vnni")]
#[inline(never)]
fn tile<const N: usize>(left: &[[u8; 4]], panel: &[Quad], out: &mut [[__m512i; 4]; ROWS]) {
    let mut rows = [left; N];
    for (number, row) in rows.iter_mut().enumerate() {
        *row = &left[number * panel.len()..][..panel.len()];
    }
    let mut sums = [[_mm512_setzero_si512(); 4]; N];
    for (at, &quad) in panel.iter().enumerate() {
        // SAFETY: the two are the same size, and any bits are a vector.
        let weights = unsafe { transmute::<Quad, [__m512i; 4]>(quad) };
        for (sums, row) in sums.iter_mut().zip(rows) {
            let values = _mm512_set1_epi32(i32::from_ne_bytes(row[at]));
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_dpbusd_epi32(*sum, values, weights);
            }
        }
    }
    out[..N].copy_from_slice(&sums);
}
