//! The numeric routines that training and tagging share, on plain slices. The instruction set is
//! chosen at run time, and work is spread over the rayon pool that the caller is in.
//!
//! Except in [`matmul`], a row's result never depends on the other rows of its batch or on the number of threads.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

pub mod adam;
pub mod attention;
pub mod convolution;
pub mod crf;
pub mod lstm;
mod matrix;
mod packing;
mod quantized;
pub mod skip_gram;
mod tensor;
pub mod transformer;
mod vector;

pub use matrix::{Matrix, PackedMatrix, matmul};
pub use packing::Packing;
pub use quantized::{Precision, QuantizedMatrix, activation_bits, quantize, round};
pub use tensor::{Storage, Tensor};
pub use vector::{add_scaled, add_scaled_bytes, add_scaled_rows, dot, softmax, tanh};
