//! Products of bytes on x86 without VNNI, in AVX2 or AVX-512, for a left side of seven bits.
//!
//! One instruction multiplies bytes and adds pairs in 16 bits, and a second widens those sums. Both take a multiplier. Here
//! the pairs of two instructions are added before they are widened, which saves one multiplication in four. The few weights
//! that could make such a sum overflow are set aside, and multiplied one by one, so the product is exact.

#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, __m512i, _mm256_add_epi16, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16,
    _mm256_set1_epi32, _mm256_setzero_si256, _mm512_add_epi16, _mm512_add_epi32, _mm512_madd_epi16,
    _mm512_maddubs_epi16, _mm512_set1_epi16, _mm512_set1_epi32, _mm512_setzero_si512,
};
use std::mem::transmute;

use super::PANEL;

/// The rows and columns of a tile. With its weights, it fills AVX2's 16 registers.
const ROWS: usize = 3;
const STRIP: usize = 16;

/// The rows of a tile in AVX-512, which is two strips wide.
const WIDE_ROWS: usize = 6;

/// The rows that are taken through a strip while it is in the nearest cache.
const GROUP: usize = 8 * ROWS;

/// About how much of the left side is taken through all the panels at a time, in bytes. It stays in the second cache.
const BLOCK: usize = 128 << 10;

/// The most that the weights of one sign may add up to, among the four that are summed in 16 bits.
const ROOM: i32 = i16::MAX as i32 / 127;

/// Eight rows of a strip: each column's first four bytes together, and then each one's last four.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Octet([[[u8; 4]; STRIP]; 2]);

/// A weight that has a zero in its place.
struct Aside {
    row: usize,
    column: usize,
    weight: i32,
}

struct Panel {
    /// Strip after strip.
    octets: Vec<Octet>,
    aside: Vec<Aside>,
}

impl Panel {
    fn new(columns: &[[u8; 8]], depth: usize) -> Self {
        let mut octets = vec![Octet([[[0; 4]; STRIP]; 2]); PANEL / STRIP * depth];
        let mut aside = Vec::new();
        for (column, eights) in columns.chunks(depth).enumerate() {
            for (at, mut bytes) in eights.iter().copied().enumerate() {
                for places in [[0, 1, 4, 5], [2, 3, 6, 7]] {
                    let mut sums = [0; 2];
                    for place in places {
                        let weight = i32::from(bytes[place] as i8);
                        let [up, down] = [sums[0] + weight.max(0), sums[1] - weight.min(0)];
                        if up.max(down) > ROOM {
                            aside.push(Aside { row: 8 * at + place, column, weight });
                            bytes[place] = 0;
                        } else {
                            sums = [up, down];
                        }
                    }
                }
                for (half, &four) in octets[column / STRIP * depth + at].0.iter_mut().zip(bytes.as_chunks().0) {
                    half[column % STRIP] = four;
                }
            }
        }
        Self { octets, aside }
    }

    #[inline(never)]
    fn add_aside(&self, left: &[u8], sums: &mut [[i32; PANEL]]) {
        for (left, sums) in left.chunks(8 * self.octets.len() / (PANEL / STRIP)).zip(sums) {
            for aside in &self.aside {
                sums[aside.column] += i32::from(left[aside.row]) * aside.weight;
            }
        }
    }
}

/// The right side of a product. There is one only if the CPU has the instructions.
pub(super) struct Panels {
    panels: Vec<Panel>,
    /// The octets in a strip.
    depth: usize,
    /// Whether the CPU has AVX-512.
    wide: bool,
}

impl Panels {
    /// Packs `columns`: whole panels of them, each `depth` long, a multiple of 8.
    pub(super) fn new(columns: &[u8], depth: usize) -> Option<Self> {
        let columns = columns.as_chunks().0;
        let depth = depth / 8;
        let panels = columns.chunks(PANEL * depth).map(|columns| Panel::new(columns, depth));
        let wide = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl");
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then(|| Self {
            panels: panels.collect(),
            depth,
            wide,
        })
    }

