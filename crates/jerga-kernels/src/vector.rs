//! Routines on one or two vectors, and the helpers that other SIMD kernels are written with.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::{Softmax, Tanh};

/// Loads the lanes from `at` on, with zeros past the end of `values`.
#[inline(always)]
pub(crate) fn load<I: Isa>(isa: I, values: &[f32], at: usize) -> I::F32 {
    let ops = isa.f32();
    let values = &values[at..];
    if values.len() >= ops.len() { ops.load(values) } else { ops.load_pad(values).0 }
}

/// Stores as many lanes as fit from `at` on.
#[inline(always)]
pub(crate) fn store<I: Isa>(isa: I, lanes: I::F32, values: &mut [f32], at: usize) {
    let ops = isa.f32();
    let values = &mut values[at..];
    if values.len() >= ops.len() {
        ops.store(lanes, values);
    } else {
        let length = values.len();
        values.copy_from_slice(&lanes.to_array().as_ref()[..length]);
    }
}

/// Runs plain loops compiled for the best instruction set, for the compiler to vectorise.
/// `work` must be marked `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Op<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Op<F> {
        type Output = T;
        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Op(work).dispatch()
}

/// Asks for `values` to be brought into the cache, for later.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch<T>(values: &[T]) {
    for _line in values.chunks(64 / size_of::<T>()) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has the instruction, and it reads and writes nothing.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line.as_ptr().cast());
        }
    }
}

/// `value` between its bounds, in two instructions: `clamp` must check the bounds, and `max` must mind NaN.
#[inline(always)]
pub(crate) fn within(value: f32, least: f32, most: f32) -> f32 {
    let value = if value > least { value } else { least };
    if value < most { value } else { most }
}

/// `sum += scale * bytes`, where the bytes are signed.
pub fn add_scaled_bytes(sum: &mut [f32], scale: f32, bytes: &[u8]) {
    vectorized(
        #[inline(always)]
        || {
            for (sum, &byte) in sum.iter_mut().zip(bytes) {
                *sum += f32::from(byte as i8) * scale;
            }
        },
    );
}

/// `sum += scale * values`
pub fn add_scaled(sum: &mut [f32], scale: f32, values: &[f32]) {
    vectorized(
        #[inline(always)]
        || {
            for (sum, value) in sum.iter_mut().zip(values) {
                *sum += scale * value;
            }
        },
    );
}

/// `sum += scale * row`, for each of `rows`.
pub fn add_scaled_rows(sum: &mut [f32], scale: f32, rows: &[f32]) {
    vectorized(
        #[inline(always)]
        || {
            for row in rows.chunks_exact(sum.len()) {
                sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += scale * value);
            }
        },
    );
}

/// The inner product of two vectors of one length.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    struct Dot<'a>(&'a [f32], &'a [f32]);
    impl SimdOp for Dot<'_> {
        type Output = f32;
        #[inline(always)]
        fn eval<I: Isa>(self, isa: I) -> f32 {
            let ops = isa.f32();
            let mut sum = ops.zero();
            for at in (0..self.0.len()).step_by(ops.len()) {
                sum = ops.mul_add(load(isa, self.0, at), load(isa, self.1, at), sum);
            }
            ops.sum(sum)
        }
    }
    Dot(a, b).dispatch()
}

/// Replaces each value by its hyperbolic tangent.
pub fn tanh(values: &mut [f32]) {
    Tanh {}.map_mut(values);
}

/// Replaces scores by probabilities.
pub fn softmax(values: &mut [f32]) {
    Softmax::new_mut(values).dispatch();
}