    /// Gives `take` each row of `left`, a panel's number, and their sums. `take` must be marked `#[inline(always)]`.
    #[inline(always)]
    pub(super) fn multiply(&self, left: &[u8], take: impl FnMut(usize, usize, &[i32; PANEL])) {
        // SAFETY: `new` has checked that the CPU has these features.
        unsafe { if self.wide { self.in_avx512(left, take) } else { self.in_avx2(left, take) } }
    }

    #[target_feature(enable = "avx2,fma")]
    fn in_avx2(&self, left: &[u8], take: impl FnMut(usize, usize, &[i32; PANEL])) {
        self.groups(left.as_chunks().0, |left, octets, sums| group(left, octets, sums), take);
    }

    #[target_feature(enable = "avx512bw,avx512vl")]
    fn in_avx512(&self, left: &[u8], take: impl FnMut(usize, usize, &[i32; PANEL])) {
        self.groups(left.as_chunks().0, |left, octets, sums| wide_group(left, octets, sums), take);
    }

    #[inline(always)]
    fn groups(
        &self,
        left: &[[u8; 8]],
        group: impl Fn(&[[u8; 8]], &[Octet], &mut [[i32; PANEL]]),
        mut take: impl FnMut(usize, usize, &[i32; PANEL]),
    ) {
        let rows = left.len() / self.depth;
        let block = (BLOCK / (8 * self.depth) + 1).next_multiple_of(GROUP);
        let mut sums = [[0; PANEL]; GROUP];
        for start in (0..rows).step_by(block) {
            for (number, panel) in self.panels.iter().enumerate() {
                for first in (start..rows.min(start + block)).step_by(GROUP) {
                    let sums = &mut sums[..GROUP.min(rows - first)];
                    group(&left[first * self.depth..], &panel.octets, sums);
                    panel.add_aside(left[first * self.depth..].as_flattened(), sums);
                    for (row, sums) in (first..).zip(sums) {
                        take(row, number, sums);
                    }
                }
            }
        }
    }
}

/// Sets `sums` to the products of as many rows of `left` with a panel's `octets`.
#[target_feature(enable = "avx2")]
#[inline(never)]
fn group(left: &[[u8; 8]], octets: &[Octet], sums: &mut [[i32; PANEL]]) {
    let depth = octets.len() / (PANEL / STRIP);
    for (number, strip) in octets.chunks_exact(depth).enumerate() {
        for (left, sums) in left.chunks(ROWS * depth).zip(sums.chunks_mut(ROWS)) {
            match sums.len() {
                1 => tile::<1>(left, strip, number, sums),
                2 => tile::<2>(left, strip, number, sums),
                _ => tile::<ROWS>(left, strip, number, sums),
            }
        }
    }
}

/// Sets a strip's columns in the first `N` rows of `out`.
#[target_feature(enable = "avx2")]
#[inline]
fn tile<const N: usize>(left: &[[u8; 8]], strip: &[Octet], number: usize, out: &mut [[i32; PANEL]]) {
    let mut rows = [left; N];
    for (number, row) in rows.iter_mut().enumerate() {
        *row = &left[number * strip.len()..][..strip.len()];
    }
    let mut sums = [[_mm256_setzero_si256(); 2]; N];
    let ones = _mm256_set1_epi16(1);
    for (at, &octet) in strip.iter().enumerate() {
        // SAFETY: the two are the same size, and any bits are a vector.
        let [early, late] = unsafe { transmute::<Octet, [[__m256i; 2]; 2]>(octet) };
        for (sums, row) in sums.iter_mut().zip(rows) {
            let halves = row[at].as_chunks().0;
            let first = _mm256_set1_epi32(i32::from_ne_bytes(halves[0]));
            let last = _mm256_set1_epi32(i32::from_ne_bytes(halves[1]));
            for (sum, (early, late)) in sums.iter_mut().zip(early.into_iter().zip(late)) {
                let pairs = _mm256_add_epi16(_mm256_maddubs_epi16(first, early), _mm256_maddubs_epi16(last, late));
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
            }
        }
    }
    for (out, sums) in out.iter_mut().zip(sums) {
        // SAFETY: the two are the same size, and any bits are integers.
        out.as_chunks_mut().0[number] = unsafe { transmute::<[__m256i; 2], [i32; STRIP]>(sums) };
    }
}

/// [`group`], in AVX-512.
#[target_feature(enable = "avx512bw")]
#[inline(never)]
fn wide_group(left: &[[u8; 8]], octets: &[Octet], sums: &mut [[i32; PANEL]]) {
    let depth = octets.len() / (PANEL / STRIP);
    for (number, strips) in octets.chunks_exact(2 * depth).enumerate() {
        for (left, sums) in left.chunks(WIDE_ROWS * depth).zip(sums.chunks_mut(WIDE_ROWS)) {
            match sums.len() {
                1 => wide_tile::<1>(left, strips, number, sums),
                2 => wide_tile::<2>(left, strips, number, sums),
                3 => wide_tile::<3>(left, strips, number, sums),
                4 => wide_tile::<4>(left, strips, number, sums),
                5 => wide_tile::<5>(left, strips, number, sums),
                _ => wide_tile::<WIDE_ROWS>(left, strips, number, sums),
            }
        }
    }
}

/// Sets two strips' columns in the first `N` rows of `out`.
#[target_feature(enable = "avx512bw")]
#[inline]
fn wide_tile<const N: usize>(left: &[[u8; 8]], strips: &[Octet], number: usize, out: &mut [[i32; PANEL]]) {
    let depth = strips.len() / 2;
    let mut rows = [left; N];
    for (number, row) in rows.iter_mut().enumerate() {
        *row = &left[number * depth..][..depth];
    }
    let mut sums = [[_mm512_setzero_si512(); 2]; N];
    let ones = _mm512_set1_epi16(1);
    for (at, (&one, &other)) in strips[..depth].iter().zip(&strips[depth..]).enumerate() {
        // SAFETY: the two are the same size, and any bits are a vector.
        let weights = unsafe { transmute::<[Octet; 2], [[__m512i; 2]; 2]>([one, other]) };
        for (sums, row) in sums.iter_mut().zip(rows) {
            let halves = row[at].as_chunks().0;
            let first = _mm512_set1_epi32(i32::from_ne_bytes(halves[0]));
            let last = _mm512_set1_epi32(i32::from_ne_bytes(halves[1]));
            for (sum, [early, late]) in sums.iter_mut().zip(weights) {
                let pairs = _mm512_add_epi16(_mm512_maddubs_epi16(first, early), _mm512_maddubs_epi16(last, late));
                *sum = _mm512_add_epi32(*sum, _mm512_madd_epi16(pairs, ones));
            }
        }
    }
    for (out, sums) in out.iter_mut().zip(sums) {
        // SAFETY: the two are the same size, and any bits are integers.
        out.as_chunks_mut().0[number] = unsafe { transmute::<[__m512i; 2], [i32; 2 * STRIP]>(sums) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact_where_16_bits_would_overflow() {
        let rows = GROUP + 5;
        let depth = 24;
        let weight = |at: usize| [127, -127, (at * 89 % 255) as i32 - 127][at / depth % 3];
        let left: Vec<u8> = (0..rows * depth).map(|at| 127 - (at / depth * at % 7) as u8).collect();
        let columns: Vec<u8> = (0..2 * PANEL * depth).map(|at| weight(at) as u8).collect();
        let Some(mut panels) = Panels::new(&columns, depth) else { return };
        for wide in [panels.wide, false] {
            panels.wide = wide;
            let mut taken = 0;
            panels.multiply(&left, |row, panel, sums| {
                for (column, &sum) in (panel * PANEL..).zip(sums) {
                    let products = (0..depth).map(|at| i32::from(left[row * depth + at]) * weight(column * depth + at));
                    assert_eq!(sum, products.sum::<i32>());
                }
                taken += 1;
            });
            assert_eq!(taken, 2 * rows);
        }
    }
}
